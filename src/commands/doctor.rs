//! `throng doctor`.

use std::process::ExitCode;

use crate::files;

pub async fn run() -> anyhow::Result<ExitCode> {
    let browser = async {
        let (path, version) = (throng_worker::find_browser(false)?, throng_worker::check_browser(false).await?);
        let is_shell = path.to_string_lossy().contains("headless");
        let advice = if is_shell { "" } else { " (chromium-headless-shell needs a third of the memory)" };
        anyhow::Ok(format!("{version} at {}{advice}", path.display()))
    };
    let ocr = async {
        let recogniser = throng_worker::vision::Recogniser::default();
        recogniser.check().await?;
        anyhow::Ok(match recogniser.tesseract() {
            Some(path) => format!("tesseract at {} reads the labels on canvases", path.display()),
            None => "none; install tesseract-ocr to read the labels on canvases, and to use canvases when signed in"
                .to_owned(),
        })
    };
    let settings = files::config(None).map(|config| match config == Default::default() {
        true => "none; `throng init` writes a throng.yaml".to_owned(),
        false => "throng.yaml is valid".to_owned(),
    });
    let output = tempfile::tempfile_in(".").map(|_| "this folder can take run folders".to_owned());
    let cores = std::thread::available_parallelism()?;
    let mut checks = vec![
        ("browser", browser.await),
        ("ocr", ocr.await),
        ("capacity", Ok(format!("{cores} cores, and memory for {} agents at once", throng_worker::slots_for_memory()))),
        ("settings", settings),
        ("output", output.map_err(|error| anyhow::anyhow!("cannot write here ({error}); pass --out"))),
    ];
    let devices = match throng_worker::android::devices().await {
        Ok(devices) if devices.is_empty() => vec![Ok("no devices".to_owned())],
        Ok(devices) => devices,
        Err(error) => vec![Ok(format!("not in use: {error}; `adb start-server` starts one"))],
    };
    checks.extend(devices.into_iter().map(|device| ("android", device.map_err(anyhow::Error::msg))));
    for (name, result) in &checks {
        super::print(&match result {
            Ok(state) => format!("ok       {name:<9} {state}\n"),
            Err(error) => format!("PROBLEM  {name:<9} {error:#}\n"),
        });
    }
    Ok(ExitCode::from(if checks.iter().all(|(_, result)| result.is_ok()) { 0 } else { crate::USAGE_OR_SET_UP }))
}
