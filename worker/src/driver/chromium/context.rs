//! One agent's browser context, as a driver.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use throng_shared::character::{Device, Network, Outfit};
use throng_shared::config::{InvariantRule, Secret};
use throng_shared::key::Key;
use throng_shared::record::Advisory;
use throng_shared::screen::{Anomaly, Screen};

use super::connection::{BROWSER, DEADLINE};
use super::tabs::{Shared, State, Tab};
use super::{Chromium, Pool, VIEWPORT, firewall, script};
use crate::driver::{Act, Adopted, Driver, DriverError, Event, Hidden, Look, Outcome, Pace, Pointer, Result, Spoken};
use crate::vision::Bounds;

pub struct Context {
    pub browser: Arc<Chromium>,
    pub shared: Arc<Shared>,
    pub id: Option<String>,
    pub pace: Pace,
    /// The tab whose coverage is being counted.
    pub covered: String,
    pub outfit: Outfit,
    /// The tab that was last fitted to a device and a network.
    pub dressed: (String, (Device, Network)),
    user: String,
    pool: Arc<Pool>,
}

impl Context {
    pub fn new(pool: Arc<Pool>, browser: Arc<Chromium>) -> Self {
        Self {
            pool,
            browser,
            shared: Arc::default(),
            id: None,
            pace: Pace::Hasty,
            covered: String::new(),
            outfit: Outfit::default(),
            dressed: Default::default(),
            user: String::new(),
        }
    }

    pub fn tab(&self) -> Result<Tab> {
        let state = self.shared.state.lock();
        state.tabs.last().filter(|_| !state.is_broken).cloned().ok_or(DriverError::Broken)
    }

    /// A command for the tab that the agent works in.
    pub async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T> {
        let session = self.tab()?.session;
        self.watching(&session, self.browser.connection.call(&session, method, params)).await
    }

    pub async fn tell(&self, method: &'static str, params: Value) -> Result<()> {
        self.ask::<IgnoredAny>(method, params).await.map(drop)
    }

    pub async fn evaluate<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true, "silent": true});
        let mut answer: Value = self.ask("Runtime.evaluate", params).await?;
        let refused = |why: String| DriverError::Refused("a script", why);
        if answer["exceptionDetails"].is_object() {
            return Err(refused(answer["result"]["description"].as_str().unwrap_or_default().to_owned()));
        }
        serde_json::from_value(answer["result"]["value"].take()).map_err(|error| refused(error.to_string()))
    }

    /// Evaluates an expression whose value is JSON text, which crosses the protocol faster than an object.
    pub async fn evaluate_json<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        let json: String = self.evaluate(expression).await?;
        serde_json::from_str(&json).map_err(|error| DriverError::Refused("a script", error.to_string()))
    }

    /// Closes all but the first `kept` tabs.
    pub async fn close_tabs(&self, kept: usize) {
        let closing: Vec<Tab> = self.shared.state.lock().tabs.iter().skip(kept).cloned().collect();
        for tab in closing {
            self.browser.connection.send(BROWSER, "Target.closeTarget", json!({"targetId": tab.target}));
        }
        self.until(Duration::from_secs(5), |state| state.tabs.len() <= kept).await;
    }

    async fn create(&mut self) -> Result<()> {
        self.dispose();
        let connection = &self.browser.connection;
        let created: Value = connection
            .call(BROWSER, "Target.createBrowserContext", firewall::socket_rules(&self.browser.scope))
            .await?;
        let id = created["browserContextId"].as_str().unwrap_or_default().to_owned();
        self.shared = Arc::default();
        self.browser.router.lock().contexts.insert(id.clone(), Arc::clone(&self.shared));
        self.id = Some(id.clone());
        connection.send(BROWSER, "Browser.setDownloadBehavior", json!({"behavior": "deny", "browserContextId": id}));
        let [width, height] = VIEWPORT;
        let target =
            json!({"url": "about:blank", "browserContextId": id, "width": width, "height": height, "newWindow": true});
        connection.call::<IgnoredAny>(BROWSER, "Target.createTarget", target).await?;
        match self.until(DEADLINE, |state| !state.tabs.is_empty()).await {
            true => self.evaluate::<u8>("0").await.map(drop),
            false => Err(DriverError::Silent("Target.createTarget")),
        }
    }

    fn dispose(&mut self) {
        if let Some(id) = self.id.take() {
            self.browser.router.lock().contexts.remove(&id);
            self.browser.connection.send(BROWSER, "Target.disposeBrowserContext", json!({"browserContextId": id}));
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.dispose();
    }
}

#[async_trait]
impl Driver for Context {
    fn environment(&self) -> String {
        format!("{}, {}×{}", self.browser.version, VIEWPORT[0], VIEWPORT[1])
    }

    fn assign(&mut self, user: String) {
        self.user = user;
    }

    fn equip(&mut self, outfit: Outfit) {
        self.outfit = outfit;
    }

    async fn reset(&mut self, pace: Pace) -> Result<()> {
        if !self.browser.is_fit() {
            self.dispose();
            self.browser = self.pool.browser().await?;
        }
        // A new context costs a process and empty caches, so a hasty reset wipes the one that is there.
        if pace == Pace::Careful || self.id.is_none() || self.wipe().await.is_err() {
            self.create().await?;
        }
        self.pace = pace;
        let mut state = self.shared.state.lock();
        let (tabs, user) = (std::mem::take(&mut state.tabs), self.user.clone());
        *state = State { tabs, user, ..State::default() };
        Ok(())
    }

    fn expect_hang(&mut self) {
        self.shared.state.lock().expects_hang = true;
    }

    async fn forget_history(&mut self) -> Result<()> {
        self.tell("Page.resetNavigationHistory", json!({})).await
    }

    async fn perform(&mut self, act: Act<'_>) -> Result<Outcome> {
        self.shared.state.lock().cancels_dialogs = act.cancels;
        match async {
            self.dress().await?;
            self.act(&act).await
        }
        .await
        {
            // The next observation says what became of the page.
            Err(DriverError::Broken) => Ok(Outcome::Done),
            Err(DriverError::Refused(_, why)) => Ok(Outcome::Refused(why)),
            other => other,
        }
    }

    async fn observe(&mut self, look: Look<'_>) -> Result<(Screen, Vec<Event>)> {
        let screen = match self.settled_screen(look).await {
            Err(_) if !self.browser.is_alive() => return Err(DriverError::Gone),
            Err(_) if self.tab().is_err() => Screen::default(),
            other => other?,
        };
        Ok((screen, self.take_events().await))
    }

    async fn screenshot(&mut self, hidden: &Hidden<'_>) -> Result<Vec<u8>> {
        self.capture(hidden).await
    }

    async fn text(&mut self, hidden: &Hidden<'_>) -> Result<Vec<String>> {
        self.evaluate_json(&format!("__throng.readText({})", json!(hidden))).await
    }

    async fn point_at(&mut self, widget: u32) -> Result<Pointer> {
        self.pointer(widget).await
    }

    async fn picture_of(&mut self, surface: u32) -> Result<Vec<u8>> {
        self.capture_surface(surface).await
    }

    async fn adopt(&mut self, surface: u32, parts: &[Bounds]) -> Result<Vec<Option<Adopted>>> {
        self.evaluate(&format!("__throng.adopt({surface}, {})", json!(parts))).await
    }

    async fn misfits(&mut self) -> Result<Vec<Anomaly>> {
        self.evaluate_json("__throng.misfits()").await
    }

    async fn audit(&mut self) -> Result<Vec<Advisory>> {
        let advisories = self.evaluate(&script::with_axe("audit")).await;
        // Whatever the audit set off is not the app's doing.
        self.shared.state.lock().events.retain(|event| matches!(event, Event::Loaded | Event::Reply(_)));
        advisories
    }

    async fn contrast(&mut self) -> Result<[u32; 2]> {
        self.evaluate(&script::with_axe("contrast")).await
    }

    async fn tour(&mut self, usable: &[u32]) -> Result<Vec<Anomaly>> {
        self.tab_through(usable).await
    }

    async fn spoken(&mut self, widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        self.accessible(widgets).await
    }

    async fn holds(&mut self, rule: &InvariantRule) -> Result<bool> {
        let expression = match rule {
            InvariantRule::NeverText(text) => format!("!__throng.shows({})", json!(text)),
            InvariantRule::AlwaysText(text) => format!("__throng.shows({})", json!(text)),
            InvariantRule::Script(script) => {
                format!("(async () => await ({}\n) !== false)()", script.trim_end_matches([';', '\n', ' ']))
            }
        };
        self.evaluate(&expression).await
    }

    async fn count_functions(&mut self, on: bool) -> Result<()> {
        self.switch_coverage(on)
    }

    async fn functions_run(&mut self) -> Result<Vec<Key>> {
        self.coverage().await
    }

    fn set_credentials(&mut self, credentials: Option<(String, Secret)>, is_signing_in: bool) {
        let mut state = self.shared.state.lock();
        (state.credentials, state.is_signing_in) = (credentials, is_signing_in);
    }

    async fn storage(&mut self) -> Result<Secret> {
        self.read_storage().await
    }

    async fn restore(&mut self, storage: &Secret) -> Result<()> {
        self.write_storage(storage).await
    }
}
