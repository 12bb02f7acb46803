//! The coordinator: plans campaigns, leases assignments, stores results and folds them into the report.

mod follow_up;
mod schedule;
mod service;
pub mod store;

pub use service::{Coordinator, ServeError};
pub mod report;
