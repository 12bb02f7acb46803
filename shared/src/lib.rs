//! Throng's domain, with no I/O: what agents see and do, what they find, and what is reported.

pub mod campaign;
pub mod character;
pub mod config;
pub mod environment;
pub mod finding;
#[cfg(test)]
mod fuzz;
pub mod input;
pub mod key;
pub mod marker;
pub mod model;
pub mod persona;
pub mod record;
pub mod report;
pub mod route;
pub mod screen;
pub mod signature;
pub mod stride;
pub mod text;
pub mod trail;
pub mod triage;
pub mod yaml;
