//! The best patch that fixes only some of the targets.

use std::fmt;

use serde::Serialize;

use super::Findings;
use crate::error::Error;
use crate::evaluate::Evaluator;
use crate::files::Repair;
use crate::listing::first_few;

/// A patch that is not a repair, since some targets still fail with it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Partial {
    /// The patch.
    #[serde(flatten)]
    pub patch: Repair,
    /// The targets that pass with it.
    pub fixed: Vec<String>,
    /// Those that do not.
    pub unfixed: Vec<String>,
}

impl fmt::Display for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fixed, all) = (self.fixed.len(), self.fixed.len() + self.unfixed.len());
        writeln!(f, "a partial patch fixes {fixed} of the {all} targets, and breaks no test:")?;
        self.patch.edits.iter().try_for_each(|edit| writeln!(f, "  {edit}"))?;
        write!(f, "still failing: {}", first_few(&self.unfixed))
    }
}

impl Findings<'_> {
    /// The best partial repair that holds with a build of its own, minimised.
    pub fn confirm_partial(&self, evaluator: &mut Evaluator) -> Result<Option<Partial>, Error> {
        let project = evaluator.project.clone();
        while let Some((patch, appraisal)) = self.take_partial(evaluator)? {
            let passing = evaluator.confirm_partial(&patch)?;
            let (fixed, unfixed): (Vec<_>, Vec<_>) =
                project.baseline.targets().into_iter().partition(|target| passing.contains(target));
            if !fixed.is_empty() && !unfixed.is_empty() {
                let mut patch = Repair::new(&project.program, &patch, &appraisal)?;
                patch.confidence = 0.0;
                let [fixed, unfixed] = [fixed, unfixed].map(|tests| project.baseline.names(&tests));
                return Ok(Some(Partial { patch, fixed, unfixed }));
            }
        }
        Ok(None)
    }
}
