//! What a campaign's agents have to tell the coordinator. Agents drop things here and never wait.

use std::collections::{HashSet, VecDeque};

use parking_lot::Mutex;
use serde::Serialize;
use throng_proto::{Bytes, LeaseRef};
use throng_shared::finding::ImageId;
use throng_shared::key::Key;
use throng_shared::record::Record;

use crate::driver::Event;
use crate::guard::Secrets;

/// Past this many, screens, transitions and notices go unreported. Findings are always kept.
const MAX_ONCE: usize = 200_000;
/// While the coordinator is away, screenshots beyond this many are dropped.
const MAX_IMAGES: usize = 500;

#[derive(Default)]
pub struct Outbox {
    pub secrets: Secrets,
    pub unsent: Mutex<Unsent>,
    said: Mutex<HashSet<Key>>,
}

/// An item leaves only when the coordinator has acknowledged it.
#[derive(Default)]
pub struct Unsent {
    pub images: VecDeque<Bytes>,
    pub records: VecDeque<Bytes>,
    pub facts: VecDeque<Bytes>,
    pub completed: VecDeque<LeaseRef>,
    pub released: VecDeque<LeaseRef>,
}

impl Outbox {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, ..Self::default() }
    }

    pub fn record(&self, record: &Record) {
        let document = self.secrets.encode(record).into();
        self.unsent.lock().records.push_back(document);
    }

    /// Whether this is the first time that the worker comes across `key`.
    pub fn is_first(&self, key: Key) -> bool {
        let mut said = self.said.lock();
        said.len() < MAX_ONCE && said.insert(key)
    }

    /// Whether the event is an error with text that has not been seen before.
    pub fn may_show_new_secrets(&self, event: &Event) -> bool {
        match event {
            Event::Exception { message: text, .. } | Event::ConsoleError { text, .. } => self.is_first(Key::of(text)),
            Event::Reply(reply) => reply.exchange.status >= 500,
            _ => false,
        }
    }

    pub fn record_once(&self, key: Key, record: impl FnOnce() -> Record) {
        if self.is_first(key) {
            self.record(&record());
        }
    }

    pub fn fact(&self, fact: &impl Serialize) {
        let document = self.secrets.encode(fact).into();
        self.unsent.lock().facts.push_back(document);
    }

    pub fn image(&self, jpeg: Vec<u8>) -> Option<ImageId> {
        let id = ImageId::of(&jpeg);
        let mut unsent = self.unsent.lock();
        (unsent.images.len() < MAX_IMAGES).then(|| {
            unsent.images.push_back(jpeg.into());
            id
        })
    }
}
