//! Seeing without a widget tree: widgets from the contours and the text of a screenshot.

mod bounds;
mod contours;
mod layout;
mod likeness;
mod ocr;
mod picture;
mod recogniser;
mod sight;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub use bounds::Bounds;
pub use likeness::Likeness;
pub use picture::{MAX_BYTES, Picture, PictureError};
pub use recogniser::{Recogniser, Sighted, VisionError};
pub use sight::{Glance, Sight};
use throng_shared::key::Key;
use tokio::sync::Semaphore;

/// How many pictures a process works on at once, in its own threads or in tesseract's.
static TURNS: Semaphore = Semaphore::const_new(2);

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let turn = TURNS.acquire().await;
    let done = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    done.await.expect("work on a picture does not panic")
}

fn key_of(bytes: &[u8]) -> Key {
    Key::of(&BASE64_STANDARD.encode(bytes))
}
