//! Each provider's request, usage and error formats, as its documentation gives them, on a simulated server.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Value, json};
use throng_shared::model::{Api, Usage};
use throng_shared::trail::StepVerdict;
use throng_worker::model::{Question, Unanswered};

use super::client::{KEY, client, question, wait};
use crate::support::{App, Seen};

const ANSWER: &str = r#"{"achieved": true, "note": "fine"}"#;

struct Exchange {
    answer: Result<StepVerdict, Unanswered>,
    requests: Vec<Seen>,
    body: Value,
    spent: Usage,
    is_available: bool,
}

/// Asks one question with a picture of a server that always gives this reply.
fn exchange(api: Api, status: u16, reply: Value) -> Exchange {
    exchange_with("name", api, status, reply)
}

fn exchange_with(name: &str, api: Api, status: u16, reply: Value) -> Exchange {
    let body = Arc::<Mutex<Value>>::default();
    let kept = Arc::clone(&body);
    let server = App::serve(Router::new().fallback(async move |Json(request): Json<Value>| {
        *kept.lock().unwrap() = request;
        (StatusCode::from_u16(status).unwrap(), Json(reply))
    }));
    let model = client(api, &format!("{}/v1/", server.origin), name);
    let answer = wait(model.ask(Question { images: vec![b"jpeg".to_vec()], ..question(json!({"a": 1})) }));
    let body = body.lock().unwrap().clone();
    Exchange { answer, requests: server.requests(), body, spent: model.spent(), is_available: model.is_available(0) }
}

fn schema() -> Value {
    json!({
        "type": "object",
        "description": "What a model made of a step's outcome.",
        "properties": {
            "achieved": {"type": "boolean", "description": "Whether the step did what was intended."},
            "note": {"type": "string"},
        },
        "required": ["achieved", "note"],
        "additionalProperties": false,
    })
}

fn instructions() -> String {
    question(Value::Null).instructions
}

#[track_caller]
fn assert_answered(exchange: &Exchange, line: &str, header: &str, value: &str) {
    assert_eq!(exchange.answer, Ok(StepVerdict { achieved: true, note: "fine".to_owned() }));
    assert_eq!((exchange.spent.input_tokens, exchange.spent.output_tokens, exchange.spent.images), (120, 30, 1));
    let request = &exchange.requests[0];
    assert_eq!((request.line.as_str(), request.headers[header].to_str().unwrap()), (line, value));
}

#[test]
fn openai_chat_completions() {
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"});
    let details = json!({"reasoning_tokens": 20});
    let usage = json!({"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150, "completion_tokens_details": details});
    let exchange =
        exchange(Api::OpenAi, 200, json!({"object": "chat.completion", "choices": [choice], "usage": usage}));
    assert_answered(&exchange, "POST /v1/chat/completions", "authorization", &format!("Bearer {KEY}"));
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,anBlZw=="}});
    let expected = json!({
        "model": "name",
        "stream": false,
        "max_tokens": 500,
        "messages": [
            {"role": "system", "content": instructions()},
            {"role": "user", "content": [image, {"type": "text", "text": r#"{"a":1}"#}]},
        ],
        "response_format": {"type": "json_schema", "json_schema": {"name": "test", "strict": true, "schema": schema()}},
    });
    assert_eq!(exchange.body, expected);
}

#[test]
fn anthropic_messages() {
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 30});
    let content = json!([{"type": "text", "text": ANSWER}]);
    let reply =
        json!({"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn", "usage": usage});
    let exchange = exchange(Api::Anthropic, 200, reply);
    assert_answered(&exchange, "POST /v1/messages", "x-api-key", KEY);
    assert_eq!(exchange.requests[0].headers["anthropic-version"], "2023-06-01");
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": "anBlZw=="}});
    let expected = json!({
        "model": "name",
        "stream": false,
        "max_tokens": 500,
        "system": instructions(),
        "messages": [{"role": "user", "content": [image, {"type": "text", "text": r#"{"a":1}"#}]}],
        "output_config": {"format": {"type": "json_schema", "schema": schema()}},
    });
    assert_eq!(exchange.body, expected);
}

#[test]
fn gemini_generate_content() {
    let usage =
        json!({"promptTokenCount": 120, "candidatesTokenCount": 10, "thoughtsTokenCount": 20, "totalTokenCount": 150});
    let candidate = json!({"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"});
    let exchange = exchange(Api::Gemini, 200, json!({"candidates": [candidate], "usageMetadata": usage}));
    assert_answered(&exchange, "POST /v1/models/name:generateContent", "x-goog-api-key", KEY);
    let image = json!({"inline_data": {"mime_type": "image/jpeg", "data": "anBlZw=="}});
    let expected = json!({
        "systemInstruction": {"parts": [{"text": instructions()}]},
        "contents": [{"role": "user", "parts": [image, {"text": r#"{"a":1}"#}]}],
        "generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema(), "maxOutputTokens": 500},
    });
    assert_eq!(exchange.body, expected);
}

#[test]
fn errors_that_waiting_will_not_mend_end_the_asking_at_once() {
    let retry = json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "22s"});
    for (api, status, mut error) in [
        (Api::OpenAi, 401, json!({"type": "invalid_request_error", "code": "invalid_api_key"})),
        (Api::OpenAi, 429, json!({"type": "insufficient_quota", "code": "project_spend_limit_exceeded"})),
        (Api::Anthropic, 402, json!({"type": "billing_error"})),
        (Api::Gemini, 400, json!({"status": "INVALID_ARGUMENT", "details": [{"reason": "API_KEY_INVALID"}]})),
        (
            Api::Anthropic,
            429,
            json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
        ),
        (Api::Gemini, 429, json!({"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [retry]})),
    ] {
        error["message"] = format!("no, {KEY}").into();
        let exchange = exchange(api, status, json!({"error": error}));
        assert_eq!((exchange.requests.len(), exchange.is_available, exchange.spent.tokens()), (1, false, 0), "{error}");
        assert_eq!(
            exchange.answer.unwrap_err().to_string(),
            format!("the model's server answered {status} (no, [redacted])")
        );
    }
}

#[test]
fn overloads_and_refusals_are_tried_three_times() {
    let refusal = json!({"content": [], "stop_reason": "refusal", "usage": {"input_tokens": 9, "output_tokens": 0}});
    for (api, status, reply) in [
        (Api::Anthropic, 529, json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})),
        (Api::Anthropic, 200, refusal),
        (Api::OpenAi, 200, json!({"choices": []})),
        (Api::OpenAi, 200, json!({"error": {"code": 502, "message": "The provider behind the gateway failed"}})),
        (Api::Gemini, 200, json!({"promptFeedback": {"blockReason": "SAFETY"}})),
    ] {
        let exchange = exchange(api, status, reply);
        assert!(exchange.requests.len() == 3 && matches!(exchange.answer, Err(Unanswered::Failed(_))));
    }
}

#[test]
fn credit_that_has_run_out_is_known_by_its_words_and_within_a_200() {
    let limit =
        json!({"type": "invalid_request_error", "message": "You have reached your specified API usage limits."});
    for (api, status, error) in
        [(Api::Anthropic, 400, limit), (Api::OpenAi, 200, json!({"code": 402, "message": "no"}))]
    {
        let exchange = exchange(api, status, json!({"error": error}));
        assert_eq!((exchange.requests.len(), exchange.is_available), (1, false), "{error}");
    }
}

#[test]
fn a_name_is_sent_whole() {
    for (api, name) in [(Api::OpenAi, "ft:gpt-4.1:team::7p4l"), (Api::Anthropic, "qwen3-max")] {
        let body = exchange_with(name, api, 401, json!({})).body;
        assert_eq!((&body["model"], body.get("thinking")), (&json!(name), None));
    }
}
