//! What all browsers share: the page-side script, aiming, waiting, the firewall's decisions and storage.
//!
//! A protocol adds a [`Browser`] and its [`Context`]s, and keeps each context's [`State`] up to date.

mod actions;
pub mod connection;
pub mod faults;
mod keyboard;
pub mod keys;
mod pool;
mod probes;
pub mod process;
pub mod script;
mod state;
mod storage;
pub mod traffic;
mod visit;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_shared::environment::Outfit;
use throng_shared::key::Key;
use throng_shared::trail::Upload;

pub use self::pool::{Launcher, Pool};
pub use self::state::{Loading, Open, Shared, State};
pub use self::storage::Cookie;
pub use self::waiting::WATCH_INTERVAL;
use super::{DriverError, Outcome, Pace, Result, Spoken};

/// A running browser, which serves one campaign.
#[async_trait]
pub trait Browser: Send + Sync {
    /// As in `Firefox 153.0`.
    fn name(&self) -> &str;
    fn is_alive(&self) -> bool;
    /// How many contexts it may have at once.
    fn capacity(&self) -> usize;

    /// Whether a new context starts empty. Where it does not, it is the one before under a new name.
    fn isolates(&self) -> bool {
        true
    }

    /// Whether it can give its contexts what only a whole browser can have of this outfit.
    fn suits(&self, _outfit: Outfit) -> bool {
        true
    }

    /// Awaits the answer to a trivial command. Says whether the delay tells how busy this machine is.
    async fn ping(&self) -> bool;
    /// A context with one tab, which may appear in `shared` a little later. Dropping it disposes of it.
    async fn context(self: Arc<Self>, shared: Arc<Shared>) -> Result<Box<dyn Context>>;
}

/// One agent's part of a browser. No method needs to look out for a hang.
#[async_trait]
pub trait Context: Send + Sync {
    /// Fits a tab to the outfit. It is called before each action.
    async fn dress(&mut self, tab: &str, outfit: Outfit) -> Result<()>;
    /// Awaits an expression's value, in a page that has the page-side script.
    async fn evaluate(&self, tab: &str, expression: &str) -> Result<Value>;
    async fn send(&self, tab: &str, gestures: &[Gesture<'_>], pace: Pace) -> Result<()>;
    /// Puts the file into the input that the widget is.
    async fn attach(&self, tab: &str, widget: u32, file: &Upload) -> Result<()>;

    async fn open(&self, tab: &str, url: &str) -> Result<Outcome>;
    async fn reload(&self, tab: &str) -> Result<()>;
    /// Whether there was a page to go back to.
    async fn back(&self, tab: &str) -> Result<bool>;
    async fn forget_history(&mut self, tab: &str) -> Result<()>;
    async fn stop_loading(&self, tab: &str);
    async fn close(&self, tab: &str);

    /// Returns once a script of the tab has used this much processor time without a break, and has been dealt with.
    async fn hang(&self, tab: &str, limit: Duration);
    /// A JPEG of the viewport, or a PNG of a part of the page.
    async fn shoot(&self, tab: &str, part: Option<&Area>) -> Result<Vec<u8>>;
    /// The text of a request's reply, and of the request itself where its event did not have it.
    async fn bodies(&self, tab: &str, request: &str) -> [Option<String>; 2];

    async fn cookies(&self) -> Result<Vec<Cookie>>;
    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()>;
    /// Deletes the cookies, and what the origin has stored.
    async fn clear(&self, tab: &str, origin: &str) -> Result<()>;

    /// Whether the cookies and the storage of an origin can be reached only while a page of it is open.
    fn needs_a_page(&self) -> bool {
        true
    }

    async fn spoken(&self, _tab: &str, _widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        Err(DriverError::Unsupported("read the accessibility tree"))
    }

    fn count_functions(&mut self, _tab: &str, _on: bool) {}

    async fn functions_run(&self, _tab: &str) -> Result<Vec<Key>> {
        Ok(Vec::new())
    }
}

/// In the viewport.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn halfway_to(self, other: Self) -> Self {
        Self { x: self.x.midpoint(other.x), y: self.y.midpoint(other.y) }
    }
}

pub enum Gesture<'a> {
    Hover(Point),
    Click(Point),
    DoubleClick(Point),
    RightClick(Point),
    Drag(Point, Point),
    Tap(Point),
    /// To the end of what lies there.
    Scroll(Point),
    /// `Enter`, `a` or `Control+z`.
    Press(&'a str),
    /// Text that goes in without keys, as from an input method.
    Insert(&'a str),
}

/// A visible part of a page, in CSS pixels.
#[derive(Deserialize)]
pub struct Area {
    pub in_page: Point,
    pub in_viewport: Point,
    pub width: f64,
    pub height: f64,
    /// CSS pixels to a device's pixel.
    pub scale: f64,
}

/// The picture in the `data` of an answer.
pub fn decode_picture(answer: &Value) -> Result<Vec<u8>> {
    use base64::Engine;
    let picture = base64::prelude::BASE64_STANDARD.decode(answer["data"].as_str().unwrap_or_default());
    picture.map_err(|error| DriverError::Refused("a screenshot", error.to_string()))
}

/// The user agent of Chrome on Android.
pub fn chrome_on_a_phone(version: &str) -> String {
    format!(
        "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Mobile Safari/537.36"
    )
}
