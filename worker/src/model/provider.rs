//! One request to a provider, and what its reply or its error means.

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
use serde_json::Value;
use throng_shared::campaign::is_loopback;
use throng_shared::model::{Api, Endpoint, Limits, NamedModel, Usage};
use throng_shared::text::clip;

use super::book::{STRIKES, Setback};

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

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the model's server cannot be reached ({0})")]
    Unreachable(String),
    #[error("the model did not answer in time")]
    Silent,
    #[error("the model's server answered {status} ({message})")]
    Status { status: u16, message: String, retry_after_ms: u64, is_out_of_credit: bool },
    #[error("the model answered, but {0}")]
    Unusable(&'static str),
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
            model: ModelIden::new(adapter, self.model.name.as_str()),
        }
    }

    fn chat(&self) -> (ChatRequest, ChatOptions) {
        let images = self.images.iter();
        let parts: Vec<ContentPart> = images
            .map(|jpeg| ContentPart::from_binary_base64("image/jpeg", BASE64_STANDARD.encode(jpeg), None))
            .chain([ContentPart::from_text(&self.data)])
            .collect();
        let mut options = ChatOptions::default()
            .with_max_tokens(self.limits.reply_tokens)
            .with_normalize_reasoning_content(true)
            .with_response_format(JsonSpec::new(self.purpose, self.schema.clone()));
        // The library would read the end of a name such as `phi-medium` as an effort, and cut it off. An effort
        // that chat completions cannot express keeps the name whole and is not sent.
        if self.endpoint.api == Api::OpenAi {
            options = options.with_reasoning_effort(ReasoningEffort::Budget(0));
        }
        (ChatRequest::new(vec![ChatMessage::user(parts)]).with_system(self.instructions), options)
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
        match tokio::time::timeout(Duration::from_millis(request.limits.timeout_ms), exchange).await {
            Ok(Ok(response)) => read(request, &response),
            Ok(Err(genai::Error::WebModelCall { webc_error, .. })) => match webc_error {
                webc::Error::ResponseFailedStatus { status, body, headers } => {
                    let wait = headers.get("retry-after").and_then(|value| value.to_str().ok());
                    (Err(Failure::of_status(status.as_u16(), wait, &body, request.endpoint)), free)
                }
                webc::Error::Reqwest(error) => {
                    (Err(Failure::Unreachable(root_cause(&error))), free.filter(|_| error.is_connect()))
                }
                _ => (Err(Failure::Unusable("not in JSON")), None),
            },
            Ok(Err(_)) => (Err(Failure::Unusable("with no reply in it")), None),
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

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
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
        Some(StopReason::MaxTokens(_)) => Err("its reply was cut off at --model-reply-tokens"),
        Some(StopReason::ContentFilter(_)) => Err("it refused"),
        _ if text.trim().is_empty() => Err("it refused or said nothing"),
        _ => Ok(text),
    };
    (reply.map_err(Failure::Unusable), Some(usage))
}

impl Failure {
    fn of_status(status: u16, retry_after: Option<&str>, body: &str, endpoint: &Endpoint) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &json["error"];
        let message = [&error["message"], error, &json["message"]].into_iter().find_map(Value::as_str).unwrap_or(body);
        let message = endpoint.key.as_ref().map_or(message.to_owned(), |key| message.replace(&key.0, "[redacted]"));
        // Gemini says how long to wait in the body.
        let delay = error["details"].as_array().into_iter().flatten().find_map(|detail| detail["retryDelay"].as_str());
        // These come as a 429, but waiting does not help.
        let billing = throng_shared::pattern!("insufficient_quota|credit_balance|spend_limit|usage_limit");
        let codes = [&error["type"], &error["code"], &error["details"]["error_code"]];
        Self::Status {
            status,
            is_out_of_credit: status == 402
                || codes.into_iter().filter_map(Value::as_str).any(|code| billing.is_match(code))
                || message.contains("credit balance is too low"),
            message: clip(&message.split_whitespace().collect::<Vec<_>>().join(" "), 200),
            retry_after_ms: retry_after
                .or(delay.map(|delay| delay.trim_end_matches('s')))
                .and_then(wait_ms)
                .unwrap_or(0),
        }
    }

    /// Whether the server is busy or broken, and has nothing against the request.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Status { status: 408 | 409 | 429 | 500.., is_out_of_credit: false, .. })
    }

    pub fn is_worth_retrying(&self) -> bool {
        self.is_passing() || matches!(self, Self::Unreachable(_) | Self::Unusable(_))
    }

    pub fn setback(&self) -> Setback {
        let setback = Setback { reason: self.to_string(), strikes: 1, ..Setback::default() };
        match self {
            Self::Status { retry_after_ms, .. } if self.is_passing() => {
                Setback { pause_ms: Some(*retry_after_ms), ..setback }
            }
            Self::Status { status: 401, .. } | Self::Status { is_out_of_credit: true, .. } => {
                Setback { is_final: true, ..setback }
            }
            Self::Unreachable(_) => Setback { pause_ms: Some(0), ..setback },
            Self::Silent => Setback { strikes: STRIKES / 2, ..setback },
            _ => setback,
        }
    }
}

/// `Retry-After` holds seconds or a date.
fn wait_ms(value: &str) -> Option<u64> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some((date.as_millisecond() - jiff::Timestamp::now().as_millisecond()) as f64 / 1000.0)
    };
    value.trim().parse::<f64>().ok().or_else(until_date).map(|seconds| (seconds * 1000.0) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_a_date() {
        assert_eq!(["2", "0.5", "-1", "soon"].map(wait_ms), [Some(2000), Some(500), Some(0), None]);
        assert_eq!(wait_ms("Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        assert!(wait_ms("Fri, 31 Dec 2100 23:59:59 GMT") > Some(1_000_000));
    }
}
