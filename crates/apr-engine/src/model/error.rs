//! Why a model cannot be asked, or gave no reply.

/// Why a model cannot be asked, or gave no reply. None holds the key, the URL or a server's prose,
/// which may echo either.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The URL is malformed, or of another scheme.
    #[error("the model's URL is not an http or https URL")]
    BadUrl,
    /// The URL has a part that may be a secret. Tests can read the command line that it came from.
    #[error("the model's URL may not hold a user, a password or a query")]
    SecretInUrl,
    /// The key does not fit in a header.
    #[error("the model's key may hold only printable ASCII, with no space")]
    BadKey,
    /// The key would cross a network unencrypted.
    #[error("a key is sent over plain http only to this machine")]
    PlainHttp,
    /// The connection failed, in the way that the text says.
    #[error("the connection failed ({0})")]
    Connection(String),
    /// No whole reply came within the [timeout](super::Model::timeout).
    #[error("it did not answer in time")]
    Timeout,
    /// The endpoint answered with an error, or with a redirect.
    #[error("it answered {status}{}{}", code.as_ref().map(|it| format!(" {it}")).unwrap_or_default(), meaning(*status))]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The API's name for the error, such as `insufficient_quota`.
        code: Option<String>,
    },
    /// Even the shortest prompt was refused for its length.
    #[error("its context is too small for even the shortest prompt")]
    ContextTooSmall,
    /// The answer is larger than 4 MiB.
    #[error("its answer is too large")]
    TooLarge,
    /// The answer is not in the API's form.
    #[error("its answer is not a chat completion")]
    Malformed,
    /// The reply holds the key, which must not get into a patch.
    #[error("its reply holds the key")]
    EchoedKey,
}

fn meaning(status: u16) -> &'static str {
    match status {
        300..=399 => ", a redirect, which is not followed",
        401 | 403 => ", so check the key",
        404 => ", so check the model's name, and the URL, which mostly ends in /v1",
        _ => "",
    }
}
