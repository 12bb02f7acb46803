//! What a campaign's agents have to tell the coordinator. Agents drop things here and never wait.

use std::collections::{HashSet, VecDeque};

use parking_lot::Mutex;
use serde::Serialize;
use throng_proto::{Batch, Bytes, LeaseRef, MAX_DOCUMENT_BYTES, document};
use throng_shared::finding::ImageId;
use throng_shared::key::Key;
use throng_shared::record::Record;

use crate::driver::Event;
use crate::guard::Secrets;

/// Past this many, screens, transitions and notices go unreported. Findings are always kept.
const MAX_ONCE: usize = 200_000;
/// While the coordinator is away, screenshots beyond this many are dropped.
const MAX_IMAGES: usize = 500;
/// With this many bytes unacknowledged, the worker gives its assignments back, so that no finding has to be dropped.
const MAX_UNSENT_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Outbox {
    pub secrets: Secrets,
    pub unsent: Mutex<Unsent>,
    said: Mutex<HashSet<Key>>,
}

/// An item leaves only when the coordinator has acknowledged it.
///
/// Three things keep their order: a screenshot is stored before the records that follow it, and those before the end of
/// the lease that led to them. A `u64` beside an item counts the records that came before it.
#[derive(Default)]
pub struct Unsent {
    images: VecDeque<(Bytes, Option<u64>)>,
    records: VecDeque<Bytes>,
    facts: VecDeque<Bytes>,
    completed: VecDeque<(LeaseRef, u64)>,
    released: VecDeque<(LeaseRef, u64)>,
    records_acknowledged: u64,
    bytes: usize,
}

impl Unsent {
    fn records_so_far(&self) -> u64 {
        self.records_acknowledged + self.records.len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.facts.is_empty() && self.completed.is_empty() && self.released.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MAX_UNSENT_BYTES
    }

    pub fn complete(&mut self, lease: LeaseRef) {
        self.completed.push_back((lease, self.records_so_far()));
    }

    pub fn release(&mut self, lease: LeaseRef) {
        self.released.push_back((lease, self.records_so_far()));
    }

    /// What may be sent now. Its `held` are the leases that have ended but whose records are still to come.
    pub fn batch(&self) -> Batch {
        let before_image = self.images.iter().find_map(|(_, before)| *before).unwrap_or(u64::MAX);
        let ready = self.records.iter().take((before_image - self.records_acknowledged) as usize);
        let records: Vec<Bytes> = self.records.iter().take(document::fitting(ready)).cloned().collect();
        let delivered = self.records_acknowledged + records.len() as u64;
        let leases = |ended: &VecDeque<(LeaseRef, u64)>, is_due: bool| -> Vec<LeaseRef> {
            let picked = ended.iter().filter(|(_, before)| (*before <= delivered) == is_due);
            picked.map(|(lease, _)| lease.clone()).collect()
        };
        Batch {
            facts: self.facts.iter().take(document::fitting(&self.facts)).cloned().collect(),
            held: [leases(&self.completed, false), leases(&self.released, false)].concat(),
            completed: leases(&self.completed, true),
            released: leases(&self.released, true),
            records,
            ..Batch::default()
        }
    }

    /// Drops the last [`Self::batch`].
    pub fn acknowledge(&mut self, batch: &Batch) {
        let documents = self.records.drain(..batch.records.len()).chain(self.facts.drain(..batch.facts.len()));
        self.bytes -= documents.map(|document| document.len()).sum::<usize>();
        self.records_acknowledged += batch.records.len() as u64;
        self.completed.drain(..batch.completed.len());
        self.released.drain(..batch.released.len());
    }

    pub fn next_images(&self, count: usize) -> Vec<Bytes> {
        self.images.iter().take(count).map(|(jpeg, _)| jpeg.clone()).collect()
    }

    pub fn acknowledge_images(&mut self, count: usize) {
        self.images.drain(..count);
    }

    /// Lets records go ahead of the screenshots that are here now.
    pub fn stop_waiting_for_images(&mut self) {
        self.images.iter_mut().for_each(|(_, before)| *before = None);
    }
}

impl Outbox {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, ..Self::default() }
    }

    pub fn record(&self, record: &Record) {
        self.add(record, |unsent| &mut unsent.records);
    }

    fn add(&self, value: &impl Serialize, list: impl FnOnce(&mut Unsent) -> &mut VecDeque<Bytes>) {
        let document = Bytes::from(self.secrets.encode(value));
        if document.len() > MAX_DOCUMENT_BYTES {
            return tracing::warn!("a result of {} bytes is too large to send", document.len());
        }
        let mut unsent = self.unsent.lock();
        unsent.bytes += document.len();
        list(&mut unsent).push_back(document);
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
        self.add(fact, |unsent| &mut unsent.facts);
    }

    pub fn image(&self, jpeg: Vec<u8>) -> Option<ImageId> {
        let id = ImageId::of(&jpeg);
        let mut unsent = self.unsent.lock();
        (unsent.images.len() < MAX_IMAGES).then(|| {
            let before = unsent.records_so_far();
            unsent.images.push_back((jpeg.into(), Some(before)));
            id
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(control: u64) -> Record {
        Record::Used { control: Key(control), responded: true }
    }

    #[test]
    fn a_screenshot_goes_before_its_record_and_that_before_the_end_of_its_lease() {
        let (outbox, lease) = (Outbox::default(), LeaseRef { assignment: "a".to_owned(), attempt: 1 });
        outbox.record(&used(1));
        outbox.image(vec![1]).unwrap();
        outbox.record(&used(2));
        let mut unsent = outbox.unsent.lock();
        unsent.complete(lease.clone());

        let first = unsent.batch();
        assert_eq!((first.records.len(), &first.held[..], first.completed.len()), (1, &[lease.clone()][..], 0));
        assert_eq!(unsent.batch(), first, "nothing leaves unacknowledged");
        unsent.acknowledge(&first);
        unsent.acknowledge_images(1);
        let second = unsent.batch();
        assert_eq!((&second.records[..], &second.completed[..]), (&[document::encode(&used(2))][..], &[lease][..]));
        unsent.acknowledge(&second);
        assert!(unsent.is_empty() && unsent.bytes == 0);
    }

    #[test]
    fn it_says_when_it_is_full_and_drops_nothing() {
        let (outbox, fact) = (Outbox::default(), "x".repeat(1 << 20));
        (0..65).for_each(|_| outbox.fact(&fact));
        let unsent = outbox.unsent.lock();
        assert!(unsent.is_full() && unsent.facts.len() == 65 && unsent.batch().facts.len() == 4);
    }
}
