//! Serving a test app, and running the binary on it.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::middleware::{Next, from_fn};
use serde_json::Value;
use tempfile::TempDir;

/// An app on a loopback port, which keeps a log of its requests and stops when it is dropped.
pub struct App {
    /// Without a trailing slash.
    pub origin: String,
    log: Arc<Mutex<Vec<Seen>>>,
    _runtime: tokio::runtime::Runtime,
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// `GET /path?query`
    pub line: String,
    pub headers: HeaderMap,
}

impl App {
    pub fn serve(router: Router) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let log: Arc<Mutex<Vec<Seen>>> = Arc::default();
        let writer = Arc::clone(&log);
        let logged = router.layer(from_fn(move |request: Request, next: Next| {
            let line = format!("{} {}", request.method(), request.uri());
            writer.lock().unwrap().push(Seen { line, headers: request.headers().clone() });
            next.run(request)
        }));
        runtime.spawn(async move { axum::serve(listener, logged).await });
        Self { origin, log, _runtime: runtime }
    }

    pub fn requests(&self) -> Vec<Seen> {
        self.log.lock().unwrap().clone()
    }

    /// How many requests start like this, as in `POST /save`.
    pub fn count(&self, start: &str) -> usize {
        self.requests().iter().filter(|seen| seen.line.starts_with(start)).count()
    }
}

/// The binary, in `folder` and with no terminal.
pub fn throng(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.current_dir(folder).env("XDG_CONFIG_HOME", folder.path().join("config")).stdin(Stdio::null());
    // No test may meet the machine's own devices.
    command.env("ADB_SERVER_SOCKET", "off");
    command
}

/// A finished `throng run`.
pub struct Run {
    pub folder: TempDir,
    pub output: Output,
}

impl Run {
    /// `flags` are split at spaces. `settings` become `throng.yaml`, unless they are empty.
    pub fn of(target: &str, flags: &str, settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        if !settings.is_empty() {
            std::fs::write(folder.path().join("throng.yaml"), settings).unwrap();
        }
        let output =
            throng(&folder).args(["run", target, "--out", "run"]).args(flags.split_whitespace()).output().unwrap();
        Self { folder, output }
    }

    pub fn out(&self) -> PathBuf {
        self.folder.path().join("run")
    }

    pub fn code(&self) -> Option<i32> {
        self.output.status.code()
    }

    /// Standard error, then standard output.
    pub fn text(&self) -> String {
        [&self.output.stderr, &self.output.stdout].map(|bytes| String::from_utf8_lossy(bytes)).concat()
    }

    pub fn report(&self) -> Value {
        let json =
            std::fs::read(self.out().join("report.json")).unwrap_or_else(|_| panic!("no report:\n{}", self.text()));
        serde_json::from_slice(&json).unwrap()
    }

    pub fn bugs(&self) -> Vec<Value> {
        self.report()["bugs"].as_array().unwrap().clone()
    }
}
