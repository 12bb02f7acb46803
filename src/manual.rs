//! Every `throng` command that the manual shows is one that the binary takes.

#[path = "../tests/e2e/manual/pages.rs"]
mod pages;

use clap::Parser;
use clap::error::ErrorKind;

/// A word of a synopsis as a reader would fill it in.
fn filled(word: &str) -> &str {
    match word.trim_matches(['[', ']']).trim_end_matches("...") {
        "URL" | "TARGET" => "http://localhost:3000",
        "ID" | "BUG" => "3fa9c01b22",
        "N" | "PORT" => "1",
        "ADDR" => "127.0.0.1:1",
        "TIME" => "1m",
        "SHELL" => "bash",
        "COMMAND" => "run",
        // The parser opens an APK.
        word if word == "android:PACKAGE" || word.ends_with(".apk") => "android:org.example.app",
        word => word,
    }
}

#[test]
fn every_command_in_the_manual_parses() {
    let (mut checked, mut wrong) = (0, Vec::new());
    for page in pages::all() {
        let whole = page.commands().into_iter().map(|words| (words, true));
        let mentioned = page.spans.iter().filter_map(|span| Some((pages::command(span)?, false)));
        for (words, is_whole) in whole.chain(mentioned) {
            checked += 1;
            let Err(error) = crate::Cli::try_parse_from(words.iter().map(|word| filled(word))) else { continue };
            let lacks_a_part = error.to_string().contains("a value is required")
                || matches!(
                    error.kind(),
                    ErrorKind::MissingRequiredArgument
                        | ErrorKind::MissingSubcommand
                        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
                );
            if error.exit_code() != 0 && (is_whole || !lacks_a_part) {
                wrong.push(format!("{}: {}\n{error}", page.path.display(), words.join(" ")));
            }
        }
    }
    assert!(checked > 50 && wrong.is_empty(), "of {checked} commands:\n{}", wrong.join("\n"));
}
