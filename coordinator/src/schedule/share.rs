//! Shares the workers among campaigns and their platforms: whichever has the fewest assignments running gets the next.

use std::sync::Arc;

use throng_proto::{Lease, LeaseRequest, Leases, Room, WorkerStatus, document};
use throng_shared::campaign::{Assignment, Sort};
use throng_shared::environment::Platform;
use tonic::Status;

use super::lane::Lane;
use super::{Scheduler, View};
use crate::store::{Backlog, QUEUES};

/// One reply holds no more of each sort than this. Replays carry their trails.
const MOST: [u32; 3] = [1000, 32, 8];
/// How far a worker's idea of a campaign's clock may lag.
const CLOCK_LAG_MS: u64 = 500;

impl View {
    fn backlog(&self, lane: Lane) -> Backlog {
        self.state.lock().backlog[lane.queue()]
    }

    pub(super) fn total(&self, sort: Sort) -> Backlog {
        let backlogs = Platform::ALL.map(|platform| self.backlog(Lane(platform, sort)));
        let sum = |part: fn(&Backlog) -> u32| backlogs.iter().map(part).sum();
        Backlog { waiting: sum(|backlog| backlog.waiting), leased: sum(|backlog| backlog.leased) }
    }

    /// A campaign needs a worker for each of its platforms from the start, though work for it may come only later.
    pub(super) fn demand(&self, platform: Platform) -> u32 {
        let backlogs = Sort::ALL.map(|sort| self.backlog(Lane(platform, sort)));
        let all: u32 = backlogs.iter().map(|backlog| backlog.waiting + backlog.leased).sum();
        all.max(self.terms.platforms.contains(&platform).into())
    }

    fn suits(&self, worker: &WorkerStatus, platform: Platform) -> bool {
        self.terms.host.iter().chain([&platform.to_string()]).all(|need| worker.offers.contains(need))
    }

    /// A platform of the campaign that none of these workers can serve.
    pub(super) fn unserved<'a>(&self, workers: impl Iterator<Item = &'a WorkerStatus> + Clone) -> Option<Platform> {
        self.terms
            .platforms
            .iter()
            .copied()
            .find(|platform| !workers.clone().any(|worker| self.suits(worker, *platform)))
    }

    fn elapsed_ms(&self) -> Option<u64> {
        self.state.lock().elapsed.map(|elapsed| elapsed.as_millis() as u64)
    }

    /// Its waiting explorers then only sign off, and need no slot.
    fn is_past_exploring(&self) -> bool {
        self.elapsed_ms().unwrap_or_default() > self.terms.plan.exploration_ms() + CLOCK_LAG_MS
    }

    /// What of a lane may be leased now. No comparison starts while a first confirmation waits for that platform.
    fn available(&self, lane: Lane) -> Backlog {
        let is_held_back = lane.1 == Sort::Compare && self.backlog(Lane(lane.0, Sort::Check)).waiting > 0;
        if is_held_back { Backlog::default() } else { self.backlog(lane) }
    }
}

/// How many more assignments a worker's devices or sessions leave room for in a lane.
fn room(worker: &WorkerStatus, Lane(platform, sort): Lane) -> u32 {
    let pick = |room: &Room| [room.explorers, room.checkers, room.comparers][sort as usize];
    worker.rooms.get(&platform.to_string()).map_or(u32::MAX, pick)
}

/// How many of `room` assignments each backlog gets. Of equals, the first goes first.
fn divide(room: u32, backlogs: &[Backlog]) -> Vec<u32> {
    let mut shares = vec![0; backlogs.len()];
    for _ in 0..room {
        let wanting = shares.iter_mut().zip(backlogs).filter(|(share, backlog)| **share < backlog.waiting);
        let Some((share, _)) = wanting.min_by_key(|(share, backlog)| **share + backlog.leased) else { break };
        *share += 1;
    }
    shares
}

/// How many assignments of each queue of each campaign go to a worker that has room for so many of each sort.
fn allot(views: &[Arc<View>], worker: &WorkerStatus, wanted: [u32; 3]) -> Vec<[u32; QUEUES]> {
    let mut counts = vec![[0; QUEUES]; views.len()];
    for sort in Sort::ALL {
        let (mut places, mut backlogs) = (Vec::new(), Vec::new());
        let wanted = wanted[sort as usize].min(MOST[sort as usize]);
        for lane in Platform::ALL.map(|platform| Lane(platform, sort)) {
            let backlog =
                |view: &Arc<View>| if view.suits(worker, lane.0) { view.available(lane) } else { Backlog::default() };
            let offered: Vec<Backlog> = views.iter().map(backlog).collect();
            // First the platform's room is shared, and then the worker's.
            let shares = divide(wanted.min(room(worker, lane)), &offered);
            for (index, waiting) in shares.into_iter().enumerate().filter(|(_, share)| *share > 0) {
                places.push((index, lane.queue()));
                backlogs.push(Backlog { waiting, ..offered[index] });
            }
        }
        for ((index, queue), share) in places.into_iter().zip(divide(wanted, &backlogs)) {
            counts[index][queue] = share;
        }
    }
    counts
}

impl Scheduler {
    pub async fn lease(&self, request: LeaseRequest) -> Result<Leases, Status> {
        let worker = request.worker.unwrap_or_default();
        let mut views: Vec<Arc<View>> = self.views.iter().map(|view| Arc::clone(&view)).collect();
        views.retain(|view| self.may_serve(view, &worker) && !request.declined.contains(&view.terms.plan.id));
        views.sort_by(|one, other| one.terms.plan.id.cmp(&other.terms.plan.id));
        if request.reports {
            self.store.report(worker.clone()).await?;
        }

        let counts = allot(&views, &worker, [request.explorers, request.checkers, request.comparers]);
        let swap = if request.explorers == 0 { self.swap(&views, &worker, &request.exploring) } else { None };
        let mut reply = Leases::default();
        for (view, mut counts) in views.iter().zip(counts) {
            let swap = swap.filter(|(_, poor, _)| Arc::ptr_eq(poor, view));
            if let Some((.., lane)) = swap {
                counts[lane.queue()] += 1;
            }
            if view.is_past_exploring() {
                for lane in Platform::ALL.map(|platform| Lane(platform, Sort::Explore)) {
                    counts[lane.queue()] = view.backlog(lane).waiting.min(MOST[0]);
                }
            }
            if counts == [0; QUEUES] {
                continue;
            }
            let before = reply.leases.len();
            match (self.grant(view, &counts, &mut reply.leases).await, swap) {
                (Ok(1..), Some((rich, ..))) => {
                    let lanes = Platform::ALL.map(|platform| Lane(platform, Sort::Explore));
                    let fullest = lanes.into_iter().max_by_key(|lane| rich.backlog(*lane).leased).unwrap_or(lanes[0]);
                    let leased = &mut rich.state.lock().backlog[fullest.queue()].leased;
                    *leased = leased.saturating_sub(1);
                    reply.gives_way = Some(rich.terms.plan.id.clone());
                }
                // One campaign's trouble is not another's. What it may have leased lapses.
                (Err(_), _) => reply.leases.truncate(before),
                _ => {}
            }
        }
        Ok(reply)
    }

    /// The first lease starts a campaign's clock, so it waits until each of its platforms has a worker.
    fn may_serve(&self, view: &View, worker: &WorkerStatus) -> bool {
        view.terms.platforms.iter().any(|platform| view.suits(worker, *platform))
            && (view.elapsed_ms().is_some() || view.unserved(self.workers.lock().iter().chain([worker])).is_none())
    }

    /// Adds leases of one campaign, and says how many of them explore.
    async fn grant(&self, view: &View, counts: &[u32], leases: &mut Vec<Lease>) -> Result<u32, Status> {
        let (plan, mut explorers) = (&view.terms.plan, 0);
        let granted = self.store.lease(&plan.id, counts).await?;
        if granted.iter().any(|(id, _)| id.attempt > 1) {
            // An agent that has moved goes on from the steps that it has reported.
            let results = self.store.campaign(&plan.id).await?.results;
            view.follow_up.lock().await.catch_up(&*self.store, plan, results).await?;
        }
        for (id, assignment) in granted {
            let decoded = document::decode(&assignment)?;
            let steps_taken = match decoded {
                Assignment::Explore { agent } if id.attempt > 1 => view.follow_up.lock().await.steps_taken(agent),
                _ => 0,
            };
            let lane = Lane::of(&decoded, plan);
            explorers += u32::from(lane.1 == Sort::Explore);
            let backlog = &mut view.state.lock().backlog[lane.queue()];
            *backlog = Backlog { waiting: backlog.waiting.saturating_sub(1), leased: backlog.leased + 1 };
            leases.push(Lease { campaign: plan.id.clone(), id: Some(id), assignment, steps_taken });
        }
        Ok(explorers)
    }

    /// On a full worker: a campaign with more than its share, and one with less whose lane has nowhere else to go.
    fn swap<'a>(
        &self,
        views: &'a [Arc<View>],
        worker: &WorkerStatus,
        exploring: &[String],
    ) -> Option<(&'a Arc<View>, &'a Arc<View>, Lane)> {
        let leased = |view: &View| view.total(Sort::Explore).leased;
        let starving = |view: &'a Arc<View>| {
            let is_starving = |lane: &Lane| {
                let can_go_here = view.suits(worker, lane.0) && room(worker, *lane) > 0;
                view.backlog(*lane).waiting > 0 && can_go_here && self.free_slots(view, lane.0) == 0
            };
            let lane = Platform::ALL.map(|platform| Lane(platform, Sort::Explore)).into_iter().find(is_starving)?;
            (!view.is_past_exploring()).then_some((view, lane))
        };
        let (poor, lane) = views.iter().filter_map(starving).min_by_key(|(view, _)| leased(view))?;
        let rich =
            views.iter().filter(|view| exploring.contains(&view.terms.plan.id)).max_by_key(|view| leased(view))?;
        (leased(rich) >= leased(poor) + 2).then_some((rich, poor, lane))
    }

    fn free_slots(&self, view: &View, platform: Platform) -> u32 {
        let free = |worker: &WorkerStatus| {
            worker.slots.saturating_sub(worker.running).min(room(worker, Lane(platform, Sort::Explore)))
        };
        self.workers.lock().iter().filter(|worker| view.suits(worker, platform)).map(free).fold(0, u32::saturating_add)
    }

    /// While agents wait for a slot: how long each may explore so that all get a turn. An agent's turn is over once it
    /// has had as much time as is left for each round of those who wait, so what replays take is taken from all alike.
    pub(super) fn turn_ms(&self, view: &View, platform: Platform) -> Option<u64> {
        let Backlog { waiting, leased } = view.backlog(Lane(platform, Sort::Explore));
        let free = (waiting > 0).then(|| self.free_slots(view, platform)).filter(|free| *free < waiting)?;
        let left_ms = view.terms.plan.exploration_ms().saturating_sub(view.elapsed_ms().unwrap_or_default());
        Some(left_ms / u64::from((waiting - free).div_ceil((leased + free).max(1))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_goes_to_the_campaigns_with_the_least_running_as_far_as_they_have_work() {
        let backlogs = [(100, 6), (100, 0), (1, 0), (0, 0)].map(|(waiting, leased)| Backlog { waiting, leased });
        assert_eq!(divide(5, &backlogs), [0, 4, 1, 0]);
        assert_eq!(divide(11, &backlogs), [2, 8, 1, 0]);
        assert_eq!(divide(999, &backlogs), [100, 100, 1, 0]);
    }
}
