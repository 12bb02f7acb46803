//! Which sightings are one bug, and which are listed at all.

use throng_shared::finding::{Finding, ImageId, Kind};
use throng_shared::key::Key;
use throng_shared::record::*;
use throng_shared::report::Status;
use throng_shared::trail::Step;

use crate::records::*;

fn failure() -> Finding {
    finding(Kind::HttpError, "POST /cart", 2)
}

#[test]
fn sightings_of_one_signature_are_one_bug_with_the_shortest_steps() {
    let long = finding(Kind::HttpError, "POST /cart", 6);
    let bugs = report(sound_run([sighted(0, &long), sighted(2, &failure())])).bugs;
    assert_eq!(bugs.len(), 1);
    assert_eq!((bugs[0].status, bugs[0].steps.len(), bugs[0].first_seen_ms), (Status::Unconfirmed, 2, Some(1000)));
    assert_eq!(bugs[0].found_by, ["A", "C"]);
    assert_eq!(bugs[0].steps[0].sentence, "Click “Pay”");
}

#[test]
fn opening_another_page_than_the_target_is_a_step() {
    let deep = Finding { trail: vec![Step::open("/cart", ""), click("Pay")], ..failure() };
    let bug = report(sound_run([sighted(0, &deep)])).bugs.remove(0);
    assert_eq!((bug.starts_at_target, bug.steps[0].sentence.as_str()), (false, "Open /cart"));
}

#[test]
fn each_step_keeps_its_own_frame() {
    let frame = |number: u8| Some(Frame { image: ImageId::of(&[number]), mark: None });
    let filmed = Confirmation { filmstrip: vec![None, frame(1), frame(2)], ..replays(&failure(), 3, &failure()) };
    let steps = report(sound_run([replayed(filmed)])).bugs.remove(0).steps;
    assert_eq!(steps.into_iter().map(|step| step.frame).collect::<Vec<_>>(), [frame(1), frame(2)]);
}

#[test]
fn the_last_result_of_the_best_round_gives_the_status() {
    let status = |rounds: &[(u32, u64, u32)]| {
        let rounds = rounds.iter().map(|&(round, at_ms, reproduced)| {
            replayed(Confirmation { round, at_ms, ..replays(&failure(), reproduced, &failure()) })
        });
        let bug = report(sound_run(rounds.chain([sighted(0, &failure())]))).bugs.remove(0);
        (bug.status, bug.reproduced, bug.gates)
    };
    assert_eq!(status(&[(0, 0, 0)]), (Status::Unconfirmed, 0, true));
    assert_eq!(status(&[(0, 1, 2), (0, 0, 3)]), (Status::Flaky, 2, true));
    assert_eq!(status(&[(0, 0, 3), (1, 0, 1)]), (Status::Confirmed, 3, true));
}

#[test]
fn a_group_moves_to_the_signature_that_its_replay_showed() {
    let narrow = narrowed(&failure(), "coupon");
    let bugs = report(sound_run([sighted(1, &narrow), replayed(replays(&narrow, 3, &failure()))])).bugs;
    assert_eq!((bugs.len(), &bugs[0].id), (1, &failure().signature.id()));
    assert_eq!((&bugs[0].aliases, &bugs[0].found_by), (&vec![narrow.signature.id()], &vec!["B".to_owned()]));
}

#[test]
fn a_field_was_a_bystander_if_the_fault_also_shows_without_it() {
    let bugs =
        report(sound_run(confirmed(&narrowed(&failure(), "coupon")).into_iter().chain([sighted(1, &failure())]))).bugs;
    assert_eq!((bugs.len(), &bugs[0].id, bugs[0].status), (1, &failure().signature.id(), Status::Confirmed));
}

#[test]
fn confirmed_siblings_stay_apart_and_an_unconfirmed_one_joins_the_first() {
    let [coupon, size, note] = ["coupon", "size", "note"].map(|field| narrowed(&failure(), field));
    let bugs =
        report(sound_run([confirmed(&coupon), confirmed(&size)].concat().into_iter().chain([sighted(1, &note)]))).bugs;
    assert_eq!(bugs.len(), 2);
    assert_eq!(bugs[0].id, coupon.signature.id().min(size.signature.id()));
    assert_eq!(bugs[0].aliases, [note.signature.id()]);
}

#[test]
fn unconfirmed_siblings_are_one_bug() {
    let sightings = ["coupon", "size"].map(|field| sighted(1, &narrowed(&failure(), field)));
    assert_eq!(report(sound_run(sightings)).bugs.len(), 1);
}

#[test]
fn a_heuristic_finding_is_listed_only_once_it_is_confirmed() {
    let odd = finding(Kind::BadText, "NaN", 1);
    let listed = |reproduced| {
        let ledger = ledger(sound_run([sighted(0, &odd), replayed(replays(&odd, reproduced, &odd))]));
        [ledger.live().bugs, ledger.bugs().len(), ledger.rechecks().len()]
    };
    assert_eq!([listed(0), listed(2), listed(3)], [[0; 3], [0; 3], [1; 3]]);
}

#[test]
fn a_control_that_responded_to_anyone_is_not_dead() {
    let dead = Finding { control: Some(Key(5)), ..finding(Kind::DeadControl, "Share", 1) };
    let listed = |responded| {
        report(sound_run(confirmed(&dead).into_iter().chain([Record::Used { control: Key(5), responded }]))).bugs.len()
    };
    assert_eq!((listed(false), listed(true)), (1, 0));
}
