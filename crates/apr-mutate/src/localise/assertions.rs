//! Telling code that judges a result from code that computes one.

use crate::edit::Edit;
use crate::program::{Position, Program};
use crate::site::{Phrase, Returns, Site};
use crate::syntax::{StatementId, name_words, text};

/// A function is an assertion helper if one statement in this many is an assertion.
const ASSERTIONS_ONE_IN: usize = 3;

impl Program {
    /// Whether a statement is in a function that is named as an assertion or consists largely of
    /// them, or sets a constant that such a function in its file uses.
    pub fn is_in_assertion(&self, id: StatementId) -> bool {
        if let Some(function) = self.function(id) {
            let body = self.function_body(id);
            let assertions = body.iter().filter(|at| is_assertion(self.text(**at))).count();
            let is_named =
                name_words(function.name).iter().any(|it| it == "assert" || it == "expect");
            return is_named || assertions * ASSERTIONS_ONE_IN >= body.len();
        }
        let names = self.names_set_by(id);
        let is_check = |word: &String| text::is_one_of(word.as_bytes(), "assert expect check test");
        if self.is_macro_body(id)
            && names.iter().flat_map(|it| name_words(it)).any(|it| is_check(&it))
        {
            return true;
        }
        let is_user = |at| names.iter().any(|name| text::mentions(self.text(at), name));
        let mut all = self.statements_of(self.file(id)).into_iter().flat_map(|file| file.ids());
        all.any(|at| self.function(at).is_some() && is_user(at) && self.is_in_assertion(at))
    }

    /// The words before a statement's `=` or, with none, before its first parenthesis. For a
    /// [definition](Self::definitions), its name.
    pub fn names_set_by(&self, id: StatementId) -> Vec<String> {
        if self.is_definition(id) {
            return vec![self.defined_name(id).into()];
        }
        let head = self.text(id).split(|byte| b"=(\n".contains(byte)).next().unwrap_or_default();
        text::words(head).map(|word| String::from_utf8_lossy(word).into_owned()).collect()
    }

    /// Edits that each make a statement's function return at once, with a plain value of its type.
    /// If the tests pass with one, they do not check what the function does.
    pub fn bypasses(&self, id: StatementId) -> Vec<Edit> {
        // A function may open with the definition of an inner one.
        let first = self.function_body(id).into_iter().min_by_key(|at| self.statement(*at).scope);
        let site = Site::new(self, first.unwrap_or(id));
        let values = match site.returns() {
            None => Vec::new(),
            Some(Returns::Nothing) => vec![String::new()],
            Some(Returns::Value(ty)) if ty.is_known() => site.defaults(&ty),
            Some(_) => [site.facts.null, site.facts.truth_values[0], "0"].map(String::from).into(),
        };
        let bypass = |value: String| {
            // A compiler may refuse code that can never run, but not if it follows an `if`.
            let exit = site.simple(format!("return {value}").trim_end());
            let change = site.put_if(Position::Before, &Phrase::parse("1 == 1"), &exit);
            Edit::new(self, "bypass", 1.0, change).ok()
        };
        values.into_iter().filter_map(bypass).collect()
    }
}

/// Whether a statement is an `assert`, calls something of that name, or throws an assertion's error.
pub(super) fn is_assertion(statement: &[u8]) -> bool {
    let line = statement.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let head = line.split(|byte| b"(=".contains(byte)).next().unwrap_or_default();
    let is_call = line.get(head.len()) == Some(&b'(');
    let mut words = text::words(head).map(|word| String::from_utf8_lossy(word).to_lowercase());
    text::words(head).next() == Some(b"assert")
        || is_call && words.any(|word| word.contains("assert"))
}
