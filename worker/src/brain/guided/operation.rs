//! The operations that a model may choose. It can name only what the guards have left on the screen, and no address.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_shared::input::InputClass;
use throng_shared::screen::{Role, Widget};
use throng_shared::text::clip;
use throng_shared::trail::{Action, Step, Target};

use crate::brain::awkward;
use crate::brain::form::{field_of, is_picker};
use crate::guard::harmless;
use crate::view::View;

/// How the fields of an operation are used.
pub const INSTRUCTIONS: &str = include_str!("../../../prompts/operations.txt");
const KEYS: [&str; 8] = ["Enter", "Tab", "Escape", "Space", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

#[derive(Deserialize, JsonSchema)]
pub struct Operation {
    action: Verb,
    widget: Option<usize>,
    #[serde(default)]
    text: String,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Click,
    Type,
    Select,
    Press,
    Hover,
    DoubleClick,
    RightClick,
    Scroll,
    Back,
    Reload,
}

impl Operation {
    /// None if it cannot or may not be done on this screen.
    pub fn step(&self, view: &View, intent: &str) -> Option<Step> {
        let widget = match (self.action, self.widget) {
            (Verb::Back | Verb::Reload, _) | (_, None) => None,
            (_, Some(id)) => Some(view.screen.widgets.get(id)?),
        };
        let widget = widget.filter(|widget| !matches!(self.action, Verb::Scroll) || widget.role == Role::Pane);
        // Escape is meant for whatever is open, which would be in the way of any widget behind it.
        let widget =
            widget.filter(|_| !(matches!(self.action, Verb::Press) && self.text.eq_ignore_ascii_case("escape")));
        let action = match (self.action, widget) {
            (Verb::Back, _) => Action::Back,
            (Verb::Reload, _) => Action::Reload,
            (Verb::Scroll, _) => Action::Scroll,
            (Verb::Press, _) => {
                Action::Press { key: (*KEYS.iter().find(|key| key.eq_ignore_ascii_case(self.text.trim()))?).to_owned() }
            }
            (_, None) => return None,
            (Verb::Hover, _) => Action::Hover,
            (Verb::DoubleClick, _) => Action::DoubleClick,
            (Verb::RightClick, _) => Action::RightClick,
            (Verb::Click | Verb::Type | Verb::Select, Some(widget)) => self.using(widget)?,
        };
        Some(Step::new(action, widget.map(|widget| Target::of(widget, &view.screen)), clip(intent.trim(), 200)))
    }

    /// What using the widget means for its role.
    fn using(&self, widget: &Widget) -> Option<Action> {
        Some(match (widget.role, self.action) {
            (Role::Checkbox | Role::Radio, _) => Action::Check { on: widget.role == Role::Radio || !widget.selected },
            (Role::Upload, _) => Action::Upload { file: awkward::file(InputClass::Plain, field_of(widget), "sample") },
            // An address that the app offers is somebody's.
            (Role::Option, _) if widget.label.contains('@') => return None,
            _ if is_picker(widget) => Action::Click,
            (Role::Select, _) => {
                let options = field_of(widget).options.iter().filter(|option| !option.contains('@'));
                let mut named =
                    options.filter(|option| clip(option, 40).eq_ignore_ascii_case(&clip(self.text.trim(), 40)));
                Action::Select { option: named.next()?.clone() }
            }
            (Role::Field, Verb::Type | Verb::Select) => {
                Action::Fill { text: harmless(&self.text, widget)?, class: InputClass::Plain }
            }
            (_, Verb::Type) => return None,
            _ => Action::Click,
        })
    }
}
