//! One private copy of the project, and the builds, test commands and servers that run in it.
//!
//! A worker runs what it is told to. `judge/` decides what to run, and what the results mean.

mod board;
mod build;
mod command;
mod connection;
mod execute;
mod explore;
mod haste;
mod image;
mod screen;
mod serve;
mod server;
mod watched;

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use board::{Monitor, Part};
pub(crate) use execute::Request;
pub(crate) use haste::Haste;
pub use image::Loaded;
pub(crate) use watched::WatchedTest;

use crate::baseline::Baseline;
use crate::candidate::File;
use crate::error::Result;
use crate::sandbox::{Bounds, Ending, Environment, Finished, Limits, PrivateFolders, Watcher};
use crate::workspace::tree::{Checkpoint, Tree};
use crate::workspace::{Purpose, Shared, Workspace};
use board::Board;
use server::Server;

/// A private copy of the project, in which one candidate runs at a time.
///
/// No file or process that a candidate leaves reaches the next. Python candidates whose targets fail
/// at once share a fork, in which what they changed is undone.
#[derive(Debug)]
pub struct Worker {
    // The servers come first, so that they are killed before their folders are removed.
    warm: Option<Server>,
    fresh: Option<Server>,
    /// Whether the targets do the same in a fresh fork as in the whole suite, once that is known.
    fresh_is_faithful: Option<bool>,
    /// How long they take there, with their imports.
    fresh_time: Option<Duration>,
    screen: screen::Screen,
    tree: Tree,
    /// The unedited project, built.
    built: Option<Checkpoint>,
    image: Option<Checkpoint>,
    last_attempt: Option<image::Attempt>,
    /// Whether the test command compiles, once an image has shown that.
    tests_compile: Option<bool>,
    /// The longest that building has taken, in the build command or the test command.
    compiling: Duration,
    /// Logs what new servers are refused.
    watcher: Option<Arc<Watcher>>,
    /// Whether something other than the candidate may have decided the run that is under way.
    is_disturbed: bool,
    pub(crate) haste: Haste,
    /// Whether a first run had the sandbox allow more writes.
    pub(crate) has_allowed_writes: bool,
    /// How often it has started on some tests.
    pub(crate) runs: u64,
    board: Board,
    pub(crate) folders: PrivateFolders,
    shared: Arc<Shared>,
}

/// What a confined command did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its status as a shell gives it, or `None` if it was killed for breaking a limit.
    pub status: Option<i32>,
    /// Its standard output and error, interleaved.
    pub text: Vec<u8>,
}

impl Workspace {
    /// A new worker. It copies the project when it is first used.
    pub fn worker(&self) -> Result<Worker> {
        let folders = PrivateFolders::create(&self.0.scratch.dir)?;
        Ok(Worker {
            warm: None,
            fresh: None,
            fresh_is_faithful: None,
            fresh_time: None,
            screen: Default::default(),
            tree: Tree::new(
                folders.tree.clone(),
                self.0.saved_files.clone(),
                true,
                self.0.project.stop.clone(),
            ),
            built: None,
            image: None,
            last_attempt: None,
            tests_compile: None,
            compiling: Duration::ZERO,
            watcher: None,
            is_disturbed: false,
            haste: Haste::No,
            has_allowed_writes: false,
            runs: 0,
            board: Board::create(folders.root.join("board"))?,
            folders,
            shared: Arc::clone(&self.0),
        })
    }
}

impl Worker {
    /// Where this worker's image finds its board. See [`Monitor`].
    pub fn board_path(&self) -> &Path {
        &self.board.path
    }

    /// Runs any shell text, confined, in a clean copy with `files` written over it.
    ///
    /// ```
    /// use apr_exec::{Project, Workspace};
    ///
    /// let dir = tempfile::tempdir()?;
    /// std::fs::write(dir.path().join("precious"), "kept")?;
    /// let mut worker = Workspace::open(Project::new(dir.path(), "true"))?.worker()?;
    /// assert_eq!(worker.shell("rm precious", &[])?.status, Some(0));
    /// assert_eq!(worker.shell("cat precious", &[])?.text, b"kept");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn shell(&mut self, command: &str, files: &[File]) -> Result<Output> {
        self.tree.restore(&self.shared.snapshot, files)?;
        let finished =
            self.run(command, self.shared.environment(Purpose::AsUser), self.widest_bounds())?;
        let status = match finished.ending {
            Ending::Exited(status) => Some(status),
            Ending::CutShort => None,
        };
        Ok(Output { status, text: finished.output })
    }

    /// Where commands see this worker's copy.
    pub fn project_dir(&self) -> &Path {
        self.shared.sandbox.project_dir(&self.folders)
    }

    /// Whether building the project has taken longer than a run of its tests.
    pub fn builds_slowly(&self, baseline: &Baseline) -> bool {
        self.compiling > baseline.duration
    }

    pub(crate) fn scratch_dir(&self) -> &Path {
        &self.shared.scratch.dir
    }

    pub(crate) fn limits(&self) -> Limits {
        self.shared.project.limits
    }

    /// The bounds on a run that nothing is known about.
    fn widest_bounds(&self) -> Bounds {
        Bounds::silent_for(self.limits().silence, self.limits().output)
    }

    /// Runs shell text to its end, on the tree as it is.
    fn run(&self, command: &str, environment: Environment, bounds: Bounds) -> Result<Finished> {
        self.shared.spawn(&self.folders, command, environment)?.finish(bounds, &mut |_| false)
    }

    /// Keeps a kill from outside, or a full disk, from being taken for the command's own failure.
    fn check_ending(&mut self, finished: &Finished) -> Result<()> {
        self.is_disturbed |= finished.ending.may_be_from_outside();
        self.shared.scratch.check_room()
    }

    /// Does `work`, and once more if it may have been disturbed. The second result is believed.
    fn retrying<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.is_disturbed = false;
        let first = work(self)?;
        let result = if self.is_disturbed { work(self)? } else { first };
        self.is_disturbed = false;
        Ok(result)
    }
}

/// Runs `work` on every item at once, one thread each, and returns the results in order.
///
/// The items are usually [`Worker`]s, or something that owns one.
pub fn in_parallel<W: Send, T: Send>(
    workers: &mut [W],
    work: impl Fn(usize, &mut W) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let spawn = |(index, worker)| scope.spawn(move || work(index, worker));
        let threads: Vec<_> = workers.iter_mut().enumerate().map(spawn).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|result| result.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}
