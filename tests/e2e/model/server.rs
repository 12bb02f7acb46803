//! A simulated model: an OpenAI-compatible server on loopback that answers as a test tells it to.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::support::App;

const IMAGE_TOKENS: u64 = 800;

/// One request.
#[derive(Clone, Debug)]
pub struct Asked {
    /// `check` for the calls before a run.
    pub purpose: String,
    /// The user message.
    pub data: Value,
    pub images: usize,
    pub body: Value,
    pub at: Instant,
}

pub enum Reply {
    /// An object in the schema that was asked for.
    Json(Value),
    /// The fields of the assistant's message, and the reason why it ended.
    Message(Value, &'static str),
    Raw(Response),
    After(Duration, Box<Reply>),
}

pub struct Scripted {
    pub app: App,
    log: Arc<Mutex<Log>>,
}

#[derive(Default)]
struct Log {
    asked: Vec<Asked>,
    tokens: u64,
    open: u32,
    most_open: u32,
}

/// A request under way, until it is answered or its client gives up.
struct Open(Arc<Mutex<Log>>);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.lock().unwrap().open -= 1;
    }
}

impl Asked {
    fn of(body: Value) -> Self {
        let content = &body["messages"][1]["content"];
        let parts = content.as_array().map_or(&[][..], Vec::as_slice);
        let text = parts.iter().find_map(|part| part["text"].as_str()).or(content.as_str()).unwrap();
        Self {
            purpose: body["response_format"]["json_schema"]["name"].as_str().unwrap().to_owned(),
            data: serde_json::from_str(text).unwrap(),
            images: parts.iter().filter(|part| part["type"] == "image_url").count(),
            at: Instant::now(),
            body,
        }
    }

    /// The emptiest reply that fits the schema: false, nothing, and the first of any choice.
    pub fn blank(&self) -> Value {
        blank(&self.body["response_format"]["json_schema"]["schema"])
    }
}

fn blank(schema: &Value) -> Value {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => {
            schema["properties"].as_object().unwrap().iter().map(|(name, part)| (name.clone(), blank(part))).collect()
        }
        Some("array") => json!([]),
        Some("string") => json!(""),
        Some("boolean") => json!(false),
        Some("integer" | "number") => json!(0),
        _ => Value::Null,
    }
}

impl Scripted {
    /// Where `script` has nothing to say, the reply is blank.
    pub fn serve(script: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let (log, script) = (Arc::<Mutex<Log>>::default(), Arc::new(script));
        let shared = Arc::clone(&log);
        let answer = async move |Json(body): Json<Value>| {
            let asked = Asked::of(body);
            let mut reply = script(&asked).unwrap_or_else(|| Reply::Json(asked.blank()));
            let open = {
                let mut log = shared.lock().unwrap();
                log.asked.push(asked.clone());
                log.open += 1;
                log.most_open = log.most_open.max(log.open);
                Open(Arc::clone(&shared))
            };
            let (message, finish_reason) = loop {
                match reply {
                    Reply::Json(object) => break (json!({"content": object.to_string()}), "stop"),
                    Reply::Message(message, finish_reason) => break (message, finish_reason),
                    Reply::Raw(response) => return response,
                    Reply::After(delay, later) => {
                        tokio::time::sleep(delay).await;
                        reply = *later;
                    }
                }
            };
            let characters = asked.body["messages"][0].to_string().len() + asked.data.to_string().len();
            let input = characters as u64 / 4 + asked.images as u64 * IMAGE_TOKENS;
            let output = message.to_string().len() as u64 / 4;
            open.0.lock().unwrap().tokens += input + output;
            let usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});
            Json(json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}))
                .into_response()
        };
        Self { app: App::serve(Router::new().route("/v1/chat/completions", post(answer))), log }
    }

    /// The flags that name this model.
    pub fn flags(&self) -> String {
        format!("--model scripted --model-url {}/v1", self.app.origin)
    }

    /// The requests for one purpose, or all for "".
    pub fn asked(&self, purpose: &str) -> Vec<Asked> {
        self.log.lock().unwrap().asked.iter().filter(|asked| asked.purpose.starts_with(purpose)).cloned().collect()
    }

    /// The tokens that it has billed.
    pub fn tokens(&self) -> u64 {
        self.log.lock().unwrap().tokens
    }

    pub fn most_at_once(&self) -> u32 {
        self.log.lock().unwrap().most_open
    }
}

impl Reply {
    pub fn error(status: u16, retry_after: Option<&'static str>) -> Self {
        let body = Json(json!({"error": {"message": "scripted trouble", "type": "server_error"}}));
        let header = retry_after.map(|seconds| [("retry-after", seconds)]);
        Self::Raw((StatusCode::from_u16(status).unwrap(), header, body).into_response())
    }
}
