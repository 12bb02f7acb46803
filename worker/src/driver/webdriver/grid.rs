//! A WebDriver server of the user's: a grid, a service or a single driver.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use fantoccini::wd::Capabilities;
use serde_json::{Value, json};
use throng_shared::environment::Outfit;

use super::bidi::Bidi;
use super::classic::Classic;
use super::session::Server;
use crate::driver::web::traffic::Traffic;
use crate::driver::web::{Browser, Launcher, Pool};
use crate::driver::{DriverError, Result};
use crate::platform::{Equipment, Provider, Source, Venue};

struct Grid {
    server: Server,
    sessions: u32,
    /// How many agents the latest session had room for.
    capacity: AtomicU32,
}

struct Booking {
    grid: Arc<Grid>,
    allows_unguarded: bool,
}

pub fn provider(equipment: &Equipment) -> Option<Arc<dyn Provider>> {
    let grid = equipment.grid.clone()?;
    let server = Server { url: grid.url, credentials: grid.credentials };
    Some(Arc::new(Grid { server, sessions: grid.sessions, capacity: AtomicU32::new(1) }))
}

#[async_trait]
impl Provider for Grid {
    async fn check(&self) -> Result<String> {
        self.server.check().await.map(|()| format!("the WebDriver server at {}", self.server.url))
    }

    fn seats(&self) -> Option<u32> {
        Some(self.sessions.saturating_mul(self.capacity.load(Ordering::Relaxed)))
    }

    fn source(self: Arc<Self>, venue: Venue) -> Arc<dyn Source> {
        Pool::new(venue.scope, Booking { grid: self, allows_unguarded: venue.plan.setting.allows_unguarded_grid })
    }
}

#[async_trait]
impl Launcher for Booking {
    async fn launch(&self, traffic: Arc<Traffic>, _: Outfit) -> Result<Arc<dyn Browser>> {
        let wished = traffic.scope.config.capabilities.as_ref().and_then(|json| serde_json::from_str(&json.0).ok());
        let mut capabilities: Capabilities = wished.unwrap_or_default();
        // Firefox would load a page of its own beside each agent's window.
        if capabilities.get("browserName").is_some_and(|name| name == "firefox")
            && let Value::Object(options) = capabilities.entry("moz:firefoxOptions").or_insert(json!({}))
            && let Value::Object(prefs) = options.entry("prefs").or_insert(json!({}))
        {
            prefs.entry("browser.newtab.preload").or_insert(json!(false));
        }
        let session = self.grid.server.open(capabilities).await?;
        let browser: Arc<dyn Browser> = match Bidi::connect(&session, Arc::clone(&traffic)).await {
            Ok(link) => Arc::new(Bidi::new(session, link, None)),
            Err(_) if self.allows_unguarded => Arc::new(Classic::new(session, traffic).await?),
            Err(error) => {
                return Err(DriverError::Launch(format!(
                    "the grid's {} has no usable WebDriver BiDi ({error}), so Throng cannot keep it from writing to \
                     other origins or signing out. Use a newer browser or grid, or pass --allow-unguarded-grid",
                    session.browser()
                )));
            }
        };
        self.grid.capacity.store(browser.capacity() as u32, Ordering::Relaxed);
        Ok(browser)
    }

    /// A new session beside an old one would be one more than the user has allowed.
    fn working_life(&self) -> Duration {
        Duration::MAX
    }
}
