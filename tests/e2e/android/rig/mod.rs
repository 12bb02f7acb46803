//! A real adb server on a private port, in front of simulated devices. Each speaks adb's wire protocol, and runs
//! a real shell in which Android's commands are stand-ins.

mod app;
mod commands;
mod phone;
mod wire;

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

pub use self::app::{App, Effect, State, View};
pub use self::phone::Phone;
pub use self::wire::Device;
use crate::support::{Run, throng};

pub fn data(path: &str) -> PathBuf {
    let folder = Path::new(&std::env::var_os("THRONG_CORPUS").expect("THRONG_CORPUS is set")).join("android");
    assert!(folder.is_dir(), "the Android tests need the captures in {}", folder.display());
    folder.join(path)
}

/// The wheel that holds u2.jar.
pub fn wheel() -> PathBuf {
    static WHEEL: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let folder = env!("CARGO_TARGET_TMPDIR");
        let wheel = Path::new(folder).join("uiautomator2-3.7.1-py3-none-any.whl");
        if !wheel.exists() {
            let pip = ["-m", "pip", "download", "--quiet", "--no-deps", "uiautomator2==3.7.1", "--dest", folder];
            assert!(
                Command::new("python3").args(pip).status().is_ok_and(|status| status.success()),
                "pip did not get u2.jar"
            );
        }
        wheel
    });
    WHEEL.clone()
}

pub fn wait_for(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Rig {
    server: Child,
    port: u16,
    home: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        let (home, port) =
            (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
        // The server leaves the machine's own phones and emulators alone.
        let settings = [("ADB_MDNS", "0"), ("ADB_EMU", "0"), ("ADB_USB", "0"), ("ADB_LOCAL_TRANSPORT_MAX_PORT", "1")];
        let mut command = Command::new("adb");
        command.args(["-L", &format!("tcp:{port}"), "server", "nodaemon"]).envs(settings).env("HOME", home.path());
        let server = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the Android tests need adb");
        wait_for("the adb server", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { server, port, home }
    }

    fn adb(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("adb");
        let output =
            command.args(["-L", &format!("tcp:{}", self.port)]).args(arguments).env("HOME", self.home.path()).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    pub fn plug(&self, phone: Phone) -> Device {
        let state = if phone.trusts_the_host { "device" } else { "unauthorized" };
        let device = Device::start(phone);
        // The request is made here, since `adb connect` waits long for a device that does not trust it.
        let (mut server, request) =
            (TcpStream::connect(("127.0.0.1", self.port)).unwrap(), format!("host:connect:{}", device.serial));
        std::io::Write::write_all(&mut server, format!("{:04x}{request}", request.len()).as_bytes()).unwrap();
        self.wait_until(&device, state);
        device
    }

    pub fn wait_until(&self, device: &Device, state: &str) {
        wait_for(state, || self.adb(&["devices"]).contains(&format!("{}\t{state}", device.serial)));
    }

    /// The binary, which knows this server alone.
    pub fn throng(&self, folder: &TempDir, line: &str) -> Command {
        let mut command = throng(folder);
        command
            .env_remove("ADB_SERVER_SOCKET")
            .env_remove("ANDROID_SERIAL")
            .env("ANDROID_ADB_SERVER_PORT", self.port.to_string());
        command
            .env("THRONG_U2_JAR", wheel())
            .args(line.split_whitespace())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// A `throng run` that is interrupted once `is_done` says so. That is asked again and again, with the records so far.
    pub fn run_until(&self, flags: &str, settings: &str, mut is_done: impl FnMut(&str) -> bool) -> Run {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("throng.yaml"), settings).unwrap();
        let child = self.throng(&folder, &format!("run --out run --disposable {flags}")).spawn().unwrap();
        let process = Pid::from_raw(child.id() as i32);
        let output = std::thread::spawn(|| child.wait_with_output().unwrap());
        while !output.is_finished() {
            if is_done(&std::fs::read_to_string(folder.path().join("run/records.jsonl")).unwrap_or_default()) {
                kill(process, Signal::SIGINT).ok();
                break;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Run { folder, output: output.join().unwrap() }
    }

    pub fn run(&self, flags: &str, settings: &str) -> Run {
        self.run_until(flags, settings, |_| false)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}
