//! Chromium over the DevTools protocol, with one isolated context for each agent.

mod connection;
mod context;
mod events;
mod faults;
mod firewall;
mod input;
mod keyboard;
mod outfit;
mod pool;
mod probes;
mod process;
mod provider;
mod script;
mod storage;
mod tabs;
mod waiting;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};

use self::connection::{BROWSER, Connection};
use self::events::Router;
pub use self::pool::Pool;
use self::process::Process;
pub use self::process::{find, memory_per_context};
pub use self::provider::provider;
use super::{DriverError, Result};
use crate::guard::Scope;

const START_DEADLINE: Duration = Duration::from_secs(15);
const VIEWPORT: [u32; 2] = throng_shared::character::Device::Desktop.viewport();

/// One browser, which serves one campaign.
pub struct Chromium {
    connection: Connection,
    router: Arc<Mutex<Router>>,
    scope: Arc<Scope>,
    version: String,
    process: Process,
    launched: Instant,
}

fn start(headed: bool) -> Result<(Process, Connection, tokio::net::unix::pipe::Receiver)> {
    let program = find(headed)?;
    let (process, commands, answers) = Process::start(&program, headed)
        .map_err(|error| DriverError::Launch(format!("{} did not start: {error}", program.display())))?;
    Ok((process, Connection::new(commands), answers))
}

/// The browser's first answer, which says that it has started.
async fn version(connection: &Connection, process: &Process) -> Result<String> {
    match tokio::time::timeout(START_DEADLINE, connection.call::<Value>(BROWSER, "Browser.getVersion", json!({}))).await
    {
        Ok(Ok(version)) => Ok(version["product"].as_str().unwrap_or_default().replace("HeadlessChrome/", "Chromium ")),
        _ => Err(DriverError::Launch(process.explain_failure())),
    }
}

/// Starts the browser and stops it again, and gives its version.
pub async fn check_browser(headed: bool) -> Result<String> {
    let (process, connection, answers) = start(headed)?;
    let listener = connection.clone();
    tokio::spawn(async move { listener.listen(answers, |_, _, _| {}).await });
    version(&connection, &process).await
}

impl Chromium {
    async fn launch(scope: Arc<Scope>, headed: bool) -> Result<Arc<Self>> {
        let (process, connection, answers) = start(headed)?;
        let router = Arc::new(Mutex::new(Router::new(connection.clone(), Arc::clone(&scope))));
        tokio::spawn({
            let (connection, router) = (connection.clone(), Arc::clone(&router));
            async move {
                connection.listen(answers, |session, method, json| router.lock().route(session, method, json)).await
            }
        });

        let version = version(&connection, &process).await?;
        // Intercepting at the browser also covers pop-ups, frames and workers.
        connection.call::<Value>(BROWSER, "Fetch.enable", firewall::interception()).await?;
        let attach =
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": "page"}]});
        connection.call::<Value>(BROWSER, "Target.setAutoAttach", attach).await?;
        Ok(Arc::new(Self { connection, router, scope, version, process, launched: Instant::now() }))
    }

    pub fn is_alive(&self) -> bool {
        !self.connection.is_closed()
    }
}
