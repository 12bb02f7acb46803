//! From outlines to likely widgets: marks join into lines, lines into blocks, and a frame round one block is a widget.

use super::Bounds;
use super::contours::Shapes;

const LEAST_LINE: i32 = 8;
/// What is smaller than this both ways is a speck, unless it has a frame.
const LEAST_WIDGET: i32 = 14;
/// The room above the line that stands for an empty field.
const FIELD_HEIGHT: i32 = 48;
/// A taller frame is a panel, whatever it holds.
const TALLEST_WIDGET: i32 = 260;
/// A frame with more lines than this is a panel, and no more of a block is read.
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

pub fn candidates(Shapes { scale, frames, marks, rules }: &Shapes) -> Vec<Candidate> {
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
        let is_innermost = |frame: &&Bounds| !frames[..index].iter().any(|smaller| frame.encloses(*smaller));
        match frames.get(index).filter(is_innermost).filter(|frame| is_widget(**frame, &lines)) {
            Some(frame) => found.push(Candidate { bounds: *frame, is_framed: true, lines }),
            None => found.extend(groups(lines, share_a_block).into_iter().filter_map(unframed)),
        }
    }
    let fields = rules.iter().map(|rule| Bounds { top: rule.top - FIELD_HEIGHT, bottom: rule.top, ..*rule });
    let is_empty =
        |field: &Bounds| field.top > 0 && !marks.iter().chain(rules).any(|mark| mark.overlap(*field).area() > 0);
    found.extend(fields.filter(is_empty).map(|bounds| Candidate { bounds, is_framed: true, lines: Vec::new() }));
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
fn is_widget(frame: Bounds, lines: &[Bounds]) -> bool {
    let is_icon = |line: &Bounds| line.width() < 2 * line.height();
    let goes_on = |pair: &[Bounds]| {
        let overlap = pair[0].overlap(pair[1]);
        let wraps = overlap.width() > 0 && -overlap.height() <= pair[0].height().max(pair[1].height()) * 2 / 3;
        wraps || share_a_block(pair[0], pair[1])
    };
    // An icon may lead the text.
    let leads = |line: &Bounds| is_icon(line) && lines.iter().any(|text| !is_icon(text) && line.right < text.left);
    let text: Vec<Bounds> = lines.iter().copied().filter(|line| lines.len() != 2 || !leads(line)).collect();
    let content = around(&text);
    let is_lost_in_a_bar = frame.width() > 8 * frame.height() && is_icon(&content)
        || content.left > frame.centre().0
        || frame.height() > 5 * content.height() && !is_icon(&frame);
    frame.height() <= TALLEST_WIDGET
        && match text.len() {
            0 => frame.width() <= 16 * frame.height(),
            1..=MOST_LINES => text.windows(2).all(goes_on) && !is_lost_in_a_bar,
            _ => false,
        }
}

fn unframed(mut lines: Vec<Bounds>) -> Option<Candidate> {
    lines.sort();
    let bounds = around(&lines);
    // What can be pressed reaches beyond the ink.
    let margin = lines.iter().map(|line| line.height()).max()?.min(30) * 2 / 3;
    lines.truncate(MOST_LINES);
    let candidate = Candidate { bounds: bounds.grown(margin), is_framed: false, lines };
    (bounds.width().max(bounds.height()) >= LEAST_WIDGET).then_some(candidate)
}

fn share_a_line(one: Bounds, other: Bounds) -> bool {
    let (low, high) = (one.height().min(other.height()), one.height().max(other.height()));
    let overlap = one.overlap(other);
    let is_beside = 2 * overlap.height() >= low && -overlap.width() <= high.min(2 * low).min(30) * 3 / 4;
    // The dot of an i, an accent, or a part of an icon.
    let is_above = overlap.width() > 0 && low < LEAST_LINE + 3 && -overlap.height() <= low * 3 / 4;
    is_beside || is_above
}

/// An icon over its caption, or prose. Two short lines stay apart, since they may be two entries of a menu.
fn share_a_block(one: Bounds, other: Bounds) -> bool {
    let (upper, lower) = if one.top <= other.top { (one, other) } else { (other, one) };
    let is_icon = upper.width() < 2 * upper.height() && 5 * upper.height() > 6 * lower.height();
    let is_centred = (upper.centre().0 - lower.centre().0).abs() <= lower.height() / 2;
    let gap = lower.top - upper.bottom;
    let is_prose = upper.width() > 14 * upper.height() && one.overlap(other).width() > 0 && 2 * gap <= upper.height();
    is_icon && is_centred && gap <= (3 * upper.height() / 2).min(5 * lower.height() / 2)
        || is_prose
        || one.overlap(other).area() > 0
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
