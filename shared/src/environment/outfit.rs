//! What a user has to work with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Locale, Platform, TimeZone};

/// The default is Chromium with a mouse, a desktop, a light colour scheme and a fast network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Outfit {
    pub platform: Platform,
    pub uses: Means,
    pub device: Device,
    pub network: Network,
    /// Without one, the platform's own.
    pub locale: Option<Locale>,
    /// Without one, the platform's own.
    pub time_zone: Option<TimeZone>,
    pub color_scheme: ColorScheme,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Means {
    /// On a phone, a finger.
    #[default]
    Mouse,
    /// Keys alone.
    Keyboard,
    /// Keys alone, and only what the accessibility tree exposes.
    ScreenReader,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    #[default]
    Desktop,
    Phone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    #[default]
    Fast,
    Slow,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColorScheme {
    #[default]
    Light,
    Dark,
}

impl Device {
    pub const fn viewport(self) -> [u32; 2] {
        match self {
            Self::Desktop => [1280, 800],
            Self::Phone => [390, 844],
        }
    }
}

impl Outfit {
    /// This environment, for a user who has `limits` as well.
    pub fn with_limits(self, limits: Outfit) -> Self {
        Self {
            uses: limits.uses,
            device: self.device.max(limits.device),
            network: self.network.max(limits.network),
            ..self
        }
    }

    /// The environment alone, whatever its user operates it with.
    pub fn surroundings(self) -> Self {
        Self { uses: Means::default(), ..self }
    }

    /// The value of each factor of the matrix, in words.
    pub fn values(self) -> Vec<String> {
        let words = [
            Some(self.platform.name()),
            Some(["desktop", "phone"][self.device as usize]),
            self.locale.as_deref(),
            self.time_zone.as_deref(),
            Some(["light mode", "dark mode"][self.color_scheme as usize]),
            Some(["fast network", "slow network"][self.network as usize]),
        ];
        words.into_iter().flatten().map(str::to_owned).collect()
    }

    /// Without what its platform cannot apply.
    pub fn fitted(self) -> Self {
        let over_webdriver = Self { network: Network::Fast, uses: self.uses.min(Means::Keyboard), ..self };
        match self.platform {
            Platform::Chromium => self,
            Platform::Firefox => over_webdriver,
            Platform::Grid => Self { color_scheme: ColorScheme::Light, ..over_webdriver },
            Platform::Android => Self { platform: self.platform, ..Self::default() },
        }
    }

    /// Signing in is Throng's own business, and done with a mouse in the platform's own language.
    pub fn for_signing_in(self) -> Self {
        Self { platform: self.platform, color_scheme: self.color_scheme, ..Self::default() }
    }

    pub fn has_only_keys(self) -> bool {
        self.uses != Means::Mouse
    }

    /// A step's sentence as an instruction to someone with this outfit.
    pub fn sentence(self, sentence: String) -> String {
        match sentence.strip_prefix("Click ") {
            _ if self.platform == Platform::Android => crate::trail::on_handset(sentence),
            Some(target) if self.has_only_keys() => format!("Tab to {target}, and press Enter"),
            Some(target) if self.device == Device::Phone => format!("Tap {target}"),
            _ => sentence,
        }
    }

    /// What sets it apart from the default.
    pub fn limits(self) -> Vec<&'static str> {
        let all = [
            (self.uses == Means::Keyboard, "keyboard only"),
            (self.uses == Means::ScreenReader, "screen reader"),
            (self.device == Device::Phone, "phone"),
            (self.network == Network::Slow, "slow network"),
        ];
        all.into_iter().filter_map(|(holds, name)| holds.then_some(name)).collect()
    }

    /// `Chromium 156, 390×844, phone, de-DE`, from that or any other environment of the same browser or device.
    pub fn environment(self, driver: &str) -> String {
        let (name, [width, height]) = (driver.split(',').next().unwrap_or_default(), self.device.viewport());
        let base = if self.platform.is_browser() { format!("{name}, {width}×{height}") } else { driver.to_owned() };
        [vec![base], self.traits()].concat().join(", ")
    }

    /// Its limits, and then its locale, time zone and colour scheme where they are set.
    pub fn traits(self) -> Vec<String> {
        let dark = (self.color_scheme == ColorScheme::Dark).then_some("dark");
        let settings = [self.locale.as_deref(), self.time_zone.as_deref(), dark];
        self.limits().into_iter().chain(settings.into_iter().flatten()).map(str::to_owned).collect()
    }
}
