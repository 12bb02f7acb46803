//! Connecting to a coordinator, and the token that admits a caller.

use std::time::Duration;

use subtle::ConstantTimeEq;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

use crate::MAX_MESSAGE_BYTES;
use crate::coordinator_client::CoordinatorClient;

pub const TOKEN_VARIABLE: &str = "THRONG_TOKEN";
const HEADER: &str = "authorization";
const CALL_DEADLINE: Duration = Duration::from_secs(5);

pub type Client = CoordinatorClient<InterceptedService<Channel, Token>>;

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("{TOKEN_VARIABLE} may hold only printable ASCII characters")]
    BadToken,
    #[error("{0:?} is not a coordinator's address; write it like http://127.0.0.1:7420")]
    BadAddress(String),
}

/// The shared secret of a cluster, or none. As an interceptor it adds itself to each call.
#[derive(Clone, Default)]
pub struct Token(Option<AsciiMetadataValue>);

impl Token {
    pub fn new(secret: &str) -> Result<Self, AccessError> {
        if secret.is_empty() {
            return Ok(Self(None));
        }
        let mut value: AsciiMetadataValue = format!("Bearer {secret}").parse().map_err(|_| AccessError::BadToken)?;
        value.set_sensitive(true);
        Ok(Self(Some(value)))
    }

    pub fn from_environment() -> Result<Self, AccessError> {
        Self::new(std::env::var(TOKEN_VARIABLE).unwrap_or_default().trim())
    }

    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// Refuses a call that lacks this token.
    pub fn admit(&self, request: Request<()>) -> Result<Request<()>, Status> {
        let offered = request.metadata().get(HEADER).map_or(&[][..], AsciiMetadataValue::as_bytes);
        match &self.0 {
            Some(expected) if !bool::from(expected.as_bytes().ct_eq(offered)) => {
                Err(Status::unauthenticated(format!("the coordinator needs its token in {TOKEN_VARIABLE}")))
            }
            _ => Ok(request),
        }
    }
}

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert(HEADER, value.clone());
        }
        Ok(request)
    }
}

/// A client that connects on first use, and again after a break.
pub fn client(address: &str, token: Token) -> Result<Client, AccessError> {
    let url = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
    let endpoint = (Endpoint::from_shared(url).ok())
        .filter(|endpoint| endpoint.uri().scheme_str() == Some("http"))
        .ok_or_else(|| AccessError::BadAddress(address.to_owned()))?;
    let channel = endpoint.connect_timeout(CALL_DEADLINE).timeout(CALL_DEADLINE).connect_lazy();
    Ok(CoordinatorClient::with_interceptor(channel, token).max_decoding_message_size(MAX_MESSAGE_BYTES))
}
