//! Making a trail shorter and its typed values plainer, for as long as it still shows the same fault.

use std::collections::BTreeSet;

use throng_shared::finding::Kind;
use throng_shared::input::InputClass;
use throng_shared::marker;
use throng_shared::trail::{Action, Step};

use crate::brain::{Map, ingredients};
use crate::driver::Pace;
use crate::replay::{Proof, replay};
use crate::session::{Session, SessionError};
use crate::shortcut::shortcuts;

/// Each replay is a whole visit, so there are few, and fewer while other sightings wait. Each replay of a hang burns seconds.
const MAX_REPLAYS: usize = 30;
const MAX_REPLAYS_OF_A_HANG: usize = 3;

const LONG_TRAIL: usize = 10;

fn is_plain_input(step: &Step) -> bool {
    matches!(step.action, Action::Fill { class: InputClass::Plain | InputClass::Long, .. })
}

pub struct Shrinker<'a> {
    session: &'a mut Session,
    /// The best so far. It stays valid if the shrinker is dropped in mid-replay.
    best: &'a mut Proof,
    tried: BTreeSet<Vec<String>>,
    successes: usize,
}

impl<'a> Shrinker<'a> {
    pub fn new(session: &'a mut Session, best: &'a mut Proof) -> Self {
        Self { session, best, tried: BTreeSet::new(), successes: 0 }
    }

    pub async fn run(mut self) -> Result<(), SessionError> {
        for shortcut in shortcuts(&self.best.path, &Map::default()) {
            if shortcut.len() < self.trail().len() && self.accepts(shortcut).await? {
                break;
            }
        }
        self.drop_legs().await?;
        self.accepts(self.without(|index, step| is_plain_input(step) && index + 1 < self.trail().len())).await?;
        let mut size = (self.trail().len() / 3).max(1);
        loop {
            self.drop_runs(size).await?;
            if size == 1 {
                break;
            }
            size = if size > 3 { size / 2 } else { 1 };
        }
        self.simplify_values().await
    }

    fn trail(&self) -> &[Step] {
        &self.best.finding.trail
    }

    fn without(&self, is_dropped: impl Fn(usize, &Step) -> bool) -> Vec<Step> {
        self.trail()
            .iter()
            .enumerate()
            .filter(|(index, step)| !is_dropped(*index, step))
            .map(|(_, step)| step.clone())
            .collect()
    }

    /// Tries to do without each whole visit to a page but the last.
    async fn drop_legs(&mut self) -> Result<(), SessionError> {
        let mut start = 0;
        while let Some(length) =
            self.trail()[start..].iter().skip(1).position(|step| matches!(step.action, Action::Open { .. }))
        {
            let leg = start..start + length + 1;
            if !self.accepts(self.without(|index, _| leg.contains(&index))).await? {
                start = leg.end;
            }
            start = start.min(self.trail().len());
        }
        Ok(())
    }

    /// Tries to do without each run of `size` steps. The first step opens the app and the last shows the fault.
    async fn drop_runs(&mut self, size: usize) -> Result<(), SessionError> {
        let mut start = 1;
        while start + size < self.trail().len() {
            let run = start..start + size;
            // In a long trail, trying to do without each field that merely had to be filled takes too long.
            let step = &self.trail()[start];
            let is_routine = size == 1
                && self.trail().len() > LONG_TRAIL
                && (is_plain_input(step) || self.best.path[start].wrote && self.best.path[start].landed.is_some());
            if is_routine || !self.accepts(self.without(|index, _| run.contains(&index))).await? {
                start += size;
            }
        }
        Ok(())
    }

    async fn simplify_values(&mut self) -> Result<(), SessionError> {
        for index in (0..self.trail().len()).rev() {
            while let Some(Action::Fill { text, class }) = self.trail().get(index).map(|step| step.action.clone()) {
                let length = text.chars().count();
                let plain = marker::find(&text)
                    .next()
                    .filter(|plain| *plain != text && class != InputClass::Plain)
                    .map(|plain| (plain.to_owned(), InputClass::Plain));
                let half = (length > 100)
                    .then(|| (text.chars().take(length / 2).collect::<String>().trim_end().to_owned(), class));
                let single = ingredients(class, marker::find(&text).next().unwrap_or_default());
                let mut is_simpler = false;
                for (text, class) in plain.into_iter().chain(half).chain(single) {
                    let mut trail = self.trail().to_vec();
                    trail[index].action = Action::Fill { text, class };
                    is_simpler = is_simpler || self.accepts(trail).await?;
                }
                if !is_simpler {
                    break;
                }
            }
        }
        Ok(())
    }

    async fn accepts(&mut self, trail: Vec<Step>) -> Result<bool, SessionError> {
        let most = if self.session.crowd.has_checks_waiting() { MAX_REPLAYS / 2 } else { MAX_REPLAYS };
        let is_spent = self.tried.len() >= most
            || self.best.finding.kind() == Kind::Hang && self.successes >= MAX_REPLAYS_OF_A_HANG;
        let outline =
            trail.iter().map(|step| marker::replace(&step.to_string(), |_| Some(String::new())).into_owned()).collect();
        if is_spent || trail == self.trail() || !self.tried.insert(outline) {
            return Ok(false);
        }
        let proof = replay(self.session, &trail, &self.best.finding, Pace::Hasty).await?.proof();
        self.successes += usize::from(proof.is_some());
        let proof = proof.filter(|proof| self.best.borrows || !proof.borrows);
        Ok(proof.map(|proof| *self.best = proof).is_some())
    }
}
