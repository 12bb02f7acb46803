//! Telling a page that hangs from a browser that is busy, with a protocol that cannot say what a page is doing.

use std::collections::HashMap;
use std::pin::pin;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, getpgid};
use serde_json::json;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::time::{sleep, timeout};

use super::Bidi;
use crate::driver::Purpose;
use crate::driver::web::{Open, Shared, WATCH_INTERVAL};

/// On a grid only the clock can tell, and a page may have got just a part of a processor.
const GRID_FACTOR: u32 = 4;
/// The time is that of whichever page used most, so a short limit might be another page's load.
const SHORTEST: Duration = Duration::from_millis(1500);

impl Bidi {
    /// Returns once the tab has answered nothing while it, or on a grid the clock, has used the time.
    pub(super) async fn hang(&self, tab: &str, shared: &Shared, limit: Duration) {
        let limit = limit.max(SHORTEST);
        loop {
            let nothing = json!({"expression": "0", "target": {"context": tab}, "awaitPromise": false});
            let mut ping = pin!(self.link.call("script.evaluate", nothing));
            let (mut first, mut silence) = (None, Duration::ZERO);
            while timeout(WATCH_INTERVAL, &mut ping).await.is_err() {
                let has_hung = match self.page_times() {
                    Some(now) => {
                        let first = first.get_or_insert_with(|| now.clone());
                        now.iter().any(|(pid, used)| {
                            first.get(pid).is_some_and(|before| used.saturating_sub(*before) > limit)
                        })
                    }
                    None => {
                        let asked = Instant::now();
                        let is_prompt = self.link.call("browser.getUserContexts", json!({})).await.is_ok()
                            && asked.elapsed() < WATCH_INTERVAL * 2;
                        silence += if is_prompt { WATCH_INTERVAL } else { Duration::ZERO };
                        silence > limit * GRID_FACTOR
                    }
                };
                // A browser may keep commands waiting until the server has sent the next page.
                let is_waiting = |open: &Open| open.reply.purpose == Purpose::Page;
                if self.local.is_none() && shared.state.lock().requests.values().any(is_waiting) {
                    silence = Duration::ZERO;
                } else if has_hung {
                    return;
                }
            }
            sleep(WATCH_INTERVAL).await;
        }
    }

    /// The processor time of each process of a local browser but its main one.
    fn page_times(&self) -> Option<HashMap<u32, Duration>> {
        let (group, main) = (self.local.as_ref()?.0.group(), self.session.capability("moz:processID"));
        let mut system = System::new();
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            true,
            ProcessRefreshKind::nothing().without_tasks().with_cpu(),
        );
        let times = system
            .processes()
            .iter()
            .map(|(pid, process)| (pid.as_u32(), Duration::from_millis(process.accumulated_cpu_time())));
        Some(times.filter(|(pid, _)| main != *pid && getpgid(Some(Pid::from_raw(*pid as i32))) == Ok(group)).collect())
    }
}
