//! Chromium over the DevTools protocol, with one isolated context for each agent.

mod context;
mod coverage;
mod events;
mod faults;
mod firewall;
mod input;
mod outfit;
mod process;
mod provider;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;

use self::context::Isolated;
use self::events::Router;
pub use self::process::{find, memory_per_context};
pub use self::provider::provider;
use super::web::connection::{BROWSER, Connection};
use super::web::process::Process;
use super::web::traffic::Traffic;
use super::web::{Browser, Context, Shared};
use super::{DriverError, Result};

const START_DEADLINE: Duration = Duration::from_secs(15);
const VIEWPORT: [u32; 2] = throng_shared::environment::Device::Desktop.viewport();
/// One thread of a browser handles all its commands and requests, and a crash takes all its contexts.
const CONTEXTS_PER_BROWSER: usize = 60;

struct Chromium {
    connection: Connection,
    router: Arc<Mutex<Router>>,
    traffic: Arc<Traffic>,
    version: String,
    process: Process,
}

fn start(headed: bool) -> Result<(Process, Connection, pipe::Receiver)> {
    let program = find(headed)?;
    let (process, mut commands, answers) = process::start(&program, headed)
        .map_err(|error| DriverError::Launch(format!("{} did not start: {error}", program.display())))?;
    let (connection, mut queued) = Connection::new();
    tokio::spawn(async move {
        let mut messages = Vec::new();
        while queued.recv_many(&mut messages, 64).await > 0
            && commands.write_all((messages.join("\0") + "\0").as_bytes()).await.is_ok()
        {
            messages.clear();
        }
    });
    Ok((process, connection, answers))
}

async fn listen(connection: Connection, answers: pipe::Receiver, mut on_event: impl FnMut(&str, &str, &str)) {
    let (mut answers, mut message) = (BufReader::with_capacity(1 << 16, answers), Vec::new());
    while answers.read_until(0, &mut message).await.is_ok_and(|read| read > 0) {
        connection.receive(&message[..message.len() - 1], &mut on_event);
        message.clear();
    }
    connection.close();
}

/// The browser's first answer, which says that it has started.
async fn version(connection: &Connection, process: &Process) -> Result<String> {
    let asked = connection.call::<Value>(BROWSER, "Browser.getVersion", json!({}));
    let Ok(Ok(version)) = tokio::time::timeout(START_DEADLINE, asked).await else {
        return Err(DriverError::Launch(process::explain_failure(process)));
    };
    let product = version["product"].as_str().unwrap_or_default();
    let (name, number) = product.split_once('/').unwrap_or(("", product));
    Ok(format!("{} {number}", if name.contains("Edg") { "Edge" } else { "Chromium" }))
}

/// Starts the browser and stops it again, and gives its version.
pub async fn check_browser(headed: bool) -> Result<String> {
    let (process, connection, answers) = start(headed)?;
    tokio::spawn(listen(connection.clone(), answers, |_, _, _| {}));
    version(&connection, &process).await
}

impl Chromium {
    async fn launch(traffic: Arc<Traffic>, headed: bool) -> Result<Self> {
        let (process, connection, answers) = start(headed)?;
        let router = Arc::new(Mutex::new(Router::new(connection.clone(), Arc::clone(&traffic))));
        let routes = Arc::clone(&router);
        tokio::spawn(listen(connection.clone(), answers, move |tab, name, json| routes.lock().route(tab, name, json)));

        let version = version(&connection, &process).await?;
        // Intercepting at the browser also covers pop-ups, frames and workers.
        connection.call::<Value>(BROWSER, "Fetch.enable", firewall::interception()).await?;
        let attach =
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": "page"}]});
        connection.call::<Value>(BROWSER, "Target.setAutoAttach", attach).await?;
        Ok(Self { connection, router, traffic, version, process })
    }
}

#[async_trait]
impl Browser for Chromium {
    fn name(&self) -> &str {
        &self.version
    }

    fn is_alive(&self) -> bool {
        !self.connection.is_closed()
    }

    fn capacity(&self) -> usize {
        CONTEXTS_PER_BROWSER
    }

    async fn ping(&self) -> bool {
        self.connection.call::<IgnoredAny>(BROWSER, "Browser.getVersion", json!({})).await.is_ok()
    }

    async fn context(self: Arc<Self>, shared: Arc<Shared>) -> Result<Box<dyn Context>> {
        Ok(Box::new(Isolated::create(self, shared).await?))
    }
}
