//! The environment matrix, in real Chromium.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::exported::playwright;
use crate::fixture::{explorer, pages, said};
use crate::support::{App, Run, throng};

#[test]
fn each_agent_has_its_own_screen_language_clock_and_colours() {
    let app = App::serve(pages("environments"));
    let settings = "environments:\n  viewports: [desktop, phone]\n  time_zones: Asia/Tokyo\n  locales: fr-FR";
    let flags = "--agents 4 --steps 3 --locale de-DE --color-scheme light,dark --without heuristics";
    let run = Run::of(&format!("{}/echo.html", app.origin), flags, settings);
    let requests = app.requests().into_iter().filter(|seen| seen.line.starts_with("GET /did/"));
    let seen: BTreeSet<_> = requests
        .inspect(|seen| assert!(seen.headers["accept-language"].to_str().unwrap().starts_with("de-DE")))
        .filter_map(|seen| Some((seen.line["GET /did/".len()..].to_owned(), explorer(&seen.headers)?)))
        .collect();
    let expected = ["1280,false", "390,true"]
        .map(|screen| ["dark", "light"].map(|scheme| format!("{screen},de-DE,de-DE,Asia/Tokyo,{scheme}")));
    assert_eq!(seen.into_iter().map(|(line, _)| line).collect::<Vec<_>>(), expected.concat(), "{}", run.text());
}

#[test]
fn a_bug_is_listed_once_with_where_it_reproduces_and_is_replayed_there() {
    let app = App::serve(pages("environments"));
    let flags = "--persona A --agents 4 --steps 8 --seed 1 --duration 4m --viewport desktop,phone --locale en-US,de-DE";
    let run = Run::of(&app.origin, flags, "");
    let summary = |bug: &Value| {
        let results = bug["environments"].as_array().unwrap().iter();
        json!([bug["kind"], bug["only_with"], results.map(|result| &result["presence"]).collect::<Vec<_>>()])
    };
    let expected = [
        json!(["exception", ["phone"], ["absent", "absent", "reproduces", "reproduces"]]),
        json!(["dead-control", [], ["reproduces", "reproduces", "reproduces", "reproduces"]]),
    ];
    assert_eq!(run.bugs().iter().map(summary).collect::<Vec<_>>(), expected, "{:#?}\n{}", run.bugs(), run.text());
    for file in ["report.md", "report.html"] {
        assert!(std::fs::read_to_string(run.out().join(file)).unwrap().contains("only with phone"), "{file}");
    }

    let replayed = said(&throng(&run.folder).args(["replay", "run"]).output().unwrap());
    assert!(replayed.contains("2 reproduced"), "{replayed}");
    let tests = playwright(&run, &app);
    assert!(tests.len() == 2 && tests.iter().all(|[_, _, message]| message.contains("toEqual")), "{tests:#?}");
}

#[test]
fn a_matrix_that_cannot_be_run_is_refused_before_the_first_request() {
    let app = App::serve(pages("environments"));
    let login = "login: {username: ann, password: sesame}";
    for (flags, settings, expected) in [
        ("--locale German", "", "like de-DE"),
        ("--time-zone CEST", "", "like Asia/Tokyo"),
        ("--browser firefox --network fast,slow", "", "slow network"),
        ("--browser firefox --persona screen-reader", "", "cannot be played on firefox"),
        ("--locale da,de,en,es,fi,fr,it,nl,pl --time-zone UTC,CET,EET,WET,EST,MST,HST,Japan", "", "more than 64"),
        ("--locale en-GB,de-DE", login, "--allow-translated-labels"),
        ("--browser grid", "", "--webdriver URL"),
        ("--webdriver http://ann:sesame@127.0.0.1:1", "", "THRONG_WEBDRIVER_KEY"),
        ("--device emulator-5554", "", "for Android apps"),
    ] {
        let run = Run::of(&app.origin, flags, settings);
        let text = run.text();
        assert!(run.code() == Some(2) && text.contains(expected) && !text.contains("sesame"), "{flags}: {text}");
    }
    assert_eq!(app.count(""), 0);
}
