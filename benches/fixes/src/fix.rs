//! One exported fix: where it is, and whether an edit makes it.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use apr_mutate::{
    Change, Clues, Edit, Model, Operator, Program, SourceFile, StatementId, language_of, operators,
};
use diffy::{DiffOptions, HunkRange, Line};
use rayon::prelude::*;

use crate::tokens::{canonical, word_sum, word_sum_of};

pub struct Fix {
    pub name: String,
    pub language: &'static str,
    /// The files that it changes, as they were.
    pub program: Program,
    /// Whether it adds to the tests.
    pub is_tested: bool,
    /// The operators, knowing those lines and, if it was replayed, how they failed.
    pub operators: Vec<Box<dyn Operator>>,
    /// Its changed lines, for a person to read.
    pub diff: String,
    pub whole: Goal,
    /// Each of its hunks alone.
    pub hunks: Vec<Goal>,
}

/// A change of the code.
#[derive(Default)]
pub struct Goal {
    /// The statements that it changes, and those beside its new lines.
    pub places: Vec<StatementId>,
    /// The tokens of each file that it changes.
    wanted: Vec<(PathBuf, Vec<String>)>,
    word_sum: u64,
    /// If it only adds an `if` that ends in a jump, the tokens of that one's first line.
    guard: Option<Vec<String>>,
}

impl Fix {
    /// `None` if it changes no code.
    pub fn read(folder: &Path, model: Option<&Arc<Model>>) -> io::Result<Option<Self>> {
        let (before, after) = (folder.join("before"), folder.join("after"));
        let read = |root: &Path, path: &Path| fs::read(root.join(path));
        let paths = files_under(&before, Path::new(""))?;
        let Some(language) = paths.first().and_then(|it| language_of(it)) else { return Ok(None) };
        let file = |path: &PathBuf| Ok(SourceFile::new(path, read(&before, path)?));
        let files = paths.iter().map(file).collect::<io::Result<_>>()?;
        let program = Program::parse(files).map_err(io::Error::other)?;
        let text =
            |name| io::Result::Ok(String::from_utf8_lossy(&read(folder, name)?).into_owned());
        let (tests, failure) = (text("tests.txt".as_ref())?, Path::new("failure.txt"));
        let failure = if folder.join(failure).exists() { text(failure)? } else { String::new() };
        let clues = Clues::new(&program, &["test"], &failure).with_test_code(&tests);
        let mut fix = Self {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into(),
            language: language.name(),
            program,
            is_tested: !tests.is_empty(),
            operators: clues.inform(operators::all()),
            diff: String::new(),
            whole: Goal::default(),
            hunks: Vec::new(),
        };
        model.into_iter().for_each(|model| fix.program.set_model(model.clone()));
        for path in paths {
            fix.add(&path, &read(&before, &path)?, &read(&after, &path)?);
        }
        fix.whole.places.sort();
        fix.whole.places.dedup();
        Ok(Some(fix).filter(|it| !it.whole.wanted.is_empty()))
    }

    fn add(&mut self, path: &Path, old: &[u8], new: &[u8]) {
        let before = self.tokens(old);
        let Some(whole) = self.goal(path, &before, new) else { return };
        self.whole.word_sum = self.whole.word_sum.wrapping_add(whole.word_sum);
        self.whole.wanted.extend(whole.wanted);
        let bytes = |text: &[u8], lines: HunkRange| {
            let offset =
                |line| text.split_inclusive(|&it| it == b'\n').take(line).map(<[u8]>::len).sum();
            let first = lines.start() - usize::from(!lines.is_empty());
            offset(first)..offset(first + lines.len())
        };
        for hunk in DiffOptions::new().set_context_len(0).create_patch_bytes(old, new).hunks() {
            let (from, to) = (bytes(old, hunk.old_range()), bytes(new, hunk.new_range()));
            let places =
                self.places(path, old, &from, hunk.new_range().len() > hunk.old_range().len());
            self.whole.places.extend(&places);
            let alone = self.goal(
                path,
                &before,
                &[&old[..from.start], &new[to.clone()], &old[from.end..]].concat(),
            );
            let guard = self.guard(&new[to]).filter(|_| from.is_empty());
            self.hunks.extend(alone.map(|goal| Goal { places, guard, ..goal }));
            self.diff += "@@\n";
            for line in hunk.lines() {
                let (Line::Context(text) | Line::Delete(text) | Line::Insert(text)) = line;
                let sign = if matches!(line, Line::Insert(_)) { '+' } else { '-' };
                self.diff += &format!("{sign}{}", String::from_utf8_lossy(text));
            }
        }
    }

    fn goal(&self, path: &Path, before: &[String], new: &[u8]) -> Option<Goal> {
        let after = Some(self.tokens(new)).filter(|after| after != before)?;
        let sum = |tokens: &[String]| word_sum(tokens.iter().map(String::as_str));
        let word_sum = sum(&after).wrapping_sub(sum(before));
        Some(Goal { wanted: vec![(path.into(), after)], word_sum, ..Goal::default() })
    }

    fn places(
        &self,
        path: &Path,
        source: &[u8],
        lines: &Range<usize>,
        adds_lines: bool,
    ) -> Vec<StatementId> {
        let program = &self.program;
        let is_in_file = |id: &StatementId| program.location(*id).path == path;
        let (all, span) =
            (Vec::from_iter(program.statements().filter(is_in_file)), |id: &_| program.span(*id));
        let mut places = Vec::from_iter(
            all.iter().rfind(|it| span(it).contains(&lines.start) && !lines.is_empty()),
        );
        places.extend(all.iter().filter(|it| lines.contains(&span(it).start)));
        if adds_lines {
            let code_end = source[..lines.start].trim_ascii_end().len();
            places.extend(all.iter().filter(|it| span(it).end == code_end));
            places.extend(all.iter().rfind(|it| span(it).start < lines.start));
            places.extend(all.iter().find(|it| span(it).start >= lines.end));
        }
        let overlaps = |id: &StatementId| span(id).start < lines.end && lines.start < span(id).end;
        let definitions = program.definitions().filter(is_in_file).filter(overlaps);
        BTreeSet::from_iter(places.into_iter().copied().chain(definitions)).into_iter().collect()
    }

    /// Whether the edit alone gives the code that the goal wants.
    pub fn reaches(&self, goal: &Goal, edit: &Edit) -> bool {
        let sums = edit.changes().map(|change| self.word_sum_of(change));
        let sum = sums.reduce(|a, b| Some(a?.wrapping_add(b?))).flatten();
        let is_wanted = |(file, (path, tokens)): (&SourceFile, &(PathBuf, Vec<String>))| {
            file.path == *path && self.tokens(&file.bytes) == *tokens
        };
        sum.is_none_or(|sum| sum == goal.word_sum)
            && self.program.apply(&edit.clone().into()).is_ok_and(|files| {
                files.len() == goal.wanted.len() && files.iter().zip(&goal.wanted).all(is_wanted)
            })
    }

    /// Whether the edit leaves under the same test as the goal does, in whatever way.
    pub fn tests_alike(&self, goal: &Goal, edit: &Edit) -> bool {
        goal.guard.is_some()
            && edit.operator() == "leave"
            && matches!(edit.changes().next(), Some(Change::InsertBefore(_, code)) if self.guard(code.as_bytes()) == goal.guard)
    }

    fn guard(&self, code: &[u8]) -> Option<Vec<String>> {
        const JUMPS: [&str; 6] = ["return", "continue", "break", "raise", "throw", "goto"];
        let lines = code.split(|&it| it == b'\n').map(|line| self.tokens(line.trim_ascii()));
        let mut lines = lines.filter(|tokens| !tokens.is_empty());
        let mut head = lines.next()?;
        head.retain(|token| !matches!(token.trim(), "" | "{"));
        let leaves = lines.flatten().any(|token| JUMPS.contains(&&*token));
        (leaves && head.first()? == "if").then_some(head)
    }

    /// What a change adds to the sum of its file's words, if that is easy to tell.
    fn word_sum_of(&self, change: &Change) -> Option<u64> {
        let old = self.program.text(change.statement());
        let sum = |code: &[u8]| word_sum_of(code, self.language == "Python");
        Some(match change {
            Change::InsertBefore(_, code) | Change::InsertAfter(_, code) => sum(code.as_bytes()),
            Change::Replace(_, code) => sum(code.as_bytes()).wrapping_sub(sum(old)),
            Change::Delete(_) => sum(old).wrapping_neg(),
            Change::Rewrite(_, part, new) => {
                let end = old[part.end..].iter().position(|&it| it == b'\n');
                let old = &old[..end.map_or(old.len(), |end| part.end + end)];
                sum(&[&old[..part.start], new, &old[part.end..]].concat()).wrapping_sub(sum(old))
            }
            _ => return None,
        })
    }

    fn tokens(&self, source: &[u8]) -> Vec<String> {
        canonical(&String::from_utf8_lossy(source), self.language == "Python")
    }
}

/// In order, and relative to `root`.
fn files_under(root: &Path, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join(folder))? {
        let path = folder.join(entry?.file_name());
        files.extend(if root.join(&path).is_dir() {
            files_under(root, &path)?
        } else {
            vec![path]
        });
    }
    files.sort();
    Ok(files)
}

/// The results of `work` for each fix in a folder, in order of name. It uses every core.
/// With no `model`, edits have the priors of the one that the crate ships.
pub fn for_each<T: Send>(
    part: &Path,
    model: Option<&Arc<Model>>,
    work: impl Fn(&Fix) -> T + Sync,
) -> io::Result<Vec<T>> {
    let mut folders =
        fs::read_dir(part)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
    folders.sort();
    let one = |folder: &PathBuf| Ok(Fix::read(folder, model)?.as_ref().map(&work));
    let results: io::Result<Vec<_>> = folders.par_iter().map(one).collect();
    Ok(results?.into_iter().flatten().collect())
}
