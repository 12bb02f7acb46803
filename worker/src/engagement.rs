//! A worker's part in one campaign: the assignments that it holds, and its exchange with the coordinator.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use throng_proto::access::Client;
use throng_proto::{Batch, Image, Lease, LeaseRef, document};
use throng_shared::campaign::{Assignment, Campaign};
use throng_shared::record::{AgentState, Notice, Progress, Record};
use tokio::task::JoinHandle;
use tonic::Status;

use crate::agent::Agent;
use crate::crowd::Crowd;
use crate::{check, host_name};

pub struct Engagement {
    crowd: Arc<Crowd>,
    held: Vec<Held>,
    facts_cursor: u64,
    /// Why this worker will not serve the campaign.
    refusal: Option<String>,
    /// Replays that restore the app's data, or that a person watches, take turns.
    turn: Arc<tokio::sync::Mutex<()>>,
}

struct Held {
    lease: LeaseRef,
    explores: bool,
    task: JoinHandle<()>,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Engagement {
    pub fn new(campaign: Campaign, elapsed: Duration, headed: bool) -> Self {
        let refusal = (campaign.plan.target_is_loopback() && campaign.host != host_name()).then(|| {
            format!(
                "{} is another app for the worker on {}; give an address that every worker can reach",
                campaign.plan.target,
                host_name()
            )
        });
        let crowd = Arc::new(Crowd::new(campaign, elapsed, headed));
        if let Some(reason) = &refusal {
            crowd.notice(reason, Notice::Refused(reason.clone()));
        }
        Self { crowd, held: Vec::new(), facts_cursor: 0, refusal, turn: Arc::default() }
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// Whether the campaign's time is so long over that nothing more can be delivered.
    pub fn is_stale(&self) -> bool {
        self.crowd.now_ms() > self.crowd.plan.duration_ms + 60_000
    }

    /// How many explorers and how many checkers are at work.
    pub fn load(&self) -> (u32, u32) {
        let explorers = self.held.iter().filter(|held| held.explores).count();
        (explorers as u32, (self.held.len() - explorers) as u32)
    }

    pub fn start(&mut self, lease: Lease) -> Result<(), Status> {
        let (id, crowd) = (lease.id.unwrap_or_default(), Arc::clone(&self.crowd));
        if self.is_refused() {
            crowd.outbox.unsent.lock().released.push_back(id);
            return Ok(());
        }
        let assignment = document::decode(&lease.assignment)?;
        let explores = matches!(assignment, Assignment::Explore { .. });
        let task = match assignment {
            // An agent whose turn comes too late has nothing to report, unless it was at work on a worker that was lost.
            Assignment::Explore { agent } if crowd.until(crowd.plan.exploration_ms()).is_zero() => {
                let (at_ms, (tally, environment)) = (crowd.now_ms(), Default::default());
                let progress = Progress {
                    agent,
                    attempt: id.attempt,
                    at_ms,
                    started_ms: at_ms,
                    state: AgentState::Finished,
                    tally,
                    environment,
                    screen: None,
                    glimpse: None,
                };
                (lease.steps_taken > 0).then(|| crowd.outbox.record(&Record::Progress(Box::new(progress))));
                tokio::spawn(async {})
            }
            Assignment::Explore { agent } => {
                tokio::spawn(Agent::new(crowd, agent, id.attempt, lease.steps_taken).run())
            }
            Assignment::Confirm { round, finding } => tokio::spawn(check::confirm(crowd, round, *finding)),
            Assignment::Recheck(recheck) => {
                let takes_turns = crowd.is_headed() || crowd.plan.agents == 0 && crowd.scope.config.reset.is_some();
                let turn = if takes_turns { Arc::clone(&self.turn) } else { Arc::default() };
                tokio::spawn(async move {
                    let _turn = turn.lock().await;
                    check::recheck(crowd, *recheck).await;
                })
            }
        };
        self.held.push(Held { lease: id, explores, task });
        Ok(())
    }

    /// Gives every assignment back, so that another worker can take it at once.
    pub fn resign(&mut self) {
        self.crowd.outbox.unsent.lock().released.extend(self.held.drain(..).map(|held| held.lease.clone()));
    }

    /// Sends what is in the outbox and applies the reply. Says whether the campaign goes on.
    pub async fn exchange(&mut self, client: &mut Client) -> Result<bool, Status> {
        let outbox = Arc::clone(&self.crowd.outbox);
        let finished = self.held.extract_if(.., |held| held.task.is_finished());
        outbox.unsent.lock().completed.extend(finished.map(|held| held.lease.clone()));

        // The batch is fixed first, so every picture that it names is stored before it is.
        let (batch, images) = {
            let unsent = outbox.unsent.lock();
            let records: Vec<_> = unsent.records.iter().take(document::fitting(&unsent.records)).cloned().collect();
            // An assignment is complete only when all that it found has been delivered.
            let (done, waiting) = if records.len() == unsent.records.len() {
                (unsent.completed.len(), 0)
            } else {
                (0, unsent.completed.len())
            };
            let batch = Batch {
                campaign: self.crowd.plan.id.clone(),
                facts: unsent.facts.iter().take(document::fitting(&unsent.facts)).cloned().collect(),
                facts_cursor: self.facts_cursor,
                held: self
                    .held
                    .iter()
                    .map(|held| &held.lease)
                    .chain(unsent.completed.iter().take(waiting))
                    .cloned()
                    .collect(),
                completed: unsent.completed.iter().take(done).cloned().collect(),
                released: unsent.released.iter().cloned().collect(),
                records,
            };
            (batch, unsent.images.clone())
        };
        for jpeg in images {
            match client.put_image(Image { jpeg }).await {
                Err(status) if status.code() == tonic::Code::ResourceExhausted => {
                    tracing::warn!("{}", status.message())
                }
                other => drop(other?),
            }
            outbox.unsent.lock().images.pop_front();
        }
        let sent = (batch.records.len(), batch.facts.clone(), batch.completed.len(), batch.released.len());
        let reply = client.exchange(batch).await?.into_inner();
        {
            let mut unsent = outbox.unsent.lock();
            unsent.records.drain(..sent.0);
            unsent.facts.drain(..sent.1.len());
            unsent.completed.drain(..sent.2);
            unsent.released.drain(..sent.3);
        }

        self.held.retain(|held| !reply.lost.contains(&held.lease));
        self.facts_cursor = reply.facts_cursor;
        self.crowd.turn_ms.store(reply.turn_ms.unwrap_or(u64::MAX), Ordering::Relaxed);
        self.crowd.checks_waiting.store(reply.checks_waiting, Ordering::Relaxed);
        let own: std::collections::HashSet<_> = sent.1.iter().map(|fact| &fact[..]).collect();
        for fact in &reply.facts {
            self.crowd.hear(fact, own.contains(&fact[..]))?;
        }
        Ok(!reply.ended)
    }
}
