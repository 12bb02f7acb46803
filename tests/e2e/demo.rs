//! The whole crowd on the demo shop.

use serde_json::Value;
use throng_demo::Variant;

use crate::support::{App, Run};

fn crowd_on(variant: Variant) -> Run {
    let shop = App::serve(throng_demo::app(variant));
    Run::of(&shop.origin, "--steps 70 --seed 1 --duration 150s", "")
}

#[test]
fn planted_bugs_are_found_once_each_and_nothing_else_is() {
    let run = crowd_on(Variant::Buggy);
    let planted: Vec<Value> = serde_json::from_str(include_str!("../../demo/bugs.json")).unwrap();
    let name_of = |bug: &Value| {
        let text = format!("{}\n{}", bug["title"].as_str().unwrap(), bug["message"].as_str().unwrap());
        let fits = |known: &&Value| {
            known["kind"] == bug["kind"] && regex::Regex::new(known["match"].as_str().unwrap()).unwrap().is_match(&text)
        };
        planted.iter().find(fits).unwrap_or_else(|| panic!("not planted: {text}"))["name"].to_string()
    };
    let mut names: Vec<String> = run.bugs().iter().map(name_of).collect();
    names.sort();
    assert!(names.len() >= 8 && names.windows(2).all(|pair| pair[0] != pair[1]), "{names:?}");
    assert_eq!(run.code(), Some(1));
}

#[test]
fn the_fixed_shop_passes_and_each_dimension_shows() {
    let run = crowd_on(Variant::Fixed);
    assert_eq!((run.code(), run.bugs().len()), (Some(0), 0), "{}", run.text());

    let report = run.report();
    let ratio = |personas: &str, part: &str, whole: &str| {
        let agents = report["agents"].as_array().unwrap().iter();
        let chosen = agents.filter(|agent| personas.contains(agent["persona"].as_str().unwrap()));
        let sum = |name: &str| chosen.clone().map(|agent| agent["tally"][name].as_f64().unwrap()).sum::<f64>();
        sum(part) / sum(whole).max(1.0)
    };
    assert!(ratio("CFI", "inputs", "steps") > ratio("AEG", "inputs", "steps"));
    assert!(ratio("AFH", "typed_characters", "typed") > 2.0 * ratio("BEI", "typed_characters", "typed"));
    assert!(ratio("CDG", "typed_invalid", "typed") > ratio("ABEFHI", "typed_invalid", "typed"));
    assert!(ratio("ABCGI", "flows_finished", "flows_started") > ratio("DEFH", "flows_finished", "flows_started"));
}
