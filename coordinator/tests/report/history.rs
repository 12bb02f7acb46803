//! Bugs from one run to the next.

use throng_coordinator::report::{Baseline, Gate, Report, Verdict};
use throng_shared::finding::{Finding, Kind};
use throng_shared::record::{Record, Replayed};
use throng_shared::report::History::{self, *};
use throng_shared::report::Status;

use crate::records::*;

fn bug() -> Finding {
    finding(Kind::Exception, "TypeError", 1)
}

fn broke_off() -> Record {
    rechecked(&bug(), Replayed::BrokeOff { step: 1, reason: "it is not there".to_owned() })
}

/// The report of the last of `runs`, each of which is the baseline of the next, under `--fail-on new`.
fn last_of(runs: &[&[Record]]) -> Report {
    let (last, earlier) = runs.split_last().unwrap();
    let gate = earlier.iter().fold(failing_on("new"), |gate, run| Gate {
        baseline: Some(Baseline::of(&ledger(sound_run(run.to_vec())), &gate)),
        ..gate
    });
    ledger(sound_run(last.to_vec())).report(&gate)
}

fn fate(runs: &[&[Record]]) -> (Vec<History>, Verdict) {
    let report = last_of(runs);
    let listed = report.bugs.iter().filter_map(|bug| bug.history);
    (listed.chain(report.earlier_bugs.iter().map(|bug| bug.history)).collect(), report.verdict)
}

#[test]
fn only_new_and_returned_bugs_gate_under_new() {
    let (found, fixed) = (&confirmed(&bug()), &[rechecked(&bug(), Replayed::Fixed)]);
    assert_eq!(fate(&[&[], found]), (vec![New], Verdict::Fail));
    assert_eq!(fate(&[found, found]), (vec![Known], Verdict::Pass));
    assert_eq!(fate(&[found, fixed]), (vec![Fixed], Verdict::Pass));
    assert_eq!(fate(&[found, fixed, found]), (vec![BackAgain], Verdict::Fail));
    assert_eq!(fate(&[found, fixed, &[broke_off()], &[], found]), (vec![BackAgain], Verdict::Fail));
    assert_eq!(fate(&[found, &[broke_off()], &[], found]), (vec![Known], Verdict::Pass));
}

#[test]
fn a_bug_is_fixed_only_when_a_trail_that_showed_it_ends_without_it() {
    let (found, fixed) = (&confirmed(&bug()), rechecked(&bug(), Replayed::Fixed));
    assert_eq!(fate(&[found, &[]]).0, [NotChecked]);
    assert_eq!(fate(&[found, &[fixed.clone(), sighted(0, &bug())]]).0, [Known]);
    assert_eq!(fate(&[&[sighted(0, &bug())], &[fixed]]).0, [NotChecked]);
    assert_eq!(
        last_of(&[found, &[broke_off()]]).earlier_bugs[0].reason,
        "The replay broke off at: Click “Pay” (it is not there)."
    );

    let odd = finding(Kind::BadText, "NaN", 1);
    assert_eq!(fate(&[&confirmed(&odd), &[rechecked(&odd, Replayed::Fixed), sighted(0, &odd)]]).0, [NotChecked]);
}

#[test]
fn a_replay_that_reproduces_confirms_the_bug_under_its_old_id() {
    let again = rechecked(&bug(), Replayed::Reproduced(Box::new(narrowed(&bug(), "size"))));
    let bugs = last_of(&[&confirmed(&bug()), &[again]]).bugs;
    assert_eq!((&bugs[0].id, bugs[0].status, bugs[0].history), (&bug().signature.id(), Status::Confirmed, Some(Known)));
}

#[test]
fn a_bug_stays_known_when_its_field_comes_or_goes() {
    let (broad, narrow) = (&confirmed(&bug()), &confirmed(&narrowed(&bug(), "size")));
    assert_eq!(fate(&[broad, narrow]).0, [Known]);
    assert_eq!(fate(&[narrow, broad]).0, [Known]);
    assert_eq!(fate(&[narrow, &confirmed(&narrowed(&bug(), "coupon"))]).0, [New, NotChecked]);
}

#[test]
fn fixed_bugs_are_still_replayed() {
    let first = Baseline::of(&ledger(confirmed(&bug())), &Gate::default());
    let gate = Gate { baseline: Some(first), ..Gate::default() };
    let second = Baseline::of(&ledger([rechecked(&bug(), Replayed::Fixed)]), &gate);
    assert_eq!(second.rechecks().into_iter().map(|recheck| recheck.finding).collect::<Vec<_>>(), [bug()]);
}
