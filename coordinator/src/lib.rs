//! The coordinator: plans campaigns, leases assignments, stores results and folds them into the report.

mod artifacts;
pub mod metrics;
pub mod report;
mod schedule;
mod seal;
mod server;
mod service;
pub mod store;
mod watch;

pub use artifacts::Artifacts;
pub use seal::Seal;
pub use server::{Coordinator, ServeError, Settings};
