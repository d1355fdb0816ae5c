//! When a command is given up on, and how it ended.

use std::time::Duration;

/// When to give up on a command.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub total: Duration,
    pub silence: Duration,
    pub output: usize,
}

impl Bounds {
    /// A run gets this much, plus [`SLOWDOWN`](Self::SLOWDOWN) times what it usually takes.
    const LEAST_TIME: Duration = Duration::from_secs(1);
    const LEAST_OUTPUT: usize = 1 << 20;
    pub const SLOWDOWN: u32 = 10;

    /// No limit on the time, as long as the command keeps printing.
    pub fn silent_for(silence: Duration, output: usize) -> Self {
        Self { total: Duration::MAX, silence, output }
    }

    /// For a run that usually takes `time`, and prints `output` bytes.
    pub fn around(time: Duration, output: usize) -> Self {
        let time = Self::LEAST_TIME + time * Self::SLOWDOWN;
        let output = Self::LEAST_OUTPUT + output * Self::SLOWDOWN as usize;
        Self { total: time, silence: time, output }
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Ending {
    /// By itself, with this shell-style status.
    Exited(i32),
    /// Killed for its time, output, memory or tasks.
    CutShort,
}

impl Ending {
    /// Whether it was killed, by us or by a signal.
    pub fn is_abrupt(self) -> bool {
        matches!(self, Self::CutShort | Self::Exited(129..=159))
    }

    /// Whether it died of a signal that a scheduler, a user or the out-of-memory killer sends.
    pub fn may_be_from_outside(self) -> bool {
        [libc::SIGKILL, libc::SIGTERM].map(|signal| Self::Exited(128 + signal)).contains(&self)
    }
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Finished {
    pub ending: Ending,
    /// Standard output and error, interleaved.
    pub output: Vec<u8>,
    /// The time until it ended or, if it was cut short, until it last printed.
    pub busy: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// The last lines of the output, for a message.
    pub fn tail(&self) -> String {
        const BYTES: usize = 3000;
        const LINES: usize = 20;
        let text = String::from_utf8_lossy(&self.output[self.output.len().saturating_sub(BYTES)..]);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        let shown = lines[lines.len().saturating_sub(LINES)..].iter();
        // Control characters would act on the user's terminal.
        let plain = |line: &str| line.replace(|c: char| c.is_control() && c != '\t', "");
        let mut quoted: Vec<_> = shown.map(|line| format!("  | {}", plain(line))).collect();
        if self.ending == Ending::CutShort {
            quoted.push("  (killed for its silence, output, memory or number of processes)".into());
        }
        quoted.join("\n")
    }
}
