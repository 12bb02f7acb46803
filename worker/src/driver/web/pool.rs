//! The browsers of one campaign: contexts are spread over them, and old ones are replaced.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use throng_shared::environment::Outfit;

use super::Browser;
use super::traffic::Traffic;
use super::visit::Visit;
use crate::capacity::{self, PROBE_INTERVAL, TURNS};
use crate::driver::{Driver, Result};
use crate::guard::Scope;
use crate::platform::Source;

#[async_trait]
pub trait Launcher: Send + Sync {
    /// Starts a browser that suits the outfit.
    async fn launch(&self, traffic: Arc<Traffic>, outfit: Outfit) -> Result<Arc<dyn Browser>>;

    /// Browsers grow with use. One this old takes no more contexts, and ends with its last.
    fn working_life(&self) -> Duration {
        Duration::from_secs(300)
    }
}

pub struct Pool {
    pub traffic: Arc<Traffic>,
    launcher: Box<dyn Launcher>,
    browsers: tokio::sync::Mutex<Vec<Lease>>,
}

pub struct Launched {
    pub browser: Arc<dyn Browser>,
    at: Instant,
}

/// The room for one context in a browser. Only the pool and the drivers hold one.
pub type Lease = Arc<Launched>;

fn contexts_in(lease: &Lease) -> usize {
    Arc::strong_count(lease) - 1
}

impl Pool {
    pub fn new(scope: Arc<Scope>, launcher: impl Launcher + 'static) -> Arc<Self> {
        let (traffic, launcher) = (Arc::new(Traffic::new(scope)), Box::new(launcher));
        Arc::new(Self { traffic, launcher, browsers: Default::default() })
    }

    fn is_fit(&self, lease: &Lease) -> bool {
        lease.browser.is_alive() && lease.at.elapsed() < self.launcher.working_life()
    }

    pub(super) fn would_lend(&self, lease: &Lease, outfit: Outfit) -> bool {
        self.is_fit(lease) && lease.browser.suits(outfit)
    }

    pub(super) async fn lease(&self, outfit: Outfit) -> Result<Lease> {
        let mut browsers = self.browsers.lock().await;
        browsers.retain(|lease| self.is_fit(lease));
        let has_room = |lease: &&Lease| lease.browser.suits(outfit) && contexts_in(lease) < lease.browser.capacity();
        if let Some(lease) = browsers.iter().find(has_room) {
            return Ok(Arc::clone(lease));
        }
        let browser = self.launcher.launch(Arc::clone(&self.traffic), outfit).await?;
        tokio::spawn(time_answers(Arc::downgrade(&browser)));
        let lease = Arc::new(Launched { browser, at: Instant::now() });
        browsers.push(Arc::clone(&lease));
        Ok(lease)
    }
}

#[async_trait]
impl Source for Pool {
    async fn driver(self: Arc<Self>) -> Result<Box<dyn Driver>> {
        while self.browsers.lock().await.iter().any(|lease| contexts_in(lease) > 0) && capacity::is_short_of_memory() {
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
        let lease = self.lease(Outfit::default()).await?;
        Ok(Box::new(Visit::new(self, lease)))
    }
}

async fn time_answers(browser: Weak<dyn Browser>) {
    while let Some(browser) = browser.upgrade() {
        let asked = Instant::now();
        if browser.ping().await {
            TURNS.note_answer(asked.elapsed());
        }
        drop(browser);
        tokio::time::sleep(PROBE_INTERVAL).await;
    }
}
