//! Keeping a search in a file.

use std::cell::Cell;
use std::time::{Duration, Instant};
use std::{fs, io};

use bgp::symbolic::{Checkpoint, Settings};

use crate::Result;
use crate::files::Output;
use crate::terminal::say;

const INTERVAL: Duration = Duration::from_secs(5);

pub struct CheckpointFile {
    output: Output,
    saved: Cell<Instant>,
}

impl CheckpointFile {
    pub fn new(output: Output) -> Self {
        Self { output, saved: Cell::new(Instant::now()) }
    }

    /// The search to go on with, if the file exists. It must have the `wanted` settings.
    pub fn load(&self, wanted: &Settings) -> Result<Option<Checkpoint>> {
        let path = self.output.path();
        let refusal = |cause: String| format!("cannot resume from {}: {cause}", path.display());
        let json = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| refusal(error.to_string()))?,
        };
        let checkpoint: Checkpoint = serde_json::from_slice(&json).map_err(|error| {
            refusal(format!("it is damaged, or is not a checkpoint of this version: {error}"))
        })?;
        let found = checkpoint.settings();
        if found != wanted {
            let flags = [
                (found.max_size != wanted.max_size, format!("--max-size {}", found.max_size)),
                (
                    found.validation != wanted.validation,
                    format!("--validation {}", found.validation),
                ),
                (found.functions != wanted.functions, "other --functions".to_owned()),
            ];
            let flag = flags.into_iter().find_map(|(differs, flag)| differs.then_some(flag));
            let flag = flag.unwrap_or_else(|| "other settings".to_owned());
            return Err(refusal(format!(
                "it was made with {flag}. Repeat its flags, or name a new file"
            ))
            .into());
        }
        say(format!("Resuming at generation {}", checkpoint.generation()));
        Ok(Some(checkpoint))
    }

    /// A failure here is no reason to lose the search.
    pub fn save_if_due(&self, checkpoint: impl FnOnce() -> Checkpoint) {
        if self.saved.get().elapsed() >= INTERVAL
            && let Err(cause) = self.save(&checkpoint())
        {
            say(format!("warning: {cause}"));
        }
    }

    pub fn save(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.saved.set(Instant::now());
        self.output.write(&serde_json::to_string(checkpoint)?)
    }
}
