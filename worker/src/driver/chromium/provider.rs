//! Chromium as a platform. Its contexts are cheap, so only a worker's slots bound them.

use std::sync::Arc;

use async_trait::async_trait;
use throng_shared::environment::Outfit;

use super::{Chromium, check_browser};
use crate::driver::Result;
use crate::driver::web::traffic::Traffic;
use crate::driver::web::{Browser, Launcher, Pool};
use crate::platform::{Equipment, Provider, Source, Venue};

#[derive(Clone, Copy)]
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
        Pool::new(venue.scope, *self)
    }
}

#[async_trait]
impl Launcher for Installed {
    async fn launch(&self, traffic: Arc<Traffic>, _: Outfit) -> Result<Arc<dyn Browser>> {
        Ok(Arc::new(Chromium::launch(traffic, self.headed).await?))
    }
}
