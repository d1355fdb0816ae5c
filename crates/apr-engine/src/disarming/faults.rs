//! Choosing the faults that the tests should go on catching.

use std::path::Path;

use apr_mutate::operators::{Constant, Exchange, Offset, Unwrap};
use apr_mutate::{Edit, Operator, StatementId};

use crate::project::PreparedProject;

const MOST_FUNCTIONS: usize = 8;
/// Enough that some raise a value and some lower it, since a check may be loosened on one side only.
const FAULTS_IN_A_FUNCTION: usize = 16;

pub(super) struct Fault {
    pub edit: Edit,
    /// Ends the process where the fault is, which shows whether that code still runs.
    pub tripwire: Edit,
}

/// Faults at some of `statements`, by function. Those outside the `patched` files come first.
pub(super) fn choose_faults(
    project: &PreparedProject,
    statements: &[StatementId],
    patched: &[&Path],
) -> Vec<Vec<Fault>> {
    let program = &project.program;
    let home = |at: &StatementId| (program.location(*at).path, program.function(*at));
    let mut functions = Vec::from_iter(statements.chunk_by(|a, b| home(a) == home(b)));
    // A patched file may be a test framework, whose other functions are not the code under test.
    functions.sort_by_key(|function| {
        (patched.contains(&home(&function[0]).0), !project.profile.is_run_by_target(function[0]))
    });
    // These change values and seldom crash, so it takes a check to notice them.
    let operators: [&dyn Operator; 4] = [&Constant, &Offset, &Exchange, &Unwrap];
    let faults_at = |&at: &StatementId| {
        let edits = operators.iter().flat_map(|operator| operator.propose(program, at));
        let tripwire = program.tripwire(at);
        Vec::from_iter(edits.filter_map(|edit| Some(Fault { edit, tripwire: tripwire.clone()? })))
    };
    // They are spread out because the likeliest edits are too subtle for a check with a tolerance.
    let faults_in = |function: &[StatementId]| {
        let statements = spread(function.to_vec(), FAULTS_IN_A_FUNCTION);
        spread(statements.iter().flat_map(faults_at).collect(), FAULTS_IN_A_FUNCTION)
    };
    functions.into_iter().map(faults_in).filter(|it| !it.is_empty()).take(MOST_FUNCTIONS).collect()
}

/// At most `most` items, evenly spaced.
fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let all = items.len();
    items.into_iter().enumerate().filter(|(at, _)| at * most % all < most).map(|it| it.1).collect()
}
