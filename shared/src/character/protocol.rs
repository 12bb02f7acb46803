//! The critical-bug protocol: which bugs stop the crowd.

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::finding::{Finding, Kind};
use crate::{pattern, route};

/// The names are in lower case, with `-` between their words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protocol {
    pub stop_on: Vec<String>,
    pub continue_on: Vec<String>,
}

type Test = fn(&Finding) -> bool;

const NAMED: [(&str, Test); 7] = [
    ("page-fails-to-render", |finding| {
        matches!(finding.kind(), Kind::BlankPage | Kind::Crash | Kind::Hang)
            || failed_request(finding).is_some_and(|(_, url)| url == route::local_part(&finding.url))
    }),
    ("data-not-loading", |finding| {
        finding.kind() == Kind::StuckLoading || failed_request(finding).is_some_and(|(method, _)| method == "GET")
    }),
    ("auth-failure", breaks_signing_in),
    ("authentication-breaks", breaks_signing_in),
    ("completely-unlabeled-section", |finding| finding.kind() == Kind::UnlabelledForm),
    ("data-loss", |finding| finding.kind() == Kind::LostData),
    ("corrupted-export", |finding| {
        failed_request(finding)
            .is_some_and(|(_, url)| pattern!(r"(?i)export|download|\b(csv|xlsx|pdf)\b").is_match(url))
    }),
];

fn failed_request(finding: &Finding) -> Option<(&str, &str)> {
    let request = finding.evidence.request.as_ref().filter(|_| finding.kind() == Kind::HttpError)?;
    Some((&request.method, route::local_part(&request.url)))
}

fn breaks_signing_in(finding: &Finding) -> bool {
    let signs_in = pattern!(r"(?i)^[^?]*/(log-?in|sign-?in|o?auth|authenticate|sessions?|token)/?($|\?)");
    failed_request(finding).is_some_and(|(_, url)| signs_in.is_match(url))
}

fn kind_named(name: &str) -> Option<Kind> {
    Kind::deserialize(StrDeserializer::<Error>::new(name)).ok()
}

fn covers(name: &str, finding: &Finding) -> bool {
    kind_named(name) == Some(finding.kind()) || NAMED.iter().any(|(known, test)| *known == name && test(finding))
}

impl Protocol {
    /// The entry of `stop_on` that covers the finding, unless one of `continue_on` does too.
    pub fn stops_on(&self, finding: &Finding) -> Option<&str> {
        let goes_on = self.continue_on.iter().any(|name| covers(name, finding));
        self.stop_on.iter().find(|name| !goes_on && covers(name, finding)).map(String::as_str)
    }

    /// The entries of `stop_on` that no bug can match.
    pub fn undetectable(&self) -> impl Iterator<Item = &String> {
        self.stop_on.iter().filter(|name| kind_named(name).is_none() && NAMED.iter().all(|(known, _)| known != name))
    }
}
