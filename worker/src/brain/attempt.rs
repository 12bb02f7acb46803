//! One experiment on a form: valid values everywhere but where the experiment says, then submit, then repair.
//! The form is read afresh before each step, since fields may depend on one another.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use throng_shared::config::RuleKind;
use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::screen::{Message, Role, Widget};
use throng_shared::trail::{Action, Step, Target};
use throng_shared::{marker, pattern};

use super::form::{Form, field_of, is_picker};
use super::map::Fact;
use super::meaning::{Meaning, words};
use super::valid::Asked;
use super::{Mind, awkward};
use crate::session::Effect;
use crate::view::View;

const MAX_REPAIRS: usize = 4;
const MAX_STEPS: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub enum Experiment {
    /// Fill in everything.
    Solve,
    Vary {
        field: Key,
        class: InputClass,
    },
    /// The option with this index, or for a checkbox or a radio button, the other state.
    Choose {
        field: Key,
        option: usize,
    },
    SendWith {
        button: Key,
    },
    Impatient(Impatience),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Impatience {
    DoubleSubmit,
    LeaveEarly,
    BackAndResend,
    Reload,
}

pub struct Attempt {
    pub form: Key,
    pub experiment: Experiment,
    pub is_sent: bool,
    /// What this attempt has typed, and what each field held before.
    pub typed: BTreeMap<Key, (String, String)>,
    habit: InputHabit,
    first_input: Key,
    done: BTreeSet<Key>,
    /// How often each field was objected to, and the latest objection.
    complaints: BTreeMap<Key, (usize, String)>,
    repairs: usize,
    steps: usize,
    /// A list of options should have opened, and this one is to be picked.
    picking: Option<usize>,
    messages_before: Vec<Message>,
}

pub enum Verdict {
    Accepted,
    Rejected,
    /// Rejected, and worth another try with what the app has said.
    Repairing,
}

fn is_placeholder(option: &str) -> bool {
    pattern!(r"(?i)^\W*$|^\W*(select|choose|pick|please)").is_match(option)
}

impl Attempt {
    pub fn new(form: &Form<'_>, experiment: Experiment, habit: InputHabit) -> Self {
        let (typed, done, complaints, messages_before) = Default::default();
        let first_input = form.inputs[0].1;
        Self {
            form: form.key,
            experiment,
            is_sent: false,
            typed,
            habit,
            first_input,
            done,
            complaints,
            repairs: 0,
            steps: 0,
            picking: None,
            messages_before,
        }
    }

    fn find<'a>(&self, view: &'a View) -> Option<Form<'a>> {
        let (same, others): (Vec<_>, Vec<_>) = Form::all(view).into_iter().partition(|form| form.key == self.form);
        let (likely, unlikely): (Vec<_>, Vec<_>) =
            same.into_iter().partition(|form| form.input(self.first_input).is_some());
        let changed = others.into_iter().filter(|form| !self.is_sent && form.input(self.first_input).is_some());
        likely.into_iter().chain(unlikely.into_iter().filter(|_| !self.is_sent)).chain(changed).next()
    }

    /// The next step, or none if the form has gone.
    pub fn next(&mut self, view: &View, mind: &mut Mind) -> Option<Step> {
        self.steps += 1;
        let on =
            |widget: &Widget, action, intent: &str| Step::new(action, Some(Target::of(widget, &view.screen)), intent);
        if let Some(index) = self.picking.take() {
            let options: Vec<_> = view
                .screen
                .widgets
                .iter()
                .filter(|widget| widget.role == Role::Option && !widget.chrome && !widget.label.contains('@'))
                .collect();
            if let Some(option) = options.get(index % options.len().max(1)) {
                return Some(on(option, Action::Click, "pick an option"));
            }
        }
        let form = self.find(view).filter(|_| self.steps < MAX_STEPS)?;
        for (widget, key) in &form.inputs {
            if self.done.insert(*key)
                && let Some(action) = self.fill(&form, widget, *key, mind)
            {
                let intent = match &action {
                    Action::Fill { class, .. } if *class != InputClass::Plain => format!("try {}", class.phrase()),
                    _ if self.complaints.contains_key(key) => "correct the field".to_owned(),
                    _ => "fill in the form".to_owned(),
                };
                return Some(on(widget, action, &intent));
            }
        }

        self.is_sent = true;
        self.messages_before.clone_from(&view.screen.messages);
        let button = match self.experiment {
            Experiment::SendWith { button } => form.submits.iter().find(|(_, key)| *key == button),
            _ => form.submits.first(),
        };
        let last_line = form.inputs.iter().rfind(|(widget, _)| {
            widget.role == Role::Field && !matches!(field_of(widget).kind.as_str(), "textarea" | "editor")
        });
        let mut step = match (button, last_line.filter(|_| !form.is_guarded)) {
            (Some((button, _)), _) if self.experiment == Experiment::Impatient(Impatience::DoubleSubmit) => {
                on(button, Action::DoubleClick, "send the form twice")
            }
            (Some((button, _)), _) => on(button, Action::Click, "send the form"),
            (None, Some((field, _))) => on(field, Action::Press { key: "Enter".to_owned() }, "send the form"),
            (None, None) => Step::new(Action::Press { key: "Tab".to_owned() }, None, "leave the field"),
        };
        step.hurried = self.experiment == Experiment::Impatient(Impatience::LeaveEarly);
        Some(step)
    }

    /// What to do with one input, if anything.
    fn fill(&mut self, form: &Form<'_>, widget: &Widget, key: Key, mind: &mut Mind) -> Option<Action> {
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
                self.picking = Some(chosen.unwrap_or_else(|| mind.rng.random_range(0..8)));
                Some(Action::Click)
            }
            Role::Select => {
                let real: Vec<&String> =
                    field.options.iter().filter(|option| !is_placeholder(option) && !option.contains('@')).collect();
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
                    || widget.row.is_some() && form.submits.len() == 1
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
                let is_wanted = varied.is_some() || is_needed || form.inputs.len() < 4 && field.value.is_empty();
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
        if repairs == 0 && spoiled.is_none() && !field.value.trim().is_empty() && !is_foreign_contact && !is_rewritten {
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
        let start = super::chance::range_start(form, end, mind)?;
        let is_start = [end, start].iter().position(|side| *side == key)? == 1;
        Some(match asked.meaning {
            Meaning::Date => asked.date(asked.today.year() + 1, if is_start { 9 } else { 3 }, 10, 0),
            _ => (if is_start { asked.highest().unwrap_or(90.0) } else { asked.lowest().unwrap_or(1.0).max(5.0) })
                .to_string(),
        })
    }

    /// Reads the app's answer to the submission.
    pub fn judge(&mut self, view: &View, effect: &Effect, mind: &mut Mind) -> Verdict {
        let was_refused = effect.was_rejected;
        let errors: Vec<&Message> = view
            .screen
            .messages
            .iter()
            .filter(|message| {
                message.is_error
                    && (self.repairs > 0 || was_refused || effect.loaded || !self.messages_before.contains(message))
            })
            .collect();
        let form = self.find(view);
        // A form that has been cleared for the next record lacks its required values too.
        let is_cleared = form.as_ref().is_some_and(|form| {
            self.typed.iter().any(|(key, (text, _))| {
                marker::is_in(text) && form.input(*key).is_some_and(|widget| field_of(widget).value.is_empty())
            })
        });
        let mut faulted: Vec<(Key, String)> = form
            .iter()
            .flat_map(|form| &form.inputs)
            .filter_map(|(widget, key)| Some((*key, field_of(widget).error.clone()?)))
            .collect();
        if is_cleared && errors.is_empty() {
            faulted.clear();
        }
        let Some(form) = form.filter(|_| was_refused || !errors.is_empty() || !faulted.is_empty()) else {
            self.remember(mind);
            return Verdict::Accepted;
        };

        let said = errors.iter().map(|error| error.text.as_str()).collect::<Vec<_>>().join(" ");
        if faulted.is_empty() {
            let lower = said.to_lowercase();
            let is_named = |widget: &Widget| {
                [&widget.label, &widget.name].iter().any(|name| name.len() > 2 && lower.contains(&name.to_lowercase()))
            };
            faulted = form
                .inputs
                .iter()
                .filter(|(widget, _)| is_named(widget))
                .map(|(_, key)| (*key, said.clone()))
                .collect();
        }
        let tested = match self.experiment {
            Experiment::Vary { field, .. } => Some(field),
            _ => None,
        };
        if faulted.is_empty() && self.experiment == Experiment::Solve && self.repairs < 2 {
            faulted = form
                .inputs
                .iter()
                .filter(|(widget, _)| widget.role == Role::Field)
                .map(|(_, key)| (*key, said.clone()))
                .collect();
        }
        self.repairs += 1;
        let is_answered = faulted.is_empty() || faulted.iter().any(|(key, _)| Some(*key) == tested);
        let limit = if self.experiment == Experiment::Solve { MAX_REPAIRS } else { 1 };
        if is_answered || self.repairs > limit || !mind.crowd.plan.parts.forms {
            return Verdict::Rejected;
        }
        // Servers do not send passwords and files back with a rejected form.
        let emptied = form.inputs.iter().filter(|(widget, key)| {
            field_of(widget).value.is_empty() && (self.typed.contains_key(key) || widget.role == Role::Upload)
        });
        for (_, key) in emptied {
            self.done.remove(key);
        }
        for (key, complaint) in faulted {
            mind.heed(self.form.with(key), &complaint);
            self.done.remove(&key);
            let count = self.complaints.get(&key).map_or(1, |(count, _)| count + 1);
            self.complaints.insert(key, (count, complaint));
        }
        self.is_sent = false;
        Verdict::Repairing
    }

    /// Tells the crowd which values it took repairs to find.
    fn remember(&self, mind: &mut Mind) {
        let mut map = mind.map.lock();
        for key in self.complaints.keys() {
            let value = self.typed.get(key).map_or_else(String::new, |(text, _)| text.clone());
            map.publish(Fact::Recipe { slot: self.form.with(*key), value });
        }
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
