//! Waiting for a page by what it is doing, and telling a page that hangs from a machine that is busy.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use throng_shared::screen::Screen;
use tokio::time::timeout;

use super::visit::Visit;
use super::{Loading, State};
use crate::driver::{DriverError, Event, Look, Pace, Result};

/// Processor time that a script may use without a break. Wall time would blame the page for a busy machine.
const HANG: Duration = Duration::from_secs(3);
pub const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// How long the browser may take to act on a page's request for another page or tab.
const START_LIMIT: Duration = Duration::from_secs(1);
const SERVER_LIMIT: Duration = Duration::from_secs(20);
/// How long a parsed page may wait for its pictures, frames and late scripts.
const ASSET_LIMIT: Duration = Duration::from_secs(3);
/// A page that redirects more often than this in a row is given up on.
const MAX_LOADS: usize = 10;

#[derive(Deserialize)]
struct Observed {
    screen: Screen,
    unanswered: Vec<String>,
}

fn loading(state: &State) -> Loading {
    state.tabs.last().map_or(Loading::Idle, |tab| tab.loading)
}

impl Visit {
    /// Whether `holds` came true within `limit`.
    pub async fn until(&self, limit: Duration, holds: impl Fn(&State) -> bool) -> bool {
        let wait = async {
            loop {
                let changed = self.shared.changed.notified();
                let is_over = {
                    let state = self.shared.state.lock();
                    holds(&state) || state.is_broken
                };
                if is_over || !self.lease.browser.is_alive() {
                    return;
                }
                let _ = timeout(WATCH_INTERVAL, changed).await;
            }
        };
        timeout(limit, wait).await.is_ok()
    }

    /// Awaits a command of the agent's tab, unless the tab's script turns out to be in an endless loop.
    pub async fn watching<T>(&self, answer: impl Future<Output = Result<T>>) -> Result<T> {
        let (tab, context) = self.tab()?;
        let hang = async {
            tokio::time::sleep(WATCH_INTERVAL).await;
            let expects_hang = self.shared.state.lock().expects_hang;
            context.hang(&tab, if expects_hang { HANG / 6 } else { HANG }).await;
        };
        tokio::select! {
            biased;
            answer = answer => answer,
            () = hang => {
                let mut state = self.shared.state.lock();
                state.push(Event::Hang);
                state.is_broken = true;
                Err(DriverError::Broken)
            }
        }
    }

    /// Waits for any navigation that is under way.
    pub async fn loaded(&self) -> Result<()> {
        for _ in 0..MAX_LOADS {
            self.until(START_LIMIT, |state| state.expected_tabs == 0).await;
            self.shared.state.lock().expected_tabs = 0;
            let Ok((tab, context)) = self.tab() else { break };
            let stage = loading(&self.shared.state.lock());
            let limit = match stage {
                Loading::Idle => break,
                Loading::Requested => START_LIMIT,
                Loading::Started => SERVER_LIMIT,
                Loading::Parsed => ASSET_LIMIT,
            };
            let moves_on = async { Ok(self.until(limit, |state| loading(state) != stage).await) };
            if !self.watching(moves_on).await? {
                if stage == Loading::Started {
                    context.stop_loading(&tab).await;
                    self.shared.state.lock().push(Event::Unanswered);
                }
                self.shared.state.lock().set_loading(&tab, Loading::Idle);
            }
        }
        Ok(())
    }

    pub async fn settled_screen(&self, look: Look<'_>) -> Result<Screen> {
        let since = Instant::now();
        let mut failure = DriverError::Silent("a page that keeps loading others");
        for _ in 0..MAX_LOADS {
            self.loaded().await?;
            let (epoch, has_popup) = {
                let state = self.shared.state.lock();
                (state.epoch, state.tabs.len() > 1)
            };
            let request = json!({"patience": look.settle.then(|| self.patience()), "markers": look.markers, "symptoms": look.symptoms});
            let observed = self.evaluate_json::<Observed>(&format!("__throng.observe({request})")).await;
            self.loaded().await?;
            let lacks_parts =
                |state: &State| state.requests.values().any(|request| request.is_vital && request.sent_at > since);
            let was_lacking = look.settle && lacks_parts(&self.shared.state.lock());
            if was_lacking
                && since.elapsed() < ASSET_LIMIT
                && self.until(ASSET_LIMIT, |state| !lacks_parts(state)).await
            {
                continue;
            }
            match observed {
                Err(DriverError::Refused(what, why)) => failure = DriverError::Refused(what, why),
                Err(error) => return Err(error),
                Ok(_) if self.shared.state.lock().epoch != epoch => {}
                // A tab whose page was blocked or was a download stays empty.
                Ok(Observed { screen, .. })
                    if has_popup && !screen.url.starts_with("http") && screen.widgets.is_empty() =>
                {
                    let kept = self.shared.state.lock().tabs.len().saturating_sub(1).max(1);
                    self.close_tabs(kept).await;
                }
                Ok(Observed { screen, unanswered }) => {
                    self.note_unanswered(unanswered);
                    return Ok(screen);
                }
            }
        }
        Err(failure)
    }

    fn patience(&self) -> Value {
        let unanswered = self.pool.traffic.unanswered.lock();
        let endless: Vec<&String> = unanswered.iter().filter(|(_, times)| **times > 1).map(|(url, _)| url).collect();
        match self.pace {
            Pace::Hasty => json!({"hasty": true, "timer": 350, "timers": 700, "requests": 4000, "endless": endless}),
            Pace::Careful => {
                json!({"hasty": false, "timer": 600, "timers": 1200, "requests": 8000, "endless": endless})
            }
        }
    }

    fn note_unanswered(&self, addresses: Vec<String>) {
        for address in addresses {
            self.shared.state.lock().push(Event::Unanswered);
            let unanswered = &mut self.pool.traffic.unanswered.lock();
            if unanswered.len() < 100 || unanswered.contains_key(&address) {
                *unanswered.entry(address).or_default() += 1;
            }
        }
    }
}
