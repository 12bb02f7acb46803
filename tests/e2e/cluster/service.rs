//! Campaigns as a service: detached, listed, watched, cancelled and fetched.

use std::io::{Read, Write};

use nix::sys::signal::Signal;

use super::rig::{Rig, assert_bugs};
use super::servers::Certificate;
use super::{TOKEN, coordinator_with, worker};
use crate::background::{Background, eventually, report_in};

fn get(url: &str) -> String {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let (mut connection, mut reply) = (std::net::TcpStream::connect(host).unwrap(), String::new());
    connection.write_all(format!("GET /{path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
    connection.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn two_detached_campaigns_wait_for_a_worker_share_it_and_can_be_watched_cancelled_and_fetched() {
    let rig = Rig::start();
    let (coordinator, address) = coordinator_with("", &format!("{} --metrics 127.0.0.1:0", rig.flags()), TOKEN);
    let metrics = coordinator.await_words("Metrics are at ");
    let await_metric = |line: &str| eventually(|| get(&metrics).contains(line).then_some(())).expect(line);
    let campaigns = |words: &str| Background::start(&format!("campaigns --coordinator {address} {words}"), TOKEN);
    let detach = || {
        let mut run = rig.submit(&address, "--agents 2 --duration 10m --fail-on never --detach");
        assert_eq!(run.exit_code(), Some(0), "{}", run.text());
        run.text().lines().next().unwrap().to_owned()
    };
    let await_state = |id: &str, state: &str| {
        let has_it = |mut list: Background| {
            list.exit_code() == Some(0) && list.text().lines().any(|row| row.starts_with(id) && row.contains(state))
        };
        eventually(|| has_it(campaigns("list")).then_some(())).expect(state);
    };

    let first = detach();
    await_metric("\nthrong_assignments_waiting 2\n");
    await_state(&first, "waiting");
    let mut leaving = campaigns(&format!("watch {first} --out run"));
    leaving.await_words("no worker offers chromium");
    let _worker = worker(&address, 2, TOKEN);
    leaving.await_words("found exception");
    leaving.signal(Signal::SIGINT);
    leaving.exit_code();

    let second = detach();
    let mut watching = campaigns(&format!("watch {second} --out run"));
    watching.await_words("found exception");
    await_state(&first, "running");
    for id in [&first, &second] {
        assert_eq!(campaigns(&format!("cancel {id}")).exit_code(), Some(0));
    }
    // The gate travels with the campaign, so its bug does not fail it.
    assert_eq!(watching.exit_code(), Some(3), "{}", watching.text());
    rig.assert_archived(&watching.out());
    await_metric("\nthrong_assignments_waiting 0\n");
    assert!(get(&metrics.replace("metrics", "readyz")).contains("200 OK") && !get(&metrics).contains(&first));

    let mut fetch = campaigns(&format!("fetch {first} --out run"));
    assert_eq!(fetch.exit_code(), Some(3), "{}", fetch.text());
    let report = report_in(&fetch.out());
    assert_bugs(&report, &["beforehand"]);
    let screenshot = fetch.out().join("screenshots").join(report["bugs"][0]["screenshot"].as_str().unwrap());
    assert!(std::fs::read(screenshot).unwrap().starts_with(b"\xff\xd8"));
    let mut unknown = campaigns("fetch no-such-thing");
    assert!(unknown.exit_code() == Some(2) && unknown.text().contains("no campaign"), "{}", unknown.text());
}

#[test]
fn tls_is_served_and_its_certificate_is_checked() {
    let (certificate, other) = (Certificate::generate(), Certificate::generate());
    let flags = format!("--tls-cert {} --tls-key {}", certificate.file, certificate.key);
    let (_coordinator, address) = coordinator_with("", &flags, &[]);
    let list = |trusted: &Certificate| {
        Background::start(&format!("campaigns --coordinator {address} list"), &[("THRONG_CA", &trusted.file)])
    };
    let (mut trusting, mut wary) = (list(&certificate), list(&other));
    assert!(address.starts_with("https://") && trusting.exit_code() == Some(0), "{}", trusting.text());
    assert!(wary.exit_code() == Some(2) && wary.text().contains("certificate"), "{}", wary.text());
}

#[test]
fn a_redis_that_is_down_or_a_password_in_its_url_stops_a_coordinator() {
    let mut redis = super::servers::Redis::start("");
    redis.kill();
    let with_password = redis.url().replace("//", "//:hunter2@");
    for (url, words) in [(redis.url(), "cannot use redis://"), (with_password, "put it in THRONG_REDIS_PASSWORD")] {
        let mut process =
            Background::start(&format!("coordinator --listen 127.0.0.1:0 --redis {url} --artifacts kept"), &[]);
        assert_eq!(process.exit_code(), Some(2));
        assert!(process.text().contains(words) && !process.text().contains("hunter2"), "{}", process.text());
    }
}
