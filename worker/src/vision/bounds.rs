//! Rectangles in a picture.

use serde::{Deserialize, Serialize};

/// In pixels from the top left corner. `right` and `bottom` are just outside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bounds {
    pub top: i32,
    pub left: i32,
    pub bottom: i32,
    pub right: i32,
}

impl Bounds {
    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    pub fn area(self) -> i32 {
        self.width().max(0) * self.height().max(0)
    }

    /// Where a tap goes.
    pub fn centre(self) -> (i32, i32) {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn holds(self, (x, y): (i32, i32)) -> bool {
        self.left <= x && x < self.right && self.top <= y && y < self.bottom
    }

    pub fn encloses(self, other: Self) -> bool {
        self.left <= other.left && other.right <= self.right && self.top <= other.top && other.bottom <= self.bottom
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let (top, left) = (self.top.min(other.top), self.left.min(other.left));
        Self { top, left, bottom: self.bottom.max(other.bottom), right: self.right.max(other.right) }
    }

    /// Where the two do not meet, a negative width or height is the gap between them.
    #[must_use]
    pub fn overlap(self, other: Self) -> Self {
        let (top, left) = (self.top.max(other.top), self.left.max(other.left));
        Self { top, left, bottom: self.bottom.min(other.bottom), right: self.right.min(other.right) }
    }

    pub fn intersection_over_union(self, other: Self) -> f32 {
        let both = self.overlap(other).area();
        both as f32 / (self.area() + other.area() - both).max(1) as f32
    }

    #[must_use]
    pub fn grown(self, by: i32) -> Self {
        Self { top: self.top - by, left: self.left - by, bottom: self.bottom + by, right: self.right + by }
    }

    #[must_use]
    pub fn times(self, by: i32) -> Self {
        Self { top: self.top * by, left: self.left * by, bottom: self.bottom * by, right: self.right * by }
    }
}
