//! What a tool needs in order to add conditions of its own.

use super::{InScope, Phrase, Site};
use crate::edit::Change;
use crate::program::{Position, Program};
use crate::syntax::{Code, StatementId};

/// How a new test combines with a statement's condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// It takes the condition's place.
    Instead,
    /// Both must hold. The condition is tested first.
    And,
    /// Either must hold. The condition is tested first.
    Or,
}

impl Program {
    /// The [values in scope](Site::in_scope) at a statement.
    ///
    /// ```
    /// use apr_mutate::{Edit, Program, Sort, SourceFile};
    ///
    /// let source = "int mean(int sum, int count) {\n    return sum / count;\n}\n";
    /// let program = Program::parse(vec![SourceFile::new("mean.c", source)])?;
    /// let site = program.statements().next().expect("one statement");
    /// assert!(program.in_scope(site).iter().any(|it| it.text == "count" && it.sort == Sort::Integer));
    ///
    /// let change = program.leave_if(site, "count == 0", &program.exits(site)[0]).expect("there is room");
    /// let patched = program.apply(&Edit::new(&program, "mine", 1.0, [change])?.into())?;
    /// assert!(patched[0].bytes.ends_with(b"if (count == 0) {\n        return 0;\n    }\n    return sum / count;\n}\n"));
    /// # Ok::<(), apr_mutate::Error>(())
    /// ```
    pub fn in_scope(&self, id: StatementId) -> Vec<InScope> {
        Site::new(self, id).in_scope()
    }

    /// Up to 160 tests that a person might add at a statement, likeliest first. Each is given as the
    /// text that holds in the special case, such as `p == NULL`, and the text of its opposite.
    pub fn predicates(&self, id: StatementId) -> Vec<[String; 2]> {
        let site = Site::new(self, id);
        site.predicates().iter().map(|it| [it.holds.text.clone(), it.fails.text.clone()]).collect()
    }

    /// Up to 10 jumps that are legal under a new `if` before a statement, likeliest first.
    pub fn exits(&self, id: StatementId) -> Vec<Code> {
        Site::new(self, id).exits().into_iter().map(|(code, _)| code).collect()
    }

    /// Takes one of the [`exits`](Self::exits) before a statement if `predicate` holds. `None`
    /// where nothing can be inserted. The predicate is written as for [`Site::replace`].
    pub fn leave_if(&self, id: StatementId, predicate: &str, exit: &Code) -> Option<Change> {
        let site = Site::new(self, id);
        site.has_gap_before()
            .then(|| site.put_if(Position::Before, &Phrase::parse(predicate), exit))?
    }

    /// Runs a statement only if `predicate` holds. `None` if later code needs it to have run.
    pub fn run_only_if(&self, id: StatementId, predicate: &str) -> Option<Change> {
        let site = Site::new(self, id);
        site.put_if(Position::Instead, &Phrase::parse(predicate), &site.movable_code()?)
    }

    /// Joins `predicate` to a statement's [condition](Site::condition). `None` if it has none.
    pub fn change_condition(&self, id: StatementId, join: Join, predicate: &str) -> Option<Change> {
        let (site, new) = (Site::new(self, id), Phrase::parse(predicate));
        let old = site.condition()?;
        let whole = match join {
            Join::Instead => new,
            Join::And => site.and(&old.into(), &new),
            Join::Or => site.or(&old.into(), &new),
        };
        site.replace_with(old, &whole)
    }
}
