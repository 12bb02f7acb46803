//! Stored values that break pages for everyone.
//!
//! Once an app has accepted a value that it cannot show, each page that shows it fails, even for a new visitor who only
//! looks. Replays cannot find the cause, since it is there already. But the crowd knows when those pages last worked, and
//! what it stored between then and the first failure.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use throng_shared::character::Outfit;
use throng_shared::finding::{Finding, Kind};
use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::record::{Confirmation, Frame};
use throng_shared::trail::{Action, Step};

use crate::driver::{Event, Purpose};
use crate::path::{self, Legs};
use crate::session::Session;

/// Agents tell of a step when it is over, so a write and its effect may be told in either order.
const SLACK_MS: u64 = 2000;
const MAX_SUSPECTS: usize = 4;
const MAX_WRITES: usize = 300;
const MAX_READS: usize = 20_000;

#[derive(Default)]
pub struct Spoilage(Mutex<History>);

#[derive(Default)]
struct History {
    reads: HashMap<Key, Read>,
    writes: VecDeque<Write>,
    outbreaks: Vec<Outbreak>,
}

/// How one address has answered one kind of user. A newcomer has stored nothing, so its own state is not the cause.
#[derive(Clone, Copy, Default)]
struct Read {
    worked_ms: u64,
    first_failed_ms: Option<u64>,
    worked_for_a_newcomer: bool,
    failed_for_a_newcomer: bool,
}

struct Write {
    at_ms: u64,
    steps: Vec<Step>,
}

struct Outbreak {
    began_ms: RangeInclusive<u64>,
    cause: Vec<Step>,
    /// The first failure that was confirmed, which speaks for all.
    proof: (Finding, Vec<Option<Frame>>),
}

fn read_key(address: &str, role: Option<&str>, outfit: Outfit) -> Key {
    Key::of(address).and(role.unwrap_or_default()).and(&format!("{outfit:?}"))
}

fn is_awkward(step: &Step) -> bool {
    matches!(&step.action, Action::Fill { class, .. } if !matches!(class, InputClass::Plain | InputClass::Long))
}

impl Spoilage {
    /// Takes in a visitor's last step.
    pub fn note(&self, session: &Session) {
        let (at_ms, path, mut history) = (session.crowd.now_ms(), &session.path, self.0.lock());
        if path.last().is_some_and(|last| last.wrote) {
            let steps = path::steps(&path::essence(&path::ending_in_place(path), Legs::None));
            history.writes.truncate(MAX_WRITES);
            history.writes.push_front(Write { at_ms, steps });
        }
        let is_newcomer = !path.iter().any(|taken| taken.wrote);
        let role = session.account.as_ref().and_then(|account| account.role.as_deref());
        for event in session.events() {
            if let Event::Reply(reply) = event
                && reply.purpose != Purpose::Asset
                && reply.exchange.method == "GET"
                && history.reads.len() < MAX_READS
            {
                let key = read_key(session.crowd.scope.portable(&reply.exchange.url), role, session.outfit);
                history.reads.entry(key).or_default().note(reply.exchange.status, at_ms, is_newcomer);
            }
        }
    }

    /// If a confirmed failure is the work of a stored value, puts the steps that may have stored it first. All the
    /// failures that began together become one finding.
    pub fn explain(&self, result: &mut Confirmation) {
        let Some(finding) = result.finding.as_mut().filter(|finding| finding.kind() == Kind::HttpError) else { return };
        let Some(request) = finding.evidence.request.as_ref().filter(|request| request.method == "GET") else { return };
        let mut history = self.0.lock();
        let read = history.reads.get(&read_key(&request.url, finding.role.as_deref(), finding.outfit)).copied();
        let Some((read, began_ms)) = read.and_then(|read| Some((read, read.breakdown()?))) else { return };
        let overlaps =
            |known: &&Outbreak| known.began_ms.start() <= began_ms.end() && began_ms.start() <= known.began_ms.end();
        match (history.outbreaks.iter().find(overlaps), read.worked_for_a_newcomer) {
            (Some(outbreak), true) => (*finding, result.filmstrip) = outbreak.proof.clone(),
            // A page that nobody saw working may have a fault of its own.
            (Some(outbreak), false) => begin_with(&outbreak.cause, finding, &mut result.filmstrip),
            (None, true) => {
                let cause = history.suspects(&began_ms);
                if !cause.is_empty() {
                    begin_with(&cause, finding, &mut result.filmstrip);
                    finding.title += ", since a value was stored";
                    let proof = (finding.clone(), result.filmstrip.clone());
                    history.outbreaks.push(Outbreak { began_ms, cause, proof });
                }
            }
            (None, false) => {}
        }
    }
}

fn begin_with(cause: &[Step], finding: &mut Finding, filmstrip: &mut Vec<Option<Frame>>) {
    finding.message += &format!(
        "\nPages began to fail for every visitor after the crowd had stored something. The first {} steps are the writes \
         of that moment. They have not been replayed, which takes a fresh copy of the app.",
        cause.len()
    );
    finding.trail.splice(..0, cause.iter().cloned());
    filmstrip.splice(..0, cause.iter().map(|_| None));
}

impl Read {
    fn note(&mut self, status: u16, at_ms: u64, is_newcomer: bool) {
        if status < 400 {
            self.worked_ms = at_ms;
            self.worked_for_a_newcomer |= is_newcomer;
        } else if status >= 500 {
            self.first_failed_ms.get_or_insert(at_ms);
            self.failed_for_a_newcomer |= is_newcomer;
        }
    }

    /// When it stopped working for everyone, if it has and has not recovered.
    fn breakdown(&self) -> Option<RangeInclusive<u64>> {
        let latest = self.first_failed_ms.filter(|_| self.failed_for_a_newcomer)? + SLACK_MS;
        (self.worked_ms <= latest).then(|| self.worked_ms.saturating_sub(SLACK_MS)..=latest)
    }
}

impl History {
    /// The steps of the likeliest writes of that time: those with an awkward value, nearest the first failure.
    fn suspects(&self, began_ms: &RangeInclusive<u64>) -> Vec<Step> {
        let mut writes: Vec<&Write> = self.writes.iter().filter(|write| began_ms.contains(&write.at_ms)).collect();
        let first_failed_ms = began_ms.end() - SLACK_MS;
        writes.sort_by_key(|write| (!write.steps.iter().any(is_awkward), write.at_ms.abs_diff(first_failed_ms)));
        writes.truncate(MAX_SUSPECTS);
        writes.sort_by_key(|write| write.at_ms);
        writes.into_iter().flat_map(|write| write.steps.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn breakdown(answers: &[(u16, u64, bool)]) -> Option<RangeInclusive<u64>> {
        let mut read = Read::default();
        answers.iter().for_each(|(status, second, is_newcomer)| read.note(*status, second * 1000, *is_newcomer));
        read.breakdown()
    }

    #[test]
    fn a_page_has_broken_down_only_if_it_fails_for_newcomers_and_for_good() {
        assert_eq!(breakdown(&[(200, 5, true), (500, 9, false), (500, 20, true)]), Some(3000..=11_000));
        assert_eq!(breakdown(&[(200, 5, true), (500, 9, false)]), None);
        assert_eq!(breakdown(&[(200, 5, true), (500, 9, true), (200, 20, true)]), None);
    }
}
