//! Seeing without a widget tree.

mod likeness;
mod picture;

pub use likeness::Likeness;
pub use picture::{Picture, PictureError};
