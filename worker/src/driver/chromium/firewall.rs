//! Every request of the browser stops here, and goes on only as the campaign's scope allows.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use throng_shared::{pattern, route};

use super::connection::{BROWSER, parse};
use super::events::Router;
use super::process::DEAD_END;
use crate::driver::{Event, is_read};
use crate::guard::{Passage, Request, Scope};

/// Names the campaign and the agent, so that the app's logs can be matched with a report.
const LABEL_HEADER: &str = "X-Throng";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: String,
    #[serde(default)]
    frame_id: String,
    resource_type: String,
    request: Sent,
    auth_challenge: Option<Value>,
}

#[derive(Deserialize)]
struct Sent {
    url: String,
    method: String,
    headers: BTreeMap<String, String>,
}

pub fn interception() -> Value {
    json!({"patterns": [{"urlPattern": "*"}], "handleAuthRequests": true})
}

/// Interception does not see WebSockets. They alone use the fallback proxy, which leads nowhere.
pub fn socket_rules(scope: &Scope) -> Value {
    let hosts: Vec<String> = scope.open_hosts().collect();
    json!({
        "proxyServer": format!("http=direct://;https=direct://;socks=socks5://{DEAD_END}:1"),
        "proxyBypassList": format!("<-loopback>;{}", hosts.join(";")),
    })
}

pub fn judge(router: &Router, json: &str) {
    let Ok(Paused { request_id, frame_id, resource_type, request: sent, .. }) = parse(json) else { return };
    let frame = router.frame(&frame_id);
    let mut state = frame.map(|(shared, _)| shared.state.lock());
    let is_document = resource_type == "Document";
    let request = Request {
        url: &sent.url,
        method: &sent.method,
        // A frame that is not known to be inside a page is taken for a tab.
        navigates: is_document && frame.is_none_or(|(_, is_main)| is_main),
        is_asset: !is_document && !matches!(resource_type.as_str(), "XHR" | "Fetch" | "Ping" | "Other"),
        is_signing_in: state.as_ref().is_some_and(|state| state.is_signing_in),
    };
    let send = |method, params| router.connection.send(BROWSER, method, params);
    match router.scope.passage(&request) {
        Passage::Plain => return send("Fetch.continueRequest", json!({"requestId": request_id})),
        Passage::Trusted => {
            let label = format!(
                "campaign={}; agent={}",
                router.scope.campaign,
                state.as_ref().map_or("unknown", |state| &state.user)
            );
            let added = router.scope.headers().chain([(LABEL_HEADER, label.as_str())]);
            let kept = (sent.headers.iter())
                .map(|(name, value)| (name.as_str(), value.as_str()))
                .filter(|(name, _)| !router.scope.headers().any(|(added, _)| added.eq_ignore_ascii_case(name)));
            let headers: Vec<Value> =
                kept.chain(added).map(|(name, value)| json!({"name": name, "value": value})).collect();
            return send("Fetch.continueRequest", json!({"requestId": request_id, "headers": headers}));
        }
        Passage::Blocked => {}
    }
    if let Some(state) = &mut state {
        let is_telemetry = resource_type == "Ping"
            || pattern!(r"(?i)analytics|collect|track|beacon|telemetry|metrics|sentry|segment|mixpanel|amplitude|/(rum|logs?)(/|\?|$)").is_match(&sent.url);
        let (origin, awaited) = (route::origin(&sent.url).to_owned(), is_document || !is_telemetry);
        state.push(Event::Blocked { origin, is_write: awaited && !is_read(&sent.method), awaited });
    }
    // An aborted navigation leaves the browser on the page that it was on.
    let reason = if is_document { "Aborted" } else { "BlockedByClient" };
    send("Fetch.failRequest", json!({"requestId": request_id, "errorReason": reason}));
}

pub fn authenticate(router: &mut Router, json: &str) {
    let Ok(Paused { request_id, frame_id, request, auth_challenge, .. }) = parse(json) else { return };
    let is_ours =
        router.scope.is_trusted(&request.url) && auth_challenge.is_some_and(|challenge| challenge["source"] != "Proxy");
    let credentials = router.frame(&frame_id).filter(|_| is_ours).and_then(|(shared, _)| {
        let mut state = shared.state.lock();
        state.push(Event::Authenticated);
        state.credentials.clone()
    });
    if router.authenticated.len() > 10_000 {
        router.authenticated.clear();
    }
    let answer = match credentials {
        Some((username, password)) if router.authenticated.insert(request_id.clone()) => {
            json!({"response": "ProvideCredentials", "username": username, "password": password.0})
        }
        _ => json!({"response": "CancelAuth"}),
    };
    router.connection.send(
        BROWSER,
        "Fetch.continueWithAuth",
        json!({"requestId": request_id, "authChallengeResponse": answer}),
    );
}
