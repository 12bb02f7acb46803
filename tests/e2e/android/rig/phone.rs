//! A simulated phone: what is on its screen, and what touches and keys do to that.

use std::collections::{BTreeMap, BTreeSet};

use super::{App, Effect, State, View};

const COMMANDS: &str = "am cmd dumpsys getprop ime input logcat monkey pm screencap settings uiautomator wm";

/// What lies over the app.
#[derive(Clone, PartialEq)]
pub enum Cover {
    Home,
    OtherApp,
    Permission(String),
}

#[derive(Default)]
pub struct Phone {
    pub app: Option<App>,
    pub commands: Vec<&'static str>,
    pub trusts_the_host: bool,
    pub is_physical: bool,
    pub is_installed: bool,
    pub has_adb_keyboard: bool,
    /// The next command that starts so never ends.
    pub hangs_on: Option<&'static str>,
    pub never_rests: bool,

    /// The screens under the current one, and that one. It is empty while the app is not running.
    pub(super) stack: Vec<String>,
    pub(super) cover: Option<Cover>,
    pub(super) values: BTreeMap<usize, String>,
    pub(super) focus: Option<usize>,
    pub(super) shows_keyboard: bool,
    pub(super) shows_toast: bool,
    pub(super) is_hung: bool,
    /// Where it starts, once somebody has signed in.
    pub(super) home: Option<String>,
    pub is_serving: bool,
    pub settings: BTreeMap<String, String>,
    pub log: String,

    pub visited: BTreeSet<String>,
    /// Every value that a field has held.
    pub typed: BTreeSet<String>,
    pub taps: usize,
    /// Taps on the home screen, on the keyboard or in another app.
    pub stray_taps: usize,
    pub history: Vec<String>,
    /// The script or the method of each round trip.
    pub trips: Vec<String>,
}

impl Phone {
    /// An emulator that cannot start u2.jar.
    pub fn with(app: App) -> Self {
        let settings = [
            ("accelerometer_rotation", "1"),
            ("user_rotation", "0"),
            ("default_input_method", "com.android.latin/.Ime"),
        ];
        Self {
            app: Some(app),
            commands: COMMANDS.split(' ').collect(),
            trusts_the_host: true,
            is_installed: true,
            settings: settings.map(|(key, value)| (key.to_owned(), value.to_owned())).into(),
            ..Self::default()
        }
    }

    pub fn fast(mut self) -> Self {
        self.commands.push("app_process");
        self
    }

    pub fn changed(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn has_run(&self, start: &str) -> bool {
        self.history.iter().any(|line| line.starts_with(start))
    }

    pub(super) fn app(&self) -> &App {
        self.app.as_ref().unwrap()
    }

    pub(super) fn is_in_front(&self) -> bool {
        self.cover.is_none() && !self.stack.is_empty()
    }

    /// The package and the screen that are in front.
    pub(super) fn front(&self) -> (String, State) {
        let other = |package: &str, views| (package.to_owned(), State::of("Main", views));
        let answer =
            |id: &str| View::new("Button", &format!("com.android.permissioncontroller:id/permission_{id}_button"), id);
        match (&self.cover, self.stack.last()) {
            (None, Some(state)) => (self.app().package.clone(), self.app().states[state].clone()),
            (Some(Cover::OtherApp), _) => other("com.android.dialer", vec![View::new("Button", "", "Call")]),
            (Some(Cover::Permission(_)), _) => {
                other("com.google.android.permissioncontroller", vec![answer("allow"), answer("deny")])
            }
            _ => other("com.android.launcher3", vec![View::new("Button", "", "Phone")]),
        }
    }

    pub(super) fn dump(&self) -> String {
        let (package, state) = self.front();
        let text_of = |index: usize| match self.values.get(&index).filter(|_| self.is_in_front()) {
            Some(value) if state.views[index].flags.contains(&"password") => "•".repeat(value.chars().count()),
            value => value.unwrap_or(&state.views[index].text).clone(),
        };
        let nodes = state.xml(&package, 0, &text_of);
        format!(
            "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"{}\">{nodes}</hierarchy>",
            self.settings["user_rotation"]
        )
    }

    pub(super) fn go(&mut self, state: String) {
        self.visited.insert(state.clone());
        self.stack.push(state);
        (self.cover, self.values, self.focus, self.shows_keyboard) = Default::default();
    }

    pub(super) fn launch(&mut self) {
        self.cover = None;
        if self.stack.is_empty() {
            self.go(self.home.clone().unwrap_or_else(|| self.app().first.clone()));
        }
    }

    pub(super) fn stop(&mut self) {
        (self.stack, self.cover, self.is_hung, self.shows_keyboard, self.focus) = Default::default();
    }

    pub(super) fn tap(&mut self, x: i64, y: i64) {
        let (views, is_on_keyboard) = (self.front().1.views, self.shows_keyboard && y > 1600);
        (self.taps, self.shows_toast) = (self.taps + 1, false);
        if let Some(Cover::Permission(state)) = self.cover.take_if(|cover| matches!(cover, Cover::Permission(_))) {
            if views[1].holds(x, y) {
                self.go(state);
            }
            return;
        }
        if !self.is_in_front() || is_on_keyboard {
            return self.stray_taps += 1;
        }
        if let Some(field) = views.iter().position(|view| view.is_field() && view.holds(x, y)) {
            (self.focus, self.shows_keyboard) = (Some(field), true);
        }
        match views.into_iter().rev().filter(|view| view.holds(x, y)).find_map(|view| view.effect) {
            Some(Effect::Go(state)) => self.go(state),
            Some(Effect::Crash(log)) => {
                self.log += &log;
                self.stop();
            }
            Some(Effect::Hang) => self.is_hung = true,
            Some(Effect::Leave) => self.cover = Some(Cover::OtherApp),
            Some(Effect::Ask(state)) => self.cover = Some(Cover::Permission(state)),
            Some(Effect::Accept(values, state)) if self.values.values().eq(&values) => {
                (self.home, self.stack) = (Some(state.clone()), Vec::new());
                self.go(state);
            }
            Some(Effect::Toast | Effect::Accept(..)) => self.shows_toast = true,
            None => {}
        }
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut String)) {
        if let Some(field) = self.focus.filter(|_| self.is_in_front()) {
            let value = self.values.entry(field).or_default();
            change(value);
            self.typed.insert(value.clone());
        }
    }

    pub(super) fn press(&mut self, key: &str) {
        match key.trim_start_matches("KEYCODE_") {
            // The system notices a hang only when input goes unanswered.
            _ if self.is_hung => {
                let line = |text: String| format!("01-02 03:04:05.678   500   600 E ActivityManager: {text}\n");
                let (package, state) = self.front();
                self.log += &line(format!("ANR in {package} ({package}/{})", state.activity));
                self.log += &line("Reason: Input dispatching timed out".to_owned());
            }
            "BACK" if self.shows_keyboard => self.shows_keyboard = false,
            "BACK" if self.cover.is_some() => drop(self.cover.take_if(|cover| *cover != Cover::Home)),
            "BACK" => {
                self.stack.pop();
                (self.values, self.focus) = Default::default();
            }
            "HOME" => self.cover = Some(Cover::Home),
            "67" => self.edit(|value| value.truncate(value.char_indices().last().map_or(0, |(at, _)| at))),
            _ => {}
        }
    }
}
