//! What the syntax of Go shows of types.

use crate::syntax::{Form, Sort, TermRef, Type, Use, text};

const INTEGERS: &str =
    "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr time.Duration";
const INTERFACES: &str = "error any interface reflect.Type context.Context";

pub(super) fn sort_of(name: &str) -> Sort {
    let starts = |heads: &[&str]| heads.iter().any(|it| name.starts_with(it));
    match name {
        "bool" => Sort::Truth,
        "float32" | "float64" => Sort::Real,
        "byte" | "rune" => Sort::Character,
        "string" => Sort::Text,
        _ if text::is_one_of(name.as_bytes(), INTEGERS) => Sort::Integer,
        _ if starts(&["["]) => Sort::Array,
        _ if starts(&["map["]) => Sort::Collection,
        _ if starts(&["*", "func(", "chan ", "<-", "interface{", "io."]) => Sort::Reference,
        _ if text::is_one_of(name.as_bytes(), INTERFACES) => Sort::Reference,
        _ => Sort::Object,
    }
}

/// The types of the keys and the elements of a string, a slice, an array or a map.
fn key_and_element(name: &str) -> Option<[&str; 2]> {
    let (head, element) = name.split_once(']').unwrap_or((name, ""));
    match head.strip_prefix("map[") {
        Some(key) => Some([key, element]),
        None if name == "string" => Some(["int", "byte"]),
        None => name.starts_with('[').then_some(["int", element]),
    }
}

/// The type of a term that Go has its own rule for.
pub(super) fn of_term(term: TermRef<'_>) -> Option<String> {
    let (text, first) = (term.text(), term.parts().next());
    let inner = first.as_ref().map_or("", |it| &*it.ty.name);
    let name = match term.form {
        Form::Index if term.parts().any(|it| it.role == Use::Index) => key_and_element(inner)?[1],
        Form::Index if inner.starts_with('[') => {
            return Some(format!("[]{}", key_and_element(inner)?[1]));
        }
        Form::Index => inner,
        Form::Prefix if term.operator == "*" => inner.strip_prefix('*')?,
        Form::Prefix if term.operator == "&" && !inner.is_empty() => {
            return Some(format!("*{inner}"));
        }
        Form::Call if term.receiver().is_none() => match text.split_once('(')?.0 {
            "append" | "min" | "max" => inner,
            "make" => first?.text(),
            "new" => return Some(format!("*{}", first?.text())),
            callee => Some(callee).filter(|it| sort_of(it) != Sort::Object)?,
        },
        Form::Other if text.ends_with('}') => text
            .split_once('{')
            .map(|it| it.0)
            .filter(|it| !it.ends_with("interface") && !it.ends_with("struct"))?,
        Form::Other => text.strip_suffix(')')?.rsplit_once(".(")?.1,
        _ => return None,
    };
    Some(name.to_owned()).filter(|it| !it.is_empty())
}

/// The type of one of several variables that get their values from a term, or from a loop over it.
pub(super) fn of_result(value: &Type, position: usize, iterates: bool) -> &str {
    match value.name.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        _ if iterates && value.name == "string" && position == 1 => "rune",
        _ if iterates => key_and_element(&value.name)
            .and_then(|it| it.get(position).copied())
            .unwrap_or_default(),
        Some(several) => several.split(", ").nth(position).unwrap_or_default(),
        None if position == 0 => &value.name,
        None if value.is_named() => "bool",
        None => "",
    }
}

/// What a function with such a result returns in a special case, likeliest first.
pub(super) fn defaults(ty: &Type) -> &'static [&'static str] {
    let pair = ty.name.strip_prefix('(').and_then(|it| it.strip_suffix(')')?.split_once(", "));
    match (pair.map_or(ty.sort, |(first, _)| sort_of(first)), pair.map(|(_, second)| second)) {
        (Sort::Unknown | Sort::Object, _) => &[],
        (Sort::Truth, None) => &["false", "true"],
        (Sort::Truth, Some("error")) => &["false, nil", "true, nil"],
        (Sort::Integer, None) => &["0", "-1"],
        (Sort::Real | Sort::Character, None) => &["0"],
        (Sort::Integer | Sort::Real | Sort::Character, Some("error")) => &["0, nil"],
        (Sort::Integer | Sort::Real | Sort::Character, Some("bool")) => &["0, false"],
        (Sort::Text, None) => &["\"\""],
        (Sort::Text, Some("error")) => &["\"\", nil"],
        (Sort::Text, Some("bool")) => &["\"\", false"],
        (Sort::Truth, _) => &[],
        (_, None) => &["nil"],
        (_, Some("error")) => &["nil, nil"],
        (_, Some("bool")) => &["nil, false"],
        _ => &[],
    }
}
