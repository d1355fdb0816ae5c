//! What shared code may ask about Java.

use crate::language::facts::{
    Check, Crash, Exceptions, Facts, Hazard, NUMBER_CHECKS, check, sort_by_member,
};
use crate::syntax::Sort::{
    self, Array, Character, Collection, Integer, Real, Reference, Text, Truth, Unknown,
};
use crate::syntax::{Form, Need, TermRef, Type, base_name, text};

const NULL_OR_EMPTY: [&str; 2] = ["$ == null || $.isEmpty()", "$ != null && !$.isEmpty()"];
const NULL_OR_NO_ELEMENTS: [&str; 2] = ["$ == null || $.length == 0", "$ != null && $.length > 0"];
const CHECKS: &[Check] = &[
    check(Hazard::Null, &[Reference, Text, Array, Collection], ["$ == null", "$ != null"]),
    check(Hazard::Empty, &[Text, Collection], ["$.isEmpty()", "!$.isEmpty()"]),
    check(Hazard::Empty, &[Array], ["$.length == 0", "$.length > 0"]),
    check(Hazard::Null, &[Text, Collection], NULL_OR_EMPTY),
    check(Hazard::Null, &[Array], NULL_OR_NO_ELEMENTS),
    check(Hazard::Zero, &[Character], ["$ == 0", "$ != 0"]),
    check(Hazard::Zero, &[Real], ["Double.isNaN($)", "!Double.isNaN($)"]),
];

pub(super) static FACTS: Facts = Facts {
    exceptions: Some(&Exceptions {
        attempt: "try",
        handler: "catch ($ ignored)",
        named_handler: "catch ($ cause)",
        throw: "throw new $a($b)",
        rethrow: "throw new $(cause.getMessage())",
        nothing: "// It is safe to go on.",
        never_caught: "NullPointerException ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException \
            IndexOutOfBoundsException StackOverflowError",
    }),
    declares_variable,

    promotes_integers: true,
    truth_type: "boolean",
    sort_of,
    type_of_quoted: |literal| if literal.form == Form::Text { "String" } else { "char" },
    sort_of_receiver,
    converts: |wanted, given| {
        wanted.name == "long" || wanted.name.is_empty() && given.name == "int"
    },

    read_outer: |name| Need::new(super::items::FIELD, name),

    static_access: Some("."),
    own_static: Some(""),
    own_method: Some(""),
    inherited: Some("super.$"),
    is_always_inherited: |name| matches!(name, "toString" | "equals" | "hashCode"),

    library_types: "IllegalArgumentException IllegalStateException NumberFormatException NullPointerException \
        ArithmeticException ClassCastException IndexOutOfBoundsException ArrayIndexOutOfBoundsException \
        StringIndexOutOfBoundsException UnsupportedOperationException",
    results: &[
        ("length size indexOf lastIndexOf compareTo hashCode ordinal intValue parseInt", "int"),
        ("charAt", "char"),
        (
            "isEmpty equals contains containsKey startsWith endsWith hasNext isLetter isDigit",
            "boolean",
        ),
        ("toString substring trim getMessage getName", "String"),
        ("toCharArray", "char[]"),
        ("getBytes", "byte[]"),
        ("sqrt pow floor ceil doubleValue", "double"),
        ("abs min max toUpperCase toLowerCase", "="),
    ],
    checks: &[CHECKS, NUMBER_CHECKS],
    presence_queries: "isPresent",
    position_methods: "get remove pop charAt substring",
    lengths: &[(Array, "$.length"), (Text, "$.length()"), (Collection, "$.size()")],
    defaults,
    rules: include_str!("rules.txt"),
    may_wrap: |ty| !matches!(&*ty.name, "byte" | "short"),
    confusable: &[
        "min max",
        "floor ceil",
        "indexOf lastIndexOf",
        "startsWith endsWith",
        "toLowerCase toUpperCase",
        "containsKey containsValue",
        "addFirst addLast",
        "getFirst getLast removeFirst removeLast",
        "peek poll",
        "isLetter isDigit isLetterOrDigit isWhitespace",
        "isUpperCase isLowerCase",
        "isNaN isInfinite",
        "replaceAll replaceFirst",
        "anyMatch allMatch noneMatch",
        "MIN_VALUE MAX_VALUE",
        "IllegalArgumentException IllegalStateException IndexOutOfBoundsException NullPointerException",
    ],

    symptoms: &[(Crash::Null, &["nullpointer"]), (Crash::Bounds, &["outofbounds"])],
    test_name_fillers: "java org com net",
    frame_fits,
    ..Facts::USUAL
};

fn sort_of(name: &str) -> Sort {
    let collections = "List ArrayList LinkedList Set HashSet TreeSet Map HashMap TreeMap \
        LinkedHashMap Collection Deque ArrayDeque Queue Stack";
    match name {
        "var" => Unknown,
        "boolean" => Truth,
        "int" | "long" | "short" | "byte" => Integer,
        "float" | "double" => Real,
        "char" => Character,
        "String" => Text,
        _ if name.ends_with(']') => Array,
        _ if text::is_one_of(base_name(name).as_bytes(), collections) => Collection,
        _ => Reference,
    }
}

fn defaults(ty: &Type) -> &'static [&'static str] {
    match ty.sort {
        Truth => &["false", "true"],
        Integer => &["0", "-1"],
        Real | Character => &["0"],
        Text => &["null", "\"\""],
        Unknown => &[],
        _ => &["null"],
    }
}

/// As in `shape instanceof Circle circle`.
fn declares_variable(term: TermRef<'_>) -> bool {
    let pattern = term.text().split_once(" instanceof ");
    term.form == Form::Other && pattern.is_some_and(|(_, pattern)| pattern.contains(' '))
}

fn sort_of_receiver(receiver: TermRef<'_>, access: TermRef<'_>) -> Sort {
    let telling =
        [(Text, "substring trim startsWith endsWith"), (Collection, "containsKey addAll")];
    let is_package =
        matches!(receiver.text().split('.').next(), Some("java" | "javax" | "org" | "com"));
    match access.form {
        Form::Index => Array,
        _ if !receiver.is_local() && (receiver.is_capitalised() || is_package) => Unknown,
        _ => sort_by_member(access, &telling).unwrap_or(Reference),
    }
}

/// A JVM gives no folder, but the package, as in `at app//a.b.Class.method(Class.java:3)`.
fn frame_fits(line: &str, path: &str, source: &[u8]) -> bool {
    let Some((method, _)) = line.split_once(&format!("({path}:")) else { return true };
    let method = method.rsplit([' ', '\t', '/']).next().unwrap_or_default();
    let named = method.rsplitn(3, '.').nth(2).unwrap_or_default();
    let mut lines =
        source[text::content_start(source)..].split(|byte| matches!(byte, b'\n' | b';'));
    let declared = lines.find_map(|line| line.trim_ascii().strip_prefix(b"package "));
    declared.unwrap_or_default().trim_ascii() == named.as_bytes()
}
