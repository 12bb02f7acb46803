//! The few requests that Throng makes itself and not through a browser.

use std::sync::LazyLock;
use std::time::Duration;

use throng_shared::campaign::Campaign;
use throng_shared::config::Config;
use throng_shared::text::root_cause;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const PROBE_DEADLINE: Duration = Duration::from_secs(10);
const RESET_DEADLINE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("cannot reach {url}: {cause}. Check that the app is running and the address is right")]
    Unreachable { url: String, cause: String },
    #[error("{url} redirects to {origin}, where agents may not go. Test that address, or pass --allow-origin {origin}")]
    Elsewhere { url: String, origin: String },
    #[error("the reset hook {url} answered {status}; correct `reset` in throng.yaml")]
    Reset { url: String, status: u16 },
}

/// It follows no redirect, so the configured headers stay where they were sent.
static CLIENT: LazyLock<reqwest::Result<reqwest::Client>> = LazyLock::new(|| {
    let builder = || {
        reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_DEADLINE)
    };
    // A machine without certificates can still test over plain HTTP.
    builder().build().or_else(|_| builder().tls_certs_only([]).build())
});

/// `config` is given where the URL may have its headers.
pub(crate) async fn send(
    method: &str,
    url: &str,
    config: Option<&Config>,
    deadline: Duration,
) -> Result<reqwest::Response, HttpError> {
    let unreachable = |error: &reqwest::Error| HttpError::Unreachable { url: url.to_owned(), cause: root_cause(error) };
    let mut request =
        CLIENT.as_ref().map_err(unreachable)?.request(method.parse().unwrap_or_default(), url).timeout(deadline);
    for (name, value) in config.iter().flat_map(|config| &config.headers) {
        request = request.header(name, &value.0);
    }
    request.send().await.map_err(|error| unreachable(&error))
}

/// Checks that the target answers, and that it does not send every agent straight to a closed origin.
pub async fn probe(campaign: &Campaign) -> Result<(), HttpError> {
    let (plan, url) = (&campaign.plan, campaign.plan.target.as_str());
    let reply = send("GET", url, Some(&campaign.config), PROBE_DEADLINE).await?;
    let location = reply.headers().get("location").filter(|_| reply.status().is_redirection());
    let Some(next) = location.and_then(|location| plan.target.join(location.to_str().ok()?).ok()) else {
        return Ok(());
    };
    let origin = next.origin().ascii_serialization();
    if next.origin() == plan.target.origin() || plan.allowed_origins.contains(&origin) || plan.signs_in {
        return Ok(());
    }
    Err(HttpError::Elsewhere { url: url.to_owned(), origin })
}

/// Calls the hook that restores the app's data, if there is one.
pub async fn reset_data(target: &url::Url, config: &Config) -> Result<(), HttpError> {
    let Some((hook, Ok(url))) = config.reset.as_ref().map(|hook| (hook, target.join(&hook.url))) else { return Ok(()) };
    let headers = Some(config).filter(|_| url.origin() == target.origin());
    match send(&hook.method, url.as_str(), headers, RESET_DEADLINE).await?.status().as_u16() {
        status @ 400.. => Err(HttpError::Reset { url: hook.url.clone(), status }),
        _ => Ok(()),
    }
}
