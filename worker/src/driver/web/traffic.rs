//! The requests of a campaign's browsers: which may go, with what, and what came of them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use throng_shared::config::Secret;
use throng_shared::finding::Exchange;
use throng_shared::record::Blocked;
use throng_shared::{pattern, route};

use super::state::{Open, State};
use crate::driver::{Event, Purpose, Reply, is_read};
use crate::guard::{Passage, Request, Scope};

/// On any open origin, an empty page that the driver supplies itself.
pub const BLANK_PATH: &str = "/.throng/blank";
/// A proxy's name that never resolves. Sockets to other origins are sent there.
pub const DEAD_END: &str = "blocked.invalid";
/// Names the campaign and the agent, so that the app's logs can be matched with a report.
const LABEL_HEADER: &str = "X-Throng";
const LONGEST_WRITE: Duration = Duration::from_secs(10);
const MAX_OPEN_REQUESTS: usize = 2000;

pub struct Traffic {
    pub scope: Arc<Scope>,
    /// By tab and id, the start of each write that has no reply yet, and whether another tab's has overlapped it.
    writes: Mutex<HashMap<(String, String), (Instant, bool)>>,
    /// How often each address has kept a page waiting to the limit.
    pub unanswered: Mutex<HashMap<String, u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Resource {
    /// The document of a tab, or of a frame that is not known to be inside a page.
    Page,
    Frame,
    /// What a script asks for.
    Data,
    Beacon,
    Socket,
    Script,
    Asset,
    Other,
}

pub struct Outgoing<'a> {
    pub url: &'a str,
    pub method: &'a str,
    pub resource: Resource,
}

pub enum Verdict {
    Plain,
    /// It goes with these headers in place of any of the same names.
    Labelled(Vec<(String, String)>),
    /// It is for [`BLANK_PATH`].
    Blank,
    Blocked,
}

/// Whether a request's own header gives way to an added one.
pub fn is_replaced(name: &str, added: &[(String, String)]) -> bool {
    added.iter().any(|(other, _)| other.eq_ignore_ascii_case(name))
}

impl Traffic {
    pub fn new(scope: Arc<Scope>) -> Self {
        Self { scope, writes: Mutex::default(), unanswered: Mutex::default() }
    }

    /// `state` is that of the request's context, if it is known.
    pub fn judge(&self, request: &Outgoing<'_>, state: Option<&mut State>) -> Verdict {
        let &Outgoing { url, method, resource } = request;
        match resource {
            Resource::Socket => return self.judge_socket(url, state),
            Resource::Page if route::local_part(url) == BLANK_PATH => return Verdict::Blank,
            _ => {}
        }
        let (navigates, is_asset) =
            (resource == Resource::Page, matches!(resource, Resource::Script | Resource::Asset));
        let is_signing_in = state.as_ref().is_some_and(|state| state.is_signing_in);
        match self.scope.passage(&Request { url, method, navigates, is_asset, is_signing_in }) {
            Passage::Plain => Verdict::Plain,
            Passage::Trusted => {
                let agent = state.map_or("unknown", |state| &state.user);
                let label = format!("campaign={}; agent={agent}", self.scope.campaign);
                let added = self.scope.headers().chain([(LABEL_HEADER, label.as_str())]);
                Verdict::Labelled(added.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
            }
            Passage::Blocked => {
                let is_telemetry = resource == Resource::Beacon
                    || pattern!(r"(?i)analytics|collect|track|beacon|telemetry|metrics|sentry|segment|mixpanel|amplitude|/(rum|logs?)(/|\?|$)").is_match(url);
                let awaited = navigates || resource == Resource::Frame || !is_telemetry;
                let (origin, is_write) = (route::origin(url).to_owned(), awaited && !is_read(method));
                state
                    .into_iter()
                    .for_each(|state| state.push(Event::Blocked { origin: origin.clone(), is_write, awaited }));
                Verdict::Blocked
            }
        }
    }

    fn judge_socket(&self, url: &str, state: Option<&mut State>) -> Verdict {
        let origin = pattern!("^ws").replace(route::origin(url), "http").into_owned();
        if self.scope.open_origins().any(|open| *open == origin) {
            return Verdict::Plain;
        }
        self.scope.note_blocked(&origin, Blocked::Write);
        if let Some(state) = state {
            state.push(Event::Blocked { origin, is_write: false, awaited: true });
            state.push(Event::Dropped);
        }
        Verdict::Blocked
    }

    /// The answer to a server's challenge. A request that asks twice was refused the first time, and gets none.
    pub fn credentials(&self, id: &str, url: &str, state: &mut State) -> Option<(String, Secret)> {
        if !self.scope.is_trusted(url) {
            return None;
        }
        state.push(Event::Authenticated);
        if state.authenticated.len() > 10_000 {
            state.authenticated.clear();
        }
        state.credentials.clone().filter(|_| state.authenticated.insert(id.to_owned()))
    }

    pub fn note_sent(&self, state: &mut State, tab: &str, id: &str, request: &Outgoing<'_>, body: String) {
        let &Outgoing { url, method, resource } = request;
        if !url.starts_with("http") || route::local_part(url) == BLANK_PATH || state.requests.len() >= MAX_OPEN_REQUESTS
        {
            return;
        }
        let purpose = match resource {
            Resource::Page => Purpose::Page,
            Resource::Frame | Resource::Data => Purpose::Data,
            _ => Purpose::Asset,
        };
        if !is_read(method) && purpose != Purpose::Asset {
            let mut writes = self.writes.lock();
            writes.retain(|_, (started, _)| started.elapsed() < LONGEST_WRITE);
            let others = writes.iter_mut().filter(|((other, _), _)| other != tab);
            let overlapped = others.map(|(_, (_, overlapped))| *overlapped = true).count() > 0;
            writes.insert((tab.to_owned(), id.to_owned()), (Instant::now(), overlapped));
        }
        let exchange = Exchange { method: method.to_owned(), url: url.to_owned(), ..Exchange::default() };
        let reply = Reply { exchange, purpose, sent: body, ..Reply::default() };
        let is_vital = matches!(resource, Resource::Frame | Resource::Script);
        state.requests.insert(id.to_owned(), Open { reply, sent_at: Instant::now(), is_vital });
    }

    pub fn note_reply(&self, state: &mut State, tab: &str, id: &str, status: u16, retry_after: Option<&str>) {
        let overlapped = self.end_write(tab, id);
        let Some(request) = state.requests.get(id) else { return };
        if request.reply.purpose == Purpose::Asset && status < 400 {
            return;
        }
        let retry_after = retry_after.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
        let mut reply = Reply { latency: request.sent_at.elapsed(), retry_after, overlapped, ..request.reply.clone() };
        reply.exchange.status = status;
        if status >= 500 && state.failures.len() < 4 {
            state.failures.push((tab.to_owned(), id.to_owned(), state.events.len()));
        }
        state.push(Event::Reply(reply));
    }

    pub fn note_failure(&self, state: &mut State, tab: &str, id: &str) {
        self.end_write(tab, id);
        if state.requests.remove(id).is_none_or(|request| request.reply.purpose != Purpose::Asset) {
            state.push(Event::Dropped);
        }
    }

    /// Whether the request was a write that another overlapped.
    fn end_write(&self, tab: &str, id: &str) -> bool {
        self.writes.lock().remove(&(tab.to_owned(), id.to_owned())).is_some_and(|(_, overlapped)| overlapped)
    }
}
