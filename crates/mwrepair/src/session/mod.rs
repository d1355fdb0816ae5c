//! One whole repair, from the project to the report.

mod run;

use std::sync::Arc;
use std::time::Instant;

use apr_engine::pool::{Reader, Stored};
use apr_engine::{
    Adviser, End, Engine, Evaluator, Event, FailingTests, HintedFiles, Inputs, Listener, OutFolder,
    PreparedProject, SetAside, TrialJournal, first_few,
};
use apr_mutate::{Operator, SourceFile};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::error::Error;
use crate::report::Report;
use crate::search::Search;
use crate::settings::{Settings, StrategyKind};
use crate::strategy::{Space, Strategy};
use run::RepairRun;

/// The operators that format 1 of a journal does not name in its scope. They come only with all the others.
const NOT_IN_SCOPE: [&str; 4] = ["idiom", "assign", "text", "catch"];

/// Searches for a patch that makes the failing tests pass. The project is never written.
///
/// A run that finds nothing, runs out of time or is interrupted still gives a report. With an
/// [output folder](apr_engine::Settings::out), it goes on from what such a run stored.
pub fn repair(settings: &Settings, rng: impl Rng, tell: Listener) -> Result<Report, Error> {
    let started = Instant::now();
    match Session::open(settings, tell) {
        Err(error) if error.is_stop() => {
            let (end, seconds) =
                (End::of_stop(&settings.project.stop), started.elapsed().as_secs_f64());
            Ok(Report { end, seconds, setup_seconds: seconds, ..Report::new(settings) })
        }
        session => session?.repair(rng),
    }
}

/// A project that has been built, tested and measured, and is ready to be searched.
///
/// [`repair`] opens one and uses it at once. Open it yourself to add an operator or a [`Strategy`],
/// as `examples/extend.rs` does, or to run many searches for the cost of one set-up.
pub struct Session<'a> {
    settings: &'a Settings,
    tell: Listener<'a>,
    started: Instant,
    engine: Engine,
    project: Arc<PreparedProject>,
    operators: Vec<Box<dyn Operator>>,
    /// With an output folder.
    inputs: Option<Inputs>,
    stored: Stored,
    hints: Vec<Vec<SourceFile>>,
}

impl<'a> Session<'a> {
    /// Sets up. The time limit counts from here.
    pub fn open(settings: &'a Settings, tell: Listener<'a>) -> Result<Self, Error> {
        let started = Instant::now();
        settings.start_clock(started);
        let has_use = matches!(settings.search.strategy, StrategyKind::Mwu | StrategyKind::Figure6);
        let pool = if settings.uses_pool && has_use { Reader::open(settings)? } else { None };
        let inputs = settings.out.is_some().then(|| Inputs::read(settings)).transpose()?;
        let read =
            |(name, text): &(String, Vec<_>)| HintedFiles::read(&settings.project.dir, name, text);
        let hints = settings.hints.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let engine = Engine::open_with(settings, FailingTests::Required, started, tell)?;
        let project = engine.project();
        let operators = project.clues.inform(settings.operators.list());
        let stored = match pool.zip(inputs.as_ref()) {
            Some((pool, inputs)) => pool.at_suspects(&project, inputs, &operators, tell)?,
            None => Stored::default(),
        };
        let hints = hints.into_iter().map(|hint| hint.sources(&project, tell)).collect();
        Ok(Self { settings, tell, started, engine, project, operators, inputs, stored, hints })
    }

    /// Adds to the operators that the settings name.
    pub fn add_operator(&mut self, operator: impl Operator + 'static) {
        self.operators.push(Box::new(operator));
    }

    /// What it takes to drive a [`Search`] yourself: the space, and an executor for each job.
    pub fn parts(&mut self) -> (Space<'_>, &mut [Evaluator]) {
        let PreparedProject { program, baseline, suspects, clues, history, .. } = &*self.project;
        let space = Space {
            slow_suspects: &suspects.slow,
            clues,
            allows_exits: !baseline.trusts_exit_status(),
            stored: &self.stored,
            undoings: &history.undoings,
            hints: &self.hints,
            shard: self.settings.shard,
            ..Space::new(program, &self.operators, &suspects.quick)
        };
        (space, self.engine.evaluators())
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
        own: Option<Box<dyn Strategy + 'a>>,
        mut rng: impl Rng,
    ) -> Result<Report, Error> {
        let Self { settings, tell, started, .. } = self;
        let mut report = Report::new(settings);
        (report.setup_seconds, report.stored) =
            (started.elapsed().as_secs_f64(), self.stored.safe.len());
        report.describe_project(&self.project);
        self.announce(&report);

        let (project, inputs) = (self.project.clone(), self.inputs.take());
        let (space, evaluators) = self.parts();
        let chosen = settings.search;
        // Shards share the seed, and so their scope, but not their draws.
        let seed = rng.next_u64();
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(space.shard.number().into()));
        let adviser = adviser(settings, &project, tell, seed);
        let space = Space { adviser: adviser.as_deref(), ..space };
        let search = match own {
            Some(strategy) => Search::with_strategy(space, chosen, strategy, rng),
            None => Search::new(space, chosen, rng)?,
        };
        report.strategy = search.strategy_name();
        if let Some((out, inputs)) = settings.out.as_deref().zip(inputs) {
            let mut operators = Vec::from_iter(space.operators.iter().map(|it| it.name()));
            operators.retain(|name| !NOT_IN_SCOPE.contains(name));
            // The `false` is a part of the name of every journal of format 1.
            let how = (seed, &report.strategy, chosen.policy, false, chosen.archive, operators);
            let scope = inputs.scope(settings, (how, &report.targets));
            let journal =
                TrialJournal::open(OutFolder(out), scope, space.shard, space.program, tell)?;
            *search.journal() = Some(journal);
        }
        let (project, adviser) = (&*project, space.adviser);
        RepairRun { settings, tell, project, adviser, search, evaluators, report: &mut report }
            .run(started)?;
        report.describe_engine(&self.engine);
        Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
    }

    fn announce(&self, Report { set_aside, targets, passing_tests, statements, .. }: &Report) {
        for SetAside { test, reason, .. } in set_aside {
            (self.tell)(Event::Note(format!("set aside {test}: {reason}")));
        }
        (self.tell)(Event::Note(format!(
            "tests to fix: {}\ntests to keep passing: {passing_tests}; statements to edit: {statements}",
            first_few(targets),
        )));
    }
}

#[cfg(feature = "model")]
fn adviser<'a>(
    settings: &'a Settings,
    project: &'a PreparedProject,
    tell: Listener<'a>,
    seed: u64,
) -> Option<Box<dyn Adviser + 'a>> {
    let (model, mut rng) = (settings.model.as_ref()?, Xoshiro256PlusPlus::seed_from_u64(seed));
    Some(Box::new(apr_engine::model::Consultation::new(model, settings, project, tell, &mut rng)))
}

#[cfg(not(feature = "model"))]
fn adviser(_: &Settings, _: &PreparedProject, _: Listener, _: u64) -> Option<Box<dyn Adviser>> {
    None
}
