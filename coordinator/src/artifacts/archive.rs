//! Ended campaigns in the artifact store, each as a run folder that `throng report` can read.

use std::collections::HashSet;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future, stream};
use object_store::ObjectStoreExt;
use object_store::buffered::{BufReader, BufWriter};
use object_store::path::Path;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use throng_proto::{Bytes, document};
use throng_shared::record::{FORMAT, Record};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tonic::Status;

use super::{Artifacts, IMAGES, failed, promptly};
use crate::store::Store;

/// Written last, so a campaign that has it is whole.
const RECORDS: &str = "records.jsonl";
const GATE: &str = "gate.json";

#[derive(Serialize, Deserialize)]
struct GateFile<'a> {
    format: u32,
    #[serde(borrow)]
    gate: &'a RawValue,
}

fn broken(error: std::io::Error) -> Status {
    Status::resource_exhausted(format!("the artifact store failed: {error}"))
}

impl Artifacts {
    /// Writes the run folder of a closed campaign with so many `results`, and removes the screenshots that no record
    /// needs. Gives the number of screenshots that are missing.
    pub(crate) async fn archive(
        &self,
        store: &dyn Store,
        campaign: &str,
        results: u64,
        gate: &RawValue,
    ) -> Result<usize, Status> {
        let gate = document::encode(&GateFile { format: FORMAT, gate });
        promptly(self.objects.put(&Path::from_iter([campaign, GATE]), gate.into())).await?;

        let mut file = BufWriter::new(self.objects.clone(), Path::from_iter([campaign, RECORDS]));
        let mut needed = match copy_results(store, campaign, results, &mut file).await {
            Ok(images) => images,
            Err(status) => {
                file.abort().await.ok();
                return Err(status);
            }
        };
        file.shutdown().await.map_err(broken)?;

        let stored: Vec<_> =
            self.objects.list(Some(&Path::from_iter([campaign, IMAGES]))).try_collect().await.map_err(failed)?;
        let paths = stored.into_iter().map(|image| image.location);
        let spare: Vec<_> = paths.filter(|path| !needed.remove(path.filename().unwrap_or_default())).map(Ok).collect();
        // Another coordinator may be removing them too.
        self.objects.delete_stream(stream::iter(spare).boxed()).for_each(|_| future::ready(())).await;
        Ok(needed.len())
    }

    /// The records of an archived campaign, in the order that they had in the store.
    pub(crate) async fn records(&self, campaign: &str) -> Result<BoxStream<'static, Result<Bytes, Status>>, Status> {
        let file = promptly(self.objects.head(&Path::from_iter([campaign, RECORDS]))).await?;
        let lines = BufReader::with_capacity(self.objects.clone(), &file, 256 << 10).split(b'\n');
        let records = stream::try_unfold(lines, async |mut lines| {
            Ok(lines.next_segment().await.map_err(broken)?.map(|line| (line.into(), lines)))
        });
        Ok(records.boxed())
    }

    pub(crate) async fn gate(&self, campaign: &str) -> Result<Bytes, Status> {
        let file = self.read(Path::from_iter([campaign, GATE])).await?;
        let parsed: GateFile = serde_json::from_slice(&file).map_err(|error| Status::data_loss(error.to_string()))?;
        Ok(file.slice_ref(parsed.gate.get().as_bytes()))
    }

    /// The campaigns that have anything here.
    pub(crate) async fn campaigns(&self) -> Result<Vec<String>, Status> {
        let folders = promptly(self.objects.list_with_delimiter(None)).await?.common_prefixes;
        Ok(folders.iter().filter_map(|folder| folder.filename().map(str::to_owned)).collect())
    }
}

/// Gives the names of the screenshots that the records refer to.
async fn copy_results(
    store: &dyn Store,
    campaign: &str,
    results: u64,
    file: &mut BufWriter,
) -> Result<HashSet<String>, Status> {
    let (mut cursor, mut images) = (0, HashSet::new());
    while cursor < results {
        let page = store.results(campaign, cursor).await?;
        if page.is_empty() {
            return Err(Status::not_found("the campaign has expired meanwhile"));
        }
        cursor += page.len() as u64;
        let mut lines = Vec::new();
        for record in page {
            images.extend(document::decode::<Record>(&record)?.images().iter().map(|id| id.as_str().to_owned()));
            lines.extend_from_slice(&record);
            lines.push(b'\n');
        }
        file.put(lines.into()).await.map_err(failed)?;
    }
    Ok(images)
}
