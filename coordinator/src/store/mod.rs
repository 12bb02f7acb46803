//! Where a coordinator keeps everything. Stores know bytes, logs and queues; the logic sits above them.

mod memory;

use std::time::Duration;

use async_trait::async_trait;
use throng_proto::{Bytes, LeaseRef};

pub use memory::MemoryStore;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no campaign {0} on this coordinator")]
    UnknownCampaign(String),
}

impl From<StoreError> for tonic::Status {
    fn from(error: StoreError) -> Self {
        Self::not_found(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone, Copy, Debug)]
pub enum Log {
    Results,
    Map,
}

#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Explore,
    Check,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub document: Bytes,
    pub age: Duration,
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// Never leased, or leased to a worker that has gone quiet.
    pub waiting: u32,
    pub leased: u32,
}

/// Every operation may be repeated without harm.
#[async_trait]
pub trait Store: Send + Sync {
    /// Adds a campaign with its first assignments, all or nothing.
    async fn create(
        &self,
        campaign: &str,
        document: Bytes,
        first: Bytes,
        work: Vec<(Queue, String, Bytes)>,
    ) -> Result<()>;
    async fn campaign(&self, campaign: &str) -> Result<Stored>;
    async fn open_campaigns(&self) -> Result<Vec<String>>;
    /// Appends `last` to the results unless the campaign is closed already. The results stay for `keep`.
    async fn close(&self, campaign: &str, last: Bytes, keep: Duration) -> Result<()>;

    /// Appends the entries that the log does not hold yet.
    async fn append(&self, campaign: &str, log: Log, entries: Vec<Bytes>) -> Result<()>;
    /// As many entries from position `cursor` on as fit in a message.
    async fn read(&self, campaign: &str, log: Log, cursor: u64) -> Result<Vec<Bytes>>;

    /// Queues an assignment unless one with this id was ever offered.
    async fn offer(&self, campaign: &str, queue: Queue, id: String, document: Bytes) -> Result<()>;
    /// Leases up to `count` waiting assignments, oldest first, each as a new attempt.
    async fn lease(&self, campaign: &str, queue: Queue, count: u32, term: Duration) -> Result<Vec<(LeaseRef, Bytes)>>;
    /// Sets the remaining term of each lease, and returns those that a later attempt has replaced.
    async fn renew(&self, campaign: &str, leases: Vec<LeaseRef>, term: Duration) -> Result<Vec<LeaseRef>>;
    /// Ends each assignment, unless a later attempt has replaced the lease.
    async fn complete(&self, campaign: &str, leases: Vec<LeaseRef>) -> Result<()>;
    async fn backlog(&self, campaign: &str, queue: Queue) -> Result<Backlog>;
}
