//! Finding out which runs reach the functions that macros define.

use std::collections::BTreeMap;

use super::{Instrumented, State};
use crate::language::Mechanism;
use crate::program::Program;
use crate::runtime::board::SLOTS;
use crate::syntax::{Map, Order, ParsedFile, SourceFile, Splices, StatementId, text};

/// Each copy of a tracepoint takes over a millisecond to compile, so there are at most this many.
const MOST_COPIES: usize = 300;
const _: () = assert!(MOST_COPIES <= SLOTS);

impl Instrumented {
    /// Adds tracepoints to the [macros](Program::macros_called_outside_statements) whose code is all in
    /// functions, as long as they expand to few. [`blame`](Self::blame) cannot tell when those break a
    /// build, so use them for a first image only. Returns whether there are any.
    pub fn trace_macros(&mut self, program: &Program) -> bool {
        let mut without_statements = BTreeMap::new();
        let entries_of = |id| &program.file(id).outline.defined[program.file(id).index(id)].entries;
        let (mut macros, mut room) = (program.macros_called_outside_statements(), MOST_COPIES);
        macros.retain(|&id| !entries_of(id).is_empty());
        let expansions = if macros.is_empty() { Map::default() } else { count_expansions(program) };
        for id in macros {
            let (own, entries) = (program.file(id), entries_of(id));
            let Mechanism::Switches(language) = program.definition(id).mechanism else { continue };
            let expansions = expansions.get(program.defined_name(id).as_bytes());
            let copies = entries.len().saturating_mul(expansions.copied().unwrap_or(0));
            if !(1..=room).contains(&copies) {
                continue;
            }
            room -= copies;
            let tracepoints = match program.statements_of(own) {
                Some(file) => match &mut self.states[file.number].1 {
                    State::Switched(planner) => &mut planner.switches.in_macros,
                    _ => continue,
                },
                None => &mut without_statements.entry(own.number).or_insert((own, Vec::new())).1,
            };
            let offset = self.board.slot_offset(self.traced_macros.len());
            let tracepoint = language.tracepoint_in_macro(&self.board, offset);
            tracepoints.extend(entries.iter().map(|&at| (at, tracepoint.clone())));
            self.traced_macros.push(id);
        }
        if self.traced_macros.is_empty() {
            return false;
        }
        self.write_files(program);
        for (ParsedFile { source, .. }, tracepoints) in without_statements.into_values() {
            let mut splices = Splices::default();
            tracepoints.into_iter().for_each(|(at, text)| splices.insert(at, Order::Body, text));
            self.files.push(SourceFile::new(&source.path, splices.apply(&source.bytes)));
        }
        true
    }

    /// Each macro that is [traced](Self::trace_macros), and whether the run that used this board reached it.
    pub fn macros_reached(&self, board: &[u8]) -> impl Iterator<Item = (StatementId, bool)> {
        self.traced_macros.iter().copied().zip(self.board.slots(board).map(|it| it.is_some()))
    }
}

/// How often each macro is called. One that another calls counts as called without end.
fn count_expansions(program: &Program) -> Map<&[u8], usize> {
    fn calls(code: &[u8]) -> impl Iterator<Item = &[u8]> {
        let pairs = text::tokens(code).zip(text::tokens(code).skip(1));
        pairs.filter(|(_, next)| *next == b"!").map(|(name, _)| name)
    }
    let mut counts = Map::default();
    for name in program.files().iter().flat_map(|file| calls(&file.bytes)) {
        *counts.entry(name).or_default() += 1;
    }
    let nested = program.definitions().flat_map(|id| calls(program.text(id)));
    counts.extend(nested.map(|name| (name, usize::MAX)));
    counts
}
