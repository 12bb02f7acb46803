//! A button that does nothing at all.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Role, Widget};
use throng_shared::signature::Signature;
use throng_shared::trail::Action;
use throng_shared::{pattern, route};

use super::{Turn, widget_name};
use crate::driver::{Event, Purpose};
use crate::view::View;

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
        widget.filter(|widget| promises_something(widget, before) && !responded(before, &turn.now.after, turn.events))
    else {
        return Vec::new();
    };
    let page = if widget.chrome { String::new() } else { route::family(&before.screen.url) };
    let signature = Signature::new(Kind::DeadControl).part("page", page).part("widget", widget_name(step));
    let message = format!("Clicking “{}” changes nothing, sends nothing and says nothing", widget.label);
    let mut finding = turn.finding(signature, "Nothing happens", message, "The control responds, or is disabled.");
    finding.control = Some(widget.key());
    vec![finding]
}

fn promises_something(widget: &Widget, view: &View) -> bool {
    let is_button = widget.role == Role::Button
        || widget.role == Role::Link && (widget.href.ends_with('#') || widget.href.starts_with("javascript:"));
    // These rightly do nothing when there is nothing to clear, copy, undo or move to.
    let may_be_idle = pattern!(
        r"(?i)^\W*$|^\W*[0-9]+\W*$|(?-u:\b)(clear|reset|cancel|close|dismiss|copy|refresh|reload|undo|redo|prev|previous|next|first|last|back|top|home|today|all|none|selected|collapse|expand|increase|decrease|up|down|zoom|stop|pause|sort|default|example|fill|apply|save changes)(?-u:\b)"
    );
    let is_unfilled = |other: &Widget| {
        other.form == widget.form
            && other.role == Role::Field
            && other.field.as_ref().is_some_and(|field| field.value.trim().is_empty() || field.error.is_some())
    };
    let is_in_bare_form = widget.form.is_some() && (widget.submits || view.screen.widgets.iter().any(is_unfilled));
    is_button && !widget.selected && !widget.incidental && !is_in_bare_form && !may_be_idle.is_match(&widget.label)
}
