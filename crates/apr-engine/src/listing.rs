//! Lists in messages.

use std::fmt::Display;

/// The first items, with commas between them, and how many more there are, for a message.
pub fn first_few(items: impl IntoIterator<Item: Display>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(SHOWN).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// For serde, whose own form of a path fails on one that is not UTF-8.
pub(crate) fn path_as_text<S: serde::Serializer>(
    path: &std::path::Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// The names of the languages that can be repaired.
pub(crate) fn known_languages() -> String {
    Vec::from_iter(apr_mutate::languages().map(|it| it.name())).join(", ")
}
