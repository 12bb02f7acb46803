//! `throng personas`: lists the built-in personas, or checks the user's own.

use std::fmt::Debug;
use std::io::{self, Write};
use std::process::ExitCode;

use throng_shared::persona::Persona;

use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// Persona files or folders to check; without any, the built-in personas are listed
    #[arg(value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    files: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let personas = if args.files.is_empty() { Persona::builtin() } else { files::personas(&args.files)? };
    match io::stdout().write_all(table(&personas).as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn table(personas: &[Persona]) -> String {
    let mut rows = vec![["NAME", "MINDSET", "STRATEGY", "INPUT", "DESCRIPTION"].map(str::to_owned)];
    rows.extend(personas.iter().map(|persona| {
        let role = persona.role.as_ref().map(|role| format!(" (signs in as {role})")).unwrap_or_default();
        let about = format!("{}{role}", persona.description).trim().to_owned();
        [persona.name.clone(), word(persona.mindset), word(persona.strategy), word(persona.input), about]
    }));
    let width = rows.iter().map(|[name, ..]| name.chars().count()).max().unwrap_or_default();
    let line = |[name, mindset, strategy, input, about]: [String; 5]| {
        format!("{name:width$}  {mindset:10}  {strategy:8}  {input:7}  {about}").trim_end().to_owned() + "\n"
    };
    rows.into_iter().map(line).collect()
}

fn word(dimension: Option<impl Debug>) -> String {
    dimension.map_or_else(|| "any".to_owned(), |value| format!("{value:?}").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_lines_up_and_shows_what_is_left_to_chance() {
        let persona = Persona::parse("name: Night owl\nmindset: divergent\nrole: admin").unwrap();
        let expected = "NAME       MINDSET     STRATEGY  INPUT    DESCRIPTION\n\
                        Night owl  divergent   any       any      (signs in as admin)\n";
        assert_eq!(table(&[persona]), expected);
    }
}
