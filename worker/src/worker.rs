//! The worker's loop: lease what there is room for, and give each campaign its own exchange.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_proto::access::Client;
use throng_proto::{Batch, CampaignRef, Lease, LeaseRequest, WorkerStatus, document, host_offer, retry};
use throng_shared::record::{Notice, Record};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::engagement::{BEAT, Engagement};
use crate::{host_name, is_overloaded};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stopping worker tries to hand in what it has.
const DRAIN: Duration = Duration::from_secs(10);
/// Replays run beside the explorers, in this many further contexts and in any that explorers leave free.
const CHECKERS: u32 = 5;
const MAX_CHECKERS: u32 = 14;
const MAX_REFUSED: usize = 256;

pub struct Worker {
    client: Client,
    headed: bool,
    status: watch::Sender<WorkerStatus>,
    reported: Option<Instant>,
    engagements: BTreeMap<String, Arc<Engagement>>,
    exchanges: JoinSet<(String, Result<(), Status>)>,
    /// The latest campaigns that it could not serve.
    refused: VecDeque<String>,
}

impl Worker {
    pub fn new(client: Client, slots: u32, headed: bool) -> Self {
        let status = watch::Sender::new(WorkerStatus {
            name: format!("{}/{}", host_name(), std::process::id()),
            offers: vec!["chromium".to_owned(), host_offer(&host_name())],
            slots,
            ..WorkerStatus::default()
        });
        let (reported, engagements, exchanges, refused) = Default::default();
        Self { client, headed, status, reported, engagements, exchanges, refused }
    }

    /// What the worker tells the coordinator of itself.
    pub fn status(&self) -> watch::Receiver<WorkerStatus> {
        self.status.subscribe()
    }

    /// Works until it is told to stop, and then delivers what it has. A refused token or version ends it early.
    pub async fn run(mut self, stop: CancellationToken) -> Result<(), Status> {
        let (mut pause, mut pauses) = (Duration::ZERO, None);
        while stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_some() {
            pause = match self.beat(&stop).await {
                Ok(()) => {
                    if pauses.take().is_some() {
                        tracing::info!("the coordinator is back");
                    }
                    BEAT
                }
                Err(status) if retry::is_transient(&status) => {
                    let pauses = pauses.get_or_insert_with(|| {
                        tracing::warn!("no answer from the coordinator ({}); trying again", retry::explain(&status));
                        retry::pauses()
                    });
                    pauses.next().unwrap_or(BEAT)
                }
                Err(status) => return Err(status),
            };
        }
        self.engagements.values().for_each(|engagement| engagement.resign());
        if tokio::time::timeout(DRAIN, self.exchanges.join_all()).await.is_err() {
            tracing::warn!("some results could not be handed in; another worker will take over their assignments");
        }
        Ok(())
    }

    async fn beat(&mut self, stop: &CancellationToken) -> Result<(), Status> {
        while let Some(joined) = self.exchanges.try_join_next() {
            let (id, ended) = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            self.engagements.remove(&id);
            match ended {
                Ok(()) => tracing::info!("campaign {id} has ended"),
                Err(status) => self.refuse(id, Vec::new(), &status).await,
            }
        }

        let request = self.request();
        let reports = request.reports;
        let reply = self.client.lease(request).await?.into_inner();
        if reports {
            self.reported = Some(Instant::now());
        }
        if let Some(engagement) = reply.gives_way.and_then(|id| self.engagements.get(&id)) {
            engagement.give_way();
        }
        for leases in reply.leases.chunk_by(|one, other| one.campaign == other.campaign) {
            match self.take_on(leases, stop).await {
                // The leases lapse, and come round again.
                Err(status) if retry::is_transient(&status) || status.code() == Code::NotFound => {}
                Err(status) => self.refuse(leases[0].campaign.clone(), leases.to_vec(), &status).await,
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn request(&self) -> LeaseRequest {
        let loads = self.engagements.values().map(|engagement| engagement.load());
        let (explorers, checkers) = loads.fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
        let reports = self.reported.is_none_or(|reported| reported.elapsed() > REPORT_INTERVAL);
        self.status.send_modify(|status| {
            status.running = explorers;
            status.overloaded = if reports { is_overloaded() } else { status.overloaded };
        });
        let worker = self.status.borrow().clone();
        let free = worker.slots.saturating_sub(explorers);
        let room_for_checkers = if explorers == 0 { (CHECKERS + free).min(MAX_CHECKERS) } else { CHECKERS };
        let ids = |pick: fn(&Engagement) -> bool| {
            self.engagements.iter().filter(move |(_, engagement)| pick(engagement)).map(|(id, _)| id.clone())
        };
        LeaseRequest {
            // Taking a few at a time lets workers that poll together share a campaign.
            explorers: free.min(3.max(explorers)),
            checkers: room_for_checkers.saturating_sub(checkers),
            declined: ids(|engagement| !engagement.wants_more()).chain(self.refused.iter().cloned()).collect(),
            exploring: ids(|engagement| engagement.load().0 > 0).collect(),
            worker: Some(worker),
            reports,
        }
    }

    /// Starts some leases of one campaign.
    async fn take_on(&mut self, leases: &[Lease], stop: &CancellationToken) -> Result<(), Status> {
        let id = leases[0].campaign.clone();
        if !self.engagements.contains_key(&id) {
            let description = self.client.describe(CampaignRef { campaign: id.clone() }).await?.into_inner();
            let engagement = Arc::new(Engagement::new(description, self.headed)?);
            tracing::info!("joining campaign {id}");
            self.engagements.insert(id.clone(), Arc::clone(&engagement));
            let (id, client, stop) = (id.clone(), self.client.clone(), stop.clone());
            self.exchanges.spawn(async move { (id, engagement.run(client, stop).await) });
        }
        leases.iter().try_for_each(|lease| self.engagements[&id].start(lease.clone()))
    }

    /// Tells a campaign's client why this worker cannot serve it, and asks for no more of it.
    async fn refuse(&mut self, campaign: String, leases: Vec<Lease>, why: &Status) {
        tracing::warn!("cannot serve campaign {campaign}: {}", why.message());
        self.refused.truncate(MAX_REFUSED);
        self.refused.push_front(campaign.clone());
        let records = vec![document::encode(&Record::Notice(Notice::Refused(why.message().to_owned())))];
        let released = leases.into_iter().filter_map(|lease| lease.id).collect();
        self.client.exchange(Batch { campaign, records, released, ..Batch::default() }).await.ok();
    }
}
