//! From source text to an outline and terms. All languages share this code.
//!
//! A language gives a [`Grammar`], with which a file is parsed once into a [`Tree`]. A [`Walker`]
//! makes the outline from that tree, and a [`TermReader`] makes the terms.

mod definitions;
mod flow;
pub(super) mod grammar;
mod statements;
mod term_reader;
mod tree;
mod variables;
mod walker;

pub(super) use definitions::{Found, MAX_DEFINITION_BYTES, add_definitions};
pub(super) use flow::{End, Target};
pub(super) use grammar::Construct;
pub(super) use statements::{Hooks, counter_at_start};
pub(super) use term_reader::{TermReader, read_terms};
pub(super) use tree::{Node, Tree, as_utf8};
pub(super) use variables::{Binding, LOCAL, is_camel_case, read_need, write_need};
pub(super) use walker::{Member, Sequence, Walker, body_as_code};
