//! A real `llama-server`, with a model of random weights.

use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use crate::*;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs llama-server, and Python's gguf"]
fn a_real_server_checks_the_key_limits_the_reply_and_refuses_a_long_prompt() {
    let dir = tempfile::tempdir().unwrap();
    let weights = dir.path().join("random.gguf");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/random_model.py");
    assert!(Command::new("python3").arg(script).arg(&weights).status().unwrap().success());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let flags = format!("--port {port} --api-key {KEY} -c 512 -np 1 -t 1 --ignore-eos -m");
    let mut command = Command::new("llama-server");
    command.args(flags.split(' ')).arg(&weights).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut server = Server(command.spawn().unwrap());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("server is listening")));
    std::thread::spawn(move || log.count());

    let url = format!("http://127.0.0.1:{port}/v1");
    let mut limited = model(&url);
    limited.tokens = 16.try_into().unwrap();
    let reply = client(limited.clone()).complete(&|_| "Hello".into(), &mut |_| false).unwrap();
    // Each token is one letter.
    assert_eq!((reply.text.len(), reply.finish), (16, Finish::CutOff), "{}", reply.text);

    let halvings = Cell::new(0);
    let prompt = |it| {
        halvings.set(it);
        "x".repeat(1200 >> it)
    };
    let reply = client(limited).complete(&prompt, &mut |time| time.is_zero()).unwrap();
    assert_eq!((halvings.get(), reply.text.len()), (2, 4));

    let stranger = Model::new(&url, "coder", Key::new("sk-another-key")).unwrap();
    let result = client(stranger).complete(&|_| "Hello".into(), &mut |_| panic!("it was retried"));
    assert_eq!(result, refused(401, Some("authentication_error")));
}
