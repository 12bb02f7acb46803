//! What every store must do. Each test runs on both.

use std::time::Duration;

use throng_coordinator::store::*;
use throng_proto::{Batch, Bytes, LeaseRef, WorkerStatus, document};

use crate::eventually;
use crate::servers::Redis;

pub const LONG_TERM: Duration = Duration::from_secs(3600);
const SHORT_TERM: Duration = Duration::from_secs(2);

pub async fn connect(redis: &Redis) -> RedisStore {
    let address = redis.url().parse().unwrap();
    eventually("Redis answers", async || RedisStore::connect(&address, RedisSecrets::default()).await.ok()).await
}

macro_rules! on_both_stores {
    ($($name:ident: $term:expr,)+) => {
        mod memory {
            use super::*;
            $(#[tokio::test]
            async fn $name() {
                super::$name(&MemoryStore::with_lease_term($term)).await;
            })+
        }
        mod redis {
            use super::*;
            $(#[tokio::test]
            async fn $name() {
                let redis = Redis::start("");
                super::$name(&connect(&redis).await.with_lease_term($term)).await;
            })+
        }
    };
}

on_both_stores! {
    a_repeated_batch_is_stored_once: LONG_TERM,
    logs_are_read_in_pages_that_fit_a_message: LONG_TERM,
    a_late_attempt_keeps_its_records_and_can_neither_renew_nor_complete: SHORT_TERM,
    an_outage_longer_than_a_lease_costs_no_lease: SHORT_TERM,
    a_campaign_closes_only_on_the_results_that_were_read: LONG_TERM,
    an_expired_campaign_is_forgotten: LONG_TERM,
    workers_watchers_and_the_artifact_store_are_known_to_all: LONG_TERM,
}

pub fn work(queue: usize, id: &str) -> Work {
    Work { queue, id: id.to_owned(), document: format!("do {id}").into() }
}

pub fn opening(work: Vec<Work>) -> Opening {
    Opening { terms: "terms".into(), campaign: "secret".into(), first_result: "first".into(), work }
}

fn batch() -> Batch {
    Batch { campaign: "c".to_owned(), ..Batch::default() }
}

async fn open_and_lease(store: &dyn Store) -> LeaseRef {
    store.create("c", opening(vec![work(0, "a")])).await.unwrap();
    assert_eq!(store.campaign("c").await.unwrap().elapsed, None);
    store.lease("c", &[5, 5]).await.unwrap().remove(0).0
}

async fn explorers(store: &dyn Store) -> (u32, u32) {
    let Backlog { waiting, leased } = store.campaign("c").await.unwrap().backlog[0];
    (waiting, leased)
}

pub async fn a_repeated_batch_is_stored_once(store: &dyn Store) {
    open_and_lease(store).await;
    store.create("other", opening(Vec::new())).await.unwrap();
    let sent = Batch { records: vec!["x".into(), "y".into(), "x".into()], facts: vec!["f".into()], ..batch() };
    for _ in 0..2 {
        assert_eq!(store.exchange(sent.clone()).await.unwrap().facts, ["f"]);
    }
    assert_eq!(store.results("c", 0).await.unwrap(), ["first", "x", "y"]);
    assert_eq!(store.results("other", 0).await.unwrap(), ["first"]);
    assert_eq!(store.campaigns().await.unwrap(), ["c", "other"]);
}

async fn logs_are_read_in_pages_that_fit_a_message(store: &dyn Store) {
    open_and_lease(store).await;
    let small = (0..9000).map(|number| Bytes::from(number.to_string()));
    let facts: Vec<Bytes> = small.chain((0..9).map(|fill| vec![fill; 1 << 20].into())).collect();
    store.exchange(Batch { facts: facts.clone(), ..batch() }).await.unwrap();
    let mut heard = Vec::new();
    while heard.len() < facts.len() {
        let page = store.exchange(Batch { facts_cursor: heard.len() as u64, ..batch() }).await.unwrap().facts;
        assert!((1..=document::PAGE).contains(&page.len()) && page.concat().len() <= 5 << 20);
        heard.extend(page);
    }
    assert!(heard == facts);
    assert!(store.results("c", u64::MAX).await.unwrap().is_empty());
}

async fn a_late_attempt_keeps_its_records_and_can_neither_renew_nor_complete(store: &dyn Store) {
    let late = open_and_lease(store).await;
    let (current, _) = eventually("the lease lapses", async || store.lease("c", &[5, 5]).await.unwrap().pop()).await;
    assert_eq!((late.attempt, current.attempt), (1, 2));
    assert!(store.campaign("c").await.unwrap().elapsed.unwrap() > SHORT_TERM * 9 / 10);

    let held = vec![late.clone(), current.clone()];
    let sent = Batch { records: vec!["late".into()], completed: vec![late.clone()], held, ..batch() };
    assert_eq!(store.exchange(sent).await.unwrap().lost, [late]);
    assert_eq!(store.results("c", 1).await.unwrap(), ["late"]);
    assert_eq!(explorers(store).await, (0, 1));

    store.exchange(Batch { completed: vec![current], ..batch() }).await.unwrap();
    store.offer("c", vec![work(0, "a")]).await.unwrap();
    assert_eq!(explorers(store).await, (0, 0));
}

async fn an_outage_longer_than_a_lease_costs_no_lease(store: &dyn Store) {
    open_and_lease(store).await;
    store.offer("c", vec![work(0, "given back")]).await.unwrap();
    let released = vec![store.lease("c", &[1, 0]).await.unwrap().remove(0).0];
    store.exchange(Batch { released, ..batch() }).await.unwrap();

    tokio::time::sleep(SHORT_TERM * 5 / 4).await;
    let leased = store.lease("c", &[5, 5]).await.unwrap();
    assert_eq!(leased.iter().map(|(lease, _)| &lease.assignment).collect::<Vec<_>>(), ["given back"]);
    assert!(store.campaign("c").await.unwrap().is_recovering);
    eventually("silent leases lapse after all", async || (explorers(store).await == (2, 0)).then_some(())).await;
}

async fn a_campaign_closes_only_on_the_results_that_were_read(store: &dyn Store) {
    open_and_lease(store).await;
    store.exchange(Batch { records: vec!["unread".into()], ..batch() }).await.unwrap();
    store.close("c", "too soon".into(), Some(1)).await.unwrap();
    assert_eq!(store.document("c", Document::Campaign).await.unwrap(), "secret");

    store.close("c", "last".into(), Some(2)).await.unwrap();
    store.close("c", "again".into(), None).await.unwrap();
    assert!(store.exchange(Batch { records: vec!["after".into()], ..batch() }).await.unwrap().ended);
    assert_eq!(store.results("c", 0).await.unwrap(), ["first", "unread", "last"]);
    assert_eq!(store.document("c", Document::Campaign).await.unwrap(), "");
    assert_eq!(store.document("c", Document::Terms).await.unwrap(), "terms");
}

async fn an_expired_campaign_is_forgotten(store: &dyn Store) {
    open_and_lease(store).await;
    store.close("c", "last".into(), None).await.unwrap();
    store.expire("c", LONG_TERM).await.unwrap();
    assert!(store.campaigns().await.unwrap().is_empty());
    assert_eq!(store.campaign("c").await.unwrap().results, 2);

    store.expire("c", Duration::from_millis(50)).await.unwrap();
    let error = eventually("it expires", async || store.campaign("c").await.err()).await;
    assert_eq!(error, StoreError::UnknownCampaign("c".to_owned()));
    assert!(store.results("c", 0).await.unwrap().is_empty());
}

async fn workers_watchers_and_the_artifact_store_are_known_to_all(store: &dyn Store) {
    let worker = |name: &str, running| WorkerStatus { name: name.to_owned(), running, ..WorkerStatus::default() };
    for report in [worker("b", 1), worker("a", 200), worker("b", 3)] {
        store.report(report).await.unwrap();
    }
    let workers: Vec<_> = store.workers().await.unwrap().into_iter().map(|(worker, _)| worker).collect();
    assert_eq!(workers, [worker("a", 200), worker("b", 3)]);

    open_and_lease(store).await;
    assert!(!store.exchange(batch()).await.unwrap().watched);
    store.mark_watched("c").await.unwrap();
    assert!(store.exchange(batch()).await.unwrap().watched);

    for (name, is_granted) in [("one", true), ("two", false), ("one", true)] {
        assert_eq!(store.claim_artifacts(name).await.unwrap(), is_granted);
    }
}
