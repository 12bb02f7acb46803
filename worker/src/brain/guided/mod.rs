//! The brains that ask a model. Both fall back on the built-in brain whenever there is no answer.

mod advice;
mod hybrid;
mod judge;
mod llm;
mod operation;
mod perception;
mod scene;

use std::sync::Arc;

use throng_shared::finding::Finding;
use throng_shared::model::{BrainKind, JournalEntry, ModelRecord};
use throng_shared::record::{Record, Sighting};
use throng_shared::trail::Step;

use self::hybrid::Hybrid;
pub use self::judge::judge_again;
use self::llm::Llm;
pub use self::operation::{INSTRUCTIONS as OPERATIONS, Operation};
pub use self::scene::{Scene, told};
use super::{Brain, Move};
use crate::crowd::Crowd;
use crate::model::{Model, Question};
use crate::path::{self, Taken};
use crate::session::{Effect, Session};
use crate::shortcut::shortcuts;

/// What stands between an agent and its built-in brain.
pub enum Guide {
    Nobody,
    Hybrid(Box<Hybrid>),
    Llm(Box<Llm>),
}

impl Guide {
    pub fn new(crowd: &Arc<Crowd>, agent: u32, attempt: u32) -> Self {
        let asker = Asker { crowd: Arc::clone(crowd), agent, attempt };
        match crowd.model.as_ref().map(|model| model.plan.brain) {
            Some(BrainKind::Hybrid) => Self::Hybrid(Box::new(Hybrid::new(asker))),
            Some(BrainKind::Llm) => Self::Llm(Box::new(Llm::new(asker))),
            Some(BrainKind::Builtin) | None => Self::Nobody,
        }
    }

    pub async fn next(&mut self, session: &mut Session, brain: &mut Brain) -> Move {
        match self {
            Self::Nobody => brain.next(&session.view, &session.path),
            Self::Hybrid(hybrid) => hybrid.next(session, brain).await,
            Self::Llm(llm) => llm.next(session, brain).await,
        }
    }

    /// Takes in what the step that `next` gave led to. One that could not be taken has no effect.
    pub async fn review(&mut self, session: &mut Session, effect: Option<&Effect>, brain: &Brain) {
        match self {
            Self::Nobody => {}
            Self::Hybrid(hybrid) => hybrid.review(session, effect, brain).await,
            Self::Llm(llm) => llm.review(session, effect, brain).await,
        }
    }

    /// The agent is a new visitor.
    pub fn start_over(&mut self) {
        match self {
            Self::Nobody => {}
            Self::Hybrid(hybrid) => hybrid.start_over(),
            Self::Llm(llm) => llm.start_over(),
        }
    }

    /// Waits for the verdicts that are still to come.
    pub async fn finish(&mut self) {
        if let Self::Hybrid(hybrid) = self {
            hybrid.finish().await;
        }
    }
}

/// An agent of a crowd that has a model.
#[derive(Clone)]
struct Asker {
    crowd: Arc<Crowd>,
    agent: u32,
    attempt: u32,
}

impl Asker {
    fn model(&self) -> &Model {
        self.crowd.model.as_ref().expect("only a crowd with a model has guides")
    }

    fn question(&self, purpose: &'static str, instructions: &str, data: serde_json::Value) -> Question {
        Question { agent: Some(self.agent), ..Question::new(purpose, instructions, data) }
    }

    /// A line of instructions with the user's task, or nothing.
    fn task(&self) -> String {
        self.crowd.plan.task.as_ref().map(|task| format!("The task: {task}\n")).unwrap_or_default()
    }

    fn journal(&self, step: &Step) {
        self.crowd.outbox.record(&Record::Model(ModelRecord::Step(JournalEntry {
            at_ms: self.crowd.now_ms(),
            agent: self.agent,
            sentence: step.to_string(),
            intent: step.intent.clone(),
            verdict: step.verdict.as_deref().cloned(),
        })));
    }

    /// Reports what the model found after the steps of `path`, the last of which was the agent's `step`th.
    fn report(&self, mut finding: Finding, path: &[Taken], step: u64) {
        finding.outfit = self.crowd.plan.outfit_of(self.agent);
        (finding.trail, finding.shortcuts) =
            (path::steps(path), shortcuts(path, &self.crowd.map(finding.outfit).lock()));
        let sighting = Sighting { at_ms: self.crowd.now_ms(), agent: self.agent, attempt: self.attempt, step, finding };
        self.crowd.outbox.record(&Record::Sighting(Box::new(sighting)));
    }
}

/// A screenshot for a question, if the model takes any.
async fn pictures(session: &mut Session) -> Vec<Vec<u8>> {
    match session.crowd.model.as_ref().is_some_and(Model::sees) {
        true => session.picture().await.into_iter().collect(),
        false => Vec::new(),
    }
}
