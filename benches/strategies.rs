//! The half of `strategies.py` that needs the libraries. It sets one bug up, searches it many times
//! on one worker, and prints a line of JSON for each search.
//!
//! ```text
//! strategies SECONDS VARIANT:SEED,... OUT DIR BUILD TEST SOURCE...
//! ```

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use apr_exec::TestId;
use apr_mutate::{Edit, Patch, StatementId};
use mwrepair::{
    Error, Evaluation, Executor, Readiness, Search, SearchSettings, Session, Settings, Space,
    Stored, StrategyKind, Trial,
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::json;

/// Counts what a search asks of an executor, and ends it at its deadline or its first minimal patch.
struct Meter<'a, E> {
    inner: &'a mut E,
    deadline: Instant,
    has_patch: &'a AtomicBool,
    /// What an earlier search built does not count.
    has_built: bool,
    evaluations: u64,
}

impl<E: Executor> Meter<'_, E> {
    fn check(&self) -> Result<(), Error> {
        let is_over = self.has_patch.load(Ordering::Relaxed) || Instant::now() >= self.deadline;
        if is_over { Err(apr_exec::Error::Stopped.into()) } else { Ok(()) }
    }
}

impl<E: Executor> Executor for Meter<'_, E> {
    fn readiness(&self, edit: &Edit) -> Readiness {
        if self.has_built { self.inner.readiness(edit) } else { Readiness::Unprepared }
    }

    fn prepare(&mut self, edits: &[Edit]) -> Result<(), Error> {
        self.check()?;
        self.has_built = true;
        self.inner.prepare(edits)
    }

    fn evaluate(&mut self, trial: &Trial) -> Result<Option<Evaluation>, Error> {
        self.check()?;
        let found = self.inner.evaluate(trial)?;
        // An edit that no passing test reaches is known to be safe with no run.
        self.evaluations += u64::from(found.as_ref().is_some_and(|found| found.cost > 0));
        Ok(found)
    }

    fn learn_conditions(&mut self, sites: &[StatementId]) -> Result<Vec<Edit>, Error> {
        self.check()?;
        self.inner.learn_conditions(sites)
    }

    fn suspects_past(&self, fixed: &BTreeSet<TestId>) -> Option<Vec<(StatementId, f64)>> {
        self.inner.suspects_past(fixed)
    }

    fn confirm(&mut self, patch: &Patch) -> Result<Option<String>, Error> {
        self.inner.confirm(patch)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [seconds, runs, out, dir, build, test, sources @ ..] = &arguments[..] else {
        return Err("run strategies.py instead".into());
    };
    let mut settings = Settings::new(dir, test);
    (settings.project.build, settings.out) = (Some(build.clone()), Some(out.into()));
    settings.sources = sources.iter().map(PathBuf::from).collect();
    (settings.jobs, settings.time_limit) = (1.try_into()?, Duration::MAX);
    settings.project.limits.silence = Duration::from_secs(5);
    let (mut session, nothing) = (Session::open(&settings, &|_| {})?, Stored::default());
    let (warm, mut executors) = session.parts();

    for run in runs.split(',') {
        let (variant, seed) = run.split_once(':').ok_or("a run is VARIANT:SEED")?;
        let (mut chosen, mut space) =
            (SearchSettings::default(), Space { stored: &nothing, ..warm });
        match variant {
            "mwu" => {}
            "mwu+pool" => space = warm,
            "mwu-archive" => chosen.archive = false,
            "mwu+conditions" => chosen.conditions = true,
            "ae" => chosen.strategy = StrategyKind::Ae,
            "rsrepair" => chosen.strategy = StrategyKind::RsRepair,
            "genprog" => chosen.strategy = StrategyKind::GenProg,
            _ => return Err(format!("there is no variant {variant}").into()),
        }
        let (started, has_patch) = (Instant::now(), AtomicBool::new(false));
        let deadline = started + Duration::from_secs_f64(seconds.parse()?);
        let inner = &mut executors[0];
        let mut meters =
            [Meter { inner, deadline, has_patch: &has_patch, has_built: false, evaluations: 0 }];
        let search = Search::new(space, chosen, Xoshiro256PlusPlus::seed_from_u64(seed.parse()?))?;
        match search
            .explore(&mut meters, &|tally| has_patch.store(tally.passing > 0, Ordering::Relaxed))
        {
            Ok(_) | Err(Error::Run(apr_exec::Error::Stopped)) => {}
            Err(error) => return Err(error.into()),
        }
        let (tally, patch) = (search.tally(), search.passing(1).pop().map(|(patch, _)| patch));
        let edits = patch.as_ref().map_or(&[][..], Patch::edits);
        let result = json!({
            "variant": variant,
            "seed": seed.parse::<u64>()?,
            "repaired": patch.is_some(),
            "candidates": tally.first_passing.unwrap_or(tally.candidates),
            "evaluations": meters[0].evaluations,
            "seconds": started.elapsed().as_secs_f64(),
            "operators": Vec::from_iter(edits.iter().map(Edit::operator)),
            "is_pooled": patch.is_some() && edits.iter().all(|edit| warm.stored.safe.contains(edit)),
        });
        println!("{result}");
    }
    Ok(())
}
