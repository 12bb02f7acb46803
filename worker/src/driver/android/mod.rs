//! Android apps over adb, with one device for each agent.

mod act;
mod adb;
mod apk;
mod app;
mod capture;
#[cfg(test)]
mod fuzz;
mod handset;
mod jar;
mod logcat;
mod look;
mod picture;
mod pool;
mod screen;
mod tree;
mod typing;
mod u2;
mod widgets;
mod windows;

pub use self::apk::{is_package, package_of};
pub use self::capture::{Capture, LoggedBug, MAX_CAPTURE};
pub(crate) use self::pool::provider;
pub use self::pool::{check_app, devices, start};
