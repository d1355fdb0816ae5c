//! What one run of the test command printed and wrote.

use regex::regex;
use serde::de::DeserializeOwned;

use crate::sandbox::Finished;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct CommandOutput {
    pub finished: Finished,
    /// What it printed, without colours.
    pub text: String,
    pub records: Vec<u8>,
    pub reports: Vec<String>,
    #[serde(default)]
    pub logs: Vec<String>,
    /// Whether it was watched, and the sandbox refused it something.
    pub was_refused: bool,
}

impl CommandOutput {
    pub fn evidence(&self) -> Evidence<'_> {
        let Self { text: output, records, reports, logs, .. } = self;
        Evidence { output, records, reports, logs, listed: &[] }
    }
}

/// What a runner reads results from.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    /// What the command printed, without colours.
    pub output: &'a str,
    /// The lines of JSON that a plug-in of ours wrote.
    pub records: &'a [u8],
    /// The XML files that it wrote. Those of earlier runs are not among them.
    pub reports: &'a [String],
    /// Likewise the logs of its runner, for one that has any.
    pub logs: &'a [String],
    /// The tests that are known to exist, for a runner that only counts those that pass.
    pub listed: &'a [String],
}

impl<'a> Evidence<'a> {
    /// Nothing but printed text.
    pub fn printed(output: &'a str) -> Self {
        Self { output, ..Self::default() }
    }

    /// The records that parse as a `T`.
    pub fn records<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        self.records.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice)
    }

    /// Whether our plug-in for `runner` ran.
    pub fn has_plugin(&self, runner: &str) -> bool {
        let record = format!(r#"{{"is": "runner", "name": "{runner}"}}"#);
        self.records.split(|byte| *byte == b'\n').any(|line| line == record.as_bytes())
    }
}

/// The output as text, without colours.
pub(crate) fn plain_text(output: &[u8]) -> String {
    // To end a colour, terminfo also resets the character set. Cargo makes links of some words.
    let colour =
        regex!(r"\x1b\[[0-9;]*[A-Za-z]\x0f?|\x1b\(B|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)");
    colour.replace_all(&String::from_utf8_lossy(output), "").into_owned()
}
