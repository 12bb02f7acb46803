//! Connecting to a coordinator, and the token that admits a caller.

use std::time::Duration;

use subtle::ConstantTimeEq;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};

use crate::coordinator_client::CoordinatorClient;
use crate::{MAX_MESSAGE_BYTES, PROTOCOL};

pub const TOKEN_VARIABLE: &str = "THRONG_TOKEN";
const CA_VARIABLE: &str = "THRONG_CA";
const HEADER: &str = "authorization";
const PROTOCOL_HEADER: &str = "throng-protocol";
const CALL_DEADLINE: Duration = Duration::from_secs(5);
/// A connection that has been silent for this long is tested, and given up after [`CALL_DEADLINE`] more.
pub const KEEP_ALIVE: Duration = Duration::from_secs(2);

pub type Client = CoordinatorClient<InterceptedService<Channel, Token>>;

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("{TOKEN_VARIABLE} may hold only printable ASCII characters")]
    BadToken,
    #[error("{0:?} is not a coordinator's address; write it like http://127.0.0.1:7420")]
    BadAddress(String),
    #[error("cannot set up TLS ({0}); {CA_VARIABLE} must name a PEM file, or be unset to use the system's roots")]
    Tls(String),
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

    /// Refuses a call that lacks this token, or that names another version of the protocol.
    pub fn admit(&self, request: Request<()>) -> Result<Request<()>, Status> {
        let offered = request.metadata().get(HEADER).map_or(&[][..], AsciiMetadataValue::as_bytes);
        if self.0.as_ref().is_some_and(|expected| !bool::from(expected.as_bytes().ct_eq(offered))) {
            return Err(Status::unauthenticated(format!("the coordinator needs its token in {TOKEN_VARIABLE}")));
        }
        match request.metadata().get(PROTOCOL_HEADER) {
            Some(theirs) if theirs != PROTOCOL => Err(Status::failed_precondition(format!(
                "the coordinator is Throng {} and speaks protocol {PROTOCOL}, not {}; run the same version everywhere",
                env!("CARGO_PKG_VERSION"),
                theirs.to_str().unwrap_or_default(),
            ))),
            _ => Ok(request),
        }
    }
}

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(PROTOCOL_HEADER, AsciiMetadataValue::from_static(PROTOCOL));
        if let Some(value) = &self.0 {
            request.metadata_mut().insert(HEADER, value.clone());
        }
        Ok(request)
    }
}

/// Must come before any TLS. Dependencies bring two implementations, and rustls panics if it is left to choose.
pub fn choose_cryptography() {
    // It fails only if the choice has been made.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}

/// A client that connects on first use, and again after a break.
pub fn client(address: &str, token: Token) -> Result<Client, AccessError> {
    let url = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
    let mut endpoint = (Endpoint::from_shared(url).ok())
        .filter(|endpoint| matches!(endpoint.uri().scheme_str(), Some("http" | "https")))
        .ok_or_else(|| AccessError::BadAddress(address.to_owned()))?;
    if endpoint.uri().scheme_str() == Some("https") {
        endpoint = endpoint.tls_config(trust()?).map_err(|error| AccessError::Tls(error.to_string()))?;
    }
    let channel = (endpoint.connect_timeout(CALL_DEADLINE).timeout(CALL_DEADLINE))
        .http2_keep_alive_interval(KEEP_ALIVE)
        .keep_alive_timeout(CALL_DEADLINE)
        .connect_lazy();
    Ok(CoordinatorClient::with_interceptor(channel, token).max_decoding_message_size(MAX_MESSAGE_BYTES))
}

fn trust() -> Result<ClientTlsConfig, AccessError> {
    let config = ClientTlsConfig::new().timeout(CALL_DEADLINE);
    let Some(file) = std::env::var_os(CA_VARIABLE).filter(|file| !file.is_empty()) else {
        return Ok(config.with_native_roots());
    };
    let pem = std::fs::read(&file).map_err(|error| AccessError::Tls(format!("{}: {error}", file.display())))?;
    Ok(config.ca_certificate(Certificate::from_pem(pem)))
}
