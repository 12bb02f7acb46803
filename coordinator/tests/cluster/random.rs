//! Seeded random operations, on which both stores must agree.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use throng_coordinator::store::*;
use throng_proto::{Batch, Bytes, LeaseRef};

use crate::contract::{LONG_TERM, connect, opening, work};
use crate::servers::Redis;

const SEEDS: u64 = 40;
const OPERATIONS: usize = 120;

#[derive(Clone, Debug)]
enum Operation {
    Create(Opening),
    Offer(Vec<Work>),
    Lease([u32; QUEUES]),
    Exchange(Batch),
    Results(u64),
    Close(Option<u64>),
}

fn some<T>(random: &mut ChaCha8Rng, one: impl Fn(&mut ChaCha8Rng) -> T) -> Vec<T> {
    (0..random.random_range(0..4)).map(|_| one(random)).collect()
}

/// Values come from small sets, so that repeats, stale attempts and unknown leases are common.
fn operation(random: &mut ChaCha8Rng, campaign: &str) -> Operation {
    let id = |random: &mut ChaCha8Rng| format!("a{}", random.random_range(0..10));
    let assignment = |random: &mut ChaCha8Rng| work([0, 1, QUEUES - 1][random.random_range(0..3)], &id(random));
    let lease = |random: &mut ChaCha8Rng| LeaseRef { assignment: id(random), attempt: random.random_range(0..4) };
    let entry = |random: &mut ChaCha8Rng| Bytes::from(vec![random.random_range(0..30), 0, 255]);
    match random.random_range(0..100) {
        0..10 => Operation::Create(opening(some(random, assignment))),
        10..22 => Operation::Offer(some(random, assignment)),
        22..45 => Operation::Lease(std::array::from_fn(|_| random.random_range(0..3))),
        45..88 => Operation::Exchange(Batch {
            campaign: campaign.to_owned(),
            records: some(random, entry),
            facts: some(random, entry),
            facts_cursor: random.random_range(0..20),
            held: some(random, lease),
            completed: some(random, lease),
            released: [some(random, lease), some(random, lease)].concat(),
        }),
        88..94 => Operation::Results(random.random_range(0..20)),
        94..99 => Operation::Close(Some(random.random_range(0..30))),
        _ => Operation::Close(None),
    }
}

/// The answer and the state after it, without what depends on the clock.
async fn apply(store: &dyn Store, campaign: &str, operation: Operation) -> String {
    let answer = match operation {
        Operation::Create(opening) => format!("{:?}", store.create(campaign, opening).await),
        Operation::Offer(work) => format!("{:?}", store.offer(campaign, work).await),
        Operation::Lease(counts) => format!("{:?}", store.lease(campaign, &counts).await),
        Operation::Exchange(batch) => format!("{:?}", store.exchange(batch).await),
        Operation::Results(cursor) => format!("{:?}", store.results(campaign, cursor).await),
        Operation::Close(if_results) => format!("{:?}", store.close(campaign, "last".into(), if_results).await),
    };
    let state = store.campaign(campaign).await;
    format!("{answer} {:?}", state.map(|state| (state.is_open, state.elapsed.is_some(), state.results, state.backlog)))
}

#[tokio::test]
async fn both_stores_agree() {
    let server = Redis::start("appendonly no");
    let (memory, redis) = (MemoryStore::with_lease_term(LONG_TERM), connect(&server).await.with_lease_term(LONG_TERM));
    let mut third_attempts = 0;
    for seed in 0..SEEDS {
        let (mut random, campaign) = (ChaCha8Rng::seed_from_u64(seed), format!("seed-{seed}"));
        for step in 0..OPERATIONS {
            let operation = operation(&mut random, &campaign);
            let expected = apply(&memory, &campaign, operation.clone()).await;
            assert_eq!(apply(&redis, &campaign, operation.clone()).await, expected, "{seed}/{step}: {operation:?}");
            third_attempts += usize::from(matches!(operation, Operation::Lease(_)) && expected.contains("attempt: 3"));
        }
    }
    assert!(third_attempts > 10, "the sequences are too shallow: {third_attempts}");
    assert_eq!(redis.campaigns().await, memory.campaigns().await);
}
