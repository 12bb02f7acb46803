//! Each platform's driver.

use std::sync::Arc;

use throng_shared::environment::Platform;

use super::{Equipment, Provider};
use crate::driver;

pub fn provider(platform: Platform, equipment: &Equipment) -> Option<Arc<dyn Provider>> {
    match platform {
        Platform::Chromium => Some(driver::chromium::provider(equipment)),

        Platform::Firefox => Some(driver::webdriver::firefox(equipment)),
        Platform::Grid => driver::webdriver::grid(equipment),

        Platform::Android => Some(driver::android::provider(equipment)),
    }
}
