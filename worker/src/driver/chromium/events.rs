//! The event loop's side of the driver: keeps each context's state, and answers what cannot wait.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{VIEWPORT, faults, firewall};
use crate::driver::Event;
use crate::driver::web::connection::{BROWSER, Connection, parse};
use crate::driver::web::traffic::{Outgoing, Resource, Traffic};
use crate::driver::web::{Loading, Shared, State, script};

pub struct Router {
    pub connection: Connection,
    pub traffic: Arc<Traffic>,
    pub contexts: HashMap<String, Arc<Shared>>,
    /// A tab's id is that of its session.
    sessions: HashMap<String, Arc<Shared>>,
    /// The session that each frame belongs to, and whether it is that tab's main frame.
    frames: HashMap<String, (String, bool)>,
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
    pub fn new(connection: Connection, traffic: Arc<Traffic>) -> Self {
        let (contexts, sessions, frames) = Default::default();
        Self { connection, traffic, contexts, sessions, frames }
    }

    /// A tab's target has the id of its main frame.
    pub fn target_of(&self, tab: &str) -> Option<&String> {
        self.frames.iter().find(|(_, (session, is_main))| *is_main && session == tab).map(|(frame, _)| frame)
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
                    Some(("Runtime", name)) => faults::read(name, json, &mut state, &self.traffic),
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
        // The driver must not use the tab before it is set up.
        let mut state = shared.map(|shared| shared.state.lock());
        let Some(shared) = shared.filter(|_| state.as_mut().is_some_and(|state| state.add_tab(&session))) else {
            send("Runtime.runIfWaitingForDebugger", json!({}));
            return self.connection.send(BROWSER, "Target.closeTarget", json!({"targetId": target}));
        };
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

        shared.changed.notify_waiters();
        self.frames.insert(target, (session.clone(), true));
        self.sessions.insert(session, Arc::clone(shared));
    }

    fn detach(&mut self, event: &Value) {
        let session = event["sessionId"].as_str().unwrap_or_default();
        self.connection.abandon(session);
        self.frames.retain(|_, (owner, _)| owner != session);
        if let Some(shared) = self.sessions.remove(session) {
            shared.state.lock().remove_tab(session);
            shared.changed.notify_waiters();
        }
    }

    fn on_page(&mut self, session: &str, name: &str, fields: Fields, state: &mut State) {
        let frame = fields.frame.map_or(fields.frame_id, |frame| frame.id);
        let Some(tab) = state.tab_mut(session) else { return };
        let is_main = self.frames.get(&frame).is_some_and(|(_, is_main)| *is_main);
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
                state.commit(session);
                self.frames.retain(|_, (owner, is_main)| *is_main || owner != session);
            }
            "frameAttached" => drop(self.frames.insert(frame, (session.to_owned(), false))),
            "frameDetached" if fields.reason != "swap" => drop(self.frames.remove(&frame)),
            "windowOpen" => state.expected_tabs += 1,
            "javascriptDialogOpening" => {
                let (accept, text) = state.answer_dialog(&fields.kind);
                let answer = json!({"accept": accept, "promptText": text});
                self.connection.send(session, "Page.handleJavaScriptDialog", answer);
            }
            "downloadWillBegin" | "fileChooserOpened" => state.push(Event::Surfaced),
            _ => {}
        }
    }

    fn on_network(&self, tab: &str, name: &str, fields: Fields, state: &mut State) {
        let (id, traffic) = (&fields.request_id, &self.traffic);
        if let Some(Received { status, headers }) = fields.response.or(fields.redirect_response) {
            traffic.note_reply(state, tab, id, status, headers.seconds.as_deref());
        }
        match (name, fields.request) {
            ("requestWillBeSent", Some(Sent { url, method, post_data })) => {
                let is_main = self.frames.get(&fields.frame_id).is_some_and(|(_, is_main)| *is_main);
                let request =
                    Outgoing { url: &url, method: &method, resource: firewall::resource(&fields.kind, is_main) };
                traffic.note_sent(state, tab, id, &request, post_data);
            }
            ("loadingFinished", _) => drop(state.requests.remove(id)),
            ("loadingFailed", _) => traffic.note_failure(state, tab, id),
            // The proxy has dealt with it already.
            ("webSocketCreated", _) => {
                traffic.judge(&Outgoing { url: &fields.url, method: "GET", resource: Resource::Socket }, Some(state));
            }
            _ => {}
        }
    }
}
