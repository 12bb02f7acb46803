//! Everything that a person does to a page.

use crate::fixture::{assert_all_steps_taken, pages};
use crate::support::{App, Run};

/// Explores a page, which must then have seen each of `deeds`.
#[track_caller]
fn assert_done(page: &str, steps: u64, deeds: &[&str]) -> App {
    let app = App::serve(pages("widgets"));
    let flags = format!("--agents 1 --persona X --steps {steps} --seed 1 --duration 120s --without heuristics");
    let run = Run::of(&format!("{}/{page}", app.origin), &flags, "");
    assert_all_steps_taken(&run, steps);
    let missed: Vec<_> = deeds.iter().filter(|deed| app.count(&format!("POST /did/{deed}")) == 0).collect();
    assert!(missed.is_empty(), "{missed:?} never happened\n{}", run.text());
    assert_eq!(run.code(), Some(0), "{}", run.text());
    app
}

#[test]
fn controls_in_shadow_roots_frames_and_new_tabs_are_used() {
    assert_done("nested.html", 30, &["shadow", "frame", "tab"]);
}

#[test]
fn every_gesture_of_the_mouse_is_made() {
    assert_done("pointer.html", 50, &["div", "hover-menu", "double-click", "right-click", "drag", "scroll"]);
}

#[test]
fn keys_and_every_kind_of_input_are_used() {
    assert_done("keyboard.html", 100, &["shortcut", "enter", "select", "upload", "editable"]);
}

#[test]
fn nothing_is_clicked_through_a_modal() {
    let app = assert_done("modal.html", 50, &["archive", "dialog", "overlay"]);
    assert_eq!(app.count("POST /did/through"), 0);
}

#[test]
fn a_dialog_that_only_escape_closes_is_left_long_before_its_buttons_run_out() {
    let got_out = |without: &str| {
        let app = App::serve(pages("widgets"));
        let flags = format!("--agents 1 --persona A --steps 20 --seed 1 --without heuristics {without}");
        Run::of(&format!("{}/tarpit.html", app.origin), &flags, "");
        app.count("POST /did/work") > 0
    };
    assert!(got_out("") && !got_out("--without escapes"));
}
