//! What the crowd asked of a model: the cost, the times without it, and the steps that it chose.

use std::collections::{BTreeMap, BTreeSet};

use throng_shared::key::Key;
use throng_shared::model::{Call, CallState, JournalEntry, ModelPlan, ModelRecord, Outage, Usage};
use throng_shared::report::{ModelOutage, ModelUse, Spending};

/// The report keeps this many of each agent's first steps.
const JOURNAL_LENGTH: usize = 200;

/// The fold over a campaign's model records.
#[derive(Clone, Debug, Default)]
pub(super) struct Tab {
    calls: BTreeMap<Key, Call>,
    outages: BTreeSet<Outage>,
    journals: BTreeMap<u32, BTreeSet<JournalEntry>>,
}

impl Tab {
    pub fn add(&mut self, record: ModelRecord) {
        match record {
            ModelRecord::Call(call) => super::ledger::keep(self.calls.entry(call.id), call, |new, old| new > old),
            ModelRecord::Outage(outage) => drop(self.outages.insert(outage)),
            ModelRecord::Step(entry) => {
                let journal = self.journals.entry(entry.agent).or_default();
                journal.insert(entry);
                if journal.len() > JOURNAL_LENGTH {
                    journal.pop_last();
                }
            }
        }
    }

    pub fn total(&self, plan: &ModelPlan) -> Usage {
        plan.checked + self.calls.values().map(|call| call.usage).sum()
    }

    /// What each agent that asked has used.
    pub fn by_agent(&self, plan: &ModelPlan) -> BTreeMap<u32, Spending> {
        self.by(plan, |call| call.agent)
    }

    pub fn describe(&self, plan: &ModelPlan, agents: usize, bugs: usize) -> ModelUse {
        let total = self.total(plan);
        let mut purposes = self.by(plan, |call| Some(call.purpose.clone()));
        purposes.insert("check".to_owned(), spending(plan, plan.checked, 1));
        ModelUse {
            brain: plan.brain,
            model: plan.text.name.clone(),
            vision_model: plan.vision.as_ref().map(|model| model.name.clone()),
            token_cap: plan.limits.tokens,
            cost_cap_usd: plan.limits.microdollars.map(dollars),
            total: spending(plan, total, 1),
            failed_calls: self.calls.values().filter(|call| call.state == CallState::Failed).count(),
            per_agent: (agents > 0).then(|| spending(plan, total, agents as u64)),
            per_bug: (bugs > 0).then(|| spending(plan, total, bugs as u64)),
            purposes,
            outages: self.outages(),
            journal: self.journals.values().flatten().cloned().collect(),
        }
    }

    fn by<K: Ord>(&self, plan: &ModelPlan, group: impl Fn(&Call) -> Option<K>) -> BTreeMap<K, Spending> {
        let mut sums: BTreeMap<K, Usage> = BTreeMap::new();
        for (key, call) in self.calls.values().filter_map(|call| Some((group(call)?, call))) {
            let sum = sums.entry(key).or_default();
            *sum = *sum + call.usage;
        }
        sums.into_iter().map(|(key, sum)| (key, spending(plan, sum, 1))).collect()
    }

    /// Each worker tells of an outage by its own clock. One lasts until an agent's next call that is answered.
    fn outages(&self) -> Vec<ModelOutage> {
        let answered = self.calls.values().filter(|call| call.state == CallState::Answered && call.agent.is_some());
        let starts: BTreeSet<u64> = answered.map(|call| call.started_ms).collect();
        let mut outages: Vec<ModelOutage> = (self.outages.iter())
            .map(|Outage { at_ms, reason }| ModelOutage {
                from_ms: *at_ms,
                until_ms: starts.range(at_ms.saturating_add(1)..).next().copied(),
                reason: reason.clone(),
            })
            .collect();
        outages.dedup_by_key(|outage| outage.until_ms);
        outages
    }
}

fn dollars(microdollars: u64) -> f64 {
    microdollars as f64 / 1e6
}

/// One of `shares` equal parts, rounded up.
fn spending(plan: &ModelPlan, usage: Usage, shares: u64) -> Spending {
    Spending {
        calls: usage.calls.div_ceil(shares),
        input_tokens: usage.input_tokens.div_ceil(shares),
        output_tokens: usage.output_tokens.div_ceil(shares),
        images: usage.images.div_ceil(shares),
        cost_usd: plan.is_priced().then(|| dollars(usage.microdollars.div_ceil(shares))),
    }
}
