//! The state that every request shares.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::Variant;
use crate::catalogue::Catalogue;
use crate::error::{ApiError, ApiResult};
use crate::session::{Session, Sessions};
use crate::visitor::Visitor;

#[derive(Clone)]
pub struct Shop {
    pub variant: Variant,
    data: Arc<Mutex<Data>>,
}

pub struct Data {
    pub catalogue: Catalogue,
    pub sessions: Sessions,
}

impl Data {
    pub fn seeded() -> Self {
        Self { catalogue: Catalogue::seeded(), sessions: Sessions::default() }
    }
}

impl Shop {
    pub fn new(variant: Variant) -> Self {
        Self { variant, data: Arc::new(Mutex::new(Data::seeded())) }
    }

    /// Whether a bug is present. The name ties the call to its entry in `bugs.json`.
    pub fn planted(&self, _name: &str) -> bool {
        self.variant == Variant::Buggy
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock()
    }

    /// Runs `work` on the visitor's session, unless they have signed out.
    pub fn signed_in<T>(
        &self,
        visitor: Visitor,
        work: impl FnOnce(&mut Session, &mut Catalogue) -> ApiResult<T>,
    ) -> ApiResult<T> {
        let Data { catalogue, sessions } = &mut *self.data();
        let session = sessions.open(visitor);
        if !session.signed_in {
            return Err(ApiError::SignedOut);
        }
        work(session, catalogue)
    }
}

/// Puts `item` first and drops the oldest items beyond `limit`.
pub fn push_newest<T>(items: &mut Vec<T>, item: T, limit: usize) {
    items.insert(0, item);
    items.truncate(limit);
}
