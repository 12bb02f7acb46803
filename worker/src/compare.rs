//! The assignment that replays a confirmed bug in another environment.

use std::sync::Arc;
use std::time::Duration;

use throng_shared::environment::Outfit;
use throng_shared::finding::{Finding, Kind, StackFrame};
use throng_shared::record::{Compared, Comparison, Record};
use throng_shared::screen::{Screen, Widget};
use throng_shared::signature::BugId;
use throng_shared::trail::{Action, Step, Target};

use crate::check::{Replays, in_session};
use crate::crowd::Crowd;
use crate::driver::Pace;
use crate::platform::Claim;
use crate::replay::{Replay, replay, staying_power, with_fresh_markers};
use crate::session::{Session, SessionError};

/// The parts of a signature that may hold a control's label, and so differ by language.
const LABELLED: [&str; 4] = ["widget", "field", "label", "control"];
/// Browsers point at different parts of the expression that threw.
const COLUMN_SLACK: u32 = 40;

pub async fn compare(crowd: Arc<Crowd>, bug: BugId, finding: Finding, outfit: Outfit) {
    let (mut comparing, wanted) = (Comparing { home: finding.outfit }, Finding { outfit, ..finding });
    let work = in_session(&crowd, &wanted, ("compare", Claim::Comparison), &mut comparing);
    let time_left = crowd.until(crowd.plan.duration_ms);
    if time_left.is_zero() {
        return;
    }
    let outcome = match tokio::time::timeout(time_left, work).await {
        Ok(Ok(Replay::Reproduced(proof))) => Compared::Reproduced(proof.finding.signature.id()),
        Ok(Ok(Replay::Clean)) => Compared::Absent,
        Ok(Ok(Replay::BrokeOff { reason, .. })) => Compared::BrokeOff(reason),
        Ok(Err(error)) => Compared::BrokeOff(error.to_string()),
        Err(_) => return,
    };
    crowd.outbox.record(&Record::Comparison(Box::new(Comparison { bug, outfit, outcome })));
}

struct Comparing {
    /// Where the bug was confirmed.
    home: Outfit,
}

impl Replays for Comparing {
    type Outcome = Replay;

    async fn run(&mut self, session: &mut Session, wanted: &Finding) -> Result<Replay, SessionError> {
        // A quick replay can show that a fault is there, unless it may yet pass, but not that it is not.
        let needs_care = staying_power(wanted.kind()) > Duration::from_secs(1) || wanted.kind() == Kind::ModelJudged;
        if !needs_care
            && let shown @ Replay::Reproduced(_) = replay(session, &wanted.trail, wanted, Pace::Hasty).await?
        {
            return Ok(shown);
        }
        let mut trail = wanted.trail.clone();
        let mut outcome = replay(session, &trail, wanted, Pace::Careful).await?;
        if matches!(outcome, Replay::BrokeOff { .. })
            && session.path.len() < trail.len()
            && self.home.locale != wanted.outfit.locale
            && let Some(translated) = translate(session, &trail, self.home, wanted.outfit).await?
        {
            trail = translated;
            outcome = replay(session, &trail, wanted, Pace::Careful).await?;
        }
        if matches!(outcome, Replay::Reproduced(_)) || session.path.len() < trail.len() {
            return Ok(outcome);
        }
        match session.judge(&[]).into_iter().find(|found| is_counterpart(found, wanted, self.home)) {
            Some(counterpart) => replay(session, &trail, &counterpart, Pace::Careful).await,
            None => Ok(outcome),
        }
    }
}

/// Whether what the same steps led to is the same fault, in the words of another language or another browser.
fn is_counterpart(found: &Finding, wanted: &Finding, home: Outfit) -> bool {
    let unlabelled = |finding: &'_ Finding| {
        let parts = finding.signature.parts.iter();
        parts.filter(|(name, _)| !LABELLED.contains(&name.as_str())).cloned().collect::<Vec<_>>()
    };
    let is_near = |(one, other): (&StackFrame, &StackFrame)| {
        (&one.url, one.line) == (&other.url, other.line) && one.column.abs_diff(other.column) <= COLUMN_SLACK
    };
    let throws_alike = found.kind() == Kind::Exception
        && found.signature.parts.first() == wanted.signature.parts.first()
        && found.evidence.stack.first().zip(wanted.evidence.stack.first()).is_some_and(is_near);
    found.kind() == wanted.kind()
        && (home.locale != found.outfit.locale && unlabelled(found) == unlabelled(wanted)
            || (home.platform, home.locale) != (found.outfit.platform, found.outfit.locale) && throws_alike)
}

/// Where a step's widget stands among those that are built like it, and which of its options the step picks.
struct Place {
    position: usize,
    of: usize,
    option: Option<usize>,
}

fn alike<'a>(widget: &Target, screen: &'a Screen) -> Vec<&'a Widget> {
    screen.widgets.iter().filter(|other| (other.role, other.build) == (widget.role, widget.build)).collect()
}

fn options(widget: &Widget) -> &[String] {
    widget.field.as_ref().map_or(&[], |field| &field.options)
}

impl Place {
    fn of(step: &Step, screen: &Screen) -> Option<Self> {
        let target = step.target.as_ref()?;
        let (widget, alike) = (target.locate(screen)?, alike(target, screen));
        let is_picked = |option: &String| matches!(&step.action, Action::Select { option: picked } if picked == option);
        let position = alike.iter().position(|other| other.handle == widget.handle)?;
        Some(Self { position, of: alike.len(), option: options(widget).iter().position(is_picked) })
    }

    /// Aims the step at what stands in this place.
    fn aim(&self, step: &mut Step, screen: &Screen) -> Option<()> {
        let target = step.target.as_mut()?;
        if target.locate(screen).is_none() {
            let alike = Some(alike(target, screen)).filter(|alike| alike.len() == self.of)?;
            *target = Target::of(alike[self.position], screen);
        }
        let offered = options(target.locate(screen)?);
        if let Action::Select { option } = &mut step.action
            && !offered.contains(option)
        {
            option.clone_from(offered.get(self.option?)?);
        }
        Some(())
    }
}

/// The trail with the labels of another locale. It is walked in its own language to note each widget's place, and then
/// in the other by those places.
async fn translate(
    session: &mut Session,
    trail: &[Step],
    home: Outfit,
    outfit: Outfit,
) -> Result<Option<Vec<Step>>, SessionError> {
    let (mut places, mut translated) = (Vec::new(), Vec::new());
    for locale in [home.locale, outfit.locale] {
        session.outfit = Outfit { locale, ..outfit };
        session.restart(Pace::Hasty).await?;
        translated = with_fresh_markers(trail);
        for (index, step) in translated.iter_mut().enumerate() {
            match places.get(index) {
                None => places.push(Place::of(step, &session.view.screen)),
                Some(place) => _ = place.as_ref().and_then(|place: &Place| place.aim(step, &session.view.screen)),
            }
            // The last step only has to be aimed.
            if index + 1 < trail.len() && session.take(step.clone()).await?.is_err() {
                return Ok(None);
            }
        }
    }
    Ok(Some(translated))
}
