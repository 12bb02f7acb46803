//! A real Redis with the shipped settings, coordinators on it, and an app whose bug changes with the phase of a test.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::HeaderMap;
use axum::routing::get;
use serde_json::Value;
use tempfile::TempDir;

use super::servers::Redis;
use super::{TOKEN, coordinator_with};
use crate::background::{Background, eventually, report_in};
use crate::fixture::{each, explorer, pages};
use crate::support::App;

/// However fast the machine, agents have steps left when the last phase begins.
const PAUSE: Duration = Duration::from_millis(900);
const LAST_PHASE: &str = "afterwards";
pub const STEPS: u64 = 70;

pub struct Rig {
    pub redis: Redis,
    pub artifacts: TempDir,
    app: App,
    /// The phase, and the agents that have met its bug.
    phase: Arc<Mutex<(&'static str, BTreeSet<u32>)>>,
}

impl Rig {
    pub fn start() -> Self {
        let phase = Arc::new(Mutex::new(("beforehand", BTreeSet::new())));
        let shared = Arc::clone(&phase);
        let tell = async move |headers: HeaderMap| {
            if shared.lock().unwrap().0 != LAST_PHASE && explorer(&headers).is_some() {
                tokio::time::sleep(PAUSE).await;
            }
            let mut phase = shared.lock().unwrap();
            phase.1.extend(explorer(&headers));
            phase.0
        };
        let app = App::serve(pages("cluster").route("/phase", get(tell)));
        Self { redis: Redis::start(""), artifacts: tempfile::tempdir().unwrap(), app, phase }
    }

    pub fn flags(&self) -> String {
        format!("--redis {} --artifacts {}", self.redis.url(), self.artifacts.path().display())
    }

    pub fn coordinator(&self) -> (Background, String) {
        coordinator_with("", &self.flags(), TOKEN)
    }

    pub fn submit(&self, coordinator: &str, flags: &str) -> Background {
        let flags = format!("--coordinator {coordinator} --seed 1 --without heuristics {flags}");
        Background::start(&format!("run {} {flags}", self.app.origin), TOKEN)
    }

    /// Two agents, once both are at work and the first bug has come through.
    pub fn run(&self, coordinator: &str) -> Background {
        let run = self.submit(coordinator, &format!("--agents 2 --steps {STEPS} --out run"));
        run.await_words("found exception");
        self.await_agents(2);
        run
    }

    /// Begins a phase, and waits until so many agents have met its bug.
    #[track_caller]
    pub fn enter(&self, phase: &'static str, agents: usize) {
        *self.phase.lock().unwrap() = (phase, BTreeSet::new());
        self.await_agents(agents);
    }

    #[track_caller]
    fn await_agents(&self, agents: usize) {
        eventually(|| (self.phase.lock().unwrap().1.len() >= agents).then_some(())).expect("agents meet the bug");
    }

    /// Lets a [`Self::run`] end. Every agent must finish with its steps, the report must have the bug of each
    /// phase once, and the client and the archive must hold the same records, each once.
    #[track_caller]
    pub fn finish(&self, mut run: Background, phases_between: &[&str]) -> Value {
        self.enter(LAST_PHASE, 1);
        assert_eq!(run.exit_code(), Some(1), "{}", run.text());
        let report = report_in(&run.out());
        assert_eq!(each(&report["agents"], "outcome"), ["finished"; 2], "{}", run.text());
        for agent in report["agents"].as_array().unwrap() {
            // An attempt that comes back late adds the steps that it had not reported.
            let most = if agent["attempts"] == 1 { STEPS } else { STEPS + STEPS / 2 };
            assert!((STEPS..=most).contains(&agent["steps"].as_u64().unwrap()), "{agent}");
        }
        assert_bugs(&report, &[&["beforehand", LAST_PHASE], phases_between].concat());
        self.assert_archived(&run.out());
        report
    }

    #[track_caller]
    pub fn assert_archived(&self, out: &Path) {
        let received = std::fs::read_to_string(out.join("records.jsonl")).unwrap();
        assert_eq!(received.lines().collect::<BTreeSet<_>>().len(), received.lines().count());
        let archive = self.artifacts.path().join(report_in(out)["run"]["id"].as_str().unwrap());
        let archived = eventually(|| std::fs::read_to_string(archive.join("records.jsonl")).ok());
        assert!(archived.expect("an archive") == received);
    }
}

#[track_caller]
pub fn assert_bugs(report: &Value, phases: &[&str]) {
    let messages = each(&report["bugs"], "message");
    let is_there = |phase: &&str| messages.iter().any(|message| message.contains(phase));
    assert!(messages.len() == phases.len() && phases.iter().all(is_there), "{messages:?}");
}

/// The attempts of each agent, the fewest first.
pub fn attempts(report: &Value) -> Vec<u64> {
    let agents = report["agents"].as_array().unwrap().iter();
    let mut attempts: Vec<u64> = agents.map(|agent| agent["attempts"].as_u64().unwrap()).collect();
    attempts.sort();
    attempts
}
