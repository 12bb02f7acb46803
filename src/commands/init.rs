//! `throng init`: writes a `throng.yaml` in which every key is explained and commented out.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};

use crate::files::CONFIG_FILE;

/// Lines that start with `##` explain, and lines that start with `# ` are examples.
const TEMPLATE: &str = include_str!("init.yaml");

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, which must not exist yet
    #[arg(value_name = "FILE", default_value = CONFIG_FILE)]
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    write_template(&args.file)?;
    eprintln!("Wrote {}. Uncomment what your app needs, starting with `login`.", args.file.display());
    Ok(ExitCode::SUCCESS)
}

fn write_template(path: &Path) -> anyhow::Result<()> {
    match File::create_new(path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} already exists and was left as it is; edit it, or name another file", path.display())
        }
        outcome => outcome.with_context(|| format!("cannot write {}", path.display())),
    }
}

#[cfg(test)]
mod tests {
    use throng_shared::config::{Config, Sources};

    use super::*;

    fn parse(text: &str) -> Config {
        let variable = |_: &str| Ok("JBSWY3DPEHPK3PXP".to_owned());
        Config::parse(text, &Sources { variable: &variable, file: &|_| Err(ErrorKind::NotFound.into()) }).unwrap()
    }

    #[test]
    fn the_template_as_written_changes_nothing() {
        assert_eq!(parse(TEMPLATE), Config::default());
    }

    #[test]
    fn the_template_uncommented_sets_every_section() {
        let config = parse(&TEMPLATE.replace("\n# ", "\n"));
        assert_eq!((config.rule_names().len(), config.invariants.len()), (8, 3));
        assert_eq!((config.headers.len(), config.start_urls.len(), config.mask.regions.len()), (1, 1, 1));
        assert_eq!(config.login.unwrap().steps.len(), 5);
        assert_eq!(config.reset.unwrap().url, "/test/reset");
    }

    #[test]
    fn an_existing_file_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(CONFIG_FILE);
        write_template(&path).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), TEMPLATE);
        std::fs::write(&path, "mine").unwrap();
        assert!(write_template(&path).unwrap_err().to_string().contains("already exists"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "mine");
    }
}
