//! Tests that are each a process of their own. The server is a shell, so the sandbox is built once.

use super::prerequisites::{NOT_RUN, Prerequisites};
use super::{Harness, Launch, Message, Seat, quote};
use crate::runner::{Listing, Outcome};
use crate::sandbox::Environment;

/// Takes a status and the output. Gives the outcome, and where and how the test failed.
type Judge = Box<dyn Fn(i32, &str) -> (Outcome, String) + Send + Sync>;

/// One test.
pub(crate) struct Program {
    pub name: String,
    pub launch: Launch,
    pub judge: Judge,
}

pub(crate) struct Direct {
    names: Vec<String>,
    programs: Vec<Program>,
    /// Which of `programs` need which.
    pub prerequisites: Prerequisites,
    /// See [`Harness::compiling_only`].
    pub compiling_only: Vec<(String, String)>,
}

impl Direct {
    /// `programs` are in the order in which the runner reports them.
    pub fn new(programs: Vec<Program>) -> Self {
        let names = Listing::distinct(programs.iter().map(|program| program.name.as_str()));
        Self {
            names,
            programs,
            prerequisites: Prerequisites::default(),
            compiling_only: Vec::new(),
        }
    }
}

impl std::fmt::Debug for Direct {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("Direct").field(&self.names).finish()
    }
}

impl Harness for Direct {
    fn name(&self) -> &'static str {
        "direct"
    }

    fn starts_each_test(&self) -> bool {
        true
    }

    fn listed(&self) -> &[String] {
        &self.names
    }

    fn command(&self, seat: &Seat, _: &mut Environment) -> String {
        let [requests, records] = ["requests", "records"]
            .map(|end| quote(&seat.pipes.with_extension(end).to_string_lossy()));
        format!(r#"exec 4>>{records}; echo '{{"is": "idle"}}' >&4; exec /bin/sh -s <{requests}"#)
    }

    fn encode(&self, message: Message) -> Option<String> {
        let position = match message {
            Message::Begin { .. } => return self.prerequisites.begin(),
            Message::Run { position, .. } => position,
            Message::End => return None,
        };
        // Scripts under automake expect descriptor 9 to be the original standard error.
        let start = |test: usize, redirection: &str| {
            format!(
                "({}) </dev/null {redirection} 4>&- 9>&2",
                self.programs[test].launch.to_shell()
            )
        };
        let run = self.prerequisites.run(position, &start);
        Some(format!(r#"{run}; echo "{{\"is\": \"exited\", \"status\": $status}}" >&4"#))
    }

    fn judge_exit(&self, position: usize, status: i32, output: &str) -> (Outcome, String) {
        if status == NOT_RUN {
            return (Outcome::Failed, String::new());
        }
        (self.programs[position].judge)(status, output)
    }

    fn compiling_only(&self) -> &[(String, String)] {
        &self.compiling_only
    }
}
