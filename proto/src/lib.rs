//! Throng's gRPC protocol, its access token, and checked conversions to and from the shared types.

pub mod access;
pub mod document;
pub mod retry;
pub mod trace;

mod generated {
    tonic::include_proto!("throng.v1");
}

use std::time::Duration;

pub use generated::*;
pub use prost::Message;
pub use prost::bytes::Bytes;

/// Raised whenever peers of two versions could no longer read each other's messages or documents.
pub const PROTOCOL: &str = "1";
/// The protocol as gRPC reflection serves it.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
/// No message may be larger. Senders keep each list of documents to about a quarter of it.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// No record or fact may be larger.
pub const MAX_DOCUMENT_BYTES: usize = 2 << 20;
/// A worker that is silent for this long has lost its assignments.
pub const LEASE_TERM: Duration = Duration::from_secs(6);

/// What a worker offers, and a campaign with a loopback target needs, to mean the same machine.
pub fn host_offer(host: &str) -> String {
    format!("host:{host}")
}
