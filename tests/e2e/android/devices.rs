//! Devices that come, go, hang and refuse, and getting the app onto them.

use std::io::Write;

use super::rig::{Phone, Rig};
use super::{NOTES, sound_app};

fn said(command: &mut std::process::Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), crate::fixture::said(&output))
}

#[test]
fn an_agent_moves_on_from_an_unplugged_device_and_outlasts_a_hung_command() {
    let (rig, mut later) = (Rig::new(), None);
    // The hung command holds the run still, so that the cable is pulled in the middle of it.
    let hanging = || Phone::with(sound_app()).changed(|phone| phone.hangs_on = Some("input text"));
    let first = rig.plug(hanging());
    let run = rig.run_until(&format!("{NOTES} --agents 1 --steps 30"), "", |_| {
        if later.is_none() && first.phone().has_run("input text") {
            first.unplug();
            later = Some(rig.plug(hanging()));
        }
        false
    });
    let (agents, later) = (run.report()["agents"].clone(), later.unwrap());
    assert_eq!(
        (run.code(), run.bugs().len(), &agents[0]["outcome"]),
        (Some(0), 0, &"finished".into()),
        "{}",
        run.text()
    );
    let phone = later.phone();
    assert!(agents[0]["steps"].as_u64() >= Some(30) && phone.hangs_on.is_none() && !phone.typed.is_empty(), "{agents}");
}

#[test]
fn what_stands_in_the_way_of_a_run_is_explained() {
    let (rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
    let refusal = |line: &str, words: &str| {
        let (code, text) = said(&mut rig.throng(&folder, line));
        assert!(code == Some(2) && text.contains(words), "{line}: {text}");
    };
    let run = format!("run {NOTES} --disposable");
    refusal(&run, "no Android device is ready: plug one in");
    let stranger = rig.plug(Phone::with(sound_app()).changed(|phone| phone.trusts_the_host = false));
    let gone = rig.plug(Phone::with(sound_app()));
    gone.unplug();
    rig.wait_until(&gone, "offline");
    refusal("doctor", &format!("{} is unauthorised: unlock it", stranger.serial));
    refusal(&run, &format!("{} is offline: wait until it has booted", gone.serial));
    let device = rig.plug(Phone::with(sound_app()).changed(|phone| phone.is_installed = false));
    refusal(&format!("run {NOTES}"), "--disposable");
    assert!(device.phone().trips.is_empty());
    refusal(&run, "com.example.notes is not installed");
}

#[test]
fn an_apk_is_installed_on_the_device_that_android_serial_names() {
    let (rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
    // The wheel of u2.jar has a real APK in it.
    let mut wheel = zip::ZipArchive::new(std::fs::File::open(super::rig::wheel()).unwrap()).unwrap();
    let mut apk = std::fs::File::create(folder.path().join("app.apk")).unwrap();
    std::io::copy(&mut wheel.by_name("uiautomator2/assets/app-uiautomator.apk").unwrap(), &mut apk)
        .and_then(|_| apk.flush())
        .unwrap();
    let app = super::App { package: "com.github.uiautomator".to_owned(), ..sound_app() };
    let [named, other] =
        [(); 2].map(|()| rig.plug(Phone::with(app.clone()).changed(|phone| phone.is_installed = false)));
    let (code, text) =
        said(rig.throng(&folder, "run app.apk --disposable --agents 2 --steps 3").env("ANDROID_SERIAL", &named.serial));
    assert_eq!(code, Some(0), "{text}");
    assert_eq!(named.phone().history.iter().filter(|line| line.starts_with("pm install")).count(), 1);
    assert!(named.phone().taps > 0 && other.phone().trips.is_empty());
}

#[test]
fn the_driver_keeps_the_contract_with_and_without_the_fast_server() {
    let plain = || Phone::with(sound_app());
    for phone in [plain().changed(|phone| phone.has_adb_keyboard = true), plain().fast()] {
        let (rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
        let _device = rig.plug(phone);
        let (code, text) = said(&mut rig.throng(&folder, "contract android:com.example.notes --disposable"));
        assert!(code == Some(0) && text.contains("\nok ") && !text.contains("skipped"), "{text}");
    }
}
