//! One step of an agent: taken in its turn, counted, witnessed and learnt from.

use std::sync::Arc;
use std::time::Instant;

use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::record::Tally;
use throng_shared::trail::{Action, Step};

use super::Agent;
use crate::driver::{DriverError, Event, OUT_OF_REACH, Purpose};
use crate::session::{Effect, Session, SessionError};

impl Agent {
    /// A step that the brain chose.
    pub(super) async fn act(&mut self, session: &mut Session, step: Step) -> Result<Effect, SessionError> {
        let from = Arc::clone(&session.view);
        let is_link = step.target.as_ref().is_some_and(|target| !target.href.is_empty() && !target.href.contains('#'));
        let is_measured = self.brain.is_on_new_ground() && !is_link;
        if is_measured {
            session.driver.count_functions(true).await?;
        }
        let outcome = self.step(session, step).await?;
        // A user who may be in a keyboard trap starts again.
        let is_broken = outcome.as_ref().is_err_and(|why| why == OUT_OF_REACH);
        let effect = outcome.ok();
        let mut novelties: Vec<Key> = (session.events().iter())
            .filter_map(|event| match event {
                Event::Reply(reply) if reply.purpose != Purpose::Asset && reply.exchange.status < 400 => {
                    Some(crate::brain::novelty(&reply.exchange.method, &reply.exchange.url))
                }
                _ => None,
            })
            .collect();
        if session.events().contains(&Event::Loaded) {
            session.driver.count_functions(false).await.ok();
        } else if is_measured {
            novelties.extend(session.driver.functions_run().await.unwrap_or_default());
        }
        self.brain.learn(&from, &session.view, effect.as_ref(), &novelties, &session.path);
        self.guide.review(session, effect.as_ref(), &self.brain).await;
        Ok(effect.unwrap_or(Effect { is_broken, ..Effect::default() }))
    }

    /// Takes any step, counts it and reports what it showed.
    pub(super) async fn step(
        &mut self,
        session: &mut Session,
        step: Step,
    ) -> Result<Result<Effect, String>, DriverError> {
        let from = Arc::clone(&session.view);
        if matches!(step.action, Action::Open { .. } | Action::Reload) {
            session.driver.count_functions(false).await.ok();
        }
        let _turn = match self.turn.take() {
            Some(turn) => turn,
            None => self.crowd.turn().await,
        };
        let started = Instant::now();
        let mut outcome = session.take(step.clone()).await?;
        // Timing would make a run that shares nothing differ from one time to the next.
        if self.crowd.plan.parts.share {
            let usual = &mut self.seconds[usize::from(matches!(step.action, Action::Open { .. }))];
            *usual += 0.2 * (started.elapsed().as_secs_f32() - *usual);
            self.brain.cost_of_opening = (self.seconds[1] / self.seconds[0]).min(60.0);
        }
        tracing::trace!(
            agent = self.progress.agent,
            url = session.view.screen.url,
            refused = outcome.as_ref().err(),
            "{step} ({})",
            step.intent
        );
        self.witness.note(&self.crowd, &step, outcome.as_ref().ok());
        if let Ok(effect) = &mut outcome {
            self.failures = 0;
            count(&mut self.brain.tally, &step, effect);
            self.witness.attend(session, &from, effect, &self.brain).await;
        }
        // Often at first, for the progress line, and then ever less often, so that a long run's log stays small.
        let interval = (self.crowd.now_ms() / 40).clamp(500, 10_000);
        if self.crowd.now_ms() - self.progress.at_ms > interval {
            let wants_glimpse = self.crowd.wants_glimpse();
            // The name goes with the picture.
            if wants_glimpse || self.progress.glimpse.is_none() {
                self.progress.screen = Some(session.view.id);
            }
            if wants_glimpse {
                session.learn_secrets().await;
                self.progress.glimpse = session.screenshot().await;
            }
            self.report();
        }
        Ok(outcome)
    }
}

fn count(tally: &mut Tally, step: &Step, effect: &Effect) {
    tally.steps += 1;
    match &step.action {
        Action::Click
        | Action::DoubleClick
        | Action::RightClick
        | Action::Hover
        | Action::Drag { .. }
        | Action::LongPress => tally.clicks += 1,
        Action::Select { .. } | Action::Check { .. } | Action::Upload { .. } => tally.inputs += 1,
        Action::Fill { text, class } => {
            tally.inputs += 1;
            tally.typed += 1;
            tally.typed_characters += text.chars().count() as u64;
            tally.typed_invalid += u64::from(class.habit() == InputHabit::Invalid);
        }
        _ => {}
    }
    if step.target.is_some()
        && step.typed().is_none()
        && !step.hurried
        && (effect.blocked_write || effect.wrote && effect.requested)
    {
        tally.submissions += 1;
        tally.submissions_blocked += u64::from(!(effect.wrote && effect.requested));
    }
}
