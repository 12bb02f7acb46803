//! What a model cost, when agents went without it, and the bugs that only it asserts.

use throng_coordinator::report::{Verdict, render, wording};
use throng_shared::campaign::Plan;
use throng_shared::finding::Kind;
use throng_shared::key::Key;
use throng_shared::model::*;
use throng_shared::record::Record;
use throng_shared::trail::StepVerdict;

use crate::records::*;

fn priced() -> NamedModel {
    NamedModel { name: "m".to_owned(), price: Some(Price { input: 2_000_000, output: 10_000_000 }) }
}

fn run_with_a_model(more: impl IntoIterator<Item = Record>) -> Vec<Record> {
    let limits =
        Limits { tokens: None, microdollars: None, concurrency: 1, timeout_ms: 1, reply_tokens: 1, image_tokens: 1 };
    let checked = priced().usage(100, 0, 0);
    let model = Some(ModelPlan { brain: BrainKind::Llm, text: priced(), vision: None, limits, checked });
    let mut records = sound_run(more);
    records[0] = started(Plan { model, ..plan(3) });
    records
}

fn call(started_ms: u64, agent: Option<u32>, state: CallState, input: u64, output: u64) -> Record {
    let (id, usage) = (Key(started_ms), priced().usage(input, output, 0));
    Record::Model(ModelRecord::Call(Call { id, state, started_ms, agent, purpose: "judge".to_owned(), usage }))
}

fn outage(at_ms: u64, reason: &str) -> Record {
    Record::Model(ModelRecord::Outage(Outage { at_ms, reason: reason.to_owned() }))
}

#[test]
fn each_call_counts_once_as_it_ended_in_any_order() {
    let calls = [
        call(1, Some(0), CallState::Sent, 5000, 0),
        call(1, Some(0), CallState::Answered, 1000, 100),
        call(2, None, CallState::Answered, 400, 50),
    ];
    let records = run_with_a_model(calls.into_iter().chain(confirmed(&finding(Kind::Exception, "Boom", 1))));
    let forwards = report(records.clone());
    assert_eq!(forwards, report(records.iter().rev().chain(&records).cloned()));
    assert_eq!(
        wording::model_use(&forwards).unwrap(),
        "The llm brain made 3 calls to m: 1650 tokens ($0.0045), 550 tokens ($0.0015) for each agent, \
         1650 tokens ($0.0045) for each bug"
    );
    let spent: Vec<_> = forwards.agents.iter().map(|agent| agent.model.map(|spent| spent.input_tokens)).collect();
    assert_eq!(spent, [Some(1000), None, None]);
}

#[test]
fn an_outage_lasts_until_an_agent_is_answered_again() {
    let report = report(run_with_a_model([
        outage(2000, "the server failed"),
        outage(2100, "the server failed"),
        call(3000, Some(1), CallState::Failed, 0, 0),
        call(12_000, Some(1), CallState::Answered, 9, 9),
        outage(20_000, "the budget is spent"),
        call(21_000, None, CallState::Answered, 9, 9),
    ]));
    assert_eq!(
        wording::limits(&report),
        [
            "From 2.0 s to 12 s, agents used the built-in brain alone: the server failed.",
            "From 20 s on, agents used the built-in brain alone: the budget is spent."
        ]
    );
    assert_eq!(report.verdict, Verdict::Pass);
}

#[test]
fn a_model_judged_bug_needs_a_replay_and_gates_only_by_name() {
    let judged = finding(Kind::ModelJudged, "Wrong total", 1);
    assert!(report(run_with_a_model([sighted(0, &judged)])).bugs.is_empty());
    let ledger = ledger(run_with_a_model(confirmed(&judged)));
    let verdicts = ["medium", "low", "medium,model-judged"].map(|list| ledger.report(&failing_on(list)).verdict);
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Pass, Verdict::Fail]);
}

#[test]
fn one_step_is_one_bug_whichever_text_the_model_cites() {
    let (pay, add) = (finding(Kind::ModelJudged, "Pay", 1), finding(Kind::ModelJudged, "Add", 1));
    let findings = [narrowed(&pay, "Total"), narrowed(&pay, "Sum"), narrowed(&add, "Count")];
    assert_eq!(report(run_with_a_model(findings.iter().flat_map(confirmed))).bugs.len(), 2);
}

#[test]
fn the_page_shows_intents_and_verdicts_as_text() {
    let verdict = Some(StepVerdict { achieved: false, note: "<b>nothing</b>".to_owned() });
    let entry =
        JournalEntry { at_ms: 1, agent: 2, sentence: "Go back".to_owned(), intent: "leave".to_owned(), verdict };
    let records = [Record::Model(ModelRecord::Step(entry)), call(1, Some(2), CallState::Answered, 1000, 100)];
    let outputs = render(&report(run_with_a_model(records)));
    let page = &outputs.iter().find(|output| output.name == "report.html").unwrap().text;
    assert!(page.contains("Not as intended: &lt;b&gt;nothing") && page.contains("<td>$0.0030</td>"), "{page}");
}
