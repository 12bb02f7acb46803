//! Finds and reads the files that users write: personas and `throng.yaml`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use throng_shared::character::EXAMPLES;
use throng_shared::config::{Config, Sources};
use throng_shared::persona::Persona;
use throng_shared::yaml;

pub const CONFIG_FILE: &str = "throng.yaml";
/// Leaves room for the rest of an assignment in one gRPC message.
const MAX_STORAGE_STATE_BYTES: usize = 2 << 20;

/// The settings in `path`, else in `./throng.yaml`, else the defaults.
pub fn config(path: Option<&Path>) -> anyhow::Result<Config> {
    let Some(path) = path.or(Some(Path::new(CONFIG_FILE)).filter(|default| default.symlink_metadata().is_ok())) else {
        return Ok(Config::default());
    };
    let text = read(path, yaml::MAX_BYTES).context("cannot read the configuration (`throng init` writes one)")?;
    let sources = Sources {
        variable: &|name| std::env::var(name),
        file: &|name| read(&path.parent().unwrap_or(path).join(name), MAX_STORAGE_STATE_BYTES),
    };
    Config::parse(&text, &sources).with_context(|| path.display().to_string())
}

/// The personas that the `--persona` values choose, each once and in the order given. No value chooses A to I.
pub fn personas(choices: &[String]) -> anyhow::Result<Vec<Persona>> {
    if choices.is_empty() {
        return Ok(Persona::builtin().into_iter().filter(|persona| !persona.is_neutral()).collect());
    }
    let mut chosen = Vec::<(Persona, String)>::new();
    for choice in choices {
        for (persona, source) in resolve(choice)? {
            match chosen.iter().find(|(other, _)| other.name.to_lowercase() == persona.name.to_lowercase()) {
                None => chosen.push((persona, source)),
                Some((other, _)) if *other == persona => {}
                Some((_, first)) => {
                    bail!("two different personas are named `{}`, in {first} and {source}; rename one", persona.name)
                }
            }
        }
    }
    Ok(chosen.into_iter().map(|(persona, _)| persona).collect())
}

/// The personas of one `--persona` value, each with where it came from.
fn resolve(choice: &str) -> anyhow::Result<Vec<(Persona, String)>> {
    let builtin = Persona::builtin();
    let path = Path::new(choice);
    if let Some(persona) = builtin.iter().find(|persona| persona.name.eq_ignore_ascii_case(choice)) {
        return Ok(vec![(persona.clone(), "the built-in set".to_owned())]);
    }
    if path.exists() {
        let files = if path.is_dir() { yaml_files(path)? } else { vec![path.to_owned()] };
        return files.iter().map(|file| Ok((persona(file)?, file.display().to_string()))).collect();
    }
    if let Some((_, text)) = EXAMPLES.iter().find(|(name, _)| name.eq_ignore_ascii_case(choice)) {
        return Ok(vec![(Persona::parse(text)?, "the examples".to_owned())]);
    }
    let parts: Vec<&str> = choice.split(',').map(str::trim).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() || parts == [choice] {
        let names = builtin
            .iter()
            .map(|persona| persona.name.as_str())
            .chain(EXAMPLES.map(|(name, _)| name))
            .collect::<Vec<_>>()
            .join(", ");
        bail!("there is no persona, file or folder named `{choice}`; give a path or one of {names}");
    }
    Ok(parts.into_iter().map(resolve).collect::<anyhow::Result<Vec<_>>>()?.concat())
}

fn persona(path: &Path) -> anyhow::Result<Persona> {
    let text = read(path, yaml::MAX_BYTES).context("cannot read a persona")?;
    Persona::parse(&text).with_context(|| path.display().to_string())
}

/// A folder's YAML files by name, apart from hidden ones, such as editors leave, and `throng.yaml`.
fn yaml_files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
        .map_err(|error| anyhow!("cannot list the persona folder {}: {error}", folder.display()))?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        (name.ends_with(".yaml") || name.ends_with(".yml"))
            && !name.starts_with('.')
            && ![CONFIG_FILE, throng_shared::triage::DEFAULT_FILE].contains(&&*name)
    });
    ensure!(!files.is_empty(), "the folder {} has no persona files; add one named *.yaml or *.yml", folder.display());
    files.sort();
    Ok(files)
}

/// The text of a UTF-8 file of at most `limit` bytes. An error names the file.
pub fn read(path: &Path, limit: usize) -> io::Result<String> {
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(named)?;
    if bytes.len() > limit {
        return Err(named(io::Error::other(format!("the file is larger than {limit} bytes; shorten it"))));
    }
    String::from_utf8(bytes).map_err(|_| named(io::Error::other("the file is not UTF-8 text; save it as UTF-8")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        folder
    }

    /// The chosen names, or the error.
    fn choose(choices: &[&str]) -> String {
        match personas(&choices.iter().map(ToString::to_string).collect::<Vec<_>>()) {
            Ok(personas) => personas.into_iter().map(|persona| persona.name).collect::<Vec<_>>().join(" "),
            Err(error) => format!("{error:#}"),
        }
    }

    #[test]
    fn the_default_crowd_is_the_nine() {
        assert_eq!(choose(&[]), "A B C D E F G H I");
    }

    #[test]
    fn names_come_in_any_case_and_in_lists_and_count_once() {
        assert_eq!(choose(&["x", "c, a,", "C"]), "X C A");
    }

    #[test]
    fn a_folder_gives_its_persona_files_by_name() {
        let files =
            [("b.YML", "name: Bo"), ("a.yaml", "name: Al"), ("._a.yaml", "["), ("notes.txt", "["), (CONFIG_FILE, "")];
        assert_eq!(choose(&[folder(&files).path().to_str().unwrap()]), "Al Bo");
    }

    #[test]
    fn a_bad_choice_is_explained() {
        assert!(choose(&["A,Z"]).contains("named `Z`"));
        assert!(choose(&[","]).contains("named `,`"));
        for (files, expected) in [
            (&[][..], "has no persona files"),
            (&[("mine.yaml", "name: a")], "two different personas are named `a`"),
            (&[("mine.yaml", "name: Al\ninput: lnog")], "mine.yaml: line 2: input: unknown value"),
        ] {
            let error = choose(&["A", folder(files).path().to_str().unwrap()]);
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_storage_state_is_found_beside_the_configuration() {
        let state = r#"{"cookies": [{"name": "id", "value": "1"}]}"#;
        let folder = folder(&[("app.yaml", "login: {storage_state: state.json}"), ("state.json", state)]);
        let login = config(Some(&folder.path().join("app.yaml"))).unwrap().login.unwrap();
        assert_eq!(login.storage_state.unwrap().0, state);
    }

    #[test]
    fn a_configuration_that_cannot_be_read_is_an_error() {
        let folder = folder(&[("huge.yaml", &"#".repeat(yaml::MAX_BYTES + 1))]);
        fs::write(folder.path().join("latin.yaml"), b"# caf\xe9").unwrap();
        for (name, expected) in
            [("absent.yaml", "absent.yaml"), ("huge.yaml", "larger than"), ("latin.yaml", "as UTF-8")]
        {
            let error = format!("{:#}", config(Some(&folder.path().join(name))).unwrap_err());
            assert!(error.contains(expected), "{error}");
        }
    }
}
