//! What the browser has said about one context, shared between its driver and the event loop.

use std::collections::HashMap;
use std::time::Instant;

use parking_lot::Mutex;
use throng_shared::config::Secret;
use tokio::sync::Notify;

use crate::driver::{Event, Reply};

/// More events than this between two observations are a flood, and the rest are dropped.
const MAX_EVENTS: usize = 500;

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
    pub requests: HashMap<String, Request>,
    /// Failed replies whose body can be fetched: the session, the request and the position in `events`.
    pub failures: Vec<(String, String, usize)>,
    pub is_broken: bool,
    pub expects_hang: bool,

    pub user: String,
    pub cancels_dialogs: bool,
    pub credentials: Option<(String, Secret)>,
    pub is_signing_in: bool,
}

#[derive(Clone)]
pub struct Tab {
    pub session: String,
    /// Also the id of its main frame.
    pub target: String,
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

pub struct Request {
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

    pub fn tab_mut(&mut self, session: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.session == session)
    }
}
