//! The client's side of a campaign: submit it, and follow its records to the end.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use throng_coordinator::Coordinator;
use throng_coordinator::store::MemoryStore;
use throng_proto::access::{self, Client, Token};
use throng_proto::{Bytes, CampaignRef, SubmitRequest, WatchRequest, document};
use throng_shared::campaign::Campaign;
use throng_worker::Worker;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

/// A coordinator that has not ended a campaign this long after its budget has gone.
const OVERTIME: Duration = Duration::from_secs(4);
const TICK: Duration = Duration::from_millis(250);

/// A coordinator and the client for it. Those started here run until this is dropped.
pub struct Service {
    pub client: Client,
    address: String,
    tasks: JoinSet<()>,
    stop_worker: CancellationToken,
}

impl Service {
    /// The real coordinator and a real worker, talking gRPC over loopback.
    pub async fn local(images: &Path, slots: u32, headed: bool) -> anyhow::Result<Self> {
        // Other users of this machine can reach the port too.
        let token = Token::new(&format!("{:032x}", rand::random::<u128>()))?;
        let coordinator =
            Coordinator::bind(([127, 0, 0, 1], 0).into(), token.clone(), Arc::new(MemoryStore::default()), images)
                .await?;
        let mut service = Self::at(&coordinator.address().to_string(), token)?;
        let (worker, stop) = (Worker::new(service.client.clone(), slots, headed), service.stop_worker.clone());
        service.tasks.spawn(async move { drop(coordinator.serve().await) });
        service.tasks.spawn(async move { drop(worker.run(stop).await) });
        Ok(service)
    }

    /// A coordinator in another process, which must be answering.
    pub async fn remote(address: &str) -> anyhow::Result<Self> {
        let mut service = Self::at(address, Token::from_environment()?)?;
        match service.client.describe(CampaignRef::default()).await {
            Err(status) if status.code() != tonic::Code::NotFound => Err(service.unreachable(&status)),
            _ => Ok(service),
        }
    }

    fn at(address: &str, token: Token) -> anyhow::Result<Self> {
        Ok(Self {
            client: access::client(address, token)?,
            address: address.to_owned(),
            tasks: JoinSet::new(),
            stop_worker: CancellationToken::new(),
        })
    }

    fn unreachable(&self, status: &tonic::Status) -> anyhow::Error {
        anyhow!(
            "the coordinator at {} did not serve the call ({}); check that `throng coordinator` runs there",
            self.address,
            status.message()
        )
    }

    /// Runs a campaign. `on_records` gets each batch of records, and an empty one a few times a second.
    /// The result says why the records broke off, if they did.
    pub async fn follow(
        &mut self,
        campaign: &Campaign,
        interrupted: &CancellationToken,
        mut on_records: impl AsyncFnMut(&[Bytes], &mut Client) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let id = campaign.plan.id.clone();
        self.client
            .submit(SubmitRequest { campaign: document::encode(campaign) })
            .await
            .map_err(|status| self.unreachable(&status))?;
        let watch = self.client.watch(WatchRequest { campaign: id.clone(), cursor: 0 }).await;
        let mut stream = watch.map_err(|status| self.unreachable(&status))?.into_inner();
        let deadline = tokio::time::Instant::now() + Duration::from_millis(campaign.plan.duration_ms) + OVERTIME;
        let mut is_cancelled = false;
        let followed = loop {
            let records = match tokio::time::timeout(TICK, stream.message()).await {
                Ok(Ok(Some(results))) => results.records,
                Ok(Ok(None)) => return Ok(()),
                Ok(Err(status)) => break Err(self.unreachable(&status)),
                Err(silence) if tokio::time::Instant::now() > deadline => {
                    break Err(silence).context("the coordinator has gone silent");
                }
                Err(_) => Vec::new(),
            };
            if let Err(error) = on_records(&records, &mut self.client).await {
                break Err(error);
            }
            if interrupted.is_cancelled() && !std::mem::replace(&mut is_cancelled, true) {
                // The local worker first hands in what it has.
                self.stop_worker.cancel();
                tokio::time::timeout(Duration::from_secs(2), self.tasks.join_next()).await.ok();
                self.client
                    .cancel(CampaignRef { campaign: id.clone() })
                    .await
                    .map_err(|status| self.unreachable(&status))?;
            }
        };
        self.client.cancel(CampaignRef { campaign: id }).await.ok();
        followed
    }
}
