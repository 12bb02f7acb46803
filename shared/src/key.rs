//! Short stable names for screens, widgets and things to try.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A 64-bit hash that is the same on every host and in every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64);

impl Key {
    pub fn of(text: &str) -> Self {
        Self(0).and(text)
    }

    /// The key of this one followed by `text`.
    #[must_use]
    pub fn and(self, text: &str) -> Self {
        Self(xxh3_64_with_seed(text.as_bytes(), self.0))
    }

    /// The key of this one followed by `other`.
    #[must_use]
    pub fn with(self, other: Key) -> Self {
        Self(xxh3_64_with_seed(&other.0.to_le_bytes(), self.0))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
