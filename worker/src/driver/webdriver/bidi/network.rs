//! Every request stops here, and goes on only as the campaign's scope allows.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::events::Router;
use super::values::bytes;
use crate::driver::web::Loading;
use crate::driver::web::connection::parse;
use crate::driver::web::traffic::{Outgoing, Resource, Verdict, is_replaced};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    context: Option<String>,
    navigation: Option<String>,
    is_blocked: bool,
    request: Sent,
    response: Option<Received>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sent {
    request: String,
    url: String,
    method: String,
    headers: Vec<Header>,
    destination: Option<String>,
    initiator_type: Option<String>,
}

#[derive(Deserialize)]
struct Received {
    /// Chromium has -1 in a challenge.
    status: i32,
    headers: Vec<Header>,
}

#[derive(Deserialize, Serialize)]
struct Header {
    name: String,
    value: Value,
}

impl Header {
    fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: bytes(value) }
    }
}

fn header<'a>(headers: &'a [Header], name: &str) -> Option<&'a str> {
    headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value["value"].as_str()
}

fn resource(Fields { request, navigation, .. }: &Fields, is_in_a_page: bool) -> Resource {
    let has = |name, value| header(&request.headers, name).is_some_and(|own| own.eq_ignore_ascii_case(value));
    let destination = request.destination.as_deref().unwrap_or_default();
    let is_document = navigation.is_some() || matches!(destination, "document" | "frame" | "iframe");
    match (destination, request.initiator_type.as_deref()) {
        _ if is_document && is_in_a_page => Resource::Frame,
        _ if is_document => Resource::Page,
        _ if has("upgrade", "websocket") || header(&request.headers, "sec-websocket-version").is_some() => {
            Resource::Socket
        }
        ("script", _) => Resource::Script,
        ("", Some("fetch" | "xmlhttprequest")) => Resource::Data,
        ("", None | Some("beacon" | "ping")) if request.method == "POST" => Resource::Beacon,
        ("", _) => Resource::Other,
        _ => Resource::Asset,
    }
}

pub fn route(router: &Router, name: &str, json: &str) {
    let Ok(fields) = parse::<Fields>(json) else { return };
    let frame = fields.context.as_ref().and_then(|id| router.frames.get(id));
    let is_in_a_page = frame.is_some_and(|frame| fields.context.as_ref() != Some(&frame.tab));
    let Sent { request: id, url, method, headers, .. } = &fields.request;
    let request = Outgoing { url, method, resource: resource(&fields, is_in_a_page) };
    let (traffic, mut state) = (&router.traffic, frame.map(|frame| frame.shared.state.lock()));

    let mut is_over = name == "fetchError";
    if name == "authRequired" && fields.is_blocked {
        let is_from_a_server = fields.response.as_ref().is_none_or(|reply| reply.status != 407);
        let state = state.as_deref_mut().filter(|_| is_from_a_server);
        let answer = match state.and_then(|state| traffic.credentials(id, url, state)) {
            Some((username, password)) => {
                let credentials = json!({"type": "password", "username": username, "password": password.0});
                json!({"request": id, "action": "provideCredentials", "credentials": credentials})
            }
            None => json!({"request": id, "action": "cancel"}),
        };
        router.send("network.continueWithAuth", answer);
    } else if name == "beforeRequestSent" && fields.is_blocked {
        let verdict = traffic.judge(&request, state.as_deref_mut());
        is_over = matches!(verdict, Verdict::Blocked);
        let (method, mut params) = answer(verdict, headers, request.resource, router.is_firefox);
        params["request"] = json!(id);
        router.send(method, params);
    }

    let Some((frame, state)) = frame.zip(state.as_deref_mut()).filter(|_| url.starts_with("http")) else { return };
    match (name, &fields.response) {
        _ if is_over => {
            if state.requests.contains_key(id) || request.resource != Resource::Asset {
                traffic.note_failure(state, &frame.tab, id);
            }
            if frame.navigation.is_some() && frame.navigation == fields.navigation {
                state.set_loading(&frame.tab, Loading::Idle);
            }
        }
        ("beforeRequestSent", _) => traffic.note_sent(state, &frame.tab, id, &request, String::new()),
        ("responseStarted" | "responseCompleted", Some(Received { status, headers })) => {
            // Firefox starts a reply for a challenge too, and completes it only if it is not answered.
            let is_challenge = *status == 401 && header(headers, "www-authenticate").is_some();
            if is_challenge == (name == "responseCompleted") {
                traffic.note_reply(state, &frame.tab, id, *status as u16, header(headers, "retry-after"));
            }
        }
        _ => {}
    }
    if name == "responseCompleted" {
        state.requests.remove(id);
    }
    frame.shared.changed.notify_waiters();
}

fn answer(verdict: Verdict, own: &[Header], resource: Resource, is_firefox: bool) -> (&'static str, Value) {
    let empty = |status: u16| {
        let headers =
            [Header::new("Content-Type", "text/html; charset=utf-8"), Header::new("Cache-Control", "no-store")];
        ("network.provideResponse", json!({"statusCode": status, "headers": headers, "body": bytes("")}))
    };
    match verdict {
        Verdict::Plain => ("network.continueRequest", json!({})),
        Verdict::Labelled(added) => {
            let kept = own.iter().filter(|header| !is_replaced(&header.name, &added)).map(|header| json!(header));
            let headers = kept.chain(added.iter().map(|(name, value)| json!(Header::new(name, value))));
            ("network.continueRequest", json!({"headers": headers.collect::<Vec<_>>()}))
        }
        Verdict::Blank => empty(200),
        // Chromium would show an error page. With no content, it stays on the page that it was on.
        Verdict::Blocked if resource == Resource::Page && !is_firefox => empty(204),
        Verdict::Blocked => ("network.failRequest", json!({})),
    }
}
