//! What a character without a mouse, without sight or with a phone meets, and others pass by.

use serde_json::Value;

use super::Desk;
use crate::fixture::{each, pages};
use crate::support::App;

const RESERVE: &str = "scenarios:
- name: Reserve
  description: Reserve the title \"Emma\" as audio, with the author \"Jane Austen\"
  check: {request: POST /did/reserve*}
";

#[test]
fn barriers_are_confirmed_for_those_whom_they_stop_and_for_nobody_else() {
    let app = App::serve(pages("characters"));
    let desk = Desk::with("uses: screen-reader");
    desk.write("tab.yaml", "name: Tab\nuses: keyboard");
    for (page, kinds) in [
        ("trap", &["keyboard-trap"][..]),
        ("barriers", &["invisible-focus", "keyboard-unreachable", "unlabelled-form"]),
    ] {
        let report =
            desk.run(&format!("{}/{page}.html", app.origin), page, "--persona tab.yaml,A --agents 3 --steps 8", 1);
        assert_eq!(each(&report["bugs"], "kind"), kinds);
        for bug in report["bugs"].as_array().unwrap() {
            let finders: Vec<&str> = bug["found_by"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
            assert_eq!(finders, if bug["kind"] == "unlabelled-form" { &["Kit"][..] } else { &["Kit", "Tab"] }, "{bug}");
            assert_eq!(bug["status"], "confirmed");
        }
        assert_eq!(report["characters"][0]["criteria"][0]["rating"], "POOR");
    }
}

#[test]
fn a_sound_page_with_dialogs_is_used_with_keys_alone_and_passes() {
    let app = App::serve(pages("characters"));
    let open = |name| format!("- {{name: {name}, check: {{request: /did/{name}}}}}\n");
    let desk = Desk::with(&format!("uses: screen-reader\n{RESERVE}{}", ["terms", "tips"].map(open).concat()));
    desk.run(&format!("{}/sound.html", app.origin), "run", "", 0);
    assert!(app.count("POST /did/reserve?author=Jane+Austen&title=Emma&form=audio") > 0);
    assert_eq!(app.count("POST /did/mouse"), 0);
}

#[test]
fn a_phone_taps_on_a_small_screen_and_its_bugs_replay_there() {
    let app = App::serve(pages("characters"));
    let desk = Desk::with(&format!("device: phone\nnetwork: slow\n{RESERVE}"));
    let report = desk.run(&format!("{}/sound.html", app.origin), "run", "", 0);
    assert_eq!(app.count("POST /did/reserve?author=Jane+Austen&title=Emma&form=audio&width=390"), 1);
    assert!(app.count("POST /did/touch") > 0 && app.count("POST /did/mouse") == 0);
    assert!(report["characters"][0]["scenarios"][0]["waiting_ms"].as_u64() >= Some(150));

    let bug = &desk.run(&format!("{}/narrow.html", app.origin), "narrow", "", 1)["bugs"][0];
    assert!(bug["status"] == "confirmed" && bug["environment"].as_str().unwrap().contains("390×844, phone"), "{bug}");
}
