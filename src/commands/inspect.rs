//! `throng inspect`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use throng_coordinator::report::wording::{count, one_line};
use throng_shared::text::clip;
use throng_worker::android::{Capture, LoggedBug, MAX_CAPTURE};
use throng_worker::vision::{Picture, Recogniser, Sighted};
use throng_worker::{Inspected, Inspection};
use url::Url;

use crate::campaign::{self, AppArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The page to look at, or a file: a screenshot, or an Android UI dump, logcat or `dumpsys window`
    #[arg(value_name = "URL|FILE", value_parser = subject)]
    subject: Subject,
    /// Print everything that is known about each widget, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    app: AppArgs,
}

#[derive(Clone)]
enum Subject {
    Page(Url),
    File(PathBuf),
}

fn subject(text: &str) -> anyhow::Result<Subject> {
    let is_named_so =
        [".png", ".jpg", ".jpeg", ".xml", ".txt", ".log"].iter().any(|ending| text.to_lowercase().ends_with(ending));
    match Path::new(text).is_file() || is_named_so && !text.contains("://") {
        true => Ok(Subject::File(text.into())),
        false => campaign::web_address(text).map(Subject::Page),
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    super::print(&match args.subject {
        Subject::Page(url) => page(url, &args.app, args.json).await?,
        Subject::File(path) => {
            file(&path, args.json).await.with_context(|| format!("cannot inspect {}", path.display()))?
        }
    });
    Ok(ExitCode::SUCCESS)
}

async fn page(url: Url, app: &AppArgs, as_json: bool) -> anyhow::Result<String> {
    let campaign = campaign::draft(url, app)?;
    throng_worker::http::probe(&campaign).await?;
    let inspection = throng_worker::inspect(campaign).await?;
    Ok(if as_json { serde_json::to_string_pretty(&inspection)? + "\n" } else { table(&inspection) })
}

async fn file(path: &Path, as_json: bool) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_CAPTURE as u64 + 1).read_to_end(&mut bytes)?;
    let is_named_so = path
        .extension()
        .is_some_and(|ending| ["png", "jpg", "jpeg"].iter().any(|known| ending.eq_ignore_ascii_case(known)));
    if is_named_so || bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8") {
        return screenshot(path, &bytes, as_json).await;
    }
    Ok(match Capture::read(&bytes).map_err(anyhow::Error::msg)? {
        capture if as_json => serde_json::to_string_pretty(&capture)? + "\n",
        Capture::Dump { package, widgets, .. } => {
            format!(
                "{}, {}\n\n{}",
                one_line(&package),
                count(widgets.len(), "widget"),
                rows(widgets.iter().map(|placed| &placed.inspected))
            )
        }
        Capture::Windows(windows) => format!("In front: {}/{}\n", windows.package, windows.activity),
        Capture::Log { bugs } => {
            let line = |bug: &LoggedBug| {
                format!("{}  {}\n", bug.id, one_line(&format!("{} ({}, {}×)", bug.title, bug.process, bug.count)))
            };
            format!("{}\n{}", count(bugs.len(), "bug"), bugs.iter().map(line).collect::<String>())
        }
    })
}

async fn screenshot(path: &Path, encoded: &[u8], as_json: bool) -> anyhow::Result<String> {
    let (picture, recogniser) = (Arc::new(Picture::decode(encoded)?), Recogniser::default());
    if recogniser.tesseract().is_none() {
        eprintln!("The boxes have no labels, since tesseract is not installed.");
    }
    let (widgets, width, height) = (recogniser.recognise(&picture).await?, picture.width(), picture.height());
    if as_json {
        return Ok(format!("{:#}\n", serde_json::json!({"width": width, "height": height, "widgets": widgets})));
    }
    let line = |Sighted { role, label, bounds }: &Sighted| {
        let place = format!("{}×{} at {}, {}", bounds.width(), bounds.height(), bounds.left, bounds.top);
        format!("{:<9} {:<42} {place}\n", role.name(), clip(&one_line(label), 40))
    };
    let lines: String = widgets.iter().map(line).collect();
    Ok(format!("{}\n{width}×{height} pixels, {} widgets\n\n{lines}", path.display(), widgets.len()))
}

fn table(inspection: &Inspection) -> String {
    let head = format!("{}\nScreen {} “{}”\n\n", inspection.url, inspection.screen, one_line(&inspection.name));
    let text = head + &rows(inspection.widgets.iter());
    inspection.findings.iter().fold(text, |text, finding| format!("{text}\nSuspect: {}\n", one_line(finding)))
}

fn rows<'a>(widgets: impl Iterator<Item = &'a Inspected>) -> String {
    let mut text = String::new();
    for inspected in widgets {
        let widget = &inspected.widget;
        let notes = [
            inspected.left_alone.as_ref().map(|why| format!("left alone: {why}")),
            widget.field.as_ref().map(|field| field.kind.clone()).filter(|kind| kind != widget.role.name()),
            widget.form.map(|form| format!("form {}", form + 1)),
            widget.drawn.filter(|_| !widget.label.is_empty()).map(|_| widget.name.clone()),
            widget.is_surface.then(|| "read from its picture".to_owned()),
            widget.row.as_ref().map(|_| "in a row".to_owned()),
            (!widget.gestures.is_empty()).then(|| format!("{:?}", widget.gestures).to_lowercase()),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
        text += format!("{:<9} {:<42} {notes}", widget.role.name(), clip(&one_line(widget.caption()), 40)).trim_end();
        text.push('\n');
    }
    text
}
