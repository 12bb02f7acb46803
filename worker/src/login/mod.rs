//! Signing in. None of these steps enters a trail.

mod fields;
mod flow;

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use throng_shared::config::{Account, Login, Secret};
use throng_shared::key::Key;
use throng_shared::record::Notice;
use throng_shared::route;
use totp_rs::{Algorithm, TOTP};

use self::flow::Flow;
use crate::guard::is_sign_out;
use crate::session::{Session, SessionError};
use crate::view::View;

/// What the crowd knows about signing in.
#[derive(Default)]
pub struct Logins {
    /// The screens of the sign-in flow.
    screens: Mutex<HashSet<Key>>,
    /// The links and buttons that lead to it, and that a signed-in user is not shown.
    ways_in: Mutex<HashSet<Key>>,
    /// The routes that answer 401 to a user who has only just signed in.
    denied: Mutex<HashSet<String>>,
    /// Whether the app has asked for HTTP authentication. A browser that has answered once is not asked again.
    is_basic: AtomicBool,
    /// The last one-time code made from each seed.
    codes: Mutex<BTreeMap<String, String>>,
    /// Each account's last result. The first attempt is made alone, so that a wrong password is tried only once.
    results: tokio::sync::Mutex<BTreeMap<String, Result<Secret, String>>>,
}

impl Logins {
    /// Whether the app wants the visitor to sign in again.
    pub fn is_asked_for(&self, view: &View) -> bool {
        let ways_in = self.ways_in.lock();
        self.screens.lock().contains(&view.id)
            || !ways_in.is_empty()
                && view.spared.iter().any(|(widget, _)| ways_in.contains(&widget.key()))
                && !view.all_widgets().any(is_sign_out)
    }

    /// Whether a 401 from this URL means that the session has ended. It cannot mean that while the session is new.
    pub fn is_expiry(&self, url: &str, is_new: bool) -> bool {
        let mut denied = self.denied.lock();
        denied.extend(is_new.then(|| route::family(url)));
        !denied.contains(&route::family(url))
    }

    /// Apps accept a code only once, so this waits for the next if the current one has been used.
    async fn fresh_code(&self, seed: &Secret) -> Result<String, std::time::SystemTimeError> {
        let bytes = totp_rs::Secret::Encoded(seed.0.clone()).to_bytes().unwrap_or_default();
        let totp = TOTP::new_unchecked(Algorithm::SHA1, 6, 1, 30, bytes);
        loop {
            let code = totp.generate_current()?;
            if self.codes.lock().insert(seed.0.clone(), code.clone()).as_ref() != Some(&code) {
                return Ok(code);
            }
            tokio::time::sleep(Duration::from_secs(totp.ttl()?)).await;
        }
    }

    /// Drops a session that the app no longer honours, so that the next agent signs in anew.
    pub async fn forget(&self, account: Option<&Account>) {
        let mut results = self.results.lock().await;
        results.retain(|name, result| result.is_err() || account.is_some_and(|account| account.username != *name));
    }
}

/// Agents take accounts in turn, among those of the role if one is asked for.
pub fn account_for(login: Option<&Login>, role: Option<&str>, turn: u32) -> Option<Account> {
    let has_role = |account: &&Account| {
        role.is_none_or(|role| account.role.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(role)))
    };
    let accounts: Vec<&Account> = login?.accounts.iter().filter(has_role).collect();
    Some(accounts.get(turn as usize % accounts.len().max(1))?.to_owned().clone())
}

pub async fn sign_in(session: &mut Session) -> Result<(), SessionError> {
    let crowd = std::sync::Arc::clone(&session.crowd);
    let Some(login) = &crowd.scope.config.login else { return Ok(()) };
    let account = session.account.clone().unwrap_or_default();
    let credentials = session.account.as_ref().map(|account| (account.username.clone(), account.password.clone()));
    session.driver.set_credentials(credentials.clone(), true);

    let mut results = Some(crowd.logins.results.lock().await);
    let result = match results.as_ref().and_then(|results| results.get(&account.username)).cloned() {
        Some(Err(reason)) => return Err(SessionError::Login(reason)),
        // A one-time code works once, so the agents of such an account share its session.
        Some(Ok(storage)) if account.totp.is_some() && !storage.0.is_empty() => {
            session.driver.set_credentials(credentials, false);
            session.has_new_login = false;
            return Ok(session.driver.restore(&storage).await?);
        }
        Some(Ok(_)) => {
            results = None;
            Flow { session, account: &account }.run(login).await
        }
        None => Flow { session, account: &account }.run(login).await,
    };
    match &result {
        Ok(()) => {
            session.has_new_login = true;
            let storage = session.driver.storage().await?;
            crowd.outbox.secrets.learn(&storage);
            results.map(|mut results| results.insert(account.username.clone(), Ok(storage)));
        }
        Err(SessionError::Login(reason)) => {
            let screenshot = session.screenshot().await;
            crowd.notice(&account.username, Notice::LoginFailed { reason: reason.clone(), screenshot });
            results.map(|mut results| results.insert(account.username.clone(), Err(reason.clone())));
        }
        Err(SessionError::Driver(_)) => {}
    }
    session.driver.set_credentials(credentials, false);
    result
}
