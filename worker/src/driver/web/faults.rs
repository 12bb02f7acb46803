//! Uncaught errors and console errors, as the page-side script tells of them and as engines print them.

use serde::Deserialize;
use serde_json::Value;
use throng_shared::finding::StackFrame;
use throng_shared::pattern;
use throng_shared::text::clip;

use super::State;
use super::traffic::{Outgoing, Resource, Traffic};
use crate::driver::Event;

const MAX_FRAMES: usize = 12;
const MAX_MESSAGE: usize = 6000;
/// The first argument of the console calls by which the page-side script speaks. The second is a [`Told`] as JSON.
pub const PREFIX: &str = "throng:";

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Told {
    Thrown(Thrown),
    /// A rejection has been handled after all.
    Handled(Thrown),
    Console {
        text: String,
        stack: String,
    },
    Surfaced,
    /// The page has held back a request that the protocol could not stop.
    Withheld {
        url: String,
        method: String,
        resource: Resource,
    },
    /// Where the protocol shows no requests. The status is 0 if there was no reply.
    Reply {
        url: String,
        method: String,
        resource: Resource,
        status: u16,
        body: String,
    },
}

#[derive(Deserialize)]
pub struct Thrown {
    name: String,
    message: String,
    stack: String,
}

impl Thrown {
    fn event(&self) -> Event {
        exception(&self.name, &self.message, printed_stack(&self.stack))
    }
}

impl Told {
    /// From the arguments of a console call, in either protocol.
    pub fn in_call(arguments: &Value) -> Option<Self> {
        serde_json::from_str(arguments[1]["value"].as_str().filter(|_| arguments[0]["value"] == PREFIX)?).ok()
    }

    pub fn apply(self, state: &mut State, traffic: &Traffic) {
        match self {
            Self::Thrown(thrown) => state.push(thrown.event()),
            Self::Handled(thrown) => state.revoke(&thrown.event()),
            Self::Console { text, stack } => state.push(Event::ConsoleError {
                text: clip(without_stack(&text), MAX_MESSAGE),
                stack: printed_stack(&stack),
            }),
            Self::Surfaced => state.push(Event::Surfaced),
            Self::Withheld { url, method, resource } => {
                traffic.judge(&Outgoing { url: &url, method: &method, resource }, Some(state));
            }
            Self::Reply { status: 0, .. } => state.push(Event::Dropped),
            Self::Reply { url, method, resource, status, body } => {
                let (request, position) = (Outgoing { url: &url, method: &method, resource }, state.events.len());
                traffic.note_sent(state, "", "", &request, String::new());
                traffic.note_reply(state, "", "", status, None);
                state.requests.remove("");
                if let Some(Event::Reply(reply)) = state.events.get_mut(position) {
                    reply.exchange.body = body;
                }
            }
        }
    }
}

pub fn exception(name: &str, message: &str, mut stack: Vec<StackFrame>) -> Event {
    stack.truncate(MAX_FRAMES);
    Event::Exception { name: name.to_owned(), message: clip(without_stack(message), MAX_MESSAGE), stack }
}

/// The name and the message of an error that is printed as `TypeError: x is not a function`.
pub fn name_and_message(printed: &str) -> Option<(&str, &str)> {
    let parts = pattern!(r"(?s)^([A-Za-z_$][A-Za-z0-9_$]*)(?:: ?(.*))?$").captures(without_stack(printed))?;
    Some((parts.get(1)?.as_str(), parts.get(2).map_or("", |rest| rest.as_str())))
}

fn without_stack(text: &str) -> &str {
    pattern!(r"\n(    at |[^\n@]*@https?://\S+:[0-9]+:[0-9]+)").split(text).next().unwrap_or_default().trim()
}

/// Reads V8's `at name (url:1:2)`, and the `name@url:1:2` of SpiderMonkey and JavaScriptCore.
pub fn printed_stack(printed: &str) -> Vec<StackFrame> {
    let frames = printed.lines().map_while(|line| {
        if line.starts_with("    at ") {
            let v8 = pattern!(r"^    at (?:async )?(?:(.+?) \()?(https?://\S+):([0-9]+):([0-9]+)\)?$");
            return Some(v8.captures(line));
        }
        // SpiderMonkey goes on to whatever scheduled a callback. V8 follows only `await`.
        let is_scheduler =
            line.split_once('@').is_some_and(|(name, _)| name.contains('*') && !name.starts_with("async*"));
        (!is_scheduler).then(|| pattern!(r"^(?:async\*)?([^@]*)@(https?://\S+):([0-9]+):([0-9]+)$").captures(line))
    });
    let read = |line: regex::Captures<'_>| StackFrame {
        function: own_name(line.get(1).map_or("", |name| name.as_str())).to_owned(),
        url: line[2].to_owned(),
        line: line[3].parse().unwrap_or_default(),
        column: line[4].parse().unwrap_or_default(),
    };
    frames.flatten().take(MAX_FRAMES).map(read).collect()
}

/// SpiderMonkey names a function after those around it, as `outer/inner`, and one with no name `outer/<`.
fn own_name(name: &str) -> &str {
    name.rsplit('/').next().filter(|name| !name.ends_with('<')).unwrap_or_default()
}

/// The frames in the `stackTrace` of an event, in either protocol.
pub fn reported_stack(event: &Value) -> Vec<StackFrame> {
    let frames = event["stackTrace"]["callFrames"].as_array().into_iter().flatten().map(frame);
    frames.filter(|frame| frame.url.starts_with("http")).collect()
}

pub fn frame(place: &Value) -> StackFrame {
    let count = |name| place[name].as_u64().unwrap_or_default() as u32 + 1;
    let text = |name| place[name].as_str().unwrap_or_default();
    let (function, url) = (own_name(text("functionName")).to_owned(), text("url").to_owned());
    StackFrame { function, url, line: count("lineNumber"), column: count("columnNumber") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_engines_print_one_stack() {
        let v8 = "TypeError: x\n    at total (http://h/@app/a.js:3:9)\n    at Array.map (<anonymous>)\n    at http://h/a.js:7:1\n    at async show (http://h/b.js:2:5)";
        let gecko = "view/total@http://h/@app/a.js:3:2\nview/<@http://h/a.js:7:4\nasync*show@http://h/b.js:2:1\nEventListener.handleEvent*start@http://h/c.js:1:1\n@http://h/c.js:9:1\n";
        let read = |text| -> Vec<_> {
            printed_stack(text).into_iter().map(|frame| (frame.function, frame.url, frame.line)).collect()
        };
        assert_eq!(read(v8).len(), 3);
        assert_eq!(read(v8), read(gecko));
    }

    #[test]
    fn fuzz_every_frame_comes_from_one_line_of_the_stack() {
        let v8 = "TypeError: x\n    at total (http://h/a.js:3:9)\n    at async http://h/b.js:2:5";
        throng_fuzz::Fuzz::of([v8, "view/total@http://h/@app/a.js:3:2\nasync*show@https://h/b.js:2:1\n"]).check(
            |text| {
                let stack = printed_stack(text);
                let is_there = |frame: &StackFrame| {
                    text.lines().any(|line| line.contains(&frame.url) && line.contains(&frame.function))
                };
                assert!(stack.len() <= MAX_FRAMES && stack.iter().all(is_there) && text.contains(without_stack(text)));
                !stack.is_empty()
            },
        );
    }
}
