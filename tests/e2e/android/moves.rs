//! Typing, signing in, and staying in the app.

use super::rig::{App, Effect, Phone, Rig, View, wait_for};
use super::{NOTES, crash, outlines, sound_app};

const ASCII: &str = r#"it's "a  b" 100%s %%s $(echo x) `y` \n;&|*"#;

#[test]
fn text_arrives_as_it_was_typed_or_not_at_all() {
    let unicode = format!("{ASCII} 😀 日本語");
    let settings = format!("values:\n  title: {}\n  body: {}\n", serde_json::json!(ASCII), serde_json::json!(unicode));
    let plain = || Phone::with(App::of([("Editor", sound_app().states["Editor"].views[1..3].to_vec())]));
    for (phone, has_unicode) in
        [(plain().fast(), true), (plain().changed(|phone| phone.has_adb_keyboard = true), true), (plain(), false)]
    {
        let rig = Rig::new();
        let device = rig.plug(phone);
        let run = rig.run_until(&format!("{NOTES} --agents 1 --steps 200 --persona A"), &settings, |_| {
            let phone = device.phone();
            let has_tried = phone.history.iter().any(|line| line.starts_with("input text") && !line.is_ascii());
            let has_switched_back = phone.settings["default_input_method"] == "com.android.latin/.Ime";
            phone.typed.contains(ASCII)
                && has_switched_back
                && (phone.typed.contains(&unicode) || has_tried && !has_unicode)
        });
        let phone = device.phone();
        assert!(phone.typed.contains(ASCII), "{:?}\n{}", phone.typed, run.text());
        assert_eq!((phone.typed.contains(&unicode), phone.stray_taps), (has_unicode, 0), "{:?}", phone.typed);
        assert!(
            run.bugs().is_empty() && phone.has_run("ime set com.android.latin") == phone.has_adb_keyboard,
            "{}",
            run.text()
        );
    }
}

#[test]
fn a_step_on_the_fast_path_takes_three_round_trips_and_the_server_ends_with_the_run() {
    let rig = Rig::new();
    let device = rig.plug(Phone::with(sound_app()).fast());
    let run = rig.run(&format!("{NOTES} --agents 1 --steps 40"), "");
    assert_eq!(run.code(), Some(0), "{}", run.text());
    let trips = device.phone().trips.clone();
    let is_look = |trip: &String| trip == "dumpWindowHierarchy" || trip.contains("dumpsys");
    let steps: Vec<&[String]> =
        trips.chunk_by(|_, next| is_look(next)).filter(|step| ["click", "setText"].contains(&&*step[0])).collect();
    assert!(
        steps.len() >= 15 && steps.iter().any(|step| step[0] == "setText") && steps.iter().all(|step| step.len() == 3),
        "{steps:#?}"
    );
    assert!(!device.phone().has_run("uiautomator") && !device.phone().has_run("screencap"));
    let settings = device.phone().settings.clone();
    assert!(device.phone().has_run("settings put system user_rotation 1"));
    assert_eq!((&*settings["accelerometer_rotation"], &*settings["user_rotation"]), ("1", "0"));
    wait_for("the server to end", || !device.phone().is_serving);
}

#[test]
fn agents_answer_permissions_follow_deep_links_and_come_back_from_other_apps() {
    let screen = || vec![View::button("Sync", Effect::Toast)];
    let list = vec![View::button("Call us", Effect::Leave), View::button("Scan", Effect::Ask("Camera".to_owned()))];
    let app = App::of([("List", list), ("Camera", screen()), ("Secret", screen())]);
    for (settings, visited) in [
        ("start_urls: [notes://Secret]", &["Camera", "List", "Secret"][..]),
        ("android: {permissions: deny}", &["List"]),
    ] {
        let rig = Rig::new();
        // A device from before Android 7 has no `cmd`.
        let device = rig.plug(Phone::with(app.clone()).changed(|phone| phone.commands.retain(|name| *name != "cmd")));
        let run = rig.run_until(&format!("{NOTES} --agents 9 --steps 6"), settings, |_| {
            let phone = device.phone();
            // Both buttons were tapped, and the agents went on afterwards.
            let taps: Vec<&String> = phone.history.iter().filter(|line| line.starts_with("input tap")).collect();
            let is_past = |tap: &str| taps.iter().rev().skip(2).any(|other| *other == tap);
            phone.visited.len() >= visited.len() && is_past("input tap 720 320") && is_past("input tap 720 560")
        });
        let phone = device.phone();
        assert_eq!((run.bugs().len(), phone.stray_taps), (0, 0), "{}", run.text());
        assert!(phone.visited.iter().eq(visited) && phone.has_run("input tap 720 320"), "{:?}", phone.visited);
    }
}

#[test]
fn agents_sign_in_and_a_physical_device_keeps_its_data_unless_the_user_agrees() {
    let form = vec![
        View::field("email"),
        View::field("password"),
        View::button("Log in", Effect::Accept(vec!["ada@example.com", "s3cret word"], "List".to_owned())),
    ];
    let list = vec![
        View::new("TextView", "", "Your key is s3cret word"),
        View::link("Log out", "Gone"),
        View::button("Export", crash("com.example.notes")),
    ];
    let app = App::of([("Welcome", form), ("List", list), ("Gone", Vec::new())]);
    for (flag, clears) in [("", false), ("--clear-app-data", true)] {
        let rig = Rig::new();
        let device = rig.plug(Phone::with(app.clone()).changed(|phone| phone.is_physical = true));
        let run = rig.run(
            &format!("{NOTES} --agents 1 --steps 4 {flag}"),
            "login: {username: ada@example.com, password: s3cret word}",
        );
        assert_eq!(outlines(&run), ["confirmed crash: Tap “Export”"], "{}", run.text());
        assert_eq!((device.phone().has_run("pm clear"), run.text().contains("--clear-app-data")), (clears, !clears));
        assert!(!device.phone().visited.contains("Gone"));
        assert!(!std::fs::read_to_string(run.out().join("records.jsonl")).unwrap().contains("s3cret"));
        let frame = run.bugs()[0]["steps"][0]["frame"]["image"].as_str().unwrap().to_owned();
        let picture = image::open(run.out().join("screenshots").join(frame)).unwrap().into_luma8();
        assert!(picture[(90, 40)].0[0] < 30 && picture[(90, 200)].0[0] > 220);
    }
}
