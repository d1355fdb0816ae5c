//! The outline of Java's classes, their members, lambdas and variables.

use std::ops::Range;

use super::grammar::{declarators, has_modifier, is_class, modifiers, parameters};
use super::project::Exceptions;
use crate::language::parse::{Binding, LOCAL, Node, Tree, Walker};
use crate::syntax::{Digest, Need, Outline, SkipReason, Sort, text};

pub(super) const FIELD: &str = "field";
pub(super) const METHOD: &str = "method";
pub(super) const TYPE: &str = "type";
/// The namespace of the exceptions that are caught or declared around some code.
pub(super) const HANDLER: &str = "handler";

/// What a switch, or the code behind one, may be warned of. javac has no one name for all of them.
const LINTS: &str = "cast deprecation divzero empty fallthrough finally lossy-conversions rawtypes \
    removal static this-escape try unchecked";
const TEST_ANNOTATIONS: &str = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Nested \
    RunWith ExtendWith Theory Before After BeforeEach AfterEach BeforeAll AfterAll BeforeClass AfterClass";
const CONSTRUCTORS: &str = "constructor_declaration compact_constructor_declaration block";
const NUMBERS: &str =
    "byte short char int long float double Byte Short Character Integer Long Float Double";

pub(super) type State<'t> = &'t Exceptions<'t>;
pub(super) type Walk<'t> = Walker<'t, State<'t>, Place<'t>>;

#[derive(Clone, Copy)]
pub(super) struct Place<'t> {
    /// The innermost class, and how many classes are around the walk.
    pub class_name: &'t [u8],
    pub class_body: Node<'t>,
    class_depth: usize,
    /// The start of the method, initialiser or lambda, and what `return` needs of it.
    pub origin: usize,
    pub returns: Need,
    pub is_static: bool,
    /// The start of the `switch` expression that `yield` would end.
    pub yields_to: usize,
}

impl Place<'_> {
    /// What code needs to use the members of an instance of the innermost class.
    pub fn instance(self) -> Need {
        Need::new("instance", &self.class_depth.to_le_bytes())
    }

    /// What a `yield` needs: the very `switch` that it is in, since its type is not known.
    pub fn yields(self) -> Need {
        self.returns.and(Need::new("yield", &self.yields_to.to_le_bytes()))
    }
}

pub(super) fn outline(tree: &Tree<'_>, exceptions: &Exceptions<'_>) -> Result<Outline, SkipReason> {
    let place = Place {
        class_name: b"",
        class_body: tree.root(),
        class_depth: 0,
        origin: 0,
        returns: Need::new("return", b""),
        is_static: false,
        yields_to: 0,
    };
    let mut walk = Walk::new(tree, exceptions, place);
    for node in tree.root().named() {
        if node.kind() == "import_declaration" {
            walk.offer(Need::new(TYPE, node.last_word()), 0..usize::MAX);
        } else if is_class(node) && !is_test(node) {
            walk.outline.amendments.push(suppress_warnings(node));
            walk.class(node);
        }
    }
    walk.finish()
}

pub(super) fn members(body: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    body.named().flat_map(|member| match member.kind() {
        "enum_body_declarations" | "ERROR" => member.named().collect(),
        _ => vec![member],
    })
}

fn annotation<'t>(node: Node<'t>, names: &str) -> Option<Node<'t>> {
    modifiers(node)
        .find(|it| it.field("name").is_some_and(|it| text::is_one_of(it.last_word(), names)))
}

pub(super) fn is_test(class: Node<'_>) -> bool {
    let mut annotated = class.field("body").into_iter().flat_map(members).chain([class]);
    // AspectJ has annotations of the same names.
    text::mentions(class.field_text("superclass"), "TestCase")
        || annotation(class, "Aspect").is_none()
            && annotated.any(|node| annotation(node, TEST_ANNOTATIONS).is_some())
}

/// The amendment that keeps `-Werror` from failing the instrumented class.
fn suppress_warnings(class: Node<'_>) -> (Range<usize>, Box<[u8]>) {
    let own = annotation(class, "SuppressWarnings");
    let old = own.map_or(&[][..], Node::text);
    let lints =
        LINTS.split(' ').map(str::as_bytes).chain(old.split(|&it| it == b'"').skip(1).step_by(2));
    let list = Vec::from_iter(lints).join(&b"\", \""[..]);
    let line_ends = vec![b'\n'; text::count_newlines(old)];
    let new = [&b"@java.lang.SuppressWarnings({\""[..], &list, b"\"}) ", &line_ends].concat();
    (own.map_or(class.start()..class.start(), Node::span), new.into())
}

impl<'t> Walk<'t> {
    pub(super) fn class(&mut self, node: Node<'t>) {
        let (Some(name), Some(body)) = (node.field("name"), node.field("body")) else { return };
        self.offer(Need::new(TYPE, name.text()), 0..usize::MAX);
        self.with_bindings(|walk| {
            walk.type_parameters(node);
            let is_inner = node.kind() == "class_declaration" && !has_modifier(node, "static");
            if is_inner && walk.place.class_depth == 1 {
                walk.grants.grant(walk.place.instance(), body.span());
            }
            walk.class_body(name.text(), body);
        });
    }

    pub(super) fn class_body(&mut self, name: &'t [u8], body: Node<'t>) {
        self.forbid_copies();
        self.forbid_switches(body.start());
        self.nested(|walk| {
            (walk.place.class_name, walk.place.class_body) = (name, body);
            walk.place.class_depth += 1;
            walk.in_class(name, body.start(), |walk| walk.class_members(body));
        });
    }

    fn class_members(&mut self, body: Node<'t>) {
        // The final fields that a constructor must assign, and those that a static initialiser must.
        let mut blanks = [Vec::new(), Vec::new()];
        // A record's components are final fields.
        for member in body.parent().list("parameters").chain(members(body)) {
            let is_static = has_modifier(member, "static");
            let requires = (!is_static).then(|| self.place.instance());
            let is_field = member.is("field_declaration constant_declaration enum_constant");
            let is_component = member.parent().kind() == "formal_parameters";
            if member.kind() == "method_declaration" {
                let method =
                    Binding::new(member.field_text("name"), b"", body.start(), body.span());
                self.declare(Binding { namespace: METHOD, is_member: true, requires, ..method });
            } else if is_field || is_component {
                for mut field in self.variables(member, body.span()) {
                    field.namespace = FIELD;
                    if field.is_blank && !field.is_writable {
                        blanks[usize::from(is_static)].push(field.clone());
                    }
                    field.is_writable &= !is_component;
                    field.is_blank = false;
                    self.declare(Binding { origin: 0, is_member: true, requires, ..field });
                }
            }
        }
        for member in members(body) {
            self.place.is_static =
                member.kind() == "static_initializer" || has_modifier(member, "static");
            match member.kind() {
                _ if is_class(member) && is_test(member) => {}
                _ if is_class(member) => self.class(member),
                "method_declaration" => self.method(member, &[]),
                "static_initializer" => self.method(member, &blanks[1]),
                _ if member.is(CONSTRUCTORS) => self.method(member, &blanks[0]),
                _ => self.initialiser(member),
            }
        }
    }

    fn type_parameters(&mut self, node: Node<'t>) {
        for name in node.list("type_parameters").filter_map(|one| one.find("type_identifier")) {
            let parameter = Binding::new(name.text(), b"", node.start(), node.span());
            self.declare(Binding { namespace: TYPE, is_member: true, ..parameter });
        }
    }

    fn function(
        &mut self,
        name: &[u8],
        node: Node<'t>,
        result: &[u8],
        body: impl FnOnce(&mut Self),
    ) {
        self.in_function(name, node.span(), |walk| {
            let place = &mut walk.place;
            (place.origin, place.yields_to) = (node.start(), 0);
            place.returns = place.returns.meaning(Digest::of(result).value());
            let instance =
                if place.is_static { place.instance().hidden() } else { place.instance() };
            walk.grants.grant(instance, node.span());
            body(walk);
        });
    }

    /// A method, a constructor or an initialiser block, which may have to assign `blanks`.
    fn method(&mut self, node: Node<'t>, blanks: &[Binding<'t>]) {
        let body =
            if node.kind() == "block" { Some(node) } else { node.find("block constructor_body") };
        let Some(body) = body else { return };
        let name = node.field("name").map_or(&b"initialiser"[..], Node::text);
        let result = node.field("type").map_or(&b"void"[..], Node::text);
        self.function(name, node, result, |walk| {
            walk.type_parameters(node);
            let delegates =
                body.named().next().is_some_and(|it| it.field_text("constructor") == b"this");
            for blank in blanks.iter().filter(|_| !delegates).cloned() {
                walk.declare(Binding { origin: node.start(), visible: body.span(), ..blank });
            }
            // An initialiser cannot return, nor can a constructor before its final fields have values.
            if node.field("parameters").is_some() && blanks.is_empty() {
                walk.offer_here(walk.place.returns, body.span());
            }
            parameters(node).for_each(|parameter| walk.declare_locals(parameter, body.span()));
            walk.declare_handlers(node.find("throws"), body.span());
            let end = walk.block(body);
            if result != b"void" {
                walk.require_leaving(&end);
            }
        });
    }

    /// A field or an enum's constant has statements only in its lambdas and classes.
    fn initialiser(&mut self, node: Node<'t>) {
        self.place.is_static |= node.kind() != "field_declaration";
        let name = node.field("declarator").unwrap_or(node).field_text("name");
        for inner in node.outermost("lambda_expression class_body") {
            match inner.kind() {
                "class_body" => self.class_body(name, inner),
                _ => self.function(name, inner, b"", |walk| walk.nested(|walk| walk.lambda(inner))),
            }
        }
    }

    pub(super) fn lambda(&mut self, node: Node<'t>) {
        let Some(body) = node.field("body") else { return };
        // Its result type is not known, so its `return` fits nowhere else.
        let unique =
            Digest::of(node.text().get(..200).unwrap_or_default()).number(node.start() as u64);
        self.in_scope(b"lambda", node.start(), |walk| {
            parameters(node).for_each(|parameter| walk.declare_locals(parameter, body.span()));
            (walk.place.origin, walk.scope_end) = (node.start(), node.end());
            walk.place.returns = walk.place.returns.meaning(unique.value());
            if body.kind() != "block" {
                return walk.scan(body);
            }
            walk.offer_here(walk.place.returns, body.span());
            let end = walk.block(body);
            walk.require_leaving(&end);
        });
    }

    /// Notes that the classes named in `list` are caught or declared for the code in `range`.
    pub(super) fn declare_handlers(&mut self, list: Option<Node<'t>>, range: Range<usize>) {
        for class in list.into_iter().flat_map(Node::named) {
            let handler = Binding::new(class.last_word(), b"", range.start, range.clone());
            self.declare(Binding { namespace: HANDLER, ..handler });
        }
    }

    /// Declares the variables of a declaration, a parameter, a resource or a pattern.
    pub(super) fn declare_locals(&mut self, node: Node<'t>, visible: Range<usize>) {
        for local in self.variables(node, visible) {
            // Java lets no local hide another.
            self.need(Need::new(LOCAL, local.name).hidden(), 0);
            self.declare(local);
        }
    }

    fn variables(&self, node: Node<'t>, visible: Range<usize>) -> Vec<Binding<'t>> {
        let is_type =
            |it: &Node<'_>| it.kind().ends_with("_type") || it.kind().ends_with("type_identifier");
        let base =
            node.field("type").or_else(|| node.named().find(is_type)).map_or(&[][..], Node::text);
        let is_final = has_modifier(node, "final");
        let variable = |declarator: Node<'t>| {
            let name =
                declarator.field("name").or(Some(node.inner()).filter(|it| it.is("identifier")))?;
            let is_array = declarator.field("dimensions").is_some() || node.is("spread_parameter");
            let spelt = [base, if is_array { b"[]" } else { b"" }].concat();
            let value = declarator.field("value");
            Some(Binding {
                sort: match &spelt[..] {
                    b"String" => Sort::Text,
                    b"" | b"var" => Sort::Unknown,
                    _ if text::is_one_of(&spelt, NUMBERS) => Sort::Unknown,
                    _ => Sort::Object,
                },
                is_writable: !is_final && node.kind() != "resource",
                is_blank: value.is_none() && node.kind().ends_with("_declaration"),
                is_captured_by_value: true,
                may_be_constant: is_final && value.is_some_and(|value| self.may_be_constant(value)),
                ..Binding::new(name.text(), &spelt, name.start(), visible.clone())
            })
        };
        declarators(node).filter_map(variable).collect()
    }
}
