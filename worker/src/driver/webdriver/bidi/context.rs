//! One agent's user context, with a window of its own so that its pages count as visible.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use throng_shared::environment::{ColorScheme, Device, Outfit};
use throng_shared::trail::Upload;

use super::{Bidi, values};
use crate::driver::web::traffic::DEAD_END;
use crate::driver::web::{Area, Context, Cookie, Gesture, Shared, decode_picture};
use crate::driver::webdriver::actions::Acts;
use crate::driver::webdriver::{refuse_outfit, unfit};
use crate::driver::{DriverError, Event, Outcome, Pace, Result};

pub struct UserContext {
    browser: Arc<Bidi>,
    shared: Arc<Shared>,
    id: String,
    worn: Outfit,
    /// The entry of the history that Back may not go beyond.
    first_entry: Value,
}

fn viewport(device: Device) -> Value {
    let [width, height] = device.viewport();
    json!({"viewport": {"width": width, "height": height}, "devicePixelRatio": 1})
}

impl UserContext {
    pub async fn create(browser: Arc<Bidi>, shared: Arc<Shared>) -> Result<Self> {
        let link = &browser.link;
        // Chromium intercepts no sockets. They alone use the fallback proxy, which leads nowhere.
        let hosts: Vec<String> =
            ["<-loopback>".to_owned()].into_iter().chain(link.traffic.scope.open_hosts()).collect();
        let proxy = json!({
            "proxyType": "manual", "httpProxy": "direct://", "sslProxy": "direct://",
            "socksProxy": format!("{DEAD_END}:1"), "socksVersion": 5, "noProxy": hosts,
        });
        let has_own_proxy = browser.session.capability("proxy")["proxyType"].is_string();
        let params = if link.is_firefox || has_own_proxy { json!({}) } else { json!({"proxy": proxy}) };
        let id = link.call("browser.createUserContext", params).await?["userContext"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        link.router.lock().contexts.insert(id.clone(), Arc::clone(&shared));
        let context = Self { browser, shared, id, worn: Outfit::default(), first_entry: Value::Null };
        context.emulate("browsingContext.setViewport", viewport(Device::Desktop)).await?;
        context
            .browser
            .link
            .call("browsingContext.create", json!({"type": "window", "userContext": context.id}))
            .await?;
        Ok(context)
    }

    async fn on_tab(&self, tab: &str, method: &'static str, mut params: Value) -> Result<Value> {
        params["context"] = json!(tab);
        self.browser.link.call(method, params).await
    }

    async fn emulate(&self, method: &'static str, mut params: Value) -> Result<()> {
        params["userContexts"] = json!([self.id]);
        self.browser.link.call(method, params).await.map(drop)
    }

    async fn on_cookies(&self, method: &'static str, mut params: Value) -> Result<Value> {
        params["partition"] = json!({"type": "storageKey", "userContext": self.id});
        self.browser.link.call(method, params).await
    }

    async fn run(&self, tab: &str, expression: &str) -> Result<Value> {
        let params = json!({"expression": expression, "target": {"context": tab}, "awaitPromise": true});
        let mut answer = self.browser.link.call("script.evaluate", params).await?;
        match answer["exceptionDetails"]["text"].as_str() {
            Some(why) => Err(DriverError::Refused("a script", why.to_owned())),
            None => Ok(values::plain(answer["result"].take())),
        }
    }

    fn phone_agent(&self) -> String {
        let major =
            self.browser.name.rsplit(' ').next().and_then(|version| version.split('.').next()).unwrap_or_default();
        match self.browser.link.is_firefox {
            true => format!("Mozilla/5.0 (Android 14; Mobile; rv:{major}.0) Gecko/{major}.0 Firefox/{major}.0"),
            false => crate::driver::web::chrome_on_a_phone(&format!("{major}.0.0.0")),
        }
    }
}

impl Drop for UserContext {
    fn drop(&mut self) {
        let mut router = self.browser.link.router.lock();
        router.contexts.remove(&self.id);
        router.frames.retain(|_, frame| !Arc::ptr_eq(&frame.shared, &self.shared));
        router.send("browser.removeUserContext", json!({"userContext": self.id}));
    }
}

#[async_trait]
impl Acts for UserContext {
    async fn perform_actions(&self, tab: &str, sources: Value) -> Result<()> {
        self.on_tab(tab, "input.performActions", json!({"actions": sources})).await?;
        // Chromium would count the next click on the same spot as the second of a double one.
        if !self.browser.link.is_firefox {
            self.on_tab(tab, "input.releaseActions", json!({})).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Context for UserContext {
    async fn dress(&mut self, _: &str, outfit: Outfit) -> Result<()> {
        let (name, worn) = (&self.browser.name, self.worn);
        let is_dark = self.browser.local.is_none() && outfit.color_scheme == ColorScheme::Dark;
        refuse_outfit(name, outfit, &[(is_dark, "a dark colour scheme")])?;
        if outfit == worn {
            return Ok(());
        }
        let agent = (outfit.device == Device::Phone).then(|| self.phone_agent());
        let changes = [
            (outfit.device != worn.device, "a viewport", "browsingContext.setViewport", viewport(outfit.device)),
            (
                outfit.device != worn.device,
                "a user agent",
                "emulation.setUserAgentOverride",
                json!({"userAgent": agent}),
            ),
            (outfit.locale != worn.locale, "a locale", "emulation.setLocaleOverride", json!({"locale": outfit.locale})),
            (
                outfit.time_zone != worn.time_zone,
                "a time zone",
                "emulation.setTimezoneOverride",
                json!({"timezone": outfit.time_zone}),
            ),
        ];
        for (_, what, method, params) in changes.into_iter().filter(|(has_changed, ..)| *has_changed) {
            match self.emulate(method, params).await {
                Err(DriverError::Refused(_, why)) => return Err(unfit(name, &format!("{what} ({why})"))),
                other => other?,
            }
        }
        self.worn = outfit;
        Ok(())
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<Value> {
        match self.run(tab, expression).await {
            // An error page, or a tab's first empty one, may have been spared the preloaded script.
            Err(DriverError::Refused(_, why)) if why.contains("__throng is not defined") => {
                self.run(tab, &self.browser.link.script).await?;
                self.run(tab, expression).await
            }
            other => other,
        }
    }

    async fn send(&self, tab: &str, gestures: &[Gesture<'_>], _: Pace) -> Result<()> {
        self.perform(tab, gestures).await
    }

    async fn attach(&self, tab: &str, widget: u32, file: &Upload) -> Result<()> {
        self.attach_in_page(tab, widget, file).await
    }

    async fn open(&self, tab: &str, url: &str) -> Result<Outcome> {
        let known = self.shared.state.lock().events.len();
        let Err(DriverError::Refused(_, why)) =
            self.on_tab(tab, "browsingContext.navigate", json!({"url": url, "wait": "none"})).await
        else {
            return Ok(Outcome::Done);
        };
        // An error page with an empty body, or a page that moves on at once, counts as a failed load.
        let is_answered = self
            .shared
            .state
            .lock()
            .events
            .iter()
            .skip(known)
            .any(|event| matches!(event, Event::Reply(reply) if reply.exchange.status / 100 != 3));
        Ok(if is_answered { Outcome::Done } else { Outcome::Refused(format!("the page did not load: {why}")) })
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.on_tab(tab, "browsingContext.reload", json!({"wait": "none"})).await.map(drop)
    }

    async fn back(&self, tab: &str) -> Result<bool> {
        if self.history_entry(tab).await? == self.first_entry {
            return Ok(false);
        }
        match self.on_tab(tab, "browsingContext.traverseHistory", json!({"delta": -1})).await {
            Err(DriverError::Refused(_, why)) if why.starts_with("no such history entry") => Ok(false),
            other => other.map(|_| true),
        }
    }

    async fn forget_history(&mut self, tab: &str) -> Result<()> {
        self.first_entry = self.history_entry(tab).await?;
        Ok(())
    }

    async fn stop_loading(&self, tab: &str) {
        let stop = json!({"expression": "stop()", "target": {"context": tab}, "awaitPromise": false});
        self.browser.link.send("script.evaluate", stop);
    }

    async fn close(&self, tab: &str) {
        self.browser.link.send("browsingContext.close", json!({"context": tab}));
    }

    async fn hang(&self, tab: &str, limit: Duration) {
        self.browser.hang(tab, &self.shared, limit).await;
    }

    async fn shoot(&self, tab: &str, part: Option<&Area>) -> Result<Vec<u8>> {
        let params = match part {
            None => json!({"format": {"type": "image/jpeg", "quality": 0.6}}),
            Some(Area { in_viewport: at, width, height, .. }) => {
                json!({"clip": {"type": "box", "x": at.x, "y": at.y, "width": width, "height": height}})
            }
        };
        decode_picture(&self.on_tab(tab, "browsingContext.captureScreenshot", params).await?)
    }

    async fn bodies(&self, _: &str, request: &str) -> [Option<String>; 2] {
        let body = async |kind| {
            let data = self.browser.link.call("network.getData", json!({"dataType": kind, "request": request})).await;
            values::text(&data.ok()?["bytes"])
        };
        tokio::join!(body("response"), body("request")).into()
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        let jar = self.on_cookies("storage.getCookies", json!({})).await?;
        Ok(jar["cookies"].as_array().into_iter().flatten().cloned().filter_map(values::read_cookie).collect())
    }

    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        for cookie in cookies {
            self.on_cookies("storage.setCookie", json!({"cookie": values::write_cookie(cookie)})).await?;
        }
        Ok(())
    }

    async fn clear(&self, tab: &str, _: &str) -> Result<()> {
        self.call(tab, "wipe", json!([])).await?;
        self.on_cookies("storage.deleteCookies", json!({})).await.map(drop)
    }
}
