//! One agent exploring: observe, decide, act, judge, until its budget is spent.

mod part;
mod voice;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use throng_shared::environment::Outfit;
use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::record::{AgentState, Progress, Record, Tally};
use throng_shared::screen::Role;
use throng_shared::trail::{Action, Step, Target};

use crate::brain::{Brain, Guide, Journey, Move};
use crate::capacity::Turn;
use crate::crowd::Crowd;
use crate::driver::{DriverError, Event, OUT_OF_REACH, Pace, Purpose};
use crate::login::account_for;
use crate::path::{self, Addresses, Legs};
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

    /// A step that the brain chose.
    async fn act(&mut self, session: &mut Session, step: Step) -> Result<Effect, SessionError> {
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

    /// Goes by the address if that will do, and otherwise repeats the steps that built up the app's state.
    async fn travel(&mut self, session: &mut Session, journey: &Journey) -> Result<Effect, SessionError> {
        self.brain.start_over();
        let direct = path::shorten(&journey.path, Addresses::Any, Legs::None);
        let is_worth_trying = !session.view.screen.is_handset
            && direct.len() < journey.path.len()
            && (!journey.needs_state || journey.path.len() > direct.len() + 4);
        for way in is_worth_trying.then_some(&direct[..]).into_iter().chain([&journey.path[..]]) {
            let joined = session.join(way).await?;
            let set_out = session.path.len();
            let mut is_skipping = false;
            for taken in &way[joined..] {
                // What an earlier leg did may be done already, so one that fails is passed over.
                is_skipping &= !matches!(taken.step.action, Action::Open { .. });
                if is_skipping || self.is_spent() {
                    continue;
                }
                let step = by_link(&taken.step, session).unwrap_or_else(|| taken.step.clone());
                match self
                    .step(session, Step { intent: "travel to something untried".to_owned(), verdict: None, ..step })
                    .await?
                {
                    Ok(effect) if effect.is_broken || effect.is_signed_out => {
                        self.brain.mind.map.lock().missed(journey);
                        return Ok(effect);
                    }
                    outcome => is_skipping = !outcome.is_ok_and(|effect| !effect.is_dead_end),
                }
            }
            if self.brain.has_arrived(journey, &session.view) {
                if way.len() < journey.path.len() {
                    // The trail keeps the way that will also work on a fresh copy of the app.
                    session.path.splice(set_out.., path::shorten(&journey.path, Addresses::Lasting, Legs::None));
                } else if is_worth_trying {
                    self.brain.mind.map.lock().needs_state(journey.look);
                }
                if let Some(last) = session.path.last_mut() {
                    last.touched = last.touched.with_writes_of(&journey.path);
                }
                return Ok(Effect::default());
            }
        }
        self.brain.mind.map.lock().missed(journey);
        let stranded = Effect { is_dead_end: true, ..Effect::default() };
        self.brain.learn(&session.view, &session.view, Some(&stranded), &[], &session.path);
        Ok(stranded)
    }

    /// Takes any step, counts it and reports what it showed.
    async fn step(&mut self, session: &mut Session, step: Step) -> Result<Result<Effect, String>, DriverError> {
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

    fn report(&mut self) {
        (self.progress.at_ms, self.progress.tally) = (self.crowd.now_ms(), self.brain.tally.clone());
        self.crowd.outbox.record(&Record::Progress(Box::new(self.progress.clone())));
    }
}

/// A click on a link to the address that a step opens, which spares a single-page app a reload.
fn by_link(step: &Step, session: &Session) -> Option<Step> {
    let (Action::Open { url }, screen) = (&step.action, &session.view.screen) else { return None };
    let address = session.crowd.scope.absolute(url);
    let link = screen
        .widgets
        .iter()
        .find(|widget| widget.role == Role::Link && widget.href == address && screen.url != address)?;
    Some(Step::new(Action::Click, Some(Target::of(link, screen)), ""))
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
