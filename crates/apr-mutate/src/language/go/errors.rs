//! The errors of the Go compiler, and those of `go vet`, which also fail `go test`.

use super::instrument::QUESTION;
use crate::language::compile_error::{CompileError, ErrorKind, FileLine};

/// Parts of the messages that a switch may be the cause of, or that applying a patch would mend.
const CLASHES: &str = "_apr|missing return|not used|already defined|jumps ";

pub(super) fn read(output: &str) -> Vec<CompileError> {
    output.lines().filter_map(error).collect()
}

/// Reads `path:line:column: message`. A test's own log is indented, and has no column.
fn error(line: &str) -> Option<CompileError> {
    let line = line.strip_prefix("vet: ").unwrap_or(line);
    let (stem, rest) = line.split_once(".go:").filter(|_| !line.starts_with([' ', '\t']))?;
    let (place, message) = rest.split_once(": ")?;
    let at = FileLine { path: format!("{stem}.go"), line: place.split_once(':')?.0.parse().ok()? };
    if let Some((question, answer)) = answer(message) {
        return Some(CompileError::new(ErrorKind::Answer, answer, Some(at), Some(question)));
    }
    let clashes =
        CLASHES.split('|').any(|part| message.contains(part)) && !message.ends_with("is not used");
    Some(CompileError::new(
        if clashes { ErrorKind::Clash } else { ErrorKind::Invalid },
        message,
        Some(at),
        None,
    ))
}

/// Reads `cannot use &name (value of type *T) as ...`.
fn answer(message: &str) -> Option<(&str, &str)> {
    let (name, rest) = message.strip_prefix("cannot use &")?.split_once(" (value of type *")?;
    Some((name, rest.rsplit_once(") as ")?.0)).filter(|_| name.starts_with(QUESTION))
}
