//! What shared code may ask about JavaScript and TypeScript.

use crate::language::facts::{Check, Crash, Exceptions, Facts, Hazard, check, sort_by_member};
use crate::syntax::Sort::{self, Collection, Integer, Object, Real, Text, Truth, Unknown};
use crate::syntax::{Form, TermRef, Type, base_name};

const ANY: &[Sort] = &[Unknown, Object, Text, Collection, Integer, Real];
const NUMBERS: &[Sort] = &[Integer, Real];

const PRESENCE_CHECKS: &[Check] = &[
    check(Hazard::Null, &[Unknown, Object, Text, Collection], ["!$", "$"]),
    check(Hazard::Null, ANY, ["$ === undefined", "$ !== undefined"]),
    check(Hazard::Null, ANY, ["$ == null", "$ != null"]),
    check(Hazard::Null, &[Unknown, Object], ["$ === null", "$ !== null"]),
];

const CHECKS: &[Check] = &[
    check(Hazard::Empty, &[Unknown, Text, Collection], ["$.length === 0", "$.length > 0"]),
    check(Hazard::Empty, &[Text, Collection], ["$.length < 2", "$.length > 1"]),
    check(Hazard::Empty, &[Unknown, Text], ["$ === ''", "$ !== ''"]),
    check(Hazard::Zero, &[Unknown, Integer, Real], ["$ === 0", "$ !== 0"]),
    check(Hazard::Negative, NUMBERS, ["$ < 0", "$ >= 0"]),
    check(Hazard::Negative, NUMBERS, ["$ <= 0", "$ > 0"]),
    check(Hazard::Type, NUMBERS, ["Number.isNaN($)", "!Number.isNaN($)"]),
    check(Hazard::Type, NUMBERS, ["!Number.isFinite($)", "Number.isFinite($)"]),
    check(Hazard::Type, &[Unknown, Text], ["typeof $ !== 'string'", "typeof $ === 'string'"]),
    check(Hazard::Type, &[Unknown, Integer], ["typeof $ !== 'number'", "typeof $ === 'number'"]),
    check(Hazard::Type, &[Unknown], ["typeof $ !== 'function'", "typeof $ === 'function'"]),
    check(Hazard::Type, &[Unknown, Object], ["typeof $ !== 'object'", "typeof $ === 'object'"]),
    check(Hazard::Type, &[Unknown, Collection], ["!Array.isArray($)", "Array.isArray($)"]),
];

pub(super) static FACTS: Facts = Facts {
    equality: ["===", "!=="],
    object_comparisons: &[["===", "!=="]],
    type_tests: Some(["$a instanceof $b", "$b in $a"]),
    declaring_words: "export const let var",
    exceptions: Some(&Exceptions {
        attempt: "try",
        handler: "catch",
        named_handler: "catch (error)",
        throw: "throw new $a($b)",
        rethrow: "throw new $(String(error))",
        nothing: "// ignored",
        never_caught: "ReferenceError",
    }),

    has_static_types: false,
    checks_types: false,
    mixes_numbers: true,
    logic_gives_operand: true,
    ill_typed: ";void (() => \"\".apr$none);",
    truth_type: "boolean",
    sequence_types: "Array ReadonlyArray",
    has_lenient_indices: true,
    sort_of,
    type_of_quoted: |term| if term.text().starts_with('/') { "RegExp" } else { "string" },
    sort_of_receiver,

    initialiser: "constructor",
    own_method: Some("this."),
    own_object: Some("this"),
    // These change their object, though their names do not say so.
    may_repeat: |term, callee| {
        !(term.form == Form::Call
            && term.is_named("shift unshift splice sort reverse fill then require"))
            && (Facts::USUAL.may_repeat)(term, callee)
    },

    library_types: "Array Date Error EvalError Function Map Object Promise RangeError RegExp Set \
        SyntaxError TypeError URIError URL Uint8Array",
    results: &[
        (
            "length indexOf lastIndexOf findIndex search charCodeAt codePointAt parseInt floor ceil round trunc getTime",
            "number",
        ),
        ("Number parseFloat", "number"),
        (
            "Boolean includes startsWith endsWith test has some every isArray isNaN isFinite isInteger hasOwn hasOwnProperty",
            "boolean",
        ),
        (
            "String join trim trimStart trimEnd toLowerCase toUpperCase replace replaceAll charAt substring substr \
             padStart padEnd repeat toString toFixed stringify",
            "string",
        ),
        ("split map filter flat flatMap keys values entries", "Array"),
        ("abs min max", "="),
    ],
    checks: &[PRESENCE_CHECKS, CHECKS],
    presence_checks: PRESENCE_CHECKS,
    position_methods: "at charAt charCodeAt",
    lengths: &[(Text, "$.length"), (Collection, "$.length"), (Unknown, "$.length")],
    defaults,
    rules: include_str!("rules.txt"),
    confusable: &[
        "min max",
        "some every",
        "floor ceil round trunc",
        "parseInt parseFloat Number",
        "trim trimStart trimEnd",
        "toLowerCase toUpperCase",
        "startsWith endsWith includes",
        "indexOf lastIndexOf",
        "find findIndex findLast filter",
        "map forEach flatMap filter",
        "slice substring substr splice",
        "replace replaceAll",
        "padStart padEnd",
        "push unshift",
        "pop shift",
        "keys values entries",
        "has get",
        "length size",
        "call apply bind",
        "on once",
        "then catch finally",
        "all allSettled race any",
        "resolve reject",
        "charAt charCodeAt codePointAt",
        "isNaN isFinite isInteger",
        "encodeURI encodeURIComponent",
        "decodeURI decodeURIComponent",
        "Error TypeError RangeError SyntaxError",
    ],

    symptoms: &[(
        Crash::Null,
        &["properties of undefined", "properties of null", "cannot destructure property"],
    )],
    library_folders: &["node_modules/", "node:"],
    test_name_fillers: "js mjs cjs jsx ts mts cts tsx",
    ..Facts::USUAL
};

fn sort_of(name: &str) -> Sort {
    let mut members =
        name.split('|').map(str::trim).filter(|it| !matches!(*it, "" | "undefined" | "null"));
    let (Some(only), None) = (members.next(), members.next()) else { return Unknown };
    match base_name(only) {
        _ if only.contains("=>") => Unknown,
        _ if only.ends_with(']') => Collection,
        "number" => Integer,
        "boolean" => Truth,
        "string" => Text,
        "Array" | "ReadonlyArray" | "Set" | "Map" | "Record" | "Iterable" => Collection,
        // A single letter is a parameter of a generic type.
        name if name.len() > 1 && name.starts_with(char::is_uppercase) && name != "Promise" => {
            Object
        }
        _ => Unknown,
    }
}

fn defaults(ty: &Type) -> &'static [&'static str] {
    match ty.sort {
        Truth => &["false", "true"],
        Integer | Real => &["0", "-1"],
        Text => &["\"\""],
        Collection if ty.name.starts_with("Record") => &["{}"],
        Collection if ty.is_named() => &["[]"],
        Collection => &["[]", "{}"],
        _ => &["undefined", "null"],
    }
}

fn sort_of_receiver(receiver: TermRef<'_>, access: TermRef<'_>) -> Sort {
    let telling = [
        (
            Text,
            "trim toLowerCase toUpperCase split startsWith endsWith replace charAt charCodeAt substring match",
        ),
        (
            Collection,
            "push pop shift unshift splice map filter forEach reduce some every find sort",
        ),
    ];
    match access.form {
        _ if !receiver.is_local() && receiver.is_capitalised() => Unknown,
        Form::Index => Unknown,
        _ => sort_by_member(access, &telling).unwrap_or(Unknown),
    }
}
