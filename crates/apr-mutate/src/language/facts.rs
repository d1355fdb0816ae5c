//! What shared code may ask about a language. Each language fills in one table, and states only
//! where it differs from [`Facts::USUAL`].
//!
//! In a template, `$` stands for the expression. A list of names is separated by spaces.

use super::parse::{read_need, write_need};
use crate::syntax::{Declaration, Need, Outline, Sort, TermRef, Type, Variable};

pub(crate) struct Facts {
    // Spelling.
    pub and: &'static str,
    pub or: &'static str,
    pub not: &'static str,
    pub null: &'static str,
    /// True, then false.
    pub truth_values: [&'static str; 2],
    /// What ends a simple statement.
    pub terminator: &'static str,
    /// The template of an `if`, up to its block.
    pub if_head: &'static str,
    /// The word that takes the place of `if` to make a loop.
    pub loop_keyword: &'static str,
    /// What opens a block and what closes it.
    pub block: [&'static str; 2],
    /// Some projects put an opening brace on a line of its own.
    pub may_break_before_block: bool,
    /// The words among the first two of a jump that mark it as reporting an error.
    pub error_jumps: &'static str,
    /// The operators that test whether a collection lacks a key, and whether it has one.
    pub membership: Option<[&'static str; 2]>,
    /// The usual operators that test whether two scalars are equal, and whether they differ.
    pub equality: [&'static str; 2],
    /// The pairs of opposite operators that compare two values which are not scalars.
    pub object_comparisons: &'static [[&'static str; 2]],
    /// The templates that test whether `$a` is of the type `$b`, and whether it has a member that the string `$b` names.
    pub type_tests: Option<[&'static str; 2]>,
    /// The words that may come before the name in a statement that gives a variable its first value.
    pub declaring_words: &'static str,
    pub exceptions: Option<&'static Exceptions>,
    pub is_macro: fn(TermRef<'_>) -> bool,
    /// Whether a term is a pattern that declares a variable.
    pub declares_variable: fn(TermRef<'_>) -> bool,
    /// Completes a file's edited text, without changing what it does.
    pub finish: fn(old: &[u8], old_outline: &Outline, new: Vec<u8>) -> Vec<u8>,

    // Types.
    /// Every variable and function has one type, which a compiler knows.
    pub has_static_types: bool,
    /// A value of the wrong type, or a name that is not in scope, fails the build.
    pub checks_types: bool,
    /// A statement that only a checker of types refuses, if the language has [drafts](crate::Drafts).
    pub ill_typed: &'static str,
    /// Numbers of any width and sign mix with no cast.
    pub mixes_numbers: bool,
    /// Arithmetic widens `char`, `byte` and `short` to `int`, and `int` to `long`.
    pub promotes_integers: bool,
    /// A string is a pointer, to which a number can be added.
    pub text_is_pointer: bool,
    /// `and` and `or` give one of their operands, not a truth value.
    pub logic_gives_operand: bool,
    pub truth_type: &'static str,
    /// The result type of a function that returns nothing.
    pub void_type: &'static str,
    /// The generic types that can be indexed, and whose one argument is the type of an element.
    pub sequence_types: &'static str,
    /// The type that an index must have, if that is an unsigned one.
    pub unsigned_index: Option<&'static str>,
    pub negative_index: NegativeIndex,
    /// A slice is cut to the length that there is, and assigning to a missing key adds it.
    pub has_lenient_indices: bool,
    pub sort_of: fn(type_name: &str) -> Sort,
    /// The type of a string or character literal, or nothing.
    pub type_of_quoted: fn(TermRef<'_>) -> &'static str,
    /// The type of a term whose parts have theirs, where the language has a rule of its own.
    pub type_by_own_rule: fn(TermRef<'_>) -> Option<String>,
    /// The type of a variable that has a [position](Variable::position), or nothing.
    pub type_of_result: fn(value: &Type, position: usize, iterates: bool) -> &str,
    /// The sort of `receiver`, given that `access` takes a member or an element of it.
    pub sort_of_receiver: fn(receiver: TermRef<'_>, access: TermRef<'_>) -> Sort,
    /// Whether a scalar converts by itself to another type of its sort.
    pub converts: fn(wanted: &Type, given: &Type) -> bool,
    pub may_be_negative: fn(&Type) -> bool,
    /// The methods that fail on a missing value, if not every use of a member does.
    pub unwrapping_methods: Option<&'static str>,
    /// The rules by which using a value may give it away, if there are any.
    pub ownership: Option<&'static Ownership>,

    // Names and scope.
    /// What code needs in order to read a local variable.
    pub read: fn(&[u8]) -> Need,
    /// What it needs in order to assign one.
    pub write: fn(&[u8]) -> Need,
    /// What it needs in order to read a variable from outside its function.
    pub read_outer: fn(&[u8]) -> Need,
    /// What it needs in order to jump with a keyword.
    pub jump: fn(&str) -> Need,
    /// What a place offers if the compiler's checks are off there.
    pub unchecked_code: Option<fn() -> Need>,
    /// Even the standard library's names are there only if a header or the file declares them.
    pub needs_declarations: bool,
    /// What to write in place of a constant that is not declared.
    pub fallbacks: &'static [(&'static str, &'static str)],
    /// Reading an unset variable, or leaving out a last `return`, compiles and gives any value.
    pub allows_undefined_values: bool,

    // Functions and classes.
    pub has_keyword_arguments: bool,
    /// The name of the method that gives an object's fields their first values, if it has a name.
    pub initialiser: &'static str,
    /// What stands between a value of a type and one of its members.
    pub member_access: fn(&Type) -> &'static str,
    /// What stands between a type and one of its static members.
    pub static_access: Option<&'static str>,
    /// What stands before the name in a call of a static function of the same class.
    pub own_static: Option<&'static str>,
    /// What stands before the name in a call of a method of the same object.
    pub own_method: Option<&'static str>,
    /// The keyword for the object of a method, if no compiler objects to it elsewhere.
    pub own_object: Option<&'static str>,
    /// The class of `self`, which may be a subclass, as something to call.
    pub own_class: Option<&'static str>,
    /// The template that calls the inherited method.
    pub inherited: Option<&'static str>,
    /// Whether every class inherits a method of this name.
    pub is_always_inherited: fn(&str) -> bool,
    /// Whether a term can be evaluated once more with no effect, as far as the language's own rules
    /// show. `callee` is the project's function, if the term calls one.
    pub may_repeat: fn(TermRef<'_>, callee: Option<&Declaration>) -> bool,

    // The standard library.
    /// The types and exceptions that need no import.
    pub library_types: &'static str,
    /// The methods that may decline an operand of a strange type, and what they then return.
    pub declining: (&'static str, &'static str),
    /// The result types of its functions. `=` is the type of the first operand.
    pub results: &'static [(&'static str, &'static str)],
    pub checks: &'static [&'static [Check]],
    /// Those of `checks` that suit a value of any type, and that people confuse.
    pub presence_checks: &'static [Check],
    /// The methods that hold where a value is present, not where it is empty.
    pub presence_queries: &'static str,
    /// The methods whose first argument is a position in their object.
    pub position_methods: &'static str,
    /// The templates that give the length of a value.
    pub lengths: &'static [(Sort, &'static str)],
    /// What a function with such a result returns in a special case, likeliest first.
    pub defaults: fn(&Type) -> &'static [&'static str],
    /// Its own [rules](crate::operators).
    pub rules: &'static str,
    /// Whether the library's calls on numbers and strings give back this very type.
    pub may_wrap: fn(&Type) -> bool,
    /// Lists of names that take and give the same, and that people confuse.
    pub confusable: &'static [&'static str],

    // The output of failing tests.
    /// What its run time or its tools call each crash, in small letters.
    pub symptoms: &'static [(Crash, &'static [&'static str])],
    /// Parts of the paths at which libraries are installed.
    pub library_folders: &'static [&'static str],
    /// The words in tests' names that come from its extension or its packages.
    pub test_name_fillers: &'static str,
    /// For a line of a stack trace that is not `path:line`, the path and the text from the number on.
    pub split_frame: fn(&str) -> Option<(&str, &str)>,
    /// Whether a line belongs to a stack trace that lists the innermost frame last.
    pub is_reversed_trace: fn(&str) -> bool,
    /// Whether a line of a stack trace, which names `path`, may be about a file with this source.
    pub frame_fits: fn(line: &str, path: &str, source: &[u8]) -> bool,
}

impl Facts {
    /// A language with braces and checked types, of whose library nothing is known.
    pub const USUAL: Self = Self {
        and: "&&",
        or: "||",
        not: "!",
        null: "null",
        truth_values: ["true", "false"],
        terminator: ";",
        if_head: "if ($)",
        loop_keyword: "while",
        block: [" {", "\n}"],
        may_break_before_block: true,
        error_jumps: "throw",
        membership: None,
        equality: ["==", "!="],
        object_comparisons: &[["==", "!="]],
        type_tests: None,
        declaring_words: "",
        exceptions: None,
        is_macro: |_| false,
        declares_variable: |_| false,
        finish: |_, _, new| new,

        has_static_types: true,
        checks_types: true,
        ill_typed: "",
        mixes_numbers: false,
        promotes_integers: false,
        text_is_pointer: false,
        logic_gives_operand: false,
        truth_type: "bool",
        void_type: "void",
        sequence_types: "",
        unsigned_index: None,
        negative_index: NegativeIndex::Crashes,
        has_lenient_indices: false,
        sort_of: |_| Sort::Unknown,
        type_of_quoted: |_| "",
        type_by_own_rule: |_| None,
        type_of_result: |_, _, _| "",
        sort_of_receiver: |_, _| Sort::Unknown,
        converts: |_, _| false,
        may_be_negative: |_| true,
        unwrapping_methods: None,
        ownership: None,

        read: read_need,
        write: write_need,
        read_outer: read_need,
        jump: |keyword| Need::new(keyword, b""),
        unchecked_code: None,
        needs_declarations: false,
        fallbacks: &[],
        allows_undefined_values: false,

        has_keyword_arguments: false,
        initialiser: "",
        member_access: |_| ".",
        static_access: None,
        own_static: None,
        own_method: None,
        own_object: None,
        own_class: None,
        inherited: None,
        is_always_inherited: |_| false,
        may_repeat: |_, callee| callee.is_none_or(|callee| !callee.is_restricted),

        library_types: "",
        declining: ("", ""),
        results: &[],
        checks: &[],
        presence_checks: &[],
        presence_queries: "",
        position_methods: "get remove pop",
        lengths: &[],
        defaults: |_| &[],
        rules: "",
        may_wrap: |_| true,
        confusable: &[],

        symptoms: &[],
        library_folders: &[],
        test_name_fillers: "",
        split_frame: |_| None,
        is_reversed_trace: |_| false,
        frame_fits: |_, _, _| true,
    };

    /// Whether using a value of this type gives it away.
    pub fn moves(&self, ty: &Type) -> bool {
        self.ownership.is_some_and(|rules| !(rules.is_copied)(ty))
    }

    /// Whether arithmetic on a value of this type gives an `int`.
    pub fn is_promoted(&self, ty: &Type) -> bool {
        self.promotes_integers && matches!(&*ty.name, "char" | "byte" | "short")
    }
}

/// How a language spells the raising and catching of exceptions.
pub(crate) struct Exceptions {
    /// The heads of the block that is tried, of a handler of `$`, and of one that names it for `rethrow`.
    pub attempt: &'static str,
    pub handler: &'static str,
    pub named_handler: &'static str,
    /// Raises `$a` with the message `$b`.
    pub throw: &'static str,
    /// Raises `$` in place of the one that was caught.
    pub rethrow: &'static str,
    /// The body of a handler that does nothing.
    pub nothing: &'static str,
    /// The exceptions that always show a mistake in the code, which a handler would only hide.
    pub never_caught: &'static str,
}

/// The rules of a language in which values move.
pub(crate) struct Ownership {
    /// Whether using a value of this type leaves it in place.
    pub is_copied: fn(&Type) -> bool,
    /// Whether a term is only lent, to be read.
    pub is_shared_borrow: fn(TermRef<'_>) -> bool,
    /// Whether a variable that is not copied can still be used after its `last` use so far.
    pub survives: fn(last: TermRef<'_>, is_read_later: bool) -> bool,
    /// Whether the members of a variable, or what it points to, may be assigned.
    pub may_write_through: fn(&Variable, is_assignable: bool) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NegativeIndex {
    Crashes,
    CountsFromEnd,
    Undefined,
}

/// A way in which a statement fails on a value that nobody checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(crate) enum Crash {
    Null,
    Bounds,
    Zero,
    /// Whatever exception the failure shows at the statement.
    Raised,
}

/// A special value that code may forget to check for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hazard {
    Null,
    Empty,
    Zero,
    Negative,
    /// It is of some other type.
    Type,
}

/// A check of one value for a hazard.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    pub hazard: Hazard,
    pub sorts: &'static [Sort],
    /// The template that holds of the hazardous value.
    pub holds: &'static str,
    pub fails: &'static str,
}

pub(super) const fn check(
    hazard: Hazard,
    sorts: &'static [Sort],
    [holds, fails]: [&'static str; 2],
) -> Check {
    Check { hazard, sorts, holds, fails }
}

/// The checks of numbers, where an integer literal may be compared with a real number.
pub(super) const NUMBER_CHECKS: &[Check] = &[
    check(Hazard::Zero, &[Sort::Integer, Sort::Real], ["$ == 0", "$ != 0"]),
    check(Hazard::Negative, &[Sort::Integer, Sort::Real], ["$ < 0", "$ >= 0"]),
    check(Hazard::Negative, &[Sort::Integer, Sort::Real], ["$ <= 0", "$ > 0"]),
];

/// The sort that the name of a member shows its receiver to have. `None` if `telling` lacks the name.
pub(super) fn sort_by_member(access: TermRef<'_>, telling: &[(Sort, &str)]) -> Option<Sort> {
    telling.iter().find(|(_, names)| access.is_named(names)).map(|(sort, _)| *sort)
}
