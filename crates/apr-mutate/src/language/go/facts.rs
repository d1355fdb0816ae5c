//! What shared code may ask about Go.

use super::{items, tidy, types};
use crate::language::facts::{Check, Crash, Facts, Hazard, NUMBER_CHECKS, check};
use crate::syntax::Form;
use crate::syntax::Sort::{Array, Character, Collection, Real, Reference, Text};

const CHECKS: &[Check] = &[
    check(Hazard::Null, &[Reference, Array, Collection], ["$ == nil", "$ != nil"]),
    check(Hazard::Empty, &[Array, Collection], ["len($) == 0", "len($) > 0"]),
    check(Hazard::Empty, &[Text], ["$ == \"\"", "$ != \"\""]),
    check(Hazard::Zero, &[Character], ["$ == 0", "$ != 0"]),
    check(Hazard::Zero, &[Real], ["math.IsNaN($)", "!math.IsNaN($)"]),
];

pub(super) static FACTS: Facts = Facts {
    null: "nil",
    terminator: "",
    if_head: "if $",
    loop_keyword: "for",
    may_break_before_block: false,
    error_jumps: "panic err",
    finish: tidy::finish,

    sort_of: types::sort_of,
    type_of_quoted: |literal| if literal.form == Form::Text { "string" } else { "rune" },
    type_by_own_rule: types::of_term,
    type_of_result: types::of_result,
    // A constant has no type of its own.
    converts: |wanted, given| !wanted.is_named() || !given.is_named() || wanted.sort == Character,
    may_be_negative: |ty| !ty.name.starts_with("uint"),

    read_outer: items::outer_need,
    may_repeat: |term, _| term.form != Form::Call || !term.is_named("recover panic copy make"),

    results: &[
        (
            "len cap copy Len Index IndexByte IndexRune IndexAny LastIndex LastIndexByte Count Compare NumField RuneCountInString",
            "int",
        ),
        (
            "Contains ContainsRune ContainsAny HasPrefix HasSuffix Equal EqualFold Is IsZero IsNil IsValid IsSpace IsDigit IsLetter IsUpper IsLower MatchString",
            "bool",
        ),
        ("String Error Sprintf Sprint Itoa Quote Join Repeat", "string"),
        ("Errorf", "error"),
        ("Split SplitN Fields", "[]string"),
        ("Bytes", "[]byte"),
        ("Atoi Read Write WriteString", "(int, error)"),
        ("ParseInt", "(int64, error)"),
        ("ParseUint", "(uint64, error)"),
        ("ParseFloat", "(float64, error)"),
        ("DecodeRune DecodeRuneInString", "(rune, int)"),
        ("Sqrt Pow Floor Ceil Round Abs", "float64"),
        ("ValueOf", "reflect.Value"),
        ("TypeOf", "reflect.Type"),
    ],
    checks: &[CHECKS, NUMBER_CHECKS],
    position_methods: "Field Index",
    lengths: &[(Array, "len($)"), (Text, "len($)"), (Collection, "len($)")],
    defaults: types::defaults,
    rules: include_str!("rules.txt"),
    confusable: &[
        "min max",
        "len cap",
        "Min Max",
        "Floor Ceil Round Trunc",
        "Index LastIndex",
        "IndexByte LastIndexByte",
        "HasPrefix HasSuffix Contains",
        "TrimPrefix TrimSuffix TrimLeft TrimRight Trim",
        "ToLower ToUpper",
        "IsLetter IsDigit IsSpace",
        "IsUpper IsLower",
        "Before After",
        "BigEndian LittleEndian",
        "PathEscape QueryEscape",
        "PathUnescape QueryUnescape",
    ],

    symptoms: &[
        (Crash::Null, &["nil pointer dereference", "entry in nil map"]),
        (Crash::Bounds, &["index out of range", "slice bounds out of range"]),
        (Crash::Zero, &["integer divide by zero"]),
    ],
    library_folders: &["/pkg/mod/"],
    test_name_fillers: "go example fuzz",
    ..Facts::USUAL
};
