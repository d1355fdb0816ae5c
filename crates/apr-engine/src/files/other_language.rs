//! Naming the language of a project that cannot be repaired.

use std::collections::BTreeMap;
use std::path::Path;

use apr_mutate::language_of;

use super::walk::{is_header, walk};

const LANGUAGES: [(&str, &[&str]); 18] = [
    ("C#", &["cs"]),
    ("Clojure", &["clj"]),
    ("Dart", &["dart"]),
    ("Elixir", &["ex", "exs"]),
    ("Erlang", &["erl"]),
    ("Fortran", &["f", "f90"]),
    ("Groovy", &["groovy"]),
    ("Haskell", &["hs"]),
    ("Julia", &["jl"]),
    ("Kotlin", &["kt"]),
    ("Lua", &["lua"]),
    ("OCaml", &["ml"]),
    ("Perl", &["pl", "pm"]),
    ("PHP", &["php"]),
    ("Ruby", &["rb"]),
    ("Scala", &["scala"]),
    ("Swift", &["swift"]),
    ("Zig", &["zig"]),
];

/// The language that a project is mostly written in, if that is not one which can be repaired.
pub fn other_language(dir: &Path) -> Option<&'static str> {
    let (mut counts, mut repairable) = (BTreeMap::new(), 0);
    for path in walk(dir, "", &[]) {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        // A header may be another language's, as Objective-C's are.
        repairable += usize::from(language_of(&path).is_some() && !is_header(&path));
        if let Some((name, _)) = LANGUAGES.iter().find(|(_, own)| own.contains(&extension)) {
            *counts.entry(*name).or_insert(0) += 1;
        }
    }
    let (name, count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    (count > repairable).then_some(name)
}
