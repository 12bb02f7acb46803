//! End-to-end tests: the real binary, a real browser, and small apps served on loopback.

mod accounts;
mod android;
mod background;
mod browsers;
mod canvas;
mod characters;
mod cli;
mod cluster;
mod demo;
mod environments;
mod exported;
mod faults;
mod fixture;
mod forms;
mod live;
mod login;
mod model;
mod replay;
mod scope;
mod secrets;
mod settings;
mod study;
mod support;
mod template;
mod widgets;
