//! One whole run, from the project to the report.

use std::time::{Duration, Instant};

use apr_exec::Confinement;
use apr_mutate::Patch;

use crate::engine::{Bench, Engine, Ground};
use crate::{
    End, Error, Operators, Repair, Report, Search, SearchSettings, Settings, Space, Tally,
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
        /// Whether tests may open Unix sockets.
        allows_unix_sockets: bool,
    },
    /// Something that the user would want to know.
    Note(String),
    /// The search has taken another step.
    Progress(Tally),
}

/// Searches for a patch that makes the failing tests pass. The project is never written.
///
/// A run that finds nothing, runs out of time or is interrupted still gives a report.
pub fn repair(
    settings: &Settings,
    rng: impl rand::Rng + Send,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Report, Error> {
    let started = Instant::now();
    let stop = &settings.project.stop;
    stop.set_deadline(started.checked_add(settings.time_limit));
    let mut report = Report::new(settings);
    let outcome = Ground::lay(settings, true, tell).and_then(|(ground, mut benches)| {
        report.setup_seconds = started.elapsed().as_secs_f64();
        let outcome = search(settings, (&ground, &mut benches), rng, started, tell, &mut report);
        report.describe(&ground, &benches);
        outcome
    });
    match outcome {
        Err(error) if error.is_stop() => {
            report.end = if stop.is_raised() { End::Interrupted } else { End::TimeLimit }
        }
        outcome => outcome?,
    }
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

fn search(
    settings: &Settings,
    (ground, benches): (&Ground, &mut [Bench]),
    rng: impl rand::Rng + Send,
    started: Instant,
    tell: &(dyn Fn(Event) + Sync),
    report: &mut Report,
) -> Result<(), Error> {
    let Ground { program, baseline, suspects: [suspects, slow_suspects], .. } = ground;
    let operators = ground.clues.inform(settings.operators.list());
    let space = Space {
        program,
        operators: &operators,
        suspects,
        slow_suspects,
        clues: &ground.clues,
        allows_exits: !baseline.trusts_exit_status(),
    };
    let conditions = settings.search.conditions && settings.operators == Operators::All;
    let search = Search::new(space, SearchSettings { conditions, ..settings.search }, rng)?;
    let mut engines: Vec<_> = benches.iter_mut().map(|bench| Engine { ground, bench }).collect();
    let (stop, grace) = (&settings.project.stop, GRACE + started.elapsed() * 2);
    let deadline = |extra: Duration| started.checked_add(settings.time_limit.saturating_add(extra));
    let (fail, pass) = (baseline.targets().len(), baseline.passing().len());
    let statements = suspects.len() + slow_suspects.len();
    tell(Event::Note(format!(
        "tests to fix: {fail}; to keep passing: {pass}; statements to edit: {statements}"
    )));

    let confirmed = loop {
        tell(Event::Stage("searching"));
        stop.set_deadline(deadline(Duration::ZERO));
        let exploring = Instant::now();
        let explored = search.explore(&mut engines, &|tally| tell(Event::Progress(tally)));
        report.end = match &explored {
            Ok(end) => *end,
            Err(error) if error.is_stop() => End::TimeLimit,
            Err(_) => End::Interrupted,
        };
        let has_findings = search.tally().passing > 0;
        report.search_seconds += exploring.elapsed().as_secs_f64();

        tell(Event::Stage("confirming"));
        stop.set_deadline(deadline(grace));
        let rejected = |patch: &Patch, reason: &str| {
            let edits: Vec<_> = patch.edits().iter().map(|edit| program.describe(edit)).collect();
            tell(Event::Note(format!("rejected on a clean copy: {}: {reason}", edits.join("; "))));
        };
        // A patch that was found before a fault is still worth confirming.
        match (search.settle(&mut engines[0], &rejected), explored) {
            (Ok(None), Ok(End::Found | End::Exhausted)) if has_findings => {}
            (Ok(None), Err(fault)) => break Err(fault),
            (settled, _) => break settled,
        }
    };

    report.tally = search.tally();
    let mut passing = search
        .passing(1 + RUNNERS_UP)
        .into_iter()
        .map(|(patch, appraisal)| Repair::new(program, &patch, &appraisal));
    if let Ok(Some(_)) = confirmed {
        report.patch = passing.next().transpose()?;
    }
    report.unconfirmed = passing.collect::<Result<_, _>>()?;
    if report.patch.is_none() && stop.is_raised() {
        report.end = End::Interrupted;
    }
    confirmed.map(drop)
}
