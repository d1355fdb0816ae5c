//! Describing a stored pool.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use apr_exec::stored::Store;
use serde::Serialize;

use super::basis::Basis;
use super::grow::Growth;
use super::{Entry, NAME, Record, open_merged};
use crate::{Error, Operators};

/// What a pool holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// How many safe edits were asked for.
    pub size: usize,
    /// The seed of their order.
    pub seed: u64,
    /// The operators that they come from.
    pub operators: Operators,
    /// How many it holds.
    pub safe: usize,
    /// Equal for pools of the same edits.
    pub digest: String,
    /// How many edits were tested up to its last, the safe ones included.
    pub tested: u64,
    /// How many more did not build.
    pub unbuilt: u64,
    /// Safe edits that come after its last. They are kept for a larger pool, and repairs use them.
    pub spare: usize,
    /// How many statements its edits are at.
    pub statements: usize,
    /// How many tests its edits keep passing.
    pub tests: usize,
    /// The shards, as `K/N`, without which it is not the pool that one run would build.
    pub missing_shards: Vec<String>,
    /// Its edits, by operator.
    pub by_operator: BTreeMap<String, usize>,
    /// Its edits, by file.
    pub by_file: BTreeMap<String, usize>,
}

/// Describes the pool in `out`, once the shards' files there have been merged into it. It runs nothing.
pub fn stats(out: &Path) -> Result<Stats, Error> {
    let store = Store::exists(out, NAME)?.then(|| open_merged(out)).transpose()?;
    let stats = store.map(|(store, _)| Stats::of(&store, out)).transpose()?;
    stats.flatten().ok_or_else(|| Error::NoPool(out.into()))
}

impl Stats {
    pub(super) fn of(store: &Store, out: &Path) -> Result<Option<Self>, Error> {
        let Some((_, basis)) = Basis::read(store, out)? else { return Ok(None) };
        let last = store.rank_of_safe(basis.size)?.unwrap_or(u64::MAX);
        let files = basis
            .sources
            .iter()
            .flat_map(|(path, it)| it.places.keys().map(move |key| (*key, path)));
        let files = HashMap::<_, _>::from_iter(files);
        let (mut stats, mut places, mut digest) = (Self::blank(&basis), HashSet::new(), 0u64);
        store.each(None, |outcome: Record| match outcome.detail {
            _ if outcome.rank > last => stats.spare += usize::from(outcome.safe),
            Entry::Unbuilt => stats.unbuilt += 1,
            Entry::Unsafe | Entry::CutShort => stats.tested += 1,
            Entry::Safe(edit) => {
                (stats.tested, stats.safe) = (stats.tested + 1, stats.safe + 1);
                digest = digest.wrapping_add(outcome.id);
                places.insert(outcome.place);
                *stats.by_operator.entry(edit.operator().into()).or_default() += 1;
                if let Some(path) = files.get(&outcome.place) {
                    *stats.by_file.entry(String::clone(path)).or_default() += 1;
                }
            }
        })?;
        if basis.is_from_shards {
            stats.missing_shards =
                store.missing_shards()?.iter().map(ToString::to_string).collect();
        }
        Ok(Some(Self { statements: places.len(), digest: format!("{digest:016x}"), ..stats }))
    }

    pub(super) fn of_shard(basis: &Basis, growth: &Growth) -> Self {
        let tally = growth.tally();
        Self {
            safe: tally.pool,
            tested: tally.candidates,
            unbuilt: tally.unbuilt,
            ..Self::blank(basis)
        }
    }

    fn blank(basis: &Basis) -> Self {
        let Basis { size, seed, operators, .. } = *basis;
        Self { size, seed, operators, tests: basis.passing.len(), ..Self::default() }
    }
}
