use super::*;
use crate::persona::Persona;

fn character(text: &str) -> Character {
    *Persona::parse(&format!("name: Kit\n{text}")).unwrap().character.unwrap()
}

#[test]
fn the_examples_load_however_they_are_saved() {
    for (name, text) in EXAMPLES {
        let persona = Persona::parse(text).unwrap();
        assert!(persona.character.as_ref().is_some_and(|character| character.criteria.len() > 2), "{name}");
        let shouted =
            pattern!(r"(?m)^[ -]*[a-z_]+:").replace_all(text, |key: &regex::Captures<'_>| key[0].to_uppercase());
        for variant in
            [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), format!("\n\n{text}\n\n"), shouted.into()]
        {
            assert_eq!(Persona::parse(&variant).unwrap(), persona, "{name}");
        }
    }
}

#[test]
fn a_protocol_is_a_list_or_one_line() {
    let line = character("critical_bug_protocol: {stop_on: 'Data_Loss, hang, moon phase'}").protocol;
    assert_eq!(line, character("critical_bug_protocol: {stop_on: [data-loss, HANG, moon_phase]}").protocol);
    assert_eq!(line.undetectable().collect::<Vec<_>>(), ["moon-phase"]);
}

#[test]
fn prose_implies_the_means_unless_a_key_says_otherwise() {
    for (text, means) in [
        ("experience: relies on a screen reader", Means::ScreenReader),
        ("context: keyboard-only since an injury", Means::Keyboard),
        ("context: has never used a screen reader", Means::Mouse),
        ("context: loves keyboard shortcuts", Means::Mouse),
        ("title: Screen reader vendor\nuses: mouse", Means::Mouse),
    ] {
        assert_eq!(character(text).outfit.uses, means, "{text}");
    }
}

#[test]
fn comfort_and_voice_set_the_patience() {
    let moves =
        ["technical_comfort: low", "technical_comfort: moderate, not high", "voice: I don't have time", "patience: 5"];
    assert_eq!(moves.map(|text| character(text).moves()), [16, 24, 12, 5]);
}

#[test]
fn a_mistake_is_explained_with_its_line() {
    for (text, expected) in [
        ("scenarios:\n- name: A\n  sucess: x", "`success`"),
        ("scenarios:\n- name: A\n- name: a", "same name"),
        ("scenarios:\n- name: A\n  check: {url: orders}", "starts with `/`"),
        ("evaluation_criteria:\n- name: A\n  scenarios: B", "no scenario has this name"),
        ("title: x\nevaluation_criteria:\n- {name: A, checks: focus}", "uses: keyboard"),
    ] {
        let error = Persona::parse(&format!("name: Kit\n{text}")).unwrap_err();
        assert!(error.line() == Some(4) && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn the_published_schema_is_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/persona.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(file, format!("{:#}\n", Persona::schema())).unwrap();
    }
    let published: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert!(published == Persona::schema(), "run this test again with UPDATE_SCHEMA=1");
}

#[test]
fn the_example_in_the_manual_loads() {
    let manual = include_str!("../../../docs/characters.md");
    let example = manual.split("```").find_map(|block| block.strip_prefix("yaml")).unwrap();
    assert!(Persona::parse(example).unwrap().character.unwrap().scenarios[0].check.is_some());
}
