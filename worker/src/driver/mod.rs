//! Drivers observe, perform, reset and take screenshots. They report facts and judge nothing.

pub mod android;
pub mod chromium;
pub mod contract;
mod web;
pub mod webdriver;

use std::time::Duration;

use async_trait::async_trait;
use throng_shared::character::Outfit;
use throng_shared::config::{InvariantRule, Secret};
use throng_shared::finding::{Exchange, StackFrame};
use throng_shared::key::Key;
use throng_shared::record::Advisory;
use throng_shared::screen::{Anomaly, Screen};
use throng_shared::trail::Action;

use crate::vision::Bounds;

/// A failure of the driver itself, which is never a finding.
#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    #[error("the browser has gone")]
    Gone,
    #[error("the browser did not answer {0} in time")]
    Silent(&'static str),
    #[error("the browser refused {0}: {1}")]
    Refused(&'static str, String),
    #[error("the page has hung or crashed")]
    Broken,
    #[error("this platform cannot {0}")]
    Unsupported(&'static str),
    #[error("{0}")]
    Launch(String),
    /// A handset has gone, is silent or has refused a command.
    #[error("{0}")]
    Device(String),
}

/// Why an action is refused when keys do not lead to its widget.
pub const OUT_OF_REACH: &str = "the keyboard does not reach it";

pub type Result<T> = std::result::Result<T, DriverError>;

/// Whether a driver may take short cuts that change the app's timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Hasty,
    Careful,
}

pub struct Act<'a> {
    /// An address to open is absolute here.
    pub action: &'a Action,
    pub widget: Option<u32>,
    pub onto: Option<u32>,
    pub cancels: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Refused(String),
}

#[derive(Clone, Copy)]
pub struct Look<'a> {
    /// Whether to wait for the app to come to rest first.
    pub settle: bool,
    /// Rows that show these are seen however long their list is.
    pub markers: &'a [String],
    pub symptoms: bool,
}

/// What happened between two observations, in order.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// An uncaught exception or an unhandled rejection.
    Exception {
        name: String,
        message: String,
        stack: Vec<StackFrame>,
    },
    ConsoleError {
        text: String,
        stack: Vec<StackFrame>,
    },
    Reply(Reply),
    /// A request got no reply, for instance because the page was left.
    Dropped,
    /// A request was still waiting when the driver gave up on it.
    Unanswered,
    /// `awaited` says whether the app's own code waits for the answer, and so may fail for the lack of it.
    Blocked {
        origin: String,
        is_write: bool,
        awaited: bool,
    },
    /// The server asked for HTTP authentication, and was given the credentials.
    Authenticated,
    /// A new document was loaded.
    Loaded,
    /// A native dialog, a download, a file chooser or another tab opened.
    Surfaced,
    Hang,
    Crash,
    /// What a handset's log says of the hang or the crash.
    Fatal(Box<Fatal>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fatal {
    pub kind: Fatality,
    pub process: String,
    pub pid: String,
    /// The class of the deepest cause, the signal, or the activity that hung.
    pub name: String,
    pub message: String,
    /// Innermost first, and a cause's before its wrapper's.
    pub stack: Vec<StackFrame>,
    /// Whether it is only the line that announces a report.
    pub is_herald: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Fatality {
    #[default]
    Exception,
    Signal,
    Anr,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub exchange: Exchange,
    pub purpose: Purpose,
    /// The start of the request's body.
    pub sent: String,
    pub latency: Duration,
    pub retry_after: Option<Duration>,
    /// Whether this was a write while another agent's write was under way.
    pub overlapped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    Page,
    #[default]
    Data,
    Asset,
}

pub fn is_read(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

/// Where a widget is, for a person and for a test.
pub struct Pointer {
    pub mark: Option<[u16; 4]>,
    pub selectors: Vec<String>,
}

#[derive(serde::Deserialize)]
pub struct Adopted {
    pub handle: u32,
    pub centre: (i32, i32),
}

/// What a screenshot must not show.
#[derive(Default, serde::Serialize)]
pub struct Hidden<'a> {
    pub handles: Vec<u32>,
    /// Patterns for further fields, which are no widgets: disabled ones, and those behind a dialog.
    pub fields: &'a [throng_shared::config::Glob],
    pub regions: &'a [String],
    pub secrets: Vec<String>,
    /// Whether to leave out the text that is hidden from screen readers.
    pub unspoken: bool,
}

/// A widget as the accessibility tree has it.
pub struct Spoken {
    pub role: String,
    pub name: String,
    pub description: String,
}

/// One user's device: nothing that it stores is seen by another.
///
/// A driver leaves out the methods that mean nothing on its platform.
#[async_trait]
pub trait Driver: Send + Sync {
    fn environment(&self) -> String;
    /// Forgets everything that the app has stored. At a careful pace, caches go too.
    async fn reset(&mut self, pace: Pace) -> Result<()>;
    async fn perform(&mut self, act: Act<'_>) -> Result<Outcome>;
    /// After a hang or a crash the screen is empty, and only `reset` helps.
    async fn observe(&mut self, look: Look<'_>) -> Result<(Screen, Vec<Event>)>;
    async fn screenshot(&mut self, hidden: &Hidden<'_>) -> Result<Vec<u8>>;
    /// The visible text, line by line.
    async fn text(&mut self, hidden: &Hidden<'_>) -> Result<Vec<String>>;
    async fn point_at(&mut self, widget: u32) -> Result<Pointer>;
    /// A lossless picture of a widget that is a surface. Nothing in it is masked, so it must not leave the worker.
    async fn picture_of(&mut self, surface: u32) -> Result<Vec<u8>>;
    /// Gives parts of that picture handles to act on, and says where on the surface their centres are.
    /// A part gets none if it shows something else that lies over the surface.
    async fn adopt(&mut self, surface: u32, parts: &[Bounds]) -> Result<Vec<Option<Adopted>>>;
    async fn holds(&mut self, rule: &InvariantRule) -> Result<bool>;
    /// None for a widget that the accessibility tree leaves out.
    async fn spoken(&mut self, widgets: &[u32]) -> Result<Vec<Option<Spoken>>>;

    /// Says whose requests these are, from the next reset on.
    fn assign(&mut self, _user: String) {}
    /// Says what the user has to work with, from the next action on.
    fn equip(&mut self, _outfit: Outfit) {}
    /// Until the next reset, gives up on a busy script sooner, since a hang is what the steps are known to cause.
    fn expect_hang(&mut self) {}

    /// Whether a reset leaves what the app has stored, since the device's owner has not agreed to more.
    fn keeps_data(&self) -> bool {
        false
    }

    /// Makes the current page the first, so that Back cannot leave the trail.
    async fn forget_history(&mut self) -> Result<()> {
        Ok(())
    }

    /// Faults of layout, which cost too much to look for at every step.
    async fn misfits(&mut self) -> Result<Vec<Anomaly>> {
        Ok(Vec::new())
    }

    async fn audit(&mut self) -> Result<Vec<Advisory>> {
        Ok(Vec::new())
    }

    /// How many texts have enough contrast, and how many have too little.
    async fn contrast(&mut self) -> Result<[u32; 2]> {
        Err(DriverError::Unsupported("measure contrast"))
    }

    /// What a walk through the page with the Tab key meets. To get out of a trap it may use these widgets.
    async fn tour(&mut self, _usable: &[u32]) -> Result<Vec<Anomaly>> {
        Err(DriverError::Unsupported("walk through a page with the Tab key"))
    }

    /// Starts or stops noting which of the app's functions run. That slows the loading of a page by a third.
    async fn count_functions(&mut self, _on: bool) -> Result<()> {
        Ok(())
    }

    /// The functions that were noted since the last call.
    async fn functions_run(&mut self) -> Result<Vec<Key>> {
        Ok(Vec::new())
    }

    /// The user name and password with which to answer HTTP authentication, and whether to allow sign-in origins.
    fn set_credentials(&mut self, _credentials: Option<(String, Secret)>, _is_signing_in: bool) {}

    /// Cookies and local storage, as a Playwright storage state. It is empty where they cannot be read.
    async fn storage(&mut self) -> Result<Secret> {
        Ok(Secret::default())
    }

    async fn restore(&mut self, _storage: &Secret) -> Result<()> {
        Err(DriverError::Unsupported("take over a stored session"))
    }
}
