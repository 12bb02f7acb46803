//! What the agents of one campaign on one worker have in common.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use throng_proto::access::Client;
use throng_proto::document::{self, Unreadable};
use throng_shared::campaign::{Campaign, Plan};
use throng_shared::environment::{Outfit, Platform};
use throng_shared::key::Key;
use throng_shared::record::{Notice, Record};

use crate::brain::Map;
use crate::capacity::{self, TURNS, Turn};

use crate::guard::{Accounts, Pacer, Scope, Secrets};
use crate::login::Logins;
use crate::model::Model;
use crate::outbox::Outbox;
use crate::platform::{Drivers, Machine, Venue};
use crate::shortcut::Approaches;
use crate::source_map::SourceMaps;

const LONG_WAIT: Duration = Duration::from_secs(1);
const GLIMPSE_INTERVAL_MS: u64 = 300;

pub struct Crowd {
    pub plan: Plan,
    pub scope: Arc<Scope>,
    pub outbox: Arc<Outbox>,
    pub drivers: Drivers,
    pub accounts: Accounts,
    pub pacer: Pacer,
    pub logins: Logins,
    pub approaches: Approaches,
    pub spoilage: crate::spoilage::Spoilage,
    pub source_maps: SourceMaps,
    pub sight: crate::vision::Sight,
    maps: Mutex<BTreeMap<Key, Arc<Mutex<Map>>>>,
    /// Set only if the user named one.
    pub model: Option<Model>,
    /// How long each agent may explore while others wait for a slot, by platform.
    pub turns_ms: [AtomicU64; Platform::ALL.len()],
    /// Held for reading during each step that may write, and for writing by a replay that must be alone.
    pub floor: tokio::sync::RwLock<()>,
    pub checks_waiting: AtomicU32,
    /// Whether someone is looking at the live page.
    pub is_watched: AtomicBool,
    /// The time that agents have spent on accessibility audits.
    pub audit_ms: AtomicU64,
    last_glimpse_ms: AtomicU64,
    started: Instant,
    elapsed_before: Duration,
}

impl Crowd {
    pub fn new(campaign: Campaign, elapsed: Duration, machine: Machine, coordinator: Option<Client>) -> Self {
        let outbox = Arc::new(Outbox::new(Secrets::new(&campaign.config)));
        let scope = Arc::new(Scope::new(&campaign, Arc::clone(&outbox)));
        let venue =
            Venue { plan: campaign.plan.clone(), scope: Arc::clone(&scope), outbox: Arc::clone(&outbox), apk: None };
        Self {
            model: Model::of_crowd(&campaign, Arc::clone(&outbox), elapsed),
            drivers: Drivers::new(machine, venue, coordinator),
            scope,
            accounts: Accounts::new(&campaign.config),
            pacer: Pacer::default(),
            logins: Logins::default(),
            approaches: Approaches::default(),
            spoilage: Default::default(),
            source_maps: SourceMaps::default(),
            sight: Default::default(),
            maps: Mutex::default(),
            turns_ms: Platform::ALL.map(|_| AtomicU64::new(u64::MAX)),
            floor: tokio::sync::RwLock::default(),
            checks_waiting: AtomicU32::default(),
            is_watched: AtomicBool::default(),
            audit_ms: AtomicU64::default(),
            last_glimpse_ms: AtomicU64::default(),
            started: Instant::now(),
            elapsed_before: elapsed,
            plan: campaign.plan,
            outbox,
        }
    }

    /// The campaign's clock.
    pub fn now_ms(&self) -> u64 {
        (self.elapsed_before + self.started.elapsed()).as_millis() as u64
    }

    /// The time left until the campaign's clock reads `deadline_ms`.
    pub fn until(&self, deadline_ms: u64) -> Duration {
        Duration::from_millis(deadline_ms.saturating_sub(self.now_ms()))
    }

    pub fn is_headed(&self) -> bool {
        self.drivers.machine.is_headed
    }

    pub fn has_checks_waiting(&self) -> bool {
        self.checks_waiting.load(Ordering::Relaxed) > 0
    }

    /// The map of those who see the same screens. A way that was found in another browser, viewport or language may lead
    /// nowhere, and what was tried there may behave otherwise here.
    pub fn map(&self, outfit: Outfit) -> Arc<Mutex<Map>> {
        let layout = Key(outfit.platform as u64).with(Key(outfit.device as u64));
        self.map_named(layout.and(outfit.locale.as_deref().unwrap_or_default()))
    }

    fn map_named(&self, name: Key) -> Arc<Mutex<Map>> {
        let shared = || Arc::new(Mutex::new(Map::shared_through(Arc::clone(&self.outbox), name)));
        Arc::clone(self.maps.lock().entry(name).or_insert_with(shared))
    }

    /// Takes in the next fact of the campaign's log, which every worker reads in the same order.
    pub fn hear(&self, fact: &[u8], is_own: bool) -> Result<(), Unreadable> {
        if let Some(model) = self.model.as_ref().filter(|_| Model::is_meant(fact)) {
            model.hear(document::decode(fact)?);
        } else if !is_own {
            let (name, fact) = document::decode(fact)?;
            self.map_named(name).lock().apply(fact);
        }
        Ok(())
    }

    /// Whether an agent should take a picture for the live page now. The whole crowd takes only a few a second.
    pub fn wants_glimpse(&self) -> bool {
        let (now, last) = (self.now_ms(), self.last_glimpse_ms.load(Ordering::Relaxed));
        let is_due = self.is_watched.load(Ordering::Relaxed) && now >= last + GLIMPSE_INTERVAL_MS;
        is_due.then(|| self.last_glimpse_ms.store(now, Ordering::Relaxed)).is_some()
    }

    /// Waits until the machine has room for one more explorer's step.
    pub async fn turn(&self) -> Turn<'static> {
        let asked = Instant::now();
        let turn = TURNS.take().await;
        if asked.elapsed() > LONG_WAIT && capacity::is_overloaded() {
            self.notice("overloaded", Notice::Overloaded(crate::host_name()));
        }
        turn
    }

    pub fn notice(&self, about: &str, notice: Notice) {
        self.outbox.record_once(Key::of("notice").and(about), || Record::Notice(notice));
    }
}
