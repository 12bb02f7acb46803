//! A coordinator, workers and a client in separate processes.

mod faults;
mod relay;
mod rig;
#[allow(dead_code)]
#[path = "../../coordinator/tests/cluster/servers.rs"]
mod servers;
mod service;

use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use throng_proto::access::{self, Token};
use throng_proto::{SubmitRequest, WatchRequest, document};
use throng_shared::campaign::{Campaign, Parts, Plan};
use throng_shared::persona::Persona;
use throng_shared::record::{Notice, Record};

use crate::background::{Background, eventually, report_in};
use crate::fixture::{each, explorer, pages};
use crate::support::{App, Seen};

pub const TOKEN: &[(&str, &str)] = &[("THRONG_TOKEN", "open sesame")];

/// The process, and its address.
pub fn coordinator(variables: &[(&str, &str)]) -> (Background, String) {
    coordinator_with("", "", variables)
}

fn coordinator_with(set_up: &str, flags: &str, variables: &[(&str, &str)]) -> (Background, String) {
    let process = Background::start_after(set_up, &format!("coordinator --listen 127.0.0.1:0 {flags}"), variables);
    let address = process.await_words("The coordinator is at ");
    (process, address)
}

pub fn worker(address: &str, slots: u32, variables: &[(&str, &str)]) -> Background {
    let process = Background::start(&format!("worker --coordinator {address} --slots {slots}"), variables);
    process.await_words("Working for");
    process
}

fn explorers(requests: &[Seen]) -> BTreeSet<u32> {
    requests.iter().filter_map(|seen| explorer(&seen.headers)).collect()
}

#[test]
fn a_stopped_worker_hands_over_and_a_lost_coordinator_still_leaves_a_report() {
    let app = App::serve(pages("faults"));
    let (coordinator, address) = coordinator(&[]);
    let mut leaving = worker(&address, 1, &[]);
    let flags = format!("--coordinator {address} --agents 1 --duration 5m --wait 4s --without heuristics --out run");
    let mut run = Background::start(&format!("run {}/throws.html {flags}", app.origin), &[]);
    run.await_words("found exception");

    leaving.signal(Signal::SIGTERM);
    assert_eq!(leaving.exit_code(), Some(0), "{}", leaving.text());
    let before = app.requests().len();
    let heir = worker(&address, 1, &[]);
    heir.await_words("joining campaign");
    eventually(|| explorers(&app.requests()[before..]).first().copied()).expect("the agent moves");

    coordinator.signal(Signal::SIGKILL);
    assert_eq!(run.exit_code(), Some(1), "{}", run.text());
    assert!(run.text().contains("check that `throng coordinator` runs there"), "{}", run.text());
    assert_eq!(each(&report_in(&run.out())["bugs"], "kind"), ["exception"]);
}

#[test]
fn more_agents_than_slots_take_turns() {
    let app = App::serve(pages("widgets"));
    let (_coordinator, address) = coordinator(&[]);
    let workers = [worker(&address, 1, &[]), worker(&address, 1, &[])];
    let flags = format!("--coordinator {address} --agents 4 --duration 15s --without heuristics --out run");
    let mut run = Background::start(&format!("run {}/pointer.html {flags}", app.origin), &[]);

    assert_eq!(run.exit_code(), Some(0), "{}", run.text());
    let report = report_in(&run.out());
    assert_eq!(report["peak_agents"], 2);
    assert_eq!(each(&report["agents"], "outcome"), ["finished"; 4]);
    assert_eq!(explorers(&app.requests()).len(), 4);
    assert!(workers.iter().all(|worker| worker.text().contains("joining campaign")));
}

#[test]
fn listening_beyond_loopback_without_a_token_is_refused_before_binding() {
    // The port is taken, so an attempt to bind would fail with another message.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let arguments = format!("coordinator --listen 0.0.0.0:{}", taken.local_addr().unwrap().port());
    let mut process = Background::start(&arguments, &[("THRONG_TOKEN", "")]);
    assert_eq!(process.exit_code(), Some(2));
    assert!(process.text().contains("needs a token: set THRONG_TOKEN"), "{}", process.text());
}

#[test]
fn a_wrong_or_missing_token_is_refused() {
    let app = App::serve(pages("widgets"));
    let (_coordinator, address) = coordinator(TOKEN);
    for (command, token) in [("worker".to_owned(), "open barley"), (format!("run {} --out run", app.origin), "")] {
        let mut caller = Background::start(&format!("{command} --coordinator {address}"), &[("THRONG_TOKEN", token)]);
        assert_eq!(caller.exit_code(), Some(2));
        assert!(caller.text().contains("needs its token in THRONG_TOKEN"), "{}", caller.text());
        assert!(!caller.out().exists());
    }
    assert_eq!(app.count(""), 0);
}

#[test]
fn a_worker_refuses_a_loopback_target_from_another_host() {
    let app = App::serve(pages("widgets"));
    let (_coordinator, address) = coordinator(&[]);
    let _worker = worker(&address, 1, &[]);
    let plan = Plan {
        id: "from-elsewhere".to_owned(),
        target: app.origin.parse().unwrap(),
        started_at: 0,
        agents: 1,
        personas: Persona::builtin(),
        duration_ms: 3000,
        steps: None,
        seed: 1,
        task: None,
        allowed_origins: Vec::new(),
        parts: Parts::default(),
        rules: Vec::new(),
        signs_in: false,
        model: None,
        keeps_trails: false,
        setting: Default::default(),
    };
    let watch = WatchRequest { campaign: plan.id.clone(), ..Default::default() };
    let campaign = Campaign { plan, config: Default::default(), host: "elsewhere".to_owned(), rechecks: Vec::new() };

    let records = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut client = access::client(&address, Token::default()).unwrap();
        client.submit(SubmitRequest { campaign: document::encode(&campaign), ..Default::default() }).await.unwrap();
        let (mut stream, mut records) = (client.watch(watch).await.unwrap().into_inner(), Vec::<Record>::new());
        while let Some(results) = stream.message().await.unwrap() {
            records.extend(results.records.iter().map(|record| document::decode(record).unwrap()));
        }
        records
    });
    assert!(
        records.iter().any(|record| matches!(record, Record::Notice(Notice::Waiting(why)) if why.contains("loopback"))),
        "{records:?}"
    );
    assert_eq!(app.count(""), 0);
}
