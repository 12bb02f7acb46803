//! Times the report of a large campaign: `cargo run --release -p throng-coordinator --example report_size -- DIR`.

use std::error::Error;
use std::time::Instant;

use serde_json::{Value, json};
use throng_coordinator::report::{Gate, RunFolder};
use throng_shared::campaign::Parts;
use throng_shared::finding::{Finding, ImageId};
use throng_shared::persona::Persona;
use throng_shared::record::FORMAT;

const BUGS: u64 = 1000;
const AGENTS: u64 = 1000;
const SIGHTINGS_OF_EACH: u64 = 100;
const SCREENS: u64 = 300;
const DURATION_MS: u64 = 600_000;

fn main() -> Result<(), Box<dyn Error>> {
    let dir = std::env::args().nth(1).ok_or("give a new folder for the run")?;
    let mut folder = RunFolder::create(&dir, &Gate::default())?;
    for record in records() {
        folder.append(record.to_string().as_bytes())?;
    }
    folder.flush()?;

    let start = Instant::now();
    let ledger = folder.ledger()?;
    let read = start.elapsed();
    let report = ledger.report(folder.gate());
    folder.write_reports(&report)?;
    let (bugs, sightings) = (report.bugs.len(), BUGS * SIGHTINGS_OF_EACH);
    println!("{bugs} bugs from {sightings} sightings: {:.2?} in all, {read:.2?} of it reading", start.elapsed());
    let start = Instant::now();
    println!("{:?} in {:.2?}", ledger.live(), start.elapsed());
    Ok(())
}

fn records() -> impl Iterator<Item = Value> {
    let plan = json!({
        "id": "size", "target": "http://localhost:8080/", "started_at": 1_800_000_000, "agents": AGENTS,
        "personas": Persona::builtin()[..9], "duration_ms": DURATION_MS, "seed": 1, "allowed_origins": [],
        "parts": Parts::default(), "rules": [], "signs_in": false,
    });
    let agents = (0..AGENTS).map(|agent| {
        let tally = throng_shared::record::Tally { steps: 900, clicks: 600, inputs: 250, ..Default::default() };
        json!({ "progress": { "agent": agent, "attempt": 0, "at_ms": DURATION_MS, "tally": tally, "state": "finished",
            "started_ms": 0, "environment": "Chromium, 1280×800" } })
    });
    let screens = (0..SCREENS).flat_map(|id| {
        let controls: Vec<Value> =
            (0..20).map(|n| json!({ "key": id * 20 + n, "label": format!("Control {n}") })).collect();
        let screen =
            json!({ "id": id, "name": format!("Screen {id}"), "url": format!("/s{id}"), "controls": controls });
        [json!({ "screen": screen }), json!({ "transition": { "from": id / 4, "to": id } })]
    });
    let sightings = (0..BUGS * SIGHTINGS_OF_EACH).map(|number| {
        let (bug, turn) = (number % BUGS, number / BUGS);
        json!({ "sighting": { "at_ms": bug * bug / 2 + turn, "agent": (bug + turn * (bug % 9 + 1)) % AGENTS, "attempt": 0,
            "step": turn, "finding": finding(bug, 6 + turn % 9) } })
    });
    let confirmations = (0..BUGS).map(|bug| {
        let shrunk: Finding = serde_json::from_value(finding(bug, 5)).expect("the finding is well formed");
        let frame = json!({ "image": ImageId::of(&bug.to_le_bytes()), "mark": [400, 300, 100, 50] });
        json!({ "confirmation": { "bug": shrunk.signature.id(), "round": 0,  "at_ms": 0, "replays": 2,
            "reproduced": 2, "filmstrip": vec![frame; shrunk.trail.len()], "finding": shrunk } })
    });
    ([json!({ "started": { "format": FORMAT, "plan": plan } })].into_iter().chain(agents).chain(screens))
        .chain(sightings.chain(confirmations))
        .chain([json!({ "ended": { "at_ms": DURATION_MS, "ending": "completed" } })])
}

fn finding(bug: u64, steps: u64) -> Value {
    let kind = ["exception", "http-error", "console-error", "hang", "bad-text"][bug as usize % 5];
    let click =
        |n| json!({ "action": "click", "intent": "try it", "target": { "label": format!("Control {n}"), "build": n } });
    let trail: Vec<Value> =
        [json!({ "action": "open", "url": "/" })].into_iter().chain((0..steps).map(click)).collect();
    let frame = json!({ "function": "render", "url": "http://localhost:8080/app.js", "line": bug, "column": 9 });
    let message = format!("TypeError: Cannot read properties of undefined (reading 'field{bug}')");
    json!({
        "signature": { "version": 1, "kind": kind, "parts": [["message", message], ["frame", "render app.js"]] },
        "title": format!("{message} on Screen {}", bug % SCREENS), "message": message, "expected": "No error",
        "url": format!("http://localhost:8080/s{}", bug % SCREENS), "trail": trail,
        "evidence": { "stack": vec![frame; 3], "console": [message] }, "screenshot": ImageId::of(&bug.to_be_bytes()),
    })
}
