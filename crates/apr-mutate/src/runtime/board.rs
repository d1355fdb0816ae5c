//! The layout of the board: the bytes that the host and an instrumented program share.
//!
//! Numbers are in the machine's own byte order.

use std::path::Path;

use crate::error::Error;
use crate::syntax::StatementId;

/// A `u64`: the loop iterations so far.
const ITERATIONS: usize = 0;
/// A `u64`: the iteration that ends the process, or zero for none.
const STOP_AT: usize = 8;
/// A byte: the process was ended for its iterations.
const STOPPED: usize = 16;
/// A byte for each statement. After these comes a `u16` for each switch: its chosen variant.
const HITS: usize = 24;

/// The board ends in a byte for each edit of a [shared run](crate::SideBySide): zero until its place
/// is reached, [`ALIKE`] while it has acted as the original, and else another number. In an image
/// that traces macros, each of those has such a byte instead.
pub(crate) const SLOTS: usize = 2048;
const ALIKE: u8 = 1;

/// The exit status of a process that passed its iteration limit.
const STOP_STATUS: u8 = 99;

/// What one run did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Trace {
    /// The statements that it reached, in ascending order.
    pub hits: Vec<StatementId>,
    /// How many loop iterations it began.
    pub iterations: u64,
    /// Whether it was ended for passing its iteration limit.
    pub stopped: bool,
}

#[derive(Debug)]
pub(crate) struct Board {
    path: Vec<u8>,
    statements: usize,
    pub len: usize,
}

impl Board {
    pub fn new(path: &Path, statements: usize, switches: usize) -> Result<Self, Error> {
        let bytes = path.as_os_str().as_encoded_bytes();
        if bytes.is_empty() || bytes.contains(&0) {
            return Err(Error::InvalidBoardPath(path.to_owned()));
        }
        let len =
            (HITS + statements.next_multiple_of(8) + 2 * switches).next_multiple_of(8) + SLOTS;
        Ok(Self { path: bytes.to_vec(), statements, len })
    }

    pub fn hit_offset(id: StatementId) -> usize {
        HITS + id.index()
    }

    pub fn switch_offset(&self, switch: usize) -> usize {
        HITS + self.statements.next_multiple_of(8) + 2 * switch
    }

    /// The path's bytes, as they are spelt in a string of C or Java, or in Python's bytes.
    pub fn path_in_octal(&self) -> String {
        self.escaped_path(|byte| format!("\\{byte:03o}"))
    }

    pub fn escaped_path(&self, escape: fn(u8) -> String) -> String {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
        let spell = |&it: &u8| if is_plain(it) { char::from(it).into() } else { escape(it) };
        self.path.iter().map(spell).collect::<String>()
    }

    /// Fills the `@NAME@` blanks of a language's run-time support.
    pub fn fill(&self, template: &str, path: &str) -> String {
        template
            .replace("@LEN@", &self.len.to_string())
            .replace("@SLOTS@", &self.slot_offset(0).to_string())
            .replace("@STOPPED@", &STOPPED.to_string())
            .replace("@STATUS@", &STOP_STATUS.to_string())
            .replace("@PATH@", path)
    }

    pub fn slot_offset(&self, slot: usize) -> usize {
        self.len - SLOTS + slot
    }

    /// For each slot, whether its edit was alike, if its place was reached.
    pub fn slots<'a>(&self, board: &'a [u8]) -> impl Iterator<Item = Option<bool>> + use<'a> {
        let slots = board.get(self.slot_offset(0)..self.len).unwrap_or_default();
        slots.iter().map(|&slot| (slot != 0).then_some(slot == ALIKE))
    }

    pub fn read(&self, board: &[u8]) -> Trace {
        // Most of a large program is not reached, so zeroes are passed over a block at a time.
        const BLOCK: usize = 64;
        let flags = board.get(HITS..board.len().min(HITS + self.statements)).unwrap_or_default();
        let mut hits = Vec::new();
        for (block, bytes) in flags.chunks(BLOCK).enumerate() {
            if bytes != [0; BLOCK] {
                let reached = bytes.iter().enumerate().filter(|(_, byte)| **byte != 0);
                hits.extend(reached.map(|(index, _)| StatementId::new(block * BLOCK + index)));
            }
        }
        let iterations = board.get(ITERATIONS..).and_then(<[u8]>::first_chunk);
        Trace {
            hits,
            iterations: iterations.map_or(0, |bytes| u64::from_ne_bytes(*bytes)),
            stopped: board.get(STOPPED).is_some_and(|&flag| flag != 0),
        }
    }
}

/// Clears a board, then sets the limit and the `(offset, variant)` of each switch that is on.
pub(crate) fn write(board: &mut [u8], iteration_limit: Option<u64>, choices: &[(usize, u16)]) {
    board.fill(0);
    put(board, STOP_AT, &iteration_limit.map_or(0, |it| it.saturating_add(1)).to_ne_bytes());
    choices.iter().for_each(|(offset, variant)| put(board, *offset, &variant.to_ne_bytes()));
}

/// A board that is too short for the bytes stays as it is.
fn put(board: &mut [u8], offset: usize, bytes: &[u8]) {
    if let Some(field) = board.get_mut(offset..offset + bytes.len()) {
        field.copy_from_slice(bytes);
    }
}
