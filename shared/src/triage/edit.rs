//! Changes a triage file line by line, so that what people wrote in it stays as they wrote it.

use std::ops::Range;

use super::{Decision, Ruling, Triage, TriageError, VERSION};
use crate::pattern;
use crate::signature::BugId;

const BOM: &str = "\u{feff}";

/// `text` with a decision about `bug` added, or with none. An earlier entry for the bug stays as a comment.
/// The result is read back, and refused unless it says exactly what was asked for.
pub fn record(
    text: &str,
    bug: &BugId,
    decision: Option<&Decision>,
    title: Option<&str>,
) -> Result<String, TriageError> {
    let mut wanted = Triage::parse(text)?;
    if wanted.decisions.get(bug) == decision {
        return Ok(text.to_owned());
    }
    match decision {
        Some(decision) => wanted.decisions.insert(bug.clone(), decision.clone()),
        None => wanted.decisions.remove(bug),
    };
    wanted.check_for_circles()?;

    let body = text.strip_prefix(BOM).unwrap_or(text);
    let mut lines: Vec<String> = body.lines().map(str::to_owned).collect();
    let bugs = find_or_add_bugs(&mut lines);
    let first_entry = lines[bugs.clone()].iter().find(|line| is_content(line));
    let indent = " ".repeat(first_entry.map_or(2, |line| depth(line)));
    if let Some(start) = bugs.clone().find(|&index| opens_entry(&lines[index], indent.len(), bug)) {
        let end = children(&lines, start).end;
        for line in lines[start..end].iter_mut().filter(|line| is_content(line)) {
            line.insert_str(indent.len(), "# ");
        }
    }
    if let Some(decision) = decision {
        lines.splice(bugs.end..bugs.end, entry(bug, decision, title, &indent));
    }

    let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = [&text[..text.len() - body.len()], &lines.join(newline), newline].concat();
    match Triage::parse(&edited) {
        Ok(read) if read.decisions == wanted.decisions => Ok(edited),
        _ => Err(TriageError::Layout),
    }
}

/// The lines under `bugs:`.
fn find_or_add_bugs(lines: &mut Vec<String>) -> Range<usize> {
    if !lines.iter().any(|line| is_content(line)) {
        lines.push("# Decisions about the bugs that Throng finds. Edit by hand, or with `throng triage`.".to_owned());
        lines.push(format!("version: {VERSION}"));
    }
    let heading = pattern!(r#"(?i)^(["']?bugs["']? *:)(?: *(?:\{ *\}|null|~))?"#);
    let start = lines.iter().position(|line| heading.is_match(line)).unwrap_or_else(|| {
        lines.push("bugs:".to_owned());
        lines.len() - 1
    });
    lines[start] = heading.replace(&lines[start], "$1").into_owned();
    children(lines, start)
}

/// The lines after `parent` that are indented further, without the blank lines and outer comments at their end.
fn children(lines: &[String], parent: usize) -> Range<usize> {
    let is_inside = |index: &usize| !lines[*index].trim().is_empty() && depth(&lines[*index]) > depth(&lines[parent]);
    let block = (parent + 1..lines.len()).take_while(|index| is_inside(index) || !is_content(&lines[*index]));
    parent + 1..block.filter(is_inside).last().unwrap_or(parent) + 1
}

fn opens_entry(line: &str, indent: usize, bug: &BugId) -> bool {
    let key = line.split(':').next().unwrap_or_default();
    depth(line) == indent && key.trim_matches([' ', '"', '\'']).eq_ignore_ascii_case(bug.as_str())
}

fn entry(bug: &BugId, decision: &Decision, title: Option<&str>, indent: &str) -> Vec<String> {
    let (word, of) = match &decision.ruling {
        Ruling::Accepted => ("accepted", None),
        Ruling::NotABug => ("not-a-bug", None),
        Ruling::Duplicate { of } => ("duplicate", Some(of.as_str())),
    };
    let mut lines = vec![format!("{indent}\"{bug}\":"), format!("{indent}{indent}decision: {word}")];
    for (name, value) in
        [("of", of), ("reason", Some(decision.reason.as_str())), ("route", decision.route.as_deref()), ("title", title)]
    {
        lines.extend(value.map(|value| format!("{indent}{indent}{name}: {}", quote(value))));
    }
    lines
}

/// A JSON string is a YAML string, once the characters that only JSON leaves bare are escaped.
fn quote(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    let escape = |found: &regex::Captures<'_>| format!("\\u{:04x}", found[0].encode_utf16().next().unwrap_or(0));
    pattern!(r"[\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]").replace_all(&json, escape).into_owned()
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !matches!(line.trim_start().chars().next(), None | Some('#'))
}
