//! What the driver reads from a page on request: pictures, positions, coverage and the bodies of failed replies.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use throng_shared::key::Key;
use throng_shared::signature::script_name;
use throng_shared::text::clip;

use super::context::Context;
use crate::driver::{DriverError, Event, Hidden, Pointer, Result};

const MAX_BODY: usize = 60_000;
const BODY_LIMIT: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Coverage {
    result: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Range>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Range {
    start_offset: u64,
    count: u64,
}

impl Context {
    pub async fn capture(&self, hidden: &Hidden<'_>) -> Result<Vec<u8>> {
        self.evaluate::<()>(&format!("__throng.mask({})", json!(hidden))).await?;
        let jpeg = self.shoot(json!({"format": "jpeg", "quality": 60, "optimizeForSpeed": true})).await;
        self.evaluate::<()>("__throng.unmask()").await?;
        jpeg
    }

    pub async fn capture_surface(&self, surface: u32) -> Result<Vec<u8>> {
        let clip: Value = self.evaluate(&format!("__throng.expose({surface})")).await?;
        let png = self.shoot(json!({"format": "png", "clip": clip, "optimizeForSpeed": true})).await;
        self.evaluate::<()>("__throng.scrollBack()").await?;
        png
    }

    async fn shoot(&self, params: Value) -> Result<Vec<u8>> {
        let picture: Value = self.ask("Page.captureScreenshot", params).await?;
        let encoded = BASE64_STANDARD.decode(picture["data"].as_str().unwrap_or_default());
        encoded.map_err(|error| DriverError::Refused("a screenshot", error.to_string()))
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

    /// Counts by function, since counting blocks slows a tight loop many times over.
    pub fn switch_coverage(&mut self, on: bool) -> Result<()> {
        let (session, connection) = (self.tab()?.session, &self.browser.connection);
        if on && self.covered != session {
            connection.send(&session, "Profiler.enable", json!({}));
            connection.send(&session, "Profiler.startPreciseCoverage", json!({"callCount": false, "detailed": false}));
            self.covered = session;
        } else if !on && !self.covered.is_empty() {
            connection.send(&std::mem::take(&mut self.covered), "Profiler.disable", json!({}));
        }
        Ok(())
    }

    pub async fn coverage(&self) -> Result<Vec<Key>> {
        let coverage: Coverage = self.ask("Profiler.takePreciseCoverage", json!({})).await?;
        let scripts = coverage.result.iter().filter(|script| !script.url.is_empty() && script.url != "throng");
        let keys = scripts.flat_map(|script| {
            let name = Key::of(&script_name(&script.url));
            let ranges = script.functions.iter().filter_map(|function| function.ranges.first());
            ranges.filter(|range| range.count > 0).map(move |range| name.with(Key(range.start_offset)))
        });
        Ok(keys.collect())
    }

    /// The events so far, with the body of each reply that says the server failed.
    pub async fn take_events(&self) -> Vec<Event> {
        let (mut events, failures) = {
            let mut state = self.shared.state.lock();
            (std::mem::take(&mut state.events), std::mem::take(&mut state.failures))
        };
        for (session, request, position) in failures {
            let Some(Event::Reply(reply)) = events.get_mut(position) else { continue };
            self.until(BODY_LIMIT / 5, |state| !state.requests.contains_key(&request)).await;
            let body = self.browser.connection.call::<Value>(
                &session,
                "Network.getResponseBody",
                json!({"requestId": request}),
            );
            if let Ok(Ok(body)) = tokio::time::timeout(BODY_LIMIT, body).await
                && body["base64Encoded"] == false
            {
                reply.exchange.body = clip(body["body"].as_str().unwrap_or_default(), MAX_BODY);
            }
        }
        events
    }
}
