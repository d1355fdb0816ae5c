//! Hints that come while a search runs.

use apr_exec::Stop;
use apr_mutate::SourceFile;

/// Gives hints one at a time, and takes a while over each, as a language model does.
pub trait Adviser: Sync {
    /// Sets it to work on a reply, unless it is at one, one is unread, or it has no more. It never blocks.
    fn ask(&self);

    /// Whether a reply is there to be taken. It never blocks.
    fn has_reply(&self) -> bool;

    /// Takes that reply. If it holds a hint, returns [its files](crate::HintedFiles::sources).
    fn take(&self) -> Option<Vec<SourceFile>>;

    /// For a search with nothing else to try: asks, and blocks until a reply is there. It is false
    /// once `stop` is due, if no reply will come, and if the search does not ask or take for itself.
    fn wait(&self, stop: &Stop) -> bool;
}
