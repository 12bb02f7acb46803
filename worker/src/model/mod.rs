//! Asking a model, within limits that hold for the whole crowd.
//!
//! A question is a file of instructions and a JSON document of data, so the app's text is never part of an
//! instruction. The type of the reply gives the schema that the model must follow.

mod book;
mod call;
mod check;
mod failure;
mod prices;
mod provider;
mod question;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use throng_shared::campaign::{Campaign, is_loopback};
use throng_shared::config::Config;
use throng_shared::key::Key;
use throng_shared::model::{Api, ModelAccess, ModelPlan, ModelRecord, Outage, Usage};
use throng_shared::record::Record;

use self::book::{Book, Entry, Refusal};
pub use self::check::{CheckError, check};
use self::failure::Failure;
pub use self::prices::{parse_dollars, parse_price, price_of};
use self::provider::{Provider, Request};
pub use self::question::Question;
use crate::guard::Secrets;
use crate::outbox::Outbox;

/// How often a question that waits its turn looks at the book.
const POLL: Duration = Duration::from_millis(25);
/// How often one question is sent before it counts as unanswerable.
const TRIES: u32 = 3;

/// Why there is no answer. Callers go on without one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unanswered {
    /// The budget is spent or the provider is failing.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Failed(String),
    /// Only a question that does not wait for others gets this.
    #[error("another agent is asking the same")]
    Taken,
}

pub struct Model {
    pub plan: ModelPlan,
    access: ModelAccess,
    provider: Provider,
    book: Mutex<Book>,
    outbox: Arc<Outbox>,
    /// Whether entries reach the book through the campaign's log.
    is_shared: bool,
    /// Why this worker may not ask.
    barred: Option<String>,
    /// Keeps a worker's many agents from all bidding for the same few places.
    bidders: tokio::sync::Semaphore,
    /// The prompt tokens, by estimate and without images, that this worker has sent for each agent or for replays.
    sent: Mutex<HashMap<Option<u32>, u64>>,
    started: Instant,
    elapsed_before: Duration,
}

/// An entry of the book as it travels among the facts of the map.
#[derive(Serialize, serde::Deserialize)]
pub(crate) struct ModelFact {
    model: Entry,
}

impl Model {
    /// For a command that runs no campaign. The limits hold for this value alone.
    pub fn alone(plan: ModelPlan, access: ModelAccess) -> Self {
        let secrets = Secrets::new(&Config { model: Some(access.clone()), ..Config::default() });
        Self {
            book: Mutex::new(Book::new(plan.limits, plan.checked)),
            bidders: tokio::sync::Semaphore::new(plan.limits.concurrency as usize),
            provider: Provider::default(),
            outbox: Arc::new(Outbox::new(secrets)),
            is_shared: false,
            barred: None,
            sent: Mutex::default(),
            started: Instant::now(),
            elapsed_before: Duration::ZERO,
            plan,
            access,
        }
    }

    pub(crate) fn of_crowd(campaign: &Campaign, outbox: Arc<Outbox>, elapsed_before: Duration) -> Option<Self> {
        let (plan, access) = (campaign.plan.model.clone()?, campaign.config.model.clone()?);
        let host = crate::host_name();
        let barred = (campaign.host != host && (is_loopback(&access.text.url) || is_loopback(&access.vision.url)))
            .then(|| format!("--model-url is a loopback address, which means another server to the worker on {host}"));
        Some(Self { outbox, is_shared: true, barred, elapsed_before, ..Self::alone(plan, access) })
    }

    /// Asks, and waits for a reply of the given type.
    pub async fn ask<R>(&self, question: Question) -> Result<R, Unanswered>
    where
        R: JsonSchema + Serialize + DeserializeOwned,
    {
        self.ask_for(question, Some::<R>).await
    }

    /// Like `ask`, but `accept` turns the reply into the answer that is returned and stored, or rejects it.
    pub async fn ask_for<R, A>(&self, question: Question, accept: impl Fn(R) -> Option<A>) -> Result<A, Unanswered>
    where
        R: JsonSchema + DeserializeOwned,
        A: Serialize + DeserializeOwned,
    {
        let again = format!("{}{}", question.instructions, include_str!("../../prompts/again.txt"));
        let mut request = self.request::<R>(&question);
        let read = |text: &str| accept(question::read_reply(text)?);
        let mut tries = 0;
        loop {
            if let Some(answer) = question.key.and_then(|key| self.stored(key)) {
                return Ok(answer);
            }
            match self.call(&question, &request, &read).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(failure)) => {
                    tries += 1;
                    if tries == TRIES || !failure.is_worth_retrying() {
                        return Err(Unanswered::Failed(failure.to_string()));
                    }
                    if matches!(failure, Failure::Unusable(_)) {
                        request.instructions = &again;
                    }
                }
                Err(Refusal::Taken) if !question.waits_for_others => return Err(Unanswered::Taken),
                Err(Refusal::Busy | Refusal::Taken) => tokio::time::sleep(POLL).await,
                Err(Refusal::Answered) => {
                    let unfit = || Unanswered::Failed("the stored answer is of another type".to_owned());
                    return question.key.and_then(|key| self.stored(key)).ok_or_else(unfit);
                }
                Err(Refusal::GivenUp) => return Err(Unanswered::Failed("the question went unanswered".to_owned())),
                Err(Refusal::Unavailable(reason)) => return Err(self.go_without(reason, question.agent)),
            }
        }
    }

    /// The answer that the crowd has to the question with this key.
    pub fn stored<A: DeserializeOwned>(&self, key: Key) -> Option<A> {
        A::deserialize(self.book.lock().answer(key)?).ok()
    }

    /// Whether the question with this key has been asked, or is being asked.
    pub fn is_known(&self, key: Key) -> bool {
        self.book.lock().is_known(key, self.now_ms())
    }

    /// Whether an agent's question stands a chance. If not, the report will say why.
    pub fn is_available(&self, agent: u32) -> bool {
        let outage = self.barred.clone().or_else(|| self.book.lock().outage(self.now_ms(), true));
        outage.map(|reason| self.go_without(reason, Some(agent))).is_none()
    }

    /// Whether a question's pictures are sent.
    pub fn sees(&self) -> bool {
        self.plan.vision.is_some()
    }

    /// What the whole crowd has used, as far as this worker has heard.
    pub fn spent(&self) -> Usage {
        self.book.lock().spent()
    }

    /// The prompt tokens that this worker has sent for an agent, or for replays.
    pub fn sent_for(&self, agent: Option<u32>) -> u64 {
        self.sent.lock().get(&agent).copied().unwrap_or(0)
    }

    pub(crate) fn is_meant(fact: &[u8]) -> bool {
        fact.starts_with(br#"{"model":"#)
    }

    pub(crate) fn hear(&self, fact: ModelFact) {
        self.book.lock().apply(fact.model);
    }

    fn request<'a, R: JsonSchema>(&'a self, question: &'a Question) -> Request<'a> {
        let vision = self.plan.vision.as_ref().filter(|_| !question.images.is_empty());
        let endpoint = if vision.is_some() { &self.access.vision } else { &self.access.text };
        Request {
            model: vision.unwrap_or(&self.plan.text),
            endpoint,
            purpose: question.purpose,
            instructions: &question.instructions,
            data: self.outbox.secrets.encode(&question.data),
            images: if vision.is_some() { &question.images } else { &[] },
            schema: question::schema_of::<R>(question.widgets.filter(|_| endpoint.api != Api::Anthropic)),
            limits: self.plan.limits,
        }
    }

    fn publish(&self, entry: Entry) {
        if self.is_shared {
            self.outbox.fact(&ModelFact { model: entry });
        } else {
            self.book.lock().apply(entry);
        }
    }

    fn record(&self, record: ModelRecord) {
        if self.is_shared {
            self.outbox.record(&Record::Model(record));
        }
    }

    fn go_without(&self, reason: String, agent: Option<u32>) -> Unanswered {
        let answered = self.book.lock().answered();
        let spell = Key::of("outage").and(&reason).with(Key(if reason == book::SPENT { 0 } else { answered }));
        if agent.is_some() && self.outbox.is_first(spell) {
            self.record(ModelRecord::Outage(Outage { at_ms: self.now_ms(), reason: reason.clone() }));
        }
        Unanswered::Unavailable(reason)
    }

    fn now_ms(&self) -> u64 {
        (self.elapsed_before + self.started.elapsed()).as_millis() as u64
    }
}
