//! The life of a campaign: submitted, leased out, followed up, ended and archived.
//!
//! Every coordinator does all of it for every campaign. What it holds in memory is derived from the store.

mod blocker;
mod follow_up;
mod lane;
mod share;
mod tend;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use throng_proto::{
    Batch, BatchReply, Bytes, Description, MAX_DOCUMENT_BYTES, SubmitRequest, WorkerStatus, document, host_offer, trace,
};
use throng_shared::campaign::{Campaign, MAX_AGENTS, MAX_DURATION, Plan, Sort};
use throng_shared::environment::{MAX_ENVIRONMENTS, Platform};
use throng_shared::record::{Ending, FORMAT, Record};
use tokio::sync::Notify;
use tonic::Status;

use self::follow_up::FollowUp;
pub use self::lane::Lane;

use crate::metrics::Reading;
use crate::report::Gate;
use crate::store::{Backlog, Document, Opening, State, Store};
use crate::{Artifacts, Seal};

const MAX_OPEN_CAMPAIGNS: usize = 200;

pub struct Scheduler {
    pub store: Arc<dyn Store>,
    pub artifacts: Artifacts,
    seal: Option<Seal>,
    retention: Option<Duration>,
    /// The open campaigns whose logs this coordinator has caught up with.
    views: DashMap<String, Arc<View>>,
    /// The workers that have reported lately.
    workers: Mutex<Vec<WorkerStatus>>,
    submitted: Notify,
    records_received: AtomicU64,
}

/// What coordinators need to know of a campaign.
#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub plan: Plan,
    pub gate: Box<RawValue>,
    platforms: BTreeSet<Platform>,
    /// What its workers must offer for a loopback target to be the same app.
    host: Option<String>,
    wait_ms: u64,
    is_sealed: bool,
    trace: String,
}

struct View {
    terms: Terms,
    /// At most a moment old.
    state: Mutex<State>,
    follow_up: tokio::sync::Mutex<FollowUp>,
}

/// An id goes into keys and paths.
pub fn check_id(id: &str) -> Result<&str, Status> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    (is_plain && (1..=64).contains(&id.len()))
        .then_some(id)
        .ok_or_else(|| Status::invalid_argument("a campaign's id has up to 64 letters, digits and hyphens"))
}

impl Scheduler {
    pub fn new(store: Arc<dyn Store>, artifacts: Artifacts, seal: Option<Seal>, retention: Option<Duration>) -> Self {
        let (views, workers, submitted, records_received) = Default::default();
        Self { store, artifacts, seal, retention, views, workers, submitted, records_received }
    }

    pub async fn submit(&self, request: SubmitRequest) -> Result<(), Status> {
        let campaign: Campaign = document::decode(&request.campaign)?;
        let (plan, id) = (&campaign.plan, check_id(&campaign.plan.id)?);
        if plan.agents > MAX_AGENTS || plan.personas.is_empty() || plan.duration_ms > MAX_DURATION.as_millis() as u64 {
            let limits = format!("a campaign needs a persona, and has at most {MAX_AGENTS} agents and 7 days");
            return Err(Status::invalid_argument(limits));
        }
        if plan.setting.environments.len() > MAX_ENVIRONMENTS {
            return Err(Status::invalid_argument(format!("a campaign has at most {MAX_ENVIRONMENTS} environments")));
        }
        if self.views.len() >= MAX_OPEN_CAMPAIGNS && !self.views.contains_key(id) {
            let limit = format!("{MAX_OPEN_CAMPAIGNS} campaigns are open already; cancel one, or try again later");
            return Err(Status::resource_exhausted(limit));
        }
        if campaign.has_secrets() && self.seal.is_none() {
            return Err(Seal::missing());
        }
        let seal = self.seal.as_ref().filter(|_| campaign.has_secrets());
        let gate: Gate = if request.gate.is_empty() { Gate::default() } else { document::decode(&request.gate)? };

        let terms = Terms {
            plan: plan.clone(),
            gate: serde_json::value::to_raw_value(&gate).expect("a gate is plain data"),
            platforms: campaign.platforms(),
            host: plan.target_is_loopback().then(|| host_offer(&campaign.host)),
            wait_ms: request.wait_ms,
            is_sealed: seal.is_some(),
            trace: trace::current(),
        };
        let opening = Opening {
            terms: document::encode(&terms),
            campaign: seal.map_or_else(|| request.campaign.clone(), |seal| seal.close(id, &request.campaign)),
            first_result: document::encode(&Record::Started { format: FORMAT, plan: Box::new(plan.clone()) }),
            work: campaign.assignments().map(|assignment| lane::work(&assignment, plan)).collect(),
        };
        let first = opening.first_result.clone();
        self.store.create(id, opening).await?;
        self.submitted.notify_one();
        if self.store.results(id, 0).await?.first() != Some(&first) {
            return Err(Status::already_exists(format!("another campaign has the id {id}")));
        }
        tracing::info!("campaign {id} has come in, with {} agents", plan.agents);
        Ok(())
    }

    pub async fn terms(&self, campaign: &str) -> Result<Terms, Status> {
        Ok(document::decode(&self.store.document(campaign, Document::Terms).await?)?)
    }

    pub async fn describe(&self, id: &str) -> Result<Description, Status> {
        let (terms, mut campaign) = (self.terms(id).await?, self.store.document(id, Document::Campaign).await?);
        if campaign.is_empty() {
            return Err(Status::not_found(format!("campaign {id} has ended")));
        }
        if terms.is_sealed {
            campaign = self.seal.as_ref().ok_or_else(Seal::missing)?.open(id, &campaign)?;
        }
        let elapsed_ms = self.store.campaign(id).await?.elapsed.unwrap_or_default().as_millis() as u64;
        Ok(Description { campaign, elapsed_ms, trace: terms.trace })
    }

    pub async fn exchange(&self, batch: Batch) -> Result<BatchReply, Status> {
        let is_misshapen = |document: &Bytes| document.len() > MAX_DOCUMENT_BYTES || document.contains(&b'\n');
        if batch.records.iter().chain(&batch.facts).any(is_misshapen) {
            return Err(Status::invalid_argument("a record or a fact is one line of at most 2 MiB"));
        }
        for record in &batch.records {
            document::decode::<Record>(record)?;
        }
        let (view, records) = (self.views.get(&batch.campaign).map(|view| Arc::clone(&view)), batch.records.len());
        let mut reply = self.store.exchange(batch).await?;
        self.records_received.fetch_add(records as u64, Ordering::Relaxed);
        if let Some(view) = view {
            for platform in view.terms.platforms.iter().copied() {
                reply.turns_ms.extend(self.turn_ms(&view, platform).map(|turn| (platform.to_string(), turn)));
            }
            reply.checks_waiting = view.total(Sort::Check).waiting;
        }
        Ok(reply)
    }

    pub async fn put_image(&self, campaign: &str, jpeg: Bytes) -> Result<(), Status> {
        if !self.views.contains_key(campaign) && !self.store.campaign(campaign).await?.is_open {
            return Err(Status::not_found(format!("campaign {campaign} has ended")));
        }
        self.artifacts.put_image(campaign, jpeg).await
    }

    pub async fn cancel(&self, campaign: &str) -> Result<(), Status> {
        let state = self.store.campaign(campaign).await?;
        Ok(self.store.close(campaign, ended(&state, Ending::Interrupted), None).await?)
    }

    /// The gauges are of the whole cluster, and the counter is of this coordinator.
    pub fn reading(&self, is_ready: bool) -> Reading {
        let backlogs: Vec<Backlog> = self.views.iter().flat_map(|view| view.state.lock().backlog).collect();
        let total = |part: fn(&Backlog) -> u32| backlogs.iter().map(part).map(u64::from).sum();
        let workers = self.workers.lock().clone();
        let gauges = vec![
            ("campaigns_open", "Campaigns that wait or run", self.views.len() as u64),
            ("assignments_waiting", "Assignments that no worker holds", total(|backlog| backlog.waiting)),
            ("assignments_leased", "Assignments that workers hold", total(|backlog| backlog.leased)),
            ("workers", "Workers that have reported lately", workers.len() as u64),
            ("slots", "The slots of those workers", workers.iter().map(|worker| u64::from(worker.slots)).sum()),
        ];
        let received = self.records_received.load(Ordering::Relaxed);
        let counters =
            vec![("records_received", "Records that this coordinator has taken, repeats included", received)];
        let demand =
            Platform::ALL.map(|platform| (platform, self.views.iter().map(|view| view.demand(platform)).sum()));
        Reading { is_ready, gauges, counters, demand: demand.to_vec() }
    }
}

fn ended(state: &State, ending: Ending) -> Bytes {
    document::encode(&Record::Ended { at_ms: state.elapsed.unwrap_or_default().as_millis() as u64, ending })
}
