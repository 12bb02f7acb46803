//! Text that is cut off, spills out of its box or lies over a control.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;

use super::Turn;

const RULES: [(Rule, &str, &str); 3] = [
    (Rule::Clipped, "clipped", "is clipped"),
    (Rule::Overflows, "overflows", "overflows its box"),
    (Rule::Covers, "covers", "covers a control"),
];

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let finding = |misfit: &Anomaly, name: &str, verb: &str| {
        let signature = turn.placed(Signature::new(Kind::Layout).part("rule", name), &misfit.element);
        let covered = if misfit.detail.is_empty() { String::new() } else { format!(", “{}”", misfit.detail) };
        let message = format!("The text “{}” in {} {verb}{covered}", misfit.text, misfit.element);
        let mut finding = turn.blemish(
            signature,
            misfit,
            &format!("Text {verb}"),
            message,
            "The text fits, wraps or ends in an ellipsis.",
        );
        finding.evidence.detail = name.to_owned();
        finding
    };
    RULES
        .iter()
        .flat_map(|(rule, name, verb)| turn.anomalies(*rule).map(|misfit| finding(misfit, name, verb)))
        .collect()
}
