//! Forms get solved from what they say, with no hints.

use crate::fixture::pages;
use crate::support::{App, Run};

/// One agent with short, valid answers must get the page to accept each of `results`.
#[track_caller]
fn assert_solved(page: &str, steps: u64, results: &[&str]) {
    let app = App::serve(pages("forms"));
    let flags = format!("--agents 1 --persona I --steps {steps} --seed 1 --duration 120s --without heuristics");
    let run = Run::of(&format!("{}/{page}", app.origin), &flags, "");
    let missed: Vec<_> = results.iter().filter(|result| app.count(&format!("POST /did/{result}")) == 0).collect();
    assert!(missed.is_empty(), "{missed:?} never happened\n{}", run.text());
    assert_eq!(run.code(), Some(0), "{}", run.text());
}

#[test]
fn patterns_ranges_and_matching_passwords_are_met() {
    assert_solved("constraints.html", 20, &["accepted"]);
}

#[test]
fn instructions_beside_a_field_are_followed() {
    assert_solved("instructions.html", 20, &["accepted"]);
}

#[test]
fn error_messages_are_heeded() {
    assert_solved("errors.html", 30, &["accepted"]);
}

#[test]
fn a_select_that_depends_on_another_is_filled_after_it() {
    assert_solved("dependent.html", 20, &["accepted"]);
}

#[test]
fn a_custom_select_and_an_autocomplete_are_picked_from() {
    assert_solved("pickers.html", 30, &["accepted"]);
}

#[test]
fn a_dialog_from_a_component_library_is_filled_in_and_sent_at_the_first_try() {
    assert_solved("library.html", 7, &["created"]);
}

#[test]
fn a_wizard_is_finished_once_for_each_choice() {
    assert_solved("wizard.html", 90, &["post", "courier", "collect"]);
}
