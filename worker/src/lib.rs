//! The worker: runs a campaign's agents in browsers, and confirms and shrinks what they find.

mod agent;
mod brain;
mod check;
mod crowd;
mod driver;
mod engagement;
mod guard;
pub mod http;
mod inspect;
mod login;
mod oracle;
mod outbox;
mod path;
mod replay;
mod session;
mod shrink;
mod source_map;
mod view;
mod witness;
mod worker;

pub use driver::chromium::{check_browser, find as find_browser};
pub use inspect::{Inspection, inspect};
pub use worker::{Worker, slots_for_memory};

/// Tells one machine's loopback addresses from another's.
pub fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
