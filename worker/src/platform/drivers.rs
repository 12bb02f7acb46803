//! The drivers of one campaign on one worker.

use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::TempPath;
use throng_proto::access::Client;
use throng_shared::environment::{Outfit, Platform};
use tokio::sync::OnceCell;

use super::{Claim, Machine, Seat, Source, Venue, apk};
use crate::driver::{Driver, Pace, Result};

const MAX_SPARES: usize = 5;

pub struct Drivers {
    pub machine: Machine,
    /// Drivers with warm caches, left by finished replays for the next.
    spares: Mutex<Vec<(Platform, Box<dyn Driver>)>>,
    sources: [OnceCell<Arc<dyn Source>>; Platform::ALL.len()],
    venue: Venue,
    coordinator: Option<Client>,
    apk: OnceCell<TempPath>,
}

impl Drivers {
    /// The coordinator has the campaign's APK, if there is one.
    pub fn new(machine: Machine, venue: Venue, coordinator: Option<Client>) -> Self {
        let (spares, sources, apk) = Default::default();
        Self { machine, spares, sources, venue, coordinator, apk }
    }

    /// Waits for room for one more driver. The seat must outlast the driver.
    pub async fn seat(&self, platform: Platform, claim: Claim) -> Result<Seat> {
        Ok(self.machine.seats(platform)?.take(claim).await)
    }

    pub async fn take(&self, user: String, outfit: Outfit) -> Result<Box<dyn Driver>> {
        let spare = self.spares.lock().extract_if(.., |(platform, _)| *platform == outfit.platform).next();
        let mut driver = match spare {
            Some((_, spare)) => spare,
            None => self.source(outfit.platform).await?.driver().await?,
        };
        driver.assign(user);
        driver.equip(outfit);
        Ok(driver)
    }

    /// A counted driver is dropped, since it would hold a seat.
    pub async fn give_back(&self, platform: Platform, mut driver: Box<dyn Driver>) {
        let is_uncounted = self.machine.provider(platform).is_ok_and(|provider| provider.seats().is_none());
        if is_uncounted && self.spares.lock().len() < MAX_SPARES && driver.reset(Pace::Hasty).await.is_ok() {
            self.spares.lock().push((platform, driver));
        }
    }

    async fn source(&self, platform: Platform) -> Result<Arc<dyn Source>> {
        let open = async || {
            let (mut venue, plan) = (self.venue.clone(), &self.venue.plan);
            if let Some(coordinator) = self.coordinator.as_ref().filter(|_| plan.setting.apk_parts > 0) {
                venue.apk = Some(self.apk.get_or_try_init(|| apk::fetch(coordinator, plan)).await?.to_path_buf());
            }
            Ok(self.machine.provider(platform)?.source(venue))
        };
        self.sources[platform as usize].get_or_try_init(open).await.cloned()
    }
}
