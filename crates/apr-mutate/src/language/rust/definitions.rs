//! The values of constants and statics, and what the rules of macros expand to.

use super::grammar::{GRAMMAR, as_shown, modifier};
use crate::language::parse::{Found, MAX_DEFINITION_BYTES, Node, Tree, add_definitions};
use crate::syntax::{Outline, Users};

pub(super) fn add(outline: &mut Outline, tree: &Tree<'_>) {
    let items = tree.root().outermost("const_item static_item enum_variant macro_definition");
    let expansions = items.iter().flat_map(|item| {
        let bodies =
            item.named().filter(|it| it.is("macro_rule")).filter_map(|it| it.field("right"));
        bodies.map(|body| (item.field_text("name"), body))
    });
    let is_sound = |body: Node<'_>| !body.has_error() && body.span().len() <= MAX_DEFINITION_BYTES;
    let expansions = Vec::from_iter(expansions.filter(|(_, body)| is_sound(*body)));
    let shown = expansions.iter().map(|(_, body)| (body.start(), as_block(*body)));
    let Ok(blocks) = Tree::parse(&GRAMMAR, tree.source, shown) else { return };

    let macros = expansions.iter().zip(blocks.roots()).map(|((name, body), block)| Found {
        span: body.span(),
        entries: entries(block).unwrap_or_default(),
        ..Found::new(name, Users::OfMacro, block)
    });
    let constants = items.iter().filter_map(|item| {
        Some(Found::new(item.field_text("name"), Users::Anywhere, item.field("value")?))
    });
    add_definitions(outline, &GRAMMAR, tree.source, macros.chain(constants).collect());
}

/// Where the body of each function of an expansion starts. `None` if some of its code may run elsewhere.
fn entries(expansion: Node<'_>) -> Option<Vec<usize>> {
    let items = expansion.outermost("function_item const_item static_item enum_variant array_type");
    let entry = |item: &Node<'_>| {
        let is_plain = item.is("function_item") && modifier(*item, "const").is_none();
        Some(item.field("body").filter(|_| is_plain)?.start() + 1)
    };
    items.iter().map(entry).collect()
}

/// An expansion as plain code of the same length: `$x` is a name, and what is repeated stands once.
fn as_block(body: Node<'_>) -> Vec<u8> {
    let mut text = as_shown(body.text());
    for node in body.descendants() {
        let own = &mut text[node.start() - body.start()..node.end() - body.start()];
        if node.is("token_repetition") {
            let close = own.iter().rposition(|&byte| byte == b')').unwrap_or(0);
            own[close..].fill(b' ');
            own.iter_mut().take(2).for_each(|byte| *byte = b' ');
        } else if let ([first @ b'$', ..], true) = (own, node.child(0).is_none()) {
            *first = b'_';
        }
    }
    if let [open, .., close] = &mut text[..] {
        (*open, *close) = (b'{', b'}');
    }
    text
}
