//! What the live page shows: the workers, the campaigns, and one campaign as its records stand now.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use throng_proto::{LEASE_TERM, document};
use tokio::sync::Mutex;
use tonic::Status;

use crate::report::{Gate, Ledger, html};
use crate::store::{State, Store};

/// A campaign that nobody has looked at for this long is read from its start the next time.
const FORGOTTEN: Duration = Duration::from_secs(60);

pub struct Board {
    store: Arc<dyn Store>,
    folds: Mutex<BTreeMap<String, Fold>>,
}

struct Fold {
    ledger: Arc<Ledger>,
    cursor: u64,
    looked_at: Instant,
}

#[derive(Serialize)]
struct Worker {
    name: String,
    offers: Vec<String>,
    slots: u32,
    running: u32,
    health: &'static str,
}

impl Board {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, folds: Mutex::default() }
    }

    /// Shows the chosen campaign, or else the latest.
    pub async fn render(&self, chosen: Option<String>) -> Result<String, Status> {
        let (campaigns, workers) = (self.store.campaigns().await?, self.workers().await?);
        let shown = match chosen.or_else(|| campaigns.last().cloned()) {
            Some(id) => Some(self.catch_up(&id).await?),
            None => None,
        };
        let render = move || {
            let campaign = shown.map(|(state, ledger)| {
                let report = ledger.report(&Gate::default());
                context! {
                    is_open => state.is_open,
                    elapsed_ms => state.elapsed.unwrap_or_default().as_millis() as u64,
                    budget_ms => ledger.plan().map_or(0, |plan| plan.duration_ms),
                    running => ledger.live().running,
                    waiting => state.backlog.iter().map(|backlog| backlog.waiting).sum::<u32>(),
                    whereabouts => Serde(ledger.whereabouts()),
                    map => Serde(html::map(&report)),
                    report => Serde(&report),
                }
            });
            let mut environment = html::environment()?;
            environment.add_template("board.html", include_str!("board.html"))?;
            let all = context! { campaign, campaigns => Serde(&campaigns), workers => Serde(&workers) };
            environment.get_template("board.html")?.render(all)
        };
        let rendered =
            tokio::task::spawn_blocking(render).await.map_err(|error| Status::internal(error.to_string()))?;
        rendered.map_err(|error| Status::internal(error.to_string()))
    }

    async fn workers(&self) -> Result<Vec<Worker>, Status> {
        let workers = self.store.workers().await?.into_iter().map(|(status, age)| Worker {
            health: match () {
                () if age > LEASE_TERM => "silent",
                () if status.overloaded => "overloaded",
                () => "well",
            },
            name: status.name,
            offers: status.offers,
            slots: status.slots,
            running: status.running,
        });
        Ok(workers.collect())
    }

    async fn catch_up(&self, campaign: &str) -> Result<(State, Arc<Ledger>), Status> {
        let state = self.store.campaign(campaign).await?;
        self.store.mark_watched(campaign).await?;
        let mut folds = self.folds.lock().await;
        folds.retain(|_, fold| fold.looked_at.elapsed() < FORGOTTEN);
        let looked_at = Instant::now();
        let fold =
            folds.entry(campaign.to_owned()).or_insert_with(|| Fold { ledger: Arc::default(), cursor: 0, looked_at });
        fold.looked_at = looked_at;
        while fold.cursor < state.results {
            let records = self.store.results(campaign, fold.cursor).await?;
            if records.is_empty() {
                break;
            }
            for record in records {
                Arc::make_mut(&mut fold.ledger).add(document::decode(&record)?);
                fold.cursor += 1;
            }
        }
        Ok((state, Arc::clone(&fold.ledger)))
    }
}
