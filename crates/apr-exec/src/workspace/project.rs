//! What to run, where, and within which limits.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::sandbox::{Confinement, Limits, Stop};

/// A folder with the commands that build and test it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Project {
    /// The project's folder. It is read once and never written.
    pub dir: PathBuf,
    /// Shell text that runs the tests, in `dir`.
    pub test: String,
    /// Shell text that builds the project, in `dir`.
    pub build: Option<String>,
    /// Shell text that starts a database or another server that the tests need, in `dir`. It must
    /// end once the server is ready, and leave that in the background.
    ///
    /// It runs in the tests' own sandbox, before them, and has no more rights than they have. Its
    /// files belong in the folder `$APR_SERVICE_DIR`, which is empty at each start.
    pub service: Option<String>,
    /// Paths inside `dir` that the private copies leave out, such as a tool's output folder.
    pub left_out: Vec<PathBuf>,
    /// Folders in `dir` that no candidate changes, and in which nothing has to last from one command
    /// to the next. With namespaces, the first few are overlaid instead of copied.
    pub data: Vec<PathBuf>,
    /// Folders outside `dir` that the commands need to write. With namespaces the writes are
    /// thrown away after each run; without, they are real.
    pub writable: Vec<PathBuf>,
    /// The environment variables that the commands do not get. They get all others.
    pub hidden_variables: Vec<OsString>,
    /// The confinement to use. `None` takes the best there is, and refuses to run with none.
    pub confinement: Option<Confinement>,
    /// What one run may use.
    pub limits: Limits,
    /// Ends the work from outside.
    pub stop: Stop,
}

impl Project {
    /// A project with no build command, confined as well as the machine allows.
    pub fn new(dir: impl Into<PathBuf>, test: impl Into<String>) -> Self {
        Self {
            dir: dir.into(),
            test: test.into(),
            build: None,
            service: None,
            left_out: Vec::new(),
            data: Vec::new(),
            writable: Vec::new(),
            hidden_variables: Vec::new(),
            confinement: None,
            limits: Limits::default(),
            stop: Stop::default(),
        }
    }
}
