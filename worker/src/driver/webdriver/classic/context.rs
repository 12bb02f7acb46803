//! The one context of such a session.

use std::io::Cursor;
use std::time::Duration;

use async_trait::async_trait;
use image::ImageFormat;
use serde_json::{Value, json};
use throng_shared::environment::{ColorScheme, Device, Outfit};
use throng_shared::trail::Upload;

use super::window::{MAX_DIALOGS, Window};
use crate::driver::web::faults::Told;
use crate::driver::web::{Area, Context, Cookie, Gesture};
use crate::driver::webdriver::actions::Acts;
use crate::driver::webdriver::refuse_outfit;
use crate::driver::{DriverError, Outcome, Pace, Result};

#[async_trait]
impl Acts for Window {
    async fn perform_actions(&self, tab: &str, sources: Value) -> Result<()> {
        let performed = self.command(tab, "actions", Some(json!({"actions": sources}))).await;
        self.count_tabs().await.and(performed.map(drop))
    }
}

#[async_trait]
impl Context for Window {
    async fn dress(&mut self, tab: &str, outfit: Outfit) -> Result<()> {
        let wishes = [
            (outfit.locale.is_some(), "a locale without BiDi"),
            (outfit.time_zone.is_some(), "a time zone without BiDi"),
            (outfit.device == Device::Phone, "a phone's screen without BiDi"),
            (outfit.color_scheme == ColorScheme::Dark, "a dark colour scheme"),
        ];
        refuse_outfit(&self.browser.name, outfit, &wishes)?;
        if self.worn.replace(outfit.device).is_none() {
            let [width, height] = outfit.device.viewport();
            let size =
                format!("({{width: {width} + outerWidth - innerWidth, height: {height} + outerHeight - innerHeight}})");
            // A real phone's window has the size that it has.
            self.command(tab, "window/rect", Some(self.evaluate(tab, &size).await?)).await.ok();
        }
        Ok(())
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<Value> {
        let script = include_str!("evaluate.js").replace("=> EXPRESSION", &format!("=> ({expression})"));
        for _ in 0..MAX_DIALOGS {
            let answer = self.command(tab, "execute/async", Some(json!({"script": script, "args": []}))).await;
            let Ok(mut answer) = answer else { return self.count_tabs().await.and(answer) };
            if let Some(url) = answer["address"].as_str() {
                self.enter(tab, url).await?;
            }
            // A dialog ends a script with no answer.
            let Some(told) = answer["told"].as_array() else { continue };
            for told in told.iter().filter_map(|json| serde_json::from_str::<Told>(json.as_str()?).ok()) {
                told.apply(&mut self.shared.state.lock(), &self.browser.traffic);
            }
            return match answer["failure"].as_str() {
                Some(why) => Err(DriverError::Refused("a script", why.to_owned())),
                None => Ok(answer["value"].take()),
            };
        }
        Err(DriverError::Silent("a page that keeps loading others"))
    }

    async fn send(&self, tab: &str, gestures: &[Gesture<'_>], _: Pace) -> Result<()> {
        self.perform(tab, gestures).await
    }

    async fn attach(&self, tab: &str, widget: u32, file: &Upload) -> Result<()> {
        self.attach_in_page(tab, widget, file).await
    }

    async fn open(&self, tab: &str, url: &str) -> Result<Outcome> {
        match self.navigate(tab, "url", json!({"url": url})).await {
            Err(DriverError::Refused(_, why)) => Ok(Outcome::Refused(format!("the page did not load: {why}"))),
            other => other.map(|()| Outcome::Done),
        }
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.navigate(tab, "refresh", json!({})).await
    }

    async fn back(&self, tab: &str) -> Result<bool> {
        let entry = self.history_entry(tab).await?;
        if entry != self.first_entry {
            self.navigate(tab, "back", json!({})).await?;
        }
        Ok(self.history_entry(tab).await? != entry)
    }

    async fn forget_history(&mut self, tab: &str) -> Result<()> {
        self.first_entry = self.history_entry(tab).await?;
        Ok(())
    }

    async fn stop_loading(&self, _: &str) {}

    async fn close(&self, tab: &str) {
        if self.command(tab, "window", None).await.is_ok() {
            self.browser.within("closing a tab", self.browser.session.client.close_window()).await.ok();
        }
        self.count_tabs().await.ok();
    }

    /// A session that is stuck says nothing about why.
    async fn hang(&self, _: &str, _: Duration) {
        std::future::pending().await
    }

    async fn shoot(&self, _: &str, part: Option<&Area>) -> Result<Vec<u8>> {
        let png = self.browser.within("a screenshot", self.browser.session.client.screenshot()).await?;
        let convert = || {
            let (picture, mut encoded) = (image::load_from_memory(&png)?, Cursor::new(Vec::new()));
            match part {
                None => picture.into_rgb8().write_to(&mut encoded, ImageFormat::Jpeg)?,
                Some(&Area { in_viewport: at, width, height, scale, .. }) => {
                    let [x, y, wide, high] = [at.x, at.y, width, height].map(|length| (length / scale) as u32);
                    let part = picture.crop_imm(x, y, wide, high).thumbnail_exact(width as u32, height as u32);
                    part.write_to(&mut encoded, ImageFormat::Png)?;
                }
            }
            Ok(encoded.into_inner())
        };
        convert().map_err(|error: image::ImageError| DriverError::Refused("a screenshot", error.to_string()))
    }

    async fn bodies(&self, _: &str, _: &str) -> [Option<String>; 2] {
        [None, None]
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(serde_json::from_value(self.raw("cookie", None).await?).unwrap_or_default())
    }

    /// Only those of the page's own domain can be set.
    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        for cookie in cookies {
            match self.raw("cookie", Some(json!({"cookie": cookie.for_webdriver()}))).await {
                Err(DriverError::Refused(_, why)) if why.starts_with("invalid cookie domain") => {}
                other => drop(other?),
            }
        }
        Ok(())
    }

    async fn clear(&self, tab: &str, _: &str) -> Result<()> {
        self.call(tab, "wipe", json!([])).await?;
        self.browser.within("deleting cookies", self.browser.session.client.delete_all_cookies()).await
    }
}
