//! What happens to campaigns with nobody calling: follow-up work, the end, and the archive.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use throng_proto::{Batch, Bytes, document, trace};
use throng_shared::environment::Platform;
use throng_shared::record::{Ending, Notice, Record};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tonic::{Code, Status};
use tracing::Instrument;

use super::{Scheduler, View, ended};
use crate::store::{Backlog, QUEUES, State, StoreError};

const SURVEY_INTERVAL: Duration = Duration::from_millis(500);
const TEND_INTERVAL: Duration = Duration::from_millis(80);
const ARCHIVE_RETRY: Duration = Duration::from_secs(3);
/// A worker reports once a second.
const WORKER_SILENCE: Duration = Duration::from_secs(3);
/// How long a new campaign may go without a worker, or with busy ones, before it says so.
const NO_WORKER: Duration = Duration::from_secs(1);
const BUSY_WORKERS: Duration = Duration::from_secs(5);
/// Past its budget, a campaign with assignments outstanding ends once no result has come for this long.
const GRACE: Duration = Duration::from_millis(1500);
const LONGEST_OVERTIME: Duration = Duration::from_secs(60);
const IDLE: [Backlog; QUEUES] = [Backlog { waiting: 0, leased: 0 }; QUEUES];

/// One coordinator's attention to one campaign.
struct Tender {
    scheduler: Arc<Scheduler>,
    id: String,
    /// The length of the results log, and since when.
    latest: (u64, Instant),
    has_said_why_it_waits: bool,
}

impl Scheduler {
    /// Tends every campaign in the store until it is dropped, and says whether the store answers.
    pub async fn tend(self: Arc<Self>, artifacts_name: &str, is_healthy: &watch::Sender<bool>) {
        let (mut tenders, mut tended) = (JoinSet::new(), HashSet::new());
        loop {
            while let Some(Ok(id)) = tenders.try_join_next() {
                tended.remove(&id);
            }
            let surveyed = self.survey(artifacts_name).await;
            if *is_healthy.borrow() != surveyed.is_ok() {
                is_healthy.send_replace(surveyed.is_ok());
                match &surveyed {
                    Ok(_) => tracing::info!("the store is back"),
                    Err(error) => tracing::warn!("{error}; trying again"),
                }
            }
            for id in surveyed.unwrap_or_default().into_iter().filter(|id| tended.insert(id.clone())) {
                let (scheduler, latest) = (Arc::clone(&self), (0, Instant::now()));
                tenders.spawn(Tender { scheduler, id, latest, has_said_why_it_waits: false }.run());
            }
            tokio::time::timeout(SURVEY_INTERVAL, self.submitted.notified()).await.ok();
        }
    }

    async fn survey(&self, artifacts_name: &str) -> Result<Vec<String>, StoreError> {
        if !self.store.claim_artifacts(artifacts_name).await? {
            return Err(StoreError::Unavailable("its other coordinators use another artifact store".to_owned()));
        }
        let workers = self.store.workers().await?.into_iter();
        *self.workers.lock() = workers.filter_map(|(worker, age)| (age < WORKER_SILENCE).then_some(worker)).collect();
        self.store.campaigns().await
    }
}

impl Tender {
    async fn run(mut self) -> String {
        let (mut view, mut complaint) = (None, String::new());
        loop {
            let pause = match self.attend(&mut view).await {
                Ok(true) => TEND_INTERVAL,
                Ok(false) => break,
                Err(status) if status.code() == Code::NotFound => {
                    self.scheduler.store.expire(&self.id, self.scheduler.retention.unwrap_or_default()).await.ok();
                    break;
                }
                Err(status) if status.code() == Code::Unavailable => SURVEY_INTERVAL,
                Err(status) => {
                    if std::mem::replace(&mut complaint, status.code().to_string()) != complaint {
                        tracing::warn!("campaign {} stays in the store: {}", self.id, status.message());
                    }
                    ARCHIVE_RETRY
                }
            };
            tokio::time::sleep(pause).await;
        }
        self.scheduler.views.remove(&self.id);
        self.id
    }

    /// Does what is due, and says whether anything is left to do.
    async fn attend(&mut self, view: &mut Option<Arc<View>>) -> Result<bool, Status> {
        let scheduler = Arc::clone(&self.scheduler);
        let mut state = scheduler.store.campaign(&self.id).await?;
        let view = match view {
            Some(view) => view,
            None => {
                let (terms, follow_up) = (scheduler.terms(&self.id).await?, Default::default());
                view.insert(Arc::new(View { terms, state: Mutex::new(state), follow_up }))
            }
        };
        if !state.is_open {
            scheduler.views.remove(&self.id);
            let span = trace::under(&view.terms.trace, tracing::info_span!("archive", campaign = self.id));
            return self.archive(view, &state).instrument(span).await.map(|()| false);
        }

        *view.state.lock() = state;
        let results = state.results;
        view.follow_up.lock().await.catch_up(&*scheduler.store, &view.terms.plan, results).await?;
        if self.latest.0 != results || state.backlog == IDLE {
            // The queues count only as they are after all that these results call for has been offered.
            state = scheduler.store.campaign(&self.id).await?;
            *view.state.lock() = state;
        }
        scheduler.views.entry(self.id.clone()).or_insert_with(|| Arc::clone(view));
        if self.latest.0 != results {
            self.latest = (results, Instant::now());
        }

        let budget = Duration::from_millis(view.terms.plan.duration_ms);
        let is_overdue = |elapsed: Duration| {
            let is_quiet = self.latest.1.elapsed() > GRACE || elapsed > budget + LONGEST_OVERTIME;
            elapsed > budget + GRACE && is_quiet && !state.is_recovering
        };
        if view.follow_up.lock().await.lookout.has_seen_a_blocker {
            scheduler.store.close(&self.id, ended(&state, Ending::Blocked), None).await?;
        } else if state.backlog == IDLE {
            // A record that another coordinator stores meanwhile may call for more work, and keeps the campaign open.
            scheduler.store.close(&self.id, ended(&state, Ending::Completed), Some(results)).await?;
        } else if state.elapsed.is_some_and(is_overdue) {
            scheduler.store.close(&self.id, ended(&state, Ending::Completed), None).await?;
        } else if state.elapsed.is_none() {
            self.wait_for_a_worker(view, &state).await?;
        }
        Ok(true)
    }

    async fn wait_for_a_worker(&mut self, view: &View, state: &State) -> Result<(), Status> {
        let wait = Duration::from_millis(view.terms.wait_ms);
        let (reason, patience) = match view.unserved(self.scheduler.workers.lock().iter()) {
            None => ("every worker that could serve the campaign is busy".to_owned(), BUSY_WORKERS),
            Some(platform) => (no_worker(view, platform), NO_WORKER),
        };
        let is_over = state.age > wait.max(NO_WORKER) && !state.is_recovering;
        if !self.has_said_why_it_waits && (state.age > patience || is_over) {
            let reason = format!("{reason}; the campaign waits up to {}", humantime::format_duration(wait));
            let records: Vec<Bytes> = vec![document::encode(&Record::Notice(Notice::Waiting(reason)))];
            self.scheduler.store.exchange(Batch { campaign: self.id.clone(), records, ..Batch::default() }).await?;
            self.has_said_why_it_waits = true;
        }
        if is_over {
            self.scheduler.store.close(&self.id, ended(state, Ending::Interrupted), None).await?;
        }
        Ok(())
    }

    /// The store may forget a campaign only once its run folder is whole.
    async fn archive(&self, view: &View, state: &State) -> Result<(), Status> {
        let Scheduler { store, artifacts, retention, .. } = &*self.scheduler;
        artifacts.delete_parts(&self.id, view.terms.plan.setting.apk_parts).await;
        let Some(retention) = *retention else { return std::future::pending().await };
        let archived = artifacts.archive(&**store, &self.id, state.results, &view.terms.gate).await;
        // A bucket that is not found must not pass for a campaign that is gone.
        match archived.map_err(|status| Status::resource_exhausted(status.message()))? {
            0 => tracing::info!("campaign {} has ended and is archived", self.id),
            lost => tracing::warn!("campaign {} has ended and is archived without {lost} of its screenshots", self.id),
        }
        Ok(store.expire(&self.id, retention).await?)
    }
}

fn no_worker(view: &View, platform: Platform) -> String {
    match &view.terms.host {
        Some(host) => {
            format!("no worker offers {platform} and {host} (a worker on another host refuses a loopback target)")
        }
        None => format!("no worker offers {platform}"),
    }
}
