//! Agents with a model. The model is simulated here; `tests/slow/models` uses a real one.

mod client;
mod crowd;
mod hybrid;
mod llm;
mod providers;
pub mod server;

use serde_json::{Value, json};

use self::server::Asked;

/// An operation on the widget with this label, or on one that is not there.
fn operation(asked: &Asked, action: &str, label: &str, text: &str) -> Value {
    let widgets = asked.data.get("screen").unwrap_or(&asked.data)["widgets"].as_array().map_or(&[][..], Vec::as_slice);
    let id = widgets.iter().find(|widget| widget["label"] == label).map_or(json!(999), |widget| widget["id"].clone());
    json!({"action": action, "widget": id, "text": text})
}

/// The verdict of a model that objects to the till's total wherever it shows, each time in other words.
fn verdict_on_the_till(asked: &Asked) -> Value {
    let wording = asked.at.elapsed().as_nanos();
    match [&asked.data["text_new"], &asked.data["text_unchanged"]].iter().any(|text| text.to_string().contains(": 99"))
    {
        true => {
            let (observed, quote) =
                (format!("Tea is overcharged ({wording})"), ["99", "Total to pay"][wording as usize % 2]);
            json!({"observed": observed, "achieved": false, "bug": true, "expected": "3", "quote": quote})
        }
        false => json!({"observed": "It worked", "achieved": true, "bug": false, "expected": "", "quote": ""}),
    }
}
