//! The assignments that replay: confirming a new sighting, and rechecking a bug of an earlier run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_shared::campaign::Recheck;
use throng_shared::finding::Finding;
use throng_shared::record::{Confirmation, Rechecked, Record, Replayed};
use throng_shared::trail::Step;

use crate::crowd::Crowd;
use crate::driver::Pace;
use crate::http;
use crate::login::account_for;
use crate::replay::{Proof, Replay, replay};
use crate::session::{Session, SessionError};
use crate::shrink::Shrinker;

/// A fault that a careful replay misses is tried this often in all, to give its rate.
const REPLAYS_FOR_A_RATE: u32 = 4;
const SHRINK_LIMIT: Duration = Duration::from_secs(20);
/// While other sightings wait, shrinking stops sooner.
const SHRINK_LIMIT_UNDER_PRESSURE: Duration = Duration::from_secs(6);

async fn session_for(crowd: &Arc<Crowd>, finding: &Finding, user: &str) -> Result<Session, SessionError> {
    let account = account_for(crowd.scope.config.login.as_ref(), finding.role.as_deref(), 0);
    Session::new(Arc::clone(crowd), format!("{user}-{}", finding.signature.id()), account).await
}

pub async fn confirm(crowd: Arc<Crowd>, round: u32, finding: Finding) {
    let result = Confirmation {
        bug: finding.signature.id(),
        round,
        revision: 0,
        at_ms: 0,
        replays: 0,
        reproduced: 0,
        finding: None,
        filmstrip: Vec::new(),
        is_final: false,
    };
    let mut confirming = Confirming { crowd: Arc::clone(&crowd), result };
    match tokio::time::timeout(crowd.until(crowd.plan.duration_ms), confirming.run(&finding)).await {
        Ok(Err(error)) => tracing::debug!(%error, "a sighting could not be replayed"),
        Ok(Ok(())) | Err(_) => {}
    }
    confirming.result.is_final = true;
    confirming.send();
}

struct Confirming {
    crowd: Arc<Crowd>,
    result: Confirmation,
}

impl Confirming {
    async fn run(&mut self, sighting: &Finding) -> Result<(), SessionError> {
        let session = &mut session_for(&self.crowd, sighting, "confirm").await?;
        let is_heuristic = sighting.kind().is_heuristic();
        let mut found = None;
        let mut replay_time = Duration::ZERO;
        for trail in sighting.shortcuts.iter().chain([&sighting.trail]) {
            let started = Instant::now();
            found = replay(session, trail, sighting, Pace::Hasty).await?.proof();
            replay_time = started.elapsed();
            if found.is_some() {
                break;
            }
        }
        let Some(mut best) = found else {
            // A crash may depend on chance or on timing, which a hasty replay changes.
            let likeliest = sighting.shortcuts.last().unwrap_or(&sighting.trail);
            return if is_heuristic { Ok(()) } else { self.rate(session, likeliest, sighting).await };
        };
        let unshrunk = best.finding.trail.clone();
        // A suspicion is not worth shrinking before it has stood up to a careful replay.
        if is_heuristic {
            if !self.prove(session, &unshrunk, sighting).await? {
                return Ok(());
            }
            self.send();
        }

        let reserve = 2 * replay_time + Duration::from_millis(1500);
        let limit = if self.crowd.has_checks_waiting() { SHRINK_LIMIT_UNDER_PRESSURE } else { SHRINK_LIMIT };
        let limit = limit.min(self.crowd.until(self.crowd.plan.duration_ms).saturating_sub(reserve));
        tokio::time::timeout(limit, Shrinker::new(session, &mut best).run()).await.unwrap_or(Ok(()))?;
        let is_shrunk = best.finding.trail != unshrunk;
        if (is_shrunk || !is_heuristic) && self.prove(session, &best.finding.trail, sighting).await? || is_heuristic {
            return Ok(());
        }
        if is_shrunk && self.prove(session, &unshrunk, sighting).await? {
            return Ok(());
        }
        self.result.replays = 1;
        self.rate(session, &unshrunk, sighting).await
    }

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

    async fn rate(&mut self, session: &mut Session, trail: &[Step], sighting: &Finding) -> Result<(), SessionError> {
        while self.result.replays < REPLAYS_FOR_A_RATE {
            match replay(session, trail, sighting, Pace::Careful).await? {
                Replay::Reproduced(proof) => self.keep(*proof),
                Replay::Clean => self.result.replays += 1,
                Replay::BrokeOff { .. } => break,
            }
        }
        Ok(())
    }

    fn send(&mut self) {
        self.result.revision += 1;
        self.result.at_ms = self.crowd.now_ms();
        self.crowd.outbox.record(&Record::Confirmation(Box::new(self.result.clone())));
    }
}

pub async fn recheck(crowd: Arc<Crowd>, Recheck { bug, finding }: Recheck) {
    let work = async {
        // No agent is exploring in a campaign that only replays, and its bugs are replayed one at a time.
        if crowd.plan.agents == 0 {
            http::reset_data(&crowd.plan.target, &crowd.scope.config).await.map_err(|error| error.to_string())?;
        }
        let mut session = session_for(&crowd, &finding, "replay").await.map_err(|error| error.to_string())?;
        replay(&mut session, &finding.trail, &finding, Pace::Careful).await.map_err(|error| error.to_string())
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
