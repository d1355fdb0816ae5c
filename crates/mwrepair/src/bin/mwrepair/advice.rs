//! What to do next, for each way in which a run can fail.

use mwrepair::apr_engine::Error;
use mwrepair::apr_exec::Error as Exec;

const RUN_AGAIN: &str = "run it again once the cause is gone; the project is unchanged";

/// A cause, and the next step.
pub struct Failure {
    pub cause: String,
    pub next: &'static str,
}

impl Failure {
    pub fn new(cause: impl Into<String>, next: &'static str) -> Self {
        Self { cause: cause.into(), next }
    }
}

impl From<mwrepair::Error> for Failure {
    fn from(error: mwrepair::Error) -> Self {
        let next = match error {
            mwrepair::Error::Engine(error) => return error.into(),
            mwrepair::Error::ChangedMeanwhile(_) => {
                "read the patch.diff there, or run again and change nothing while the job waits"
            }
            _ => RUN_AGAIN,
        };
        Self::new(error.to_string(), next)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let next = match &error {
            Error::Run(Exec::BuildFails { .. }) => {
                "make the --build command succeed. It runs with no network, so fetch dependencies first, and it can write outside the project only to a --writable folder"
            }
            Error::Run(Exec::NotInstalled { .. }) => {
                "install it or put it on the PATH, or give other commands with --build and --test"
            }
            Error::Run(Exec::NotDownloaded { remedy, .. }) => remedy,
            Error::Run(Exec::TestsDoNotBuild { .. }) => {
                "mend those errors, or give a --test command that leaves out that part or that check"
            }
            Error::Run(Exec::NoTests { .. }) => {
                "check that the --test command, run by hand in the project, runs the tests"
            }
            Error::Run(Exec::NoFailure { .. }) => {
                "add a test that fails because of the bug, and make sure that the --test command runs it"
            }
            Error::Run(Exec::UnknownTarget { .. } | Exec::TargetDoesNotFail { .. }) => {
                "give --target the name of a failing test, or leave it out to fix them all"
            }
            Error::Run(Exec::OnlyRefused { .. }) => {
                "start a server that they need with --service, or give --target a test that fails outside the sandbox too"
            }
            Error::Run(Exec::ServiceFails { .. }) => {
                "make the --service command start the server in the background, wait until it is ready, and end"
            }
            Error::Run(Exec::NoConfinement(_)) => {
                "allow user namespaces or use a kernel with Landlock. In a throw-away machine, --no-sandbox runs without either"
            }
            Error::Run(Exec::ScratchInsideProject(_)) => {
                "set TMPDIR to a folder outside the project"
            }
            Error::Run(Exec::DiskFull(_)) => {
                "free some space, or move TMPDIR or --out to a larger disk; what was stored is kept"
            }
            Error::Run(Exec::Damaged { .. }) => {
                "restore that file, or move it away to start anew; it has not been changed"
            }
            Error::Run(Exec::NewerFormat { .. }) => {
                "use the newer mwrepair, or another folder with --out; the file has not been changed"
            }
            Error::Run(Exec::Mismatch(..)) => {
                "move away the files of one of the runs, and give every shard the same checkout and options"
            }
            Error::Run(Exec::Stale { .. }) => "run it again, which measures all tests anew",
            Error::Run(Exec::Stopped) => "raise --time-limit",
            Error::Run(Exec::InUse(_)) => "wait for it to end, or choose another folder with --out",
            Error::Run(Exec::Slurm(_)) => {
                "check that Slurm's commands work here, the --sbatch options, and that every node sees this program, DIR and --out"
            }
            Error::NoPool(_) => {
                "build one with `mwrepair pool build`, or name its folder with --out"
            }
            Error::OtherPool(_) => {
                "give the same --seed and --operators, or another folder with --out"
            }
            Error::Hint { .. } => "give --hint a unified diff of the project as it is now",
            Error::StalePool => "run `mwrepair pool update` before the shards",
            Error::NothingPasses { .. } => {
                "check that the --test command, run by hand in the project, passes some tests"
            }
            Error::NothingToEdit(_) => {
                "point --source at the code that the tests run, and check --exclude"
            }
            Error::OtherLanguage(_) => {
                "if the fault is in a part that is in one of those, give its tests with --test and its files with --source"
            }
            Error::OutputOutside(_) => {
                "give the folder with --out, if that is where you want the results"
            }
            Error::NotApplied { .. } => {
                "make the file writable, and apply patch.diff from the output folder"
            }
            Error::NotRestored { .. } => "restore that file from the copy, or from version control",
            Error::NoEffect { .. } => {
                "check in the output above that the tests start, that they use the code in --source and not an installed copy, and that --build rebuilds it"
            }
            Error::OutsideProject(_) => {
                "give --source and --exclude paths inside DIR, or choose a larger DIR"
            }
            Error::Output { .. } | Error::ForeignOutput(_) => "choose another folder with --out",
            Error::Changed(_) => {
                "merge patch.diff from the output folder by hand, or run the repair again"
            }
            Error::File { .. } | Error::Run(Exec::File { .. } | Exec::NotInProject(_)) => {
                "check that path; paths are relative to DIR"
            }
            _ => RUN_AGAIN,
        };
        Self::new(error.to_string(), next)
    }
}
