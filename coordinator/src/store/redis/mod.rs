//! The store that coordinators share. Each operation on a campaign is one Lua script, and so one round trip.

mod address;
mod link;

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use redis::{FromRedisValue, Script, ScriptInvocation, cmd};
use throng_proto::{Batch, BatchReply, Bytes, LEASE_TERM, LeaseRef, Message, WorkerStatus, document};
use xxhash_rust::xxh3::xxh3_128;

pub use self::address::{RedisAddress, RedisSecrets};
use self::link::Link;
use super::{Backlog, Document, Opening, QUEUES, Result, State, Store, StoreError, WATCHED_FOR, WORKERS_KEPT, Work};

/// The number is the version of the layout.
const PREFIX: &str = "throng:1";
/// A campaign's keys, in the order in which `prelude.lua` takes them. Those of its queues follow.
const KEYS: [&str; 6] = ["meta", "results", "known-results", "map", "known-facts", "offered"];

macro_rules! script {
    ($($file:literal),+) => {{
        static SCRIPT: LazyLock<Script> =
            LazyLock::new(|| Script::new(concat!($(include_str!(concat!("lua/", $file, ".lua"))),+)));
        SCRIPT.prepare_invoke()
    }};
}

pub struct RedisStore {
    link: Link,
    term: Duration,
}

fn shared_key(name: &str) -> String {
    format!("{PREFIX}:{name}")
}

fn key(campaign: &str, name: &str) -> String {
    format!("{PREFIX}:{{{campaign}}}:{name}")
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

fn digest(entry: &[u8]) -> [u8; 16] {
    xxh3_128(entry).to_le_bytes()
}

/// The first and last position of the page that starts at `cursor`.
fn page_range(cursor: u64) -> (u64, u64) {
    let first = cursor.min(1 << 62);
    (first, first + document::PAGE as u64 - 1)
}

fn page(entries: Vec<Vec<u8>>) -> Vec<Bytes> {
    let mut entries: Vec<Bytes> = entries.into_iter().map(Bytes::from).collect();
    entries.truncate(document::fitting(&entries));
    entries
}

fn add_work(script: &mut ScriptInvocation, work: &[Work]) {
    script.arg(work.len());
    for Work { queue, id, document } in work {
        script.arg(queue).arg(id).arg(&document[..]);
    }
}

impl RedisStore {
    /// Fails unless Redis answers, has the commands that are needed, and keeps what it is given.
    pub async fn connect(address: &RedisAddress, secrets: RedisSecrets) -> Result<Self> {
        let store = Self { link: Link::new(address, secrets)?, term: LEASE_TERM };
        let mut check = script!("check");
        check.key(shared_key("campaigns"));
        let objection: Option<String> = store.link.invoke(&check).await?;
        objection.map_or(Ok(store), |objection| Err(StoreError::Unavailable(objection)))
    }

    pub fn with_lease_term(self, term: Duration) -> Self {
        Self { term, ..self }
    }

    /// Runs a script that starts with the prelude, and that answers nil for an unknown campaign.
    async fn run<T: FromRedisValue>(
        &self,
        campaign: &str,
        mut script: ScriptInvocation<'static>,
        add_arguments: impl FnOnce(&mut ScriptInvocation<'static>),
    ) -> Result<T> {
        let queues = (0..QUEUES).map(|queue| key(campaign, &format!("queue-{queue}")));
        script
            .key(KEYS.iter().map(|name| key(campaign, name)).chain(queues).collect::<Vec<_>>())
            .arg(millis(self.term));
        add_arguments(&mut script);
        let answer: Option<T> = self.link.invoke(&script).await?;
        answer.ok_or_else(|| StoreError::UnknownCampaign(campaign.to_owned()))
    }
}

#[async_trait]
impl Store for RedisStore {
    async fn create(&self, id: &str, opening: Opening) -> Result<()> {
        let add_arguments = |script: &mut ScriptInvocation| {
            script.arg(&opening.terms[..]).arg(&opening.campaign[..]);
            script.arg(&digest(&opening.first_result)[..]).arg(&opening.first_result[..]);
            add_work(script, &opening.work);
        };
        self.run::<()>(id, script!("prelude", "create"), add_arguments).await?;
        // The list lies in another slot. A caller that gets no answer submits again.
        self.link.query(cmd("SADD").arg(shared_key("campaigns")).arg(id)).await
    }

    async fn campaigns(&self) -> Result<Vec<String>> {
        let mut ids: Vec<String> = self.link.query(cmd("SMEMBERS").arg(shared_key("campaigns"))).await?;
        ids.sort();
        Ok(ids)
    }

    async fn campaign(&self, id: &str) -> Result<State> {
        let (is_open, age, elapsed, is_recovering, results, counts): (_, _, Option<u64>, _, _, Vec<u32>) =
            self.run(id, script!("prelude", "state"), |_| {}).await?;
        let (age, elapsed) = (Duration::from_millis(age), elapsed.map(Duration::from_millis));
        let backlog =
            std::array::from_fn(|queue| Backlog { waiting: counts[2 * queue], leased: counts[2 * queue + 1] });
        Ok(State { is_open, age, elapsed, is_recovering, results, backlog })
    }

    async fn document(&self, id: &str, which: Document) -> Result<Bytes> {
        let field = ["terms", "campaign"][which as usize];
        let document: Option<Vec<u8>> = self.link.query(cmd("HGET").arg(key(id, "meta")).arg(field)).await?;
        document.map(Bytes::from).ok_or_else(|| StoreError::UnknownCampaign(id.to_owned()))
    }

    async fn results(&self, id: &str, cursor: u64) -> Result<Vec<Bytes>> {
        self.link.query(cmd("LRANGE").arg(key(id, "results")).arg(page_range(cursor))).await.map(page)
    }

    async fn offer(&self, id: &str, work: Vec<Work>) -> Result<()> {
        self.run(id, script!("prelude", "offer"), |script| add_work(script, &work)).await
    }

    async fn lease(&self, id: &str, counts: &[u32]) -> Result<Vec<(LeaseRef, Bytes)>> {
        let add_arguments = |script: &mut ScriptInvocation| _ = script.arg(counts);
        let leases: Vec<(String, u32, Vec<u8>)> = self.run(id, script!("prelude", "lease"), add_arguments).await?;
        let lease = |(assignment, attempt, document)| (LeaseRef { assignment, attempt }, Bytes::from(document));
        Ok(leases.into_iter().map(lease).collect())
    }

    async fn exchange(&self, batch: Batch) -> Result<BatchReply> {
        let add_arguments = |script: &mut ScriptInvocation| {
            for entries in [&batch.records, &batch.facts] {
                let mut seen = HashSet::new();
                let digested = entries.iter().map(|entry| (digest(entry), entry));
                let distinct: Vec<_> = digested.filter(|(digest, _)| seen.insert(*digest)).collect();
                script.arg(distinct.len());
                distinct.iter().for_each(|(digest, entry)| _ = script.arg(&digest[..]).arg(&entry[..]));
            }
            for leases in [&batch.completed, &batch.released, &batch.held] {
                script.arg(leases.len());
                leases.iter().for_each(|lease| _ = script.arg(&lease.assignment).arg(lease.attempt));
            }
            script.arg(page_range(batch.facts_cursor));
        };
        let (ended, watched, lost, facts): (bool, _, Vec<(String, u32)>, _) =
            self.run(&batch.campaign, script!("prelude", "exchange"), add_arguments).await?;
        let lost = lost.into_iter().map(|(assignment, attempt)| LeaseRef { assignment, attempt }).collect();
        let facts = page(facts);
        let facts_cursor = if ended { 0 } else { batch.facts_cursor + facts.len() as u64 };
        Ok(BatchReply { facts, facts_cursor, lost, ended, watched, ..BatchReply::default() })
    }

    async fn close(&self, id: &str, last: Bytes, if_results: Option<u64>) -> Result<()> {
        self.run(id, script!("prelude", "close"), |script| _ = script.arg(&last[..]).arg(if_results)).await
    }

    async fn expire(&self, id: &str, keep: Duration) -> Result<()> {
        self.run::<()>(id, script!("prelude", "expire"), |script| _ = script.arg(millis(keep))).await?;
        self.link.query(cmd("SREM").arg(shared_key("campaigns")).arg(id)).await
    }

    async fn mark_watched(&self, id: &str) -> Result<()> {
        self.run(id, script!("prelude", "mark_watched"), |script| _ = script.arg(millis(WATCHED_FOR))).await
    }

    async fn report(&self, worker: WorkerStatus) -> Result<()> {
        let mut script = script!("workers");
        script.key(shared_key("workers")).arg(millis(WORKERS_KEPT)).arg(&worker.name).arg(worker.encode_to_vec());
        self.link.invoke(&script).await
    }

    async fn workers(&self) -> Result<Vec<(WorkerStatus, Duration)>> {
        let mut script = script!("workers");
        script.key(shared_key("workers")).arg(millis(WORKERS_KEPT));
        let read = |(status, age): (Vec<u8>, u64)| {
            WorkerStatus::decode(&status[..]).ok().map(|status| (status, Duration::from_millis(age)))
        };
        let mut workers: Vec<_> = self.link.invoke::<Vec<_>>(&script).await?.into_iter().filter_map(read).collect();
        workers.sort_by(|one, other| one.0.name.cmp(&other.0.name));
        Ok(workers)
    }

    async fn claim_artifacts(&self, name: &str) -> Result<bool> {
        let mut script = script!("claim");
        script.key(shared_key("artifacts")).arg(name).arg(millis(self.term));
        self.link.invoke(&script).await
    }
}
