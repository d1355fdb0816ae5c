//! What shared code may ask about C++, where it differs from C.

use crate::language::c::facts as c;
use crate::language::facts::{
    Check, Crash, Exceptions, Facts, Hazard, NUMBER_CHECKS, check, sort_by_member,
};
use crate::syntax::Sort::{self, Collection, Integer, Object, Optional, Reference, Text, Unknown};
use crate::syntax::{Form, TermRef, Type, base_name, text};

const CHECKS: &[Check] = &[
    check(Hazard::Null, &[Reference, Text], ["$ == nullptr", "$ != nullptr"]),
    check(Hazard::Null, &[Optional], ["!$", "$"]),
    check(Hazard::Empty, &[Collection], ["$.empty()", "!$.empty()"]),
];

pub static FACTS: Facts = Facts {
    null: "nullptr",
    error_jumps: "throw goto",
    exceptions: Some(&Exceptions {
        attempt: "try",
        handler: "catch (const $&)",
        named_handler: "catch (const $& error)",
        throw: "throw $a($b)",
        rethrow: "throw $(error.what())",
        nothing: "// It is safe to go on.",
        never_caught: "bad_alloc",
    }),
    is_macro: |term| term.form == Form::Call && term.name().ends_with("_cast"),

    sequence_types: "vector deque span",
    sort_of,
    type_by_own_rule: |term| (term.text() == "this").then(|| format!("{} *", term.owner())),
    sort_of_receiver,
    may_be_negative: |ty| (c::FACTS.may_be_negative)(ty) && !ty.name.ends_with("size_type"),
    fallbacks: &[],

    member_access: |ty| if ty.name.ends_with('*') { "->" } else { "." },
    own_static: Some(""),
    own_method: Some(""),

    results: &[
        ("size length capacity strlen find_first_of find_last_of find_first_not_of", "size_t"),
        ("find_last_not_of rfind", "size_t"),
        ("compare strcmp strncmp memcmp atoi stoi tolower toupper", "int"),
        ("empty has_value contains starts_with ends_with good eof fail", "bool"),
        ("substr str to_string", "string"),
        ("c_str what strchr strrchr strstr", "char *"),
        ("sqrt pow floor ceil round stod", "double"),
        ("abs min max", "="),
    ],
    checks: &[CHECKS, c::ZERO_CHECKS, NUMBER_CHECKS],
    presence_queries: "has_value",
    position_methods: "at substr",
    lengths: &[(Collection, "$.size()"), (Text, "strlen($)")],
    defaults,
    rules: include_str!("rules.txt"),
    confusable: &[
        "min max",
        "min_element max_element",
        "lower_bound upper_bound",
        "begin end",
        "cbegin cend",
        "rbegin rend",
        "front back",
        "first second",
        "push_back push_front",
        "pop_back pop_front",
        "size capacity",
        "resize reserve",
        "find rfind",
        "find_first_of find_last_of find_first_not_of find_last_not_of",
        "starts_with ends_with",
        "all_of any_of none_of",
        "find_if find_if_not",
        "sort stable_sort",
        "emplace insert_or_assign",
        "stoi stol stoll stoul stoull",
        "memcpy memmove",
        "tolower toupper",
        "isdigit isxdigit isalpha isalnum isspace",
        "floor ceil round",
        "invalid_argument out_of_range logic_error runtime_error length_error domain_error",
    ],

    symptoms: &[
        (Crash::Null, &["bad_optional_access", "bad optional access", "bad_function_call"]),
        (Crash::Bounds, &["out_of_range", "_m_range_check", "basic_string::"]),
    ],
    test_name_fillers: "cc cpp cxx",
    ..c::FACTS
};

/// A `std::string` counts as a collection, and only a `char *` as a text.
pub fn sort_of(name: &str) -> Sort {
    let collections = "string wstring string_view basic_string basic_string_view vector array deque \
        list span set multiset map multimap unordered_set unordered_map queue stack priority_queue";
    let is_of = |names| text::is_one_of(base_name(name).as_bytes(), names);
    let is_template = name.contains('<');
    match name {
        "" => Unknown,
        _ if name.ends_with('*') && is_template => Reference,
        _ if name.ends_with('*') => c::sort_of(name),
        _ if name.ends_with("size_type") || name.ends_with("difference_type") => Integer,
        _ if is_template && !name.ends_with('>') => Object,
        _ if is_of(collections) => Collection,
        _ if is_of("unique_ptr shared_ptr function") => Reference,
        _ if is_of("optional") => Optional,
        _ if is_template => Object,
        _ => c::sort_of(name),
    }
}

fn sort_of_receiver(_: TermRef<'_>, access: TermRef<'_>) -> Sort {
    let telling =
        [(Collection, "push_back emplace_back pop_back substr front back"), (Optional, "value_or")];
    // `[]` and `->` are also those of a container and of an iterator.
    let is_direct = access.qualifier().ends_with('.');
    sort_by_member(access, &telling).filter(|_| is_direct).unwrap_or(Unknown)
}

fn defaults(ty: &Type) -> &'static [&'static str] {
    match ty.sort {
        Reference | Text => &["nullptr"],
        Optional => &["std::nullopt"],
        Collection if ty.name.starts_with("string") => &["\"\""],
        Collection => &["{}"],
        _ => c::defaults(ty),
    }
}
