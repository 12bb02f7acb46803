//! What a scenario's words ask of one form. The built-in brain fills in the rest.

use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::pattern;
use throng_shared::screen::{Role, Widget};
use throng_shared::trail::Action;

use super::wording::{Term, Value, Wording, stems};
use crate::brain::form::{Form, field_of};
use crate::brain::meaning::Meaning;
use crate::view::View;

pub struct Wish {
    pub input: Key,
    /// None where the input is as it should be.
    pub action: Option<Action>,
    /// The words that it takes care of.
    pub words: String,
    pub worth: f32,
}

pub fn is_search(form: &Form<'_>) -> bool {
    let mut fields = form.inputs.iter().filter(|(widget, _)| widget.role == Role::Field);
    fields.next().is_some_and(|(field, _)| Meaning::of(field, field_of(field)) == Meaning::Search)
        && fields.next().is_none()
}

pub fn fill(input: Key, text: &str, worth: f32) -> Wish {
    let action = Some(Action::Fill { text: text.to_owned(), class: InputClass::Plain });
    Wish { input, action, words: text.to_owned(), worth }
}

/// `values` are those that have not been entered yet.
pub fn list(form: &Form<'_>, view: &View, wording: &Wording, values: &[&Value]) -> Vec<Wish> {
    let mut wishes = Vec::<Wish>::new();
    for (widget, key) in &form.inputs {
        // Of two lists with one option, the first has it to give.
        let is_new = |wish: &Wish| wishes.iter().all(|other| other.words != wish.words);
        wishes.extend(choice(widget, *key, wording).filter(is_new));
    }
    // Ticking a row asks for nothing, until an action is chosen for it.
    let is_row = |wish: &Wish| {
        form.input(wish.input).is_some_and(|widget| widget.role == Role::Checkbox && widget.row.is_some())
    };
    if wishes.iter().all(is_row) {
        wishes.iter_mut().for_each(|wish| wish.worth = 0.0);
    }
    let mut pairs: Vec<(f32, &Value, Key)> = (values.iter())
        .filter(|value| wishes.iter().all(|wish| !value.text.eq_ignore_ascii_case(&wish.words)))
        .flat_map(|value| {
            let fields = form.inputs.iter().filter(|(widget, _)| widget.role == Role::Field).enumerate();
            fields.map(move |(rank, (widget, key))| {
                (fit(value, widget, view, wording) - rank as f32 * 0.01, *value, *key)
            })
        })
        .collect();
    pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (fit, value, input) in pairs.into_iter().filter(|(fit, ..)| *fit > 0.0) {
        if wishes.iter().all(|wish| wish.input != input && wish.words != value.text) {
            wishes.push(fill(input, &value.text, fit.min(1.5)));
        }
    }
    wishes.sort_by_key(|wish| form.inputs.iter().position(|(_, key)| *key == wish.input));
    wishes
}

fn choice(widget: &Widget, input: Key, wording: &Wording) -> Option<Wish> {
    let field = field_of(widget);
    let is_asked = |label: &str| {
        let is_verb = stems(label).into_iter().all(|stem| Term::plain(stem).is_verb());
        !is_verb && wording.names(label)
    };
    let (words, action) = match widget.role {
        Role::Select => {
            let option = field.options.iter().filter(|option| is_asked(option)).max_by_key(|option| option.len())?;
            (option, (*option != field.value).then(|| Action::Select { option: option.clone() }))
        }
        Role::Checkbox | Role::Radio if is_asked(&widget.label) && !widget.bulk => {
            let on = widget.role == Role::Radio
                || !["uncheck", "untick", "disable", "off"].iter().any(|word| wording.names(word));
            (&widget.label, (widget.selected != on).then_some(Action::Check { on }))
        }
        _ => return None,
    };
    Some(Wish { input, worth: if action.is_some() { 0.9 } else { 0.2 }, action, words: words.clone() })
}

/// Above 0 if the value may go into the field.
fn fit(value: &Value, widget: &Widget, view: &View, wording: &Wording) -> f32 {
    let (field, label) = (field_of(widget), stems(&widget.label));
    let meaning = Meaning::of(widget, field);
    let name = if wording.is_sighted { stems(&widget.name) } else { Vec::new() };
    let naming = |(rank, stem): (usize, &String)| {
        let term = Term::plain(stem.clone());
        if term.is_verb() { 0.0 } else { term.fit(&label).max(0.7 * term.fit(&name)) * (1.5 - 0.2 * rank as f32) }
    };
    let named = value.context.iter().enumerate().map(naming).fold(0.0, f32::max);
    // In `change the title of "A" to "B"` the field is named far from its value.
    let named =
        named.max(if !value.is_record && wording.names(&widget.label) && wording.asks_to("edit") { 1.2 } else { 0.0 });
    let holds_the_old_name = wording.values.iter().any(|old| old.is_record && old.text == field.value);
    let look = [
        (pattern!(r"^\S+@\S+$"), Meaning::Email),
        (pattern!(r"^-?[0-9]+([.,][0-9]+)?$"), Meaning::Number),
        (pattern!(r"^[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{1,4}$"), Meaning::Date),
        (pattern!(r"^https?://"), Meaning::Url),
    ];
    let look = look.into_iter().find(|(look, _)| look.is_match(&value.text)).map(|(_, meaning)| meaning);
    let is_strict = matches!(meaning, Meaning::Email | Meaning::Number | Meaning::Date | Meaning::Url);
    // A value that the page is about names the record, and is not for typing.
    let is_subject = value.is_in(&view.screen.heading) || value.is_in(&view.screen.title) || value.is_in(&field.value);
    match () {
        () if is_subject && look.is_none() || is_strict && look != Some(meaning) => 0.0,
        () if is_strict => 0.8 + named,
        () if named > 0.0 => named,
        () if look.is_some() || value.is_record || widget.row.is_some() => 0.0,
        () if !field.value.is_empty() => f32::from(holds_the_old_name && wording.asks_to("edit")) * 1.1,
        // Without a verb that makes something, a value that no field is named for belongs to a record that exists.
        () if !wording.asks_to("add") && !wording.asks_to("contact") && !wording.names("rename") => 0.0,
        () if meaning == Meaning::Prose => {
            if value.text.ends_with(['.', '?', '!']) {
                0.7
            } else {
                0.4
            }
        }
        () if matches!(meaning, Meaning::Text | Meaning::Handle | Meaning::Code | Meaning::Path) => 0.6,
        () => 0.0,
    }
}
