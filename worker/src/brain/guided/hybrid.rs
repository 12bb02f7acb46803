//! The hybrid brain. The built-in brain acts; the model gives advice where that is stuck, and judges each new kind of
//! transition while the agent goes on.

use throng_shared::key::Key;
use throng_shared::route;
use throng_shared::screen::Role;
use throng_shared::trail::{Action, Step};
use tokio::task::JoinSet;

use super::advice::{Adviser, complains};
use super::judge::{Case, Judgement};
use super::scene::Scene;
use super::{Asker, pictures};
use crate::brain::{Brain, Move, Trouble};
use crate::model::Question;
use crate::oracle::widget_name;
use crate::session::{Effect, Session};

const MAX_JUDGING: usize = 2;
/// How often a worker's agents look at what one button does, which may be more than one thing.
const LOOKS: u64 = 6;
/// What a question is expected to add to an agent's tokens.
const QUESTION_TOKENS: f64 = 800.0;

#[derive(Clone, Copy)]
pub(super) enum Need {
    Advice,
    /// A verdict on a step that sends a form or presses a button.
    Verdict,
    /// A verdict on any other step.
    LesserVerdict,
}

/// Whether an agent's ration has room for a question. The ration grows ever more slowly, as new things become rare.
/// Verdicts leave a part of it for advice, and replays come out of everyone's.
pub(super) fn has_room(asker: &Asker, need: Need) -> bool {
    let ration = |seconds: f64| 3000.0 * (1.0 + seconds / 5.0).ln() + 4.0 * seconds;
    let (model, seconds) = (asker.model(), asker.crowd.now_ms() as f64 / 1000.0);
    let sent = model.sent_for(Some(asker.agent)) + model.sent_for(None) / u64::from(asker.crowd.plan.agents.max(1));
    sent as f64 + QUESTION_TOKENS
        <= match need {
            Need::Advice => ration(seconds.max(120.0)),
            Need::Verdict => 3000.0 + 0.5 * ration(seconds),
            Need::LesserVerdict => 1500.0 + 0.4 * ration(seconds),
        }
}

pub struct Hybrid {
    asker: Asker,
    adviser: Adviser,
    is_advised: bool,
    /// The screen before a step that may be judged, and what kind of step that is.
    watched: Option<(Scene, Key)>,
    judging: JoinSet<()>,
}

impl Hybrid {
    pub(super) fn new(asker: Asker) -> Self {
        let adviser = Adviser::new(asker.clone());
        Self { asker, adviser, is_advised: false, watched: None, judging: JoinSet::new() }
    }

    pub async fn next(&mut self, session: &mut Session, brain: &mut Brain) -> Move {
        let mut advice = self.adviser.next(session, brain).await;
        if brain.trouble.take() == Some(Trouble::Form) && advice.is_none() && complains(&session.view) {
            advice = self.adviser.help(Trouble::Form, session, brain).await;
        }
        let own = advice.is_none().then(|| brain.next(&session.view, &session.path));
        if let Some(trouble) = brain.trouble.take() {
            advice = self.adviser.help(trouble, session, brain).await;
        }
        self.is_advised = advice.is_some();
        if self.is_advised {
            brain.start_over();
        }
        let chosen = advice.map(Move::Step).or(own).unwrap_or(Move::Restart);
        if let Move::Step(step) = &chosen {
            self.watched = self.watch(step, session).await;
        }
        chosen
    }

    async fn watch(&mut self, step: &Step, session: &mut Session) -> Option<(Scene, Key)> {
        while self.judging.try_join_next().is_some() {}
        let target = step.target.as_ref().filter(|_| step.typed().is_none() && !step.hurried)?;
        let widget = target.locate(&session.view.screen)?;
        // A choice in a form has its outcome when the form is sent.
        let is_part_of_a_form =
            widget.form.is_some() && matches!(step.action, Action::Select { .. } | Action::Check { .. });
        let commits = widget.role == Role::Button && !widget.chrome || matches!(step.action, Action::Press { .. });
        let need = if commits || self.is_advised { Need::Verdict } else { Need::LesserVerdict };
        if is_part_of_a_form || self.judging.len() >= MAX_JUDGING || !has_room(&self.asker, need) {
            return None;
        }
        let kind = match widget.role {
            Role::Link if widget.href.starts_with("http") => Key::of(&route::family(&widget.href)),
            _ => Key::of(&route::family(&session.view.screen.url)).and(&widget_name(step)),
        };
        let is_unused = |look| self.asker.crowd.outbox.is_first(kind.and("look").with(Key(look)));
        if !self.asker.model().is_available(self.asker.agent) || !(0..if commits { LOOKS } else { 1 }).any(is_unused) {
            return None;
        }
        Some((Scene::of(session).await, kind))
    }

    pub async fn review(&mut self, session: &mut Session, effect: Option<&Effect>, brain: &Brain) {
        let is_judged = match (self.watched.take(), effect) {
            (Some((before, kind)), Some(effect)) => self.judge(before, kind, session, effect, brain).await.is_some(),
            _ => false,
        };
        if let Some(last) = session.path.last().filter(|_| self.is_advised && effect.is_some() && !is_judged) {
            self.asker.journal(&last.step);
        }
    }

    /// Sends the question, if the transition is of a new kind, and leaves the verdict to a task of its own.
    async fn judge(
        &mut self,
        before: Scene,
        kind: Key,
        session: &mut Session,
        effect: &Effect,
        brain: &Brain,
    ) -> Option<()> {
        let outcome = [effect.wrote, complains(&session.view), session.view.screen.dialog.is_some()];
        let key = kind.and("transition").and(&route::family(&session.view.screen.url)).and(&format!("{outcome:?}"));
        if effect.is_broken || self.asker.model().is_known(key) {
            return None;
        }
        let case = Case::of(session, before, effect).await.filter(|case| !case.is_explained)?;
        let (asker, mut path, steps) = (self.asker.clone(), session.path.clone(), brain.tally.steps);
        // A screenshot costs as much as a step, and a second one of a screen shows little that its text does not.
        let is_unseen = asker.crowd.outbox.is_first(session.view.id.and("pictured"));
        let (images, agent) = (if is_unseen { pictures(session).await } else { Vec::new() }, Some(asker.agent));
        let question = Question { images, agent, key: Some(key), waits_for_others: false, ..case.question("") };
        self.judging.spawn(async move {
            // Only the agent that asked has the screen that the verdict is about, so the stored answer is empty.
            let heard = std::sync::OnceLock::<Judgement>::new();
            asker.model().ask_for(question, |judgement| heard.set(judgement).ok()).await.ok();
            let (Some(judgement), Some(last)) = (heard.get(), path.last_mut()) else { return };
            last.step.verdict = Some(judgement.verdict());
            asker.journal(&last.step);
            if let Some(finding) = case.finding(judgement) {
                asker.report(finding, &path, steps);
            }
        });
        Some(())
    }

    pub fn start_over(&mut self) {
        self.adviser.start_over();
    }

    pub async fn finish(&mut self) {
        while self.judging.join_next().await.is_some() {}
    }
}
