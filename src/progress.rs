//! Live progress on stderr: one line that keeps changing at a terminal, and plain lines elsewhere.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use throng_coordinator::report::{Ledger, wording};
use throng_shared::campaign::Plan;
use throng_shared::model::ModelRecord;
use throng_shared::record::{Notice, Record};
use throng_shared::signature::BugId;
use throng_shared::text::clip;

const REFRESH: Duration = Duration::from_millis(200);
const PLAIN_INTERVAL: Duration = Duration::from_secs(10);
const RATE_WINDOW: Duration = Duration::from_secs(10);
/// A campaign that no agent has joined for this long is probably waiting for a worker.
const WORKER_PATIENCE: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    refreshed: Instant,
    printed: Instant,
    samples: VecDeque<(Instant, u64)>,
    announced: BTreeSet<BugId>,
}

impl Progress {
    pub fn start(plan: &Plan) -> Self {
        let style = ProgressStyle::with_template("{bar:20.cyan/dim} {elapsed:>3}  {wide_msg}")
            .map(|style| style.progress_chars("━╸━"));
        let bar = ProgressBar::new(plan.duration_ms).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let (budget, now) = (humantime::format_duration(Duration::from_millis(plan.duration_ms)), Instant::now());
        let limit =
            plan.steps.map_or_else(|| format!("for {budget}"), |steps| format!("for {steps} steps each or {budget}"));
        eprintln!(
            "Testing {} with {} {limit} (seed {})",
            plan.target,
            wording::count(plan.agents as usize, "agent"),
            plan.seed
        );
        Self { bar, started: now, refreshed: now, printed: now, samples: [(now, 0)].into(), announced: BTreeSet::new() }
    }

    /// Passes on at once what the user would otherwise learn only when the budget has run out.
    pub fn note(&self, record: &Record) {
        let warning = match record {
            Record::Notice(Notice::Refused(reason) | Notice::Waiting(reason)) => reason.clone(),
            Record::Notice(Notice::Overloaded(worker)) => {
                format!("the worker on {worker} is overloaded, so its agents take their steps in turns")
            }
            Record::Model(ModelRecord::Outage(outage)) => format!("agents go on without the model: {}", outage.reason),
            _ => return,
        };
        self.bar.suspend(|| eprintln!("warning: {}", wording::one_line(&warning)));
    }

    pub fn update(&mut self, ledger: &Ledger) {
        if self.refreshed.elapsed() < REFRESH {
            return;
        }
        self.refreshed = Instant::now();
        let bugs = ledger.bugs();
        for bug in &bugs {
            let is_known = bug.aliases.iter().any(|alias| self.announced.contains(alias));
            if self.announced.insert(bug.id.clone()) && !is_known {
                self.bar.suspend(|| {
                    eprintln!("  found {:<16} {}", bug.kind.to_string(), clip(&wording::one_line(&bug.title), 90))
                });
            }
        }

        let live = ledger.live();
        self.samples.push_back((self.refreshed, live.steps));
        while self.samples.len() > 2 && self.samples[0].0.elapsed() > RATE_WINDOW {
            self.samples.pop_front();
        }
        let (since, steps_then) = self.samples[0];
        let rate = (live.steps - steps_then) as f64 / since.elapsed().as_secs_f64();
        let doing = match live.running {
            0 if live.steps > 0 => "confirming bugs".to_owned(),
            0 if self.started.elapsed() > WORKER_PATIENCE => "waiting for a worker".to_owned(),
            running => format!("{}, {rate:.0} steps/s", wording::count(running as usize, "agent")),
        };
        let tokens = ledger.model_usage().map(|usage| format!(", {} tokens", usage.tokens())).unwrap_or_default();
        let line = format!(
            "{doing}, {} steps, {}, {}{tokens}",
            live.steps,
            wording::count(live.screens, "screen"),
            wording::count(bugs.len(), "bug")
        );
        if self.bar.is_hidden() && self.printed.elapsed() >= PLAIN_INTERVAL {
            self.printed = Instant::now();
            eprintln!("{:>4}s  {line}", self.started.elapsed().as_secs());
        }
        self.bar.set_position(self.started.elapsed().as_millis() as u64);
        self.bar.set_message(line);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
