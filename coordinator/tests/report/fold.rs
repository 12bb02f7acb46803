//! A report depends on the set of records, and not on their order or their repeats.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use throng_coordinator::report::{Baseline, Gate, render};
use throng_shared::finding::{Finding, Kind};
use throng_shared::key::Key;
use throng_shared::record::*;

use crate::records::*;

/// Few enough signatures that moves, circles and merges are common.
fn any_finding() -> impl Strategy<Value = Finding> {
    (0..3_usize, 0..2_u64, 0..3_u8, 0..3_usize, any::<bool>()).prop_map(|(kind, name, field, clicks, other_page)| {
        let kind = [Kind::HttpError, Kind::Exception, Kind::DeadControl][kind];
        let broad = Finding {
            control: (kind == Kind::DeadControl).then_some(Key(name)),
            url: format!("{TARGET}{other_page}"),
            ..finding(kind, &format!("fault {name}"), clicks)
        };
        if field == 0 { broad } else { narrowed(&broad, &field.to_string()) }
    })
}

fn any_record() -> impl Strategy<Value = Record> {
    let key = || (0..3_u64).prop_map(Key);
    let state = prop::sample::select(vec![AgentState::Running, AgentState::Finished, AgentState::Failed("no".into())]);
    let outcome = prop_oneof![
        any_finding().prop_map(|finding| Replayed::Reproduced(Box::new(finding))),
        Just(Replayed::Fixed),
        (0..2_usize).prop_map(|step| Replayed::BrokeOff { step, reason: "gone".to_owned() }),
    ];
    prop_oneof![
        4 => (0..3_u32, any_finding()).prop_map(|(agent, finding)| sighted(agent, &finding)),
        3 => (any_finding(), 0..4_u32, any_finding(), 0..2_u32, 0..2_u64).prop_map(|(one, times, other, round, at_ms)| {
            replayed(Confirmation { round, at_ms, ..replays(&one, times, &other) })
        }),
        1 => (any_finding(), outcome).prop_map(|(finding, outcome)| rechecked(&finding, outcome)),
        2 => (0..3_u32, 0..2_u32, 0..9_u64, 0..3_u64, state).prop_map(|(agent, attempt, steps, at_ms, state)| {
            record(Progress { attempt, at_ms, ..progress(agent, steps, state) })
        }),
        1 => (key(), "[ab]", key(), "[ab]").prop_map(|(id, name, key, label)| {
            let controls = vec![Control { key, label, left_alone: None }];
            Record::Screen(ScreenSeen { id, url: format!("/{name}"), name, controls })
        }),
        1 => (key(), key()).prop_map(|(from, to)| Record::Transition { from, to }),
        1 => (key(), any::<bool>()).prop_map(|(control, responded)| Record::Used { control, responded }),
        1 => (key(), "[ab]", "minor|serious").prop_map(|(screen, rule, impact)| {
            Record::Advisory(Advisory { help: impact.clone(), rule, impact, help_url: String::new(), screen, elements: vec![] })
        }),
        1 => "[ab]".prop_map(|origin| Record::Notice(Notice::Blocked { origin, what: Blocked::Write })),
        1 => prop::sample::select(vec![Ending::Completed, Ending::Interrupted]).prop_map(ended),
    ]
}

/// The batches as sent, and as they arrive: shuffled, and some of them twice.
fn deliveries() -> impl Strategy<Value = (Vec<Vec<Record>>, Vec<Vec<Record>>)> {
    prop::collection::vec((prop::collection::vec(any_record(), 1..6), 1..3_usize), 1..16).prop_flat_map(
        |mut batches| {
            batches.insert(0, (vec![started(plan(3))], 2));
            let repeated: Vec<Vec<Record>> =
                batches.iter().flat_map(|(batch, times)| vec![batch.clone(); *times]).collect();
            (Just(batches.into_iter().map(|(batch, _)| batch).collect()), Just(repeated).prop_shuffle())
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shuffled_and_repeated_batches_give_the_same_bytes(
        (sent, arrived) in deliveries(),
        earlier in prop::collection::vec(any_record(), 0..8),
    ) {
        let gate = Gate { baseline: Some(Baseline::of(&ledger(earlier), &Gate::default())), ..Gate::default() };
        let (sent, arrived) = (ledger(sent.concat()), ledger(arrived.concat()));
        let report = arrived.report(&gate);
        prop_assert_eq!(render(&sent.report(&gate)), render(&report));
        prop_assert_eq!(Baseline::of(&sent, &gate), Baseline::of(&arrived, &gate));
        prop_assert_eq!(arrived.live().bugs, report.bugs.len());
    }
}
