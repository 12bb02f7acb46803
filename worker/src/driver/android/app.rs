//! The app under test on one device, as a driver.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use throng_shared::config::InvariantRule;
use throng_shared::screen::Screen;

use super::adb::quote;
use super::handset::Handset;
use super::logcat;
use super::pool::{Handsets, Lease};
use super::tree::Tree;
use super::typing::Typed;
use crate::driver::{
    Act, Adopted, Driver, DriverError, Event, Fatality, Hidden, Look, Outcome, Pace, Pointer, Result, Spoken,
};
use crate::vision::Bounds;

/// How long a dropped driver waits for the device to turn back.
const PARTING: Duration = Duration::from_secs(2);

pub struct App {
    pub source: Arc<Handsets>,
    pub handset: Handset,
    pub package: String,
    pub pace: Pace,
    /// What the last observation showed. It is empty while the app is not in front.
    pub tree: Tree,
    /// The parts of surfaces, with the surface of each. Their handles follow those of the nodes.
    pub drawn: Vec<(usize, Bounds)>,
    /// How many of the last screenshot's pixels make one of the tree's.
    pub scale: f32,
    /// How many reports of the app's processes the log held when it was last read.
    pub logged: HashMap<(Fatality, String), usize>,
    pub since: Since,
    /// While the device is rotated, the script that puts its settings back.
    pub turn_back: Option<String>,
    _lease: Lease,
}

/// What has gone on since the last action began.
#[derive(Default)]
pub struct Since {
    /// A hash of the tree before it.
    pub look: u64,
    pub reacted: bool,
    pub launched: bool,
    pub went_back: bool,
    /// The rotation that is to be left.
    pub turned_from: Option<u8>,
    pub typed: Option<Typed>,
}

impl App {
    pub fn new(source: Arc<Handsets>, handset: Handset, lease: Lease) -> Self {
        let package = source.venue.plan.package().unwrap_or_default().to_owned();
        let (tree, drawn, logged, since, turn_back) = Default::default();
        Self {
            source,
            handset,
            package,
            pace: Pace::Hasty,
            tree,
            drawn,
            scale: 1.0,
            logged,
            since,
            turn_back,
            _lease: lease,
        }
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if let Some(script) = self.turn_back.take() {
            self.handset.link.shell_on_the_way_out(script, PARTING);
        }
        self.source.idle.lock().insert(self.handset.link.serial.clone(), self.handset.clone());
    }
}

#[async_trait]
impl Driver for App {
    fn environment(&self) -> String {
        self.handset.name.clone()
    }

    fn keeps_data(&self) -> bool {
        !self.handset.may_clear
    }

    async fn reset(&mut self, pace: Pace) -> Result<()> {
        self.handset.start_fast_server().await;
        let package = quote(&self.package);
        let turn_back = self.turn_back.clone().unwrap_or_else(|| ":".to_owned());
        let script = format!("input keyevent KEYCODE_WAKEUP; {turn_back}; am force-stop {package}");
        self.handset.shell("stop the app", &script).await?;
        self.turn_back = None;
        if self.handset.may_clear
            && let Some(why) =
                self.handset.shell("clear the app's data", &format!("pm clear {package}")).await?.complaint()
        {
            tracing::warn!("{} keeps the app's data between visits: {why}", self.handset.link.serial);
            self.handset.may_clear = false;
        }
        // What the log holds by now is not this visit's doing.
        let log = self.handset.shell("read its log", logcat::COMMAND).await?.text();
        self.news_in(&log);
        (self.pace, self.tree, self.drawn, self.since) = (pace, Tree::default(), Vec::new(), Since::default());
        Ok(())
    }

    async fn perform(&mut self, act: Act<'_>) -> Result<Outcome> {
        self.since = Since { look: self.look(), ..Since::default() };
        self.act(&act).await
    }

    async fn observe(&mut self, look: Look<'_>) -> Result<(Screen, Vec<Event>)> {
        let (mut screen, events) = self.settled_screen().await?;
        screen.anomalies.retain(|_| look.symptoms);
        Ok((screen, events))
    }

    async fn screenshot(&mut self, hidden: &Hidden<'_>) -> Result<Vec<u8>> {
        self.masked_picture(hidden).await
    }

    async fn text(&mut self, hidden: &Hidden<'_>) -> Result<Vec<String>> {
        let covers = self.covers(hidden);
        let nodes = self.tree.shown().map(|(_, node)| node).filter(|node| !node.is_field() && !node.words().is_empty());
        let is_hidden = |bounds: Bounds| covers.iter().any(|cover| cover.encloses(bounds));
        Ok(nodes.map(|node| if is_hidden(node.bounds) { "[hidden]" } else { node.words() }.to_owned()).collect())
    }

    async fn point_at(&mut self, widget: u32) -> Result<Pointer> {
        self.pointer(widget).ok_or_else(|| self.handset.link.failure("point at a widget", "it has gone"))
    }

    async fn picture_of(&mut self, surface: u32) -> Result<Vec<u8>> {
        self.surface_picture(surface).await
    }

    async fn adopt(&mut self, surface: u32, parts: &[Bounds]) -> Result<Vec<Option<Adopted>>> {
        Ok(parts.iter().map(|part| self.adopt_part(surface as usize, *part)).collect())
    }

    async fn holds(&mut self, rule: &InvariantRule) -> Result<bool> {
        let shows = |text: &str| self.tree.shown().any(|(_, node)| !node.is_field() && node.words().contains(text));
        match rule {
            InvariantRule::NeverText(text) => Ok(!shows(text)),
            InvariantRule::AlwaysText(text) => Ok(shows(text)),
            InvariantRule::Script(_) => Err(DriverError::Unsupported("run scripts")),
        }
    }

    async fn spoken(&mut self, _widgets: &[u32]) -> Result<Vec<Option<Spoken>>> {
        Err(DriverError::Unsupported("act as a screen reader"))
    }
}
