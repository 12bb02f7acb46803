//! The widgets of a UI dump. A widget's handle is the position of its node.

use std::collections::HashMap;

use throng_shared::key::Key;
use throng_shared::screen::{Field, Gesture, Role, Widget};
use throng_shared::text::clip;
use throng_shared::{marker, pattern};

use super::tree::{Node, Tree};
use crate::vision::Bounds;

const MAX_WIDGETS: usize = 400;
const MAX_LABEL: usize = 80;
/// A screen with no controls offers this many of its texts.
const MAX_TEXTS: usize = 3;
/// A widget is tapped at one of this many points squared.
const GRID: i32 = 5;

pub fn squeezed(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

impl Tree {
    pub fn widgets(&self) -> Vec<Widget> {
        let mut widgets: Vec<Widget> =
            self.shown().filter_map(|(position, _)| self.widget(position)).take(MAX_WIDGETS).collect();
        if widgets.iter().all(|widget| widget.role == Role::Pane) {
            widgets.extend(self.guesses());
        }
        tell_apart(&mut widgets);
        self.group_form(&mut widgets);
        widgets
    }

    /// An overlay may wait for a tap without saying so, and a game draws all its controls itself.
    fn guesses(&self) -> Vec<Widget> {
        let item = |(position, node): (usize, &Node)| Widget {
            handle: position as u32,
            role: Role::Item,
            label: squeezed(node.words(), MAX_LABEL),
            build: self.build(position),
            gestures: vec![Gesture::Click],
            ..Widget::default()
        };
        match self.shown().find(|(_, node)| node.kind().ends_with("SurfaceView") || node.kind() == "TextureView") {
            Some(canvas) => vec![Widget { is_surface: true, ..item(canvas) }],
            None => self.shown().filter(|(_, node)| !node.words().is_empty()).take(MAX_TEXTS).map(item).collect(),
        }
    }

    /// The rows of the older lists take taps without saying so.
    fn takes_taps(&self, node: &Node) -> bool {
        let is_adapter = |node: &Node| node.kind().ends_with("ListView") || node.kind() == "GridView";
        let is_row = node.parent.is_some_and(|parent| is_adapter(&self.nodes[parent]) && self.nodes[parent].clickable);
        !is_adapter(node)
            && (node.clickable || node.is_field() || is_row || node.checkable && !self.is_part_of_a_control(node))
    }

    /// The switch of a row of settings is worked by a tap on the row.
    fn is_part_of_a_control(&self, node: &Node) -> bool {
        node.parent.is_some_and(|parent| self.upwards(parent).take(3).any(|outer| self.nodes[outer].clickable))
    }

    fn widget(&self, position: usize) -> Option<Widget> {
        let node = &self.nodes[position];
        let (kind, inside) = (node.kind(), &self.nodes[node.inside.clone()]);
        let is_hollow = kind.ends_with("WebView")
            && !inside
                .iter()
                .any(|inner| inner.kind().ends_with("WebView") || inner.clickable || !inner.words().is_empty());
        let takes_taps = self.takes_taps(node) && !kind.ends_with("WebView");
        if !node.enabled || !(takes_taps || node.long_clickable || node.scrollable || is_hollow) {
            return None;
        }
        let row = self.row_of(position);
        let role = match () {
            () if is_hollow => Role::Item,
            () if node.is_field() => Role::Field,
            () if !takes_taps => {
                if node.scrollable {
                    Role::Pane
                } else {
                    Role::Item
                }
            }
            () if row.is_some() && self.dialog().is_some() && !self.has_fields() && !kind.ends_with("Button") => {
                Role::Option
            }
            () if node.checkable && self.is_drawn_as(position, "RadioButton") => Role::Radio,
            () if node.checkable => Role::Checkbox,
            () if kind.ends_with("Tab") || pattern!(r"Tab [0-9]+ of [0-9]+$").is_match(&node.description) => Role::Tab,
            () => Role::Button,
        };
        let label =
            if role == Role::Pane { squeezed(&node.description, MAX_LABEL) } else { self.label(position, role) };
        if label.is_empty() && role == Role::Button && self.aim(position).is_none() {
            return None;
        }
        let is_wide =
            kind.contains("Pager") || kind.contains("Horizontal") || node.bounds.width() > 3 * node.bounds.height();
        let swipes = role == Role::Pane && is_wide
            || row == Some(position) && role == Role::Button && node.long_clickable
            || kind == "SeekBar";
        let gestures =
            [(node.long_clickable && role != Role::Field && !is_hollow, Gesture::Hold), (swipes, Gesture::Swipe)];
        let group =
            node.parent.filter(|_| role == Role::Radio).map(|group| format!("group {:x}", self.build(group) as u16));
        Some(Widget {
            handle: position as u32,
            role,
            name: group.unwrap_or_else(|| node.id().to_owned()),
            build: self.build(position),
            row: row.filter(|_| role != Role::Option).map(|row| self.text_in(row)),
            selected: node.checked || node.selected,
            focused: node.focused,
            gestures: gestures.into_iter().filter_map(|(has, gesture)| has.then_some(gesture)).collect(),
            field: self.field(position, &label),
            is_surface: is_hollow,
            is_vague: !self.is_drawn_as(position, "Button") || label.is_empty(),
            label,
            ..Widget::default()
        })
    }

    /// Compose puts a control's class on an empty child.
    fn is_drawn_as(&self, position: usize, kind: &str) -> bool {
        let is_marker = |child: &Node| !child.clickable && child.kind().ends_with(kind);
        self.nodes[position].kind().ends_with(kind) || self.children(position).any(is_marker)
    }

    fn has_fields(&self) -> bool {
        self.shown().any(|(_, node)| node.is_field())
    }

    /// The words of a node's own parts, without those of the controls inside it.
    pub fn parts(&self, position: usize) -> impl Iterator<Item = &Node> {
        let is_own = move |inner: &usize| {
            let mut between = self.upwards(*inner).take_while(|outer| *outer != position);
            !self.nodes[*inner].words().is_empty() && !between.any(|outer| self.takes_taps(&self.nodes[outer]))
        };
        self.nodes[position].inside.clone().filter(is_own).map(|inner| &self.nodes[inner])
    }

    fn label(&self, position: usize, role: Role) -> String {
        let node = &self.nodes[position];
        // A field's text is its value, and a switch's says whether it is on.
        let is_state = role == Role::Field || node.checkable && pattern!("(?i)^(on|off)$").is_match(&node.text);
        let own = if is_state { [node.hint.trim(), node.description.trim()] } else { [node.words(), ""] };
        let inner =
            || self.parts(position).next().map(Node::words).filter(|_| role != Role::Field || node.text.is_empty());
        let beside = || {
            let mut before = self.nodes[..position].iter().rev().take(4).take_while(|other| !self.takes_taps(other));
            let is_near = |other: &&Node| other.bounds.overlap(node.bounds.grown(node.bounds.height() / 2)).area() > 0;
            before
                .find(|other| !other.words().is_empty())
                .filter(is_near)
                .map(Node::words)
                .filter(|_| role.takes_input())
        };
        let label = own.into_iter().find(|text| !text.is_empty()).or_else(inner).or_else(beside).unwrap_or_default();
        squeezed(&pattern!(r"\s+Tab [0-9]+ of [0-9]+$").replace(label, ""), MAX_LABEL)
    }

    fn field(&self, position: usize, label: &str) -> Option<Box<Field>> {
        let node = &self.nodes[position];
        let value = if node.text == node.hint { "" } else { &node.text };
        let (kind, value) = match () {
            () if node.password => ("password", "*".repeat(value.chars().count())),
            () if node.is_field() => ("text", value.to_owned()),
            () if node.kind().ends_with("Spinner") => ("picker", label.to_owned()),
            () => return None,
        };
        // Most dumps give an empty field's hint as its text.
        let may_be_hint = kind == "text" && node.hint.is_empty() && !marker::is_in(&value);
        let placeholder = squeezed(if may_be_hint { &value } else { &node.hint }, MAX_LABEL);
        Some(Box::new(Field { kind: kind.to_owned(), value, placeholder, ..Field::default() }))
    }

    pub fn build(&self, position: usize) -> u32 {
        let step = |key: Key, outer: usize| key.and(self.nodes[outer].kind()).and(self.nodes[outer].id());
        self.upwards(position).take(6).fold(Key::default(), step).0 as u32
    }

    /// The entry of a list that a node is in.
    pub fn row_of(&self, position: usize) -> Option<usize> {
        let is_list = |list: usize| {
            let (node, mut rows) = (&self.nodes[list], self.children(list));
            let is_lazy = node.scrollable && node.kind() == "View" && {
                let first = rows.next().map(|first| (first.kind(), first.clickable));
                rows.filter(|row| row.clickable && Some((row.kind(), true)) == first).count() >= 3
            };
            is_lazy || ["RecyclerView", "ListView", "GridView"].iter().any(|kind| node.kind().ends_with(kind))
        };
        // The pages of a pager are in a list too.
        let is_page = |row: usize| 2 * self.nodes[row].bounds.area() > self.bounds().area();
        self.upwards(position).find(|row| self.nodes[*row].parent.is_some_and(is_list)).filter(|row| !is_page(*row))
    }

    pub fn text_in(&self, position: usize) -> String {
        let nodes = self.nodes[position..self.nodes[position].inside.end].iter().filter(|node| !node.is_field());
        squeezed(&nodes.map(Node::words).collect::<Vec<_>>().join(" "), 200)
    }

    /// The title of a dialog or a menu, if the window is one.
    pub fn dialog(&self) -> Option<String> {
        let floats = self.bounds().left > 0 && self.bounds().top > 0 || self.find("parentPanel").is_some();
        floats.then(|| self.find("alertTitle").map(|title| squeezed(title.words(), MAX_LABEL)).unwrap_or_default())
    }

    /// Where a tap reaches the node and no control inside or over it. A backdrop may be listed late and lie behind.
    pub fn aim(&self, position: usize) -> Option<(i32, i32)> {
        let bounds = self.nodes[position].bounds;
        let covers: Vec<Bounds> = (self.nodes.iter().enumerate().skip(position + 1))
            .filter(|(other, node)| {
                let is_backdrop =
                    2 * node.bounds.area() > self.bounds().area() && !self.nodes[position].inside.contains(other);
                node.bounds.overlap(bounds).area() > 0 && self.takes_taps(node) && !is_backdrop
            })
            .map(|(_, node)| node.bounds)
            .collect();
        let along = |start: i32, length: i32, cell: i32| start + length * (2 * cell + 1) / (2 * GRID);
        let grid = (0..GRID * GRID).map(|cell| {
            (along(bounds.left, bounds.width(), cell % GRID), along(bounds.top, bounds.height(), cell / GRID))
        });
        let (x, y) = bounds.centre();
        let free = grid.filter(|point| !covers.iter().any(|cover| cover.holds(*point)));
        free.min_by_key(|point| (point.0 - x).abs() + (point.1 - y).abs())
    }

    /// Nothing marks a form, so a screen's fields are one, and its likeliest button sends it.
    fn group_form(&self, widgets: &mut [Widget]) {
        let Some(last) = widgets.iter().rposition(|widget| widget.role == Role::Field) else { return };
        let commits = pattern!(
            r"(?i)^\W*(save|create|add|send|submit|apply|update|search|go$|ok$|post|done|continue|next|confirm|register|(sign|log) ?(in|up|on)$)"
        );
        let is_free = |widget: &Widget| widget.role == Role::Button && widget.field.is_none();
        let order = || (last + 1..widgets.len()).chain(0..last).filter(|index| is_free(&widgets[*index]));
        let says_so = |index: &usize| commits.is_match(widgets[*index].caption());
        let is_plain = |index: &usize| !widgets[*index].is_vague;
        let main = (order().filter(is_plain).find(says_so).or_else(|| order().find(says_so))).or_else(|| {
            order().filter(|index| *index > last).find(|index| is_plain(index) && !retreats(&widgets[*index].label))
        });
        for (index, widget) in widgets.iter_mut().enumerate() {
            widget.submits = main == Some(index);
            let is_input = widget.field.is_some() || widget.role.takes_input() && widget.row.is_none();
            widget.form = (widget.submits || is_input).then_some(0);
        }
    }
}

fn retreats(label: &str) -> bool {
    pattern!(r"(?i)cancel|clear|reset|back|delete|remove|discard|close|forgot").is_match(label)
}

/// Numbers the fields that have no name of their own, and the controls that have no label, so that each has a key.
fn tell_apart(widgets: &mut [Widget]) {
    let mut met: HashMap<(String, u32), u32> = HashMap::new();
    for widget in widgets.iter_mut().filter(|widget| widget.row.is_none() || widget.role == Role::Field) {
        let is_field = widget.role == Role::Field;
        if !is_field && !widget.label.is_empty() {
            continue;
        }
        let key = if is_field { (widget.name.clone(), 0) } else { (String::new(), widget.build) };
        let count = *met.entry(key).and_modify(|count| *count += 1).or_insert(1);
        widget.build = widget.build.wrapping_add(count - 1);
        if is_field && (count > 1 || widget.name.is_empty()) {
            // Digits would be taken for a row's number.
            let letter = char::from_digit(10 + (count - 1) % 26, 36).unwrap_or_default();
            widget.name = format!("{} {letter}", if widget.name.is_empty() { "field" } else { &widget.name });
        }
    }
}
