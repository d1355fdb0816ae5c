//! A compiler's error in the form that blame reads, and the splitting of a build's output.

#[derive(Default)]
pub(crate) struct CompileError {
    pub kind: ErrorKind,
    /// Its first line, without the place, which is a line of the instrumented file.
    pub message: String,
    pub at: Option<FileLine>,
    /// Earlier code that makes the code `at` wrong, such as the moves before a use.
    pub causes: Vec<FileLine>,
    /// Other code that the error points to.
    pub related: Vec<FileLine>,
    /// Code that its notes point to.
    pub notes: Vec<FileLine>,
    /// The variable, function or symbol that it is about.
    pub subject: Option<String>,
}

impl CompileError {
    pub fn new(
        kind: ErrorKind,
        message: &str,
        at: Option<FileLine>,
        subject: Option<&str>,
    ) -> Self {
        let subject = subject.map(Into::into);
        Self { kind, message: message.into(), at, subject, ..Self::default() }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// A name, a type or the syntax is wrong, as it would be with no switch around it.
    Invalid,
    /// Pieces of code clash, perhaps only because they are compiled together.
    #[default]
    Clash,
    /// Pieces of code clash as they would with no switch around them.
    Conflict,
    /// A conflict over the subject, of whose many uses the compiler names only one.
    Unusable,
    /// The linker cannot find the subject.
    Undefined,
    /// The function is too large.
    TooLarge,
    /// A constant calls the subject, which is not `const`.
    NotConst,
    /// The code needs a constant, which a definition with a switch no longer is.
    NeedsConstant,
    /// A switch caused it on purpose. The subject is the switch's question, and the message is the
    /// type that it asked for.
    Answer,
}

/// A line of a file, by the path that the compiler gives it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct FileLine {
    pub path: String,
    pub line: usize,
}

impl FileLine {
    /// Reads `path:line` or `path:line:column`.
    pub fn parse(text: &str) -> Option<Self> {
        let split = |text| {
            let (path, number) = str::rsplit_once(text, ':')?;
            Some((path, number.parse().ok()?))
        };
        let last = split(text.trim())?;
        let (path, line) = split(last.0).unwrap_or(last);
        Some(Self { path: path.to_owned(), line })
    }
}

/// The first line of a compiler's message: its place, if it gives one, and the rest of it.
pub(super) type Heading<'a> = (Option<FileLine>, &'a str);

/// Splits a build's output at each line that `heading` reads. A message's lines include that one.
pub(super) fn messages<'a>(
    output: &'a str,
    heading: fn(&str) -> Option<Heading<'_>>,
) -> Vec<(Heading<'a>, Vec<&'a str>)> {
    let mut messages: Vec<(_, Vec<_>)> = Vec::new();
    for line in output.lines() {
        messages.extend(heading(line).map(|heading| (heading, Vec::new())));
        if let Some((_, lines)) = messages.last_mut() {
            lines.push(line);
        }
    }
    messages
}

/// Reads `path:line:column: severity...`, as gcc, clang and rustc can print it.
pub(super) fn gnu_heading<'a>(line: &'a str, severities: &[&str]) -> Option<Heading<'a>> {
    let is_severity = |at: &usize| severities.iter().any(|it| line[at + 2..].starts_with(it));
    let at = line.match_indices(": ").map(|(at, _)| at).find(is_severity)?;
    Some((Some(FileLine::parse(&line[..at])?), &line[at + 2..]))
}

pub(crate) fn without_colours(output: &str) -> String {
    let mut parts = output.split("\x1b[");
    let first = parts.next();
    let rest = parts.map(|part| {
        part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text)
    });
    first.into_iter().chain(rest).collect()
}
