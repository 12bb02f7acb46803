//! Reading lines of text with tesseract. All the lines of a picture go to one process, stacked on one sheet.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use image::GrayImage;
use image::imageops::interpolate_bilinear;
use throng_shared::key::Key;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{Bounds, Picture};

const DEADLINE: Duration = Duration::from_secs(20);
/// Every line is scaled to this height, which suits tesseract, and has a margin round it.
const HEIGHT: u32 = 32;
const MARGIN: u32 = 16;
const PITCH: u32 = HEIGHT + 2 * MARGIN;
const WIDEST: u32 = 2400;
/// Out of 100. An icon reads as a letter or two, so a short word needs more.
const SURE_OF_WORD: f32 = 60.0;
const SURE_OF_LETTERS: f32 = 85.0;

/// One line of a picture, dark on white.
pub struct Strip {
    image: GrayImage,
    /// The same for the same pixels, wherever they are.
    pub key: Key,
}

impl Strip {
    pub fn cut(picture: &Picture, line: Bounds) -> Self {
        let line = line.grown(1).overlap(picture.bounds());
        let grey = |x: u32, y: u32| picture.brightness(line.left as u32 + x, line.top as u32 + y);
        let mut image = GrayImage::from_fn(line.width() as u32, line.height() as u32, |x, y| [grey(x, y)].into());
        // Most of the top and bottom rows is background, and the ink is what differs from it most.
        let (bytes, width) = (image.as_raw(), image.width() as usize);
        let mut rim = [&bytes[..width], &bytes[bytes.len() - width..]].concat();
        let paper = *rim.select_nth_unstable(width).1;
        let ink = u32::from(bytes.iter().map(|value| value.abs_diff(paper)).max().unwrap_or_default().max(1));
        image.iter_mut().for_each(|value| *value = 255 - (255 * u32::from(value.abs_diff(paper)) / ink) as u8);
        Self { key: super::key_of(&image).with(Key(width as u64)), image }
    }

    fn scaled_width(&self) -> u32 {
        (self.image.width() * HEIGHT / self.image.height()).clamp(1, WIDEST)
    }
}

/// The strips one above another, as a PGM file.
pub fn sheet(strips: &[Strip]) -> Vec<u8> {
    let width = strips.iter().map(Strip::scaled_width).max().unwrap_or_default() + 2 * MARGIN;
    let mut pixels = vec![255; (width * PITCH) as usize * strips.len()];
    for (strip, index) in strips.iter().zip(0..) {
        let step = strip.image.height() as f32 / HEIGHT as f32;
        for y in 0..HEIGHT {
            for x in 0..strip.scaled_width() {
                if let Some(value) = interpolate_bilinear(&strip.image, x as f32 * step, y as f32 * step) {
                    pixels[((index * PITCH + MARGIN + y) * width + MARGIN + x) as usize] = value[0];
                }
            }
        }
    }
    [format!("P5 {width} {} 255\n", PITCH as usize * strips.len()).into_bytes(), pixels].concat()
}

/// The text of each of a sheet's `count` strips, which is empty where none could be read.
pub async fn read(tesseract: &Path, sheet: &[u8], count: usize) -> io::Result<Vec<String>> {
    let mut child = Command::new(tesseract)
        .args(["stdin", "stdout", "--psm", "6", "--dpi", "300", "-c", "tessedit_do_invert=0", "tsv"])
        .env("OMP_THREAD_LIMIT", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let mut input = child.stdin.take().expect("the input is piped");
    // If the write fails, the exit status says why.
    let feed = async move { input.write_all(sheet).await };
    let (_, output) = tokio::time::timeout(DEADLINE, async { tokio::join!(feed, child.wait_with_output()) })
        .await
        .map_err(|_| io::Error::other(format!("it gave no answer in {} s", DEADLINE.as_secs())))?;
    let output = output?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!("{}: {}", output.status, complaint.lines().next().unwrap_or_default())));
    }
    Ok(texts(&String::from_utf8_lossy(&output.stdout), count))
}

fn texts(tsv: &str, count: usize) -> Vec<String> {
    let word = |row: &str| {
        let ["5", _, _, _, _, _, _, top, _, height, confidence, text] = row.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let middle = top.parse::<u32>().ok()? + height.parse::<u32>().ok()? / 2;
        let least = if text.chars().count() > 2 { SURE_OF_WORD } else { SURE_OF_LETTERS };
        Some(((middle / PITCH) as usize, text.trim().to_owned(), confidence.parse::<f32>().ok()? >= least))
    };
    let words: Vec<_> = tsv.lines().filter_map(word).collect();
    let text = |index: usize| {
        let own = || words.iter().filter(|(strip, text, _)| *strip == index && text.contains(char::is_alphanumeric));
        // Doubtful words are kept beside a sure one: “Sign” alone would hide what “Sign out” does.
        let is_text = own().any(|(_, _, is_sure)| *is_sure);
        let kept = own().filter(|(_, text, is_sure)| is_text && (*is_sure || text.chars().count() > 1));
        kept.map(|(_, text, _)| text.as_str()).collect::<Vec<_>>().join(" ")
    };
    (0..count).map(text).collect()
}
