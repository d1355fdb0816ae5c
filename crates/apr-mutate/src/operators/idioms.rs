//! Operators that are nothing but [rules](super::rules).

use super::proposals::operator;

operator! {
    /// Adds or takes one, or a like value: in an index, a bound, an argument or any other integer, or
    /// with a new statement. It also gives a slice a bound, takes one away, or includes the end of a range.
    Offset("offset")
}

operator! {
    /// Writes an operation in another of its usual ways, such as `d.get(k)` for `d[k]`, or lets a
    /// handler catch one more exception.
    Idiom("idiom")
}

operator! {
    /// Adds a statement that resets a variable or a field, or gives it a like value.
    Assign("assign")
}
