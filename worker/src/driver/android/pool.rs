//! The devices of this machine's adb server, as they come and go. Each serves one driver at a time.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;

use super::adb::{Link, Listed, Server};
use super::app::App;
use super::handset::Handset;
use crate::driver::{Driver, DriverError, Result};
use crate::platform::{Equipment, Provider, Source, Venue};

const POLL: Duration = Duration::from_millis(250);
/// How long a driver waits for a device that was free a moment ago.
const PATIENCE: Duration = Duration::from_secs(30);

struct Pool {
    /// With none named, all are used.
    named: Vec<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    ready: Vec<String>,
    taken: HashSet<String>,
    /// When each was last given back.
    rested: HashMap<String, Instant>,
}

/// A device that nobody else uses until this is dropped.
pub struct Lease {
    pool: Arc<Pool>,
    pub serial: String,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.taken.remove(&self.serial);
        state.rested.insert(self.serial.clone(), Instant::now());
    }
}

fn server() -> Result<Server> {
    Server::from_settings(|name| std::env::var(name).ok())
}

pub fn provider(equipment: &Equipment) -> Arc<dyn Provider> {
    let pool = Arc::new(Pool::new(&equipment.devices));
    tokio::spawn(watch(Arc::downgrade(&pool)));
    pool
}

async fn watch(pool: Weak<Pool>) {
    while let Some(pool) = pool.upgrade() {
        pool.refresh().await.ok();
        drop(pool);
        tokio::time::sleep(POLL).await;
    }
}

/// Starts the server if need be, and has it connect to the devices that are named by their address.
pub async fn start(named: &[String]) -> Result<()> {
    let (server, pool) = (server()?, Pool::new(named));
    server.start().await?;
    let listed = pool.refresh().await?;
    let is_missing = |name: &&String| name.contains(':') && listed.iter().all(|device| device.serial != **name);
    for address in pool.named.iter().filter(is_missing) {
        server.connect(address).await;
    }
    Ok(())
}

/// Each device that a run would consider: its model, or what is wrong with it.
pub async fn devices() -> Result<Vec<std::result::Result<String, String>>> {
    let describe = async |device: Listed| match device.trouble() {
        Some(trouble) => Err(trouble),
        None => {
            let handset = async { Handset::meet(Link::new(server()?, &device.serial)).await };
            handset
                .await
                .map(|handset| format!("{}: {}", device.serial, handset.name))
                .map_err(|error| error.to_string())
        }
    };
    Ok(futures::future::join_all(Pool::new(&[]).refresh().await?.into_iter().map(describe)).await)
}

/// Fails unless one of the devices has the app. Says whether any of those is a physical one.
pub async fn check_app(package: &str, is_to_be_installed: bool, named: &[String]) -> Result<bool> {
    start(named).await?;
    let pool = Pool::new(named);
    pool.check().await?;
    let look = async |serial: String| {
        let handset = Handset::meet(Link::new(server()?, &serial)).await?;
        if !is_to_be_installed {
            handset.require(package).await?;
        }
        Ok(!handset.is_emulator)
    };
    let ready = pool.state.lock().ready.clone();
    let answers = futures::future::join_all(ready.into_iter().map(look)).await;
    let either = |one: Result<bool>, other: Result<bool>| match (one, other) {
        (Ok(one), Ok(other)) => Ok(one || other),
        (one, other) => one.or(other),
    };
    answers.into_iter().reduce(either).unwrap_or(Ok(false))
}

impl Pool {
    fn new(named: &[String]) -> Self {
        let setting = std::env::var("ANDROID_SERIAL").ok().filter(|serial| !serial.is_empty());
        Self {
            named: if named.is_empty() { setting.into_iter().collect() } else { named.to_vec() },
            state: Mutex::default(),
        }
    }

    async fn refresh(&self) -> Result<Vec<Listed>> {
        let mut listed = async { server()?.devices().await }.await;
        listed
            .iter_mut()
            .for_each(|all| all.retain(|device| self.named.is_empty() || self.named.contains(&device.serial)));
        let ready = listed.iter().flatten().filter(|device| device.trouble().is_none());
        self.state.lock().ready = ready.map(|device| device.serial.clone()).collect();
        listed
    }

    /// The device that has rested longest, so that one in trouble is not tried over and over.
    fn take(self: &Arc<Self>, is_fit: impl Fn(&String) -> bool) -> Option<Lease> {
        let mut state = self.state.lock();
        let free = state.ready.iter().filter(|serial| !state.taken.contains(*serial) && is_fit(serial));
        let serial = free.min_by_key(|serial| state.rested.get(*serial))?.clone();
        state.taken.insert(serial.clone());
        Some(Lease { pool: Arc::clone(self), serial })
    }
}

#[async_trait]
impl Provider for Pool {
    async fn check(&self) -> Result<String> {
        let listed = self.refresh().await?;
        let troubles: Vec<String> = listed.iter().filter_map(Listed::trouble).collect();
        let why = match listed.len() - troubles.len() {
            0 if !troubles.is_empty() => troubles.join("; "),
            0 if !self.named.is_empty() => format!("adb does not list {}; see `adb devices`", self.named.join(" or ")),
            0 => "plug one in with USB debugging on, start an emulator, or run `adb connect HOST:PORT`".to_owned(),
            ready => return Ok(format!("Android, {ready} ready")),
        };
        Err(DriverError::Launch(format!("no Android device is ready: {why}")))
    }

    fn seats(&self) -> Option<u32> {
        Some(self.state.lock().ready.len() as u32)
    }

    fn source(self: Arc<Self>, venue: Venue) -> Arc<dyn Source> {
        Arc::new(Handsets { pool: self, venue, idle: Mutex::default(), unfit: Mutex::default() })
    }
}

/// The devices as one campaign has set them up.
pub struct Handsets {
    pool: Arc<Pool>,
    pub venue: Venue,
    pub idle: Mutex<HashMap<String, Handset>>,
    /// Why a device cannot run the app.
    unfit: Mutex<HashMap<String, String>>,
}

#[async_trait]
impl Source for Handsets {
    async fn driver(self: Arc<Self>) -> Result<Box<dyn Driver>> {
        let mut asked = Instant::now();
        loop {
            let ready = self.pool.refresh().await.map(|_| self.pool.state.lock().ready.clone())?;
            let unfit = self.unfit.lock().clone();
            let Some(lease) = self.pool.take(|serial| !unfit.contains_key(serial)) else {
                match ready.first() {
                    // A fit device is in use, and its turn will end.
                    Some(_) if ready.iter().any(|serial| !unfit.contains_key(serial)) => asked = Instant::now(),
                    Some(serial) => return Err(DriverError::Launch(unfit[serial].clone())),
                    None if asked.elapsed() > PATIENCE => {
                        return Err(DriverError::Device("every device has gone".to_owned()));
                    }
                    None => {}
                }
                tokio::time::sleep(POLL).await;
                continue;
            };
            let known = self.idle.lock().remove(&lease.serial);
            let handset = match known {
                Some(handset) => Ok(handset),
                None => Handset::set_up(Link::new(server()?, &lease.serial), &self.venue).await,
            };
            match handset {
                Err(DriverError::Launch(why)) => {
                    tracing::warn!("{why}");
                    self.unfit.lock().insert(lease.serial.clone(), why);
                }
                handset => return Ok(Box::new(App::new(self, handset?, lease))),
            }
        }
    }
}
