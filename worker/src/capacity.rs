//! How much work this machine can take.
//!
//! Drivers wait by the clock, so a machine that falls behind would make a sound app look broken. Explorers therefore
//! take their steps in turns, and fewer step at once while the browsers are slow to answer. Replays never wait.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::driver::chromium;

/// Left for the rest of the machine, and for pages that grow.
const MEMORY_RESERVE: u64 = 256 << 20;
/// More agents than this share a core without taking more steps, unless the app is slow.
const AGENTS_PER_CORE: usize = 16;
/// So many steps may be under way at once however slow the machine is.
const FEWEST_TURNS: usize = 12;
/// A browser with a processor to spare answers a trivial command in a millisecond.
const SLOW_ANSWER: Duration = Duration::from_millis(60);
pub const PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// How long after the last slow answer a queue of agents still counts as overload.
const OVERLOAD_MEMORY: Duration = Duration::from_secs(10);

fn free_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(limit)
}

/// How many agents the free memory holds.
pub fn slots_for_memory() -> u32 {
    (free_memory().saturating_sub(MEMORY_RESERVE) / chromium::memory_per_context()).clamp(1, 10_000) as u32
}

/// How many agents the memory holds and the processors keep busy, within the limits of the cgroup.
pub fn default_slots() -> u32 {
    let cores = std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
    slots_for_memory().min((cores * AGENTS_PER_CORE) as u32)
}

pub fn is_short_of_memory() -> bool {
    free_memory() < MEMORY_RESERVE
}

pub static TURNS: LazyLock<Turns> = LazyLock::new(Turns::default);

/// Whether agents are queueing because the browsers cannot keep up.
pub fn is_overloaded() -> bool {
    TURNS.is_overloaded()
}

pub struct Turns {
    free: Semaphore,
    state: Mutex<State>,
}

struct State {
    limit: usize,
    /// Turns under way that are not to be handed on, since the limit has fallen.
    excess: usize,
    adjusted: Instant,
    slowest: Duration,
    was_slow: Option<Instant>,
}

pub struct Turn<'a> {
    turns: &'a Turns,
    permit: Option<SemaphorePermit<'a>>,
}

impl Default for Turns {
    fn default() -> Self {
        let state =
            State { limit: FEWEST_TURNS, excess: 0, adjusted: Instant::now(), slowest: Duration::ZERO, was_slow: None };
        Self { free: Semaphore::new(FEWEST_TURNS), state: Mutex::new(state) }
    }
}

impl Turns {
    /// First come, first served.
    pub async fn take(&self) -> Turn<'_> {
        Turn { turns: self, permit: self.free.acquire().await.ok() }
    }

    /// Takes in how long a browser needed for a trivial command.
    pub fn note_answer(&self, delay: Duration) {
        let mut state = self.state.lock();
        state.slowest = state.slowest.max(delay);
        if state.adjusted.elapsed() >= PROBE_INTERVAL {
            state.adjusted = Instant::now();
            let is_slow = std::mem::take(&mut state.slowest) > SLOW_ANSWER;
            self.adjust(&mut state, is_slow);
        }
    }

    fn adjust(&self, state: &mut State, is_slow: bool) {
        if is_slow {
            let fewer = state.limit - (state.limit * 3 / 4).max(FEWEST_TURNS);
            state.limit -= fewer;
            state.excess += fewer - self.free.forget_permits(fewer);
            state.was_slow = Some(Instant::now());
        } else if self.free.available_permits() == 0 {
            let more = 1 + state.limit / 16;
            state.limit += more;
            self.free.add_permits(more);
        }
    }

    fn is_overloaded(&self) -> bool {
        let was_slow = self.state.lock().was_slow.is_some_and(|when| when.elapsed() < OVERLOAD_MEMORY);
        was_slow && self.free.available_permits() == 0
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.turns.state.lock();
        if let Some(permit) = self.permit.take_if(|_| state.excess > 0) {
            state.excess -= 1;
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn take_all(turns: &Turns) -> Vec<Turn<'_>> {
        std::iter::from_fn(|| turns.take().now_or_never()).collect()
    }

    #[test]
    fn more_step_at_once_while_answers_are_quick_and_fewer_once_they_are_slow() {
        let turns = Turns::default();
        let mut held = Vec::new();
        for _ in 0..20 {
            held.extend(take_all(&turns));
            turns.adjust(&mut turns.state.lock(), false);
        }
        held.extend(take_all(&turns));
        assert!(held.len() > 3 * FEWEST_TURNS && !turns.is_overloaded());

        (0..20).for_each(|_| turns.adjust(&mut turns.state.lock(), true));
        assert!(turns.is_overloaded());
        drop(held);
        assert_eq!(take_all(&turns).len(), FEWEST_TURNS);
    }
}
