//! `throng score`: a matrix of proposed features against personas.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use throng_coordinator::report::wording::one_line;
use throng_shared::yaml;
use throng_worker::model::Model;
use throng_worker::proposals;

use crate::files;
use crate::model::ModelArgs;

const MAX_FEATURES: usize = 200;
const TIME_LIMIT: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Args {
    /// A text file with one proposed feature on each line
    #[arg(value_name = "FILE")]
    features: PathBuf,
    /// A persona file, a folder of them or an example character; repeatable
    #[arg(long, value_name = "NAME|FILE|DIR", required = true)]
    persona: Vec<String>,
    /// Print JSON, with the reason for each score
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let features = features(&files::read(&args.features, yaml::MAX_BYTES).context("cannot read the features")?);
    let file = args.features.display();
    ensure!(
        (1..=MAX_FEATURES).contains(&features.len()),
        "{file} must list 1 to {MAX_FEATURES} features, one on each line"
    );
    let personas = files::personas(&args.persona)?;
    let (plan, access) = args.model.connect(TIME_LIMIT).await?.context("scoring needs a model; add --model NAME")?;
    let model = Model::alone(plan, access);
    let mut columns = Vec::new();
    for persona in &personas {
        let scores = proposals::score(&model, persona, &features).await;
        columns.push(scores.map_err(|why| anyhow::anyhow!("the model gave no scores for {}: {why}", persona.name))?);
    }

    let total = |row: usize| columns.iter().map(|column| u32::from(column[row].score)).sum::<u32>();
    let mut rows: Vec<usize> = (0..features.len()).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(total(*row)));
    let cells = |row: usize| personas.iter().zip(&columns).map(move |(persona, column)| (&persona.name, &column[row]));
    if args.json {
        let describe = |row: usize| {
            let scores =
                cells(row).map(|(name, cell)| json!({"persona": name, "score": cell.score, "reason": cell.reason}));
            json!({"feature": features[row], "total": total(row), "scores": scores.collect::<Value>()})
        };
        super::print(&format!("{:#}\n", rows.into_iter().map(describe).collect::<Value>()));
        return Ok(ExitCode::SUCCESS);
    }
    let cell = |text: &str| format!(" {} |", one_line(text).replace('|', "\\|"));
    let names: String = personas.iter().map(|persona| cell(&persona.name)).collect();
    super::print(&format!("| Feature |{names} Total |\n|---|{}\n", "--:|".repeat(personas.len() + 1)));
    for row in rows {
        let scores: String = cells(row).map(|(_, cell)| format!(" {} |", cell.score)).collect();
        super::print(&format!("|{}{scores} {} |\n", cell(&features[row]), total(row)));
    }
    Ok(ExitCode::SUCCESS)
}

/// The lines without their bullets or numbers. Blank lines, comments and headings are left out.
fn features(text: &str) -> Vec<String> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_bullet = |word: &str| {
        matches!(word.trim_start_matches(|digit: char| digit.is_ascii_digit()), "-" | "*" | "•" | "." | ")")
    };
    lines
        .map(|line| {
            line.split_once(' ').filter(|(first, _)| is_bullet(first)).map_or(line, |(_, rest)| rest).trim().to_owned()
        })
        .collect()
}
