//! One whole run, from the project to the report.

use std::time::{Duration, Instant};

use apr_exec::stored::{JOURNALS, Journal};
use apr_exec::{Confinement, JobArray, Shard};
use apr_mutate::{Operator, Patch};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::engine::{Bench, Engine, Failures, Ground};
use crate::inputs::Inputs;
use crate::search::Memory;
use crate::{
    End, Error, Executor, Operators, Partial, Repair, Report, Search, SearchSettings, SetAside,
    Settings, Space, Stored, Strategy, StrategyKind, Tally, cluster, first_few, out, pool,
};

/// How far past the time limit a patch may be confirmed, beside twice the time that set-up took.
const GRACE: Duration = Duration::from_secs(30);
const RUNNERS_UP: usize = 9;

/// News from a run, for a progress display.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A new stage has begun.
    Stage(&'static str),
    /// How candidates are confined.
    Confined {
        /// What the machine offered.
        confinement: Confinement,
    },
    /// Something that the user would want to know.
    Note(String),
    /// The work has taken another step.
    Progress(Tally),
    /// Slurm is running the shards.
    Tasks {
        /// How many have come to their end.
        done: usize,
        /// How many there are.
        all: usize,
    },
}

/// Searches for a patch that makes the failing tests pass. The project is never written.
///
/// A run that finds nothing, runs out of time or is interrupted still gives a report. With an
/// [output folder](Settings::out), it goes on from what such a run stored.
pub fn repair(
    settings: &Settings,
    rng: impl Rng,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Report, Error> {
    let started = Instant::now();
    match Session::open(settings, tell) {
        Err(error) if error.is_stop() => {
            let seconds = started.elapsed().as_secs_f64();
            Ok(Report {
                end: End::of_stop(settings),
                seconds,
                setup_seconds: seconds,
                ..Report::new(settings)
            })
        }
        session => session?.repair(rng),
    }
}

/// A project that has been built, tested and measured, and is ready to be searched.
///
/// [`repair`](crate::repair()) opens one and uses it at once. Open it yourself to add an operator or
/// a [`Strategy`], as `examples/extend.rs` does, or to run many searches for the cost of one set-up.
pub struct Session<'a> {
    settings: &'a Settings,
    tell: &'a (dyn Fn(Event) + Sync),
    started: Instant,
    ground: Ground,
    benches: Vec<Bench>,
    operators: Vec<Box<dyn Operator>>,
    /// With an output folder.
    inputs: Option<Inputs>,
    stored: Stored,
}

impl<'a> Session<'a> {
    /// Sets up. The time limit counts from here.
    pub fn open(settings: &'a Settings, tell: &'a (dyn Fn(Event) + Sync)) -> Result<Self, Error> {
        let started = Instant::now();
        settings.project.stop.set_deadline(started.checked_add(settings.time_limit));
        let store = pool::open_for_repair(settings)?;
        let inputs = settings.out.is_some().then(|| Inputs::read(settings)).transpose()?;
        let (ground, benches) = Ground::lay(settings, Failures::Needed, tell)?;
        let operators = ground.clues.inform(settings.operators.list());
        let stored = match store.zip(inputs.as_ref()) {
            Some((store, inputs)) => pool::stored(&store, &ground, inputs, &operators, tell)?,
            None => Stored::default(),
        };
        Ok(Self { settings, tell, started, ground, benches, operators, inputs, stored })
    }

    /// Adds to the operators that the settings name.
    pub fn add_operator(&mut self, operator: impl Operator + 'static) {
        self.operators.push(Box::new(operator));
    }

    /// What it takes to drive a [`Search`] yourself: the space, and an executor for each job.
    pub fn parts(&mut self) -> (Space<'_>, Vec<impl Executor>) {
        self.split()
    }

    fn split(&mut self) -> (Space<'_>, Vec<Engine<'_>>) {
        let Ground { program, baseline, suspects: [suspects, slow_suspects], clues, .. } =
            &self.ground;
        let (operators, stored, allows_exits) =
            (&self.operators, &self.stored, !baseline.trusts_exit_status());
        let space =
            Space { program, operators, suspects, slow_suspects, clues, allows_exits, stored };
        (space, self.ground.engines(&mut self.benches))
    }

    /// Searches with the strategy that the settings name, and confirms the best patch.
    pub fn repair(self, rng: impl Rng) -> Result<Report, Error> {
        self.run(None, rng)
    }

    /// Likewise with a strategy of your own.
    pub fn repair_with(self, strategy: impl Strategy + 'a, rng: impl Rng) -> Result<Report, Error> {
        self.run(Some(Box::new(strategy)), rng)
    }

    fn run(
        mut self,
        strategy: Option<Box<dyn Strategy + 'a>>,
        mut rng: impl Rng,
    ) -> Result<Report, Error> {
        let Self { settings, tell, started, .. } = self;
        let mut report =
            Report { setup_seconds: started.elapsed().as_secs_f64(), ..Report::new(settings) };
        self.benches.iter_mut().for_each(|bench| bench.builds.clear());
        report.stored = self.stored.safe.len();
        let Ground { baseline, suspects, set_aside, .. } = &self.ground;
        let targets = baseline.names(&baseline.targets());
        for SetAside { test, reason } in set_aside {
            tell(Event::Note(format!("set aside {test}: {reason}")));
        }
        tell(Event::Note(format!(
            "tests to fix: {}\ntests to keep passing: {}; statements to edit: {}",
            first_few(&targets),
            baseline.passing().len(),
            suspects.concat().len()
        )));

        let inputs = self.inputs.take();
        let (space, engines) = self.split();
        let conditions = settings.search.conditions && settings.operators == Operators::All;
        let chosen = SearchSettings { conditions, ..settings.search };
        // Shards share the seed, and so their scope, but not their draws.
        let seed = rng.next_u64();
        let rng =
            Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(chosen.shard.number().into()));
        let search = match strategy {
            Some(strategy) => Search::with_strategy(space, chosen, strategy, rng),
            None => Search::new(space, chosen, rng)?,
        };
        report.strategy = search.strategy_name();
        if let Some((out, inputs)) = settings.out.as_deref().zip(inputs) {
            let operators = Vec::from_iter(space.operators.iter().map(|it| it.name()));
            let how =
                (seed, &report.strategy, chosen.policy, conditions, chosen.archive, operators);
            let scope = inputs.scope(settings, (how, targets));
            out::prepare(out)?;
            let journal = Journal::open(out, "repair", scope, chosen.shard, "")?;
            if chosen.shard == Shard::WHOLE {
                out::name_strangers(&journal.strangers()?, tell);
            }
            *search.memory() = Some(Memory::new(journal, space.program, chosen.shard));
        }
        let mut run = Run { settings, tell, space, search, engines, report, answer: None };
        match run.search(started) {
            Err(error) if error.is_stop() => run.report.end = End::of_stop(settings),
            outcome => outcome?,
        }
        let answer = run.answer.take();
        let mut report = run.finish()?;
        report.describe(&self.ground, &self.benches, answer.as_ref());
        Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
    }
}

impl End {
    pub(crate) fn of_stop(settings: &Settings) -> Self {
        if settings.project.stop.is_raised() { Self::Interrupted } else { Self::TimeLimit }
    }
}

struct Run<'a> {
    settings: &'a Settings,
    tell: &'a (dyn Fn(Event) + Sync),
    space: Space<'a>,
    search: Search<'a>,
    engines: Vec<Engine<'a>>,
    report: Report,
    /// The patch that was confirmed.
    answer: Option<Patch>,
}

impl Run<'_> {
    fn search(&mut self, mut started: Instant) -> Result<(), Error> {
        let Self { settings, tell, space: Space { program, .. }, .. } = *self;
        let (stop, grace) = (&settings.project.stop, GRACE + started.elapsed() * 2);
        // How the shards ended, if they did all the work.
        let mut delegated = None;
        if let Some(array) = &settings.slurm {
            started = Instant::now();
            let end = self.delegate(array);
            self.report.search_seconds += started.elapsed().as_secs_f64();
            (delegated, started) = (end?, Instant::now());
        }
        let deadline =
            |extra: Duration| started.checked_add(settings.time_limit.saturating_add(extra));
        self.answer = loop {
            tell(Event::Stage("searching"));
            stop.set_deadline(deadline(Duration::ZERO));
            let exploring = Instant::now();
            let explored = match delegated.take() {
                Some(end) => Ok(end),
                None => {
                    self.search.explore(&mut self.engines, &|tally| tell(Event::Progress(tally)))
                }
            };
            self.report.end = match &explored {
                Ok(end) => *end,
                Err(error) if error.is_stop() => End::of_stop(settings),
                // The run then fails, unless a patch is confirmed.
                Err(_) => End::Found,
            };
            let has_findings = self.search.tally().passing > 0;
            self.report.search_seconds += exploring.elapsed().as_secs_f64();

            tell(Event::Stage("confirming"));
            stop.set_deadline(deadline(grace));
            let rejected = |patch: &Patch, reason: &str| {
                let edits: Vec<_> =
                    patch.edits().iter().map(|edit| program.describe(edit)).collect();
                tell(Event::Note(format!("rejected {}: {reason}", edits.join("; "))));
            };
            // A patch that was found before a fault is still worth confirming.
            match (self.search.settle(&mut self.engines[0], &rejected), explored) {
                (Ok(None), Ok(End::Found | End::Exhausted)) if has_findings => {}
                (Ok(Some(patch)), Err(fault)) if !fault.is_stop() => {
                    tell(Event::Note(format!("the search ended early: {fault}")));
                    break Some(patch);
                }
                (_, Err(fault)) if !fault.is_stop() => return Err(fault),
                (settled, _) => break settled?,
            }
        };
        if self.answer.is_none() {
            return match self.find_partial() {
                Err(error) if error.is_stop() && !stop.is_raised() => Ok(()),
                outcome => outcome,
            };
        }
        let best = self.search.passing(1).pop();
        self.report.patch =
            best.map(|(patch, appraisal)| Repair::new(program, &patch, &appraisal)).transpose()?;
        Ok(())
    }

    fn find_partial(&mut self) -> Result<(), Error> {
        let engine = &mut self.engines[0];
        let Ground { program, baseline, .. } = engine.ground;
        while let Some((patch, appraisal)) = self.search.take_partial(engine)? {
            let passing = engine.confirm_partial(&patch)?;
            let (fixed, unfixed): (Vec<_>, Vec<_>) =
                baseline.targets().into_iter().partition(|target| passing.contains(target));
            if !fixed.is_empty() && !unfixed.is_empty() {
                let patch = Repair::new(program, &patch, &appraisal)?;
                let [fixed, unfixed] = [fixed, unfixed].map(|tests| baseline.names(&tests));
                self.report.partial = Some(Partial { patch, fixed, unfixed });
                break;
            }
        }
        Ok(())
    }

    /// Returns how the shards ended, or `None` if some were lost and their work is left to do.
    fn delegate(&self, array: &JobArray) -> Result<Option<End>, Error> {
        let Self { settings, tell, .. } = *self;
        let out = settings.out.as_deref().ok_or(Error::NoFolder)?;
        let has_patch = |tasks: &cluster::Tasks| tasks.iter().any(|(_, status)| *status == Some(0));
        let tasks = cluster::delegate((array, out), settings, tell, |tasks| {
            self.search.catch_up(&self.engines[0], true)?;
            tell(Event::Progress(self.search.tally()));
            Ok(has_patch(tasks) && !settings.search.keep_going)
        })?;
        if has_patch(&tasks) && self.search.tally().passing == 0 {
            return Err(Error::ChangedMeanwhile(out.join(JOURNALS)));
        }
        if has_patch(&tasks) {
            return Ok(Some(End::Found));
        }
        if tasks.iter().any(|(_, status)| status.is_none()) {
            tell(Event::Note("not every task came to its end, so the search goes on here".into()));
            return Ok(None);
        }
        let mut ends =
            tasks.iter().map(|(shard, _)| Report::end_of(out, *shard).unwrap_or(End::TimeLimit));
        Ok(ends.find(|end| *end != End::Exhausted).or(Some(End::Exhausted)))
    }

    fn finish(self) -> Result<Report, Error> {
        let Self { settings, space, search, mut report, .. } = self;
        (report.tally, report.weights) = (search.tally(), search.weights());
        let others = search.passing(1 + RUNNERS_UP).into_iter().skip(report.patch.iter().len());
        let others =
            others.map(|(patch, appraisal)| Repair::new(space.program, &patch, &appraisal));
        report.unconfirmed = others.collect::<Result<_, _>>()?;
        // The same command must give the same run again, unless this one was cut off.
        let is_over = !matches!(report.end, End::TimeLimit | End::Interrupted);
        if let Some(memory) =
            search.memory().take().filter(|_| is_over && settings.search.shard == Shard::WHOLE)
        {
            memory.journal.remove()?;
        }
        Ok(report)
    }
}

impl Settings {
    pub(crate) fn wants_pool(&self) -> bool {
        self.uses_pool && self.search.strategy == StrategyKind::Mwu
    }
}
