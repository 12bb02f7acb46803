//! The gRPC face of the coordinator.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};
use throng_proto::access::{TOKEN_VARIABLE, Token};
use throng_proto::coordinator_server::{self, CoordinatorServer};
use throng_proto::*;
use throng_shared::finding::ImageId;
use throng_shared::record::Ending;
use tokio::net::TcpListener;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use crate::schedule::Scheduler;
use crate::store::{Log, Store};

const WATCH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(
        "{0} can be reached from other machines, so it needs a token: set {TOKEN_VARIABLE} here and on each caller"
    )]
    NeedsToken(SocketAddr),
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error("cannot keep screenshots in {0}: {1}")]
    Artifacts(PathBuf, String),
    #[error("the coordinator stopped: {0}")]
    Transport(#[from] tonic::transport::Error),
}

/// A coordinator that has its port.
pub struct Coordinator {
    listener: TcpListener,
    address: SocketAddr,
    token: Token,
    service: Service,
}

struct Service {
    scheduler: Arc<Scheduler>,
    images: Box<dyn ObjectStore>,
}

impl Coordinator {
    pub async fn bind(
        address: SocketAddr,
        token: Token,
        store: Arc<dyn Store>,
        images: &Path,
    ) -> Result<Self, ServeError> {
        if !address.ip().is_loopback() && !token.is_set() {
            return Err(ServeError::NeedsToken(address));
        }
        let unusable = |cause: String| ServeError::Artifacts(images.to_owned(), cause);
        std::fs::create_dir_all(images).map_err(|error| unusable(error.to_string()))?;
        let images = Box::new(LocalFileSystem::new_with_prefix(images).map_err(|error| unusable(error.to_string()))?);
        let listener = TcpListener::bind(address).await.map_err(|error| ServeError::Listen(address, error))?;
        let address = listener.local_addr().map_err(|error| ServeError::Listen(address, error))?;
        Ok(Self { listener, address, token, service: Service { scheduler: Arc::new(Scheduler::new(store)), images } })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the future is dropped.
    pub async fn serve(self) -> Result<(), ServeError> {
        let service = CoordinatorServer::new(self.service).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let guarded = InterceptedService::new(service, move |request| self.token.admit(request));
        let incoming = TcpIncoming::from(self.listener).with_nodelay(Some(true));
        Ok(Server::builder().add_service(guarded).serve_with_incoming(incoming).await?)
    }
}

type Reply<T> = Result<Response<T>, Status>;

/// The next records, or none once the campaign has ended and all were read.
async fn next_results(scheduler: &Scheduler, campaign: &str, cursor: u64) -> Result<Option<Results>, Status> {
    loop {
        let is_running = scheduler.is_running(campaign).await?;
        let records = scheduler.store.read(campaign, Log::Results, cursor).await?;
        if !records.is_empty() {
            return Ok(Some(Results { cursor: cursor + records.len() as u64, records }));
        }
        if !is_running {
            return Ok(None);
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

#[tonic::async_trait]
impl coordinator_server::Coordinator for Service {
    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<Empty> {
        self.scheduler.submit(request.into_inner().campaign).await?;
        Ok(Response::new(Empty {}))
    }

    type WatchStream = BoxStream<'static, Result<Results, Status>>;

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let WatchRequest { campaign, cursor } = request.into_inner();
        let scheduler = Arc::clone(&self.scheduler);
        let stream = futures::stream::try_unfold(cursor, move |cursor| {
            let (scheduler, campaign) = (Arc::clone(&scheduler), campaign.clone());
            async move {
                let results = next_results(&scheduler, &campaign, cursor).await?;
                Ok(results.map(|results| {
                    let cursor = results.cursor;
                    (results, cursor)
                }))
            }
        });
        Ok(Response::new(stream.boxed()))
    }

    async fn cancel(&self, request: Request<CampaignRef>) -> Reply<Empty> {
        self.scheduler.end(&request.get_ref().campaign, Ending::Interrupted).await?;
        Ok(Response::new(Empty {}))
    }

    async fn get_image(&self, request: Request<ImageRef>) -> Reply<Image> {
        let id = ImageId::try_from(request.into_inner().id).map_err(Status::invalid_argument)?;
        let fetched = async { self.images.get(&id.as_str().into()).await?.bytes().await };
        Ok(Response::new(Image { jpeg: fetched.await.map_err(|error| Status::not_found(error.to_string()))? }))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Reply<Leases> {
        Ok(Response::new(Leases { leases: self.scheduler.lease(request.into_inner()).await? }))
    }

    async fn describe(&self, request: Request<CampaignRef>) -> Reply<Description> {
        let stored = self.scheduler.store.campaign(&request.get_ref().campaign).await?;
        Ok(Response::new(Description { campaign: stored.document, elapsed_ms: stored.age.as_millis() as u64 }))
    }

    async fn exchange(&self, request: Request<Batch>) -> Reply<BatchReply> {
        Ok(Response::new(self.scheduler.exchange(request.into_inner()).await?))
    }

    async fn put_image(&self, request: Request<Image>) -> Reply<Empty> {
        let jpeg = request.into_inner().jpeg;
        let stored = self.images.put(&ImageId::of(&jpeg).as_str().into(), jpeg.into()).await;
        stored.map_err(|error| Status::resource_exhausted(format!("cannot store a screenshot: {error}")))?;
        Ok(Response::new(Empty {}))
    }
}
