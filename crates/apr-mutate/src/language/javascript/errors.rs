//! The errors of tsc, and the syntax errors that Node, Babel and esbuild report as they load a file.

use crate::language::compile_error::{CompileError, ErrorKind, FileLine};

pub(super) fn read(output: &str) -> Vec<CompileError> {
    let lines = Vec::from_iter(output.lines().map(str::trim));
    let error = |(index, line): (usize, &&str)| {
        if let Some((at, message)) = of_tsc(line).or_else(|| of_vitest(&lines[index..])) {
            return Some(CompileError::new(ErrorKind::Invalid, message, Some(at), None));
        }
        // A file may have been transformed before it failed, so its line proves nothing.
        let (at, message) =
            of_babel(line).or_else(|| of_esbuild(line)).or_else(|| of_node(&lines[index..]))?;
        Some(CompileError::new(ErrorKind::Clash, message, Some(at), None))
    };
    lines.iter().enumerate().filter_map(error).collect()
}

/// `path(line,column): error TS1: message`, or `path:line:column - error TS1: message`.
fn of_tsc(line: &str) -> Option<(FileLine, &str)> {
    let (place, message) = line.split_at(line.find("error TS")?);
    let at = match place.strip_suffix("): ").and_then(|it| it.rsplit_once('(')) {
        Some((path, numbers)) => FileLine::parse(&format!("{path}:{}", numbers.split(',').next()?)),
        None => FileLine::parse(place.strip_suffix(" - ")?),
    };
    Some((at?, message))
}

/// tsc's errors as Vitest passes them on: `TypeCheckError: message`, any details, and `❯ path:line:column`.
fn of_vitest<'a>(lines: &[&'a str]) -> Option<(FileLine, &'a str)> {
    let (message, rest) = lines.split_first().filter(|it| it.0.starts_with("TypeCheckError: "))?;
    let place = rest.iter().take_while(|it| !it.is_empty()).find_map(|it| it.strip_prefix("❯ "))?;
    Some((FileLine::parse(place)?, message))
}

/// `SyntaxError: path: message (line:column)`.
fn of_babel(line: &str) -> Option<(FileLine, &str)> {
    let (path, rest) = line.strip_prefix("SyntaxError: ")?.split_once(": ")?;
    let (message, numbers) = rest.strip_suffix(')')?.rsplit_once(" (")?;
    Some((FileLine::parse(&format!("{path}:{numbers}"))?, message))
}

/// `path:line:column: ERROR: message`.
fn of_esbuild(line: &str) -> Option<(FileLine, &str)> {
    let (place, message) = line.split_once(": ERROR: ")?;
    Some((FileLine::parse(place)?, message))
}

/// `path:line`, the code there, a line that points into it, and soon after `SyntaxError: message`.
fn of_node<'a>(lines: &[&'a str]) -> Option<(FileLine, &'a str)> {
    let [place, code, pointer, rest @ ..] = lines else { return None };
    let message = rest.iter().take(2).find(|it| it.starts_with("SyntaxError: "))?;
    let is_thrown = code.contains("SyntaxError") || !pointer.starts_with('^');
    let at = FileLine::parse(place.trim_start_matches("# ").trim_start_matches("file://"));
    Some((at.filter(|_| !is_thrown)?, message))
}
