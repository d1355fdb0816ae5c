//! Operators propose edits to a statement. Use the sets here, or implement [`Operator`].

mod arguments;
mod blocks;
mod calls;
mod catch;
mod conditions;
mod copies;
mod everywhere;
mod exchange;
mod guards;
mod idioms;
mod literals;
mod names;
mod pattern;
mod proposals;
mod rules;
mod statements;
mod strings;

pub use arguments::Arguments;
pub use blocks::{Move, Prune, Repeat};
pub use calls::{Unwrap, Wrap};
pub use catch::Catch;
pub use conditions::{Clause, Extend};
pub use copies::Adapt;
pub use everywhere::Everywhere;
pub use exchange::Exchange;
pub use guards::{Guard, Leave};
pub use idioms::{Assign, Idiom, Offset};
pub use literals::Constant;
pub use names::{Member, Reuse, Variable};
pub use statements::{Delete, Insert, Replace, Swap};
pub use strings::Text;

use crate::edit::Edit;
use crate::program::Program;
use crate::site::Failure;
use crate::syntax::StatementId;

/// A kind of edit. One that needs terms, types or scope gets them from a [`Site`](crate::site::Site).
///
/// ```
/// use apr_mutate::{Change, Edit, Operator, Program, SourceFile, StatementId};
///
/// /// Turns `True` into `False`.
/// struct Falsify;
///
/// impl Operator for Falsify {
///     fn name(&self) -> &str {
///         "falsify"
///     }
///
///     fn propose(&self, program: &Program, site: StatementId) -> Vec<Edit> {
///         let windows = program.text(site).windows(4).enumerate();
///         windows
///             .filter(|(_, text)| text == b"True")
///             .map(|(at, _)| Change::Rewrite(site, at..at + 4, b"False"[..].into()))
///             .filter_map(|change| Edit::new(program, "falsify", 0.8, [change]).ok())
///             .collect()
///     }
/// }
///
/// let program = Program::parse(vec![SourceFile::new("flags.py", "debug = True\n")])?;
/// let site = program.statements().next().expect("one statement");
/// let edit = Falsify.propose(&program, site).remove(0);
/// assert_eq!(program.apply(&edit.into())?[0].bytes, b"debug = False\n");
/// # Ok::<(), apr_mutate::Error>(())
/// ```
pub trait Operator: Send + Sync {
    /// A short name, as in [`Edit::operator`].
    fn name(&self) -> &str;

    /// The edits whose main statement is `site`. The same question must get the same answer.
    fn propose(&self, program: &Program, site: StatementId) -> Vec<Edit>;

    /// Likewise, where the tests are known to fail in this way. By default that makes no difference.
    fn propose_for(&self, program: &Program, site: StatementId, _failure: &Failure) -> Vec<Edit> {
        self.propose(program, site)
    }
}

/// The four statement operators of the MWRepair paper: delete, insert, replace and swap.
pub fn paper() -> Vec<Box<dyn Operator>> {
    vec![Box::new(Delete), Box::new(Insert), Box::new(Replace), Box::new(Swap)]
}

/// Every operator of this crate.
pub fn all() -> Vec<Box<dyn Operator>> {
    let list = || -> Vec<Box<dyn Operator>> {
        vec![
            Box::new(Delete),
            Box::new(Insert),
            Box::new(Replace),
            Box::new(Swap),
            Box::new(Exchange),
            Box::new(Constant),
            Box::new(Offset),
            Box::new(Variable),
            Box::new(Member),
            Box::new(Arguments),
            Box::new(Wrap),
            Box::new(Unwrap),
            Box::new(Reuse),
            Box::new(Clause),
            Box::new(Extend),
            Box::new(Guard),
            Box::new(Leave),
            Box::new(Repeat),
            Box::new(Prune),
            Box::new(Move),
            Box::new(Adapt),
            Box::new(Idiom),
            Box::new(Assign),
            Box::new(Text),
            Box::new(Catch),
        ]
    };
    // `Everywhere` repeats all but those that move or copy statements. `Delete` goes last, to lose ties.
    let (mut all, mut repeated) = (list(), list());
    repeated.retain(|it| {
        !matches!(it.name(), "insert" | "replace" | "swap" | "move" | "adapt" | "assign" | "catch")
    });
    repeated.rotate_left(1);
    all.push(Box::new(Everywhere::new(repeated)));
    all
}

/// The edits of some operators at a statement, likeliest first.
pub(crate) fn edits_by_prior(
    operators: &[Box<dyn Operator>],
    program: &Program,
    id: StatementId,
) -> Vec<Edit> {
    let mut edits = Vec::from_iter(operators.iter().flat_map(|it| it.propose(program, id)));
    edits.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
    edits
}
