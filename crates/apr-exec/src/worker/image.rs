//! Building the image. Each attempt starts from the last, so that only changed files are compiled.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Monitor, Part, Worker};
use crate::baseline::{Baseline, Role};
use crate::candidate::{File, Start};
use crate::error::Result;
use crate::results::{Outcome, TestId};
use crate::sandbox::Bounds;
use crate::workspace::Purpose;
use crate::workspace::tree::{Checkpoint, Keep};

/// What came of [`Worker::load`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Whether the image built and its tests started.
    pub works: bool,
    /// What the commands printed, with the compiler's diagnostics.
    pub output: Vec<u8>,
}

/// The tree after the last attempt at an image, whether or not that built.
#[derive(Debug)]
pub(super) struct Attempt {
    tree: Checkpoint,
    overwritten: BTreeSet<PathBuf>,
}

impl Worker {
    /// Builds the *image*: the project with `files` written over it, on which every start but
    /// [`Start::Build`] runs. It replaces the image before it, unless its build fails. Only the
    /// files that differ from the last attempt's count as changed.
    ///
    /// The test command is then started once, under `monitor`, if it may compile too.
    pub fn load(
        &mut self,
        baseline: &Baseline,
        files: &[File],
        board_len: usize,
        monitor: &mut dyn Monitor,
    ) -> Result<Loaded> {
        (self.warm, self.fresh, self.screen) = Default::default();
        self.write_changes(files)?;
        self.board.resize(board_len)?;
        self.board.write(Part::Whole, &mut ())?; // a build may run what it has built
        let started = Instant::now();
        let built = self.retrying(|worker| worker.build(Duration::MAX, Purpose::ImageBuild))?;
        let mut tree = self.tree.checkpoint(Keep::All)?;
        let loaded = match built {
            Err(failed) => Loaded { works: false, output: failed.output },
            Ok(()) => {
                self.image = Some(tree);
                let loaded = self.retrying(|worker| worker.start_tests(baseline, monitor))?;
                self.compiling = self.compiling.max(started.elapsed());
                tree = self.image()?;
                loaded
            }
        };
        let overwritten = files.iter().map(|file| file.path.to_owned()).collect();
        self.last_attempt = Some(Attempt { tree, overwritten });
        Ok(loaded)
    }

    /// What the build prints with `files` written over the project. If it succeeds and `tests_too`,
    /// it is what the test command then prints. The image stays as it is.
    pub fn diagnose(
        &mut self,
        baseline: &Baseline,
        files: &[File],
        tests_too: bool,
    ) -> Result<Vec<u8>> {
        self.retrying(|worker| {
            worker.restore_built(files)?;
            match worker.build(Duration::MAX, Purpose::ImageBuild)? {
                Err(failed) => Ok(failed.output),
                Ok(()) if tests_too => {
                    let environment = worker.shared.environment(Purpose::ImageBuild);
                    let bounds = worker.image_bounds(baseline);
                    Ok(worker.test_until(bounds, environment, &mut |_| false)?.finished.output)
                }
                Ok(()) => Ok(Vec::new()),
            }
        })
    }

    /// The image. The unedited project stands in for it until one is loaded.
    fn image(&mut self) -> Result<Checkpoint> {
        self.image.clone().map_or_else(|| self.built(), Ok)
    }

    /// Makes the tree equal to the image, with `files` written over it.
    pub(super) fn restore_image(&mut self, files: &[File]) -> Result<()> {
        let image = self.image()?;
        self.tree.restore(&image, files)
    }

    /// Puts `files` in the tree of the last attempt, and touches only those that differ from it.
    fn write_changes(&mut self, files: &[File]) -> Result<()> {
        let built = self.built()?;
        let Some(Attempt { tree, mut overwritten }) = self.last_attempt.take() else {
            return self.tree.restore(&built, files);
        };
        for file in files {
            overwritten.remove(file.path);
        }
        let original = |path: PathBuf| Ok((built.read_file(&path)?, path));
        let originals = overwritten.into_iter().map(original).collect::<Result<Vec<_>>>()?;
        let mut changed =
            Vec::from_iter(originals.iter().map(|(bytes, path)| File { path, bytes }));
        for file in files {
            if tree.read_file(file.path)? != file.bytes {
                changed.push(*file);
            }
        }
        self.tree.restore(&tree, &changed)
    }

    /// Checks that the tests start, and keeps what the test command compiles in the image.
    fn start_tests(&mut self, baseline: &Baseline, monitor: &mut dyn Monitor) -> Result<Loaded> {
        let harness = baseline.harness.as_deref().filter(|_| baseline.start < Start::Command);
        let is_ready = match harness {
            Some(harness) if harness.forks() => {
                baseline.start == Start::Warm
                    && self.start_server(baseline, Start::Warm, monitor)?
            }
            Some(harness) => {
                // With no compiler, only loading the code shows a syntax error.
                harness.compiling_only().is_empty()
                    && self.tests_compile == Some(false)
                    && (!harness.loads_files()
                        || self.start_server(baseline, Start::Warm, &mut ())?)
            }
            None => false,
        };
        if is_ready {
            return Ok(Loaded { works: true, output: Vec::new() });
        }
        let image = self.image()?;
        self.tree.restore(&image, &[])?;
        self.board.write(Part::Whole, monitor)?;
        let mut environment = self.shared.environment(Purpose::ImageBuild);
        let compiling_only = harness.map_or(&[][..], |harness| harness.compiling_only());
        compiling_only.iter().for_each(|(name, value)| environment.set(name, value));
        let output = self.test_until(self.image_bounds(baseline), environment, &mut |_| false)?;
        let works = if compiling_only.is_empty() {
            let run = baseline.interpret(&output, Start::Command);
            let passed = baseline.history().with_role(Role::Passing);
            // Each file loads by itself there, so one that passes says nothing of the others.
            let is_lost = |test: TestId| {
                run.tests[test.0].outcome == Outcome::Missing
                    && baseline.history()[test].usual.outcome != Outcome::Missing
            };
            (passed.is_empty() || passed.iter().any(|test| run.tests[test.0].passed()))
                && !(baseline.loads_files() && baseline.targets().into_iter().any(is_lost))
        } else {
            output.finished.succeeded()
        };
        let compiled = self.tree.checkpoint(Keep::Compiled)?;
        // The first image changes every source file, so it shows whether the tests ever compile.
        if works {
            self.tests_compile.get_or_insert(!compiled.differences(&image).is_empty());
        }
        self.image = Some(compiled);
        Ok(Loaded { works, output: output.finished.output })
    }

    /// The bounds on the first run of an image, which may have to compile all of it.
    pub(super) fn image_bounds(&self, baseline: &Baseline) -> Bounds {
        let usual = baseline.command_bounds(self.compiling, 1);
        let spare = self.limits().silence / if baseline.hangs() { 10 } else { 1 };
        let output = if baseline.hangs() { usual.output } else { self.limits().output };
        Bounds::silent_for(usual.silence.saturating_add(spare), output)
    }
}
