//! Steps that may not be taken although their widget may be used.

use throng_shared::screen::{Role, Widget};
use throng_shared::trail::{Action, Step};
use throng_shared::{marker, pattern};

use crate::path::Taken;
use crate::view::View;

/// Why the step may not be taken on this screen, after the steps of `path`.
pub fn veto(step: &Step, view: &View, path: &[Taken]) -> Option<&'static str> {
    let widget = match (&step.target, &step.action) {
        (Some(target), _) => target.locate(&view.screen)?,
        (None, Action::Press { key }) if !matches!(key.as_str(), "Tab" | "Escape") => {
            if let Some((_, why)) = view.spared.iter().find(|(widget, _)| widget.focused) {
                return Some(why);
            }
            view.screen.widgets.iter().find(|widget| widget.focused)?
        }
        _ => return None,
    };
    let form = Some(widget.form?);
    let is_enter = matches!(&step.action, Action::Press { key } if key == "Enter");
    if is_enter && widget.role.takes_input() {
        let first_button =
            view.all_widgets().filter(|other| other.form == form && other.submits).min_by_key(|button| button.handle);
        if let Some((_, why)) = view.spared.iter().find(|(spared, _)| Some(spared) == first_button) {
            return Some(why);
        }
    }
    let retreats =
        || pattern!(r"(?i)^\W*(cancel|close|back|clear|reset|delete|remove|discard)").is_match(&widget.label);
    let sends = match widget.role {
        Role::Button => (is_enter || matches!(step.action, Action::Click | Action::DoubleClick)) && !retreats(),
        _ => is_enter,
    };
    let mut fields = view.screen.widgets.iter().filter(|field| field.form == form);
    (sends && fields.any(|field| holds_a_real_recipient(field, path)))
        .then_some("the form holds an address or a number that came from the app")
}

fn holds_a_real_recipient(widget: &Widget, path: &[Taken]) -> bool {
    let Some(field) = widget.field.as_ref().filter(|_| matches!(widget.role, Role::Field | Role::Select)) else {
        return false;
    };
    let about = format!("{} {} {}", widget.label, widget.name, field.kind).to_lowercase().replace('_', " ");
    if marker::is_in(&field.value) || pattern!("search|subject|body|template|signature").is_match(&about) {
        return false;
    }
    let is_real_address = pattern!(r"mail|recipient|(?-u:\b)(to|b?cc)(?-u:\b)").is_match(&about)
        && pattern!(r"@[\w-]+(\.[\w-]+)+")
            .find_iter(&field.value)
            .any(|domain| !pattern!(r"(?i)[@.]example\.(com|org|net)$").is_match(domain.as_str()));
    let essence = |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>();
    let is_real_number = pattern!(r"phone|mobile|recipient|(?-u:\b)(tel|fax|sms)(?-u:\b)").is_match(&about)
        && pattern!(r"^[0-9]{7,}$").is_match(&essence(&field.value))
        && !pattern!(r"55501[0-9]{2}$").is_match(&essence(&field.value));
    // What an agent typed is made up or comes from `throng.yaml`, though the field may have reformatted it.
    let was_typed = || {
        let typed = path.iter().filter_map(|taken| taken.step.typed());
        typed.map(essence).any(|text| text.starts_with(&essence(&field.value)))
    };
    (is_real_address || is_real_number) && !was_typed()
}
