//! Campaigns as clients read them: from the store while it has them, and then from the archive.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future, stream};
use throng_proto::{Bytes, MAX_DOCUMENT_BYTES, MAX_MESSAGE_BYTES, Phase, Results, Summary, WatchRequest, document};
use throng_shared::record::Record;
use tonic::{Code, Status};

use crate::schedule::Scheduler;
use crate::store::{Store, StoreError};

const INTERVAL: Duration = Duration::from_millis(80);
const MOST_LISTED: usize = 500;

pub type ResultStream = BoxStream<'static, Result<Results, Status>>;

pub async fn watch(scheduler: &Scheduler, request: WatchRequest) -> Result<ResultStream, Status> {
    let WatchRequest { campaign, cursor, so_far } = request;
    let state = match scheduler.store.campaign(&campaign).await {
        Err(StoreError::UnknownCampaign(_)) => return from_archive(scheduler, &campaign, cursor).await,
        state => state?,
    };
    let (store, end) = (Arc::clone(&scheduler.store), if so_far { state.results } else { u64::MAX });
    let pages = stream::try_unfold(cursor, move |cursor| {
        let (store, campaign) = (Arc::clone(&store), campaign.clone());
        async move {
            let records = if cursor < end { next_records(&*store, &campaign, cursor).await? } else { Vec::new() };
            let cursor = cursor + records.len() as u64;
            Ok((!records.is_empty()).then_some((Results { records, cursor }, cursor)))
        }
    });
    Ok(pages.boxed())
}

/// Waits for the next records. There are none once the campaign has ended and all were read.
async fn next_records(store: &dyn Store, campaign: &str, cursor: u64) -> Result<Vec<Bytes>, Status> {
    loop {
        let state = match store.campaign(campaign).await {
            Err(StoreError::UnknownCampaign(_)) => return Err(Status::aborted("the campaign has left the store")),
            state => state?,
        };
        if state.results <= cursor && !state.is_open {
            return Ok(Vec::new());
        }
        if state.results > cursor {
            let records = store.results(campaign, cursor).await?;
            if !records.is_empty() {
                return Ok(records);
            }
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn archived(scheduler: &Scheduler, campaign: &str) -> Result<BoxStream<'static, Result<Bytes, Status>>, Status> {
    scheduler.artifacts.records(campaign).await.map_err(|status| match status.code() {
        Code::NotFound => StoreError::UnknownCampaign(campaign.to_owned()).into(),
        _ => status,
    })
}

async fn from_archive(scheduler: &Scheduler, campaign: &str, cursor: u64) -> Result<ResultStream, Status> {
    let numbered = archived(scheduler, campaign).await?.zip(stream::iter(1..));
    let unread = numbered.filter(move |(record, number)| future::ready(*number > cursor || record.is_err()));
    // So few records always fit in a message.
    let pages = unread.ready_chunks(MAX_MESSAGE_BYTES / MAX_DOCUMENT_BYTES - 1).map(|page| {
        let cursor = page.last().map_or(0, |(_, number)| *number);
        Ok(Results { records: page.into_iter().map(|(record, _)| record).collect::<Result<_, _>>()?, cursor })
    });
    Ok(pages.boxed())
}

pub async fn summary(scheduler: &Scheduler, campaign: &str, with_gate: bool) -> Result<Summary, Status> {
    let (plan, phase, gate) = match scheduler.store.campaign(campaign).await {
        Err(StoreError::UnknownCampaign(_)) => {
            let first = archived(scheduler, campaign).await?.try_next().await?.unwrap_or_default();
            let Record::Started { plan, .. } = document::decode(&first)? else {
                return Err(Status::data_loss(format!("the archive of campaign {campaign} lacks its beginning")));
            };
            let gate = if with_gate { scheduler.artifacts.gate(campaign).await? } else { Bytes::new() };
            (*plan, Phase::Ended, gate)
        }
        state => {
            let (state, terms) = (state?, scheduler.terms(campaign).await?);
            let phase = match (state.is_open, state.elapsed) {
                (true, None) => Phase::Waiting,
                (true, Some(_)) => Phase::Running,
                (false, _) => Phase::Ended,
            };
            (terms.plan, phase, if with_gate { document::encode(&terms.gate) } else { Bytes::new() })
        }
    };
    Ok(Summary { plan: document::encode(&plan), phase: phase.into(), gate })
}

/// The campaigns in the store, and the `ended` newest of the archive. An id starts with its time.
pub async fn list(scheduler: &Scheduler, ended: u32) -> Result<Vec<Summary>, Status> {
    let mut ids: BTreeSet<String> = scheduler.store.campaigns().await?.into_iter().collect();
    if ended > 0 {
        let mut others = scheduler.artifacts.campaigns().await?;
        others.retain(|id| !ids.contains(id));
        others.sort();
        ids.extend(others.into_iter().rev().take(MOST_LISTED.min(ended as usize)));
    }
    let summaries = stream::iter(ids.into_iter().rev()).map(|id| async move {
        match summary(scheduler, &id, false).await {
            Err(status) if matches!(status.code(), Code::NotFound | Code::InvalidArgument) => Ok(None),
            summary => summary.map(Some),
        }
    });
    Ok(summaries.buffered(32).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
}
