//! The run folder: the records as they arrive, the gate that judges them, and the reports written from both.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use throng_proto::MAX_MESSAGE_BYTES;
use throng_shared::campaign::{MAX_AGENTS, Recheck};
use throng_shared::model::ModelRecord;
use throng_shared::record::{FORMAT, Record};
use throng_shared::report::Report;
use throng_shared::text::clip;

use super::gate::Gate;
use super::ledger::Ledger;
use super::{wording, writers};

const RECORDS: &str = "records.jsonl";
const GATE: &str = "gate.json";
const IMAGES: &str = "screenshots";
/// A record and a gate have each travelled in one message.
const MAX_BYTES: u64 = MAX_MESSAGE_BYTES as u64;
const MAX_COUNT: u64 = 1 << 40;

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
    #[error("could not {action} {path} ({cause}); {}", advice(.cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "there is no room for it, so free some disk space"
        }
        _ => "check the path and its permissions",
    }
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
        let images = || fs::create_dir(path.join(IMAGES)).map_err(failed("write to", path));
        // A folder that is left half made could be neither read nor used again.
        write_atomically(&path.join(GATE), &stored).and_then(|()| images()).inspect_err(|_| {
            [GATE, RECORDS].iter().for_each(|name| drop(fs::remove_file(path.join(name))));
        })?;
        Ok(Self { path: path.to_owned(), gate: gate.clone(), records: Some(BufWriter::new(records)) })
    }

    /// Opens an earlier run for reading.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FolderError> {
        let path = path.as_ref();
        let file = path.join(GATE);
        if !file.is_file() || !path.join(RECORDS).is_file() {
            return Err(FolderError::NotARun(path.to_owned()));
        }
        let mut json = Vec::new();
        File::open(&file)
            .and_then(|gate| gate.take(MAX_BYTES + 1).read_to_end(&mut json))
            .map_err(failed("read", &file))?;
        refuse_large(&file, 1, &json)?;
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
            if reader.by_ref().take(MAX_BYTES + 1).read_until(b'\n', &mut line).map_err(failed("read", &path))? == 0 {
                break;
            }
            refuse_large(&path, number, &line)?;
            let record = serde_json::from_slice(&line);
            if matches!(record, Ok(Record::Started { .. }) | Err(_)) {
                refuse_newer(&path, &line, "/started/format")?;
            }
            match record {
                Ok(record) if is_possible(&record) => ledger.add(record),
                Ok(_) => return Err(damaged(&path, number, &"it holds a number that no run can reach")),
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

fn refuse_large(path: &Path, line: usize, json: &[u8]) -> Result<(), FolderError> {
    match json.len() as u64 > MAX_BYTES {
        true => Err(damaged(path, line, &format!("it is longer than {} MiB", MAX_BYTES >> 20))),
        false => Ok(()),
    }
}

/// The report lists every agent of a plan and adds up counts, so it must be able to hold them.
fn is_possible(record: &Record) -> bool {
    let are_small = |counts: serde_json::Value| {
        counts.as_object().into_iter().flatten().all(|(_, count)| count.as_u64() < Some(MAX_COUNT))
    };
    match record {
        Record::Started { plan, .. } => plan.agents <= MAX_AGENTS,
        Record::Progress(progress) => are_small(serde_json::json!(progress.tally)),
        Record::Model(ModelRecord::Call(call)) => are_small(serde_json::json!(call.usage)),
        _ => true,
    }
}

fn damaged(path: &Path, line: usize, error: &impl ToString) -> FolderError {
    let problem = error.to_string();
    let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem);
    FolderError::Damaged { path: path.to_owned(), line, problem: wording::one_line(&clip(problem, 150)) }
}
