//! What the driver reads from a page on request: pictures, positions and the bodies of failed replies.

use std::time::Duration;

use serde_json::json;
use throng_shared::text::clip;

use super::Area;
use super::visit::Visit;
use crate::driver::{Event, Hidden, Pointer, Result};

const MAX_BODY: usize = 60_000;
const BODY_LIMIT: Duration = Duration::from_secs(3);

impl Visit {
    pub async fn capture(&self, hidden: &Hidden<'_>) -> Result<Vec<u8>> {
        self.evaluate::<()>(&format!("__throng.mask({})", json!(hidden))).await?;
        let jpeg = self.shoot(None).await;
        // A page that has come since was not masked.
        match self.evaluate("__throng.unmask()").await? {
            true => jpeg,
            false => Err(crate::driver::DriverError::Refused("a screenshot", "the page was replaced".to_owned())),
        }
    }

    pub async fn capture_surface(&self, surface: u32) -> Result<Vec<u8>> {
        let part: Area = self.evaluate(&format!("__throng.expose({surface})")).await?;
        let png = self.shoot(Some(&part)).await;
        self.evaluate::<()>("__throng.scrollBack()").await?;
        png
    }

    async fn shoot(&self, part: Option<&Area>) -> Result<Vec<u8>> {
        let (tab, context) = self.tab()?;
        self.watching(context.shoot(&tab, part)).await
    }

    pub async fn pointer(&self, widget: u32) -> Result<Pointer> {
        let thousandths = |bounds: [f64; 4]| {
            std::array::from_fn(|index| {
                (bounds[index] * 1000.0 / f64::from(self.outfit.device.viewport()[index % 2])) as u16
            })
        };
        let mark = self.aim("aim", widget, "").await.ok().map(|aim| thousandths(aim.bounds));
        Ok(Pointer { mark, selectors: self.evaluate(&format!("__throng.selectors({widget})")).await? })
    }

    /// The events so far, with the body of each reply that says the server failed.
    pub async fn take_events(&self) -> Vec<Event> {
        let (mut events, failures) = {
            let mut state = self.shared.state.lock();
            (std::mem::take(&mut state.events), std::mem::take(&mut state.failures))
        };
        for (tab, request, position) in failures {
            let (Some(Event::Reply(reply)), Some(context)) = (events.get_mut(position), &self.context) else {
                continue;
            };
            self.until(Duration::from_millis(200), |state| !state.requests.contains_key(&request)).await;
            let bodies = tokio::time::timeout(BODY_LIMIT, context.bodies(&tab, &request)).await.unwrap_or_default();
            for (kept, body) in [&mut reply.exchange.body, &mut reply.sent].into_iter().zip(bodies) {
                body.into_iter().for_each(|body| *kept = clip(&body, MAX_BODY));
            }
        }
        events
    }
}
