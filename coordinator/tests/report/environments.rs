//! Runs in several environments.

use std::collections::BTreeSet;

use throng_shared::environment::{Device, Matrix, Outfit, Platform};
use throng_shared::finding::{Finding, Kind};
use throng_shared::record::{Compared, Comparison, Record};
use throng_shared::report::{Presence, Report};

use crate::records::*;

/// Chromium and Firefox, each on a desktop and a phone.
fn environments() -> [Outfit; 4] {
    let matrix = Matrix {
        platforms: vec![Platform::Chromium, Platform::Firefox],
        devices: vec![Device::Desktop, Device::Phone],
        ..Matrix::default()
    };
    matrix.environments().try_into().unwrap()
}

fn run(more: impl IntoIterator<Item = Record>) -> Report {
    let (mut records, mut plan) = (sound_run(more), plan(3));
    plan.setting.environments = environments().to_vec();
    records[0] = started(plan);
    let forwards = report(records.clone());
    assert_eq!(forwards, report(records.into_iter().rev()));
    forwards
}

fn compared(bug: &Finding, environment: usize, outcome: Compared) -> Record {
    Record::Comparison(Box::new(Comparison { bug: bug.signature.id(), outfit: environments()[environment], outcome }))
}

fn found_in(environment: usize, kind: Kind, name: &str) -> Finding {
    Finding { outfit: environments()[environment], ..finding(kind, name, 1) }
}

fn presences(report: &Report) -> Vec<Presence> {
    report.bugs[0].environments.iter().map(|result| result.presence).collect()
}

#[test]
fn replays_tell_what_a_bug_depends_on() {
    let bug = found_in(1, Kind::Layout, "clipped");
    let shown = Compared::Reproduced(bug.signature.id());
    let results = [compared(&bug, 0, Compared::Absent), compared(&bug, 2, Compared::Absent), compared(&bug, 3, shown)];
    let report = run(confirmed(&bug).into_iter().chain(results));
    assert_eq!(presences(&report), [Presence::Absent, Presence::Reproduces, Presence::Absent, Presence::Reproduces]);
    assert_eq!(report.bugs[0].only_with, ["phone"]);
}

#[test]
fn nothing_but_a_whole_replay_of_a_steady_bug_shows_that_it_is_absent() {
    let (bug, elsewhere) = (found_in(0, Kind::Exception, "boom"), found_in(1, Kind::Exception, "boom"));
    let report = run([
        sighted(0, &bug),
        sighted(1, &elsewhere),
        replayed(replays(&bug, 2, &bug)),
        compared(&bug, 2, Compared::Absent),
        compared(&bug, 3, Compared::BrokeOff("“Pay” is not there".to_owned())),
    ]);
    assert_eq!(presences(&report), [Presence::Reproduces, Presence::Seen, Presence::Unknown, Presence::Unknown]);
    assert!(report.bugs[0].only_with.is_empty());
}

#[test]
fn a_bug_that_goes_by_another_signature_elsewhere_is_listed_once_as_the_first_environment_has_it() {
    for [one, other] in [["a", "b"], ["b", "a"]] {
        let (first, later) = (found_in(0, Kind::DeadControl, one), found_in(2, Kind::DeadControl, other));
        let link = compared(&later, 0, Compared::Reproduced(first.signature.id()));
        let report = run([confirmed(&first), confirmed(&later)].concat().into_iter().chain([link]));
        assert_eq!(report.bugs.iter().map(|bug| &bug.title).collect::<Vec<_>>(), [one]);
        assert_eq!(
            presences(&report),
            [Presence::Reproduces, Presence::NotReplayed, Presence::Reproduces, Presence::NotReplayed]
        );
    }
}

#[test]
fn agents_are_spread_evenly_and_each_persona_meets_each_environment() {
    for (personas, count) in [(9, 4), (9, 3), (2, 4), (4, 4), (6, 4)] {
        let mut plan = plan(0);
        plan.personas.truncate(personas);
        plan.setting.environments = environments()[..count].to_vec();
        let first: BTreeSet<Outfit> = (0..count as u32).map(|agent| plan.outfit_of(agent)).collect();
        let meetings =
            (0..(personas * count) as u32).map(|agent| (&plan.persona_of(agent).name, plan.outfit_of(agent)));
        assert_eq!((first.len(), meetings.collect::<BTreeSet<_>>().len()), (count, personas * count));
    }
}
