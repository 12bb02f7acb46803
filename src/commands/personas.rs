//! `throng personas`: lists the built-in personas, checks the user's own, or starts a new one.

use std::fmt::Debug;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use throng_coordinator::report::wording::{count, one_line, shell_word};
use throng_shared::character::{Character, EXAMPLES};
use throng_shared::persona::Persona;

use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// Persona files or folders to check; without any, the built-in personas are listed
    #[arg(value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    files: Vec<String>,
    /// Write a new character file, to edit
    #[arg(long, value_name = "FILE", conflicts_with_all = ["files", "schema"])]
    new: Option<PathBuf>,
    /// The example that the new file starts from
    #[arg(long, value_name = "EXAMPLE", requires = "new", default_value = EXAMPLES[0].0, value_parser = EXAMPLES.map(|(name, _)| name))]
    like: String,
    /// Print the JSON Schema of persona files
    #[arg(long, conflicts_with = "files")]
    schema: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let said = match (&args.new, args.schema, args.files.is_empty()) {
        (Some(path), ..) => {
            let example =
                EXAMPLES.iter().filter(|(name, _)| *name == args.like).filter_map(|(_, text)| text.split_once('\n'));
            let text: String = example.map(|(_, body)| body).collect();
            (File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()))).with_context(|| {
                format!("cannot create {}; name a new file in a folder that exists", path.display())
            })?;
            format!("Wrote {0}. Put your app's scenarios in it, then: throng run URL --persona {0}\n", shell_word(path))
        }
        (_, true, _) => format!("{:#}\n", Persona::schema()),
        (.., true) => format!(
            "{}\nExample characters: {}\n",
            table(&Persona::builtin()),
            EXAMPLES.map(|(name, _)| name).join(", ")
        ),
        _ => {
            let personas = files::personas(&args.files)?;
            table(&personas) + &personas.iter().flat_map(notes).collect::<String>()
        }
    };
    super::print(&said);
    Ok(ExitCode::SUCCESS)
}

fn cast(character: &Character) -> String {
    let mut parts = vec![character.title.clone(), count(character.scenarios.len(), "scenario")];
    parts.extend(character.outfit.limits().into_iter().map(str::to_owned));
    parts.retain(|part| !part.is_empty());
    one_line(&parts.join(", "))
}

/// What a character's file asks for that a run may not be able to give.
fn notes(persona: &Persona) -> Vec<String> {
    let Some(character) = &persona.character else { return Vec::new() };
    let scenarios =
        character.scenarios.iter().filter(|scenario| scenario.check.is_none()).map(|scenario| &scenario.name);
    let criteria =
        character.criteria.iter().filter(|criterion| criterion.is_for_a_model()).map(|criterion| &criterion.name);
    let lists: [(_, Vec<&String>); 2] = [
        ("only a model can judge", scenarios.chain(criteria).collect()),
        ("no kind of bug matches stop_on", character.protocol.undetectable().collect()),
    ];
    let note = |(what, names): (&str, Vec<&String>)| {
        format!(
            "note: for {}, {what}: {}\n",
            persona.name,
            names.iter().map(|name| one_line(name)).collect::<Vec<_>>().join(", ")
        )
    };
    lists.into_iter().filter(|(_, names)| !names.is_empty()).map(note).collect()
}

fn table(personas: &[Persona]) -> String {
    let mut rows = vec![["NAME", "MINDSET", "STRATEGY", "INPUT", "DESCRIPTION"].map(str::to_owned)];
    rows.extend(personas.iter().map(|persona| {
        let role = persona.role.as_ref().map(|role| format!(" (signs in as {role})")).unwrap_or_default();
        let cast = persona.character.as_deref().map(cast).unwrap_or_default();
        let about = one_line(&format!("{} {cast}{role}", persona.description));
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
