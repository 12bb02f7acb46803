//! A session with WebDriver BiDi, in which each agent has a user context.

mod context;
mod events;
mod hang;
mod network;
mod values;

use std::sync::Arc;

use async_trait::async_trait;
use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use throng_shared::environment::{ColorScheme, Outfit};
use tokio_tungstenite::tungstenite::Message;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::context::UserContext;
use self::events::Router;
use super::page_script;
use super::session::Session;
use crate::driver::web::connection::{BROWSER, Connection, DEADLINE};
use crate::driver::web::process::Process;
use crate::driver::web::traffic::Traffic;
use crate::driver::web::{Browser, Context, Shared};
use crate::driver::{DriverError, Result};

/// One thread of the browser handles the commands and the requests of all, and each costs it milliseconds.
const CONTEXTS_PER_SESSION: usize = 16;
const MAX_BODY: usize = 1 << 19;

pub struct Bidi {
    link: Link,
    name: String,
    /// A browser on this machine, and the colour scheme that it was started with.
    local: Option<(Process, ColorScheme)>,
    session: Session,
}

/// The socket of a session whose requests are all intercepted.
pub struct Link {
    connection: Connection,
    router: Arc<Mutex<Router>>,
    traffic: Arc<Traffic>,
    script: String,
    is_firefox: bool,
    _closes_when_dropped: DropGuard,
}

impl Link {
    async fn call(&self, method: &'static str, params: Value) -> Result<Value> {
        self.connection.call(BROWSER, method, params).await
    }

    fn send(&self, method: &'static str, params: Value) {
        self.connection.send(BROWSER, method, params);
    }

    async fn set_up(&self) -> Result<()> {
        let network = ["beforeRequestSent", "responseStarted", "responseCompleted", "fetchError", "authRequired"];
        let events =
            network.map(|name| format!("network.{name}")).into_iter().chain(["browsingContext".into(), "log".into()]);
        self.call("session.subscribe", json!({"events": events.collect::<Vec<_>>()})).await?;
        self.call("network.addIntercept", json!({"phases": ["beforeRequestSent", "authRequired"]})).await?;
        self.call("browser.getUserContexts", json!({})).await?;
        let script = json!({"functionDeclaration": format!("() => {{ {} }}", self.script)});
        self.call("script.addPreloadScript", script).await?;
        // An older browser keeps downloads in its own folder, and gives no bodies of failed replies.
        self.send("browser.setDownloadBehavior", json!({"downloadBehavior": {"type": "denied"}}));
        for kind in ["response", "request"] {
            self.send("network.addDataCollector", json!({"dataTypes": [kind], "maxEncodedDataSize": MAX_BODY}));
        }
        Ok(())
    }
}

impl Bidi {
    /// Fails if the session lacks anything that the safe defaults need.
    pub async fn connect(session: &Session, traffic: Arc<Traffic>) -> Result<Link> {
        let unusable = |why: String| DriverError::Launch(format!("no socket: {why}"));
        let request = session.socket_request().ok_or_else(|| unusable("the session names none".into()))?;
        let socket =
            tokio::time::timeout(DEADLINE, tokio_tungstenite::connect_async_with_config(request, None, true)).await;
        let (mut socket, _) = socket
            .map_err(|_| DriverError::Silent("a request for a socket"))?
            .map_err(|error| unusable(error.to_string()))?;

        let is_firefox = session.browser().starts_with("Firefox");
        let origins = json!(traffic.scope.open_origins().collect::<Vec<_>>());
        let modules =
            [include_str!("../../../../page/webdriver/focus.js"), include_str!("../../../../page/webdriver/fence.js")];
        let script = page_script(&modules, &format!("removeWorkers(); if ({}) fence({origins});", !is_firefox));

        let ((connection, mut queued), closing) = (Connection::new(), CancellationToken::new());
        let router = Arc::new(Mutex::new(Router::new(connection.clone(), Arc::clone(&traffic), is_firefox)));
        let (answers, routes, closed) = (connection.clone(), Arc::clone(&router), closing.clone());
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    Some(message) = queued.recv() => if socket.send(Message::text(message)).await.is_err() { break },
                    message = socket.next() => match message {
                        Some(Ok(Message::Text(text))) => {
                            acknowledge(socket.get_ref());
                            answers.receive(text.as_bytes(), |_, name, json| routes.lock().route(name, json));
                        }
                        Some(Ok(_)) => {}
                        _ => break,
                    },
                    () = closed.cancelled() => break,
                }
            }
            answers.close();
        });
        let link = Link { connection, router, traffic, script, is_firefox, _closes_when_dropped: closing.drop_guard() };
        link.set_up().await.map(|()| link)
    }

    pub fn new(session: Session, link: Link, local: Option<(Process, ColorScheme)>) -> Self {
        Self { link, name: session.browser(), local, session }
    }
}

/// Firefox holds back a message until the one before is acknowledged, which Linux would put off for 40 ms.
fn acknowledge(_stream: &tokio_tungstenite::MaybeTlsStream<tokio::net::TcpStream>) {
    #[cfg(target_os = "linux")]
    _stream.get_ref().set_quickack(true).ok();
}

#[async_trait]
impl Browser for Bidi {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_alive(&self) -> bool {
        !self.link.connection.is_closed()
    }

    fn capacity(&self) -> usize {
        CONTEXTS_PER_SESSION
    }

    fn suits(&self, outfit: Outfit) -> bool {
        self.local.as_ref().is_none_or(|(_, scheme)| *scheme == outfit.color_scheme)
    }

    async fn ping(&self) -> bool {
        self.session.keep_alive().await;
        self.local.is_some() && self.link.call("browser.getUserContexts", json!({})).await.is_ok()
    }

    async fn context(self: Arc<Self>, shared: Arc<Shared>) -> Result<Box<dyn Context>> {
        Ok(Box::new(UserContext::create(self, shared).await?))
    }
}
