//! The errors of javac, as it prints them and as Maven, Gradle and Ant pass them on.

use crate::language::compile_error::{CompileError, ErrorKind, FileLine, Heading, messages};

/// Parts of the messages that a switch, or another variant, may be the cause of.
const CLASHES: &str = "might |final|unreachable|missing return|conditional expression|lambda|\
    ambiguous|constant|already been caught|is never thrown|completes without";
/// Likewise for those that a switch around a constant may be the cause of.
const NEED_CONSTANTS: &str =
    "constant expression|constant string|static declaration|from initializer";

pub(super) fn read(output: &str) -> Vec<CompileError> {
    let warnings_fail = output.contains("-Werror specified");
    let error = |((at, title), lines): (Heading<'_>, Vec<&str>)| {
        let has_any = |parts: &str| parts.split('|').any(|part| title.contains(part));
        let kind = match title.starts_with("warning") || lines[0].starts_with("[WARN") {
            true if !warnings_fail => return None,
            _ if has_any("too large|too many") => ErrorKind::TooLarge,
            _ if has_any(NEED_CONSTANTS) => ErrorKind::NeedsConstant,
            false if !has_any(CLASHES) => ErrorKind::Invalid,
            _ => ErrorKind::Clash,
        };
        let mut rests = lines.iter().take(4).filter_map(|line| line.split_once("variable "));
        let subject = rests.find_map(|(_, rest)| rest.split_whitespace().next());
        Some(CompileError::new(kind, title, at, subject))
    };
    messages(output, heading).into_iter().filter_map(error).collect()
}

/// Reads `path:line: message` or `path:[line,column] message`, after any `[TAG]`.
fn heading(line: &str) -> Option<Heading<'_>> {
    let tagged = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let (stem, rest) = tagged.map_or(line, |(_, rest)| rest).split_once(".java:")?;
    let (place, title) = match rest.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?,
        None => rest.split_once(": ")?,
    };
    let line = place.split([',', ':']).next()?.parse().ok()?;
    Some((Some(FileLine { path: format!("{}.java", stem.trim_start()), line }), title.trim_start()))
}
