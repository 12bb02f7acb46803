//! A perceptual hash: whether two screenshots show much the same thing.

use serde::{Deserialize, Serialize};

use super::{Bounds, Picture, PictureError};

/// The picture is cut into this many cells each way.
const GRID: u32 = 32;
/// Each cell's brightness is the mean of this many samples each way.
const SAMPLES: u32 = 12;
/// Cells that differ by no more than this count as level, so that compression does not flip bits.
const LEVEL: u32 = 3;

/// A difference hash. Four bits for each cell say whether the next cell across, and the next one down, is brighter or darker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Likeness(Vec<u32>);

impl Likeness {
    /// Of a PNG or a JPEG. Decoding takes milliseconds, so async callers should use `spawn_blocking`.
    pub fn of(encoded: &[u8]) -> Result<Self, PictureError> {
        let picture = Picture::decode(encoded)?;
        Ok(Self::of_parts(&picture, &[picture.bounds()]))
    }

    /// Of these parts, with the rest taken as black.
    pub(super) fn of_parts(picture: &Picture, parts: &[Bounds]) -> Self {
        let mut cells = [0; (GRID * GRID) as usize];
        let side = GRID * SAMPLES;
        for row in 0..side {
            let y = row * picture.height() / side;
            let met: Vec<&Bounds> = parts.iter().filter(|part| part.holds((part.left, y as i32))).collect();
            for column in if met.is_empty() { 0..0 } else { 0..side } {
                let x = column * picture.width() / side;
                if met.iter().any(|part| part.holds((x as i32, y as i32))) {
                    cells[(row / SAMPLES * GRID + column / SAMPLES) as usize] += u32::from(picture.brightness(x, y));
                }
            }
        }
        let cell = |x: u32, y: u32| cells[(y.min(GRID - 1) * GRID + x.min(GRID - 1)) as usize];
        let rises = |from: u32, to: u32| u32::from(to > from + LEVEL * SAMPLES * SAMPLES);
        let row = |y: u32| {
            (0..GRID).fold([0; 4], |words, x| {
                let (here, across, down) = (cell(x, y), cell(x + 1, y), cell(x, y + 1));
                let bits = [rises(here, across), rises(across, here), rises(here, down), rises(down, here)];
                std::array::from_fn(|index| words[index] << 1 | bits[index])
            })
        };
        Self((0..GRID).flat_map(row).collect())
    }

    /// From 0 to 1: the share of the two pictures' edges that both have. Empty space counts for nothing, or any two
    /// pages that are mostly white would be alike. A change of one word can go unnoticed.
    pub fn similarity(&self, other: &Self) -> f32 {
        let count = |join: fn(u32, u32) -> u32| -> u32 {
            self.0.iter().zip(&other.0).map(|(mine, theirs)| join(*mine, *theirs).count_ones()).sum()
        };
        match count(|mine, theirs| mine | theirs) {
            0 => 1.0,
            either => count(|mine, theirs| mine & theirs) as f32 / either as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::{ImageFormat, RgbImage};

    use super::*;

    /// A white page with dark bars, which start at these heights.
    fn page(bars: &[u32], format: ImageFormat) -> Likeness {
        let is_bar = |x, y| (20..200).contains(&x) && bars.iter().any(|top| (*top..top + 16).contains(&y));
        let mut encoded = Cursor::new(Vec::new());
        let image = RgbImage::from_fn(256, 256, |x, y| [if is_bar(x, y) { 40 } else { 255 }; 3].into());
        image.write_to(&mut encoded, format).unwrap();
        Likeness::of(encoded.get_ref()).unwrap()
    }

    #[test]
    fn compression_changes_nothing_and_one_more_control_does() {
        let plain = page(&[16, 64], ImageFormat::Png);
        assert!(plain.similarity(&page(&[16, 64], ImageFormat::Jpeg)) >= 0.99);
        assert!((0.5..0.9).contains(&plain.similarity(&page(&[16, 64, 160], ImageFormat::Png))));
        assert!(plain.similarity(&page(&[200], ImageFormat::Png)) < 0.1);
    }

    #[test]
    fn what_is_no_image_is_an_error() {
        assert!(Likeness::of(b"<html>").is_err() && Likeness::of(b"").is_err());
    }
}
