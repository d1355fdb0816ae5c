//! Stack traces in a failure's text, and the statements that their frames point to.

use std::path::Path;

use crate::language::{Facts, LANGUAGES, language_of};
use crate::program::Program;
use crate::syntax::{Map, ParsedFile, Statement, StatementId, text};

/// How many frames of the project count, from the innermost of each trace.
const MAX_FRAMES: usize = 8;
/// How many frames of a trace are looked at. That of an endless recursion has thousands.
const MAX_TRACE: usize = 100;

/// The facts of every language. A failure's text may come from a tool written in any of them.
pub(super) fn all_facts() -> impl Iterator<Item = &'static Facts> {
    LANGUAGES.iter().map(|language| language.facts)
}

/// The statements that the traces point to, each with a weight: 1 for the innermost, and less
/// outwards. `dir` is where the tests saw the program's files, or empty.
pub(super) fn traced(program: &Program, dir: &Path, failure: &str) -> Map<StatementId, f64> {
    let mut weights: Map<StatementId, f64> = Map::default();
    let lines = Vec::from_iter(failure.lines().map(|line| (line, Frame::read(line))));
    // An indented line that is no frame quotes the source. Any other ends the trace.
    for trace in lines.split(|(line, frame)| frame.is_none() && !line.starts_with([' ', '\t'])) {
        let mut frames = Vec::from_iter(trace.iter().filter_map(|(_, frame)| frame.as_ref()));
        if trace.iter().any(|(line, _)| all_facts().any(|it| (it.is_reversed_trace)(line))) {
            frames.reverse();
        }
        let callees = [None].into_iter().chain(frames.iter().map(Some));
        let found = frames.iter().zip(callees).take(MAX_TRACE).map(|pair| match pair {
            (Frame::Line(at), _) => Vec::from_iter(at.statement(program, dir).map(|id| (id, 1.0))),
            (Frame::Function(name), Some(Frame::Function(callee))) => calls(program, name, callee),
            (Frame::Function(name), _) => calls(program, name, ""),
        });
        for (depth, found) in found.filter(|it| !it.is_empty()).take(MAX_FRAMES).enumerate() {
            for (id, certainty) in found {
                let weight = weights.entry(id).or_default();
                *weight = weight.max(certainty / (1.0 + depth as f64 / 2.0));
            }
        }
    }
    weights
}

pub(super) enum Frame<'a> {
    Line(LineFrame<'a>),
    /// A program without debugging information gives only this.
    Function(&'a str),
}

pub(super) struct LineFrame<'a> {
    path: &'a str,
    line: usize,
    /// The whole line of the trace, which may name the function or the package.
    text: &'a str,
}

impl<'a> Frame<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let frame = |path, rest: &str| {
            let line = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            Some(Self::Line(LineFrame { path, line, text }))
        };
        if let Some((path, rest)) = all_facts().find_map(|facts| (facts.split_frame)(text)) {
            return frame(path, rest);
        }
        let by_line = text.match_indices(':').find_map(|(colon, _)| {
            let path = text[..colon].rsplit([' ', '\t', '(', '\'', '"']).next()?;
            language_of(Path::new(path)).and(frame(path, &text[colon + 1..]))
        });
        // As in a sanitizer's `#3 0x55d0 in parse (app+0x11d0)`.
        let name = || text.trim_start().strip_prefix('#')?.split_once(" in ")?.1.split(' ').next();
        by_line.or_else(|| name().map(Self::Function))
    }

    /// Its line, if it is in a file with the name of this one.
    pub fn line_in(&self, path: &Path) -> Option<usize> {
        let Self::Line(at) = self else { return None };
        (Path::new(at.path).file_name() == path.file_name()).then_some(at.line)
    }
}

impl LineFrame<'_> {
    /// The innermost statement on its line, if its file is the program's.
    fn statement(&self, program: &Program, dir: &Path) -> Option<StatementId> {
        let theirs = Path::new(self.path.rsplit("../").next()?.trim_start_matches("./"));
        let is_library =
            all_facts().flat_map(|it| it.library_folders).any(|it| self.path.contains(it));
        let rest = self.text.replacen(self.path, " ", 1);
        let namesakes =
            program.parsed_files().filter(|it| it.source.path.file_name() == theirs.file_name());
        let found = namesakes.filter_map(|file| {
            let id = self.statement_in(file)?;
            let ours = file.source.path.strip_prefix(".").unwrap_or(&file.source.path);
            let names_function =
                program.function(id).is_some_and(|it| text::mentions(rest.as_bytes(), it.name));
            // If `dir` has a space, a path that is not quoted was cut there, but the line has it whole.
            let whole = dir.join(ours);
            let is_in_place = whole.ends_with(theirs)
                || whole.is_absolute() && self.text.contains(&*whole.to_string_lossy());
            // A path with other folders in front may be a copy of our file, or an unrelated file.
            let is_copy = theirs.ends_with(ours)
                && !is_library
                && (names_function || dir.as_os_str().is_empty() && theirs.is_absolute());
            let fits = program.definition(id).facts.frame_fits;
            let rank = (is_in_place, ours == theirs, names_function, ours.components().count());
            ((is_in_place || is_copy) && fits(self.text, self.path, &file.source.bytes))
                .then_some((rank, id))
        });
        found.max_by_key(|(rank, _)| *rank).map(|(_, id)| id)
    }

    fn statement_in(&self, file: ParsedFile<'_>) -> Option<StatementId> {
        let statements = &file.outline.statements;
        let started = statements.partition_point(|statement| statement.line <= self.line);
        let end =
            |it: &Statement| it.line + text::count_newlines(&file.source.bytes[it.span.clone()]);
        Some(file.id(statements[..started].iter().rposition(|it| end(it) >= self.line)?))
    }
}

/// The statements of a function that call `callee` or, failing that and with less certainty, all.
fn calls(program: &Program, function: &str, callee: &str) -> Vec<(StatementId, f64)> {
    let has_it =
        |file: &ParsedFile<'_>| file.outline.functions.iter().any(|it| it.name == function);
    let is_inside = |&id: &_| program.function(id).is_some_and(|it| it.name == function);
    let body = program.parsed_files().filter(has_it).flat_map(ParsedFile::ids).filter(is_inside);
    let head = |id| program.file(id).head(program.file(id).index(id));
    let (callers, others): (Vec<_>, _) = body.partition(|&id| text::mentions(head(id), callee));
    let (found, certainty) = if callers.is_empty() { (others, 0.5) } else { (callers, 1.0) };
    found.into_iter().map(|id| (id, certainty)).collect()
}
