//! One agent's browser context.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use throng_shared::environment::Outfit;
use throng_shared::key::Key;
use throng_shared::trail::Upload;
use tokio::time::timeout;

use super::{Chromium, VIEWPORT, firewall};
use crate::driver::web::connection::BROWSER;
use crate::driver::web::{Area, Context, Cookie, Gesture, Shared, WATCH_INTERVAL, decode_picture};
use crate::driver::{DriverError, Outcome, Pace, Result, Spoken};

pub struct Isolated {
    pub browser: Arc<Chromium>,
    id: String,
    /// The tab whose coverage is being counted.
    pub covered: String,
    /// What each tab was last fitted to.
    pub dressed: HashMap<String, Outfit>,
}

impl Isolated {
    pub async fn create(browser: Arc<Chromium>, shared: Arc<Shared>) -> Result<Self> {
        let rules = firewall::socket_rules(&browser.traffic.scope);
        let created: Value = browser.connection.call(BROWSER, "Target.createBrowserContext", rules).await?;
        let id = created["browserContextId"].as_str().unwrap_or_default().to_owned();
        browser.router.lock().contexts.insert(id.clone(), shared);
        let context = Self { browser, id, covered: String::new(), dressed: Default::default() };
        let denial = json!({"behavior": "deny", "browserContextId": context.id});
        context.browser.connection.send(BROWSER, "Browser.setDownloadBehavior", denial);
        let [width, height] = VIEWPORT;
        let target = json!({"url": "about:blank", "width": width, "height": height, "newWindow": true});
        context.on_context("Target.createTarget", target).await?;
        Ok(context)
    }

    /// Sends a command at once.
    pub fn ask<T: DeserializeOwned>(
        &self,
        tab: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        self.browser.connection.call(tab, method, params)
    }

    pub async fn tell(&self, tab: &str, method: &'static str, params: Value) -> Result<()> {
        self.ask::<IgnoredAny>(tab, method, params).await.map(drop)
    }

    async fn on_context(&self, method: &'static str, mut params: Value) -> Result<Value> {
        params["browserContextId"] = json!(self.id);
        self.ask(BROWSER, method, params).await
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        self.browser.router.lock().contexts.remove(&self.id);
        self.browser.connection.send(BROWSER, "Target.disposeBrowserContext", json!({"browserContextId": self.id}));
    }
}

#[async_trait]
impl Context for Isolated {
    async fn dress(&mut self, tab: &str, outfit: Outfit) -> Result<()> {
        self.wear(tab, outfit).await
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<Value> {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true, "silent": true});
        let mut answer: Value = self.ask(tab, "Runtime.evaluate", params).await?;
        if answer["exceptionDetails"].is_object() {
            let why = answer["result"]["description"].as_str().unwrap_or_default();
            return Err(DriverError::Refused("a script", why.to_owned()));
        }
        Ok(answer["result"]["value"].take())
    }

    async fn send(&self, tab: &str, gestures: &[Gesture<'_>], pace: Pace) -> Result<()> {
        self.perform(tab, gestures, pace).await
    }

    async fn attach(&self, tab: &str, widget: u32, file: &Upload) -> Result<()> {
        let refused = |why: String| DriverError::Refused("an upload", why);
        let folder = self.browser.process.scratch().join(Key::of(&file.base64).to_string());
        let path = folder.join(std::path::Path::new(&file.name).file_name().unwrap_or_default());
        let content = BASE64_STANDARD.decode(&file.base64).map_err(|error| refused(error.to_string()))?;
        if !path.exists() {
            std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(&path, content))
                .map_err(|error| refused(error.to_string()))?;
        }
        let element = json!({"expression": format!("__throng.elementOf({widget})")});
        let input: Value = self.ask(tab, "Runtime.evaluate", element).await?;
        self.tell(tab, "DOM.setFileInputFiles", json!({"files": [path], "objectId": input["result"]["objectId"]})).await
    }

    async fn open(&self, tab: &str, url: &str) -> Result<Outcome> {
        // An error page with an empty body counts as a failed load, but the reply is what matters.
        Ok(match self.ask::<Value>(tab, "Page.navigate", json!({"url": url})).await?["errorText"].as_str() {
            Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS") | None => Outcome::Done,
            Some(error) => Outcome::Refused(format!("the page did not load: {error}")),
        })
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.tell(tab, "Page.reload", json!({})).await
    }

    async fn back(&self, tab: &str) -> Result<bool> {
        let history: Value = self.ask(tab, "Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_u64().and_then(|index| index.checked_sub(1));
        let previous = index.map(|index| &history["entries"][index as usize]);
        let Some(entry) = previous.filter(|entry| entry["url"] != "about:blank") else { return Ok(false) };
        self.tell(tab, "Page.navigateToHistoryEntry", json!({"entryId": entry["id"]})).await.map(|()| true)
    }

    async fn forget_history(&mut self, tab: &str) -> Result<()> {
        self.tell(tab, "Page.resetNavigationHistory", json!({})).await
    }

    async fn stop_loading(&self, tab: &str) {
        self.browser.connection.send(tab, "Page.stopLoading", json!({}));
    }

    async fn close(&self, tab: &str) {
        let target = json!({"targetId": self.browser.router.lock().target_of(tab)});
        self.browser.connection.send(BROWSER, "Target.closeTarget", target);
    }

    async fn hang(&self, tab: &str, limit: Duration) {
        loop {
            let mut ping = pin!(self.ask::<IgnoredAny>(tab, "Runtime.evaluate", json!({"expression": "0"})));
            let mut first = None;
            while timeout(WATCH_INTERVAL / 2, &mut ping).await.is_err() {
                // This command interrupts a running script, unlike the ping.
                let Ok(answer) = self.ask::<Value>(tab, "Performance.getMetrics", json!({})).await else { break };
                let thread =
                    answer["metrics"].as_array().into_iter().flatten().find(|metric| metric["name"] == "ThreadTime");
                let used = thread.and_then(|metric| metric["value"].as_f64()).unwrap_or_default();
                if used - *first.get_or_insert(used) > limit.as_secs_f64() {
                    return self.browser.connection.send(tab, "Runtime.terminateExecution", json!({}));
                }
            }
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }

    async fn shoot(&self, tab: &str, part: Option<&Area>) -> Result<Vec<u8>> {
        let params = match part {
            None => json!({"format": "jpeg", "quality": 60, "optimizeForSpeed": true}),
            Some(Area { in_page, width, height, scale, .. }) => {
                let clip = json!({"x": in_page.x, "y": in_page.y, "width": width, "height": height, "scale": scale});
                json!({"format": "png", "clip": clip, "optimizeForSpeed": true})
            }
        };
        decode_picture(&self.ask(tab, "Page.captureScreenshot", params).await?)
    }

    async fn bodies(&self, tab: &str, request: &str) -> [Option<String>; 2] {
        let answer = self.ask::<Value>(tab, "Network.getResponseBody", json!({"requestId": request})).await;
        let text = answer.ok().filter(|answer| answer["base64Encoded"] == false);
        [text.and_then(|answer| answer["body"].as_str().map(str::to_owned)), None]
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        let mut jar = self.on_context("Storage.getCookies", json!({})).await?;
        serde_json::from_value(jar["cookies"].take())
            .map_err(|error| DriverError::Refused("its cookies", error.to_string()))
    }

    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        self.on_context("Storage.setCookies", json!({"cookies": cookies})).await.map(drop)
    }

    async fn clear(&self, tab: &str, origin: &str) -> Result<()> {
        let kinds = "local_storage,indexeddb,service_workers,cache_storage,file_systems";
        self.tell(tab, "Storage.clearDataForOrigin", json!({"origin": origin, "storageTypes": kinds})).await?;
        self.on_context("Storage.clearCookies", json!({})).await.map(drop)
    }

    fn needs_a_page(&self) -> bool {
        false
    }

    async fn spoken(&self, tab: &str, widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        self.accessible(tab, widgets).await
    }

    fn count_functions(&mut self, tab: &str, on: bool) {
        self.switch_coverage(tab, on);
    }

    async fn functions_run(&self, tab: &str) -> Result<Vec<Key>> {
        self.coverage(tab).await
    }
}
