//! What a campaign tests: a web app, an installed Android app, or an APK.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use throng_proto::Part;
use throng_shared::campaign::{APK_PART_BYTES, MAX_APK_PARTS, Plan};
use throng_worker::android::{is_package, package_of};
use tokio::io::AsyncReadExt;
use url::Url;

use crate::follow::Service;

#[derive(Clone)]
pub struct Target {
    pub url: Url,
    apk: Option<PathBuf>,
}

impl From<Url> for Target {
    fn from(url: Url) -> Self {
        Self { url, apk: None }
    }
}

impl Target {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        if let Some(package) = text.strip_prefix("android:") {
            return android(package.trim_matches('/')).map(Self::from);
        }
        if text.contains("://") || !text.to_lowercase().ends_with(".apk") {
            return web_address(text).map(Self::from);
        }
        let size = std::fs::metadata(text).context("cannot read this APK")?.len();
        ensure!(size <= u64::from(MAX_APK_PARTS) * APK_PART_BYTES as u64, "an APK may have at most 1 GiB");
        Ok(Self { url: android(&package_of(Path::new(text))?)?, apk: Some(text.into()) })
    }

    pub fn is_apk(&self) -> bool {
        self.apk.is_some()
    }

    /// Hands the APK, if there is one, to the coordinator, from which workers fetch it.
    pub async fn upload(&self, service: &Service, plan: &mut Plan) -> anyhow::Result<()> {
        let Some(path) = &self.apk else { return Ok(()) };
        let unreadable = || format!("cannot read {}", path.display());
        let mut file = tokio::fs::File::open(path).await.with_context(unreadable)?;
        loop {
            let mut content = Vec::new();
            if (&mut file).take(APK_PART_BYTES as u64).read_to_end(&mut content).await.with_context(unreadable)? == 0 {
                return Ok(());
            }
            let part = Part { campaign: plan.id.clone(), index: plan.setting.apk_parts, content: content.into() };
            service.call(async |client| client.put_part(part.clone()).await).await?;
            plan.setting.apk_parts += 1;
        }
    }
}

fn android(package: &str) -> anyhow::Result<Url> {
    ensure!(is_package(package), "write an Android app like android:com.example.app");
    Ok(format!("android://{package}/").parse()?)
}

pub fn web_address(text: &str) -> anyhow::Result<Url> {
    let is_bare = !text.contains("://");
    let mut url = Url::parse(&if is_bare { format!("http://{}", text.trim()) } else { text.to_owned() })
        .context("write it like http://localhost:3000/")?;
    ensure!(matches!(url.scheme(), "http" | "https"), "it must start with http:// or https://");
    if is_bare
        && url.port().is_none()
        && url.domain().is_some_and(|domain| domain.contains('.') && !domain.ends_with(".localhost"))
    {
        url.set_scheme("https").ok();
    }
    Ok(url)
}
