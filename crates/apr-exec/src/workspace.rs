//! The scratch folder that holds a snapshot of the project and every worker's copy.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::error::{Context, Result};
use crate::sandbox::{Cell, Environment, Sandbox};
use crate::tree::{self, COPY, Checkpoint, TEMP};
use crate::{Confinement, Error, Project, Worker, quote, runner};

const PREFIX: &str = "apr-exec-";
const LOCK: &str = "lock";
/// With less room than this, a failed run may have failed for want of it.
const LEAST_FREE_BYTES: u64 = 1 << 20;

/// A snapshot of a [`Project`], from which [`Worker`]s make their private copies.
///
/// It lives in the system's temporary folder until it and its workers are dropped.
#[derive(Clone, Debug)]
pub struct Workspace(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub project: Project,
    pub snapshot: Checkpoint,
    pub sandbox: Sandbox,
    pub environment: Environment,
    /// The test command, changed only so that its runner reports on every test.
    pub test_command: String,
    /// A variable, and what the runner needs added to it for the same purpose.
    pub runners_variable: OnceLock<(&'static str, String)>,
    pub store: PathBuf,
    scratch: Scratch,
}

impl Workspace {
    /// Finds out how commands can be confined here, and takes the snapshot.
    pub fn open(mut project: Project) -> Result<Self> {
        project.dir = project.dir.canonicalize().at(&project.dir)?;
        let scratch = Scratch::new(&project.dir)?;
        let sandbox = Sandbox::probe(&project, &scratch.new_cell()?.1)?;
        let (store, plugins) = (scratch.dir.join("store"), scratch.dir.join("plugins"));
        fs::create_dir(&store).at(&store)?;
        let left_out = project.left_out.iter().map(|path| project.dir.join(path).canonicalize());
        let left_out: Vec<_> = left_out.flatten().collect();
        let is_left_out = |path: &Path| {
            left_out.iter().any(|out| out == path)
                || path.parent().is_some_and(|dir| sandbox.is_overlaid(dir))
                || runner::cargo::is_dispensable(path)
        };
        let snapshot = Checkpoint::of_project(&project.dir, &is_left_out, &store, &project.stop)?;
        let mut environment =
            Environment { variables: std::env::vars_os().collect(), ..Environment::default() };
        let is_offline = sandbox.confinement != Confinement::Off;
        runner::cargo::set_up(&project.dir, is_offline, &mut environment);
        let test_command = runner::cargo::report_all(&project.test);
        let test_command = runner::pytest::install(&plugins, &test_command, &mut environment)?;
        let shared = Shared {
            project,
            snapshot,
            sandbox,
            environment,
            test_command,
            runners_variable: OnceLock::new(),
            store,
            scratch,
        };
        Ok(Self(Arc::new(shared)))
    }

    /// The confinement in force.
    pub fn confinement(&self) -> Confinement {
        self.0.sandbox.confinement
    }

    /// Whether the sandbox can tell what it [refuses](crate::Baseline::refused) a test. It cannot where
    /// processes may not read each other's memory, or inside another sandbox of this kind.
    pub fn notices_refusals(&self) -> bool {
        self.0.sandbox.has_broker()
    }

    /// Whether two runs so far have asked for the same port, or the same name in `/tmp`. With
    /// [Landlock](Confinement::Landlock) alone those are the host's, so runs side by side would fail
    /// each other. Measure the baseline again with one worker, and use only that.
    pub fn needs_one_worker(&self) -> bool {
        self.0.sandbox.uses_fixed_names()
    }

    /// The bytes that a file of the project had when the snapshot was taken.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.0.snapshot.read_file(path)
    }

    /// A new worker. It copies the project when it is first used.
    pub fn worker(&self) -> Result<Worker> {
        let (dir, cell) = self.0.scratch.new_cell()?;
        Worker::new(Arc::clone(&self.0), dir, cell)
    }
}

impl Shared {
    /// The user's environment, but with one test at a time, so that a crash names its test.
    pub fn orderly_environment(&self) -> Environment {
        let mut environment = self.environment.clone();
        environment.set("RUST_TEST_THREADS", "1");
        environment
    }

    /// The environment for candidates, whose verdicts must not vary from run to run, and whose
    /// stack traces nobody reads.
    pub fn steady_environment(&self) -> Environment {
        let mut environment = Environment { fixed_addresses: true, ..self.orderly_environment() };
        environment.set_default("PYTHONHASHSEED", "0");
        environment.set("RUST_BACKTRACE", "0");
        environment
    }

    /// The environment for runs on an image. Naming the frames of a sanitizer's report takes far
    /// longer than most tests, and only suppressions need the names.
    pub fn image_environment(&self) -> Environment {
        let mut environment = self.steady_environment();
        let options =
            ["ASAN_OPTIONS", "LSAN_OPTIONS"].map(|name| environment.get(name).unwrap_or_default());
        let options = options.map(|text| text.to_string_lossy().into_owned());
        if !options.iter().chain([&self.test_command]).any(|text| text.contains("suppressions")) {
            // AddressSanitizer reads this one too, and test commands seldom set it.
            environment.set("LSAN_OPTIONS", format!("symbolize=0:{}", options[1]));
        }
        environment
    }

    /// The environment for building an image, where each error that is not shown costs a build.
    pub fn drafting_environment(&self) -> Environment {
        let mut environment = self.image_environment();
        environment.set_default("MAKEFLAGS", "k");
        environment
            .set_default("JDK_JAVAC_OPTIONS", "-Xmaxerrs 100000 -XDshould-stop.ifError=FLOW");
        environment
    }

    /// Shell text that runs `command` once the project's service, if it has one, is ready in `cell`.
    /// No other may be running there.
    pub fn after_service(&self, cell: &Cell, command: &str) -> Result<String> {
        let Some(service) = &self.project.service else { return Ok(command.into()) };
        tree::remove(&cell.service()).at(&cell.service())?;
        // If it fails, the run ends as one that was killed does, and is tried again.
        Ok(format!("sh -c {} >/dev/null 2>&1 || kill -KILL $$\n{command}", quote(service)))
    }

    /// A full disk fails tests and builds that would have passed, so it must not pass for a verdict.
    pub fn check_room(&self) -> Result<()> {
        let dir = &self.scratch.dir;
        let disk = rustix::fs::statvfs(dir).at(dir)?;
        let has_room = disk.f_blocks == 0 || disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
        if has_room { Ok(()) } else { Err(Error::DiskFull(dir.clone())) }
    }
}

/// A temporary folder, locked while it is in use so that a later run can clear up after a kill.
#[derive(Debug)]
struct Scratch {
    dir: PathBuf,
    _lock: fs::File,
}

impl Scratch {
    fn new(project: &Path) -> Result<Self> {
        let temp = std::env::temp_dir();
        let temp = temp.canonicalize().at(&temp)?;
        if temp.starts_with(project) {
            return Err(Error::ScratchInsideProject(temp));
        }
        Self::sweep(&temp);
        let private = fs::Permissions::from_mode(0o700);
        let dir = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(private)
            .tempdir_in(&temp)
            .at(&temp)?;
        // It gets its name only once it is held, or another run could sweep the folder away.
        let lock = tempfile::NamedTempFile::new_in(&dir).at(dir.path())?;
        lock.as_file().lock().at(dir.path())?;
        let lock = lock.persist(dir.path().join(LOCK)).at(dir.path())?;
        Ok(Self { dir: dir.keep(), _lock: lock })
    }

    fn sweep(temp: &Path) {
        let user = rustix::process::geteuid().as_raw();
        for entry in fs::read_dir(temp).into_iter().flatten().flatten() {
            let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
                && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
            let is_abandoned = || {
                fs::File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
            };
            if is_ours && is_abandoned() {
                let _ = tree::remove(&entry.path());
            }
        }
    }

    fn new_cell(&self) -> Result<(PathBuf, Cell)> {
        let dir = tempfile::Builder::new().prefix("").tempdir_in(&self.dir).at(&self.dir)?.keep();
        let root = dir.join("tree");
        let cell =
            Cell { copy: root.join(COPY), temp: root.join(TEMP), layers: dir.join("layers"), root };
        for folder in [&cell.copy, &cell.temp, &cell.layers] {
            fs::create_dir_all(folder).at(folder)?;
        }
        Ok((dir, cell))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = tree::remove(&self.dir);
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
        joined
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
