//! Real Redis servers on loopback, and a certificate for them.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// The settings that ship, so that they are what is tested.
const SHIPPED: &str = include_str!("../../../deploy/chart/redis/redis.conf");

/// Killed when it is dropped.
pub struct Redis {
    pub port: u16,
    pub folder: TempDir,
    pub process: Child,
    program: &'static str,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Redis {
    /// In `settings`, `PORT` stands for its port.
    pub fn start(settings: &str) -> Self {
        Self::launch("redis-server", SHIPPED, settings)
    }

    pub fn sentinel(settings: &str) -> Self {
        Self::launch("redis-sentinel", "", settings)
    }

    fn launch(program: &'static str, base: &str, settings: &str) -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let base: Vec<&str> = base.lines().filter(|line| !line.starts_with("dir ")).collect();
        let settings = settings.replace("PORT", &port.to_string());
        let text = format!("{}\nbind 127.0.0.1\nport {port}\n{settings}\n", base.join("\n"));
        std::fs::write(folder.path().join("redis.conf"), text).unwrap();
        Self { process: spawn(program, folder.path(), port), port, folder, program }
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// As by `kill -9`.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    pub fn start_again(&mut self) {
        self.process = spawn(self.program, self.folder.path(), self.port);
    }

    /// What `redis-cli` prints for a command, which is split at spaces.
    pub fn ask(&self, command: &str) -> String {
        let mut client = Command::new("redis-cli");
        client.args(["-h", "127.0.0.1", "-p", &self.port.to_string()]).args(command.split_whitespace());
        String::from_utf8_lossy(&client.output().expect("redis-cli").stdout).into_owned()
    }
}

fn spawn(program: &str, folder: &Path, port: u16) -> Child {
    let log = std::fs::File::create(folder.join("log")).unwrap();
    let process = Command::new(program).arg(folder.join("redis.conf")).current_dir(folder).stdout(log).spawn();
    let mut process =
        process.unwrap_or_else(|error| panic!("cannot start {program} ({error}); scripts/test installs it"));
    let began = Instant::now();
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        if process.try_wait().unwrap().is_some() || began.elapsed() > Duration::from_secs(30) {
            let _ = process.kill();
            panic!("{program} did not start:\n{}", std::fs::read_to_string(folder.join("log")).unwrap());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    process
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A self-signed certificate for 127.0.0.1, and its key.
pub struct Certificate {
    pub file: String,
    pub key: String,
    _folder: TempDir,
}

impl Certificate {
    pub fn generate() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [file, key] = ["cert.pem", "key.pem"].map(|name| folder.path().join(name).display().to_string());
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test \
                       -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let mut openssl = Command::new("openssl");
        openssl.args(request.split_whitespace()).args(["-out", &file, "-keyout", &key]).stderr(Stdio::null());
        assert!(openssl.status().expect("openssl").success());
        Self { file, key, _folder: folder }
    }
}
