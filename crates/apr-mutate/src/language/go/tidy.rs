//! Making edited text whole. Go refuses an unused variable, label or import, and a missing import.
//!
//! No change here alters what the code does, so a patch still means what its switches do.

use std::ops::Range;

use super::scopes::{Local, Meaning, Scopes};
use super::{imports, spacing, tree};
use crate::language::parse::Node;
use crate::syntax::{Outline, Set, text};

/// Each mend may leave something else unused.
const MOST_MENDS: usize = 64;
const MAY_PANIC: &str = "index_expression slice_expression selector_expression \
    type_assertion_expression type_conversion_expression type_instantiation_expression";

type Splice = (Range<usize>, Vec<u8>);

pub(super) fn finish(old: &[u8], outline: &Outline, mut new: Vec<u8>) -> Vec<u8> {
    let Ok(before) = tree(old) else { return new };
    let before = Usage::new(old, before.root());
    for _ in 0..MOST_MENDS {
        let Some(now) = tree(&new).ok().filter(|it| outline.flawed || !it.root().has_error())
        else {
            break;
        };
        let Some((range, text)) = Usage::new(&new, now.root()).next_mend(&before, outline) else {
            return spacing::respaced(old, &new, now.root());
        };
        new.splice(range, text);
    }
    new
}

/// What a version of a file declares, and what it uses.
struct Usage<'t> {
    source: &'t [u8],
    root: Node<'t>,
    scopes: Scopes<'t>,
    /// The names before a dot that are not local.
    qualifiers: Set<&'t [u8]>,
}

impl<'t> Usage<'t> {
    fn new(source: &'t [u8], root: Node<'t>) -> Self {
        let scopes = Scopes::new(root);
        let is_qualifier = |it: &Node<'_>| {
            it.parent().is("selector_expression qualified_type")
                && scopes.meaning(*it) == Some(Meaning::Outer)
        };
        let names = root.descendants().filter(|it| it.is("identifier package_identifier"));
        let qualifiers = names.filter(is_qualifier).map(Node::text).collect();
        Self { source, root, scopes, qualifiers }
    }

    fn unused_variables(&self) -> impl Iterator<Item = &Local<'t>> {
        let kinds =
            "short_var_declaration var_spec range_clause receive_statement type_switch_statement";
        self.scopes.locals.iter().filter(|it| !it.is_read && it.declaration.is(kinds))
    }

    /// What seemed unused `before` was not, since that version compiled.
    fn next_mend(&self, before: &Usage<'_>, outline: &Outline) -> Option<Splice> {
        let was_unused = |new: &Local<'_>| {
            before.unused_variables().any(|old| old.name.text() == new.name.text())
        };
        let is_dropped = |name| before.qualifiers.contains(name) && !self.qualifiers.contains(name);
        let is_missing = |it: &&imports::Standard| {
            self.qualifiers.contains(it.name())
                && !before.qualifiers.contains(it.name())
                && outline.names.offers(it.need(), 0, 0)
                && imports::specs(self.root).all(|spec| imports::name_of(spec) != it.name())
        };
        if let Some(local) = self.unused_variables().find(|it| !was_unused(it)) {
            self.without_variable(local)
        } else if let Some(label) = self.root.descendants().find(|it| is_unused_label(*it)) {
            Some(self.deletion(label.start()..label.parent().find(":")?.end()))
        } else if let Some(spec) =
            imports::specs(self.root).find(|it| is_dropped(imports::name_of(*it)))
        {
            let declaration = spec.ancestors().find(|it| it.kind() == "import_declaration")?;
            let is_alone = declaration.outermost("import_spec").len() == 1;
            Some(self.deletion(if is_alone { declaration } else { spec }.span()))
        } else {
            imports::addition(
                self.source,
                self.root,
                imports::STANDARD.iter().find(is_missing)?.path,
            )
        }
    }

    fn without_variable(&self, local: &Local<'t>) -> Option<Splice> {
        let (node, name) = (local.declaration, local.name);
        let names =
            Vec::from_iter(node.fields("name").chain(node.list("left")).chain(node.list("alias")));
        let others = || names.iter().filter(|it| **it != name);
        let is_only = others().all(|it| it.text() == b"_");
        let statement =
            if node.parent().kind() == "var_declaration" { node.parent() } else { node };
        let is_statement = statement.parent().is("statement_list var_spec_list");
        let head = names.first()?.start()
            ..node.field("right").or(node.field("value")).map_or(node.end(), Node::start);
        Some(match node.kind() {
            _ if local.is_assigned => self.idle_use(local)?,
            "range_clause" if is_only => (head.start..node.find("range")?.start(), Vec::new()),
            "range_clause" if names.last() == Some(&name) => {
                (names[0].end()..name.end(), Vec::new())
            }
            "type_switch_statement" | "receive_statement" if is_only => (head, Vec::new()),
            _ if is_only && is_statement && node.fields("right value").all(is_harmless) => {
                self.deletion(statement.span())
            }
            "var_spec" => (name.span(), b"_".into()),
            _ if others().any(|it| self.scopes.meaning(*it) == Some(Meaning::Declares)) => {
                (name.span(), b"_".into())
            }
            // With no new variable left, it is an assignment.
            _ => {
                let operator = node.find(":=")?;
                (
                    name.start()..operator.end(),
                    [b"_", &self.source[name.end()..operator.start()], b"="].concat(),
                )
            }
        })
    }

    /// Adds `_ = name` before the first statement that assigns a variable.
    fn idle_use(&self, local: &Local<'t>) -> Option<Splice> {
        let is_use = |it: &Node<'_>| matches!(self.scopes.meaning(*it), Some(Meaning::Local(at)) if self.scopes.locals[at].name == local.name);
        let first = self.root.descendants().filter(|it| it.kind() == "identifier").find(is_use)?;
        let statement = first.ancestors().find(|it| it.parent().kind() == "statement_list")?;
        let at = Some(statement.start()).filter(|at| local.visible.contains(at))?;
        let new_line =
            [text::line_end_at(self.source, at), text::indent_at(self.source, at)].concat();
        let gap = if text::starts_line(self.source, at) { &new_line[..] } else { b"; " };
        Some((at..at, [b"_ = ", local.name.text(), gap].concat()))
    }

    /// Deletes some text, with its lines if it has them to itself, and a blank line that is then one too many.
    fn deletion(&self, span: Range<usize>) -> Splice {
        let source = self.source;
        let (start, end) =
            (text::line_start(source, span.start), text::next_line(source, span.end));
        let rest = source[span.end..end].trim_ascii();
        if !text::starts_line(source, span.start) || !rest.is_empty() && !rest.starts_with(b"//") {
            let end = text::skip_spaces(source, span.end);
            return (span.start..end + usize::from(rest.starts_with(b";")), Vec::new());
        }
        let (above, below) =
            (text::line_start(source, start.saturating_sub(1)), text::next_line(source, end));
        let range = match (source[above..start].trim_ascii(), source[end..below].trim_ascii()) {
            ([] | [.., b'(' | b'{'], []) => start..below,
            ([], [b')' | b'}', ..]) => above..end,
            _ => start..end,
        };
        (range, Vec::new())
    }
}

fn is_unused_label(node: Node<'_>) -> bool {
    let function = || node.ancestors().find(|it| it.is(super::grammar::FUNCTIONS));
    let is_use = |it: Node<'_>| it != node && it.kind() == "label_name" && it.text() == node.text();
    node.field_name() == "label"
        && function().is_some_and(|it| !it.has_error() && !it.descendants().any(is_use))
}

/// Whether evaluating it can have no effect, and cannot panic.
fn is_harmless(value: Node<'_>) -> bool {
    value.descendants().all(|node| match node.kind() {
        "call_expression" => text::is_one_of(node.field_text("function"), "len cap"),
        "/" | "%" | "<<" | ">>" | "<-" => false,
        "*" => !node.parent().is("unary_expression"),
        _ => !node.is(MAY_PANIC),
    })
}
