//! The model client on its own, and the check before a run.

use std::time::Duration;

use serde_json::{Value, json};
use throng_shared::config::Secret;
use throng_shared::key::Key;
use throng_shared::model::*;
use throng_shared::trail::StepVerdict;
use throng_worker::model::{Model, Question, Unanswered};

use super::server::{Reply, Scripted};
use crate::fixture::said;
use crate::support::{App, throng};

pub const KEY: &str = "key-0123456789";

pub fn client(api: Api, base: &str, name: &str) -> Model {
    let named = NamedModel { name: name.to_owned(), price: None };
    let limits = Limits {
        tokens: None,
        microdollars: None,
        concurrency: 2,
        timeout_ms: 20_000,
        reply_tokens: 500,
        image_tokens: 1000,
    };
    let plan = ModelPlan {
        brain: BrainKind::Llm,
        text: named.clone(),
        vision: Some(named),
        limits,
        checked: Usage::default(),
    };
    let endpoint = Endpoint { api, url: base.parse().unwrap(), key: Some(Secret(KEY.to_owned())) };
    Model::alone(plan, ModelAccess { text: endpoint.clone(), vision: endpoint })
}

fn client_of(server: &Scripted) -> Model {
    client(Api::OpenAi, &format!("{}/v1/", server.app.origin), "phi-medium")
}

pub fn question(data: Value) -> Question {
    Question::new("test", "Judge.\n", data)
}

pub fn wait<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

#[test]
fn questions_keep_to_the_concurrency_and_one_key_is_asked_once() {
    let fenced = json!({"content": "```json\n{\"achieved\": true, \"note\": \"fine\"}\n```"});
    let server = Scripted::serve(move |_| {
        Some(Reply::After(Duration::from_millis(200), Box::new(Reply::Message(fenced.clone(), "stop"))))
    });
    let model = client_of(&server);
    let ask = |key| model.ask::<StepVerdict>(Question { key: Some(Key(key)), ..question(json!({"shown": KEY})) });
    let answers = wait(async { tokio::join!(ask(1), ask(1), ask(2), ask(3), ask(4)) });
    assert_eq!(answers.1, Ok(StepVerdict { achieved: true, note: "fine".to_owned() }));
    let asked = server.asked("test");
    assert_eq!((asked.len(), server.most_at_once(), model.spent().tokens()), (4, 2, server.tokens()));
    assert_eq!((&asked[0].data, asked[0].images), (&json!({"shown": "[redacted]"}), 0));
    assert_eq!((&asked[0].body["model"], asked[0].body.get("reasoning_effort")), (&json!("phi-medium"), None));
}

#[test]
fn retry_after_is_waited_out_and_a_long_one_is_gone_without() {
    let server = Scripted::serve(|asked| Some(Reply::error(429, Some(if asked.data == 1 { "1" } else { "3600" }))));
    let model = client_of(&server);
    assert!(matches!(wait(model.ask::<StepVerdict>(question(json!(1)))), Err(Unanswered::Failed(_))));
    let times: Vec<_> = server.asked("").iter().map(|asked| asked.at).collect();
    assert!(times.len() == 3 && times[1] - times[0] >= Duration::from_millis(990), "{times:?}");
    assert!(matches!(wait(client_of(&server).ask::<StepVerdict>(question(json!(2)))), Err(Unanswered::Unavailable(_))));
    assert_eq!(server.asked("").len(), 4);
}

#[test]
fn a_wrong_key_name_or_address_ends_the_command_before_the_app_is_touched() {
    let (app, folder) = (App::serve(axum::Router::new()), tempfile::tempdir().unwrap());
    let run = |flags: &str| {
        let mut command = throng(&folder);
        command.args(["run", &app.origin]).args(flags.split(' ')).env("OPENAI_API_KEY", "provider-key");
        let output = command.env_remove("THRONG_MODEL_KEY").env_remove("ANTHROPIC_API_KEY").output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{}", said(&output));
        said(&output)
    };
    for (status, advice) in [(401, "Put the key in THRONG_MODEL_KEY"), (404, "Check the model's name")] {
        let server = Scripted::serve(move |_| Some(Reply::error(status, None)));
        assert!(run(&server.flags()).contains(advice));
        assert_eq!(server.app.requests()[0].headers["authorization"], "Bearer none");
    }
    for reply in ["<!doctype html>", r#"{"status": "ok"}"#] {
        let other =
            App::serve(axum::Router::new().fallback(async move || ([("content-type", "application/json")], reply)));
        assert!(run(&format!("--model m --model-url {}", other.origin)).contains("the path of --model-url"));
    }
    assert!(run("--model llama3").contains("add --model-url"));
    assert!(run("--model claude-haiku-4-5").contains("export ANTHROPIC_API_KEY"));
    assert!(run("--brain llm").contains("add --model NAME"));
    assert!(run(&format!("--model m --model-url {} --model-cost 1", app.origin)).contains("add --model-price"));
    assert!(app.requests().is_empty());
}
