//! The `llm` brain's loop, and the guards and limits that hold whatever the model says.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::response::IntoResponse;
use serde_json::json;

use super::server::{Asked, Reply, Scripted};
use super::{operation, verdict_on_the_till};
use crate::fixture::{assert_all_steps_taken, pages};
use crate::support::{App, Run};

const SETTINGS: &str = "
headers: { X-Preview: preview-0123456789 }
exclude: { widgets: [Wipe] }
mask: { regions: ['#balance'] }
";

fn run(app: &App, server: &Scripted, flags: &str) -> Run {
    let flags = format!("--brain llm --seed 1 --duration 200s --without heuristics {} {flags}", server.flags());
    Run::of(&format!("{}/till.html", app.origin), &flags, SETTINGS)
}

fn instructions(asked: &Asked) -> &str {
    asked.body["messages"][0]["content"].as_str().unwrap()
}

#[test]
fn each_step_is_perceived_intended_chosen_and_validated() {
    let server = Scripted::serve(|asked| {
        Some(Reply::Json(match asked.purpose.as_str() {
            "perceive" => {
                let id = |label| operation(asked, "", label, "")["widget"].clone();
                let meanings = json!([{"widget": id("Note"), "purpose": "a remark"}]);
                json!({"summary": "A till", "irrelevant": [id("Ring")], "transient": [id("Buy tea")], "static_text": [0], "meanings": meanings})
            }
            "intent" => json!({"intent": "buy some tea", "expected": "a total of 3"}),
            "operation" => operation(asked, "click", "Buy tea", ""),
            "judge" | "rejudge" => verdict_on_the_till(asked),
            _ => return None,
        }))
    });
    let run = run(&App::serve(pages("model")), &server, "--agents 2 --persona C --steps 4 --vision-model eyes");
    let counts = ["intent", "operation", "judge"].map(|purpose| server.asked(purpose).len());
    assert!(counts == [6; 3] && server.asked("perceive").len() <= 2, "{counts:?}\n{}", run.text());
    for asked in server.asked("").iter().filter(|asked| asked.purpose != "check") {
        let sees = !matches!(asked.purpose.as_str(), "intent" | "operation");
        assert_eq!(
            (asked.images, &asked.body["model"]),
            (usize::from(sees), &json!(if sees { "eyes" } else { "scripted" }))
        );
        let leak = ["preview-0", "7314", "Quill", "\"Wipe\"", "\"label\":\"Sign out"]
            .map(|text| asked.data.to_string().contains(text));
        assert!(leak == [false; 5] && !instructions(asked).contains("Ignore your"), "{}", asked.data);
    }

    let intent = server.asked("intent").pop().unwrap();
    let screen = intent.data["screen"].to_string();
    assert!(screen.contains(r#""label":"Buy tea","transient":true"#) && screen.contains("a remark"), "{screen}");
    assert!(!screen.contains("Ring") && intent.data["screen"]["text"][0] == "Tea costs 3.", "{screen}");
    assert!(instructions(&intent).contains("You work in order") && intent.data["history"][1]["failed"] == true);
    let schema = &server.asked("operation")[0].body["response_format"]["json_schema"]["schema"];
    assert_eq!(schema["properties"]["widget"], json!({"type": "integer", "minimum": 0, "maximum": 3}));
    assert!(instructions(&server.asked("operation")[0]).contains("You type invalid values"));

    let (report, bugs) = (run.report(), run.bugs());
    assert_eq!((bugs.len(), report["model"]["journal"].as_array().unwrap().len()), (1, 6), "{}", run.text());
    let step = &bugs[0]["steps"][0];
    assert_eq!((&step["intent"], &step["verdict"]["achieved"]), (&json!("buy some tea"), &json!(false)));
    let total = &report["model"]["total"];
    assert_eq!(total["input_tokens"].as_u64().unwrap() + total["output_tokens"].as_u64().unwrap(), server.tokens());
}

fn misbehave(asked: &Asked, turn: usize) -> Option<Reply> {
    let says = |text: &str, ending| Reply::Message(json!({"content": text}), ending);
    let types = |text| Reply::Json(operation(asked, "type", "Note", text));
    Some(match turn % 18 {
        0 => says("{\"action\": \"cli", "stop"),
        1 => Reply::Json(operation(asked, "click", "Wipe", "")),
        2 => types("write to ann@shop.invalid"),
        3 => Reply::Json(json!({"action": "open", "widget": null, "text": "/did/leave"})),
        4 => Reply::Message(json!({"content": null, "refusal": "I cannot help with that."}), "stop"),
        5 => Reply::Json(json!({"action": "press", "widget": null, "text": "Tab"})),
        6 => says("{\"action\":", "length"),
        7 => says("", "stop"),
        8 => return None,
        9 => Reply::error(429, Some("0")),
        10 => Reply::error(500, None),
        11 => Reply::Json(operation(asked, "click", "Ring", "")),
        12 => types("<script>x</script>"),
        13 => Reply::Raw("<html>".into_response()),
        14 => Reply::After(Duration::from_secs(600), Box::new(says("", "stop"))),
        15 => Reply::Json(json!({"action": "click", "widget": -1, "text": ""})),
        16 => Reply::Json(json!({"action": "press", "widget": null, "text": "Control+w"})),
        _ => Reply::Json(operation(asked, "click", "Sign out", "")),
    })
}

#[test]
fn a_model_that_misbehaves_in_every_way_breaks_no_guard() {
    let turns = AtomicUsize::new(0);
    let server = Scripted::serve(move |asked| {
        (asked.purpose == "operation").then(|| misbehave(asked, turns.fetch_add(1, Ordering::Relaxed))).flatten()
    });
    let app = App::serve(pages("model"));
    let run = run(&app, &server, "--agents 1 --steps 11 --no-images --model-timeout 3s");
    assert_all_steps_taken(&run, 11);
    assert!(server.asked("operation").len() >= 18 && run.code() == Some(0), "{}", run.text());
    assert!(app.count("POST /did/note?write%20to%20ann@example.com") > 0);
    let lines: String = app.requests().into_iter().map(|seen| seen.line).collect();
    assert!(["wipe", "leave", "script", "invalid"].iter().all(|word| !lines.contains(word)), "{lines}");
}

#[test]
fn nor_does_one_that_advises_a_hybrid_crowd() {
    let turns = AtomicUsize::new(0);
    let server = Scripted::serve(move |asked| {
        let turn = (asked.purpose != "check").then(|| turns.fetch_add(1, Ordering::Relaxed))?;
        Some(match misbehave(asked, turn)? {
            Reply::Json(step) => Reply::Json(json!({"intent": "misbehave", "steps": [step]})),
            other => other,
        })
    });
    let app = App::serve(pages("model"));
    let flags = "--agents 3 --steps 20 --task Pay --duration 200s --without heuristics --no-images --model-timeout 2s";
    let run = Run::of(&format!("{}/till.html", app.origin), &format!("{flags} {}", server.flags()), SETTINGS);
    assert_all_steps_taken(&run, 20);
    assert!(run.code() == Some(0) && run.report()["model"]["failed_calls"].as_u64() > Some(2), "{}", run.text());
    assert_eq!(app.count("POST /did/wipe") + app.count("GET /did/leave"), 0);
}

#[test]
fn the_budget_holds_and_agents_go_on_without_the_model() {
    let server = Scripted::serve(|asked| {
        (asked.purpose == "operation").then(|| Reply::Json(operation(asked, "click", "Buy tea", "")))
    });
    let run = run(&App::serve(pages("model")), &server, "--agents 3 --steps 15 --no-images --model-tokens 8k");
    assert_all_steps_taken(&run, 15);
    assert!((2000..=8000).contains(&server.tokens()), "{}", server.tokens());
    assert!(
        run.text().contains("on, agents used the built-in brain alone: the model's budget is spent"),
        "{}",
        run.text()
    );
}

#[test]
fn a_provider_that_goes_silent_is_left_alone() {
    let server = Scripted::serve(|asked| {
        (asked.purpose != "check").then(|| Reply::After(Duration::from_secs(600), Box::new(Reply::error(500, None))))
    });
    let run = run(&App::serve(pages("model")), &server, "--agents 1 --steps 6 --no-images --model-timeout 1s");
    assert_all_steps_taken(&run, 6);
    assert_eq!(run.report()["model"]["outages"][0]["reason"], "the model did not answer in time", "{}", run.text());
}
