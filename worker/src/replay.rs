//! Replaying a trail to see whether it shows a given fault.

use std::collections::HashMap;
use std::time::Duration;

use throng_shared::finding::{Finding, Kind};
use throng_shared::marker;
use throng_shared::record::Frame;
use throng_shared::screen::{Role, Screen, Widget};
use throng_shared::trail::{Action, Step};

use crate::brain::{Scene, clearing_the_way, judge_again, traces};
use crate::driver::Pace;
use crate::path::Taken;
use crate::session::{Session, SessionError};

/// The filmstrip shows this many of a trail's last steps.
const FILM_LENGTH: usize = 12;
/// How long a person gets to see each step of a headed replay.
const VIEWING: Duration = Duration::from_millis(700);

pub enum Replay {
    Reproduced(Box<Proof>),
    /// The trail ran to its end without the fault.
    Clean,
    BrokeOff {
        step: usize,
        reason: String,
    },
}

pub struct Proof {
    /// With the trail up to the step that showed it.
    pub finding: Finding,
    pub path: Vec<Taken>,
    pub filmstrip: Vec<Option<Frame>>,
    /// Whether it used a record that the crowd had made before, which a fresh copy of the app will lack.
    pub borrows: bool,
}

impl Replay {
    pub fn proof(self) -> Option<Proof> {
        if let Self::Reproduced(proof) = self { Some(*proof) } else { None }
    }
}

/// How long a suspicion must last to count, when it is judged with care.
pub fn staying_power(kind: Kind) -> Duration {
    Duration::from_millis(match kind {
        Kind::StuckLoading => 8000,
        Kind::BlankPage => 3000,
        Kind::DeadControl | Kind::LostData | Kind::Invariant => 1500,
        Kind::BadText | Kind::Layout | Kind::BrokenImage | Kind::DuplicateRecord | Kind::ModelJudged => 600,
        _ => 0,
    })
}

/// Gives each marker that the trail types a new name, so that the replay meets only data that it makes itself.
pub fn with_fresh_markers(trail: &[Step]) -> Vec<Step> {
    let typed = trail.iter().filter_map(Step::typed).flat_map(marker::find);
    let names: HashMap<String, String> = typed.map(|old| (old.to_lowercase(), marker::mint(rand::random()))).collect();
    let mut renamed = trail.to_vec();
    for text in renamed.iter_mut().flat_map(Step::texts_mut) {
        *text = marker::replace(text, |old| names.get(old).cloned()).into_owned();
    }
    renamed
}

/// Whether a step is about to act on typed data, none of which this visitor has stored.
fn is_borrowing(step: &Step, session: &Session) -> bool {
    let widget = step.target.as_ref().and_then(|target| target.locate(&session.view.screen));
    let shown = match (&step.action, widget) {
        (Action::Open { url: text } | Action::Select { option: text }, _) => text.clone(),
        (_, Some(widget)) => format!("{} {}", widget.label, widget.row.as_deref().unwrap_or_default()),
        _ => return false,
    };
    let stored = &session.path[..session.path.iter().rposition(|taken| taken.wrote).map_or(0, |last| last + 1)];
    if stored.is_empty() && widget.is_some_and(|widget| is_in_a_blank_record(widget, &session.view.screen)) {
        return true;
    }
    let typed = || stored.iter().filter_map(|taken| taken.step.typed()).flat_map(traces);
    traces(&shown).next().is_some() && !traces(&shown).any(|found| typed().any(|own| own.eq_ignore_ascii_case(found)))
}

/// A record made of blanks has no trace. Its row shows only its controls, among rows that agents have typed.
fn is_in_a_blank_record(widget: &Widget, screen: &Screen) -> bool {
    let Some(row) = &widget.row else { return false };
    let controls = screen.widgets.iter().filter(|other| other.row == widget.row && other.role == Role::Button);
    let text = controls.fold(row.clone(), |text, control| text.replace(&control.label, ""));
    let is_typed =
        |other: &Widget| other.build == widget.build && other.row.iter().any(|row| traces(row).next().is_some());
    text.trim().is_empty() && screen.widgets.iter().any(is_typed)
}

/// At a careful pace this uses a new context, waits out what may yet pass, and films the steps.
/// At a hasty pace it passes over steps that cannot be taken, since the trail is only a guess that may do without them.
pub async fn replay(
    session: &mut Session,
    trail: &[Step],
    wanted: &Finding,
    pace: Pace,
) -> Result<Replay, SessionError> {
    session.outfit = wanted.outfit;
    session.restart(pace).await?;
    let is_careful = pace == Pace::Careful;
    if !is_careful && wanted.kind() == Kind::Hang {
        session.driver.expect_hang();
    }
    let trail = with_fresh_markers(trail);
    let (mut filmstrip, mut borrows, mut ending) = (Vec::new(), false, Replay::Clean);
    for (index, mut step) in trail.iter().cloned().enumerate() {
        let is_last = index + 1 == trail.len();
        if is_careful {
            let is_rushed = index > 0 && trail[index - 1].hurried;
            // An app may be slower now than when the trail was made.
            let has_target = |session: &Session| {
                step.target.as_ref().is_none_or(|target| target.locate(&session.view.screen).is_some())
            };
            session.linger(Duration::from_secs(2), has_target).await?;
            let is_filmed = index > 0 && !is_rushed && index + FILM_LENGTH >= trail.len();
            filmstrip.push(prepare(session, &mut step, is_filmed).await);
        }
        borrows |= is_borrowing(&step, session);
        let broke_off = |reason| Ok(Replay::BrokeOff { step: index, reason });
        session.is_alone = is_careful && wanted.crowded && is_last;
        let is_for_a_model = is_last && wanted.kind() == Kind::ModelJudged;
        let before = if is_for_a_model { Some(Scene::of(session).await) } else { None };
        let mut outcome = session.take(step.clone()).await?;
        // A guess may lack the step that closed a calendar or a menu.
        if !is_careful && outcome.as_ref().is_err_and(|why| why.ends_with("in the way")) {
            session.take(clearing_the_way()).await?.ok();
            outcome = session.take(step).await?;
        }
        let effect = match outcome {
            Ok(effect) => effect,
            Err(reason) if is_careful || index == 0 => return broke_off(reason),
            Err(reason) => {
                ending = Replay::BrokeOff { step: index, reason };
                continue;
            }
        };
        let is_wanted = |finding: &Finding| finding.is_same_fault(wanted);
        let shows = |session: &Session| session.judge(&[]).iter().any(is_wanted);
        let waits_it_out = matches!(wanted.kind(), Kind::Layout | Kind::ModelJudged);
        let mut is_seen = effect.findings.iter().any(is_wanted);
        if is_careful && !effect.is_broken {
            if is_last && !is_seen && !wanted.kind().is_heuristic() {
                session.linger(Duration::from_millis(1500), shows).await?;
                is_seen = shows(session);
            } else if is_seen || is_last && waits_it_out {
                session.linger(staying_power(wanted.kind()), |session| !waits_it_out && !shows(session)).await?;
            }
        }
        let findings = match (wanted.kind(), before) {
            (_, Some(before)) => match judge_again(session, before, &effect, wanted, pace).await {
                Ok(finding) => finding.into_iter().collect(),
                Err(why) => return broke_off(why.to_string()),
            },
            (kind, _) if kind.needs_a_tour() && is_last => session.tour().await,
            (Kind::Layout, _) if is_last => session.scrutinise().await,
            _ if is_seen => session.judge(&[]),
            _ => Vec::new(),
        };
        let is_proof = |finding: &Finding| is_wanted(finding) && !(is_careful && wanted.crowded && !is_last);
        if let Some(mut finding) = findings.into_iter().find(is_proof) {
            finding.trail = crate::path::steps(&session.path);
            if is_careful {
                session.learn_secrets().await;
                finding.screenshot = session.screenshot().await.or_else(|| Some(filmstrip.last()?.clone()?.image));
            }
            return Ok(Replay::Reproduced(Box::new(Proof { finding, path: session.path.clone(), filmstrip, borrows })));
        }
        if effect.is_signed_out || effect.is_broken {
            return broke_off(
                if effect.is_broken { "the page hung or crashed" } else { "the app asked to sign in again" }.to_owned(),
            );
        }
        // A page that is missing, or fails in another way, has not shown that the fault is gone.
        let has_failed_otherwise = effect.findings.iter().any(|finding| finding.kind() == Kind::HttpError);
        if effect.is_dead_end && (matches!(trail[index].action, Action::Open { .. }) || has_failed_otherwise) {
            return broke_off(format!(
                "{} answered with an error",
                session.crowd.scope.portable(&session.view.screen.url)
            ));
        }
    }
    Ok(ending)
}

/// Notes the selectors of a step's widgets, and takes the picture that shows where it is about to act.
async fn prepare(session: &mut Session, step: &mut Step, is_filmed: bool) -> Option<Frame> {
    let onto = if let Action::Drag { onto } = &mut step.action { Some(&mut **onto) } else { None };
    let mut mark = None;
    for target in onto.into_iter().chain(&mut step.target) {
        let handle = target.locate(&session.view.screen)?.handle;
        let pointer = session.driver.point_at(handle).await.ok()?;
        (target.selectors, mark) = (pointer.selectors, pointer.mark);
    }
    if session.crowd.is_headed() {
        tokio::time::sleep(VIEWING).await;
    }
    if !is_filmed {
        return None;
    }
    session.learn_secrets().await;
    Some(Frame { image: session.screenshot().await?, mark })
}
