//! Reading the app's answer to a form, and planning the repair.

use super::{Attempt, Experiment};
use crate::brain::Mind;
use crate::brain::form::field_of;
use crate::brain::map::Fact;
use crate::session::Effect;
use crate::view::View;
use throng_shared::key::Key;
use throng_shared::marker;
use throng_shared::screen::{Message, Role, Widget};

const MAX_REPAIRS: usize = 4;

pub enum Verdict {
    Accepted,
    Rejected,
    /// Rejected, and worth another try with what the app has said.
    Repairing,
}

impl Attempt {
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
        let limit = if self.experiment == Experiment::Solve || self.is_insistent { MAX_REPAIRS } else { 1 };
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
