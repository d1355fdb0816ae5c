//! The choices that people made: a fix among the other edits of its place, and of statements nearby.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use apr_mutate::{Edit, Model, StatementId};

use crate::fix::{Fix, Goal, for_each};

/// How many statements that the fix leaves alone compete with its own.
const OTHER_STATEMENTS: usize = 3;
/// All of the likeliest wrong edits are kept. Of the rest, one stands for several.
const KEPT_WHOLE: usize = 150;
const ONE_FOR: usize = 12;
/// A fix that comes with no test counts less, since it is often one that no test could show.
const UNTESTED: f32 = 0.6;

/// An operator or nothing, a kind and a value: what a weight is for.
pub type Name = (String, &'static str, &'static str);

pub struct Examples {
    pub names: Vec<Name>,
    pub all: Vec<Example>,
}

pub struct Example {
    pub weight: f32,
    /// How many statements its options are of.
    pub statements: usize,
    pub options: Vec<Choice>,
}

pub struct Choice {
    pub is_right: bool,
    /// How many edits it stands for.
    pub count: f32,
    /// Positions among the names.
    pub features: Box<[u32]>,
}

#[derive(Default)]
struct Names(HashMap<String, HashMap<(&'static str, &'static str), u32>>, Vec<Name>);

impl Names {
    fn of(&mut self, edit: &Edit) -> Box<[u32]> {
        let (Self(numbers, names), mut found) = (self, Vec::new());
        for operator in ["", edit.operator()] {
            let own = numbers.entry(operator.into()).or_default();
            found.extend(edit.features().iter().map(|it| {
                *own.entry((it.kind, it.value)).or_insert_with(|| {
                    names.push((operator.into(), it.kind, it.value));
                    names.len() as u32 - 1
                })
            }));
        }
        found.into()
    }
}

/// The examples of the fixes in a folder, and of their hunks, that some edit makes.
pub fn read(part: &Path, model: &Arc<Model>) -> io::Result<Examples> {
    let names = Mutex::default();
    let all = for_each(part, Some(model), |fix| examples_of(fix, &names))?;
    let names = names.into_inner().unwrap_or_else(PoisonError::into_inner).1;
    Ok(Examples { names, all: all.into_iter().flatten().collect() })
}

fn examples_of(fix: &Fix, names: &Mutex<Names>) -> Vec<Example> {
    let mut proposed = HashMap::<StatementId, Vec<Edit>>::new();
    let mut edits_at = |places: &[StatementId]| {
        let propose =
            |id| fix.operators.iter().flat_map(|it| it.propose(&fix.program, id)).collect();
        Vec::from_iter(
            places.iter().flat_map(|&id| proposed.entry(id).or_insert_with(|| propose(id)).clone()),
        )
    };
    let mut example = |goal: &Goal, share: f32, is_right: fn(&Fix, &Goal, &Edit) -> bool| {
        let (right, mut wrong): (Vec<_>, Vec<_>) =
            edits_at(&goal.places).into_iter().partition(|edit| is_right(fix, goal, edit));
        let others = others_near(fix, right.first()?.statements().next()?);
        wrong.extend(edits_at(&others));
        wrong.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
        let mut names = names.lock().unwrap_or_else(PoisonError::into_inner);
        let mut choice = |edit, is_right, count: usize| Choice {
            is_right,
            count: count as f32,
            features: names.of(edit),
        };
        let mut options = Vec::from_iter(right.iter().map(|edit| choice(edit, true, 1)));
        let (likely, rest) = wrong.split_at(KEPT_WHOLE.min(wrong.len()));
        options.extend(likely.iter().map(|edit| choice(edit, false, 1)));
        let sample = rest.iter().filter(|edit| edit.id().as_u64() % ONE_FOR as u64 == 0);
        options.extend(sample.map(|edit| choice(edit, false, ONE_FOR)));
        let weight = share * if fix.is_tested { 1.0 } else { UNTESTED };
        Some(Example { weight, statements: goal.places.len() + others.len(), options })
    };
    let whole = example(&fix.whole, 1.0, Fix::reaches);
    let share = (fix.hunks.len() as f32).sqrt().recip();
    let hunks = fix.hunks.iter().take(if whole.is_some() { 0 } else { usize::MAX });
    // A guard can be spelt in many ways, so the model would think them rare if only exact ones counted.
    let of_hunk = |hunk| {
        example(hunk, share, Fix::reaches).or_else(|| example(hunk, share, Fix::tests_alike))
    };
    hunks.filter_map(of_hunk).chain(whole).collect()
}

/// Some statements that the fix leaves alone, from the function of a place or else from around it.
fn others_near(fix: &Fix, place: StatementId) -> Vec<StatementId> {
    let (program, mut seen) =
        (&fix.program, HashSet::<_>::from_iter(fix.whole.places.iter().copied()));
    let mut own = program.function_body(place);
    own.sort_by_key(|&id| program.key(id));
    let mut around = Vec::from_iter(program.statements().chain(program.definitions()));
    around.sort_by_key(|&id| program.location(id).line.abs_diff(program.location(place).line));
    own.into_iter().chain(around).filter(|&id| seen.insert(id)).take(OTHER_STATEMENTS).collect()
}
