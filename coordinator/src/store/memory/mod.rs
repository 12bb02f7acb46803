//! The store of a single coordinator, which lasts as long as its process.

mod campaign;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use dashmap::DashMap;
use parking_lot::Mutex;
use throng_proto::{Batch, BatchReply, Bytes, LEASE_TERM, LeaseRef, WorkerStatus};

use self::campaign::Campaign;
use super::{Document, Opening, Result, State, Store, StoreError, WORKERS_KEPT, Work};

pub struct MemoryStore {
    term: Duration,
    campaigns: DashMap<String, Campaign>,
    workers: Mutex<BTreeMap<String, (WorkerStatus, Instant)>>,
    artifacts: Mutex<Option<(String, Instant)>>,
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::with_lease_term(LEASE_TERM)
    }
}

impl MemoryStore {
    pub fn with_lease_term(term: Duration) -> Self {
        Self { term, campaigns: DashMap::new(), workers: Mutex::default(), artifacts: Mutex::default() }
    }

    fn with<T>(&self, id: &str, operation: impl FnOnce(&mut Campaign) -> T) -> Result<T> {
        let campaign = self.campaigns.get_mut(id).filter(|campaign| !campaign.has_expired());
        campaign.map(|mut campaign| operation(&mut campaign)).ok_or_else(|| StoreError::UnknownCampaign(id.to_owned()))
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn create(&self, id: &str, opening: Opening) -> Result<()> {
        self.campaigns.entry(id.to_owned()).or_insert_with(|| Campaign::new(opening, self.term));
        Ok(())
    }

    async fn campaigns(&self) -> Result<Vec<String>> {
        self.campaigns.retain(|_, campaign| !campaign.has_expired());
        let listed = self.campaigns.iter().filter(|campaign| campaign.expires.is_none());
        let mut ids: Vec<String> = listed.map(|campaign| campaign.key().clone()).collect();
        ids.sort();
        Ok(ids)
    }

    async fn campaign(&self, id: &str) -> Result<State> {
        self.with(id, Campaign::state)
    }

    async fn document(&self, id: &str, which: Document) -> Result<Bytes> {
        self.with(id, |campaign| campaign.documents[which as usize].clone())
    }

    async fn results(&self, id: &str, cursor: u64) -> Result<Vec<Bytes>> {
        Ok(self.with(id, |campaign| campaign.results.page(cursor)).unwrap_or_default())
    }

    async fn offer(&self, id: &str, work: Vec<Work>) -> Result<()> {
        self.with(id, |campaign| campaign.offer(work))
    }

    async fn lease(&self, id: &str, counts: &[u32]) -> Result<Vec<(LeaseRef, Bytes)>> {
        self.with(id, |campaign| campaign.lease(counts))
    }

    async fn exchange(&self, batch: Batch) -> Result<BatchReply> {
        self.with(&batch.campaign, |campaign| campaign.exchange(&batch))
    }

    async fn close(&self, id: &str, last: Bytes, if_results: Option<u64>) -> Result<()> {
        self.with(id, |campaign| campaign.close(&last, if_results))
    }

    async fn expire(&self, id: &str, keep: Duration) -> Result<()> {
        self.with(id, |campaign| campaign.expires = Some(Instant::now() + keep)).ok();
        Ok(())
    }

    async fn mark_watched(&self, id: &str) -> Result<()> {
        self.with(id, |campaign| campaign.watched = Some(Instant::now()))
    }

    async fn report(&self, worker: WorkerStatus) -> Result<()> {
        self.workers.lock().insert(worker.name.clone(), (worker, Instant::now()));
        Ok(())
    }

    async fn workers(&self) -> Result<Vec<(WorkerStatus, Duration)>> {
        let mut workers = self.workers.lock();
        workers.retain(|_, (_, reported)| reported.elapsed() < WORKERS_KEPT);
        Ok(workers.values().map(|(worker, reported)| (worker.clone(), reported.elapsed())).collect())
    }

    async fn claim_artifacts(&self, name: &str) -> Result<bool> {
        let mut claim = self.artifacts.lock();
        let is_free = claim.as_ref().is_none_or(|(held, since)| held == name || since.elapsed() > self.term);
        if is_free {
            *claim = Some((name.to_owned(), Instant::now()));
        }
        Ok(is_free)
    }
}
