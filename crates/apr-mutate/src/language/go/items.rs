//! The outline of Go's packages, functions and names.

use std::path::Path;
use std::sync::Arc;

use super::grammar::{receiver_type, result_type, signature};
use super::scopes::{Local, Meaning, Scopes, elements};
use super::{imports, instrument};
use crate::language::parse::{Found, Node, Tree, Walker, counter_at_start, read_need, write_need};
use crate::syntax::{Digest, Need, Outline, Set, SkipReason, Users, text};

const BUILT_IN: &str = "_ any append bool byte cap clear close comparable complex complex128 complex64 copy \
    delete error float32 float64 imag int int16 int32 int64 int8 len make max min new panic print \
    println real recover rune string uint uint16 uint32 uint64 uint8 uintptr";

pub(super) type Walk<'t> = Walker<'t, Scopes<'t>, Place>;

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The start of the function or closure, and what a `return` with values needs of it.
    origin: usize,
    returns: Need,
}

/// What code needs in order to use a name of its package, or an import.
pub(super) fn outer_need(name: &[u8]) -> Need {
    Need::new("outer", name)
}

/// The names that the files of one folder declare.
#[derive(Default)]
pub(super) struct Package {
    offered: Arc<Set<Need>>,
    /// With those of its tests.
    taken: Set<Need>,
}

impl Package {
    pub fn add(&mut self, tree: &Tree<'_>, path: &Path) {
        let declarations = tree.root().outermost(
            "function_declaration method_declaration var_spec const_spec type_spec type_alias",
        );
        let names = declarations
            .into_iter()
            .filter(|it| !it.is("method_declaration"))
            .flat_map(|it| it.fields("name"));
        let needs = Vec::from_iter(names.map(|it| outer_need(it.text())));
        self.taken.extend(&needs);
        if !super::is_test_file(path) {
            Arc::make_mut(&mut self.offered).extend(needs);
        }
    }
}

/// Whether a file helps tests: it takes a `*testing.T` or the like.
fn is_test_helper(tree: &Tree<'_>) -> bool {
    let mut types = tree.root().descendants().filter(|it| it.kind() == "qualified_type");
    types.any(|it| it.field_text("package") == b"testing")
}

pub(super) fn outline(tree: &Tree<'_>, package: &Package) -> Result<Outline, SkipReason> {
    let root = tree.root();
    let mut walk = Walk::new(tree, Scopes::new(root), Place::default());
    let Some(clause) = root.find("package_clause").filter(|_| !is_test_helper(tree)) else {
        walk.outline.tests.push(0..tree.source.len());
        return walk.finish();
    };
    let imported = Vec::from_iter(imports::specs(root).map(imports::name_of));
    let is_free =
        |name: &[u8]| !imported.contains(&name) && !package.taken.contains(&outer_need(name));
    let spare = Vec::from_iter(imports::STANDARD.iter().filter(|it| is_free(it.name())));
    for name in imported.iter().copied().chain(spare.iter().map(|it| it.name())) {
        walk.offer(outer_need(name), 0..usize::MAX);
    }
    spare.iter().for_each(|it| walk.offer(it.need(), 0..usize::MAX));
    walk.outline.amendments.extend(instrument::imports(clause.end(), tree.source.len(), &spare));
    walk.offer_locals();

    // The methods of a type count as one class, wherever they are in the file.
    let mut classes = crate::syntax::Map::default();
    for node in root.named() {
        let (name, class) = (node.field_text("name"), receiver_type(node));
        match node.kind() {
            "function_declaration" => walk.in_function(name, node.span(), |it| it.function(node)),
            "method_declaration" => walk.in_class(class, node.start(), |walk| {
                walk.scope_mut().class = Some(*classes.entry(class).or_insert(walk.scope()));
                walk.in_function(name, node.span(), |it| it.function(node));
            }),
            "var_declaration" => {
                for spec in node.outermost("var_spec") {
                    for closure in spec.outermost("func_literal") {
                        walk.in_function(spec.field_text("name"), closure.span(), |it| {
                            it.function(closure)
                        });
                    }
                }
            }
            _ => {}
        }
    }
    let mut outline = walk.finish()?;
    outline.names.imported.push(Arc::clone(&package.offered));
    Ok(outline)
}

/// The values of the constants and variables outside functions.
pub(super) fn definitions<'t>(tree: &'t Tree<'t>) -> Vec<Found<'t>> {
    let declarations = tree.root().named().filter(|it| it.is("var_declaration const_declaration"));
    let values = |spec: Node<'t>| {
        let is_paired = spec.fields("name").count() == spec.list("value").count();
        let is_switchable = is_paired && spec.kind() == "var_spec" && spec.field("type").is_none();
        let pairs = spec.fields("name").zip(spec.fields("value").flat_map(elements));
        pairs.map(move |(name, value)| Found {
            is_switchable,
            ..Found::new(name.text(), Users::Anywhere, value)
        })
    };
    let specs = declarations.flat_map(|it| it.outermost("var_spec const_spec"));
    specs.filter(|it| !it.has_error()).flat_map(values).collect()
}

impl Local<'_> {
    /// Code moves only between variables whose types are spelt alike, or not at all.
    fn need(&self, purpose: fn(&[u8]) -> Need) -> Need {
        purpose(self.name.text())
            .meaning(Digest::default().source(self.declaration.field_text("type")).value())
    }
}

impl<'t> Walk<'t> {
    fn offer_locals(&mut self) {
        for local in &self.state.locals {
            // What goes after a declaration is looked up at its second byte.
            let mut around =
                [local.declaration].into_iter().chain(local.declaration.ancestors().take(2));
            let statement =
                around.find(|it| it.is("short_var_declaration var_declaration const_declaration"));
            let statement = statement.filter(|it| {
                it.parent().kind() == "statement_list" && it.outermost("block").is_empty()
            });
            let visible =
                statement.map_or(local.visible.start, |it| it.start() + 1)..local.visible.end;
            let is_constant = local.declaration.kind() == "const_spec";
            let write = local.need(write_need);
            self.grants.grant(if is_constant { write.hidden() } else { write }, visible.clone());
            self.grants.grant(local.need(read_need), visible);
        }
    }

    fn function(&mut self, node: Node<'t>) {
        let Some(body) = node.field("body") else { return };
        let (results, result) = (signature(node, "result"), result_type(node));
        let returns = Need::new("return", b"").meaning(Digest::of(result.as_bytes()).value());
        self.place = Place { origin: node.start(), returns };
        self.offer_here(returns, body.span());
        if results.iter().all(|it| !it.name.is_empty()) {
            self.offer_here(Need::new("bare return", b""), body.span());
        }
        // An endless recursion would take a gigabyte of stack to end by itself.
        self.outline.counters.extend((!body.has_error()).then(|| counter_at_start(body)));
        let targets = std::mem::take(&mut self.targets);
        let end = self.block(body);
        self.targets = targets;
        if !results.is_empty() {
            self.require_leaving(&end);
        }
    }

    /// Notes what an expression or a simple statement needs, and walks the closures inside it.
    pub(super) fn scan(&mut self, root: Node<'t>) {
        root.visit(|node| {
            match node.kind() {
                "func_literal" => {
                    node.fields("parameters result")
                        .for_each(|it| self.nested(|walk| walk.scan(it)));
                    self.nested(|walk| {
                        walk.in_scope(b"func", node.start(), |it| it.function(node))
                    });
                    return false;
                }
                "identifier" | "type_identifier" | "package_identifier" => self.name(node),
                "return_statement" => {
                    let is_bare = node.named().next().is_none();
                    let need =
                        if is_bare { Need::new("bare return", b"") } else { self.place.returns };
                    self.need(need, self.place.origin);
                }
                "raw_string_literal" if node.text().contains(&b'\n') => {
                    self.outline.verbatim.push(node.span())
                }
                "ERROR" => self.forbid_copies(),
                _ => {}
            }
            true
        });
    }

    fn name(&mut self, node: Node<'t>) {
        match self.state.meaning(node) {
            Some(Meaning::Local(index)) => {
                let local = &self.state.locals[index];
                let is_target = node.parent().field_name() == "left"
                    && node.parent().kind() == "expression_list"
                    || node.parent().is("inc_statement dec_statement");
                self.need(
                    local.need(if is_target { write_need } else { read_need }),
                    local.name.start(),
                );
            }
            Some(Meaning::Outer) => {
                self.need(read_need(node.text()).hidden(), 0);
                if !text::is_one_of(node.text(), BUILT_IN) {
                    // A type parameter, or a name from a file that was not given, is offered here.
                    self.need_external(outer_need(node.text()), 0..usize::MAX);
                }
            }
            _ => {}
        }
    }
}
