//! What is asked, and the form that the reply must have.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use throng_shared::key::Key;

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

/// A server that does not enforce the schema may put words or a code fence around the object.
pub fn read_reply<R: DeserializeOwned>(text: &str) -> Option<R> {
    R::deserialize(&mut serde_json::Deserializer::from_str(&text[text.find('{')?..])).ok()
}
