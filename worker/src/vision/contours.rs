//! The outlines in a picture: frames, which may be widgets or hold them, and marks, which are letters and icons.

use image::GrayImage;
use imageproc::contours::{BorderType, Contour, find_contours};
use imageproc::geometry::contour_area;

use super::{Bounds, Picture};

/// A larger picture is scaled down by a whole factor. Every length in this file and in `layout` is on that scale.
const WORKING_PIXELS: u32 = 1_100_000;
/// The least difference in one colour between two neighbours that makes an edge.
const CONTRAST: u8 = 14;
const LEAST_FRAME: i32 = 18;
/// A frame that is no larger than this either way is part of an icon, unless it is one of several alike.
const LARGEST_ICON: i32 = 46;
const TALLEST_MARK: i32 = 130;
/// Of a busier picture only the largest shapes are kept, since grouping compares each with each.
const MAX_FRAMES: usize = 400;
const MAX_MARKS: usize = 2500;

pub struct Shapes {
    pub scale: i32,
    /// Smallest first.
    pub frames: Vec<Bounds>,
    pub marks: Vec<Bounds>,
    /// Level lines that touch nothing.
    pub rules: Vec<Bounds>,
}

pub fn find(picture: &Picture) -> Shapes {
    let (width, height) = (picture.width(), picture.height());
    let scale = (1..).find(|scale| (width / scale) * (height / scale) <= WORKING_PIXELS).unwrap_or(1);
    let (mut frames, mut marks, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    for contour in find_contours::<i32>(&edges(picture, scale as usize)) {
        let bounds = bounds_of(&contour);
        match contour.border_type {
            BorderType::Hole if is_frame(&contour, bounds) => frames.push(bounds),
            BorderType::Outer if is_mark(bounds) => marks.push(bounds),
            BorderType::Outer if bounds.height() <= 6 && bounds.width() >= 100 => rules.push(bounds),
            _ => {}
        }
    }
    for (shapes, most) in [(&mut frames, MAX_FRAMES), (&mut marks, MAX_MARKS), (&mut rules, MAX_FRAMES)] {
        shapes.sort_by_key(|shape| (shape.area(), *shape));
        shapes.drain(..shapes.len().saturating_sub(most));
    }
    let all = frames.clone();
    let has_twin = |frame: Bounds| {
        let is_alike =
            |other: &&Bounds| (other.width() - frame.width()).abs() + (other.height() - frame.height()).abs() <= 2;
        all.iter().filter(is_alike).count() > 1
    };
    frames.retain(|frame| frame.width().max(frame.height()) > LARGEST_ICON || has_twin(*frame));
    // A frame's own outline is no mark, and the inside of a letter or an icon is part of it.
    marks.retain(|mark| !frames.iter().any(|frame| mark.encloses(*frame)));
    let is_outermost = |index: &usize| !marks[index + 1..].iter().any(|larger| larger.encloses(marks[*index]));
    let marks = (0..marks.len()).filter(is_outermost).map(|index| marks[index]).collect();
    Shapes { scale: scale as i32, frames, marks, rules }
}

/// With a line round the rim, which closes the rows and bars that run from side to side.
/// The first column stays empty, since no contour can start in it.
fn edges(picture: &Picture, scale: usize) -> GrayImage {
    let (width, height) = (picture.width() as usize / scale, picture.height() as usize / scale);
    let (bytes, across, down) = (picture.0.as_raw().as_slice(), 3 * scale, 3 * scale * picture.width() as usize);
    let differs = |one: usize, other: usize| {
        bytes[one].abs_diff(bytes[other]) >= CONTRAST
            || bytes[one + 1].abs_diff(bytes[other + 1]) >= CONTRAST
            || bytes[one + 2].abs_diff(bytes[other + 2]) >= CONTRAST
    };
    let mut edges = GrayImage::new(width as u32, height as u32);
    for (y, row) in edges.chunks_exact_mut(width.max(1)).enumerate() {
        let is_rim = y == 0 || y + 1 == height;
        for (x, edge) in row.iter_mut().enumerate().skip(1) {
            let at = y * down + x * across;
            *edge = u8::from(is_rim || x == 1 || x + 1 == width || differs(at, at + across) || differs(at, at + down));
        }
    }
    edges
}

fn bounds_of(contour: &Contour<i32>) -> Bounds {
    let points = contour.points.iter();
    let dots = points.map(|point| Bounds { top: point.y, left: point.x, bottom: point.y + 1, right: point.x + 1 });
    dots.reduce(Bounds::union).unwrap_or_default()
}

/// A rectangle, or a wide shape with round ends. A ring is more likely the letter O or an icon.
fn is_frame(hole: &Contour<i32>, bounds: Bounds) -> bool {
    let least_share = if 2 * bounds.width() >= 3 * bounds.height() { 0.75 } else { 0.88 };
    bounds.width().min(bounds.height()) >= LEAST_FRAME
        && contour_area(&hole.points) >= least_share * f64::from((bounds.width() - 1) * (bounds.height() - 1))
}

/// Neither a speck, a rule nor a large picture.
fn is_mark(bounds: Bounds) -> bool {
    let is_rule = bounds.height() <= 4 && bounds.width() > 30 || bounds.width() <= 4 && bounds.height() > 40;
    bounds.area() >= 6 && bounds.height() <= TALLEST_MARK && bounds.width() <= 12 * bounds.height() && !is_rule
}
