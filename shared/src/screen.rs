//! What a driver sees, in the same form on every platform.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::{pattern, route, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Screen {
    pub url: String,
    pub title: String,
    pub heading: String,
    /// The name of the modal dialog that hides the rest, if one is open.
    pub dialog: Option<String>,
    /// In reading order.
    pub widgets: Vec<Widget>,
    pub messages: Vec<Message>,
    /// Who the app says is signed in.
    pub account: Option<String>,
    /// Words on show that look like codes to type, such as `SAVE10`.
    pub codes: Vec<String>,
    pub anomalies: Vec<Anomaly>,
    /// The places that show text with a marker in it.
    pub echoes: Vec<Echo>,
    /// Whether anything a user could notice has changed since the last action.
    pub reacted: bool,
    /// Whether the app has changed what it stores on the device since the last action.
    pub stored: bool,
    /// Whether the app was still working when the driver stopped waiting.
    pub busy: bool,
    /// Whether the app listens for keys outside fields.
    pub shortcuts: bool,
    /// Whether another page opened this one and is tied to it.
    pub is_popup: bool,
    /// Whether there is more below the fold.
    pub scrolls: bool,
    /// What its surfaces show, where it has any. Pictures that are alike have one scene.
    pub scene: Option<Key>,
    /// Whether it is an app's screen on a handset. It can be rotated and left, and no address leads to it.
    pub is_handset: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Link,
    #[default]
    Button,
    Tab,
    /// An entry of a menu, a custom select or a list of suggestions.
    Option,
    Checkbox,
    Radio,
    /// Anything that takes typed text.
    Field,
    Select,
    Upload,
    /// Any other element that listens for the mouse.
    Item,
    /// A part of the page that scrolls on its own.
    Pane,
}

impl Role {
    pub fn takes_input(self) -> bool {
        matches!(self, Self::Checkbox | Self::Radio | Self::Field | Self::Select | Self::Upload)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::Button => "button",
            Self::Tab => "tab",
            Self::Option => "option",
            Self::Checkbox => "checkbox",
            Self::Radio => "radio",
            Self::Field => "field",
            Self::Select => "select",
            Self::Upload => "upload",
            Self::Item => "item",
            Self::Pane => "pane",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gesture {
    Click,
    Double,
    Context,
    Hover,
    Drag,
    Drop,
    Hold,
    Swipe,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Widget {
    /// The driver's name for it, valid until the next observation.
    pub handle: u32,
    pub role: Role,
    pub label: String,
    pub name: String,
    pub test_id: String,
    /// Where a link leads, or where a submit button sends its form.
    pub href: String,
    /// A hash of the kinds of element above it. Widgets that are built alike share it.
    pub build: u32,
    /// The text of the list row that it is in.
    pub row: Option<String>,
    /// The group of fields and buttons that it belongs to on this screen.
    pub form: Option<u32>,
    pub submits: bool,
    /// Checked, current or pressed.
    pub selected: bool,
    /// Whether keys go to it.
    pub focused: bool,
    /// Part of running text, a pager or a trail of breadcrumbs, or a guess from a picture.
    pub incidental: bool,
    /// It takes taps, but does not present itself as a button, so it may rightly do nothing.
    pub is_vague: bool,
    /// Part of a header, footer or navigation bar.
    pub chrome: bool,
    /// A checkbox that stands for every row of a list.
    pub bulk: bool,
    /// What it listens for beyond what its role implies.
    pub gestures: Vec<Gesture>,
    pub field: Option<Box<Field>>,
    /// An area that takes input and has no widget tree, such as a canvas. What is drawn on it takes its place.
    pub is_surface: bool,
    /// The scene in which it was recognised, if it is a guess from a picture.
    pub drawn: Option<Key>,
}

/// The name of a drawn widget: its centre, in pixels from the top left corner of its surface.
pub fn drawn_name((x, y): (i32, i32)) -> String {
    format!("drawn at {x}, {y}")
}

/// The inverse of [`drawn_name`].
pub fn drawn_at(name: &str) -> Option<(i32, i32)> {
    let (x, y) = name.strip_prefix("drawn at ")?.split_once(", ")?;
    Some((x.parse().ok()?, y.parse().ok()?))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Field {
    /// An HTML input type, `textarea`, `select`, `editor`, or `picker` for a custom select.
    pub kind: String,
    /// For a password, one `*` for each character.
    pub value: String,
    pub placeholder: String,
    /// What its markup says about its purpose: the `autocomplete` and `inputmode` attributes and the like.
    pub autocomplete: String,
    /// The instructions shown beside it.
    pub hint: String,
    /// What the app or the browser says is wrong with it.
    pub error: Option<String>,
    pub required: bool,
    /// Whether it offers suggestions to pick from.
    pub suggests: bool,
    /// Whether the app invites markup here.
    pub rich: bool,
    pub min: String,
    pub max: String,
    pub min_length: Option<u32>,
    pub max_length: Option<u32>,
    pub pattern: String,
    pub accept: String,
    pub options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub text: String,
    pub is_error: bool,
}

/// Something on the screen that looks wrong. Oracles decide whether it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anomaly {
    pub rule: Rule,
    /// The offending token, URL or invariant.
    #[serde(default)]
    pub detail: String,
    /// The text around it.
    #[serde(default)]
    pub text: String,
    /// The element's tag and classes, which its like in other rows share.
    #[serde(default)]
    pub element: String,
    /// The marker in its text or its row, where it shows data that an agent made.
    pub marker: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    BadText,
    BrokenImage,
    Loading,
    Blank,
    Markup,
    Clipped,
    Overflows,
    Covers,
    Invariant,
    Trap,
    Unreachable,
    Unmarked,
    UnnamedForm,
    Unnamed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Echo {
    pub marker: String,
    pub text: String,
    pub element: String,
    /// The list and the text of the row that shows it.
    pub row: Option<(u32, String)>,
    /// Shown in a passing message and not as data.
    pub passing: bool,
}

impl Widget {
    /// What a person would call it.
    pub fn caption(&self) -> &str {
        [&self.label, &self.name, &self.test_id].into_iter().find(|text| !text.is_empty()).map_or("", |text| text)
    }

    /// The same for this control wherever and whenever it shows.
    pub fn key(&self) -> Key {
        let role = Key::of(self.role.name());
        match self.role {
            _ if !self.test_id.is_empty() => role.and(&text::shape(&self.test_id)),
            Role::Radio => role.and(&text::shape(&self.name)).and(&text::shape(&self.label)),
            // `password2` is another field than `password1`, but `quantity_2` in a row is the same as in any row.
            _ if self.role.takes_input()
                && !self.name.is_empty()
                && self.row.is_none()
                && self.name.matches(char::is_numeric).count() == 1 =>
            {
                role.and(&self.name)
            }
            _ if self.role.takes_input() && !self.name.is_empty() => role.and(&text::shape(&self.name)),
            _ if self.label.is_empty() => self.drawn.into_iter().fold(role.with(Key(self.build.into())), Key::with),
            _ => role.and(&text::shape(&self.label)),
        }
    }

    /// Whether its presence tells this screen from another.
    fn defines_screen(&self) -> bool {
        let pages = || pattern!(r"(?i)^\W*([0-9]+|next|prev(ious)?|first|last|older|newer)?( page)?\W*$");
        self.row.is_none()
            && !self.incidental
            && !matches!(self.role, Role::Option | Role::Pane | Role::Item)
            && (self.role.takes_input() || !(pages().is_match(&self.label) || crate::marker::is_in(&self.label)))
    }
}

impl Screen {
    /// Two pages are the same screen when they offer the same things to do.
    /// `keys` holds the key of each widget.
    pub fn id_by(&self, keys: &[Key]) -> Key {
        let mut keys: Vec<Key> = (self.widgets.iter().zip(keys))
            .filter(|(widget, _)| widget.defines_screen())
            .map(|(widget, key)| if widget.role == Role::Tab && widget.selected { key.and("open") } else { *key })
            .collect();
        keys.sort_unstable();
        keys.dedup();
        let start = Key::of(&route::section(&self.url)).and(if self.dialog.is_some() { "dialog" } else { "" });
        keys.into_iter().chain(self.scene).fold(start, Key::with)
    }

    /// What a person would call it.
    pub fn name(&self) -> String {
        let names = [self.dialog.as_deref().unwrap_or_default(), &self.heading, &self.title];
        let name = names.into_iter().find(|name| !name.is_empty() && !crate::marker::is_in(name));
        name.map_or_else(|| route::template(&self.url), |name| text::clip(name, 60))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Screen {
        fn id(&self) -> Key {
            self.id_by(&self.widgets.iter().map(Widget::key).collect::<Vec<_>>())
        }
    }

    fn button(label: &str) -> Widget {
        Widget { label: label.to_owned(), ..Widget::default() }
    }

    fn screen(url: &str, widgets: Vec<Widget>) -> Screen {
        Screen { url: url.to_owned(), widgets, ..Screen::default() }
    }

    #[test]
    fn rows_ids_and_counts_make_no_new_screen() {
        let row = Widget { row: Some("Milk".to_owned()), ..button("Remove Milk") };
        assert_eq!(
            screen("http://h/lists/1", vec![button("Cart (1)")]).id(),
            screen("http://h/lists/2", vec![button("Cart (2)"), row, button("2"), button("Next ›")]).id()
        );
    }

    #[test]
    fn a_dialog_a_tab_or_another_control_makes_a_new_screen() {
        let tab = |selected| Widget { role: Role::Tab, selected, ..button("Reviews") };
        let plain = screen("http://h/", vec![tab(false)]);
        assert_ne!(plain.id(), screen("http://h/", vec![tab(true)]).id());
        assert_ne!(plain.id(), screen("http://h/", vec![tab(false), button("Pay")]).id());
        assert_ne!(plain.id(), Screen { dialog: Some(String::new()), ..plain.clone() }.id());
    }
}
