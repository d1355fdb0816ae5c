//! Python.

mod facts;
mod grammar;
mod instrument;
mod layout;
mod names;
mod statements;

use super::definition::{Conventions, Definition, Parsed, file_stem, is_named_as_test};
use super::mechanism::Mechanism;
use super::operators::{COMMON_FAMILIES, Family};
use super::parse::{Found, Node, Tree, add_definitions, read_terms};
use crate::syntax::{Code, MAX_NESTING, Shape, SkipReason, Users, text};

pub(super) static PYTHON: Definition = Definition {
    name: "Python",
    extensions: &["py"],
    context_extensions: &[],
    is_test_file: |path| file_stem(path) == "conftest" || is_named_as_test(path),
    conventions: Conventions { is_compiled: false, quick_iterations: 10_000, ..Conventions::USUAL },
    parse: |files, _| files.iter().map(|file| parse(&file.bytes)).collect(),
    parse_code,
    comments: &[("#", "\n")],
    facts: &facts::FACTS,
    exits,
    tripwire: "__import__('posix')._exit(98)",
    allows_dead_code: true,
    families: &[COMMON_FAMILIES, FAMILIES],
    needs_parentheses: |inner, outer, side| grammar::PRECEDENCE.regroups(inner, outer, side),
    lay_out: |source, outline, changes| layout::lay_out(source, outline, changes, None),
    read_errors: |_| Vec::new(),
    mechanism: Mechanism::Reloads(&instrument::Reloads),
};

/// They come after the common ones.
static FAMILIES: &[Family] = &[
    "is,is not",
    "in,not in",
    "and,or",
    "/,//",
    "/=,//=",
    "+,-,*,/,//,%",
    "+=,-=,*=,/=,//=,%=",
    "==,is",
    "!=,is not",
    // Sets use these together.
    "&,|,^,-,+",
    "&=,|=,^=,-=,+=",
    "==,in",
    "!=,not in",
];

fn tree_of(source: &[u8]) -> Result<Tree<'_>, SkipReason> {
    // The grammar's scanner has room for only a few hundred levels of indentation.
    let mut widths = Vec::new();
    for line in source.split(|&byte| byte == b'\n').filter(|line| line.contains(&b':')) {
        let width = text::skip_spaces(line, 0);
        while widths.pop_if(|outer| *outer >= width).is_some() {}
        widths.push(width);
        if widths.len() > 2 * MAX_NESTING {
            return Err(SkipReason::TooDeep);
        }
    }
    // The file may be in any encoding, and the parser reads only UTF-8.
    let mut ascii = source.to_vec();
    let content = ascii[text::content_start(source)..].iter_mut();
    content.filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'_');
    Tree::parse(&grammar::GRAMMAR, source, [(0, ascii)])
}

fn parse(source: &[u8]) -> Parsed {
    let tree = tree_of(source)?;
    let mut outline = statements::outline(&tree)?;
    add_definitions(&mut outline, &grammar::GRAMMAR, source, definitions(&tree));
    Ok((outline, read_terms(&tree)))
}

/// The default arguments of functions, and the arguments of their decorators.
fn definitions<'t>(tree: &'t Tree<'t>) -> Vec<Found<'t>> {
    let mut found = Vec::new();
    for function in tree.root().descendants().filter(|it| it.kind() == "function_definition") {
        let users = Users::Within(function.span());
        let defaults = function
            .list("parameters")
            .filter_map(|it| Some((it.field_text("name"), it.field("value")?)));
        let decorated = Some(function.parent()).filter(|it| it.kind() == "decorated_definition");
        let decorators =
            decorated.into_iter().flat_map(Node::named).filter(|it| it.is("decorator"));
        let arguments = decorators.flat_map(|it| it.inner().list("arguments"));
        let all = defaults.chain(arguments.map(|argument| (&b""[..], argument)));
        found.extend(all.map(|(name, value)| Found::new(name, users.clone(), value)));
    }
    found
}

fn parse_code(source: &[u8]) -> Option<Code> {
    let tree = tree_of(source).ok()?;
    let mut outline = statements::outline(&tree).ok().filter(|outline| !outline.flawed)?;
    outline.finish(b"", source);
    let (first, last) = (tree.root().named().next()?, tree.root().inner());
    let simple = first == last && !statements::is_compound(first);
    let shape = Shape { simple, self_contained: true, ..Shape::default() };
    Some(Code::cut(PYTHON.name, source, &outline, first.start()..statements::end_of(last), shape))
}

fn exits(code: &[u8]) -> bool {
    let has = |part: &str| text::contains(code, part.as_bytes());
    let calls_builtin = || {
        let mut paths = code.split_inclusive(|&byte| byte != b'.' && !text::is_word_byte(byte));
        paths.any(|path| text::is_one_of(path, "exit( _exit( quit("))
    };
    text::words(code)
        .any(|word| matches!(word, b"exit" | b"_exit" | b"quit" | b"abort" | b"SystemExit"))
        && (["sys.exit(", "._exit(", "os.abort(", "raise SystemExit"].into_iter().any(has)
            || calls_builtin())
}
