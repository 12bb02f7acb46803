//! The event loop's side of the driver: keeps each context's state, and answers what cannot wait.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use throng_shared::route;

use super::network;
use crate::driver::Event;
use crate::driver::web::connection::{BROWSER, Connection, parse};
use crate::driver::web::faults::{self, Told};
use crate::driver::web::traffic::Traffic;
use crate::driver::web::{Loading, Shared, State};

pub struct Router {
    connection: Connection,
    pub traffic: Arc<Traffic>,
    pub is_firefox: bool,
    /// By user context.
    pub contexts: HashMap<String, Arc<Shared>>,
    /// By browsing context. A tab's id is that of its main frame.
    pub frames: HashMap<String, Frame>,
}

pub struct Frame {
    pub shared: Arc<Shared>,
    pub tab: String,
    /// The latest navigation of a tab, and whether its document has come.
    pub navigation: Option<String>,
    has_committed: bool,
    origin: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    context: String,
    parent: Option<String>,
    user_context: Option<String>,
    navigation: Option<String>,
    url: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Router {
    pub fn new(connection: Connection, traffic: Arc<Traffic>, is_firefox: bool) -> Self {
        Self { connection, traffic, is_firefox, contexts: HashMap::new(), frames: HashMap::new() }
    }

    pub fn send(&self, method: &'static str, params: Value) {
        self.connection.send(BROWSER, method, params);
    }

    pub fn route(&mut self, method: &str, json: &str) {
        match method.split_once('.') {
            Some(("network", name)) => network::route(self, name, json),
            Some(("log", _)) => self.on_log(&parse(json).unwrap_or_default()),
            Some(("browsingContext", "contextCreated")) => self.add(parse(json).unwrap_or_default()),
            Some(("browsingContext", name)) => {
                let fields: Fields = parse(json).unwrap_or_default();
                let Some(shared) = self.frames.get(&fields.context).map(|frame| Arc::clone(&frame.shared)) else {
                    return;
                };
                self.on_frame(name, &fields, &mut shared.state.lock());
                shared.changed.notify_waiters();
            }
            _ => {}
        }
    }

    fn add(&mut self, Fields { context, parent, user_context, .. }: Fields) {
        let owner = match &parent {
            Some(parent) => self.frames.get(parent).map(|frame| (&frame.shared, frame.tab.clone())),
            None => user_context.and_then(|id| self.contexts.get(&id)).map(|shared| (shared, context.clone())),
        };
        let Some((shared, tab)) = owner.map(|(shared, tab)| (Arc::clone(shared), tab)) else { return };
        if parent.is_none() {
            let mut state = shared.state.lock();
            if !state.add_tab(&tab) {
                return self.send("browsingContext.close", json!({"context": tab}));
            }
            if !self.is_firefox && state.tabs.len() > 1 {
                let lead = json!({"expression": "opener?.__throng?.lead(window)", "target": {"context": tab}, "awaitPromise": false});
                self.send("script.evaluate", lead);
            }
            shared.changed.notify_waiters();
        }
        self.frames
            .insert(context, Frame { shared, tab, navigation: None, has_committed: true, origin: String::new() });
    }

    fn on_frame(&mut self, name: &str, fields: &Fields, state: &mut State) {
        let Fields { context: id, navigation, url, .. } = fields;
        if name == "userPromptOpened" {
            let (accept, text) = state.answer_dialog(&fields.kind);
            return self
                .send("browsingContext.handleUserPrompt", json!({"context": id, "accept": accept, "userText": text}));
        }
        let stage = state.tab_mut(id).map(|tab| tab.loading);
        let (Some(frame), Some(stage)) = (self.frames.get_mut(id), stage) else {
            return self.frames.retain(|frame, _| name != "contextDestroyed" || frame != id);
        };
        let is_latest = frame.navigation.is_some() && frame.navigation == *navigation;
        // Older browsers, and error pages, have no event of their own for a new document.
        if is_latest && matches!(name, "navigationCommitted" | "domContentLoaded") && !frame.has_committed {
            (frame.has_committed, frame.origin) = (true, route::origin(url).to_owned());
            state.commit(id);
        }
        match name {
            "navigationStarted" => {
                (frame.navigation, frame.has_committed) = (navigation.clone(), false);
                state.set_loading(id, Loading::Started);
            }
            "domContentLoaded" if is_latest => state.set_loading(id, Loading::Parsed),
            "load" | "navigationFailed" | "navigationAborted" if is_latest => state.set_loading(id, Loading::Idle),
            "fragmentNavigated" | "historyUpdated" if is_latest || stage == Loading::Requested => {
                state.set_loading(id, Loading::Idle);
            }
            "downloadWillBegin" => {
                state.push(Event::Surfaced);
                state.set_loading(id, Loading::Idle);
            }
            "contextDestroyed" => {
                state.remove_tab(id);
                self.frames.retain(|_, frame| frame.tab != *id);
            }
            _ => {}
        }
    }

    fn on_log(&self, entry: &Value) {
        let Some(frame) = entry["source"]["context"].as_str().and_then(|id| self.frames.get(id)) else { return };
        let mut state = frame.shared.state.lock();
        if entry["type"] != "javascript" {
            return Told::in_call(&entry["args"]).into_iter().for_each(|told| told.apply(&mut state, &self.traffic));
        }
        // A page is told nothing about the errors of a script from another origin, which may be the app's own CDN.
        let (stack, origin) = (faults::reported_stack(entry), self.frames.get(&frame.tab).map(|tab| &tab.origin));
        let is_muted = stack.first().zip(origin).is_some_and(|(top, origin)| route::origin(&top.url) != origin);
        let named = faults::name_and_message(entry["text"].as_str().unwrap_or_default());
        if let Some((name, message)) = named.filter(|(name, _)| is_muted && name.ends_with("Error"))
            && !state
                .events
                .iter()
                .any(|event| matches!(event, Event::Exception { message: told, .. } if told == message))
        {
            state.push(faults::exception(name, message, stack));
        }
    }
}
