//! `report.html`: one file, with no script and nothing to fetch. All that `maud` splices in is escaped.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::listing::Listing;
use crate::{End, Repair, Report, Weights};

const STYLE: &str = include_str!("style.css");
const MOST_TESTS: usize = 200;
/// How many files are shown unfolded.
const OPEN_FILES: usize = 2;

impl Report {
    /// The report as a page for people.
    pub fn to_html(&self) -> String {
        let verdict =
            if self.patch.is_some() { "A patch passes the tests" } else { "No repair found" };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { "mwrepair: " (verdict) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { (verdict) }
                        p { (self.advice()) }
                        (self.figures())
                    }
                    @if self.patch.is_some() || !self.unconfirmed.is_empty() {
                        section #patches {
                            h2 { "Patches, best first" }
                            @for (patch, rank) in self.patch.iter().chain(&self.unconfirmed).zip(1..) {
                                (ranked(patch, rank, rank == 1 && self.patch.is_some()))
                            }
                        }
                    }
                    section #tests {
                        h2 { "Tests" }
                        (tests("To fix", &self.targets))
                        (tests("Flaky, and left out", &self.flaky))
                        p { (self.passing_tests) " more had to go on passing." }
                    }
                    section #time { h2 { "Where the time went" } (self.times()) }
                    section #bandit { h2 { "How many edits to try at once" } (bandit(&self.weights)) }
                    section #source { h2 { "Suspicion" } (source(&self.listings)) }
                }
            }
        };
        page.into_string()
    }

    fn advice(&self) -> &'static str {
        match self.end {
            _ if self.patch.is_some() => {
                "It passed the whole suite twice on a clean copy. That does not make it right: read it."
            }
            _ => self.why_no_repair(),
        }
    }

    /// Why a run that found no repair ended, and what to do.
    pub fn why_no_repair(&self) -> &'static str {
        match self.end {
            End::Exhausted | End::Found | End::Done => {
                "There is nothing left to try. The fix may lie outside --source, or beyond the operators."
            }
            End::CandidateLimit => "It reached --max-candidates.",
            End::Interrupted => "It was interrupted. The same command goes on from here.",
            End::TimeLimit if self.path.is_none() => {
                "The time ran out before the search began. Raise --time-limit."
            }
            End::TimeLimit => {
                "The time ran out. The same command goes on from here; or narrow --source."
            }
        }
    }

    fn figures(&self) -> Markup {
        let figures = [
            ("candidates", self.tally.candidates.to_string()),
            ("of several edits", self.tally.probes.to_string()),
            ("safe edits pooled", self.tally.pool.to_string()),
            ("statements", self.statements.to_string()),
            ("in all", format!("{:.1} s", self.seconds)),
            ("strategy", self.strategy.clone()),
        ];
        html! { dl.figures { @for (name, value) in figures { div { dd { (value) } dt { (name) } } } } }
    }

    fn times(&self) -> Markup {
        let building = (self.build_seconds / self.jobs as f64).min(self.search_seconds);
        let parts = [
            ("Set-up: baseline and coverage", self.setup_seconds),
            ("Building batches of edits", building),
            ("Testing candidates", self.search_seconds - building),
            ("Confirming", (self.seconds - self.setup_seconds - self.search_seconds).max(0.0)),
        ];
        html! {
            table.times {
                @for (name, seconds) in parts {
                    tr {
                        th scope="row" { (name) }
                        td.number { (format!("{seconds:.1} s")) }
                        td { div.bar style=(format!("width:{:.1}%", 100.0 * seconds / self.seconds.max(1e-9))) {} }
                    }
                }
            }
            @if let (Some(path), Some(confinement)) = (self.path, self.confinement) {
                p.aside { "Workers: " (self.jobs) ". Path: " (path) ". Confinement: " (confinement) "." }
            }
        }
    }
}

fn ranked(patch: &Repair, rank: usize, is_confirmed: bool) -> Markup {
    let kind = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => "head",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "same",
    };
    html! {
        details.patch open[rank <= 3] {
            summary {
                b { (rank) ". " }
                @if is_confirmed { span.tag.good { "confirmed" } } @else { span.tag { "not confirmed" } }
                @if patch.caveat.is_some() { span.tag.doubt { "take care" } }
                code { (patch.edits.join("; ")) }
            }
            p.reason { "Why it ranks here: " (patch.reason) "." }
            pre { @for line in String::from_utf8_lossy(&patch.diff).lines() { span class=(kind(line)) { (line) "\n" } } }
        }
    }
}

fn tests(heading: &str, names: &[String]) -> Markup {
    html! {
        h3 { (heading) " (" (names.len()) ")" }
        ul {
            @for name in names.iter().take(MOST_TESTS) { li { code { (name) } } }
            @if names.len() > MOST_TESTS { li { "The rest are in report.json." } }
        }
    }
}

/// A row for each size and a column for each moment, stretched to the width of the page.
fn bandit(Weights { sizes, history }: &Weights) -> Markup {
    let Some((probes, _)) = history.last() else {
        return html! { p { "No probe had its size chosen by the bandit." } };
    };
    let greatest =
        history.iter().flat_map(|(_, chances)| chances).fold(f64::MIN_POSITIVE, |a, b| a.max(*b));
    html! {
        p { "The bandit's chance of each probe size, as it learnt. The strongest colour is " (format!("{:.0}%", 100.0 * greatest)) "." }
        div.heat {
            div.sizes { @for size in sizes.iter().rev() { span { (size) } } }
            svg role="img" aria-label="The chance of each probe size over time" viewBox=(format!("0 0 {} {}", history.len(), sizes.len())) preserveAspectRatio="none" shape-rendering="crispEdges" {
                @for (column, (_, chances)) in history.iter().enumerate() {
                    @for (row, chance) in chances.iter().rev().enumerate().filter(|(_, it)| **it > greatest / 100.0) {
                        rect x=(column) y=(row) width="1" height="1" opacity=(format!("{:.2}", chance / greatest)) {}
                    }
                }
            }
            div.axis { span { "0" } span { "probes" } span { (probes) } }
        }
    }
}

fn source(listings: &[Listing]) -> Markup {
    html! {
        @if listings.is_empty() {
            p { "Coverage was not measured." }
        } @else {
            p { "The statements that the failing tests run. The stronger the colour, the sooner their edits were tried." }
        }
        @for (position, listing) in listings.iter().enumerate() {
            details.file open[position < OPEN_FILES] {
                summary { code { (listing.path.display()) } span.aside { (format!(" up to {:.2}", listing.peak())) } }
                pre {
                    @for (index, line) in listing.lines.iter().enumerate() {
                        @if index > 0 && listing.lines[index - 1].number + 1 != line.number { span.head { "⋯\n" } }
                        span style=[line.suspicion.map(|it| format!("--heat:{it:.2}"))] {
                            i { (format!("{:>5} {:4} ", line.number, line.suspicion.map(|it| format!("{it:.2}")).unwrap_or_default())) }
                            (line.text) "\n"
                        }
                    }
                }
            }
        }
    }
}
