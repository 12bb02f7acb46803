//! `characters/<name>.json`: one file for each character, in the format of the persona-testing tool.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use throng_shared::character::{CharacterReport, Item};
use throng_shared::report::Report;

use super::Output;

pub(super) fn write(report: &Report) -> Vec<Output> {
    let mut taken = BTreeSet::new();
    let file = |character: &CharacterReport| {
        let name = unique(&character.name, "-", &mut taken);
        Output::new(format!("characters/{name}.json"), format!("{:#}\n", describe(report, character)))
    };
    report.characters.iter().map(file).collect()
}

/// The words of `name` in lower case, and a number if that is taken.
fn unique(name: &str, joint: &str, taken: &mut BTreeSet<String>) -> String {
    let lower = name.to_lowercase();
    let mut words: Vec<&str> =
        lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.extend(words.is_empty().then_some("unnamed"));
    let (plain, mut number) = (words.join(joint), 1);
    let mut unique = plain.clone();
    while !taken.insert(unique.clone()) {
        number += 1;
        unique = format!("{plain}{joint}{number}");
    }
    unique
}

fn describe(report: &Report, character: &CharacterReport) -> Value {
    let mut taken = BTreeSet::new();
    let criteria =
        character.criteria.iter().map(|criterion| (unique(&criterion.name, "_", &mut taken), criterion.rating));
    let item = |item: &Item| json!({"id": item.id, "description": item.description, "priority": item.priority, "classification": item.classification});
    let screenshots = character.scenarios.iter().filter_map(|scenario| scenario.screenshot.as_ref());
    json!({
        "persona": character.name,
        "timestamp": report.run.started_at,
        "url": report.run.target,
        "readiness_pct": character.readiness,
        "critical_bugs": !character.critical_bugs.is_empty(),
        "criteria": criteria.collect::<BTreeMap<_, _>>(),
        "items": character.items.iter().map(item).collect::<Value>(),
        "screenshots": screenshots.map(|image| format!("screenshots/{}", image.as_str())).collect::<Value>(),
    })
}
