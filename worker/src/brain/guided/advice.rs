//! Steps that a model gives a hybrid agent: out of a tarpit, through a form that resists, or toward the task.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_shared::key::Key;
use throng_shared::persona::Strategy;
use throng_shared::screen::Role;
use throng_shared::trail::Step;

use super::hybrid::{Need, has_room};
use super::operation::{self, Operation};
use super::scene::{Scene, told};
use super::{Asker, pictures};
use crate::brain::form::Form;
use crate::brain::{Brain, Fact, Trouble};
use crate::model::{Question, Unanswered};
use crate::session::Session;
use crate::view::View;

/// How often the model is asked about one screen, each time told what has failed.
const ROUNDS: u64 = 3;
const MAX_STEPS: usize = 30;
/// A task is given up after this many questions.
const MAX_LEGS: u32 = 12;
const WIDGETS: usize = 35;
const TEXT_LENGTH: usize = 900;
const STEPS_TOLD: usize = 10;

#[derive(Deserialize, JsonSchema)]
struct Reply {
    intent: String,
    steps: Vec<Operation>,
}

pub struct Adviser {
    asker: Asker,
    pending: VecDeque<Step>,
    /// The screen that the pending steps are to get past, and all of them.
    attempt: Option<(Arc<View>, Vec<Step>)>,
    /// For each screen, the first round whose answer this agent has not used.
    rounds: HashMap<Key, u64>,
    /// For each screen, the latest advice that did not work.
    failed: HashMap<Key, Vec<Step>>,
    /// While the agent is on the task: the screens so far, and how many.
    route: Option<(Key, u32)>,
    has_a_task: bool,
}

/// A tarpit and a form on one screen are one obstacle, and so one question.
fn obstacle(screen: Key, round: u64) -> Key {
    screen.and("obstacle").with(Key(round))
}

pub fn complains(view: &View) -> bool {
    let mut fields = view.screen.widgets.iter().filter_map(|widget| widget.field.as_ref());
    view.screen.messages.iter().any(|message| message.is_error) || fields.any(|field| field.error.is_some())
}

impl Adviser {
    pub(super) fn new(asker: Asker) -> Self {
        let plan = &asker.crowd.plan;
        let heads_for_it = asker.agent == 0 || plan.persona_of(asker.agent).strategy == Some(Strategy::Core);
        let has_a_task = plan.task.is_some() && heads_for_it;
        Self {
            asker,
            pending: VecDeque::new(),
            attempt: None,
            rounds: HashMap::new(),
            failed: HashMap::new(),
            route: None,
            has_a_task,
        }
    }

    pub fn start_over(&mut self) {
        self.pending.clear();
        (self.attempt, self.route) = (None, self.has_a_task.then(|| (Key::of("task"), 0)));
    }

    /// The next step of advice that is under way, that the task calls for, or that the crowd has for this screen.
    pub async fn next(&mut self, session: &mut Session, brain: &Brain) -> Option<Step> {
        if let Some(step) = self.pending.pop_front() {
            if step.target.as_ref().is_none_or(|target| target.locate(&session.view.screen).is_some()) {
                return Some(step);
            }
            self.pending.clear();
        }
        // The app's complaint about the advice is new to the model.
        let was_refused = self.conclude(&session.view, brain) == Some(false) && complains(&session.view);
        if was_refused && let Some(step) = self.help(Trouble::Form, session, brain).await {
            return Some(step);
        }
        if let Some(step) = self.pursue(session).await {
            return Some(step);
        }
        let steps = self.asker.model().stored(obstacle(session.view.id, self.round(session.view.id)?))?;
        self.begin(&session.view, steps)
    }

    /// Asks for a way past the trouble, unless another agent is doing so.
    pub async fn help(&mut self, trouble: Trouble, session: &mut Session, brain: &Brain) -> Option<Step> {
        let (view, model) = (Arc::clone(&session.view), self.asker.model());
        let round = self.round(view.id)?;
        let failed = self.failed.get(&view.id).cloned().unwrap_or_default();
        let has_worked_for_another = brain.mind.map.lock().escape(view.id).is_some_and(|steps| steps == failed);
        let has_only_links = view.screen.widgets.iter().all(|widget| widget.role == Role::Link || widget.chrome);
        if has_worked_for_another || has_only_links || model.is_known(obstacle(view.id, round)) {
            return None;
        }
        let (purpose, instructions) = match trouble {
            Trouble::Tarpit => ("escape", include_str!("../../../prompts/escape.txt")),
            Trouble::Form => ("form", include_str!("../../../prompts/form.txt")),
        };
        let steps = self.ask(purpose, instructions, obstacle(view.id, round), &failed, session).await.ok()?;
        self.begin(&view, steps)
    }

    fn round(&self, screen: Key) -> Option<u64> {
        Some(self.rounds.get(&screen).copied().unwrap_or(0)).filter(|round| *round < ROUNDS)
    }

    fn begin(&mut self, view: &Arc<View>, steps: Vec<Step>) -> Option<Step> {
        *self.rounds.entry(view.id).or_default() += if steps.is_empty() { ROUNDS } else { 1 };
        self.pending = steps.iter().cloned().collect();
        self.attempt = (!steps.is_empty()).then(|| (Arc::clone(view), steps));
        self.pending.pop_front()
    }

    /// Whether the advice that has just ended has worked. If so it goes on the map, where the built-in brain finds it.
    fn conclude(&mut self, view: &View, brain: &Brain) -> Option<bool> {
        let (from, steps) = self.attempt.take()?;
        let has_typed = steps.iter().any(|step| step.typed().is_some());
        if view.id == from.id && (complains(view) || !has_typed) {
            self.failed.insert(from.id, steps);
            return Some(false);
        }
        self.rounds.insert(from.id, ROUNDS);
        let mut map = brain.mind.map.lock();
        for form in Form::all(&from) {
            for (step, value) in steps.iter().filter_map(|step| Some((step, step.typed()?.to_owned()))) {
                let field = step.target.as_ref().and_then(|target| target.locate(&from.screen));
                if let Some((_, key)) = form.inputs.iter().find(|(input, _)| Some(*input) == field) {
                    map.publish(Fact::Recipe { slot: form.key.with(*key), value });
                }
            }
        }
        map.publish(Fact::Escape { screen: from.id, steps });
        Some(true)
    }

    /// Agents that have come the same way share a leg's answer. One that finds it being asked tries again on its next visit.
    async fn pursue(&mut self, session: &mut Session) -> Option<Step> {
        let (route, legs) = self.route.take()?;
        let route = route.with(session.view.id);
        let instructions = format!("{}{}", include_str!("../../../prompts/plan.txt"), self.asker.task());
        self.pending = self.ask("plan", &instructions, route, &[], session).await.ok()?.into();
        self.has_a_task = !self.pending.is_empty() && legs + 1 < MAX_LEGS;
        self.route = self.has_a_task.then_some((route, legs + 1));
        self.pending.pop_front()
    }

    async fn ask(
        &self,
        purpose: &'static str,
        instructions: &str,
        key: Key,
        failed: &[Step],
        session: &mut Session,
    ) -> Result<Vec<Step>, Unanswered> {
        let (asker, model) = (&self.asker, self.asker.model());
        if let Some(steps) = model.stored(key) {
            return Ok(steps);
        }
        if model.is_known(key) || !model.is_available(asker.agent) || !has_room(asker, Need::Advice) {
            return Err(Unanswered::Taken);
        }
        let scene = Scene::of(session).await;
        let mut data = scene.describe(WIDGETS, TEXT_LENGTH);
        let recent = &session.path[session.path.len().saturating_sub(STEPS_TOLD)..];
        data["steps_so_far"] = recent.iter().map(|taken| told(&taken.step, &scene.scope)).collect();
        if !failed.is_empty() {
            data["advice_that_failed"] = failed.iter().take(STEPS_TOLD).map(|step| told(step, &scene.scope)).collect();
        }
        let question = asker.question(purpose, &format!("{instructions}{}", operation::INSTRUCTIONS), data);
        let images = if purpose == "escape" { pictures(session).await } else { Vec::new() };
        let accept = |reply: Reply| {
            reply.steps.iter().take(MAX_STEPS).map(|operation| operation.step(&scene.view, &reply.intent)).collect()
        };
        model
            .ask_for(
                Question {
                    images,
                    widgets: Some(scene.view.keys.len()),
                    key: Some(key),
                    waits_for_others: false,
                    ..question
                },
                accept,
            )
            .await
    }
}
