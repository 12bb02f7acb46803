use std::collections::BTreeMap;

use proptest::prelude::*;
use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Sample {
    pass_word: String,
    verdict: Option<Verdict>,
    count: u8,
    strict: bool,
    tags: Vec<String>,
    labels: BTreeMap<String, String>,
    children: Vec<Sample>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    NotABug,
    DuplicateOf(String),
}

fn sample(text: &str) -> Sample {
    parse(text).unwrap()
}

fn error(text: &str) -> String {
    parse::<Sample>(text).unwrap_err().to_string()
}

#[test]
fn an_untidy_file_reads_like_a_clean_one() {
    let clean = sample("pass_word: Ab-c\nverdict: not_a_bug\ncount: 3\nstrict: true\ntags: [One]\n");
    let untidy = "\u{feff}---\r\nPass-Word: Ab-c \r\n\r\nVERDICT: Not-A-Bug\r\ncount: '3'\r\nstrict: Yes\r\ntags: One\r\n---\r\n";
    assert_eq!(sample(untidy), clean);
    assert_eq!(clean.pass_word, "Ab-c");
}

#[test]
fn a_file_or_key_with_nothing_in_it_gives_the_defaults() {
    for text in ["", "# nothing yet\n", "---\n", "tags:\nlabels: # later\nverdict: null\n"] {
        assert_eq!(sample(text), Sample::default(), "{text:?}");
    }
}

#[test]
fn text_stays_as_it_was_typed() {
    for typed in ["007", "yes", "No", "1.10", "1e3", "0x1F", "1_000", "2024-01-02", ".inf", "null"] {
        assert_eq!(sample(&format!("pass_word: {typed}")).pass_word, typed);
    }
}

#[test]
fn keys_that_the_user_chooses_keep_their_spelling() {
    assert_eq!(Vec::from_iter(sample("labels: {X-Api_Key: a, 007: b}").labels.into_keys()), ["007", "X-Api_Key"]);
}

#[test]
fn a_choice_can_carry_a_value() {
    assert_eq!(sample("verdict: {Duplicate-Of: 0042}").verdict, Some(Verdict::DuplicateOf("0042".to_owned())));
}

#[test]
fn aliases_and_merge_keys_repeat_values() {
    let read = sample("children:\n- &base {count: 1, pass_word: a}\n- {<<: *base, count: 2}\n");
    assert_eq!((read.children[1].count, read.children[1].pass_word.as_str()), (2, "a"));
}

#[test]
fn a_mistake_is_told_with_its_line_and_a_way_out() {
    for (text, expected) in [
        ("count: 1\n\npasword: x", "line 3: unknown key `pasword`; did you mean `pass_word`?"),
        ("children:\n- count: 1\n  zebra:", "line 3: unknown key `zebra`; the keys here are pass_word, verdict"),
        ("\nverdict: not-a-bgu", "line 2: verdict: unknown value `not-a-bgu`; did you mean `not_a_bug`?"),
        ("count: 1\ncount: 2", "line 2: duplicate key, first given on line 1"),
        ("pass_word: a\nPass-word: b", "line 2: duplicate key, first given on line 1"),
        ("labels:\n  a: b\n  a: c", "line 3: duplicate key, first given on line 2"),
        ("count: 300", "line 1: count: expected u8"),
        ("count: 1\ntags: #card", "line 2: YAML gives a leading `#`"),
        ("count: 1\ntags: *.pdf", "line 2: YAML gives a leading `*`"),
        ("count: 1\n---\ncount: 2", "line 3: a second YAML document"),
        ("count:\u{a0}1\nstrict: no", "line 1: YAML does not count a no-break space"),
        ("labels:\n\u{a0}\u{a0}a: b", "line 2: YAML does not count a no-break space"),
        ("```yaml\ncount: 1\n```", "line 1: this line is a Markdown code fence"),
        ("labels:\n\ta: b", "line 2: not valid YAML"),
    ] {
        assert!(error(text).starts_with(expected), "{text:?} gave {:?}", error(text));
    }
}

#[test]
fn no_error_repeats_a_secret() {
    for text in [
        "pass_word: *swordfish",
        "pass_word: !swordfish",
        "pass_word: &swordfish x",
        "pass_word: @swordfish",
        "pass_word: #swordfish",
        "pass_word: \"swordfish",
        "pass_word: [swordfish]",
        "pass_word: {swordfish}",
        "pass_word: swordfish: x",
        "pass_word:swordfish",
        "{pass_word:swordfish}",
        "{pass_word: x,swordfish}",
        "count: swordfish",
        "labels: swordfish",
        "children: swordfish",
    ] {
        assert!(!error(text).contains("sword"), "{text:?} gave {:?}", error(text));
    }
}

#[test]
fn size_nesting_and_aliases_are_limited() {
    assert!(error(&"#".repeat(MAX_BYTES + 1)).contains("larger than"));
    assert!(error(&"[".repeat(10_000)).contains("nest more than"));
    assert!(error(&"- ".repeat(10_000)).contains("nest more than"));
    let doubling: String = (1..30).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(error(&format!("k0: &a0 x\n{doubling}")).contains("aliases"));
    let long = format!("pass_word: &a {}\ntags: [*a, *a]", "x".repeat(MAX_BYTES / 2));
    assert!(error(&long).contains("aliases"));
}

proptest! {
    #[test]
    fn every_error_has_a_line(text in r#"(tags|labels|children|count|<<|[-:&*!#\[\]{},'"?|>a1 \n\t\r]|: |\n  ){0,30}"#) {
        if let Err(error) = parse::<Sample>(&text) {
            prop_assert!(error.line().is_some_and(|line| line >= 1));
        }
    }
}

#[test]
fn where_any_type_will_do_a_bare_scalar_is_typed_unless_that_would_change_it() {
    let read: serde_json::Value = super::parse("[true, -3, 0.5, null, '120', 17.10, 007, yes]").unwrap();
    assert_eq!(read, serde_json::json!([true, -3, 0.5, null, "120", "17.10", "007", "yes"]));
}
