//! The fast on-device server, which answers JSON-RPC over HTTP.

use std::io::{self, Cursor};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinHandle;

use super::adb::Link;
use super::jar;

const PATH: &str = "/data/local/tmp/u2.jar";
const PORT: u16 = 9008;
const START_DEADLINE: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(10);
/// The longest that a dump waits for the screen to come to rest.
const IDLE_MS: u32 = 1500;
const MAX_REPLY: u64 = 32 << 20;

/// It listens without credentials, so it lives only as long as the shell that this holds open.
pub struct FastServer {
    link: Link,
    shell: JoinHandle<()>,
}

impl Drop for FastServer {
    fn drop(&mut self) {
        self.shell.abort();
    }
}

impl FastServer {
    pub async fn start(link: &Link) -> Option<Self> {
        link.push("take u2.jar", Cursor::new(jar::get().await?), PATH).await.ok()?;
        let command = format!("shell:CLASSPATH={PATH} app_process / com.wetest.uia2.Main -p {PORT}");
        let mut output = link.open(&command).await.ok()?;
        let shell = tokio::spawn(async move { drop(tokio::io::copy(&mut output, &mut tokio::io::sink()).await) });
        let (server, started) = (Self { link: link.clone(), shell }, Instant::now());
        // Where one runs already, ours ends at once and that one answers.
        while !server.request("GET /ping", "").await.is_ok_and(|reply| reply == b"pong") {
            if server.shell.is_finished() || started.elapsed() > START_DEADLINE {
                return None;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        server.call("setConfigurator", json!([{"waitForIdleTimeout": IDLE_MS}])).await.ok();
        Some(server)
    }

    /// The outer error means that the server is lost, and the inner one that it refused.
    pub async fn call(&self, method: &str, params: Value) -> io::Result<Result<Value, String>> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut reply: Value = serde_json::from_slice(&self.request("POST /jsonrpc/0", &ascii(&request)).await?)?;
        let Some(error) = reply.get("error") else {
            return reply.get_mut("result").map(|result| Ok(result.take())).ok_or(io::ErrorKind::InvalidData.into());
        };
        if throng_shared::pattern!("not connected|DeadObject|DeadSystem").is_match(&error.to_string()) {
            return Err(io::ErrorKind::NotConnected.into());
        }
        Ok(Err(error["message"].as_str().unwrap_or_default().to_owned()))
    }

    /// No HTTP client takes a stream that adb has opened.
    async fn request(&self, line: &str, body: &str) -> io::Result<Vec<u8>> {
        let exchange = async {
            let mut stream = self.link.open(&format!("tcp:{PORT}")).await?;
            let headers =
                format!("Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
            stream
                .write_all(format!("{line} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n{body}").as_bytes())
                .await?;
            let (mut reply, mut header, mut length) =
                (BufReader::new(stream.take(MAX_REPLY)), String::new(), MAX_REPLY);
            while reply.read_line(&mut header).await? > "\r\n".len() {
                let said =
                    header.to_lowercase().strip_prefix("content-length:").and_then(|said| said.trim().parse().ok());
                length = said.unwrap_or(length);
                header.clear();
            }
            let mut body = Vec::new();
            reply.take(length).read_to_end(&mut body).await.map(|_| body)
        };
        tokio::time::timeout(DEADLINE, exchange).await?
    }
}

/// The server reads a request as ASCII, so all else is escaped.
fn ascii(request: &Value) -> String {
    let escaped = |unit: u16| if unit < 0x7f { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    request.to_string().encode_utf16().map(escaped).collect()
}
