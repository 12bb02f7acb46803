//! An Android app that crashes or stops responding, as its device's log tells it.

use throng_shared::finding::{Finding, Kind, StackFrame};
use throng_shared::signature::{Signature, normalise};
use throng_shared::{pattern, route};

use super::{Turn, widget_name};
use crate::driver::{Event, Fatal, Fatality};

const FRAMES: usize = 3;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let finding = |event: &Event| {
        let Event::Fatal(fatal) = event else { return None };
        let signature = match fatal.kind {
            // The log does not say what the app was doing.
            Fatality::Anr => Signature::new(Kind::Hang)
                .part("page", route::family(&turn.now.before.screen.url))
                .part("widget", widget_name(&turn.now.step)),
            _ => signature(fatal, &turn.typed()),
        };
        let mut finding =
            turn.finding(signature, &headline(fatal), message(fatal), "The app keeps running and responding.");
        finding.evidence.stack.clone_from(&fatal.stack);
        Some(finding)
    };
    turn.events.iter().filter_map(finding).collect()
}

pub fn headline(fatal: &Fatal) -> String {
    let place = own_frames(fatal).first().map_or_else(String::new, |frame| {
        let start =
            frame.rmatch_indices('.').nth(1).filter(|_| fatal.kind != Fatality::Signal).map_or(0, |(dot, _)| dot + 1);
        format!(" in {}", &frame[start..])
    });
    match fatal.kind {
        Fatality::Anr => format!("The app stops responding (ANR){place}"),
        _ => format!("The app crashes with {}{place}", fatal.name.rsplit('.').next().unwrap_or_default()),
    }
}

pub fn message(fatal: &Fatal) -> String {
    let what = match fatal.kind {
        Fatality::Exception => fatal.name.clone(),
        Fatality::Signal => format!("Fatal signal {} in {}", fatal.name, fatal.process),
        Fatality::Anr => format!("ANR in {}", fatal.process),
    };
    if fatal.message.is_empty() { what } else { format!("{what}: {}", fatal.message) }
}

/// The deepest cause and the app's innermost frames. Without any of those, the message has to tell bugs apart.
pub fn signature(fatal: &Fatal, typed: &[&str]) -> Signature {
    let frames = own_frames(fatal);
    let signature = match fatal.kind {
        Fatality::Anr => Signature::new(Kind::Hang).part("activity", &fatal.name),
        _ => Signature::new(Kind::Crash).part("type", &fatal.name),
    };
    if !frames.is_empty() {
        return signature.part("frames", frames.join(" < "));
    }
    // What follows an ANR's reason names windows and times.
    let message = if fatal.kind == Fatality::Anr {
        fatal.message.split(['(', '{']).next().unwrap_or_default()
    } else {
        &fatal.message
    };
    let message = pattern!(r"@[0-9a-f]+|\{[0-9a-f]+ [^}]*\}").replace_all(message, "");
    let innermost = fatal.stack.iter().find(|frame| !is_dying(frame)).map(name).unwrap_or_default();
    signature.part("process", &fatal.process).part("frame", innermost).part("message", normalise(&message, typed))
}

fn own_frames(fatal: &Fatal) -> Vec<String> {
    let is_platform = |frame: &&StackFrame| {
        match fatal.kind {
        Fatality::Signal => is_dying(frame) || pattern!(r"^(/(system|apex|vendor|product|memfd)|[\[<])").is_match(&frame.url),
        _ => pattern!(
            r"^(javax?|androidx?|kotlinx?|dalvik|libcore|sun|jdk|com\.android\.(internal|okhttp|org)|com\.google\.(android\.(material|gms)|common|gson)|io\.reactivex|rx|okhttp3|okio|retrofit2|dagger|org\.json)\.|\$\$(External)?Synthetic|-\$\$|\$r8\$|\.access\$"
        )
        .is_match(&frame.function),
    }
    };
    let maker: String = fatal.process.split_inclusive('.').take(2).collect();
    let mut frames: Vec<&StackFrame> = fatal.stack.iter().filter(|frame| !is_platform(frame)).collect();
    let is_makers = |frame: &&StackFrame| fatal.kind != Fatality::Signal && frame.function.starts_with(maker.as_str());
    if frames.iter().any(is_makers) {
        frames.retain(is_makers);
    }
    let mut names: Vec<String> = frames.into_iter().map(name).collect();
    // Where in its loop a recursion runs out of stack is chance.
    if fatal.name.ends_with("StackOverflowError") {
        let all = names.clone();
        names.retain(|name| all.iter().filter(|other| *other == name).count() > 2);
        names = if names.is_empty() { all } else { names };
        names.sort();
    }
    names.dedup();
    names.truncate(FRAMES);
    names
}

/// Whether it is a part of aborting, which is the same whatever the reason.
fn is_dying(frame: &StackFrame) -> bool {
    pattern!(r"^(abort|raise|tgkill|pthread_kill|__android_log_|__assert|__cxa_|std::terminate|std::sys::|art::Runtime::Abort)|::panicking::|rust_begin_unwind|abort_message")
        .is_match(&frame.function)
}

/// Without what changes from build to build: the numbers of lambdas and inner classes, hashes, and folders.
fn name(frame: &StackFrame) -> String {
    let function = pattern!(r"\$(lambda[$-])?[0-9]+|::h[0-9a-f]{16}$|\(.*").replace_all(&frame.function, "");
    if function.is_empty() {
        frame.url.rsplit('/').next().unwrap_or_default().to_owned()
    } else {
        function.into_owned()
    }
}
