//! `report.md`: a short form for a CI summary or a pull request. The project's text is all in code
//! spans and fences, where Markdown, HTML, links and mentions do nothing.

use apr_engine::{Repair, first_few};

use super::Report;

/// The first line, which marks the file as ours.
pub(super) const MARK: &str = "<!-- mwrepair -->";
const MOST_SUSPECTS: usize = 5;
/// GitHub takes 65,536 characters in a comment.
const LONGEST_DIFF: usize = 20_000;

impl Report {
    /// The answer and the best suspects, as GitHub's Markdown.
    pub fn to_markdown(&self) -> String {
        let mut parts =
            vec![format!("{MARK}\n## mwrepair: {}", self.verdict()), self.advice().into()];
        if let Some(patch) = self.confirmed() {
            parts.extend([format!("Confidence: {}.", patch.percent()), diff(patch)]);
        }
        parts.extend(self.notices.iter().map(|notice| format!("Left to do: {}", code(notice))));
        if let Some(partial) = &self.partial {
            let [fixed, unfixed] = [&partial.fixed, &partial.unfixed].map(|it| names(it));
            parts.push(format!(
                "This partial patch breaks no test. It fixes {fixed}, but not {unfixed}."
            ));
            parts.push(diff(&partial.patch));
        }
        parts.extend(
            (!self.targets.is_empty()).then(|| format!("Tests to fix: {}", names(&self.targets))),
        );
        if self.patch.is_none() && !self.suspects.is_empty() {
            let items = self.suspects.iter().take(MOST_SUSPECTS).zip(1..).map(|(it, rank)| {
                let place = code(&format!("{}:{}", it.path.display(), it.line));
                format!("{rank}. {place}: {}", it.reasons.join("; "))
            });
            parts.push(format!("### Where to look\n\n{}", Vec::from_iter(items).join("\n")));
        }
        parts.push(format!(
            "{} candidates were tried in {:.0} s.\n",
            self.tally.candidates, self.seconds
        ));
        parts.join("\n\n")
    }
}

fn diff(patch: &Repair) -> String {
    let text = String::from_utf8_lossy(&patch.diff);
    let care = if patch.caveat.is_some() {
        format!("Take care: {}.\n\n", patch.reason)
    } else {
        String::new()
    };
    if text.len() > LONGEST_DIFF {
        return format!("{care}The diff is too long to show here. It is in the output folder.");
    }
    let fence = ticks(&text, 3);
    format!("{care}{fence}diff\n{text}{fence}")
}

fn names(tests: &[String]) -> String {
    first_few(tests.iter().map(|name| code(name)))
}

fn code(text: &str) -> String {
    format!("{0} {1} {0}", ticks(text, 1), text.replace(char::is_control, " "))
}

/// More backticks than `text` has in a row.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
