//! Oracles say whether a step showed a fault. They are pure, and know nothing of personas or of what is new.

mod bad_text;
mod barrier;
mod blank_page;
mod broken_image;
mod broken_link;
mod console;
mod dead_control;
mod duplicate_record;
mod exception;
pub mod fatal;
mod freeze;
mod garbled_input;
mod http_error;
mod invariant;
mod layout;
mod lost_data;
mod lost_input;
mod stuck_loading;
mod unescaped_input;
mod wording;

use std::sync::Arc;

use throng_shared::finding::{Evidence, Finding, Kind};
use throng_shared::input::InputClass;
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;
use throng_shared::text::clip;
use throng_shared::trail::{Action, Step};
use throng_shared::{pattern, route};

pub use self::dead_control::responded;
pub use self::lost_data::claims_saved;
use crate::driver::{Event, Reply};
use crate::guard::Scope;
use crate::view::View;

type Oracle = fn(&Turn<'_>) -> Vec<Finding>;

/// Gravest first. One fault often shows in several ways, so the first oracle with a finding speaks for the step.
const CRASHES: &[Oracle] =
    &[fatal::judge, freeze::judge, exception::judge_early, http_error::judge, exception::judge, console::judge];

/// These speak only if nothing crashed, and again only the first that has a finding.
const OUTCOMES: &[Oracle] = &[
    broken_link::judge,
    blank_page::judge,
    lost_data::judge,
    lost_input::judge,
    duplicate_record::judge,
    dead_control::judge,
];

/// Faults in what is shown, which are independent of each other.
const BLEMISHES: &[Oracle] = &[
    stuck_loading::judge,
    unescaped_input::judge,
    garbled_input::judge,
    broken_image::judge,
    bad_text::judge,
    layout::judge,
    invariant::judge,
    barrier::judge,
];

pub struct Moment {
    pub step: Step,
    pub before: Arc<View>,
    pub after: Arc<View>,
}

/// A step, what came of it, and the steps before it.
pub struct Turn<'a> {
    pub now: &'a Moment,
    pub earlier: &'a [Moment],
    pub events: &'a [Event],
    pub misfits: &'a [Anomaly],
    /// The markers that this visitor typed.
    pub markers: &'a [String],
    pub has_dropped: bool,
    pub scope: &'a Scope,
}

pub fn judge(turn: &Turn<'_>, heuristics: bool) -> Vec<Finding> {
    let first = |oracles: &[Oracle]| oracles.iter().map(|oracle| oracle(turn)).find(|findings| !findings.is_empty());
    let mut findings = first(CRASHES).unwrap_or_default();
    let is_sound = findings.iter().all(|finding| finding.kind() == Kind::ConsoleError);
    let is_error_page =
        turn.replies().any(|reply| reply.exchange.status >= 500 && turn.scope.is_open(&reply.exchange.url));
    if heuristics && is_sound && !is_error_page && turn.undisturbed().len() == turn.events.len() {
        let shown: Vec<Finding> =
            first(OUTCOMES).into_iter().flatten().chain(BLEMISHES.iter().flat_map(|oracle| oracle(turn))).collect();
        // A console line is the lesser symptom of a fault that the step also shows.
        findings.retain(|_| !shown.iter().any(|finding| matches!(finding.kind(), Kind::BlankPage | Kind::BrokenLink)));
        findings.extend(shown);
    }
    findings.sort_by(|one, other| one.signature.cmp(&other.signature));
    findings.dedup_by(|one, other| one.signature == other.signature);
    findings
}

impl Turn<'_> {
    fn moments(&self) -> impl DoubleEndedIterator<Item = &Moment> {
        self.earlier.iter().chain([self.now])
    }

    fn typed(&self) -> Vec<&str> {
        self.moments().filter_map(|moment| moment.step.typed()).collect()
    }

    fn replies(&self) -> impl DoubleEndedIterator<Item = &Reply> {
        self.events.iter().filter_map(|event| if let Event::Reply(reply) = event { Some(reply) } else { None })
    }

    /// The events before the app was denied something: by Throng, or by a server that the crowd has worn out.
    fn undisturbed(&self) -> &[Event] {
        let disturbs = |event: &Event| match event {
            Event::Blocked { awaited, .. } => *awaited,
            Event::Reply(reply) => reply.exchange.status == 429 || reply.retry_after.is_some(),
            _ => false,
        };
        &self.events[..self.events.iter().position(disturbs).unwrap_or(self.events.len())]
    }

    /// Whether an error only says that a request was cut off, when one was.
    fn is_about_a_dropped_request(&self, message: &str) -> bool {
        let was_left =
            self.events.contains(&Event::Loaded) || self.earlier.last().is_some_and(|moment| moment.step.hurried);
        let is_network = pattern!(r"(?i)failed to fetch|network ?(error|request)|load failed|websocket|ERR_|status:? 0|XMLHttpRequest|isTrusted").is_match(message);
        (self.has_dropped || was_left) && is_network || was_left && pattern!(r"(?i)abort|cancel").is_match(message)
    }

    /// The anomalies of one rule. Those in another agent's data are left to that agent, whose trail creates it.
    fn anomalies(&self, rule: Rule) -> impl Iterator<Item = &Anomaly> {
        let is_ours = |anomaly: &Anomaly| anomaly.marker.as_ref().is_none_or(|marker| self.markers.contains(marker));
        self.now
            .after
            .screen
            .anomalies
            .iter()
            .chain(self.misfits)
            .filter(move |anomaly| anomaly.rule == rule && is_ours(anomaly))
    }

    /// The step that typed a marker.
    fn typing_of(&self, marker: &str) -> Option<&Step> {
        self.moments()
            .rev()
            .map(|moment| &moment.step)
            .find(|step| step.typed().is_some_and(|text| text.to_lowercase().contains(marker)))
    }

    /// Names an element in a signature. One with neither a class nor a landmark needs its page to tell it apart.
    fn placed(&self, signature: Signature, element: &str) -> Signature {
        let page = if element.contains(['.', ' ']) { String::new() } else { route::family(&self.now.after.screen.url) };
        signature.part("element", element).part("page", page)
    }

    /// The latest awkward input on this page, which is the likely trigger of a fault.
    fn awkward_input(&self) -> Option<&Moment> {
        let page = route::template(&self.now.before.screen.url);
        let mut fields = Vec::new();
        let here = self.moments().rev().take_while(|moment| route::template(&moment.before.screen.url) == page);
        let mut latest = here.filter(|moment| {
            let field =
                moment.step.target.as_ref().filter(|_| moment.step.typed().is_some()).map(|target| target.caption());
            let is_latest = field.is_some_and(|field| !fields.contains(&field));
            fields.extend(field);
            is_latest
        });
        // The first entry of a value that is to be repeated is an ordinary one.
        let is_repeated = |text: Option<&str>| self.moments().filter(|moment| moment.step.typed() == text).count() > 1;
        latest.find(|moment| match class_of(&moment.step) {
            InputClass::Plain => false,
            InputClass::Duplicate => is_repeated(moment.step.typed()),
            _ => true,
        })
    }

    /// A finding whose title says what went wrong, where and when. The session adds the trail.
    fn finding(&self, signature: Signature, what: &str, message: String, expected: &str) -> Finding {
        let (step, screen) = (&self.now.step, &self.now.after.screen);
        let place = if step.target.is_some() || screen.url.is_empty() { &self.now.before.screen } else { screen };
        let target =
            step.target.as_ref().map(|target| format!("“{}”", clip(target.caption(), 40))).filter(|name| name != "“”");
        let target = target.unwrap_or_else(|| "an unlabelled control".to_owned());
        let when = match &step.action {
            Action::Open { .. } => "as it loads".to_owned(),
            Action::Reload => "after a reload".to_owned(),
            Action::Back => "after going back".to_owned(),
            Action::Rotate => "after a rotation".to_owned(),
            Action::Resume => "after leaving and returning".to_owned(),
            Action::LongPress => format!("after a long press on {target}"),
            Action::Swipe { .. } => format!("after swiping {target}"),
            Action::Scroll => "after scrolling".to_owned(),
            Action::Press { key } => format!("after pressing {key}"),
            Action::Fill { .. } => format!("after typing in {target}"),
            Action::Select { option } => format!("after choosing “{}”", clip(option, 40)),
            Action::Upload { .. } => format!("after an upload to {target}"),
            Action::Hover => format!("on hovering over {target}"),
            Action::Drag { .. } => format!("after dragging {target}"),
            Action::DoubleClick => format!("after double-clicking {target}"),
            Action::RightClick => format!("after right-clicking {target}"),
            Action::Click | Action::Check { .. } if place.is_handset => format!("after tapping {target}"),
            Action::Click | Action::Check { .. } => format!("after clicking {target}"),
        };
        let input =
            self.awkward_input().filter(|_| !signature.kind.is_heuristic()).map_or_else(String::new, |moment| {
                let field = moment.step.target.as_ref().map_or("", |target| target.caption());
                format!(" with {} in “{}”", class_of(&moment.step).phrase(), clip(field, 40))
            });
        let console = self.events.iter().filter_map(|event| match event {
            Event::Exception { name, message, .. } => Some(clip(&format!("{name}: {message}"), 500)),
            Event::ConsoleError { text, .. } => Some(clip(text, 500)),
            _ => None,
        });
        let url =
            if screen.url.starts_with("http") || screen.url.starts_with("android:") { &screen.url } else { &place.url };
        // A page that fails as it loads may be headed by an apology, so its address names it.
        let page = match step.action {
            Action::Open { .. } if url.is_empty() && screen.is_handset => "its first screen".to_owned(),
            Action::Open { .. } | Action::Reload | Action::Back if !place.is_handset => {
                clip(route::local_part(url), 60)
            }
            _ => format!("“{}”", place.name()),
        };
        Finding {
            title: format!("{} on {page} {when}{input}", clip(what, 110)),
            message: clip(&message, 1000),
            expected: expected.to_owned(),
            url: self.scope.portable(url).to_owned(),
            evidence: Evidence { console: console.take(10).collect(), ..Evidence::default() },
            signature,
            broad: None,
            trail: Vec::new(),
            shortcuts: Vec::new(),
            role: None,
            control: None,
            crowded: false,
            outfit: Default::default(),
            screenshot: None,
        }
    }

    /// A finding about something that is shown.
    fn blemish(&self, signature: Signature, anomaly: &Anomaly, what: &str, message: String, expected: &str) -> Finding {
        let mut finding = self.finding(signature, what, message, expected);
        finding.evidence.detail.clone_from(&anomaly.detail);
        finding.evidence.element.clone_from(&anomaly.element);
        finding
    }
}

fn class_of(step: &Step) -> InputClass {
    if let Action::Fill { class, .. } = step.action { class } else { InputClass::Plain }
}

/// Names the widget of a step in a signature, the same in every row of a list.
pub fn widget_name(step: &Step) -> String {
    let Some(target) = &step.target else { return String::new() };
    let name = match () {
        () if target.role.takes_input() && !target.name.is_empty() => &target.name,
        () if target.row.as_ref().is_some_and(|_| target.role != throng_shared::screen::Role::Button) => {
            target.role.name()
        }
        () if target.row.is_some() => target.caption().split(' ').next().unwrap_or_default(),
        () => target.caption(),
    };
    throng_shared::text::shape(name)
}
