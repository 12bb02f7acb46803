//! Data that the app said it had saved, and that is gone or changed after a reload.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Screen, Widget};
use throng_shared::signature::Signature;
use throng_shared::text::clip;
use throng_shared::trail::Action;
use throng_shared::{marker, pattern, route};

use super::{Moment, Turn, widget_name};

/// The message in which the app says that it has stored something.
pub fn claims_saved(screen: &Screen) -> Option<&str> {
    let says_so = |text: &str| {
        pattern!(r"(?i)(?-u:\b)(saved|updated|stored|added|created|posted|published|changed)(?-u:\b)").is_match(text)
            && !pattern!(r"(?i)(?-u:\b)(not|never|unsaved|could|cannot|will be|once|moderat|approv|review by)")
                .is_match(text)
    };
    screen
        .messages
        .iter()
        .find(|message| !message.is_error && says_so(&message.text))
        .map(|message| message.text.as_str())
}

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let Some((save, before_save)) = turn.earlier.split_last().filter(|_| turn.now.step.action == Action::Reload) else {
        return Vec::new();
    };
    let (saved, reloaded) = (&turn.now.before, &turn.now.after);
    let is_same_page = saved.screen.url == reloaded.screen.url && !reloaded.screen.busy;
    let is_submission = matches!(save.step.action, Action::Click | Action::Press { .. }) && save.after.screen.reacted;
    let Some(claim) = claims_saved(&save.after.screen).filter(|_| is_same_page && is_submission) else {
        return Vec::new();
    };
    let inputs = before_save
        .iter()
        .rev()
        .take_while(|moment| moment.step.target.as_ref().is_some_and(|target| target.role.takes_input()));
    let finding = |input: &Moment| {
        let (value, now) = loss(input, save, claim, &reloaded.screen)?;
        let field = input.step.target.as_ref()?.caption();
        let signature = Signature::new(Kind::LostData)
            .part("page", route::family(&save.before.screen.url))
            .part("field", widget_name(&input.step));
        let message =
            format!("The app said “{claim}”, but after a reload “{}” from “{field}” is {now}", clip(&value, 80));
        let mut finding =
            turn.finding(signature, &format!("Saved “{field}” is lost"), message, "What was saved is still there.");
        finding.evidence.detail = value;
        Some(finding)
    };
    let mut lost: Vec<Finding> = inputs.clone().filter_map(finding).collect();
    // A form that loses all its fields has one fault.
    if lost.len() > 1 {
        lost.truncate(1);
        lost[0].signature.parts.retain(|(name, _)| name != "field");
    } else if let Some(only) = lost.first_mut() {
        only.broad = Some(Signature::new(Kind::LostData).part("page", route::family(&save.before.screen.url)));
    }
    lost
}

/// The value that should be there, and what has become of it.
fn loss(input: &Moment, save: &Moment, claim: &str, reloaded: &Screen) -> Option<(String, String)> {
    let target = input.step.target.as_ref()?;
    let value_on = |screen: &Screen| {
        target
            .locate(screen)
            .and_then(|widget: &Widget| widget.field.as_ref())
            .map(|field| field.value.trim().to_owned())
    };
    let sent = value_on(&save.before.screen)?;
    let mark = marker::find(&sent).next()?.to_lowercase();
    let shows = |screen: &Screen| screen.echoes.iter().any(|echo| echo.marker == mark && !echo.passing);
    if shows(reloaded) {
        return None;
    }
    let holds = |value: &String| value.to_lowercase().contains(&mark);
    let (original, after_save) = (value_on(&input.before.screen).unwrap_or_default(), value_on(&save.after.screen));
    let edits = pattern!(r"(?i)saved|updated|changed").is_match(claim)
        && after_save.as_ref().is_some_and(|value| holds(value) || !original.is_empty() && *value == original);
    match value_on(reloaded) {
        Some(now) if holds(&now) => {
            let is_damaged = sent.starts_with(&now) && sent.len() > now.len() + 1
                || now.contains(['\u{fffd}', '?']) && !sent.contains('?');
            is_damaged.then(|| (sent, format!("“{}”", clip(&now, 80))))
        }
        // Any other value is another agent's, which has saved since.
        Some(now) if edits && (now == original || now.is_empty()) => Some((sent, "gone".to_owned())),
        _ => (shows(&save.after.screen) && save.after.screen.dialog.is_none()).then(|| (mark, "gone".to_owned())),
    }
}
