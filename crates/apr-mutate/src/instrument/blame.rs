//! Finding which switches or functions broke a build, from the compiler's errors.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::{Instrumented, State};
use crate::edit::EditId;
use crate::language::compile_error::{CompileError, ErrorKind, FileLine, without_colours};
use crate::runtime::{FIRST_VIRTUAL_LINE, FileSwitches, Place, Switch, Variant};
use crate::syntax::{Map, text, tidy};

/// What broke a build. The lists are sorted, and all are empty if the cause lies elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    /// The edits whose switches broke it. Build again without them.
    pub switches: Vec<EditId>,
    /// Those of `switches` that, judging by the error, would not compile alone either.
    pub invalid: Vec<EditId>,
    /// The compiler's message about each of `invalid`.
    pub messages: BTreeMap<EditId, String>,
    /// Code with an error that no switch explains. Leave it bare in the next build.
    pub bare: Vec<Bare>,
    /// Where a switch must spell a type, it first fails the build in order to learn it. These are
    /// the answers, by question. Build again, and [use them](Instrumented::use_types).
    pub types: BTreeMap<String, String>,
}

/// A function or a whole file that gets no tracepoints and no switches. A path converts to its whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bare {
    pub(super) path: PathBuf,
    /// The function's index in its file, and its first line.
    pub(super) function: Option<(usize, usize)>,
}

impl<P: Into<PathBuf>> From<P> for Bare {
    fn from(path: P) -> Self {
        Self { path: path.into(), function: None }
    }
}

impl fmt::Display for Bare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.function {
            Some((_, line)) => write!(f, "the function at {}:{line}", self.path.display()),
            None => self.path.display().fmt(f),
        }
    }
}

impl Instrumented {
    /// Finds what broke a build, from all that it printed. It reads the errors of gcc, clang, the
    /// linker, rustc and javac, also as Cargo, Maven, Gradle and Ant pass them on.
    pub fn blame(&self, build_output: &[u8]) -> Blame {
        let (mut search, mut languages) = (Search::default(), BTreeMap::new());
        for (path, state) in &self.states {
            if let State::Switched(planner) = state {
                languages.insert(planner.definition.name, planner.definition.read_errors);
                search.add_file(path, &planner.switches);
            }
        }
        search.suspects.sort_by_key(|suspect| (suspect.variant.lines.start, suspect.file));

        let output = without_colours(&String::from_utf8_lossy(build_output));
        let mut errors = Vec::from_iter(languages.values().flat_map(|read| read(&output)));
        let answers = errors.extract_if(.., |error| error.kind == ErrorKind::Answer);
        let types = answers.filter_map(|it| Some((it.subject?, it.message))).collect();
        errors.retain(|error| !search.blame_named_variants(error));
        errors.iter().for_each(|error| search.guess(error));
        let switches = search.blamed.into_iter().map(EditId).collect();
        let (messages, bare) = (search.invalid, Vec::from_iter(search.bare));
        Blame { switches, invalid: messages.keys().copied().collect(), messages, bare, types }
    }
}

/// A variant, with where it is.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    file: usize,
    statement: usize,
    place: Place,
    switch: &'a Switch,
    variant: &'a Variant,
}

impl Suspect<'_> {
    fn mentions(&self, name: &str) -> bool {
        text::mentions(&self.variant.text, name)
    }
}

fn edits<'a>(suspects: impl IntoIterator<Item = &'a Suspect<'a>>) -> impl Iterator<Item = u64> {
    suspects.into_iter().map(|suspect| suspect.variant.edit)
}

#[derive(Default)]
struct Search<'a> {
    files: Vec<(&'a Path, &'a FileSwitches)>,
    /// In order of line.
    suspects: Vec<Suspect<'a>>,
    /// The answers of `file_named` so far.
    reported_paths: Map<String, Option<usize>>,
    blamed: BTreeSet<u64>,
    invalid: BTreeMap<EditId, String>,
    bare: BTreeSet<Bare>,
}

impl<'a> Search<'a> {
    fn add_file(&mut self, path: &'a Path, switches: &'a FileSwitches) {
        let file = self.files.len();
        for (&(statement, place), switch) in &switches.by_place {
            let suspect = |variant| Suspect { file, statement, place, switch, variant };
            self.suspects.extend(switch.variants.iter().map(suspect));
        }
        self.files.push((path, switches));
    }

    /// Blames the variants that an error points to, and says whether there are any.
    fn blame_named_variants(&mut self, error: &CompileError) -> bool {
        let subject = error.subject.as_deref().unwrap_or_default();
        if error.kind == ErrorKind::Undefined {
            let callers = self.select(|suspect| suspect.mentions(subject));
            self.invalidate(edits(&callers), error);
            self.blamed.extend(edits(&callers));
            return !callers.is_empty();
        }
        let lines = [error.at.as_slice(), &error.causes, &error.related, &error.notes];
        let [at, causes, related, notes] =
            lines.map(|it| Vec::from_iter(it.iter().filter_map(|line| self.suspect_at(line))));
        // If every cause is in a variant, the code at the error is not to blame.
        let is_victim = !causes.is_empty() && causes.len() == error.causes.len();
        let main = at.first().filter(|_| !is_victim);

        // A variant that conflicts with the original code would do so in a build of its own too,
        // unless another change of its edit removes that code.
        let conflicts = matches!(error.kind, ErrorKind::Conflict | ErrorKind::Unusable);
        let with_original = match main {
            Some(main) if edits(&related).all(|edit| edit == main.variant.edit) => &[*main][..],
            _ if at.is_empty() => &causes,
            _ => &[],
        };
        let alone = with_original.iter().filter(|it| conflicts && it.variant.is_alone);
        self.invalidate(edits(alone), error);
        self.invalidate(edits(main.filter(|_| error.kind == ErrorKind::Invalid)), error);

        let mut culprits = Vec::from_iter(causes.iter().chain(main).copied());
        if let Some(main) = main.filter(|_| error.kind == ErrorKind::Unusable) {
            let is_later = |it: &Suspect<'_>| {
                std::ptr::eq(it.switch, main.switch)
                    || main.switch.followers.contains(&it.statement)
            };
            let uses = self.select(|it| it.file == main.file && it.mentions(subject));
            culprits.extend(uses.into_iter().filter(is_later));
        }
        let found = [culprits, related, notes].into_iter().find(|found| !found.is_empty());
        found.inspect(|found| self.blamed.extend(edits(found))).is_some()
    }

    fn invalidate(&mut self, edits: impl Iterator<Item = u64>, error: &CompileError) {
        for edit in edits {
            self.invalid.entry(EditId(edit)).or_insert_with(|| error.message.clone());
        }
    }

    /// Deals with an error that points to no variant.
    fn guess(&mut self, error: &CompileError) {
        let subject = error.subject.as_deref().unwrap_or_default();
        if error.kind == ErrorKind::NotConst && self.leave_const_functions_bare(subject) {
            return;
        }
        // A type that the compiler told is spelt on the line above the variants, and may have no name there.
        if let Some(at) = &error.at
            && let Some(below) = self.suspect_at(&FileLine { line: at.line + 1, ..at.clone() })
            && !self.files[below.file].1.types.is_empty()
        {
            return self.blamed.extend(below.switch.variants.iter().map(|variant| variant.edit));
        }
        // No switch causes a wrong name or type in other code, unless by taking away a constant.
        let definitions = self.select(|it| matches!(it.place, Place::Definition(_)));
        if matches!(error.kind, ErrorKind::NeedsConstant | ErrorKind::Invalid)
            && !definitions.is_empty()
        {
            return self.blamed.extend(edits(&definitions));
        }
        let lines = error.at.iter().chain(&error.causes).chain(&error.related);
        let places =
            Vec::from_iter(lines.filter_map(|it| Some((self.file_named(&it.path)?, it.line))));
        let in_function = places.iter().find_map(|&(file, line)| {
            let mut functions = self.files[file].1.functions.iter();
            Some((file, functions.rposition(|it| !it.is_bare && it.lines.contains(&line))?))
        });
        let Some((file, function)) = in_function else {
            self.bare.extend(places.first().map(|&(file, _)| self.files[file].0.into()));
            return;
        };
        let mut present = self.select(|it| it.file == file && it.switch.function == Some(function));
        if present.is_empty() {
            self.bare.insert(self.bare_function(file, function));
        } else if error.kind == ErrorKind::TooLarge {
            present.drain(..present.len() / 2);
        } else {
            let lines = || places.iter().filter(|place| place.0 == file).map(|place| place.1);
            let between = lines().min().unwrap_or(0)..lines().max().unwrap_or(0);
            // From the likeliest explanation to the widest. A wrong guess costs one more build.
            let explanations: [&dyn Fn(&Suspect<'_>) -> bool; 5] = [
                &|it| it.variant.changes_flow && between.contains(&it.variant.lines.start),
                &|it| self.blamed.contains(&it.variant.edit),
                &|it| text::mentions(&it.switch.replaced, subject) && !it.mentions(subject),
                &|it| it.variant.changes_flow,
                &|it| it.mentions(subject),
            ];
            if let Some(explains) = explanations.iter().find(|it| present.iter().any(it)) {
                present.retain(explains);
            }
        }
        self.blamed.extend(edits(&present));
    }

    /// Leaves bare the functions of this name that constants may call, and says whether there are any.
    fn leave_const_functions_bare(&mut self, name: &str) -> bool {
        let mut found = Vec::new();
        for (file, (_, switches)) in self.files.iter().enumerate() {
            let functions = switches.functions.iter().enumerate();
            let named = functions.filter(|(_, it)| it.is_const && !it.is_bare && it.name == name);
            found.extend(named.map(|(function, _)| self.bare_function(file, function)));
        }
        self.bare.extend(found.iter().cloned());
        !found.is_empty()
    }

    fn bare_function(&self, file: usize, function: usize) -> Bare {
        let (path, line) = (self.files[file].0, self.files[file].1.functions[function].line);
        Bare { path: path.into(), function: Some((function, line)) }
    }

    fn select(&self, wanted: impl Fn(&Suspect<'a>) -> bool) -> Vec<Suspect<'a>> {
        self.suspects.iter().copied().filter(wanted).collect()
    }

    fn suspect_at(&mut self, FileLine { path, line }: &FileLine) -> Option<Suspect<'a>> {
        let file = self.file_named(path);
        let started = self.suspects.partition_point(|it| it.variant.lines.start <= *line);
        let mut earlier = self.suspects[..started].iter().rev().copied();
        let has_line = |suspect: &Suspect<'_>| suspect.variant.lines.contains(line);
        let in_file = earlier.clone().find(|suspect| Some(suspect.file) == file).filter(has_line);
        // A generated file may rename itself with `#line`, but a virtual line is unique in the program.
        in_file.or_else(|| earlier.next().filter(|it| *line >= FIRST_VIRTUAL_LINE && has_line(it)))
    }

    fn file_named(&mut self, reported: &str) -> Option<usize> {
        let find = || best_namesake(self.files.iter().map(|file| file.0), reported);
        *self.reported_paths.entry(reported.to_owned()).or_insert_with(find)
    }
}

/// Which of some paths a compiler means. It may run in any directory, so they are matched by how they end.
pub(super) fn best_namesake<'a>(
    paths: impl Iterator<Item = &'a Path>,
    reported: &str,
) -> Option<usize> {
    let theirs = names(Path::new(reported));
    let matching = paths.enumerate().filter_map(|(file, path)| {
        let ours = names(path);
        let score = (ours.len().min(theirs.len()), ours.len() == theirs.len());
        (ours.ends_with(&theirs) || theirs.ends_with(&ours)).then_some((score, file))
    });
    matching.max().filter(|_| !theirs.is_empty()).map(|(_, file)| file)
}

/// A path's folders and file name, with each `..` resolved.
fn names(path: &Path) -> Vec<OsString> {
    let path = tidy(path);
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| name.as_os_str().into()).collect()
}
