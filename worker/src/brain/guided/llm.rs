//! The loop of PersonaTester: perceive, state an intent, choose an operation, and validate what came of it.

use std::collections::{HashSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_shared::key::Key;
use throng_shared::signature::Signature;
use throng_shared::text::clip;
use throng_shared::trail::Step;

use super::judge::{Case, Judgement};
use super::operation::{self, Operation};
use super::perception::Perception;
use super::scene::{Scene, told, without_blanks};
use super::{Asker, pictures};
use crate::brain::choice::EPISODE;
use crate::brain::{Brain, Move};
use crate::model::Question;
use crate::session::{Effect, Session};

const HISTORY: usize = 8;
/// Once the model has chosen one step on one screen this often in its recent history, the built-in brain takes a turn.
const MAX_REPEATS: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Intent {
    intent: String,
    expected: String,
}

pub struct Llm {
    asker: Asker,
    /// What each recent step was, and how it is told to the model.
    history: VecDeque<(Key, Value)>,
    under_way: Option<Decision>,
    reported: HashSet<Signature>,
    is_at_dead_end: bool,
}

struct Decision {
    step: Step,
    expected: String,
    scene: Scene,
}

impl Decision {
    fn key(&self) -> Key {
        self.scene.text.iter().fold(self.scene.view.look.and(&self.step.to_string()), |key, line| key.and(line))
    }
}

impl Llm {
    pub(super) fn new(asker: Asker) -> Self {
        Self { asker, history: VecDeque::new(), under_way: None, reported: HashSet::new(), is_at_dead_end: false }
    }

    pub async fn next(&mut self, session: &mut Session, brain: &mut Brain) -> Move {
        let can_choose = !self.is_at_dead_end && !session.view.screen.widgets.is_empty();
        if can_choose && self.asker.model().is_available(self.asker.agent) {
            if session.path.len() as f32 > EPISODE {
                return Move::Restart;
            }
            let is_fresh = |decision: &Decision| {
                self.history.iter().filter(|(key, _)| *key == decision.key()).count() < MAX_REPEATS
            };
            self.under_way = self.decide(session).await.filter(is_fresh);
        }
        self.is_at_dead_end = false;
        let Some(decision) = &self.under_way else { return brain.next(&session.view, &session.path) };
        brain.start_over();
        Move::Step(decision.step.clone())
    }

    async fn decide(&self, session: &mut Session) -> Option<Decision> {
        let (asker, scene) = (&self.asker, Scene::of(session).await);
        let screen = Perception::of(&scene, pictures(session).await, asker).await.apply(&scene);
        let history: Vec<&Value> = self.history.iter().map(|(_, entry)| entry).collect();
        let persona = asker.crowd.plan.persona_of(asker.agent);

        // Persona X is the same agent with no persona.
        let own_words = Some(&persona.description).filter(|words| !words.is_empty() && persona.name != "X");
        let instructions = [
            include_str!("../../../prompts/intent.txt").to_owned(),
            own_words.map(|words| format!("About you: {words}\n")).unwrap_or_default(),
            dimension(persona.mindset),
            dimension(persona.strategy),
            asker.task(),
        ];
        let question = asker.question("intent", &instructions.concat(), json!({"history": history, "screen": screen}));
        let Intent { intent, expected } = asker.model().ask(question).await.ok()?;

        let instructions =
            [include_str!("../../../prompts/operate.txt"), operation::INSTRUCTIONS, &dimension(persona.input)];
        let data = json!({"intent": clip(&intent, 200), "screen": screen});
        let widgets = Some(scene.view.keys.len());
        let question = Question { widgets, ..asker.question("operation", &instructions.concat(), data) };
        let step = asker.model().ask_for(question, |reply: Operation| reply.step(&scene.view, &intent)).await.ok()?;
        Some(Decision { step, expected: clip(&expected, 200), scene })
    }

    pub async fn review(&mut self, session: &mut Session, effect: Option<&Effect>, brain: &Brain) {
        self.is_at_dead_end = effect.is_some_and(|effect| effect.is_dead_end);
        let Some(decision) = self.under_way.take() else {
            if let Some(last) = session.path.last().filter(|_| effect.is_some()) {
                self.remember(Key::default(), json!({"step": told(&last.step, &session.crowd.scope)}));
            }
            return;
        };
        let (key, mut step) = (decision.key(), decision.step.clone());
        if let Some(effect) = effect.filter(|effect| !effect.is_broken) {
            self.validate(decision, session, effect, brain).await;
            step.verdict = session.path.last().and_then(|last| last.step.verdict.clone());
        }
        self.asker.journal(&step);
        let refusal = effect.is_none().then_some("The step could not be taken.");
        let result = step.verdict.as_ref().map(|verdict| verdict.note.as_str()).or(refusal);
        let failed = step.verdict.as_ref().is_some_and(|verdict| !verdict.achieved);
        let sentence = told(&step, &session.crowd.scope);
        let entry = json!({"intent": step.intent, "step": sentence, "result": result, "failed": failed});
        self.remember(key, without_blanks(entry));
    }

    async fn validate(
        &mut self,
        decision: Decision,
        session: &mut Session,
        effect: &Effect,
        brain: &Brain,
    ) -> Option<()> {
        let case = Case::of(session, decision.scene, effect).await?;
        let (images, agent) = (pictures(session).await, Some(self.asker.agent));
        let question = Question { images, agent, ..case.question(&decision.expected) };
        let judgement: Judgement = self.asker.model().ask(question).await.ok()?;
        session.path.last_mut()?.step.verdict = Some(judgement.verdict());
        let finding = case.finding(&judgement).filter(|finding| self.reported.insert(finding.signature.clone()))?;
        self.asker.report(finding, &session.path, brain.tally.steps);
        Some(())
    }

    pub fn start_over(&mut self) {
        (self.under_way, self.is_at_dead_end) = (None, false);
        self.remember(Key::default(), json!({"step": "Open the app as a new visitor"}));
    }

    fn remember(&mut self, key: Key, entry: Value) {
        self.history.drain(..self.history.len().saturating_sub(HISTORY - 1));
        self.history.push_back((key, entry));
    }
}

/// The line of instructions for one of a persona's dimensions, or nothing where it is left open.
fn dimension(value: Option<impl Serialize>) -> String {
    let (name, mut lines) = (json!(value), include_str!("../../../prompts/persona.txt").split_inclusive('\n'));
    lines.find_map(|line| line.strip_prefix(name.as_str()?)?.strip_prefix(": ")).unwrap_or_default().to_owned()
}
