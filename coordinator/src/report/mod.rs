//! From records to reports: a [`Ledger`] folds them, a [`Gate`] judges the result, and a [`RunFolder`] keeps both.

mod agents;
mod baseline;
mod bugs;
mod characters;
mod compose;
mod coverage;
mod environments;
mod folder;
mod gate;
mod grouping;
mod ledger;
mod model;
mod verdict;
pub mod wording;
mod writers;

pub use baseline::Baseline;
pub use characters::Bar;
pub use folder::{FolderError, RunFolder, write_atomically};
pub use gate::{FailOn, FailOnError, Gate};
pub use ledger::{Headline, Ledger, Live};
pub use throng_shared::report::{Report, Verdict};
pub use writers::{Output, csv, html, render};
