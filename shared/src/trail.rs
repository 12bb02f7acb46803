//! Trails: steps that replay without a brain.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::InputClass;
use crate::screen::{Role, Screen, Widget};
use crate::text::{clip, shape};
use crate::{marker, route};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One user action. A trail starts in a fresh, signed-in browser context, and its first step opens a page.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<Target>,
    /// Why the agent did it, in a few words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub intent: String,
    /// The next step follows without waiting for the app.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hurried: bool,
    /// A native dialog that this step opens is cancelled and not accepted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancels: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Box<StepVerdict>>,
}

/// What a model made of a step's outcome.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct StepVerdict {
    /// Whether the step did what was intended.
    pub achieved: bool,
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Action {
    /// `url` starts at the path when it is on the target's origin.
    Open {
        url: String,
    },
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Drag {
        onto: Box<Target>,
    },
    Fill {
        text: String,
        #[serde(default, skip_serializing_if = "is_default")]
        class: InputClass,
    },
    Select {
        option: String,
    },
    Check {
        on: bool,
    },
    Upload {
        file: Upload,
    },
    /// A key as Playwright names it (`Enter`, `Control+z`), in the target or wherever the focus is.
    Press {
        key: String,
    },
    /// To the end of the target, or of the page.
    Scroll,
    Back,
    /// On a handset, the app is closed and opened again.
    Reload,
    LongPress,
    /// Sideways across the target, from right to left unless `back`.
    Swipe {
        #[serde(default, skip_serializing_if = "is_default")]
        back: bool,
    },
    /// From portrait to landscape, or back.
    Rotate,
    /// Goes to the home screen, and returns to the app.
    Resume,
}

impl Action {
    pub fn needs_a_handset(&self) -> bool {
        matches!(self, Self::LongPress | Self::Swipe { .. } | Self::Rotate | Self::Resume)
    }
}

/// A step's sentence in the words for a handset.
pub fn on_handset(sentence: String) -> String {
    let words = [
        ("Click ", "Tap "),
        ("Scroll to the end of the page", "Scroll down"),
        ("Scroll to the end of ", "Scroll down in "),
        ("Reload the page", "Close the app and open it again"),
    ];
    let reworded = words.iter().find_map(|(web, own)| Some(format!("{own}{}", sentence.strip_prefix(web)?)));
    if sentence == "Open /" { "Start the app".to_owned() } else { reworded.unwrap_or(sentence) }
}

/// A generated file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    pub name: String,
    pub base64: String,
}

/// Enough about a widget to find it again, on another copy of the app too.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Target {
    pub role: Role,
    pub label: String,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub test_id: String,
    /// From the path on.
    #[serde(skip_serializing_if = "is_default")]
    pub href: String,
    /// The text of its list row.
    #[serde(skip_serializing_if = "is_default")]
    pub row: Option<String>,
    pub build: u32,
    /// Its position among the widgets that match equally well.
    #[serde(skip_serializing_if = "is_default")]
    pub nth: usize,
    /// Playwright selectors: one for each enclosing frame, then the widget's own. Set once a trail is confirmed.
    #[serde(skip_serializing_if = "is_default")]
    pub selectors: Vec<String>,
}

impl Target {
    pub fn of(widget: &Widget, screen: &Screen) -> Self {
        let mut target = Self {
            role: widget.role,
            label: widget.label.clone(),
            name: widget.name.clone(),
            test_id: widget.test_id.clone(),
            href: route::local_part(&widget.href).to_owned(),
            row: widget.row.clone(),
            build: widget.build,
            nth: 0,
            selectors: Vec::new(),
        };
        target.nth = target.best_matches(screen).iter().position(|other| other.handle == widget.handle).unwrap_or(0);
        target
    }

    pub fn caption(&self) -> &str {
        [&self.label, &self.name, &self.test_id].into_iter().find(|text| !text.is_empty()).map_or("", |text| text)
    }

    /// The widget that this target means. Where its row is gone, the same control in another row stands in,
    /// unless the row held typed text: then it is that very record which the trail needs.
    pub fn locate<'a>(&self, screen: &'a Screen) -> Option<&'a Widget> {
        let matches = self.best_matches(screen);
        matches.get(self.nth).or(matches.last()).copied()
    }

    fn best_matches<'a>(&self, screen: &'a Screen) -> Vec<&'a Widget> {
        let label_shape = shape(&self.label);
        let mark = marker::find(&self.label).chain(marker::find(self.row.as_deref().unwrap_or_default())).next();
        let scored: Vec<(u32, &Widget)> = (screen.widgets.iter())
            .filter(|widget| widget.role == self.role && mark.is_none_or(|mark| widget_shows(widget, mark)))
            .filter_map(|widget| Some((self.likeness(widget, &label_shape)?, widget)))
            .collect();
        let best = scored.iter().map(|(score, _)| *score).max();
        scored.into_iter().filter(|(score, _)| Some(*score) == best).map(|(_, widget)| widget).collect()
    }

    fn likeness(&self, widget: &Widget, label_shape: &str) -> Option<u32> {
        let same = |mine: &str, theirs: &str| !mine.is_empty() && mine == theirs;
        let href = route::local_part(&widget.href);
        let (test_id, name) = (same(&self.test_id, &widget.test_id), same(&self.name, &widget.name));
        let (label, link, build) =
            (same(&self.label, &widget.label), same(&self.href, href), self.build == widget.build);
        let in_rows = self.row.is_some() && widget.row.is_some();
        let stands_in = || match self.role {
            _ if !in_rows => self.label == widget.label || label_shape == shape(&widget.label),
            Role::Link => route::family(&self.href) == route::family(href),
            _ => self.label.split(' ').next() == widget.label.split(' ').next() || self.role != Role::Button,
        };
        let named = name && self.role.takes_input() && self.role != Role::Radio;
        let linked = link && self.role == Role::Link && !href.ends_with('#');
        (test_id || named || label || linked && build || build && stands_in()).then(|| {
            let row = self.row == widget.row;
            let unmarked = !marker::is_in(widget.row.as_deref().unwrap_or_default());
            [(test_id, 64), (label, 32), (name, 16), (build, 8), (row, 4), (link, 2), (unmarked, 1)]
                .into_iter()
                .filter_map(|(holds, weight)| holds.then_some(weight))
                .sum()
        })
    }

    fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.label, &mut self.href].into_iter().chain(&mut self.row).chain(&mut self.selectors)
    }
}

fn widget_shows(widget: &Widget, mark: &str) -> bool {
    let texts = [widget.label.as_str(), widget.row.as_deref().unwrap_or_default()];
    texts.into_iter().flat_map(marker::find).any(|other| other.eq_ignore_ascii_case(mark))
}

impl Step {
    pub fn new(action: Action, target: Option<Target>, intent: impl Into<String>) -> Self {
        Self { action, target, intent: intent.into(), hurried: false, cancels: false, verdict: None }
    }

    pub fn open(url: impl Into<String>, intent: &str) -> Self {
        Self::new(Action::Open { url: url.into() }, None, intent)
    }

    /// The text that this step types.
    pub fn typed(&self) -> Option<&str> {
        match &self.action {
            Action::Fill { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Every text in the step that can hold a marker.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let own: Vec<&mut String> = match &mut self.action {
            Action::Open { url: text } | Action::Fill { text, .. } | Action::Select { option: text } => vec![text],
            Action::Drag { onto } => onto.texts_mut().collect(),
            _ => Vec::new(),
        };
        own.into_iter().chain(self.target.iter_mut().flat_map(Target::texts_mut)).collect()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.caption() {
            "" => write!(f, "the unlabelled {}", self.role.name())?,
            caption => write!(f, "“{}”", clip(caption, 60))?,
        }
        match &self.row {
            Some(row) if !row.is_empty() && !self.label.contains(row) && !row.starts_with(self.label.as_str()) => {
                write!(f, " in the row “{}”", clip(row, 40))
            }
            _ => Ok(()),
        }
    }
}

/// The step as an instruction to a person.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = self.target.as_ref().map_or_else(|| "the page".to_owned(), Target::to_string);
        match &self.action {
            Action::Open { url } => write!(f, "Open {url}"),
            Action::Click => write!(f, "Click {target}"),
            Action::DoubleClick => write!(f, "Double-click {target}"),
            Action::RightClick => write!(f, "Right-click {target}"),
            Action::Hover => write!(f, "Hover over {target}"),
            Action::Drag { onto } => write!(f, "Drag {target} onto {onto}"),
            Action::Fill { text, .. } if text.is_empty() => write!(f, "Clear {target}"),
            Action::Fill { text, .. } if text.chars().count() > 80 => {
                write!(f, "Type “{}” ({} characters) into {target}", clip(text, 60), text.chars().count())
            }
            Action::Fill { text, .. } => write!(f, "Type “{text}” into {target}"),
            Action::Select { option } => write!(f, "Choose “{option}” in {target}"),
            Action::Check { on } => write!(f, "{} {target}", if *on { "Check" } else { "Uncheck" }),
            Action::Upload { file } => write!(f, "Upload {} to {target}", file.name),
            Action::Press { key } if self.target.is_none() => write!(f, "Press {key}"),
            Action::Press { key } => write!(f, "Press {key} in {target}"),
            Action::Scroll => write!(f, "Scroll to the end of {target}"),
            Action::Back => f.write_str("Go back"),
            Action::Reload => f.write_str("Reload the page"),
            Action::LongPress => write!(f, "Long-press {target}"),
            Action::Swipe { back } => write!(f, "Swipe {} across {target}", if *back { "right" } else { "left" }),
            Action::Rotate => f.write_str("Rotate the device"),
            Action::Resume => f.write_str("Go to the home screen, and return to the app"),
        }?;
        if self.cancels {
            f.write_str(", and cancel the dialog")?;
        }
        if self.hurried {
            f.write_str(", and do not wait")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(rows: &[&str]) -> Screen {
        let edit = |(handle, row): (usize, &&str)| Widget {
            handle: handle as u32,
            label: "Edit".to_owned(),
            row: Some((*row).to_owned()),
            ..Widget::default()
        };
        Screen { widgets: rows.iter().enumerate().map(edit).collect(), ..Screen::default() }
    }

    fn found(target_row: usize, recorded: &Screen, replayed: &Screen) -> Option<String> {
        Target::of(&recorded.widgets[target_row], recorded).locate(replayed).and_then(|widget| widget.row.clone())
    }

    #[test]
    fn a_target_follows_its_row() {
        assert_eq!(found(1, &list(&["Tea", "Milk"]), &list(&["Milk", "Jam", "Tea"])).as_deref(), Some("Milk"));
    }

    #[test]
    fn another_row_stands_in_except_for_a_typed_record() {
        assert_eq!(found(0, &list(&["Tea"]), &list(&["Jam"])).as_deref(), Some("Jam"));
        assert_eq!(found(0, &list(&["Tea zqbcdfg"]), &list(&["Jam"])), None);
    }
}
