//! Limits and answers that hold across workers.

use std::time::Duration;

use super::operation;
use super::server::{Reply, Scripted};
use crate::background::{Background, report_in};
use crate::fixture::pages;
use crate::support::App;

#[test]
fn two_workers_share_the_budget_the_concurrency_and_the_answers_and_spend_only_the_clients_key() {
    let server = Scripted::serve(|asked| {
        let reply = if asked.purpose == "operation" { operation(asked, "hover", "Red", "") } else { asked.blank() };
        Some(Reply::After(Duration::from_millis(100), Box::new(Reply::Json(reply))))
    });
    let app = App::serve(pages("model"));
    let coordinator = Background::start("coordinator --listen 127.0.0.1:0", &[]);
    let address = coordinator.await_words("The coordinator is at ");
    let start =
        || Background::start(&format!("worker --coordinator {address} --slots 2"), &[("THRONG_MODEL_KEY", "own")]);
    let workers = [start(), start()];
    workers.iter().for_each(|worker| drop(worker.await_words("Working for")));

    let crowd = format!("--coordinator {address} --agents 4 --steps 12 --duration 200s --without heuristics --out run");
    let model = format!("{} --brain llm --no-images --model-tokens 11k --model-concurrency 2", server.flags());
    let key = [("THRONG_MODEL_KEY", "key-of-the-client")];
    let mut run = Background::start(&format!("run {}/lock.html {crowd} {model}", app.origin), &key);
    assert_eq!(run.exit_code(), Some(0), "{}", run.text());

    assert!(workers.iter().all(|worker| worker.text().contains("joining campaign")));
    assert!((5000..=11_000).contains(&server.tokens()) && server.most_at_once() <= 2, "{}", server.tokens());
    assert_eq!(server.asked("perceive").len(), 1);
    assert!(server.app.requests().iter().all(|seen| seen.headers["authorization"] == "Bearer key-of-the-client"));
    assert_eq!(report_in(&run.out())["model"]["outages"][0]["reason"], "the model's budget is spent");
    assert!(!std::fs::read_to_string(run.out().join("records.jsonl")).unwrap().contains("key-of"));
}
