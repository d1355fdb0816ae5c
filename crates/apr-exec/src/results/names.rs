//! The parts of a test's name, in the spellings of all runners.

/// The file or class that holds a test, as its name gives it.
pub(crate) fn group_of(test: &str) -> &str {
    let parts = test.split_once("::").or_else(|| test.split_once('#'));
    parts.or_else(|| module_and_method(test)).map_or(test, |(group, _)| group)
}

/// The module and the method of a name such as `tests.test_a.Class.test_b`.
fn module_and_method(test: &str) -> Option<(&str, &str)> {
    let (class, method) = test.rsplit_once('.')?;
    let is_dotted = test.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    Some((class.rsplit_once('.').filter(|_| is_dotted)?.0, method))
}

/// A pytest name without its parameters, which may hold addresses or the time of day.
pub(crate) fn without_parameters(test: &str) -> &str {
    test.split_once('[').map_or(test, |(function, _)| function)
}

/// Whether `name` is the test's own, or that of the file, class, module or function that holds it.
pub(crate) fn is_named_by(name: &str, test: &str) -> bool {
    let (class, _) = name.split_once('#').unwrap_or_default();
    let spellings = [
        Some(name),
        name.strip_prefix("./"),
        // A doc test as rustdoc prints it, and a class that JUnit's tree shows without its package.
        name.rsplit_once(" (line ").map(|(item, _)| item),
        class.rfind('.').map(|dot| &name[dot + 1..]),
    ];
    let mut rests = spellings.into_iter().flatten().filter_map(|name| test.strip_prefix(name));
    let is_dotted = module_and_method(test).is_some();
    // A test inside another is known by its own name too.
    test.split_once(" > ").is_some_and(|(_, inner)| inner == name)
        || rests.any(|rest| {
            rest.is_empty()
                || ["::", "[", "#", "(", " > "].iter().any(|it| rest.starts_with(it))
                || is_dotted && rest.starts_with('.')
        })
}

/// Whether a line holds a test's own name, without that of its file or class, as a whole word.
pub(super) fn mentions(line: &str, test: &str) -> bool {
    let test = test.split_once(" > ").map_or(test, |(_, inner)| inner);
    let plain = test.split(['[', '(']).next().unwrap_or_default();
    let own = plain.rsplit([':', '#']).next().unwrap_or_default();
    let own = module_and_method(test).map_or(own, |(_, method)| method);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    !own.is_empty()
        && line.match_indices(own).any(|(at, _)| {
            !line[..at].ends_with(is_word) && !line[at + own.len()..].starts_with(is_word)
        })
}
