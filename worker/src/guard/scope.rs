//! Which requests may leave the browser.

use std::sync::Arc;

use throng_shared::campaign::Campaign;
use throng_shared::config::{Config, Glob, RuleKind};
use throng_shared::key::Key;
use throng_shared::record::{Blocked, Notice, Record};
use throng_shared::{pattern, route};
use url::Url;

use crate::driver::is_read;
use crate::outbox::Outbox;

pub struct Scope {
    pub campaign: String,
    pub config: Config,
    target: Url,
    /// The target's origin first, then the allowed ones.
    open: Vec<String>,
    sign_in: Vec<String>,
    /// The target and the further start pages, as steps name them.
    pub starts: Vec<String>,
    outbox: Arc<Outbox>,
}

pub struct Request<'a> {
    pub url: &'a str,
    pub method: &'a str,
    /// Whether it would replace the page in a tab.
    pub navigates: bool,
    pub is_asset: bool,
    pub is_signing_in: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Passage {
    /// It goes with the campaign's headers.
    Trusted,
    Plain,
    Blocked,
}

impl Scope {
    pub fn new(campaign: &Campaign, outbox: Arc<Outbox>) -> Self {
        let (plan, config) = (&campaign.plan, campaign.config.clone());
        let origin_of = |url: &str| {
            plan.target.join(url).ok().map(|url| match url.is_special() {
                true => url.origin().ascii_serialization(),
                false => route::origin(url.as_str()).to_owned(),
            })
        };
        let open =
            std::iter::once("").chain(plan.allowed_origins.iter().map(String::as_str)).filter_map(origin_of).collect();
        let sign_in = (config.login.iter())
            .flat_map(|login| login.origins.iter().chain(&login.url))
            .filter_map(|url| origin_of(url))
            .collect();
        let mut scope = Self {
            campaign: plan.id.clone(),
            config,
            target: plan.target.clone(),
            open,
            sign_in,
            starts: Vec::new(),
            outbox,
        };
        let starts = std::iter::once(plan.target.as_str()).chain(scope.config.start_urls.iter().map(String::as_str));
        scope.starts = starts.map(|url| scope.portable(&scope.absolute(url)).to_owned()).collect();
        scope
    }

    pub fn absolute(&self, url: &str) -> String {
        // Joining would read a path that starts with two slashes as a host.
        match url.starts_with('/') {
            true => format!("{}{url}", self.open[0]),
            false => self.target.join(url).map_or_else(|_| url.to_owned(), String::from),
        }
    }

    /// The URL as a trail keeps it: without the target's origin, so that it replays on another copy of the app.
    pub fn portable<'a>(&self, url: &'a str) -> &'a str {
        if route::origin(url) == self.open[0] { route::local_part(url) } else { url }
    }

    pub fn is_open(&self, url: &str) -> bool {
        self.open.iter().any(|origin| origin == route::origin(url))
    }

    /// Whether credentials may go there.
    pub fn is_trusted(&self, url: &str) -> bool {
        self.sign_in.iter().chain(&self.open[..1]).any(|origin| origin == route::origin(url))
    }

    /// Whether a script or a server at this URL is the app's: on an open origin, or under the target's domain.
    pub fn is_first_party(&self, url: &str) -> bool {
        let site = |url: &Url| {
            url.domain()
                .filter(|domain| domain.contains('.'))
                .map(|domain| domain.rsplit('.').take(2).collect::<String>())
        };
        self.is_open(url)
            || site(&self.target).is_some_and(|ours| Url::parse(url).is_ok_and(|url| site(&url) == Some(ours)))
    }

    pub fn open_origins(&self) -> impl Iterator<Item = &String> {
        self.open.iter().chain(&self.sign_in)
    }

    /// As `host:port`.
    pub fn open_hosts(&self) -> impl Iterator<Item = String> {
        let urls = self.open_origins().filter_map(|origin| Url::parse(origin).ok());
        urls.filter_map(|url| Some(format!("{}:{}", url.host()?, url.port_or_known_default()?)))
    }

    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.config.headers.iter().map(|(name, value)| (name.as_str(), value.0.as_str()))
    }

    pub fn passage(&self, request: &Request<'_>) -> Passage {
        let url = request.url;
        let allowed = if self.is_trusted(url) { Passage::Trusted } else { Passage::Plain };
        if !url.starts_with("http") || request.is_signing_in && (self.is_open(url) || allowed == Passage::Trusted) {
            return allowed;
        }
        // A sign-in origin stays reachable for scripts, which refresh tokens there.
        if self.is_open(url) || allowed == Passage::Trusted && !request.navigates {
            let ends_session = request.method == "DELETE"
                && pattern!(r"(?i)/(sessions?|auth|login|token)(/current|/me)?/?(\?|$)").is_match(url);
            let is_refused = ends_session || !request.is_asset && self.objection(url, request.navigates).is_some();
            return if is_refused { Passage::Blocked } else { allowed };
        }
        if !request.navigates && is_read(request.method) && !signs_out(url) {
            return Passage::Plain;
        }
        if allowed == Passage::Plain {
            self.note_blocked(
                route::origin(url),
                if is_read(request.method) { Blocked::Navigation } else { Blocked::Write },
            );
        }
        Passage::Blocked
    }

    /// Why agents may not request a URL of an open origin.
    pub fn objection(&self, url: &str, navigates: bool) -> Option<&'static str> {
        let is_start = || self.starts.iter().any(|start| start == self.portable(url));
        let include = &self.config.include.urls;
        if signs_out(url) {
            Some("it signs out")
        } else if self.matches(RuleKind::ExcludeUrl, &self.config.exclude.urls, |glob| glob.matches_url(url)) {
            Some("throng.yaml excludes its URL")
        } else if navigates
            && !include.is_empty()
            && !self.matches(RuleKind::IncludeUrl, include, |glob| glob.matches_url(url))
            && !is_start()
        {
            Some("throng.yaml does not include its URL")
        } else {
            None
        }
    }

    /// Whether any of the rules holds. Each that does is noted, so that the report can name the idle ones.
    pub fn matches<'a>(
        &self,
        kind: RuleKind,
        rules: impl IntoIterator<Item = &'a Glob>,
        holds: impl Fn(&Glob) -> bool,
    ) -> bool {
        let matched = rules.into_iter().filter(|glob| holds(glob)).map(|glob| kind.name(glob));
        matched
            .map(|name| self.outbox.record_once(Key::of(&name), || Record::Notice(Notice::RuleMatched(name))))
            .count()
            > 0
    }

    pub fn note_blocked(&self, origin: &str, what: Blocked) {
        let notice = || Record::Notice(Notice::Blocked { origin: origin.to_owned(), what });
        self.outbox.record_once(Key::of(origin).with(Key(what as u64)), notice);
    }
}

fn signs_out(url: &str) -> bool {
    pattern!(r"(?i-u)[/=_.#-]((log|sign)[-_]?(out|off)|end[-_]?session|abmelden|deconnexion)([/?&#.;]|$)")
        .is_match(route::local_part(url))
}
