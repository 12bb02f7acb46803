//! What an exploring agent reports: its findings, and the screens and controls that make up the report's map.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::time::Instant;

use throng_shared::finding::Finding;
use throng_shared::key::Key;
use throng_shared::record::{Control, Record, ScreenSeen, Sighting};
use throng_shared::screen::{Role, Widget};
use throng_shared::signature::{BugId, Signature};
use throng_shared::stride::{Answer, Stride};
use throng_shared::text;
use throng_shared::trail::{Action, Step};

use crate::brain::Brain;
use crate::crowd::Crowd;
use crate::path;
use crate::session::{Effect, Session};
use crate::shortcut::shortcuts;
use crate::view::View;

/// How often one agent reports one bug. It does so again only with a shorter trail.
const MAX_REPORTS: u32 = 3;
const MAX_CONTROLS: usize = 80;
/// Audits take at most one part in this many of an agent's time.
const AUDIT_SHARE: u64 = 12;

pub struct Witness {
    agent: u32,
    attempt: u32,
    strides: u64,
    /// How often each bug was reported, and the length of its shortest trail.
    reported: HashMap<Signature, (u32, usize)>,
    /// The id and title of each finding of an agent that plays a character, in order.
    pub met: Vec<(BugId, String)>,
}

impl Witness {
    pub fn new(agent: u32, attempt: u32) -> Self {
        Self { agent, attempt, strides: 0, reported: HashMap::new(), met: Vec::new() }
    }

    /// Records any step, if the campaign keeps its trails. A step without an effect could not be taken.
    pub fn note(&mut self, crowd: &Crowd, step: &Step, effect: Option<&Effect>) {
        if !crowd.plan.keeps_trails {
            return;
        }
        let answer = match effect {
            None => Answer::Impossible,
            Some(effect) if effect.was_rejected => Answer::Rejected,
            Some(effect) if effect.wrote || effect.requested => Answer::Served,
            Some(effect) if effect.responded => Answer::Changed,
            Some(_) => Answer::Nothing,
        };
        self.strides += 1;
        let stride =
            Stride { agent: self.agent, attempt: self.attempt, number: self.strides, step: step.clone(), answer };
        crowd.outbox.record(&Record::Step(Box::new(stride)));
    }

    pub async fn attend(&mut self, session: &mut Session, from: &View, effect: &mut Effect, brain: &Brain) {
        let (crowd, view) = (session.crowd.clone(), session.view.clone());
        let outbox = &crowd.outbox;
        let Some(step) = session.path.last().map(|taken| taken.step.clone()).filter(|step| !step.hurried) else {
            return;
        };
        if let Some(widget) = step.target.as_ref().and_then(|target| target.locate(&from.screen)) {
            let (control, responded) = (widget.key(), effect.responded && step.action != Action::DoubleClick);
            for control in [control, crowd.plan.control_in(control, session.outfit)] {
                outbox.record_once(control.with(Key(responded.into())), || Record::Used { control, responded });
            }
        }
        let is_heuristic = crowd.plan.parts.heuristics && !effect.is_dead_end;
        if !effect.is_dead_end {
            if outbox.is_first(view.id.and("secrets")) {
                session.learn_secrets().await;
            }
            outbox.record_once(view.id, || Record::Screen(describe(&view, crowd.scope.portable(&view.screen.url))));
            if from.id != view.id && !matches!(step.action, Action::Open { .. } | Action::Back) {
                outbox.record_once(from.id.with(view.id), || Record::Transition { from: from.id, to: view.id });
            }
        }
        // Layout depends on the screen, on the record that it shows, and on how long the agent's own text is.
        let longest_echo = view
            .screen
            .echoes
            .iter()
            .filter(|echo| session.markers.contains(&echo.marker))
            .map(|echo| echo.text.len())
            .max();
        let variant = longest_echo.map_or(Key::of(&view.screen.url).0 % 16, |length| 16 + u64::from(length.ilog2()));
        if is_heuristic && brain.mind.map.lock().discover(view.id.and("layout").with(Key(variant))) {
            effect.findings = session.scrutinise().await;
        }
        // A tour would close a list of options.
        let is_at_rest = step.typed().is_none()
            && view.screen.widgets.iter().all(|widget| widget.role != Role::Option || widget.chrome);
        if is_heuristic
            && session.outfit.has_only_keys()
            && is_at_rest
            && brain.mind.map.lock().discover(view.id.and("tour"))
        {
            effect.findings.extend(session.tour().await);
        }
        for finding in std::mem::take(&mut effect.findings) {
            self.met.extend(crowd.plan.part_of(self.agent).map(|_| (finding.signature.id(), finding.title.clone())));
            self.report(finding, session, brain).await;
        }

        let has_time =
            crowd.audit_ms.load(Ordering::Relaxed) * AUDIT_SHARE < crowd.now_ms() * u64::from(crowd.plan.agents.min(9));
        if is_heuristic && has_time && step.typed().is_none() && outbox.is_first(view.id.and("audit")) {
            let started = Instant::now();
            // The cost is booked ahead, or every agent would start an audit at the same moment.
            crowd.audit_ms.fetch_add(1000, Ordering::Relaxed);
            for advisory in session.driver.audit().await.unwrap_or_default() {
                outbox.record(&Record::Advisory(throng_shared::record::Advisory { screen: view.id, ..advisory }));
            }
            crowd.audit_ms.fetch_add(started.elapsed().as_millis() as u64, Ordering::Relaxed);
            crowd.audit_ms.fetch_sub(1000, Ordering::Relaxed);
        }
    }

    async fn report(&mut self, mut finding: Finding, session: &mut Session, brain: &Brain) {
        let (times, shortest) = self.reported.entry(finding.signature.clone()).or_insert((0, usize::MAX));
        if *times >= MAX_REPORTS || session.path.len() >= *shortest {
            return;
        }
        (*times, *shortest) = (*times + 1, session.path.len());
        finding.trail = path::steps(&session.path);
        finding.shortcuts = shortcuts(&session.path, &brain.mind.map.lock());
        session.learn_secrets().await;
        if !finding.kind().is_heuristic() && session.crowd.outbox.is_first(Key::of(finding.signature.id().as_str())) {
            finding.screenshot = session.screenshot().await;
        }
        let (at_ms, step) = (session.crowd.now_ms(), brain.tally.steps);
        let sighting = Sighting { at_ms, agent: self.agent, attempt: self.attempt, step, finding };
        session.crowd.outbox.record(&Record::Sighting(Box::new(sighting)));
    }
}

fn describe(view: &View, url: &str) -> ScreenSeen {
    let control = |widget: &Widget, left_alone: Option<&str>| Control {
        key: widget.key(),
        label: text::clip(widget.caption(), 50),
        left_alone: left_alone.map(str::to_owned),
    };
    let usable = view
        .screen
        .widgets
        .iter()
        .filter(|widget| widget.row.is_none() && !widget.incidental)
        .map(|widget| control(widget, None));
    let controls =
        view.spared.iter().take(MAX_CONTROLS / 4).map(|(widget, why)| control(widget, Some(why))).chain(usable);
    ScreenSeen {
        id: view.id,
        name: view.screen.name(),
        url: text::clip(url, 200),
        controls: controls.take(MAX_CONTROLS).collect(),
    }
}
