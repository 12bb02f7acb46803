//! Reads `dumpsys window windows`: which activity is in front, and what lies over it.

use serde::Serialize;
use throng_shared::pattern;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Windows {
    /// The package and the full class name of the activity in front.
    pub package: String,
    pub activity: String,
    pub toast: bool,
    /// The process that a dialog of the system says has stopped responding.
    pub unresponsive: Option<String>,
}

impl Windows {
    pub fn parse(dump: &str) -> Self {
        let mut listed: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut named = Vec::new();
        for line in dump.lines().map(str::trim_start) {
            if line.starts_with("Window #") {
                listed.push((line, Vec::new()));
            } else if ["mCurrentFocus=", "mFocusedApp="].iter().any(|start| line.starts_with(start)) {
                named.push(line);
            } else if let Some((_, lines)) = listed.last_mut() {
                lines.push(line);
            }
        }
        let shown: Vec<&str> = listed.iter().filter(|(_, lines)| is_shown(lines)).map(|(title, _)| *title).collect();
        // From Android 10 on no line names the focus, but the windows are listed from the top down.
        let front = named.iter().chain(&shown).find_map(|line| pattern!(r" ([A-Za-z][\w.]*)/([\w.$]+)").captures(line));
        let (package, class) = front.as_ref().map_or(("", ""), |found| (&found[1], &found[2]));
        let unresponsive =
            |line: &&str| Some(pattern!(r"Application Not Responding: ([\w.:]+)").captures(line)?[1].to_owned());
        Self {
            package: package.to_owned(),
            activity: if class.starts_with('.') { format!("{package}{class}") } else { class.to_owned() },
            toast: listed.iter().any(|(title, _)| title.contains(" Toast}")),
            unresponsive: named.iter().chain(&shown).find_map(unresponsive),
        }
    }
}

/// Each release says it in its own words. The first that is there decides.
fn is_shown(lines: &[&str]) -> bool {
    let says = |key: &str, yes: &str| lines.iter().find_map(|line| Some(line.strip_prefix(key)?.starts_with(yes)));
    says("isVisible=", "true")
        .or_else(|| says("mHasSurface=", "true"))
        .or_else(|| says("mViewVisibility=", "0x0"))
        .unwrap_or(true)
}
