//! One request to a provider, and the text and cost of its reply.

use std::sync::OnceLock;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatResponse, ContentPart, JsonSpec, ReasoningEffort, StopReason,
};
use genai::resolver::AuthData;
use genai::{ModelIden, ServiceTarget, webc};
use serde_json::{Value, json};
use throng_shared::campaign::is_loopback;
use throng_shared::model::{Api, Endpoint, Limits, NamedModel, Usage};
use throng_shared::text::root_cause;

use super::failure::Failure;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// What a provider may add to a prompt: roles, a chat template, words about the schema.
const FRAMING_TOKENS: u64 = 300;

pub struct Request<'a> {
    pub model: &'a NamedModel,
    pub endpoint: &'a Endpoint,
    pub purpose: &'a str,
    pub instructions: &'a str,
    pub data: String,
    pub images: &'a [Vec<u8>],
    pub schema: Value,
    pub limits: Limits,
}

/// It is given the address and the key of each call, and so reads neither from the environment.
#[derive(Default)]
pub struct Provider {
    /// For other hosts, and for loopback, which no proxy serves.
    clients: [OnceLock<Result<genai::Client, String>>; 2],
}

impl Request<'_> {
    fn texts(&self) -> [String; 3] {
        [self.instructions.to_owned(), self.data.clone(), self.schema.to_string()]
    }

    /// At four characters a token.
    pub fn text_tokens(&self) -> u64 {
        self.texts().iter().map(|text| text.chars().count() as u64).sum::<u64>().div_ceil(4)
    }

    /// For a call that the provider has not counted.
    pub fn likely(&self, reply: &str) -> Usage {
        self.usage(self.text_tokens(), reply.len().div_ceil(4) as u64)
    }

    /// No tokeniser makes more than one token of a byte.
    pub fn worst(&self) -> Usage {
        let bytes: u64 = self.texts().iter().map(|text| text.len() as u64).sum();
        self.usage(bytes + FRAMING_TOKENS, self.limits.reply_tokens.into())
    }

    fn usage(&self, text_tokens: u64, output_tokens: u64) -> Usage {
        let images = self.images.len() as u64;
        self.model.usage(text_tokens + images * self.limits.image_tokens, output_tokens, images)
    }

    fn target(&self) -> ServiceTarget {
        let Endpoint { api, url, key } = self.endpoint;
        let adapter = match api {
            Api::OpenAi => AdapterKind::OpenAI,
            Api::Anthropic => AdapterKind::Anthropic,
            Api::Gemini => AdapterKind::Gemini,
        };
        ServiceTarget {
            endpoint: genai::resolver::Endpoint::from_owned(url.as_str()),
            // The library insists on a key. Servers that need none ignore it.
            auth: AuthData::from_single(key.as_ref().map_or("none", |key| &key.0)),
            // It drops all up to the first `::`, which the name of a fine-tuned model holds.
            model: ModelIden::new(adapter, format!("throng::{}", self.model.name)),
        }
    }

    fn chat(&self) -> (ChatRequest, ChatOptions) {
        let images = self.images.iter();
        let parts: Vec<ContentPart> = images
            .map(|jpeg| ContentPart::from_binary_base64("image/jpeg", BASE64_STANDARD.encode(jpeg), None))
            .chain([ContentPart::from_text(&self.data)])
            .collect();
        (ChatRequest::new(vec![ChatMessage::user(parts)]).with_system(self.instructions), self.options())
    }

    fn options(&self) -> ChatOptions {
        let mut options = ChatOptions::default()
            .with_capture_raw_body(true)
            .with_normalize_reasoning_content(true)
            .with_response_format(JsonSpec::new(self.purpose, self.schema.clone()));
        // The library would read the end of a name such as `phi-medium` as an effort, and cut it off. These efforts
        // keep the name whole and are not sent.
        options.reasoning_effort = match (self.endpoint.api, ReasoningEffort::from_model_name(&self.model.name).0) {
            (Api::OpenAi, _) => Some(ReasoningEffort::Budget(0)),
            (Api::Anthropic, Some(_)) => Some(ReasoningEffort::Zero),
            _ => None,
        };
        // OpenAI's reasoning models refuse `max_tokens`, and the library knows only some of their names.
        let host = self.endpoint.url.host_str().unwrap_or_default();
        match self.endpoint.api == Api::OpenAi && throng_shared::pattern!(r"\.openai(\.azure)?\.com$").is_match(host) {
            true => options.with_extra_body(json!({"max_completion_tokens": self.limits.reply_tokens})),
            false => options.with_max_tokens(self.limits.reply_tokens),
        }
    }
}

impl Provider {
    /// The text of the reply, and what the call cost unless that cannot be known.
    pub async fn send(&self, request: &Request<'_>) -> (Result<String, Failure>, Option<Usage>) {
        let free = Some(request.model.usage(0, 0, 0));
        let is_local = is_loopback(&request.endpoint.url);
        let client = match self.clients[usize::from(is_local)].get_or_init(|| client(is_local)) {
            Ok(client) => client,
            Err(cause) => return (Err(Failure::Unreachable(cause.clone())), free),
        };
        let (chat, options) = request.chat();
        let exchange = client.exec_chat(request.target(), chat, Some(&options));
        let key = request.endpoint.key.as_ref();
        match tokio::time::timeout(Duration::from_millis(request.limits.timeout_ms), exchange).await {
            Ok(Ok(response)) => read(request, &response),
            Ok(Err(genai::Error::WebModelCall { webc_error, .. })) => match webc_error {
                webc::Error::ResponseFailedStatus { status, body, headers } => {
                    (Err(Failure::of_status(status.as_u16(), &headers, &body, key)), free)
                }
                webc::Error::Reqwest(error) => {
                    (Err(Failure::Unreachable(root_cause(&error))), free.filter(|_| error.is_connect()))
                }
                _ => (Err(Failure::Foreign), None),
            },
            Ok(Err(genai::Error::ChatResponseGeneration { response_body, .. })) => {
                (Err(without_text(&response_body, request)), None)
            }
            Ok(Err(_)) => (Err(Failure::Foreign), None),
            Err(_) => (Err(Failure::Silent), None),
        }
    }
}

/// It follows no redirect, so a key goes only where it was sent.
fn client(is_local: bool) -> Result<genai::Client, String> {
    let builder =
        reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_DEADLINE);
    let http = if is_local { builder.no_proxy() } else { builder }.build().map_err(|error| root_cause(&error))?;
    genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string())
}

fn read(request: &Request<'_>, response: &ChatResponse) -> (Result<String, Failure>, Option<Usage>) {
    let text = response.texts().concat();
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or(0);
    let (input, total) = (count(response.usage.prompt_tokens), count(response.usage.total_tokens));
    // Some providers count thinking in the total only.
    let output = count(response.usage.completion_tokens).max(total.saturating_sub(input));
    let usage =
        if input > 0 { request.model.usage(input, output, request.images.len() as u64) } else { request.likely(&text) };
    let reply = match response.stop_reason {
        Some(StopReason::MaxTokens(_)) => Err(Failure::Unusable("its reply was cut off at --model-reply-tokens")),
        Some(StopReason::ContentFilter(_)) => Err(Failure::Unusable("it refused")),
        _ if text.trim().is_empty() => {
            Err(without_text(response.captured_raw_body.as_ref().unwrap_or(&Value::Null), request))
        }
        _ => Ok(text),
    };
    (reply, Some(usage))
}

/// Why a reply with the status 200 has nothing to read.
fn without_text(body: &Value, request: &Request<'_>) -> Failure {
    let is_a_models =
        ["choices", "content", "candidates", "promptFeedback"].iter().any(|name| body.get(name).is_some());
    let otherwise = if is_a_models { Failure::Unusable("it refused or said nothing") } else { Failure::Foreign };
    Failure::within(body, request.endpoint.key.as_ref()).unwrap_or(otherwise)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reply_limit_has_the_name_that_the_host_takes() {
        let limit = |url: &str| {
            let (model, endpoint) = (
                NamedModel { name: "ft:o4-mini:team::7p4l".to_owned(), price: None },
                Endpoint { api: Api::OpenAi, url: url.parse().unwrap(), key: None },
            );
            let limits = Limits { reply_tokens: 9, ..Limits::default() };
            let (purpose, instructions, data, images, schema) = Default::default();
            let request =
                Request { model: &model, endpoint: &endpoint, purpose, instructions, data, images, schema, limits };
            (request.options().max_tokens, request.options().extra_body)
        };
        for url in ["https://api.openai.com/v1/", "https://team.openai.azure.com/openai/v1/"] {
            assert_eq!(limit(url), (None, Some(json!({"max_completion_tokens": 9}))));
        }
        assert_eq!(limit("http://localhost:11434/v1/"), (Some(9), None));
    }
}
