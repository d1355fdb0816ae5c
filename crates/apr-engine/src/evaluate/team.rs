//! Confirming a patch on two workers at once.

use std::panic::resume_unwind;

use apr_exec::{Confirmation, ConfirmingRuns, Verdict};
use apr_mutate::{Edit, Patch};

use super::evaluator::Evaluator;
use super::image::as_files;
use crate::error::Error;
use crate::executor::{Executor, Readiness};
use crate::trial::Trial;

/// An executor that is the first of some evaluators, but has a second help it to confirm.
pub struct Team<'a> {
    first: &'a mut Evaluator,
    helper: Option<&'a mut Evaluator>,
}

impl<'a> Team<'a> {
    /// The team of `first`, and of any one of `others`.
    pub fn new(first: &'a mut Evaluator, others: &'a mut [Evaluator]) -> Self {
        Self { first, helper: others.first_mut() }
    }
}

impl Executor for Team<'_> {
    fn readiness(&self, edit: &Edit) -> Readiness {
        self.first.readiness(edit)
    }

    fn prepare(&mut self, edits: &[Edit]) -> Result<(), Error> {
        self.first.prepare(edits)
    }

    fn evaluate(&mut self, trial: &Trial) -> Result<Verdict, Error> {
        self.first.evaluate(trial)
    }

    /// The helper starts on the clean runs, while the first checks that the tests are not disarmed.
    fn confirm(&mut self, patch: &Patch) -> Result<Confirmation, Error> {
        let Self { first, helper } = self;
        // Clean runs are wasted on a patch that disarms the tests, and such patches come in numbers.
        let Some(helper) = helper.as_mut().filter(|_| !first.disarming_check.has_found_any())
        else {
            return first.confirm(patch);
        };
        let (project, runs) = (first.project.clone(), ConfirmingRuns::default());
        let sources = project.program.apply(patch)?;
        let files = as_files(&sources);
        let share = |evaluator: &mut Evaluator| {
            Ok(evaluator.worker.worker.confirm_share(&project.baseline, &files, &runs)?)
        };
        let cancelling = |part: Result<Confirmation, Error>| {
            if !matches!(part, Ok(Confirmation::Repair { .. })) {
                runs.cancel();
            }
            part
        };
        let (own, helpers) = std::thread::scope(|scope| {
            let helping = scope.spawn(|| cancelling(share(helper)));
            let own = first.disarming(patch).and_then(|reason| match reason {
                Some(reason) => Ok(Confirmation::Fails { reason }),
                // The helper may finish both runs before a second build would end.
                None if first.worker.worker.builds_slowly(&project.baseline) => {
                    Ok(Confirmation::Repair { notices: Vec::new() })
                }
                None => share(first),
            });
            (cancelling(own), helping.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        Ok(match (own?, helpers?) {
            (Confirmation::Repair { notices }, helpers) if notices.is_empty() => helpers,
            (own @ Confirmation::Repair { .. }, Confirmation::Repair { .. }) => own,
            (Confirmation::Repair { .. }, objection) | (objection, _) => objection,
        })
    }
}
