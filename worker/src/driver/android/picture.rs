//! Screenshots, and where widgets are in them.

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use super::app::App;
use crate::driver::{Adopted, Hidden, Pointer, Result};
use crate::vision::{Bounds, Picture, off_thread};

/// Pictures are scaled down by a whole factor, until their shorter side is no longer than this.
const REPORT_SIDE: u32 = 540;
const SURFACE_SIDE: u32 = 720;
const QUALITY: u8 = 60;

fn scaled(bounds: Bounds, by: f32) -> Bounds {
    let [top, left, bottom, right] =
        [bounds.top, bounds.left, bounds.bottom, bounds.right].map(|side| (side as f32 * by).round() as i32);
    Bounds { top, left, bottom, right }
}

impl App {
    /// The screen, and how many of its pixels make one of the tree's. Another app's screen is nobody's business.
    async fn capture(&self) -> Result<(Picture, f32)> {
        let failure = |why: &dyn std::fmt::Display| self.handset.link.failure("take a screenshot", why);
        if self.tree.nodes.is_empty() {
            return Err(failure(&"the app is not in front"));
        }
        let bytes = self.handset.shell("take a screenshot", "screencap -p 2>/dev/null").await?.bytes;
        // A device with several displays prints a warning first.
        let start = bytes.windows(4).take(4096).position(|magic| magic == b"\x89PNG").unwrap_or(0);
        let picture = off_thread(move || Picture::decode(&bytes[start..])).await.map_err(|error| failure(&error))?;
        let width = self.display(self.tree.rotation).map_or(picture.width() as i32, |(width, _)| width);
        let scale = picture.width() as f32 / width.max(1) as f32;
        Ok((picture, scale))
    }

    /// What a screenshot or a text must leave out.
    pub fn covers(&self, hidden: &Hidden<'_>) -> Vec<Bounds> {
        let is_hidden = |node: &&super::tree::Node| {
            let names = [node.id(), &node.hint, &node.description];
            // A password field shows its last letter for a moment.
            node.password && !node.text.is_empty()
                || hidden.secrets.iter().any(|secret| node.text.contains(secret) || node.description.contains(secret))
                || node.is_field()
                    && hidden.fields.iter().any(|glob| names.iter().any(|name| !name.is_empty() && glob.matches(name)))
                || hidden
                    .regions
                    .iter()
                    .any(|region| [node.id(), &node.resource].contains(&region.trim_start_matches('#')))
        };
        let bounds = |handle: &u32| match (*handle as usize).checked_sub(self.tree.nodes.len()) {
            Some(part) => Some(self.tree.nodes[self.drawn.get(part)?.0].bounds),
            None => self.bounds_of(*handle),
        };
        self.tree
            .nodes
            .iter()
            .filter(is_hidden)
            .map(|node| node.bounds)
            .chain(hidden.handles.iter().filter_map(bounds))
            .collect()
    }

    pub async fn masked_picture(&self, hidden: &Hidden<'_>) -> Result<Vec<u8>> {
        let (mut picture, scale) = self.capture().await?;
        let covers = self.covers(hidden);
        let jpeg = off_thread(move || {
            covers.into_iter().for_each(|cover| picture.black_out(scaled(cover, scale).grown(1)));
            let small = picture.shrunk(picture.bounds(), picture.width().min(picture.height()).div_ceil(REPORT_SIDE));
            let mut jpeg = Vec::new();
            let encoder = JpegEncoder::new_with_quality(&mut jpeg, QUALITY);
            encoder.write_image(&small, small.width(), small.height(), ExtendedColorType::Rgb8).map(|()| jpeg)
        });
        jpeg.await.map_err(|error| self.handset.link.failure("take a screenshot", error))
    }

    pub async fn surface_picture(&mut self, surface: u32) -> Result<Vec<u8>> {
        let (picture, scale) = self.capture().await?;
        let factor = picture.width().min(picture.height()).div_ceil(SURFACE_SIDE);
        let part = scaled(self.bounds_of(surface).unwrap_or_default(), scale);
        self.scale = scale / factor as f32;
        let png = off_thread(move || {
            let (small, mut png) = (picture.shrunk(part, factor), Vec::new());
            let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::NoFilter);
            encoder.write_image(&small, small.width(), small.height(), ExtendedColorType::Rgb8).map(|()| png)
        });
        png.await.map_err(|error| self.handset.link.failure("take a screenshot", error))
    }

    pub fn adopt_part(&mut self, surface: usize, part: Bounds) -> Option<Adopted> {
        let (whole, on_surface) = (self.tree.nodes.get(surface)?.bounds, scaled(part, 1.0 / self.scale));
        let Bounds { top, left, bottom, right } = on_surface;
        let bounds = Bounds {
            top: whole.top + top,
            left: whole.left + left,
            bottom: whole.top + bottom,
            right: whole.left + right,
        };
        let is_over = |(position, node): (usize, &super::tree::Node)| {
            position > surface && (node.clickable || !node.words().is_empty()) && node.bounds.holds(bounds.centre())
        };
        // A surface may reach under the system's bars, whose clock and buttons are not the app's.
        let (_, height) = self.display(self.tree.rotation).unwrap_or((0, self.tree.bounds().bottom));
        if self.tree.shown().any(is_over) || !(height / 28..height - height / 50).contains(&bounds.centre().1) {
            return None;
        }
        self.drawn.push((surface, bounds));
        Some(Adopted { handle: (self.tree.nodes.len() + self.drawn.len() - 1) as u32, centre: part.centre() })
    }

    /// The selectors are Maestro's, each as `key=value`.
    pub fn pointer(&self, widget: u32) -> Option<Pointer> {
        let (bounds, root) = (self.bounds_of(widget)?, self.tree.bounds());
        let (width, height) = self.display(self.tree.rotation).unwrap_or((root.right, root.bottom));
        let share = |value: i32, whole: i32, of: i32| (value * of / whole.max(1)).clamp(0, of) as u16;
        let mark = [(bounds.left, width), (bounds.top, height), (bounds.width(), width), (bounds.height(), height)];
        let (x, y) = bounds.centre();
        let point = || vec![format!("point={}%,{}%", share(x, width, 100).min(99), share(y, height, 100).min(99))];
        Some(Pointer {
            mark: Some(mark.map(|(value, whole)| share(value, whole, 1000))),
            selectors: self.selectors(widget as usize).unwrap_or_else(point),
        })
    }

    fn selectors(&self, position: usize) -> Option<Vec<String>> {
        let own = self.tree.nodes.get(position)?;
        let is_worded = !own.is_field() && !own.words().is_empty();
        let node = if is_worded || !own.resource.is_empty() { own } else { self.tree.parts(position).next()? };
        let words = if node.is_field() { "" } else { node.words() };
        let is_like = |other: &&super::tree::Node| {
            (node.resource.is_empty() || other.resource == node.resource)
                && (words.is_empty() || other.words() == words)
        };
        let place = |node: &super::tree::Node| (node.bounds.top, node.bounds.left);
        let alike: Vec<_> = self.tree.shown().map(|(_, other)| other).filter(is_like).map(place).collect();
        let index = (alike.len() > 1).then(|| alike.iter().filter(|other| **other < place(node)).count().to_string());
        let facts = [("id", node.resource.as_str()), ("text", words), ("index", index.as_deref().unwrap_or_default())];
        Some(facts.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}={value}")).collect())
    }
}
