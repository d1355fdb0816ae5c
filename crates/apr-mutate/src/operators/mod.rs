//! Operators propose edits to a statement. Use the sets here, or implement [`Operator`].

mod exchange;
mod statements;

pub use exchange::Exchange;
pub use statements::{Delete, Insert, Replace, Swap};

use crate::{Edit, Program, StatementId};

/// A kind of edit.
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
}

/// The four statement operators of the MWRepair paper: delete, insert, replace and swap.
pub fn paper() -> Vec<Box<dyn Operator>> {
    vec![Box::new(Delete), Box::new(Insert), Box::new(Replace), Box::new(Swap)]
}

/// Every operator of this crate.
pub fn all() -> Vec<Box<dyn Operator>> {
    let mut operators = paper();
    operators.push(Box::new(Exchange));
    operators
}
