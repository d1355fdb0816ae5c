//! Reading a failed build's output to find which switches or files broke it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::switches::FileSwitches;
use crate::{EditId, text};

/// What broke a build. Both lists are sorted, and both are empty if the cause lies elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blame {
    /// The edits whose switched code has an error. Build again without them.
    pub switches: Vec<EditId>,
    /// The instrumented files with an error outside any switch. Leave them bare.
    pub files: Vec<PathBuf>,
}

/// A line of the form `path:line:column: severity: message`.
struct Diagnostic<'a> {
    path: &'a Path,
    line: usize,
    severity: &'a str,
    message: &'a str,
}

pub(super) fn blame(output: &[u8], files: &[(&Path, &FileSwitches)]) -> Blame {
    let output = without_colours(&String::from_utf8_lossy(output));
    let diagnostics: Vec<_> = output.lines().filter_map(parse).collect();
    let (mut switches, mut broken) = (BTreeSet::new(), BTreeSet::new());

    // An error inside a macro is reported at its definition, with notes that lead to its use.
    for group in diagnostics.chunk_by(|_, next| next.severity == "note") {
        if !group[0].severity.ends_with("error") {
            continue;
        }
        let is_trail = |note: &&Diagnostic<'_>| note.message.contains("in expansion of");
        let trail: Vec<_> = group[..1].iter().chain(group[1..].iter().filter(is_trail)).collect();
        match trail.iter().find_map(|diagnostic| switch_at(diagnostic, files)) {
            Some(edit) => switches.extend([edit]),
            None => broken.extend(
                trail.iter().rev().find_map(|diagnostic| file_named(diagnostic.path, files)),
            ),
        }
    }

    let missing: BTreeSet<&[u8]> =
        output.lines().filter_map(undefined_symbol).map(str::as_bytes).collect();
    if !missing.is_empty() {
        let variants = files.iter().flat_map(|(_, switches)| switches.variants());
        let callers = variants
            .filter(|variant| text::words(&variant.text).any(|word| missing.contains(word)));
        switches.extend(callers.map(|variant| variant.edit));
    }
    Blame {
        switches: switches.into_iter().collect(),
        files: broken.into_iter().map(Path::to_owned).collect(),
    }
}

fn parse(line: &str) -> Option<Diagnostic<'_>> {
    let (at, severity) = ["error", "fatal error", "warning", "note"]
        .into_iter()
        .filter_map(|severity| Some((line.find(&format!(": {severity}: "))?, severity)))
        .min()?;
    let (rest, last) = line[..at].rsplit_once(':')?;
    let with_column =
        rest.rsplit_once(':').and_then(|(path, number)| Some((path, number.parse().ok()?)));
    let (path, number) = with_column.or_else(|| Some((rest, last.parse().ok()?)))?;
    Some(Diagnostic {
        path: Path::new(path.trim_start()),
        line: number,
        severity,
        message: &line[at..],
    })
}

fn switch_at(diagnostic: &Diagnostic<'_>, files: &[(&Path, &FileSwitches)]) -> Option<EditId> {
    // A generated file may rename itself with `#line`, so the name only breaks ties.
    let matches = files.iter().filter_map(|(path, switches)| {
        let variant = switches.variants().find(|variant| variant.has_line(diagnostic.line))?;
        Some((shared_suffix(path, diagnostic.path), variant.edit))
    });
    matches.max().map(|(_, edit)| edit)
}

/// The compiler may run in any directory, so its paths are matched by how they end.
fn file_named<'a>(reported: &Path, files: &[(&'a Path, &FileSwitches)]) -> Option<&'a Path> {
    let names =
        |path: &Path| path.components().filter(|part| matches!(part, Component::Normal(_))).count();
    let scored = files.iter().map(|&(path, _)| (shared_suffix(path, reported), path));
    scored
        .filter(|&(shared, path)| shared > 0 && shared == names(path).min(names(reported)))
        .max()
        .map(|(_, path)| path)
}

fn shared_suffix(a: &Path, b: &Path) -> usize {
    let pairs = a.components().rev().zip(b.components().rev());
    pairs.take_while(|(a, b)| a == b && matches!(a, Component::Normal(_))).count()
}

fn undefined_symbol(line: &str) -> Option<&str> {
    let (_, rest) = line
        .split_once("undefined reference to")
        .or_else(|| line.split_once("undefined symbol:"))?;
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(|word| !word.is_empty())
}

fn without_colours(output: &str) -> String {
    let mut parts = output.split("\x1b[");
    let first = parts.next();
    let rest = parts.map(|part| {
        part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text)
    });
    first.into_iter().chain(rest).collect()
}
