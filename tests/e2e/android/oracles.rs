//! What is found in an app, and what is not.

use super::rig::{App, Effect, Phone, Rig, View};
use super::{NOTES, confirmed, crash, flow_of, outlines};

#[test]
#[ignore = "needs the real captures, in the folder that THRONG_CORPUS names"]
fn the_crowd_covers_the_yelp_recording_and_finds_and_replays_a_planted_crash() {
    let (rig, mut yelp) = (Rig::new(), App::recorded("yelp_api23"));
    let views = yelp
        .states
        .values_mut()
        .filter(|state| state.activity.ends_with("ActivityBookmarks"))
        .flat_map(|state| &mut state.views);
    let idle = views.filter(|view| view.flags.contains(&"clickable") && view.id.ends_with("hot_button_bookmarks"));
    idle.for_each(|view| view.effect = Some(crash("com.yelp.android")));
    // A crash from before the run is not the crowd's finding.
    let Effect::Crash(old) = crash("com.yelp.android") else { unreachable!() };
    let device = rig.plug(Phone::with(yelp.clone()).changed(|phone| phone.log = old.replace("Folder", "Old")));
    let flags = "android:com.yelp.android --duration 20m --agents 27 --steps 60 --without heuristics";
    let run = rig.run_until(flags, "", |records| device.phone().visited.len() >= 15 && confirmed(records) > 0);

    let reached = device.phone().visited.len();
    eprintln!("reached {reached} of {} states within {} steps", yelp.states.len(), run.report()["run"]["steps"]);
    assert!(yelp.states.len() == 16 && reached >= 15, "{reached}");
    let (bugs, report) = (run.bugs(), run.report());
    assert_eq!(
        (run.code(), bugs.len(), &report["peak_agents"], device.phone().stray_taps),
        (Some(1), 1, &1.into(), 0),
        "{}",
        run.text()
    );
    assert!(outlines(&run)[0].starts_with("confirmed crash: Tap “Yes, turn it on”; "), "{:?}", outlines(&run));
    assert!(bugs[0]["title"].as_str().unwrap().contains("NullPointerException in FolderDialog.onClick"));
    let flow = flow_of(&run, &bugs[0]);
    assert!(flow.starts_with("appId: \"com.yelp.android\"\n"), "{flow}");
    assert!(
        flow.contains(r#"- tapOn: { id: "com\\.yelp\\.android:id/accept_button", text: "Yes, turn it on" }"#),
        "{flow}"
    );

    let replay = || rig.throng(&run.folder, "replay run --disposable").output().unwrap().status.code();
    assert_eq!(replay(), Some(1));
    device.phone().app = Some(App::recorded("yelp_api23"));
    assert_eq!(replay(), Some(0));
}

#[test]
fn native_crashes_hangs_lost_input_bad_text_and_dead_controls_are_found() {
    let mut app = App::of([
        (
            "List",
            vec![
                View::button("Export", Effect::Crash(include_str!("tombstone.log").to_owned())),
                View::button("Index", Effect::Hang),
                View::button("Sync", Effect::Toast),
                View::new("Button", "share", "Share"),
                View::link("Write", "Editor"),
            ],
        ),
        (
            "Editor",
            vec![View::new("TextView", "count", "%1$d words"), View::field("title"), View::link("Save", "List")],
        ),
    ]);
    app.states.get_mut("Editor").unwrap().forgets = true;
    let rig = Rig::new();
    let _devices = [(); 2].map(|()| rig.plug(Phone::with(app.clone())));
    let run = rig.run_until(&format!("{NOTES} --agents 2 --steps 400"), "", |records| confirmed(records) >= 5);
    let found = outlines(&run);
    let expected = [
        "bad-text: Tap “Write”",
        "crash: Tap “Export”",
        "dead-control: Tap “Share”",
        "hang: Tap “Index”",
        "lost-data: Tap “Write”; Type",
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    assert!(
        found.iter().zip(expected).all(|(bug, start)| bug.starts_with(&format!("confirmed {start}"))),
        "{found:#?}"
    );
    assert!(found[4].ends_with("; Rotate the device"), "{found:#?}");
}

#[test]
fn a_hollow_web_view_and_a_screen_that_never_rests_are_used_through_their_pictures() {
    let point = regex::Regex::new(r#"tapOn: \{ point: "(49|50)%,7[45]%""#).unwrap();
    for never_rests in [false, true] {
        let page = View { bounds: [0, 0, 1440, 2560], ..View::new("WebView", "", "") };
        let drawn =
            View { bounds: [320, 1760, 1120, 2080], effect: Some(crash("com.example.notes")), ..View::default() };
        let mut app = App::of([("Page", vec![page, drawn])]);
        app.states.get_mut("Page").unwrap().views[0].children = vec![1];
        let rig = Rig::new();
        let _device = rig.plug(Phone::with(app).changed(|phone| phone.never_rests = never_rests));
        let run = rig.run(&format!("{NOTES} --agents 1 --steps 4"), "");
        assert!(
            matches!(&outlines(&run)[..], [bug] if bug.starts_with("confirmed crash: Tap “drawn at")),
            "{}",
            run.text()
        );
        let flow = flow_of(&run, &run.bugs()[0]);
        assert!(point.is_match(&flow), "{flow}");
    }
}
