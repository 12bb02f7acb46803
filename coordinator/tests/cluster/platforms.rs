//! Campaigns on several platforms, served by simulated workers that each offer one.

use throng_proto::*;
use throng_shared::campaign::{Assignment, Campaign};
use throng_shared::environment::{Matrix, Outfit, Platform};
use throng_shared::finding::Kind;
use tonic::Code;

use crate::eventually;
use crate::records::{finding, replayed, replays, sighted};
use crate::simulated::{Cluster, Peer, campaign, request};

fn on(platforms: &[Platform], agents: u32) -> Campaign {
    let mut campaign = campaign("c", agents);
    campaign.plan.setting.environments = Matrix { platforms: platforms.to_vec(), ..Matrix::default() }.environments();
    campaign
}

/// From a worker with room for nine of each sort.
fn pool(platform: Platform) -> LeaseRequest {
    let (name, offers) = (platform.to_string(), vec![platform.to_string(), host_offer("here")]);
    let worker = Some(WorkerStatus { name, offers, slots: 9, ..Default::default() });
    LeaseRequest { worker, reports: true, comparers: 9, ..request(9, 9) }
}

fn ids(leases: &[Lease]) -> Vec<String> {
    leases.iter().map(|lease| lease.id.clone().unwrap().assignment).collect()
}

async fn ask(peer: &mut Peer, request: LeaseRequest) -> Vec<Lease> {
    peer.client.lease(request).await.unwrap().into_inner().leases
}

#[tokio::test]
async fn each_pool_gets_its_own_agents_and_a_comparison_waits_for_first_confirmations() {
    let cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    peer.submit(&on(&[Platform::Chromium, Platform::Firefox], 4), 60_000).await.unwrap();
    // Its clock must not start without Firefox.
    eventually("it says what it waits for", async || {
        assert!(ask(&mut peer, pool(Platform::Chromium)).await.is_empty());
        format!("{:?}", peer.records("c", 0, true).await).contains("no worker offers firefox").then_some(())
    })
    .await;
    let firefox = eventually("both pools are known", async || {
        ask(&mut peer, LeaseRequest { explorers: 0, ..pool(Platform::Chromium) }).await;
        Some(ask(&mut peer, pool(Platform::Firefox)).await).filter(|leases| !leases.is_empty())
    })
    .await;
    assert_eq!(ids(&firefox), ["explore/1", "explore/3"]);
    assert_eq!(ids(&peer.lease(pool(Platform::Chromium)).await), ["explore/0", "explore/2"]);

    // A bug that is confirmed in Chromium calls for a comparison in Firefox, where another has only been sighted.
    let (known, mut new) = (finding(Kind::Exception, "known", 1), finding(Kind::Exception, "new", 1));
    new.outfit.platform = Platform::Firefox;
    peer.complete(&firefox[0], &[sighted(1, &new), replayed(replays(&known, 3, &known))]).await;
    let first = peer.lease(pool(Platform::Firefox)).await;
    assert_eq!(ids(&first)[0], format!("confirm/{}/0", new.signature.id()));
    assert!(!ids(&first).iter().any(|id| id.starts_with("compare")));
    let leases = peer.lease(LeaseRequest { explorers: 0, checkers: 0, ..pool(Platform::Firefox) }).await;
    let Assignment::Compare { bug, outfit, .. } = document::decode(&leases[0].assignment).unwrap() else { panic!() };
    assert_eq!((bug, outfit), (known.signature.id(), Outfit { platform: Platform::Firefox, ..Outfit::default() }));
}

#[tokio::test]
async fn a_worker_gets_no_more_agents_than_it_has_devices_and_they_share_the_time() {
    let cluster = Cluster::start();
    let mut peer = cluster.coordinator().await;
    let campaign = on(&[Platform::Android], 6);
    peer.submit(&campaign, 60_000).await.unwrap();
    let with_room = |explorers| {
        let mut request = pool(Platform::Android);
        request.worker.as_mut().unwrap().rooms.insert("android".to_owned(), Room { explorers, ..Room::default() });
        request
    };
    let held = peer.lease(with_room(2)).await;
    assert_eq!(ids(&held), ["explore/0", "explore/1"]);
    // Two more rounds wait, so a turn lasts until it is as long as half of what is left.
    let (half, held) =
        (campaign.plan.exploration_ms() / 2, Vec::from_iter(held.into_iter().filter_map(|lease| lease.id)));
    eventually("the turn is known", async || {
        ask(&mut peer, with_room(0)).await;
        let batch = Batch { campaign: "c".to_owned(), held: held.clone(), ..Batch::default() };
        let turn_ms = *peer.client.exchange(batch).await.unwrap().into_inner().turns_ms.get("android")?;
        (half * 9 / 10..=half).contains(&turn_ms).then_some(())
    })
    .await;
}

#[tokio::test]
async fn an_apk_reaches_a_worker_through_any_coordinator_and_goes_with_its_campaign() {
    let cluster = Cluster::start();
    let (mut client, mut worker) = (cluster.coordinator().await, cluster.coordinator().await);
    let part = Part { campaign: "c".to_owned(), index: 0, content: "PK".into() };
    client.client.put_part(part.clone()).await.unwrap();
    let beyond = client.client.put_part(Part { index: 512, ..part.clone() }).await;
    assert_eq!(beyond.unwrap_err().code(), Code::InvalidArgument);
    let mut campaign = on(&[Platform::Android], 1);
    campaign.plan.setting.apk_parts = 1;
    client.submit(&campaign, 60_000).await.unwrap();

    let wanted = Part { content: Bytes::new(), ..part.clone() };
    assert_eq!(worker.client.get_part(wanted.clone()).await.unwrap().into_inner(), part);
    client.client.cancel(CampaignRef { campaign: "c".to_owned() }).await.unwrap();
    let gone = eventually("the APK has gone", async || worker.client.get_part(wanted.clone()).await.err()).await;
    assert_eq!(gone.code(), Code::NotFound);
}
