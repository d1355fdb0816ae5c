//! How early the edits at a fix's place give that fix.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use apr_mutate::Model;

use crate::fix::{Fix, for_each};

const CUTS: [usize; 5] = [1, 10, 100, 1000, usize::MAX];

/// The position of the first edit that makes the fix, with ties against it, and its operator.
fn rank(fix: &Fix) -> Option<(usize, String)> {
    let mut seen = HashSet::new();
    let at = |id| fix.operators.iter().flat_map(move |it| it.propose(&fix.program, id));
    let mut edits = Vec::from_iter(fix.whole.places.iter().copied().flat_map(at));
    edits.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
    edits.retain(|edit| seen.insert(edit.id()));
    let right = edits.iter().find(|edit| fix.reaches(&fix.whole, edit))?;
    Some((edits.partition_point(|it| it.prior() >= right.prior()), right.operator().into()))
}

/// Prints the shares of each language's fixes that are among the first edits.
pub fn print_shares(part: &Path, model: Option<&Arc<Model>>) -> io::Result<()> {
    let mut ranks = BTreeMap::<_, Vec<_>>::new();
    for (language, rank) in for_each(part, model, |fix| (fix.language, rank(fix).map(|it| it.0)))? {
        ranks.entry(language).or_default().push(rank);
        ranks.entry("All").or_default().push(rank);
    }
    println!("| Language | Fixes | First | In 10 | In 100 | In 1,000 | At all |");
    for (language, ranks) in ranks {
        let within = |cut| ranks.iter().flatten().filter(|&&rank| rank <= cut).count() as f64;
        let shares = CUTS.map(|cut| format!("{:.1}%", 100.0 * within(cut) / ranks.len() as f64));
        println!("| {language} | {} | {} |", ranks.len(), shares.join(" | "));
    }
    Ok(())
}

/// Prints each fix, with its rank.
pub fn print_fixes(part: &Path, model: Option<&Arc<Model>>) -> io::Result<()> {
    let describe = |fix: &Fix| {
        let outcome = rank(fix).map_or("missed".into(), |(rank, by)| format!("{rank} by {by}"));
        format!("=== {} {} {outcome}\n{}", fix.name, fix.language, fix.diff)
    };
    for_each(part, model, describe)?.iter().for_each(|text| println!("{text}"));
    Ok(())
}
