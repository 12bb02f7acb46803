//! A screen as a model is told of it: the widgets that agents may use, and the text, without what the user masks.

use std::sync::Arc;

use serde_json::{Value, json};
use throng_shared::config::Glob;
use throng_shared::screen::{Role, Widget};
use throng_shared::text::clip;
use throng_shared::trail::{Action, Step};

use crate::guard::Scope;
use crate::session::Session;
use crate::view::View;

/// What the driver, too, puts in place of masked text.
const HIDDEN: &str = "[hidden]";
const LINE_LENGTH: usize = 300;
const MAX_OPTIONS: usize = 15;

#[derive(Clone)]
pub struct Scene {
    pub view: Arc<View>,
    pub text: Vec<String>,
    pub scope: Arc<Scope>,
}

impl Scene {
    pub async fn of(session: &mut Session) -> Self {
        session.learn_secrets().await;
        Self { text: session.text().await, view: Arc::clone(&session.view), scope: Arc::clone(&session.crowd.scope) }
    }

    pub fn page(&self) -> Value {
        let screen = &self.view.screen;
        let mut page = json!({"title": self.unmasked(&screen.name()), "url": clip(self.url(), 100)});
        page["is_dialog"] = screen.dialog.is_some().into();
        page["scrolls"] = screen.scrolls.into();
        without_blanks(page)
    }

    pub fn url(&self) -> &str {
        self.scope.portable(&self.view.screen.url)
    }

    /// The screen with at most `widgets` widgets and about `characters` of text.
    pub fn describe(&self, widgets: usize, characters: usize) -> Value {
        let widgets: Vec<Value> = self.foremost(widgets).into_iter().map(|id| self.widget(id)).collect();
        json!({"page": self.page(), "text": fitting(self.prose(), characters), "widgets": widgets})
    }

    /// The lines that are more than a row of widgets' labels, errors first.
    pub fn prose(&self) -> Vec<&String> {
        let screen = &self.view.screen;
        let is_prose = |line: &&String| {
            let labels = self.view.all_widgets().map(|widget| &widget.label);
            let labels = labels.filter(|label| label.len() <= line.len() && line.contains(label.as_str()));
            let beside = labels.fold((*line).clone(), |rest, label| rest.replacen(label, "", 1));
            beside.contains(char::is_alphanumeric)
        };
        let mut lines: Vec<&String> = self.text.iter().take(300).filter(is_prose).collect();
        lines.sort_by_key(|line| {
            !screen.messages.iter().any(|message| message.is_error && line.contains(&message.text))
        });
        lines
    }

    /// The ids of at most `limit` widgets, in reading order. Where there are more, links and further rows go first.
    pub fn foremost(&self, limit: usize) -> Vec<usize> {
        let widgets = &self.view.screen.widgets;
        let mut ids: Vec<usize> = (0..widgets.len()).collect();
        ids.sort_by_cached_key(|id| {
            let widget = &widgets[*id];
            let alike = widgets[..*id].iter().filter(|other| other.build == widget.build).count();
            (widget.row.is_some() && alike >= 3, widget.incidental, widget.role == Role::Link, widget.chrome)
        });
        ids.truncate(limit);
        ids.sort_unstable();
        ids
    }

    pub fn widget(&self, id: usize) -> Value {
        let widget = &self.view.screen.widgets[id];
        let mut json = json!({"id": id, "type": widget.role.name(), "label": self.label(widget)});
        json["selected"] = widget.selected.into();
        if let Some(row) = widget.row.as_ref().filter(|row| !row.starts_with(&widget.label)) {
            json["row"] = clip(self.unmasked(row), 40).into();
        }
        if let Some(field) = &widget.field {
            if !matches!(field.kind.as_str(), "text" | "select" | "checkbox" | "radio") {
                json["takes"] = field.kind.as_str().into();
            }
            let names = |glob: &Glob| glob.matches(&widget.label) || glob.matches(&widget.name);
            json["valid_value"] =
                json!(self.scope.config.values.iter().find(|(glob, _)| names(glob)).map(|(_, text)| text));
            json["required"] = field.required.into();
            json["value"] = self.value(widget).into();
            if !self.is_masked(widget) {
                json["options"] = field.options.iter().take(MAX_OPTIONS).map(|option| clip(option, 40)).collect();
                json["error"] = clip(field.error.as_deref().unwrap_or_default(), 150).into();
            }
            for (name, text) in [("placeholder", &field.placeholder), ("pattern", &field.pattern)] {
                json[name] = clip(text, 80).into();
            }
            (json["min"], json["max"]) = (field.min.as_str().into(), field.max.as_str().into());
        }
        without_blanks(json)
    }

    /// What each of the first fields holds.
    pub fn values(&self, limit: usize) -> Vec<String> {
        let fields = self.view.screen.widgets.iter().filter(|widget| widget.field.is_some() && !widget.chrome);
        let held = |widget: &Widget| match widget.role {
            Role::Checkbox | Role::Radio => widget.selected.to_string(),
            _ => self.value(widget),
        };
        fields.take(limit).map(|widget| format!("{}: {}", self.label(widget), held(widget))).collect()
    }

    fn label(&self, widget: &Widget) -> String {
        clip(if widget.role.takes_input() { widget.caption() } else { self.unmasked(widget.caption()) }, 60)
    }

    fn value(&self, widget: &Widget) -> String {
        let value = widget.field.as_ref().map_or("", |field| &field.value);
        clip(if self.is_masked(widget) && !value.is_empty() { HIDDEN } else { value }, 60)
    }

    /// A screen does not say which fields lie in a masked region, so any region masks them all.
    fn is_masked(&self, field: &Widget) -> bool {
        let mask = &self.scope.config.mask;
        !mask.regions.is_empty()
            || mask.fields.iter().any(|glob| glob.matches(&field.label) || glob.matches(&field.name))
    }

    /// On a page with masked text, only what the rest of it shows is passed on.
    fn unmasked<'a>(&self, text: &'a str) -> &'a str {
        let shows = |part: &str| self.text.iter().any(|line| line.contains(part));
        let may_hide = shows(HIDDEN) || self.text.is_empty() && !self.scope.config.mask.regions.is_empty();
        if may_hide && !shows(text.trim_end_matches('…')) { HIDDEN } else { text }
    }
}

/// A step as a model is told of it. The text of its row may have come from a masked region.
pub fn told(step: &Step, scope: &Scope) -> String {
    let mut step = step.clone();
    let onto = if let Action::Drag { onto } = &mut step.action { Some(&mut **onto) } else { None };
    for target in onto.into_iter().chain(&mut step.target) {
        target.row.take_if(|_| !scope.config.mask.regions.is_empty());
    }
    step.to_string()
}

/// The first lines, up to about this many characters.
pub fn fitting<'a>(lines: impl IntoIterator<Item = &'a String>, characters: usize) -> Vec<String> {
    let clipped = lines.into_iter().scan(characters, |room, line| {
        let line = (*room > 0).then(|| clip(line, LINE_LENGTH.min(*room + 40)))?;
        *room = room.saturating_sub(line.chars().count() + 3);
        Some(line)
    });
    clipped.collect()
}

pub fn without_blanks(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| *value != "" && *value != false && *value != json!([]) && !value.is_null());
    }
    object
}
