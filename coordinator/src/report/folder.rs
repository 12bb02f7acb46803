//! The run folder: the records as they arrive, the gate that judges them, and the reports written from both.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use throng_shared::campaign::Recheck;
use throng_shared::record::{FORMAT, Record};
use throng_shared::report::Report;

use super::gate::Gate;
use super::ledger::Ledger;
use super::writers;

const RECORDS: &str = "records.jsonl";
const GATE: &str = "gate.json";
const IMAGES: &str = "screenshots";

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{0} already holds a run; choose another folder with --out")]
    EarlierRun(PathBuf),
    #[error("{0} exists and is not an empty folder; choose a new or empty one with --out")]
    Foreign(PathBuf),
    #[error("{0} is not a run folder; give the folder that a run wrote, which holds {RECORDS} and {GATE}")]
    NotARun(PathBuf),
    #[error("{path} is in format {format}, and this Throng reads format {FORMAT}; upgrade Throng")]
    Newer { path: PathBuf, format: u64 },
    #[error("{path} is damaged at line {line} ({problem}); restore the file or remove that line")]
    Damaged { path: PathBuf, line: usize, problem: String },
    #[error("could not {action} {path} ({cause}); check the path, its permissions and the free space")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FolderError {
    move |cause| FolderError::Io { action, path: path.to_owned(), cause }
}

#[derive(Serialize, Deserialize)]
struct Stored<G> {
    format: u32,
    gate: G,
}

#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    gate: Gate,
    /// Only the process that created the folder adds to it.
    records: Option<BufWriter<File>>,
}

impl RunFolder {
    /// Refuses a folder that is neither missing nor empty.
    pub fn check_free(path: &Path) -> Result<(), FolderError> {
        if path.join(RECORDS).exists() {
            return Err(FolderError::EarlierRun(path.to_owned()));
        }
        if path.is_file() || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(FolderError::Foreign(path.to_owned()));
        }
        Ok(())
    }

    /// Starts a run in a folder that is missing or empty.
    pub fn create(path: impl AsRef<Path>, gate: &Gate) -> Result<Self, FolderError> {
        let path = path.as_ref();
        Self::check_free(path)?;
        fs::create_dir_all(path).map_err(failed("create", path))?;
        // Of two runs that race for one folder, only one can create this file.
        let records = File::create_new(path.join(RECORDS)).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => FolderError::EarlierRun(path.to_owned()),
            _ => failed("write to", path)(error),
        })?;
        let stored = serde_json::to_vec(&Stored { format: FORMAT, gate }).expect("a gate is plain data");
        write_atomically(&path.join(GATE), &stored)?;
        fs::create_dir_all(path.join(IMAGES)).map_err(failed("write to", path))?;
        Ok(Self { path: path.to_owned(), gate: gate.clone(), records: Some(BufWriter::new(records)) })
    }

    /// Opens an earlier run for reading.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FolderError> {
        let path = path.as_ref();
        let file = path.join(GATE);
        if !file.is_file() || !path.join(RECORDS).is_file() {
            return Err(FolderError::NotARun(path.to_owned()));
        }
        let json = fs::read(&file).map_err(failed("read", &file))?;
        refuse_newer(&file, &json, "/format")?;
        let stored: Stored<Gate> =
            serde_json::from_slice(&json).map_err(|error| damaged(&file, error.line(), &error))?;
        Ok(Self { path: path.to_owned(), gate: stored.gate, records: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where screenshots go, each named by its `ImageId`.
    pub fn images_dir(&self) -> PathBuf {
        self.path.join(IMAGES)
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Adds the JSON of one [`Record`]. It survives the process once [`Self::flush`] has returned.
    pub fn append(&mut self, json: &[u8]) -> Result<(), FolderError> {
        let records = self.records.as_mut().ok_or_else(|| FolderError::EarlierRun(self.path.clone()))?;
        // In JSON a bare line feed can only be spacing.
        (json.split(|byte| *byte == b'\n').chain([&b"\n"[..]]))
            .try_for_each(|part| records.write_all(part))
            .map_err(failed("add records to", &self.path))
    }

    pub fn flush(&mut self) -> Result<(), FolderError> {
        self.records.as_mut().map_or(Ok(()), Write::flush).map_err(failed("add records to", &self.path))
    }

    /// Folds the stored records. A last line that a killed run left unfinished is passed over.
    pub fn ledger(&self) -> Result<Ledger, FolderError> {
        let path = self.path.join(RECORDS);
        let mut reader = BufReader::new(File::open(&path).map_err(failed("read", &path))?);
        let (mut ledger, mut line) = (Ledger::default(), Vec::new());
        for number in 1.. {
            line.clear();
            if reader.read_until(b'\n', &mut line).map_err(failed("read", &path))? == 0 {
                break;
            }
            let record = serde_json::from_slice(&line);
            if matches!(record, Ok(Record::Started { .. }) | Err(_)) {
                refuse_newer(&path, &line, "/started/format")?;
            }
            match record {
                Ok(record) => ledger.add(record),
                Err(_) if !line.ends_with(b"\n") || line.trim_ascii().is_empty() => {}
                Err(error) => return Err(damaged(&path, number, &error)),
            }
        }
        Ok(ledger)
    }

    /// Each listed bug with the finding to replay.
    pub fn rechecks(&self) -> Result<Vec<Recheck>, FolderError> {
        Ok(self.ledger()?.rechecks())
    }

    /// Writes every format, replacing what an earlier call wrote.
    pub fn write_reports(&self, report: &Report) -> Result<(), FolderError> {
        let outputs = writers::render(report);
        for output in &outputs {
            write_atomically(&self.path.join(&output.name), output.text.as_bytes())?;
        }
        // A bug can merge into another between two calls, and its test goes with it.
        let tests =
            [writers::playwright::FOLDER, writers::maestro::FOLDER].map(|name| fs::read_dir(self.path.join(name)));
        for entry in tests.into_iter().flatten().flatten().flatten() {
            let bug = entry.file_name().to_str().and_then(writers::bug_of);
            if bug.is_some_and(|id| report.bugs.iter().all(|bug| bug.id != id)) {
                fs::remove_file(entry.path()).map_err(failed("remove", &entry.path()))?;
            }
        }
        Ok(())
    }
}

/// Replaces a file so that a reader sees the old content or the new, and never a part.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<(), FolderError> {
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let written = (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(&draft, content))
        .and_then(|()| fs::rename(&draft, path));
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written.map_err(failed("write", path))
}

/// Looks only at the format, since the rest of a newer file need not have today's shape.
fn refuse_newer(path: &Path, json: &[u8], pointer: &str) -> Result<(), FolderError> {
    let value: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    match value.pointer(pointer).and_then(serde_json::Value::as_u64) {
        Some(format) if format > FORMAT.into() => Err(FolderError::Newer { path: path.to_owned(), format }),
        _ => Ok(()),
    }
}

fn damaged(path: &Path, line: usize, error: &serde_json::Error) -> FolderError {
    let problem = error.to_string();
    let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem).to_owned();
    FolderError::Damaged { path: path.to_owned(), line, problem }
}
