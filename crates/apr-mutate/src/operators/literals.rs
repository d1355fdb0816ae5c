//! Changing a literal.

use super::proposals::{Proposals, operator};
use crate::language::NegativeIndex;
use crate::model::Features;
use crate::site::{Form, Phrase, Quoted, Site, TermRef, Use};
use crate::syntax::is_comparison;

/// Each word is next to its opposite.
const TRUTH_VALUES: [&str; 6] = ["true", "false", "True", "False", "TRUE", "FALSE"];

operator! {
    /// Changes a literal: a number to a neighbour, zero or one; a truth value to the other; a string
    /// to an empty one; any to another from nearby or from the failure.
    Constant("constant", constant)
}

fn constant(site: &Site<'_>, out: &mut Proposals<'_>) {
    // A constant condition decides what the compiler takes to be reachable.
    let used = site.replaceable_terms().filter(|it| it.role != Use::Condition);
    for term in used.filter(|it| it.form.is_literal()) {
        let old = term.text();
        let mut propose = |features: Features, new: &str| {
            out.replace(features.with("beside", term.parent_operator()), term, &Phrase::parse(new))
        };
        let change = |name: &'static str| Features::of("change", name);
        match (term.form, TRUTH_VALUES.iter().position(|word| *word == old)) {
            (Form::Truth, Some(position)) => {
                propose(change("opposite"), TRUTH_VALUES[position ^ 1])
            }
            (Form::Number, _) => {
                neighbours(site, term).iter().for_each(|it| propose(change(it.0), &it.1))
            }
            // A format string must go on fitting its arguments.
            (Form::Text, _)
                if old.len() > 40 || old.starts_with('/') || old.contains(['{', '%', '\n']) =>
            {
                continue;
            }
            (Form::Text, _) => {
                Quoted::parse(old).iter().for_each(|it| propose(change("empty"), &it.holding("")))
            }
            _ => {}
        }
        for (other, features) in site.literals_like(term).into_iter().take(100) {
            let numbers = Number::parse(&other.text).zip(Number::parse(old));
            if numbers
                .is_none_or(|(new, old)| new.suffix == old.suffix && suits(site, term, new.value))
            {
                out.replace(features, term, &other);
            }
        }
    }
}

/// An integer literal, with how it is spelt.
struct Number<'a> {
    value: i128,
    /// How many digits it has if it is hexadecimal.
    hex_width: Option<usize>,
    suffix: &'a str,
}

impl<'a> Number<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (sign, rest) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (radix, rest) = rest.strip_prefix("0x").map_or((10, rest), |rest| (16, rest));
        let suffix = rest.trim_start_matches(|c: char| c.is_digit(radix) || c == '_');
        let digits = &rest[..rest.len() - suffix.len()];
        let is_plain = (suffix.is_empty() || suffix.starts_with(['u', 'U', 'l', 'L', 'i']))
            && (radix == 16 || digits == "0" || !digits.starts_with('0'));
        let value = sign * i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
        is_plain.then_some(Self { value, hex_width: (radix == 16).then_some(digits.len()), suffix })
    }

    fn spell(&self, value: i128) -> String {
        match self.hex_width {
            Some(width) if value >= 0 => format!("0x{value:0width$X}{}", self.suffix),
            _ => format!("{value}{}", self.suffix),
        }
    }
}

/// The numbers that a person may have meant instead of a literal, each with a name.
fn neighbours(site: &Site<'_>, term: TermRef<'_>) -> Vec<(&'static str, String)> {
    let old = term.text();
    let Some(number) = Number::parse(old) else {
        let is_decimal = old.contains('.') && old.ends_with(|c: char| c.is_ascii_digit());
        let plain = ["0.0", "1.0"].into_iter().filter(|_| is_decimal);
        return plain.map(|new| (new, new.into())).collect();
    };
    let n = number.value;
    let bits = |value: i128| (128 - value.unsigned_abs().leading_zeros()).max(7);
    let may_overflow = |new| {
        new > n && bits(new) != bits(n) && matches!(bits(n), 7 | 8 | 15 | 16 | 31 | 32 | 63 | 64)
    };
    let names = ["one more", "one less", "0", "1", "-1", "negated", "doubled", "halved"];
    let guesses = names.into_iter().zip([n + 1, n - 1, 0, 1, -1, -n, n * 2, n / 2]);
    let suitable = guesses.filter(|&(_, new)| {
        new != n && !(site.facts.checks_types && may_overflow(new)) && suits(site, term, new)
    });
    suitable.map(|(name, new)| (name, number.spell(new))).collect()
}

/// Whether a person would write this number in a literal's place, and a compiler take it.
fn suits(site: &Site<'_>, term: TermRef<'_>, value: i128) -> bool {
    let (facts, operator) = (site.facts, term.parent_operator());
    let is_arithmetic = !matches!(operator, "" | "=") && !is_comparison(operator);
    let may_be_negative = (facts.mixes_numbers || (facts.may_be_negative)(&term.ty))
        && (term.role != Use::Index || facts.negative_index == NegativeIndex::CountsFromEnd)
        && !term.text().ends_with(['u', 'U']);
    match value {
        ..0 => may_be_negative && !is_arithmetic,
        // `x + 0` is better written without the operand.
        0 => !is_arithmetic,
        _ => value < 64 || !operator.starts_with("<<") && !operator.starts_with(">>"),
    }
}
