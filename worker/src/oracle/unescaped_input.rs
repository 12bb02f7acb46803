//! Typed text that comes back as markup. Agents type a made-up tag, which does nothing wherever it ends up.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;

use super::Turn;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let finding = |mark: &Anomaly| {
        let field = turn.typing_of(mark.marker.as_ref()?)?.target.as_ref()?.caption();
        let signature = turn.placed(Signature::new(Kind::UnescapedInput), &mark.element);
        let message = format!("A tag typed into “{field}” became an element of the page, inside {}", mark.element);
        Some(turn.blemish(
            signature,
            mark,
            &format!("Text from “{field}” is rendered as HTML"),
            message,
            "Typed text is shown as text.",
        ))
    };
    turn.anomalies(Rule::Markup).filter_map(finding).collect()
}
