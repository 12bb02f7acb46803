//! A thin, lenient client for the DevTools protocol over the browser's pipe.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::driver::{DriverError, Result};

/// The session of the browser itself.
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
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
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
    pub fn new(mut pipe: impl AsyncWrite + Unpin + Send + 'static) -> Self {
        let (outgoing, mut queued) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            let mut messages = Vec::new();
            while queued.recv_many(&mut messages, 64).await > 0
                && pipe.write_all(messages.concat().as_bytes()).await.is_ok()
            {
                messages.clear();
            }
        });
        Self { outgoing, calls: Arc::default() }
    }

    /// Hands answers to their callers and events to `on_event`, until the browser closes the pipe.
    pub async fn listen(&self, pipe: impl AsyncRead + Unpin, mut on_event: impl FnMut(&str, &str, &str)) {
        let mut pipe = BufReader::with_capacity(1 << 16, pipe);
        let mut buffer = Vec::new();
        while pipe.read_until(0, &mut buffer).await.is_ok_and(|read| read > 0) {
            match serde_json::from_slice::<Incoming<'_>>(&buffer[..buffer.len() - 1]) {
                Ok(Incoming { id: Some(id), params, error, .. }) => {
                    if let Some((_, caller)) = self.calls.lock().waiting.remove(&id) {
                        let refusal = || error.map(|error| error.message).unwrap_or_default();
                        let _ = caller.send(params.map(RawValue::to_owned).ok_or_else(refusal));
                    }
                }
                Ok(Incoming { method: Some(method), session, params, .. }) => {
                    on_event(session, method, params.map_or("{}", RawValue::get));
                }
                _ => tracing::debug!("the browser sent an unreadable message"),
            }
            buffer.clear();
        }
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
        let _ = self.outgoing.send(format!("{{\"id\":{id},{address}\"method\":\"{method}\",\"params\":{params}}}\0"));
    }
}
