//! A WebDriver session, which is ended whatever becomes of the task that asked for it.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fantoccini::wd::{Capabilities, WebDriverCompatibleCommand};
use fantoccini::{Client, ClientBuilder};
use parking_lot::{Mutex, RwLock};
use reqwest::Method;
use serde_json::{Value, json};
use throng_shared::config::Secret;
use throng_shared::text::clip;
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::client::Request;
use url::Url;

use crate::driver::web::connection::DEADLINE;
use crate::driver::{DriverError, Result};

/// A grid may have to start a machine first.
const START_DEADLINE: Duration = Duration::from_secs(120);
const END_DEADLINE: Duration = Duration::from_secs(10);
/// Grids end a session that has had no command for a minute or more, and do not count those of BiDi.
const KEEP_ALIVE: Duration = Duration::from_secs(20);

/// Held for reading by each session until it has ended.
static OPEN: RwLock<()> = RwLock::new(());

/// Waits, for some seconds at most, until every session has been ended. Call it once nothing uses one.
pub fn await_closing() {
    drop(OPEN.try_write_for(END_DEADLINE));
}

#[derive(Clone)]
pub struct Server {
    pub url: Url,
    pub credentials: Option<(String, Secret)>,
}

pub struct Session {
    pub client: Client,
    server: Server,
    kept_alive: Mutex<Instant>,
    _ends_when_dropped: oneshot::Sender<()>,
}

/// A command that fantoccini has no method for, or only one with types of its own.
#[derive(Debug)]
struct Command(&'static str, Option<Value>);

impl WebDriverCompatibleCommand for Command {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> std::result::Result<Url, url::ParseError> {
        base.join(&format!("session/{}/{}", session.unwrap_or_default(), self.0))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (if self.1.is_some() { Method::POST } else { Method::GET }, self.1.as_ref().map(Value::to_string))
    }
}

impl Server {
    /// Paths are joined to it.
    fn base(&self) -> Url {
        let mut base = self.url.clone();
        base.set_path(&format!("{}/", self.url.path().trim_end_matches('/')));
        base
    }

    /// A server may repeat in an error what it was sent.
    fn failure(&self, what: &str, cause: &(dyn std::error::Error + 'static)) -> DriverError {
        let root = std::iter::successors(Some(cause), |error| error.source()).last().unwrap_or(cause).to_string();
        let secrets = self.credentials.iter().map(|(_, key)| &key.0).filter(|key| !key.is_empty());
        let root = secrets.fold(root, |text, key| text.replace(key, "[redacted]"));
        let said = clip(&root.split_whitespace().collect::<Vec<_>>().join(" "), 300);
        DriverError::Launch(format!(
            "the WebDriver server at {} {what}: {said}",
            self.url.origin().ascii_serialization()
        ))
    }

    async fn request(&self, method: Method, path: &str) -> reqwest::Result<reqwest::Response> {
        let client = reqwest::Client::builder().no_proxy().timeout(END_DEADLINE).build()?;
        let request = client.request(method, format!("{}{path}", self.base()));
        let signed = match &self.credentials {
            Some((user, key)) => request.basic_auth(user, Some(&key.0)),
            None => request,
        };
        signed.send().await.map_err(reqwest::Error::without_url)
    }

    /// Checks that it answers and takes the credentials.
    pub async fn check(&self) -> Result<()> {
        let reply =
            self.request(Method::GET, "status").await.map_err(|error| self.failure("does not answer", &error))?;
        let advice = match reply.status().as_u16() {
            401 | 403 => "refuses the credentials; set THRONG_WEBDRIVER_USER and THRONG_WEBDRIVER_KEY",
            404 => "is not there; check the path, which is /wd/hub on some grids",
            _ => return Ok(()),
        };
        Err(DriverError::Launch(format!("the WebDriver server at {} {advice}", self.url)))
    }

    async fn connect(&self, capabilities: Capabilities) -> Result<Client> {
        let mut url = self.base();
        if let Some((user, key)) = &self.credentials {
            let is_set = url.set_username(user).and(url.set_password(Some(&key.0))).is_ok();
            // fantoccini sends them as they stand in the URL.
            if !is_set || url.username() != user || url.password().unwrap_or_default() != key.0 {
                let why = "the grid's user or key has a character that a URL would escape, such as @ or /; \
                           use another, or the grid's capabilities for signing in";
                return Err(DriverError::Launch(why.to_owned()));
            }
        }
        let mut builder = ClientBuilder::rustls().map_err(|error| self.failure("needs root certificates", &error))?;
        let started = timeout(START_DEADLINE, builder.capabilities(capabilities).connect(url.as_str())).await;
        let what = "started no session";
        started.map_err(|error| self.failure(what, &error))?.map_err(|error| self.failure(what, &error))
    }

    /// Each session lives on a thread of its own, which outlasts Throng's tasks for long enough to end it.
    pub async fn open(&self, mut capabilities: Capabilities) -> Result<Session> {
        capabilities.entry("webSocketUrl").or_insert(json!(true));
        capabilities.insert("unhandledPromptBehavior".to_owned(), json!("ignore"));
        capabilities.insert("pageLoadStrategy".to_owned(), json!("normal"));
        let (server, (opened, client), (_ends_when_dropped, dropped)) =
            (self.clone(), oneshot::channel(), oneshot::channel());
        let live = async move {
            let connected = server.connect(capabilities).await;
            let Ok(client) = &connected else { return drop(opened.send(connected)) };
            // fantoccini would end it without the credentials, and only after a command that may never return.
            let (id, _) = tokio::join!(client.session_id(), client.persist());
            opened.send(connected).ok();
            dropped.await.ok();
            server.request(Method::DELETE, &format!("session/{}", id.ok().flatten().unwrap_or_default())).await.ok();
        };
        std::thread::spawn(move || {
            let _open = OPEN.read();
            tokio::runtime::Builder::new_current_thread().enable_all().build().map(|runtime| runtime.block_on(live))
        });
        let client = client.await.map_err(|_| DriverError::Gone)??;
        Ok(Session { client, server: self.clone(), kept_alive: Mutex::new(Instant::now()), _ends_when_dropped })
    }
}

impl Session {
    /// What the server has granted.
    pub fn capability(&self, name: &str) -> &Value {
        self.client.capabilities().and_then(|granted| granted.get(name)).unwrap_or(&Value::Null)
    }

    /// The request that opens its BiDi socket. The grid's credentials go along if that is on the grid's host.
    pub fn socket_request(&self) -> Option<Request> {
        let mut request = self.capability("webSocketUrl").as_str()?.into_client_request().ok()?;
        let is_the_grid = request.uri().host() == self.server.url.host_str()
            && (self.server.url.scheme() == "http" || request.uri().scheme_str() == Some("wss"));
        if let Some((user, key)) = self.server.credentials.as_ref().filter(|_| is_the_grid) {
            let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{}", key.0)));
            request.headers_mut().insert("authorization", basic.parse().ok()?);
        }
        Some(request)
    }

    /// As in `Firefox 153.0`.
    pub fn browser(&self) -> String {
        let text = |name| self.capability(name).as_str().unwrap_or_default();
        let name = match text("browserName") {
            "firefox" => "Firefox",
            "chrome" | "chrome-headless-shell" => "Chrome",
            "msedge" | "MicrosoftEdge" => "Edge",
            other => other,
        };
        clip(format!("{name} {}", text("browserVersion")).replace(',', " ").trim(), 60)
    }

    /// A command of the session, with a body if it is a POST.
    pub fn command(
        &self,
        path: &'static str,
        body: Option<Value>,
    ) -> impl Future<Output = std::result::Result<Value, fantoccini::error::CmdError>> {
        self.client.issue_cmd(Command(path, body))
    }

    pub async fn keep_alive(&self) {
        if self.kept_alive.lock().elapsed() > KEEP_ALIVE {
            *self.kept_alive.lock() = Instant::now();
            timeout(DEADLINE, self.client.get_timeouts()).await.ok();
        }
    }
}
