//! Chromium as a platform. Its contexts are cheap, so only a worker's slots bound them.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Pool, check_browser};
use crate::driver::{Driver, Result};
use crate::platform::{Equipment, Provider, Source, Venue};

struct Installed {
    headed: bool,
}

pub fn provider(equipment: &Equipment) -> Arc<dyn Provider> {
    Arc::new(Installed { headed: equipment.headed })
}

#[async_trait]
impl Provider for Installed {
    async fn check(&self) -> Result<String> {
        check_browser(self.headed).await
    }

    fn seats(&self) -> Option<u32> {
        None
    }

    fn source(self: Arc<Self>, venue: Venue) -> Arc<dyn Source> {
        Pool::new(venue.scope, self.headed)
    }
}

#[async_trait]
impl Source for Pool {
    async fn driver(self: Arc<Self>) -> Result<Box<dyn Driver>> {
        Pool::driver(&self).await
    }
}
