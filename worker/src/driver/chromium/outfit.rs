//! A phone's screen and touch, a slow network, and the accessibility tree.

use std::time::Duration;

use serde_json::{Value, json};
use throng_shared::character::{Device, Network, Outfit};
use throng_shared::trail::Action;

use super::context::Context;
use crate::driver::{DriverError, Result, Spoken};

/// Milliseconds, and bytes a second down and up: the "slow 4G" of Lighthouse.
const SLOW_NETWORK: [i32; 3] = [150, 200_000, 93_750];
const UNLIMITED: [i32; 3] = [0, -1, -1];
/// The click that a tap leads to comes after the browser has acknowledged the tap.
const TAP_TO_CLICK: Duration = Duration::from_millis(80);

impl Context {
    /// Fits the current tab to the outfit, if it is a new tab or the outfit has changed.
    pub async fn dress(&mut self) -> Result<()> {
        let (session, Outfit { device, network, .. }) = (self.tab()?.session, self.outfit);
        let worn = if self.dressed.0 == session { self.dressed.1 } else { Default::default() };
        if worn == (device, network) {
            return Ok(());
        }
        let ([width, height], is_phone) = (device.viewport(), device == Device::Phone);
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone});
        self.tell("Emulation.setDeviceMetricsOverride", metrics).await?;
        self.tell("Emulation.setTouchEmulationEnabled", json!({"enabled": is_phone})).await?;
        let version = self.browser.version.rsplit([' ', '/']).next().unwrap_or_default();
        let agent = format!(
            "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Mobile Safari/537.36"
        );
        self.tell("Emulation.setUserAgentOverride", json!({"userAgent": if is_phone { &agent } else { "" }})).await?;
        let [latency, down, up] = if network == Network::Slow { SLOW_NETWORK } else { UNLIMITED };
        let conditions =
            json!({"offline": false, "latency": latency, "downloadThroughput": down, "uploadThroughput": up});
        self.tell("Network.emulateNetworkConditions", conditions).await?;
        self.dressed = (session, (device, network));
        Ok(())
    }

    pub async fn tap(&self, action: &Action, widget: u32) -> Result<()> {
        if !matches!(action, Action::Click | Action::Check { .. }) {
            return Err(DriverError::Refused("an action", "it takes a mouse".to_owned()));
        }
        let at = self.aim("aim", widget, "").await?;
        // The aim is in the layout viewport, of which a phone may show only a part.
        let [left, top]: [f64; 2] = self.evaluate("[visualViewport.offsetLeft, visualViewport.offsetTop]").await?;
        let touch = |kind, points| ("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
        let finger = json!([{"x": at.x - left, "y": at.y - top}]);
        self.dispatch(vec![touch("touchStart", finger), touch("touchEnd", json!([]))]).await?;
        tokio::time::sleep(TAP_TO_CLICK).await;
        Ok(())
    }

    pub async fn accessible(&self, widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        let options = json!({"serialization": "deep", "maxDepth": 1, "additionalParameters": {"maxNodeDepth": 0}});
        let expression = format!("{}.map(__throng.elementOf)", json!(widgets));
        let request = json!({"expression": expression, "serializationOptions": options, "objectGroup": "spoken"});
        let elements: Value = self.ask("Runtime.evaluate", request).await?;
        self.tell("Runtime.releaseObjectGroup", json!({"objectGroup": "spoken"})).await?;
        self.tell("Accessibility.enable", json!({})).await?;
        let ask = async |index: usize| {
            let id = &elements["result"]["deepSerializedValue"]["value"][index]["value"]["backendNodeId"];
            let request = json!({"backendNodeId": id, "fetchRelatives": false});
            let tree: Value = self.ask("Accessibility.getPartialAXTree", request).await.ok()?;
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
