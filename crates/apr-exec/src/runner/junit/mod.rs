//! JUnit 4 and 5: three ways to read their results, and one to run their tests in a warm JVM.

pub(super) mod console;
mod jvm;
pub(super) mod xml;

/// The arguments of a parameterised test may hold addresses or the time of day.
fn stem(test: &str) -> &str {
    test.split_once("] ").map_or(test, |(numbered, _)| numbered)
}
