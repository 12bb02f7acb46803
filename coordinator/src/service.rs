//! The gRPC face of the coordinator.

use std::sync::Arc;

use futures::{StreamExt, stream};
use throng_proto::coordinator_server::Coordinator;
use throng_proto::*;
use throng_shared::campaign::{APK_PART_BYTES, MAX_APK_PARTS};
use throng_shared::finding::ImageId;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request, Response, Status};
use tracing::Instrument;

use crate::schedule::{Scheduler, check_id};
use crate::watch::{self, ResultStream};

pub struct Service {
    pub scheduler: Arc<Scheduler>,
    pub stopping: CancellationToken,
}

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl Coordinator for Service {
    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<Empty> {
        let parent = request.metadata().get(trace::HEADER).and_then(|value| value.to_str().ok());
        let span = trace::under(parent.unwrap_or_default(), tracing::info_span!("submit"));
        self.scheduler.submit(request.into_inner()).instrument(span).await?;
        Ok(Response::new(Empty {}))
    }

    async fn list(&self, request: Request<ListRequest>) -> Reply<Summaries> {
        Ok(Response::new(Summaries { campaigns: watch::list(&self.scheduler, request.get_ref().ended).await? }))
    }

    async fn get_summary(&self, request: Request<CampaignRef>) -> Reply<Summary> {
        Ok(Response::new(watch::summary(&self.scheduler, check_id(&request.get_ref().campaign)?, true).await?))
    }

    type WatchStream = ResultStream;

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<ResultStream> {
        check_id(&request.get_ref().campaign)?;
        let results = watch::watch(&self.scheduler, request.into_inner()).await?;
        // A stream that this coordinator's stop cuts short must not look whole.
        let stopping = self.stopping.clone();
        let cut = stream::once(async move { stopping.is_cancelled() })
            .filter_map(async |is_cut| is_cut.then(|| Err(Status::unavailable("the coordinator is stopping"))));
        Ok(Response::new(results.take_until(self.stopping.clone().cancelled_owned()).chain(cut).boxed()))
    }

    async fn cancel(&self, request: Request<CampaignRef>) -> Reply<Empty> {
        let campaign = check_id(&request.get_ref().campaign)?;
        match self.scheduler.cancel(campaign).await {
            Err(status) if status.code() == Code::NotFound => {
                watch::summary(&self.scheduler, campaign, false).await.map(drop)?
            }
            cancelled => cancelled?,
        }
        Ok(Response::new(Empty {}))
    }

    async fn get_image(&self, request: Request<ImageRef>) -> Reply<Image> {
        let ImageRef { campaign, id } = request.into_inner();
        let id = ImageId::try_from(id).map_err(Status::invalid_argument)?;
        Ok(Response::new(Image { jpeg: self.scheduler.artifacts.image(check_id(&campaign)?, &id).await?, campaign }))
    }

    async fn put_part(&self, request: Request<Part>) -> Reply<Empty> {
        let Part { campaign, index, content } = request.into_inner();
        if index >= MAX_APK_PARTS || content.len() > APK_PART_BYTES {
            return Err(Status::invalid_argument("an APK has at most 512 parts of 2 MiB"));
        }
        self.scheduler.artifacts.put_part(check_id(&campaign)?, index, content).await?;
        Ok(Response::new(Empty {}))
    }

    async fn get_part(&self, request: Request<Part>) -> Reply<Part> {
        let part = request.into_inner();
        let content = self.scheduler.artifacts.part(check_id(&part.campaign)?, part.index).await?;
        Ok(Response::new(Part { content, ..part }))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Reply<Leases> {
        Ok(Response::new(self.scheduler.lease(request.into_inner()).await?))
    }

    async fn describe(&self, request: Request<CampaignRef>) -> Reply<Description> {
        Ok(Response::new(self.scheduler.describe(check_id(&request.get_ref().campaign)?).await?))
    }

    async fn exchange(&self, request: Request<Batch>) -> Reply<BatchReply> {
        check_id(&request.get_ref().campaign)?;
        Ok(Response::new(self.scheduler.exchange(request.into_inner()).await?))
    }

    async fn put_image(&self, request: Request<Image>) -> Reply<Empty> {
        let Image { campaign, jpeg } = request.into_inner();
        self.scheduler.put_image(check_id(&campaign)?, jpeg).await?;
        Ok(Response::new(Empty {}))
    }
}
