//! What the browser has said about one context, shared between its driver and the event loop.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use parking_lot::Mutex;
use throng_shared::config::Secret;
use tokio::sync::Notify;

use crate::driver::{Event, Purpose, Reply};

/// More events than this between two observations are a flood, and the rest are dropped.
const MAX_EVENTS: usize = 500;
/// A page that opens more tabs than this has the rest closed.
const MAX_TABS: usize = 4;

#[derive(Default)]
pub struct Shared {
    pub state: Mutex<State>,
    pub changed: Notify,
}

#[derive(Default)]
pub struct State {
    /// The agent works in the last.
    pub tabs: Vec<Tab>,
    /// Counts the documents loaded and the tabs opened and closed.
    pub epoch: u64,
    /// Tabs that a page has asked for and that have not appeared yet.
    pub expected_tabs: u32,
    pub events: Vec<Event>,
    /// The latest exceptions by the browser's id, which it cites when the page handles a rejection late.
    pub thrown: Vec<(u64, Event)>,
    pub requests: HashMap<String, Open>,
    /// Requests that have been given credentials.
    pub authenticated: HashSet<String>,
    /// Failed replies whose body can be fetched: the tab, the request and the position in `events`.
    pub failures: Vec<(String, String, usize)>,
    pub is_broken: bool,
    pub expects_hang: bool,

    pub user: String,
    pub cancels_dialogs: bool,
    pub credentials: Option<(String, Secret)>,
    pub is_signing_in: bool,
}

pub struct Tab {
    pub id: String,
    pub loading: Loading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loading {
    Idle,
    /// The page has asked for another, which the browser may yet ignore.
    Requested,
    Started,
    /// The document is there, and some of what it refers to is not.
    Parsed,
}

/// A request that has not ended.
pub struct Open {
    pub reply: Reply,
    pub sent_at: Instant,
    /// A script or a frame, without which the page is not complete.
    pub is_vital: bool,
}

impl State {
    pub fn push(&mut self, event: Event) {
        if self.events.len() < MAX_EVENTS || matches!(event, Event::Hang | Event::Crash) {
            self.events.push(event);
        }
    }

    /// Drops the other events. Since those that stay move up, no body is fetched for them.
    pub fn retain(&mut self, keeps: impl Fn(&Event) -> bool) {
        let before = self.events.len();
        self.events.retain(keeps);
        if self.events.len() < before {
            self.failures.clear();
        }
    }

    /// Takes back a rejection that the page has handled after all.
    pub fn revoke(&mut self, handled: &Event) {
        if let Some(event) = self.events.iter_mut().rfind(|event| *event == handled) {
            *event = Event::Surfaced;
        }
    }

    pub fn tab_mut(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    pub fn set_loading(&mut self, id: &str, loading: Loading) {
        self.tab_mut(id).into_iter().for_each(|tab| tab.loading = loading);
    }

    /// Whether there was room for it.
    pub fn add_tab(&mut self, id: &str) -> bool {
        let (is_popup, has_room) = (!self.tabs.is_empty(), self.tabs.len() < MAX_TABS);
        if has_room {
            self.events.extend(is_popup.then_some(Event::Surfaced));
            self.tabs
                .push(Tab { id: id.to_owned(), loading: if is_popup { Loading::Requested } else { Loading::Idle } });
            self.expected_tabs = 0;
            self.epoch += 1;
        }
        has_room
    }

    pub fn remove_tab(&mut self, id: &str) {
        self.tabs.retain(|tab| tab.id != id);
        self.epoch += 1;
        self.push(Event::Surfaced);
    }

    /// A tab has a new document.
    pub fn commit(&mut self, id: &str) {
        self.set_loading(id, Loading::Started);
        self.epoch += 1;
        self.push(Event::Loaded);
        self.requests.retain(|_, request| request.reply.purpose == Purpose::Page);
    }

    /// Whether to accept a native dialog, and what to type into a prompt.
    pub fn answer_dialog(&mut self, kind: &str) -> (bool, &'static str) {
        self.push(Event::Surfaced);
        (!self.cancels_dialogs || kind == "beforeunload", "Maple")
    }
}
