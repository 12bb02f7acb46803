//! The coordinator: plans campaigns, leases assignments, stores results and folds them into the report.

mod artifacts;
mod live;
pub mod metrics;
pub mod report;
mod schedule;
mod seal;
mod server;
mod service;
pub mod store;
mod watch;

pub use artifacts::Artifacts;
pub use live::LivePage;
pub use seal::Seal;
pub use server::{Coordinator, ServeError, Settings};
