//! A project whose code reads the file `mode`, with its baseline.

use std::path::Path;
use std::time::Duration;

use apr_exec::{Baseline, Candidate, File, Project, Question, Start, Verdict, Worker, Workspace};

use super::lay;

pub struct Lab {
    /// The second, since the first is where the runner was studied.
    pub worker: Worker,
    pub baseline: Baseline,
    _outer: tempfile::TempDir,
}

impl Lab {
    /// The project is the folder `inner` of `files`. Its `mode` starts as `bug`.
    pub fn new(
        files: &[(&str, &str)],
        inner: &str,
        commands: (Option<&str>, &str),
        bug: &str,
    ) -> Self {
        Self::open(files, inner, bug, |dir| {
            let mut project = Project::new(dir, commands.1);
            project.build = commands.0.map(String::from);
            project
        })
    }

    pub fn guessed(files: &[(&str, &str)]) -> Self {
        Self::open(files, "", "wrong", |dir| Project::guess(dir).unwrap())
    }

    pub fn open(
        files: &[(&str, &str)],
        inner: &str,
        bug: &str,
        project: impl Fn(&Path) -> Project,
    ) -> Self {
        let (outer, awkward) = lay(files);
        // CMake cannot link a shared library under a path with a comma.
        let dir = outer.path().join("the prójèct");
        std::fs::rename(awkward, &dir).unwrap();
        std::fs::write(dir.join(inner).join("mode"), bug).unwrap();
        let mut project = project(&dir.join(inner));
        project.limits.silence = Duration::from_secs(if bug == "hang" { 8 } else { 60 });
        let workspace = Workspace::open(project).unwrap();
        let mut baseline = Baseline::measure(&mut [workspace.worker().unwrap()], &[]).unwrap();
        let mut worker = workspace.worker().unwrap();
        let loaded = worker.load(&baseline, &[], 0, &mut ()).unwrap();
        assert!(loaded.works, "{}", String::from_utf8_lossy(&loaded.output));
        assert_eq!(baseline.survey(&mut worker, &mut ()).unwrap(), None);
        Self { worker, baseline, _outer: outer }
    }

    pub fn judge(&mut self, mode: &str, start: Start, question: Question) -> Verdict {
        let files = [File { path: Path::new("mode"), bytes: mode.as_bytes() }];
        let mut candidate = Candidate::new(&files);
        candidate.start = start;
        self.worker.judge(&self.baseline, &candidate, question, &mut ()).unwrap().unwrap()
    }

    pub fn confirms(&mut self, mode: &str) -> bool {
        let files = [File { path: Path::new("mode"), bytes: mode.as_bytes() }];
        self.worker.confirm(&self.baseline, &files).unwrap().is_none()
    }

    #[track_caller]
    pub fn assert_tests(&self, path: &str, targets: &[&str], passing: usize) {
        let baseline = &self.baseline;
        let passed = baseline.names(&baseline.passing());
        assert_eq!(baseline.names(&baseline.targets()), targets, "{passed:?}");
        assert_eq!((baseline.path(baseline.start()), passed.len()), (path, passing), "{passed:?}");
    }

    #[track_caller]
    pub fn assert_fixes_nothing(&mut self, mode: &str) {
        for start in [self.baseline.start(), Start::Command] {
            assert!(!self.judge(mode, start, Question::Repair).fixes, "{start:?}");
        }
        assert!(!self.confirms(mode));
    }

    /// `right` fixes the target, `overfit` also breaks a test, and `exit` ends the process with 0.
    #[track_caller]
    pub fn assert_starts_agree(&mut self) {
        let modes = [("right", true, true), ("wrong", false, true), ("overfit", true, false)];
        for start in [Start::Warm, Start::Command] {
            for (mode, fixes, safe) in modes {
                let verdict = self.judge(mode, start, Question::Both);
                let found = (verdict.fixes, verdict.safe, verdict.start);
                assert_eq!(found, (fixes, Some(safe), start), "{mode}");
            }
            if !self.baseline.trusts_exit_status() {
                assert!(!self.judge("exit", start, Question::Repair).fixes);
            }
        }
        assert!(self.confirms("right"));
    }
}
