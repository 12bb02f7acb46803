//! The `android` section.

use serde::{Deserialize, Serialize};

use super::file::Text;
use super::value::{Checked, Sources};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Android {
    /// Whether the app's requests for permissions are turned down.
    pub denies_permissions: bool,
    pub avoids_fast_server: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AndroidFile {
    permissions: Option<Text>,
    reader: Option<Text>,
}

impl AndroidFile {
    pub(super) fn check(&self, sources: &Sources) -> Checked<Android> {
        let is_second = |key, text: &Option<Text>, choices: [&str; 2]| {
            text.as_ref().map_or(Ok(false), |text| Ok(sources.choice(key, text, &choices)? == choices[1]))
        };
        Ok(Android {
            denies_permissions: is_second("android.permissions", &self.permissions, ["allow", "deny"])?,
            avoids_fast_server: is_second("android.reader", &self.reader, ["fast", "dump"])?,
        })
    }
}
