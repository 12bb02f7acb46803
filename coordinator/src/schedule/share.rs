//! Shares the workers among campaigns: whichever has the fewest assignments running gets the next.

use std::sync::Arc;

use throng_proto::{Lease, LeaseRequest, Leases, WorkerStatus, document};
use throng_shared::campaign::Assignment;
use tonic::Status;

use super::{Scheduler, View};
use crate::store::{Backlog, Queue};

/// One reply holds no more explorers than this, and no more checks, which carry their trails.
const MOST: [u32; 2] = [1000, 32];
/// How far a worker's idea of a campaign's clock may lag.
const CLOCK_LAG_MS: u64 = 500;

impl View {
    pub(super) fn backlog(&self, queue: Queue) -> Backlog {
        self.state.lock().backlog[queue as usize]
    }

    pub(super) fn suits(&self, worker: &WorkerStatus) -> bool {
        self.terms.needs.iter().all(|need| worker.offers.contains(need))
    }

    /// Its waiting explorers then only sign off, and need no slot.
    fn is_past_exploring(&self) -> bool {
        let elapsed_ms = self.state.lock().elapsed.unwrap_or_default().as_millis() as u64;
        elapsed_ms > self.terms.plan.exploration_ms() + CLOCK_LAG_MS
    }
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

impl Scheduler {
    pub async fn lease(&self, request: LeaseRequest) -> Result<Leases, Status> {
        let worker = request.worker.unwrap_or_default();
        let mut views: Vec<Arc<View>> = self.views.iter().map(|view| Arc::clone(&view)).collect();
        views.retain(|view| view.suits(&worker) && !request.declined.contains(&view.terms.plan.id));
        views.sort_by(|one, other| one.terms.plan.id.cmp(&other.terms.plan.id));
        if request.reports {
            self.store.report(worker).await?;
        }

        let shares = |queue: Queue, room: u32| {
            let backlogs: Vec<Backlog> = views.iter().map(|view| view.backlog(queue)).collect();
            divide(room.min(MOST[queue as usize]), &backlogs)
        };
        let (explorers, checkers) = (shares(Queue::Explore, request.explorers), shares(Queue::Check, request.checkers));
        let swap = if request.explorers == 0 { self.swap(&views, &request.exploring) } else { None };

        let mut reply = Leases::default();
        for (index, view) in views.iter().enumerate() {
            let gives_way = swap.filter(|(_, poor)| Arc::ptr_eq(poor, view)).map(|(rich, _)| rich);
            let explorers = match view.is_past_exploring() {
                true => view.backlog(Queue::Explore).waiting.min(MOST[0]),
                false => explorers[index] + u32::from(gives_way.is_some()),
            };
            if explorers + checkers[index] == 0 {
                continue;
            }
            let before = reply.leases.len();
            let granted = self.grant(view, [explorers, checkers[index]], &mut reply.leases).await;
            match (granted, gives_way) {
                (Ok(1..), Some(rich)) => {
                    let leased = &mut rich.state.lock().backlog[Queue::Explore as usize].leased;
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

    /// Adds leases of one campaign, and says how many of them explore.
    async fn grant(&self, view: &View, counts: [u32; 2], leases: &mut Vec<Lease>) -> Result<u32, Status> {
        let (campaign, mut explorers) = (&view.terms.plan.id, 0);
        let granted = self.store.lease(campaign, counts).await?;
        if granted.iter().any(|(id, _)| id.attempt > 1) {
            // An agent that has moved goes on from the steps that it has reported.
            let results = self.store.campaign(campaign).await?.results;
            view.follow_up.lock().await.catch_up(&*self.store, campaign, results).await?;
        }
        for (id, assignment) in granted {
            let (queue, steps_taken) = match document::decode(&assignment)? {
                Assignment::Explore { .. } if id.attempt == 1 => (Queue::Explore, 0),
                Assignment::Explore { agent } => (Queue::Explore, view.follow_up.lock().await.steps_taken(agent)),
                _ => (Queue::Check, 0),
            };
            explorers += u32::from(queue == Queue::Explore);
            let backlog = &mut view.state.lock().backlog[queue as usize];
            *backlog = Backlog { waiting: backlog.waiting.saturating_sub(1), leased: backlog.leased + 1 };
            leases.push(Lease { campaign: campaign.clone(), id: Some(id), assignment, steps_taken });
        }
        Ok(explorers)
    }

    /// On a full worker: a campaign with more than its share, and one with less that has nowhere else to go.
    fn swap<'a>(&self, views: &'a [Arc<View>], exploring: &[String]) -> Option<(&'a Arc<View>, &'a Arc<View>)> {
        let leased = |view: &&Arc<View>| view.backlog(Queue::Explore).leased;
        let is_starving = |view: &&Arc<View>| {
            view.backlog(Queue::Explore).waiting > 0 && !view.is_past_exploring() && self.free_slots(view) == 0
        };
        let poor = views.iter().filter(is_starving).min_by_key(leased)?;
        let rich = views.iter().filter(|view| exploring.contains(&view.terms.plan.id)).max_by_key(leased)?;
        (leased(&rich) >= leased(&poor) + 2).then_some((rich, poor))
    }

    fn free_slots(&self, view: &View) -> u32 {
        let workers = self.workers.lock();
        let free = workers.iter().filter(|worker| view.suits(worker));
        free.map(|worker| worker.slots.saturating_sub(worker.running)).fold(0, u32::saturating_add)
    }

    /// While agents wait for a slot: how long each may explore so that all get a turn.
    pub(super) fn turn_ms(&self, view: &View) -> Option<u64> {
        let (Backlog { waiting, leased }, plan) = (view.backlog(Queue::Explore), &view.terms.plan);
        let free = (waiting > 0).then(|| self.free_slots(view)).filter(|free| *free < waiting)?;
        Some(plan.exploration_ms() / u64::from(plan.agents.div_ceil((leased + free).max(1))))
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
