//! The triage file: reading it, changing it, and what its decisions do to the gate.

use throng_coordinator::report::Gate;
use throng_shared::finding::Kind;
use throng_shared::signature::BugId;
use throng_shared::triage::{self, Decision, Ruling, Triage};

use crate::records::*;

const BY_HAND: &str = "\u{feff}# Reviewed on Mondays\r\nVersion: 1\r\n\r\nBugs:\r\n    # Ask Ana\r\n    \
    0012345678:  # the slow one\r\n        Decision: Not a bug\r\n\r\n        Reason: |\r\n          By design\r\n\
    \r\n    12345E6789: { decision: DUPLICATE, of: 0012345678, reason: Same page }\r\n# The end\r\n";

fn id(text: &str) -> BugId {
    text.to_owned().try_into().unwrap()
}

fn accepted(reason: &str) -> Decision {
    Decision { ruling: Ruling::Accepted, reason: reason.to_owned(), route: None }
}

#[test]
fn a_file_edited_by_hand_is_read() {
    let decisions = Triage::parse(BY_HAND).unwrap().decisions;
    let read: Vec<String> = decisions.iter().map(|(bug, decision)| format!("{bug} {decision}")).collect();
    assert_eq!(read, ["0012345678 not a bug: By design", "12345e6789 duplicate of 0012345678: Same page"]);
}

#[test]
fn a_change_keeps_every_line_and_an_old_decision_as_a_comment() {
    let added = triage::record(BY_HAND, &id("aaaaaaaaaa"), Some(&accepted("Later")), None).unwrap();
    let entry = "    \"aaaaaaaaaa\":\r\n        decision: accepted\r\n        reason: \"Later\"\r\n";
    assert_eq!(added, BY_HAND.replace("# The end", &format!("{entry}# The end")));

    for decision in [Some(accepted("Real after all")), None] {
        let changed = triage::record(BY_HAND, &id("0012345678"), decision.as_ref(), None).unwrap();
        assert_eq!(Triage::parse(&changed).unwrap().decisions.get(&id("0012345678")), decision.as_ref());
        assert!(BY_HAND.lines().all(|line| changed.contains(line.trim())), "{changed}");
    }
}

#[test]
fn any_text_can_be_a_reason_in_a_new_or_empty_file() {
    let decision = accepted("\"a\": #b\n- c \\ \u{85}\u{7f}\u{2028} 日本");
    for start in ["", "# Nothing yet", "version: 1\nbugs: {}\n", "bugs:\nversion: 1"] {
        let text = triage::record(start, &id("1234567890"), Some(&decision), Some("<b>: 'x'")).unwrap();
        assert_eq!(Triage::parse(&text).unwrap().decisions[&id("1234567890")], decision);
    }
}

#[test]
fn a_layout_that_cannot_be_edited_safely_is_refused() {
    let inline = "bugs: { aaaaaaaaaa: { decision: accepted, reason: x } }";
    let error = triage::record(inline, &id("bbbbbbbbbb"), Some(&accepted("y")), None).unwrap_err();
    assert!(error.to_string().contains("by hand"), "{error}");
}

#[test]
fn mistakes_are_named() {
    for (text, complaint) in [
        ("version: 2\nverdicts: []", "upgrade Throng"),
        ("bugs:\n  abc: { decision: accepted, reason: x }", "line 2: \"abc\" is not a bug id"),
        ("bugs:\n  aaaaaaaaaa: { decision: accepted }", "`reason` is missing"),
        ("bugs:\n  aaaaaaaaaa: { decision: acepted, reason: x }", "did you mean `accepted`"),
        ("bugs:\n  aaaaaaaaaa: { decision: duplicate, reason: x }", "needs `of:`"),
        ("bugs:\n  aaaaaaaaaa: { decision: duplicate, of: aaaaaaaaaa, reason: x }", "duplicate of itself"),
        ("bugs:\n  aaaaaaaaaa: &a { decision: accepted, reason: x }\n  AAAAAAAAAA: *a", "listed twice"),
    ] {
        let error = Triage::parse(text).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn decided_bugs_stay_listed_and_a_duplicate_follows_its_original() {
    let (grave, slight) = (finding(Kind::Crash, "grave", 1), finding(Kind::ConsoleError, "slight", 1));
    let ledger = ledger(sound_run([confirmed(&grave), confirmed(&slight)].concat()));
    let (grave, slight, absent) = (grave.signature.id(), slight.signature.id(), id("aaaaaaaaaa"));
    let gates = |rulings: &[(&BugId, Ruling)]| {
        let decide =
            |(bug, ruling): &(&BugId, Ruling)| ((*bug).clone(), Decision { ruling: ruling.clone(), ..accepted("x") });
        let triage = Triage { decisions: rulings.iter().map(decide).collect(), ..Triage::default() };
        ledger.report(&Gate { triage, ..Gate::default() }).bugs.iter().map(|bug| bug.gates).collect::<Vec<_>>()
    };
    let duplicate = |of: &BugId| Ruling::Duplicate { of: of.clone() };
    assert_eq!(gates(&[]), [true, false]);
    assert_eq!(gates(&[(&grave, Ruling::Accepted)]), [false, false]);
    assert_eq!(gates(&[(&grave, duplicate(&slight))]), [false, false]);
    assert_eq!(gates(&[(&slight, duplicate(&grave))]), [true, true]);
    assert_eq!(gates(&[(&grave, duplicate(&absent))]), [true, false]);
    assert_eq!(gates(&[(&grave, duplicate(&absent)), (&absent, Ruling::NotABug)]), [false, false]);
}
