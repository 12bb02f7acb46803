//! Keeps the secrets of a campaign from resting in the store in clear.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::hmac;
use throng_proto::Bytes;
use tonic::Status;

const VARIABLE: &str = "THRONG_SECRETS_KEY";
const SHORTEST_KEY: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("{VARIABLE} needs at least {SHORTEST_KEY} characters; `openssl rand -hex 32` makes a good one")]
pub struct ShortKey;

/// AES-256-GCM, under a key that coordinators share and the store never sees.
pub struct Seal(RandomizedNonceKey);

impl Seal {
    pub fn new(secret: &[u8]) -> Self {
        let key = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"throng campaign secrets"), secret);
        Self(RandomizedNonceKey::new(&AES_256_GCM, key.as_ref()).expect("SHA-256 gives a key of the right length"))
    }

    /// For a store that ends with this process.
    pub fn random() -> Self {
        Self::new(&rand::random::<[u8; 32]>())
    }

    pub fn from_environment() -> Result<Option<Self>, ShortKey> {
        match std::env::var(VARIABLE).unwrap_or_default().trim() {
            "" => Ok(None),
            secret if secret.len() < SHORTEST_KEY => Err(ShortKey),
            secret => Ok(Some(Self::new(secret.as_bytes()))),
        }
    }

    pub(crate) fn missing() -> Status {
        Status::permission_denied(format!(
            "the campaign's settings can hold secrets, which must not rest in Redis in clear; \
             set {VARIABLE} to the same long random text on every coordinator"
        ))
    }

    /// The result opens only under the same campaign's id.
    pub(crate) fn close(&self, campaign: &str, document: &[u8]) -> Bytes {
        let mut sealed = document.to_vec();
        let nonce = self.0.seal_in_place_append_tag(Aad::from(campaign), &mut sealed).expect("a message is short");
        sealed.extend(nonce.as_ref());
        sealed.into()
    }

    pub(crate) fn open(&self, campaign: &str, sealed: &[u8]) -> Result<Bytes, Status> {
        let opened = sealed.split_last_chunk::<NONCE_LEN>().and_then(|(text, nonce)| {
            let mut text = text.to_vec();
            self.0.open_in_place(Nonce::from(nonce), Aad::from(campaign), &mut text).ok().map(|text| text.to_vec())
        });
        opened.map(Bytes::from).ok_or_else(|| {
            let advice = format!("give every coordinator the same {VARIABLE}");
            Status::permission_denied(format!("the campaign's secrets were sealed with another key; {advice}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_opens_only_with_its_key_and_its_campaign() {
        let sealed = Seal::new(b"one").close("a", b"hunter2");
        assert!(!sealed.windows(7).any(|window| window == b"hunter2"));
        assert_eq!(Seal::new(b"one").open("a", &sealed).unwrap(), "hunter2");
        assert!(Seal::new(b"two").open("a", &sealed).is_err());
        assert!(Seal::new(b"one").open("b", &sealed).is_err());
        assert!(Seal::new(b"one").open("a", b"").is_err());
    }
}
