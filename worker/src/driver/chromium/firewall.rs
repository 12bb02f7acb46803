//! Every request of the browser stops here, and goes on only as the campaign's scope allows.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::events::Router;
use crate::driver::web::connection::{BROWSER, parse};
use crate::driver::web::traffic::{DEAD_END, Outgoing, Resource, Verdict, is_replaced};
use crate::guard::Scope;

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

pub fn resource(kind: &str, is_main_frame: bool) -> Resource {
    match kind {
        "Document" if is_main_frame => Resource::Page,
        "Document" => Resource::Frame,
        "XHR" | "Fetch" => Resource::Data,
        "Ping" => Resource::Beacon,
        "Script" => Resource::Script,
        "Other" => Resource::Other,
        _ => Resource::Asset,
    }
}

pub fn judge(router: &Router, json: &str) {
    let Ok(Paused { request_id: id, frame_id, resource_type, request: sent, .. }) = parse(json) else { return };
    let frame = router.frame(&frame_id);
    let mut state = frame.map(|(shared, _)| shared.state.lock());
    let resource = resource(&resource_type, frame.is_none_or(|(_, is_main)| is_main));
    let request = Outgoing { url: &sent.url, method: &sent.method, resource };
    let header = |(name, value): (&str, &str)| json!({"name": name, "value": value});
    let (method, params) = match router.traffic.judge(&request, state.as_deref_mut()) {
        Verdict::Plain => ("Fetch.continueRequest", json!({"requestId": id})),
        Verdict::Labelled(added) => {
            let kept = sent.headers.iter().filter(|(name, _)| !is_replaced(name, &added));
            let all = kept.chain(added.iter().map(|(name, value)| (name, value)));
            let headers: Vec<Value> = all.map(|(name, value)| header((name, value))).collect();
            ("Fetch.continueRequest", json!({"requestId": id, "headers": headers}))
        }
        Verdict::Blank => {
            let headers = [header(("Content-Type", "text/html"))];
            (
                "Fetch.fulfillRequest",
                json!({"requestId": id, "responseCode": 200, "responseHeaders": headers, "body": ""}),
            )
        }
        Verdict::Blocked => {
            // An aborted navigation leaves the browser on the page that it was on.
            let reason = if resource_type == "Document" { "Aborted" } else { "BlockedByClient" };
            ("Fetch.failRequest", json!({"requestId": id, "errorReason": reason}))
        }
    };
    router.connection.send(BROWSER, method, params);
}

pub fn authenticate(router: &Router, json: &str) {
    let Ok(Paused { request_id: id, frame_id, request, auth_challenge, .. }) = parse(json) else { return };
    let is_from_a_server = auth_challenge.is_some_and(|challenge| challenge["source"] != "Proxy");
    let shared = router.frame(&frame_id).filter(|_| is_from_a_server).map(|(shared, _)| shared);
    let answer = match shared.and_then(|shared| router.traffic.credentials(&id, &request.url, &mut shared.state.lock()))
    {
        Some((username, password)) => {
            json!({"response": "ProvideCredentials", "username": username, "password": password.0})
        }
        None => json!({"response": "CancelAuth"}),
    };
    router.connection.send(
        BROWSER,
        "Fetch.continueWithAuth",
        json!({"requestId": id, "authChallengeResponse": answer}),
    );
}
