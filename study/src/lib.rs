//! The analysis behind `throng study`: how distinct the personas are, and what they buy over agents with none.
//!
//! [`Runs`] reads the stored campaigns, an [`Embedder`] turns their sentences into vectors, [`analyse`] gives the
//! [`Study`], and [`render`] its files.

mod analysis;
mod embedder;
mod estimate;
mod events;
pub mod hub;
mod likeness;
mod pooling;
mod results;
mod runs;
mod sentence;
mod writers;

pub use analysis::analyse;
pub use embedder::{Embedder, EmbedderError};
pub use estimate::Estimate;
pub use results::Study;
pub use runs::{Crowd, FEWEST_RUNS, Runs, RunsError};
pub use writers::{headlines, render};
