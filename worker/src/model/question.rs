//! What is asked, and the form that the reply must have.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use throng_shared::key::Key;

/// How many opening braces of a reply are tried as the start of its object.
const MAX_STARTS: usize = 16;

pub struct Question {
    /// One word of letters, under which the report counts the call and which names the reply's schema.
    pub purpose: &'static str,
    /// The system prompt. Nothing that the app shows belongs here.
    pub instructions: String,
    /// Sent as JSON, without secrets.
    pub data: Value,
    /// JPEG screenshots from `Session::picture`. With any, the vision model is asked; without that, they are dropped.
    pub images: Vec<Vec<u8>>,
    /// Questions with one key are asked once in a campaign, and share the answer.
    pub key: Option<Key>,
    /// Whether to wait for the answer while another agent is asking the same.
    pub waits_for_others: bool,
    /// How many widgets the screen has. A `widget` in the reply is held to their ids, where the provider can do that.
    pub widgets: Option<usize>,
    /// Whose cost it is. Without an agent, the question may use the part of the budget that is kept for replays.
    pub agent: Option<u32>,
}

impl Question {
    /// `instructions` is the text of a file in `prompts/`.
    pub fn new(purpose: &'static str, instructions: &str, data: Value) -> Self {
        let instructions = format!("{instructions}{}", include_str!("../../prompts/data.txt"));
        Self {
            purpose,
            instructions,
            data,
            images: Vec::new(),
            key: None,
            waits_for_others: true,
            widgets: None,
            agent: None,
        }
    }
}

/// A schema in the part of the language that every provider's structured output takes: no references, and no
/// bounds or formats on numbers, unless `widgets` is given.
pub fn schema_of<R: JsonSchema>(widgets: Option<usize>) -> Value {
    let bounded = RecursiveTransform(move |schema: &mut Schema| {
        if let Some((widget, count)) = schema.pointer_mut("/properties/widget").zip(widgets) {
            *widget = json!({"type": "integer", "minimum": 0, "maximum": count.saturating_sub(1)});
        }
    });
    let plain = RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["title", "format", "minimum", "maximum", "default"] {
            schema.remove(keyword);
        }
        if let Some(Value::Object(properties)) = schema.get("properties") {
            let names: Vec<String> = properties.keys().cloned().collect();
            schema.insert("required".to_owned(), names.into());
            schema.insert("additionalProperties".to_owned(), false.into());
        }
    });
    let settings = SchemaSettings::draft2020_12().with_transform(plain).with_transform(bounded).with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    settings.into_generator().into_root_schema_for::<R>().to_value()
}

/// A server that does not enforce the schema may put words or a code fence around the object. One whose template
/// opens the model's thinking leaves that in the reply, with only its closing tag.
pub fn read_reply<R: DeserializeOwned>(text: &str) -> Option<R> {
    let first_object = |text: &str| {
        let mut starts = text.match_indices('{').take(MAX_STARTS);
        starts.find_map(|(start, _)| R::deserialize(&mut serde_json::Deserializer::from_str(&text[start..])).ok())
    };
    let after_thinking = || first_object(text.split_once("</think>")?.1);
    serde_json::from_str(text)
        .ok()
        .filter(|_| text.starts_with('{'))
        .or_else(after_thinking)
        .or_else(|| first_object(text))
}

#[cfg(test)]
mod tests {
    use throng_fuzz::Fuzz;
    use throng_shared::trail::StepVerdict;

    use super::*;

    const REPLIES: [&str; 4] = [
        r#"{"achieved": true, "note": "</think> {x}"}"#,
        "For {it}:\n```json\n{\"achieved\": true, \"note\": \"</think> {x}\"}\n```",
        r#"Perhaps {"achieved": false, "note": ""}? No.</think>{"achieved": true, "note": "</think> {x}"}"#,
        r#"{"note": "</think> {x}", "achieved": true} I hope that helps."#,
    ];

    #[test]
    fn the_object_is_found_among_words_and_thoughts() {
        for reply in REPLIES {
            assert_eq!(read_reply(reply), Some(StepVerdict { achieved: true, note: "</think> {x}".to_owned() }));
        }
    }

    #[test]
    fn fuzz_a_reply_that_is_read_reads_the_same_when_it_is_written_again() {
        Fuzz::of(REPLIES).check(|reply| {
            let read = read_reply::<StepVerdict>(reply);
            assert_eq!(read_reply(&json!(read).to_string()), read);
            read.is_some()
        });
    }
}
