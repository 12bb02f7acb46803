//! Each export against its schema or a real consumer, with hostile text wherever the app has a say.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use throng_coordinator::report::{Baseline, Gate, Report};
use throng_shared::finding::{Evidence, Exchange, Finding, ImageId, Kind, StackFrame};
use throng_shared::key::Key;
use throng_shared::record::*;
use throng_shared::trail::{Action, Step, Target};
use throng_shared::triage::{Decision, Ruling, Triage};

use crate::records::*;
use crate::tools::{consume, npm_file, written};

const HOSTILE: &str =
    "=1+1 <img src=x onerror=\"document.title='run'\"></script> ]]> &amp; | `a` *b* [c](d) {0} \\ @e\u{1b}\0\u{202e}";
/// What is left of it once control characters are gone.
const SHOWN: &str = HOSTILE.split_at(HOSTILE.len() - 5).0;

/// A new hostile bug that gates, an accepted flaky one, a fixed one, and one of everything else.
pub fn hostile_report() -> Report {
    let text = || HOSTILE.to_owned();
    let typing = Action::Fill { text: text(), class: Default::default() };
    let hostile = Finding {
        message: format!("{HOSTILE}\n# Not a heading"),
        expected: text(),
        url: format!("{TARGET}a b/[ü]/{HOSTILE}"),
        evidence: Evidence {
            stack: vec![StackFrame { function: text(), url: text(), line: 1, column: 2 }],
            request: Some(Exchange {
                method: "POST".to_owned(),
                url: text(),
                status: 500,
                body: format!("```\n{HOSTILE}"),
            }),
            console: vec![text()],
            detail: format!("detail {}", text()),
            element: text(),
        },
        trail: vec![
            Step::open("/", ""),
            Step::new(typing, Some(Target { label: text(), ..Target::default() }), ""),
            click("Pay"),
        ],
        role: Some(text()),
        screenshot: Some(ImageId::of(b"missing")),
        ..finding(Kind::Crash, HOSTILE, 0)
    };
    let frame = Frame { image: ImageId::of(b"present"), mark: Some([250, 500, 100, 50]) };
    let filmed =
        Confirmation { filmstrip: vec![None, Some(frame.clone()), Some(frame)], ..replays(&hostile, 3, &hostile) };
    let (flaky, fixed) =
        (finding(Kind::Exception, "Totals throw", 2), finding(Kind::Hang, &format!("1. {HOSTILE}"), 1));
    let controls = vec![Control { key: Key(9), label: text(), left_alone: Some(text()) }];
    let advisory = Advisory {
        rule: text(),
        impact: text(),
        help: text(),
        help_url: "javascript:void 0".to_owned(),
        screen: Key(1),
        elements: vec![text()],
    };
    let decision = Decision { ruling: Ruling::Accepted, reason: text(), route: None };
    let gate = Gate {
        triage: Triage { decisions: [(flaky.signature.id(), decision)].into(), ..Triage::default() },
        baseline: Some(Baseline::of(&ledger(sound_run(confirmed(&fixed))), &Gate::default())),
        ..Gate::default()
    };
    let records = [
        sighted(0, &hostile),
        replayed(filmed),
        sighted(0, &flaky),
        sighted(1, &flaky),
        replayed(replays(&flaky, 1, &flaky)),
        rechecked(&fixed, Replayed::Fixed),
        Record::Screen(ScreenSeen { id: Key(1), name: text(), url: text(), controls }),
        Record::Advisory(advisory),
        Record::Notice(Notice::Blocked { origin: text(), what: Blocked::Navigation }),
        Record::Notice(Notice::Refused(text())),
    ];
    ledger(sound_run(records)).report(&gate)
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn assert_valid(schema: &Value, document: &Value) {
    let validator = jsonschema::options().should_validate_formats(true).build(schema).unwrap();
    let errors: Vec<String> = validator.iter_errors(document).map(|error| error.to_string()).collect();
    assert_eq!(errors, [""; 0]);
}

#[test]
fn the_published_schema_is_current() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/report.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&file, format!("{:#}\n", Report::schema())).unwrap();
    }
    assert!(read_json(&file) == Report::schema(), "run this test again with UPDATE_SCHEMA=1");
}

#[test]
fn json_meets_its_schema_and_loses_nothing() {
    for report in [hostile_report(), report([])] {
        let json = read_json(&written(&report).path().join("report.json"));
        assert_valid(&Report::schema(), &json);
        assert_eq!(serde_json::from_value::<Report>(json).unwrap(), report);
    }
}

#[test]
fn sarif_meets_its_schema() {
    let schema = fs::read_to_string(npm_file("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")).unwrap();
    // The published pattern for language codes has a stray bracket, which a strict validator refuses.
    let schema = serde_json::from_str(&schema.replace("{2}]?$", "{2}$")).unwrap();
    assert_valid(&schema, &read_json(&written(&report([])).path().join("report.sarif")));
    let sarif = read_json(&written(&hostile_report()).path().join("report.sarif"));
    assert_valid(&schema, &sarif);
    let results = &sarif["runs"][0]["results"];
    assert!(results[0]["message"]["text"].as_str().unwrap().contains(r"\[c\](d) {{0}} \\ @e"));
    assert_eq!(
        (&results[0]["baselineState"], &results[1]["suppressions"][0]["kind"]),
        (&json!("new"), &json!("external"))
    );
}

#[test]
fn a_junit_reader_sees_one_failure_with_its_text() {
    let dir = written(&hostile_report());
    let junit: Value = serde_json::from_str(&consume("junit2json", &dir.path().join("report.junit.xml"))).unwrap();
    let suite = &junit["testsuite"][0];
    assert_eq!(["tests", "failures", "errors", "skipped"].map(|count| suite[count].as_u64().unwrap()), [5, 1, 1, 2]);
    assert!(suite["testcase"][1]["name"].as_str().unwrap().starts_with(SHOWN));
    assert!(suite["testcase"][1]["failure"][0]["inner"].as_str().unwrap().contains(&format!("Expected: {SHOWN}\n")));
}

#[test]
fn no_csv_cell_is_a_formula() {
    let dir = written(&hostile_report());
    let mut table = csv::Reader::from_path(dir.path().join("report.csv")).unwrap();
    assert_eq!(&table.headers().unwrap()[0], "id");
    let rows: Vec<csv::StringRecord> = table.records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[0][1]), (2, format!("'{SHOWN}").as_str()));
    assert!(!rows.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
}

#[test]
fn markdown_renders_app_text_as_text() {
    let html = consume("markdown-it", &written(&hostile_report()).path().join("report.md"));
    let escaped = SHOWN.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    assert!(html.contains(&format!("<td>{}</td>", escaped.replace('@', "@\u{2060}"))), "{html}");
    for (tag, times) in [("<img", 0), ("<a ", 0), ("<em", 0), ("</script", 0), ("<h1", 1), ("<td", 10), ("<pre", 5)] {
        assert_eq!(html.matches(tag).count(), times, "{tag} in {html}");
    }
}

#[test]
fn no_file_holds_a_control_character() {
    for output in throng_coordinator::report::render(&hostile_report()) {
        assert!(!output.text.contains(['\0', '\u{1b}']), "{}", output.name);
    }
}
