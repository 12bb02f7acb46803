//! The crowd's account with the model.
//!
//! Every worker applies the same entries in the order of the campaign's log, and so comes to the same decisions about
//! who may call. Time is what the entries say, never the reader's clock. A call first reserves the most that it can
//! cost, so the budget holds however many are under way.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_shared::key::Key;
use throng_shared::model::{Limits, Usage};

use super::TRIES;

pub const SPENT: &str = "the model's budget is spent";
/// Agents stop at this percentage of the budget, so that what they found can be judged again.
const AGENTS_SHARE: u64 = 90;
/// With this many strikes and no answer in between, the provider is left alone for a while.
pub const STRIKES: u32 = 6;
const FIRST_REST_MS: u64 = 10_000;
const LONGEST_REST_MS: u64 = 300_000;
const FIRST_BACKOFF_MS: u64 = 250;
/// Agents wait out a shorter pause, and go on alone during a longer one.
const LONGEST_WAIT_MS: u64 = 8000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    Bid(Bid),
    Settle { id: Key, at_ms: u64, cost: Usage, outcome: Outcome },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bid {
    pub id: Key,
    pub question: Option<Key>,
    pub at_ms: u64,
    /// If it is not settled by then, its worker is taken to have died, and it costs `worst`.
    pub lapses_ms: u64,
    pub worst: Usage,
    pub is_agents: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The answer is null unless the question has a key.
    Answered(Value),
    Failed(Setback),
    /// The asker went away.
    Withdrawn {},
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setback {
    pub reason: String,
    pub strikes: u32,
    /// How long nobody may call. Zero asks for the usual backing off.
    pub pause_ms: Option<u64>,
    /// Whether no later call can succeed.
    pub is_final: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Worth another try in a moment.
    Busy,
    Taken,
    Answered,
    GivenUp,
    Unavailable(String),
}

#[derive(Default)]
pub struct Book {
    limits: Limits,
    settled: Usage,
    /// The bids that were granted and are not settled, lapsed ones included.
    open: BTreeMap<Key, Bid>,
    /// The bids of this worker that it is waiting for, with the decision once there is one.
    awaited: HashMap<Key, Option<Result<(), Refusal>>>,
    answers: HashMap<Key, Value>,
    failures: HashMap<Key, u32>,
    answered: u64,
    strikes: u32,
    rests: u32,
    paused_until_ms: u64,
    /// Until when the provider is not asked at all, and why.
    rest: (u64, String),
    is_spent_for_agents: bool,
}

impl Book {
    pub fn new(limits: Limits, settled: Usage) -> Self {
        Self { limits, settled, ..Self::default() }
    }

    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Bid(bid) => {
                let decision = self.consider(&bid);
                self.is_spent_for_agents |= decision == Err(Refusal::Unavailable(SPENT.to_owned()));
                self.awaited.entry(bid.id).and_modify(|awaited| *awaited = Some(decision.clone()));
                if decision.is_ok() {
                    self.open.insert(bid.id, bid);
                }
            }
            Entry::Settle { id, at_ms, cost, outcome } => {
                let Some(bid) = self.open.remove(&id) else { return };
                self.settled = self.settled + cost;
                match outcome {
                    Outcome::Answered(answer) => {
                        (self.answered, self.strikes, self.rests) = (self.answered + 1, 0, 0);
                        bid.question.map(|key| self.answers.entry(key).or_insert(answer));
                    }
                    Outcome::Failed(setback) => self.suffer(&bid, at_ms, setback),
                    Outcome::Withdrawn {} => {}
                }
            }
        }
    }

    fn suffer(&mut self, bid: &Bid, at_ms: u64, Setback { reason, strikes, pause_ms, is_final }: Setback) {
        // A provider that is merely busy says nothing about the question.
        if let Some(key) = bid.question.filter(|_| pause_ms.is_none()) {
            *self.failures.entry(key).or_default() += 1;
        }
        self.strikes += strikes;
        let pause_ms = pause_ms.map_or(0, |asked| asked.max(FIRST_BACKOFF_MS << self.strikes.min(4)));
        self.paused_until_ms = self.paused_until_ms.max(at_ms.saturating_add(pause_ms));
        let mut until_ms = if pause_ms > LONGEST_WAIT_MS { self.paused_until_ms } else { 0 };
        if is_final {
            until_ms = u64::MAX;
        } else if self.strikes >= STRIKES && at_ms >= self.rest.0 {
            until_ms = until_ms.max(at_ms + (FIRST_REST_MS << self.rests.min(8)).min(LONGEST_REST_MS));
            self.rests += 1;
        }
        if until_ms > self.rest.0 {
            self.rest = (until_ms, reason);
        }
    }

    /// What would be decided if this bid came next.
    pub fn consider(&self, bid: &Bid) -> Result<(), Refusal> {
        let (live, lapsed): (Vec<&Bid>, Vec<&Bid>) = self.open.values().partition(|open| open.lapses_ms > bid.at_ms);
        let worst = |bids: &[&Bid]| bids.iter().map(|bid| bid.worst).sum::<Usage>();
        let certain = self.settled + worst(&lapsed) + bid.worst;
        let share = if bid.is_agents { AGENTS_SHARE } else { 100 };
        Err(match (bid.question, self.outage(bid.at_ms, bid.is_agents)) {
            (Some(key), _) if self.answers.contains_key(&key) => Refusal::Answered,
            (Some(key), _) if live.iter().any(|open| open.question == Some(key)) => Refusal::Taken,
            (_, Some(reason)) => Refusal::Unavailable(reason),
            (Some(key), _) if self.is_given_up(key) => Refusal::GivenUp,
            _ if !self.limits.allow(certain, share) => Refusal::Unavailable(SPENT.to_owned()),
            _ if live.len() >= self.limits.concurrency as usize || bid.at_ms < self.paused_until_ms => Refusal::Busy,
            _ if !self.limits.allow(certain + worst(&live), share) => Refusal::Busy,
            _ => return Ok(()),
        })
    }

    /// Why nothing can be asked at this time.
    pub fn outage(&self, at_ms: u64, for_agents: bool) -> Option<String> {
        let spent = (for_agents && self.is_spent_for_agents).then(|| SPENT.to_owned());
        spent.or_else(|| (at_ms < self.rest.0).then(|| self.rest.1.clone()))
    }

    pub fn expect(&mut self, bid: Key) {
        self.awaited.insert(bid, None);
    }

    pub fn decision(&self, bid: Key) -> Option<Result<(), Refusal>> {
        self.awaited.get(&bid)?.clone()
    }

    pub fn forget(&mut self, bid: Key) {
        self.awaited.remove(&bid);
    }

    pub fn answer(&self, question: Key) -> Option<&Value> {
        self.answers.get(&question)
    }

    pub fn is_known(&self, question: Key, at_ms: u64) -> bool {
        let is_asking = |bid: &Bid| bid.question == Some(question) && bid.lapses_ms > at_ms;
        self.answers.contains_key(&question) || self.is_given_up(question) || self.open.values().any(is_asking)
    }

    fn is_given_up(&self, question: Key) -> bool {
        self.failures.get(&question).is_some_and(|failures| *failures >= TRIES)
    }

    /// How many calls have been answered.
    pub fn answered(&self) -> u64 {
        self.answered
    }

    pub fn spent(&self) -> Usage {
        self.settled
    }
}

#[cfg(test)]
mod tests;
