//! The store of a single coordinator, which lasts as long as its process.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use async_trait::async_trait;
use dashmap::DashMap;
use throng_proto::{Bytes, LeaseRef, document};
use tokio::time::Instant;

use super::{Backlog, Log, Queue, Result, Store, StoreError, Stored};

#[derive(Default)]
pub struct MemoryStore {
    campaigns: DashMap<String, Campaign>,
}

struct Campaign {
    document: Bytes,
    created: Instant,
    expires: Option<Instant>,
    logs: [Entries; 2],
    /// The queue and position of every assignment ever offered.
    offered: HashMap<String, (Queue, usize)>,
    queues: [BTreeMap<usize, Work>; 2],
}

#[derive(Default)]
struct Entries {
    ordered: Vec<Bytes>,
    known: HashSet<Bytes>,
}

struct Work {
    lease: LeaseRef,
    document: Bytes,
    free_from: Instant,
}

impl Entries {
    fn push(&mut self, entry: &[u8]) {
        if !self.known.contains(entry) {
            // A copy, so that the entry does not keep the whole message that it came in.
            let entry = Bytes::copy_from_slice(entry);
            self.known.insert(entry.clone());
            self.ordered.push(entry);
        }
    }
}

impl Campaign {
    fn offer(&mut self, queue: Queue, id: String, document: Bytes) {
        if !self.offered.contains_key(&id) {
            let position = self.offered.len();
            self.offered.insert(id.clone(), (queue, position));
            let work = Work { lease: LeaseRef { assignment: id, attempt: 0 }, document, free_from: Instant::now() };
            self.queues[queue as usize].insert(position, work);
        }
    }

    fn held(&mut self, lease: &LeaseRef) -> Option<&mut Work> {
        let (queue, position) = *self.offered.get(&lease.assignment)?;
        self.queues[queue as usize].get_mut(&position).filter(|work| work.lease == *lease)
    }
}

impl MemoryStore {
    fn with<T>(&self, id: &str, operation: impl FnOnce(&mut Campaign) -> T) -> Result<T> {
        let mut campaign = self.campaigns.get_mut(id).ok_or_else(|| StoreError::UnknownCampaign(id.to_owned()))?;
        Ok(operation(&mut campaign))
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn create(&self, id: &str, document: Bytes, first: Bytes, work: Vec<(Queue, String, Bytes)>) -> Result<()> {
        self.campaigns.retain(|_, campaign| campaign.expires.is_none_or(|expires| expires > Instant::now()));
        self.campaigns.entry(id.to_owned()).or_insert_with(|| {
            let (logs, offered, queues) = Default::default();
            let mut campaign = Campaign { document, created: Instant::now(), expires: None, logs, offered, queues };
            campaign.logs[Log::Results as usize].push(&first);
            work.into_iter().for_each(|(queue, id, document)| campaign.offer(queue, id, document));
            campaign
        });
        Ok(())
    }

    async fn campaign(&self, id: &str) -> Result<Stored> {
        self.with(id, |campaign| Stored {
            document: campaign.document.clone(),
            age: campaign.created.elapsed(),
            is_open: campaign.expires.is_none(),
        })
    }

    async fn open_campaigns(&self) -> Result<Vec<String>> {
        let open = self.campaigns.iter().filter(|campaign| campaign.expires.is_none());
        Ok(open.map(|campaign| campaign.key().clone()).collect())
    }

    async fn close(&self, id: &str, last: Bytes, keep: Duration) -> Result<()> {
        self.with(id, |campaign| {
            if campaign.expires.is_none() {
                campaign.expires = Some(Instant::now() + keep);
                campaign.logs[Log::Results as usize].push(&last);
                campaign.logs[Log::Map as usize] = Entries::default();
            }
        })
    }

    async fn append(&self, id: &str, log: Log, entries: Vec<Bytes>) -> Result<()> {
        self.with(id, |campaign| entries.iter().for_each(|entry| campaign.logs[log as usize].push(entry)))
    }

    async fn read(&self, id: &str, log: Log, cursor: u64) -> Result<Vec<Bytes>> {
        self.with(id, |campaign| {
            let rest = campaign.logs[log as usize].ordered.get(cursor as usize..).unwrap_or_default();
            rest[..document::fitting(rest)].to_vec()
        })
    }

    async fn offer(&self, id: &str, queue: Queue, assignment: String, document: Bytes) -> Result<()> {
        self.with(id, |campaign| campaign.offer(queue, assignment, document))
    }

    async fn lease(&self, id: &str, queue: Queue, count: u32, term: Duration) -> Result<Vec<(LeaseRef, Bytes)>> {
        let now = Instant::now();
        self.with(id, |campaign| {
            let waiting = campaign.queues[queue as usize].values_mut().filter(|work| work.free_from <= now);
            let take = |work: &mut Work| {
                work.lease.attempt += 1;
                work.free_from = now + term;
                (work.lease.clone(), work.document.clone())
            };
            waiting.take(count as usize).map(take).collect()
        })
    }

    async fn renew(&self, id: &str, mut leases: Vec<LeaseRef>, term: Duration) -> Result<Vec<LeaseRef>> {
        self.with(id, |campaign| {
            leases.retain(|lease| campaign.held(lease).map(|work| work.free_from = Instant::now() + term).is_none());
            leases
        })
    }

    async fn complete(&self, id: &str, leases: Vec<LeaseRef>) -> Result<()> {
        self.with(id, |campaign| {
            for lease in leases {
                if campaign.held(&lease).is_some() {
                    let (queue, position) = campaign.offered[&lease.assignment];
                    campaign.queues[queue as usize].remove(&position);
                }
            }
        })
    }

    async fn backlog(&self, id: &str, queue: Queue) -> Result<Backlog> {
        let now = Instant::now();
        self.with(id, |campaign| {
            let queue = &campaign.queues[queue as usize];
            let waiting = queue.values().filter(|work| work.free_from <= now).count() as u32;
            Backlog { waiting, leased: queue.len() as u32 - waiting }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TERM: Duration = Duration::from_secs(60);

    async fn with_one_assignment() -> MemoryStore {
        let store = MemoryStore::default();
        let work = vec![(Queue::Explore, "a".to_owned(), Bytes::new())];
        store.create("c", Bytes::new(), "first".into(), work).await.unwrap();
        store
    }

    #[tokio::test]
    async fn a_repeated_batch_is_stored_once() {
        let store = with_one_assignment().await;
        for _ in 0..2 {
            store.append("c", Log::Results, vec!["x".into(), "y".into()]).await.unwrap();
        }
        assert_eq!(store.read("c", Log::Results, 1).await.unwrap(), ["x", "y"]);
    }

    #[tokio::test]
    async fn a_late_attempt_can_neither_renew_nor_complete() {
        let store = with_one_assignment().await;
        let (late, _) = store.lease("c", Queue::Explore, 5, Duration::ZERO).await.unwrap().remove(0);
        let (current, _) = store.lease("c", Queue::Explore, 5, TERM).await.unwrap().remove(0);
        assert!(store.lease("c", Queue::Explore, 5, TERM).await.unwrap().is_empty());
        assert_eq!(
            store.renew("c", vec![late.clone(), current.clone()], TERM).await.unwrap(),
            std::slice::from_ref(&late)
        );

        store.complete("c", vec![late]).await.unwrap();
        assert_eq!(store.backlog("c", Queue::Explore).await.unwrap(), Backlog { waiting: 0, leased: 1 });
        store.complete("c", vec![current]).await.unwrap();
        store.offer("c", Queue::Explore, "a".to_owned(), Bytes::new()).await.unwrap();
        assert_eq!(store.backlog("c", Queue::Explore).await.unwrap(), Backlog::default());
    }
}
