//! A study's files: a page that opens from disk and needs no script, the same figures as JSON, and tables.

mod tables;

use minijinja::context;
use minijinja::value::Serde;
use throng_coordinator::report::{Output, html};

use crate::estimate::Estimate;
use crate::results::Study;
use crate::runs::Runs;

pub fn render(study: &Study, runs: &Runs) -> Vec<Output> {
    let json = serde_json::to_string_pretty(study).expect("a study is plain data") + "\n";
    let page = page(study).expect("the built-in template suits any study");
    let files = [("study.html", page), ("study.json", json)].into_iter().chain(tables::all(study, runs));
    files.map(|(name, text)| Output { name: name.to_owned(), text }).collect()
}

/// The two findings in words: whether the personas differ, and whether that pays.
pub fn headlines(study: &Study) -> [String; 2] {
    let (Estimate { value, low, high }, agents) = (study.accuracy, study.confusion.len());
    let [value, low, high, chance] = [value, low, high, 1.0 / agents as f64].map(|share| share * 100.0);
    let bugs = &study.crowds.all;
    let upshot = match bugs.difference {
        Estimate { low, high, .. } if high - low < 1e-9 => {
            "Every run gave the same difference, so its range says little"
        }
        Estimate { low, .. } if low > 0.0 => "The personas find more",
        Estimate { high, .. } if high < 0.0 => "X finds more",
        _ => "These runs cannot tell which crowd finds more",
    };
    [
        format!(
            "A trail gives its persona away {value:.0}% of the time ({low:.0}% to {high:.0}%); a guess would be right {chance:.0}% of the time."
        ),
        format!(
            "{agents} personas find {:.1} bugs a run and {agents} X agents {:.1}, a difference of {}. {upshot}.",
            bugs.personas.value, bugs.x.value, bugs.difference
        ),
    ]
}

fn page(study: &Study) -> Result<String, minijinja::Error> {
    let mut environment = html::environment()?;
    environment.add_filter("fixed", |number: f64, digits: usize| format!("{number:.digits$}"));
    environment.add_template("study.css", include_str!("study.css"))?;
    environment.add_template("study.html", include_str!("study.html"))?;
    let similarities = || study.similarity.iter().flatten().map(|estimate| estimate.value);
    environment.get_template("study.html")?.render(context! {
        study => Serde(study),
        headlines => Serde(headlines(study)),
        least_alike => similarities().fold(1.0, f64::min),
        most_alike => similarities().fold(-1.0, f64::max),
    })
}
