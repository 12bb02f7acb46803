//! Gets u2.jar, the on-device server of uiautomator2, from its makers' wheel.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

/// Names the jar or the wheel, for machines with no network. `off` does without the server.
const SETTING: &str = "THRONG_U2_JAR";
const VERSION: &str = "3.7.1";
const WHEEL: &str = "https://files.pythonhosted.org/packages/25/da/0855f5a80cb43a1b83085df91c4b82078f6dfefe3e4bf24be8b0372f7a24/uiautomator2-3.7.1-py3-none-any.whl";
const SHA256: &str = "87c8ac9505970d42aa5922baa90114808fda6f47f9e5fbd4caa0f621c2c8d30d";
const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_secs(30);
const MAX_BYTES: u64 = 16 << 20;

/// The jar, which a process looks for once.
pub async fn get() -> Option<Arc<[u8]>> {
    static JAR: OnceCell<Option<Arc<[u8]>>> = OnceCell::const_new();
    let find = async || {
        let found = match std::env::var_os(SETTING).filter(|value| !value.is_empty()) {
            Some(value) if value == "off" => return None,
            Some(path) => read(path.as_ref()),
            None => fetch(WHEEL, dirs::cache_dir().map(|cache| cache.join(format!("throng/u2-{VERSION}.jar")))).await,
        };
        let advice = format!("run `pip download --no-deps uiautomator2=={VERSION}`, and name the wheel in {SETTING}");
        found
            .map_err(|why| tracing::warn!("steps on Android will be slow without u2.jar: {why}; {advice}"))
            .ok()
            .map(Arc::from)
    };
    JAR.get_or_init(find).await.clone()
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())
        .and_then(|_| checked(bytes))
        .map_err(|why| format!("{}: {why}", path.display()))
}

async fn fetch(url: &str, cache: Option<PathBuf>) -> Result<Vec<u8>, String> {
    if let Some(Ok(jar)) = cache.as_deref().map(read) {
        return Ok(jar);
    }
    let download = async {
        let client = reqwest::Client::builder().connect_timeout(CONNECT_DEADLINE).timeout(DEADLINE).build()?;
        client.get(url).send().await?.error_for_status()?.bytes().await
    };
    let jar =
        checked(download.await.map_err(|error| format!("its download failed ({})", error.without_url()))?.into())?;
    if let Some((cache, folder)) = cache.as_ref().and_then(|cache| Some((cache, cache.parent()?))) {
        // A copy that is cut short fails its check, and is fetched again.
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(cache, &jar)).ok();
    }
    Ok(jar)
}

/// The pinned jar, from itself or from a wheel.
fn checked(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let unpacked = zip::ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|mut wheel| {
        let mut jar = Vec::new();
        wheel.by_name("uiautomator2/assets/u2.jar").ok()?.take(MAX_BYTES).read_to_end(&mut jar).ok().map(|_| jar)
    });
    let jar = unpacked.unwrap_or(bytes);
    let is_pinned = format!("{:x}", Sha256::digest(&jar)) == SHA256;
    is_pinned.then_some(jar).ok_or_else(|| format!("its checksum is not that of version {VERSION}"))
}

#[tokio::test]
async fn a_download_with_another_checksum_is_neither_used_nor_kept() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(async || "another jar")).await });
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("u2.jar");
    assert!(fetch(&url, Some(cache.clone())).await.unwrap_err().contains("checksum"));
    assert!(!cache.exists());
}
