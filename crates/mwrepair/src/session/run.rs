//! Searching and confirming in turns, within the time limit, and putting the outcome into the report.

use std::time::{Duration, Instant};

use apr_engine::{
    Adviser, Confirmed, End, Evaluator, Event, Listener, PreparedProject, Tasks, Team, run_on_slurm,
};
use apr_exec::stored::JOURNALS;
use apr_exec::{JobArray, Shard};
use apr_mutate::Patch;

use crate::error::Error;
use crate::report::Report;
use crate::search::Search;
use crate::settings::Settings;

/// How far past the time limit a patch may be confirmed, beside twice the time that set-up took.
const GRACE: Duration = Duration::from_secs(30);
/// With no repair, the conditions of this many suspects are forced, for at most this long.
const FORCED_SUSPECTS: usize = 20;
const FORCING_TIME: Duration = Duration::from_secs(10);

pub(super) struct RepairRun<'a> {
    pub settings: &'a Settings,
    pub tell: Listener<'a>,
    pub project: &'a PreparedProject,
    pub adviser: Option<&'a dyn Adviser>,
    pub search: Search<'a>,
    pub evaluators: &'a mut [Evaluator],
    pub report: &'a mut Report,
}

impl RepairRun<'_> {
    /// The time limit counts from `started`.
    pub fn run(mut self, started: Instant) -> Result<(), Error> {
        let stop = &self.settings.project.stop;
        let answer = match self.find_answer(started) {
            Err(error) if error.is_stop() => {
                self.report.end = End::of_stop(stop);
                None
            }
            answer => answer?,
        };
        let Self { settings, project, search, report, .. } = self;
        (report.tally, report.weights) = (search.tally(), search.weights());
        report.describe_findings(project, answer, search.findings(), settings.min_confidence)?;
        // The same command must give the same run again, unless this one was cut off.
        let is_over = !matches!(report.end, End::TimeLimit | End::Interrupted);
        let journal = search.journal().take().filter(|_| is_over && settings.shard == Shard::WHOLE);
        Ok(journal.map_or(Ok(()), |journal| journal.remove())?)
    }

    fn find_answer(&mut self, mut started: Instant) -> Result<Option<Confirmed>, Error> {
        let Self { settings, tell, .. } = *self;
        let (stop, grace) = (&settings.project.stop, GRACE + started.elapsed() * 2);
        let mut end_of_shards = None;
        if let Some(array) = &settings.slurm {
            end_of_shards = self.timed(|run| run.wait_for_shards(array))?;
            started = Instant::now();
        }
        loop {
            tell(Event::Stage("searching"));
            settings.start_clock(started);
            let explored = end_of_shards.take().map(Ok).unwrap_or_else(|| {
                self.timed(|run| {
                    run.search.explore(run.evaluators, &|it| tell(Event::Progress(it)))
                })
            });
            let (end, fault) = match explored {
                Ok(end) => (end, None),
                Err(error) if error.is_stop() => (End::of_stop(stop), None),
                // A patch that was found before the fault is still worth confirming.
                Err(fault) => (End::Found, Some(fault)),
            };
            self.report.end = end;
            let can_go_on =
                matches!(end, End::Found | End::Exhausted) && self.search.progress().passing > 0;

            tell(Event::Stage("confirming"));
            settings.start_clock(started + grace);
            match (self.confirm_best(), fault) {
                (Ok(Some(answer)), Some(fault)) => {
                    tell(Event::Note(format!("the search ended early: {fault}")));
                    return Ok(Some(answer));
                }
                (_, Some(fault)) => return Err(fault),
                (Ok(None), None) if can_go_on => {}
                (Ok(None), None) if end == End::Exhausted && self.wait_for_hint(started) => {}
                (Ok(None), None) => break,
                (settled, None) => return settled,
            }
        }
        settings.start_clock(started + grace);
        match self.explain() {
            Err(error) if error.is_stop() && !stop.is_raised() => Ok(None),
            found => found.map(|()| None),
        }
    }

    /// Returns whether the adviser has something new to search on with.
    fn wait_for_hint(&mut self, started: Instant) -> bool {
        let Some(adviser) = self.adviser else { return false };
        (self.tell)(Event::Stage("waiting for the model"));
        self.settings.start_clock(started);
        let stop = &self.settings.project.stop;
        let has_come = self.timed(|_| adviser.wait(stop));
        if stop.is_due() {
            self.report.end = End::of_stop(stop);
            return false;
        }
        has_come
    }

    fn timed<T>(&mut self, search: impl FnOnce(&mut Self) -> T) -> T {
        let started = Instant::now();
        let outcome = search(self);
        self.report.search_seconds += started.elapsed().as_secs_f64();
        outcome
    }

    fn confirm_best(&mut self) -> Result<Option<Confirmed>, Error> {
        let rejected = |patch: &Patch, reason: &str| {
            let edits =
                Vec::from_iter(patch.edits().iter().map(|it| self.project.program.describe(it)));
            (self.tell)(Event::Note(format!("rejected {}: {reason}", edits.join("; "))));
        };
        let (first, others) = self.evaluators.split_at_mut(1);
        Ok(self.search.findings().confirm_best(&mut Team::new(&mut first[0], others), &rejected)?)
    }

    /// With no repair, finds the best partial one, and more leads.
    fn explain(&mut self) -> Result<(), Error> {
        self.report.partial = self.search.findings().confirm_partial(&mut self.evaluators[0])?;
        let mut leads = self.search.findings().leads();
        self.report.was_finding = leads.are_still_coming();
        let time = FORCING_TIME.min(self.settings.time_limit / 10);
        self.settings.project.stop.set_deadline(Some(Instant::now() + time));
        Ok(leads.gather(self.evaluators, FORCED_SUSPECTS, &[])?)
    }

    /// Returns how the shards ended, or `None` if some were lost and their work is left to do.
    fn wait_for_shards(&self, array: &JobArray) -> Result<Option<End>, Error> {
        let Self { settings, tell, .. } = *self;
        let out = settings.out.as_deref().ok_or(apr_engine::Error::NoFolder)?;
        let has_patch = |tasks: &Tasks| tasks.iter().any(|(_, status)| *status == Some(0));
        let tasks = run_on_slurm(array, settings, tell, |tasks| {
            self.search.read_journals(&self.evaluators[0])?;
            tell(Event::Progress(self.search.progress()));
            Ok::<_, Error>(has_patch(tasks) && !settings.search.keep_going)
        })?;
        if has_patch(&tasks) {
            return match self.search.progress().passing {
                0 => Err(Error::ChangedMeanwhile(out.join(JOURNALS))),
                _ => Ok(Some(End::Found)),
            };
        } else if tasks.iter().any(|(_, status)| status.is_none()) {
            tell(Event::Note("not every task came to its end, so the search goes on here".into()));
            return Ok(None);
        }
        let mut ends =
            tasks.iter().map(|(shard, _)| Report::end_of(out, *shard).unwrap_or(End::TimeLimit));
        Ok(ends.find(|end| *end != End::Exhausted).or(Some(End::Exhausted)))
    }
}
