//! The browsers of one campaign: contexts are spread over them, and old ones are replaced.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde_json::json;

use super::Chromium;
use super::connection::BROWSER;
use super::context::Context;
use crate::capacity::{self, PROBE_INTERVAL, TURNS};
use crate::driver::{Driver, Result};
use crate::guard::Scope;

/// One thread of a browser handles all its commands and requests, and a crash takes all its contexts.
const CONTEXTS_PER_BROWSER: usize = 60;
/// Browsers grow with use. One this old takes no more contexts, and ends with its last.
const WORKING_LIFE: Duration = Duration::from_secs(300);

pub struct Pool {
    scope: Arc<Scope>,
    headed: bool,
    browsers: tokio::sync::Mutex<Vec<Arc<Chromium>>>,
}

impl Chromium {
    pub(super) fn is_fit(&self) -> bool {
        self.is_alive() && self.launched.elapsed() < WORKING_LIFE
    }
}

impl Pool {
    pub fn new(scope: Arc<Scope>, headed: bool) -> Arc<Self> {
        Arc::new(Self { scope, headed, browsers: Default::default() })
    }

    /// The driver needs a reset before its first use.
    pub async fn driver(self: &Arc<Self>) -> Result<Box<dyn Driver>> {
        while self.contexts().await > 0 && capacity::is_short_of_memory() {
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
        Ok(Box::new(Context::new(Arc::clone(self), self.browser().await?)))
    }

    async fn contexts(&self) -> usize {
        self.browsers.lock().await.iter().map(contexts_in).sum()
    }

    /// A browser with room for one more context.
    pub(super) async fn browser(&self) -> Result<Arc<Chromium>> {
        let mut browsers = self.browsers.lock().await;
        browsers.retain(|browser| browser.is_fit());
        if let Some(browser) = browsers.iter().find(|browser| contexts_in(browser) < CONTEXTS_PER_BROWSER) {
            return Ok(Arc::clone(browser));
        }
        let browser = Chromium::launch(Arc::clone(&self.scope), self.headed).await?;
        tokio::spawn(time_answers(Arc::downgrade(&browser)));
        browsers.push(Arc::clone(&browser));
        Ok(browser)
    }
}

/// Only the pool and the contexts hold a browser.
fn contexts_in(browser: &Arc<Chromium>) -> usize {
    Arc::strong_count(browser) - 1
}

async fn time_answers(browser: Weak<Chromium>) {
    let ask = |browser: Arc<Chromium>| browser.connection.call::<IgnoredAny>(BROWSER, "Browser.getVersion", json!({}));
    while let Some(answer) = browser.upgrade().map(ask) {
        let asked = Instant::now();
        answer.await.ok();
        TURNS.note_answer(asked.elapsed());
        tokio::time::sleep(PROBE_INTERVAL).await;
    }
}
