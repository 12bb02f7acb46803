//! `report.html`: one page that opens from disk. All of it reads without scripts, which add search and keys.

mod charts;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;
use throng_shared::report::{Bug, Report};
use throng_shared::text::clip;

pub(crate) use self::charts::map;
use super::{Output, prose};
use crate::report::wording;

const TEMPLATES: &[(&str, &str)] = &[
    ("map.html", include_str!("map.html")),
    ("page.html", include_str!("page.html")),
    ("bug.html", include_str!("bug.html")),
    ("coverage.html", include_str!("coverage.html")),
    ("characters.html", include_str!("characters.html")),
    ("characters.css", include_str!("characters.css")),
    ("crowd.html", include_str!("crowd.html")),
    ("environments.html", include_str!("environments.html")),
    ("model.html", include_str!("model.html")),
    ("page.css", include_str!("page.css")),
    ("bug.css", include_str!("bug.css")),
    ("page.js", include_str!("page.js")),
];

/// The words that go with one bug.
#[derive(Serialize)]
struct BugText {
    status: String,
    start: String,
    evidence: Vec<(&'static str, String)>,
    replay: String,
    only: Option<String>,
}

impl BugText {
    fn of(report: &Report, bug: &Bug) -> Self {
        Self {
            status: wording::status(bug),
            start: prose::starting_point(report, bug),
            evidence: prose::evidence(bug),
            replay: prose::replay_command(bug),
            only: prose::only(bug),
        }
    }
}

pub(super) fn write(report: &Report) -> Vec<Output> {
    vec![Output::new("report.html", render(report).expect("the built-in templates suit any report"))]
}

/// The templates, with the filters and the escaping that they rely on.
pub fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => minijinja::escape_formatter(out, state, &Value::from(wording::printable(text))),
        None => minijinja::escape_formatter(out, state, value),
    });
    environment.add_filter("count", |number: usize, noun: &str| wording::count(number, noun));
    environment.add_filter("clip", |text: &str, limit: usize| clip(text, limit));
    environment.add_filter("dollars", wording::dollars);
    environment.add_filter("duration", wording::duration);
    environment.add_filter("percent_of", |part: u64, whole: u64| {
        (part * 100 + whole / 2).checked_div(whole).map_or_else(|| "–".to_owned(), |share| format!("{share}%"))
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

fn render(report: &Report) -> Result<String, minijinja::Error> {
    let mut criteria: Vec<&String> =
        report.characters.iter().flat_map(|character| &character.criteria).map(|criterion| &criterion.name).collect();
    let mut named = std::collections::BTreeSet::new();
    criteria.retain(|name| named.insert(*name));
    let texts: Vec<BugText> = report.bugs.iter().map(|bug| BugText::of(report, bug)).collect();
    environment()?.get_template("page.html")?.render(context! {
        report => Serde(report),
        texts => Serde(&texts),
        criteria => Serde(&criteria),
        standings => report.characters.iter().map(wording::standing).collect::<Vec<_>>(),
        findings => wording::findings(report),
        effort => wording::effort(report),
        changes => wording::changes(report),
        model_use => wording::model_use(report),
        limits => wording::limits(report),
        timeline => Serde(charts::timeline(report)),
        map => Serde(charts::map(report)),
        overlap => Serde(charts::overlap(report)),
    })
}
