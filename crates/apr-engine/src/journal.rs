//! Writing trials down, for a run that resumes this one and for the other shards.

use std::time::{Duration, Instant};

use apr_exec::stored::{Journal, Record, Scope};
use apr_exec::{Question, Shard, Verdict};
use apr_mutate::{Patch, PatchId, Program, Restorer, SavedEdit};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::event::Listener;
use crate::files::OutFolder;
use crate::findings::Effect;
use crate::trial::{Origin, TrialResult, shard_key};

/// How often the other shards' journals are read.
const INTERVAL: Duration = Duration::from_secs(2);
/// A larger probe that is not a repair is kept without its edits.
const MOST_EDITS: usize = 8;

/// The detail of a [`Record`], whose `place` says which shard the candidate falls to.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Tried {
        patch: PatchId,
        size: usize,
        edits: Vec<SavedEdit>,
        question: Question,
        patient: bool,
        /// `None` if it does not build.
        found: Option<Verdict>,
        /// The keys of the statements in [`Verdict::opened`].
        opened: Vec<u64>,
    },
    Minimised {
        edits: Vec<SavedEdit>,
        #[serde(flatten)]
        effect: Effect,
    },
}

/// What other processes have written since the last reading.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct News {
    /// Their trials.
    pub results: Vec<TrialResult>,
    /// The repairs that they have minimised, each with its effect.
    pub minimal: Vec<(Patch, Effect)>,
}

/// A search's trials on the disk. Each process appends to a file of its own, and reads them all.
pub struct TrialJournal<'a> {
    file: Journal<Entry>,
    program: &'a Program,
    restorer: Restorer<'a>,
    shard: Shard,
    last_read: Option<Instant>,
}

impl<'a> TrialJournal<'a> {
    /// Opens a shard's journal in `out`. A whole run names the journals that it leaves out for having
    /// another [scope](crate::Inputs::scope).
    pub fn open(
        out: OutFolder,
        scope: Scope,
        shard: Shard,
        program: &'a Program,
        tell: Listener,
    ) -> Result<Self, Error> {
        out.create()?;
        let file = Journal::open(out.0, "repair", scope, shard, "")?;
        if shard == Shard::WHOLE {
            OutFolder::name_other_scopes(&file.of_other_scopes()?, tell);
        }
        Ok(Self { file, program, restorer: Restorer::new(program), shard, last_read: None })
    }

    /// Deletes its file, once the search is over.
    pub fn remove(self) -> Result<(), Error> {
        Ok(self.file.remove()?)
    }

    /// Writes a trial down, with its edits if another process could use them.
    pub fn write_trial(&mut self, result: &TrialResult) -> Result<(), Error> {
        let TrialResult { id, size, patch: Some(patch), question, patient, verdict, .. } = result
        else {
            return Ok(());
        };
        let is_of_use = match *size {
            _ if verdict.is_repair() => true,
            1 => verdict.cut_short || verdict.safe != Some(false) || !verdict.fixed.is_empty(),
            size => size <= MOST_EDITS && (verdict.cut_short || result.partial_repair().is_some()),
        };
        let opened = verdict
            .opened
            .iter()
            .filter(|_| is_of_use)
            .filter_map(|it| self.program.statement_at(*it));
        let entry = Entry::Tried {
            patch: *id,
            size: *size,
            edits: if is_of_use { self.save(patch)? } else { Vec::new() },
            question: *question,
            patient: *patient,
            found: verdict.builds().then(|| verdict.clone()),
            opened: opened.map(|at| self.program.key(at)).collect(),
        };
        self.write(patch, result.is_safe(), entry)
    }

    /// Writes down a repair that has been minimised.
    pub fn write_minimal(&mut self, patch: &Patch, effect: Effect) -> Result<(), Error> {
        self.write(patch, true, Entry::Minimised { edits: self.save(patch)?, effect })
    }

    /// Whether it is time to [`read`](Self::read): at first, and for a shard every two seconds.
    pub fn is_due(&self) -> bool {
        self.last_read.is_none_or(|at| self.shard != Shard::WHOLE && at.elapsed() >= INTERVAL)
    }

    /// Reads what is new in the journals of its scope.
    pub fn read(&mut self) -> Result<News, Error> {
        let (mut news, restorer, shard) = (News::default(), &self.restorer, self.shard);
        let restore = |edits: &[SavedEdit]| {
            let edits: Option<Vec<_>> = edits.iter().map(|edit| restorer.restore(edit)).collect();
            Patch::new(edits?).ok().filter(|patch| !patch.is_empty())
        };
        self.file.read(|record| match record.detail {
            Entry::Minimised { edits, effect } => {
                news.minimal.extend(restore(&edits).map(|patch| (patch, effect)));
            }
            Entry::Tried { patch: id, size, edits, question, patient, found, opened } => {
                let mut verdict =
                    found.unwrap_or_else(|| Verdict::does_not_build("in another process"));
                let opened = opened.into_iter().filter_map(|key| restorer.statement(key));
                verdict.opened = opened.map(|at| at.index()).collect();
                let origin =
                    if shard.owns(record.place) { Origin::EarlierRun } else { Origin::OtherShard };
                let patch = restore(&edits);
                news.results.push(TrialResult {
                    id,
                    size,
                    patch,
                    question,
                    patient,
                    verdict,
                    origin,
                });
            }
        })?;
        self.last_read = Some(Instant::now());
        Ok(news)
    }

    fn save(&self, patch: &Patch) -> Result<Vec<SavedEdit>, Error> {
        patch.edits().iter().map(|edit| Ok(self.program.save(edit)?)).collect()
    }

    fn write(&mut self, patch: &Patch, safe: bool, detail: Entry) -> Result<(), Error> {
        let (shard, key) = (self.shard, shard_key(patch));
        // A strategy may try a patch that falls to another shard, and it then counts for this one.
        let place = if shard.owns(key) { key } else { u64::from(shard.number() - 1) };
        Ok(self.file.append(&Record { id: patch.id().as_u64(), place, rank: 0, safe, detail })?)
    }
}
