//! The artifact store: a folder or a bucket with a run folder for each campaign.

mod archive;

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};
use throng_proto::Bytes;
use throng_shared::finding::ImageId;
use tonic::Status;

/// Shorter than a caller's deadline, so that a slow store is told from a lost coordinator.
const DEADLINE: Duration = Duration::from_secs(4);
/// A store that has just started may take a while over its first write.
const FIRST_DEADLINE: Duration = Duration::from_secs(30);
const IMAGES: &str = "screenshots";
const NAME_FILE: &str = "throng-artifacts.id";

#[derive(Debug, thiserror::Error)]
#[error("cannot keep artifacts in {0} ({1}); give --artifacts a folder or s3://BUCKET/PREFIX that can be written")]
pub struct Unusable(String, String);

#[derive(Clone)]
pub struct Artifacts {
    objects: Arc<dyn ObjectStore>,
    location: Arc<str>,
}

fn failed(error: object_store::Error) -> Status {
    match error {
        object_store::Error::NotFound { .. } => Status::not_found("the artifact store has no such bucket or file"),
        other => Status::resource_exhausted(format!("the artifact store failed: {other}")),
    }
}

async fn promptly<T>(call: impl Future<Output = object_store::Result<T>>) -> Result<T, Status> {
    within(DEADLINE, call).await
}

async fn within<T>(deadline: Duration, call: impl Future<Output = object_store::Result<T>>) -> Result<T, Status> {
    let answer = tokio::time::timeout(deadline, call).await;
    answer.map_err(|_| Status::resource_exhausted("the artifact store did not answer"))?.map_err(failed)
}

impl Artifacts {
    /// A folder or `s3://BUCKET/PREFIX`, for keeps. S3 is set up by the usual `AWS_*` variables.
    pub fn open(location: &str) -> Result<Self, Unusable> {
        let unusable = |cause: String| Unusable(location.to_owned(), cause);
        let (bucket, prefix) = match location.split_once("://") {
            None => return Self::folder(location.as_ref(), true),
            Some(("s3", rest)) => rest.split_once('/').unwrap_or((rest, "")),
            Some((scheme, _)) => return Err(unusable(format!("{scheme}:// is not supported"))),
        };
        let bucket = AmazonS3Builder::from_env().with_bucket_name(bucket).build();
        let objects = PrefixStore::new(bucket.map_err(|error| unusable(error.to_string()))?, prefix);
        Ok(Self { objects: Arc::new(objects), location: location.into() })
    }

    /// A folder that need not outlast this process.
    pub fn scratch(path: &std::path::Path) -> Result<Self, Unusable> {
        Self::folder(path, false)
    }

    fn folder(path: &std::path::Path, is_durable: bool) -> Result<Self, Unusable> {
        let location = path.display().to_string();
        let unusable = |cause: String| Unusable(location.clone(), cause);
        std::fs::create_dir_all(path).map_err(|error| unusable(error.to_string()))?;
        let folder = LocalFileSystem::new_with_prefix(path).map_err(|error| unusable(error.to_string()))?;
        Ok(Self { objects: Arc::new(folder.with_fsync(is_durable)), location: location.into() })
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    /// A random name that the store keeps, by which coordinators tell that they share it, whatever path leads there.
    pub(crate) async fn name(&self) -> Result<String, Unusable> {
        let (path, fresh) = (Path::from(NAME_FILE), format!("{:032x}", rand::random::<u128>()));
        let name = within(FIRST_DEADLINE, async {
            if self.objects.head(&path).await.is_err() {
                match self.objects.put_opts(&path, fresh.into(), PutMode::Create.into()).await {
                    Ok(_) | Err(object_store::Error::AlreadyExists { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            self.objects.get(&path).await?.bytes().await
        });
        let name = name.await.map_err(|status| Unusable(self.location.to_string(), status.message().to_owned()))?;
        Ok(String::from_utf8_lossy(&name).into_owned())
    }

    async fn read(&self, path: Path) -> Result<Bytes, Status> {
        promptly(async { self.objects.get(&path).await?.bytes().await }).await
    }

    pub async fn image(&self, campaign: &str, id: &ImageId) -> Result<Bytes, Status> {
        self.read(Path::from_iter([campaign, IMAGES, id.as_str()])).await
    }

    pub(crate) async fn put_image(&self, campaign: &str, jpeg: Bytes) -> Result<(), Status> {
        let path = Path::from_iter([campaign, IMAGES, ImageId::of(&jpeg).as_str()]);
        promptly(self.objects.put(&path, jpeg.into())).await.map(drop)
    }

    pub(crate) async fn part(&self, campaign: &str, index: u32) -> Result<Bytes, Status> {
        self.read(part_path(campaign, index)).await
    }

    pub(crate) async fn put_part(&self, campaign: &str, index: u32, content: Bytes) -> Result<(), Status> {
        promptly(self.objects.put(&part_path(campaign, index), content.into())).await.map(drop)
    }

    /// An APK is of no use once its campaign has ended. Another coordinator may have deleted it already.
    pub(crate) async fn delete_parts(&self, campaign: &str, count: u32) {
        for index in 0..count {
            promptly(self.objects.delete(&part_path(campaign, index))).await.ok();
        }
    }
}

fn part_path(campaign: &str, index: u32) -> Path {
    Path::from_iter([campaign, &format!("apk-part-{index}")])
}
