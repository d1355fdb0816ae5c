//! Writing trials down, for a run that resumes this one and for the other shards.

use std::time::{Duration, Instant};

use apr_exec::stored::{Journal, Record};
use apr_exec::{Question, Shard};
use apr_mutate::{Patch, PatchId, Program, Restorer, SavedEdit};
use serde::{Deserialize, Serialize};

use crate::strategy::owner;
use crate::{Error, Evaluation, Lesson, Trial};

/// How often the other shards' journals are read.
const INTERVAL: Duration = Duration::from_secs(2);
/// A larger probe that is not a repair is kept without its edits.
const MOST_EDITS: usize = 8;

/// The detail of an [`Record`]. Its `place` says which shard the candidate falls to.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Tried {
        patch: PatchId,
        size: usize,
        edits: Vec<SavedEdit>,
        question: Question,
        patient: bool,
        found: Option<Evaluation>,
        /// The keys of [`Evaluation::opened`].
        opened: Vec<u64>,
    },
    Minimised {
        edits: Vec<SavedEdit>,
        disturbance: Option<f64>,
    },
}

/// The trials that are new, and the patches that have been minimised, each with its disturbance.
pub(super) type News = (Vec<Lesson>, Vec<(Patch, Option<f64>)>);

pub(crate) struct Memory<'a> {
    pub journal: Journal<Entry>,
    program: &'a Program,
    restorer: Restorer<'a>,
    shard: Shard,
    read: Option<Instant>,
}

impl<'a> Memory<'a> {
    pub fn new(journal: Journal<Entry>, program: &'a Program, shard: Shard) -> Self {
        Self { journal, program, restorer: Restorer::new(program), shard, read: None }
    }

    pub(super) fn note_trial(
        &mut self,
        trial: &Trial,
        found: Option<&Evaluation>,
    ) -> Result<(), Error> {
        let Trial { patch, question, patient, .. } = trial;
        let is_of_use = found.is_some_and(|found| match patch.len() {
            _ if found.is_repair() => true,
            1 => found.safe != Some(false) || found.cut_short,
            size => {
                size <= MOST_EDITS
                    && (found.cut_short || !found.fixed.is_empty() && found.safe == Some(true))
            }
        });
        let opened = found.iter().filter(|_| is_of_use).flat_map(|found| &found.opened);
        let entry = Entry::Tried {
            patch: patch.id(),
            size: patch.len(),
            edits: if is_of_use { self.save(patch)? } else { Vec::new() },
            question: *question,
            patient: *patient,
            found: found.cloned(),
            opened: opened.map(|at| self.program.key(*at)).collect(),
        };
        self.note(patch, found.is_some_and(|found| found.safe == Some(true)), entry)
    }

    pub(super) fn note_minimal(
        &mut self,
        patch: &Patch,
        disturbance: Option<f64>,
    ) -> Result<(), Error> {
        self.note(patch, true, Entry::Minimised { edits: self.save(patch)?, disturbance })
    }

    fn save(&self, patch: &Patch) -> Result<Vec<SavedEdit>, Error> {
        patch.edits().iter().map(|edit| Ok(self.program.save(edit)?)).collect()
    }

    fn note(&mut self, patch: &Patch, safe: bool, detail: Entry) -> Result<(), Error> {
        // A strategy may try a patch that falls to another shard, and it then counts for this one.
        let own = u64::from(self.shard.number() - 1);
        let (id, place) = (
            patch.id().as_u64(),
            Some(owner(patch)).filter(|it| self.shard.owns(*it)).unwrap_or(own),
        );
        Ok(self.journal.append(&Record { id, place, rank: 0, safe, detail })?)
    }

    pub(super) fn is_due(&self) -> bool {
        self.read.is_none_or(|read| self.shard != Shard::WHOLE && read.elapsed() >= INTERVAL)
    }

    pub(super) fn read(&mut self) -> Result<News, Error> {
        let (mut lessons, mut minimal, restorer) = (Vec::new(), Vec::new(), &self.restorer);
        let restore = |edits: &[SavedEdit]| {
            let edits: Vec<_> =
                edits.iter().map(|edit| restorer.restore(edit)).collect::<Option<_>>()?;
            Patch::new(edits).ok().filter(|patch| !patch.is_empty())
        };
        self.journal.read(|outcome| match outcome.detail {
            Entry::Minimised { edits, disturbance } => {
                minimal.extend(restore(&edits).map(|it| (it, disturbance)))
            }
            Entry::Tried { patch: id, size, edits, question, patient, found, opened } => {
                let opened = opened.into_iter().filter_map(|key| restorer.statement(key)).collect();
                let found = found.map(|found| Evaluation { opened, ..found });
                let (patch, is_own) = (restore(&edits), self.shard.owns(outcome.place));
                lessons.push(Lesson { id, size, patch, question, patient, found, is_own });
            }
        })?;
        self.read = Some(Instant::now());
        Ok((lessons, minimal))
    }
}
