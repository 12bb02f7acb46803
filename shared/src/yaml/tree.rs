//! Turns YAML text into a tree of untyped scalars that know their lines, within the limits.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StructureStyle};

use super::{MAX_BYTES, MAX_DEPTH, MAX_NODES, YamlError};

pub struct Node {
    pub line: usize,
    pub value: Value,
}

pub enum Value {
    Empty,
    Text { text: String, quoted: bool },
    List(Vec<Rc<Node>>),
    Map(Vec<Entry>),
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub line: usize,
    /// False inside `{...}`, where a comma turns the rest of an unquoted password into a key.
    pub quotable: bool,
    pub value: Rc<Node>,
}

/// How much a node stands for once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

struct Anchor {
    node: Rc<Node>,
    size: Size,
    used: bool,
}

/// A list or map whose end has not been read yet.
#[derive(Default)]
struct Open {
    line: usize,
    anchor: usize,
    inline: bool,
    children: Vec<Rc<Node>>,
    size: Size,
}

pub fn read(text: &str) -> Result<Rc<Node>, YamlError> {
    if text.len() > MAX_BYTES {
        return Err(YamlError::new(1, format!("the file is larger than {MAX_BYTES} bytes; shorten it")));
    }
    let text = text.trim_start_matches('\u{feff}');
    let lines: Vec<&str> = text.lines().collect();
    let mut anchors = BTreeMap::<usize, Anchor>::new();
    let mut open = Vec::<Open>::new();
    let mut root = None;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_error(&error, &lines))?;
        let line = span.start.line();
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            return Err(needs_quotes(span.tag_start().map_or(line, |start| start.line()), '!'));
        }
        let (node, size, anchor) = match event {
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                let inline = matches!(style, StructureStyle::Flow);
                open.push(Open { line, anchor: anchor_id, inline, ..Open::default() });
                check(Size { depth: open.len(), ..Size::default() }, line)?;
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, inline, children, size }) = open.pop() else { continue };
                let value = match event {
                    Event::SequenceEnd { .. } => Value::List(children),
                    _ => Value::Map(entries(&children, inline, &lines)?),
                };
                (Rc::new(Node { line, value }), Size { nodes: size.nodes + 1, depth: size.depth + 1, ..size }, anchor)
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let size = Size { nodes: 1, bytes: value.len(), depth: 0 };
                let quoted = !matches!(style, ScalarStyle::Plain { .. });
                let value = match &*value {
                    "" | "~" if !quoted => Value::Empty,
                    _ => Value::Text { text: value.into_owned(), quoted },
                };
                (Rc::new(Node { line, value }), size, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let anchor = anchors.get_mut(&anchor_id).ok_or_else(|| needs_quotes(line, '*'))?;
                anchor.used = true;
                (anchor.node.clone(), anchor.size, 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, Anchor { node: node.clone(), size, used: false });
        }
        if let Some(parent) = open.last_mut() {
            parent.children.push(node);
            parent.size.nodes += size.nodes;
            parent.size.bytes += size.bytes;
            parent.size.depth = parent.size.depth.max(size.depth);
            check(Size { depth: size.depth + 1, ..parent.size }, line)?;
        } else if !matches!(node.value, Value::Empty) && root.replace(node.clone()).is_some() {
            return Err(YamlError::new(node.line, "a second YAML document starts here; keep one document in a file"));
        }
    }
    // In `password: &x y`, YAML would drop the `&x` without a word.
    match anchors.values().find(|anchor| !anchor.used && anchor.size.depth == 0) {
        Some(anchor) => Err(needs_quotes(anchor.node.line, '&')),
        None => Ok(root.unwrap_or_else(|| Rc::new(Node { line: 1, value: Value::Empty }))),
    }
}

/// Pairs up a map's keys and values, and adds what its `<<` keys merge in.
fn entries(children: &[Rc<Node>], inline: bool, lines: &[&str]) -> Result<Vec<Entry>, YamlError> {
    let mut first_lines = BTreeMap::new();
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    for [key, value] in children.as_chunks().0 {
        let Value::Text { text: name, quoted } = &key.value else {
            return Err(YamlError::new(key.line, "a key must be text; quote text that starts with `{`, `[` or `:`"));
        };
        if let Some(error) = name.contains('\u{a0}').then(|| pasting_error(key.line, lines)).flatten() {
            return Err(error);
        }
        if let Some(first) = first_lines.insert(name, key.line) {
            return Err(duplicate(key.line, first));
        }
        // `regions: #card` is a key and a comment, which would mask nothing.
        let commented = |line: &&str| crate::pattern!(r"^[^#]*:\s+#[^\s#]").is_match(line);
        if matches!(value.value, Value::Empty) && !inline && lines.get(key.line - 1).is_some_and(commented) {
            return Err(needs_quotes(key.line, '#'));
        }
        match &value.value {
            Value::Map(others) if name == "<<" && !quoted => merged.extend(others),
            _ => entries.push(Entry { name: name.clone(), line: key.line, quotable: !inline, value: value.clone() }),
        }
    }
    entries.extend(merged.into_iter().filter(|entry| !first_lines.contains_key(&entry.name)).cloned());
    Ok(entries)
}

pub fn duplicate(line: usize, first: usize) -> YamlError {
    YamlError::new(line, format!("duplicate key, first given on line {first}; keep one of the two"))
}

fn check(size: Size, line: usize) -> Result<(), YamlError> {
    let excess = if size.depth > MAX_DEPTH {
        format!("lists and maps nest more than {MAX_DEPTH} deep")
    } else if size.nodes > MAX_NODES || size.bytes > MAX_BYTES {
        format!("the file holds more than {MAX_NODES} values or {MAX_BYTES} bytes, counting what its aliases repeat")
    } else {
        return Ok(());
    };
    Err(YamlError::new(line, format!("{excess}; simplify it")))
}

fn needs_quotes(line: usize, sign: char) -> YamlError {
    YamlError::new(line, format!("YAML gives a leading `{sign}` a meaning of its own; put the value in quotes"))
}

/// Names what copying from a web page or a chat leaves in a line, which the parser would blame on something else.
fn pasting_error(line: usize, lines: &[&str]) -> Option<YamlError> {
    let text = lines.get(line.checked_sub(1)?)?;
    if crate::pattern!(r"^[ -]*\u{a0}|:\u{a0}").is_match(text) {
        return Some(YamlError::new(line, "YAML does not count a no-break space as a space; type the spaces again"));
    }
    text.starts_with("```").then(|| YamlError::new(line, "this line is a Markdown code fence; remove it"))
}

fn syntax_error(error: &ScanError, lines: &[&str]) -> YamlError {
    let line = error.marker().line();
    if let Some(error) = (line.saturating_sub(1)..=line).find_map(|line| pasting_error(line, lines)) {
        return error;
    }
    let cause = match error.kind() {
        ErrorKind::UnknownAnchor => return needs_quotes(line, '*'),
        ErrorKind::RecursionLimitExceeded => format!("lists and maps nest more than {MAX_DEPTH} deep"),
        // The parser's own words would repeat the character, which may start a password.
        ErrorKind::UnexpectedCharacter { .. } => "unexpected character".to_owned(),
        _ => error.info(),
    };
    let advice = "indent with spaces, leave a space after each `:`, and put values with punctuation in quotes";
    YamlError::new(line, format!("not valid YAML ({cause}); {advice}"))
}
