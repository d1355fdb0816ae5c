//! The words that names are made of, and which names people confuse.

use std::sync::LazyLock;

use super::Map;

/// Groups of words that people write for each other.
const COUNTERPARTS: &[&str] = &[
    "min max",
    "x y z",
    "i j k",
    "a b",
    "start begin end stop",
    "low lo high hi lower upper",
    "left right lhs rhs",
    "first last",
    "width height",
    "row col column",
    "src source dst dest target",
    "old new",
    "prev previous next current",
    "head tail",
    "key value",
    "in out input output",
    "open close",
    "read write",
    "len length size capacity count",
    "self other",
];

/// For each word of `COUNTERPARTS`, its line there.
static GROUPS: LazyLock<Map<&[u8], usize>> = LazyLock::new(|| {
    let lines = COUNTERPARTS.iter().enumerate();
    lines
        .flat_map(|(line, words)| words.split(' ').map(move |word| (word.as_bytes(), line)))
        .collect()
});

/// The words of a name, as it spells them.
fn words_of(name: &str) -> impl Iterator<Item = &[u8]> + Clone {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let is_joined = move |a: &u8, b: &u8| {
        is_letter(a) && is_letter(b) && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    name.as_bytes().chunk_by(is_joined).filter(move |word| is_letter(&word[0]))
}

/// The words of a name, in small letters.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    words_of(name).map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}

/// How readily a person writes one name for the other, in [0.4, 1].
pub(crate) fn name_likeness(first: &str, second: &str) -> f64 {
    let (ours, theirs) = (words_of(first), words_of(second));
    let is_shared = |own: &&[u8]| theirs.clone().any(|other| are_akin(own, other));
    let most = ours.clone().count().max(theirs.clone().count()).max(1);
    0.4 + 0.6 * ours.filter(is_shared).count() as f64 / most as f64
}

fn are_akin(first: &[u8], second: &[u8]) -> bool {
    let stem = |word: &[u8]| {
        word.iter()
            .rposition(|&it| !matches!(it, b's' | b'S' | b'0'..=b'9'))
            .map_or(0, |last| last + 1)
    };
    let shorter = stem(first).min(stem(second));
    shorter > 0 && first[..shorter].eq_ignore_ascii_case(&second[..shorter])
        || first.eq_ignore_ascii_case(second)
        || group(first).is_some_and(|own| group(second) == Some(own))
}

fn group(word: &[u8]) -> Option<usize> {
    let mut room = [0; 8];
    let small = room.get_mut(..word.len())?;
    small.copy_from_slice(word);
    small.make_ascii_lowercase();
    GROUPS.get(&*small).copied()
}
