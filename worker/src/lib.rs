//! The worker: runs a campaign's agents in browsers, and confirms and shrinks what they find.

mod agent;
mod brain;
mod capacity;
mod check;
mod compare;
mod crowd;
mod driver;
mod engagement;
#[cfg(test)]
mod fuzz;
mod guard;
pub mod http;
mod inspect;
mod login;
pub mod model;
mod oracle;
mod outbox;
mod path;
pub mod platform;
pub mod proposals;
mod replay;
mod session;
mod shortcut;
mod shrink;
mod source_map;
mod spoilage;
mod view;
pub mod vision;
mod witness;
mod worker;

pub use capacity::{default_slots, is_overloaded, slots_for_memory};
pub use driver::android;
pub use driver::chromium::{check_browser, find as find_browser};
pub use driver::contract;
pub use driver::webdriver::await_closing as await_closing_sessions;
pub use inspect::{Inspected, Inspection, inspect};
pub use platform::{Equipment, Grid, Machine};
pub use worker::Worker;

/// Tells one machine's loopback addresses from another's.
pub fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
