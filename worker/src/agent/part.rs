//! An agent that plays a character: each scenario in turn, then a look around, then its appraisal.

use std::time::Instant;

use throng_shared::character::{
    Character, CharacterRecord, Check, Inspection, Played, Scenario, ScenarioOutcome, Success, Told,
};
use throng_shared::finding::Exchange;
use throng_shared::record::Record;
use throng_shared::text::clip;
use throng_shared::trail::Step;

use super::Agent;
use super::voice::{Next, Sight, Voice};
use crate::brain::{Pursuit, told};
use crate::driver::{Event, Pace};
use crate::session::{Effect, Session, SessionError};

/// The steps that a character explores for after its scenarios, if a criterion rests on what it comes across.
const LOOK_AROUND: u64 = 30;
/// No scenario takes more steps than this for each move that the character has patience for.
const STEPS_PER_MOVE: usize = 6;
const MAX_ERRORS: usize = 10;

/// How far an agent has come with its character. It outlasts a failure of the driver.
#[derive(Default)]
pub struct Part {
    pub played: Vec<Played>,
    pub sights: Vec<Sight>,
}

impl Agent {
    fn tell(&self, told: Told) {
        let character = self.crowd.plan.persona_of(self.progress.agent).name.clone();
        let record = CharacterRecord { character, attempt: self.progress.attempt, told };
        self.crowd.outbox.record(&Record::Character(Box::new(record)));
    }

    pub(super) async fn play(&mut self, session: &mut Session, character: &Character) -> Result<(), SessionError> {
        let crowd = std::sync::Arc::clone(&self.crowd);
        let voice = Voice::of(&crowd, self.progress.agent, character);
        for scenario in &character.scenarios {
            if character.finished.iter().chain(&self.part.played).any(|played| played.name == scenario.name) {
                continue;
            }
            let Some(played) = self.attempt(session, character, scenario, voice.as_ref()).await? else { return Ok(()) };
            self.tell(Told::Scenario(played.clone()));
            self.part.played.push(played);
            self.inspect(session).await;
        }
        if let Some(voice) = &voice {
            let played: Vec<&Played> = character.finished.iter().chain(&self.part.played).collect();
            let appraisal = voice.appraise(&played, &self.part.sights, &self.witness.met).await;
            appraisal.into_iter().for_each(|appraisal| self.tell(Told::Appraisal(appraisal)));
        }
        let checks = || character.criteria.iter().flat_map(|criterion| &criterion.checks);
        if character.scenarios.is_empty()
            || character.outfit.has_only_keys()
            || checks().any(|check| *check == Check::Layout)
        {
            self.allowance = self.allowance.min(self.brain.tally.steps + LOOK_AROUND);
            // What it has met by the end of the budget counts, even if it has not taken all these steps.
            let time = crowd.until(crowd.plan.exploration_ms()).mul_f32(0.9);
            tokio::time::timeout(time, self.roam(session)).await.unwrap_or(Ok(()))?;
            self.inspect(session).await;
        }
        self.tell(Told::Done);
        Ok(())
    }

    /// None if the agent's steps ran out first.
    async fn attempt(
        &mut self,
        session: &mut Session,
        character: &Character,
        scenario: &Scenario,
        voice: Option<&Voice<'_>>,
    ) -> Result<Option<Played>, SessionError> {
        let mut pursuit = Pursuit::new(self.crowd.plan.persona_of(self.progress.agent), character, scenario);
        let mut played = Played { name: scenario.name.clone(), ..Played::default() };
        let (mut requests, mut sights, mut guided) = (Vec::new(), Vec::new(), 0);
        let met_before = self.witness.met.len();
        // One visitor plays all the scenarios, so a later one can build on an earlier.
        if session.path.is_empty() || session.view.screen.widgets.is_empty() {
            session.restart(Pace::Hasty).await?;
        }
        let start = Step::open(&self.crowd.scope.starts[0], "start at the beginning");
        let opened = self.step(session, start).await?;
        opened.map_err(|why| crate::driver::DriverError::Refused("the start page", why))?;
        self.inspect(session).await;
        played.waypoints.push(session.view.id);
        // Without a check or a model nobody can tell the end, so it does what the words ask and little more.
        let patience =
            if scenario.check.is_none() && voice.is_none() { character.moves() / 3 } else { character.moves() };

        let unmet = loop {
            let unmet = match &scenario.check {
                Some(check) => Some(unmet(check, session, &requests).await),
                None => None,
            };
            let is_tired = pursuit.moves + guided / 2 >= patience && !pursuit.is_filling()
                || played.steps.len() > patience as usize * STEPS_PER_MOVE;
            if unmet == Some(None) && !pursuit.is_filling() || is_tired {
                break unmet;
            }
            if self.brain.tally.steps >= self.allowance {
                return Ok(None);
            }
            let advice = match voice.filter(|_| !pursuit.is_filling()) {
                Some(voice) => voice.next(session, scenario, &played, &mut sights).await,
                None => None,
            };
            guided += u32::from(advice.is_some());
            let step = match advice {
                Some(Next::Step(step)) => Some(*step),
                Some(Next::Stop) => None,
                None => pursuit.next(&session.view, &mut self.brain.mind),
            };
            let Some(step) = step else { break unmet };
            let effect = self.take_part(session, step, &mut played, &mut requests).await?;
            pursuit.learn(&session.view, effect.as_ref(), &mut self.brain.mind);
            if effect.is_some_and(|effect| effect.is_broken || effect.is_signed_out) {
                self.crowd.logins.forget(session.account.as_ref()).await;
                session.restart(Pace::Hasty).await?;
            }
        };

        played.waypoints.push(session.view.id);
        played.waypoints.dedup();
        played.backtracks += pursuit.backtracks;
        played.bugs = self.witness.met[met_before..].iter().map(|(bug, _)| bug.clone()).collect();
        session.learn_secrets().await;
        played.screenshot = session.screenshot().await;
        if let Some(voice) = voice {
            sights.push(voice.sight(session).await);
        }
        let url = clip(self.crowd.scope.portable(&session.view.screen.url), 100);
        (played.outcome, played.evidence) = match (unmet, voice) {
            (Some(None), _) => (ScenarioOutcome::Reached, format!("The check held on {url}.")),
            (Some(Some(unmet)), _) => (ScenarioOutcome::Failed, format!("Gave up on {url}: {unmet}.")),
            (None, Some(voice)) => voice.judge(scenario, &played, &sights).await,
            (None, None) => (ScenarioOutcome::NotJudged, "It has no `check`, and no model was named.".to_owned()),
        };
        played.is_model_judged = scenario.check.is_none() && played.outcome != ScenarioOutcome::NotJudged;
        self.part.sights.extend(sights.pop());
        Ok(Some(played))
    }

    /// Takes one step of a scenario, and notes its friction.
    async fn take_part(
        &mut self,
        session: &mut Session,
        step: Step,
        played: &mut Played,
        requests: &mut Vec<Exchange>,
    ) -> Result<Option<Effect>, SessionError> {
        let (before, started) = (std::sync::Arc::clone(&session.view), Instant::now());
        let sentence = session.outfit.sentence(told(&step, &self.crowd.scope));
        let enters = step.target.as_ref().is_some_and(|target| target.role.takes_input());
        played.backtracks += u32::from(step.action == throng_shared::trail::Action::Back);
        let effect = match self.step(session, step).await? {
            Ok(effect) => effect,
            Err(why) => {
                played.steps.push(format!("{sentence} (failed: {why})"));
                return Ok(None);
            }
        };
        played.steps.push(sentence);
        played.moves += u32::from(before.id != session.view.id);
        played.waypoints.extend((enters || effect.wrote).then_some(before.id));
        let replies = session
            .events()
            .iter()
            .filter_map(|event| if let Event::Reply(reply) = event { Some(reply) } else { None });
        let longest = replies.clone().map(|reply| reply.latency).max().unwrap_or_default();
        played.waiting_ms += longest.max(session.settling).min(started.elapsed()).as_millis() as u64;
        requests.extend(replies.filter(|reply| reply.exchange.status < 400).map(|reply| reply.exchange.clone()));
        let shown = session
            .view
            .screen
            .messages
            .iter()
            .filter(|message| message.is_error && !before.screen.messages.contains(message));
        // A screen does not say which messages lie in a masked region.
        let is_masked = !self.crowd.scope.config.mask.regions.is_empty();
        let room = MAX_ERRORS.saturating_sub(played.errors.len());
        played
            .errors
            .extend(shown.map(|message| clip(if is_masked { "[hidden]" } else { &message.text }, 150)).take(room));
        Ok(Some(effect))
    }

    async fn inspect(&mut self, session: &mut Session) {
        let (screen, name) = (session.view.id, session.view.screen.name());
        if self.brain.mind.map.lock().discover(screen.and("inspection"))
            && let Ok(contrast) = session.driver.contrast().await
            && let Ok(misfits) = session.driver.misfits().await
        {
            self.tell(Told::Inspection(Inspection { screen, name, contrast, misfits: misfits.len() as u32 }));
        }
    }
}

/// The first part of the check that does not hold.
async fn unmet(check: &Success, session: &mut Session, requests: &[Exchange]) -> Option<String> {
    if let Some((method, url)) = &check.request
        && !requests.iter().any(|request| method.matches(&request.method) && url.matches_url(&request.url))
    {
        return Some(format!("no request {} {} succeeded", method.0, url.0));
    }
    if let Some(url) = check.url.as_ref().filter(|url| !url.matches_url(&session.view.screen.url)) {
        return Some(format!("the address is not {}", url.0));
    }
    let shown = if check.text.is_empty() { String::new() } else { session.text().await.join(" ").to_lowercase() };
    let missing = check.text.iter().find(|text| !shown.contains(&text.to_lowercase()));
    missing.map(|text| format!("the page does not show “{text}”"))
}
