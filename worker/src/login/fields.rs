//! Tells the widgets of a sign-in apart.

use throng_shared::pattern;
use throng_shared::screen::{Role, Widget};

use crate::guard::is_sign_in;

fn about(widget: &Widget) -> String {
    let field = widget.field.as_deref().cloned().unwrap_or_default();
    format!("{} {} {} {} {}", widget.label, widget.name, field.kind, field.autocomplete, field.placeholder)
        .to_lowercase()
}

pub fn is_password(widget: &Widget) -> bool {
    widget.field.as_ref().is_some_and(|field| field.kind == "password") && !is_code(widget)
}

pub fn is_code(widget: &Widget) -> bool {
    widget.role == Role::Field
        && pattern!(r"one.?time|otp|2fa|mfa|authenticat|verification|(?-u:\b)(code|token)(?-u:\b)")
            .is_match(&about(widget))
}

pub fn is_username(widget: &Widget) -> bool {
    widget.role == Role::Field
        && !is_password(widget)
        && pattern!(r"user|e-?mail|login|account|identifier").is_match(&about(widget))
}

pub fn is_way_in(widget: &Widget) -> bool {
    !widget.role.takes_input() && is_sign_in(&widget.label)
}
