//! The errors of gcc, clang and the linker.

use crate::language::compile_error::{CompileError, ErrorKind, FileLine, gnu_heading};
use crate::runtime::FIRST_VIRTUAL_LINE;

/// Parts of the errors that a variant may get only because the original stands beside it.
const CLASHES: [&str; 4] =
    ["apr_same_", "inconsistent deduction", "inconsistent types", "deduced as"];
/// How gcc and clang say where a template or a constant was needed.
const NEEDED_FROM: [&str; 5] =
    ["required from", "required by", "' expansion of", "’ expansion of", "in instantiation of"];

pub fn read(output: &str) -> Vec<CompileError> {
    let (mut errors, mut in_error, mut needed_from) = (Vec::new(), false, Vec::new());
    // For each error, the code that needs the template in which it lies, innermost first.
    let mut users: Vec<Vec<FileLine>> = Vec::new();
    for line in output.lines() {
        if let Some(symbol) = undefined_symbol(line) {
            let message = format!("undefined reference to `{symbol}`");
            errors.push(CompileError::new(ErrorKind::Undefined, &message, None, Some(symbol)));
            users.push(Vec::new());
        }
        let is_needed = NEEDED_FROM.iter().any(|words| line.contains(words));
        // gcc gives those places once, before all the errors that they lead to.
        if line.contains(": In ") || line.contains(": At ") {
            needed_from.clear();
        } else if let Some((place, _)) = line.split_once(":   ").filter(|_| is_needed) {
            needed_from.extend(FileLine::parse(place));
        }
        let severities = ["error: ", "fatal error: ", "warning: ", "note: "];
        let Some((Some(at), title)) = gnu_heading(line, &severities) else { continue };
        if !title.starts_with("note") {
            in_error = !title.starts_with("warning");
            if in_error {
                let clashes = CLASHES.iter().any(|words| title.contains(words));
                let kind = if clashes { ErrorKind::Clash } else { ErrorKind::Invalid };
                errors.push(CompileError::new(kind, title, Some(at), None));
                users.push(needed_from.clone());
            }
        } else if let Some(error) = errors.last_mut().filter(|_| in_error) {
            if title.contains("in expansion of") {
                // gcc reports an error inside a macro at its definition, and the notes lead to its use.
                error.related.splice(..0, error.at.replace(at));
            } else if title.contains("previous implicit declaration") {
                // A call that comes before the function declares it, and the error is at the function.
                error.kind = ErrorKind::Conflict;
                error.causes.push(at);
            } else if is_needed {
                users.last_mut().into_iter().for_each(|it| it.push(at.clone()));
            } else {
                error.notes.push(at);
            }
        }
    }
    errors.iter_mut().zip(users).for_each(|(error, users)| add_users(error, users));
    errors
}

/// An error in a template as it was written is the fault of the variant that needs it. Where several
/// variants lead to it, all are dropped, since finding the one would take a build for each.
fn add_users(error: &mut CompileError, users: Vec<FileLine>) {
    let is_variant = |at: &FileLine| at.line >= FIRST_VIRTUAL_LINE;
    let (mut variants, originals): (Vec<_>, Vec<_>) = users.into_iter().partition(is_variant);
    variants.retain(|it| error.at.as_ref() != Some(it));
    variants.dedup();
    error.related.extend(originals);
    match &variants[..] {
        [] => {}
        _ if error.at.as_ref().is_some_and(is_variant) => error.kind = ErrorKind::Clash,
        [only] => error.related.extend(error.at.replace(only.clone())),
        _ => (error.kind, error.causes) = (ErrorKind::Clash, variants),
    }
}

/// Without its parameters, and without the scopes that it is in.
fn undefined_symbol(line: &str) -> Option<&str> {
    let (_, rest) =
        line.split_once("undefined reference to").or(line.split_once("undefined symbol:"))?;
    let head = rest.split(['(', '<', '[']).next()?;
    let mut words =
        head.rsplit("::").next()?.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.find(|word| !word.is_empty())
}
