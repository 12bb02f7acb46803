//! The environment matrix, in real Chromium.

use crate::fixture::pages;
use crate::support::{App, Run};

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
