//! From outlines to likely widgets: marks join into lines, lines into blocks, and a frame round one block is a widget.

use super::Bounds;
use super::contours::Shapes;

const LEAST_LINE: i32 = 8;
/// A taller frame is a panel, whatever it holds.
const TALLEST_WIDGET: i32 = 260;
/// More lines than this in a block are a list or prose, and each stands for itself.
const MOST_LINES: usize = 3;
/// Of more candidates than this, the first in reading order are kept.
const MAX_CANDIDATES: usize = 120;

/// In the picture's own pixels.
pub struct Candidate {
    pub bounds: Bounds,
    pub is_framed: bool,
    /// What may be text, from top to bottom.
    pub lines: Vec<Bounds>,
}

pub fn candidates(Shapes { scale, frames, marks }: &Shapes) -> Vec<Candidate> {
    // The last place is for the marks in no frame.
    let mut contents = vec![Vec::new(); frames.len() + 1];
    for mark in marks {
        contents[frames.iter().position(|frame| frame.encloses(*mark)).unwrap_or(frames.len())].push(*mark);
    }
    let mut found = Vec::new();
    for (index, marks) in contents.into_iter().enumerate() {
        let lines = groups(marks, share_a_line).into_iter().map(|marks| around(&marks));
        let mut lines: Vec<Bounds> = lines.filter(|line| line.height() >= LEAST_LINE && line.width() >= 5).collect();
        lines.sort();
        let blocks = groups(lines.clone(), share_a_block);
        let is_innermost = |frame: &&Bounds| !frames[..index].iter().any(|smaller| frame.encloses(*smaller));
        match frames.get(index).filter(is_innermost).filter(|frame| is_widget(**frame, &blocks)) {
            Some(frame) => found.push(Candidate { bounds: *frame, is_framed: true, lines }),
            None => found.extend(blocks.into_iter().flat_map(unframed)),
        }
    }
    found.sort_by_key(|candidate| candidate.bounds);
    found.truncate(MAX_CANDIDATES);
    for candidate in &mut found {
        for bounds in candidate.lines.iter_mut().chain([&mut candidate.bounds]) {
            *bounds = bounds.times(*scale);
        }
    }
    found
}

/// An empty frame may be a field or a square of a board. A bar with several things side by side is no widget itself.
fn is_widget(frame: Bounds, blocks: &[Vec<Bounds>]) -> bool {
    frame.height() <= TALLEST_WIDGET
        && match blocks {
            [] => frame.width() <= 16 * frame.height(),
            [lines] => {
                let content = around(lines);
                let is_icon_in_a_bar = content.width() < 2 * content.height() && frame.width() > 8 * frame.height();
                lines.len() <= MOST_LINES && !is_icon_in_a_bar
            }
            _ => false,
        }
}

fn unframed(mut lines: Vec<Bounds>) -> Vec<Candidate> {
    lines.sort();
    let size = if lines.len() <= MOST_LINES { MOST_LINES } else { 1 };
    let candidate = |lines: &[Bounds]| {
        // What can be pressed reaches beyond the ink.
        let margin = lines.iter().map(|line| line.height()).min().unwrap_or_default().min(30) * 2 / 3;
        Candidate { bounds: around(lines).grown(margin), is_framed: false, lines: lines.to_vec() }
    };
    lines.chunks(size).map(candidate).collect()
}

fn share_a_line(one: Bounds, other: Bounds) -> bool {
    let (low, high) = (one.height().min(other.height()), one.height().max(other.height()));
    let overlap = one.overlap(other);
    let is_beside = 2 * overlap.height() >= low && -overlap.width() <= high.min(2 * low).min(30) * 3 / 4;
    // The dot of an i, an accent, or a part of an icon.
    let is_above = overlap.width() > 0 && low < LEAST_LINE + 3 && -overlap.height() <= low * 3 / 4;
    is_beside || is_above
}

/// An icon over its caption. Two lines of text stay apart, since they may be two entries of a menu.
fn share_a_block(one: Bounds, other: Bounds) -> bool {
    let (upper, lower) = if one.top <= other.top { (one, other) } else { (other, one) };
    let is_icon = upper.width() < 2 * upper.height() && 5 * upper.height() > 6 * lower.height();
    let is_centred = (upper.centre().0 - lower.centre().0).abs() <= lower.height() / 2;
    let gap = lower.top - upper.bottom;
    is_icon && is_centred && gap <= upper.height().min(2 * lower.height()) || one.overlap(other).area() > 0
}

fn around(parts: &[Bounds]) -> Bounds {
    parts.iter().copied().reduce(Bounds::union).unwrap_or_default()
}

/// The sets of shapes that are linked, directly or through others.
fn groups(mut rest: Vec<Bounds>, are_linked: fn(Bounds, Bounds) -> bool) -> Vec<Vec<Bounds>> {
    let mut groups = Vec::new();
    while let Some(first) = rest.pop() {
        let (mut group, mut next) = (vec![first], 0);
        while let Some(&member) = group.get(next) {
            let is_near = |other: &Bounds| other.top < member.bottom + 100 && member.top < other.bottom + 100;
            group.extend(rest.extract_if(.., |other| is_near(other) && are_linked(member, *other)));
            next += 1;
        }
        groups.push(group);
    }
    groups
}
