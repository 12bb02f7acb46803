//! What stops a user who has no mouse, or who cannot see the page.

use throng_shared::finding::{Finding, Kind};
use throng_shared::route;
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;
use throng_shared::text::shape;

use super::Turn;

const RULES: [Rule; 5] = [Rule::Trap, Rule::Unreachable, Rule::Unmarked, Rule::UnnamedForm, Rule::Unnamed];

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    RULES.into_iter().flat_map(|rule| turn.anomalies(rule)).map(|barrier| finding(turn, barrier)).collect()
}

fn finding(turn: &Turn<'_>, barrier: &Anomaly) -> Finding {
    let Anomaly { element, text, detail, .. } = barrier;
    let named = if text.is_empty() { format!("a {element}") } else { format!("“{text}”") };
    let page = route::family(&turn.now.after.screen.url);
    let (signature, what, message, expected) = match barrier.rule {
        Rule::Trap => (
            Signature::new(Kind::KeyboardTrap).part("page", page),
            "Keyboard trap".to_owned(),
            format!("Tab keeps coming back to {named} ({element}), and neither Escape nor a button there leads out."),
            "The keyboard can leave every part of the page that it can enter.",
        ),
        Rule::Unreachable => (
            // Without a class, only its words tell one control from another.
            Signature::new(Kind::KeyboardUnreachable)
                .part("element", element)
                .part("label", if element.contains('.') { String::new() } else { shape(text) }),
            format!("The keyboard cannot reach {named}"),
            format!("A mouse can use {named} ({element}), but Tab passes it by."),
            "Every control can take the focus.",
        ),
        Rule::Unmarked => (
            Signature::new(Kind::InvisibleFocus).part("element", element),
            format!("The focus is invisible at {named}"),
            format!("With the focus and without it, {named} ({element}) looks the same."),
            "An outline or another change shows where the focus is.",
        ),
        Rule::UnnamedForm => (
            Signature::new(Kind::UnlabelledForm).part("page", page).part("field", shape(detail)),
            "Unlabelled form".to_owned(),
            format!("No field of the form has an accessible name: {text}."),
            "Each field has a label that is tied to it.",
        ),
        _ => (
            Signature::new(Kind::UnlabelledControl).part("role", element).part("build", detail),
            format!("Unlabelled {element}"),
            format!("A screen reader has no name for {named}."),
            "Each control has an accessible name.",
        ),
    };
    turn.blemish(signature, barrier, &what, message, expected)
}
