//! Throng's gRPC protocol, its access token, and checked conversions to and from the shared types.

pub mod access;
pub mod document;

mod generated {
    tonic::include_proto!("throng.v1");
}

pub use generated::*;
pub use prost::bytes::Bytes;

/// No message may be larger. Senders keep their batches to a quarter of it.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
