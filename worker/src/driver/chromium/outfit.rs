//! A phone's screen and touch, a slow network, a locale and the like, and the accessibility tree.

use serde_json::{Value, json};
use throng_shared::environment::{Device, Network, Outfit};

use super::context::Isolated;
use crate::driver::web::chrome_on_a_phone;
use crate::driver::{DriverError, Result, Spoken};

/// Milliseconds, and bytes a second down and up: the "slow 4G" of Lighthouse.
const SLOW_NETWORK: [i32; 3] = [150, 200_000, 93_750];
const UNLIMITED: [i32; 3] = [0, -1, -1];

impl Isolated {
    /// Fits a tab to the outfit, if it is a new tab or the outfit has changed.
    pub async fn wear(&mut self, tab: &str, outfit: Outfit) -> Result<()> {
        let worn = self.dressed.get(tab).copied().unwrap_or_default();
        if worn == outfit {
            return Ok(());
        }
        let (before, after) = (self.settings(worn), self.settings(outfit));
        for (method, params) in after.into_iter().filter(|setting| !before.contains(setting)) {
            match self.tell(tab, method, params).await {
                // Tabs that share a process share these two, and the first to set one holds it.
                Err(DriverError::Refused(_, why)) if why.contains("already in effect") => {}
                other => other?,
            }
        }
        self.dressed.insert(tab.to_owned(), outfit);
        Ok(())
    }

    fn settings(
        &self,
        Outfit { device, network, locale, time_zone, color_scheme, .. }: Outfit,
    ) -> [(&'static str, Value); 7] {
        let ([width, height], is_phone) = (device.viewport(), device == Device::Phone);
        let version = self.browser.version.rsplit(' ').next().unwrap_or_default();
        let (locale, time_zone) = (locale.as_deref().unwrap_or_default(), time_zone.as_deref().unwrap_or_default());
        let agent = if is_phone { chrome_on_a_phone(version) } else { String::new() };
        let [latency, down, up] = if network == Network::Slow { SLOW_NETWORK } else { UNLIMITED };
        [
            (
                "Emulation.setDeviceMetricsOverride",
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone}),
            ),
            ("Emulation.setTouchEmulationEnabled", json!({"enabled": is_phone})),
            ("Emulation.setUserAgentOverride", json!({"userAgent": agent, "acceptLanguage": locale})),
            ("Emulation.setLocaleOverride", json!({"locale": locale})),
            ("Emulation.setTimezoneOverride", json!({"timezoneId": time_zone})),
            (
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": color_scheme}]}),
            ),
            (
                "Network.emulateNetworkConditions",
                json!({"offline": false, "latency": latency, "downloadThroughput": down, "uploadThroughput": up}),
            ),
        ]
    }

    pub async fn accessible(&self, tab: &str, widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        let options = json!({"serialization": "deep", "maxDepth": 1, "additionalParameters": {"maxNodeDepth": 0}});
        let expression = format!("{}.map(__throng.elementOf)", json!(widgets));
        let request = json!({"expression": expression, "serializationOptions": options, "objectGroup": "spoken"});
        let elements: Value = self.ask(tab, "Runtime.evaluate", request).await?;
        self.tell(tab, "Runtime.releaseObjectGroup", json!({"objectGroup": "spoken"})).await?;
        self.tell(tab, "Accessibility.enable", json!({})).await?;
        let ask = async |index: usize| {
            let id = &elements["result"]["deepSerializedValue"]["value"][index]["value"]["backendNodeId"];
            let request = json!({"backendNodeId": id, "fetchRelatives": false});
            let tree: Value = self.ask(tab, "Accessibility.getPartialAXTree", request).await.ok()?;
            let node = &tree["nodes"][0];
            let text = |part: &str| node[part]["value"].as_str().unwrap_or_default().trim().to_owned();
            (node["ignored"] == false).then(|| Spoken {
                role: text("role"),
                name: text("name"),
                description: text("description"),
            })
        };
        Ok(futures::future::join_all((0..widgets.len()).map(ask)).await)
    }
}
