//! Fetches a campaign's APK from the coordinator.

use backon::Retryable;
use tempfile::TempPath;
use throng_proto::access::Client;
use throng_proto::{Part, retry};
use throng_shared::campaign::Plan;
use tokio::io::AsyncWriteExt;

use crate::driver::{DriverError, Result};

const RETRIES: usize = 30;

pub async fn fetch(client: &Client, plan: &Plan) -> Result<TempPath> {
    let failed = |why: String| DriverError::Launch(format!("the APK did not reach this worker: {why}"));
    let unwritable = |error: std::io::Error| failed(error.to_string());
    let (file, path) =
        tempfile::Builder::new().prefix("throng-").suffix(".apk").tempfile().map_err(unwritable)?.into_parts();
    let mut file = tokio::fs::File::from_std(file);
    for index in 0..plan.setting.apk_parts {
        let get = || {
            let (mut client, part) = (client.clone(), Part { campaign: plan.id.clone(), index, ..Part::default() });
            async move { client.get_part(part).await }
        };
        let part = get.retry(retry::pauses().take(RETRIES)).when(retry::is_transient).await;
        let content = part.map_err(|status| failed(retry::explain(&status)))?.into_inner().content;
        file.write_all(&content).await.map_err(unwritable)?;
    }
    file.flush().await.map_err(unwritable)?;
    Ok(path)
}
