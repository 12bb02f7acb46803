//! Where agents work: on which platform, and with what screen, language, clock and network.

mod matrix;
mod name;
mod outfit;
#[cfg(test)]
mod tests;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::matrix::{MAX_ENVIRONMENTS, Matrix};
pub use self::name::{Locale, TimeZone};
pub use self::outfit::{ColorScheme, Device, Means, Network, Outfit};

/// What a driver drives. A worker offers the platforms that its machine has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    #[default]
    Chromium,
    Firefox,
    /// Whichever browser a WebDriver server provides.
    Grid,
    Android,
}

impl Platform {
    pub const ALL: [Self; 4] = [Self::Chromium, Self::Firefox, Self::Grid, Self::Android];

    /// For people.
    pub fn name(self) -> &'static str {
        ["Chromium", "Firefox", "the grid's browser", "Android"][self as usize]
    }

    pub fn is_browser(self) -> bool {
        self != Self::Android
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
