//! One attempt to sign in: by the listed steps, or by doing what each page asks for.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use throng_shared::config::{Account, Glob, Login, LoginStep};
use throng_shared::pattern;
use throng_shared::screen::{Role, Widget};
use throng_shared::trail::{Action, Step, Target};

use super::fields::{is_code, is_password, is_username, is_way_in};
use crate::driver::{Event, Purpose};
use crate::guard::{is_sign_in, is_sign_out};
use crate::session::{Session, SessionError};
use crate::view::View;

const MAX_PAGES: usize = 8;

pub struct Flow<'a> {
    pub session: &'a mut Session,
    pub account: &'a Account,
}

fn failed<T>(reason: impl Into<String>) -> Result<T, SessionError> {
    Err(SessionError::Login(reason.into()))
}

fn is_named(widget: &Widget, glob: &Glob) -> bool {
    [&widget.label, &widget.name, &widget.test_id].iter().any(|text| glob.matches(text))
}

impl Flow<'_> {
    pub async fn run(&mut self, login: &Login) -> Result<(), SessionError> {
        if let Some(storage) = &login.storage_state {
            self.session.driver.restore(storage).await?;
        }
        let start = login.url.clone().unwrap_or_else(|| self.session.crowd.scope.starts[0].clone());
        self.act(Action::Open { url: start }, None).await?;
        let before = Arc::clone(&self.session.view);
        let asks =
            |widget: &Widget| is_password(widget) || is_way_in(widget) || is_username(widget) && before.keys.len() < 6;
        let starts_steps = |widget: &Widget| match login.steps.first() {
            Some(LoginStep::Click(glob) | LoginStep::Fill { field: glob, .. }) => is_named(widget, glob),
            other => other.is_some(),
        };
        // A device that keeps the app's data may be signed in from an earlier visit.
        if self.session.driver.keeps_data() && self.find(|widget| asks(widget) || starts_steps(widget)).is_none() {
            return Ok(());
        }
        for step in &login.steps {
            self.follow(step).await?;
        }
        if login.steps.is_empty() && !login.accounts.is_empty() {
            self.find_the_way().await?;
        } else if self.find(is_password).is_some() && self.find(is_sign_out).is_none() {
            return failed(format!("the app still asks for a password{}", self.complaint()));
        }
        self.note_what_changed(&before, !login.steps.is_empty());
        Ok(())
    }

    /// Remembers how the first page looked before signing in, by which an expired session is recognised.
    fn note_what_changed(&self, before: &View, has_steps: bool) {
        let (after, logins) = (&self.session.view, &self.session.crowd.logins);
        if before.screen.url == after.screen.url {
            let is_gone = |way: &&Widget| !after.all_widgets().any(|widget| widget.key() == way.key());
            let ways = before.all_widgets().filter(|widget| is_way_in(widget)).filter(is_gone);
            logins.ways_in.lock().extend(ways.map(Widget::key));
        }
        // The app led away from the target, which it does not do to a signed-in user.
        let scope = &self.session.crowd.scope;
        let is_start = |view: &View| scope.portable(&view.screen.url) == scope.starts[0];
        if has_steps && before.id != after.id && is_start(after) && !is_start(before) {
            logins.screens.lock().insert(before.id);
        }
    }

    async fn follow(&mut self, step: &LoginStep) -> Result<(), SessionError> {
        let named = |glob: &Glob, takes_input: bool| {
            let found = self.find(|widget| (widget.role == Role::Field) == takes_input && is_named(widget, glob));
            found.ok_or_else(|| {
                SessionError::Login(format!("a step under `login` names {:?}, which is not on the page", glob.0))
            })
        };
        match step {
            LoginStep::Open(url) => self.act(Action::Open { url: url.clone() }, None).await,
            LoginStep::Press(key) => self.act(Action::Press { key: key.clone() }, None).await,
            LoginStep::Click(label) => self.act(Action::Click, Some(named(label, false)?)).await,
            LoginStep::Fill { field, value } => {
                let field = named(field, true)?;
                self.session.crowd.logins.screens.lock().extend(is_password(&field).then_some(self.session.view.id));
                let code = if value.0.contains("{totp}") { self.code().await? } else { String::new() };
                let text =
                    pattern!(r"\{(username|password|totp)\}").replace_all(&value.0, |name: &regex::Captures<'_>| {
                        match &name[1] {
                            "username" => self.account.username.clone(),
                            "password" => self.account.password.0.clone(),
                            _ => code.clone(),
                        }
                    });
                self.fill(field, text.into_owned()).await
            }
        }
    }

    /// Does what each page asks for, as a person who knows only the user name and the password would.
    async fn find_the_way(&mut self) -> Result<(), SessionError> {
        let (mut gave_name, mut gave_password, mut gave_code) = (false, false, false);
        for _ in 0..MAX_PAGES {
            let (view, scope) = (Arc::clone(&self.session.view), &self.session.crowd.scope);
            let is_basic = &self.session.crowd.logins.is_basic;
            if self.session.events().contains(&Event::Authenticated) {
                is_basic.store(true, Ordering::Relaxed);
                // A form behind HTTP Basic has yet to be given the password.
                gave_password |= !view.all_widgets().any(is_password) || view.all_widgets().any(is_sign_out);
            }
            let is_back = scope.is_open(&view.screen.url);
            let is_sign_in_page = !is_back
                || pattern!(r"(?i)(log|sign).?(in|on)|auth|sso|verif|2fa|mfa|otp|two.?factor").is_match(&format!(
                    "{} {} {}",
                    view.screen.url,
                    view.screen.heading,
                    view.screen.dialog.as_deref().unwrap_or_default()
                ));
            let is_signed_in = view.all_widgets().any(is_sign_out)
                || is_basic.load(Ordering::Relaxed) && !view.all_widgets().any(is_way_in);

            let last_field = if let Some(password) = self.find(is_password).filter(|_| !(gave_password && is_signed_in))
            {
                if gave_password {
                    return failed(format!("the app did not accept the user name and password{}", self.complaint()));
                }
                let is_beside = |widget: &Widget| {
                    widget.role == Role::Field && widget.handle < password.handle && !is_password(widget)
                };
                let name = view
                    .all_widgets()
                    .filter(|widget| is_beside(widget) && (widget.form == password.form || is_username(widget)))
                    .last();
                if let Some(name) = name {
                    self.fill(name.clone(), self.account.username.clone()).await?;
                }
                let password = self.find(is_password).unwrap_or(password);
                self.fill(password.clone(), self.account.password.0.clone()).await?;
                if let Some(code) = self
                    .find(|widget| is_code(widget) && widget.form == password.form)
                    .filter(|_| self.account.totp.is_some())
                {
                    self.fill_code(code).await?;
                }
                gave_password = true;
                password
            } else if let Some(code) =
                self.find(is_code).filter(|_| gave_password && (is_sign_in_page || view.keys.len() < 6))
            {
                if std::mem::replace(&mut gave_code, true) {
                    return failed(format!("the app did not accept the one-time code{}", self.complaint()));
                }
                self.fill_code(code.clone()).await?;
                code
            } else if is_back && (gave_password || is_signed_in) {
                return Ok(());
            } else if let Some(name) =
                self.find(is_username).filter(|_| !gave_name && (is_sign_in_page || view.keys.len() < 6))
            {
                gave_name = true;
                self.fill(name.clone(), self.account.username.clone()).await?;
                name
            } else {
                let goes_on = |label: &str| {
                    gave_password && pattern!(r"(?i)^(allow|authori[sz]e|accept|continue|yes)").is_match(label)
                };
                let Some(way) =
                    self.find(|widget| is_way_in(widget) || !widget.role.takes_input() && goes_on(&widget.label))
                else {
                    return failed(format!(
                        "no way to sign in was found on {}{}; set `login.url` or `login.steps`",
                        view.screen.url,
                        self.complaint()
                    ));
                };
                self.act(Action::Click, Some(way)).await?;
                if self.session.view.look == view.look && !self.session.events().contains(&Event::Authenticated) {
                    return failed(format!("the way to sign in led nowhere{}", self.complaint()));
                }
                continue;
            };
            self.session.crowd.logins.screens.lock().insert(view.id);
            self.submit(&last_field).await?;
        }
        failed(format!("it took more than {MAX_PAGES} pages; set `login.steps`"))
    }

    async fn submit(&mut self, field: &Widget) -> Result<(), SessionError> {
        // A code is often sent as soon as its last digit is typed.
        let Some(field) = self.find(|widget| widget.key() == field.key()) else { return Ok(()) };
        let is_button = |widget: &Widget| {
            let says_so = is_sign_in(&widget.label) && !widget.label.contains(" with")
                || pattern!(r"(?i)^(next|continue|verify|submit)$").is_match(&widget.label);
            widget.role == Role::Button
                && widget.handle > field.handle
                && (says_so || widget.submits && widget.form == field.form)
        };
        match self.find(is_button) {
            Some(button) => self.act(Action::Click, Some(button)).await,
            None => self.act(Action::Press { key: "Enter".to_owned() }, Some(field)).await,
        }
    }

    fn find(&self, fits: impl Fn(&Widget) -> bool) -> Option<Widget> {
        self.session.view.all_widgets().find(|widget| fits(widget)).cloned()
    }

    fn complaint(&self) -> String {
        let blocked = self.session.events().iter().find_map(|event| match event {
            Event::Blocked { origin, awaited: true, .. } => {
                Some(format!(" (it turned to {origin}, which `login.origins` does not list)"))
            }
            _ => None,
        });
        let error = self.session.view.screen.messages.iter().find(|message| message.is_error);
        blocked.or(error.map(|message| format!(" (it says “{}”)", message.text))).unwrap_or_default()
    }

    async fn code(&mut self) -> Result<String, SessionError> {
        let Some(seed) = &self.account.totp else {
            return failed("the app asks for a one-time code; set `login.totp`");
        };
        self.session.crowd.logins.fresh_code(seed).await.or_else(|error| failed(error.to_string()))
    }

    async fn fill_code(&mut self, field: Widget) -> Result<(), SessionError> {
        let code = self.code().await?;
        self.fill(field, code).await
    }

    async fn fill(&mut self, field: Widget, text: String) -> Result<(), SessionError> {
        let url = &self.session.view.screen.url;
        if !self.session.crowd.scope.is_trusted(url) {
            return failed(format!(
                "the sign-in form is on {}; add that to `login.origins`",
                throng_shared::route::origin(url)
            ));
        }
        self.act(Action::Fill { text, class: Default::default() }, Some(field)).await
    }

    async fn act(&mut self, action: Action, widget: Option<Widget>) -> Result<(), SessionError> {
        // Signing in is the one time when the widgets that agents leave alone are the ones to use.
        let mut screen = self.session.view.screen.clone();
        screen.widgets = self.session.view.all_widgets().cloned().collect();
        let step = Step::new(action, widget.map(|widget| Target::of(&widget, &screen)), "sign in");
        self.session.view = Arc::new(View { screen, ..View::default() });
        let outcome = self.session.attempt(&step).await?;
        let last_page = self.session.events().iter().rev().find_map(|event| match event {
            Event::Reply(reply) if reply.purpose == Purpose::Page => Some(reply.exchange.status),
            _ => None,
        });
        if last_page == Some(401) && self.session.events().contains(&Event::Authenticated) {
            return failed("the server did not accept the user name and password");
        }
        outcome.or_else(|why| failed(format!("a step could not be taken: {why}{}", self.complaint())))
    }
}
