//! The worker's loop: lease what there is room for, and give each campaign its own exchange.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_proto::access::Client;
use throng_proto::{Batch, CampaignRef, Lease, LeaseRequest, Room, WorkerStatus, document, host_offer, retry};
use throng_shared::campaign::Sort;
use throng_shared::environment::Platform;
use throng_shared::record::{Notice, Record};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::engagement::{BEAT, Engagement};
use crate::platform::Machine;
use crate::{host_name, is_overloaded};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stopping worker tries to hand in what it has.
const DRAIN: Duration = Duration::from_secs(10);
/// Replays run beside the explorers, in this many further contexts and in any that explorers leave free.
const CHECKERS: u32 = 5;
const MAX_CHECKERS: u32 = 14;
/// A worker with few devices holds more replays than it can run, so that it can take the gravest first.
const CHECKS_TO_CHOOSE_FROM: u32 = 16;
/// So many comparisons run beside explorers or first confirmations.
const COMPARERS: u32 = 3;
const MAX_REFUSED: usize = 256;

pub struct Worker {
    client: Client,
    machine: Machine,
    status: watch::Sender<WorkerStatus>,
    reported: Option<Instant>,
    engagements: BTreeMap<String, Arc<Engagement>>,
    exchanges: JoinSet<(String, Result<(), Status>)>,
    /// The latest campaigns that it could not serve.
    refused: VecDeque<String>,
}

impl Worker {
    pub fn new(client: Client, slots: u32, machine: Machine) -> Self {
        let status = watch::Sender::new(WorkerStatus {
            name: format!("{}/{}", host_name(), std::process::id()),
            slots,
            ..WorkerStatus::default()
        });
        let (reported, engagements, exchanges, refused) = Default::default();
        Self { client, machine, status, reported, engagements, exchanges, refused }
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

        self.shed();
        let request = self.request();
        let reports = request.reports;
        let reply = self.client.lease(request).await?.into_inner();
        if reports {
            self.reported = Some(Instant::now());
        }
        if let Some(engagement) = reply.gives_way.and_then(|id| self.engagements.get(&id)) {
            engagement.give_way(|_, sort| sort == Sort::Explore);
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

    /// How many assignments of a sort it holds on the platforms that `counts` picks.
    fn load(&self, sort: Sort, counts: impl Fn(Platform) -> bool) -> u32 {
        let all = self.engagements.values().flat_map(|engagement| engagement.load());
        all.filter(|held| held.1 == sort && counts(held.0)).count() as u32
    }

    /// Gives back what has lost its device, for any worker that has one.
    fn shed(&self) {
        for (platform, seats) in self.machine.capacities() {
            let Some(seats) = seats else { continue };
            for engagement in self.engagements.values() {
                let is_over =
                    || !engagement.is_past_exploring() && self.load(Sort::Explore, |own| own == platform) > seats;
                while is_over() && engagement.give_way(|own, sort| (own, sort) == (platform, Sort::Explore)) {}
                while seats == 0 && engagement.give_way(|own, sort| own == platform && sort != Sort::Explore) {}
            }
        }
    }

    fn room(&self, platform: Platform, seats: u32) -> Room {
        let [explorers, checkers, comparers] = Sort::ALL.map(|sort| self.load(sort, |own| own == platform));
        Room {
            explorers: seats.saturating_sub(explorers),
            checkers: (CHECKS_TO_CHOOSE_FROM / seats).max(seats).saturating_sub(checkers),
            comparers: seats.saturating_sub(explorers + checkers + comparers),
        }
    }

    fn request(&self) -> LeaseRequest {
        let offered: Vec<_> = self.machine.capacities().filter(|(_, seats)| *seats != Some(0)).collect();
        let explorers = self.load(Sort::Explore, |_| true);
        // Where seats are counted, they bound the replays that run.
        let [checkers, comparers] =
            [Sort::Check, Sort::Compare].map(|sort| self.load(sort, |own| offered.contains(&(own, None))));
        let reports = self.reported.is_none_or(|reported| reported.elapsed() > REPORT_INTERVAL);
        self.status.send_modify(|status| {
            status.running = explorers;
            status.overloaded = if reports { is_overloaded() } else { status.overloaded };
            status.offers =
                offered.iter().map(|(platform, _)| platform.to_string()).chain([host_offer(&host_name())]).collect();
            let room = |&(platform, seats): &(Platform, Option<u32>)| {
                Some((platform.to_string(), self.room(platform, seats?)))
            };
            status.rooms = offered.iter().filter_map(room).collect();
        });
        let worker = self.status.borrow().clone();
        let free = worker.slots.saturating_sub(explorers);
        let room_for_checkers = if explorers == 0 { (CHECKERS + free).min(MAX_CHECKERS) } else { CHECKERS };
        let room_for_comparers = if explorers + checkers == 0 { room_for_checkers } else { COMPARERS };
        let ids = |pick: fn(&Engagement) -> bool| {
            self.engagements.iter().filter(move |(_, engagement)| pick(engagement)).map(|(id, _)| id.clone())
        };
        LeaseRequest {
            // Taking a few at a time lets workers that poll together share a campaign.
            explorers: free.min(3.max(explorers)),
            checkers: room_for_checkers.saturating_sub(checkers),
            comparers: room_for_comparers.saturating_sub(comparers),
            declined: ids(|engagement| !engagement.wants_more()).chain(self.refused.iter().cloned()).collect(),
            exploring: ids(|engagement| engagement.load().iter().any(|held| held.1 == Sort::Explore)).collect(),
            worker: Some(worker),
            reports,
        }
    }

    /// Starts some leases of one campaign.
    async fn take_on(&mut self, leases: &[Lease], stop: &CancellationToken) -> Result<(), Status> {
        let id = leases[0].campaign.clone();
        if !self.engagements.contains_key(&id) {
            let description = self.client.describe(CampaignRef { campaign: id.clone() }).await?.into_inner();
            let engagement = Arc::new(Engagement::new(description, self.machine.clone(), self.client.clone())?);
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
