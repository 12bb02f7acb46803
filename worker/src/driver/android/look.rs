//! Observing: gets the keyboard and the system's dialogs out of the way, and comes back from other apps.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use serde_json::json;
use throng_shared::screen::Screen;

use super::app::App;
use super::logcat;
use super::tree::{Node, Tree};
use super::windows::Windows;
use crate::driver::{Event, Fatal, Fatality, Result};
use crate::vision::Bounds;

/// `uiautomator dump` gives up on a screen that never rests after about 11 s.
const DEADLINE: Duration = Duration::from_secs(18);
const PAUSE: Duration = Duration::from_millis(300);
/// How long an app may take to show its first controls.
const LAUNCH: Duration = Duration::from_secs(8);
/// The system takes 5 s to find that an app has hung, and some more to say so.
const HANG: Duration = Duration::from_secs(12);
/// How often the log is read again for the stack of a native crash.
const REREADS: usize = 6;
const MAX_DETOURS: usize = 10;
const PART: &str = "--throng-part--";
const HIDE_KEYBOARD: &str =
    "case \"$(dumpsys input_method)\" in *mInputShown=true*) input keyevent KEYCODE_BACK; echo hidden;; esac";

struct Glance {
    /// The error is what the device said in its place.
    tree: std::result::Result<Tree, String>,
    windows: Windows,
    news: Vec<Fatal>,
    hid_keyboard: bool,
}

impl App {
    pub fn look(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.tree.nodes.iter().for_each(|node| Node { focused: false, ..node.clone() }.hash(&mut hasher));
        hasher.finish()
    }

    /// The app's reports that the log has gained. Counting them needs no clock, and leaves the user's log as it is.
    pub fn news_in(&mut self, log: &str) -> Vec<Fatal> {
        let mut counts = HashMap::new();
        let mut reports = logcat::parse(log);
        reports.retain(|fatal| {
            let key = (fatal.kind, if fatal.kind == Fatality::Anr { String::new() } else { fatal.pid.clone() });
            let known = self.logged.get(&key).copied().unwrap_or(0);
            fatal.is_of(&self.package) && *counts.entry(key).and_modify(|count| *count += 1).or_insert(1) > known
        });
        self.logged = counts;
        reports
    }

    /// One round trip, and one more to the fast server.
    async fn glance(&mut self) -> Result<Glance> {
        let mut dump = None;
        if let Some(fast) = &self.handset.fast {
            let answer = fast.call("dumpWindowHierarchy", json!([false, 100, true])).await;
            dump = answer.ok().and_then(|answer| Some(answer.ok()?.as_str()?.to_owned()));
            self.handset.fast.take_if(|_| dump.is_none());
        }
        let file = self.handset.link.scratch_file("xml");
        // A dump that fails leaves the old file, and says so only in words.
        let slow = format!("rm -f {file}; uiautomator dump {file}; cat {file}; rm -f {file}");
        // From Android 10 on, the focus is named with the displays.
        let windows = if self.handset.api < 29 {
            "dumpsys window windows"
        } else {
            "dumpsys window windows; dumpsys window displays"
        };
        let parts = [if dump.is_some() { ":" } else { &slow }, windows, HIDE_KEYBOARD, logcat::COMMAND];
        let answer = self
            .handset
            .link
            .shell("show its screen", &parts.join(&format!("; echo; echo {PART}; ")), DEADLINE)
            .await?
            .text();
        let mut parts = answer.split(&format!("\n{PART}\n")).map(str::to_owned).collect::<Vec<_>>().into_iter();
        let [slow, windows, keyboard, log] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let dump = dump.unwrap_or(slow);
        let windows = Windows::parse(&windows);
        let wanted = if windows.package.is_empty() { &self.package } else { &windows.package };
        let tree = Tree::parse(&dump, Some(wanted)).map_err(|_| dump);
        Ok(Glance { tree, news: self.whole_news_in(log).await?, windows, hid_keyboard: keyboard.contains("hidden") })
    }

    /// A native crash's stack is logged some time after its first line.
    async fn whole_news_in(&mut self, log: String) -> Result<Vec<Fatal>> {
        let known = self.logged.clone();
        let mut news = self.news_in(&log);
        for _ in 0..REREADS {
            if !news.iter().any(|fatal| fatal.kind == Fatality::Signal && fatal.stack.is_empty()) {
                break;
            }
            tokio::time::sleep(PAUSE).await;
            let log = self.handset.shell("read its log", logcat::COMMAND).await?.text();
            self.logged.clone_from(&known);
            news = Some(self.news_in(&log)).filter(|again| !again.is_empty()).unwrap_or(news);
        }
        Ok(news)
    }

    pub async fn settled_screen(&mut self) -> Result<(Screen, Vec<Event>)> {
        let (mut began, mut events) = (Instant::now(), Vec::new());
        let (mut detours, mut away, mut has_hidden, mut has_prodded) = (0, 0, false, false);
        self.drawn.clear();
        while detours < MAX_DETOURS {
            let Glance { tree, windows, news, hid_keyboard } = self.glance().await?;
            self.tree = Tree::default();
            self.since.reacted |= windows.toast;
            if let Some(fatal) = news.into_iter().next().or_else(|| self.hang_in(&windows)) {
                events.extend([
                    if fatal.kind == Fatality::Anr { Event::Hang } else { Event::Crash },
                    Event::Fatal(Box::new(fatal)),
                ]);
                return Ok((Screen { is_handset: true, ..Screen::default() }, events));
            }
            let is_launching = self.since.launched && began.elapsed() < LAUNCH;
            let tree = match tree {
                _ if hid_keyboard && !std::mem::replace(&mut has_hidden, true) => continue,
                Ok(tree) => tree,
                Err(said) if (said.contains("null root") || said.contains("<hierarchy")) && began.elapsed() < HANG => {
                    // The system finds a hang only if the app leaves some input unanswered.
                    if began.elapsed() > 3 * PAUSE
                        && windows.package == self.package
                        && !std::mem::replace(&mut has_prodded, true)
                    {
                        self.input("input keyevent KEYCODE_SHIFT_LEFT").await.ok();
                    }
                    tokio::time::sleep(PAUSE).await;
                    continue;
                }
                Err(said) if windows.package.is_empty() => {
                    return Err(self
                        .handset
                        .link
                        .failure("show its screen", throng_shared::text::clip(said.trim(), 200)));
                }
                Err(_) => self.drawn_whole(&windows.package),
            };

            if let Some(point) = self.way_past(&tree) {
                self.tap(point).await?;
                events.push(Event::Surfaced);
                detours += 1;
            } else if tree.package == self.package {
                let is_turning = self.since.turned_from.take() == Some(tree.rotation);
                let screen = tree.screen(if windows.package == self.package { &windows.activity } else { "" });
                self.tree = tree;
                if !(is_turning || is_launching && screen.widgets.is_empty() || self.retype().await?) {
                    self.since.launched = false;
                    self.since.reacted |= self.look() != self.since.look;
                    return Ok((Screen { reacted: self.since.reacted, ..screen }, events));
                }
            } else if !is_launching {
                // The first time round only waits, since an app that has died may not have said so yet.
                match away {
                    0 if !self.since.went_back => {}
                    1 | 2 if !self.since.went_back && !self.since.launched => drop(self.back().await?),
                    _ => {
                        self.back().await?;
                        self.launch().await?;
                        (began, detours) = (Instant::now(), detours + MAX_DETOURS / 3);
                    }
                }
                events.push(Event::Surfaced);
                away += 1;
            }
            tokio::time::sleep(PAUSE).await;
        }
        Err(self.handset.link.failure("bring the app to the front", "something else stays there; unlock the screen"))
    }

    /// A hang that only the system's dialog tells of.
    fn hang_in(&self, windows: &Windows) -> Option<Fatal> {
        let fatal = Fatal { kind: Fatality::Anr, process: windows.unresponsive.clone()?, ..Fatal::default() };
        fatal.is_of(&self.package).then_some(fatal)
    }

    /// The button that answers a request for a permission, or closes the system's word about an earlier or a foreign failure.
    fn way_past(&self, tree: &Tree) -> Option<(i32, i32)> {
        let answers = match self.source.venue.scope.config.android.denies_permissions {
            true => &["permission_deny_button", "permission_deny_and_dont_ask_again_button"][..],
            false => &[
                "permission_allow_button",
                "permission_allow_foreground_only_button",
                "permission_allow_all_button",
                "permission_allow_one_time_button",
            ],
        };
        let button = answers.iter().chain(&["aerr_wait", "aerr_close"]).find_map(|id| tree.find(id));
        button.filter(|_| tree.package != self.package).map(|button| button.bounds.centre())
    }

    /// Stands for a screen that gives no dump, such as one that never rests. Its picture is all there is.
    fn drawn_whole(&self, package: &str) -> Tree {
        let rotation = u8::from(self.turn_back.is_some());
        let (right, bottom) = self.display(rotation).unwrap_or((1080, 1920));
        let bounds = Bounds { top: 0, left: 0, bottom, right };
        let canvas = Node { class: "SurfaceView".to_owned(), bounds, enabled: true, inside: 1..1, ..Node::default() };
        Tree { package: package.to_owned(), rotation, nodes: vec![canvas] }
    }

    pub fn display(&self, rotation: u8) -> Option<(i32, i32)> {
        self.handset.size.map(|(width, height)| if rotation % 2 == 1 { (height, width) } else { (width, height) })
    }
}
