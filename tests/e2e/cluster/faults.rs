//! The fault suite: real processes fail in the middle of a campaign, and it does not matter.

use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use throng_proto::LEASE_TERM;

use super::relay::Relay;
use super::rig::{Rig, assert_bugs, attempts};
use super::{TOKEN, worker};
use crate::background::report_in;
use crate::fixture::each;

const PAST_A_LEASE: Duration = LEASE_TERM.saturating_add(Duration::from_secs(1));

#[test]
fn a_killed_workers_agents_move_on_and_its_findings_stay() {
    let rig = Rig::start();
    let (_coordinator, address) = rig.coordinator();
    let doomed = worker(&address, 2, TOKEN);
    let run = rig.run(&address);
    let _heir = worker(&address, 2, TOKEN);
    doomed.signal(Signal::SIGKILL);
    let report = rig.finish(run, &[]);
    assert_eq!(attempts(&report), [2, 2]);
    let bugs = report["bugs"].as_array().unwrap();
    assert!(bugs.iter().all(|bug| bug["screenshot"].is_string()), "{bugs:?}");
}

#[test]
fn a_killed_coordinator_and_a_stopped_one_are_replaced_by_the_next() {
    let rig = Rig::start();
    let [(killed, first), (mut stopped, second), (_last, third)] = [(); 3].map(|()| rig.coordinator());
    let service = Relay::to(&[&first, &second, &third]);
    let _worker = worker(&service.address, 2, TOKEN);
    let run = rig.run(&service.address);
    killed.signal(Signal::SIGKILL);
    rig.enter("meanwhile", 2);
    stopped.signal(Signal::SIGTERM);
    assert_eq!(stopped.exit_code(), Some(0), "{}", stopped.text());
    assert_eq!(attempts(&rig.finish(run, &["meanwhile"])), [1, 1]);
}

#[test]
fn a_killed_browser_is_started_again_and_is_no_bug() {
    let rig = Rig::start();
    let (_coordinator, address) = rig.coordinator();
    let worker = worker(&address, 2, TOKEN);
    let run = rig.run(&address);
    kill(Pid::from_raw(worker.descendants()[0] as i32), Signal::SIGKILL).unwrap();
    assert_eq!(attempts(&rig.finish(run, &[])), [1, 1]);
}

#[test]
fn a_redis_that_is_away_for_longer_than_a_lease_costs_no_lease_and_no_finding() {
    let mut rig = Rig::start();
    let (_coordinator, address) = rig.coordinator();
    let _busy = worker(&address, 2, TOKEN);
    let run = rig.run(&address);
    let _idle = worker(&address, 2, TOKEN);
    rig.redis.kill();
    rig.enter("meanwhile", 1);
    sleep(PAST_A_LEASE);
    rig.redis.start_again();
    assert_eq!(attempts(&rig.finish(run, &["meanwhile"])), [1, 1]);
}

#[test]
fn findings_outlast_a_redis_that_is_away_when_the_budget_ends() {
    let mut rig = Rig::start();
    let (_coordinator, address) = rig.coordinator();
    let _worker = worker(&address, 1, TOKEN);
    let mut run = rig.submit(&address, "--agents 1 --duration 16s --out run");
    run.await_words("found exception");
    rig.redis.kill();
    rig.enter("meanwhile", 1);
    sleep(Duration::from_secs(16));
    rig.redis.start_again();

    assert_eq!(run.exit_code(), Some(1), "{}", run.text());
    let report = report_in(&run.out());
    assert_eq!(each(&report["agents"], "outcome"), ["finished"]);
    assert_bugs(&report, &["beforehand", "meanwhile"]);
    rig.assert_archived(&run.out());
}

#[test]
fn a_worker_that_was_frozen_past_its_lease_returns_without_harm() {
    let rig = Rig::start();
    let (_coordinator, address) = rig.coordinator();
    let frozen = worker(&address, 2, TOKEN);
    let run = rig.run(&address);
    let _heir = worker(&address, 2, TOKEN);
    frozen.signal(Signal::SIGSTOP);
    // Its browser runs on, and a request that is under way must not pass for one of the heir's.
    sleep(PAST_A_LEASE);
    rig.enter("meanwhile", 2);
    frozen.signal(Signal::SIGCONT);
    assert_eq!(attempts(&rig.finish(run, &["meanwhile"])), [2, 2]);
    frozen.await_words("has ended");
}

#[test]
fn a_connection_that_is_cut_for_longer_than_a_lease_and_restored_costs_nothing() {
    let rig = Rig::start();
    let (_coordinator, address) = rig.coordinator();
    let network = Relay::to(&[&address]);
    let _worker = worker(&network.address, 2, TOKEN);
    let run = rig.run(&network.address);
    network.is_cut.send_replace(true);
    rig.enter("meanwhile", 1);
    sleep(PAST_A_LEASE);
    network.is_cut.send_replace(false);
    rig.finish(run, &["meanwhile"]);
}

/// A limit on the size of the coordinator's files stands in for a full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_full_artifact_store_costs_no_finding_and_redis_keeps_the_campaign_until_there_is_room() {
    use crate::background::{Background, eventually};

    let rig = Rig::start();
    let flags = format!("{} --retention 1s", rig.flags());
    let (coordinator, address) = super::coordinator_with("trap '' XFSZ; ulimit -S -f 4;", &flags, TOKEN);
    let _worker = worker(&address, 2, TOKEN);
    let mut run = rig.submit(&address, "--agents 2 --steps 6 --out run");
    assert_eq!(run.exit_code(), Some(1), "{}", run.text());
    assert!(run.text().contains("that the coordinator could not store"), "{}", run.text());
    let report = report_in(&run.out());
    assert_eq!(each(&report["agents"], "outcome"), ["finished"; 2]);
    assert_bugs(&report, &["beforehand"]);

    let id = report["run"]["id"].as_str().unwrap();
    coordinator.await_words("stays in the store");
    assert_eq!(rig.redis.ask(&format!("pttl throng:1:{{{id}}}:results")).trim(), "-1");
    let mut make_room = std::process::Command::new("prlimit");
    assert!(make_room.args(["--fsize=unlimited:", &format!("--pid={}", coordinator.id())]).status().unwrap().success());
    eventually(|| rig.redis.ask(&format!("keys *{id}*")).trim().is_empty().then_some(())).expect("Redis forgets it");

    let mut fetch = Background::start(&format!("campaigns --coordinator {address} fetch {id} --out run"), TOKEN);
    assert_eq!(fetch.exit_code(), Some(1), "{}", fetch.text());
    assert_eq!(report_in(&fetch.out()), report);
}
