//! Which model to ask, where, and within which limits.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use ureq::http::Uri;

use super::error::ModelError;
use super::key::Key;

const ROUTE: &str = "/chat/completions";
const REPLIES: NonZeroU32 = NonZeroU32::new(3).unwrap();
const TOKENS: NonZeroU32 = NonZeroU32::new(8192).unwrap();

/// A model behind an OpenAI-compatible endpoint.
///
/// ```
/// use apr_engine::model::{Key, Model, ModelError};
///
/// let model = Model::new("http://localhost:8080/v1", "coder", None)?;
/// assert_eq!(model.origin(), "http://localhost:8080");
/// let exposed = Model::new("http://example.org/v1", "coder", Key::new("sk-0123456789"));
/// assert_eq!(exposed.err(), Some(ModelError::PlainHttp));
/// # Ok::<(), ModelError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    /// Its name at the endpoint.
    pub name: String,
    /// The most replies to ask for in one search. Default: 3.
    pub replies: NonZeroU32,
    /// The most tokens in one reply, with its reasoning. Default: 8,192.
    pub tokens: NonZeroU32,
    /// How long one request may take. Default: 600 s.
    pub timeout: Duration,
    pub(super) url: String,
    pub(super) is_local: bool,
    origin: String,
    key: Option<Key>,
}

impl Model {
    /// The model `name` at `url`, with or without `/chat/completions` at its end. Nothing is sent yet.
    pub fn new(url: &str, name: impl Into<String>, key: Option<Key>) -> Result<Self, ModelError> {
        let uri: Uri = url.parse().map_err(|_| ModelError::BadUrl)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            return Err(ModelError::BadUrl);
        };
        let host = authority.host();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_local =
            address.map_or(host.eq_ignore_ascii_case("localhost"), |it| it.is_loopback());
        if authority.as_str().contains('@') || url.contains(['?', '#']) {
            return Err(ModelError::SecretInUrl);
        } else if host.is_empty() || authority.as_str() != host && authority.port().is_none() {
            return Err(ModelError::BadUrl);
        } else if key.as_ref().is_some_and(|key| !key.fits_a_header()) {
            return Err(ModelError::BadKey);
        } else if key.is_some() && scheme == "http" && !is_local {
            return Err(ModelError::PlainHttp);
        }
        let origin = format!("{scheme}://{authority}");
        let path = uri.path().trim_end_matches('/').trim_end_matches(ROUTE);
        Ok(Self {
            name: name.into(),
            replies: REPLIES,
            tokens: TOKENS,
            timeout: Duration::from_secs(600),
            url: format!("{origin}{path}{ROUTE}"),
            is_local,
            origin,
            key,
        })
    }

    /// Where requests go, for messages. It lacks the path, in which some gateways keep a token.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The key that requests carry.
    pub fn key(&self) -> Option<&Key> {
        self.key.as_ref()
    }

    pub(super) fn has_key_in(&self, text: &str) -> bool {
        self.key.as_ref().is_some_and(|key| key.is_in(text))
    }
}
