//! What shared code may ask about Rust.

use crate::language::facts::{Crash, Facts, Hazard, Ownership, check, sort_by_member};
use crate::syntax::Sort::{
    self, Array, Character, Collection, Integer, Object, Optional, Real, Reference, Text, Truth,
    Unknown,
};
use crate::syntax::{Declaration, Form, Need, Receiver, TermRef, Type, Use, base_name, text};

pub(super) static FACTS: Facts = Facts {
    null: "None",
    if_head: "if $",
    may_break_before_block: false,
    error_jumps: "Err",
    // Not every type can be compared.
    object_comparisons: &[],
    is_macro,

    sequence_types: "Vec",
    unsigned_index: Some("usize"),
    sort_of,
    type_of_quoted: |literal| match (literal.form, literal.text().starts_with('b')) {
        (Form::Text, false) => "&str",
        (Form::Text, true) => "",
        (_, false) => "char",
        (_, true) => "u8",
    },
    sort_of_receiver,
    may_be_negative: |ty| ty.name.starts_with(['i', 'f']),
    unwrapping_methods: Some("unwrap expect"),
    ownership: Some(&OWNERSHIP),

    jump: |keyword| match keyword {
        "return" => Need::new("value", b"").within(keyword),
        _ => Need::new(keyword, b""),
    },
    unchecked_code: Some(|| super::items::context("unsafe")),

    static_access: Some("::"),
    own_static: Some("Self::"),
    own_method: Some("self."),
    may_repeat,

    results: &[
        ("len capacity count len_utf8 size_of", "usize"),
        ("leading_zeros trailing_zeros count_ones", "u32"),
        (
            "is_empty is_some is_none is_ok is_err contains contains_key starts_with ends_with any all",
            "bool",
        ),
        ("to_string", "String"),
        ("trim trim_start trim_end as_str", "&str"),
        (
            "get get_mut first last next pop peek position rposition find rfind strip_prefix \
             strip_suffix checked_add checked_sub checked_mul checked_div",
            "Option<_>",
        ),
        (
            "min max abs pow saturating_add saturating_sub wrapping_add wrapping_sub wrapping_mul",
            "=",
        ),
    ],
    checks: &[&[
        check(Hazard::Null, &[Optional], ["$.is_none()", "$.is_some()"]),
        check(Hazard::Null, &[Reference], ["$.is_null()", "!$.is_null()"]),
        check(Hazard::Empty, &[Text, Array, Collection], ["$.is_empty()", "!$.is_empty()"]),
        check(Hazard::Empty, &[Text, Array, Collection], ["$.len() < 2", "$.len() > 1"]),
        check(Hazard::Zero, &[Integer], ["$ == 0", "$ != 0"]),
        check(Hazard::Negative, &[Integer], ["$ < 0", "$ >= 0"]),
        check(Hazard::Zero, &[Real], ["$ == 0.0", "$ != 0.0"]),
        check(Hazard::Negative, &[Real], ["$ < 0.0", "$ >= 0.0"]),
    ]],
    presence_queries: "is_some is_ok",
    position_methods: "get remove pop split_at",
    lengths: &[(Array, "$.len()"), (Text, "$.len()"), (Collection, "$.len()")],
    defaults,
    rules: include_str!("rules.txt"),
    may_wrap: |ty| if ty.sort == Text { ty.name == "&str" } else { !ty.name.is_empty() },
    confusable: &[
        "min max",
        "any all",
        "floor ceil round trunc",
        "first last",
        "find rfind",
        "starts_with ends_with",
        "strip_prefix strip_suffix",
        "trim trim_start trim_end",
        "is_some is_none",
        "is_ok is_err",
        "unwrap unwrap_or_default",
        "to_lowercase to_uppercase",
        "to_ascii_lowercase to_ascii_uppercase",
        "is_ascii_digit is_ascii_hexdigit is_ascii_alphabetic is_ascii_alphanumeric",
        "is_alphabetic is_alphanumeric is_numeric",
        "push_back push_front",
        "pop_back pop_front",
        "wrapping_add saturating_add wrapping_sub saturating_sub",
        "checked_add checked_sub checked_mul",
        "leading_zeros trailing_zeros",
        "rotate_left rotate_right",
        "to_le_bytes to_be_bytes",
        "from_le_bytes from_be_bytes",
        "Less Greater Equal",
        "MIN MAX",
    ],

    symptoms: &[(Crash::Null, &["`none`"]), (Crash::Bounds, &["overflow"])],
    library_folders: &["/.cargo/", "/rustc/", "/rustlib/"],
    test_name_fillers: "rs",
    ..Facts::USUAL
};

static OWNERSHIP: Ownership = Ownership {
    is_copied,
    is_shared_borrow: |term| {
        let before = |outer: TermRef<'_>| term.file.slice(&(outer.span.start..term.span.start));
        term.parent().is_some_and(|outer| outer.form == Form::Prefix && before(outer).trim() == "&")
    },
    survives,
    may_write_through: |variable, is_assignable| {
        variable.ty.name.starts_with("&mut") || !variable.ty.name.starts_with('&') && is_assignable
    },
};

fn is_copied(ty: &Type) -> bool {
    ty.sort.is_scalar() || ty.name.starts_with(['&', '*']) && !ty.name.starts_with("&mut")
}

/// Whether a variable seems neither moved nor mutably borrowed for good by its `last` use.
fn survives(last: TermRef<'_>, is_read_later: bool) -> bool {
    let is_in_place = |term: TermRef<'_>| matches!(term.role, Use::Receiver | Use::Target);
    let mut chain =
        std::iter::successors(Some(last), |&term| term.parent().filter(|_| is_in_place(term)));
    let borrows =
        |term: TermRef<'_>| term.name().ends_with("_mut") || term.text().starts_with("&mut");
    let is_kept = |top: TermRef<'_>| {
        matches!(top.role, Use::Value | Use::Iterated) && !top.ty.sort.is_scalar()
    };
    let is_borrowed = chain.clone().any(borrows) && chain.clone().last().is_some_and(is_kept);
    let is_moved =
        !is_in_place(last) || chain.nth(1).is_some_and(|call| call.name().starts_with("into"));
    // A later read shows that it was copied, or moved only on another path.
    !is_borrowed && (!is_moved || is_read_later || last.ty.name.starts_with('&'))
}

fn is_macro(term: TermRef<'_>) -> bool {
    term.form == Form::Call && term.file.text.as_bytes().get(term.name.end) == Some(&b'!')
}

fn may_repeat(term: TermRef<'_>, callee: Option<&Declaration>) -> bool {
    let is_raw_pointer = |part: TermRef<'_>| part.ty.sort == Reference;
    let is_lent =
        |it: TermRef<'_>| is_copied(&it.ty) || it.form == Form::Closure || it.operator == "&";
    match term.form {
        Form::Prefix => !term.parts().any(is_raw_pointer),
        // A method that needs a trait has it in scope, since the file already calls it.
        Form::Call => {
            !is_macro(term)
                && callee.is_none_or(|it| !it.is_restricted || it.receiver == Receiver::Shared)
                && term.arguments().into_iter().all(is_lent)
        }
        _ => true,
    }
}

fn sort_of_receiver(receiver: TermRef<'_>, access: TermRef<'_>) -> Sort {
    let telling = [
        (Optional, "is_some is_none"),
        (Text, "chars trim push_str"),
        (Collection, "is_empty push"),
    ];
    let is_constant = !receiver.is_local() && receiver.is_capitalised();
    sort_by_member(access, &telling).filter(|_| !is_constant).unwrap_or(Unknown)
}

fn sort_of(name: &str) -> Sort {
    let integers = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
    let collections = "Vec VecDeque HashMap HashSet BTreeMap BTreeSet BinaryHeap";
    match (name, base_name(name)) {
        ("_", _) => Unknown,
        ("bool", _) => Truth,
        ("char", _) => Character,
        ("f32" | "f64", _) => Real,
        _ if text::is_one_of(name.as_bytes(), integers) => Integer,
        _ if name.starts_with('*') => Reference,
        _ if name.trim_start_matches('&').trim_start_matches("mut ").starts_with('[') => Array,
        _ if name.starts_with('(') => Object,
        (_, "str" | "String") => Text,
        (_, "Option") => Optional,
        (_, base) if text::is_one_of(base.as_bytes(), collections) => Collection,
        _ => Object,
    }
}

fn defaults(ty: &Type) -> &'static [&'static str] {
    match (ty.sort, &*ty.name) {
        (Truth, _) => &["false", "true"],
        (Integer, _) => &["0"],
        (Real, _) => &["0.0"],
        (Optional, _) => &["None"],
        (_, "String") => &["String::new()"],
        (_, "&str") => &["\"\""],
        (_, name) if name.starts_with("Vec<") => &["Vec::new()"],
        (_, name) if name.starts_with("&[") && !name.contains(';') => &["&[]"],
        (_, name) if name.ends_with("fmt::Result") || name.contains("Result<()") => &["Ok(())"],
        (_, name) if name.contains("Result<Option<") => &["Ok(None)"],
        (_, name) if name.contains("Result<usize") => &["Ok(0)"],
        _ => &[],
    }
}
