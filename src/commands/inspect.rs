//! `throng inspect`.

use std::process::ExitCode;

use throng_coordinator::report::wording::one_line;
use throng_shared::text::clip;
use throng_worker::Inspection;
use url::Url;

use crate::campaign::{self, AppArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The page to look at
    #[arg(value_parser = campaign::target)]
    url: Url,
    /// Print everything that is known about each widget, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    app: AppArgs,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let campaign = campaign::draft(args.url, &args.app)?;
    throng_worker::http::probe(&campaign).await?;
    let inspection = throng_worker::inspect(campaign).await?;
    super::print(&if args.json { serde_json::to_string_pretty(&inspection)? + "\n" } else { table(&inspection) });
    Ok(ExitCode::SUCCESS)
}

fn table(inspection: &Inspection) -> String {
    let mut text = format!("{}\nScreen {} “{}”\n\n", inspection.url, inspection.screen, one_line(&inspection.name));
    for inspected in &inspection.widgets {
        let widget = &inspected.widget;
        let notes = [
            inspected.left_alone.as_ref().map(|why| format!("left alone: {why}")),
            widget.field.as_ref().map(|field| field.kind.clone()).filter(|kind| kind != widget.role.name()),
            widget.form.map(|form| format!("form {}", form + 1)),
            widget.row.as_ref().map(|_| "in a row".to_owned()),
            (!widget.gestures.is_empty()).then(|| format!("{:?}", widget.gestures).to_lowercase()),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
        text += format!("{:<9} {:<42} {notes}", widget.role.name(), clip(&one_line(widget.caption()), 40)).trim_end();
        text.push('\n');
    }
    inspection.findings.iter().fold(text, |text, finding| format!("{text}\nSuspect: {}\n", one_line(finding)))
}
