//! Drawing the programs of a landscape, and testing them.

use std::collections::HashSet;
use std::time::Instant;

use apr_exec::{Question, in_parallel};
use apr_mutate::{Edit, EditShuffle, Patch};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{Landscape, Point, Sampling};
use crate::engine::{Engine, Failures, Ground};
use crate::{End, Error, Evaluation, Event, Executor, Readiness, Settings, Trial};

/// How many edits share a build, and how many untested ones are combined.
const BATCH: usize = 1600;
/// Next to no program survives more untested edits.
const MOST_UNTESTED: usize = 12;

/// A program's edits are each safe, or not.
type Sample = (bool, usize, Evaluation);

impl Landscape {
    /// Measures it. The single edits get up to half of the time. When the time runs out, every
    /// point has about as many trials as the others.
    pub fn measure(
        settings: &Settings,
        sampling: Sampling,
        mut rng: impl Rng,
        tell: &(dyn Fn(Event) + Sync),
    ) -> Result<Self, Error> {
        let stop = &settings.project.stop;
        let deadline = Instant::now().checked_add(settings.time_limit);
        stop.set_deadline(deadline);
        let (ground, mut benches) = Ground::lay(settings, Failures::Welcome, tell)?;
        let (mut engines, operators) = (ground.engines(&mut benches), settings.operators.list());
        let (lanes, has_targets) = (engines.len(), !ground.baseline.targets().is_empty());

        tell(Event::Stage("testing single edits"));
        stop.set_deadline(
            deadline.map(|end| end - end.saturating_duration_since(Instant::now()) / 2),
        );
        let sites = ground.suspects[0].iter().map(|(at, _)| *at);
        let (mut shuffle, mut seen) =
            (EditShuffle::new(&ground.program, sites, rng.next_u64()), HashSet::new());
        let edits = std::iter::from_fn(|| shuffle.next(&ground.program, &operators, |_| false));
        let edits =
            edits.map(|(edit, _)| edit).filter(|edit| !edit.exits() && seen.insert(edit.id()));
        let edits = Vec::from_iter(edits.take(sampling.singles.get()));
        let (singles, is_whole) = gather(&mut engines, |lane, engine, found| {
            let own = Vec::from_iter(edits.iter().skip(lane).step_by(lanes));
            for (position, &edit) in own.iter().enumerate() {
                if engine.make_ready(own[position..].iter().copied().take(BATCH))? {
                    let evaluation =
                        engine.evaluate(&Trial::asking(edit.clone(), Question::Safety))?;
                    found.extend(evaluation.map(|it| (edit.clone(), it.safe == Some(true))));
                }
            }
            Ok(())
        })?;
        let mut single = Point { edits: 1, ..Point::default() };
        singles.iter().for_each(|(_, is_safe)| single.count(*is_safe));

        tell(Event::Stage("combining edits"));
        stop.set_deadline(deadline);
        let safe = Vec::from_iter(
            singles.iter().filter(|(_, is_safe)| *is_safe).map(|(edit, _)| edit.clone()),
        );
        let untested = Vec::from_iter(singles.into_iter().map(|(edit, _)| edit).take(BATCH));
        let (sizes, seed) = (ladder(sampling.most_edits.get()), rng.next_u64());
        let (samples, is_done) = gather(&mut engines, |lane, engine, found: &mut Vec<Sample>| {
            let mut seen = HashSet::new();
            let all = Vec::from_iter(
                safe.iter().chain(&untested).filter(|it| seen.insert(it.id())).cloned(),
            );
            if all.iter().any(|edit| engine.readiness(edit) == Readiness::Unprepared) {
                engine.prepare(&all)?;
            }
            for round in (lane..sampling.trials.get()).step_by(lanes) {
                let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(round as u64));
                let wanted = sizes.iter().flat_map(|&size| [(true, size), (false, size)]);
                for (is_safe, size) in
                    wanted.filter(|(is_safe, size)| *is_safe || *size <= MOST_UNTESTED)
                {
                    let Some(patch) =
                        draw(if is_safe { &safe } else { &untested }, size, engine, rng)
                    else {
                        continue;
                    };
                    let question =
                        if is_safe && has_targets { Question::Both } else { Question::Safety };
                    found.push((
                        is_safe,
                        size,
                        engine.evaluate(&Trial::asking(patch, question))?.unwrap_or_default(),
                    ));
                }
            }
            Ok(())
        })?;

        let series = |of_safe: bool, is_success: fn(&Evaluation) -> bool| {
            let point = |&edits: &usize| {
                let mut point = Point { edits, ..Point::default() };
                let own = samples
                    .iter()
                    .filter(|(is_safe, size, _)| (*is_safe, *size) == (of_safe, edits));
                own.for_each(|(_, _, found)| point.count(is_success(found)));
                point
            };
            Vec::from_iter(sizes.iter().map(point).filter(|point| point.trials > 0))
        };
        Ok(Self {
            single,
            safe: series(true, |found| found.safe == Some(true)),
            untested: series(false, |found| found.safe == Some(true)),
            repair: if has_targets { series(true, Evaluation::is_repair) } else { Vec::new() },
            end: if is_whole && is_done { End::Done } else { End::of_stop(settings) },
        })
    }
}

/// 1, 2, 3, 4, 6, 8, 11 and so on, with two steps to each doubling.
fn ladder(most: usize) -> Vec<usize> {
    let steps = (0..).map(|step| (f64::from(step) / 2.0).exp2().round() as usize);
    let mut sizes = Vec::from_iter(steps.take_while(|size| *size < most).chain([most]));
    sizes.dedup();
    sizes
}

/// What every worker has found, and whether none was stopped.
fn gather<T: Send>(
    engines: &mut [Engine],
    work: impl Fn(usize, &mut Engine, &mut Vec<T>) -> Result<(), Error> + Sync,
) -> Result<(Vec<T>, bool), Error> {
    let (mut all, mut is_whole) = (Vec::new(), true);
    let lane = |lane, engine: &mut Engine| {
        let mut found = Vec::new();
        (work(lane, engine, &mut found), found)
    };
    for (worked, found) in in_parallel(engines, lane) {
        is_whole &= worked.is_ok();
        worked.or_else(|error| if error.is_stop() { Ok(()) } else { Err(error) })?;
        all.extend(found);
    }
    Ok((all, is_whole))
}

/// `size` of `edits`, at distinct statements, if there are that many.
fn draw(edits: &[Edit], size: usize, engine: &Engine, rng: &mut impl Rng) -> Option<Patch> {
    let mut edits =
        Vec::from_iter(edits.iter().filter(|edit| engine.readiness(edit) == Readiness::Ready));
    edits.shuffle(rng);
    let mut patch = Patch::default();
    for edit in edits {
        if patch.edits().iter().all(|own| own.is_apart_from(edit))
            && patch.push(edit.clone()).is_ok()
            && patch.len() == size
        {
            return Some(patch);
        }
    }
    None
}
