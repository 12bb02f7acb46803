//! End-to-end tests: the real binary, a real browser, and small apps served on loopback.

mod support;
