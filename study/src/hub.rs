//! Fetches all-MiniLM-L6-v2 from a model hub, once.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use throng_coordinator::report::{FolderError, write_atomically};

pub const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub(crate) const NETWORK: &str = "onnx/model.onnx";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
/// Each file with its size and SHA-256. Every study then measures with the same model, whichever hub served it.
const FILES: [(&str, usize, &str); 2] = [
    (TOKENIZER, 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    (NETWORK, 90_387_606, "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"),
];
const CONNECT_DEADLINE: Duration = Duration::from_secs(15);
/// A hub that is itself a cache may have to fetch the file first.
const SILENCE_DEADLINE: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error(
        "cannot fetch the embedding model's {file} from {host}: {cause}. Set HF_ENDPOINT to another hub, or give a folder with --embedder"
    )]
    Fetch { file: &'static str, host: String, cause: String },
    #[error("HF_ENDPOINT is not a URL; write it like {DEFAULT_ENDPOINT}")]
    Endpoint,
    #[error(transparent)]
    Store(#[from] FolderError),
}

/// The model's folder within `cache`. `announce` is told each file that has to be fetched, and its size.
pub async fn fetch(endpoint: &str, cache: &Path, announce: impl Fn(&str, usize)) -> Result<PathBuf, HubError> {
    let folder = cache.join(REPOSITORY);
    for (file, size, digest) in FILES {
        let path = folder.join(file);
        if path.metadata().is_ok_and(|stored| stored.len() == size as u64) {
            continue;
        }
        let url = format!("{}/{REPOSITORY}/resolve/main/{file}", endpoint.trim_end_matches('/'));
        let url = reqwest::Url::parse(&url).ok().filter(reqwest::Url::has_host).ok_or(HubError::Endpoint)?;
        // The address may hold a password, so errors name only its origin.
        let host = url.origin().ascii_serialization();
        let failed = |cause| HubError::Fetch { file, host: host.clone(), cause };
        announce(file, size);
        let content = download(url, size).await.map_err(|error| failed(root_cause(&error.without_url())))?;
        if Sha256::digest(&content).iter().map(|byte| format!("{byte:02x}")).collect::<String>() != digest {
            return Err(failed("it is not the published file".to_owned()));
        }
        write_atomically(&path, &content)?;
    }
    Ok(folder)
}

/// Stops reading once there is more than `size`.
async fn download(url: reqwest::Url, size: usize) -> reqwest::Result<Vec<u8>> {
    let client = reqwest::Client::builder().connect_timeout(CONNECT_DEADLINE).read_timeout(SILENCE_DEADLINE).build()?;
    let (mut reply, mut content) = (client.get(url).send().await?.error_for_status()?, Vec::with_capacity(size));
    while content.len() <= size
        && let Some(chunk) = reply.chunk().await?
    {
        content.extend_from_slice(&chunk);
    }
    Ok(content)
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
