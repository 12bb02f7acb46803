//! A picture in, likely widgets out, on any platform.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use throng_shared::key::Key;
use throng_shared::screen::Role;
use throng_shared::text::clip;

use super::layout::{self, Candidate};
use super::ocr::{self, Strip};
use super::{Bounds, Picture, PictureError, contours, off_thread};

const MAX_LABEL: usize = 80;
const MAX_TEXTS: usize = 20_000;

#[derive(Debug, thiserror::Error)]
pub enum VisionError {
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error("tesseract failed ({0}); check that it is installed with its English data")]
    Tesseract(std::io::Error),
}

/// A guess at a widget.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sighted {
    /// A button or a field has a frame. Bare text and bare icons are items.
    pub role: Role,
    /// Empty where no text could be read.
    pub label: String,
    pub bounds: Bounds,
}

pub struct Recogniser {
    tesseract: Option<PathBuf>,
    /// What each line has read as, so that only new lines cost a process.
    texts: Mutex<HashMap<Key, String>>,
}

impl Default for Recogniser {
    fn default() -> Self {
        Self { tesseract: which::which("tesseract").ok(), texts: Mutex::default() }
    }
}

impl Recogniser {
    /// Without it, widgets have no labels.
    pub fn tesseract(&self) -> Option<&Path> {
        self.tesseract.as_deref()
    }

    /// Has tesseract read an empty line, which fails if its data is missing.
    pub async fn check(&self) -> Result<(), VisionError> {
        let picture = Picture(image::RgbImage::new(8, 8));
        self.read(vec![Strip::cut(&picture, picture.bounds())]).await.map(drop)
    }

    /// In reading order.
    pub async fn recognise(&self, picture: &Arc<Picture>) -> Result<Vec<Sighted>, VisionError> {
        let (whole, picture) = (picture.bounds(), Arc::clone(picture));
        let (candidates, strips) = off_thread(move || {
            let candidates = layout::candidates(&contours::find(&picture));
            let lines = candidates.iter().flat_map(|candidate| &candidate.lines);
            let strips: Vec<Strip> = lines.map(|line| Strip::cut(&picture, *line)).collect();
            (candidates, strips)
        })
        .await;
        let mut texts = self.read(strips).await?.into_iter();
        let sighted = |candidate: Candidate| {
            let words: Vec<String> =
                texts.by_ref().take(candidate.lines.len()).filter(|text| !text.is_empty()).collect();
            let (role, bounds) = (role_of(&candidate), candidate.bounds.overlap(whole));
            Sighted { role, label: clip(&words.join(" "), MAX_LABEL), bounds }
        };
        Ok(candidates.into_iter().map(sighted).collect())
    }

    async fn read(&self, mut strips: Vec<Strip>) -> Result<Vec<String>, VisionError> {
        let keys: Vec<Key> = strips.iter().map(|strip| strip.key).collect();
        let mut known: HashMap<Key, String> = {
            let texts = self.texts.lock();
            keys.iter().filter_map(|key| Some((*key, texts.get(key)?.clone()))).collect()
        };
        strips.retain(|strip| !known.contains_key(&strip.key));
        if let Some(tesseract) = self.tesseract().filter(|_| !strips.is_empty()) {
            let new: Vec<Key> = strips.iter().map(|strip| strip.key).collect();
            let sheet = off_thread(move || ocr::sheet(&strips)).await;
            let _turn = super::TURNS.acquire().await;
            let read = ocr::read(tesseract, &sheet, new.len()).await.map_err(VisionError::Tesseract)?;
            known.extend(new.into_iter().zip(read));
            let mut texts = self.texts.lock();
            if texts.len() > MAX_TEXTS {
                texts.clear();
            }
            texts.extend(known.clone());
        }
        Ok(keys.iter().map(|key| known.get(key).cloned().unwrap_or_default()).collect())
    }
}

/// A button's text is in its middle. A field is wide, and is empty or has its text at the start.
fn role_of(Candidate { bounds, is_framed, lines }: &Candidate) -> Role {
    let is_wide = bounds.width() >= 4 * bounds.height();
    let starts_it = |line: &Bounds| 3 * (line.left - bounds.left) < bounds.right - line.right;
    match is_framed {
        false => Role::Item,
        true if is_wide && lines.len() <= 1 && lines.iter().all(starts_it) => Role::Field,
        true => Role::Button,
    }
}
