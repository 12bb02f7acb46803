//! Mutated run folders, and the other text that the coordinator parses.

use std::fs;
use std::path::Path;

use throng_coordinator::report::{Baseline, FailOn, FolderError, Gate, RunFolder, render};
use throng_coordinator::store::RedisAddress;
use throng_fuzz::Fuzz;
use throng_shared::finding::Kind;
use throng_shared::record::{Record, Replayed};

use crate::records::*;

fn lines(records: &[Record]) -> String {
    records.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect()
}

fn small_run() -> Vec<Record> {
    let (broad, hang) = (finding(Kind::HttpError, "500", 2), finding(Kind::Hang, "frozen", 1));
    let more = [sighted(1, &narrowed(&broad, "Size")), rechecked(&hang, Replayed::Fixed)];
    let mut records = sound_run(confirmed(&broad).into_iter().chain(more));
    let mut plan = plan(3);
    plan.personas.truncate(2);
    records[0] = started(plan);
    records
}

/// The records of the run folders in `THRONG_FUZZ_RUNS`, with only the first few of each kind.
fn real_runs() -> Vec<String> {
    let folders = std::env::var_os("THRONG_FUZZ_RUNS").map(|runs| fs::read_dir(runs).unwrap());
    let shorten = |folder: std::io::Result<fs::DirEntry>| {
        let mut counts = std::collections::HashMap::new();
        let records = fs::read_to_string(folder.unwrap().path().join("records.jsonl")).unwrap();
        let is_early = |line: &&str| {
            let kind = line.split('"').nth(1).unwrap().to_owned();
            let most = if kind == "character" { 12 } else { 3 };
            *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1) <= most
        };
        records.split_inclusive('\n').filter(is_early).collect()
    };
    folders.into_iter().flatten().map(shorten).collect()
}

/// The folder is refused as damaged, or it gives every format and serves as a baseline.
fn is_readable(dir: &Path) -> bool {
    let (folder, ledger) = match RunFolder::open(dir).and_then(|folder| Ok((folder.ledger()?, folder))) {
        Ok((ledger, folder)) => (folder, ledger),
        Err(error @ (FolderError::Damaged { .. } | FolderError::Newer { .. })) => {
            assert!(error.to_string().len() < 1000 && !error.to_string().contains(char::is_control), "{error}");
            return false;
        }
        Err(other) => panic!("{other}"),
    };
    Baseline::of(&ledger, folder.gate()).rechecks();
    for output in render(&ledger.report(folder.gate())) {
        assert!(
            output.name.split('/').all(|part| !["", ".", ".."].contains(&part) && part.len() < 200),
            "{}",
            output.name
        );
        if output.name.ends_with(".json") || output.name.ends_with(".sarif") {
            serde_json::from_str::<serde_json::Value>(&output.text).unwrap();
        } else if output.name.ends_with(".xml") {
            roxmltree::Document::parse(&output.text).unwrap();
        }
        assert!(!output.name.ends_with(".html") || !output.text.contains("<!--"), "the page holds the app's markup");
    }
    true
}

#[test]
fn fuzz_records() {
    let dir = tempfile::tempdir().unwrap();
    RunFolder::create(dir.path(), &Gate::default()).unwrap();
    Fuzz::of(real_runs().into_iter().chain([lines(&small_run())])).cases(150).check(|records| {
        fs::write(dir.path().join("records.jsonl"), records).unwrap();
        is_readable(dir.path())
    });
}

#[test]
fn fuzz_gates() {
    let dir = tempfile::tempdir().unwrap();
    let earlier = ledger(small_run().into_iter().chain(confirmed(&finding(Kind::Hang, "frozen", 1))));
    let gate = Gate { baseline: Some(Baseline::of(&earlier, &Gate::default())), ..failing_on("new,hang") };
    RunFolder::create(dir.path(), &gate).unwrap();
    fs::write(dir.path().join("records.jsonl"), lines(&small_run())).unwrap();
    Fuzz::of([fs::read_to_string(dir.path().join("gate.json")).unwrap()]).cases(60).check(|gate| {
        fs::write(dir.path().join("gate.json"), gate).unwrap();
        is_readable(dir.path())
    });
}

#[test]
fn fuzz_what_fails_a_run_reads_back_as_it_is_shown() {
    Fuzz::of(["medium", "high, dead-control,advisories,new", "never"]).check(|list| {
        let parsed = list.parse::<FailOn>().ok();
        assert_eq!(parsed.as_ref().map(|parsed| parsed.to_string().parse().unwrap()), parsed);
        parsed.is_some()
    });
}

#[test]
fn fuzz_a_redis_address_never_keeps_or_repeats_a_password() {
    let addresses = ["rediss+sentinel://app@a,[::1]:5/main/2", "redis+cluster://a:1,b:2", "cache:6379/3"];
    Fuzz::of(addresses).check(|address| {
        let (scheme, rest) = address.split_once("://").unwrap_or(("redis", address));
        let refusal = format!("{scheme}://app:hunter2@{rest}").parse::<RedisAddress>().unwrap_err();
        assert!(!refusal.to_string().contains("hunter2"));
        address.parse::<RedisAddress>().is_ok()
    });
}
