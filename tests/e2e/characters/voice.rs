//! Characters with a scripted model, and without any.

use serde_json::{Value, json};

use super::Desk;
use crate::fixture::{each, pages, said};
use crate::model::server::{Reply, Scripted};
use crate::support::App;

const IN_PROSE: &str = "voice: Brisk.
scenarios: {name: Tips, description: Read the tips, success: The tips are on show}
evaluation_criteria: {name: Clarity, weight: critical, question: Was it clear?}";

#[test]
fn what_nobody_can_judge_is_inconclusive() {
    let app = App::serve(pages("characters"));
    let report = Desk::with(IN_PROSE).run(&format!("{}/sound.html", app.origin), "run", "--min-readiness 0", 3);
    let kit = &report["characters"][0];
    assert_eq!((&kit["criteria"][0]["rating"], &kit["readiness"]), (&"NOT_TESTED".into(), &0.into()));
    assert_eq!(kit["scenarios"][0]["outcome"], "not-judged");
}

#[test]
fn a_model_steers_judges_and_appraises_and_its_items_gate_until_they_are_settled() {
    let app = App::serve(pages("characters"));
    let model = Scripted::serve(|asked| {
        let settled = asked.data["settled"].as_object().and_then(|settled| settled.keys().next().cloned());
        let widgets = asked.data["screens"][0]["widgets"].as_array().into_iter().flatten();
        let tips = widgets.filter(|widget| widget["label"] == "Tips").map(|widget| widget["id"].clone()).next();
        let wording = if settled.is_some() { "Still too terse" } else { "The tips are terse" };
        Some(Reply::Json(match asked.purpose.as_str() {
            "pursue" => json!({
                "intent": "read on", "stop": asked.data["steps"] != json!([]), "route": "",
                "operation": {"action": "click", "widget": tips, "text": ""},
            }),
            "scenario" => json!({"evidence": "The tips show.", "outcome": "reached"}),
            "appraise" => json!({
                "account": "Quick enough.", "legibility": "GOOD", "alignment": "FAIR",
                "criteria": [{"name": "clarity", "evidence": "One click.", "rating": "GOOD"}],
                "items": [{"description": wording, "priority": "low", "classification": "fixable", "same_as": settled.unwrap_or_default()}],
            }),
            _ => return None,
        }))
    });
    let (desk, target) = (Desk::with(IN_PROSE), format!("{}/sound.html", app.origin));
    let kit = &desk.run(&target, "first", &model.flags(), 1)["characters"][0];
    assert_eq!(
        (&kit["readiness"], &kit["account"], &kit["visual"]["alignment"]),
        (&100.into(), &"Quick enough.".into(), &50.into())
    );
    assert_eq!((app.count("GET /did/tips"), &kit["scenarios"][0]["outcome"]), (1, &"reached".into()));
    assert!(model.asked("scenario")[0].images > 0 && model.asked("pursue")[0].data["character"]["voice"] == "Brisk.");

    let id = kit["items"][0]["id"].as_str().unwrap();
    assert!(desk.command(&format!("triage false-positive {id} --reason meant --run first")).status.success());
    let second = desk.run(&target, "second", &model.flags(), 0);
    assert_eq!(each(&second["characters"][0]["items"], "classification"), ["false_positive"]);
}

#[test]
fn proposals_are_scored_for_each_persona_and_ranked() {
    let model = Scripted::serve(|asked| {
        let is_kit = asked.data["character"]["name"] == "Kit";
        let score = |feature: &Value| {
            let score = if feature["text"] == "Dark | light" { 1 } else { 3 + 2 * u8::from(is_kit) };
            json!({"feature": feature["feature"], "reason": "So.", "score": score})
        };
        Some(Reply::Json(json!({"scores": asked.data["features"].as_array()?.iter().map(score).collect::<Value>()})))
    });
    let desk = Desk::with(IN_PROSE);
    desk.write("features.md", "\u{feff}# Ideas\r\n- Dark | light\r\n\r\n2. Export\r\n");
    let output = desk.command(&format!("score features.md --persona kit.yaml,expert {}", model.flags()));
    let expected = "| Feature | Kit | Ruben Falk | Total |\n|---|--:|--:|--:|\n| Export | 5 | 3 | 8 |\n| Dark \\| light | 1 | 1 | 2 |\n";
    assert!(said(&output).ends_with(expected), "{}", said(&output));
}
