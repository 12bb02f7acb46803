//! The client's side of a campaign: submit it, and follow its records to the end, across breaks in the connection.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use tempfile::TempDir;
use throng_coordinator::report::{Gate, write_atomically};
use throng_coordinator::store::Store;
use throng_coordinator::{Artifacts, Coordinator, LivePage, Settings};
use throng_proto::access::{self, Client, Token};
use throng_proto::{Bytes, CampaignRef, ListRequest, Results, SubmitRequest, WatchRequest, document, retry, trace};
use throng_shared::campaign::{Campaign, Plan};
use throng_worker::{Machine, Worker};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status, Streaming};

/// How long a campaign waits for its first worker, and a client for a coordinator that has gone.
const DEFAULT_WAIT: Duration = Duration::from_secs(300);
/// Once the budget has run out, a client waits only this long.
const LATE_WAIT: Duration = Duration::from_secs(30);
/// How long a single call is tried, which is enough for a coordinator to give way to another.
const CALL_PATIENCE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);

/// A coordinator and the client for it. Those started here run until this is dropped.
pub struct Service {
    pub client: Client,
    pub wait: Duration,
    /// What a coordinator in this process keeps.
    pub local: Option<(Arc<dyn Store>, Artifacts)>,
    address: String,
    tasks: JoinSet<()>,
    stop_worker: CancellationToken,
    _scratch: Option<TempDir>,
}

/// How far to follow a campaign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    /// An interruption cancels the campaign.
    EndOrCancel,
    /// An interruption leaves it running.
    EndOrDetach,
    Now,
}

impl Service {
    /// The real coordinator and a real worker, talking gRPC over loopback.
    pub async fn local(slots: u32, machine: Machine) -> anyhow::Result<Self> {
        // Other users of this machine can reach the port too.
        let token = Token::new(&format!("{:032x}", rand::random::<u128>()))?;
        let scratch = tempfile::Builder::new().prefix("throng-artifacts-").tempdir()?;
        // The coordinator would blame a flag that a local run does not have.
        write_atomically(&scratch.path().join("room"), b"There is room.").context("cannot use the temporary folder")?;
        let coordinator =
            Coordinator::bind(Settings::local(token.clone(), Artifacts::scratch(scratch.path())?)).await?;
        let mut service = Self::at(&coordinator.address().to_string(), token)?;
        (service.local, service._scratch) = (Some((coordinator.store(), coordinator.artifacts())), Some(scratch));
        let (worker, stop) = (Worker::new(service.client.clone(), slots, machine), service.stop_worker.clone());
        service.tasks.spawn(async move { drop(coordinator.serve(CancellationToken::new()).await) });
        service.tasks.spawn(async move { drop(worker.run(stop).await) });
        Ok(service)
    }

    /// Serves the live page of a coordinator in this process, and gives its link.
    pub async fn serve_live_page(&mut self) -> anyhow::Result<Option<String>> {
        let Some((store, artifacts)) = self.local.clone() else { return Ok(None) };
        let page = LivePage::bind(([127, 0, 0, 1], 0).into(), Token::default(), None, store, artifacts).await?;
        let link = page.link().to_owned();
        self.tasks.spawn(async move { drop(page.serve().await) });
        Ok(Some(link))
    }

    /// A coordinator in another process, which must be answering.
    pub async fn remote(address: &str) -> anyhow::Result<Self> {
        let service = Self::at(address, Token::from_environment()?)?;
        service.call(async |client| client.list(ListRequest::default()).await).await?;
        Ok(service)
    }

    fn at(address: &str, token: Token) -> anyhow::Result<Self> {
        Ok(Self {
            client: access::client(address, token)?,
            wait: DEFAULT_WAIT,
            local: None,
            address: address.to_owned(),
            tasks: JoinSet::new(),
            stop_worker: CancellationToken::new(),
            _scratch: None,
        })
    }

    fn failure(&self, status: &Status) -> anyhow::Error {
        let (address, why) = (&self.address, retry::explain(status));
        match retry::is_transient(status) {
            true => anyhow!(
                "the coordinator at {address} did not serve the call ({why}); check that `throng coordinator` runs there"
            ),
            false => anyhow!("{why}"),
        }
    }

    /// Makes a call, and again for a few seconds if it fails on its way.
    pub async fn call<T>(
        &self,
        call: impl AsyncFn(&mut Client) -> Result<tonic::Response<T>, Status>,
    ) -> anyhow::Result<T> {
        let (began, mut pauses) = (Instant::now(), retry::pauses());
        loop {
            match call(&mut self.client.clone()).await {
                Err(status) if retry::is_transient(&status) && began.elapsed() < CALL_PATIENCE => {
                    tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                }
                answer => return answer.map(tonic::Response::into_inner).map_err(|status| self.failure(&status)),
            }
        }
    }

    /// The campaign joins the trace of the current span.
    pub async fn submit(&self, campaign: &Campaign, gate: &Gate) -> anyhow::Result<()> {
        let (campaign, gate, parent) = (document::encode(campaign), document::encode(gate), trace::current().parse()?);
        let mut request = Request::new(SubmitRequest { campaign, gate, wait_ms: self.wait.as_millis() as u64 });
        request.metadata_mut().insert(trace::HEADER, parent);
        let (metadata, extensions, message) = request.into_parts();
        let request = || Request::from_parts(metadata.clone(), extensions.clone(), message.clone());
        self.call(async |client| client.submit(request()).await).await.map(drop)
    }

    pub async fn cancel(&self, campaign: &str) -> anyhow::Result<()> {
        self.call(async |client| client.cancel(CampaignRef { campaign: campaign.to_owned() }).await).await.map(drop)
    }

    /// Gives `on_records` each record once, in batches, and an empty batch a few times a second.
    /// The result says why the records broke off, if they did.
    pub async fn follow(
        &mut self,
        plan: &Plan,
        until: Until,
        interrupted: &CancellationToken,
        mut on_records: impl AsyncFnMut(&[Bytes]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut request = WatchRequest { campaign: plan.id.clone(), cursor: 0, so_far: until == Until::Now };
        let budget_ends = Instant::now() + Duration::from_millis(plan.duration_ms);
        let (mut stream, mut outage, mut is_cancelled) = (None, None, false);
        loop {
            let records = match self.next(&mut stream, &request).await {
                Ok(None) => return Ok(()),
                Ok(Some(results)) => {
                    (request.cursor, outage) = (results.cursor, None);
                    results.records
                }
                Err(status) => {
                    let (since, pauses) = outage.get_or_insert_with(|| (Instant::now(), retry::pauses()));
                    let patience = if Instant::now() > budget_ends { self.wait.min(LATE_WAIT) } else { self.wait };
                    if !retry::is_transient(&status) || since.elapsed() > patience {
                        return Err(self.failure(&status));
                    }
                    if stream.take().is_some() {
                        tracing::warn!("lost the coordinator ({}); trying again", retry::explain(&status));
                    }
                    tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                    Vec::new()
                }
            };
            let kept = on_records(&records).await;
            if until != Until::EndOrCancel && (kept.is_err() || interrupted.is_cancelled()) {
                return kept;
            }
            if kept.is_err() {
                self.cancel(&plan.id).await.ok();
                return kept;
            }
            if interrupted.is_cancelled() && !std::mem::replace(&mut is_cancelled, true) {
                // The local worker first hands in what it has.
                self.stop_worker.cancel();
                tokio::time::timeout(Duration::from_secs(2), self.tasks.join_next()).await.ok();
                self.cancel(&plan.id).await?;
            }
        }
    }

    /// The next results, which are empty after a short silence.
    async fn next(
        &mut self,
        stream: &mut Option<Streaming<Results>>,
        request: &WatchRequest,
    ) -> Result<Option<Results>, Status> {
        let stream = match stream {
            Some(stream) => stream,
            None => stream.insert(self.client.watch(request.clone()).await?.into_inner()),
        };
        let silence = Results { records: Vec::new(), cursor: request.cursor };
        tokio::time::timeout(TICK, stream.message()).await.unwrap_or(Ok(Some(silence)))
    }
}
