//! Who gets a device or a session when there are too few for all.
//!
//! Explorers get up for replays: those of errors may take half of the seats, and the others a quarter.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::Provider;

/// Devices come without telling anyone.
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// An explorer that gets up must start over, so it keeps its seat this long at least.
const SHORTEST_STINT: Duration = Duration::from_secs(3);

/// What a seat is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// A replay of a crash, a hang or an error.
    Error,
    /// A replay of what may be no bug at all.
    Suspicion,
    Exploring,
    /// A replay of a confirmed bug in another environment.
    Comparison,
}

pub struct Seats {
    pub provider: Arc<dyn Provider>,
    state: Mutex<State>,
}

struct State {
    tickets: u64,
    /// By ticket, each with whether an explorer has got up for it.
    waiting: BTreeMap<u64, (Claim, bool)>,
    seated: BTreeMap<u64, Claim>,
    /// With fewer than four seats, a quarter of them is a share of the time.
    suspicions_due: Instant,
}

/// A place in the queue, and then a seat, until it is dropped.
pub struct Seat {
    seats: Arc<Seats>,
    ticket: u64,
    since: Instant,
}

impl State {
    /// Whether a replay goes before explorers.
    fn is_entitled(&self, claim: Claim, seats: u32) -> bool {
        let promised = self.waiting.values().filter(|(_, is_promised)| *is_promised).map(|(claim, _)| claim);
        let taken = self.seated.values().chain(promised).filter(|other| **other == claim).count() as u32;
        match claim {
            Claim::Error => taken < seats.div_ceil(2),
            Claim::Suspicion => taken < seats.div_ceil(4) && Instant::now() >= self.suspicions_due,
            Claim::Exploring | Claim::Comparison => false,
        }
    }

    fn next(&self, seats: u32) -> Option<u64> {
        let rank = |(ticket, (claim, is_promised)): &(&u64, &(Claim, bool))| {
            let goes_first = *is_promised || self.is_entitled(*claim, seats);
            (!goes_first, !goes_first && *claim != Claim::Exploring, *claim, **ticket)
        };
        self.waiting.iter().min_by_key(rank).map(|(ticket, _)| *ticket)
    }
}

impl Seats {
    pub fn new(provider: Arc<dyn Provider>) -> Arc<Self> {
        let (tickets, waiting, seated) = Default::default();
        Arc::new(Self {
            provider,
            state: Mutex::new(State { tickets, waiting, seated, suspicions_due: Instant::now() }),
        })
    }

    pub async fn take(self: &Arc<Self>, claim: Claim) -> Seat {
        let ticket = {
            let mut state = self.state.lock();
            state.tickets += 1;
            let ticket = state.tickets;
            state.waiting.insert(ticket, (claim, false));
            ticket
        };
        let mut seat = Seat { seats: Arc::clone(self), ticket, since: Instant::now() };
        while !self.admits(ticket, claim) {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        seat.since = Instant::now();
        seat
    }

    fn admits(&self, ticket: u64, claim: Claim) -> bool {
        let (seats, mut state) = (self.provider.seats(), self.state.lock());
        let is_next =
            seats.is_none_or(|seats| state.seated.len() < seats as usize && state.next(seats) == Some(ticket));
        if is_next {
            state.waiting.remove(&ticket);
            state.seated.insert(ticket, claim);
        }
        is_next
    }
}

impl Seat {
    pub fn held_for(&self) -> Duration {
        self.since.elapsed()
    }

    /// Whether an explorer must get up for a replay. Only one is told so for each replay.
    pub fn is_wanted(&self) -> bool {
        let Some(seats) = self.seats.provider.seats().filter(|_| self.held_for() > SHORTEST_STINT) else {
            return false;
        };
        let mut state = self.seats.state.lock();
        let is_full = state.seated.len() >= seats as usize;
        let unpromised = state.waiting.iter().filter(|(_, (_, is_promised))| is_full && !is_promised);
        let entitled = unpromised.filter(|(_, (claim, _))| state.is_entitled(*claim, seats));
        let Some((claim, ticket)) = entitled.map(|(ticket, (claim, _))| (*claim, *ticket)).min() else { return false };
        state.waiting.insert(ticket, (claim, true));
        true
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let (seats, mut state) = (self.seats.provider.seats().unwrap_or(u32::MAX).max(1), self.seats.state.lock());
        state.waiting.remove(&self.ticket);
        if state.seated.remove(&self.ticket) == Some(Claim::Suspicion) {
            state.suspicions_due = Instant::now() + self.held_for() * 4u32.saturating_sub(seats) / seats;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::{Pin, pin};
    use std::sync::atomic::{AtomicU32, Ordering};

    use futures::poll;

    use super::*;
    use crate::platform::{Source, Venue};

    /// Simulated devices, of which only the number matters.
    #[async_trait::async_trait]
    impl Provider for AtomicU32 {
        async fn check(&self) -> crate::driver::Result<String> {
            unreachable!()
        }

        fn seats(&self) -> Option<u32> {
            Some(self.load(Ordering::Relaxed))
        }

        fn source(self: Arc<Self>, _: Venue) -> Arc<dyn Source> {
            unreachable!()
        }
    }

    async fn waits(seat: Pin<&mut impl Future<Output = Seat>>) -> bool {
        poll!(seat).is_pending()
    }

    async fn after(time: Duration, seat: impl Future<Output = Seat>) -> Seat {
        let mut seat = tokio::time::timeout(Duration::from_secs(60), seat).await.expect("a seat is free");
        seat.since -= time;
        seat
    }

    #[tokio::test]
    async fn one_explorer_gets_up_for_an_error_and_sits_down_when_a_device_comes() {
        let devices = Arc::new(AtomicU32::new(2));
        let seats = Seats::new(Arc::clone(&devices) as _);
        let first = after(2 * SHORTEST_STINT, seats.take(Claim::Exploring)).await;
        let second = after(2 * SHORTEST_STINT, seats.take(Claim::Exploring)).await;
        let mut comparison = pin!(seats.take(Claim::Comparison));
        assert!(waits(comparison.as_mut()).await && !first.is_wanted());

        let mut replay = pin!(seats.take(Claim::Error));
        assert!(waits(replay.as_mut()).await && first.is_wanted() && !second.is_wanted());
        drop(first);
        let mut again = pin!(seats.take(Claim::Exploring));
        assert!(waits(again.as_mut()).await);
        let _replay = after(Duration::ZERO, replay).await;

        devices.store(3, Ordering::Relaxed);
        let _again = after(Duration::ZERO, again).await;
        assert!(waits(comparison).await);
    }

    #[tokio::test]
    async fn on_one_device_a_suspicion_leaves_explorers_three_times_what_it_took() {
        let seats = Seats::new(Arc::new(AtomicU32::new(1)));
        drop(after(Duration::from_secs(20), seats.take(Claim::Suspicion)).await);
        let explorer = after(2 * SHORTEST_STINT, seats.take(Claim::Exploring)).await;
        let mut next = pin!(seats.take(Claim::Suspicion));
        assert!(waits(next.as_mut()).await && !explorer.is_wanted());
        seats.state.lock().suspicions_due -= Duration::from_secs(61);
        assert!(explorer.is_wanted());
    }
}
