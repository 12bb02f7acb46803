//! The map: what the crowd has seen, what it has tried, what came of that, and how to get to what is left.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::trail::Step;

use super::chance::{Lead, Sort};
use crate::outbox::Outbox;
use crate::path::Taken;

/// Past these the map stops growing, and agents go on with what it holds.
const MAX_PLACES: usize = 4000;
const MAX_KEYS: usize = 500_000;
const MAX_CREATIONS: usize = 300;
const MAX_WORDS: usize = 100;
/// A lead that promises less is not worth a journey.
const WORTH_A_JOURNEY: f32 = 0.01;
const SORTS: [Sort; 6] = [
    Sort::Visit,
    Sort::Act,
    Sort::Flow,
    Sort::Input(InputHabit::Short),
    Sort::Input(InputHabit::Long),
    Sort::Input(InputHabit::Invalid),
];

/// An addition to the map. Facts can be applied in any order and more than once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fact {
    Place {
        look: Key,
        path: Arc<[Taken]>,
        leads: Vec<Lead>,
    },
    Tried {
        key: Key,
        kin: [Key; 2],
        gained: bool,
    },
    /// A value that a field accepted after refusing others.
    Recipe {
        slot: Key,
        value: String,
    },
    /// Steps that got an agent off a screen on which it was stuck.
    Escape {
        screen: Key,
        steps: Vec<Step>,
    },
}

#[derive(Default)]
pub struct Map {
    /// Where its facts go, and the name under which they do.
    outbox: Option<(Arc<Outbox>, Key)>,
    places: HashMap<Key, Place>,
    order: Vec<Key>,
    /// Where each open lead can be tried.
    homes: HashMap<Key, (Lead, Key)>,
    /// The open leads by what they promised when last looked at, for each sort, plain and core.
    frontier: [BinaryHeap<(u32, Reverse<usize>, Key)>; 12],
    tries: HashMap<Key, u32>,
    credited: HashSet<Key>,
    /// How many relatives were tried, and how many of those led to something new.
    kin: HashMap<Key, (f32, f32)>,
    /// Functions, routes and kinds of lead that have been seen.
    seen: HashSet<Key>,
    /// Controls whose use has broken the page.
    pub harmful: HashSet<Key>,
    recipes: HashMap<Key, String>,
    escapes: HashMap<Key, Vec<Step>>,
    creations: VecDeque<(String, Vec<Step>)>,
    /// Names and codes that the app shows, for fields whose value must exist.
    pub words: VecDeque<String>,
    pub codes: VecDeque<String>,
}

struct Place {
    path: Arc<[Taken]>,
    /// How often the current path has failed, and how often any has.
    failures: u32,
    misses: u32,
    /// How many leads it had. They share the effort of one journey.
    leads: usize,
    /// Whether the address alone has failed to lead there.
    needs_state: bool,
}

#[derive(Clone)]
pub struct Journey {
    pub look: Key,
    pub path: Arc<[Taken]>,
    pub needs_state: bool,
    /// What to try there.
    pub lead: Option<Lead>,
}

fn lane(sort: Sort, is_core: bool) -> usize {
    2 * SORTS.iter().position(|other| *other == sort).unwrap_or_default() + usize::from(is_core)
}

impl Map {
    pub fn shared_through(outbox: Arc<Outbox>, name: Key) -> Self {
        Self { outbox: Some((outbox, name)), ..Self::default() }
    }

    /// Applies a fact and passes it on to the other workers.
    pub fn publish(&mut self, fact: Fact) {
        if let Some((outbox, name)) = &self.outbox {
            outbox.fact(&(name, &fact));
        }
        self.apply(fact);
    }

    pub fn apply(&mut self, fact: Fact) {
        match fact {
            Fact::Place { look, path, leads } => {
                let place = self.places.entry(look).or_insert_with(|| {
                    self.order.push(look);
                    Place { path: Arc::clone(&path), failures: 0, misses: 0, leads: 0, needs_state: false }
                });
                if path.len() < place.path.len() {
                    place.path = path;
                }
                place.leads = place.leads.max(leads.len());
                for lead in leads {
                    if !self.homes.contains_key(&lead.key) {
                        self.reopen(lead, look);
                    }
                }
            }
            Fact::Tried { key, kin, gained } if self.credited.insert(key) => {
                self.tries.entry(key).or_insert(1);
                self.homes.remove(&key);
                for relative in kin {
                    let (tried, gains) = self.kin.entry(relative).or_default();
                    *tried += 1.0;
                    *gains += f32::from(gained);
                }
            }
            Fact::Tried { .. } => {}
            Fact::Recipe { slot, value } => drop(self.recipes.insert(slot, value)),
            Fact::Escape { screen, steps } => drop(self.escapes.insert(screen, steps)),
        }
    }

    /// How much trying this is likely to bring.
    pub fn promise(&self, lead: &Lead) -> f32 {
        let [close, distant] = lead
            .kin
            .map(|relative| self.kin.get(&relative).map_or(1.0, |(tried, gains)| (1.0 + gains) / (1.0 + tried)));
        match self.tries.get(&lead.key) {
            // A field's first awkward value tells the most, so every field gets one before any gets many.
            None if matches!(lead.sort, Sort::Input(_)) => 1.5 * lead.weight * close.powi(2) * distant.sqrt(),
            None => lead.weight * close * distant.sqrt(),
            // The app's state changes, so what was tried before is still worth a little.
            Some(tries) => 0.01 * lead.weight * close.sqrt() / *tries as f32,
        }
    }

    pub fn is_untried(&self, lead: &Lead) -> bool {
        !self.tries.contains_key(&lead.key)
    }

    /// Notes a function, a route or a kind of lead, and says whether it is new to the crowd.
    pub fn discover(&mut self, key: Key) -> bool {
        self.seen.len() < MAX_KEYS && self.seen.insert(key)
    }

    /// Records the leads that have no home yet as being at this place. `path` is asked for only if it is needed,
    /// and is told whether the known one has failed.
    pub fn survey<'a>(
        &mut self,
        look: Key,
        leads: impl Iterator<Item = &'a Lead>,
        path: impl FnOnce(bool) -> Option<Vec<Taken>>,
    ) {
        let is_new = |lead: &&Lead| {
            self.is_untried(lead) && !self.homes.contains_key(&lead.key) && self.promise(lead) > WORTH_A_JOURNEY
        };
        let leads: Vec<Lead> = leads.filter(is_new).copied().collect();
        let known = self.places.get_mut(&look);
        let is_improvable = known.as_ref().is_some_and(|place| place.failures > 0 || place.needs_state);
        if !is_improvable && (leads.is_empty() || known.is_none() && self.order.len() >= MAX_PLACES) {
            return;
        }
        let has_failed = known.as_ref().is_some_and(|place| place.failures > 0);
        let Some(path) = path(has_failed).map(Arc::<[Taken]>::from) else { return };
        if let Some(place) = known.filter(|place| place.failures > 0 || path.len() < place.path.len()) {
            (place.path, place.failures) = (Arc::clone(&path), 0);
        }
        if !leads.is_empty() {
            self.publish(Fact::Place { look, path, leads });
        }
    }

    /// Counts a try from the moment that it starts, so that no other agent starts the same.
    pub fn begin(&mut self, lead: &Lead) {
        if self.tries.len() < MAX_KEYS {
            *self.tries.entry(lead.key).or_default() += 1;
        }
    }

    /// Takes back a first try that was given up. The lead finds a home again when it is next seen.
    pub fn abandon(&mut self, lead: &Lead) {
        if !self.credited.contains(&lead.key) {
            self.tries.remove(&lead.key);
            self.homes.remove(&lead.key);
        }
    }

    pub fn credit(&mut self, lead: &Lead, gained: bool) {
        if !self.credited.contains(&lead.key) && self.credited.len() < MAX_KEYS {
            self.publish(Fact::Tried { key: lead.key, kin: lead.kin, gained });
        }
    }

    /// Keeps the crowd from spending more time on something that has broken the page.
    pub fn shun(&mut self, lead: &Lead, control: Option<Key>) {
        self.harmful.extend(control);
        self.tries.insert(lead.key, 1000);
        self.kin.entry(lead.kin[0]).or_default().0 += 10.0;
    }

    fn reopen(&mut self, lead: Lead, look: Key) {
        if self.is_untried(&lead) {
            let entry = (self.worth(&lead, look).to_bits(), Reverse(self.order.len()), lead.key);
            self.frontier[lane(lead.sort, lead.is_core)].push(entry);
            self.homes.insert(lead.key, (lead, look));
        }
    }

    /// A lead's promise for each unit of the effort of getting there.
    fn worth(&self, lead: &Lead, look: Key) -> f32 {
        let Some(place) = self.places.get(&look) else { return 0.0 };
        let last_leg = place.path.iter().rev().take_while(|taken| taken.landed.is_none()).count();
        let steps = if place.needs_state { place.path.len() } else { last_leg };
        self.promise(lead)
            / (1.0 + steps as f32 / (3.0 + place.leads as f32 / 2.0))
            / (1 + place.misses * place.misses) as f32
    }

    /// The best open lead of a lane. Entries go stale as relatives are tried, and are corrected as they come up.
    fn best(&mut self, lane: usize) -> Option<f32> {
        loop {
            let (noted, age, key) = *self.frontier[lane].peek()?;
            let worth = self
                .homes
                .get(&key)
                .filter(|(lead, _)| self.is_untried(lead))
                .map(|(lead, look)| self.worth(lead, *look));
            if worth.is_some_and(|worth| worth >= f32::from_bits(noted)) {
                return worth;
            }
            self.frontier[lane].pop();
            self.frontier[lane].extend(worth.map(|worth| (worth.to_bits(), age, key)));
        }
    }

    /// Claims the open lead that appeals most, if its score is above `to_beat`.
    pub fn claim(&mut self, appeal: impl Fn(Sort, bool) -> f32, to_beat: f32) -> Option<Journey> {
        let lanes = SORTS.into_iter().flat_map(|sort| [(sort, false), (sort, true)]);
        let scores: Vec<(f32, usize)> = lanes
            .filter_map(|(sort, is_core)| {
                Some((self.best(lane(sort, is_core))? * appeal(sort, is_core), lane(sort, is_core)))
            })
            .collect();
        let (_, lane) =
            scores.into_iter().filter(|(score, _)| *score > to_beat).max_by(|one, other| one.0.total_cmp(&other.0))?;
        let (lead, look) = *self.homes.get(&self.frontier[lane].pop()?.2)?;
        self.journey(look, Some(lead))
    }

    /// Any known place, for an agent with nothing new to try.
    pub fn anywhere(&self, draw: u32) -> Option<Journey> {
        self.journey(*self.order.get(draw as usize % self.order.len().max(1))?, None)
            .filter(|journey| self.places[&journey.look].misses == 0 && !journey.needs_state)
    }

    fn journey(&self, look: Key, lead: Option<Lead>) -> Option<Journey> {
        let place = self.places.get(&look)?;
        Some(Journey { look, path: Arc::clone(&place.path), needs_state: place.needs_state, lead })
    }

    pub fn needs_state(&mut self, look: Key) {
        self.places.entry(look).and_modify(|place| place.needs_state = true);
    }

    /// The journey did not lead to its lead. After the second failure, the place's leads wait to be seen elsewhere.
    pub fn missed(&mut self, journey: &Journey) {
        let Some(place) = self.places.get_mut(&journey.look) else { return };
        place.failures += 1;
        place.misses = (place.misses + 1).min(100);
        if place.failures > 1 {
            self.homes.retain(|_, (_, home)| *home != journey.look);
        }
        if let Some(lead) = journey.lead {
            self.homes.remove(&lead.key);
            self.kin.entry(lead.kin[0]).or_default().0 += 0.5;
        }
    }

    pub fn recipe(&self, slot: Key) -> Option<String> {
        self.recipes.get(&slot).cloned()
    }

    pub fn escape(&self, screen: Key) -> Option<Vec<Step>> {
        self.escapes.get(&screen).cloned()
    }

    /// The steps that made the record with this marker.
    pub fn creation(&self, marker: &str) -> Option<&[Step]> {
        self.creations.iter().find(|(markers, _)| markers.contains(marker)).map(|(_, steps)| steps.as_slice())
    }

    pub fn note_creation(&mut self, markers: String, steps: Vec<Step>) {
        self.creations.truncate(MAX_CREATIONS);
        self.creations.push_front((markers, steps));
    }
}

/// Keeps the first words that were seen, which are the app's own.
pub fn collect(words: &mut VecDeque<String>, word: &str) {
    if words.len() < MAX_WORDS && !words.iter().any(|known| known == word) {
        words.push_back(word.to_owned());
    }
}
