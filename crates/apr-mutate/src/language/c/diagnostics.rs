//! The errors of gcc, clang and the linker.

use crate::instrument::complaint::{Complaint, Fault, Spot};

pub(super) fn complaints(output: &str) -> Vec<Complaint> {
    let mut complaints: Vec<Complaint> = Vec::new();
    let mut in_error = false;
    for line in output.lines() {
        if let Some(symbol) = undefined_symbol(line) {
            let subject = Some(symbol.to_owned());
            complaints.push(Complaint { fault: Fault::Undefined, subject, ..Complaint::default() });
        }
        let Some((spot, severity, message)) = parse(line) else { continue };
        if severity != "note" {
            in_error = severity != "warning";
            let complaint =
                Complaint { fault: Fault::Invalid, at: Some(spot), ..Complaint::default() };
            complaints.extend(in_error.then_some(complaint));
        } else if let Some(error) = complaints.last_mut().filter(|_| in_error) {
            if message.contains("in expansion of") {
                // gcc reports an error inside a macro at its definition, and the notes lead to its use.
                error.related.splice(..0, error.at.replace(spot));
            } else if message.contains("previous implicit declaration") {
                // A call that comes before the function declares it, and the error is at the function.
                error.fault = Fault::Conflict;
                error.causes.push(spot);
            } else {
                error.notes.push(spot);
            }
        }
    }
    complaints
}

/// Reads `path:line:column: severity: message`.
fn parse(line: &str) -> Option<(Spot, &str, &str)> {
    let (at, severity) = ["error", "fatal error", "warning", "note"]
        .into_iter()
        .filter_map(|severity| Some((line.find(&format!(": {severity}: "))?, severity)))
        .min()?;
    Some((Spot::parse(&line[..at])?, severity, &line[at..]))
}

fn undefined_symbol(line: &str) -> Option<&str> {
    let (_, rest) = line
        .split_once("undefined reference to")
        .or_else(|| line.split_once("undefined symbol:"))?;
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(|word| !word.is_empty())
}
