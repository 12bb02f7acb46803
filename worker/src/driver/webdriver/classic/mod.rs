//! A session without BiDi, which serves one agent. It sees no request before it is sent, and so guards none.

mod context;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use fantoccini::error::{CmdError, ErrorStatus};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::window::Window;
use super::page_script;
use super::session::Session;
use crate::driver::web::connection::DEADLINE;
use crate::driver::web::traffic::Traffic;
use crate::driver::web::{Browser, Context, Shared};
use crate::driver::{DriverError, Result};

pub struct Classic {
    session: Session,
    traffic: Arc<Traffic>,
    name: String,
    script: String,
    first_window: String,
    /// Set once a command has got no answer, since the next would wait behind it.
    is_stuck: AtomicBool,
    /// The window that commands go to.
    current: Mutex<String>,
}

impl Classic {
    pub async fn new(session: Session, traffic: Arc<Traffic>) -> Result<Self> {
        if traffic.scope.headers().next().is_some() {
            let why = "a grid without WebDriver BiDi cannot send `headers`; take them out of throng.yaml, or use another grid";
            return Err(DriverError::Launch(why.to_owned()));
        }
        let script = page_script(&[include_str!("../../../../page/webdriver/classic.js")], "");
        let (first_window, is_stuck, current) = Default::default();
        let mut browser = Self { name: session.browser(), session, traffic, script, first_window, is_stuck, current };
        browser.first_window =
            browser.within("a request for its window", browser.session.client.window()).await?.into();
        browser
            .within(
                "its timeouts",
                browser.session.command("timeouts", Some(json!({"script": 25_000, "pageLoad": 20_000}))),
            )
            .await?;
        Ok(browser)
    }

    async fn within<T>(
        &self,
        what: &'static str,
        command: impl Future<Output = std::result::Result<T, CmdError>>,
    ) -> Result<T> {
        let failure = match tokio::time::timeout(DEADLINE, command).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(CmdError::Standard(error))) if error.error != ErrorStatus::InvalidSessionId => {
                return Err(DriverError::Refused(
                    what,
                    format!("{}: {}", error.error(), error.message.lines().next().unwrap_or_default()),
                ));
            }
            Ok(Err(_)) => DriverError::Gone,
            Err(_) => DriverError::Silent(what),
        };
        self.is_stuck.store(true, Ordering::Relaxed);
        Err(failure)
    }
}

#[async_trait]
impl Browser for Classic {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_alive(&self) -> bool {
        !self.is_stuck.load(Ordering::Relaxed)
    }

    fn capacity(&self) -> usize {
        1
    }

    fn isolates(&self) -> bool {
        false
    }

    async fn ping(&self) -> bool {
        self.session.keep_alive().await;
        false
    }

    async fn context(self: Arc<Self>, shared: Arc<Shared>) -> Result<Box<dyn Context>> {
        shared.state.lock().add_tab(&self.first_window);
        let window = Window { browser: self, shared, worn: None, first_entry: Value::Null };
        window.count_tabs().await?;
        Ok(Box::new(window))
    }
}
