//! The model of source text that every language fills in. It knows no language.

pub(crate) mod changes;
pub(crate) mod code;
pub(crate) mod declaration;
pub(crate) mod hash;
pub(crate) mod names;
pub(crate) mod outline;
pub(crate) mod packed_terms;
pub(crate) mod parsed_file;
pub(crate) mod source;
pub(crate) mod splice;
pub(crate) mod term_cache;
pub(crate) mod term_ref;
pub(crate) mod terms;
pub(crate) mod text;
pub(crate) mod token_counts;
pub(crate) mod types;
pub(crate) mod words;

pub(crate) use changes::{FileChanges, StatementChanges, last_of_emptied_blocks};
pub(crate) use code::{Code, Shape};
pub(crate) use declaration::{ALIAS, Declaration, Parameter, Receiver};
pub(crate) use hash::{Digest, Map, Set};
pub(crate) use names::{Grants, Names, Need, UNUSABLE};
pub(crate) use outline::{
    Binary, Block, BlockForm, Counter, Defined, Draftable, Expression, Function, Habits, Kind,
    MAX_DONOR_BYTES, Operand, Outline, Role, Row, Scope, Side, Statement, Users,
};
pub(crate) use packed_terms::PackedTerms;
pub(crate) use parsed_file::{ParsedFile, StatementId};
pub(crate) use source::{MAX_FILE_BYTES, MAX_NESTING, SkipReason, Skipped, SourceFile, tidy};
pub(crate) use splice::{Mark, Order, Splice, Splices};
pub(crate) use term_cache::TermCache;
pub(crate) use term_ref::TermRef;
pub(crate) use terms::{
    FileTerms, Form, MAX_TERM_BYTES, OPERATORS, Term, UNREADABLE, Use, Variable, is_comparison,
    is_logical, opposite, readable,
};
pub(crate) use text::LineCounter;
pub(crate) use token_counts::TokenCounts;
pub(crate) use types::{Sort, Type, base_name};
pub(crate) use words::{name_likeness, name_words};
