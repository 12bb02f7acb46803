use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

fn book(tokens: u64, concurrency: u32) -> Book {
    let tokens = Some(tokens);
    let limits = Limits { tokens, microdollars: None, concurrency, timeout_ms: 0, reply_tokens: 0, image_tokens: 0 };
    Book::new(limits, Usage::default())
}

fn tokens(input_tokens: u64) -> Usage {
    Usage { input_tokens, ..Usage::default() }
}

/// A bid for 100 tokens that lapses after a second. Its time is its id.
fn bid(at_ms: u64, question: Option<u64>) -> Bid {
    let question = question.map(Key);
    Bid { id: Key(at_ms), question, at_ms, lapses_ms: at_ms + 1000, worst: tokens(100), is_agents: true }
}

fn offer(book: &mut Book, bid: Bid) -> Result<(), Refusal> {
    let id = bid.id;
    book.expect(id);
    book.apply(Entry::Bid(bid));
    book.decision(id).unwrap()
}

fn settle(book: &mut Book, at_ms: u64, cost: u64, outcome: Outcome) {
    book.apply(Entry::Settle { id: Key(at_ms), at_ms, cost: tokens(cost), outcome });
}

fn fail(book: &mut Book, at_ms: u64, strikes: u32, pause_ms: Option<u64>) {
    offer(book, bid(at_ms, None)).unwrap();
    let setback = Setback { reason: "down".to_owned(), strikes, pause_ms, is_final: false };
    settle(book, at_ms, 0, Outcome::Failed(setback));
}

#[test]
fn a_question_is_asked_by_one_at_a_time_and_passes_on_when_its_worker_dies() {
    let mut book = book(10_000, 8);
    assert_eq!(offer(&mut book, bid(1, Some(7))), Ok(()));
    assert_eq!(offer(&mut book, bid(2, Some(7))), Err(Refusal::Taken));
    assert_eq!(offer(&mut book, bid(1500, Some(7))), Ok(()));
    settle(&mut book, 1500, 10, Outcome::Answered("yes".into()));
    assert_eq!(offer(&mut book, bid(1600, Some(7))), Err(Refusal::Answered));
    assert_eq!(book.answer(Key(7)), Some(&"yes".into()));
}

#[test]
fn the_end_of_the_budget_is_kept_for_replays() {
    let mut book = book(1000, 8);
    offer(&mut book, Bid { worst: tokens(850), ..bid(1, None) }).unwrap();
    assert_eq!(offer(&mut book, bid(2, None)), Err(Refusal::Busy));
    settle(&mut book, 1, 850, Outcome::Answered(Value::Null));
    assert_eq!(offer(&mut book, bid(3, None)), Err(Refusal::Unavailable(SPENT.to_owned())));
    assert_eq!(offer(&mut book, Bid { is_agents: false, ..bid(4, None) }), Ok(()));
}

#[test]
fn a_pause_holds_for_everyone_and_a_failing_provider_gets_ever_longer_rests() {
    let mut book = book(10_000, 8);
    fail(&mut book, 0, 1, Some(3000));
    assert_eq!(offer(&mut book, bid(2999, None)), Err(Refusal::Busy));
    fail(&mut book, 3000, STRIKES, None);
    assert_eq!(offer(&mut book, bid(12_999, None)), Err(Refusal::Unavailable("down".to_owned())));
    fail(&mut book, 13_000, 1, None);
    assert!(book.outage(32_999, true).is_some() && book.outage(33_000, true).is_none());
}

#[test]
fn no_order_of_bids_settlements_and_deaths_passes_the_limits() {
    for seed in 0..200 {
        let (mut rng, mut book) = (ChaCha8Rng::seed_from_u64(seed), book(3000, 3));
        let (mut running, mut billed) = (Vec::new(), 0);
        for at_ms in (0..400).map(|turn| turn * 50) {
            running.retain(|started| started + 1000 > at_ms);
            if offer(&mut book, Bid { is_agents: rng.random(), ..bid(at_ms, None) }).is_ok() {
                running.push(at_ms);
                billed += 100;
            }
            assert!(running.len() <= 3 && billed <= 3000, "seed {seed}");
            if !running.is_empty() && rng.random_bool(0.2) {
                let (started, cost) = (running.remove(rng.random_range(0..running.len())), rng.random_range(0..=100));
                settle(&mut book, started, cost, Outcome::Answered(Value::Null));
                billed -= 100 - cost;
            }
        }
        assert!(billed > 2000, "seed {seed}");
    }
}
