//! The assignments that replay: confirming a new sighting, and rechecking a bug of an earlier run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_shared::campaign::{Plan, Recheck};
use throng_shared::environment::Outfit;
use throng_shared::finding::{Finding, Kind};
use throng_shared::record::{Confirmation, Rechecked, Record, Replayed};
use throng_shared::trail::Step;

use crate::crowd::Crowd;
use crate::driver::Pace;
use crate::http;
use crate::login::account_for;
use crate::platform::Claim;
use crate::replay::{Proof, Replay, replay, staying_power};
use crate::session::{Session, SessionError};
use crate::shrink::Shrinker;

/// A fault that a careful replay misses is tried this often in all, to give its rate.
const REPLAYS_FOR_A_RATE: u32 = 4;
const TIME_FOR_A_RATE: Duration = Duration::from_secs(10);
const REPLAYS_OF_A_STEADY_FAULT: u32 = 3;
const MAX_FAILURES: u32 = 2;

/// Does some replays of a finding in a session of their own. A driver that fails, as an unplugged device does, says
/// nothing about the app, so they start over with another.
pub async fn in_session<T>(
    crowd: &Arc<Crowd>,
    finding: &Finding,
    (user, claim): (&str, Claim),
    work: &mut impl Replays<Outcome = T>,
) -> Result<T, SessionError> {
    let (platform, mut failures) = (finding.outfit.platform, 0);
    let (user, login) = (format!("{user}-{}", finding.signature.id()), crowd.scope.config.login.as_ref());
    loop {
        let attempt = async {
            let seat = crowd.drivers.seat(platform, claim).await?;
            let account = account_for(login, finding.role.as_deref(), 0);
            let mut session = Session::new(Arc::clone(crowd), user.clone(), account, finding.outfit).await?;
            let outcome = work.run(&mut session, finding).await?;
            let crowd = Arc::clone(crowd);
            tokio::spawn(async move {
                crowd.drivers.give_back(platform, session.driver).await;
                drop(seat);
            });
            Ok(outcome)
        };
        match attempt.await {
            Err(SessionError::Driver(_)) if failures < MAX_FAILURES => failures += 1,
            ended => return ended,
        }
    }
}

pub trait Replays {
    type Outcome;

    async fn run(&mut self, session: &mut Session, finding: &Finding) -> Result<Self::Outcome, SessionError>;
}

/// One careful replay.
struct Once;

impl Replays for Once {
    type Outcome = Replay;

    async fn run(&mut self, session: &mut Session, finding: &Finding) -> Result<Replay, SessionError> {
        replay(session, &finding.trail, finding, Pace::Careful).await
    }
}

pub async fn confirm(crowd: Arc<Crowd>, round: u32, finding: Finding) {
    let result = Confirmation {
        bug: finding.signature.id(),
        round,
        at_ms: 0,
        replays: 0,
        reproduced: 0,
        finding: None,
        filmstrip: Vec::new(),
    };
    let mut confirming = Confirming { crowd: Arc::clone(&crowd), result };
    let claim = if finding.kind().is_heuristic() { Claim::Suspicion } else { Claim::Error };
    let work = async {
        if let Some(outfit) = faster(&crowd.plan, finding.outfit) {
            in_session(&crowd, &Finding { outfit, ..finding.clone() }, ("confirm", claim), &mut confirming).await?;
            let result = &mut confirming.result;
            if result.reproduced > 0 && result.reproduced == result.replays {
                return Ok(());
            }
            (result.replays, result.reproduced, result.finding, result.filmstrip) = Default::default();
        }
        in_session(&crowd, &finding, ("confirm", claim), &mut confirming).await
    };
    let ended = tokio::time::timeout(crowd.until(crowd.plan.duration_ms), work).await;
    confirming.result.at_ms = crowd.now_ms();
    crowd.spoilage.explain(&mut confirming.result);
    crowd.outbox.record(&Record::Confirmation(Box::new(confirming.result)));
    if let Ok(Err(error)) = ended {
        tracing::debug!(%error, "a sighting could not be replayed");
    }
}

/// Shrinking on a slow network takes long, so an environment with the same screens and a fast one is tried first.
fn faster(plan: &Plan, slow: Outfit) -> Option<Outfit> {
    let screens = |outfit: &Outfit| (outfit.platform, outfit.device, outfit.locale);
    let is_alike = |outfit: &&Outfit| outfit.network < slow.network && screens(outfit) == screens(&slow);
    plan.setting.compared().iter().find(is_alike).map(|fast| Outfit { uses: slow.uses, ..*fast })
}

struct Confirming {
    crowd: Arc<Crowd>,
    result: Confirmation,
}

impl Replays for Confirming {
    type Outcome = ();

    /// Finds a trail that shows the fault, shrinks it, and proves the result with a careful replay.
    async fn run(&mut self, session: &mut Session, sighting: &Finding) -> Result<(), SessionError> {
        if self.result.reproduced > 0 {
            return Ok(());
        }
        let is_heuristic = sighting.kind().is_heuristic();
        let (mut found, mut replay_time) = (None::<Proof>, Duration::ZERO);
        for trail in &self.crowd.approaches.trails_to(sighting) {
            let started = Instant::now();
            let proof = replay(session, trail, sighting, Pace::Hasty).await?.proof();
            replay_time = started.elapsed();
            // A trail that borrows its data is the last resort.
            found = found.into_iter().chain(proof).min_by_key(|proof| proof.borrows);
            if found.as_ref().is_some_and(|proof| !proof.borrows) {
                break;
            }
        }
        // Only a careful replay asks the model, and the hasty ones may have been misled by the text that they look for.
        let is_judged = sighting.kind() == Kind::ModelJudged;
        if is_judged && found.is_none() {
            return self.prove(session, &sighting.trail, sighting).await.map(drop);
        }
        let Some(mut best) = found else {
            // A crash may depend on chance or on timing, which a hasty replay changes.
            return if is_heuristic {
                Ok(())
            } else {
                self.rate(session, sighting.shortcuts.last().unwrap_or(&sighting.trail), sighting).await
            };
        };
        let unshrunk = if is_judged { &sighting.trail } else { &best.finding.trail }.clone();
        let reserve = 4 * replay_time + staying_power(sighting.kind()) + Duration::from_millis(1500);
        let limit = self.crowd.until(self.crowd.plan.duration_ms).saturating_sub(reserve);
        tokio::time::timeout(limit, Shrinker::new(session, &mut best).run()).await.unwrap_or(Ok(()))?;

        let shrunk = &best.finding.trail;
        if self.prove(session, shrunk, sighting).await?
            || *shrunk != unshrunk && self.prove(session, &unshrunk, sighting).await?
        {
            return self.repeat(session, sighting).await;
        }
        if is_heuristic {
            return Ok(());
        }
        // It has shown once and failed once, unless the crowd was the cause.
        if !sighting.crowded {
            self.keep(best);
        }
        self.result.replays += 1;
        self.rate(session, &unshrunk, sighting).await
    }
}

impl Confirming {
    /// One careful replay. If it shows the fault, this trail is the bug's.
    async fn prove(&mut self, session: &mut Session, trail: &[Step], sighting: &Finding) -> Result<bool, SessionError> {
        let proof = replay(session, trail, sighting, Pace::Careful).await?.proof();
        Ok(proof.map(|proof| self.keep(proof)).is_some())
    }

    fn keep(&mut self, proof: Proof) {
        self.result.replays += 1;
        self.result.reproduced += 1;
        (self.result.finding, self.result.filmstrip) = (Some(proof.finding), proof.filmstrip);
    }

    /// Luck may have carried the replays so far. A few quick ones tell a steady fault from a flaky one.
    async fn repeat(&mut self, session: &mut Session, sighting: &Finding) -> Result<(), SessionError> {
        let is_worth_it = !matches!(
            sighting.kind(),
            Kind::Hang | Kind::Crash | Kind::StuckLoading | Kind::Layout | Kind::BrokenImage | Kind::ModelJudged
        );
        let trail = self.result.finding.as_ref().map(|finding| finding.trail.clone()).unwrap_or_default();
        while is_worth_it && self.result.replays < REPLAYS_OF_A_STEADY_FAULT && !self.crowd.has_checks_waiting() {
            match replay(session, &trail, sighting, Pace::Hasty).await? {
                Replay::Reproduced(_) => {
                    (self.result.replays, self.result.reproduced) =
                        (self.result.replays + 1, self.result.reproduced + 1)
                }
                Replay::Clean => self.result.replays += 1,
                Replay::BrokeOff { .. } => break,
            }
        }
        Ok(())
    }

    async fn rate(&mut self, session: &mut Session, trail: &[Step], sighting: &Finding) -> Result<(), SessionError> {
        let started = Instant::now();
        while self.result.replays < REPLAYS_FOR_A_RATE && started.elapsed() < TIME_FOR_A_RATE {
            match replay(session, trail, sighting, Pace::Careful).await? {
                Replay::Reproduced(proof) => self.keep(*proof),
                Replay::Clean => self.result.replays += 1,
                Replay::BrokeOff { .. } => break,
            }
        }
        Ok(())
    }
}

pub async fn recheck(crowd: Arc<Crowd>, Recheck { bug, finding }: Recheck) {
    let work = async {
        // No agent is exploring in a campaign that only replays, and its bugs are replayed one at a time.
        if crowd.plan.agents == 0 {
            http::reset_data(&crowd.plan.target, &crowd.scope.config).await.map_err(|error| error.to_string())?;
        }
        in_session(&crowd, &finding, ("replay", Claim::Error), &mut Once).await.map_err(|error| error.to_string())
    };
    let outcome = match tokio::time::timeout(crowd.until(crowd.plan.duration_ms), work).await {
        Ok(Ok(Replay::Reproduced(proof))) => Replayed::Reproduced(Box::new(proof.finding)),
        Ok(Ok(Replay::Clean)) => Replayed::Fixed,
        Ok(Ok(Replay::BrokeOff { step, reason })) => Replayed::BrokeOff { step, reason },
        Ok(Err(reason)) => Replayed::BrokeOff { step: 0, reason },
        Err(_) => return,
    };
    crowd.outbox.record(&Record::Recheck(Box::new(Rechecked { bug, outcome })));
}
