//! The manual's links lead somewhere, its YAML loads, and its commands that need only an app run.

mod pages;

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use throng_shared::config::{Config, Sources};
use throng_shared::persona::Persona;
use throng_shared::triage::Triage;
use throng_shared::yaml;

use self::pages::Page;
use crate::fixture::said;
use crate::support::{App, throng};

/// Where the manual's examples expect the reader's app.
const THEIR_APP: &str = "http://localhost:3000";
const RUNNABLE: [&str; 8] = ["completions", "demo", "doctor", "init", "inspect", "personas", "run", "triage"];
/// The flags that need no model, cluster, device or second browser.
const SELF_CONTAINED: [&str; 13] = [
    "--baseline",
    "--disposable",
    "--fail-on",
    "--fixed",
    "--json",
    "--like",
    "--new",
    "--of",
    "--out",
    "--persona",
    "--reason",
    "--seed",
    "--task",
];

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !path.exists() || !anchor.is_empty() && !Page::read(&path).anchors.contains(anchor) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 100 && broken.is_empty(), "{checked} links, of which are broken: {broken:#?}");
}

/// As Helm lays a user's values over the chart's.
fn merged(mut defaults: Value, values: &Value) -> Value {
    let Some(values) = values.as_object().filter(|_| defaults.is_object()) else { return values.clone() };
    values.iter().for_each(|(key, value)| defaults[key] = merged(defaults[key].take(), value));
    defaults
}

/// Says what the example is.
fn load(page: &Page, example: &str) -> anyhow::Result<&'static str> {
    let keys: Value = yaml::parse(example)?;
    let has = |key| keys.get(key).is_some();
    Ok(if has("externalRules") || has("jobs") {
        "another tool's"
    } else if page.path.ends_with("kubernetes.md") {
        let schema = serde_json::from_str(include_str!("../../../deploy/chart/values.schema.json"))?;
        let defaults = yaml::parse(include_str!("../../../deploy/chart/values.yaml"))?;
        jsonschema::validate(&schema, &merged(defaults, &keys)).map_err(|error| anyhow::anyhow!("{error}"))?;
        "chart"
    } else if has("bugs") {
        anyhow::ensure!(!Triage::parse(example)?.decisions.is_empty(), "it decides nothing");
        "triage"
    } else if has("name") {
        Persona::parse(example)?.character.map_or("persona", |_| "character")
    } else {
        let state = r#"{"cookies": [{"name": "id", "value": "1"}]}"#;
        let sources = Sources { variable: &|_| Ok("JBSWY3DPEHPK3PXP".to_owned()), file: &|_| Ok(state.to_owned()) };
        anyhow::ensure!(Config::parse(example, &sources)? != Config::default(), "it sets nothing");
        "settings"
    })
}

#[test]
fn every_yaml_example_loads_as_what_it_is() {
    let mut kinds = BTreeSet::new();
    for page in pages::all() {
        for (_, example) in page.blocks.iter().filter(|(language, _)| language == "yaml") {
            kinds
                .insert(load(&page, example).unwrap_or_else(|why| panic!("{}: {why}\n{example}", page.path.display())));
        }
    }
    assert!(kinds.is_superset(&["character", "chart", "persona", "settings", "triage"].into()), "{kinds:?}");
}

fn needs_only_an_app(words: &[String]) -> bool {
    let is_at_hand = |word: &String| {
        let is_placeholder = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        !is_placeholder && (!word.starts_with("--") || SELF_CONTAINED.contains(&&**word))
    };
    let has_its_target = !["run", "inspect"].contains(&&*words[1]) || words.get(2).is_some_and(|url| url == THEIR_APP);
    RUNNABLE.contains(&&*words[1]) && has_its_target && words.iter().all(is_at_hand)
}

/// The commands of a page run in order in one folder, on the demo shop and for a single step.
#[test]
fn every_command_that_needs_only_an_app_runs() {
    let (shop, mut done) = (App::serve(throng_demo::app(throng_demo::Variant::Fixed)), BTreeSet::new());
    let earlier = tempfile::tempdir().unwrap();
    throng(&earlier).args(["run", &shop.origin, "--agents=1", "--steps=1", "--out=run"]).output().unwrap();
    for page in pages::all() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(earlier.path().join("run"), folder.path().join("last-run")).unwrap();
        fs::create_dir(folder.path().join("team")).unwrap();
        for name in ["clerk", "team/buyer"] {
            fs::write(folder.path().join(name).with_extension("yaml"), format!("name: {name}")).unwrap();
        }
        for words in page.commands().into_iter().filter(|words| needs_only_an_app(words)) {
            let is_a_crowd = ["run", "demo"].contains(&&*words[1]);
            if !done.insert(words.clone()) && is_a_crowd {
                continue;
            }
            let mut command = throng(&folder);
            command.args(words[1..].iter().map(|word| word.replace(THEIR_APP, &shop.origin)));
            let output =
                command.args(is_a_crowd.then_some(["--steps=1", "--agents=3"]).into_iter().flatten()).output().unwrap();
            let has_worked = if is_a_crowd { said(&output).contains("\nReport: ") } else { output.status.success() };
            assert!(has_worked, "{}: {}\n{}", page.path.display(), words.join(" "), said(&output));
        }
    }
    assert!(done.len() >= 12, "{done:#?}");
}
