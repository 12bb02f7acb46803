//! Finds Java crashes, native crashes and ANRs in a log, whichever of the usual prefixes its lines have.

use std::collections::HashMap;

use throng_shared::finding::StackFrame;
use throng_shared::pattern;

use crate::driver::{Fatal, Fatality};

/// What to ask a device for. ANRs are logged by the system, so a filter by process would hide them.
pub const COMMAND: &str =
    "logcat -d -v threadtime -s AndroidRuntime:E DEBUG:I libc:F ActivityManager:E WindowManager:I";
const MAX_FRAMES: usize = 64;
/// The kernel keeps this much of a process's name, from its end.
const SHORT_NAME: usize = 15;

#[derive(Clone, Copy, Default)]
struct Source<'a> {
    pid: &'a str,
    tag: &'a str,
    package: &'a str,
}

/// A line's source and message. One with no prefix goes on from the line before.
fn split(line: &str) -> Option<(Source<'_>, &str)> {
    let found = [
        // threadtime, with or without a year, a zone or a user
        pattern!(
            r"^ *[0-9][0-9:. +-]*?(?: [a-z][a-z0-9_]*)? +(?<pid>[0-9]+) +[0-9]+ [VDIWEFA] (?<tag>[^:]*?) *:(?: |$)"
        ),
        // Android Studio, since 2022 and before
        pattern!(r"^[0-9][0-9:. -]* (?<pid>[0-9]+)-[0-9]+ +(?<tag>[!-~]+) +(?<package>[!-~]+) +[VDIWEFA](?:  |$)"),
        pattern!(r"^[0-9][0-9:. -]* (?<pid>[0-9]+)-[0-9]+/(?<package>[!-~]+) [VDIWEFA]/(?<tag>[^:]*?):(?: |$)"),
        // long
        pattern!(r"^\[ [0-9:. -]* (?<pid>[0-9]+): *[0-9a-fx]+ [VDIWEFA]/(?<tag>.*?) *\]$"),
        // time, brief and tag
        pattern!(r"^(?:[0-9][0-9:. -]* )?[VDIWEFA][/ ](?<tag>[^:( ][^:(]*?) *(?:\( *(?<pid>[0-9]+)\))?:(?: |$)"),
    ]
    .into_iter()
    .find_map(|form| form.captures(line))?;
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    Some((Source { pid: part("pid"), tag: part("tag"), package: part("package") }, &line[found.get(0)?.end()..]))
}

pub fn is_log(text: &str) -> bool {
    text.lines().take(200).any(|line| line.starts_with("--------- beginning of") || split(line).is_some())
}

/// A report whose lines are still coming.
struct Open {
    index: usize,
    /// The depth of a suppressed exception whose lines are being passed over.
    suppressed: Option<usize>,
    /// Where the next frame goes: those of a cause come before those of its wrappers.
    next_frame: usize,
}

pub fn parse(log: &str) -> Vec<Fatal> {
    let (mut found, mut source) = (Vec::<Fatal>::new(), Source::default());
    let mut open: HashMap<(&str, &str), Open> = HashMap::new();
    for line in log.lines() {
        let message;
        (source, message) = split(line).unwrap_or((source, line));
        let (text, key) = (message.trim(), (source.pid, source.tag));
        if let Some(fatal) = begin(text, source) {
            found.push(fatal);
            open.insert(key, Open { index: found.len() - 1, suppressed: None, next_frame: 0 });
        } else if let Some(report) = open.get_mut(&key).filter(|_| !text.is_empty()) {
            let fatal = &mut found[report.index];
            let goes_on = match fatal.kind {
                Fatality::Exception => java(fatal, report, text, message.len() - message.trim_start().len()),
                Fatality::Signal => native(fatal, text),
                Fatality::Anr => anr(fatal, report, text),
            };
            if !goes_on {
                open.remove(&key);
            }
        }
    }
    merged(found)
}

fn begin(text: &str, source: Source<'_>) -> Option<Fatal> {
    let fatal = |kind, process: &str, pid: &str| Fatal {
        kind,
        process: process.to_owned(),
        pid: pid.to_owned(),
        ..Fatal::default()
    };
    let package = if source.package.contains('.') { source.package } else { "" };
    if text.starts_with("FATAL EXCEPTION") || text.starts_with("*** FATAL EXCEPTION IN SYSTEM") {
        let process = if text.starts_with('*') { "system_server" } else { package };
        return Some(fatal(Fatality::Exception, process, source.pid));
    }
    if text.starts_with("*** *** ***") {
        return Some(fatal(Fatality::Signal, "", ""));
    }
    if let Some(rest) = text.strip_prefix("Fatal signal ") {
        let last = pattern!(r"(?:, pid|thread|tid) ([0-9]+) \(([^)]*)\)").captures_iter(rest).last();
        let (pid, name) = last.as_ref().map_or(("", ""), |last| (&last[1], &last[2]));
        let pid = if rest.contains(", pid ") || source.pid.is_empty() { pid } else { source.pid };
        let signal = pattern!("SIG[A-Z]+").find(rest)?.as_str().to_owned();
        let process = if package.is_empty() { name } else { package };
        return Some(Fatal { name: signal, is_herald: true, ..fatal(Fatality::Signal, process, pid) });
    }
    let rest = text.strip_prefix("ANR in ")?;
    let component = pattern!(r"([A-Za-z][\w.]*)/([\w.$]+)").captures(rest);
    // The window manager's line comes seconds before the full report.
    let is_herald = rest.starts_with("Window{") || rest.starts_with("ActivityRecord{");
    let process = if is_herald { &component.as_ref()?[1] } else { rest.split([' ', ',']).next()? };
    let activity = component.as_ref().and_then(|found| found[2].rsplit('.').next()).unwrap_or_default().to_owned();
    let message = rest.split_once("Reason:").map_or("", |(_, reason)| reason.trim()).to_owned();
    Some(Fatal { name: activity, message, is_herald, ..fatal(Fatality::Anr, process, "") })
}

fn java_frame(text: &str) -> Option<StackFrame> {
    let found = pattern!(r"^at ([^ (]+) ?\(([^:)]*)(?::([0-9]+))?").captures(text)?;
    let line = found.get(3).and_then(|line| line.as_str().parse().ok()).unwrap_or(0);
    Some(StackFrame { function: found[1].to_owned(), url: found[2].to_owned(), line, column: 0 })
}

fn java(fatal: &mut Fatal, report: &mut Open, text: &str, depth: usize) -> bool {
    let cause = text.strip_prefix("Caused by: ");
    report.suppressed.take_if(|suppressed| cause.is_some() && depth < *suppressed);
    if report.suppressed.is_some() {
        return true;
    }
    if text.starts_with("Suppressed: ") {
        report.suppressed = Some(depth);
    } else if let Some(frame) = java_frame(text) {
        if report.next_frame < MAX_FRAMES {
            fatal.stack.insert(report.next_frame, frame);
            report.next_frame += 1;
        }
    } else if let Some(rest) = text.strip_prefix("Process: ").filter(|_| fatal.name.is_empty()) {
        let (process, pid) = rest.split_once(", PID: ").unwrap_or((rest, &fatal.pid));
        (fatal.process, fatal.pid) = (process.to_owned(), pid.to_owned());
    } else if let Some(line) = cause.or(fatal.name.is_empty().then_some(text)) {
        if let Some(found) = pattern!(r"^([A-Za-z_][\w.$]*)(?:: ?(.*))?$").captures(line) {
            (fatal.name, fatal.message) =
                (found[1].to_owned(), found.get(2).map_or("", |rest| rest.as_str()).to_owned());
            report.next_frame = 0;
        }
    } else {
        // A message may have further lines, but any other line after the frames is another entry's.
        return report.next_frame == 0 || text.starts_with("...");
    }
    true
}

fn native(fatal: &mut Fatal, text: &str) -> bool {
    if fatal.is_herald {
        return false;
    }
    if text == "Crash type: 'anr'" {
        fatal.kind = Fatality::Anr;
    } else if let Some(found) = pattern!(r"^signal [0-9]+ \((SIG[A-Z]+)\)").captures(text) {
        fatal.name = found[1].to_owned();
    } else if let Some(message) = text.strip_prefix("Abort message: ") {
        fatal.message = message.trim_matches('\'').to_owned();
    } else if let Some(found) =
        pattern!(r"^#([0-9]+) +pc [0-9a-f]+ +(\S+)(?: \(deleted\))?(?: \(offset \w+\))?(?: \((.*))?").captures(text)
    {
        if found[1].parse() != Ok(fatal.stack.len()) || fatal.stack.len() == MAX_FRAMES {
            return false;
        }
        let symbol = pattern!(r"(\+[0-9]+)?\)( \(BuildId.*)?$|^BuildId.*")
            .replace(found.get(3).map_or("", |rest| rest.as_str()), "");
        fatal.stack.push(StackFrame { function: symbol.into_owned(), url: found[2].to_owned(), line: 0, column: 0 });
    } else {
        name_process(fatal, text);
    }
    true
}

fn name_process(fatal: &mut Fatal, text: &str) {
    if let Some(found) = pattern!(r"^pid: ([0-9]+).*>>> (.*) <<<").captures(text).filter(|_| fatal.process.is_empty()) {
        (fatal.pid, fatal.process) = (found[1].to_owned(), found[2].to_owned());
    }
}

/// The system's report, or a dump of the threads, of which the main one counts.
fn anr(fatal: &mut Fatal, report: &mut Open, text: &str) -> bool {
    if text.starts_with("\"main\"") {
        report.next_frame = 1;
    } else if report.next_frame > 0 {
        fatal.stack.extend(java_frame(text).filter(|_| fatal.stack.len() < MAX_FRAMES));
        return !text.starts_with('"');
    } else if let Some(reason) = text.strip_prefix("Reason: ") {
        fatal.message = reason.to_owned();
        return false;
    }
    name_process(fatal, text);
    !fatal.is_herald
}

/// Makes one of a first line and the full report that follows it.
fn merged(found: Vec<Fatal>) -> Vec<Fatal> {
    let mut all: Vec<Fatal> = Vec::new();
    for fatal in found.into_iter().filter(|fatal| !fatal.name.is_empty() || fatal.kind == Fatality::Anr) {
        let is_same = |first: &&mut Fatal| {
            let is_named = if first.pid.is_empty() { first.is_of(&fatal.process) } else { first.pid == fatal.pid };
            first.is_herald && !fatal.is_herald && first.kind == fatal.kind && is_named
        };
        match all.iter_mut().rfind(is_same) {
            Some(first) => *first = fatal,
            None => all.push(fatal),
        }
    }
    all
}

impl Fatal {
    /// Whether it befell one of the package's processes.
    pub fn is_of(&self, package: &str) -> bool {
        let is_cut = self.is_herald && self.process.len() == SHORT_NAME && package.ends_with(&self.process);
        let is_in_stack = || self.stack.iter().any(|frame| frame.function.starts_with(&format!("{package}.")));
        self.process == package
            || self.process.split(':').next() == Some(package)
            || is_cut
            || self.process.is_empty() && is_in_stack()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_gives_the_same_crash() {
        let lines = [
            "FATAL EXCEPTION: main",
            "Process: a.b, PID: 7",
            "x.Wrap: no",
            "\tat a.b.C.d(C.kt:1)",
            "Caused by: x.Root",
            "\tat a.b.E.f(E.kt:2)",
        ];
        for prefix in [
            "",
            "E AndroidRuntime: ",
            "E/AndroidRuntime(    7): ",
            "01-02 03:04:05.678 E/AndroidRuntime( 7): ",
            "2025-01-02 03:04:05.678 +0100 u0_a12     7     7 E AndroidRuntime: ",
            "1700000000.123     7     7 E AndroidRuntime: ",
            "2025-01-02 03:04:05.678  7-7  AndroidRuntime   a.b     E  ",
        ] {
            let found = parse(&lines.map(|line| format!("{prefix}{line}\r\n")).concat());
            let frames: Vec<&str> = found[0].stack.iter().map(|frame| frame.function.as_str()).collect();
            assert_eq!(
                (found.len(), &*found[0].process, &*found[0].name, &frames[..]),
                (1, "a.b", "x.Root", &["a.b.E.f", "a.b.C.d"][..]),
                "{prefix}"
            );
        }
    }

    #[test]
    fn mingled_reports_are_told_apart_and_a_first_line_joins_its_report() {
        let found = parse(include_str!("mingled.log"));
        let told: Vec<String> =
            found.iter().map(|fatal| format!("{} {} {}", fatal.process, fatal.name, fatal.stack.len())).collect();
        assert_eq!(
            told,
            [
                "org.other java.lang.Error 1",
                "com.example.notebook:sync java.io.IOException 2",
                "com.example.notebook SIGSEGV 2",
                "com.example.notebook Editor 0"
            ]
        );
        assert_eq!(found.iter().filter(|fatal| fatal.is_of("com.example.notebook")).count(), 3);
        assert!(!found.iter().any(|fatal| fatal.is_of("com.example.note")));
    }
}
