//! A sign of loading that is still there when the page has come to rest. Confirmation waits to see if it ever ends.

use throng_shared::finding::{Finding, Kind};
use throng_shared::route;
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;

use super::Turn;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let page = route::family(&turn.now.after.screen.url);
    let finding = |sign: &Anomaly| {
        let signature = Signature::new(Kind::StuckLoading)
            .part("page", if sign.element.contains(' ') { "" } else { &page })
            .part("element", &sign.element);
        let message = format!("The page {page} keeps showing that it is loading: “{}”", sign.text);
        turn.blemish(
            signature,
            sign,
            "Loading never ends",
            message,
            "Loading ends, with the content or with a message.",
        )
    };
    turn.anomalies(Rule::Loading).map(finding).collect()
}
