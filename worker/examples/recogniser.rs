//! The recogniser's precision and recall against the real bounds of Android widgets.
//!
//! `THRONG_CORPUS` is a folder of DroidBot outputs: `APP/FOLDER/state_X.json`, with `screen_X.png` beside it. In each app,
//! by file name, the first state and every second one after it served for tuning. Pass `tuning` to see only those.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use throng_worker::vision::{Bounds, Picture, Recogniser};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct State {
    views: Vec<View>,
}

#[derive(Deserialize)]
struct View {
    bounds: [[i32; 2]; 2],
    visible: bool,
    enabled: bool,
    clickable: bool,
    checkable: bool,
}

struct Sample {
    screenshot: PathBuf,
    tappable: BTreeSet<Bounds>,
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn sample(state: &Path) -> Option<Result<Sample>> {
    let name = state.file_name()?.to_str()?.strip_prefix("state_")?.strip_suffix(".json")?;
    let read = || {
        let views = serde_json::from_slice::<State>(&std::fs::read(state)?)?.views;
        let views = views.iter().filter(|view| view.visible && view.enabled && (view.clickable || view.checkable));
        let all = views.map(|&View { bounds: [[left, top], [right, bottom]], .. }| Bounds { top, left, bottom, right });
        let screenshot = state.with_file_name(format!("screen_{name}.png"));
        Ok(Sample { screenshot, tappable: all.filter(|bounds| bounds.area() > 0).collect() })
    };
    Some(read())
}

async fn measure(name: &str, samples: &[Sample]) -> Result<()> {
    let (mut real, mut found, mut landed, mut reached, mut overlapping, mut labelled) = (0, 0, 0, 0, 0, 0);
    let started = Instant::now();
    for Sample { screenshot, tappable } in samples {
        let picture = Arc::new(Picture::decode(&std::fs::read(screenshot)?)?);
        let sighted = Recogniser::default().recognise(&picture).await?;
        labelled += sighted.iter().filter(|widget| !widget.label.is_empty()).count();
        let mut boxes: Vec<Bounds> = sighted.iter().map(|widget| widget.bounds).collect();
        // A tap goes to the innermost widget.
        let under = |guess: &Bounds| tappable.iter().filter(|it| it.holds(guess.centre())).min_by_key(|it| it.area());
        let taps: Vec<&Bounds> = boxes.iter().filter_map(under).collect();
        (real, found, landed) = (real + tappable.len(), found + boxes.len(), landed + taps.len());
        reached += BTreeSet::from_iter(taps).len();
        for widget in tappable {
            let paired = boxes.iter().position(|guess| guess.intersection_over_union(*widget) >= 0.5);
            overlapping += usize::from(paired.map(|index| boxes.remove(index)).is_some());
        }
    }
    let share = |part: usize, whole: usize| format!("{:.1}%", 100.0 * part as f64 / whole as f64);
    let (screens, each) = (samples.len(), started.elapsed() / samples.len() as u32);
    println!("{name}: {screens} screens, {real} widgets, {found} boxes ({labelled} labelled), {each:.2?} a screen");
    for (rule, matched) in [("a tap lands inside", reached), ("IoU of 0.5", overlapping)] {
        println!("  {rule}: recall {}, precision {}", share(matched, real), share(matched, found));
    }
    println!("  boxes whose tap lands in some widget: {}", share(landed, found));
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let corpus = std::env::var_os("THRONG_CORPUS").ok_or("set THRONG_CORPUS to a folder of DroidBot outputs")?;
    let (mut tuning, mut held_out) = (Vec::new(), Vec::new());
    for folder in entries(Path::new(&corpus)).iter().flat_map(|app| entries(app)) {
        for (index, sample) in entries(&folder).iter().filter_map(|file| sample(file)).enumerate() {
            if index % 2 == 0 { &mut tuning } else { &mut held_out }.push(sample?);
        }
    }
    // A screen with the very widgets of one that served for tuning is not held out.
    held_out.retain(|sample| tuning.iter().all(|known| known.tappable != sample.tappable));
    if held_out.is_empty() {
        return Err("THRONG_CORPUS holds too few states".into());
    }
    measure("tuning", &tuning).await?;
    if std::env::args().len() == 1 {
        measure("held out", &held_out).await?;
    }
    Ok(())
}
