//! A thin, lenient client for the DevTools protocol and WebDriver BiDi, whose messages have one form.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use crate::driver::{DriverError, Result};

/// The session of the browser itself, which in BiDi is the only one.
pub const BROWSER: &str = "";
pub const DEADLINE: Duration = Duration::from_secs(30);

type Answer = std::result::Result<Box<RawValue>, String>;

#[derive(Clone)]
pub struct Connection {
    // Unbounded, since events must be answered without waiting. Each message answers one, or is itself awaited.
    outgoing: mpsc::UnboundedSender<String>,
    calls: Arc<Mutex<Calls>>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    waiting: HashMap<u64, (String, oneshot::Sender<Answer>)>,
    is_closed: bool,
}

#[derive(Deserialize)]
struct Incoming<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    #[serde(rename = "sessionId", default)]
    session: &'a str,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    /// An object with a message, or in BiDi a code with the message beside it.
    #[serde(default)]
    error: Value,
    #[serde(default)]
    message: Value,
}

/// Pages can hold half a character, which the browser passes on and a Rust string cannot hold.
pub fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| {
        let whole = throng_shared::pattern!(r"\\(ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)")
            .replace_all(json, |escape: &regex::Captures<'_>| escape.get(2).map_or(&escape[0], |_| "?").to_owned());
        serde_json::from_str(&whole)
    })
}

impl Connection {
    /// With the messages for the transport to write.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, queued) = mpsc::unbounded_channel();
        (Self { outgoing, calls: Arc::default() }, queued)
    }

    /// Hands an answer to its caller, or an event's session, name and parameters to `on_event`.
    pub fn receive(&self, message: &[u8], on_event: impl FnOnce(&str, &str, &str)) {
        match serde_json::from_slice::<Incoming<'_>>(message) {
            Ok(Incoming { id: Some(id), params, error, message, .. }) => {
                if let Some((_, caller)) = self.calls.lock().waiting.remove(&id) {
                    let words = [&error, &error["message"], &message].map(Value::as_str);
                    let refusal = || words.into_iter().flatten().collect::<Vec<_>>().join(": ");
                    let _ = caller.send(params.map(RawValue::to_owned).ok_or_else(refusal));
                }
            }
            Ok(Incoming { method: Some(method), session, params, .. }) => {
                on_event(session, method, params.map_or("{}", RawValue::get));
            }
            _ => tracing::debug!("the browser sent an unreadable message"),
        }
    }

    /// Fails every call, now and later.
    pub fn close(&self) {
        let mut calls = self.calls.lock();
        calls.is_closed = true;
        calls.waiting.clear();
    }

    pub fn is_closed(&self) -> bool {
        self.calls.lock().is_closed
    }

    /// Sends a command whose answer does not matter.
    pub fn send(&self, session: &str, method: &'static str, params: Value) {
        self.write(session, method, &params, None);
    }

    /// Sends a command at once, so that several can be under way before any is awaited.
    pub fn call<T: DeserializeOwned>(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let (caller, answer) = oneshot::channel();
        self.write(session, method, &params, Some(caller));
        async move {
            let answer = tokio::time::timeout(DEADLINE, answer).await.map_err(|_| DriverError::Silent(method))?;
            let json = answer.map_err(|_| DriverError::Gone)?.map_err(|why| DriverError::Refused(method, why))?;
            parse(json.get()).map_err(|error| DriverError::Refused(method, error.to_string()))
        }
    }

    /// A crashed or closed tab never answers what it was asked.
    pub fn abandon(&self, session: &str) {
        let mut calls = self.calls.lock();
        for (_, (_, caller)) in calls.waiting.extract_if(|_, (asked, _)| asked == session) {
            let _ = caller.send(Err("the tab has gone".to_owned()));
        }
    }

    fn write(&self, session: &str, method: &str, params: &Value, caller: Option<oneshot::Sender<Answer>>) {
        let mut calls = self.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        if let Some(caller) = caller.filter(|_| !calls.is_closed) {
            calls.waiting.insert(id, (session.to_owned(), caller));
        }
        let address = if session.is_empty() { String::new() } else { format!(r#""sessionId":"{session}","#) };
        let _ = self.outgoing.send(format!("{{\"id\":{id},{address}\"method\":\"{method}\",\"params\":{params}}}"));
    }
}
