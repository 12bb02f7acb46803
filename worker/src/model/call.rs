//! One call: bid for it, make it, and settle it however it ends.

use serde::Serialize;
use serde_json::Value;
use throng_shared::key::Key;
use throng_shared::model::{Call, CallState, ModelRecord, Usage};

use super::book::{Bid, Entry, Outcome, Refusal, SPENT};
use super::failure::Failure;
use super::provider::Request;
use super::{Model, POLL, Question};

/// What a bid is given beyond its call's timeout, for its way through the log and for the workers' clocks to differ.
const GRACE_MS: u64 = 5000;

/// A bid in the log. It is settled when dropped, so an asker that is stopped leaves nothing reserved.
struct Claim<'a> {
    model: &'a Model,
    id: Key,
    cost: Usage,
    /// None once the bid is refused.
    outcome: Option<Outcome>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.model.book.lock().forget(self.id);
        if let Some(outcome) = self.outcome.take() {
            self.model.publish(Entry::Settle { id: self.id, at_ms: self.model.now_ms(), cost: self.cost, outcome });
        }
    }
}

impl Model {
    pub(super) async fn call<A: Serialize>(
        &self,
        question: &Question,
        request: &Request<'_>,
        read: &impl Fn(&str) -> Option<A>,
    ) -> Result<Result<A, Failure>, Refusal> {
        if let Some(reason) = &self.barred {
            return Err(Refusal::Unavailable(reason.clone()));
        }
        let bid = || Bid {
            id: Key(rand::random()),
            question: question.key,
            at_ms: self.now_ms(),
            lapses_ms: self.now_ms() + self.plan.limits.timeout_ms + GRACE_MS,
            worst: request.worst(),
            is_agents: question.agent.is_some(),
        };
        self.foresee(&bid())?;
        let _place = self.bidders.acquire().await;
        let mut claim = self.claim(bid()).await?;

        claim.cost = request.worst();
        *self.sent.lock().entry(question.agent).or_default() += request.text_tokens();
        let (purpose, usage) = (question.purpose.to_owned(), request.likely(""));
        let call = Call {
            id: claim.id,
            state: CallState::Sent,
            started_ms: self.now_ms(),
            agent: question.agent,
            purpose,
            usage,
        };
        self.record(ModelRecord::Call(call.clone()));

        let (reply, usage) = self.provider.send(request).await;
        let answer = reply.and_then(|text| read(&text).ok_or(Failure::Unusable("its reply could not be used")));
        let state = if answer.is_ok() { CallState::Answered } else { CallState::Failed };
        self.record(ModelRecord::Call(Call { state, usage: usage.unwrap_or(call.usage), ..call }));
        claim.cost = usage.unwrap_or(claim.cost);
        claim.outcome = Some(match &answer {
            Ok(answer) if question.key.is_some() => Outcome::Answered(serde_json::to_value(answer).unwrap_or_default()),
            Ok(_) => Outcome::Answered(Value::Null),
            Err(failure) => Outcome::Failed(failure.setback()),
        });
        Ok(answer)
    }

    /// Spares the log a bid that is bound to be refused, unless it will tell every worker that the budget is spent.
    fn foresee(&self, bid: &Bid) -> Result<(), Refusal> {
        let book = self.book.lock();
        match book.consider(bid) {
            Err(Refusal::Unavailable(reason)) if reason == SPENT && book.outage(bid.at_ms, true).is_none() => Ok(()),
            decision => decision,
        }
    }

    async fn claim(&self, bid: Bid) -> Result<Claim<'_>, Refusal> {
        self.foresee(&bid)?;
        let (id, deadline_ms) = (bid.id, bid.at_ms + GRACE_MS / 2);
        let mut claim = Claim { model: self, id, cost: Usage::default(), outcome: Some(Outcome::Withdrawn {}) };
        self.book.lock().expect(id);
        self.publish(Entry::Bid(bid));
        let decision = loop {
            if let Some(decision) = self.book.lock().decision(id) {
                break decision;
            }
            tokio::time::sleep(POLL).await;
        };
        decision.inspect_err(|_| claim.outcome = None)?;
        // A grant that was long on its way would lapse during the call.
        if self.now_ms() > deadline_ms { Err(Refusal::Busy) } else { Ok(claim) }
    }
}
