//! Slows the crowd down when the app shows strain.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::driver::{Purpose, Reply};

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Replies are slow when they take this long on average, and several times as long as at their best.
const SLOW_SECONDS: f64 = 1.0;
const SLOW_FACTOR: f64 = 4.0;

#[derive(Default)]
pub struct Pacer(Mutex<State>);

#[derive(Default)]
struct State {
    /// What each agent waits before each step.
    delay: Duration,
    paused_until: Option<Instant>,
    raised_at: Option<Instant>,
    latency: Option<f64>,
    best_latency: Option<f64>,
}

impl Pacer {
    /// How long an agent should wait before its next step.
    pub fn delay(&self) -> Duration {
        let state = self.0.lock();
        state.delay + state.paused_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }

    /// Takes a reply into account, and says why if the crowd slows down for it.
    pub fn note(&self, reply: &Reply) -> Option<&'static str> {
        let mut state = self.0.lock();
        let is_refusal = reply.exchange.status == 429 || reply.exchange.status == 503 && reply.retry_after.is_some();
        if is_refusal {
            let until = Instant::now() + reply.retry_after.unwrap_or(Duration::from_secs(1)).min(LONGEST_PAUSE);
            state.paused_until = state.paused_until.max(Some(until));
            state.slow_down();
            return Some("the app asked for fewer requests");
        }
        // A browser that is behind makes every reply look slow.
        if reply.purpose == Purpose::Asset || crate::capacity::is_overloaded() {
            return None;
        }
        let seconds = reply.latency.as_secs_f64();
        // One slow page must not look like a slow server, so a single reply counts for little.
        let latency =
            state.latency.map_or(seconds, |average| 0.9 * average + 0.1 * seconds.min(3.0 * SLOW_SECONDS + average));
        let best = state.best_latency.map_or(latency, |best| best.min(latency));
        (state.latency, state.best_latency) = (Some(latency), Some(best));
        if latency > SLOW_SECONDS.max(SLOW_FACTOR * best) {
            state.slow_down();
            return Some("the app's replies grew slow");
        }
        state.delay = if state.delay < FIRST_DELAY / 10 { Duration::ZERO } else { state.delay.mul_f64(0.97) };
        None
    }
}

impl State {
    /// Many agents meet the same strain at once, and it counts once.
    fn slow_down(&mut self) {
        if self.raised_at.is_none_or(|raised| raised.elapsed() > Duration::from_secs(1)) {
            self.raised_at = Some(Instant::now());
            self.delay = (self.delay * 2).clamp(FIRST_DELAY, LONGEST_DELAY);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, milliseconds: u64) -> Reply {
        let mut reply = Reply { latency: Duration::from_millis(milliseconds), ..Reply::default() };
        reply.exchange.status = status;
        reply
    }

    #[test]
    fn rising_latency_slows_the_crowd_until_it_falls() {
        let pacer = Pacer::default();
        let feed = |milliseconds, times| (0..times).filter_map(|_| pacer.note(&reply(200, milliseconds))).count();
        assert_eq!(feed(20, 20) + feed(9000, 1) + feed(20, 20), 0);
        assert!(feed(2000, 20) > 0 && pacer.delay() >= FIRST_DELAY);
        feed(20, 200);
        assert_eq!(pacer.delay(), Duration::ZERO);
    }

    #[test]
    fn retry_after_pauses_the_crowd() {
        let pacer = Pacer::default();
        pacer.note(&Reply { retry_after: Some(Duration::from_secs(30)), ..reply(429, 1) });
        assert!(pacer.delay() > Duration::from_secs(20));
    }
}
