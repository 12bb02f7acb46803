//! The forms on a screen: fields that are sent together, and the buttons that send them.

use throng_shared::key::Key;
use throng_shared::screen::{Field, Role, Widget};
use throng_shared::{pattern, route, text};

use super::meaning::Meaning;
use crate::view::View;

pub struct Form<'a> {
    /// The same for this form on every record's page, and when fields come and go.
    pub key: Key,
    pub inputs: Vec<(&'a Widget, Key)>,
    /// The main one first. A form without any is sent with Enter.
    pub submits: Vec<(&'a Widget, Key)>,
    /// Whether Enter might press a button that agents must leave alone.
    pub is_guarded: bool,
}

/// Whether a label reads like the way on through a flow.
pub fn leads_on(label: &str) -> bool {
    pattern!(r"(?i)^\W*(continue|next( step|:.*)?\W*$|proceed|place |confirm|finish|pay|complete|review (and|your|order)|check ?out|go to check|yes|submit( order| application)?$|weiter|suivant|siguiente)").is_match(label)
}

/// The word in a label that throws something away.
pub fn harm_in(label: &str) -> Option<&str> {
    pattern!(r"(?i)\b(delete|remove|cancel|clear|reset|discard|revert|empty)\b").find(label).map(|word| word.as_str())
}

fn rank(button: &Widget) -> u8 {
    let retreats = pattern!(r"(?i)cancel|clear|reset|back|previous|delete|remove|discard|revert|close|preview|^\W*$");
    let commits =
        pattern!(r"(?i)^\W*(save|create|add|send|apply|update|search|go|ok|set|post|try|sign|register|done|upload)");
    match &button.label {
        label if retreats.is_match(label) => 4,
        label if leads_on(label) || commits.is_match(label) => u8::from(!button.submits),
        _ => 2 + u8::from(!button.submits),
    }
}

pub fn field_of(widget: &Widget) -> &Field {
    static NONE: std::sync::LazyLock<Field> = std::sync::LazyLock::new(Field::default);
    widget.field.as_deref().unwrap_or(&NONE)
}

pub fn is_picker(widget: &Widget) -> bool {
    field_of(widget).kind == "picker"
}

impl<'a> Form<'a> {
    pub fn all(view: &'a View) -> Vec<Self> {
        let mut numbers: Vec<u32> = view.screen.widgets.iter().filter_map(|widget| widget.form).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().filter_map(|number| Self::numbered(view, number)).collect()
    }

    fn numbered(view: &'a View, number: u32) -> Option<Self> {
        let members = view.widgets().filter(|(widget, _)| widget.form == Some(number));
        let (mut inputs, mut submits): (Vec<_>, Vec<_>) =
            members.partition(|(widget, _)| widget.role.takes_input() || is_picker(widget));
        // Of the rows of a list, the first stands for all.
        let mut seen = std::collections::HashSet::new();
        inputs.retain(|(widget, key)| {
            seen.insert(if widget.row.is_some() && widget.role == Role::Checkbox {
                Key(widget.build.into())
            } else {
                *key
            })
        });
        submits.retain(|(widget, key)| {
            widget.role == Role::Button && (widget.submits || rank(widget) < 4) && seen.insert(*key)
        });
        // Beside a button that saves, one that adds only adds a row to the form.
        submits.sort_by_key(|(widget, _)| {
            (rank(widget), !widget.submits && widget.label.to_lowercase().starts_with("add"))
        });
        if submits.iter().any(|(widget, _)| widget.submits) {
            submits.retain(|(widget, _)| widget.submits || rank(widget) < 2);
        }

        // A box that filters as one types is not sent by whatever button stands beside it.
        let mut fields = inputs.iter().filter(|(widget, _)| widget.role == Role::Field).peekable();
        if fields.peek().is_some() && fields.all(|(widget, _)| Meaning::of(widget, field_of(widget)) == Meaning::Search)
        {
            let searches = pattern!(r"(?i)search|find|filter|apply|submit|^\W*(go|ok)?\W*$");
            submits.retain(|(widget, _)| widget.submits || searches.is_match(&widget.label));
        }

        let (first, main) = (inputs.first()?.0, submits.first().map(|(widget, _)| *widget));
        let action =
            main.map(|button| button.href.as_str()).filter(|href| !href.is_empty()).unwrap_or(&view.screen.url);
        let place = if first.chrome { String::new() } else { route::family(action) };
        // One dialog often serves to add and to edit, and the first word of its name says which.
        let purpose =
            text::shape(view.screen.dialog.as_deref().and_then(|name| name.split(' ').next()).unwrap_or_default());
        let key = Key::of("form")
            .and(&place)
            .and(&purpose)
            .and(&main.map_or_else(|| inputs[0].1.to_string(), |button| text::shape(&button.label)));
        let is_guarded =
            view.spared.iter().any(|(widget, _)| widget.form == Some(number) && widget.role == Role::Button);
        Some(Self { key, inputs, submits, is_guarded })
    }

    /// Whether it is the business of its page, and not a search box or a filter beside it.
    pub fn is_main(&self) -> bool {
        self.submits.first().is_some_and(|(button, _)| !button.chrome && leads_on(&button.label))
    }

    pub fn input(&self, key: Key) -> Option<&'a Widget> {
        self.inputs.iter().find(|(_, other)| *other == key).map(|(widget, _)| *widget)
    }
}
