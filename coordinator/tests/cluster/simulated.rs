//! Coordinators in this process, and a client and workers simulated by plain gRPC calls.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use throng_coordinator::{Artifacts, Coordinator, Seal, Settings};
use throng_proto::access::{self, Client, Token};
use throng_proto::*;
use throng_shared::campaign::{Campaign, Plan};
use throng_shared::record::Record;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::contract::connect;
use crate::servers::Redis;
use crate::{eventually, records};

pub struct Cluster {
    pub redis: Redis,
    pub artifacts: TempDir,
}

/// One coordinator and a client for it.
#[derive(Clone)]
pub struct Peer {
    pub client: Client,
    pub address: String,
    pub stop: CancellationToken,
}

impl Cluster {
    pub fn start() -> Self {
        Self { redis: Redis::start(""), artifacts: tempfile::tempdir().unwrap() }
    }

    pub async fn settings(&self) -> Settings {
        let local = Settings::local(token(), Artifacts::scratch(self.artifacts.path()).unwrap());
        let (store, seal) = (Arc::new(connect(&self.redis).await), Some(Seal::new(b"a shared key")));
        Settings { store, seal, retention: Some(Duration::from_millis(500)), ..local }
    }

    pub async fn coordinator(&self) -> Peer {
        Peer::serve(self.settings().await).await
    }
}

pub fn token() -> Token {
    Token::new("sesame").unwrap()
}

pub fn campaign(id: &str, agents: u32) -> Campaign {
    let plan = Plan { id: id.to_owned(), duration_ms: 600_000, ..records::plan(agents) };
    Campaign { plan, config: Default::default(), host: "here".to_owned(), rechecks: Vec::new() }
}

/// From a worker that can serve [`campaign`].
pub fn request(explorers: u32, checkers: u32) -> LeaseRequest {
    let worker = WorkerStatus { offers: vec!["chromium".to_owned(), host_offer("here")], ..Default::default() };
    LeaseRequest { explorers, checkers, worker: Some(worker), ..Default::default() }
}

impl Peer {
    pub async fn serve(settings: Settings) -> Self {
        let (coordinator, stop) = (Coordinator::bind(settings).await.unwrap(), CancellationToken::new());
        let address = format!("http://{}", coordinator.address());
        tokio::spawn(coordinator.serve(stop.clone()));
        Self { client: access::client(&address, token()).unwrap(), address, stop }
    }

    pub async fn submit(&mut self, campaign: &Campaign, wait_ms: u64) -> Result<(), Status> {
        let request = SubmitRequest { campaign: document::encode(campaign), wait_ms, ..Default::default() };
        self.client.submit(request).await.map(drop)
    }

    /// Waits until it gets any.
    pub async fn lease(&mut self, request: LeaseRequest) -> Vec<Lease> {
        let mut ask = async || Some(self.client.lease(request.clone()).await.unwrap().into_inner().leases);
        eventually("there is a lease", async || ask().await.filter(|leases| !leases.is_empty())).await
    }

    /// Sends records, and completes the lease with them.
    pub async fn complete(&mut self, lease: &Lease, records: &[Record]) {
        let (records, completed) = (records.iter().map(document::encode).collect(), lease.id.iter().cloned().collect());
        let batch = Batch { campaign: lease.campaign.clone(), records, completed, ..Default::default() };
        assert!(!self.client.exchange(batch).await.unwrap().into_inner().ended);
    }

    pub async fn records(&mut self, campaign: &str, cursor: u64, so_far: bool) -> Vec<Record> {
        let request = WatchRequest { campaign: campaign.to_owned(), cursor, so_far };
        let (mut stream, mut records) = (self.client.watch(request).await.unwrap().into_inner(), Vec::new());
        while let Some(results) = stream.message().await.unwrap() {
            records.extend(results.records.iter().map(|record| document::decode::<Record>(record).unwrap()));
            assert_eq!(results.cursor, cursor + records.len() as u64);
        }
        records
    }
}
