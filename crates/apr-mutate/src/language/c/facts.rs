//! What shared code may ask about C.

use crate::language::facts::{Check, Crash, Facts, Hazard, NUMBER_CHECKS, NegativeIndex, check};
use crate::language::parse::read_need;
use crate::syntax::Sort::{
    self, Character, Integer, Object, Real, Reference, Text, Truth, Unknown,
};
use crate::syntax::{Form, Type, text};

pub const ZERO_CHECKS: &[Check] = &[
    check(Hazard::Zero, &[Unknown], ["!$", "$"]),
    check(Hazard::Empty, &[Text], ["*$ == '\\0'", "*$ != '\\0'"]),
    check(Hazard::Zero, &[Character], ["$ == '\\0'", "$ != '\\0'"]),
];

pub const FACTS: Facts = Facts {
    null: "NULL",
    error_jumps: "goto",

    checks_types: false,
    mixes_numbers: true,
    promotes_integers: true,
    text_is_pointer: true,
    negative_index: NegativeIndex::Undefined,
    sort_of,
    type_of_quoted: |literal| if literal.form == Form::Text { "char *" } else { "char" },
    sort_of_receiver: |_, access| {
        if access.qualifier().ends_with('.') { Unknown } else { Reference }
    },
    converts: |_, _| true,
    may_be_negative: |ty| !is_unsigned(ty),

    write: read_need,
    jump: super::names::jump_need,
    needs_declarations: true,
    fallbacks: &[("NULL", "0"), ("false", "0"), ("true", "1")],
    allows_undefined_values: true,

    results: &[
        ("strlen strnlen strspn strcspn fread fwrite", "size_t"),
        ("strcmp strncmp memcmp atoi snprintf sprintf tolower toupper", "int"),
        ("strchr strrchr strstr strdup getenv", "char *"),
        ("malloc calloc realloc memchr", "void *"),
        ("abs labs fabs", "="),
    ],
    checks: &[
        &[check(Hazard::Null, &[Reference, Text], ["$ == NULL", "$ != NULL"])],
        ZERO_CHECKS,
        NUMBER_CHECKS,
    ],
    lengths: &[(Text, "strlen($)")],
    defaults,
    rules: include_str!("rules.txt"),
    confusable: &[
        "memcpy memmove",
        "strchr strrchr",
        "strcpy strcat",
        "strncpy strncat",
        "strspn strcspn",
        "strncmp memcmp",
        "tolower toupper",
        "isdigit isxdigit isalpha isalnum isspace",
        "floor ceil round",
        "fmin fmax",
    ],

    // The words of the sanitizers and the shell.
    symptoms: &[
        (Crash::Null, &["null pointer", "segv", "segmentation", "segfault"]),
        (Crash::Bounds, &["overflow", "segv", "segmentation", "segfault"]),
        (Crash::Zero, &["fpe", "floating point exception"]),
    ],
    library_folders: &["/usr/include/"],
    test_name_fillers: "c",
    ..Facts::USUAL
};

pub fn sort_of(name: &str) -> Sort {
    let has = |words| text::words(name.as_bytes()).any(|word| text::is_one_of(word, words));
    let is_sized = name.ends_with("_t")
        && ["int", "size", "off", "ptrdiff"].iter().any(|it| name.contains(it));
    match name.matches('*').count() {
        1 if has("char") => Text,
        1.. => Reference,
        0 if has("bool _Bool") => Truth,
        0 if has("float double") => Real,
        0 if has("char") => Character,
        0 if has("int long short unsigned signed") || is_sized => Integer,
        0 => Object,
    }
}

fn is_unsigned(ty: &Type) -> bool {
    ty.name.starts_with('u') || ty.name == "size_t"
}

pub fn defaults(ty: &Type) -> &'static [&'static str] {
    match ty.sort {
        Truth => &["false", "true"],
        Integer if is_unsigned(ty) => &["0", "1"],
        Integer => &["0", "-1", "1"],
        Real | Character => &["0"],
        Reference | Text => &["NULL"],
        _ => &[],
    }
}
