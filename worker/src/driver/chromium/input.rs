//! Gestures as real input events.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::context::Isolated;
use crate::driver::web::keys::{Chord, MODIFIERS};
use crate::driver::web::{Gesture, Point};
use crate::driver::{DriverError, Pace, Result};

type Command = (&'static str, Value);

fn mouse(kind: &str, at: Point, button: &str, count: u8) -> Command {
    ("Input.dispatchMouseEvent", json!({"type": kind, "x": at.x, "y": at.y, "button": button, "clickCount": count}))
}

fn clicks(at: Point, button: &str, count: u8) -> Vec<Command> {
    let click = |count| ["mousePressed", "mouseReleased"].map(|kind| mouse(kind, at, button, count));
    [mouse("mouseMoved", at, "none", 0)].into_iter().chain((1..=count).flat_map(click)).collect()
}

fn press(chord: &str) -> [Command; 2] {
    let chord = Chord::parse(chord);
    let modifiers: u8 = MODIFIERS.iter().zip(0..).filter(|(key, _)| chord.holds(key)).map(|(_, bit)| 1 << bit).sum();
    let (key, upper) = (chord.key, chord.key.to_ascii_uppercase());
    let (number, code, text) = match (chord.named(), upper.as_bytes()) {
        (Some(named), _) => (named.number, key.to_owned(), named.text),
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

impl Isolated {
    pub async fn perform(&self, tab: &str, gestures: &[Gesture<'_>], pace: Pace) -> Result<()> {
        let mut commands = Vec::new();
        for gesture in gestures {
            match *gesture {
                Gesture::Hover(at) => commands.extend(clicks(at, "none", 0)),
                Gesture::Click(at) => commands.extend(clicks(at, "left", 1)),
                Gesture::DoubleClick(at) => commands.extend(clicks(at, "left", 2)),
                Gesture::RightClick(at) => commands.extend(clicks(at, "right", 1)),
                Gesture::Press(chord) => commands.extend(press(chord)),
                Gesture::Insert(text) => commands.push(("Input.insertText", json!({"text": text}))),
                Gesture::Tap(at) => {
                    let touch =
                        |kind, points| ("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
                    commands.extend([touch("touchStart", json!([at])), touch("touchEnd", json!([]))]);
                }
                Gesture::Drag(from, to) => {
                    commands.extend([mouse("mouseMoved", from, "none", 0), mouse("mousePressed", from, "left", 1)]);
                    // Moves that are sent together are merged into one, which is no drag.
                    for point in [from.halfway_to(to), to, to] {
                        commands.push(mouse("mouseMoved", point, "left", 0));
                        self.dispatch(tab, std::mem::take(&mut commands), pace).await?;
                    }
                    commands.push(mouse("mouseReleased", to, "left", 1));
                }
                Gesture::Scroll(at) => {
                    let wheel = json!({"type": "mouseWheel", "x": at.x, "y": at.y, "deltaX": 0, "deltaY": 100_000});
                    commands.push(("Input.dispatchMouseEvent", wheel));
                    self.dispatch(tab, std::mem::take(&mut commands), pace).await?;
                    // Scroll events are sent with the next frame.
                    let frame = json!({"expression": "requestAnimationFrame(() => requestAnimationFrame(() => {}))"});
                    commands.push(("Runtime.evaluate", frame));
                }
            }
        }
        self.dispatch(tab, commands, pace).await
    }

    /// Sends the events together, since each would otherwise wait for a frame. A careful pace sends them one by one.
    async fn dispatch(&self, tab: &str, commands: Vec<Command>, pace: Pace) -> Result<()> {
        let together = if pace == Pace::Hasty || commands.len() > 3 { commands.len().max(1) } else { 1 };
        for batch in commands.chunks(together) {
            let sent = batch.iter().map(|(method, params)| self.ask::<IgnoredAny>(tab, method, params.clone()));
            match futures::future::try_join_all(sent.collect::<Vec<_>>()).await {
                // The input has closed or replaced the page before the page could acknowledge it.
                Err(DriverError::Refused(..)) => break,
                other => drop(other?),
            }
        }
        Ok(())
    }
}
