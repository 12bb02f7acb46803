//! Reads uncaught errors and console errors from the browser's events.

use serde::Deserialize;
use serde_json::Value;
use throng_shared::finding::StackFrame;
use throng_shared::pattern;
use throng_shared::text::clip;

use super::connection::parse;
use super::tabs::State;
use crate::driver::Event;

const MAX_FRAMES: usize = 12;
const MAX_MESSAGE: usize = 6000;
const MAX_REVOCABLE: usize = 32;
/// How the page-side script announces an uncaught error that the app's own handler has silenced.
const SWALLOWED: &str = r#""value":"throng:uncaught""#;

#[derive(Deserialize)]
struct ConsoleCall<'a> {
    #[serde(rename = "type")]
    level: &'a str,
}

pub fn read(name: &str, json: &str, state: &mut State) {
    let is_error =
        || serde_json::from_str(json).is_ok_and(|call: ConsoleCall<'_>| matches!(call.level, "error" | "assert"));
    match name {
        "exceptionThrown" => {
            let details = &parse::<Value>(json).unwrap_or_default()["exceptionDetails"];
            let event = exception(details);
            state.thrown.drain(..state.thrown.len().saturating_sub(MAX_REVOCABLE));
            state.thrown.extend(details["exceptionId"].as_u64().map(|id| (id, event.clone())));
            state.push(event);
        }
        "consoleAPICalled" if json.contains(SWALLOWED) => {
            let call: Value = parse(json).unwrap_or_default();
            state.push(exception(&serde_json::json!({"exception": call["args"][1]})));
        }
        "consoleAPICalled" if is_error() => state.push(console_error(&parse(json).unwrap_or_default())),
        // The page has handled a rejection after all.
        "exceptionRevoked" => {
            let id = parse::<Value>(json).unwrap_or_default()["exceptionId"].as_u64();
            if let Some((_, handled)) = state.thrown.iter().rfind(|(thrown, _)| Some(*thrown) == id)
                && let Some(event) = state.events.iter_mut().rfind(|event| *event == handled)
            {
                *event = Event::Surfaced;
            }
        }
        _ => {}
    }
}

fn exception(details: &Value) -> Event {
    let thrown = &details["exception"];
    let description = if thrown.is_null() { text(&details["text"]).to_owned() } else { describe(thrown) };
    let head = without_stack(&description);
    let (name, message) = match pattern!(r"(?s)^([A-Za-z_$][A-Za-z0-9_$]*)(?:: ?(.*))?$").captures(head) {
        Some(parts) if thrown["subtype"] == "error" => {
            (parts[1].to_owned(), parts.get(2).map_or("", |rest| rest.as_str()))
        }
        _ => ("Uncaught".to_owned(), head),
    };
    // The error's own stack says where it was made; the event's may only say where it was thrown again.
    let mut stack = printed_stack(&description);
    if stack.is_empty() {
        stack = reported_stack(details);
    }
    if stack.is_empty() && details["url"].is_string() {
        stack.push(frame(details));
    }
    Event::Exception { name, message: clip(message, MAX_MESSAGE), stack }
}

fn console_error(call: &Value) -> Event {
    let mut values = call["args"].as_array().into_iter().flatten().map(describe);
    let format = values.next().unwrap_or_default();
    let filled = pattern!("%[sdifoOc]").replace_all(&format, |directive: &regex::Captures<'_>| match values.next() {
        Some(_) if &directive[0] == "%c" => String::new(),
        value => value.unwrap_or_else(|| directive[0].to_owned()),
    });
    let line = std::iter::once(filled.into_owned()).chain(values).collect::<Vec<_>>().join(" ");
    Event::ConsoleError { text: clip(without_stack(&line), MAX_MESSAGE), stack: reported_stack(call) }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn describe(object: &Value) -> String {
    match (&object["value"], object["preview"]["properties"].as_array()) {
        (Value::String(value), _) => value.clone(),
        (_, Some(properties)) if object["subtype"].is_null() => {
            let pairs =
                properties.iter().map(|property| format!("{}: {}", text(&property["name"]), text(&property["value"])));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        (Value::Null, _) => {
            object["description"].as_str().or(object["subtype"].as_str()).unwrap_or("undefined").to_owned()
        }
        (value, _) => value.to_string(),
    }
}

fn without_stack(description: &str) -> &str {
    description.split("\n    at ").next().unwrap_or_default().trim()
}

fn printed_stack(description: &str) -> Vec<StackFrame> {
    let lines = pattern!(r"(?m)^    at (?:async )?(?:(.+?) \()?(https?://\S+):([0-9]+):([0-9]+)\)?$")
        .captures_iter(description);
    let read = |line: regex::Captures<'_>| StackFrame {
        function: line.get(1).map_or("", |name| name.as_str()).to_owned(),
        url: line[2].to_owned(),
        line: line[3].parse().unwrap_or_default(),
        column: line[4].parse().unwrap_or_default(),
    };
    lines.take(MAX_FRAMES).map(read).collect()
}

fn reported_stack(event: &Value) -> Vec<StackFrame> {
    let frames = event["stackTrace"]["callFrames"].as_array().into_iter().flatten().map(frame);
    frames.filter(|frame| frame.url.starts_with("http")).take(MAX_FRAMES).collect()
}

fn frame(place: &Value) -> StackFrame {
    let count = |name| place[name].as_u64().unwrap_or_default() as u32 + 1;
    let (function, url) = (text(&place["functionName"]).to_owned(), text(&place["url"]).to_owned());
    StackFrame { function, url, line: count("lineNumber"), column: count("columnNumber") }
}
