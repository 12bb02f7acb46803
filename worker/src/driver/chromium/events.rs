//! The event loop's side of the driver: keeps each context's state, and answers what cannot wait.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use throng_shared::finding::Exchange;
use throng_shared::record::Blocked;
use throng_shared::route;

use super::connection::{BROWSER, Connection, parse};
use super::tabs::{Loading, Request, Shared, State, Tab};
use super::{VIEWPORT, faults, firewall, script};
use crate::driver::{Event, Purpose, Reply, is_read};
use crate::guard::Scope;

/// A page that opens more tabs than this has the rest closed.
const MAX_TABS: usize = 4;
const LONGEST_WRITE: Duration = Duration::from_secs(10);
const MAX_OPEN_REQUESTS: usize = 2000;

pub struct Router {
    pub connection: Connection,
    pub scope: Arc<Scope>,
    pub contexts: HashMap<String, Arc<Shared>>,
    sessions: HashMap<String, Arc<Shared>>,
    /// The session that each frame belongs to, and whether it is that tab's main frame.
    frames: HashMap<String, (String, bool)>,
    /// Requests that have been given credentials once, and so were refused if they ask again.
    pub authenticated: HashSet<String>,
    /// The session and the start of each write that has no reply yet, and whether another has overlapped it.
    writes: HashMap<String, (String, Instant, bool)>,
    /// How often each address has kept a page waiting to the limit.
    pub unanswered: HashMap<String, u32>,
}

/// The few fields that the frequent events are read for.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    frame_id: String,
    request_id: String,
    #[serde(rename = "type")]
    kind: String,
    disposition: String,
    reason: String,
    url: String,
    frame: Option<FrameFields>,
    request: Option<Sent>,
    response: Option<Received>,
    redirect_response: Option<Received>,
}

#[derive(Deserialize)]
struct FrameFields {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sent {
    url: String,
    method: String,
    #[serde(default)]
    post_data: String,
}

#[derive(Deserialize)]
struct Received {
    status: u16,
    headers: RetryAfter,
}

#[derive(Deserialize)]
struct RetryAfter {
    #[serde(rename = "Retry-After", alias = "retry-after")]
    seconds: Option<String>,
}

impl Router {
    pub fn new(connection: Connection, scope: Arc<Scope>) -> Self {
        let (contexts, sessions, frames, authenticated, writes, unanswered) = Default::default();
        Self { connection, scope, contexts, sessions, frames, authenticated, writes, unanswered }
    }

    /// The context that a frame is in, and whether the frame is a tab's main one.
    pub fn frame(&self, id: &str) -> Option<(&Arc<Shared>, bool)> {
        let (session, is_main) = self.frames.get(id)?;
        Some((self.sessions.get(session)?, *is_main))
    }

    pub fn route(&mut self, session: &str, method: &str, json: &str) {
        match method {
            "Fetch.requestPaused" => firewall::judge(self, json),
            "Fetch.authRequired" => firewall::authenticate(self, json),
            "Target.attachedToTarget" => self.attach(&parse(json).unwrap_or_default()),
            "Target.detachedFromTarget" => self.detach(&parse(json).unwrap_or_default()),
            "Network.dataReceived"
            | "Network.requestWillBeSentExtraInfo"
            | "Network.responseReceivedExtraInfo"
            | "Network.requestServedFromCache"
            | "Network.policyUpdated"
            | "Network.resourceChangedPriority"
            | "Runtime.executionContextCreated"
            | "Runtime.executionContextsCleared" => {}
            _ => {
                let Some(shared) = self.sessions.get(session).cloned() else { return };
                let mut state = shared.state.lock();
                match method.split_once('.') {
                    Some(("Runtime", name)) => faults::read(name, json, &mut state),
                    Some(("Network", name)) => {
                        self.on_network(session, name, parse(json).unwrap_or_default(), &mut state)
                    }
                    Some(("Page", name)) => self.on_page(session, name, parse(json).unwrap_or_default(), &mut state),
                    Some(("Inspector", "targetCrashed")) => {
                        state.push(Event::Crash);
                        state.is_broken = true;
                        self.connection.abandon(session);
                    }
                    _ => {}
                }
                shared.changed.notify_waiters();
            }
        }
    }

    fn attach(&mut self, event: &Value) {
        let text = |pointer| event.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        let (session, target) = (text("/sessionId"), text("/targetInfo/targetId"));
        let send = |method, params| self.connection.send(&session, method, params);
        let shared = self.contexts.get(&text("/targetInfo/browserContextId"));
        let Some(shared) = shared.filter(|shared| shared.state.lock().tabs.len() < MAX_TABS) else {
            send("Runtime.runIfWaitingForDebugger", json!({}));
            return self.connection.send(BROWSER, "Target.closeTarget", json!({"targetId": target}));
        };
        let mut state = shared.state.lock();
        for method in ["Page.enable", "Runtime.enable", "Inspector.enable", "Performance.enable"] {
            send(method, json!({}));
        }
        send(
            "Network.enable",
            json!({"maxTotalBufferSize": 1 << 21, "maxResourceBufferSize": 1 << 19, "maxPostDataSize": 1 << 16}),
        );
        send("Page.addScriptToEvaluateOnNewDocument", json!({"source": *script::PAGE, "runImmediately": true}));
        send("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
        send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        let [width, height] = VIEWPORT;
        send(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
        );
        send("Runtime.runIfWaitingForDebugger", json!({}));

        let is_popup = !state.tabs.is_empty();
        if is_popup {
            state.push(Event::Surfaced);
        }
        let loading = if is_popup { Loading::Requested } else { Loading::Idle };
        state.tabs.push(Tab { session: session.clone(), target: target.clone(), loading });
        state.expected_tabs = 0;
        state.epoch += 1;
        shared.changed.notify_waiters();
        self.frames.insert(target, (session.clone(), true));
        self.sessions.insert(session, Arc::clone(shared));
    }

    fn detach(&mut self, event: &Value) {
        let session = event["sessionId"].as_str().unwrap_or_default();
        self.connection.abandon(session);
        self.frames.retain(|_, (owner, _)| owner != session);
        if let Some(shared) = self.sessions.remove(session) {
            let mut state = shared.state.lock();
            state.tabs.retain(|tab| tab.session != session);
            state.epoch += 1;
            state.push(Event::Surfaced);
            shared.changed.notify_waiters();
        }
    }

    fn on_page(&mut self, session: &str, name: &str, fields: Fields, state: &mut State) {
        let frame = fields.frame.map_or(fields.frame_id, |frame| frame.id);
        let Some(tab) = state.tab_mut(session) else { return };
        let is_main = frame == tab.target;
        match name {
            "frameRequestedNavigation"
                if is_main && fields.disposition == "currentTab" && fields.url.starts_with("http") =>
            {
                tab.loading = Loading::Requested;
            }
            "frameStartedLoading" if is_main => tab.loading = Loading::Started,
            "domContentEventFired" if tab.loading == Loading::Started => tab.loading = Loading::Parsed,
            "frameStoppedLoading" if is_main && tab.loading != Loading::Requested => tab.loading = Loading::Idle,
            "frameNavigated" if is_main => {
                tab.loading = Loading::Started;
                state.epoch += 1;
                state.push(Event::Loaded);
                state.requests.retain(|_, request| request.reply.purpose == Purpose::Page);
                self.frames.retain(|_, (owner, is_main)| *is_main || owner != session);
            }
            "frameAttached" => drop(self.frames.insert(frame, (session.to_owned(), false))),
            "frameDetached" if fields.reason != "swap" => drop(self.frames.remove(&frame)),
            "windowOpen" => state.expected_tabs += 1,
            "javascriptDialogOpening" => {
                let accept = !state.cancels_dialogs || fields.kind == "beforeunload";
                self.connection.send(
                    session,
                    "Page.handleJavaScriptDialog",
                    json!({"accept": accept, "promptText": "Maple"}),
                );
                state.push(Event::Surfaced);
            }
            "downloadWillBegin" | "fileChooserOpened" => state.push(Event::Surfaced),
            _ => {}
        }
    }

    fn begin_write(&mut self, id: &str, session: &str) {
        self.writes.retain(|_, (_, started, _)| started.elapsed() < LONGEST_WRITE);
        let others = self.writes.values_mut().filter(|(other, ..)| other != session);
        let overlapped = others.map(|(.., overlapped)| *overlapped = true).count() > 0;
        self.writes.insert(id.to_owned(), (session.to_owned(), Instant::now(), overlapped));
    }

    fn on_network(&mut self, session: &str, name: &str, fields: Fields, state: &mut State) {
        let id = fields.request_id;
        let overlapped = self.writes.remove(&id).is_some_and(|(.., overlapped)| overlapped);
        match (name, fields.request, fields.response) {
            ("requestWillBeSent", Some(sent), _) if sent.url.starts_with("http") => {
                if let Some(redirect) = fields.redirect_response {
                    note_reply(state, &id, redirect);
                }
                let is_main = self.frames.get(&fields.frame_id).is_some_and(|(_, is_main)| *is_main);
                let purpose = match fields.kind.as_str() {
                    "Document" if is_main => Purpose::Page,
                    "Document" | "XHR" | "Fetch" => Purpose::Data,
                    _ => Purpose::Asset,
                };
                let is_vital = !is_main && fields.kind == "Document" || fields.kind == "Script";
                if !is_read(&sent.method) && purpose != Purpose::Asset {
                    self.begin_write(&id, session);
                }
                let exchange = Exchange { method: sent.method, url: sent.url, ..Exchange::default() };
                let reply = Reply { exchange, purpose, sent: sent.post_data, ..Reply::default() };
                if state.requests.len() < MAX_OPEN_REQUESTS {
                    state.requests.insert(id, Request { reply, sent_at: Instant::now(), is_vital });
                }
            }
            ("responseReceived", _, Some(received)) => {
                if received.status >= 500 && state.failures.len() < 4 {
                    state.failures.push((session.to_owned(), id.clone(), state.events.len()));
                }
                state.requests.entry(id.clone()).and_modify(|request| request.reply.overlapped = overlapped);
                note_reply(state, &id, received);
            }
            ("loadingFinished", ..) => drop(state.requests.remove(&id)),
            ("loadingFailed", ..)
                if state.requests.remove(&id).is_none_or(|request| request.reply.purpose != Purpose::Asset) =>
            {
                state.push(Event::Dropped);
            }
            ("webSocketCreated", ..) => {
                let origin = route::origin(&fields.url).replacen("ws", "http", 1);
                if !self.scope.is_open(&origin) {
                    self.scope.note_blocked(&origin, Blocked::Write);
                    state.push(Event::Blocked { origin, is_write: false, awaited: true });
                    state.push(Event::Dropped);
                }
            }
            _ => {}
        }
    }
}

fn note_reply(state: &mut State, id: &str, received: Received) {
    let Some(request) = state.requests.get(id) else { return };
    if request.reply.purpose != Purpose::Asset || received.status >= 400 {
        let mut reply = request.reply.clone();
        reply.exchange.status = received.status;
        reply.latency = request.sent_at.elapsed();
        reply.retry_after = received.headers.seconds.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
        state.push(Event::Reply(reply));
    }
}
