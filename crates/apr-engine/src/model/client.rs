//! Getting one reply, with the retries that the API asks for.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use serde_json::json;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::endpoint::Model;
use super::error::ModelError;
use super::refusal::{self, Remedy};
use super::reply::Reply;

const MOST_BYTES: u64 = 4 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const RETRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// A server that asks for a longer pause is given up.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const MOST_HALVINGS: u32 = 3;

/// Asks a [`Model`] for chat completions. It remembers what the endpoint has refused.
pub struct Client {
    model: Model,
    agent: Agent,
    rng: Xoshiro256PlusPlus,
    /// How often the prompt and the reply have been halved to fit the context.
    halvings: u32,
    uses_max_tokens: bool,
}

impl Client {
    /// `rng` varies the pauses between retries.
    pub fn new(model: Model, rng: &mut dyn Rng) -> Self {
        #[allow(
            deprecated,
            reason = "it lacks post-quantum key exchange, but is far quicker to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            // A proxy would take what is meant for this machine elsewhere, perhaps unencrypted.
            .proxy(ureq::Proxy::try_from_env().filter(|_| !model.is_local))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(model.timeout));
        let (agent, rng) = (config.build().new_agent(), Xoshiro256PlusPlus::from_rng(rng));
        Self { model, agent, rng, halvings: 0, uses_max_tokens: false }
    }

    /// Blocks until it has the reply to a prompt.
    ///
    /// `prompt` is told how often to halve its text, which is never until the model's context proves
    /// too small. `pause` is to sleep before a retry, and returns whether to go on.
    pub fn complete(
        &mut self,
        prompt: &dyn Fn(u32) -> String,
        pause: &mut dyn FnMut(Duration) -> bool,
    ) -> Result<Reply, ModelError> {
        let mut retries = 0;
        loop {
            let (error, remedy) = match self.post(&prompt(self.halvings)) {
                Ok(reply) if self.model.has_key_in(&reply.text) => {
                    return Err(ModelError::EchoedKey);
                }
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let mut time = Duration::ZERO;
            match remedy {
                Remedy::Shorten if self.halvings < MOST_HALVINGS => self.halvings += 1,
                Remedy::Shorten => return Err(ModelError::ContextTooSmall),
                Remedy::UseMaxTokens if !self.uses_max_tokens => self.uses_max_tokens = true,
                Remedy::Wait(least) if retries < RETRIES && least <= LONGEST_PAUSE => {
                    let back_off = FIRST_PAUSE * (1 << retries);
                    time = least + back_off.mul_f64(self.rng.random_range(0.5..1.0));
                    retries += 1;
                }
                _ => return Err(error),
            }
            if !pause(time) {
                return Err(error);
            }
        }
    }

    fn post(&self, prompt: &str) -> Result<Reply, (ModelError, Remedy)> {
        let limit = if self.uses_max_tokens { "max_tokens" } else { "max_completion_tokens" };
        // Some models refuse a temperature, and some templates a system message.
        let body = json!({
            "model": self.model.name,
            "messages": [{ "role": "user", "content": prompt }],
            limit: self.model.tokens.get().div_ceil(1 << self.halvings),
        });
        let mut request = self.agent.post(&self.model.url).content_type("application/json");
        if let Some(key) = self.model.key() {
            request = request.header("authorization", key.authorization());
        }
        let (head, mut body) = request.send(body.to_string()).map_err(broken)?.into_parts();
        let body = body.with_config().limit(MOST_BYTES).read_to_vec();
        if !head.status.is_success() {
            let body = body.unwrap_or_default();
            return Err(refusal::read(&self.model, head.status.as_u16(), &head.headers, &body));
        }
        Reply::parse(&body.map_err(broken)?).ok_or((ModelError::Malformed, Remedy::None))
    }
}

/// An error's own text is used only where it cannot quote the request or the answer.
fn broken(error: ureq::Error) -> (ModelError, Remedy) {
    use ureq::Error::*;
    let (cause, may_pass) = match error {
        Timeout(ureq::Timeout::Connect) => ("timed out".into(), true),
        // The model may still be at work on the request, and charge for it.
        Timeout(_) => return (ModelError::Timeout, Remedy::None),
        BodyExceedsLimit(_) => return (ModelError::TooLarge, Remedy::None),
        Protocol(_) | LargeResponseHeader(..) => return (ModelError::Malformed, Remedy::None),
        // Faults of TLS are invalid data.
        Io(error) => (error.to_string(), error.kind() != ErrorKind::InvalidData),
        Rustls(error) => (error.to_string(), false),
        HostNotFound | ConnectionFailed => (error.to_string(), true),
        ConnectProxyFailed(_) => ("the proxy refused it".into(), false),
        _ => ("the request could not be made".into(), false),
    };
    let remedy = if may_pass { Remedy::Wait(Duration::ZERO) } else { Remedy::None };
    (ModelError::Connection(cause), remedy)
}
