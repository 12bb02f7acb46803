//! Talking to the adb server and, through it, to one device. Every exchange has a deadline.

use std::io::Write;
use std::net::{SocketAddr, SocketAddrV4, ToSocketAddrs};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use adb_client::ADBDeviceExt;
use adb_client::server_device::ADBServerDevice;
use throng_shared::pattern;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::driver::{DriverError, Result};

const DEFAULT_PORT: &str = "5037";
const SERVER_DEADLINE: Duration = Duration::from_secs(5);
const START_DEADLINE: Duration = Duration::from_secs(20);
const PUSH_DEADLINE: Duration = Duration::from_secs(300);
const MAX_OUTPUT: usize = 64 << 20;
/// Ends each command's output. `adb_client` drops the exit code, and reports a cut connection as success.
const END: &str = "throng-exit:";

/// One word for the device's shell.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Server(pub SocketAddrV4);

/// A device as the server lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub serial: String,
    pub state: String,
}

impl Listed {
    /// Why it cannot be used, and what to do about that.
    pub fn trouble(&self) -> Option<String> {
        let advice = match self.state.as_str() {
            "device" => return None,
            "unauthorized" | "authorizing" => "unlock it, and accept “Allow USB debugging?” on its screen",
            "offline" | "connecting" => "wait until it has booted, plug it in again, or run `adb reconnect offline`",
            state if state.starts_with("no permissions") => "add a udev rule for it, and join the group plugdev",
            _ => "boot it into Android",
        };
        let state =
            self.state.split([';', '(']).next().unwrap_or_default().trim().replace("unauthorized", "unauthorised");
        Some(format!("{} is {state}: {advice}", self.serial))
    }
}

impl Server {
    /// The server that `adb` itself would use.
    pub fn from_settings(setting: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let setting = |name| setting(name).filter(|value| !value.trim().is_empty());
        let (name, address) = match setting("ADB_SERVER_SOCKET") {
            Some(socket) => {
                let rest = socket.strip_prefix("tcp:").unwrap_or_default();
                ("ADB_SERVER_SOCKET", if rest.contains(':') { rest.to_owned() } else { format!("127.0.0.1:{rest}") })
            }
            None => {
                let host = setting("ANDROID_ADB_SERVER_ADDRESS").unwrap_or_else(|| "127.0.0.1".to_owned());
                let port = setting("ANDROID_ADB_SERVER_PORT").unwrap_or_else(|| DEFAULT_PORT.to_owned());
                ("ANDROID_ADB_SERVER_PORT", format!("{host}:{}", port.trim()))
            }
        };
        let is_v4 = |address| if let SocketAddr::V4(address) = address { Some(Self(address)) } else { None };
        address.to_socket_addrs().into_iter().flatten().find_map(is_v4).ok_or_else(|| {
            let form = if name == "ADB_SERVER_SOCKET" { "tcp:HOST:5037" } else { DEFAULT_PORT };
            DriverError::Launch(format!("{name} names no adb server with an IPv4 address; write it like {form}"))
        })
    }

    /// Starts the server, unless it runs already or is another machine's. `adb_client` would ignore the port.
    pub async fn start(self) -> Result<()> {
        let Err(absent) = self.devices().await else { return Ok(()) };
        if !self.0.ip().is_loopback() {
            return Err(absent);
        }
        let in_sdk = ["ANDROID_HOME", "ANDROID_SDK_ROOT"].into_iter().filter_map(std::env::var_os);
        let in_sdk = in_sdk.map(|sdk| std::path::Path::new(&sdk).join("platform-tools/adb"));
        let adb =
            std::iter::once("adb".into()).chain(in_sdk).find_map(|path| which::which(path).ok()).ok_or_else(|| {
                DriverError::Launch(
                    "adb is not installed; install the package adb, or Android's platform tools".to_owned(),
                )
            })?;
        let mut command = tokio::process::Command::new(adb);
        command.args(["-L", &format!("tcp:{}", self.0.port()), "start-server"]).kill_on_drop(true);
        timeout(START_DEADLINE, command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status())
            .await
            .ok();
        self.devices().await.map(drop)
    }

    /// `adb_client` fails the whole list over one state with a space in it.
    pub async fn devices(self) -> Result<Vec<Listed>> {
        let listed = |(serial, state): (&str, &str)| Listed { serial: serial.to_owned(), state: state.to_owned() };
        Ok(self.ask("host:devices").await?.lines().filter_map(|line| line.split_once('\t')).map(listed).collect())
    }

    /// Asks the server to reach a device at `host:port`. The list of devices tells whether it did.
    pub async fn connect(self, address: &str) {
        self.ask(&format!("host:connect:{address}")).await.ok();
    }

    async fn ask(self, request: &str) -> Result<String> {
        let answer = async { read_text(&mut self.open(&[request]).await?).await };
        let answer = timeout(SERVER_DEADLINE, answer).await.unwrap_or_else(|late| Err(late.into()));
        answer.map_err(|error| DriverError::Launch(format!("no adb server answers at {} ({error})", self.0)))
    }

    async fn open(self, requests: &[&str]) -> std::io::Result<TcpStream> {
        let mut stream = TcpStream::connect(self.0).await?;
        stream.set_nodelay(true)?;
        for request in requests {
            stream.write_all(format!("{:04x}{request}", request.len()).as_bytes()).await?;
            if stream.read_u32().await?.to_be_bytes() != *b"OKAY" {
                return Err(std::io::Error::other(read_text(&mut stream).await?));
            }
        }
        Ok(stream)
    }
}

async fn read_text(stream: &mut TcpStream) -> std::io::Result<String> {
    let digits = stream.read_u32().await?.to_be_bytes();
    let mut text =
        vec![0; usize::from_str_radix(&String::from_utf8_lossy(&digits), 16).map_err(std::io::Error::other)?];
    stream.read_exact(&mut text).await?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

#[derive(Clone)]
pub struct Link {
    pub serial: String,
    server: Server,
    device: Arc<ADBServerDevice>,
    /// Whether the device can end a command that overruns, so that it does not act later on.
    pub has_timeout: bool,
}

pub struct Output {
    pub bytes: Vec<u8>,
    pub succeeded: bool,
}

impl Output {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// What a failed command said. Android's tools often fail with the exit code 0.
    pub fn complaint(&self) -> Option<String> {
        let text = self.text();
        let said = pattern!(r"(?m)^.*(^Error|Exception|^Failure|^Failed|^Killed).*$").find_iter(&text).last();
        let said = said
            .map(|line| line.as_str())
            .or_else(|| (!self.succeeded).then(|| text.lines().last().unwrap_or("it failed")));
        said.map(|line| throng_shared::text::clip(line.trim(), 200))
    }
}

impl Link {
    pub fn new(server: Server, serial: &str) -> Self {
        let device = Arc::new(ADBServerDevice::new(serial.to_owned(), Some(server.0)));
        Self { serial: serial.to_owned(), server, device, has_timeout: false }
    }

    /// Runs a script in one round trip. Errors name it by `purpose`, since it may hold a password.
    pub async fn shell(&self, purpose: &str, script: &str, deadline: Duration) -> Result<Output> {
        let script = match self.has_timeout {
            true => format!("timeout {} sh -c {}", deadline.as_secs() + 1, quote(script)),
            false => script.to_owned(),
        };
        let line = format!("({script}) 2>&1; code=$?; echo; echo {END}$code");
        let run = move |device: &ADBServerDevice| {
            let mut output = Capped(Vec::new());
            device.shell_command(&line, Some(&mut output), Some(&mut std::io::sink())).map(|_| output.0)
        };
        let bytes = self.blocking(purpose, deadline, run).await?;
        unframe(bytes).ok_or_else(|| self.failure(purpose, "the connection was cut"))
    }

    /// For a destructor, which cannot wait in any other way.
    pub fn shell_on_the_way_out(&self, script: String, deadline: Duration) {
        let (device, (done, ended)) = (Arc::clone(&self.device), std::sync::mpsc::channel());
        std::thread::spawn(move || done.send(device.shell_command(&script, None, None).is_ok()));
        ended.recv_timeout(deadline).ok();
    }

    pub async fn push(&self, purpose: &str, from: impl std::io::Read + Send + 'static, to: &str) -> Result<()> {
        let to = to.to_owned();
        self.blocking(purpose, PUSH_DEADLINE, move |device| device.push(from, to)).await
    }

    /// A connection to a service of the device. Unlike a forwarded port, it is open to nobody else.
    pub async fn open(&self, service: &str) -> std::io::Result<TcpStream> {
        timeout(SERVER_DEADLINE, self.server.open(&[&format!("host:transport:{}", self.serial), service])).await?
    }

    /// A path on the device that no other link uses.
    pub fn scratch_file(&self, ending: &str) -> String {
        format!("/data/local/tmp/throng-{}.{ending}", throng_shared::key::Key::of(&self.serial))
    }

    pub fn failure(&self, purpose: &str, why: impl std::fmt::Display) -> DriverError {
        DriverError::Device(format!("the device {} could not {purpose}: {why}", self.serial))
    }

    /// `adb_client` cannot be cancelled, so it gets a thread that nothing has to wait for.
    async fn blocking<T: Send + 'static>(
        &self,
        purpose: &str,
        deadline: Duration,
        work: impl FnOnce(&ADBServerDevice) -> adb_client::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (device, (done, result)) = (Arc::clone(&self.device), tokio::sync::oneshot::channel());
        std::thread::spawn(move || done.send(work(&device).map_err(|error| error.to_string())).is_ok());
        match timeout(deadline, result).await {
            Ok(Ok(result)) => result.map_err(|error| self.failure(purpose, error)),
            _ => Err(self.failure(purpose, format_args!("no answer in {} s", deadline.as_secs()))),
        }
    }
}

fn unframe(mut bytes: Vec<u8>) -> Option<Output> {
    // Before Android 7 a shell has a terminal, which puts a carriage return before each line feed.
    if bytes.ends_with(b"\r\n") {
        let kept = bytes.windows(2).filter(|pair| pair != b"\r\n").map(|pair| pair[0]);
        bytes = kept.chain(*b"\n").collect();
    }
    let last_line = bytes.strip_suffix(b"\n")?.iter().rposition(|byte| *byte == b'\n')?;
    let succeeded = bytes[last_line + 1..].strip_prefix(END.as_bytes())? == b"0\n";
    bytes.truncate(last_line);
    Some(Output { bytes, succeeded })
}

struct Capped(Vec<u8>);

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT {
            return Err(std::io::Error::other(format!("it printed more than {} MiB", MAX_OUTPUT >> 20)));
        }
        Write::write(&mut self.0, bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_without_its_end_is_a_failure_and_a_terminal_is_undone() {
        assert!(unframe(b"<hierarchy>\n<node\n".to_vec()).is_none());
        let output = unframe(b"\x89PNG\r\r\n\x1a\r\n\r\nthrong-exit:7\r\n".to_vec()).unwrap();
        assert_eq!((&output.bytes[..], output.succeeded), (&b"\x89PNG\r\n\x1a\n"[..], false));
    }

    #[test]
    fn the_server_is_found_as_adb_finds_it() {
        let server = |settings: &[(&str, &str)]| {
            let setting =
                |name: &str| settings.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
            Server::from_settings(setting).map_or_else(|error| error.to_string(), |server| server.0.to_string())
        };
        assert_eq!(server(&[]), "127.0.0.1:5037");
        assert_eq!(server(&[("ANDROID_ADB_SERVER_PORT", "7")]), "127.0.0.1:7");
        assert_eq!(
            server(&[("ANDROID_ADB_SERVER_PORT", "7"), ("ADB_SERVER_SOCKET", "tcp:localhost:8")]),
            "127.0.0.1:8"
        );
        assert_eq!(server(&[("ADB_SERVER_SOCKET", "tcp:9")]), "127.0.0.1:9");
        assert!(server(&[("ADB_SERVER_SOCKET", "localfilesystem:/adb")]).contains("like tcp:HOST:5037"));
    }
}
