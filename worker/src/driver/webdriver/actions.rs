//! Gestures as WebDriver's action sequences, which are the same with and without BiDi.

use async_trait::async_trait;
use serde_json::{Value, json};
use throng_shared::trail::Upload;

use crate::driver::web::keys::{Chord, MODIFIERS};
use crate::driver::web::{Context, Gesture, Point};
use crate::driver::{DriverError, Result};

/// A context whose pages have the WebDriver modules of the page-side script.
#[async_trait]
pub trait Acts: Context {
    /// Takes the sequences of the input sources.
    async fn perform_actions(&self, tab: &str, sources: Value) -> Result<()>;

    async fn perform(&self, tab: &str, gestures: &[Gesture<'_>]) -> Result<()> {
        for gesture in gestures {
            let source = match *gesture {
                Gesture::Hover(at) => pointer("mouse", at, Vec::new()),
                Gesture::Click(at) => pointer("mouse", at, click(0)),
                Gesture::DoubleClick(at) => pointer("mouse", at, [click(0), click(0)].concat()),
                Gesture::RightClick(at) => pointer("mouse", at, click(2)),
                Gesture::Tap(at) => pointer("touch", at, click(0)),
                Gesture::Press(chord) => keys(chord)?,
                Gesture::Drag(from, to) => {
                    let mut held = click(0);
                    held.splice(1..1, [from.halfway_to(to), to, to].map(move_to));
                    pointer("mouse", from, held)
                }
                Gesture::Insert(text) => {
                    self.call(tab, "insert", json!([text])).await?;
                    continue;
                }
                Gesture::Scroll(at) => {
                    self.call(tab, "scrollAt", json!([at])).await?;
                    continue;
                }
            };
            match self.perform_actions(tab, json!([source])).await {
                // The input has closed or replaced the page before the page could acknowledge it.
                Err(DriverError::Refused(_, why)) if !why.contains("out of bounds") => break,
                other => other?,
            }
        }
        Ok(())
    }

    async fn attach_in_page(&self, tab: &str, widget: u32, file: &Upload) -> Result<()> {
        self.call(tab, "attach", json!([widget, file])).await.map(drop)
    }

    /// Tells the tab's present entry of its history from the others.
    async fn history_entry(&self, tab: &str) -> Result<Value> {
        self.call(tab, "historyEntry", json!([])).await
    }

    async fn call(&self, tab: &str, function: &str, arguments: Value) -> Result<Value> {
        self.evaluate(tab, &format!("__throng.{function}(...{arguments})")).await
    }
}

/// Older servers take only whole numbers.
fn move_to(at: Point) -> Value {
    json!({"type": "pointerMove", "x": at.x as i64, "y": at.y as i64, "duration": 0})
}

fn click(button: u8) -> Vec<Value> {
    ["pointerDown", "pointerUp"].map(|kind| json!({"type": kind, "button": button})).into()
}

fn pointer(kind: &str, start: Point, mut actions: Vec<Value>) -> Value {
    actions.insert(0, move_to(start));
    json!({"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions})
}

fn keys(chord: &str) -> Result<Value> {
    let chord = Chord::parse(chord);
    let sign = chord.named().map(|named| named.sign).or_else(|| chord.key.parse().ok());
    let sign = sign.ok_or_else(|| DriverError::Refused("a key", format!("there is no key {}", chord.key)))?;
    let held = MODIFIERS.iter().filter(|key| chord.holds(key)).map(|key| key.sign);
    let signs: Vec<char> = held.chain([sign]).collect();
    let strokes = signs.iter().map(|sign| ("keyDown", sign)).chain(signs.iter().rev().map(|sign| ("keyUp", sign)));
    let actions: Vec<Value> = strokes.map(|(kind, sign)| json!({"type": kind, "value": sign})).collect();
    Ok(json!({"type": "key", "id": "keyboard", "actions": actions}))
}
