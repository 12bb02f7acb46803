//! A rule from `throng.yaml` that does not hold.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;

use super::Turn;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let finding = |broken: &Anomaly| {
        let what = format!("The invariant “{}” does not hold", broken.text);
        let signature = Signature::new(Kind::Invariant).part("name", &broken.text);
        turn.blemish(signature, broken, &what, format!("{what}: {}", broken.detail), &broken.text)
    };
    turn.anomalies(Rule::Invariant).map(finding).collect()
}
