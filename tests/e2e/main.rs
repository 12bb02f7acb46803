//! End-to-end tests: the real binary, a real browser, and small apps served on loopback.

mod accounts;
mod background;
mod cli;
mod cluster;
mod exported;
mod faults;
mod fixture;
mod forms;
mod login;
mod replay;
mod scope;
mod secrets;
mod settings;
mod support;
mod template;
mod widgets;
