//! Taking from a pool what one repair can use.

use apr_exec::Shard;
use apr_exec::stored::Store;
use apr_mutate::{Edit, Operator, Restorer};

use super::basis::Basis;
use super::drift::Drift;
use super::{Entry, NAME, Record, open_merged};
use crate::engine::Ground;
use crate::inputs::Inputs;
use crate::{Error, Event, Settings, Stored};

/// How many safe edits a search is given: those with the best scores.
const MOST_SAFE: usize = 4000;
const MOST_UNSAFE: usize = 1_000_000;

/// The pool, if there is one and the search would use it.
pub(crate) fn open_for_repair(settings: &Settings) -> Result<Option<(Store, Basis)>, Error> {
    let Some(out) = settings.out.as_deref().filter(|_| settings.wants_pool()) else {
        return Ok(None);
    };
    let store = match settings.search.shard {
        Shard::WHOLE if Store::exists(out, NAME)? => Some(open_merged(out)?.0),
        _ => Store::read(out, NAME)?,
    };
    let Some(store) = store else { return Ok(None) };
    Ok(Basis::read(&store, out)?.map(|(_, basis)| (store, basis)))
}

/// An entry that is out of date can waste a probe, but every patch is still tested in full.
pub(crate) fn stored(
    (store, old): &(Store, Basis),
    ground: &Ground,
    inputs: &Inputs,
    operators: &[Box<dyn Operator>],
    tell: &dyn Fn(Event),
) -> Result<Stored, Error> {
    let Ground { program, clues, suspects: [suspects, _], .. } = ground;
    let is_current = Drift::between(old, &Basis::of(ground, inputs)).only_adds_tests();
    let (restorer, mut stored, mut scored) =
        (Restorer::new(program), Stored::default(), Vec::new());
    let keep_best = |scored: &mut Vec<(f64, Edit)>| {
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.truncate(MOST_SAFE);
    };
    for &(at, suspicion) in suspects {
        store.each(Some(program.key(at)), |outcome: Record| match outcome.detail {
            Entry::Safe(saved) if operators.iter().any(|it| it.name() == saved.operator()) => {
                let edit = restorer.restore(&saved).map(|edit| clues.temper(edit));
                scored.extend(edit.map(|edit| (suspicion * edit.prior(), edit)));
                if scored.len() == 2 * MOST_SAFE {
                    keep_best(&mut scored);
                }
            }
            // Putting an edit off can hide a repair, so its verdict must be beyond doubt.
            Entry::Unsafe
                if is_current && old.is_exact && stored.unsafe_ids.len() < MOST_UNSAFE =>
            {
                stored.unsafe_ids.insert(outcome.id);
            }
            _ => {}
        })?;
    }
    keep_best(&mut scored);
    stored.safe = scored.into_iter().map(|(_, edit)| edit).collect();
    let age =
        if is_current { "" } else { "; it is out of date, and `pool update` would mend that" };
    tell(Event::Note(format!("the stored pool gives {} safe edits{age}", stored.safe.len())));
    Ok(stored)
}
