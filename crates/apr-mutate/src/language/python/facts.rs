//! What shared code may ask about Python.

use super::names::Context;
use crate::language::facts::{
    Check, Crash, Exceptions, Facts, Hazard, NUMBER_CHECKS, NegativeIndex, check, sort_by_member,
};
use crate::syntax::Sort::{self, Collection, Integer, Object, Real, Text, Truth, Unknown};
use crate::syntax::{Form, Need, TermRef, Type, base_name};

const PRESENCE_CHECKS: &[Check] = &[
    check(Hazard::Null, &[Unknown, Object, Text, Collection], ["$ is None", "$ is not None"]),
    check(Hazard::Empty, &[Unknown, Object, Text, Collection], ["not $", "$"]),
];

pub(super) static FACTS: Facts = Facts {
    and: "and",
    or: "or",
    not: "not ",
    null: "None",
    truth_values: ["True", "False"],
    terminator: "",
    if_head: "if $:",
    block: ["", ""],
    may_break_before_block: false,
    error_jumps: "raise",
    membership: Some(["not in", "in"]),
    object_comparisons: &[["is", "is not"], ["==", "!="]],
    type_tests: Some(["isinstance($a, $b)", "hasattr($a, $b)"]),
    exceptions: Some(&Exceptions {
        attempt: "try:",
        handler: "except $:",
        named_handler: "except $ as error:",
        throw: "raise $a($b)",
        rethrow: "raise $(str(error)) from error",
        nothing: "pass",
        never_caught: "NameError UnboundLocalError RecursionError",
    }),

    has_static_types: false,
    checks_types: false,
    logic_gives_operand: true,
    void_type: "None",
    sequence_types: "list",
    negative_index: NegativeIndex::CountsFromEnd,
    has_lenient_indices: true,
    sort_of,
    type_of_quoted: |_| "str",
    sort_of_receiver,

    read: |name| Need::new("read", name),
    write: |name| Need::new("write", name),
    read_outer: |name| Need::new("read", name),
    jump: |keyword| if keyword == "return" { Context::Return } else { Context::Loop }.need(),

    has_keyword_arguments: true,
    initialiser: "__init__",
    own_class: Some("type(self)"),
    inherited: Some("super().$"),
    is_always_inherited: |name| name.starts_with("__"),
    // A call of a capitalised name makes a new object.
    may_repeat: |term, callee| {
        !(term.form == Form::Call && term.is_capitalised())
            && (Facts::USUAL.may_repeat)(term, callee)
    },

    library_types: "str bytes bytearray int float complex bool list tuple set frozenset dict range slice \
        ValueError TypeError KeyError IndexError LookupError AttributeError OverflowError ZeroDivisionError \
        RuntimeError RecursionError NotImplementedError StopIteration SyntaxError ImportError NameError \
        OSError EOFError FileNotFoundError PermissionError UnicodeError UnicodeDecodeError UnicodeEncodeError",
    declining: (
        "__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __add__ __sub__ __mul__ __truediv__ __and__ __or__ __xor__",
        "NotImplemented",
    ),
    results: &[
        ("len int ord index find rfind count", "int"),
        ("float", "float"),
        ("bool isinstance hasattr callable any all startswith endswith isdigit isspace", "bool"),
        ("str repr chr join format strip lstrip rstrip lower upper replace decode", "str"),
        ("list sorted split rsplit splitlines", "list"),
        ("tuple", "tuple"),
        ("dict", "dict"),
        ("set frozenset", "set"),
        ("abs min max", "="),
    ],
    checks: &[
        PRESENCE_CHECKS,
        &[
            check(Hazard::Null, &[Integer, Real], ["$ is None", "$ is not None"]),
            check(Hazard::Zero, &[Unknown], ["$ == 0", "$ != 0"]),
            check(Hazard::Empty, &[Text, Collection], ["len($) < 2", "len($) > 1"]),
            check(
                Hazard::Type,
                &[Unknown, Text, Collection],
                ["isinstance($, str)", "not isinstance($, str)"],
            ),
            check(
                Hazard::Type,
                &[Unknown, Text],
                ["isinstance($, bytes)", "not isinstance($, bytes)"],
            ),
            check(
                Hazard::Type,
                &[Unknown, Collection],
                ["isinstance($, list)", "not isinstance($, list)"],
            ),
            check(
                Hazard::Type,
                &[Unknown, Collection],
                ["isinstance($, dict)", "not isinstance($, dict)"],
            ),
            check(
                Hazard::Type,
                &[Unknown, Integer],
                ["isinstance($, bool)", "not isinstance($, bool)"],
            ),
            check(Hazard::Type, &[Unknown], ["callable($)", "not callable($)"]),
            check(Hazard::Empty, &[Text], ["not $.strip()", "$.strip()"]),
        ],
        NUMBER_CHECKS,
    ],
    presence_checks: PRESENCE_CHECKS,
    lengths: &[(Text, "len($)"), (Collection, "len($)"), (Unknown, "len($)")],
    defaults,
    rules: include_str!("rules.txt"),
    confusable: &[
        "min max",
        "any all",
        "int float round",
        "str repr",
        "list tuple set sorted",
        "floor ceil",
        "strip lstrip rstrip",
        "lower upper casefold",
        "startswith endswith",
        "find rfind index",
        "split rsplit",
        "partition rpartition",
        "ljust rjust",
        "append extend",
        "remove discard",
        "get pop setdefault",
        "keys values items",
        "match search fullmatch",
        "isdigit isalpha isalnum isdecimal",
        "encode decode",
        "copy deepcopy",
        "pop popleft",
        "bisect_left bisect_right",
        "ValueError TypeError KeyError IndexError AttributeError OverflowError OSError",
        "str bytes int float bool list tuple set dict",
        "isinstance issubclass",
    ],

    symptoms: &[
        (Crash::Null, &["nonetype"]),
        (Crash::Bounds, &["indexerror", "keyerror"]),
        (Crash::Zero, &["zerodivision"]),
    ],
    library_folders: &["site-packages/", "dist-packages/", "lib/python3"],
    test_name_fillers: "py",
    split_frame: |line| line.trim_start().strip_prefix("File \"")?.split_once("\", line "),
    is_reversed_trace: |line| line.contains("File \"") || line.contains(".py:"),
    ..Facts::USUAL
};

fn sort_of(name: &str) -> Sort {
    match &*base_name(name).to_lowercase() {
        _ if name.contains('|') => Unknown,
        "any" | "object" | "optional" | "union" | "none" | "t" => Unknown,
        "int" => Integer,
        "float" => Real,
        "bool" => Truth,
        "str" | "bytes" => Text,
        "list" | "tuple" | "set" | "dict" | "sequence" | "mapping" | "iterable" => Collection,
        _ => Object,
    }
}

fn defaults(ty: &Type) -> &'static [&'static str] {
    match (ty.sort, &*base_name(&ty.name).to_lowercase()) {
        (Truth, _) => &["False", "True"],
        (Integer | Real, _) => &["0", "-1"],
        (Text, _) => &["\"\""],
        (Collection, "dict" | "mapping") => &["{}"],
        (Collection, "tuple") => &["()"],
        (Collection, _) => &["[]"],
        _ => &["None"],
    }
}

fn sort_of_receiver(receiver: TermRef<'_>, access: TermRef<'_>) -> Sort {
    let telling = [
        (Text, "strip lstrip rstrip lower upper split startswith endswith encode splitlines"),
        (Collection, "append extend insert pop add items keys values sort setdefault"),
    ];
    match access.form {
        Form::Index => Collection,
        _ if !receiver.is_local() && receiver.is_capitalised() => Unknown,
        _ => sort_by_member(access, &telling).unwrap_or(Unknown),
    }
}
