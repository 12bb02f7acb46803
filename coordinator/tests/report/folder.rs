//! The run folder on disk.

use std::fs;
use std::path::Path;

use throng_coordinator::report::{Baseline, FolderError, Gate, RunFolder};
use throng_shared::finding::Kind;
use throng_shared::record::{AgentState, Record};

use crate::records::*;

fn store(path: &Path, gate: &Gate, records: &[Record]) -> RunFolder {
    let mut folder = RunFolder::create(path, gate).unwrap();
    records.iter().for_each(|record| folder.append(&serde_json::to_vec_pretty(record).unwrap()).unwrap());
    folder.flush().unwrap();
    folder
}

fn rewrite(file: &Path, change: impl Fn(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

#[test]
fn a_folder_alone_gives_the_same_report_while_its_run_is_still_open() {
    let dir = tempfile::tempdir().unwrap();
    let records = sound_run(confirmed(&finding(Kind::Exception, "x", 2)));
    let first = store(&dir.path().join("first"), &Gate::default(), &records);
    let gate = Gate { baseline: Some(Baseline::load(first.path()).unwrap()), ..failing_on("new") };
    let second = store(&dir.path().join("runs/second"), &gate, &records);
    fs::remove_dir_all(first.path()).unwrap();

    let opened = RunFolder::open(second.path()).unwrap();
    assert_eq!(opened.ledger().unwrap().report(opened.gate()), ledger(records).report(&gate));
    assert_eq!(opened.rechecks().unwrap().len(), 1);
}

#[test]
fn an_earlier_run_and_a_foreign_folder_are_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let create = |path: &Path| RunFolder::create(path, &Gate::default());
    create(&dir.path().join("run")).unwrap();
    assert!(matches!(create(&dir.path().join("run")), Err(FolderError::EarlierRun(_))));
    assert!(matches!(create(dir.path()), Err(FolderError::Foreign(_))));
    assert!(matches!(create(&dir.path().join("run/gate.json")), Err(FolderError::Foreign(_))));
    assert!(matches!(RunFolder::open(dir.path()), Err(FolderError::NotARun(_))));
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}

#[test]
fn a_torn_last_line_is_passed_over_and_damage_elsewhere_is_not() {
    let dir = tempfile::tempdir().unwrap();
    let folder = store(dir.path(), &Gate::default(), &sound_run([]));
    let records = dir.path().join("records.jsonl");
    rewrite(&records, |text| text + r#"{"sighting":{"at_"#);
    assert_eq!(folder.ledger().unwrap().live().steps, 30);
    rewrite(&records, |text| text + "\n");
    assert!(matches!(folder.ledger(), Err(FolderError::Damaged { line: 6, .. })));
}

#[test]
fn a_count_that_would_overflow_its_sum_is_damage() {
    let dir = tempfile::tempdir().unwrap();
    let folder = store(dir.path(), &Gate::default(), &sound_run([record(progress(1, u64::MAX, AgentState::Finished))]));
    assert!(matches!(folder.ledger(), Err(FolderError::Damaged { line: 5, .. })));
}

#[test]
fn a_newer_format_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let folder = store(dir.path(), &Gate::default(), &[]);
    fs::write(dir.path().join("records.jsonl"), "{\"started\":{\"format\":2,\"scheme\":{}}}\n").unwrap();
    assert!(folder.ledger().unwrap_err().to_string().contains("upgrade Throng"));
    fs::write(dir.path().join("gate.json"), r#"{"format":2}"#).unwrap();
    assert!(matches!(RunFolder::open(dir.path()), Err(FolderError::Newer { format: 2, .. })));
}

#[test]
fn writing_again_drops_the_tests_of_bugs_that_are_gone_and_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    let folder = store(dir.path(), &Gate::default(), &[]);
    folder.write_reports(&report(confirmed(&finding(Kind::Hang, "x", 1)))).unwrap();
    fs::write(dir.path().join("playwright/mine.spec.js"), "").unwrap();
    folder.write_reports(&report([])).unwrap();
    let mut left: Vec<_> =
        fs::read_dir(dir.path().join("playwright")).unwrap().map(|file| file.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["mine.spec.js", "throng.js"]);
}
