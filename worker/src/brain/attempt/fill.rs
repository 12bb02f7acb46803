//! What goes into each input of a form.

use super::{Attempt, Experiment};
use crate::brain::form::{Form, field_of, harm_in, is_picker};
use crate::brain::meaning::{Meaning, words};
use crate::brain::valid::Asked;
use crate::brain::{Mind, awkward};
use rand::RngExt;
use throng_shared::config::RuleKind;
use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::screen::{Role, Widget};
use throng_shared::trail::Action;
use throng_shared::{marker, pattern};

fn is_placeholder(option: &str) -> bool {
    pattern!(r"(?i)^\W*$|^\W*(select|choose|pick|please)").is_match(option)
}

impl Attempt {
    /// What to do with one input, if anything.
    pub(super) fn fill(&mut self, form: &Form<'_>, widget: &Widget, key: Key, mind: &mut Mind) -> Option<Action> {
        let field = field_of(widget);
        let chosen = if let Experiment::Choose { field, option } = self.experiment {
            (field == key).then_some(option)
        } else {
            None
        };
        let varied = if let Experiment::Vary { field, class } = self.experiment {
            (field == key).then_some(class)
        } else {
            None
        };
        let repairs = self.complaints.get(&key).map_or(0, |(count, _)| *count);
        let is_needed = field.required || repairs > 0 || mind.map.lock().recipe(self.form.with(key)).is_some();
        match widget.role {
            _ if is_picker(widget) => {
                // One without a label goes by its value, so it has another key after each pick.
                let place = form.inputs.iter().position(|(_, other)| *other == key).unwrap_or_default();
                let is_due = self.experiment == Experiment::Solve && self.done.insert(Key(place as u64));
                let is_wanted = chosen.is_some() || repairs > 0 || is_placeholder(&field.value) || is_due;
                self.picking = is_wanted.then(|| chosen.unwrap_or_else(|| mind.rng.random_range(0..8)));
                is_wanted.then_some(Action::Click)
            }
            Role::Select => {
                let is_rash = |option: &str| self.is_insistent && harm_in(option).is_some();
                let real: Vec<&String> = field
                    .options
                    .iter()
                    .filter(|option| !is_placeholder(option) && !option.contains('@') && !is_rash(option))
                    .collect();
                let is_unset = is_placeholder(&field.value)
                    && (is_needed
                        || self.experiment == Experiment::Solve
                        || form.inputs.len() > 1 && field.value.contains(['-', '…', '.']));
                let configured = mind
                    .configured(widget)
                    .and_then(|value| field.options.iter().find(|option| option.eq_ignore_ascii_case(&value)));
                let any = || {
                    real.get(mind.rng.random_range(0..real.len().max(1))).copied().filter(|_| is_unset || repairs > 0)
                };
                let option = chosen.and_then(|index| field.options.get(index)).or(configured).or_else(any)?;
                (*option != field.value).then(|| Action::Select { option: option.clone() })
            }
            Role::Checkbox if chosen.is_some() => Some(Action::Check { on: !widget.selected }),
            Role::Checkbox => {
                let is_wanted = is_needed
                    || widget.row.is_some() && form.submits.len() == 1 && !self.is_insistent
                    || pattern!(r"(?i)agree|accept|terms|consent|confirm").is_match(&widget.label);
                (is_wanted && !widget.selected && !widget.bulk).then_some(Action::Check { on: true })
            }
            Role::Radio => {
                let mut group =
                    form.inputs.iter().filter(|(other, _)| other.role == Role::Radio && other.name == widget.name);
                let is_settled = group.any(|(other, key)| {
                    other.selected || matches!(self.experiment, Experiment::Choose { field, .. } if field == *key)
                });
                (!widget.selected && (chosen.is_some() || !is_settled)).then_some(Action::Check { on: true })
            }
            Role::Upload => {
                let is_wanted = varied.is_some()
                    || is_needed
                    || (form.inputs.len() < 3 || self.experiment == Experiment::Solve)
                        && field.value.is_empty()
                        && !self.is_insistent;
                is_wanted
                    .then(|| Action::Upload { file: awkward::file(varied.unwrap_or_default(), field, &mind.marker()) })
            }
            _ => {
                let (text, class) = self.text(form, widget, key, varied, mind)?;
                // An awkward value that is left in the field would spoil the next experiment.
                match class.habit() == InputHabit::Short || varied.is_none() {
                    true => drop(mind.spoiled.remove(&self.form.with(key))),
                    false => drop(mind.spoiled.insert(self.form.with(key), (text.clone(), field.value.clone()))),
                }
                self.typed.insert(key, (text.clone(), field.value.clone()));
                self.picking = (field.suggests && varied.is_none() && !widget.chrome).then_some(0);
                (text != field.value || varied.is_some() && !text.is_empty()).then_some(Action::Fill { text, class })
            }
        }
    }

    fn text(
        &self,
        form: &Form<'_>,
        widget: &Widget,
        key: Key,
        varied: Option<InputClass>,
        mind: &mut Mind,
    ) -> Option<(String, InputClass)> {
        let (field, slot) = (field_of(widget), self.form.with(key));
        let (repairs, complaint) = self.complaints.get(&key).map_or((0, ""), |(count, text)| (*count, text.as_str()));
        let meaning = mind.meaning(slot, widget);
        let asked = Asked {
            field,
            meaning,
            words: words(widget, field),
            complaint,
            marker: mind.marker(),
            number: mind.rng.random_range(0..1_000_000),
            today: mind.today,
            known: mind.known(meaning, field),
        };

        if let Some(value) = self.reversed(form, key, &asked, mind) {
            return Some((value, InputClass::Reversed));
        }
        let repeats = pattern!(r"confirm|repeat|again|retype|verify|[a-z]2 ").is_match(&asked.words)
            && matches!(meaning, Meaning::Password | Meaning::Email);
        let twin = form
            .inputs
            .iter()
            .take_while(|(_, other)| *other != key)
            .filter(|(other, key)| mind.meaning(self.form.with(*key), other) == meaning)
            .last();
        match (varied, twin.filter(|_| repeats).and_then(|(_, twin)| self.typed.get(twin))) {
            (Some(class), _) => return Some((awkward::value(class, &asked), class)),
            (None, Some((same, _))) => return Some((same.clone(), InputClass::Plain)),
            (None, None) => {}
        }

        let plain = |text: String| Some((text, InputClass::Plain));
        if !mind.crowd.plan.parts.forms {
            return plain(asked.marker);
        }
        if let Some(configured) = mind.configured(widget).filter(|_| repairs == 0) {
            return plain(configured);
        }
        let recipe = mind.map.lock().recipe(slot);
        let spoiled = mind
            .spoiled
            .get(&slot)
            .filter(|(awkward, _)| awkward.trim() == field.value.trim() || field.value.len() > 40);
        if let Some((_, original)) = spoiled.filter(|(_, original)| {
            repairs == 0 && !original.is_empty() && !marker::is_in(original) && !meaning.is_contact()
        }) {
            return plain(original.clone());
        }
        let is_foreign_contact =
            meaning.is_contact() && !pattern!(r"example\.(com|org|net)$|555.?01").is_match(&field.value);
        let is_rewritten = self.experiment == Experiment::Solve
            && (meaning.is_free() || matches!(meaning, Meaning::Phone | Meaning::Postcode | Meaning::Url))
            && (marker::is_in(&field.value) || field.value.len() < 200);
        // A handset may give an empty field's hint as its value.
        let is_filled = !field.value.trim().is_empty() && field.value != field.placeholder;
        if repairs == 0 && spoiled.is_none() && is_filled && !is_foreign_contact && !is_rewritten {
            return None;
        }
        // A form that marks its required fields, or comes filled in, shows which ones may stay empty.
        let tells = |(other, key): &(&Widget, Key)| {
            let other_field = field_of(other);
            other_field.required
                || other.role == Role::Field && !other_field.value.is_empty() && !self.typed.contains_key(key)
        };
        let is_optional = !field.required && recipe.is_none() && repairs == 0 && !mind.spoiled.contains_key(&slot);
        if is_optional
            && field.value.is_empty()
            && self.experiment != Experiment::Solve
            && form.inputs.iter().any(tells)
        {
            return None;
        }
        if let Some(recipe) = recipe.filter(|_| repairs == 0) {
            return plain(marker::replace(&recipe, |_| Some(asked.marker.clone())).into_owned());
        }
        if repairs == 0
            && self.habit == InputHabit::Long
            && meaning.is_free()
            && asked.candidates()[0].contains(&asked.marker)
            && field.pattern.is_empty()
        {
            return Some((awkward::value(InputClass::Long, &asked), InputClass::Long));
        }
        // The first repair uses what the app has said. An optional field that keeps failing is left empty.
        let mut candidates = asked.candidates();
        let rejected = self.typed.get(&key).map(|(text, _)| marker::replace(text, |_| Some(asked.marker.clone())));
        if !pattern!(r"(?i)already|exists|taken|unique|in use").is_match(complaint) && candidates.len() > 1 {
            candidates.retain(|candidate| Some(candidate.as_str()) != rejected.as_deref());
        }
        if repairs > 0 && !field.required && !pattern!(r"(?i)required|empty|blank|enter|fill").is_match(complaint) {
            candidates.insert(candidates.len().min(1), String::new());
        }
        plain(candidates.get(repairs.saturating_sub(1) % candidates.len().max(1))?.clone())
    }

    /// In an experiment with a reversed range, the high value for its start and the low one for its end.
    fn reversed(&self, form: &Form<'_>, key: Key, asked: &Asked<'_>, mind: &mut Mind) -> Option<String> {
        let Experiment::Vary { field: end, class: InputClass::Reversed } = self.experiment else { return None };
        let start = crate::brain::chance::range_start(form, end, mind)?;
        let is_start = [end, start].iter().position(|side| *side == key)? == 1;
        Some(match asked.meaning {
            Meaning::Date => asked.date(asked.today.year() + 1, if is_start { 9 } else { 3 }, 10, 0),
            _ => (if is_start { asked.highest().unwrap_or(90.0) } else { asked.lowest().unwrap_or(1.0).max(5.0) })
                .to_string(),
        })
    }
}

impl Mind {
    /// The value that `throng.yaml` gives for a field.
    fn configured(&self, widget: &Widget) -> Option<String> {
        let scope = &self.crowd.scope;
        let names = |glob: &throng_shared::config::Glob| {
            [&widget.label, &widget.name].iter().any(|name| !name.is_empty() && glob.matches(name))
        };
        scope
            .config
            .values
            .iter()
            .find(|(glob, _)| scope.matches(RuleKind::Value, [glob], names))
            .map(|(_, value)| value.clone())
    }
}
