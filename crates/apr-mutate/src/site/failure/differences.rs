//! Where the text that a test got differs from the one that it wanted.

use std::ops::Range;

use super::strings_in;
use crate::compare::regions;
use crate::syntax::text::shared;
use crate::syntax::{Digest, text};

/// In bytes: what is compared, what may differ, and what is kept on each side of that.
const LONGEST_TEXT: usize = 1000;
const LONGEST_DIFFERENCE: usize = 40;
const CONTEXT: usize = 40;
/// Texts that differ in more places than this are not alike.
const MOST_PLACES: usize = 6;
/// What stands between two values on one line, and what opens each of two lines that hold one.
const COMPARISONS: [&str; 5] = [" == ", " != ", " but was:", " but got ", ", got "];
const MARKS: [&str; 6] = ["- ", "+ ", "left: ", "right: ", "expected: ", "actual: "];
/// What a framework puts in place of a part that it leaves out.
const OMISSIONS: [&str; 2] = ["...", " chars]"];

/// One place at which two texts differ, spelt as in a string literal. No framework can be trusted to
/// say which of the two is right, so each difference comes both ways round.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Difference {
    pub old: String,
    pub new: String,
    before: String,
    after: String,
}

/// A place in a string that may have given the old side of a difference.
pub(crate) struct Match {
    pub at: usize,
    /// How many bytes of the string agree with the text.
    pub length: usize,
    /// They reach an end of the string, or a field, on both sides.
    pub is_whole: bool,
}

impl Difference {
    /// The places in the inside of a string at which it has the old side, or could gain the new one.
    pub fn matches<'a>(&'a self, inside: &'a str) -> impl Iterator<Item = Match> + 'a {
        inside.match_indices(&self.old).map(|(at, _)| {
            let (head, tail) =
                (&inside.as_bytes()[..at], &inside.as_bytes()[at + self.old.len()..]);
            let left = shared(head.iter().rev(), self.before.as_bytes().iter().rev());
            let right = shared(tail.iter(), self.after.as_bytes().iter());
            let starts = matches!(head[..at - left], [] | [.., b'}'] | [.., b'%', _]);
            let ends = matches!(tail[right..], [] | [b'{' | b'%', ..]);
            let is_whole = (starts || left + 4 > CONTEXT) && (ends || right + 4 > CONTEXT);
            Match { at, length: left + self.old.len() + right, is_whole }
        })
    }

    /// What to replace in a whole text, and with what, if the difference is only one of signs.
    pub fn as_replacement(&self) -> Option<[String; 2]> {
        let is_sign = |it: &str| it.starts_with('\\') || !it.starts_with(char::is_alphanumeric);
        let next = text::characters(&self.after).next().filter(|_| self.old.is_empty());
        let both = [&self.old, &self.new].map(|it| [it, next.unwrap_or_default()].concat());
        let suits = |it: &String| {
            let is_code = it.strip_prefix("\\u").is_some_and(|code| code.len() == 4);
            is_code || text::characters(it).all(is_sign) && text::characters(it).count() <= 3
        };
        (!both[0].is_empty() && both.iter().all(suits)).then_some(both)
    }
}

/// The differences between the values that an output compares, and between its neighbouring strings.
pub(super) fn differences(output: &str) -> impl Iterator<Item = Difference> {
    let (mut pairs, mut marked) = (Vec::<[String; 2]>::new(), None);
    for line in output.lines().map(|it| it.strip_prefix("E ").unwrap_or(it).trim_start()) {
        let opening = MARKS.iter().find_map(|it| Some((it, line.strip_prefix(it)?)));
        if let Some((mark, value)) = opening.filter(|_| !line.contains("> but was:")) {
            // The lines of a diff show the text itself, and the others a literal.
            let value = if mark.len() == 2 { value.replace('\\', "\\\\") } else { value.into() };
            let last = marked.replace((mark, value.clone()));
            pairs.extend(last.filter(|it| it.0 != mark).map(|it| [it.1, value]));
        } else if let Some(sides) = COMPARISONS.iter().find_map(|it| line.split_once(it)) {
            pairs.push(without_preamble(sides).map(String::from));
        }
    }
    let strings = Vec::from_iter(output.lines().flat_map(strings_in));
    pairs.extend(strings.array_windows().map(|pair| pair.map(String::from)));
    pairs.retain(|pair| pair.iter().all(|it| it.len() <= LONGEST_TEXT));
    pairs.into_iter().flat_map(|[a, b]| [between(&a, &b), between(&b, &a)]).flatten()
}

/// Two values, without the words that lead up to the first.
fn without_preamble<'a>((left, right): (&'a str, &'a str)) -> [&'a str; 2] {
    let right = right.trim_start();
    let opening = pieces(right).first().and_then(|it| left.find(it));
    [&left[opening.unwrap_or(0)..], right]
}

/// Words, and single signs.
fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut end) = (Vec::<&str>::new(), 0);
    let is_word = |it: &str| it.starts_with(char::is_alphanumeric);
    for character in text::characters(text) {
        let word = pieces.pop_if(|last| is_word(last) && is_word(character));
        pieces.push(&text[end - word.map_or(0, str::len)..end + character.len()]);
        end += character.len();
    }
    pieces
}

fn between(old: &str, new: &str) -> Vec<Difference> {
    let [olds, news] = [old, new].map(pieces);
    let hashes =
        |all: &[&str]| Vec::from_iter(all.iter().map(|it| Digest::of(it.as_bytes()).value()));
    let places = regions(&hashes(&olds), &hashes(&news));
    let difference = |(from, to): &(Range<usize>, Range<usize>)| {
        let (taken, given) = (olds[from.clone()].concat(), news[to.clone()].concat());
        let [taken, given] = [&taken, &given].map(|it| Vec::from_iter(text::characters(it)));
        // A word may be made of several strings, so its letters that stay count as context.
        let (head, tail) = text::shared_ends(&taken, &given);
        let before = olds[..from.start].concat() + &taken[..head].concat();
        let after = taken[taken.len() - tail..].concat() + &olds[from.end..].concat();
        let [old, new] = [taken, given].map(|it| it[head..it.len() - tail].concat());
        let is_usable = |it: &str| {
            it.len() <= LONGEST_DIFFERENCE && OMISSIONS.iter().all(|mark| !it.contains(mark))
        };
        (is_usable(&old) && is_usable(&new) && before.len() + after.len() > 0).then(|| Difference {
            old,
            new,
            before: before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..]
                .into(),
            after: after[..after.floor_char_boundary(CONTEXT)].into(),
        })
    };
    places.iter().filter(|_| places.len() <= MOST_PLACES).filter_map(difference).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_framework_shows_its_difference() {
        for output in [
            "E   assert 'a,b' == 'a, b'",
            "E     - a, b\nE     + a,b",
            "AssertionError: {'k': 'a,b', 'n': 1} != {'k': 'a, b', 'n': 2}",
            "expected: <a, b> but was: <a,b>",
            "  left: \"a,b\"\n right: \"a, b\"",
        ] {
            let is_wanted = |it: Difference| {
                (&*it.old, &*it.new) == ("", " ")
                    && it.matches(",").any(|it| it.at == 1 && it.is_whole)
            };
            assert!(differences(output).any(is_wanted), "{output}");
        }
    }
}
