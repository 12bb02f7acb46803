//! One experiment on a form: valid values everywhere but where the experiment says, then submit, then repair.
//! The form is read afresh before each step, since fields may depend on one another.

mod fill;
mod verdict;

pub use self::verdict::Verdict;
use std::collections::{BTreeMap, BTreeSet};

use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::screen::{Message, Role, Widget};
use throng_shared::trail::{Action, Step, Target};

use super::Mind;
use super::form::{Form, field_of};
use crate::view::View;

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
    /// For the next field. X draws another at every step.
    pub habit: InputHabit,
    first_input: Key,
    done: BTreeSet<Key>,
    /// How often each field was objected to, and the latest objection.
    complaints: BTreeMap<Key, (usize, String)>,
    repairs: usize,
    /// Whether it is repaired as often as a form that is being solved.
    is_insistent: bool,
    steps: usize,
    /// A list of options should have opened, and this one is to be picked.
    picking: Option<usize>,
    messages_before: Vec<Message>,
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
            is_insistent: false,
            steps: 0,
            picking: None,
            messages_before,
        }
    }

    /// Makes getting through the form the aim, and leaves these inputs to the caller.
    pub fn insist(&mut self, given: impl Iterator<Item = Key>) {
        self.is_insistent = true;
        self.done.extend(given);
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
}
