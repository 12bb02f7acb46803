//! Campaigns from submission to archive, on several coordinators.

use throng_coordinator::Settings;
use throng_coordinator::report::RunFolder;
use throng_proto::*;
use throng_shared::config::Secret;
use throng_shared::finding::{Finding, ImageId, Kind};
use throng_shared::record::{AgentState, Ending, Notice, Record};
use tonic::Code;

use crate::eventually;
use crate::records::{finding, progress, record, replayed, replays, sighted};
use crate::simulated::{Cluster, Peer, campaign, request};

const MINUTE: u64 = 60_000;

fn named(campaign: &str) -> CampaignRef {
    CampaignRef { campaign: campaign.to_owned() }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_coordinator_ends_a_campaign_whose_last_batch_calls_for_a_replay() {
    let (cluster, bug) = (Cluster::start(), finding(Kind::Exception, "boom", 1));
    let mut peers = [cluster.coordinator().await, cluster.coordinator().await, cluster.coordinator().await];
    for round in 0..6 {
        let id = format!("round-{round}");
        peers[0].submit(&campaign(&id, 1), MINUTE).await.unwrap();
        let explorer = peers[1].lease(request(1, 0)).await.remove(0);
        peers[2].complete(&explorer, &[sighted(0, &bug)]).await;
        let checks = peers[0].lease(request(0, 5)).await;
        assert_eq!(checks.len(), 1);
        peers[1].complete(&checks[0], &[replayed(replays(&bug, 3, &bug))]).await;
        let records = peers[2].records(&id, 2, false).await;
        assert!(matches!(records[..], [Record::Confirmation(_), Record::Ended { ending: Ending::Completed, .. }]));
        peers.rotate_left(1);
    }
}

#[tokio::test]
async fn a_coordinator_that_joins_late_knows_the_steps_taken_and_the_next_round() {
    let (cluster, bug) = (Cluster::start(), finding(Kind::Exception, "boom", 1));
    let mut first = cluster.coordinator().await;
    first.submit(&campaign("c", 1), MINUTE).await.unwrap();
    let released = first.lease(request(1, 0)).await.remove(0).id.into_iter().collect();
    let records = [record(progress(0, 17, AgentState::Running)), sighted(0, &bug), sighted(1, &bug)];
    let records = records.iter().map(document::encode).collect();
    first.client.exchange(Batch { campaign: "c".to_owned(), records, released, ..Batch::default() }).await.unwrap();
    let check = first.lease(request(0, 5)).await.remove(0);
    first.stop.cancel();
    eventually("the first has gone", async || first.client.list(ListRequest::default()).await.err()).await;

    let mut late = cluster.coordinator().await;
    assert_eq!(late.lease(request(1, 0)).await[0].steps_taken, 17);
    late.complete(&check, &[replayed(replays(&bug, 0, &bug))]).await;
    let rounds: Vec<_> =
        late.lease(request(0, 5)).await.into_iter().map(|lease| lease.id.unwrap().assignment).collect();
    assert_eq!(rounds, [format!("confirm/{}/1", bug.signature.id())]);
}

#[tokio::test]
async fn an_unwatched_campaign_is_archived_leaves_redis_and_can_still_be_read() {
    let cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    let mut short = campaign("short", 1);
    short.plan.duration_ms = 3000;
    peer.submit(&short, MINUTE).await.unwrap();
    let explorer = peer.lease(request(1, 0)).await.remove(0);
    for jpeg in ["evidence", "glimpse"] {
        peer.client.put_image(Image { campaign: "short".to_owned(), jpeg: jpeg.into() }).await.unwrap();
    }
    let bug = Finding { screenshot: Some(ImageId::of(b"evidence")), ..finding(Kind::Exception, "boom", 1) };
    let sightings: Vec<Record> = (0..30).map(|agent| sighted(agent, &bug)).collect();
    peer.complete(&explorer, &sightings).await;

    // Nobody takes the replay, so the budget ends it.
    eventually("Redis forgets it", async || cluster.redis.ask("keys *short*").trim().is_empty().then_some(())).await;
    let records = peer.records("short", 1, false).await;
    assert!(records[..30] == sightings && matches!(records[30..], [Record::Ended { .. }]));
    let folder = RunFolder::open(cluster.artifacts.path().join("short")).unwrap();
    assert_eq!(folder.ledger().unwrap().bugs().len(), 1);

    let listed = peer.client.list(ListRequest { ended: 5 }).await.unwrap().into_inner().campaigns;
    assert_eq!((listed.len(), listed[0].phase()), (1, Phase::Ended));
    let summary = peer.client.get_summary(named("short")).await.unwrap().into_inner();
    assert_eq!(summary.gate, document::encode(folder.gate()));
    for (campaign, jpeg, is_there) in
        [("short", "evidence", true), ("short", "glimpse", false), ("other", "evidence", false)]
    {
        let image = ImageRef { campaign: campaign.to_owned(), id: ImageId::of(jpeg.as_bytes()).as_str().to_owned() };
        assert_eq!(peer.client.get_image(image).await.is_ok(), is_there, "{campaign} {jpeg}");
    }
}

#[tokio::test]
async fn a_campaign_waits_for_a_worker_that_suits_it_without_spending_its_budget() {
    let cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    let (mut patient, mut hopeless) = (campaign("patient", 1), campaign("hopeless", 1));
    (patient.plan.duration_ms, hopeless.host) = (100, "elsewhere".to_owned());
    peer.submit(&patient, MINUTE).await.unwrap();
    peer.submit(&hopeless, 4000).await.unwrap();

    let records = peer.records("hopeless", 1, false).await;
    let [Record::Notice(Notice::Waiting(why)), Record::Ended { ending: Ending::Interrupted, .. }] = &records[..] else {
        panic!("{records:?}");
    };
    assert!(why.contains("host:elsewhere") && why.contains("up to 4s"), "{why}");
    assert_eq!(peer.client.describe(named("patient")).await.unwrap().get_ref().elapsed_ms, 0);
    assert_eq!(peer.lease(request(5, 0)).await[0].campaign, "patient");
}

#[tokio::test]
async fn a_campaign_that_fills_the_workers_gives_way_until_shares_are_even() {
    let cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    peer.submit(&campaign("first", 20), MINUTE).await.unwrap();
    let mut held = peer.lease(request(6, 0)).await;
    peer.submit(&campaign("second", 20), MINUTE).await.unwrap();

    let full = LeaseRequest { exploring: vec!["first".to_owned(), "second".to_owned()], ..request(0, 0) };
    let mut poll = async || {
        let reply = peer.client.lease(full.clone()).await.unwrap().into_inner();
        if let Some(campaign) = reply.gives_way {
            let lease = held.remove(held.iter().position(|lease| lease.campaign == campaign).unwrap());
            let batch = Batch { campaign, released: lease.id.into_iter().collect(), ..Batch::default() };
            peer.client.exchange(batch).await.unwrap();
        }
        held.extend(reply.leases);
        ["first", "second"].map(|id| held.iter().filter(|lease| lease.campaign == id).count())
    };
    eventually("the shares are even", async || (poll().await == [3, 3]).then_some(())).await;
    for _ in 0..5 {
        assert_eq!(poll().await, [3, 3]);
    }
}

#[tokio::test]
async fn secrets_reach_workers_and_never_redis() {
    let cluster = Cluster::start();
    let mut secretive = campaign("c", 1);
    secretive.config.headers.insert("x-key".to_owned(), Secret("hunter2-hunter2".to_owned()));
    let mut keyless = Peer::serve(Settings { seal: None, ..cluster.settings().await }).await;
    assert!(keyless.submit(&secretive, MINUTE).await.unwrap_err().message().contains("THRONG_SECRETS_KEY"));
    keyless.submit(&campaign("plain", 1), MINUTE).await.unwrap();

    cluster.coordinator().await.submit(&secretive, MINUTE).await.unwrap();
    let described = cluster.coordinator().await.client.describe(named("c")).await.unwrap().into_inner();
    assert_eq!(described.campaign, document::encode(&secretive));
    assert_eq!(keyless.client.describe(named("c")).await.unwrap_err().code(), Code::PermissionDenied);
    let files = std::fs::read_dir(cluster.redis.folder.path().join("appendonlydir")).unwrap();
    let written: Vec<u8> = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    let written = String::from_utf8_lossy(&written);
    assert!(written.contains("throng:1:{c}:meta") && !written.contains("hunter2"));
}
