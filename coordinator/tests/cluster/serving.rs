//! Who may call, what is refused, and what the health service says.

use throng_coordinator::{Artifacts, Coordinator, ServeError, Settings};
use throng_proto::coordinator_client::CoordinatorClient;
use throng_proto::*;
use tonic::service::Interceptor;
use tonic::transport::Channel;
use tonic::{Code, Request};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

use crate::eventually;
use crate::simulated::{Cluster, Peer, campaign, token};

fn channel(peer: &Peer) -> Channel {
    Channel::from_shared(peer.address.clone()).unwrap().connect_lazy()
}

#[tokio::test]
async fn health_needs_no_token_and_follows_redis_and_the_drain() {
    let mut cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    let mut health = HealthClient::new(channel(&peer)).watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    let mut next = async || health.message().await.unwrap().unwrap().status();
    assert_eq!(next().await, ServingStatus::Serving);
    peer.submit(&campaign("c", 1), 60_000).await.unwrap();

    cluster.redis.kill();
    assert_eq!(next().await, ServingStatus::NotServing);
    assert_eq!(peer.submit(&campaign("d", 1), 0).await.unwrap_err().code(), Code::Unavailable);
    cluster.redis.start_again();
    assert_eq!(next().await, ServingStatus::Serving);

    let watch = WatchRequest { campaign: "c".to_owned(), ..Default::default() };
    let mut results = peer.client.watch(watch).await.unwrap().into_inner();
    peer.stop.cancel();
    assert_eq!(next().await, ServingStatus::NotServing);
    let cut = eventually("the stream is cut", async || results.message().await.err()).await;
    assert_eq!(cut.code(), Code::Unavailable, "a client must not take it for the campaign's end");
}

#[tokio::test]
async fn reflection_needs_the_token_and_names_the_service() {
    let cluster = Cluster::start();
    let peer = cluster.coordinator().await;
    let message_request = Some(MessageRequest::ListServices(String::new()));
    let ask = || {
        futures::stream::iter([ServerReflectionRequest {
            message_request: message_request.clone(),
            ..Default::default()
        }])
    };
    let refused = ServerReflectionClient::new(channel(&peer)).server_reflection_info(ask()).await;
    assert_eq!(refused.unwrap_err().code(), Code::Unauthenticated);
    let answer = ServerReflectionClient::with_interceptor(channel(&peer), token()).server_reflection_info(ask()).await;
    assert!(format!("{:?}", answer.unwrap().into_inner().message().await).contains("throng.v1.Coordinator"));
}

#[tokio::test]
async fn another_version_and_misshapen_calls_are_refused() {
    let cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    let newer = |request: Request<()>| {
        let mut request = token().call(request)?;
        request.metadata_mut().insert("throng-protocol", "999".parse().unwrap());
        Ok(request)
    };
    let refusal = CoordinatorClient::with_interceptor(channel(&peer), newer).list(ListRequest::default()).await;
    assert!(refusal.unwrap_err().message().contains("not 999; run the same version everywhere"));

    peer.submit(&campaign("c", 1), 60_000).await.unwrap();
    peer.submit(&campaign("c", 1), 60_000).await.expect("a repeated call is harmless");
    for (wrong, code) in [
        (campaign("c", 2), Code::AlreadyExists),
        (campaign("a/b", 1), Code::InvalidArgument),
        (campaign("vast", 10_001), Code::InvalidArgument),
    ] {
        assert_eq!(peer.submit(&wrong, 0).await.unwrap_err().code(), code);
    }
    let batch = Batch { campaign: "c".to_owned(), records: vec!["{}".into()], ..Batch::default() };
    assert_eq!(peer.client.exchange(batch).await.unwrap_err().code(), Code::InvalidArgument);
    let image = Image { campaign: "c".to_owned(), jpeg: vec![0; MAX_MESSAGE_BYTES].into() };
    assert_eq!(peer.client.put_image(image).await.unwrap_err().code(), Code::OutOfRange);
    assert_eq!(
        peer.records("c", 0, true).await.iter().filter(|record| !format!("{record:?}").contains("Waiting")).count(),
        1
    );
}

#[tokio::test]
async fn a_coordinator_with_another_artifact_store_does_not_start() {
    let (cluster, elsewhere) = (Cluster::start(), tempfile::tempdir().unwrap());
    cluster.coordinator().await;
    let settings = Settings { artifacts: Artifacts::scratch(elsewhere.path()).unwrap(), ..cluster.settings().await };
    assert!(matches!(Coordinator::bind(settings).await, Err(ServeError::Unshared(_))));
}
