//! What C files know of each other: macros, and the names that headers declare.

use std::path::Path;
use std::sync::Arc;

use super::dialect::Dialect;
use super::macros::{self, Macros};
use super::names::member_need;
use super::preprocess::{Directive, Preprocessed, preprocess};
use crate::language::Language;
use crate::language::parse::read_need;
use crate::syntax::{Map, Need, Set, SourceFile};

#[derive(Default)]
pub struct Project<'s> {
    pub macros: Macros<'s>,
    /// For each file, the files of the project that it includes, and whether it always does.
    includes: Vec<Vec<(usize, bool)>>,
    /// For each header, what it offers to the files that always include it.
    pub exports: Vec<Arc<Set<Need>>>,
}

impl<'s> Project<'s> {
    pub fn new(files: &[&'s SourceFile], dialect: &Dialect) -> Self {
        let mut by_name: Map<_, Vec<usize>> = Map::default();
        for (index, file) in files.iter().enumerate() {
            by_name.entry(file.path.file_name()).or_default().push(index);
        }
        let mut project = Self::default();
        for file in files {
            let preprocessed = preprocess(&file.bytes, dialect).unwrap_or_default();
            let definitions = preprocessed.directives.iter().filter(|it| it.is("define"));
            definitions.for_each(|directive| macros::define(&mut project.macros, directive));
            let resolve = |directive: &Directive<'_>| {
                let name = included(directive)?;
                let candidates = by_name.get(&Path::new(&name).file_name())?.iter().copied();
                let matching = candidates
                    .filter(|&index| name.contains("..") || files[index].path.ends_with(&name));
                let best =
                    matching.max_by_key(|&index| files[index].path.parent() == file.path.parent());
                Some((best?, directive.region == 0))
            };
            project.includes.push(preprocessed.directives.iter().filter_map(resolve).collect());
            let is_header = dialect.language.is_header(&file.path);
            let exported = is_header.then(|| exports(&preprocessed, dialect));
            project.exports.push(Arc::new(exported.unwrap_or_default()));
        }
        project
    }

    /// The files that one includes, directly or not.
    pub fn included_by(&self, file: usize, only_always: bool) -> Vec<usize> {
        let mut seen = Set::from_iter([file]);
        let (mut pending, mut found) = (self.includes[file].clone(), Vec::new());
        while let Some((other, is_always)) = pending.pop() {
            if (is_always || !only_always) && seen.insert(other) {
                found.push(other);
                pending.extend(&self.includes[other]);
            }
        }
        found
    }
}

fn included(directive: &Directive<'_>) -> Option<String> {
    directive.operand_of("include")?;
    let name: Vec<u8> = directive.words[1..].iter().flat_map(|word| word.text).copied().collect();
    Some(String::from_utf8_lossy(&name).trim_matches(['"', '<', '>']).to_owned())
}

fn exports(header: &Preprocessed<'_>, dialect: &Dialect) -> Set<Need> {
    let words = (dialect.outer_names)(&header.tokens).into_iter().filter(|token| token.region == 0);
    let macros = header.directives.iter().filter(|directive| directive.region == 0);
    let macros = macros.filter_map(|directive| directive.operand_of("define")).map(read_need);
    words.flat_map(|token| [read_need(token.text), member_need(token.text)]).chain(macros).collect()
}
