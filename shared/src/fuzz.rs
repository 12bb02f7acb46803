//! Mutated input for the parsers of users' files and of apps' text.

use throng_fuzz::Fuzz;

use crate::character::EXAMPLES;
use crate::config::{Config, Glob, Sources};
use crate::persona::Persona;
use crate::signature::{BugId, normalise, script_name};
use crate::triage::{self, Decision, Ruling, Triage, TriageError};
use crate::yaml::YamlError;
use crate::{marker, route, text};

const SECRET: &str = "s3cret-of-the-environment";
const STORAGE_STATE: &str = r#"{"cookies": [{"name": "id", "value": "s3cret-of-the-environment"}],
    "origins": [{"origin": "http://a", "localStorage": [{"name": "n", "value": "1"}]}]}"#;
const URLS: [&str; 5] = [
    "http://shop.example:8080/api/v2/orders/17/items?id=3&action=edit&q=zqbcdfg#top",
    "https://h/#!/users/9f1c2d3e-aaaa-bbbb?tab=Roles",
    "/wiki/StartPage/red-blue-shoes.html?to=http://other/x",
    "http://[::1]/assets/index-B7x_k2Qa.min.js?v=1",
    "android://org.example.app/.Main",
];

fn examples(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").filter_map(|block| block.strip_prefix("yaml\n"))
}

fn config(text: &str, storage_state: &str) -> Result<Config, YamlError> {
    let variable = |name: &str| Ok(if name.contains("TOTP") { "JBSWY3DPEHPK3PXP" } else { SECRET }.to_owned());
    Config::parse(text, &Sources { variable: &variable, file: &|_| Ok(storage_state.to_owned()) })
}

/// What was accepted reaches workers unchanged, and an error is a short line that points into the file.
fn is_accepted<T>(text: &str, parsed: Result<T, YamlError>) -> bool
where
    T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug,
{
    match &parsed {
        Ok(value) => assert_eq!(&serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap(), value),
        Err(error) => {
            let (said, lines) = (error.to_string(), text.split(['\n', '\r']).count());
            assert!(error.line().is_some_and(|line| (1..=lines + 1).contains(&line)), "{said}");
            assert!(!said.contains(SECRET) && !said.contains(char::is_control) && said.len() < 2000, "{said:?}");
        }
    }
    parsed.is_ok()
}

#[test]
fn fuzz_settings() {
    let anchors = "exclude: &rules\n  urls: [/a*, '*.pdf']\ninclude:\n  <<: *rules\n  widgets: >\n    Send\n    it\n";
    Fuzz::of(examples(include_str!("../../docs/configuration.md")).chain([anchors]))
        .check(|text| is_accepted(text, config(text, STORAGE_STATE)));
}

#[test]
fn fuzz_storage_states() {
    let text = "login:\n  storage_state: auth.json\n";
    Fuzz::of([STORAGE_STATE]).check(|state| is_accepted(text, config(text, state)));
}

#[test]
fn fuzz_personas_and_characters() {
    let pages = [include_str!("../../docs/personas.md"), include_str!("../../docs/characters.md")];
    Fuzz::of(pages.into_iter().flat_map(examples).chain(EXAMPLES.map(|(_, text)| text)))
        .check(|text| is_accepted(text, Persona::parse(text)));
}

#[test]
fn fuzz_an_edit_of_a_triage_file_changes_one_decision_and_keeps_every_comment() {
    let inline = "# Ours\r\nbugs:\r\n    3fa9c01b22: {decision: accepted, reason: \"For now\"} # until May\r\n";
    let bug = BugId::try_from("3fa9c01b22".to_owned()).unwrap();
    Fuzz::of(examples(include_str!("../../docs/triage.md")).chain([inline, "bugs: {}\n"])).check(|text| {
        let Ok(mut wanted) = Triage::parse(text) else { return false };
        let reason = format!("As in: {}.", text::clip(text, 300));
        let decision = Decision { ruling: Ruling::NotABug, reason, route: None };
        let edited = match triage::record(text, &bug, Some(&decision), Some(&decision.reason)) {
            Ok(edited) => edited,
            Err(TriageError::Layout) => return false,
            Err(other) => panic!("{other}"),
        };
        let mut comments = text.lines().map(str::trim).filter(|line| line.starts_with('#'));
        assert!(comments.all(|comment| edited.contains(comment)), "{edited}");
        wanted.decisions.remove(&bug);
        let forgotten = triage::record(&edited, &bug, None, None).unwrap();
        assert_eq!(Triage::parse(&forgotten).unwrap().decisions, wanted.decisions);
        true
    });
}

#[test]
fn fuzz_a_glob_matches_what_it_was_cut_from() {
    Fuzz::of(URLS.into_iter().chain(["Send invoice*", "*.pdf"])).check(|text| {
        let text = text::clip(text, 2000);
        let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
        assert!(Glob(text.clone()).matches_url(&text) && Glob(format!("{start}*{end}")).matches(&text));
        assert!(Glob(format!("*{}", end.to_ascii_uppercase())).matches(&text.to_ascii_lowercase()));
        assert!(!Glob(format!("{text}?")).matches(&format!("{text}x")), "only `*` is special");
        true
    });
}

#[test]
fn fuzz_the_shapes_of_a_url_are_paths_without_typed_text() {
    Fuzz::of(URLS).check(|url| {
        for shape in [route::template(url), route::family(url), route::section(url)] {
            assert!(shape.starts_with('/') && !shape.contains(['?', '#']) && !marker::is_in(&shape), "{shape}");
        }
        assert!(url.starts_with(route::origin(url)));
        assert!(route::query_shape(url).len() <= url.len() && script_name(url).len() <= 4 * url.len() + 1);
        route::is_stable(url) || route::origin(url) != url
    });
}

#[test]
fn fuzz_a_signature_is_one_short_line_without_numbers_or_markers() {
    let messages = [
        "Cannot read properties of null (reading 'price')\nO'Neil",
        "No coupon “Maple zqbcdfg” for order 9f3c21 at http://a:1/api/orders/17\nMaple zqbcdfg\n-1",
        "Invalid regular expression: /(/: Unterminated group, on March 3, 2027\n(",
    ];
    Fuzz::of(messages).check(|text| {
        let typed: Vec<&str> = text.lines().skip(1).take(50).collect();
        let masked = normalise(text, &typed);
        assert!(masked.chars().count() <= 201 && !masked.contains('\n') && !marker::is_in(&masked), "{masked}");
        assert!(![masked, text::shape(text)].concat().contains(|letter: char| letter.is_ascii_digit()));
        true
    });
}
