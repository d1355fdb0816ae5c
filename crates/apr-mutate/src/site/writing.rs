//! Writing statements and changes at a site, in the style of its file.

use std::ops::Range;

use super::{Form, Phrase, Site, TermRef};
use crate::edit::Change;
use crate::language::Language;
use crate::program::Position;
use crate::syntax::{BlockForm, Code, Shape, Sort, UNREADABLE, text};

impl Site<'_> {
    /// A string literal, between the quotes that the code nearby has.
    pub(crate) fn string(&self, inside: &str) -> Phrase {
        let has = |quote| text::characters(inside).any(|it| it == quote);
        let fits =
            !has("'") && (self.prefers_apostrophes() || has("\"") && !self.facts.has_static_types);
        Phrase::atom(if fits {
            format!("'{inside}'")
        } else {
            format!("\"{}\"", inside.replace("\\\"", "\"").replace('"', "\\\""))
        })
    }

    /// Likewise if the file has a habit, and else between double quotes.
    pub(crate) fn usual_string(&self, inside: &str) -> Phrase {
        match self.file.outline.habits.quote {
            Some(_) => self.string(inside),
            None => Phrase::atom(format!("\"{inside}\"")),
        }
    }

    /// Whether the file's strings, or else the first one nearby, are written between apostrophes.
    fn prefers_apostrophes(&self) -> bool {
        if let Some(quote) = self.file.outline.habits.quote {
            return quote == '\'';
        }
        let texts = self.nearby_terms().filter(|term| term.ty.sort == Sort::Text);
        let mut ends = texts.filter_map(|term| term.text().chars().next_back());
        !self.facts.has_static_types && ends.find(|last| matches!(last, '"' | '\'')) == Some('\'')
    }

    /// The change that puts an expression in place of one of the statement's terms, with the
    /// parentheses that it needs there. `None` if it is the same text, or the term lies elsewhere.
    ///
    /// The expression is one line, with a space on each side of its binary operators. It is not checked.
    pub fn replace(&self, term: TermRef<'_>, expression: &str) -> Option<Change> {
        self.replace_with(term, &Phrase::parse(expression))
    }

    pub(super) fn replace_with(&self, term: TermRef<'_>, phrase: &Phrase) -> Option<Change> {
        self.terms().find(|own| std::ptr::eq(&**own, &*term))?;
        self.rewrite(&term.span, &self.text_for(phrase, term))
    }

    /// The change that puts a text in place of a part of the statement. Where no switch could
    /// enclose that part, it replaces the whole statement, which can have one.
    pub(crate) fn rewrite(&self, span: &Range<usize>, text: &str) -> Option<Change> {
        let is_same = self.slice(span.clone()) == text;
        if is_same || span.start < self.start() || text.contains(UNREADABLE) {
            return None;
        }
        let part = span.start - self.start()..span.end - self.start();
        let block = &self.file.outline.blocks[self.statement.block];
        if !self.is_switchable(span)
            && self.admits_code()
            && !matches!(block.form, BlockForm::Braceless(_))
            && let Some(code) = self.program.code(self.id)
        {
            return Some(Change::Replace(self.id, code.rewritten([(part, text.as_bytes())])));
        }
        Some(Change::Rewrite(self.id, part, text.as_bytes().into()))
    }

    /// Whether a text may stand in a term. A field of a string can hold no quote and no backslash.
    pub(crate) fn may_write_in(&self, term: TermRef<'_>, text: &str) -> bool {
        !text.contains(['"', '\'', '\\', '{', '\n'])
            || term.ancestors().all(|it| it.form != Form::Text)
    }

    /// Whether a part of the statement can change with no build of its own.
    pub(crate) fn is_switchable(&self, span: &Range<usize>) -> bool {
        let mut wholes = self.statement.expressions.iter().map(|expression| &expression.span);
        !self.language.has_switches()
            || wholes.any(|whole| whole.start <= span.start && span.end <= whole.end)
    }

    /// One statement with no body, no loop and no string of several lines. It gains its terminator.
    pub(crate) fn simple(&self, text: &str) -> Code {
        let is_omitted = self.file.outline.habits.omits_terminators;
        let text = format!("{text}{}", if is_omitted { "" } else { self.facts.terminator });
        Code::plain(self.language.name, text, Shape { simple: true, ..Shape::BLOCK })
    }

    /// The change that puts some code at the site, under an `if`.
    pub(crate) fn put_if(&self, at: Position, test: &Phrase, body: &Code) -> Option<Change> {
        let head = self.facts.if_head.replace('$', &test.text);
        let text = self.block(&head, body);
        let code = match body.is_plain() {
            _ if head.contains(UNREADABLE) => return None,
            true => Code::plain(self.language.name, text, Shape::BLOCK),
            false => Code::parse(self.language, text).ok()?,
        };
        Some(Change::put(code, at, self.id))
    }

    /// The text of some code in a block, under a head such as `if (a)`.
    pub(crate) fn block(&self, head: &str, body: &Code) -> Vec<u8> {
        let (indent, [mut open, close]) = (&self.file_terms.indent, self.facts.block);
        if self.facts.may_break_before_block && self.file_terms.braces_have_own_lines {
            open = "\n{";
        }
        let head = format!("{head}{open}\n{indent}");
        let inner = body.render(indent.as_bytes(), b"\n", None);
        [head.as_bytes(), &inner, body.terminator(false), close.as_bytes()].concat()
    }

    pub(crate) fn cut(&self, span: Range<usize>, shape: Shape) -> Code {
        Code::cut(self.language.name, &self.file.source.bytes, self.file.outline, span, shape)
    }

    /// The statement as code, if it may move or go under a new `if`. Without a compiler to object,
    /// even a statement that must not be deleted may move, such as a generator's last `yield`.
    pub(crate) fn movable_code(&self) -> Option<Code> {
        let may_move = self.is_optional() || !self.facts.has_static_types && self.admits_code();
        self.program.code(self.id).filter(|_| may_move)
    }

    /// Whether some code has the same text as the statement.
    pub(crate) fn repeats(&self, code: &Code) -> bool {
        self.program.code(self.id).is_some_and(|own| own.hash() == code.hash())
    }
}
