//! How an agent gets to a place on the map.

use throng_shared::screen::Role;
use throng_shared::trail::{Action, Step, Target};

use super::Agent;
use crate::brain::Journey;
use crate::path::{self, Addresses, Legs};
use crate::session::{Effect, Session, SessionError};

impl Agent {
    /// Goes by the address if that will do, and otherwise repeats the steps that built up the app's state.
    pub(super) async fn travel(&mut self, session: &mut Session, journey: &Journey) -> Result<Effect, SessionError> {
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
