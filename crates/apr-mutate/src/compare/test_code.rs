//! Undoing what a new version of a source file does to the tests inside it.

use super::Version;
use super::regions::Lines;
use crate::language::language_in;
use crate::syntax::SourceFile;

/// The `new` text of a file with the tests that it had in `old`, such as a Rust module under
/// `#[cfg(test)]`. `None` if the two have the same tests.
pub fn with_original_tests(old: &SourceFile, new: &[u8]) -> Option<Vec<u8>> {
    let language = language_in(old)?;
    let tests = |bytes: &[u8]| {
        Some(Version::parse(language, SourceFile::new(&old.path, bytes))?.outline.tests)
    };
    let (before, after) =
        (Lines::new(&old.bytes, tests(&old.bytes)?), Lines::new(new, tests(new)?));
    let (mut made, mut next, mut differs) = (Vec::new(), 0, false);
    for (from, to) in before.regions(&after) {
        let tests = Vec::from_iter(from.clone().filter(|line| before.is_marked[*line]));
        let code = Vec::from_iter(to.clone().filter(|line| !after.is_marked[*line]));
        differs |= !tests.is_empty() || code.len() < to.len();
        let mut parts = [(&after, code), (&before, tests)];
        // The code goes on the side of the tests where it was.
        if !from.is_empty()
            && before.is_marked[from.start]
            && (to.is_empty() || after.is_marked[to.start])
        {
            parts.reverse();
        }
        made.extend(after.text(&(next..to.start)));
        for (version, lines) in parts {
            made.extend(lines.into_iter().flat_map(|line| version.text(&(line..line + 1))));
        }
        next = to.end;
    }
    made.extend(after.text(&(next..after.is_marked.len())));
    differs.then_some(made)
}
