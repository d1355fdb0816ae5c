//! Turning an operator's guesses into edits, with the priors that the model gives them.

use std::ops::Range;

use crate::edit::{Change, Edit, Tags};
use crate::model::{Features, Model};
use crate::site::{Phrase, Site, TermRef};
use crate::syntax::Set;

/// The most edits that one operator proposes at one statement.
const MAX_EDITS: usize = 300;

/// Declares an operator whose guesses come from the [rules](super::rules) of its name, and from any
/// `fn(&Site, &mut Proposals)`s.
macro_rules! operator {
    ($(#[$doc:meta])* $operator:ident($name:literal $(, $guess:ident)*)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $operator;

        impl super::Operator for $operator {
            fn name(&self) -> &str {
                $name
            }

            fn propose(&self, program: &super::Program, id: super::StatementId) -> Vec<super::Edit> {
                self.propose_for(program, id, super::Failure::NONE)
            }

            fn propose_for(
                &self,
                program: &super::Program,
                id: super::StatementId,
                failure: &super::Failure,
            ) -> Vec<super::Edit> {
                let site = crate::site::Site::new(program, id).knowing(failure);
                site.edits_once($name, || {
                    let mut proposals = super::proposals::Proposals::new(&site, $name);
                    super::rules::apply(&site, $name, &mut proposals);
                    $($guess(&site, &mut proposals);)*
                    proposals.into_edits()
                })
            }
        }
    };
}
pub(super) use operator;

/// One operator's guesses at one site.
pub(super) struct Proposals<'s> {
    site: &'s Site<'s>,
    operator: &'static str,
    guesses: Vec<Guess<'s>>,
    /// The tags of the guesses that are added from now on.
    pub tags: Tags,
}

struct Guess<'s> {
    features: Features,
    tags: Tags,
    /// It is called only if the guess is among the best.
    make: Box<dyn FnOnce() -> Vec<Change> + 's>,
}

impl<'s> Proposals<'s> {
    pub fn new(site: &'s Site<'s>, operator: &'static str) -> Self {
        Self { site, operator, guesses: Vec::new(), tags: Tags::default() }
    }

    /// A guess with no changes is dropped.
    pub fn add(&mut self, features: Features, changes: impl IntoIterator<Item = Change>) {
        let changes = Vec::from_iter(changes);
        if !changes.is_empty() {
            self.add_later(features, || changes);
        }
    }

    /// Likewise for changes that take time to make.
    pub fn add_later<C: IntoIterator<Item = Change>>(
        &mut self,
        features: Features,
        make: impl FnOnce() -> C + 's,
    ) {
        let make = Box::new(|| make().into_iter().collect());
        self.guesses.push(Guess { features, tags: self.tags, make });
    }

    /// Puts a text in place of a part of a term.
    pub fn rewrite(
        &mut self,
        features: Features,
        term: TermRef<'_>,
        part: Range<usize>,
        text: String,
    ) {
        let site = self.site;
        if site.may_write_in(term, &text) {
            self.add_later(with_term(features, term), move || site.rewrite(&part, &text));
        }
    }

    /// Puts a phrase in a term's place.
    pub fn replace(&mut self, features: Features, term: TermRef<'_>, phrase: &Phrase) {
        self.rewrite(features, term, term.span.clone(), self.site.text_for(phrase, term));
    }

    /// The edits, best first.
    pub fn into_edits(self) -> Vec<Edit> {
        let Self { site, operator, guesses, .. } = self;
        if guesses.is_empty() {
            return Vec::new();
        }
        let table = site.program.model.table(site.language.name);
        let shared = site.features().with("rivals", guesses.len());
        let base = table.score(operator, &shared);
        let mut guesses =
            Vec::from_iter(guesses.into_iter().map(|it| (table.score(operator, &it.features), it)));
        guesses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = Set::default();
        let edits = guesses.into_iter().filter_map(|(score, Guess { features, tags, make })| {
            let edit = Edit::new(site.program, operator, 1.0, make())
                .ok()
                .filter(|it| seen.insert(it.id()))?;
            let of_text = site.text_features(&edit);
            let prior = Model::prior(base + score + table.score(operator, &of_text));
            let kept =
                site.program.model.keeps_features.then(|| shared.and(&features).and(&of_text));
            Some(edit.with_tags(tags).weighed(prior, &kept.unwrap_or_default()))
        });
        let mut edits = Vec::from_iter(edits.take(MAX_EDITS));
        edits.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
        edits
    }
}

fn with_term(features: Features, term: TermRef<'_>) -> Features {
    let features = features.with("form", term.form).with("use", term.role);
    if term.is_message { features.with("in a message", true) } else { features }
}
