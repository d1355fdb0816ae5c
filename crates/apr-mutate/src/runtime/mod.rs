//! What the host and an instrumented program agree on: the board, switches and reloads.

pub(crate) mod board;
pub(crate) mod reload;
pub(crate) mod switches;

pub(crate) use board::{Board, Trace};
pub(crate) use reload::Reload;
pub(crate) use switches::{
    FIRST_VIRTUAL_LINE, FileSwitches, MAX_VARIANT_LINES, Place, Switch, Variant,
};
