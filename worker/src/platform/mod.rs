//! From a platform to its drivers: what the machine has, and who gets a device when there are few.

mod apk;
mod drivers;
mod machine;
mod registry;
mod seats;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use throng_shared::campaign::Plan;
use throng_shared::config::Secret;
use url::Url;

pub use self::drivers::Drivers;
pub use self::machine::Machine;
pub use self::seats::{Claim, Seat};
use crate::driver::{Driver, Result};
use crate::guard::Scope;
use crate::outbox::Outbox;

/// What a machine has of one platform. It lasts as long as the worker.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The name and version of the browser or the devices, or why there are none and what to do.
    async fn check(&self) -> Result<String>;
    /// How many drivers may exist at once, now. With `None`, only the worker's slots bound them. It is asked often.
    fn seats(&self) -> Option<u32>;
    fn source(self: Arc<Self>, venue: Venue) -> Arc<dyn Source>;
}

/// The drivers of one campaign on one platform.
#[async_trait]
pub trait Source: Send + Sync {
    /// It needs a reset before its first use, and frees its device or session when it is dropped.
    async fn driver(self: Arc<Self>) -> Result<Box<dyn Driver>>;
}

/// A campaign as its drivers know it.
#[derive(Clone)]
pub struct Venue {
    pub plan: Plan,
    pub scope: Arc<Scope>,
    pub outbox: Arc<Outbox>,
    /// The app to install, on this machine.
    pub apk: Option<PathBuf>,
}

/// What the user has said about this machine.
#[derive(Clone, Default)]
pub struct Equipment {
    pub headed: bool,
    pub grid: Option<Grid>,
    /// The serial numbers of the devices to use. With none, all are used.
    pub devices: Vec<String>,
}

/// A WebDriver server.
#[derive(Clone)]
pub struct Grid {
    /// It holds no credentials.
    pub url: Url,
    pub credentials: Option<(String, Secret)>,
    /// How many sessions to open at most.
    pub sessions: u32,
}
