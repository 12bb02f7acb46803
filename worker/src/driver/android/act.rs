//! Actions as touches, keys and intents.

use std::time::Duration;

use serde_json::json;
use throng_shared::trail::Action;

use super::adb::quote;
use super::app::App;
use super::handset::LAUNCHER;
use super::windows::Windows;
use crate::driver::{Act, Outcome, Pace, Result};
use crate::vision::Bounds;

const LONG_PRESS_MS: u32 = 900;
const SWIPE_MS: u32 = 300;
/// How long the app gets to begin its answer, before the fast server waits for it to come to rest.
const REACTION: Duration = Duration::from_millis(80);
/// How long a toast takes to appear, and the app to be stopped once it is out of sight.
const MOMENT: Duration = Duration::from_millis(400);

pub fn refused(why: impl Into<String>) -> Result<Outcome> {
    Ok(Outcome::Refused(why.into()))
}

fn key_code(key: &str) -> Option<&'static str> {
    Some(match key {
        "Enter" => "ENTER",
        "Tab" => "TAB",
        "Escape" => "ESCAPE",
        "Space" => "SPACE",
        "Backspace" => "DEL",
        "ArrowUp" => "DPAD_UP",
        "ArrowDown" => "DPAD_DOWN",
        "ArrowLeft" => "DPAD_LEFT",
        "ArrowRight" => "DPAD_RIGHT",
        _ => return None,
    })
}

/// Between two points, each given in tenths of the bounds. It keeps off the edges, where the system's gestures start.
fn swipe(bounds: Bounds, points: [(i32, i32); 2]) -> String {
    let [(x, y), (to_x, to_y)] =
        points.map(|(x, y)| (bounds.left + bounds.width() * x / 10, bounds.top + bounds.height() * y / 10));
    format!("input swipe {x} {y} {to_x} {to_y} {SWIPE_MS}")
}

impl App {
    pub async fn act(&mut self, act: &Act<'_>) -> Result<Outcome> {
        match act.action {
            Action::Open { url } => return self.open(url).await,
            _ if self.tree.nodes.is_empty() => return refused("the app is not in front"),
            _ => {}
        }
        let Some(widget) = act.widget else { return self.act_on_screen(act.action).await };
        let Some(bounds) = self.bounds_of(widget) else { return refused("it has gone") };
        let node = self.tree.nodes.get(widget as usize);
        let aim = if node.is_some() { self.tree.aim(widget as usize) } else { Some(bounds.centre()) };
        match (act.action, aim) {
            (Action::Scroll, _) => self.input(&swipe(bounds, [(5, 8), (5, 2)])).await,
            (Action::Swipe { back }, _) => {
                self.input(&swipe(bounds, if *back { [(2, 5), (8, 5)] } else { [(8, 5), (2, 5)] })).await
            }
            (_, None) => refused("other controls cover it"),
            (Action::Check { on }, _) if node.is_some_and(|node| node.checked == *on) => Ok(Outcome::Done),
            (Action::Click | Action::Check { .. }, Some(point)) => {
                let outcome = self.tap(point).await?;
                // A toast may be the whole answer, and be gone by the end of a slow dump.
                if self.pace == Pace::Careful && self.handset.fast.is_none() {
                    tokio::time::sleep(MOMENT).await;
                    let windows = self.handset.shell("list its windows", "dumpsys window windows").await?;
                    self.since.reacted |= Windows::parse(&windows.text()).toast;
                }
                Ok(outcome)
            }
            (Action::DoubleClick, _) => refused("the second tap could land in another app"),
            (Action::LongPress, Some((x, y))) => {
                self.input(&format!("input swipe {x} {y} {x} {y} {LONG_PRESS_MS}")).await
            }
            (Action::Fill { text, .. }, Some(point)) if node.is_some_and(|node| node.is_field()) => {
                self.fill(widget as usize, point, text).await
            }
            // A tap would work any other widget, and not just focus it.
            (Action::Press { key }, Some((x, y))) if node.is_some_and(|node| node.is_field()) => match key_code(key) {
                Some(code) => self.input(&format!("input tap {x} {y} && input keyevent KEYCODE_{code}")).await,
                None => refused("a handset has no such key"),
            },
            _ => refused("a finger cannot do that"),
        }
    }

    async fn act_on_screen(&mut self, action: &Action) -> Result<Outcome> {
        match action {
            Action::Back => {
                self.since.went_back = true;
                self.back().await
            }
            Action::Press { key } => match key_code(key) {
                Some(code) => self.input(&format!("input keyevent KEYCODE_{code}")).await,
                None => refused("a handset has no such key"),
            },
            Action::Scroll => self.input(&swipe(self.tree.bounds(), [(5, 7), (5, 3)])).await,
            Action::Rotate => self.rotate().await,
            Action::Reload => {
                self.handset.shell("stop the app", &format!("am force-stop {}", quote(&self.package))).await?;
                self.launch().await
            }
            Action::Resume => {
                self.input("input keyevent KEYCODE_HOME").await?;
                tokio::time::sleep(MOMENT).await;
                self.launch().await
            }
            _ => refused("the step names no widget"),
        }
    }

    pub fn bounds_of(&self, widget: u32) -> Option<Bounds> {
        let drawn = || Some(self.drawn.get((widget as usize).checked_sub(self.tree.nodes.len())?)?.1);
        self.tree.nodes.get(widget as usize).map(|node| node.bounds).or_else(drawn)
    }

    pub async fn tap(&mut self, (x, y): (i32, i32)) -> Result<Outcome> {
        match self.call("click", json!([x, y])).await? {
            true => Ok(Outcome::Done),
            false => self.input(&format!("input tap {x} {y}")).await,
        }
    }

    pub async fn back(&mut self) -> Result<Outcome> {
        self.input("input keyevent KEYCODE_BACK").await
    }

    /// Whether the fast server has done it. If the server is lost on the way, nobody knows, and that is an error.
    pub async fn call(&mut self, method: &str, params: serde_json::Value) -> Result<bool> {
        let Some(fast) = &self.handset.fast else { return Ok(false) };
        match fast.call(method, params).await {
            Ok(answer) => {
                tokio::time::sleep(REACTION).await;
                Ok(answer.is_ok_and(|result| result != false))
            }
            Err(error) => {
                self.handset.fast = None;
                Err(self.handset.link.failure("take input", error))
            }
        }
    }

    pub async fn input(&mut self, script: &str) -> Result<Outcome> {
        match self.handset.shell("take input", script).await?.complaint() {
            Some(why) if why.contains("INJECT_EVENTS") => {
                let advice =
                    "it forbids simulated input; turn on “USB debugging (Security settings)” in its developer options";
                Err(self.handset.link.failure("take input", advice))
            }
            Some(why) => refused(why),
            None => Ok(Outcome::Done),
        }
    }

    /// The app's own address starts it, unless it is in front already. Any other is a deep link.
    async fn open(&mut self, url: &str) -> Result<Outcome> {
        if url.starts_with("android:") {
            return if self.tree.nodes.is_empty() { self.launch().await } else { Ok(Outcome::Done) };
        }
        self.since.launched = true;
        let script = format!("am start -a android.intent.action.VIEW -d {} {}", quote(url), quote(&self.package));
        self.handset.shell("open a link", &script).await?.complaint().map_or(Ok(Outcome::Done), refused)
    }

    /// Starts the app as its icon does, which resumes it if it is running.
    pub async fn launch(&mut self) -> Result<Outcome> {
        self.since.launched = true;
        let package = quote(&self.package);
        let script = match &self.handset.launcher {
            Some(activity) => format!("am start {LAUNCHER} -n {}", quote(activity)),
            // Before Android 7 only monkey can find the activity, and it turns auto-rotation on.
            None => format!(
                "auto=$(settings get system accelerometer_rotation 2>/dev/null); \
                monkey -p {package} -c android.intent.category.LAUNCHER 1 2>/dev/null || am start {LAUNCHER} {package}; \
                if [ \"$auto\" = 0 ]; then settings put system accelerometer_rotation 0; fi"
            ),
        };
        match self.handset.shell("start the app", &script).await?.complaint() {
            Some(why) => Err(self.handset.link.failure(&format!("start {}", self.package), why)),
            None => Ok(Outcome::Done),
        }
    }

    async fn rotate(&mut self) -> Result<Outcome> {
        let from = self.tree.rotation;
        self.since.turned_from = Some(from);
        if let Some(turn_back) = self.turn_back.clone() {
            let outcome = self.input(&turn_back).await?;
            self.turn_back = None;
            return Ok(outcome);
        }
        let turn =
            |to| format!("settings put system accelerometer_rotation 0 && settings put system user_rotation {to}");
        let script = format!("settings get system accelerometer_rotation && {}", turn(u8::from(from == 0)));
        let answer = self.handset.shell("rotate", &script).await?;
        if let Some(why) = answer.complaint() {
            return refused(why);
        }
        let auto = u8::from(answer.text().trim() == "1");
        self.turn_back = Some(format!("{} && settings put system accelerometer_rotation {auto}", turn(from)));
        Ok(Outcome::Done)
    }
}
