//! What one agent carries from step to step, apart from what it is in the middle of.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::civil::Date;
use parking_lot::Mutex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use throng_shared::key::Key;
use throng_shared::screen::{Field, Role, Widget};
use throng_shared::{marker, pattern};

use super::form::field_of;
use super::map::{Map, collect};
use super::meaning::Meaning;
use crate::crowd::Crowd;
use crate::path::{Taken, Topics};
use crate::view::View;

const MAX_FIELDS: usize = 10_000;
const RECENT_STEPS: usize = 20;

pub struct Mind {
    pub crowd: Arc<Crowd>,
    pub map: Arc<Mutex<Map>>,
    pub rng: ChaCha8Rng,
    pub today: Date,
    /// Fields in which this agent left an awkward value: that value, and the one before it.
    pub spoiled: HashMap<Key, (String, String)>,
    /// A field keeps the meaning that it first seemed to have, whatever is typed into it later.
    meanings: HashMap<Key, Meaning>,
    task_words: Vec<String>,
    /// What the latest writes of this visit were about, where that was not the page that they were made on.
    written: Vec<Topics>,
}

impl Mind {
    pub fn new(crowd: Arc<Crowd>, agent: u32, attempt: u32) -> Self {
        let plan = &crowd.plan;
        let task = plan.task.as_deref().unwrap_or_default().to_lowercase();
        let is_telling = |word: &&str| {
            word.chars().count() > 2
                && !pattern!(r"^(the|and|for|with|that|then|her|his|its|when|from|into|again)$").is_match(word)
        };
        let started = jiff::Timestamp::from_second(plan.started_at).unwrap_or_default();
        Self {
            // A character knows only the screens that it has seen.
            map: if plan.parts.share && plan.persona_of(agent).character.is_none() {
                crowd.map(plan.outfit_of(agent))
            } else {
                Arc::default()
            },
            rng: ChaCha8Rng::seed_from_u64(Key(plan.seed).with(Key(agent.into())).with(Key(attempt.into())).0),
            today: started.to_zoned_datetime(jiff::tz::TimeZone::UTC).date(),
            spoiled: HashMap::new(),
            meanings: HashMap::new(),
            written: Vec::new(),
            task_words: task
                .split(|letter: char| !letter.is_alphanumeric())
                .filter(is_telling)
                .map(|word| word.trim_end_matches('s').to_owned())
                .collect(),
            crowd,
        }
    }

    pub fn marker(&mut self) -> String {
        marker::mint(self.rng.random())
    }

    pub fn meaning(&mut self, slot: Key, widget: &Widget) -> Meaning {
        if self.meanings.len() > MAX_FIELDS {
            self.meanings.clear();
        }
        *self.meanings.entry(slot).or_insert_with(|| Meaning::of(widget, field_of(widget)))
    }

    /// Takes the app's word for what a field wants, where its looks said nothing.
    pub fn heed(&mut self, slot: Key, complaint: &str) {
        if let (Some(meaning @ Meaning::Text), Some(demanded)) =
            (self.meanings.get_mut(&slot), Meaning::demanded(complaint))
        {
            *meaning = demanded;
        }
    }

    pub fn recall_writes(&mut self, path: &[Taken], page: &str) {
        let (here, recent) = (Topics::default().and(page), &path[path.len().saturating_sub(RECENT_STEPS)..]);
        let elsewhere = recent
            .iter()
            .filter(|taken| taken.wrote && taken.written != Topics::ANY)
            .map(|taken| taken.written.without(here));
        self.written = elsewhere.collect();
    }

    /// How many of the agent's recent writes were about the page at this address.
    pub fn writes_about(&self, address: &str) -> usize {
        let topics = if self.written.is_empty() { Topics::default() } else { Topics::default().and(address) };
        self.written.iter().filter(|written| written.covers(topics)).count()
    }

    pub fn is_task(&self, widget: &Widget) -> bool {
        !self.task_words.is_empty() && {
            let label = widget.label.to_lowercase();
            self.task_words.iter().any(|word| label.contains(word))
        }
    }

    /// Whether a widget looks like what the app is for. A task, where there is one, says what that is.
    pub fn is_core(&self, widget: &Widget) -> bool {
        let makes = || {
            pattern!(r"(?i-u)\b(add|new|create|save|submit|buy|cart|check ?out|order|pay|book|send|post|edit|start|continue|confirm|apply|try)\b").is_match(&widget.label)
        };
        self.is_task(widget) || (self.task_words.is_empty() || widget.submits) && !widget.incidental && makes()
    }

    /// Remembers names and codes that the app shows. Addresses and numbers are left out.
    pub fn read(&mut self, view: &View) {
        let mut map = self.map.lock();
        view.screen.codes.iter().for_each(|code| collect(&mut map.codes, code));
        let records = view
            .screen
            .widgets
            .iter()
            .filter(|widget| widget.role == Role::Link && widget.row.is_some() && !marker::is_in(&widget.label));
        for record in records.filter(|record| pattern!(r"^\p{L}[\p{L}\d ]{2,30}$").is_match(&record.label)).take(3) {
            collect(&mut map.words, &record.label);
        }
    }

    /// Something seen in the app that a field of this meaning might want.
    pub fn known(&mut self, meaning: Meaning, field: &Field) -> Option<String> {
        let draw = self.rng.random::<u32>() as usize;
        let map = self.map.lock();
        let words = if meaning == Meaning::Code { &map.codes } else { &map.words };
        let offered = field.options.get(draw % field.options.len().max(1)).filter(|option| !option.contains('@'));
        offered.or(words.get(draw % words.len().max(1))).cloned()
    }
}
