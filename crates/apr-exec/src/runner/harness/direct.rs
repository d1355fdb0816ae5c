//! Tests that are each a process of their own. The server is a shell, so the sandbox is built once.

use super::prerequisites::{NOT_RUN, Prerequisites};
use super::{Harness, Launch, Message, ServerSetup, fork_server};
use crate::results::{Listing, Outcome};
use crate::sandbox::{Environment, quote_path};

/// Takes a status and the output. Gives the outcome, and where and how the test failed.
pub(crate) type ReadExit = Box<dyn Fn(i32, &str) -> (Outcome, String) + Send + Sync>;

/// One test.
pub(crate) struct Program {
    pub name: String,
    pub launch: Launch,
    pub read_exit: ReadExit,
}

#[derive(Default)]
pub(crate) struct Direct {
    /// In the order in which the runner reports them.
    pub programs: Vec<Program>,
    pub prerequisites: Prerequisites,
    /// See [`Harness::compiling_only`].
    pub compiling_only: Vec<(String, String)>,
    /// The programs do not start through the C library, so a [`fork_server`] cannot stop them.
    pub has_own_start: bool,
}

impl Harness for Direct {
    fn name(&self) -> &'static str {
        "direct"
    }

    fn starts_each_test(&self) -> bool {
        true
    }

    fn suits_fork_servers(&self) -> bool {
        !self.has_own_start
    }

    fn listed(&self) -> Vec<String> {
        Listing::distinct(self.programs.iter().map(|program| program.name.as_str()))
    }

    fn command(&self, setup: &ServerSetup, _: &mut Environment) -> String {
        let [requests, records] =
            ["requests", "records"].map(|end| quote_path(&setup.pipes.with_extension(end)));
        let mut servers = format!("exec {}; ", fork_server::CLOSED);
        if let Some((library, tests)) = setup.fork_servers {
            servers += &fork_server::pipe(8);
            // A test that has to come first may be what builds the program.
            let tests =
                tests.iter().enumerate().filter(|(_, it)| !self.prerequisites.has_any(**it));
            let start = |(slot, &test): (_, &usize)| {
                fork_server::start(slot, &self.programs[test].launch, library)
            };
            servers.extend(tests.map(start));
        }
        format!(
            r#"exec 4>>{records}; {servers}echo '{{"is": "idle"}}' >&4; exec /bin/sh -s <{requests}"#
        )
    }

    fn encode(&self, message: Message) -> Option<String> {
        let (position, slot) = match message {
            Message::Begin { .. } => return self.prerequisites.begin(),
            Message::Run { position, slot, .. } => (position, slot),
            Message::End { .. } => return None,
        };
        // Scripts under automake expect descriptor 9 to be the original standard error.
        let start = |test: usize, redirection: &str| {
            let launch = self.programs[test].launch.to_shell();
            let alone =
                format!("({launch}) </dev/null {redirection} 4>&- {} 9>&2", fork_server::CLOSED);
            slot.filter(|_| test == position)
                .map_or(alone.clone(), |it| fork_server::run(it, &alone))
        };
        let run = self.prerequisites.run(position, &start);
        Some(format!(r#"{run}; echo "{{\"is\": \"exited\", \"status\": $status}}" >&4"#))
    }

    fn read_exit(&self, position: usize, status: i32, output: &str) -> (Outcome, String) {
        if status == NOT_RUN {
            return (Outcome::Failed, String::new());
        }
        (self.programs[position].read_exit)(status, output)
    }

    fn compiling_only(&self) -> &[(String, String)] {
        &self.compiling_only
    }
}
