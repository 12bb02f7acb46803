//! `bugs.json` against the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
struct Bug {
    name: String,
    #[serde(rename = "match")]
    pattern: String,
}

fn bugs() -> Vec<Bug> {
    serde_json::from_str(include_str!("../bugs.json")).unwrap()
}

/// Every file under `path`, without comments that take a whole line.
fn source(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| source(&entry.unwrap().path())).collect();
    }
    fs::read_to_string(path).unwrap().lines().filter(|line| !line.starts_with("//")).collect()
}

#[test]
fn the_list_names_exactly_the_bugs_that_are_planted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let code = source(&root.join("src")) + &source(&root.join("web/js"));
    let check = Regex::new(r#"planted\("([^"]+)"\)"#).unwrap();
    let planted: BTreeSet<String> = check.captures_iter(&code).map(|found| found[1].to_owned()).collect();
    assert_eq!(planted, bugs().into_iter().map(|bug| bug.name).collect());
}

#[test]
fn every_pattern_is_a_valid_regex() {
    for bug in bugs() {
        assert!(Regex::new(&bug.pattern).is_ok(), "{}", bug.name);
    }
}
