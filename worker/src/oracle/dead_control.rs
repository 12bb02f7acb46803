//! A button that does nothing at all.

use throng_shared::finding::{Finding, Kind};
use throng_shared::input::InputClass;
use throng_shared::screen::{Role, Widget};
use throng_shared::signature::Signature;
use throng_shared::trail::Action;
use throng_shared::{pattern, route};

use super::{Turn, class_of, widget_name};
use crate::driver::{Event, Purpose};
use crate::view::View;

const NEARBY: usize = 3;

/// Whether anything at all came of a step.
pub fn responded(before: &View, after: &View, events: &[Event]) -> bool {
    let screen = &after.screen;
    let is_aside = |event: &Event| matches!(event, Event::Reply(reply) if reply.purpose == Purpose::Asset);
    !events.iter().all(is_aside)
        || screen.reacted
        || screen.stored
        || screen.url.trim_end_matches('#') != before.screen.url.trim_end_matches('#')
        || !screen.widgets.iter().map(state).eq(before.screen.widgets.iter().map(state))
}

/// A click moves the focus whether or not the app responds.
fn state(widget: &Widget) -> (&str, bool, Option<&str>) {
    (&widget.label, widget.selected, widget.field.as_ref().map(|field| field.value.as_str()))
}

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let (step, before) = (&turn.now.step, &turn.now.before);
    let widget =
        step.target.as_ref().filter(|_| step.action == Action::Click).and_then(|target| target.locate(&before.screen));
    let Some(widget) =
        widget.filter(|widget| !responded(before, &turn.now.after, turn.events) && promises_something(widget, turn))
    else {
        return Vec::new();
    };
    let page = if widget.chrome { String::new() } else { route::family(&before.screen.url) };
    let signature = Signature::new(Kind::DeadControl).part("page", page).part("widget", widget_name(step));
    let message = match before.screen.is_handset {
        true => format!("Tapping “{}” changes nothing on the screen", widget.label),
        false => format!("Clicking “{}” changes nothing, sends nothing and says nothing", widget.label),
    };
    let mut finding = turn.finding(signature, "Nothing happens", message, "The control responds, or is disabled.");
    finding.control = Some(widget.key());
    vec![finding]
}

fn promises_something(widget: &Widget, turn: &Turn<'_>) -> bool {
    let is_button = widget.role == Role::Button
        || widget.role == Role::Link && (widget.href.ends_with('#') || widget.href.starts_with("javascript:"));
    // These rightly do nothing when there is nothing to clear, copy, undo or move to.
    let may_be_idle = pattern!(
        r"(?i)^\W*$|^\W*[0-9]+\W*$|(?-u:\b)(clear|reset|cancel|close|dismiss|copy|refresh|reload|undo|redo|prev|previous|next|first|last|back|top|home|today|all|none|selected|collapse|expand|increase|decrease|up|down|zoom|stop|pause|sort|default|example|fill|apply|update|set|save changes)(?-u:\b)"
    );
    is_button
        && !widget.selected
        && !widget.incidental
        && !widget.is_vague
        && has_work(widget, turn)
        && !may_be_idle.is_match(&widget.label)
}

/// A button beside inputs acts on them, so it may be idle unless they are all filled in and one has just changed.
fn has_work(button: &Widget, turn: &Turn<'_>) -> bool {
    let is_its_input = |other: &Widget| button.form.is_some() && other.form == button.form && other.role.takes_input();
    let mut inputs = turn.now.before.screen.widgets.iter().filter(|other| is_its_input(other)).peekable();
    let is_filled = |input: &Widget| {
        !matches!(input.role, Role::Field | Role::Select)
            || input.field.as_ref().is_none_or(|field| !field.value.trim().is_empty() && field.error.is_none())
    };
    let was_just_filled = turn.earlier.last().is_some_and(|last| {
        let typed_into = last.step.target.as_ref().and_then(|target| target.locate(&turn.now.before.screen));
        last.step.typed().is_some() && class_of(&last.step) == InputClass::Plain && typed_into.is_some_and(is_its_input)
    });
    // The buttons around a list act on what is chosen in it.
    let widgets = &turn.now.before.screen.widgets;
    let position = widgets.iter().position(|other| other.handle == button.handle).unwrap_or_default();
    let mut nearby = widgets.iter().skip(position.saturating_sub(NEARBY)).take(2 * NEARBY + 1);
    if nearby.any(|other| other.role == Role::Select && !is_filled(other)) {
        return false;
    }
    inputs.peek().is_none() && !(button.submits && button.form.is_some()) || was_just_filled && inputs.all(is_filled)
}
