//! What is kept of a file once its syntax tree is dropped. Every language fills the same model.

use std::ops::Range;
use std::sync::OnceLock;

use super::{Code, Digest, LineCounter, Map, Names, Need, PackedTerms, text};

/// Longer statements are not copied: nobody would write one as a fix.
pub(crate) const MAX_DONOR_BYTES: usize = 600;

#[derive(Default)]
pub(crate) struct Outline {
    /// In source order, so a statement's descendants follow it directly.
    pub statements: Vec<Statement>,
    pub blocks: Vec<Block>,
    pub scopes: Vec<Scope>,
    /// By the class's scope.
    pub class_names: Map<usize, String>,
    /// In source order.
    pub counters: Vec<Counter>,
    /// Text, such as long strings, whose lines must keep their indentation. In source order.
    pub verbatim: Vec<Range<usize>>,
    /// Only in a language that has no braces. In source order.
    pub rows: Vec<Row>,
    /// In source order. Where the language reloads them, only the outermost.
    pub functions: Vec<Function>,
    /// Changes to the text that tracepoints and switches depend on, such as lints to relax.
    pub amendments: Vec<(Range<usize>, Box<[u8]>)>,
    /// For a statement that is compiled only under some condition, the text that says so.
    pub conditions: Map<usize, Box<[u8]>>,
    /// For a statement that cannot have its tracepoint beside it, the offset at which that goes.
    pub traced_at: Map<usize, usize>,
    /// Where the run-time support goes, if not at the top.
    pub prelude_at: usize,
    /// The hashes of the paths of the files that it includes.
    pub includes: Vec<u64>,
    pub names: Names,
    /// The tests among the code, which hold no statement to edit.
    pub tests: Vec<Range<usize>>,
    pub habits: Habits,
    /// Each comes before those inside it.
    pub draftable: Vec<Draftable>,
    /// The names that it declares outside functions and that no other file can use, if it has drafts.
    pub private_names: Vec<Range<usize>>,
    /// Some of the text did not parse.
    pub flawed: bool,
    /// The file's code that is in no statement, as statements that can only be rewritten.
    pub definitions: Option<Box<(Outline, PackedTerms)>>,
    /// In an outline of definitions, what each defines.
    pub defined: Vec<Defined>,
    /// In an outline of statements: the definitions that a switch may enclose.
    pub switchable_definitions: Vec<Range<usize>>,
}

/// A piece of a file, of which a checker of types can be shown edited copies.
pub(crate) struct Draftable {
    pub code: Range<usize>,
    /// Where a copy goes, and what goes around it. `@N@` stands for its number.
    pub at: usize,
    pub head: String,
    pub tail: String,
    /// Code to go before `head`, which declares something that nothing uses.
    pub unused: &'static str,
}

/// How a file is mostly written, where its language leaves the choice.
#[derive(Clone, Copy, Default)]
pub(crate) struct Habits {
    pub omits_terminators: bool,
    /// What its strings open with.
    pub quote: Option<char>,
}

pub(crate) struct Defined {
    pub name: String,
    pub users: Users,
    /// Where tracepoints would show every run of its code, if anywhere.
    pub entries: Vec<usize>,
}

/// Which code may use a definition.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Users {
    Anywhere,
    /// Any, and its text is put in the place of each use.
    OfMacro,
    /// That of one function.
    Within(Range<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Kind {
    #[default]
    Simple,
    /// Control never passes on to the next statement.
    Jump,
    /// It holds other statements.
    Compound,
    /// A later branch of a chain, such as `elif`. It may be deleted or rewritten, nothing else.
    Branch,
    Declaration,
    /// It does nothing.
    Placeholder,
}

#[derive(Default)]
pub(crate) struct Statement {
    pub span: Range<usize>,
    pub kind: Kind,
    pub scope: usize,
    pub block: usize,
    pub descendants: usize,
    /// The statement directly before it in its block, if nothing lies between them.
    pub previous: Option<usize>,
    /// Removing it would break other code: it declares a name, holds a label or the last `yield`.
    pub essential: bool,
    /// It can only be rewritten: a compile-time condition splits or guards it.
    pub pinned: bool,
    /// Nothing can go before it, as before a call of another constructor.
    pub comes_first: bool,
    /// What precedes it may be the head of a statement whose body it is.
    pub may_be_body: bool,
    /// It is an expression that needs a `;` before anything can follow it.
    pub is_open: bool,
    pub flow: Flow,
    /// What a place must offer for a copy of it to be legal there. `None` if it is never copied.
    pub needs: Option<Box<[Need]>>,
    pub binaries: Vec<Binary>,
    pub expressions: Vec<Expression>,

    // `Outline::finish` derives the rest.
    pub next: Option<usize>,
    pub line: usize,
    /// Equal for statements with the same text.
    pub text_hash: u64,
    /// Names this statement across runs and line shifts.
    pub key: u64,
    /// One bit for each word of its text, to estimate likeness.
    pub words: u128,
    pub code: OnceLock<Code>,
}

/// What a statement does for the code after it, where the compiler insists on that.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flow {
    /// Control never passes its end.
    pub leaves: bool,
    /// Later code would be unreachable, which is an error, if control did not pass its end.
    pub must_continue: bool,
    /// It is the value of its block, so nothing can follow it.
    pub is_value: bool,
    /// What it supplies: a value of some type, or a variable's value.
    pub gives: Option<Need>,
    /// Whatever takes its place must give the same, or leave.
    pub owes: bool,
}

/// A sequence of statements, with things that are not edited (imports, definitions) among them.
pub(crate) struct Block {
    pub members: usize,
    pub form: BlockForm,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum BlockForm {
    MayBeEmpty,
    NeedsMember,
    /// The one statement that follows this header, with no braces.
    Braceless(Range<usize>),
}

/// A function, a class body or the top level of a file.
pub(crate) struct Scope {
    /// The hash of its qualified name.
    pub name: u64,
    /// The scope of the class that it is, or is in.
    pub class: Option<usize>,
    /// The innermost of `Outline::functions` that it is, or is in.
    pub function: Option<usize>,
}

/// Where an iteration is counted.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Counter {
    pub at: usize,
    /// The count is a statement of its own, not a prefix to the one at `at`.
    pub standalone: bool,
}

/// Simple statements that share a line with each other or with their header.
pub(crate) struct Row {
    /// From its first member to its last.
    pub span: Range<usize>,
    /// The header on the same line, as in `if x: y`.
    pub header: Option<Range<usize>>,
    /// Never empty. Each has its index if it is a statement.
    pub members: Vec<(Range<usize>, Option<usize>)>,
    /// It is the body of a loop.
    pub counted: bool,
}

#[derive(Default)]
pub(crate) struct Function {
    /// With its decorators.
    pub span: Range<usize>,
    pub name: String,
    /// For a reload, one line for each construct around it.
    pub stub_headers: Vec<u8>,
    /// It is declared so that constants may call it.
    pub is_const: bool,
    /// A constant does call it, so it can have no tracepoints.
    pub runs_in_compiler: bool,
    /// `Outline::finish` derives this.
    pub lines: Range<usize>,
}

/// A use of a binary operator in a statement's own text.
pub(crate) struct Binary {
    pub operator: &'static str,
    pub token: Range<usize>,
    pub left: Operand,
    pub right: Operand,
    /// The operator that this is a bare operand of, and on which side.
    pub outer: Option<(&'static str, Side)>,
    /// If the operands' types rule most operators out, those that remain, separated by spaces.
    pub only: Option<&'static str>,
}

pub(crate) struct Operand {
    pub span: Range<usize>,
    /// Its own operator, if it is a binary expression without parentheses.
    pub operator: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Left,
    Right,
}

/// A whole expression of a statement, evaluated at run time.
pub(crate) struct Expression {
    pub span: Range<usize>,
    pub role: Role,
}

pub(crate) enum Role {
    /// It is the whole statement.
    Statement,
    Condition,
    /// Its value is dropped.
    Effect,
    /// It initialises the variable named at this range.
    Initialiser(Range<usize>),
    /// Its value is used as it is.
    Value,
    /// Likewise, but a switch around it needs parentheses.
    Enclosed,
    /// It is copied to a variable that takes its type.
    Copied,
    /// A reference is bound to it.
    Bound,
}

impl Outline {
    /// The statements directly inside the one at `index`.
    pub fn children(&self, index: usize) -> impl Iterator<Item = &Statement> {
        let end = index + self.statements[index].descendants;
        let within = move |child: usize| (child <= end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| {
            within(child + self.statements[child].descendants + 1)
        })
        .map(|child| &self.statements[child])
    }

    /// The statements after the one at `index` to the end of its block, with those inside them.
    pub fn followers(&self, index: usize) -> Range<usize> {
        let past = |index: usize| index + self.statements[index].descendants + 1;
        let last = std::iter::successors(Some(index), |&index| self.statements[index].next).last();
        past(index)..past(last.unwrap_or(index))
    }

    pub fn function_of(&self, statement: &Statement) -> Option<usize> {
        self.scopes[statement.scope].function
    }

    /// The function of a class whose first statement is the one at `index`.
    pub fn method_opened_by(&self, index: usize) -> Option<&Function> {
        let statement = &self.statements[index];
        self.scopes[statement.scope].class?;
        let method = &self.functions[self.function_of(statement)?];
        let before = self.statements[..index].last();
        let is_outermost =
            self.scopes.iter().position(|scope| scope.function == self.function_of(statement));
        (before.is_none_or(|before| before.span.end <= method.span.start)
            && is_outermost == Some(statement.scope))
        .then_some(method)
    }

    /// Derives what does not depend on the language.
    pub fn finish(&mut self, path: &[u8], source: &[u8]) {
        // Backwards, so that a statement reuses its children's hashes and the work stays linear.
        for index in (0..self.statements.len()).rev() {
            let span = self.statements[index].span.clone();
            let (mut own, mut whole, mut words) = (Digest::default(), Digest::default(), 0);
            let mut from = span.start;
            let parts = self.children(index).map(|child| (child.span.clone(), child.text_hash));
            for (child, child_hash) in parts.chain([(span.end..span.end, 0)]) {
                let part = &source[from..child.start.max(from)];
                own = own.source(part);
                // A tail expression gets the same hash as that expression with a semicolon.
                whole = whole.source(part.strip_suffix(b";").unwrap_or(part)).number(child_hash);
                words = text::words(part)
                    .fold(words, |bits, word| bits | 1 << (Digest::of(word).value() % 128));
                from = child.end;
            }
            let statement = &mut self.statements[index];
            (statement.key, statement.text_hash, statement.words) =
                (own.value(), whole.value(), words);
            statement.binaries.shrink_to_fit();
            statement.expressions.shrink_to_fit();
            if let Some(previous) = statement.previous {
                self.statements[previous].next = Some(index);
            }
        }

        let file = Digest::of(path);
        let mut lines = LineCounter::new(source);
        let mut seen: Map<u64, u64> = Map::default();
        for statement in &mut self.statements {
            let place = file.number(self.scopes[statement.scope].name).number(statement.key);
            let ordinal = seen.entry(place.value()).or_default();
            statement.key = place.number(*ordinal).value();
            *ordinal += 1;
            statement.line = lines.line_at(statement.span.start);
        }
        let mut lines = LineCounter::new(source);
        for function in &mut self.functions {
            let first = lines.line_at(function.span.start);
            function.lines = first..first + text::count_lines(&source[function.span.clone()]);
        }
        self.statements.shrink_to_fit();
        self.counters.sort_by_key(|counter| counter.at);
        self.verbatim.sort_by_key(|range| range.start);
        self.rows.sort_by_key(|row| row.span.start);
    }
}
