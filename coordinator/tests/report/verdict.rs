//! Agents' outcomes, what gates, and when a run proves nothing.

use throng_coordinator::report::{FailOn, Live, Verdict, wording};
use throng_shared::campaign::Plan;
use throng_shared::finding::Kind;
use throng_shared::key::Key;
use throng_shared::record::AgentState::{Failed, Finished, Running};
use throng_shared::record::*;
use throng_shared::report::Outcome;

use crate::records::*;

fn assert_inconclusive(records: Vec<Record>, reason: &str) {
    let report = report(records);
    assert_eq!(report.verdict.exit_code(), 3);
    assert!(report.reasons.iter().any(|given| given.contains(reason)), "{:?}", report.reasons);
}

fn alone(plan: Plan, tally: Tally) -> Vec<Record> {
    vec![started(plan), record(Progress { tally, ..progress(0, 0, Finished) }), ended(Ending::Completed)]
}

#[test]
fn each_agent_has_an_outcome() {
    let run = |ending: Option<Ending>| {
        let agents = [Finished, Failed("no browser".to_owned()), Running].into_iter().zip(0..);
        let agents = agents.map(|(state, agent)| record(progress(agent, 5, state)));
        report([started(plan(4))].into_iter().chain(agents).chain(ending.map(ended)))
    };
    let completed = run(Some(Ending::Completed));
    let outcomes: Vec<Outcome> = completed.agents.iter().map(|agent| agent.outcome).collect();
    assert_eq!(outcomes, [Outcome::Finished, Outcome::Failed, Outcome::Lost, Outcome::NotStarted]);
    assert_eq!(completed.verdict, Verdict::Inconclusive);
    assert_eq!(
        completed.reasons,
        ["1 of 4 agents failed: no browser.", "1 of 4 agents went missing.", "1 of 4 agents never started."]
    );
    assert_eq!(run(Some(Ending::Interrupted)).agents[2].outcome, Outcome::Interrupted);
    assert_eq!(run(None).agents[2].outcome, Outcome::Interrupted);
}

#[test]
fn an_agent_that_moved_sums_its_steps_and_counts_once() {
    let attempt = |agent, attempt, started_ms, at_ms, state| {
        record(Progress { attempt, started_ms, at_ms, ..progress(agent, 10, state) })
    };
    let ledger = ledger([
        started(plan(3)),
        attempt(0, 0, 0, 600, Running),
        attempt(0, 1, 400, 900, Finished),
        attempt(1, 0, 0, 500, Finished),
        attempt(2, 0, 500, 900, Running),
    ]);
    assert_eq!(ledger.live(), Live { running: 1, steps: 40, screens: 0, bugs: 0 });
    let report = ledger.report(&failing_on("medium"));
    assert_eq!((report.agents[0].steps, report.agents[0].outcome, report.peak_agents), (20, Outcome::Finished, 2));
}

#[test]
fn fail_on_chooses_what_gates() {
    let advisory = Advisory {
        rule: "label".to_owned(),
        impact: "serious".to_owned(),
        help: String::new(),
        help_url: String::new(),
        screen: Key(1),
        elements: Vec::new(),
    };
    let bugs =
        [Kind::Hang, Kind::Exception, Kind::Layout, Kind::ConsoleError].map(|kind| confirmed(&finding(kind, "x", 1)));
    let ledger = ledger(sound_run(bugs.concat().into_iter().chain([Record::Advisory(advisory)])));
    for (list, expected) in [
        ("medium", "11100"),
        ("critical", "10000"),
        ("High, console-error", "11010"),
        ("layout", "00100"),
        ("low", "11110"),
        ("advisories", "11101"),
        ("crash,advisories", "00001"),
        ("new", "11100"),
        ("never", "00000"),
    ] {
        let gate = failing_on(list);
        let report = ledger.report(&gate);
        let gates = report.bugs.iter().map(|bug| bug.gates).chain([report.advisories[0].gates]);
        assert_eq!(gates.map(|gates| if gates { '1' } else { '0' }).collect::<String>(), expected, "{list}");
        assert_eq!(report.verdict.exit_code(), u8::from(expected.contains('1')), "{list}");
        assert_eq!(gate.fail_on.to_string().parse::<FailOn>().unwrap(), gate.fail_on);
    }
}

#[test]
fn a_mistake_in_fail_on_is_refused() {
    for (list, complaint) in [("hihg", "\"hihg\" is nothing"), ("", "comma list"), ("never,high", "alone")] {
        assert!(list.parse::<FailOn>().unwrap_err().to_string().contains(complaint), "{list}");
    }
}

#[test]
fn a_bug_outweighs_a_refusal_but_not_a_failed_login() {
    let with = |notice| sound_run([sighted(0, &finding(Kind::Crash, "x", 1)), Record::Notice(notice)]);
    let refusal = Notice::Refused("the target is on another host".to_owned());
    assert_eq!(report(with(refusal.clone())).verdict, Verdict::Fail);
    assert_inconclusive(sound_run([Record::Notice(refusal)]), "another host");
    assert_inconclusive(
        with(Notice::LoginFailed { reason: "wrong password".to_owned(), screenshot: None }),
        "wrong password",
    );
}

#[test]
fn next_to_nothing_is_inconclusive_unless_it_was_asked_for() {
    let steps = |steps| Tally { steps, ..Tally::default() };
    assert_inconclusive(Vec::new(), "never started");
    assert_inconclusive(alone(plan(1), steps(2)), "2 steps in all");
    assert_inconclusive(alone(plan(1), steps(50)), "no control was used");
    assert_inconclusive(alone(Plan { steps: Some(2), ..plan(1) }, steps(1)), "1 step in all");
    assert_eq!(report(alone(Plan { steps: Some(2), ..plan(1) }, steps(2))).verdict, Verdict::Pass);
}

#[test]
fn mostly_blocked_submissions_are_inconclusive() {
    let blocked =
        |submissions_blocked| Tally { steps: 9, clicks: 9, submissions: 4, submissions_blocked, ..Tally::default() };
    assert_eq!(report(alone(plan(1), blocked(2))).verdict, Verdict::Pass);
    assert_inconclusive(alone(plan(1), blocked(3)), "--allow-origin");
}

#[test]
fn blocked_origins_idle_rules_and_back_offs_are_listed() {
    let notices = [
        Notice::Blocked { origin: "https://api.example".to_owned(), what: Blocked::Write },
        Notice::RuleMatched("exclude /admin*".to_owned()),
        Notice::BackedOff("429".to_owned()),
    ];
    let plan = Plan { rules: vec!["exclude /admin*".to_owned(), "exclude /typo".to_owned()], ..plan(1) };
    assert_eq!(
        wording::limits(&report(notices.map(Record::Notice).into_iter().chain([started(plan)]))),
        [
            "Blocked writes to https://api.example. To allow: --allow-origin https://api.example",
            "This rule matched nothing: exclude /typo",
            "The crowd slowed down: 429",
        ]
    );
}
