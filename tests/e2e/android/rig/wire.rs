//! The device's side of adb's wire protocol, with the services `shell`, `sync` and `tcp`.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::spawn;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::Phone;

const VERSION: u32 = 0x0100_0001;
const MAX_PAYLOAD: usize = 256 << 10;

pub struct Device {
    pub serial: String,
    body: Arc<Body>,
}

struct Body {
    phone: Mutex<Phone>,
    cable: Mutex<Option<TcpStream>>,
    is_unplugged: AtomicBool,
    folder: tempfile::TempDir,
    /// Where the stand-ins call.
    port: u16,
}

impl Device {
    pub fn start(phone: Phone) -> Self {
        let [socket, commands] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let (folder, serial) = (tempfile::tempdir().unwrap(), socket.local_addr().unwrap().to_string());
        let stand_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/android/rig/command");
        phone.commands.iter().for_each(|name| symlink(&stand_in, folder.path().join(name)).unwrap());
        for name in ["sh", "cat", "rm", "timeout"] {
            let real = std::env::split_paths(env!("PATH")).map(|path| path.join(name)).find(|path| path.exists());
            real.into_iter().for_each(|real| symlink(real, folder.path().join(name)).unwrap());
        }
        let (phone, port) = (Mutex::new(phone), commands.local_addr().unwrap().port());
        let body = Arc::new(Body { phone, cable: Mutex::default(), is_unplugged: AtomicBool::default(), folder, port });
        for (listener, serve) in [(socket, Body::serve as fn(_, _) -> _), (commands, Body::obey)] {
            let body = Arc::downgrade(&body);
            let calls = move || {
                listener
                    .incoming()
                    .flatten()
                    .map_while(|call| Some((body.upgrade()?, call)))
                    .for_each(|(body, call)| drop(spawn(move || serve(body, call))))
            };
            spawn(calls);
        }
        Self { serial, body }
    }

    pub fn phone(&self) -> MutexGuard<'_, Phone> {
        self.body.phone.lock().unwrap()
    }

    pub fn unplug(&self) {
        self.body.is_unplugged.store(true, Ordering::SeqCst);
        self.body.cable.lock().unwrap().take().map(|cable| cable.shutdown(Shutdown::Both));
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.unplug();
    }
}

/// What a service writes to.
struct Stream {
    body: Arc<Body>,
    ids: [u32; 2],
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(MAX_PAYLOAD)];
        self.body.send(b"WRTE", self.ids, part).map(|()| part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn words<const N: usize>(from: &mut impl Read) -> io::Result<[u32; N]> {
    let mut bytes = [[0; 4]; N];
    from.read_exact(bytes.as_flattened_mut()).map(|()| bytes.map(u32::from_le_bytes))
}

fn bytes(from: &mut impl Read, length: u32) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    from.read_exact(&mut bytes).map(|()| bytes)
}

impl Body {
    fn send(&self, command: &[u8; 4], [first, second]: [u32; 2], payload: &[u8]) -> io::Result<()> {
        let (command, sum) = (u32::from_le_bytes(*command), payload.iter().map(|byte| u32::from(*byte)).sum());
        let header = [command, first, second, payload.len() as u32, sum, !command].map(u32::to_le_bytes);
        self.cable
            .lock()
            .unwrap()
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(&[header.as_flattened(), payload].concat())
    }

    fn serve(self: Arc<Self>, mut cable: TcpStream) -> io::Result<()> {
        if self.is_unplugged.load(Ordering::SeqCst) {
            return Ok(());
        }
        cable.set_nodelay(true)?;
        *self.cable.lock().unwrap() = Some(cable.try_clone()?);
        let (mut inputs, mut next) = (HashMap::<u32, PipeWriter>::new(), 0);
        loop {
            let [command, theirs, ours, length, _, _] = words(&mut cable)?;
            let payload = bytes(&mut cable, length)?;
            let trusts = self.phone.lock().unwrap().trusts_the_host;
            match &command.to_le_bytes() {
                b"CNXN" if trusts => {
                    self.send(b"CNXN", [VERSION, MAX_PAYLOAD as u32], b"device::features=shell_v2,cmd")?
                }
                // It asks for a signature until the host sends its key, for the user to accept.
                b"CNXN" | b"AUTH" if theirs != 3 => self.send(b"AUTH", [1, 0], &[7; 20])?,
                b"OPEN" => {
                    let service = String::from_utf8_lossy(&payload).trim_end_matches('\0').to_owned();
                    if service.starts_with("tcp:") && !self.phone.lock().unwrap().is_serving {
                        self.send(b"CLSE", [0, theirs], &[])?;
                        continue;
                    }
                    next += 1;
                    let ((input, feed), mut stream) =
                        (io::pipe()?, Stream { body: Arc::clone(&self), ids: [next, theirs] });
                    inputs.insert(next, feed);
                    self.send(b"OKAY", stream.ids, &[])?;
                    spawn(move || {
                        Arc::clone(&stream.body).open(&service, input, &mut stream).ok();
                        stream.body.send(b"CLSE", stream.ids, &[])
                    });
                }
                b"WRTE" => {
                    inputs.get_mut(&ours).map(|feed| feed.write_all(&payload));
                    self.send(b"OKAY", [ours, theirs], &[])?;
                }
                b"CLSE" => drop(inputs.remove(&ours)),
                _ => {}
            }
        }
    }

    fn local(&self, text: &str) -> String {
        text.replace("/data/local/tmp/", &format!("{}/tmp-", self.folder.path().display()))
    }

    fn open(&self, service: &str, input: PipeReader, output: &mut Stream) -> io::Result<()> {
        match service.split_once(':').unwrap_or_default() {
            ("sync", _) => self.receive(input, output),
            ("tcp", _) => self.answer(BufReader::new(input), output),
            (kind, script) => {
                self.phone.lock().unwrap().trips.push(script.to_owned());
                self.shell(script, kind.contains("v2"), input, output)
            }
        }
    }

    fn shell(&self, script: &str, is_framed: bool, mut input: PipeReader, output: &mut Stream) -> io::Result<()> {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", &self.local(script)])
            .env_clear()
            .env("PATH", self.folder.path())
            .env("DEVICE_PORT", self.port.to_string());
        let mut child = command
            .current_dir(&self.folder)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (group, is_running) = (Pid::from_raw(child.id() as i32), Arc::new(Mutex::new(true)));
        spawn({
            let is_running = Arc::clone(&is_running);
            // As on a device, a shell ends with its connection.
            move || {
                io::copy(&mut input, &mut io::sink()).ok();
                is_running.lock().unwrap().then(|| killpg(group, Signal::SIGKILL))
            }
        });
        let mut printed = Vec::new();
        child.stdout.take().unwrap().read_to_end(&mut printed)?;
        *is_running.lock().unwrap() = false;
        let code = child.wait()?.code().unwrap_or(137) as u8;
        let frame = |channel: u8, bytes: &[u8]| [&[channel][..], &(bytes.len() as u32).to_le_bytes(), bytes].concat();
        output.write_all(&if is_framed { [frame(1, &printed), frame(3, &[code])].concat() } else { printed })
    }

    fn receive(&self, mut input: PipeReader, output: &mut Stream) -> io::Result<()> {
        let (mut path, mut content) = (String::new(), Vec::new());
        loop {
            let [request, length] = words(&mut input)?;
            match &request.to_le_bytes() {
                b"SEND" => {
                    path = self.local(String::from_utf8_lossy(&bytes(&mut input, length)?).split(',').next().unwrap())
                }
                b"DATA" => content.extend(bytes(&mut input, length)?),
                b"DONE" => std::fs::write(&path, std::mem::take(&mut content))
                    .and_then(|()| output.write_all(b"OKAY\0\0\0\0"))?,
                _ => return Ok(()),
            }
        }
    }

    /// One HTTP request to the simulated u2.jar.
    fn answer(&self, mut input: impl BufRead, output: &mut Stream) -> io::Result<()> {
        let head: Vec<String> =
            input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).unwrap_or(0);
        let reply = match bytes(&mut input, length)? {
            body if body.is_empty() => "pong".to_owned(),
            body => self.phone.lock().unwrap().call(&serde_json::from_slice(&body)?).to_string(),
        };
        output.write_all(format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{reply}", reply.len()).as_bytes())
    }

    /// One call from a stand-in. With no answer, the command runs until it is ended.
    fn obey(self: Arc<Self>, mut call: TcpStream) -> io::Result<()> {
        let mut words =
            BufReader::new(call.try_clone()?).split(0).map(|word| String::from_utf8(word.unwrap()).unwrap());
        let count: usize = words.next().unwrap_or_default().parse().map_err(io::Error::other)?;
        let words: Vec<String> = words.take(count + 1).collect();
        let answer = self.phone.lock().unwrap().obey(&words.iter().map(String::as_str).collect::<Vec<_>>());
        let Some((code, printed)) = answer else {
            call.read_exact(&mut [0]).ok();
            self.phone.lock().unwrap().is_serving &= words[0] != "app_process";
            return Ok(());
        };
        call.write_all(&[format!("{code}\n").as_bytes(), &printed].concat())
    }
}
