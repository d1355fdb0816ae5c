//! What a language that extends C may do in its own way, and how any such language is parsed.

use super::macros::Macros;
use super::names::Walk;
use super::preprocess::{Preprocessed, preprocess};
use super::project::Project;
use super::tokens::{Lexer, Token, TokenKind, has, is_balanced};
use crate::language::Language;
use crate::language::definition::{Definition, Parsed};
use crate::language::parse::{End, Node};
use crate::syntax::{Code, Kind, Outline, PackedTerms, Role, Shape, SourceFile};

pub struct Dialect {
    pub language: &'static Definition,
    pub lex: Lexer,
    /// The conditions of an `#if` that hold in every build, and those that hold in none.
    pub always_true: &'static str,
    pub never_true: &'static str,
    /// Parses a file, given the project's macros.
    pub parse: fn(&[u8], &Macros<'_>) -> Parsed,
    /// Reads only what a header declares.
    pub read_declarations: for<'t> fn(&'t [u8], &'t Preprocessed<'t>) -> PackedTerms,
    /// The names in a file that any code after them may use.
    pub outer_names: for<'t> fn(&'t [Token<'t>]) -> Vec<Token<'t>>,
    /// Walks a statement, if it is of a kind that C does not have.
    pub own_statement: for<'t> fn(&mut Walk<'t>, Node<'t>) -> Option<End>,
    pub declaration: for<'t> fn(&mut Walk<'t>, Node<'t>),
    /// With no role, an expression gets no switch.
    pub expression: for<'t> fn(&mut Walk<'t>, Node<'t>, Option<Role>),
}

impl Dialect {
    /// See [`Definition::parse`].
    pub fn parse_project(&self, files: &[&SourceFile], context: &[&SourceFile]) -> Vec<Parsed> {
        let headers = context.iter().filter(|file| self.language.is_header(&file.path));
        let project = Project::new(&Vec::from_iter(files.iter().chain(headers).copied()), self);
        let edited = files.iter().enumerate().map(|(index, file)| {
            let (mut outline, terms) = (self.parse)(&file.bytes, &project.macros)?;
            let headers = project.included_by(index, true).into_iter();
            outline.names.imported =
                headers.map(|header| project.exports[header].clone()).collect();
            let included =
                project.included_by(index, false).into_iter().filter_map(|it| files.get(it));
            outline.includes = included.map(|other| other.path_hash()).collect();
            Ok((outline, terms))
        });
        let declarations = context.iter().map(|file| {
            let source = if self.language.is_header(&file.path) { &file.bytes[..] } else { b"" };
            Ok((Outline::default(), (self.read_declarations)(source, &preprocess(source, self)?)))
        });
        edited.chain(declarations).collect()
    }

    /// See [`Definition::parse_code`].
    pub fn parse_code(&self, code: &[u8]) -> Option<Code> {
        let source = [b"void f() {\n", code, b"\n}\n"].concat();
        let [_, _, _, _, _, inner @ .., _] = &(self.lex)(&source)[..] else { return None };
        let span = inner.first()?.start..inner.last().filter(|last| last.is_one_of("; }"))?.end();
        let (mut outline, _) = (self.parse)(&source, &Macros::default()).ok()?;
        if outline.flawed
            || !is_balanced(inner)
            || inner.iter().any(|it| it.kind == TokenKind::Directive)
        {
            return None;
        }
        outline.finish(b"", &source);
        let simple = matches!(&outline.statements[..], [only] if only.span == span && only.kind != Kind::Compound);
        // A declaration inside braces of the code's own is not seen from outside it.
        let declares = outline.statements.iter().any(|statement| {
            let before = inner.partition_point(|token| token.start < statement.span.start);
            statement.kind == Kind::Declaration && is_balanced(&inner[..before])
        });
        let is_label =
            |it: &[Token<'_>]| it[0].is_one_of("; { }") && !it[1].is("default") && it[2].is(":");
        let has_label = inner.get(1).is_some_and(|second| second.is(":"))
            || inner.windows(3).any(is_label)
            || has(inner, "case default") && !has(inner, "switch");
        let self_contained = !declares && !has_label && !has(inner, "static typedef");
        let shape = Shape { simple, self_contained, ..Shape::default() };
        Some(Code::cut(self.language.name, &source, &outline, span, shape))
    }
}
