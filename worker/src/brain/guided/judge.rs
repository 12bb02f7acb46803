//! Validation: did a step do what was intended, and does it show a bug that no rule can see?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use throng_shared::finding::{Evidence, Finding, Kind};
use throng_shared::signature::{Signature, normalise};
use throng_shared::text::clip;
use throng_shared::trail::{Step, StepVerdict};
use throng_shared::{marker, route};

use super::scene::{Scene, fitting, told, without_blanks};
use crate::driver::{Event, Pace, Purpose};
use crate::model::{Question, Unanswered};
use crate::oracle::widget_name;
use crate::session::{Effect, Session};

const EARLIER_STEPS: usize = 5;
/// The characters of new text that a question holds. It holds half as much of the old and of the unchanged.
const TEXT_LENGTH: usize = 700;
const NO_CHANGE: &str = "No new text appeared.";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    observed: String,
    achieved: bool,
    bug: bool,
    #[serde(default)]
    expected: String,
    #[serde(default)]
    quote: String,
}

/// The last step of a session, with all that it takes to judge it later.
pub struct Case {
    step: Step,
    before: Scene,
    after: Scene,
    role: Option<String>,
    earlier: Vec<String>,
    requests: Vec<String>,
    /// A rule has found a fault in this step, or Throng has kept the app from working.
    pub is_explained: bool,
}

impl Judgement {
    pub fn verdict(&self) -> Box<StepVerdict> {
        Box::new(StepVerdict { achieved: self.achieved, note: clip(self.observed.trim(), 300) })
    }
}

impl Case {
    pub async fn of(session: &mut Session, before: Scene, effect: &Effect) -> Option<Self> {
        let after = Scene::of(session).await;
        let (last, earlier) = session.path.split_last()?;
        let requests = session.events().iter().filter_map(|event| match event {
            Event::Reply(reply) if reply.purpose != Purpose::Asset => Some(format!(
                "{} {} {}",
                reply.exchange.method,
                route::family(&reply.exchange.url),
                reply.exchange.status
            )),
            _ => None,
        });
        let was_denied = session.events().iter().any(|event| match event {
            Event::Blocked { awaited, .. } => *awaited,
            Event::Reply(reply) => reply.exchange.status == 429,
            _ => false,
        });
        let earlier = &earlier[earlier.len().saturating_sub(EARLIER_STEPS)..];
        Some(Self {
            step: last.step.clone(),
            role: session.account.as_ref().and_then(|account| account.role.clone()),
            earlier: earlier.iter().map(|taken| told(&taken.step, &after.scope)).collect(),
            requests: requests.take(3).collect(),
            is_explained: was_denied
                || effect.blocked_write
                || effect.is_dead_end
                || effect.is_signed_out
                || !session.judge(&[]).is_empty(),
            before,
            after,
        })
    }

    /// It has no picture yet. `expected` is what the agent foresaw, if anything.
    pub fn question(&self, expected: &str) -> Question {
        let (before, after) = (&self.before, &self.after);
        let unchanged = after.prose().into_iter().filter(|line| before.text.contains(line));
        let gone = before.prose().into_iter().filter(|line| !after.text.contains(line));
        let data = json!({
            "earlier_steps": self.earlier,
            "step": told(&self.step, &after.scope),
            "intent": self.step.intent,
            "foreseen": expected,
            "page_before": (before.page() != after.page()).then(|| before.page()),
            "page": after.page(),
            "requests": self.requests,
            "text_gone": fitting(gone, TEXT_LENGTH / 2),
            "text_new": fitting(self.new_text(), TEXT_LENGTH),
            "text_unchanged": fitting(unchanged, TEXT_LENGTH / 2),
            "fields": after.values(6),
        });
        Question::new("judge", include_str!("../../../prompts/judge.txt"), without_blanks(data))
    }

    /// The model's words go into the message and never into the signature. That has the page, and the line that the
    /// model cites if the screen really shows it, or else the control.
    pub fn finding(&self, judgement: &Judgement) -> Option<Finding> {
        if !judgement.bug || self.is_explained {
            return None;
        }
        let quote = judgement.quote.trim().trim_end_matches('…');
        let cited = self.new_text().chain(&self.after.text).find(|line| !quote.is_empty() && line.contains(quote));
        let page = route::family(&self.after.view.screen.url);
        let place = Signature::new(Kind::ModelJudged).part("page", &page);
        let has_stayed = page == route::family(&self.before.view.screen.url);
        let by_step = place.clone().part("control", if has_stayed { widget_name(&self.step) } else { String::new() });
        let by_text = cited.map(|line| normalise(line, &[])).filter(|shape| !shape.is_empty());
        let (signature, broad) = match by_text {
            Some(shape) => (place.part("text", shape), Some(by_step)),
            None => (by_step, None),
        };
        let observed = Some(judgement.observed.trim()).filter(|text| !text.is_empty()).unwrap_or("A wrong outcome");
        let page_name = self.after.page()["title"].as_str().unwrap_or(&page).to_owned();
        Some(Finding {
            signature,
            broad,
            title: format!("{} (on “{page_name}”, at: {})", clip(observed, 110), clip(&self.step.to_string(), 60)),
            message: clip(observed, 1000),
            expected: clip(judgement.expected.trim(), 500),
            url: self.after.url().to_owned(),
            evidence: Evidence { detail: cited.map_or_else(|| self.change(), String::clone), ..Evidence::default() },
            trail: Vec::new(),
            shortcuts: Vec::new(),
            role: self.role.clone(),
            control: None,
            crowded: false,
            outfit: Default::default(),
            screenshot: None,
        })
    }

    fn new_text(&self) -> impl Iterator<Item = &String> {
        self.after.text.iter().filter(|line| !self.before.text.contains(line))
    }

    fn change(&self) -> String {
        let lines: Vec<&str> = self.new_text().take(3).map(String::as_str).collect();
        if lines.is_empty() { NO_CHANGE.to_owned() } else { lines.join("\n") }
    }

    /// Whether the screen shows the very text of a finding's evidence.
    fn shows(&self, wanted: &Finding) -> bool {
        let plain = |line: &str| marker::replace(line, |_| Some(String::new())).into_owned();
        let is_shown = |wanted: &str| self.after.text.iter().any(|line| plain(line) == plain(wanted));
        let detail = &wanted.evidence.detail;
        route::family(self.after.url()) == route::family(&wanted.url)
            && (detail.lines().all(is_shown) || *detail == self.change())
    }
}

/// Whether the step just replayed shows a model-judged bug. A careful replay asks the model anew, and does not say
/// what it found before. A hasty one, which serves to shrink the trail, only looks for the same text.
pub async fn judge_again(
    session: &mut Session,
    before: Scene,
    effect: &Effect,
    wanted: &Finding,
    pace: Pace,
) -> Result<Option<Finding>, Unanswered> {
    let crowd = session.crowd.clone();
    let needs_one = || Unanswered::Unavailable("only a model can judge this bug; name one with --model".to_owned());
    let model = crowd.model.as_ref().ok_or_else(needs_one)?;
    let Some(case) = Case::of(session, before, effect).await else { return Ok(None) };
    if pace == Pace::Hasty {
        return Ok(case.shows(wanted).then(|| wanted.clone()));
    }
    let question = Question { images: super::pictures(session).await, purpose: "rejudge", ..case.question("") };
    let judgement: Judgement = model.ask(question).await?;
    if let Some(last) = session.path.last_mut() {
        last.step.verdict = Some(judgement.verdict());
    }
    let (signature, broad) = (wanted.signature.clone(), wanted.broad.clone());
    Ok(case.finding(&judgement).map(|finding| Finding { signature, broad, outfit: wanted.outfit, ..finding }))
}
