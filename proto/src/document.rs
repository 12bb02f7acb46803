//! Documents: shared types as they travel inside messages.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Bytes, MAX_MESSAGE_BYTES};

/// The most entries of a log that one read returns.
pub const PAGE: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("a peer sent a {what} that this version of Throng cannot read ({cause}); run the same version everywhere")]
pub struct Unreadable {
    what: &'static str,
    cause: serde_json::Error,
}

impl From<Unreadable> for tonic::Status {
    fn from(error: Unreadable) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

pub fn encode<T: Serialize>(value: &T) -> Bytes {
    serde_json::to_vec(value).expect("shared types have only text keys").into()
}

pub fn decode<T: DeserializeOwned>(document: &[u8]) -> Result<T, Unreadable> {
    let what = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    serde_json::from_slice(document).map_err(|cause| Unreadable { what, cause })
}

/// How many of the leading documents go into one message: at least one, if there is any.
pub fn fitting<'a>(documents: impl IntoIterator<Item = &'a Bytes>) -> usize {
    let mut bytes = 0;
    let fits = |document: &&Bytes| {
        let has_room = bytes < MAX_MESSAGE_BYTES / 4;
        bytes += document.len();
        has_room
    };
    documents.into_iter().take_while(fits).count()
}
