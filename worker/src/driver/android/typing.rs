//! Putting text into a field, exactly as it is or not at all.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::act::refused;
use super::adb::quote;
use super::app::App;
use crate::driver::{Outcome, Result};

/// An old device takes commands of 4096 bytes, and quoting twice makes up to 13 of one.
const PIECE: usize = 250;
const END: &str = "123";
const BACKSPACE: &str = "67";
const DELETE: &str = "112";
const DELETIONS: usize = 300;
/// Beyond this a value may take several lines, and the End key goes to the end of only one.
const ONE_LINE: usize = 25;
/// A keyboard app that types what it is sent. Throng uses it if it is installed.
const ADB_KEYBOARD: &str = "com.android.adbkeyboard/.AdbIME";
const KEYBOARD_START: Duration = Duration::from_millis(700);
/// The bits by which the fast server knows the parts of a selector: class, package and instance.
const SELECTOR: u32 = 0x10 | 0x8_0000 | 0x100_0000;

/// Text that the fast server was given for a field.
pub struct Typed {
    field: usize,
    before: String,
    text: String,
}

/// `input text` reads `%s` as a space and has no escape, so no piece holds both letters.
fn pieces(text: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for letter in text.chars() {
        match pieces.last_mut().filter(|last| last.len() < PIECE && !(letter == 's' && last.ends_with('%'))) {
            Some(last) => last.push(letter),
            None => pieces.push(letter.to_string()),
        }
    }
    pieces
}

impl App {
    pub async fn fill(&mut self, field: usize, (x, y): (i32, i32), text: &str) -> Result<Outcome> {
        let (class, before) = (self.tree.nodes[field].class.clone(), self.tree.nodes[field].text.clone());
        if self.set_text(field, &class, text).await? {
            self.since.typed = Some(Typed { field, before, text: text.to_owned() });
            return Ok(Outcome::Done);
        }
        let length = if before == self.tree.nodes[field].hint { 0 } else { before.chars().count() };
        let keys = if length > ONE_LINE || before.contains('\n') { &[BACKSPACE, DELETE][..] } else { &[BACKSPACE] };
        let deletions = keys.iter().flat_map(|key| std::iter::repeat_n(*key, length));
        let presses: Vec<&str> = (length > 0).then_some(END).into_iter().chain(deletions).collect();
        let clearing = presses.chunks(DELETIONS).map(|keys| format!("input keyevent {}", keys.join(" ")));
        let outcome = self.inputs(std::iter::once(format!("input tap {x} {y}")).chain(clearing).collect()).await?;
        if outcome != Outcome::Done || !text.is_ascii() && self.broadcast(text).await? {
            return Ok(outcome);
        }
        match self.inputs(pieces(text).iter().map(|piece| format!("input text {}", quote(piece))).collect()).await? {
            Outcome::Refused(_) if !text.is_ascii() => {
                refused("this device types only ASCII without u2.jar or ADBKeyBoard")
            }
            outcome => Ok(outcome),
        }
    }

    async fn set_text(&mut self, field: usize, class: &str, text: &str) -> Result<bool> {
        let instance = self.tree.nodes[..field].iter().filter(|node| node.class == class).count();
        let selector = json!({
            "mask": SELECTOR, "className": class, "packageName": self.package, "instance": instance,
            "childOrSibling": [], "childOrSiblingSelector": [],
        });
        self.call("setText", json!([selector, text])).await
    }

    /// Some fields, such as Flutter's, take text only while they have the focus. Says whether it typed again.
    pub async fn retype(&mut self) -> Result<bool> {
        let Some(Typed { field, before, text }) = self.since.typed.take() else { return Ok(false) };
        let is_idle = |node: &&super::tree::Node| node.is_field() && !node.focused && node.text == before;
        let Some(node) = self.tree.nodes.get(field).filter(is_idle).filter(|_| before.is_empty() && !text.is_empty())
        else {
            return Ok(false);
        };
        let (class, point) = (node.class.clone(), node.bounds.centre());
        self.tap(point).await?;
        self.set_text(field, &class, &text).await.map(|_| true)
    }

    async fn inputs(&mut self, scripts: Vec<String>) -> Result<Outcome> {
        for script in scripts {
            if let refusal @ Outcome::Refused(_) = self.input(&script).await? {
                return Ok(refusal);
            }
        }
        Ok(Outcome::Done)
    }

    /// Whether the keyboard app was there to type it.
    async fn broadcast(&mut self, text: &str) -> Result<bool> {
        let script = "settings get secure default_input_method; ime list -a -s";
        let keyboards = self.handset.shell("list its keyboards", script).await?.text();
        if !keyboards.contains(ADB_KEYBOARD) {
            return Ok(false);
        }
        let usual = keyboards.lines().next().unwrap_or_default();
        self.input(&format!("ime enable {ADB_KEYBOARD}; ime set {ADB_KEYBOARD}")).await?;
        tokio::time::sleep(KEYBOARD_START).await;
        let send = |piece: &String| format!("am broadcast -a ADB_INPUT_B64 --es msg {}", BASE64_STANDARD.encode(piece));
        let sent = self.inputs(pieces(text).iter().map(send).collect()).await;
        self.input(&format!("ime set {}", quote(usual))).await?;
        Ok(sent? == Outcome::Done)
    }
}
