//! One campaign's logs and queues.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use throng_proto::{Batch, BatchReply, Bytes, LeaseRef, document};

use crate::store::{Backlog, Opening, QUEUES, State, WATCHED_FOR, Work};

pub struct Campaign {
    pub documents: [Bytes; 2],
    pub results: Log,
    pub watched: Option<Instant>,
    pub expires: Option<Instant>,
    term: Duration,
    is_open: bool,
    created: Instant,
    started: Option<Instant>,
    seen: Instant,
    resumed: Option<Instant>,
    map: Log,
    /// The queue and position of every assignment ever offered.
    offered: HashMap<String, (usize, usize)>,
    queues: [BTreeMap<usize, Queued>; QUEUES],
}

#[derive(Default)]
pub struct Log {
    ordered: Vec<Bytes>,
    known: HashSet<Bytes>,
}

struct Queued {
    lease: LeaseRef,
    document: Bytes,
    renewed: Option<Instant>,
}

impl Log {
    fn push(&mut self, entry: &[u8]) {
        if !self.known.contains(entry) {
            // A copy, so that the entry does not keep the whole message that it came in.
            let entry = Bytes::copy_from_slice(entry);
            self.known.insert(entry.clone());
            self.ordered.push(entry);
        }
    }

    pub fn page(&self, cursor: u64) -> Vec<Bytes> {
        let rest = self.ordered.get(cursor as usize..).unwrap_or_default();
        rest[..document::fitting(rest.iter().take(document::PAGE))].to_vec()
    }
}

impl Queued {
    fn is_leased_at(&self, time: Instant, term: Duration) -> bool {
        self.renewed.is_some_and(|renewed| time < renewed + term)
    }
}

impl Campaign {
    pub fn new(opening: Opening, term: Duration) -> Self {
        let now = Instant::now();
        let mut campaign = Self {
            documents: [opening.terms, opening.campaign],
            results: Log::default(),
            watched: None,
            expires: None,
            term,
            is_open: true,
            created: now,
            started: None,
            seen: now,
            resumed: None,
            map: Log::default(),
            offered: HashMap::new(),
            queues: Default::default(),
        };
        campaign.results.push(&opening.first_result);
        campaign.offer(opening.work);
        campaign
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Instant::now())
    }

    /// Notes that someone has looked, and makes up for an outage. Gives the time.
    fn pulse(&mut self) -> Instant {
        let now = Instant::now();
        if self.is_open && now - self.seen > self.term / 3 {
            self.resumed = Some(now);
            let all = self.queues.iter_mut().flat_map(BTreeMap::values_mut);
            all.filter(|work| work.is_leased_at(self.seen, self.term)).for_each(|work| work.renewed = Some(now));
        }
        self.seen = now;
        now
    }

    pub fn state(&mut self) -> State {
        let now = self.pulse();
        let backlog = self.queues.each_ref().map(|queue| {
            let leased = queue.values().filter(|work| work.is_leased_at(now, self.term)).count() as u32;
            Backlog { waiting: queue.len() as u32 - leased, leased }
        });
        State {
            is_open: self.is_open,
            age: now - self.created,
            elapsed: self.started.map(|started| now - started),
            is_recovering: self.resumed.is_some_and(|resumed| now - resumed < self.term),
            results: self.results.ordered.len() as u64,
            backlog,
        }
    }

    pub fn offer(&mut self, work: Vec<Work>) {
        for Work { queue, id, document } in work {
            if self.is_open && !self.offered.contains_key(&id) {
                let position = self.offered.len();
                self.offered.insert(id.clone(), (queue, position));
                let lease = LeaseRef { assignment: id, attempt: 0 };
                self.queues[queue].insert(position, Queued { lease, document, renewed: None });
            }
        }
    }

    pub fn lease(&mut self, counts: &[u32]) -> Vec<(LeaseRef, Bytes)> {
        let (now, mut leases) = (self.pulse(), Vec::new());
        for (queue, count) in self.queues.iter_mut().zip(counts) {
            for work in queue.values_mut().filter(|work| !work.is_leased_at(now, self.term)).take(*count as usize) {
                (work.lease.attempt, work.renewed) = (work.lease.attempt + 1, Some(now));
                leases.push((work.lease.clone(), work.document.clone()));
                self.started.get_or_insert(now);
            }
        }
        leases
    }

    /// The assignment's queue and position, if `lease` is its latest attempt.
    fn held(&mut self, lease: &LeaseRef) -> Option<(&mut BTreeMap<usize, Queued>, usize)> {
        let (queue, position) = *self.offered.get(&lease.assignment)?;
        let queue = &mut self.queues[queue];
        (lease.attempt > 0 && queue.get(&position)?.lease == *lease).then_some((queue, position))
    }

    fn renew(&mut self, lease: &LeaseRef, renewed: Option<Instant>) -> bool {
        let work = self.held(lease).and_then(|(queue, position)| queue.get_mut(&position));
        work.map(|work| work.renewed = renewed).is_some()
    }

    pub fn exchange(&mut self, batch: &Batch) -> BatchReply {
        if !self.is_open {
            return BatchReply { ended: true, ..BatchReply::default() };
        }
        let now = self.pulse();
        batch.records.iter().for_each(|record| self.results.push(record));
        batch.facts.iter().for_each(|fact| self.map.push(fact));
        for lease in &batch.completed {
            self.held(lease).map(|(queue, position)| queue.remove(&position));
        }
        for lease in &batch.released {
            self.renew(lease, None);
        }
        let facts = self.map.page(batch.facts_cursor);
        BatchReply {
            lost: batch.held.iter().filter(|lease| !self.renew(lease, Some(now))).cloned().collect(),
            facts_cursor: batch.facts_cursor + facts.len() as u64,
            facts,
            watched: self.watched.is_some_and(|watched| now - watched < WATCHED_FOR),
            ..BatchReply::default()
        }
    }

    pub fn close(&mut self, last: &[u8], if_results: Option<u64>) {
        if self.is_open && if_results.is_none_or(|length| length == self.results.ordered.len() as u64) {
            self.is_open = false;
            self.results.ordered.push(Bytes::copy_from_slice(last));
            (self.results.known, self.map, self.offered, self.queues, self.documents[1]) = Default::default();
        }
    }
}
