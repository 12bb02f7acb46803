//! Screens with no widget tree.

use std::process::Command;

use serde_json::Value;

use crate::exported::playwright;
use crate::fixture::{assert_all_steps_taken, each, pages, said};
use crate::support::{App, Run, throng};

fn widgets_of(inspect: &mut Command) -> Value {
    let output = inspect.arg("--json").output().unwrap();
    let json = serde_json::from_slice::<Value>(&output.stdout);
    json.unwrap_or_else(|_| panic!("{}", said(&output)))["widgets"].take()
}

#[test]
fn a_bug_behind_a_drawn_button_is_found_shrunk_and_exported() {
    let app = App::serve(pages("canvas"));
    let run = Run::of(&app.origin, "--agents 2 --steps 16 --seed 1 --duration 120s", "");
    // Two of the buttons do nothing, and neither is a dead control.
    let [bug] = &run.bugs()[..] else { panic!("{}", run.text()) };
    assert_eq!((&bug["kind"], &bug["status"]), (&"exception".into(), &"confirmed".into()), "{bug:#}");
    assert_eq!(each(&bug["steps"], "sentence"), ["Click “Calibrate”", "Click “Options”"]);
    // “Sign out” is where “Return” was, so a double click would reach it.
    assert_eq!(app.count("POST /did/forbidden"), 0);

    let [[_, status, message]] = &playwright(&run, &app)[..] else { panic!("one test is exported") };
    assert!(status == "failed" && message.contains("calibrate"), "{status}: {message}");

    let folder = tempfile::tempdir().unwrap();
    let screenshot = run.out().join("screenshots").read_dir().unwrap().flatten().map(|file| file.path());
    let labels: Vec<String> = screenshot
        .take(3)
        .flat_map(|path| each(&widgets_of(throng(&folder).arg("inspect").arg(path)), "label"))
        .collect();
    assert!(labels.iter().any(|label| label == "Calibrate" || label == "Options"), "{labels:?}");
}

#[test]
fn an_animation_makes_no_new_screens() {
    let app = App::serve(pages("canvas"));
    let flags = "--agents 1 --persona X --steps 14 --seed 1 --duration 120s";
    let run = Run::of(&format!("{}/animated.html", app.origin), flags, "");
    assert_all_steps_taken(&run, 14);
    assert!(app.count("POST /did/resume") > 0 && app.count("POST /did/quit") > 0, "{}", run.text());
    assert_eq!(run.report()["screens"].as_array().unwrap().len(), 1, "{:#}", run.report()["screens"]);
    assert_eq!(run.code(), Some(0), "{}", run.text());
}

#[test]
fn a_signed_in_crowd_uses_only_what_it_can_read() {
    let (app, folder) = (App::serve(pages("canvas")), tempfile::tempdir().unwrap());
    let state =
        r#"{"cookies": [{"name": "session", "value": "0123456789abcdef", "domain": "127.0.0.1", "path": "/"}]}"#;
    std::fs::write(folder.path().join("state.json"), state).unwrap();
    std::fs::write(folder.path().join("throng.yaml"), "login:\n  storage_state: state.json\n").unwrap();
    let inspect = || {
        let mut command = throng(&folder);
        command.args(["inspect", &format!("{}/account.html", app.origin)]);
        command
    };
    let usable = |widgets: &Value| {
        let free = widgets.as_array().unwrap().iter().filter(|widget| widget["left_alone"].is_null());
        each(&free.cloned().collect(), "label")
    };
    // The chart and the canvas that takes no input add nothing.
    let widgets = widgets_of(&mut inspect());
    assert_eq!(widgets.as_array().unwrap().len(), 5, "{widgets:#}");
    assert_eq!(usable(&widgets), ["Play", "Welcome"], "{widgets:#}");

    let path = tempfile::tempdir().unwrap();
    let programs =
        std::fs::read_dir("/usr/bin").unwrap().flatten().filter(|program| program.file_name() != "tesseract");
    programs
        .for_each(|program| std::os::unix::fs::symlink(program.path(), path.path().join(program.file_name())).unwrap());
    let browser = throng_worker::find_browser(false).unwrap();
    let unread = widgets_of(inspect().env("PATH", path.path()).env("THRONG_BROWSER", browser));
    assert_eq!(each(&unread, "label"), [""; 5]);
    assert!(usable(&unread).is_empty(), "{unread:#}");
}

#[test]
fn a_file_that_is_no_usable_screenshot_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    // The header of a JPEG of 9,000 by 9,000 pixels, up to where its data would start.
    let vast = b"\xff\xd8\xff\xc0\0\x0b\x08\x23\x28\x23\x28\x01\x01\x11\0\xff\xda\0\x08\x01\x01\0\0\x3f\0\0\0\0";
    std::fs::write(folder.path().join("vast.jpg"), vast).unwrap();
    std::fs::write(folder.path().join("page.png"), "<html>").unwrap();
    for (file, why) in [("vast.jpg", "9000×9000 pixels"), ("page.png", "PNG or JPEG"), ("gone.png", "No such file")] {
        let output = throng(&folder).args(["inspect", file]).output().unwrap();
        assert!(output.status.code() == Some(2) && said(&output).contains(why), "{}", said(&output));
    }
}
