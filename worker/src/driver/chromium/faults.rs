//! Reads uncaught errors, and what the page-side script tells, from the browser's events.

use serde_json::Value;

use crate::driver::Event;
use crate::driver::web::State;
use crate::driver::web::connection::parse;
use crate::driver::web::faults::{self, PREFIX, Told};
use crate::driver::web::traffic::Traffic;

const MAX_REVOCABLE: usize = 32;

pub fn read(name: &str, json: &str, state: &mut State, traffic: &Traffic) {
    let event = || parse::<Value>(json).unwrap_or_default();
    match name {
        "exceptionThrown" => {
            let details = &event()["exceptionDetails"];
            let event = exception(details);
            state.thrown.drain(..state.thrown.len().saturating_sub(MAX_REVOCABLE));
            state.thrown.extend(details["exceptionId"].as_u64().map(|id| (id, event.clone())));
            state.push(event);
        }
        "consoleAPICalled" if json.contains(PREFIX) => {
            Told::in_call(&event()["args"]).into_iter().for_each(|told| told.apply(state, traffic));
        }
        "exceptionRevoked" => {
            let id = event()["exceptionId"].as_u64();
            if let Some((_, handled)) = state.thrown.iter().rfind(|(thrown, _)| Some(*thrown) == id).cloned() {
                state.revoke(&handled);
            }
        }
        _ => {}
    }
}

fn exception(details: &Value) -> Event {
    let thrown = &details["exception"];
    let description = if thrown.is_null() { text(&details["text"]).to_owned() } else { describe(thrown) };
    let named = faults::name_and_message(&description).filter(|_| thrown["subtype"] == "error");
    let (name, message) = named.unwrap_or(("Uncaught", &description));
    // The error's own stack says where it was made; the event's may only say where it was thrown again.
    let mut stack = faults::printed_stack(&description);
    if stack.is_empty() {
        stack = faults::reported_stack(details);
    }
    if stack.is_empty() && details["url"].is_string() {
        stack.push(faults::frame(details));
    }
    faults::exception(name, message, stack)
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
