//! Short ways to write the records of a campaign.

use serde_json::json;
use throng_coordinator::report::{Gate, Ledger, Report};
use throng_shared::campaign::{Parts, Plan};
use throng_shared::finding::{Evidence, Finding, Kind};
use throng_shared::persona::Persona;
use throng_shared::record::*;
use throng_shared::signature::Signature;
use throng_shared::trail::{Action, Step, Target};

pub const TARGET: &str = "http://127.0.0.1:1/";

pub fn plan(agents: u32) -> Plan {
    Plan {
        id: "campaign".to_owned(),
        target: serde_json::from_value(json!(TARGET)).unwrap(),
        started_at: 1_800_000_000,
        agents,
        personas: Persona::builtin()[..9].to_vec(),
        duration_ms: 30_000,
        steps: None,
        seed: 7,
        task: None,
        allowed_origins: Vec::new(),
        parts: Parts::default(),
        rules: Vec::new(),
        signs_in: false,
        model: None,
        keeps_trails: false,
        setting: Default::default(),
    }
}

pub fn started(plan: Plan) -> Record {
    Record::Started { format: FORMAT, plan: Box::new(plan) }
}

pub fn ended(ending: Ending) -> Record {
    Record::Ended { at_ms: 30_000, ending }
}

pub fn progress(agent: u32, steps: u64, state: AgentState) -> Progress {
    let tally = Tally { steps, clicks: steps, ..Tally::default() };
    Progress {
        agent,
        attempt: 0,
        at_ms: 27_000,
        tally,
        state,
        started_ms: 0,
        environment: "Chromium".to_owned(),
        screen: None,
        glimpse: None,
    }
}

pub fn record(progress: Progress) -> Record {
    Record::Progress(Box::new(progress))
}

/// A completed run of three agents, with `more` in it.
pub fn sound_run(more: impl IntoIterator<Item = Record>) -> Vec<Record> {
    let agents = (0..3).map(|agent| record(progress(agent, 10, AgentState::Finished)));
    [started(plan(3))].into_iter().chain(agents).chain(more).chain([ended(Ending::Completed)]).collect()
}

pub fn click(label: &str) -> Step {
    Step::new(Action::Click, Some(Target { label: label.to_owned(), ..Target::default() }), "")
}

/// A finding whose trail opens the target and then clicks `clicks` times.
pub fn finding(kind: Kind, name: &str, clicks: usize) -> Finding {
    Finding {
        signature: Signature::new(kind).part("name", name),
        broad: None,
        title: name.to_owned(),
        message: format!("{name} happened"),
        expected: "No error".to_owned(),
        url: format!("{TARGET}cart"),
        evidence: Evidence::default(),
        trail: [Step::open("/", "")].into_iter().chain((0..clicks).map(|_| click("Pay"))).collect(),
        shortcuts: Vec::new(),
        role: None,
        control: None,
        crowded: false,
        outfit: Default::default(),
        screenshot: None,
    }
}

/// A finding that seems to depend on `field`.
pub fn narrowed(broad: &Finding, field: &str) -> Finding {
    let signature = broad.signature.clone().part("field", field);
    Finding { signature, broad: Some(broad.signature.clone()), ..broad.clone() }
}

pub fn sighted(agent: u32, finding: &Finding) -> Record {
    let at_ms = 1000 * (u64::from(agent) + 1);
    Record::Sighting(Box::new(Sighting { at_ms, agent, attempt: 0, step: 5, finding: finding.clone() }))
}

/// Three replays of `sighting`, of which `reproduced` showed `seen`.
pub fn replays(sighting: &Finding, reproduced: u32, seen: &Finding) -> Confirmation {
    Confirmation {
        bug: sighting.signature.id(),
        round: 0,

        at_ms: 5000,
        replays: 3,
        reproduced,
        finding: (reproduced > 0).then(|| seen.clone()),
        filmstrip: Vec::new(),
    }
}

pub fn replayed(confirmation: Confirmation) -> Record {
    Record::Confirmation(Box::new(confirmation))
}

pub fn confirmed(finding: &Finding) -> [Record; 2] {
    [sighted(0, finding), replayed(replays(finding, 3, finding))]
}

pub fn rechecked(finding: &Finding, outcome: Replayed) -> Record {
    Record::Recheck(Box::new(Rechecked { bug: finding.signature.id(), outcome }))
}

pub fn ledger(records: impl IntoIterator<Item = Record>) -> Ledger {
    let mut ledger = Ledger::default();
    records.into_iter().for_each(|record| ledger.add(record));
    ledger
}

pub fn report(records: impl IntoIterator<Item = Record>) -> Report {
    ledger(records).report(&Gate::default())
}

pub fn failing_on(list: &str) -> Gate {
    Gate { fail_on: list.parse().unwrap(), ..Gate::default() }
}
