//! `throng inspect` on real captures.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::rig::data;
use crate::support::throng;

fn inspect(file: &Path) -> Value {
    let output = throng(&tempfile::tempdir().unwrap()).arg("inspect").arg(file).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}: {}", file.display(), String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn widgets(file: &Path) -> Vec<String> {
    let told = |widget: &Value| format!("{} {}", widget["role"].as_str().unwrap(), widget["label"].as_str().unwrap());
    inspect(file)["widgets"].as_array().unwrap().iter().map(told).collect()
}

#[test]
#[ignore = "needs the real captures, in the folder that THRONG_CORPUS names"]
fn every_dump_gives_each_labelled_control() {
    let mut dumps = [files(&data("uiautomator")), files(&data("appium_source"))].concat();
    dumps.retain(|path| path.extension().is_some_and(|ending| ending == "xml"));
    assert_eq!(dumps.len(), 28);
    let control = regex::Regex::new(r#"<[^>]* clickable="true"[^>]*>"#).unwrap();
    let text = regex::Regex::new(r#" text="([\w ]{1,60})""#).unwrap();
    for dump in dumps {
        let (xml, found) = (std::fs::read_to_string(&dump).unwrap(), widgets(&dump));
        assert!(!found.is_empty(), "{}", dump.display());
        let usable = control.find_iter(&xml).map(|tag| tag.as_str()).filter(|tag| {
            ["EditText", "Switch", "enabled=\"false\"", "displayed=\"false\"", "[0,0][0,0]"]
                .iter()
                .all(|sign| !tag.contains(sign))
        });
        for label in usable.filter_map(|tag| text.captures(tag)) {
            assert!(
                found.iter().any(|widget| widget.ends_with(label[1].trim())),
                "{}: {} in {found:?}",
                dump.display(),
                &label[1]
            );
        }
    }
}

#[test]
#[ignore = "needs the real captures, in the folder that THRONG_CORPUS names"]
fn compose_flutter_and_web_views_are_understood() {
    let of = |name: &str| widgets(&data("uiautomator").join(name));
    assert_eq!(of("nora/compose_empty_chat.xml"), ["field Type a message..."]);
    assert_eq!(of("nora/compose_cjk_chat.xml"), ["field ", "button Send"]);
    assert!(of("nku/compose_result.xml").contains(&"button Run Triage Assessment".to_owned()));
    assert!(
        of("flutter_ide/flutter_tabs.xml").ends_with(&["tab Explorer", "tab Terminal", "tab Search"].map(String::from))
    );
    let hollow = inspect(&data("uiautomator/order/webview_hollow.xml"));
    assert_eq!((hollow["widgets"].as_array().unwrap().len(), &hollow["widgets"][0]["is_surface"]), (1, &true.into()));
}

#[test]
#[ignore = "needs the real captures, in the folder that THRONG_CORPUS names"]
fn every_list_of_windows_names_the_activity_in_front() {
    let captures = files(&data("dumpsys"));
    assert_eq!(captures.len(), 13);
    for file in captures {
        let expected = match file.file_name().unwrap().to_str().unwrap() {
            "active-window-with-popup.txt" => "dev.jasonpearson.android.appshell.MainTabActivity",
            "android4-sample-ui.txt" => "com.dtmilano.android.sampleui.MainActivity",
            _ => "com.android.settings.Settings",
        };
        assert_eq!(inspect(&file)["activity"], expected, "{}", file.display());
    }
}

#[test]
#[ignore = "needs the real captures, in the folder that THRONG_CORPUS names"]
fn each_log_of_a_bug_gives_another_bug_and_the_quiet_log_none() {
    let only = |file: &PathBuf| {
        let bugs = inspect(file)["bugs"].as_array().unwrap().clone();
        assert_eq!(bugs.len(), 1, "{}", file.display());
        bugs[0].clone()
    };
    let ids =
        |folder| files(&data(folder)).iter().map(|file| only(file)["id"].to_string()).collect::<BTreeSet<_>>().len();
    assert_eq!((ids("logcat/app_bugs"), ids("logcat/tombstones")), (13, 4));
    assert_eq!(inspect(&data("logcat/no_crash/emulator_api29.txt"))["bugs"], serde_json::json!([]));
    for (file, title) in [
        ("app_bugs/WordPress-6530.txt", "The app crashes with NullPointerException in PostStore.updatePost"),
        (
            "app_bugs/and-bible-261.txt",
            "The app crashes with StackOverflowError in LuceneIndex.generateSearchIndexImpl",
        ),
        ("app_bugs/MaterialFBook-224.txt", "The app crashes with SIGTRAP"),
        ("tombstones/swiftpan.txt", "The app crashes with SIGABRT in Java_com_timspizza_swiftpan_WryActivity_create"),
        ("tombstones/xcrash_anr_trace.txt", "The app stops responding (ANR) in MainActivity.testAnrInput_onClick"),
    ] {
        assert_eq!(only(&data("logcat").join(file))["title"], title);
    }
    assert!(
        only(&data("logcat/app_bugs/Markor-1329.txt"))["message"]
            .as_str()
            .unwrap()
            .starts_with("java.lang.ClassNotFoundException: Didn't find")
    );
}

#[test]
#[ignore = "needs the real captures, in the folder that THRONG_CORPUS names"]
fn a_crash_keeps_its_id_in_another_build_and_encoding() {
    let (file, folder) = (data("logcat/app_bugs/nextcloud-4792.txt"), tempfile::tempdir().unwrap());
    let rebuilt = std::fs::read_to_string(&file)
        .unwrap()
        .replace("18839", "77")
        .replace(".java:1", ".java:2")
        .replace("FATAL ", "\x1b[31mFATAL\u{a0}")
        .replace('\n', "\x1b[0m\r\n");
    let wide: Vec<u8> = format!("\u{feff}{rebuilt}{rebuilt}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.path().join("log"), wide).unwrap();
    let again = &inspect(&folder.path().join("log"))["bugs"][0];
    assert_eq!((&again["id"], &again["count"]), (&inspect(&file)["bugs"][0]["id"], &4.into()));
}
