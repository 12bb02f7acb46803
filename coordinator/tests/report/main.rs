//! The report, from records to every format. The exports and the page need `npm ci` in `tests/`, and Chromium.

mod environments;
mod exports;
mod fold;
mod folder;
mod fuzz;
mod grouping;
mod history;
mod model;
mod page;
mod playwright;
mod records;
mod tools;
mod triage;
mod verdict;
