//! What a user has to work with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The default is a mouse, a desktop and a fast network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Outfit {
    pub uses: Means,
    pub device: Device,
    pub network: Network,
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

impl Device {
    pub const fn viewport(self) -> [u32; 2] {
        match self {
            Self::Desktop => [1280, 800],
            Self::Phone => [390, 844],
        }
    }
}

impl Outfit {
    pub fn has_only_keys(self) -> bool {
        self.uses != Means::Mouse
    }

    /// A step's sentence as an instruction to someone with this outfit.
    pub fn sentence(self, sentence: String) -> String {
        match sentence.strip_prefix("Click ") {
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

    /// `Chromium 156, 390×844, phone`, from that or any other environment of the same browser.
    pub fn environment(self, browser: &str) -> String {
        let (name, [width, height]) = (browser.split(',').next().unwrap_or_default(), self.device.viewport());
        let limits: String = self.limits().iter().map(|limit| format!(", {limit}")).collect();
        format!("{name}, {width}×{height}{limits}")
    }
}
