//! One user's visit to the app: takes a step, observes what came of it and has the oracles judge that.
//! Exploring, travelling and replaying all go through here, so the same guards and oracles apply to each.

mod drawn;
mod effect;
mod outfit;

pub use self::effect::Effect;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_shared::character::{Means, Network, Outfit};
use throng_shared::config::Account;
use throng_shared::finding::{Finding, ImageId};
use throng_shared::marker;
use throng_shared::record::Notice;
use throng_shared::screen::{Anomaly, Role, Rule, Screen};
use throng_shared::trail::{Action, Step};

use crate::crowd::Crowd;
use crate::driver::{Act, Driver, DriverError, Event, Hidden, Look, Outcome, Pace};
use crate::login;
use crate::oracle::{self, Moment, Turn};
use crate::path::Taken;
use crate::view::{View, doubts};

/// How many steps back the oracles can see.
const MEMORY: usize = 24;
const OWN_MARKERS: usize = 24;
const LINGER_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Driver(#[from] DriverError),
    #[error("signing in failed: {0}")]
    Login(String),
}

pub struct Session {
    pub crowd: Arc<Crowd>,
    pub driver: Box<dyn Driver>,
    pub account: Option<Account>,
    /// It counts from the next restart on.
    pub outfit: Outfit,
    /// How long the app took to come to rest after the last step.
    pub settling: Duration,
    pub view: Arc<View>,
    /// Every step since the last restart.
    pub path: Vec<Taken>,
    /// The markers typed since then, latest last.
    pub markers: Vec<String>,
    /// Whether the other agents wait while this one takes a step.
    pub is_alone: bool,
    moments: Vec<Moment>,
    events: Vec<Event>,
    /// Whether a request of the current page has been cut off, so that errors about the network are no surprise.
    has_dropped: bool,
    /// Whether the visit began by signing in, and not with a session taken over from another.
    pub has_new_login: bool,
}

impl Session {
    pub async fn new(
        crowd: Arc<Crowd>,
        user: String,
        account: Option<Account>,
        outfit: Outfit,
    ) -> Result<Self, SessionError> {
        let driver = crowd.drivers.take(user, outfit).await?;
        let (view, path, markers, moments, events, has_dropped, has_new_login) = Default::default();
        Ok(Self {
            crowd,
            driver,
            account,
            view,
            path,
            markers,
            moments,
            events,
            has_dropped,
            has_new_login,
            is_alone: false,
            outfit,
            settling: Duration::ZERO,
        })
    }

    /// Becomes a new visitor, signed in if the campaign says so. The next step must open a page.
    pub async fn restart(&mut self, pace: Pace) -> Result<(), SessionError> {
        self.driver.equip(self.outfit);
        self.driver.reset(pace).await?;
        let outfit = self.outfit;
        self.outfit = outfit.for_signing_in();
        self.driver.equip(self.outfit);
        let signed_in = login::sign_in(self).await;
        self.outfit = outfit;
        self.driver.equip(outfit);
        signed_in?;
        (self.view, self.path, self.markers, self.moments) = Default::default();
        Ok(())
    }

    /// How many of a way's steps to leave out. No address leads to a handset's screen, so there the visitor joins
    /// the way where it passes, or else starts afresh.
    pub async fn join(&mut self, way: &[Taken]) -> Result<usize, SessionError> {
        if !self.view.screen.is_handset {
            return Ok(0);
        }
        match way.iter().rposition(|taken| taken.from == self.view.look) {
            Some(passing) => Ok(passing),
            None => self.restart(Pace::Hasty).await.map(|()| 0),
        }
    }

    /// Performs a step and observes the result, without judging or remembering either.
    pub async fn attempt(&mut self, step: &Step) -> Result<Result<(), String>, DriverError> {
        let locate = |target: &throng_shared::trail::Target| {
            target.locate(&self.view.screen).map(|widget| widget.handle).ok_or_else(|| format!("{target} is not there"))
        };
        let onto = if let Action::Drag { onto } = &step.action { Some(&**onto) } else { None };
        let (widget, onto) = match (step.target.as_ref().map(locate).transpose(), onto.map(locate).transpose()) {
            (Ok(widget), Ok(onto)) => (widget, onto),
            (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
        };
        let action = match &step.action {
            Action::Open { url } => &Action::Open { url: self.crowd.scope.absolute(url) },
            other => other,
        };
        let delay = self.crowd.pacer.delay();
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        for typed in step.typed().into_iter().flat_map(marker::find).take(1) {
            self.markers.push(typed.to_lowercase());
        }
        self.markers.drain(..self.markers.len().saturating_sub(OWN_MARKERS));
        let mut outcome = self.driver.perform(Act { action, widget, onto, cancels: step.cancels }).await?;
        // What is in the way may be on its way out.
        if matches!(&outcome, Outcome::Refused(why) if why.ends_with("in the way")) {
            tokio::time::sleep(2 * LINGER_INTERVAL).await;
            outcome = self.driver.perform(Act { action, widget, onto, cancels: step.cancels }).await?;
        }
        self.settling = Duration::ZERO;
        self.events.clear();
        if step.hurried && outcome == Outcome::Done {
            return Ok(Ok(()));
        }
        self.observe().await?;
        // The app hears of a block a moment later, and its complaint must not be charged to the next step.
        if self.events.iter().any(|event| matches!(event, Event::Blocked { awaited: true, .. })) {
            tokio::time::sleep(LINGER_INTERVAL).await;
            self.observe().await?;
        }
        Ok(match outcome {
            Outcome::Done => Ok(()),
            Outcome::Refused(why) => Err(why),
        })
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub async fn observe(&mut self) -> Result<(), DriverError> {
        let (symptoms, started) = (self.crowd.plan.parts.heuristics, Instant::now());
        let (mut screen, mut events) =
            self.driver.observe(Look { settle: true, markers: &self.markers, symptoms }).await?;
        self.settling += started.elapsed();
        if events.iter().any(|event| self.crowd.outbox.may_show_new_secrets(event)) {
            self.learn_secrets().await;
        }
        for event in &mut events {
            self.crowd.outbox.secrets.clean(event);
            match event {
                Event::Exception { stack, .. } => self.crowd.source_maps.resolve(stack, &self.crowd.scope).await,
                // The delay of a throttled network is no sign of a worn-out server.
                Event::Reply(reply) if self.outfit.network == Network::Slow && reply.exchange.status < 400 => {}
                Event::Reply(reply) if self.crowd.scope.is_first_party(&reply.exchange.url) => {
                    if let Some(why) = self.crowd.pacer.note(reply) {
                        self.crowd.notice(why, Notice::BackedOff(why.to_owned()));
                    }
                }
                _ => {}
            }
        }
        self.events.append(&mut events);
        self.recognise(&mut screen).await;
        self.check_invariants(&mut screen).await;
        let mut view = View::new(screen, &self.crowd);
        self.listen(&mut view).await;
        self.view = Arc::new(view);
        Ok(())
    }

    async fn check_invariants(&mut self, screen: &mut Screen) {
        let scope = Arc::clone(&self.crowd.scope);
        for invariant in scope.config.invariants.iter().filter(|_| scope.is_open(&screen.url)) {
            if invariant.url.as_ref().is_some_and(|glob| !glob.matches_url(&screen.url)) {
                continue;
            }
            match self.driver.holds(&invariant.rule).await {
                Ok(false) => {
                    let (detail, text) = (serde_json::json!(invariant.rule).to_string(), invariant.name.clone());
                    screen.anomalies.push(Anomaly {
                        rule: Rule::Invariant,
                        detail,
                        text,
                        element: String::new(),
                        marker: None,
                    });
                }
                Ok(true) => {}
                Err(_) => continue,
            }
            self.crowd.notice(&invariant.rule_name(), Notice::RuleMatched(invariant.rule_name()));
        }
    }

    /// Takes a step. The inner error says why it could not be taken.
    pub async fn take(&mut self, step: Step) -> Result<Result<Effect, String>, DriverError> {
        let (before, crowd) = (Arc::clone(&self.view), Arc::clone(&self.crowd));
        let may_write = step.target.as_ref().is_some_and(|target| target.role != Role::Link) && step.typed().is_none();
        let _shared = if may_write && !self.is_alone { Some(crowd.floor.read().await) } else { None };
        let _alone = if self.is_alone { Some(crowd.floor.write().await) } else { None };
        if let Some(why) =
            crate::guard::veto(&step, &before, &self.path).or_else(|| doubts::veto(&step, &before.screen))
        {
            self.events.clear();
            return self.observe().await.map(|()| Err(why.to_owned()));
        }
        if let Err(why) = self.attempt(&step).await? {
            let is_fatal = self.events.iter().any(|event| matches!(event, Event::Hang | Event::Crash));
            if !is_fatal {
                return Ok(Err(why));
            }
        }
        if self.path.is_empty() && !step.hurried {
            self.driver.forget_history().await.ok();
        }

        self.moments.drain(..self.moments.len().saturating_sub(MEMORY));
        self.moments.push(Moment { step: step.clone(), before: Arc::clone(&before), after: Arc::clone(&self.view) });
        // A person would wait for a spinner that has just appeared.
        let spins = |view: &View| view.screen.anomalies.iter().any(|anomaly| anomaly.rule == Rule::Loading);
        if !step.hurried && !spins(&before) {
            self.linger(Duration::from_secs(2), |session| !(session.view.screen.busy && spins(&session.view))).await?;
        }

        let mut effect = self.effect_of(&step, &before);
        let landed = self.landing(&step, &before, &effect);
        let (touched, written) = self.topics(&effect);
        let is_jump =
            step.target.as_ref().and_then(|target| target.locate(&before.screen)).is_none_or(|widget| widget.chrome);
        self.path.push(Taken { step, from: before.look, wrote: effect.wrote, touched, written, is_jump, landed });
        self.crowd.approaches.note(&self.path, &before.screen.url);
        crowd.spoilage.note(self);
        self.has_dropped &= !self.events.contains(&Event::Loaded);
        self.has_dropped |= self.events.iter().any(|event| matches!(event, Event::Dropped | Event::Blocked { .. }));
        effect.findings = self.judge(&[]);
        Ok(Ok(effect))
    }

    /// Keeps observing, for `limit` at most, until `is_over`. What happens meanwhile belongs to the last step.
    pub async fn linger(&mut self, limit: Duration, is_over: impl Fn(&Self) -> bool) -> Result<(), DriverError> {
        let started = Instant::now();
        while !is_over(self) && started.elapsed() < limit {
            tokio::time::sleep(LINGER_INTERVAL).await;
            self.observe().await?;
            if let Some(last) = self.moments.last_mut() {
                last.after = Arc::clone(&self.view);
            }
        }
        Ok(())
    }

    /// The findings of the last step, as things stand now.
    pub fn judge(&self, misfits: &[Anomaly]) -> Vec<Finding> {
        let Some((now, earlier)) = self.moments.split_last().filter(|(now, _)| !now.step.hurried) else {
            return Vec::new();
        };
        let (scope, heuristics) = (&self.crowd.scope, self.crowd.plan.parts.heuristics);
        let turn = Turn {
            now,
            earlier,
            events: &self.events,
            misfits,
            markers: &self.markers,
            has_dropped: self.has_dropped,
            scope,
        };
        let findings = oracle::judge(&turn, heuristics).into_iter().filter_map(|mut finding| {
            finding.outfit = self.outfit;
            finding.control = finding.control.map(|control| self.crowd.plan.control_in(control, self.outfit));
            finding.role = self.account.as_ref().and_then(|account| account.role.clone());
            self.crowd.outbox.secrets.scrub(&finding)
        });
        findings.collect()
    }

    /// The findings of the last step, with those that need a closer look at the layout.
    pub async fn scrutinise(&mut self) -> Vec<Finding> {
        let misfits = self.driver.misfits().await.unwrap_or_default();
        self.judge(&misfits)
    }

    /// Stores a screenshot without secrets and masked parts. None is taken if it cannot be made safe.
    pub async fn screenshot(&mut self) -> Option<ImageId> {
        let jpeg = self.picture().await?;
        self.crowd.outbox.image(jpeg)
    }

    /// Such a screenshot as a JPEG.
    pub async fn picture(&mut self) -> Option<Vec<u8>> {
        self.driver.screenshot(&hidden(&self.crowd, &self.view)).await.ok()
    }

    /// The lines of text that such a screenshot would show, above and below the fold.
    pub async fn text(&mut self) -> Vec<String> {
        let hidden = Hidden { unspoken: self.outfit.uses == Means::ScreenReader, ..hidden(&self.crowd, &self.view) };
        self.driver.text(&hidden).await.unwrap_or_default()
    }

    /// Makes sure that this visitor's cookies are known as secrets, before anything about the visit is reported.
    pub async fn learn_secrets(&mut self) {
        if let Ok(storage) = self.driver.storage().await {
            self.crowd.outbox.secrets.learn(&storage);
        }
    }
}

fn hidden<'a>(crowd: &'a Crowd, view: &View) -> Hidden<'a> {
    let mask = &crowd.scope.config.mask;
    let is_masked = |widget: &&throng_shared::screen::Widget| {
        mask.fields.iter().any(|glob| glob.matches(&widget.label) || glob.matches(&widget.name))
            || drawn::shows_secret(widget, &crowd.outbox.secrets)
    };
    let handles = view.all_widgets().filter(is_masked).map(|widget| widget.handle).collect();
    Hidden {
        handles,
        fields: &mask.fields,
        regions: &mask.regions,
        secrets: crowd.outbox.secrets.all(),
        unspoken: false,
    }
}
