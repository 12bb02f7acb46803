//! A page that hangs, or whose renderer crashes.

use throng_shared::finding::{Finding, Kind};
use throng_shared::route;
use throng_shared::signature::Signature;
use throng_shared::trail::Action;

use super::{Turn, widget_name};
use crate::driver::Event;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let Some((kind, what, message)) = turn.events.iter().find_map(|event| match event {
        Event::Hang => Some((Kind::Hang, "The page hangs", "A script ran for seconds on end without a break")),
        Event::Crash => Some((Kind::Crash, "The tab crashes", "The page's renderer process died")),
        _ => None,
    }) else {
        return Vec::new();
    };
    let step = &turn.now.step;
    let link =
        step.target.as_ref().map(|target| target.href.as_str()).filter(|href| !href.is_empty() && !href.ends_with('#'));
    // A page that hangs as it loads is one bug, whichever way led to it. So is a form, whichever way it was sent.
    let loaded = turn.events.contains(&Event::Loaded);
    let widget = step.target.as_ref().and_then(|target| target.locate(&turn.now.before.screen));
    let form = widget
        .and_then(|widget| widget.form)
        .and_then(|form| turn.now.before.screen.widgets.iter().find(|other| other.form == Some(form)));
    let (page, widget) = match (&step.action, link, form) {
        (Action::Open { url }, ..) => (url.as_str(), String::new()),
        (_, Some(href), _) if loaded => (href, String::new()),
        (_, _, Some(first)) => (
            turn.now.before.screen.url.as_str(),
            format!("the form with {}", throng_shared::text::shape(first.caption())),
        ),
        _ => (turn.now.before.screen.url.as_str(), widget_name(step)),
    };
    let signature = Signature::new(kind).part("page", route::family(page)).part("widget", widget);
    vec![turn.finding(
        signature,
        what,
        format!("{message} on {}: {step}", route::family(page)),
        "The page stays responsive.",
    )]
}
