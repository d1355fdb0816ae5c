//! `report.html`: one file, with no script and nothing to fetch. All that `maud` splices in is escaped.

use apr_engine::{Repair, Suspect};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Report;
use crate::strategy::Weights;

const STYLE: &str = include_str!("style.css");
const MOST_TESTS: usize = 200;
const MOST_SUSPECTS: usize = 10;
/// How the title begins, which marks the page as ours.
pub(super) const TITLE: &str = "mwrepair: ";

impl Report {
    /// The report as a page for people.
    pub fn to_html(&self) -> String {
        let (verdict, confirmed) = (self.verdict(), self.confirmed());
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (TITLE) (verdict) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { (verdict) }
                        p { (self.advice()) }
                        @for notice in &self.notices { p { span.tag.doubt { "left to do" } (notice) } }
                    }
                    @if confirmed.is_some() || !self.unconfirmed.is_empty() {
                        section #patches {
                            h2 { "Patches, best first" }
                            @for (patch, rank) in confirmed.into_iter().chain(self.runners_up()).zip(1..) {
                                (ranked(patch, rank, rank == 1 && confirmed.is_some()))
                            }
                        }
                    }
                    @if let Some(partial) = &self.partial {
                        section #partial {
                            h2 { "A partial patch" }
                            p { "It breaks no test, but it is not a repair: some targets still fail." }
                            (diff(&partial.patch))
                            (tests("Fixed by it", &partial.fixed))
                            (tests("Still failing", &partial.unfixed))
                        }
                    }
                    @if !self.suspects.is_empty() { section #source { h2 { "Where to look" } (self.best_suspects()) } }
                    section #tests {
                        h2 { "Tests" }
                        (tests("To fix", &self.targets))
                        p { "Beside those, " (self.passing_tests) " had to go on passing." }
                        (tests("Failing, and set aside", &Vec::from_iter(self.set_aside.iter().map(|it| format!("{}: {}", it.test, it.reason)))))
                        (tests("Flaky, and left out", &self.flaky))
                        (tests("Skipped, and so no check of a patch", &self.skipped))
                    }
                    section #time { h2 { "The search" } (self.figures()) h3 { "Where the time went" } (self.times()) }
                    section #bandit { h2 { "How many edits to try at once" } (bandit(&self.weights)) }
                }
            }
        };
        page.into_string()
    }

    /// With a patch, only those that explain it.
    fn best_suspects(&self) -> Markup {
        let shown = self.suspects.iter().filter(|it| self.patch.is_none() || it.text.is_some());
        html! {
            p.aside { "The most suspicious lines first. What their strings hold is left out." }
            ol.suspects {
                @for Suspect { path, line, score, reasons, text, .. } in shown.take(MOST_SUSPECTS) {
                    li style=(format!("--heat:{score:.2}")) {
                        code.place { (path.display()) ":" (line) }
                        @if let Some(text) = text { " " code { (text) } }
                        p.aside { (reasons.join("; ")) }
                    }
                }
            }
        }
    }

    fn figures(&self) -> Markup {
        let figures = [
            ("candidates", self.tally.candidates.to_string()),
            ("of several edits", self.tally.probes.to_string()),
            ("runs of tests", self.tally.runs.to_string()),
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

fn diff(patch: &Repair) -> Markup {
    let kind = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => "head",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "same",
    };
    html! { pre { @for line in String::from_utf8_lossy(&patch.diff).lines() { span class=(kind(line)) { (line) "\n" } } } }
}

fn ranked(patch: &Repair, rank: usize, is_confirmed: bool) -> Markup {
    html! {
        details.patch open[rank <= 3] {
            summary {
                b { (rank) ". " }
                @if is_confirmed { span.tag.good { "confirmed" } } @else { span.tag { "not confirmed" } }
                span.tag { "confidence " (patch.percent()) }
                @if patch.caveat.is_some() { span.tag.doubt { "take care" } }
                code { (patch.edits.join("; ")) }
            }
            p.reason { "Why it ranks here: " (patch.reason) "." }
            @if let Some(difference) = &patch.difference { p.reason { (difference) "." } }
            (diff(patch))
        }
    }
}

fn tests(heading: &str, names: &[String]) -> Markup {
    if names.is_empty() {
        return html! {};
    }
    html! {
        h3 { (heading) " (" (names.len()) ")" }
        ul {
            @for name in names.iter().take(MOST_TESTS) { li { code { (name) } } }
            @if names.len() > MOST_TESTS { li { "The rest are in report.json." } }
        }
    }
}

/// A row for each size and a column for each moment, stretched to the width of the page.
fn bandit(Weights { sizes, history, .. }: &Weights) -> Markup {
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
