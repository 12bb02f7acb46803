//! The gate, the feedback loop and the critical-bug protocol.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::response::Html;
use axum::routing::{get, post};
use throng_demo::Variant;

use super::Desk;
use crate::background::{Background, report_in};
use crate::cluster::{TOKEN, coordinator, worker};
use crate::fixture::{each, pages, said};
use crate::support::{App, throng};

const SHOPPER: &str = r#"
patience: 6
scenarios:
- {name: Buy, description: 'Add the "Harbour Mug" to the cart', check: {request: POST /api/cart}}
- {name: Warranty, description: 'In the help on returns, read about the warranty', check: {url: /help/warranty}}
- {name: Tour, description: Watch the video tour, check: {url: /video}}
evaluation_criteria:
- {name: Buying, weight: critical, scenarios: Buy}
- {name: Trust, weight: high, scenarios: Warranty, checks: no-bugs}
- {name: Guidance, weight: low, scenarios: Tour}
"#;

#[test]
fn the_gate_fails_a_tradeoff_stays_settled_and_the_fixed_shop_passes() {
    let desk = Desk::with(SHOPPER);
    let (buggy, fixed) = (App::serve(throng_demo::app(Variant::Buggy)), App::serve(throng_demo::app(Variant::Fixed)));
    let first = desk.run(&buggy.origin, "first", "", 1);
    let kit = &first["characters"][0];
    assert!(kit["readiness"].as_u64() <= Some(60), "{kit}");
    let is_the_tour = |item: &&serde_json::Value| item["description"].as_str().unwrap().contains("“Tour”");
    let id = kit["items"].as_array().unwrap().iter().find(is_the_tour).unwrap()["id"].as_str().unwrap();
    assert!(desk.command(&format!("triage tradeoff {id} --reason later --run first")).status.success());

    let second = desk.run(&fixed.origin, "second", "--baseline first", 0);
    let again = &second["characters"][0];
    assert_eq!((&again["readiness"], &again["trend"][0]), (&87.into(), &kit["readiness"]));
    let file = desk.read("second/characters/kit.json");
    assert_eq!(
        (&file["readiness_pct"], &file["criteria"]["guidance"], &file["critical_bugs"]),
        (&87.into(), &"POOR".into(), &false.into())
    );
    assert_eq!(
        (each(&file["items"], "id"), each(&file["items"], "classification")),
        (vec![id.to_owned()], vec!["tradeoff".to_owned()])
    );
    assert_eq!(desk.command("report second --min-readiness 90").status.code(), Some(1));
}

#[test]
fn the_loop_hands_over_items_and_a_false_positives_route_reaches_the_character() {
    let app = App::serve(pages("characters").route("/hidden", get(async || Html("<h1>Rates</h1><p>They are low."))));
    let desk = Desk::with("patience: 2\nscenarios: {name: 'Rates $(touch oops)', check: {url: /hidden}}");
    let looped = |out: &str, fix: &str| {
        let mut command = throng(&desk.0);
        let target = format!("{}/sound.html", app.origin);
        command.args(["loop", &target, "--persona", "kit.yaml", "--out", out, "--fix", fix]);
        command.env("THRONG", env!("CARGO_BIN_EXE_throng")).output().unwrap()
    };
    let idle = looped("idle", "cat > got.json");
    assert!(idle.status.code() == Some(1) && said(&idle).contains("2 rounds: nothing improved"), "{}", said(&idle));
    let id = desk.read("got.json")["items"][0]["id"].as_str().unwrap().to_owned();

    let helped = looped("helped", &format!(r#""$THRONG" triage false-positive {id} --reason there --route /hidden"#));
    assert!(helped.status.success() && said(&helped).contains("2 rounds: no fixable item"), "{}", said(&helped));
    assert!(!desk.0.path().join("oops").exists());
}

#[test]
fn a_blocker_stops_every_worker_and_a_resumed_run_repeats_no_finished_scenario() {
    static HOME: &str = "<h1>Desk</h1><a href=/sign>Sign</a> <a href=/figures>Figures</a>";
    let (is_signed, is_fixed) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let (signing, signed, fixed) = (Arc::clone(&is_signed), is_signed, Arc::clone(&is_fixed));
    let figures = move || match signed.load(Ordering::Relaxed) && !fixed.load(Ordering::Relaxed) {
        true => Err(axum::http::StatusCode::INTERNAL_SERVER_ERROR),
        false => Ok(Html("<h1>Figures</h1><p>All is well. <a href=/>Back</a>")),
    };
    // Only the character signs, and the figures break once it has gone on to its second scenario.
    let figures_for_kit = move |headers: axum::http::HeaderMap| {
        signing.fetch_or(crate::fixture::explorer(&headers) == Some(0), Ordering::Relaxed);
        std::future::ready(figures())
    };
    let router = axum::Router::new()
        .route("/", get(async || Html(HOME)))
        .route(
            "/sign",
            get(async || Html("<h1>Sign</h1><form method=post action=/signed><button>Sign</button></form>")),
        )
        .route("/signed", post(async || Html("<h1>Signed</h1><p>Thank you. <a href=/>Back</a>")))
        .route("/figures", get(figures_for_kit));
    let app = App::serve(router);
    let desk = Desk::with(
        "critical_bug_protocol: {stop_on: page_fails_to_render}\npatience: 4\nscenarios:
- {name: Sign, check: {request: POST /signed}}\n- {name: Figures, check: {text: All is well}}",
    );
    let (_coordinator, address) = coordinator(&[]);
    let _workers = [(); 3].map(|()| worker(&address, 9, TOKEN));
    let kit = desk.0.path().join("kit.yaml");
    let flags = format!("--persona {},A,B --agents 27 --duration 5m --without heuristics", kit.display());
    let mut run = Background::start(&format!("run {} --coordinator {address} {flags} --out run", app.origin), TOKEN);
    let started = Instant::now();
    while !run.out().join("report.json").exists() && started.elapsed() < Duration::from_secs(150) {
        std::thread::sleep(Duration::from_millis(50));
    }
    let ended = Instant::now();
    assert_eq!(run.exit_code(), Some(1), "{}", run.text());
    let report = report_in(&run.out());
    assert_eq!(
        (&report["blocker"]["stop_on"], &report["run"]["ending"]),
        (&"page-fails-to-render".into(), &"blocked".into())
    );
    let (mut requests, mut last_request) = (app.requests().len(), Duration::ZERO);
    while ended.elapsed() < Duration::from_secs(7) {
        std::thread::sleep(Duration::from_millis(50));
        if std::mem::replace(&mut requests, app.requests().len()) != requests {
            last_request = ended.elapsed();
        }
    }
    assert!(last_request < Duration::from_secs(5), "agents went on");
    let records = std::fs::read_to_string(run.out().join("records.jsonl")).unwrap();
    let confirmed_ms = records
        .lines()
        .find_map(|line| serde_json::from_str::<serde_json::Value>(line).ok()?["confirmation"]["at_ms"].as_u64());
    let (agents, ended_ms) = (&report["peak_agents"], &report["run"]["elapsed_ms"]);
    println!(
        "{agents} agents; confirmed at {confirmed_ms:?} ms, ended at {ended_ms} ms, last request {last_request:?} later"
    );

    is_fixed.store(true, Ordering::Relaxed);
    // The blocker is replayed too, and its trail may begin with the writes that came before it.
    let signed_by_agents = || {
        let signings = app.requests().into_iter().filter(|seen| seen.line.starts_with("POST /signed"));
        signings.filter(|seen| crate::fixture::explorer(&seen.headers).is_some()).count()
    };
    let signatures = signed_by_agents();
    assert!(signatures > 0);
    let resumed = desk.run(&app.origin, "resumed", &format!("--resume {}", run.out().display()), 0);
    assert_eq!(each(&resumed["characters"][0]["scenarios"], "outcome"), ["reached", "reached"]);
    assert_eq!((signed_by_agents(), &resumed["earlier_bugs"][0]["history"]), (signatures, &"fixed".into()));
}
