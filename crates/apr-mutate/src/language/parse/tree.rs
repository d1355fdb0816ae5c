//! A syntax tree as a flat array, without comments. It is much quicker to walk than tree-sitter's,
//! and its nodes know their text and their rule. Nothing here recurses.

use std::iter::successors;
use std::ops::Range;

use super::grammar::{CONDITION, Construct, Grammar, Index, NodeKind, Part, VALUE};
use crate::syntax::{Kind, SkipReason, readable, text};

pub struct Tree<'s> {
    pub grammar: &'static Grammar,
    pub source: &'s [u8],
    index: &'static Index,
    /// Each node comes directly before those inside it.
    entries: Vec<Entry>,
}

struct Entry {
    span: Range<u32>,
    /// A root is its own parent.
    parent: u32,
    /// The first entry that is not inside this one.
    next: u32,
    kind: u16,
    field: u16,
    has_error: bool,
}

impl<'s> Tree<'s> {
    /// Parses each piece as a root of its own. A piece is an offset in `source`, and the text that
    /// the parser is shown in place of the bytes there.
    pub fn parse(
        grammar: &'static Grammar,
        source: &'s [u8],
        pieces: impl IntoIterator<Item = (usize, Vec<u8>)>,
    ) -> Result<Self, SkipReason> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&(grammar.language)()).map_err(|_| SkipReason::NoParser)?;
        let mut tree = Self { grammar, source, index: grammar.index(), entries: Vec::new() };
        for (base, shown) in pieces {
            tree.copy(&parser.parse(shown, None).ok_or(SkipReason::NoParser)?, base);
        }
        Ok(tree)
    }

    fn copy(&mut self, parsed: &tree_sitter::Tree, base: usize) {
        let (mut cursor, entries) = (parsed.walk(), &mut self.entries);
        let mut parent = entries.len();
        loop {
            let node = cursor.node();
            if !node.is_extra() || node.is_error() {
                // What is shown after the last piece may lie past the end of the source.
                let offset = |at: usize| (base + at).min(self.source.len()) as u32;
                entries.push(Entry {
                    span: offset(node.start_byte())..offset(node.end_byte()),
                    parent: parent as u32,
                    next: entries.len() as u32 + 1,
                    kind: node.kind_id().min(self.index.kinds.len() as u16 - 1),
                    field: cursor.field_id().map_or(0, Into::into),
                    has_error: node.has_error(),
                });
                if cursor.goto_first_child() {
                    parent = entries.len() - 1;
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                entries[parent].next = entries.len() as u32;
                parent = entries[parent].parent as usize;
            }
        }
    }

    /// The root of the first piece.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.siblings(0..self.entries.len() as u32)
    }

    fn siblings(&self, range: Range<u32>) -> impl Iterator<Item = Node<'_>> + Clone {
        let node = move |index| (index < range.end).then_some(Node { tree: self, index });
        successors(node(range.start), move |before| node(before.entry().next))
    }
}

/// The text with a letter for each byte that is not UTF-8, since the parser reads only UTF-8.
pub fn as_utf8(source: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(source.len());
    for chunk in source.utf8_chunks() {
        text.extend(chunk.valid().bytes().chain(chunk.invalid().iter().map(|_| b'x')));
    }
    text
}

/// Where a method takes `kinds`, they are separated by spaces.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index as usize]
    }

    pub(super) fn node_kind(self) -> &'static NodeKind {
        &self.tree.index.kinds[usize::from(self.entry().kind)]
    }

    pub fn kind(self) -> &'static str {
        &self.node_kind().name
    }

    pub fn is(self, kinds: &str) -> bool {
        text::is_one_of(self.kind().as_bytes(), kinds)
    }

    pub fn construct(self) -> Construct {
        self.node_kind().rule.construct
    }

    pub fn statement_kind(self) -> Option<Kind> {
        match self.construct() {
            Construct::Statement(kind) => Some(kind),
            Construct::If | Construct::Loop => Some(Kind::Compound),
            Construct::LoopJump => Some(Kind::Jump),
            _ => None,
        }
    }

    pub fn is_named(self) -> bool {
        self.node_kind().is_named
    }

    /// Whether it, or anything inside it, did not parse.
    pub fn has_error(self) -> bool {
        self.entry().has_error
    }

    pub fn start(self) -> usize {
        self.entry().span.start as usize
    }

    pub fn end(self) -> usize {
        self.entry().span.end as usize
    }

    pub fn span(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn text(self) -> &'t [u8] {
        &self.tree.source[self.span()]
    }

    pub fn last_word(self) -> &'t [u8] {
        text::words(self.text()).last().unwrap_or_default()
    }

    /// The field that it is of its parent, or nothing.
    pub fn field_name(self) -> &'static str {
        &self.tree.index.fields[usize::from(self.entry().field)]
    }

    /// A root is its own parent.
    pub fn parent(self) -> Self {
        Self { index: self.entry().parent, ..self }
    }

    /// Its parent, that one's parent, and so on up to a root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |&inner| Some(inner.parent()).filter(|&outer| outer != inner))
            .skip(1)
    }

    /// The sibling before it.
    pub fn previous(self) -> Option<Self> {
        let parent = self.parent();
        let index = (self.index > parent.index + 1).then(|| self.index - 1)?;
        successors(Some(Self { index, ..self }), |inner| Some(inner.parent()))
            .find(|before| before.parent() == parent)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.tree.siblings(self.index + 1..self.entry().next)
    }

    /// Its children but for keywords and punctuation.
    pub fn named(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|child| child.is_named())
    }

    pub fn child(self, position: usize) -> Option<Self> {
        self.children().nth(position)
    }

    pub fn find(self, kinds: &str) -> Option<Self> {
        self.children().find(|child| child.is(kinds))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.field_name() == name)
    }

    /// Its named children in any of these fields, which are separated by spaces.
    pub fn fields(self, names: &str) -> impl Iterator<Item = Self> {
        self.named().filter(move |child| text::is_one_of(child.field_name().as_bytes(), names))
    }

    /// The named children of a field.
    pub fn list(self, field: &str) -> impl Iterator<Item = Self> + use<'t> {
        self.field(field).into_iter().flat_map(Self::named)
    }

    /// The text of a field, or nothing.
    pub fn field_text(self, name: &str) -> &'t [u8] {
        self.field(name).map_or(b"", Self::text)
    }

    /// Likewise, on one line.
    pub fn field_string(self, name: &str) -> String {
        Vec::from_iter(readable(self.field_text(name)).split_whitespace()).join(" ")
    }

    /// What is inside its parentheses, or follows its keyword.
    pub fn inner(self) -> Self {
        self.named().last().unwrap_or(self)
    }

    /// Its named children, with what its rule says of each.
    pub(super) fn parts(self) -> impl Iterator<Item = (Self, Part)> {
        let parts = self.named().enumerate().map(move |(position, child)| {
            let is_this =
                |key: &str| key == "*" || key == child.field_name() || key.parse() == Ok(position);
            match self.node_kind().rule.parts.iter().find(|(key, _)| is_this(key)) {
                Some((_, Part::Header)) => (child.inner(), CONDITION),
                listed => (child, listed.map_or(VALUE, |(_, part)| *part)),
            }
        });
        parts.flat_map(|(child, part)| {
            let is_list = child.construct() == Construct::List;
            let members = is_list.then(|| child.named()).into_iter().flatten();
            members.chain((!is_list).then_some(child)).map(move |member| (member, part))
        })
    }

    /// The condition of an `if` or a loop, without the parentheses that the statement requires.
    pub fn condition(self) -> Option<Self> {
        self.parts().find(|(_, part)| *part == CONDITION).map(|(condition, _)| condition)
    }

    /// Calls `enter` on it and, in source order, on the children of each node for which that is true.
    pub fn visit(self, mut enter: impl FnMut(Self) -> bool) {
        let mut node = self;
        while node.index < self.entry().next {
            node.index = if enter(node) { node.index + 1 } else { node.entry().next };
        }
    }

    /// It and all the nodes inside it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().next).map(move |index| Self { index, ..self })
    }

    /// The nodes of these kinds in it that lie in no other such node.
    pub fn outermost(self, kinds: &str) -> Vec<Self> {
        let mut found = Vec::new();
        self.visit(|node| {
            found.extend(node.is(kinds).then_some(node));
            !node.is(kinds)
        });
        found
    }

    /// Calls `enter` on it and on the named nodes inside it, in source order. Each call is given the
    /// result of its parent's call, and its own children, of which it may drop any.
    pub fn walk<T: Copy>(self, first: T, mut enter: impl FnMut(Self, T, &mut Vec<Self>) -> T) {
        let (mut pending, mut children) = (vec![(self, first)], Vec::new());
        while let Some((node, inherited)) = pending.pop() {
            children.extend(node.named());
            let result = enter(node, inherited, &mut children);
            pending.extend(children.drain(..).rev().map(|child| (child, result)));
        }
    }
}
