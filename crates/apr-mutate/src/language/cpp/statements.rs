//! The outline of C++'s functions, and of the statements that C lacks.

use super::declarators::{declarators, parameters};
use super::expressions::{arguments, expression};
use super::items::{Function, Items};
use super::terms::{loop_variable, parameter_list};
use crate::language::c::declarations::Declarator;
use crate::language::c::names::{State, Walk};
use crate::language::c::statements::finish;
use crate::language::c::tokens::{Token, has};
use crate::language::parse::{End, Node, Tree, read_need};
use crate::syntax::{BlockForm, Kind, Map, Outline, Role, Set, SkipReason};

/// What the [rules](super::facts) call, and what nearly any header of the library declares.
const LIBRARY: &str = "min max abs move at back clear empty erase front push_back push_front \
    reset size substr find nullptr true false bool size_t";

/// The tree has a root for each initialiser of a member, and for each body.
pub fn outline<'t>(
    tree: &'t Tree<'t>,
    items: &'t Items<'t>,
    state: State<'t>,
) -> Result<Outline, SkipReason> {
    let (mut walk, mut roots) = (Walk::new(tree, state, 0), tree.roots());
    walk.offer_file_level();
    LIBRARY.split(' ').for_each(|name| walk.offer(read_need(name.as_bytes()), 0..usize::MAX));
    let mut members = Map::<_, Set<_>>::default();
    for functions in items.functions.chunk_by(|a, b| a.signature.owner == b.signature.owner) {
        let (owner, start) = (functions[0].signature.owner, functions[0].span().start);
        let mut all = |walk: &mut Walk<'t>| {
            let used = functions.iter().flat_map(|it| function(walk, it, &mut roots));
            members.entry(owner).or_default().extend(used);
        };
        if owner.is_empty() { all(&mut walk) } else { walk.in_class(owner, start, all) }
    }
    for (home, tokens) in items.declarations.iter().filter(|it| !it.0.class.is_empty()) {
        let fields = declarators(tokens).into_iter().map(|(name, _)| name.text);
        members.entry(home.class).or_default().extend(fields);
    }
    let class = |it: &Function<'t>| it.signature.has_object().then_some(it.signature.owner);
    for methods in items.functions.chunk_by(|a, b| class(a) == class(b)) {
        let reach = methods[0].span().start..methods[methods.len() - 1].span().end;
        let names = class(&methods[0]).into_iter().flat_map(|owner| &members[owner]);
        names.for_each(|name| walk.offer(read_need(name), reach.clone()));
    }
    finish(walk)
}

/// Returns the names in it that may be members of its class.
fn function<'t>(
    walk: &mut Walk<'t>,
    function: &'t Function<'t>,
    roots: &mut impl Iterator<Item = Node<'t>>,
) -> Vec<&'t [u8]> {
    let (Function { signature, body, .. }, mut members) = (function, Vec::new());
    walk.in_function(&signature.spelt_name(), function.span(), |walk| {
        let (index, first) = (walk.outline.functions.len() - 1, walk.outline.statements.len());
        walk.outline.functions[index].runs_in_compiler = has(signature.tokens, "consteval");
        // Each function whose result is deduced has a type of its own, which its name stands for.
        let result = if has(signature.result, "auto") { signature.name } else { signature.result };
        walk.enter_function(result, parameters(signature.parameters), function.span());
        for ((tokens, _), root) in function.initialisers().zip(roots.by_ref()) {
            initialiser(walk, tokens, root, body[0].end());
        }
        if let Some(root) = roots.next() {
            walk.members(root.named().collect(), BlockForm::MayBeEmpty, root.end());
        }
        walk.outline.functions[index].is_const =
            signature.is("constexpr") && may_be_of_cpp_11(walk, function, first);
        let has_object = signature.has_object();
        let may_be_member = |at: usize| {
            let is_qualified = has(&body[at - 1..body.len().min(at + 2)], "::");
            has_object && !is_qualified && !body[at].is_capitals()
        };
        members = walk.leave_function(body, may_be_member);
    });
    members
}

/// The initialiser of a member or a base counts as a declaration. It is traced at `body`.
fn initialiser<'t>(walk: &mut Walk<'t>, tokens: &[Token<'t>], root: Node<'t>, body: usize) {
    let span = tokens[0].start..tokens[tokens.len() - 1].end();
    let listed = root.outermost("argument_list").into_iter().next();
    let is_sound = !root.has_error() && walk.state.file.directives_in(span.start..body).is_empty();
    let Some(listed) = listed.filter(|_| is_sound) else { return };
    walk.restoring(|walk| {
        let mut sequence = walk.sequence(BlockForm::NeedsMember, span.end);
        let member = walk.begin(&mut sequence, span, Some(Kind::Declaration));
        walk.update_owner(|own| (own.pinned, own.comes_first) = (true, true));
        walk.outline.traced_at.extend(member.index.map(|index| (index, body)));
        arguments(walk, listed, true);
        walk.end(&member, End::default());
    });
}

/// In C++11 a `constexpr` function can run no more than one `return`, whose value then gets the
/// tracepoint and the switch. Any other needs no such care. `first` is its first statement.
fn may_be_of_cpp_11(walk: &mut Walk<'_>, function: &Function<'_>, first: usize) -> bool {
    let (file, open) = (walk.state.file, function.body[0]);
    let statements = walk.outline.statements.iter().enumerate().skip(first);
    let mut running =
        Vec::from_iter(statements.map(|(at, it)| (at, file.tokens_in(it.span.clone()))));
    running.retain(|(_, tokens)| {
        let is_run =
            |it: &Token<'_>| it.start > open.start && !it.is_one_of("static_assert typedef using");
        tokens.first().is_some_and(is_run)
    });
    // What else is inside an `#if` must be for a later standard.
    running.retain(|(_, tokens)| tokens[0].region == open.region || tokens[0].is("return"));
    let values = running
        .iter()
        .map(|(at, tokens)| Some((*at, tokens.get(1).filter(|_| tokens[0].is("return"))?)));
    let Some(values) = values.collect::<Option<Vec<_>>>() else { return false };
    values
        .into_iter()
        .for_each(|(at, value)| lone_return(walk, function.signature.result, at, value));
    true
}

fn lone_return(walk: &mut Walk<'_>, result: &[Token<'_>], index: usize, value: &Token<'_>) {
    if value.is_one_of("{ ; NULL") || value.is("0") && has(result, "*") {
        return;
    }
    walk.outline.traced_at.insert(index, value.start);
    for whole in &mut walk.outline.statements[index].expressions {
        if matches!(whole.role, Role::Statement) {
            whole.span = value.start..whole.span.end - 1;
            whole.role = if has(result, "& decltype") { Role::Bound } else { Role::Value };
        }
    }
}

pub fn own_statement<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<End> {
    match node.kind() {
        "for_range_loop" => walk.with_bindings(|walk| {
            let (range, body) = (node.field("right")?, node.field("body")?);
            expression(walk, range, Some(Role::Bound));
            let declared = declarators(walk.state.file.tokens_in(loop_variable(node, 0)));
            walk.declare_locals(declared, body.span());
            walk.structure(node, None)
        }),
        "try_statement" => {
            for part in node.named().filter(|part| !part.is("ERROR")) {
                walk.with_bindings(|walk| {
                    walk.declare_locals(parameters_of(walk, part), part.span());
                    walk.block(part.field("body").unwrap_or(part));
                });
            }
            Some(walk.falls_through())
        }
        // Such as a local class.
        _ if node.statement_kind().is_none() => Some(walk.falls_through()),
        _ => None,
    }
}

fn parameters_of<'t>(walk: &Walk<'t>, node: Node<'t>) -> Vec<Declarator<'t>> {
    let listed = parameter_list(node).map_or(0..0, |it| it.start() + 1..it.end());
    let listed = walk.state.file.tokens_in(listed.start.min(listed.end)..listed.end);
    parameters(listed.split_last().map_or(listed, |(_, inside)| inside))
}

/// A variant in a lambda may use only what the lambda has already, unless it takes all by reference:
/// anything else would be copied even with the switch off.
pub fn lambda<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let (Some(captures), Some(body)) = (node.field("captures"), node.field("body")) else { return };
    let (file, result_hash) = (walk.state.file, walk.state.result_hash);
    let takes_all = captures.find("lambda_default_capture").is_some_and(|it| it.text() == b"&");
    let mentioned = Set::from_iter(file.tokens_in(node.span()).iter().map(|token| token.text));
    let mut captured = walk.bindings.clone();
    captured.retain(|it| it.scope == walk.scope() && (takes_all || mentioned.contains(it.name)));
    captured.retain(|it| it.visible.contains(&node.start()));
    let name = walk.scope_mut().function.map(|outer| walk.outline.functions[outer].name.clone());
    walk.nested(|walk| {
        walk.in_function(name.unwrap_or_default().as_bytes(), node.span(), |walk| {
            for mut binding in captured {
                binding.visible = body.span();
                walk.declare(binding);
            }
            // Its whole text stands for its result's type, which is mostly deduced.
            walk.enter_function(
                file.tokens_in(node.span()),
                parameters_of(walk, node),
                body.span(),
            );
            walk.block(body);
        });
    });
    walk.state.result_hash = result_hash;
}
