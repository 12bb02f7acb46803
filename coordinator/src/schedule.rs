//! The life of a campaign: planned, leased out, followed up and ended.

use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use throng_proto::{Batch, BatchReply, Bytes, Lease, LeaseRequest, document};
use throng_shared::campaign::{Assignment, Campaign, MAX_AGENTS, MAX_DURATION, Plan};
use throng_shared::record::{Ending, FORMAT, Record};
use tokio::sync::Mutex;
use tonic::Status;

use crate::follow_up::FollowUp;
use crate::store::{Log, Queue, Store};

/// A worker that is silent for this long has lost its assignments.
const LEASE_TERM: Duration = Duration::from_secs(6);
/// How long after the budget the last batches may take.
const GRACE: Duration = Duration::from_millis(1500);
/// How long a client can still fetch the results of an ended campaign.
const RETENTION: Duration = Duration::from_secs(3600);

pub struct Scheduler {
    pub store: Arc<dyn Store>,
    /// A cache of what the store says about each open campaign.
    views: DashMap<String, Arc<View>>,
}

struct View {
    plan: Plan,
    follow_up: Mutex<FollowUp>,
}

fn queued(assignment: &Assignment) -> (Queue, String, Bytes) {
    let queue = if matches!(assignment, Assignment::Explore { .. }) { Queue::Explore } else { Queue::Check };
    (queue, assignment.id(), document::encode(assignment))
}

impl Scheduler {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, views: DashMap::new() }
    }

    pub async fn submit(&self, encoded: Bytes) -> Result<(), Status> {
        let Campaign { plan, rechecks, .. } = document::decode(&encoded)?;
        if plan.agents > MAX_AGENTS || plan.personas.is_empty() || plan.duration_ms > MAX_DURATION.as_millis() as u64 {
            let limits = format!("a campaign needs a persona, and has at most {MAX_AGENTS} agents and 7 days");
            return Err(Status::invalid_argument(limits));
        }
        let explorers = (0..plan.agents).map(|agent| Assignment::Explore { agent });
        let rechecks = rechecks.into_iter().map(|recheck| Assignment::Recheck(Box::new(recheck)));
        let work = explorers.chain(rechecks).map(|assignment| queued(&assignment)).collect();
        let id = plan.id.clone();
        let started = document::encode(&Record::Started { format: FORMAT, plan: Box::new(plan) });
        Ok(self.store.create(&id, encoded, started, work).await?)
    }

    pub async fn lease(&self, request: LeaseRequest) -> Result<Vec<Lease>, Status> {
        let mut room = [request.explorers, request.checkers];
        let mut leases = Vec::new();
        for campaign in self.store.open_campaigns().await? {
            let Some(view) = self.advance(&campaign).await?.filter(|_| !request.refused.contains(&campaign)) else {
                continue;
            };
            for queue in [Queue::Explore, Queue::Check] {
                for (id, assignment) in self.store.lease(&campaign, queue, room[queue as usize], LEASE_TERM).await? {
                    room[queue as usize] -= 1;
                    let steps_taken = match document::decode(&assignment)? {
                        Assignment::Explore { agent } => view.follow_up.lock().await.steps_taken(agent),
                        _ => 0,
                    };
                    leases.push(Lease { campaign: campaign.clone(), id: Some(id), assignment, steps_taken });
                }
            }
        }
        Ok(leases)
    }

    pub async fn exchange(&self, batch: Batch) -> Result<BatchReply, Status> {
        let campaign = &batch.campaign;
        for record in &batch.records {
            document::decode::<Record>(record)?;
        }
        self.store.append(campaign, Log::Results, batch.records).await?;
        // Follow-up work is queued before the assignment that led to it ends, or the campaign would look finished.
        let Some(view) = self.advance(campaign).await? else {
            return Ok(BatchReply { ended: true, ..BatchReply::default() });
        };
        self.store.append(campaign, Log::Map, batch.facts).await?;
        self.store.complete(campaign, batch.completed).await?;
        self.store.renew(campaign, batch.released, Duration::ZERO).await?;
        let lost = self.store.renew(campaign, batch.held, LEASE_TERM).await?;

        let facts = self.store.read(campaign, Log::Map, batch.facts_cursor).await?;
        let explorers = self.store.backlog(campaign, Queue::Explore).await?;
        let turn_ms = (explorers.waiting > 0)
            .then(|| view.plan.exploration_ms() / u64::from(view.plan.agents.div_ceil(explorers.leased.max(1))));
        let checks_waiting = self.store.backlog(campaign, Queue::Check).await?.waiting;
        let facts_cursor = batch.facts_cursor + facts.len() as u64;
        Ok(BatchReply { facts, facts_cursor, lost, ended: false, turn_ms, checks_waiting })
    }

    pub async fn end(&self, campaign: &str, ending: Ending) -> Result<(), Status> {
        let at_ms = self.store.campaign(campaign).await?.age.as_millis() as u64;
        self.store.close(campaign, document::encode(&Record::Ended { at_ms, ending }), RETENTION).await?;
        self.views.remove(campaign);
        Ok(())
    }

    /// Brings a campaign up to date, and says whether it is still open.
    pub async fn is_running(&self, campaign: &str) -> Result<bool, Status> {
        Ok(self.advance(campaign).await?.is_some())
    }

    /// Queues the work that new results call for, and ends the campaign when nothing is left or time is up.
    async fn advance(&self, campaign: &str) -> Result<Option<Arc<View>>, Status> {
        let stored = self.store.campaign(campaign).await?;
        if !stored.is_open {
            return Ok(None);
        }
        let view = self.views.entry(campaign.to_owned()).or_try_insert_with(|| {
            let plan = document::decode::<Campaign>(&stored.document)?.plan;
            Ok::<_, Status>(Arc::new(View { plan, follow_up: Mutex::default() }))
        });
        let view = Arc::clone(&*view?);

        let mut follow_up = view.follow_up.lock().await;
        loop {
            let records = self.store.read(campaign, Log::Results, follow_up.cursor).await?;
            if records.is_empty() {
                break;
            }
            for record in records {
                if let Some(assignment) = follow_up.read(document::decode(&record)?) {
                    let (queue, id, document) = queued(&assignment);
                    self.store.offer(campaign, queue, id, document).await?;
                }
                follow_up.cursor += 1;
            }
        }
        let mut is_done = true;
        for queue in [Queue::Explore, Queue::Check] {
            is_done &= self.store.backlog(campaign, queue).await? == Default::default();
        }
        drop(follow_up);

        if is_done || stored.age > Duration::from_millis(view.plan.duration_ms) + GRACE {
            self.end(campaign, Ending::Completed).await?;
            return Ok(None);
        }
        Ok(Some(view))
    }
}
