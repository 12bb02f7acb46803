//! Where coordinators keep everything. Stores know bytes, logs and queues; the logic sits above them.

mod memory;
mod redis;

use std::time::Duration;

use async_trait::async_trait;
use throng_proto::{Batch, BatchReply, Bytes, LeaseRef, WorkerStatus};

pub use self::memory::MemoryStore;
pub use self::redis::{RedisAddress, RedisSecrets, RedisStore};

/// How long a look from a live page counts.
const WATCHED_FOR: Duration = Duration::from_secs(5);
/// How long a silent worker stays on the list.
const WORKERS_KEPT: Duration = Duration::from_secs(30);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("there is no campaign {0} on this coordinator")]
    UnknownCampaign(String),
    #[error("Redis did not serve the call ({0})")]
    Unavailable(String),
}

impl From<StoreError> for tonic::Status {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::UnknownCampaign(_) => Self::not_found(error.to_string()),
            StoreError::Unavailable(_) => Self::unavailable(error.to_string()),
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

/// How many queues a campaign has. The scheduler says what each is for.
pub const QUEUES: usize = crate::schedule::Lane::COUNT;

#[derive(Clone, Copy, Debug)]
pub enum Document {
    /// What coordinators go by. It holds no secrets.
    Terms,
    /// What workers get. It is empty once the campaign has closed.
    Campaign,
}

/// An assignment as it waits in a queue.
#[derive(Clone, Debug)]
pub struct Work {
    pub queue: usize,
    pub id: String,
    pub document: Bytes,
}

/// A campaign as it enters the store.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub terms: Bytes,
    pub campaign: Bytes,
    pub first_result: Bytes,
    pub work: Vec<Work>,
}

/// A campaign at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub is_open: bool,
    /// The time since it was created.
    pub age: Duration,
    /// The time since its first lease, which is what its budget is held against.
    pub elapsed: Option<Duration>,
    /// Less than a lease term has passed since an outage, so workers may still be on their way back.
    pub is_recovering: bool,
    /// The length of the results log.
    pub results: u64,
    pub backlog: [Backlog; QUEUES],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// Never leased, given back, or leased to a worker that has gone quiet.
    pub waiting: u32,
    pub leased: u32,
}

/// Each operation is atomic, and may be repeated without harm.
///
/// Coordinators look at every open campaign several times a second. A third of a lease term in which nobody has is an
/// outage of the store or of all coordinators. It was not the workers' fault, so their leases start afresh.
#[async_trait]
pub trait Store: Send + Sync {
    /// Adds a campaign, unless there is one with this id.
    async fn create(&self, campaign: &str, opening: Opening) -> Result<()>;
    /// The campaigns that have not been set to expire, in order.
    async fn campaigns(&self) -> Result<Vec<String>>;
    async fn campaign(&self, campaign: &str) -> Result<State>;
    async fn document(&self, campaign: &str, which: Document) -> Result<Bytes>;
    /// As many results from position `cursor` on as fit in a message. An unknown campaign has none.
    async fn results(&self, campaign: &str, cursor: u64) -> Result<Vec<Bytes>>;

    /// Queues the assignments whose ids were never offered.
    async fn offer(&self, campaign: &str, work: Vec<Work>) -> Result<()>;
    /// Leases up to so many waiting assignments from each queue, oldest first, each as a new attempt.
    async fn lease(&self, campaign: &str, counts: &[u32]) -> Result<Vec<(LeaseRef, Bytes)>>;
    /// Appends the records and facts that the logs do not hold yet. Completes, releases and renews each lease that no
    /// later attempt has replaced. Fills in the reply, apart from its advice on turns and waiting checks.
    async fn exchange(&self, batch: Batch) -> Result<BatchReply>;

    /// Appends `last` to the results and drops the map and the queues. It does nothing to a closed campaign, nor when
    /// `if_results` is given and the results log has another length.
    async fn close(&self, campaign: &str, last: Bytes, if_results: Option<u64>) -> Result<()>;
    /// Takes a closed or unknown campaign off the list, and forgets it after `keep`.
    async fn expire(&self, campaign: &str, keep: Duration) -> Result<()>;

    /// Makes the replies to workers say, for a few seconds, that a live page is looking.
    async fn mark_watched(&self, campaign: &str) -> Result<()>;
    async fn report(&self, worker: WorkerStatus) -> Result<()>;
    /// The workers by name, each with the age of its last report.
    async fn workers(&self) -> Result<Vec<(WorkerStatus, Duration)>>;
    /// Names the artifact store that coordinators use for a lease term, unless another name holds. Says whether it did.
    async fn claim_artifacts(&self, name: &str) -> Result<bool>;
}
