//! Input past the stated limits is refused with little memory and processor time, and a full disk loses no results.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use axum::Router;
use axum::response::Html;
use serde_json::Value;

use crate::background::{Background, report_in};
use crate::fixture::{each, pages, said};
use crate::support::{App, throng};

/// 256 MiB and 20 s of processor time. The limits are soft, so that the browser can shed them.
const CAPS: &str = "ulimit -S -d 262144; ulimit -S -t 20;";

/// Starts the binary under limits that do not hold for its browser.
fn start_under(limits: &str, arguments: &str, folder: &Path) -> Background {
    let (wrapper, browser) = (folder.join("browser"), throng_worker::find_browser(false).unwrap());
    let lift = "for limit in -d -t -f; do ulimit -S $limit $(ulimit -H $limit); done";
    fs::write(&wrapper, format!("#!/bin/sh\n{lift}\nexec '{}' \"$@\"\n", browser.display())).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let set_up = format!("cd '{}'; {limits}", folder.display());
    Background::start_after(&set_up, arguments, &[("THRONG_BROWSER", wrapper.to_str().unwrap())])
}

#[test]
fn oversized_files_and_run_folders_are_refused_under_a_cap() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &[u8]| {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), content).unwrap();
    };
    let levels = (1..12).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{}, ", level - 1).repeat(9)));
    write("aliases.yaml", format!("l0: &l0 [a]\n{}", levels.collect::<String>()).as_bytes());
    write("deep.yaml", format!("values: {}", "[".repeat(500_000)).as_bytes());
    write("state.yaml", b"login: {storage_state: huge}");
    write("features.txt", "A feature\n".repeat(201).as_bytes());

    let shop = App::serve(pages("widgets"));
    throng(&folder)
        .args(["run", &format!("{}/tab.html", shop.origin), "--agents=1", "--steps=1", "--out=run"])
        .output()
        .unwrap();
    let read = |name| fs::read_to_string(folder.path().join("run").join(name)).unwrap();
    let crowded = read("records.jsonl").replacen(r#""agents":1,"#, r#""agents":4000000000,"#, 1);
    for (name, records) in [("line", ""), ("gate", ""), ("crowded", &*crowded)] {
        write(&format!("{name}/gate.json"), read("gate.json").as_bytes());
        write(&format!("{name}/records.jsonl"), records.as_bytes());
    }
    // These take no room on the disk.
    for name in ["huge", "huge.png", "line/records.jsonl", "gate/gate.json"] {
        File::create(folder.path().join(name)).unwrap().set_len(1 << 30).unwrap();
    }

    for (arguments, refusal) in [
        ("demo --config huge", "larger than 1048576 bytes"),
        ("demo --config aliases.yaml", "counting what its aliases repeat"),
        ("demo --config deep.yaml", "nest more than 32 deep"),
        ("demo --config state.yaml", "larger than 2097152 bytes"),
        ("demo --triage huge", "larger than 1048576 bytes"),
        ("demo --agents 10001", "10000"),
        ("demo --duration 8d", "7"),
        ("demo --baseline line", "longer than 16 MiB"),
        ("personas huge", "larger than 1048576 bytes"),
        ("triage --triage huge", "larger than 1048576 bytes"),
        ("score huge --persona A", "larger than 1048576 bytes"),
        ("score features.txt --persona A", "1 to 200 features"),
        ("inspect huge.png", "32 MiB"),
        ("report line", "longer than 16 MiB"),
        ("report gate", "longer than 16 MiB"),
        ("report crowded", "a number that no run can reach"),
        ("replay line", "longer than 16 MiB"),
    ] {
        let mut command = start_under(CAPS, arguments, folder.path());
        assert!(command.exit_code() == Some(2) && command.text().contains(refusal), "{arguments}: {}", command.text());
    }
}

#[test]
fn an_oversized_page_is_seen_in_part_under_a_cap() {
    let page = Html(include_str!("pages/limits/oversized.html"));
    let (app, folder) = (App::serve(Router::new().fallback(async move || page)), tempfile::tempdir().unwrap());
    let mut command = start_under(CAPS, &format!("inspect {} --json", app.origin), folder.path());
    assert_eq!(command.exit_code(), Some(0), "{}", command.text());
    let text = command.text();
    assert!(text.len() < 4 << 20, "{} bytes", text.len());
    let seen: Value = serde_json::from_str(&text).unwrap();
    let (widgets, labels) = (seen["widgets"].as_array().unwrap(), each(&seen["widgets"], "label"));
    assert!((60..=1500).contains(&widgets.len()), "{} widgets", widgets.len());
    assert!(
        labels.iter().any(|label| label == "Shallow")
            && labels.iter().all(|label| label != "Deep" && label.len() < 1000)
    );
    assert_eq!(widgets.iter().find_map(|widget| widget["field"]["options"].as_array()).unwrap().len(), 60);
}

/// A limit on the size of files stands for the full disk. `tests/slow/disk` fills a real one.
#[test]
fn a_full_disk_is_a_clear_error_that_leaves_a_readable_run_folder() {
    let folder = tempfile::tempdir().unwrap();
    let mut run =
        start_under("trap '' XFSZ; ulimit -S -f 16;", "demo --fixed --agents 2 --duration 5m --out run", folder.path());
    assert_eq!(run.exit_code(), Some(2), "{}", run.text());
    assert!(run.text().contains("free some disk space") && run.text().contains("throng report run"), "{}", run.text());

    let rebuilt = throng(&folder).args(["report", "run"]).output().unwrap();
    assert!(rebuilt.status.code() == Some(3) && said(&rebuilt).contains("cut short"), "{}", said(&rebuilt));
    assert_eq!(report_in(&folder.path().join("run"))["agents"].as_array().unwrap().len(), 2);
    let mut files = fs::read_dir(folder.path().join("run")).unwrap();
    assert!(files.all(|file| file.unwrap().path().extension().is_none_or(|ending| ending != "tmp")));
}
