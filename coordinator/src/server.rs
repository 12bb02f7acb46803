//! A coordinator as a server: its port, who may call, its health, and how it stops.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_proto::access::{KEEP_ALIVE, TOKEN_VARIABLE, Token};
use throng_proto::coordinator_server::{CoordinatorServer, SERVICE_NAME};
use throng_proto::{DESCRIPTORS, LEASE_TERM, MAX_MESSAGE_BYTES};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::artifacts::Unusable;
use crate::metrics::Reading;
use crate::schedule::Scheduler;
use crate::service::Service;
use crate::store::{MemoryStore, Store, StoreError};
use crate::{Artifacts, Seal};

/// How long a stopping coordinator says so and still serves, and how long calls in flight then have.
const NOTICE: Duration = Duration::from_secs(1);
const DRAIN: Duration = Duration::from_secs(5);
const HANDSHAKE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(
        "{0} can be reached from other machines, so it needs a token: set {TOKEN_VARIABLE} here and on each caller"
    )]
    NeedsToken(SocketAddr),
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error("cannot use the TLS certificate and key; give two PEM files that belong together")]
    Tls(#[source] tonic::transport::Error),
    #[error(transparent)]
    Artifacts(#[from] Unusable),
    #[error(
        "the other coordinators on this Redis do not keep their artifacts in {0}; \
         give them all one bucket or one shared folder with --artifacts"
    )]
    Unshared(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the coordinator stopped: {0}")]
    Transport(#[from] tonic::transport::Error),
}

pub struct Settings {
    pub address: SocketAddr,
    pub token: Token,
    pub tls: Option<Identity>,
    pub store: Arc<dyn Store>,
    pub artifacts: Artifacts,
    /// Without one, campaigns that hold secrets are refused.
    pub seal: Option<Seal>,
    /// How long the store keeps a campaign that has been archived. Without it nothing is archived or forgotten.
    pub retention: Option<Duration>,
}

impl Settings {
    /// A coordinator on a free loopback port that keeps its campaigns in memory.
    pub fn local(token: Token, artifacts: Artifacts) -> Self {
        let (address, store) = (([127, 0, 0, 1], 0).into(), Arc::new(MemoryStore::default()));
        Self { address, token, tls: None, store, artifacts, seal: Some(Seal::random()), retention: None }
    }
}

/// A coordinator that has its port.
pub struct Coordinator {
    listener: TcpListener,
    address: SocketAddr,
    server: Server,
    token: Token,
    scheduler: Arc<Scheduler>,
    artifacts_name: String,
    is_healthy: watch::Sender<bool>,
}

impl Coordinator {
    pub async fn bind(settings: Settings) -> Result<Self, ServeError> {
        let Settings { address, token, tls, store, artifacts, seal, retention } = settings;
        let server = guarded(address, &token, tls)?;
        // The claim of a coordinator that has just died lasts for one more term.
        let (artifacts_name, began) = (artifacts.name().await?, Instant::now());
        while !store.claim_artifacts(&artifacts_name).await? {
            if began.elapsed() > LEASE_TERM + NOTICE {
                return Err(ServeError::Unshared(artifacts.location().to_owned()));
            }
            sleep(NOTICE / 4).await;
        }
        let (listener, address) = listen(address).await?;
        let scheduler = Arc::new(Scheduler::new(store, artifacts, seal, retention));
        Ok(Self { listener, address, server, token, scheduler, artifacts_name, is_healthy: watch::Sender::new(true) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn store(&self) -> Arc<dyn Store> {
        Arc::clone(&self.scheduler.store)
    }

    pub fn artifacts(&self) -> Artifacts {
        self.scheduler.artifacts.clone()
    }

    /// For the metrics port. The coordinator is ready while its store answers and until `stop`.
    pub fn meter(&self, stop: CancellationToken) -> impl Fn() -> Reading + Send + Sync + use<> {
        let (scheduler, is_healthy) = (Arc::clone(&self.scheduler), self.is_healthy.subscribe());
        move || scheduler.reading(*is_healthy.borrow() && !stop.is_cancelled())
    }

    /// Serves until `stop`, and then drains.
    pub async fn serve(mut self, stop: CancellationToken) -> Result<(), ServeError> {
        let stopping = CancellationToken::new();
        let service = Service { scheduler: Arc::clone(&self.scheduler), stopping: stopping.clone() };
        let service = CoordinatorServer::new(service).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let admit = move |request| self.token.admit(request);
        let (reporter, health) = tonic_health::server::health_reporter();
        let serving = (self.server.add_service(health))
            .add_service(InterceptedService::new(reflection().build_v1().expect("built in"), admit.clone()))
            .add_service(InterceptedService::new(reflection().build_v1alpha().expect("built in"), admit.clone()))
            .add_service(InterceptedService::new(service, admit))
            .serve_with_incoming_shutdown(
                TcpIncoming::from(self.listener).with_nodelay(Some(true)),
                stopping.cancelled(),
            );

        announce(&reporter, true).await;
        let mut health = self.is_healthy.subscribe();
        let life = async {
            while stop.run_until_cancelled(health.changed()).await.is_some() {
                let is_healthy = *health.borrow_and_update();
                announce(&reporter, is_healthy).await;
            }
            announce(&reporter, false).await;
            sleep(NOTICE).await;
            stopping.cancel();
            sleep(DRAIN).await;
        };
        tokio::select! {
            served = serving => Ok(served?),
            () = self.scheduler.tend(&self.artifacts_name, &self.is_healthy) => Ok(()),
            () = life => Ok(()),
        }
    }
}

/// A server that may listen on `address`.
pub(crate) fn guarded(address: SocketAddr, token: &Token, tls: Option<Identity>) -> Result<Server, ServeError> {
    if !address.ip().is_loopback() && !token.is_set() {
        return Err(ServeError::NeedsToken(address));
    }
    let mut server = Server::builder().http2_keepalive_interval(Some(5 * KEEP_ALIVE));
    if let Some(identity) = tls {
        let config = ServerTlsConfig::new().identity(identity).timeout(HANDSHAKE);
        server = server.tls_config(config).map_err(ServeError::Tls)?;
    }
    Ok(server)
}

pub(crate) async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr), ServeError> {
    let listener = TcpListener::bind(address).await.map_err(|error| ServeError::Listen(address, error))?;
    let address = listener.local_addr().map_err(|error| ServeError::Listen(address, error))?;
    Ok((listener, address))
}

async fn announce(reporter: &HealthReporter, is_serving: bool) {
    for service in ["", SERVICE_NAME] {
        let status = if is_serving { ServingStatus::Serving } else { ServingStatus::NotServing };
        reporter.set_service_status(service, status).await;
    }
}
