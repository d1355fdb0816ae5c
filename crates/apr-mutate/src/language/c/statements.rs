//! The outline of C's functions and statements.

use super::declarations::{Function, parameters};
use super::macros::looks_like_declaration;
use super::names::{State, Walk, label_need};
use super::tokens::{Token, TokenKind, is_balanced};
use crate::language::parse::{End, Hooks, Member, Node, Sequence, Target, Tree, counter_at_start};
use crate::syntax::{BlockForm, Counter, Digest, Kind, Outline, Role, SkipReason};

/// The tree has a root for the body of each function.
pub fn outline<'t>(
    tree: &'t Tree<'t>,
    functions: &[Function<'t>],
    state: State<'t>,
) -> Result<Outline, SkipReason> {
    let mut walk = Walk::new(tree, state, 0);
    walk.offer_file_level();
    for (function, root) in functions.iter().zip(tree.roots()) {
        let name = Vec::from_iter(function.name.iter().flat_map(|token| token.text).copied());
        walk.in_function(&name, function.name[0].start..function.body_span().end, |walk| {
            // Edit ids depend on this value.
            walk.scope_mut().name = Digest::of(&name).value();
            walk.enter_function(
                function.result,
                parameters(function.parameters),
                function.body_span(),
            );
            walk.members(root.named().collect(), BlockForm::MayBeEmpty, root.end());
            walk.leave_function(function.body, |_| false);
        });
    }
    finish(walk)
}

pub fn finish(mut walk: Walk<'_>) -> Result<Outline, SkipReason> {
    let tokens = &walk.state.file.tokens;
    let long = tokens.iter().filter(|it| it.kind == TokenKind::Literal && it.text.contains(&b'\n'));
    walk.outline.verbatim = long.map(|literal| literal.start..literal.end()).collect();
    walk.finish()
}

impl<'t> Hooks<'t, usize> for State<'t> {
    fn open(walk: &mut Walk<'t>, node: Node<'t>, sequence: &mut Sequence<'t>) -> Member {
        let file = walk.state.file;
        let (tokens, before) = (file.tokens_in(node.span()), file.token_before(node.start()));
        let directives = file.directives_in(before.map_or(node.start(), Token::end)..node.start());
        // Nothing may come between a pragma and the statement that it is about.
        let is_free = directives.last().is_none_or(|directive| !directive.is("pragma"))
            && before
                .is_some_and(|before| before.is_one_of("; { } : ) else do") || before.is_name());
        let kind = walk.kind_of(node, tokens).filter(|_| is_free);
        let form = walk.outline.blocks[sequence.block].form.clone();
        if kind == Some(Kind::Declaration) && form == BlockForm::NeedsMember {
            sequence.block = walk.add_block(BlockForm::MayBeEmpty);
        }
        sequence.previous.take_if(|_| !directives.is_empty());
        let member = walk.begin(sequence, node.span(), kind);
        let macros = walk.state.macros;
        if let (Some(statement), [first, .., last]) = (walk.owner_mut(), tokens) {
            let follows_unknown =
                !directives.is_empty() || before.is_some_and(|it| !it.is_one_of("; { } :"));
            statement.may_be_body = matches!(form, BlockForm::Braceless(_))
                || follows_unknown && kind != Some(Kind::Declaration);
            // Braces would make all the statements of such a macro a part of the body.
            let is_several = macros.get(first.text).is_some_and(|known| known.is_several);
            statement.pinned = first.region != last.region || statement.may_be_body && is_several;
        }
        member
    }

    fn parts(walk: &mut Walk<'t>, node: Node<'t>, _: &Member) -> End {
        let dialect = walk.state.dialect;
        if let Some(end) =
            (dialect.own_statement)(walk, node).or_else(|| walk.structure(node, None))
        {
            return end;
        }
        let tokens = walk.state.file.tokens_in(node.span());
        let own = walk.owner_mut().map(|own| (own.kind, own.pinned));
        match (node.kind(), node.field("body")) {
            ("switch_statement", Some(body)) => {
                node.fields("condition")
                    .for_each(|subject| (dialect.expression)(walk, subject, None));
                walk.place = node.start();
                return walk.breakable(Target::new(None, node, body), |walk| walk.body(body));
            }
            _ if node.is("declaration") || looks_like_declaration(tokens) => {
                (dialect.declaration)(walk, node)
            }
            _ if matches!(own, Some((Kind::Declaration, _))) => {}
            _ => (dialect.expression)(
                walk,
                node,
                matches!(own, Some((_, false))).then_some(Role::Statement),
            ),
        }
        walk.falls_through()
    }

    fn close(walk: &mut Walk<'t>, node: Node<'t>, member: &Member, end: End) -> End {
        let Some(index) = member.index else { return walk.end(member, end) };
        let mut labels = walk.state.labels.iter().rev().take_while(|(at, _)| *at > node.start());
        walk.outline.statements[index].essential |= labels.any(|(_, from)| *from < node.start());
        let end = walk.end(member, end);
        let jumps = walk.outline.statements[index].needs.take();
        let jumps = jumps.filter(|_| walk.state.file.directives_in(node.span()).is_empty());
        walk.outline.statements[index].needs =
            jumps.and_then(|it| walk.with_names(it.into(), node.span()));
        end
    }

    fn member(walk: &mut Walk<'t>, node: Node<'t>, sequence: &mut Sequence<'t>) {
        let tokens = walk.state.file.tokens_in(node.span());
        match node.kind() {
            "case_statement" | "labeled_statement" => walk.label(node, sequence),
            "compound_statement" | "ERROR" => {
                walk.skip_member(sequence);
                if node.kind() == "ERROR" {
                    walk.forbid_copies();
                }
                walk.block(node);
            }
            _ if matches!(tokens, [only] if only.is(";")) => walk.skip_member(sequence),
            _ => walk.statement(node, sequence),
        }
    }

    fn header_part(walk: &mut Walk<'t>, part: Node<'t>, _: Node<'t>) {
        let dialect = walk.state.dialect;
        match (part.kind(), part.field_name()) {
            ("declaration", _) => (dialect.declaration)(walk, part),
            (_, "initializer" | "update") => (dialect.expression)(walk, part, Some(Role::Effect)),
            _ => (dialect.expression)(walk, part, Some(Role::Condition)),
        }
    }

    fn counter(body: Node<'t>) -> Option<Counter> {
        let counter = counter_at_start(body);
        (!body.span().is_empty() && (counter.standalone || !body.has_error())).then_some(counter)
    }
}

impl<'t> Walk<'t> {
    /// Starts a new block at a label, and queues what the grammar nests under the label.
    fn label(&mut self, node: Node<'t>, sequence: &mut Sequence<'t>) {
        let Some(colon) = node.find(":") else { return };
        let header = node.start()..colon.end();
        let under = Vec::from_iter(node.children().skip_while(|&part| part != colon).skip(1));
        let is_braceless =
            matches!(self.outline.blocks[sequence.block].form, BlockForm::Braceless(_));
        match (node.kind(), self.state.file.tokens_in(header.clone())) {
            ("labeled_statement", [name, colon]) if colon.is(":") => {
                self.state.labels.push((name.start, 0));
                self.offer_here(label_need(name.text), self.in_region(0..usize::MAX, name));
                // A `goto` can make a loop.
                if let Some(first) =
                    under.first().filter(|it| !it.has_error() || !it.is("expression_statement"))
                {
                    let at = if is_braceless { first.start() } else { header.end };
                    self.outline.counters.push(Counter { at, standalone: !is_braceless });
                }
            }
            _ => self.state.labels.push((node.start(), self.place)),
        }
        // A label needs a statement, unless another label follows it.
        if !is_braceless {
            self.outline.blocks[sequence.block].form = BlockForm::MayBeEmpty;
        }
        let form = if is_braceless { BlockForm::Braceless(header) } else { BlockForm::NeedsMember };
        (sequence.block, sequence.previous) = (self.add_block(form), None);
        sequence.pending.extend(under.into_iter().rev());
    }

    /// `None` for what is not a statement, or did not parse.
    fn kind_of(&self, node: Node<'t>, tokens: &[Token<'t>]) -> Option<Kind> {
        let [first, .., last] = tokens else { return None };
        let is_broken = |part: Node<'_>| {
            part.has_error() && !part.kind().ends_with("_statement") && !part.is("else_clause")
        };
        let is_whole = (first.start..last.end()) == node.span() && last.is_one_of("; }");
        if !is_whole || node.children().any(is_broken) || first.text.starts_with(b"__attr") {
            return None;
        }
        let known = self.state.macros.get(first.text);
        match node.statement_kind()? {
            Kind::Simple
                if looks_like_declaration(tokens) || known.is_some_and(|it| it.declares) =>
            {
                Some(Kind::Declaration)
            }
            Kind::Simple if known.is_some_and(|known| !known.has_body) => Some(Kind::Placeholder),
            // An unknown macro before a block may continue the statement before it.
            Kind::Compound if self.state.unknown_heads.binary_search(&first.start).is_ok() => None,
            Kind::Compound if node.has_error() && !is_balanced(tokens) => None,
            kind => Some(kind),
        }
    }
}
