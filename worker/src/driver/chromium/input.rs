//! Actions as real input events.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use throng_shared::character::Device;
use throng_shared::key::Key;
use throng_shared::trail::{Action, Upload};

use super::context::Context;
use super::tabs::Loading;
use crate::driver::{Act, DriverError, Outcome, Pace, Result};

type Command = (&'static str, Value);

/// The page's answer to a request to aim at a widget.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Aim {
    refused: Option<String>,
    pub x: f64,
    pub y: f64,
    #[serde(rename = "box")]
    pub bounds: [f64; 4],
    /// The key that completes the action.
    key: Option<String>,
    /// Whether the page had to do all of it.
    done: bool,
}

fn mouse(kind: &str, at: &Aim, button: &str, count: u8) -> Command {
    ("Input.dispatchMouseEvent", json!({"type": kind, "x": at.x, "y": at.y, "button": button, "clickCount": count}))
}

fn click(at: &Aim, button: &str, count: u8) -> [Command; 2] {
    [mouse("mousePressed", at, button, count), mouse("mouseReleased", at, button, count)]
}

/// `Enter`, `a` or `Control+z`.
pub fn press(chord: &str) -> [Command; 2] {
    let (held, key) = chord.rsplit_once('+').filter(|(_, key)| !key.is_empty()).unwrap_or(("", chord));
    let modifiers: u8 = [("Alt", 1), ("Control", 2), ("Meta", 4), ("Shift", 8)]
        .iter()
        .filter(|(name, _)| held.contains(name))
        .map(|(_, bit)| bit)
        .sum();
    let upper = key.to_ascii_uppercase();
    let (number, code, text) = match (key, upper.as_bytes()) {
        ("Backspace", _) => (8, key.to_owned(), ""),
        ("Tab", _) => (9, key.to_owned(), ""),
        ("Enter", _) => (13, key.to_owned(), "\r"),
        ("Escape", _) => (27, key.to_owned(), ""),
        ("Space", _) => (32, key.to_owned(), " "),
        ("PageDown", _) => (34, key.to_owned(), ""),
        ("ArrowLeft", _) => (37, key.to_owned(), ""),
        ("ArrowUp", _) => (38, key.to_owned(), ""),
        ("ArrowRight", _) => (39, key.to_owned(), ""),
        ("ArrowDown", _) => (40, key.to_owned(), ""),
        ("Delete", _) => (46, key.to_owned(), ""),
        (_, [letter @ b'A'..=b'Z']) => (*letter, format!("Key{upper}"), key),
        (_, [digit @ b'0'..=b'9']) => (*digit, format!("Digit{upper}"), key),
        (_, [_]) => (0, String::new(), key),
        _ => (0, key.to_owned(), ""),
    };
    let text = if modifiers & 7 == 0 { text } else { "" };
    let key = if key == "Space" { " " } else { key };
    ["keyDown", "keyUp"].map(|kind| {
        let event = json!({"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": number, "modifiers": modifiers, "text": text});
        ("Input.dispatchKeyEvent", event)
    })
}

/// The text goes in at once, and its last letter as a key for the apps that listen for keys.
fn typing(text: &str) -> Vec<Command> {
    let insert = |text: &str| ("Input.insertText", json!({"text": text}));
    match text.char_indices().last() {
        None => press("Backspace").into(),
        Some((0, last)) if last.is_ascii_alphanumeric() => press(text).into(),
        Some((at, last)) if last.is_ascii_alphanumeric() => {
            [insert(&text[..at])].into_iter().chain(press(&text[at..])).collect()
        }
        Some(_) => [insert(text)].into_iter().chain(press("End")).collect(),
    }
}

impl Context {
    pub async fn act(&self, act: &Act<'_>) -> Result<Outcome> {
        if self.outfit.has_only_keys()
            && let Some(key) = self.key_for(act).await?
        {
            self.evaluate::<()>("__throng.beginAction()").await?;
            return self.dispatch(press(key).into()).await.map(|()| Outcome::Done);
        }
        let commands = match (act.action, act.widget) {
            (Action::Open { url }, _) => return self.open(url).await,
            (Action::Back, _) => return self.back().await,
            (Action::Reload, _) => return self.navigate("Page.reload", json!({})).await.map(|_| Outcome::Done),
            (Action::Press { key }, None) => {
                self.evaluate::<()>("__throng.beginAction()").await?;
                press(key).into()
            }
            (Action::Scroll, widget) => {
                let at = match widget {
                    Some(widget) => self.aim("aim", widget, "").await?,
                    None => {
                        self.evaluate::<()>("__throng.beginAction()").await?;
                        let [x, y] = self.outfit.device.viewport().map(|side| f64::from(side / 2));
                        Aim { x, y, ..Aim::default() }
                    }
                };
                let wheel = json!({"type": "mouseWheel", "x": at.x, "y": at.y, "deltaX": 0, "deltaY": 100_000});
                // Scroll events are sent with the next frame.
                let frame = json!({"expression": "requestAnimationFrame(() => requestAnimationFrame(() => {}))"});
                self.dispatch(vec![("Input.dispatchMouseEvent", wheel)]).await?;
                vec![("Runtime.evaluate", frame)]
            }
            (_, None) => return Ok(Outcome::Refused("the step names no widget".to_owned())),
            (Action::Fill { text, .. }, Some(widget)) => match self.aim("prepareFill", widget, text).await?.done {
                true => Vec::new(),
                false => typing(text),
            },
            (Action::Select { option }, Some(widget)) => {
                self.aim("prepareSelect", widget, option).await?.key.iter().flat_map(|key| press(key)).collect()
            }
            (Action::Press { key }, Some(widget)) => {
                self.aim("focus", widget, "").await?;
                press(key).into()
            }
            (Action::Upload { file }, Some(widget)) => vec![self.upload(widget, file).await?],
            (action, Some(widget)) if self.outfit.device == Device::Phone => {
                return self.tap(action, widget).await.map(|()| Outcome::Done);
            }
            (action, Some(widget)) => self.pointing(action, widget, act.onto).await?,
        };
        self.dispatch(commands).await?;
        Ok(Outcome::Done)
    }

    async fn pointing(&self, action: &Action, widget: u32, onto: Option<u32>) -> Result<Vec<Command>> {
        let to = match onto {
            Some(onto) => Some(self.aim("aim", onto, "").await?),
            None => None,
        };
        let at = self.aim("aim", widget, "").await?;
        let mut commands = vec![mouse("mouseMoved", &at, "none", 0)];
        match (action, to) {
            (Action::Hover, _) => {}
            (Action::RightClick, _) => commands.extend(click(&at, "right", 1)),
            (Action::DoubleClick, _) => commands.extend([click(&at, "left", 1), click(&at, "left", 2)].concat()),
            (_, Some(to)) => {
                // Moves that are sent together are merged into one, which is no drag.
                let halfway = Aim { x: at.x.midpoint(to.x), y: at.y.midpoint(to.y), ..Aim::default() };
                commands.push(mouse("mousePressed", &at, "left", 1));
                for point in [&halfway, &to, &to] {
                    commands.push(mouse("mouseMoved", point, "left", 0));
                    self.dispatch(std::mem::take(&mut commands)).await?;
                }
                commands.push(mouse("mouseReleased", &to, "left", 1));
            }
            _ => commands.extend(click(&at, "left", 1)),
        }
        Ok(commands)
    }

    /// Sends the events together, since each would otherwise wait for a frame. A careful pace sends them one by one.
    pub async fn dispatch(&self, commands: Vec<Command>) -> Result<()> {
        let session = self.tab()?.session;
        let together = if self.pace == Pace::Hasty || commands.len() > 3 { commands.len().max(1) } else { 1 };
        for batch in commands.chunks(together) {
            let sent = batch
                .iter()
                .map(|(method, params)| self.browser.connection.call::<IgnoredAny>(&session, method, params.clone()));
            match self.watching(&session, futures::future::try_join_all(sent.collect::<Vec<_>>())).await {
                // The input has closed or replaced the page before the page could acknowledge it.
                Err(DriverError::Refused(..)) => break,
                other => drop(other?),
            }
        }
        Ok(())
    }

    pub async fn aim(&self, function: &str, widget: u32, text: &str) -> Result<Aim> {
        match self.evaluate(&format!("__throng.{function}({widget}, {})", json!(text))).await? {
            Aim { refused: Some(why), .. } => Err(DriverError::Refused("an action", why)),
            aim => Ok(aim),
        }
    }

    async fn upload(&self, widget: u32, file: &Upload) -> Result<Command> {
        let refused = |why: String| DriverError::Refused("an upload", why);
        let folder = self.browser.process.scratch().join(Key::of(&file.base64).to_string());
        let path = folder.join(std::path::Path::new(&file.name).file_name().unwrap_or_default());
        let content = BASE64_STANDARD.decode(&file.base64).map_err(|error| refused(error.to_string()))?;
        if !path.exists() {
            std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(&path, content))
                .map_err(|error| refused(error.to_string()))?;
        }
        let expression = format!("__throng.beginAction(), __throng.elementOf({widget})");
        let input: Value = self.ask("Runtime.evaluate", json!({"expression": expression})).await?;
        Ok(("DOM.setFileInputFiles", json!({"files": [path], "objectId": input["result"]["objectId"]})))
    }

    pub async fn open(&self, url: &str) -> Result<Outcome> {
        self.close_tabs(1).await;
        // An error page with an empty body counts as a failed load, but the reply is what matters.
        match self.navigate("Page.navigate", json!({"url": url})).await?["errorText"].as_str() {
            Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS") | None => {
                Ok(Outcome::Done)
            }
            Some(error) => Ok(Outcome::Refused(format!("the page did not load: {error}"))),
        }
    }

    async fn back(&self) -> Result<Outcome> {
        let history: Value = self.ask("Page.getNavigationHistory", json!({})).await?;
        let previous = history["currentIndex"]
            .as_u64()
            .and_then(|index| index.checked_sub(1))
            .map(|index| &history["entries"][index as usize]);
        let tabs = self.shared.state.lock().tabs.len();
        match previous.filter(|entry| entry["url"] != "about:blank") {
            Some(entry) => {
                self.evaluate::<Value>("globalThis.__throng?.beginAction()").await?;
                self.navigate("Page.navigateToHistoryEntry", json!({"entryId": entry["id"]})).await?;
            }
            None if tabs > 1 => self.close_tabs(tabs - 1).await,
            None => return Ok(Outcome::Refused("there is no earlier page".to_owned())),
        }
        Ok(Outcome::Done)
    }

    async fn navigate(&self, method: &'static str, params: Value) -> Result<Value> {
        self.shared.state.lock().tabs.last_mut().into_iter().for_each(|tab| tab.loading = Loading::Requested);
        self.ask(method, params).await
    }
}
