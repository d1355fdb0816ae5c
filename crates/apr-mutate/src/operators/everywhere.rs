//! Making the same edit at all like places.

use std::ops::Range;

use super::Operator;
use super::pattern::Pattern;
use super::proposals::Proposals;
use crate::edit::{Change, Edit};
use crate::model::Features;
use crate::program::Program;
use crate::site::{Failure, Form, Site, TermRef, Use};
use crate::syntax::{Map, StatementId, text};

/// Code with more like places than this is taken for a table, not for a mistake that was copied.
const MAX_PLACES: usize = 6;
/// How many of a statement's likeliest edits are looked for at the others.
const MAX_EDITS: usize = 100;

/// Makes an edit of other operators at all like places: the statements of a function, a class or a
/// file that differ only in their variables and numbers, or all uses of an expression in a function.
pub struct Everywhere(Vec<Box<dyn Operator>>);

impl Everywhere {
    /// Repeats the edits of these operators that change one statement.
    pub fn new(operators: Vec<Box<dyn Operator>>) -> Self {
        Self(operators)
    }

    fn best_edits(&self, site: &Site<'_>, id: StatementId, count: usize) -> Vec<Edit> {
        let mut edits = Vec::from_iter(
            self.0.iter().flat_map(|it| it.propose_for(site.program, id, site.failure)),
        );
        edits.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
        let edits = edits.into_iter();
        edits.filter(|edit| edit.statements().count() == 1).take(count).collect()
    }
}

impl std::fmt::Debug for Everywhere {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Everywhere({:?})", Vec::from_iter(self.0.iter().map(|it| it.name())))
    }
}

impl Operator for Everywhere {
    fn name(&self) -> &str {
        "everywhere"
    }

    fn propose(&self, program: &Program, id: StatementId) -> Vec<Edit> {
        self.propose_for(program, id, Failure::NONE)
    }

    fn propose_for(&self, program: &Program, id: StatementId, failure: &Failure) -> Vec<Edit> {
        let site = Site::new(program, id).knowing(failure);
        let (groups, repeated) = (like_statements(&site), repeated_terms(&site));
        if groups.is_empty() && repeated.is_empty() {
            return Vec::new();
        }
        let own = self.best_edits(&site, id, MAX_EDITS);
        let mut theirs: Map<usize, Map<u64, Edit>> = Map::default();
        for &other in groups.iter().flat_map(|(_, others)| others) {
            theirs.entry(other).or_insert_with(|| {
                let there = Pattern::new(&site, other);
                let edits = self.best_edits(&site, site.file.id(other), 3 * MAX_EDITS);
                // Backwards, so that the likeliest edit with each key stays.
                edits.into_iter().rev().map(|edit| (there.key_of(&edit), edit)).collect()
            });
        }
        let (here, mut out) =
            (Pattern::new(&site, site.index), Proposals::new(&site, "everywhere"));
        for (rank, edit) in own.iter().enumerate() {
            out.tags = edit.tags();
            let key = here.key_of(edit);
            let features = |places: &'static str, count: usize| {
                let rarity = edit.prior().recip() as usize;
                Features::of("places", places)
                    .with("count", count)
                    .with("rank", rank)
                    .with("rarity", rarity)
            };
            for (places, others) in &groups {
                let alike = others.iter().map(|other| theirs[other].get(&key));
                let all: Option<Vec<_>> = [Some(edit)].into_iter().chain(alike).collect();
                let changes = all.into_iter().flatten().flat_map(Edit::changes);
                out.add(features(places, others.len() + 1), changes.cloned());
            }
            let [Change::Rewrite(_, part, new)] = Vec::from_iter(edit.changes())[..] else {
                continue;
            };
            for changes in repeated.iter().filter_map(|uses| at_each_use(&site, uses, part, new)) {
                out.add(features("each use", changes.len()), changes);
            }
        }
        out.into_edits()
    }
}

/// Groups of the other statements like the site, each with a name: those in its function, under a
/// like head, in its class, and in its file.
fn like_statements(site: &Site<'_>) -> Vec<(&'static str, Vec<usize>)> {
    let (outline, index) = (site.file.outline, site.index);
    let all = 0..outline.statements.len();
    let find_skeletons = || all.clone().map(|it| Pattern::new(site, it).skeleton()).collect();
    let skeletons = site.file_terms.skeletons.get_or_init(find_skeletons);
    let alike =
        Vec::from_iter(all.filter(|&other| other != index && skeletons[other] == skeletons[index]));
    let scope = |at: usize| &outline.scopes[outline.statements[at].scope];
    let head = |at: usize| site.parent_of(at).map(|parent| skeletons[parent]);
    let tests: [(&str, &dyn Fn(usize) -> bool); 4] = [
        ("function", &|other| scope(other).function == scope(index).function),
        ("like head", &|other| head(other).is_some() && head(other) == head(index)),
        ("class", &|other| {
            scope(other).class.is_some() && scope(other).class == scope(index).class
        }),
        ("file", &|_| true),
    ];
    let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
    for (name, is_member) in tests {
        let others = Vec::from_iter(alike.iter().copied().filter(|&other| is_member(other)));
        if (1..MAX_PLACES).contains(&others.len())
            && groups.iter().all(|(_, known)| *known != others)
        {
            groups.push((name, others));
        }
    }
    groups
}

/// Each use of one expression, with its statement. The site's is first.
type Uses<'a> = Vec<(StatementId, TermRef<'a>)>;

/// The site's expressions that its function repeats. A bare name counts only within the statement.
fn repeated_terms<'a>(site: &'a Site<'_>) -> Vec<Uses<'a>> {
    let uses_of = |term: TermRef<'a>| {
        let statements = site.statements_within(40).filter(|(index, other)| {
            *index == site.index || term.form != Form::Name && other.scope == site.statement.scope
        });
        let terms = statements
            .flat_map(|(index, _)| site.terms_of(index).map(move |it| (site.file.id(index), it)));
        let mut uses = vec![(site.id, term)];
        uses.extend(terms.filter(|(_, it)| it.span != term.span && it.text() == term.text()));
        let is_changed =
            uses[1..].iter().any(|(_, it)| it.role == Use::Target || it.is_written_through());
        (!is_changed && (2..=MAX_PLACES).contains(&uses.len())).then_some(uses)
    };
    let is_worth_it = |it: &TermRef<'_>| (2..=60).contains(&it.span.len()) || it.is_local();
    site.replaceable_terms().filter(is_worth_it).filter_map(uses_of).collect()
}

/// A rewrite of the site, made at every use of an expression. `None` if the rewritten `part` is not
/// inside the expression, or the new text might mean something else at another use.
fn at_each_use(
    site: &Site<'_>,
    uses: &Uses<'_>,
    part: &Range<usize>,
    new: &[u8],
) -> Option<Vec<Change>> {
    let whole = &uses[0].1.span;
    let offset = (site.start() + part.start).checked_sub(whole.start)?;
    let is_operand =
        |(_, it): &(_, TermRef<'_>)| it.form == Form::Binary && it.is_part_of(Form::Binary);
    let needs_no_parentheses = new.iter().all(|&byte| text::is_word_byte(byte))
        || part.len() < whole.len() && !uses.iter().any(is_operand);
    let rewrite = |&(id, term): &(_, TermRef<'_>)| {
        let there = Site::new(site.program, id);
        let mut names = text::words(new).filter_map(|word| str::from_utf8(word).ok());
        let means_the_same =
            names.all(|name| site.local(name).is_none_or(|it| there.local(name) == Some(it)));
        let at = term.span.start + offset - there.start();
        (there.is_switchable(&term.span) && means_the_same)
            .then(|| Change::Rewrite(id, at..at + part.len(), new.into()))
    };
    (needs_no_parentheses && offset + part.len() <= whole.len())
        .then(|| uses.iter().map(rewrite).collect())?
}
