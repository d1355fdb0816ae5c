//! An API key, and where it must not get.

use std::ffi::OsString;
use std::{env, fmt};

/// A shorter key is a placeholder, as local servers take, and turns up in other text by chance.
const SHORTEST_SECRET: usize = 8;

/// An API key. Its `Debug` form does not show it.
#[derive(Clone)]
pub struct Key(String);

impl Key {
    /// The key in `text`, without white space around it, or `None` if that leaves nothing.
    pub fn new(text: &str) -> Option<Self> {
        Some(Self(text.trim().into())).filter(|key| !key.0.is_empty())
    }

    /// The names of this process's variables that hold it, to [hide](apr_exec::Project::hidden_variables)
    /// from a project's commands.
    pub fn holders(&self) -> Vec<OsString> {
        let holders = env::vars_os().filter(|(_, value)| self.is_in(&value.to_string_lossy()));
        holders.map(|(name, _)| name).collect()
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        if self.0.len() < SHORTEST_SECRET { text.trim() == self.0 } else { text.contains(&self.0) }
    }

    pub(super) fn fits_a_header(&self) -> bool {
        self.0.bytes().all(|byte| byte.is_ascii_graphic())
    }

    pub(super) fn authorization(&self) -> String {
        format!("Bearer {}", self.0)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
