//! An endpoint on loopback that gives fixed answers in turn, and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

pub const KEY: &str = "sk-test-5ecre7-0123456789";

#[derive(Clone)]
pub struct Request {
    /// In lower case.
    pub head: String,
    pub body: Value,
}

pub struct Endpoint {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Endpoint {
    /// Once the answers have run out, it takes requests and stays silent.
    pub fn new(answers: impl IntoIterator<Item = String, IntoIter: Send + 'static>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (requests, mut answers) = (Arc::<Mutex<Vec<_>>>::default(), answers.into_iter());
        let seen = requests.clone();
        thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = Request::read(&stream);
                seen.lock().unwrap().push(request);
                match answers.next() {
                    Some(answer) => _ = stream.write_all(answer.as_bytes()),
                    None => unanswered.push(stream),
                }
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty());
        let head = String::from_iter(lines.map(|it| it.to_lowercase() + "\n"));
        let length = head.lines().find_map(|it| it.strip_prefix("content-length: ")).unwrap();
        let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
        Self { head, body }
    }

    pub fn prompt(&self) -> &str {
        self.body["messages"][0]["content"].as_str().unwrap()
    }
}

/// Each of `headers` ends in CRLF.
pub fn answer(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    let length = body.len();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}

pub fn reply(content: impl Into<Value>, finish: &str) -> String {
    let choice = json!({ "message": { "content": content.into() }, "finish_reason": finish });
    answer(200, "", json!({ "choices": [choice] }))
}

/// Its message echoes the key.
pub fn error(status: u16, code: &str) -> String {
    answer(status, "", json!({ "error": { "message": format!("bad key {KEY}"), "code": code } }))
}
