//! The platforms of one worker.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_shared::environment::Platform;

use super::seats::Seats;
use super::{Equipment, Provider, registry};
use crate::driver::{DriverError, Result};

#[derive(Clone)]
pub struct Machine {
    pub(crate) is_headed: bool,
    platforms: BTreeMap<Platform, Arc<Seats>>,
}

impl Machine {
    /// Nothing is checked yet.
    pub fn new(platforms: impl IntoIterator<Item = Platform>, equipment: &Equipment) -> Self {
        let seats = |platform| Some((platform, Seats::new(registry::provider(platform, equipment)?)));
        Self { is_headed: equipment.headed, platforms: platforms.into_iter().filter_map(seats).collect() }
    }

    /// The name and version of what it has of a platform.
    pub async fn check(&self, platform: Platform) -> Result<String> {
        self.provider(platform)?.check().await
    }

    /// Whether the platform has no device now, though one may come.
    pub fn awaits(&self, platform: Platform) -> bool {
        self.provider(platform).is_ok_and(|provider| provider.seats() == Some(0))
    }

    pub fn remove(&mut self, platform: Platform) {
        self.platforms.remove(&platform);
    }

    /// Each platform, with how many drivers it has room for now if they are counted.
    pub(crate) fn capacities(&self) -> impl Iterator<Item = (Platform, Option<u32>)> {
        self.platforms.iter().map(|(platform, seats)| (*platform, seats.provider.seats()))
    }

    pub(super) fn seats(&self, platform: Platform) -> Result<&Arc<Seats>> {
        self.platforms
            .get(&platform)
            .ok_or_else(|| DriverError::Launch(format!("this worker has no {platform} driver")))
    }

    pub(super) fn provider(&self, platform: Platform) -> Result<Arc<dyn Provider>> {
        Ok(Arc::clone(&self.seats(platform)?.provider))
    }
}
