//! The walk over the blocks, branches and loops of a language with braces.

use std::ops::Range;

use super::{Construct, End, Member, Node, Sequence, Target, Walker};
use crate::syntax::{BlockForm, Counter};

/// What the shared walk asks of a language, implemented on its `state`. `P` is its `place`.
pub trait Hooks<'t, P: Copy>: Sized {
    /// Walks what is inside a statement. [`Walker::structure`] does so for the shared constructs.
    fn parts(walk: &mut Walker<'t, Self, P>, node: Node<'t>, member: &Member) -> End;

    /// Walks a condition, or a loop's initialiser, values or step. Its field name says which it is.
    fn header_part(walk: &mut Walker<'t, Self, P>, part: Node<'t>, body: Node<'t>);

    fn block(walk: &mut Walker<'t, Self, P>, node: Node<'t>) -> End {
        walk.block_of(node, node.named().collect())
    }

    /// Walks a member of a block, which need not be a statement.
    fn member(walk: &mut Walker<'t, Self, P>, node: Node<'t>, sequence: &mut Sequence<'t>) {
        walk.statement(node, sequence);
    }

    /// Starts a statement: decides its span and its kind.
    fn open(walk: &mut Walker<'t, Self, P>, node: Node<'t>, sequence: &mut Sequence<'t>) -> Member {
        let kind = node.statement_kind().filter(|_| sequence.is_sound(node));
        walk.begin(sequence, node.span(), kind)
    }

    /// Completes a statement whose parts have been walked.
    fn close(walk: &mut Walker<'t, Self, P>, _: Node<'t>, member: &Member, end: End) -> End {
        walk.end(member, end)
    }

    /// Walks the condition and the first branch of an `if`. Returns the state after each.
    fn consequence(walk: &mut Walker<'t, Self, P>, test: Node<'t>, body: Node<'t>) -> (End, End) {
        walk.with_bindings(|walk| {
            Self::header_part(walk, test, body);
            (walk.falls_through(), walk.body(body))
        })
    }

    /// Where a loop with this body counts its iterations, if it can.
    fn counter(body: Node<'t>) -> Option<Counter> {
        (!body.parent().has_error()).then(|| counter_at_start(body))
    }
}

pub fn counter_at_start(body: Node<'_>) -> Counter {
    let standalone = body.construct() == Construct::Block;
    Counter { at: body.start() + usize::from(standalone), standalone }
}

impl<'t, S: Hooks<'t, P>, P: Copy> Walker<'t, S, P> {
    pub fn block(&mut self, node: Node<'t>) -> End {
        S::block(self, node)
    }

    pub fn block_of(&mut self, block: Node<'t>, members: Vec<Node<'t>>) -> End {
        self.forbid_switches(block.start());
        self.with_bindings(|walker| {
            walker.nested(|walker| walker.members(members, BlockForm::MayBeEmpty, block.end()))
        })
    }

    /// Walks the block, or the lone statement, that ends a header.
    pub fn body(&mut self, node: Node<'t>) -> End {
        if node.construct() == Construct::Block {
            return self.block(node);
        }
        let form = BlockForm::Braceless(header_of(node));
        self.nested(|walker| walker.members(vec![node], form, node.end()))
    }

    pub fn members(&mut self, nodes: Vec<Node<'t>>, form: BlockForm, scope_end: usize) -> End {
        let mut sequence = self.sequence(form, scope_end);
        (sequence.pending, self.scope_end) = (nodes.into_iter().rev().collect(), scope_end);
        while let Some(node) = sequence.pending.pop() {
            self.restoring(|walker| S::member(walker, node, &mut sequence));
            sequence.follows_error = node.kind() == "ERROR" && !node.text().ends_with(b";");
        }
        sequence.end
    }

    pub fn statement(&mut self, node: Node<'t>, sequence: &mut Sequence<'t>) {
        let member = S::open(self, node, sequence);
        let end = self.restoring(|walker| S::parts(walker, node, &member));
        sequence.end = S::close(self, node, &member, end);
    }

    /// Walks a block, an `if`, a loop, a `break` or a `continue`. `None` for any other node.
    pub fn structure(&mut self, node: Node<'t>, label: Option<&'t [u8]>) -> Option<End> {
        match node.construct() {
            Construct::Block => Some(self.block(node)),
            Construct::If => Some(self.restoring(|walker| walker.conditional(node))),
            Construct::Loop => Some(self.repetition(node, node.field("body")?, label)),
            Construct::LoopJump => {
                self.jump(node, node.find("identifier"));
                Some(End { leaves: self.grammar.checks_flow, ..self.falls_through() })
            }
            _ => None,
        }
    }

    /// Walks an `if`, and any `else if` after it. There can be thousands, so this does not recurse.
    fn conditional(&mut self, mut node: Node<'t>) -> End {
        let mut chain = Vec::new();
        let mut end = loop {
            let (entry, taken) = match node.condition().zip(node.field("consequence")) {
                Some((condition, body)) => self.restoring(|it| S::consequence(it, condition, body)),
                None => (self.falls_through(), self.falls_through()),
            };
            self.rewind(&entry);
            let unwrap = |it: Node<'t>| if it.kind() == "else_clause" { it.inner() } else { it };
            match node.field("alternative").map(unwrap) {
                Some(next) if next.kind() == node.kind() => {
                    let form = BlockForm::Braceless(header_of(next));
                    let mut sequence = self.sequence(form, next.end());
                    let member = S::open(self, next, &mut sequence);
                    chain.push((taken, next, member));
                    node = next;
                }
                last => {
                    let other = last.map_or(entry, |last| self.body(last));
                    break self.join(vec![taken, other]);
                }
            }
        };
        for (taken, node, member) in chain.into_iter().rev() {
            let other = S::close(self, node, &member, end);
            end = self.join(vec![taken, other]);
        }
        end
    }

    fn repetition(&mut self, node: Node<'t>, body: Node<'t>, label: Option<&'t [u8]>) -> End {
        let condition = node.condition();
        let final_test = condition.filter(|condition| condition.start() > body.start());
        let (entry, end) = self.with_bindings(|walker| {
            walker.scope_end = node.end();
            let first_test = condition.filter(|_| final_test.is_none());
            for part in node.fields("init initializer value right").chain(first_test) {
                S::header_part(walker, part, body);
            }
            let entry = walker.falls_through();
            node.fields("update increment").for_each(|step| S::header_part(walker, step, body));
            walker.rewind(&entry);

            walker.targets.push(Target::new(label, node, body));
            walker.outline.counters.extend(S::counter(body));
            let mut end = walker.body(body);
            if let Some(condition) = final_test {
                S::header_part(walker, condition, body);
                end.leaves &= !body.descendants().any(|inner| inner.kind() == "continue");
            } else {
                // The body may never run.
                walker.rewind(&entry);
                end = walker.falls_through();
            }
            (entry, end)
        });
        let is_endless =
            node.fields("value right").next().is_none() && condition.is_none_or(|it| it.is("true"));
        self.leave_target(&entry, if is_endless { Vec::new() } else { vec![end] })
    }
}

/// The text that leads to a body: an `else`, or all of its statement before it.
fn header_of(body: Node<'_>) -> Range<usize> {
    match body.previous() {
        Some(keyword) if keyword.kind() == "else" => keyword.span(),
        before => body.parent().start()..before.map_or(body.start(), Node::end),
    }
}
