//! The CSV files. Each has one row for each figure, which is the shape that plotting tools take.

use throng_coordinator::report::csv::table;

use crate::estimate::Estimate;
use crate::results::Study;
use crate::runs::Runs;
use crate::{events, sentence};

pub fn all(study: &Study, runs: &Runs) -> [(&'static str, String); 5] {
    [
        ("personas.csv", personas(study)),
        ("pairs.csv", pairs(study)),
        ("runs.csv", campaigns(study)),
        ("bugs.csv", bugs(study)),
        ("steps.csv", steps(runs)),
    ]
}

fn cells(Estimate { value, low, high }: Estimate) -> [String; 3] {
    [value, low, high].map(|number| format!("{number:.4}"))
}

fn personas(study: &Study) -> String {
    let rows = study.personas.iter().flat_map(|profile| {
        let figures = [
            ("cohesion", profile.cohesion),
            ("separation", profile.separation),
            ("effective", profile.effective),
            ("inputs", profile.inputs),
            ("effective_inputs", profile.effective_inputs),
            ("bugs", profile.bugs),
        ];
        figures.map(|(figure, estimate)| {
            let [value, low, high] = cells(estimate);
            [profile.persona.name.clone(), figure.to_owned(), value, low, high]
        })
    });
    table(["persona", "figure", "value", "low", "high"], rows)
}

fn pairs(study: &Study) -> String {
    let (count, name) = (study.personas.len(), |group: usize| study.personas[group].persona.name.clone());
    let rows = (0..count).flat_map(|one| (0..count).map(move |other| (one, other))).map(|(one, other)| {
        let [value, low, high] = cells(study.similarity[one][other]);
        let taken_for = study.confusion.get(one).and_then(|row| row.get(other)).map(usize::to_string);
        [name(one), name(other), value, low, high, taken_for.unwrap_or_default(), study.overlap[one][other].to_string()]
    });
    table(["persona", "other", "similarity", "low", "high", "taken_for_other", "shared_bugs"], rows)
}

fn campaigns(study: &Study) -> String {
    let rows = study.runs.iter().flat_map(|run| {
        [("personas", &run.personas), ("x", &run.x)].map(|(crowd, effort)| {
            [run.seed.clone(), crowd.to_owned(), effort.steps.to_string(), effort.bugs.to_string()]
        })
    });
    table(["seed", "crowd", "steps", "bugs"], rows)
}

fn bugs(study: &Study) -> String {
    let rows = study.bugs.iter().flat_map(|bug| {
        study.personas.iter().zip(&bug.found_in).map(|(profile, runs)| {
            [
                bug.id.to_string(),
                bug.kind.to_string(),
                bug.title.clone(),
                profile.persona.name.clone(),
                runs.to_string(),
            ]
        })
    });
    table(["id", "kind", "title", "persona", "runs"], rows)
}

/// Every sentence that was embedded, in its trail.
fn steps(runs: &Runs) -> String {
    let rows = runs.trails.iter().flat_map(|trail| {
        trail.taken().map(|stride| {
            [
                runs.seeds[trail.run].to_string(),
                runs.groups[trail.group].name.clone(),
                trail.agent.to_string(),
                sentence::of(&stride.step),
                events::is_effective(stride).to_string(),
            ]
        })
    });
    table(["seed", "persona", "agent", "sentence", "effective"], rows)
}
