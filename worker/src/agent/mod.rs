//! One agent exploring: observe, decide, act, judge, until its budget is spent.

mod part;
mod step;
mod travel;
mod voice;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use throng_shared::environment::Outfit;
use throng_shared::record::{AgentState, Progress, Record, Tally};
use throng_shared::trail::Step;

use crate::brain::{Brain, Guide, Move};
use crate::capacity::Turn;
use crate::crowd::Crowd;
use crate::driver::{DriverError, Pace};
use crate::login::account_for;
use crate::platform::{Claim, Seat};
use crate::session::{Effect, Session, SessionError};
use crate::witness::Witness;

/// The gap between the starts of two agents.
const RAMP_LOOPBACK: Duration = Duration::from_millis(30);
const RAMP_REMOTE: Duration = Duration::from_millis(300);
/// An agent gives up after this many failures of its driver, or of the start page, with no step in between.
const MAX_FAILURES: u32 = 4;

pub struct Agent {
    crowd: Arc<Crowd>,
    brain: Brain,
    guide: Guide,
    witness: Witness,
    part: part::Part,
    progress: Progress,
    outfit: Outfit,
    seat: Option<Seat>,
    /// How long it has held earlier seats.
    seated: Duration,
    /// The steps that are left of `--steps`.
    allowance: u64,
    failures: u32,
    restarts: usize,
    /// The turn of a restart, which also serves the step after it.
    turn: Option<Turn<'static>>,
    /// How long a step usually takes, and how long one that opens a page.
    seconds: [f32; 2],
}

impl Agent {
    pub fn new(crowd: Arc<Crowd>, agent: u32, attempt: u32, steps_taken: u64) -> Self {
        let now = crowd.now_ms();
        let progress = Progress {
            agent,
            attempt,
            at_ms: now,
            started_ms: now,
            tally: Tally::default(),
            state: AgentState::Running,
            environment: String::new(),
            screen: None,
            glimpse: None,
        };
        Self {
            brain: Brain::new(Arc::clone(&crowd), agent, attempt),
            // The guides draw on what the whole crowd has learnt.
            guide: if crowd.plan.persona_of(agent).character.is_some() {
                Guide::Nobody
            } else {
                Guide::new(&crowd, agent, attempt)
            },
            part: part::Part::default(),
            witness: Witness::new(agent, attempt),
            allowance: crowd.plan.steps.map_or(u64::MAX, |steps| steps.saturating_sub(steps_taken)),
            progress,
            outfit: crowd.plan.outfit_of(agent),
            seat: None,
            seated: Duration::ZERO,
            failures: 0,
            seconds: [0.1; 2],
            restarts: agent as usize,
            turn: None,
            crowd,
        }
    }

    pub async fn run(mut self) {
        let plan = &self.crowd.plan;
        let ramp = if plan.target_is_loopback() { RAMP_LOOPBACK } else { RAMP_REMOTE } * self.progress.agent;
        let start_ms = (ramp.as_millis() as u64)
            .min(plan.exploration_ms() / 4 * u64::from(self.progress.agent) / u64::from(plan.agents));
        let time_left = self.crowd.until(plan.exploration_ms());
        let work = async {
            tokio::time::sleep(self.crowd.until(start_ms)).await;
            self.keep_exploring().await
        };
        self.progress.state = match tokio::time::timeout(time_left, work).await {
            Ok(Err(error)) => AgentState::Failed(error.to_string()),
            _ => AgentState::Finished,
        };
        self.report();
    }

    async fn keep_exploring(&mut self) -> Result<(), SessionError> {
        loop {
            self.seat = Some(self.crowd.drivers.seat(self.outfit.platform, Claim::Exploring).await?);
            let ended = self.explore().await;
            self.seated += self.seat.take().map_or(Duration::ZERO, |seat| seat.held_for());
            match ended {
                Ok(()) if self.crowd.plan.part_of(self.progress.agent).is_none() && !self.is_spent() => {}
                Err(SessionError::Driver(error)) if self.failures < MAX_FAILURES => {
                    tracing::debug!(agent = self.progress.agent, %error, "starting over with a new driver");
                    self.failures += 1;
                    tokio::time::sleep(Duration::from_millis(50) * self.failures.pow(3)).await;
                }
                ended => return ended,
            }
        }
    }

    async fn explore(&mut self) -> Result<(), SessionError> {
        let (plan, agent) = (&self.crowd.plan, self.progress.agent);
        let account =
            account_for(self.crowd.scope.config.login.as_ref(), plan.persona_of(agent).role.as_deref(), agent);
        let mut session = Session::new(Arc::clone(&self.crowd), agent.to_string(), account, self.outfit).await?;
        let crowd = Arc::clone(&self.crowd);
        self.progress.environment = session.outfit.environment(&session.driver.environment());
        self.report();
        match crowd.plan.part_of(agent) {
            Some(character) => self.play(&mut session, character).await,
            None => self.roam(&mut session).await,
        }
    }

    /// Goes on until it is spent, or until a replay needs its seat.
    async fn roam(&mut self, session: &mut Session) -> Result<(), SessionError> {
        let mut needs_restart = true;
        while !self.is_spent() {
            if self.seat.as_ref().is_some_and(Seat::is_wanted) {
                return Ok(());
            }
            let chosen = if needs_restart { Move::Restart } else { self.guide.next(session, &mut self.brain).await };
            let effect = match chosen {
                Move::Restart => self.restart(session).await?,
                Move::Travel(journey) => self.travel(session, &journey).await?,
                Move::Step(step) => self.act(session, step).await?,
            };
            if effect.is_signed_out {
                self.crowd.logins.forget(session.account.as_ref()).await;
            }
            needs_restart = effect.is_broken || effect.is_signed_out;
        }
        self.guide.finish().await;
        Ok(())
    }

    fn is_spent(&self) -> bool {
        let seated = self.seated + self.seat.as_ref().map_or(Duration::ZERO, Seat::held_for);
        let has_had_its_turn = self.crowd.plan.part_of(self.progress.agent).is_none()
            && seated.as_millis() as u64 > self.crowd.turns_ms[self.outfit.platform as usize].load(Ordering::Relaxed);
        self.brain.tally.steps >= self.allowance || has_had_its_turn && self.brain.tally.steps > 0
    }

    async fn restart(&mut self, session: &mut Session) -> Result<Effect, SessionError> {
        self.brain.start_over();
        self.guide.start_over();
        let turn = self.crowd.turn().await;
        session.restart(Pace::Hasty).await?;
        self.turn = Some(turn);
        let starts = &self.crowd.scope.starts;
        let start = Step::open(&starts[self.restarts % starts.len()], "start at the beginning");
        self.restarts += 1;
        let failures = self.failures;
        let effect = self.step(session, start).await?.map_err(|why| DriverError::Refused("the start page", why))?;
        if effect.is_broken || effect.is_signed_out || session.view.screen.widgets.is_empty() {
            // There is nothing to do but look again, which need not happen at full speed.
            self.failures = (failures + 1).min(MAX_FAILURES);
            tokio::time::sleep(Duration::from_millis(250) * self.failures).await;
            if !effect.is_broken {
                session.observe().await?;
            }
        }
        Ok(effect)
    }

    fn report(&mut self) {
        (self.progress.at_ms, self.progress.tally) = (self.crowd.now_ms(), self.brain.tally.clone());
        self.crowd.outbox.record(&Record::Progress(Box::new(self.progress.clone())));
    }
}
