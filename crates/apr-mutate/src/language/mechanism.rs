//! The two ways in which a language runs a patch without a rebuild, and the writer of switches.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::runtime::{Board, FileSwitches, Place, Reload, Switch};
use crate::syntax::{
    BlockForm, Counter, FileChanges, Mark, Order, ParsedFile, Role, SourceFile, Splices, Statement,
    text,
};

#[derive(Clone, Copy)]
pub(crate) enum Mechanism {
    Switches(&'static dyn Switching),
    Reloads(&'static dyn Reloading),
}

/// A language whose files need no build, and whose functions a live process can exchange.
pub(crate) trait Reloading: Sync {
    /// The instrumented text, and the line at which each outermost function starts in it.
    fn instrument(&self, file: ParsedFile<'_>, board: &Board) -> (Vec<u8>, Vec<usize>);

    /// The instrumented text with the changes made, and its reloads if those are enough.
    fn patch(
        &self,
        file: ParsedFile<'_>,
        board: &Board,
        changes: &FileChanges<'_>,
        lines: &[usize],
    ) -> (Vec<u8>, Option<Vec<Reload>>);

    /// A statement that compares each pair of old and new code, without running either, and writes
    /// to the board's slots from `first_slot` on. Each text is ASCII, and is empty, whole statements,
    /// or what comes before a statement's body.
    fn observer(&self, first_slot: usize, texts: &[&[Vec<u8>; 2]]) -> String;
}

/// Why a variant must stay out of an image.
#[derive(Clone, Copy)]
pub(crate) enum Unfit {
    /// It would not mean the same behind a switch.
    Differs,
    /// It has this error, with or without a switch.
    Invalid(&'static str),
}

/// A language that compiles edits in and chooses among them at run time.
pub(crate) trait Switching: Sync {
    /// The code that records that the statement with this index was reached.
    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, is_braced: bool) -> Vec<u8>;

    /// A statement that sets the board's byte at `offset`, wherever a macro puts it.
    fn tracepoint_in_macro(&self, _: &Board, _offset: usize) -> String {
        String::new()
    }

    /// The code that counts one iteration in this file.
    fn count(&self, file: ParsedFile<'_>, counter: Counter) -> String;

    /// Writes a switch on a statement, or on an expression with a `role`.
    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>);

    /// The code that reaches the board, which each file has a copy of.
    fn support(&self, file: ParsedFile<'_>, board: &Board, switches: &FileSwitches) -> String;

    /// Whether a statement needs braces around it and its tracepoint and switches.
    fn needs_braces(&self, _: &Statement, block: &BlockForm, _has_switch: bool) -> bool {
        matches!(block, BlockForm::Braceless(_))
    }

    /// What goes around a statement and its tracepoint, if that is not as for other statements.
    fn enclosure(&self, _: &Statement) -> Option<[&'static str; 2]> {
        None
    }

    /// Checks the text of a variant of an expression, or else at a statement. Most languages leave that to a compiler.
    fn vet(
        &self,
        _: ParsedFile<'_>,
        _: &Statement,
        _expression: Option<&Range<usize>>,
        _text: &[u8],
    ) -> Result<(), Unfit> {
        Ok(())
    }

    /// How many bytes of source a function may grow to with its variants.
    fn max_function_bytes(&self) -> usize {
        1 << 20
    }

    /// The instrumented text. It also notes in `switches` the lines that the compiler will report.
    fn instrument(
        &self,
        file: ParsedFile<'_>,
        board: &Board,
        switches: &mut FileSwitches,
    ) -> Vec<u8> {
        let Writer { mut splices, functions, variants, .. } = write(self, file, board, switches);
        let lines = splices.lines(&file.source.bytes);
        for (function, [start, end]) in switches.functions.iter_mut().zip(functions) {
            function.lines = lines[start]..lines[end] + 1;
        }
        for (place, switch) in &mut switches.by_place {
            let written = variants.get(place).into_iter().flatten();
            for (variant, &(_, above)) in switch.variants.iter_mut().zip(written) {
                let first = lines[above] + 1;
                variant.lines = first..first + text::count_lines(&variant.text);
            }
        }
        let support = self.support(file, board, switches);
        [&splices.apply(&file.source.bytes)[..], b"\n", support.as_bytes()].concat()
    }
}

/// Tells a file's support code from that of any other.
pub(super) fn support_suffix(file: &SourceFile) -> String {
    format!("{:08x}", file.path_hash() >> 32)
}

/// In a balanced tree of tests `choice <= n` among `count` variants, the `n` of each test that is
/// written just before the variant with this number. Each comes before the first variant that it leads to.
pub(super) fn tests_before(number: usize, count: usize) -> impl Iterator<Item = usize> {
    let (mut tests, mut first, mut last) = (Vec::new(), 1, count);
    while first < last {
        let middle = first.midpoint(last);
        tests.extend((number == first).then_some(middle));
        (first, last) = if number <= middle { (first, middle) } else { (middle + 1, last) };
    }
    tests.into_iter()
}

/// An offset in the file, and a turn among the insertions there.
type Point = (usize, Order);

/// The splices that instrument one file.
pub(crate) struct Writer<'a> {
    pub file: ParsedFile<'a>,
    /// Where on the board the choice of the file's first switch is.
    pub first_choice: usize,
    pub splices: Splices,
    switches: &'a FileSwitches,
    /// The switch that is being written, where its text goes now, and the end of its original code.
    place: (usize, Place),
    at: Point,
    past_original: Point,
    /// The start and the end of each function.
    functions: Vec<[Mark; 2]>,
    /// Where each variant is inserted, and the end of the line above it.
    pub variants: BTreeMap<(usize, Place), Vec<(Point, Mark)>>,
}

/// Adds a file's tracepoints, counters and switches.
pub(super) fn write<'a>(
    language: &(impl Switching + ?Sized),
    file: ParsedFile<'a>,
    board: &Board,
    switches: &'a FileSwitches,
) -> Writer<'a> {
    let (outline, mut splices) = (file.outline, Splices::default());
    let ends = outline.functions.iter().map(|function| [function.span.start, function.span.end]);
    let functions = ends.map(|ends| ends.map(|at| splices.mark(at, Order::Between))).collect();
    for (range, text) in outline.amendments.iter().filter(|it| switches.may_change(it.0.start)) {
        splices.replace_as(range.clone(), Order::Between, &text[..]);
    }
    for &counter in outline.counters.iter().filter(|counter| switches.may_change(counter.at)) {
        splices.insert(counter.at, Order::Between, language.count(file, counter));
    }
    let mut writer = Writer {
        file,
        first_choice: board.switch_offset(switches.first_switch),
        splices,
        switches,
        place: (0, Place::Before),
        at: (0, Order::Body),
        past_original: (0, Order::Body),
        functions,
        variants: BTreeMap::new(),
    };
    for (index, statement) in outline.statements.iter().enumerate() {
        if switches.may_change(statement.span.start) {
            writer.statement(language, index, statement);
        }
    }
    for (span, number) in outline.switchable_definitions.iter().zip(0..) {
        let place = (0, Place::Definition(number));
        if let Some(switch) = switches.by_place.get(&place) {
            (writer.place, writer.at) = (place, (span.start, Order::Body));
            writer.past_original = (span.end, Order::closing(0));
            language.switch(&mut writer, switch, Some(&Role::Value));
        }
    }
    for (at, tracepoint) in &switches.in_macros {
        writer.put((*at, Order::Body), tracepoint.as_bytes());
    }
    writer
}

impl<'a> Writer<'a> {
    pub fn text(&mut self, text: impl Into<Vec<u8>>) {
        self.put(self.at, text);
    }

    /// Whether the switch is around some original code, and not before or after a statement.
    pub fn has_original(&self) -> bool {
        !matches!(self.place.1, Place::Before | Place::After)
    }

    /// The original code, until the switch has passed over it.
    pub fn original_span(&self) -> Range<usize> {
        self.at.0..self.past_original.0
    }

    /// The statement that the switch is at, unless it is at a definition.
    pub fn owner(&self) -> Option<&'a Statement> {
        let is_definition = matches!(self.place.1, Place::Definition(_));
        self.file.outline.statements.get(self.place.0).filter(|_| !is_definition)
    }

    /// The compiler's answer to a question that an earlier build asked.
    pub fn type_of(&self, question: &str) -> Option<&'a str> {
        self.switches.types.get(question).map(String::as_str)
    }

    /// Passes over the original code.
    pub fn original(&mut self) {
        self.at = self.past_original;
    }

    /// Writes the next variant on a new line, so that the line of an error tells whose it is.
    pub fn variant(&mut self, before: impl AsRef<[u8]>, code: &[u8], after: &str) {
        let above = self.splices.mark(self.at.0, self.at.1);
        self.variants.entry(self.place).or_default().push((self.at, above));
        self.text([b"\n", before.as_ref(), code, after.as_bytes()].concat());
    }

    fn put(&mut self, (at, order): Point, text: impl Into<Vec<u8>>) {
        self.splices.insert(at, order, text);
    }

    fn statement(&mut self, language: &(impl Switching + ?Sized), index: usize, own: &Statement) {
        let (file, switches) = (self.file, &self.switches.by_place);
        let has = |place| switches.contains_key(&(index, place));
        let switch = |out: &mut Self, place, from, to, role| {
            if let Some(switch) = switches.get(&(index, place)) {
                (out.place, out.at, out.past_original) = ((index, place), from, to);
                language.switch(out, switch, role);
            }
        };
        let start = (own.span.start, Order::Opening);
        let end = (own.span.end, Order::closing(index));
        let has_switch = [Place::Before, Place::Instead, Place::After].into_iter().any(has);
        let is_braced =
            language.needs_braces(own, &file.outline.blocks[own.block].form, has_switch);
        let tracepoint = language.tracepoint(file, index, is_braced);

        let [open, close] =
            language.enclosure(own).unwrap_or(if is_braced { ["{ ", " }"] } else { ["", ""] });

        self.put(start, open);
        if !own.comes_first {
            self.put(start, &tracepoint[..]);
        }
        switch(self, Place::Before, start, start, None);
        let expressions = own.expressions.iter().zip((0..).map(Place::Expression));
        for (expression, place) in expressions.filter(|(_, place)| has(*place)) {
            let (from, to) = ((expression.span.start, Order::Body), (expression.span.end, end.1));
            // A switch at the start of a statement would be parsed as the whole statement.
            let parenthesise = from.0 == start.0 || matches!(expression.role, Role::Enclosed);
            self.put(from, if parenthesise { "(" } else { "" });
            switch(self, place, from, to, Some(&expression.role));
            self.put(to, if parenthesise { ")" } else { "" });
        }
        switch(self, Place::Instead, start, end, None);
        if own.is_open && has(Place::After) {
            self.put(end, ";");
        }
        if own.comes_first {
            self.put(end, tracepoint);
        }
        switch(self, Place::After, end, end, None);
        self.put(end, close);
    }
}
