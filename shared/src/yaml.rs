//! The one reader for the YAML that users write.
//!
//! The text becomes a [`tree`] of untyped scalars, which [`decode`] hands to serde as whatever type is wanted. So
//! `007` stays `007` where text is wanted, and keys and choices match whatever their letter case, `-` or `_`.
//! These files hold passwords, so an error gives a line and at most a key or a choice, never other text of the file.

mod decode;
mod error;
mod shapes;
#[cfg(test)]
mod tests;
mod tree;

pub use error::YamlError;
pub use shapes::{Entries, Located};

/// The size of the largest file, and the most text that it may hold once its aliases are expanded.
pub const MAX_BYTES: usize = 1 << 20;
/// How deep lists and maps may nest.
pub const MAX_DEPTH: usize = 32;
/// How many keys and values a file may hold once its aliases are expanded.
pub const MAX_NODES: usize = 100_000;

/// Reads one YAML document. A key with nothing after it counts as left out, and a lone value as a list of one.
///
/// Avoid serde's `flatten` and `untagged` in `T`: they hide the wanted keys and types from the reader.
pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    let root = tree::read(text)?;
    T::deserialize(&*root).map_err(|error| error.or_line(root.line))
}
