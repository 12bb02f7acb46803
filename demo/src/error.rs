//! How the API says no.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub type ApiResult<T = Json<Value>> = Result<T, ApiError>;

#[derive(Debug)]
pub enum ApiError {
    /// Bad input, with the field to show the message beside.
    Invalid {
        field: &'static str,
        message: String,
    },
    NotFound(&'static str),
    Conflict(&'static str),
    SignedOut,
    /// Only a planted bug leads here.
    Internal(&'static str),
}

impl ApiError {
    pub fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid { field, message: message.into() }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let (status, body) = match self {
            Self::Invalid { field, message } => {
                (StatusCode::UNPROCESSABLE_ENTITY, json!({ "error": message, "field": field }))
            }
            Self::NotFound(message) => (StatusCode::NOT_FOUND, json!({ "error": message })),
            Self::Conflict(message) => (StatusCode::CONFLICT, json!({ "error": message })),
            Self::SignedOut => (StatusCode::UNAUTHORIZED, json!({ "error": "Sign in to continue." })),
            Self::Internal(cause) => (StatusCode::INTERNAL_SERVER_ERROR, json!({ "error": cause })),
        };
        (status, Json(body)).into_response()
    }
}
