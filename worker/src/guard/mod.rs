//! The safe defaults: where agents may go, what they leave alone, how hard they push and what never leaves the worker.

mod account;
mod pace;
mod scope;
mod secrets;
mod steps;
mod typed;
mod widgets;

pub use account::Accounts;
pub use pace::Pacer;
pub use scope::{Passage, Request, Scope};
pub use secrets::Secrets;
pub use steps::veto;
pub use typed::harmless;
pub use widgets::{is_sign_in, is_sign_out, review};
