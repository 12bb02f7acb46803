//! Reads a file that was captured from a device: a UI dump, a list of windows or a log.

use serde::Serialize;
use throng_shared::finding::{Kind, Severity, StackFrame};
use throng_shared::screen::Screen;
use throng_shared::signature::{BugId, Signature};

use super::logcat;
use super::tree::Tree;
use super::windows::Windows;
use crate::inspect::Inspected;
use crate::oracle::fatal;
use crate::vision::Bounds;

pub const MAX_CAPTURE: usize = 64 << 20;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Capture {
    Dump { package: String, rotation: u8, name: String, widgets: Vec<Placed> },
    Windows(Windows),
    Log { bugs: Vec<LoggedBug> },
}

#[derive(Serialize)]
pub struct Placed {
    #[serde(flatten)]
    pub inspected: Inspected,
    pub bounds: Bounds,
}

#[derive(Serialize)]
pub struct LoggedBug {
    pub id: BugId,
    pub kind: Kind,
    pub severity: Severity,
    pub title: String,
    pub message: String,
    pub process: String,
    /// How often the log reports it.
    pub count: usize,
    pub signature: Signature,
    pub stack: Vec<StackFrame>,
}

impl Capture {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_CAPTURE {
            return Err(format!("it is larger than {} MiB; cut it down", MAX_CAPTURE >> 20));
        }
        let text = decode(bytes);
        let head = text.lines().take(5).find(|line| line.contains("<hierarchy") || line.starts_with("<?xml"));
        if head.is_some_and(|line| !logcat::is_log(line)) {
            let tree = Tree::parse(&text, None).map_err(|why| format!("it is not a whole UI dump: {why}"))?;
            let screen: Screen = tree.screen("");
            let name = [screen.dialog.unwrap_or_default(), screen.heading].into_iter().find(|name| !name.is_empty());
            let place = |widget: throng_shared::screen::Widget| Placed {
                bounds: tree.nodes[widget.handle as usize].bounds,
                inspected: Inspected {
                    left_alone: crate::guard::is_sign_out(&widget).then(|| "it signs out".to_owned()),
                    widget,
                },
            };
            let widgets = screen.widgets.into_iter().map(place).collect();
            return Ok(Self::Dump {
                package: tree.package,
                rotation: tree.rotation,
                name: name.unwrap_or_default(),
                widgets,
            });
        }
        // `logcat -v color` and pasting from a page leave their marks.
        let text = throng_shared::pattern!(r"\x1b\[[0-9;]*m")
            .replace_all(&text, "")
            .replace('\r', "\n")
            .replace('\u{a0}', " ");
        let mut bugs: Vec<LoggedBug> = Vec::new();
        for report in logcat::parse(&text) {
            let signature = fatal::signature(&report, &[]);
            if let Some(bug) = bugs.iter_mut().find(|bug| bug.signature == signature) {
                bug.count += 1;
                continue;
            }
            let (id, kind, title, message) =
                (signature.id(), signature.kind, fatal::headline(&report), fatal::message(&report));
            let (process, stack) = (report.process, report.stack);
            bugs.push(LoggedBug {
                id,
                kind,
                severity: kind.severity(),
                title,
                message,
                process,
                count: 1,
                signature,
                stack,
            });
        }
        let lists_windows = text
            .lines()
            .any(|line| ["Window #", "mCurrentFocus="].iter().any(|start| line.trim_start().starts_with(start)));
        match () {
            () if bugs.is_empty() && lists_windows => Ok(Self::Windows(Windows::parse(&text))),
            () if !bugs.is_empty() || logcat::is_log(&text) || text.trim().is_empty() => Ok(Self::Log { bugs }),
            () => {
                Err("it is not a PNG or JPEG image, a UI dump, a logcat file or the output of `dumpsys window`"
                    .to_owned())
            }
        }
    }
}

/// PowerShell saves a command's output as UTF-16.
fn decode(bytes: &[u8]) -> String {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes[2..].as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, ..] => wide(u16::from_le_bytes),
        [0xfe, 0xff, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned(),
    }
}
