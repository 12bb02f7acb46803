//! A worker's part in one campaign: the assignments that it holds, and its exchange with the coordinator.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures::future::{BoxFuture, try_join_all};
use parking_lot::Mutex;
use throng_proto::access::Client;
use throng_proto::{Description, Image, LEASE_TERM, Lease, LeaseRef, document, retry, trace};
use throng_shared::campaign::{Assignment, Sort};
use throng_shared::environment::Platform;
use throng_shared::record::{AgentState, Progress, Record};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};
use tracing::Instrument;

use crate::agent::Agent;
use crate::check;
use crate::compare::compare;
use crate::crowd::Crowd;
use crate::platform::Machine;

pub const BEAT: Duration = Duration::from_millis(150);
const RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
/// How long past a campaign's budget the worker still tries to deliver.
const LONGEST_DELAY_MS: u64 = 3_600_000;
const IMAGES_AT_ONCE: usize = 8;

pub struct Engagement {
    crowd: Arc<Crowd>,
    trace: String,
    held: Mutex<Vec<Held>>,
    /// When the last acknowledged renewal was sent.
    renewed: Mutex<Instant>,
    /// Replays that restore the app's data, or that a person watches, take turns.
    turn: Arc<tokio::sync::Mutex<()>>,
}

struct Held {
    lease: LeaseRef,
    platform: Platform,
    sort: Sort,
    task: JoinHandle<()>,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Engagement {
    pub fn new(description: Description, machine: Machine, client: Client) -> Result<Self, Status> {
        let (campaign, elapsed) = (document::decode(&description.campaign)?, description.elapsed_ms);
        Ok(Self {
            crowd: Arc::new(Crowd::new(campaign, Duration::from_millis(elapsed), machine, Some(client))),
            trace: description.trace,
            held: Mutex::default(),
            renewed: Mutex::new(Instant::now()),
            turn: Arc::default(),
        })
    }

    /// The platform and the sort of each assignment that it holds.
    pub fn load(&self) -> Vec<(Platform, Sort)> {
        self.held.lock().iter().map(|held| (held.platform, held.sort)).collect()
    }

    /// While its own leases may have lapsed, a worker that asked for more would get those, and start them over.
    pub fn wants_more(&self) -> bool {
        self.renewed.lock().elapsed() < LEASE_TERM / 2 && !self.crowd.outbox.unsent.lock().is_full()
    }

    pub fn start(&self, lease: Lease) -> Result<(), Status> {
        let (id, crowd) = (lease.id.unwrap_or_default(), Arc::clone(&self.crowd));
        let assignment: Assignment = document::decode(&lease.assignment)?;
        let (platform, sort) = (assignment.platform(&crowd.plan), assignment.sort());
        let work: BoxFuture<'static, ()> = match assignment {
            // An agent whose turn comes too late has nothing to report, unless it was at work on a worker that was lost.
            Assignment::Explore { agent } if self.is_past_exploring() => {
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
                Box::pin(async {})
            }
            Assignment::Explore { agent } => Box::pin(Agent::new(crowd, agent, id.attempt, lease.steps_taken).run()),
            Assignment::Confirm { round, finding } => Box::pin(check::confirm(crowd, round, *finding)),
            Assignment::Compare { bug, finding, outfit } => Box::pin(compare(crowd, bug, *finding, outfit)),
            Assignment::Recheck(recheck) => {
                let takes_turns = crowd.is_headed() || crowd.plan.agents == 0 && crowd.scope.config.reset.is_some();
                let turn = if takes_turns { Arc::clone(&self.turn) } else { Arc::default() };
                Box::pin(async move {
                    let _turn = turn.lock().await;
                    check::recheck(crowd, *recheck).await;
                })
            }
        };
        let span = tracing::info_span!("assignment", id = id.assignment, attempt = id.attempt);
        let task = tokio::spawn(work.instrument(trace::under(&self.trace, span)));
        self.held.lock().push(Held { lease: id, platform, sort, task });
        Ok(())
    }

    /// Gives back the assignment of this kind that started last, and says whether there was one.
    pub fn give_way(&self, is_meant: impl Fn(Platform, Sort) -> bool) -> bool {
        let mut held = self.held.lock();
        let last = held.iter().rposition(|held| is_meant(held.platform, held.sort) && !held.task.is_finished());
        last.map(|last| self.crowd.outbox.unsent.lock().release(held.remove(last).lease.clone())).is_some()
    }

    /// Its explorers then only sign off.
    pub fn is_past_exploring(&self) -> bool {
        self.crowd.until(self.crowd.plan.exploration_ms()).is_zero()
    }

    /// Stops every assignment and gives it back, so that another worker can take it at once.
    pub fn resign(&self) {
        self.settle(true);
    }

    /// Ends the leases of finished assignments, and gives all others back if the worker `resigns`.
    fn settle(&self, resigns: bool) {
        let (mut held, mut unsent) = (self.held.lock(), self.crowd.outbox.unsent.lock());
        held.extract_if(.., |held| held.task.is_finished()).for_each(|held| unsent.complete(held.lease.clone()));
        if resigns || unsent.is_full() {
            held.drain(..).for_each(|held| unsent.release(held.lease.clone()));
        }
    }

    /// Goes on until the campaign has ended or, after `stop`, until everything has been handed in.
    pub async fn run(&self, client: Client, stop: CancellationToken) -> Result<(), Status> {
        tokio::select! {
            ended = self.keep_exchanging(client.clone(), stop) => ended,
            never = self.keep_uploading(client) => never,
        }
    }

    async fn keep_exchanging(&self, mut client: Client, stop: CancellationToken) -> Result<(), Status> {
        let (mut facts_cursor, mut pauses) = (0, retry::pauses());
        while self.crowd.now_ms() < self.crowd.plan.duration_ms + LONGEST_DELAY_MS {
            self.settle(stop.is_cancelled());
            if stop.is_cancelled() && self.crowd.outbox.unsent.lock().is_empty() {
                break;
            }
            let pause = match self.exchange(&mut client, &mut facts_cursor).await {
                Ok(Some(pause)) => {
                    pauses = retry::pauses();
                    pause
                }
                Err(status) if retry::is_transient(&status) => pauses.next().unwrap_or_default(),
                Err(status) if status.code() != Code::NotFound => return Err(status),
                _ => break,
            };
            sleep(pause).await;
        }
        Ok(())
    }

    /// Sends what is in the outbox and applies the reply. Gives the time until the next, if the campaign goes on.
    async fn exchange(&self, client: &mut Client, facts_cursor: &mut u64) -> Result<Option<Duration>, Status> {
        let (crowd, sent) = (&self.crowd, Instant::now());
        let mut batch = crowd.outbox.unsent.lock().batch();
        (batch.campaign, batch.facts_cursor) = (crowd.plan.id.clone(), *facts_cursor);
        let renews = self.renewed.lock().elapsed() > RENEWAL_INTERVAL;
        if renews {
            batch.held.extend(self.held.lock().iter().map(|held| held.lease.clone()));
        }
        let reply = client.exchange(batch.clone()).await?.into_inner();
        if reply.ended && !batch.records.is_empty() {
            tracing::info!("campaign {} ended before its last results had been handed in", batch.campaign);
        }
        crowd.outbox.unsent.lock().acknowledge(&batch);
        if renews {
            *self.renewed.lock() = sent;
        }

        self.held.lock().retain(|held| !reply.lost.contains(&held.lease));
        for (platform, turn_ms) in Platform::ALL.iter().zip(&crowd.turns_ms) {
            turn_ms.store(reply.turns_ms.get(&platform.to_string()).copied().unwrap_or(u64::MAX), Ordering::Relaxed);
        }
        crowd.checks_waiting.store(reply.checks_waiting, Ordering::Relaxed);
        crowd.is_watched.store(reply.watched, Ordering::Relaxed);
        *facts_cursor = reply.facts_cursor;
        let own: HashSet<&[u8]> = batch.facts.iter().map(|fact| &fact[..]).collect();
        for fact in &reply.facts {
            crowd.hear(fact, own.contains(&fact[..]))?;
        }
        let is_behind = reply.facts.len() >= document::PAGE;
        Ok((!reply.ended).then_some(if is_behind { Duration::ZERO } else { BEAT }))
    }

    /// Screenshots travel beside the exchange, so that a slow artifact store costs no lease and no finding.
    async fn keep_uploading(&self, client: Client) -> Result<(), Status> {
        let (unsent, mut has_complained) = (&self.crowd.outbox.unsent, false);
        loop {
            let images = unsent.lock().next_images(IMAGES_AT_ONCE);
            let uploads = images.into_iter().map(|jpeg| {
                let (mut client, campaign) = (client.clone(), self.crowd.plan.id.clone());
                async move { client.put_image(Image { campaign, jpeg }).await }
            });
            match try_join_all(uploads).await {
                Ok(stored) if stored.is_empty() => sleep(BEAT / 5).await,
                Ok(stored) => unsent.lock().acknowledge_images(stored.len()),
                Err(status) if retry::is_transient(&status) => sleep(2 * BEAT).await,
                Err(status) => {
                    if status.code() != Code::NotFound && !std::mem::replace(&mut has_complained, true) {
                        tracing::warn!("findings go ahead of their screenshots: {}", status.message());
                    }
                    unsent.lock().stop_waiting_for_images();
                    sleep(2 * BEAT).await;
                }
            }
        }
    }
}
