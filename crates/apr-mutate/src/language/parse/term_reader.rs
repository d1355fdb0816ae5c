//! From a syntax tree to terms, variables and declarations, by a grammar's rules.

use std::ops::Range;

use super::grammar::{CONDITION, Construct, Grammar, Part, RECEIVER, TARGET, VALUE};
use super::{Node, Tree};
use crate::syntax::{
    Declaration, Form, Map, OPERATORS, PackedTerms, Term, Type, Use, Variable, is_logical,
    readable, text,
};

const ASSIGNMENTS: &[&str] =
    &["=", "+=", "-=", "*=", "/=", "//=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// The kinds of node in a string whose first child is code.
const FIELDS: &str = "interpolation template_substitution";

/// What a node inherits from those around it.
#[derive(Clone, Default)]
pub struct Frame<'t> {
    /// The function or closure, among the declarations.
    pub routine: Option<usize>,
    /// The name of the class or `impl`.
    pub owner: &'t [u8],
    /// That class has a base, or that `impl` is of a trait.
    pub inherits: bool,
    pub scope: Range<usize>,
    pub is_message: bool,
}

pub struct TermReader<'t> {
    pub terms: PackedTerms,
    pub frame: Frame<'t>,
    variables_by_name: Map<String, Vec<usize>>,
    source: &'t [u8],
    grammar: &'static Grammar,
}

type Parts<'t> = Vec<(Node<'t>, Part)>;

/// The terms of a file that was parsed in one piece.
pub fn read_terms(tree: &Tree<'_>) -> PackedTerms {
    let mut reader = TermReader::new(tree.source, tree.grammar);
    reader.read(tree.root());
    reader.terms.finish()
}

impl<'t> TermReader<'t> {
    pub fn new(source: &'t [u8], grammar: &'static Grammar) -> Self {
        let frame = Frame { scope: 0..source.len(), ..Frame::default() };
        let (terms, variables_by_name) = Default::default();
        Self { terms, frame, variables_by_name, source, grammar }
    }

    /// Declares a variable, from `from` to the end of the scope.
    pub fn variable(&mut self, from: usize, variable: Variable) {
        let variables = &mut self.terms.variables;
        self.variables_by_name.entry(variable.name.clone()).or_default().push(variables.len());
        variables.push(Variable { visible: from..self.frame.scope.end, ..variable });
    }

    /// Whether one of the latest variables of this name is visible in just the current scope.
    pub fn scope_has(&self, name: &str) -> bool {
        let mut latest = self.variables_by_name.get(name).into_iter().flatten().rev().take(8);
        latest.any(|&other| self.terms.variables[other].visible == self.frame.scope)
    }

    /// Declares a member of the current class, or else of the file.
    pub fn declare(&mut self, span: Range<usize>, declaration: Declaration) {
        let owner = readable(self.frame.owner);
        self.terms.declarations.push(Declaration { span, owner, ..declaration });
    }

    /// Declares a function and its parameters, and makes it the current one.
    pub fn enter(&mut self, span: Range<usize>, function: Declaration) {
        (self.frame.routine, self.frame.scope) =
            (Some(self.terms.declarations.len()), span.clone());
        for parameter in function.parameters.iter().flatten() {
            let (name, declared) = (parameter.name.clone(), parameter.type_name.clone());
            let variable = Variable { name, declared, is_parameter: true, ..Variable::default() };
            self.variable(span.start, variable);
        }
        self.declare(span, function);
    }

    pub fn read(&mut self, root: Node<'t>) {
        let mut pending = vec![(root, None, Use::Value, self.frame.clone())];
        let mut parts = Vec::new();
        while let Some((node, parent, role, frame)) = pending.pop() {
            self.frame = frame;
            if node.node_kind().is_scope {
                self.frame.scope = node.span();
            }
            let routine = self.frame.routine;
            (self.grammar.declare)(self, node);
            parts.extend(node.parts().filter(|_| node.kind() != "ERROR"));
            let form = match node.construct() {
                Construct::Term(form) if !node.has_error() => Some(form),
                _ => parent.map(|_| Form::Other),
            };
            let index = form.and_then(|form| {
                let mut term = Term {
                    span: node.span(),
                    name: node.start()..node.start(),
                    form,
                    role,
                    operator: "",
                    parent,
                    parts: Vec::new(),
                    routine,
                    is_message: self.frame.is_message,
                    ty: Type::default(),
                    variable: None,
                };
                self.refine(&mut term, node, &mut parts);
                Some(self.terms.push(&term)).filter(|_| term.form != Form::Other)
            });
            for (child, part) in parts.drain(..).rev() {
                let own = match part {
                    VALUE if matches!(role, Use::Target | Use::Caught) => role,
                    Part::Used(own) => own,
                    Part::Message => Use::Value,
                    _ => continue,
                };
                let is_message = self.frame.is_message || part == Part::Message;
                pending.push((child, index, own, Frame { is_message, ..self.frame.clone() }));
            }
        }
    }

    /// Decides what a rule cannot: a term's name and operator, and the parts that depend on those.
    fn refine(&self, term: &mut Term, node: Node<'t>, parts: &mut Parts<'t>) {
        if term.form == Form::Call {
            *parts = parts.drain(..).flat_map(parts_of_call).collect();
        } else if parts.first().is_some_and(|first| first.1 == Part::Fields) {
            let fields = parts.drain(..).flat_map(|(part, _)| part.outermost(FIELDS));
            *parts = fields.filter_map(|it| Some((it.named().next()?, VALUE))).collect();
        }
        if let Some((name, _)) = parts.iter().find(|(_, part)| *part == Part::Name) {
            term.name = name.span();
        }
        let set_all = |parts: &mut Parts<'_>, to| parts.iter_mut().for_each(|part| part.1 = to);
        match term.form {
            Form::Name => term.name = last_word(node.text(), node.end()),
            Form::Call if !term.name.is_empty() => {
                let callee = self.source[term.name.clone()].split(|&byte| byte == b'<').next();
                let callee = callee.map_or(&[][..], |it| it.strip_suffix(b"::").unwrap_or(it));
                term.name = last_word(callee, term.name.start + callee.len());
                if text::contains(callee, b"assert") {
                    let is_text = |part: &(Node<'_>, Part)| part.0.text().starts_with(b"\"");
                    let message = parts.iter_mut().skip(2).skip_while(|part| !is_text(part));
                    message.for_each(|part| part.1 = Part::Message);
                }
            }
            Form::Character if node.text().ends_with(b"\"") => term.form = Form::Text,
            Form::Group if term.role == Use::Condition => set_all(parts, CONDITION),
            Form::Binary | Form::Assign => {
                let token = node.children().filter(|child| !child.is_named()).last();
                term.name = token.map_or(term.name.clone(), Node::span);
                let is_known = |it: &&str| OPERATORS.contains(it) || ASSIGNMENTS.contains(it);
                term.operator = token.map(Node::kind).filter(is_known).unwrap_or_default();
                let is_test = term.role == Use::Condition || matches!(term.operator, "&&" | "||");
                if term.form == Form::Binary && (term.operator.is_empty() || parts.len() != 2) {
                    term.form = Form::Other;
                } else if is_logical(term.operator) && is_test {
                    set_all(parts, CONDITION);
                }
            }
            Form::Prefix => {
                let opens = |operator: &&str| node.text().starts_with(operator.as_bytes());
                term.operator =
                    ["!", "-", "+", "~", "*", "&"].into_iter().find(opens).unwrap_or("");
                let has_only_leaves = parts.iter().all(|part| part.0.named().next().is_none());
                match (term.operator, node.text().get(1)) {
                    ("", _) => term.form = Form::Other,
                    ("!", _) if term.role == Use::Condition || !self.grammar.negates_bits => {
                        term.form = Form::Not;
                        set_all(parts, CONDITION);
                    }
                    ("-", Some(b'0'..=b'9')) if has_only_leaves => {
                        term.form = Form::Number;
                        parts.clear();
                    }
                    ("&", _) => set_all(parts, TARGET),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

/// A call's receiver, name or arguments, from one of its children.
fn parts_of_call((node, part): (Node<'_>, Part)) -> Parts<'_> {
    const ARGUMENT: Part = Part::Used(Use::Argument);
    let node = node.child(0).filter(|_| node.kind() == "generic_function").unwrap_or(node);
    match (part, node.construct()) {
        (Part::Callee, Construct::Term(Form::Member)) => node.parts().collect(),
        (Part::Callee, Construct::Term(Form::Name)) => vec![(node, Part::Name)],
        (Part::Callee, _) => vec![(node, RECEIVER)],
        (Part::Arguments, Construct::Term(_)) => vec![(node, ARGUMENT)],
        (Part::Arguments, _) => node.named().map(|argument| (argument, ARGUMENT)).collect(),
        _ => vec![(node, part)],
    }
}

/// The span of the last word of `text`, which ends at `end`.
fn last_word(text: &[u8], end: usize) -> Range<usize> {
    end - text.iter().rev().take_while(|&&byte| text::is_word_byte(byte)).count()..end
}
