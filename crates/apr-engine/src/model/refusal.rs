//! Reading an answer that is an error: whether to try again, when, and how.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use ureq::http::HeaderMap;

use super::endpoint::Model;
use super::error::ModelError;

const LONGEST_CODE: usize = 48;
/// How OpenAI, llama.cpp and vLLM say that a request does not fit.
const TOO_LONG: [&str; 3] =
    ["context_length_exceeded", "exceed_context_size", "maximum context length"];

/// What may make a failed request succeed.
pub(super) enum Remedy {
    None,
    /// A pause, of at least this long.
    Wait(Duration),
    Shorten,
    /// Older servers know only `max_tokens`, and OpenAI's newer models only `max_completion_tokens`.
    UseMaxTokens,
}

pub(super) fn read(
    model: &Model,
    status: u16,
    headers: &HeaderMap,
    body: &[u8],
) -> (ModelError, Remedy) {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let names = ["code", "type"].map(|field| json["error"][field].as_str().unwrap_or_default());
    let is_plain = |name: &&str| {
        (1..=LONGEST_CODE).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
            && !model.has_key_in(name)
    };
    let text = String::from_utf8_lossy(body);
    let remedy = match status {
        413 => Remedy::Shorten,
        400 | 422 if TOO_LONG.iter().any(|sign| text.contains(sign)) => Remedy::Shorten,
        400 | 422 if text.contains("max_completion_tokens") => Remedy::UseMaxTokens,
        429 if names.contains(&"insufficient_quota") => Remedy::None,
        408 | 409 | 429 | 500.. => Remedy::Wait(retry_after(headers).unwrap_or_default()),
        _ => Remedy::None,
    };
    (ModelError::Refused { status, code: names.into_iter().find(is_plain).map(Into::into) }, remedy)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let count = |name, per_second: f64| {
        Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    count("retry-after-ms", 1000.0).or_else(|| count("retry-after", 1.0)).or_else(|| {
        httpdate::parse_http_date(text("retry-after")?).ok()?.duration_since(SystemTime::now()).ok()
    })
}
