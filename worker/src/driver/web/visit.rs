//! One agent's use of a browser, as a driver.

use std::sync::Arc;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::json;
use throng_shared::config::{InvariantRule, Secret};
use throng_shared::environment::Outfit;
use throng_shared::key::Key;
use throng_shared::record::Advisory;
use throng_shared::screen::{Anomaly, Screen};

use super::connection::DEADLINE;
use super::pool::{Lease, Pool};
use super::{Context, Shared, State, script};
use crate::driver::{Act, Adopted, Driver, DriverError, Event, Hidden, Look, Outcome, Pace, Pointer, Result, Spoken};
use crate::vision::Bounds;

pub struct Visit {
    /// It goes before its browser does.
    pub context: Option<Box<dyn Context>>,
    pub lease: Lease,
    pub pool: Arc<Pool>,
    pub shared: Arc<Shared>,
    pub pace: Pace,
    pub outfit: Outfit,
    user: String,
}

fn unreadable(error: serde_json::Error) -> DriverError {
    DriverError::Refused("a script", error.to_string())
}

impl Visit {
    pub fn new(pool: Arc<Pool>, lease: Lease) -> Self {
        let (context, shared, outfit, user) = Default::default();
        Self { context, lease, pool, shared, pace: Pace::Hasty, outfit, user }
    }

    /// The tab that the agent works in.
    pub fn tab(&self) -> Result<(String, &dyn Context)> {
        let state = self.shared.state.lock();
        let tab = state.tabs.last().filter(|_| !state.is_broken).map(|tab| tab.id.clone());
        tab.zip(self.context.as_deref()).ok_or(DriverError::Broken)
    }

    fn tab_mut(&mut self) -> Result<(String, &mut Box<dyn Context>)> {
        Ok((self.tab()?.0, self.context.as_mut().ok_or(DriverError::Broken)?))
    }

    pub async fn evaluate<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        let (tab, context) = self.tab()?;
        serde_json::from_value(self.watching(context.evaluate(&tab, expression)).await?).map_err(unreadable)
    }

    /// Evaluates an expression whose value is JSON text, which crosses a protocol faster than an object.
    pub async fn evaluate_json<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        serde_json::from_str(&self.evaluate::<String>(expression).await?).map_err(unreadable)
    }

    async fn create(&mut self) -> Result<()> {
        (self.context, self.shared) = Default::default();
        let browser = Arc::clone(&self.lease.browser);
        self.context = Some(Arc::clone(&browser).context(Arc::clone(&self.shared)).await?);
        if !self.until(DEADLINE, |state| !state.tabs.is_empty()).await {
            return Err(DriverError::Silent("a request for a tab"));
        }
        match browser.isolates() {
            true => self.evaluate::<u8>("0").await.map(drop),
            false => self.wipe().await,
        }
    }
}

#[async_trait]
impl Driver for Visit {
    fn environment(&self) -> String {
        let [width, height] = self.outfit.device.viewport();
        format!("{}, {width}×{height}", self.lease.browser.name())
    }

    fn assign(&mut self, user: String) {
        self.user = user;
    }

    fn equip(&mut self, outfit: Outfit) {
        self.outfit = outfit;
    }

    async fn reset(&mut self, pace: Pace) -> Result<()> {
        if !self.pool.would_lend(&self.lease, self.outfit) {
            self.context = None;
            self.lease = self.pool.lease(self.outfit).await?;
        }
        // A new context costs a process and empty caches, so a hasty reset wipes the one that is there.
        if pace == Pace::Careful || self.wipe().await.is_err() {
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
        let (tab, context) = self.tab_mut()?;
        context.forget_history(&tab).await
    }

    async fn perform(&mut self, act: Act<'_>) -> Result<Outcome> {
        self.shared.state.lock().cancels_dialogs = act.cancels;
        let outfit = self.outfit;
        let dressed = async {
            let (tab, context) = self.tab_mut()?;
            context.dress(&tab, outfit).await
        };
        let outcome = match dressed.await {
            Ok(()) => self.act(&act).await,
            Err(error) => Err(error),
        };
        match outcome {
            // The next observation says what became of the page.
            Err(DriverError::Broken) => Ok(Outcome::Done),
            Err(DriverError::Refused(_, why)) => Ok(Outcome::Refused(why)),
            other => other,
        }
    }

    async fn observe(&mut self, look: Look<'_>) -> Result<(Screen, Vec<Event>)> {
        let screen = match self.settled_screen(look).await {
            Err(_) if !self.lease.browser.is_alive() => return Err(DriverError::Gone),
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
        self.shared.state.lock().retain(|event| matches!(event, Event::Loaded | Event::Reply(_)));
        advisories
    }

    async fn contrast(&mut self) -> Result<[u32; 2]> {
        self.evaluate(&script::with_axe("contrast")).await
    }

    async fn tour(&mut self, usable: &[u32]) -> Result<Vec<Anomaly>> {
        self.tab_through(usable).await
    }

    async fn spoken(&mut self, widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        let (tab, context) = self.tab()?;
        self.watching(context.spoken(&tab, widgets)).await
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
        self.tab_mut().map(|(tab, context)| context.count_functions(&tab, on))
    }

    async fn functions_run(&mut self) -> Result<Vec<Key>> {
        let (tab, context) = self.tab()?;
        self.watching(context.functions_run(&tab)).await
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
