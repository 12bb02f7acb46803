//! Data that the app said it had saved, and that is gone or changed after a reload.

use throng_shared::finding::{Finding, Kind};
use throng_shared::input::InputClass;
use throng_shared::screen::{Role, Screen, Widget};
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

fn value_of(widget: &Widget) -> Option<String> {
    let field = widget
        .field
        .as_ref()
        .filter(|field| matches!(widget.role, Role::Field | Role::Select) && field.kind != "password");
    field.map(|field| field.value.trim().to_owned())
}

/// The value that should be there, and what has become of it.
fn loss(input: &Moment, save: &Moment, claim: &str, reloaded: &Screen) -> Option<(String, String)> {
    let target = input.step.target.as_ref()?;
    let value_on = |screen: &Screen| target.locate(screen).and_then(value_of);
    let (original, sent) = (value_on(&input.before.screen).unwrap_or_default(), value_on(&save.before.screen)?);
    let mark = marker::find(&sent).next().map(str::to_lowercase);
    let shows = |screen: &Screen| screen.echoes.iter().any(|echo| Some(&echo.marker) == mark.as_ref() && !echo.passing);
    // An app may tidy what it is given, so values that differ only in case and punctuation are the same.
    let gist = |value: &str| value.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let is_plain = mark.is_some() || super::class_of(&input.step) == InputClass::Plain;
    if shows(reloaded) || !is_plain || gist(&sent).is_empty() || gist(&original).ends_with(&gist(&sent)) {
        return None;
    }
    let holds =
        |value: &String| mark.as_ref().map_or(gist(value) == gist(&sent), |mark| value.to_lowercase().contains(mark));
    // A form that adds records is rightly empty after a reload. One that edits a record keeps showing it.
    let is_kept =
        |value: &String| holds(value) || !original.is_empty() && *value == original && target.role == Role::Field;
    let is_filled =
        |widget: &Widget| widget.role == Role::Field && value_of(widget).is_some_and(|value| !value.is_empty());
    let shows_a_record = mark.is_some()
        || reloaded.widgets.iter().any(is_filled)
        || pattern!(r"(?i)settings|preferences|profile").is_match(claim);
    let edits = pattern!(r"(?i)saved|updated|changed").is_match(claim)
        && value_on(&save.after.screen).is_some_and(|value| is_kept(&value))
        && shows_a_record;
    match value_on(reloaded) {
        Some(now) if holds(&now) => {
            let is_damaged = mark.is_some() && sent.starts_with(&now) && sent.len() > now.len() + 1
                || now.contains(['\u{fffd}', '?']) && !sent.contains('?');
            is_damaged.then(|| (sent, format!("“{}”", clip(&now, 80))))
        }
        // Any other value is another agent's, which has saved since.
        Some(now) if edits && (now == original || now.is_empty()) => Some((sent, "gone".to_owned())),
        _ => (shows(&save.after.screen) && save.after.screen.dialog.is_none())
            .then(|| (mark.unwrap_or_default(), "gone".to_owned())),
    }
}
