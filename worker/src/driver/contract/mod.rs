//! What the rest of Throng relies on in a driver, as checks that run on any browser, grid or device.

mod basics;
mod guards;
mod site;
mod trial;
mod web;

use std::sync::Arc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use throng_shared::campaign::Campaign;
use throng_shared::environment::Outfit;

pub use self::site::Site;
use self::trial::Trial;
use super::DriverError;
use crate::crowd::Crowd;
use crate::platform::Machine;

const CHECK_DEADLINE: Duration = Duration::from_secs(120);

pub enum Verdict {
    Kept,
    Broken(String),
    /// It could not be tried.
    Skipped(&'static str),
}

impl From<DriverError> for Verdict {
    fn from(error: DriverError) -> Self {
        Self::Broken(error.to_string())
    }
}

type Checked<T = ()> = Result<T, Verdict>;
type Check = (&'static str, for<'a> fn(&'a mut Trial) -> LocalBoxFuture<'a, Checked>);

/// A list of promises, each with the function that tries it.
macro_rules! checks {
    ($($promise:literal => $function:ident,)*) => {
        pub const CHECKS: &[super::Check] = &[$(($promise, |trial| Box::pin($function(trial)))),*];
    };
}
use checks;

/// Fails the check unless the condition holds.
macro_rules! require {
    ($condition:expr, $($why:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(super::Verdict::Broken(format!($($why)*)));
        }
    };
}
use require;

pub struct Contract {
    trial: Trial,
}

impl Contract {
    /// The campaign's target is the site, or without one any app, of which only the basics can be checked.
    pub async fn new(
        campaign: Campaign,
        machine: Machine,
        outfit: Outfit,
        site: Option<Arc<Site>>,
    ) -> Result<Self, DriverError> {
        let crowd = Arc::new(Crowd::new(campaign, Duration::ZERO, machine, None));
        Ok(Self { trial: Trial::new(crowd, outfit, site).await? })
    }

    /// The browser or the device.
    pub fn subject(&self) -> String {
        self.trial.driver.environment()
    }

    pub async fn check(&mut self, mut report: impl FnMut(&str, Verdict)) {
        let on_the_site = web::CHECKS.iter().chain(guards::CHECKS).filter(|_| self.trial.site.is_some());
        for (promise, check) in basics::CHECKS.iter().chain(on_the_site).collect::<Vec<_>>() {
            let trial = &mut self.trial;
            let checked = tokio::time::timeout(CHECK_DEADLINE, async {
                trial.start().await?;
                check(trial).await
            })
            .await;
            let verdict = checked.unwrap_or_else(|_| Err(Verdict::Broken("it did not end in time".to_owned())));
            // Whatever went wrong must not spoil the next check.
            if matches!(verdict, Err(Verdict::Broken(_))) {
                self.trial.driver.reset(super::Pace::Careful).await.ok();
            }
            report(promise, verdict.err().unwrap_or(Verdict::Kept));
        }
    }
}
