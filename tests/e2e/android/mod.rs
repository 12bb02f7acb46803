//! Android, through a real adb server and a real shell. The devices and their apps are simulated.

mod captures;
mod devices;
mod moves;
mod oracles;
mod rig;

use self::rig::{App, Effect, View};
use crate::support::Run;

const NOTES: &str = "android:com.example.notes --duration 10m --seed 1";

/// A crash, as if this package had logged it.
fn crash(package: &str) -> Effect {
    Effect::Crash(include_str!("crash.log").replace("com.example.notes", package))
}

/// Two screens without a bug.
fn sound_app() -> App {
    App::of([
        ("List", vec![View::link("Write", "Editor"), View::button("Sync", Effect::Toast)]),
        ("Editor", vec![View::field("title"), View::field("body"), View::link("Save", "List")]),
    ])
}

/// Each bug's status and kind, and its steps.
fn outlines(run: &Run) -> Vec<String> {
    let outline = |bug: &serde_json::Value| {
        let steps: Vec<&str> =
            bug["steps"].as_array().unwrap().iter().map(|step| step["sentence"].as_str().unwrap()).collect();
        format!("{} {}: {}", bug["status"].as_str().unwrap(), bug["kind"].as_str().unwrap(), steps.join("; "))
    };
    let mut outlines: Vec<String> = run.bugs().iter().map(outline).collect();
    outlines.sort();
    outlines
}

/// How many bugs the records say were reproduced.
fn confirmed(records: &str) -> usize {
    let records = records.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    records.filter(|record| record["confirmation"]["reproduced"].as_u64() > Some(0)).count()
}

fn flow_of(run: &Run, bug: &serde_json::Value) -> String {
    std::fs::read_to_string(run.out().join(format!("maestro/{}.yaml", bug["id"].as_str().unwrap()))).unwrap()
}
