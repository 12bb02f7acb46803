//! An app with sessions, to which each test adds its own way in.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Form, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::template::page;

pub const PASSWORD: &str = "Correct-Horse-71-Battery";
pub const ANN: &str = "login:\n  username: ann\n  password: Correct-Horse-71-Battery\n";

pub type Fields = Form<HashMap<String, String>>;

#[derive(Clone, Default)]
pub struct Desk {
    /// Each session's user.
    sessions: Arc<Mutex<HashMap<String, String>>>,
    /// The user and the agent behind each piece of work.
    pub work: Arc<Mutex<Vec<(String, String)>>>,
    /// Whether a piece of work ends its session.
    pub expires: bool,
}

impl Desk {
    pub fn expiring() -> Self {
        Self { expires: true, ..Self::default() }
    }

    /// Starts a session, and gives its token.
    pub fn admit(&self, user: &str) -> String {
        let mut sessions = self.sessions.lock().unwrap();
        let token = format!("SessionZxCvBnMlKj{}x{}", sessions.len(), self.work.lock().unwrap().len());
        sessions.insert(token.clone(), user.to_owned());
        token
    }

    pub fn welcome(&self, user: &str) -> Response {
        ([("set-cookie", format!("sid={}; Path=/; HttpOnly", self.admit(user)))], Redirect::to("/")).into_response()
    }

    pub fn user(&self, headers: &HeaderMap) -> Option<String> {
        self.sessions.lock().unwrap().get(token(headers)?).cloned()
    }

    /// Shows the desk to a user, and `door` to anyone else.
    pub fn behind(door: impl IntoResponse + Clone + Send + Sync + 'static) -> Router<Self> {
        let home = async move |State(desk): State<Self>, headers: HeaderMap| match desk.user(&headers) {
            Some(_) => page!("login/home").into_response(),
            None => door.into_response(),
        };
        Router::new().route("/", get(home)).route("/work", post(work))
    }
}

pub fn token(headers: &HeaderMap) -> Option<&str> {
    let after = |name: &str, prefix: &str| headers.get(name)?.to_str().ok()?.strip_prefix(prefix);
    after("cookie", "sid=").or(after("authorization", "Bearer "))
}

pub async fn work(State(desk): State<Desk>, headers: HeaderMap) -> Redirect {
    if let Some(user) = desk.user(&headers) {
        let agent = headers["x-throng"].to_str().unwrap().rsplit("agent=").next().unwrap();
        desk.work.lock().unwrap().push((user, agent.to_owned()));
        if desk.expires {
            desk.sessions.lock().unwrap().remove(token(&headers).unwrap());
        }
    }
    Redirect::to("/")
}

pub async fn check_password(State(desk): State<Desk>, Form(fields): Fields) -> Response {
    match ["ann", "bob", "cy"].contains(&fields["username"].as_str()) && fields["password"] == PASSWORD {
        true => desk.welcome(&fields["username"]),
        false => page!("login/form", error = "Wrong password").into_response(),
    }
}

pub fn basic_credentials() -> String {
    BASE64_STANDARD.encode(format!("ann:{PASSWORD}"))
}

/// Lets only ann through.
pub async fn basic_auth(request: Request, next: Next) -> Response {
    match request.headers().get("authorization") {
        Some(given) if *given == format!("Basic {}", basic_credentials()) => next.run(request).await,
        _ => (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=\"desk\"")], "Who are you?").into_response(),
    }
}
