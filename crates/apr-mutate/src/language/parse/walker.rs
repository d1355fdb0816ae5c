//! Building an outline: its scopes, its statements, what they need, and their expressions.

use std::ops::Range;

use super::grammar::{Construct, Form, Grammar};
use super::{Binding, End, Node, Target, Tree};
use crate::syntax::{
    Binary, Block, BlockForm, Code, Digest, Expression, Function, Grants, Kind, MAX_DONOR_BYTES,
    MAX_NESTING, Map, Need, Operand, Outline, Role, Scope, Set, Shape, Side, SkipReason, Statement,
};

/// Walks one file in source order. `S` and `P` are a language's own data.
pub struct Walker<'t, S, P> {
    /// What the language collects over the whole file.
    pub state: S,
    /// What the language knows of the code around the walk.
    pub place: P,
    /// The statement whose parts are being walked, if it is one to edit.
    pub owner: Option<usize>,
    /// Where a variable that is declared here goes out of scope.
    pub scope_end: usize,
    pub source: &'t [u8],
    pub outline: Outline,
    pub grants: Grants,

    pub(super) grammar: &'static Grammar,
    /// The scopes that the walk is in, and where each starts. The innermost is last.
    pub(super) scopes: Vec<(usize, usize)>,
    depth: usize,
    is_too_deep: bool,
    /// What the code so far needs, each with the offset of what provides it. `None` forbids copies.
    uses: Vec<Option<(Need, usize)>>,
    pub(super) offered: Set<(Need, usize)>,
    /// The offsets that no expression's switch may enclose, in ascending order.
    barriers: Vec<usize>,
    /// The names in scope in order of declaration, and their positions by namespace and name.
    pub bindings: Vec<Binding<'t>>,
    pub(super) by_name: Map<(&'static str, &'t [u8]), Vec<usize>>,
    /// The bindings that were declared with no value, one for each bit of `unset`.
    pub(super) blanks: Vec<usize>,
    /// Which of `blanks` may still have no value.
    pub(super) unset: u64,
    /// `unset` before and after each statement.
    pub(super) unset_around: Vec<[u64; 2]>,
    /// The statements around the walk that a `break` can leave. The innermost is last.
    pub targets: Vec<Target<'t>>,
}

/// A sequence of statements that is being walked.
#[derive(Default)]
pub struct Sequence<'t> {
    pub block: usize,
    /// The members still to walk. The next is last.
    pub pending: Vec<Node<'t>>,
    /// The last member, if it is a statement.
    pub previous: Option<usize>,
    /// The last member did not parse, and may be the start of the next.
    pub(super) follows_error: bool,
    /// How the last member ends.
    pub end: End,
    scope_end: usize,
}

impl Sequence<'_> {
    /// Whether the next member parsed, and is not the rest of something that did not.
    pub fn is_sound(&self, member: Node<'_>) -> bool {
        !self.follows_error && !member.has_error()
    }
}

/// A member of a sequence whose parts are being walked.
pub struct Member {
    /// `None` if it is not a statement to edit.
    pub index: Option<usize>,
    pub span: Range<usize>,
    first_use: usize,
    unset: u64,
    scope_end: usize,
}

impl<'t, S, P: Copy> Walker<'t, S, P> {
    pub fn new(tree: &'t Tree<'t>, state: S, place: P) -> Self {
        Self {
            state,
            place,
            owner: None,
            scope_end: tree.source.len(),
            source: tree.source,
            outline: Outline { flawed: tree.roots().any(Node::has_error), ..Outline::default() },
            grants: Grants::default(),
            grammar: tree.grammar,
            scopes: Vec::new(),
            depth: 0,
            is_too_deep: false,
            uses: Vec::new(),
            offered: Set::default(),
            barriers: Vec::new(),
            bindings: Vec::new(),
            by_name: Map::default(),
            blanks: Vec::new(),
            unset: 0,
            unset_around: Vec::new(),
            targets: Vec::new(),
        }
    }

    pub fn finish(self) -> Result<Outline, SkipReason> {
        let outline = Outline { names: self.grants.finish(), ..self.outline };
        if self.is_too_deep { Err(SkipReason::TooDeep) } else { Ok(outline) }
    }

    /// Runs `walk`, and then restores `place`, `owner` and `scope_end`.
    pub fn restoring<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (self.place, self.owner, self.scope_end);
        let result = walk(self);
        (self.place, self.owner, self.scope_end) = saved;
        result
    }

    /// Like `restoring`, but counts a level of nesting. A walk may recurse only through here.
    pub fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        self.is_too_deep |= self.depth > MAX_NESTING;
        let result = if self.is_too_deep { T::default() } else { self.restoring(walk) };
        self.depth -= 1;
        result
    }

    /// Walks a closure or a module, which belongs to the class and the function around it.
    pub fn in_scope(&mut self, name: &[u8], start: usize, walk: impl FnOnce(&mut Self)) {
        let outer = self.scopes.last().map(|&(outer, _)| &self.outline.scopes[outer]);
        let scope = Scope {
            name: Digest::of(name).number(outer.map_or(0, |outer| outer.name)).value(),
            class: outer.and_then(|outer| outer.class),
            function: outer.and_then(|outer| outer.function),
        };
        self.scopes.push((self.outline.scopes.len(), start));
        self.outline.scopes.push(scope);
        let entry = self.falls_through();
        self.with_bindings(walk);
        self.rewind(&entry);
        self.scopes.pop();
    }

    pub fn in_class(&mut self, name: &[u8], start: usize, walk: impl FnOnce(&mut Self)) {
        self.in_scope(name, start, |walker| {
            walker.scope_mut().class = Some(walker.scope());
            let name = String::from_utf8_lossy(name).into_owned();
            walker.outline.class_names.insert(walker.scope(), name);
            walk(walker);
        });
    }

    pub fn in_function(&mut self, name: &[u8], span: Range<usize>, walk: impl FnOnce(&mut Self)) {
        self.in_scope(name, span.start, |walker| {
            (walker.owner, walker.scope_end) = (None, span.end);
            walker.scope_mut().function = Some(walker.outline.functions.len());
            let name = String::from_utf8_lossy(name).into_owned();
            walker.outline.functions.push(Function { span, name, ..Function::default() });
            walk(walker);
        });
    }

    pub fn scope(&self) -> usize {
        self.scopes.last().map_or(0, |&(scope, _)| scope)
    }

    pub fn scope_mut(&mut self) -> &mut Scope {
        let scope = self.scope();
        &mut self.outline.scopes[scope]
    }

    /// Notes that this code needs what the code at `origin` provides. A statement that holds
    /// `origin` does not need it. Zero stands for something outside all statements.
    pub fn need(&mut self, need: Need, origin: usize) {
        self.uses.push(Some((need, origin)));
    }

    /// Notes a need for something that the file does not declare, and offers it in all of `reach`.
    pub fn need_external(&mut self, need: Need, reach: Range<usize>) {
        self.need(need, 0);
        self.offer(need, reach);
    }

    pub fn offer(&mut self, need: Need, reach: Range<usize>) {
        if self.offered.insert((need, reach.start)) {
            self.grants.grant(need, reach);
        }
    }

    /// Offers something to a part of the current scope, but not to the scopes inside it.
    pub fn offer_here(&mut self, need: Need, range: Range<usize>) {
        self.grants.grant_in(self.scope(), need, range);
    }

    /// Notes that no statement around this point can be copied.
    pub fn forbid_copies(&mut self) {
        self.uses.push(None);
    }

    /// Notes that no expression around this offset can be duplicated behind a switch.
    pub fn forbid_switches(&mut self, at: usize) {
        self.barriers.push(at);
    }

    pub fn add_block(&mut self, form: BlockForm) -> usize {
        self.outline.blocks.push(Block { members: 0, form });
        self.outline.blocks.len() - 1
    }

    pub fn sequence(&mut self, form: BlockForm, scope_end: usize) -> Sequence<'t> {
        let (block, end) = (self.add_block(form), self.falls_through());
        Sequence { block, end, scope_end, ..Sequence::default() }
    }

    /// Counts a member that is not a statement, and can be copied with the statement around it.
    pub fn skip_member(&mut self, sequence: &mut Sequence<'t>) {
        self.outline.blocks[sequence.block].members += 1;
        sequence.previous = None;
    }

    /// Starts a member. With no `kind` it is not a statement to edit, though it may hold some.
    pub fn begin(
        &mut self,
        sequence: &mut Sequence<'t>,
        span: Range<usize>,
        kind: Option<Kind>,
    ) -> Member {
        self.require_continuing(&sequence.end);
        self.outline.blocks[sequence.block].members += 1;
        let index = kind.map(|kind| {
            self.unset_around.push([self.unset; 2]);
            self.outline.statements.push(Statement {
                span: span.clone(),
                kind,
                scope: self.scope(),
                block: sequence.block,
                previous: sequence.previous,
                essential: kind == Kind::Declaration,
                ..Statement::default()
            });
            self.outline.statements.len() - 1
        });
        if index.is_none() {
            self.forbid_copies();
        }
        (sequence.previous, self.owner) = (index, index);
        let scope_end = sequence.scope_end;
        Member { index, span, first_use: self.uses.len(), unset: self.unset, scope_end }
    }

    /// Ends a member once its parts have been walked, and makes it the `owner` again.
    pub fn end(&mut self, member: &Member, mut end: End) -> End {
        if let Some(index) = member.index {
            end.keys.extend(self.grammar.checks_flow.then_some(index));
            self.unset_around[index][1] = self.unset;
            if !end.leaves {
                self.note_assignments(index, member.unset & !self.unset, member.scope_end);
            }
            let descendants = self.outline.statements.len() - index - 1;
            let statement = &mut self.outline.statements[index];
            (statement.descendants, statement.flow.leaves) = (descendants, end.leaves);
            if statement.kind == Kind::Simple && descendants > 0 {
                statement.kind = Kind::Compound;
            }
            let is_donor = !statement.essential
                && !matches!(statement.kind, Kind::Placeholder | Kind::Branch)
                && statement.span.len() <= MAX_DONOR_BYTES;
            let uses = &self.uses[member.first_use..];
            statement.needs = is_donor.then(|| needs(uses, statement.span.start)).flatten();
        }
        self.owner = member.index;
        End { unset: self.unset, ..end }
    }

    pub fn owner_mut(&mut self) -> Option<&mut Statement> {
        Some(&mut self.outline.statements[self.owner?])
    }

    pub fn update_owner(&mut self, update: impl FnOnce(&mut Statement)) {
        if let Some(owner) = self.owner_mut() {
            update(owner);
        }
    }

    /// Whether the `owner` is a statement to edit, and none has been found inside it.
    pub fn owner_is_simple(&self) -> bool {
        self.owner.is_some_and(|owner| owner + 1 == self.outline.statements.len())
    }

    /// The binary operators in `root`, outer ones first. `refine` is given each with its operands.
    pub fn binaries(
        &self,
        root: Node<'t>,
        refine: impl Fn(&mut Binary, [Node<'t>; 2]),
    ) -> Vec<Binary> {
        binaries(self.grammar, root, refine)
    }

    /// Gives the `owner` operators to exchange, and perhaps an expression for a switch to enclose.
    pub fn add_expression(&mut self, whole: Option<Expression>, binaries: Vec<Binary>) {
        if let Some(statement) = self.owner_mut() {
            statement.expressions.extend(whole);
            statement.binaries.extend(binaries);
        }
    }

    /// Like `add_expression`, but if no switch can enclose the whole, its largest operations get
    /// the switches.
    pub fn add_switchable(&mut self, whole: Option<Expression>, binaries: Vec<Binary>) {
        let whole = whole.filter(|whole| self.allows_switch(&whole.span));
        let mut covered = 0;
        for binary in binaries.iter().filter(|_| whole.is_none()) {
            let span = binary.left.span.start..binary.right.span.end;
            if span.start >= covered && self.allows_switch(&span) {
                covered = span.end;
                self.add_expression(Some(Expression { span, role: Role::Value }), Vec::new());
            }
        }
        self.add_expression(whole, binaries);
    }

    pub fn allows_switch(&self, span: &Range<usize>) -> bool {
        let next = self.barriers.partition_point(|&at| at < span.start);
        self.barriers.get(next).is_none_or(|&at| at >= span.end)
    }
}

pub(super) fn binaries<'t>(
    grammar: &Grammar,
    root: Node<'t>,
    refine: impl Fn(&mut Binary, [Node<'t>; 2]),
) -> Vec<Binary> {
    let precedence = grammar.precedence;
    let operator_of = |node: Node<'_>| match node.construct() {
        Construct::Term(Form::Binary | Form::Assign) => precedence.find(node.child(1)?.kind()),
        _ => None,
    };
    let operand = |node: Node<'_>| Operand { span: node.span(), operator: operator_of(node) };
    let mut found = Vec::new();
    root.visit(|node| {
        if operator_of(node).is_none() {
            return node.child(0).is_some() && !node.is(grammar.no_exchanges);
        }
        let side = if node.parent().child(0) == Some(node) { Side::Left } else { Side::Right };
        let outer = operator_of(node.parent()).filter(|_| node != root).map(|it| (it, side));
        // Python has one node for `a < b < c`.
        for three in Vec::from_iter(node.children()).windows(3).step_by(2) {
            let Some(operator) = precedence.find(three[1].kind()) else { continue };
            let (left, token, right) = (operand(three[0]), three[1].span(), operand(three[2]));
            let binary = Binary { operator, token, left, right, outer, only: None };
            refine(found.push_mut(binary), [three[0], three[2]]);
        }
        true
    });
    found
}

/// What the statement at `start` needs from outside itself. `None` if it cannot be copied.
fn needs(uses: &[Option<(Need, usize)>], start: usize) -> Option<Box<[Need]>> {
    let mut needs = Vec::new();
    for used in uses {
        let (need, origin) = (*used)?;
        needs.extend((origin < start || origin == 0).then_some(need));
    }
    needs.sort_unstable();
    needs.dedup();
    Some(needs.into())
}

/// The body of the only function in `source` as code, given the outline of `source`.
pub fn body_as_code(language: &'static str, source: &[u8], mut outline: Outline) -> Option<Code> {
    let is_whole = source[outline.functions.first()?.span.end..].trim_ascii().len() <= 1;
    outline.finish(b"", source);
    let first = outline.statements.first().filter(|_| is_whole && !outline.flawed)?;
    let members = std::iter::successors(Some(first), |one| Some(&outline.statements[one.next?]));
    let (last, count) = (members.clone().last()?, members.clone().count());
    let shape = Shape {
        simple: count == 1 && first.kind != Kind::Compound,
        self_contained: members.clone().all(|member| !member.essential),
        ..Shape::of(last)
    };
    (count == outline.blocks[first.block].members)
        .then(|| Code::cut(language, source, &outline, first.span.start..last.span.end, shape))
}
