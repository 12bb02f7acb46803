//! Follows a campaign into a run folder, and ends with its reports.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use futures::{StreamExt, stream};
use throng_coordinator::report::{Ledger, RunFolder, wording, write_atomically};
use throng_proto::access::Client;
use throng_proto::{Bytes, ImageRef, document};
use throng_shared::campaign::Plan;
use throng_shared::finding::ImageId;
use throng_shared::record::Record;
use tokio_util::sync::CancellationToken;

use crate::commands::summarise;
use crate::follow::{Service, Until};
use crate::progress::Progress;

const IMAGES_AT_ONCE: usize = 8;

pub async fn collect(
    mut service: Service,
    plan: &Plan,
    until: Until,
    mut folder: RunFolder,
    mut progress: Option<Progress>,
    interrupted: &CancellationToken,
) -> anyhow::Result<ExitCode> {
    let (client, images) = (service.client.clone(), folder.images_dir());
    let (mut ledger, mut missing) = (Ledger::default(), BTreeSet::new());
    let keep = async |documents: &[Bytes]| {
        let records = documents.iter().map(|document| document::decode(document));
        let records: Vec<Record> = records.collect::<Result<_, _>>()?;
        let named = records.iter().flat_map(Record::images).cloned().collect();
        missing.extend(fetch_images(&client, &plan.id, named, &images).await?);
        for (document, record) in documents.iter().zip(records) {
            folder.append(document)?;
            progress.iter().for_each(|progress| progress.note(&record));
            ledger.add(record);
        }
        folder.flush()?;
        progress.iter_mut().for_each(|progress| progress.update(&ledger));
        Ok(())
    };
    let followed = service.follow(plan, until, interrupted, keep).await;
    drop(progress);
    // A screenshot comes after its record if the artifact store was full for a while.
    if followed.is_ok() {
        missing = fetch_images(&client, &plan.id, missing, &images).await?;
    }
    let is_remote = service.local.is_none();
    drop(service);
    if !missing.is_empty() {
        let count = wording::count(missing.len(), "screenshot");
        eprintln!("warning: the report lacks {count} that the coordinator could not store or deliver");
    }
    match followed {
        Err(error) if ledger.plan().is_none() => return Err(error),
        Err(error) if is_remote => {
            eprintln!("error: {error:#}\nIf the campaign goes on, `throng campaigns watch {}` gets all of it.", plan.id)
        }
        Err(error) => eprintln!("error: {error:#}"),
        Ok(()) => {}
    }
    let report = ledger.report(folder.gate());
    folder.write_reports(&report).with_context(|| {
        format!("the results are kept; run `throng report {}` once that is put right", folder.path().display())
    })?;
    Ok(summarise(&report, folder.path()))
}

/// Gives those that could not be had.
async fn fetch_images(
    client: &Client,
    campaign: &str,
    mut ids: BTreeSet<ImageId>,
    folder: &Path,
) -> anyhow::Result<BTreeSet<ImageId>> {
    ids.retain(|id| !folder.join(id.as_str()).exists());
    let fetch = async |id: ImageId| {
        let image = ImageRef { campaign: campaign.to_owned(), id: id.as_str().to_owned() };
        (client.clone().get_image(image).await, id)
    };
    let mut fetched = stream::iter(ids.clone()).map(fetch).buffer_unordered(IMAGES_AT_ONCE);
    while let Some((image, id)) = fetched.next().await {
        match image {
            Ok(image) => write_atomically(&folder.join(id.as_str()), &image.get_ref().jpeg)?,
            Err(status) if status.code() == tonic::Code::NotFound => continue,
            // The rest would take as long to fail.
            Err(_) => break,
        }
        ids.remove(&id);
    }
    Ok(ids)
}
