//! The errors of rustc, in its usual, short and JSON forms.

use crate::instrument::complaint::{Complaint, Fault, Spot, without_colours};

/// Errors of name resolution, types and privacy that no switch can cause.
const INVALID: &str = "E0004 E0023 E0026 E0027 E0061 E0063 E0067 E0069 E0070 E0106 E0107 E0133 \
    E0261 E0267 E0268 E0271 E0277 E0308 E0317 E0368 E0369 E0401 E0404 E0405 E0411 E0412 E0422 E0423 \
    E0424 E0425 E0426 E0432 E0433 E0434 E0435 E0507 E0508 E0509 E0515 E0531 E0532 E0559 E0560 E0571 E0594 E0596 E0599 E0600 \
    E0603 E0604 E0605 E0606 E0608 E0609 E0610 E0614 E0615 E0616 E0618 E0624 E0728";

pub(super) fn complaints(output: &str) -> Vec<Complaint> {
    let output = rendered(output);
    let lines: Vec<_> = output.lines().collect();
    let starts_message = |line: &str| {
        line.starts_with("error") || line.starts_with("warning") || short(line).is_some()
    };
    let messages = lines.chunk_by(|_, next| !starts_message(next));
    messages.filter_map(complaint).collect()
}

/// The output, with each line of JSON replaced by the text that it carries for people.
fn rendered(output: &str) -> String {
    let mut text = String::new();
    for line in output.lines() {
        match line.split_once("\"rendered\":\"").filter(|_| line.starts_with('{')) {
            Some((_, rest)) => text += &without_colours(&unescape(rest)),
            None => text += line,
        }
        text.push('\n');
    }
    text
}

/// A JSON string's contents, given what follows its opening quote.
fn unescape(json: &str) -> String {
    let (mut text, mut chars) = (String::new(), json.chars());
    while let Some(next) = chars.next().filter(|&next| next != '"') {
        text.extend(match (next == '\\').then(|| chars.next()) {
            None => Some(next),
            Some(Some('n')) => Some('\n'),
            Some(Some('u')) => {
                let digits: String = chars.by_ref().take(4).collect();
                u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32)
            }
            Some(escaped) => escaped,
        });
    }
    text
}

/// Reads `path:line:column: error...`.
fn short(line: &str) -> Option<(Spot, &str)> {
    let at = line.find(": error")?;
    let spot = Spot::parse(&line[..at]).filter(|spot| spot.path.ends_with(".rs"))?;
    (!line.starts_with(' ')).then_some((spot, &line[at + 2..]))
}

fn complaint(lines: &[&str]) -> Option<Complaint> {
    let (at, title) = short(lines[0]).map_or((None, lines[0]), |(spot, title)| (Some(spot), title));
    let code = title.strip_prefix("error")?.strip_prefix('[').and_then(|rest| rest.get(..5));
    let quoted = title.split('`').nth(1).unwrap_or_default();
    let (fault, subject) = match code.unwrap_or_default() {
        "E0015" => (Fault::NotConst, function_name(quoted)),
        "E0381" | "E0382" | "E0596" => (Fault::Unusable, quoted.trim_start_matches('*')),
        "E0384" | "E0499" | "E0502" | "E0503" | "E0505" | "E0506" => (Fault::Conflict, quoted),
        "" if title.contains("cannot find macro") => (Fault::Invalid, quoted),
        "" => (Fault::Clash, quoted),
        _ if title.contains("`match` arms") => (Fault::Clash, quoted),
        code if INVALID.contains(code) => (Fault::Invalid, quoted),
        _ => (Fault::Clash, quoted),
    };
    let mut complaint =
        Complaint { fault, at, subject: Some(subject.to_owned()), ..Complaint::default() };

    // A source line is quoted after its number, and any labels on it follow under it.
    let (mut quoted, mut in_note) = (None::<Spot>, false);
    for line in &lines[1..] {
        let line = line.trim_start();
        in_note |= line.starts_with("note:") || line.starts_with("help:");
        if let Some(place) = line.strip_prefix("-->").or_else(|| line.strip_prefix(":::")) {
            quoted = Spot::parse(place).filter(|spot| !is_foreign(&spot.path));
            if line.starts_with('-') && !in_note {
                complaint.at.clone_from(&quoted);
            }
        } else if let (Some(spot), Some((gutter, rest))) = (&mut quoted, line.split_once('|')) {
            if let Ok(number) = gutter.trim().parse() {
                spot.line = number;
            } else if in_note {
                complaint.notes.extend(rest.contains('^').then(|| spot.clone()));
            } else if rest.contains("moved here")
                || rest.contains("moved due to")
                || rest.contains("moved into closure")
            {
                complaint.causes.push(spot.clone());
            } else if rest.contains("--") || rest.contains("- ") || rest.contains('^') {
                complaint.related.push(spot.clone());
            }
        }
    }
    Some(complaint)
}

/// The last name in a path such as `Stack::<T>::new`.
fn function_name(path: &str) -> &str {
    let mut depth = 0;
    let names = path.split("::").filter(|part| {
        let is_outside = depth == 0 && !part.starts_with('<');
        depth += part.matches('<').count() as isize - part.matches('>').count() as isize;
        is_outside
    });
    names.last().unwrap_or_default()
}

/// Every crate has a `src/lib.rs`, so one of a dependency must not pass for the project's.
fn is_foreign(path: &str) -> bool {
    ["/rustc/", "/rustlib/", "/registry/src/", "/git/checkouts/"]
        .iter()
        .any(|part| path.contains(part))
}
