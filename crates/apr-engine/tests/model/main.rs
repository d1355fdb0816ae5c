//! The model's client, against a scripted endpoint and a real one.

mod llama;
mod scripted;

use std::time::{Duration, SystemTime};

use apr_engine::model::{Client, Finish, Key, Model, ModelError, Reply};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

use scripted::{Endpoint, KEY, answer, error, reply};

fn model(url: &str) -> Model {
    Model::new(url, "coder", Key::new(KEY)).unwrap()
}

fn client(model: Model) -> Client {
    Client::new(model, &mut Xoshiro256PlusPlus::seed_from_u64(0))
}

struct Exchange {
    result: Result<Reply, ModelError>,
    /// In seconds. None is really made.
    pauses: Vec<f64>,
    requests: Vec<scripted::Request>,
}

fn exchange<const N: usize>(answers: [String; N]) -> Exchange {
    let (endpoint, mut pauses) = (Endpoint::new(answers), Vec::new());
    let result = client(model(&endpoint.url)).complete(&|it| "x".repeat(64 >> it), &mut |time| {
        pauses.push(time.as_secs_f64());
        true
    });
    assert!(!format!("{result:?}").contains(KEY));
    Exchange { result, pauses, requests: endpoint.requests() }
}

fn done() -> String {
    reply("done", "stop")
}

fn refused(status: u16, code: Option<&str>) -> Result<Reply, ModelError> {
    Err(ModelError::Refused { status, code: code.map(Into::into) })
}

#[test]
fn a_request_has_the_form_of_the_api() {
    let Exchange { result, requests, .. } = exchange([done()]);
    assert_eq!(result.unwrap().text, "done");
    assert!(requests[0].head.starts_with("post /v1/chat/completions http/1.1\n"));
    assert!(requests[0].head.contains(&format!("authorization: bearer {KEY}\n")));
    let messages = json!([{ "role": "user", "content": "x".repeat(64) }]);
    let body = json!({ "model": "coder", "messages": messages, "max_completion_tokens": 8192 });
    assert_eq!(requests[0].body, body);
}

#[test]
fn passing_faults_are_retried_four_times_with_growing_pauses() {
    let broken_off = done()[..100].to_owned();
    let faults =
        [error(429, "rate_limit_exceeded"), answer(502, "", "<html>"), String::new(), broken_off];
    let [a, b, c, d] = faults.clone();
    let Exchange { result, pauses, .. } = exchange([a, b, c, d, done()]);
    assert_eq!((result.unwrap().text.as_str(), pauses.len()), ("done", 4));
    for (pause, most) in pauses.iter().zip([1.0, 2.0, 4.0, 8.0]) {
        assert!((most / 2.0..most).contains(pause), "{pauses:?}");
    }
    assert_ne!(pauses[0] * 2.0, pauses[1], "there is no jitter");
    let [a, b, c, d] = faults;
    assert_eq!(exchange([a, b, c, d, answer(503, "", ""), done()]).result, refused(503, None));
}

#[test]
fn the_servers_own_pause_is_kept_unless_it_is_too_long() {
    let after = |header: &str| exchange([answer(429, &format!("{header}\r\n"), ""), done()]);
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86400));
    assert!((30.0..31.0).contains(&after("Retry-After: 30").pauses[0]));
    assert!((20.0..21.0).contains(&after("retry-after-ms: 20000").pauses[0]));
    for junk in ["-5", "NaN", "1e400", "soon", "Thu, 01 Jan 2015 00:00:00 GMT"] {
        assert!(after(&format!("Retry-After: {junk}")).pauses[0] < 1.0, "{junk}");
    }
    for long in ["3600", "1e19", &date] {
        assert_eq!(after(&format!("Retry-After: {long}")).result, refused(429, None));
    }
}

#[test]
fn lasting_faults_are_not_retried() {
    let spent =
        json!({ "error": { "type": "insufficient_quota", "code": "credit_balance_exhausted" } });
    let cases = [
        (error(401, "invalid_api_key"), refused(401, Some("invalid_api_key"))),
        (error(403, KEY), refused(403, None)),
        (error(404, "model_not_found"), refused(404, Some("model_not_found"))),
        (error(429, "insufficient_quota"), refused(429, Some("insufficient_quota"))),
        (answer(429, "", spent), refused(429, Some("credit_balance_exhausted"))),
        (answer(200, "", "<html>"), Err(ModelError::Malformed)),
        (answer(200, "", json!({ "choices": [] })), Err(ModelError::Malformed)),
        (answer(200, "", "[".repeat(100_000)), Err(ModelError::Malformed)),
        (reply(7, "stop"), Err(ModelError::Malformed)),
        (format!("{KEY}\r\n\r\n"), Err(ModelError::Malformed)),
        (reply("x".repeat(5 << 20), "stop"), Err(ModelError::TooLarge)),
        (reply(format!("+ key = '{KEY}'"), "stop"), Err(ModelError::EchoedKey)),
    ];
    for (answer, wanted) in cases {
        assert_eq!(exchange([answer, done()]).result, wanted);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Endpoint::new([done()]);
    for status in [302, 307] {
        let moved = answer(status, &format!("location: {}\r\n", other.url), "");
        assert_eq!(exchange([moved]).result, refused(status, None));
    }
    assert!(other.requests().is_empty());
}

#[test]
fn a_request_is_fitted_to_the_server() {
    let unknown = || answer(400, "", "Unrecognized argument: max_completion_tokens");
    let long = || error(400, "context_length_exceeded");
    let Exchange { result, requests, .. } = exchange([unknown(), long(), done()]);
    assert!(result.is_ok() && requests[2].body.get("max_completion_tokens").is_none());
    assert_eq!((requests[2].prompt().len(), &requests[2].body["max_tokens"]), (32, &json!(4096)));
    assert_eq!(exchange([unknown(), unknown()]).result, refused(400, None));
    assert_eq!(exchange([(); 4].map(|()| long())).result, Err(ModelError::ContextTooSmall));
}

#[test]
fn a_reply_says_why_it_ends_and_lacks_the_reasoning() {
    let refusal = json!({ "choices": [{ "message": { "content": null, "refusal": "No." } }] });
    let cases = [
        (reply("half", "length"), "half", Finish::CutOff),
        (reply(Value::Null, "length"), "", Finish::CutOff),
        (reply(Value::Null, "content_filter"), "", Finish::Withheld),
        (answer(200, "", refusal), "", Finish::Withheld),
        (reply("<think>a draft</think>this", "stop"), "this", Finish::Whole),
        (reply("<think>a draft", "length"), "", Finish::CutOff),
        (reply(json!([{ "text": "a" }, { "text": "b" }]), "stop"), "ab", Finish::Whole),
    ];
    for (answer, text, finish) in cases {
        let reply = exchange([answer]).result.unwrap();
        assert_eq!((reply.text.as_str(), reply.finish), (text, finish));
    }
}

#[test]
fn silence_ends_at_the_timeout_and_a_pause_can_end_the_retries() {
    let mut silent = model(&Endpoint::new([]).url);
    silent.timeout = Duration::from_millis(200);
    let result = client(silent).complete(&|_| "x".into(), &mut |_| panic!("it was retried"));
    assert_eq!(result, Err(ModelError::Timeout));
    let busy = Endpoint::new([answer(503, "", ""), done()]);
    let result = client(model(&busy.url)).complete(&|_| "x".into(), &mut |_| false);
    assert_eq!(result, refused(503, None));
}

#[test]
fn a_url_or_a_key_that_would_expose_a_secret_is_refused() {
    let fault = |url: &str, key: &str| Model::new(url, "coder", Key::new(key)).err();
    for url in ["https://a.test/v1", "http://localhost:1", "http://127.0.0.2/", "http://[::1]:1/v1"]
    {
        assert_eq!(fault(url, KEY), None, "{url}");
    }
    for url in ["http://a.test/v1", "http://localhost.a.test", "http://127.0.0.1.a.test"] {
        assert_eq!((fault(url, KEY), fault(url, " ")), (Some(ModelError::PlainHttp), None));
    }
    for url in ["https://me:word@a.test", "http://localhost@a.test", "https://a.test/?key=1"] {
        assert_eq!(fault(url, ""), Some(ModelError::SecretInUrl), "{url}");
    }
    for url in ["", "localhost:8080", "ftp://a.test", "https://", "https://me:word/@a.test"] {
        assert_eq!(fault(url, ""), Some(ModelError::BadUrl), "{url}");
    }
    assert_eq!(fault("https://a.test", "sk-1\r\nx: y"), Some(ModelError::BadKey));
    assert!(!format!("{:?}", model("https://a.test")).contains(KEY));
}
