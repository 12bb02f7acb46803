//! A decoded screenshot, within limits of size.

use std::io::Cursor;

use image::{ImageReader, RgbImage};

use super::Bounds;

pub const MAX_BYTES: usize = 32 << 20;
const MAX_SIDE: u32 = 8192;
const MAX_PIXELS: u64 = 16_000_000;

#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error("it is not a whole PNG or JPEG image ({0})")]
    Unreadable(#[from] image::ImageError),
    #[error("it is larger than {} MiB; crop it or scale it down", MAX_BYTES >> 20)]
    TooLong,
    #[error(
        "it is {0}×{1} pixels, and the limits are {MAX_SIDE} a side and {millions} million in all; crop it or scale it down",
        millions = MAX_PIXELS / 1_000_000
    )]
    TooLarge(u32, u32),
}

pub struct Picture(pub(super) RgbImage);

impl Picture {
    /// Reads a PNG or a JPEG, whatever its name says. What is transparent becomes white.
    pub fn decode(encoded: &[u8]) -> Result<Self, PictureError> {
        if encoded.len() > MAX_BYTES {
            return Err(PictureError::TooLong);
        }
        let format = image::guess_format(encoded)?;
        let (width, height) = ImageReader::with_format(Cursor::new(encoded), format).into_dimensions()?;
        if width.max(height) > MAX_SIDE || u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(PictureError::TooLarge(width, height));
        }
        let decoded = image::load_from_memory_with_format(encoded, format)?;
        if !decoded.color().has_alpha() {
            return Ok(Self(decoded.into_rgb8()));
        }
        let rgba = decoded.into_rgba8();
        Ok(Self(RgbImage::from_fn(width, height, |x, y| {
            let [red, green, blue, alpha] = rgba.get_pixel(x, y).0;
            [red, green, blue].map(|value| 255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8).into()
        })))
    }

    pub fn width(&self) -> u32 {
        self.0.width()
    }

    pub fn height(&self) -> u32 {
        self.0.height()
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { top: 0, left: 0, bottom: self.height() as i32, right: self.width() as i32 }
    }

    pub fn black_out(&mut self, part: Bounds) {
        let (part, width) = (part.overlap(self.bounds()), self.width() as usize);
        let rows = self.0.chunks_mut(3 * width).take(part.bottom.max(0) as usize).skip(part.top as usize);
        rows.filter(|_| part.area() > 0).for_each(|row| row[3 * part.left as usize..3 * part.right as usize].fill(0));
    }

    /// A part, scaled down by a whole factor.
    pub fn shrunk(&self, part: Bounds, factor: u32) -> RgbImage {
        let Bounds { top, left, bottom, right } = part.overlap(self.bounds());
        let [width, height] = [right - left, bottom - top].map(|side| side.max(0) as u32 / factor);
        RgbImage::from_fn(width, height, |x, y| self.0[(left as u32 + x * factor, top as u32 + y * factor)])
    }

    pub(super) fn brightness(&self, x: u32, y: u32) -> u8 {
        let (bytes, at) = (self.0.as_raw().as_slice(), 3 * (y * self.0.width() + x) as usize);
        ((77 * u32::from(bytes[at]) + 150 * u32::from(bytes[at + 1]) + 29 * u32::from(bytes[at + 2])) >> 8) as u8
    }
}
