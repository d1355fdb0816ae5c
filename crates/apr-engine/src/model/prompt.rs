//! All that is sent to a model: the failure, and the most suspect functions.

use std::ops::Range;
use std::path::PathBuf;

use apr_mutate::{Program, StatementId};

use crate::listing::first_few;
use crate::project::PreparedProject;

const MOST_SUSPECTS: usize = 200;
const MOST_EXCERPTS: usize = 8;
const EXCERPT_BYTES: usize = 4000;
const FAILURE_BYTES: usize = 6000;
const NAMES_BYTES: usize = 1000;
const EARLIER_BYTES: usize = 4000;

const TASK: &str = "Fix the fault with a small change to this code. Do not change the tests. \
Answer with one unified diff in a ```diff block. Open each file with `--- a/PATH` and `+++ b/PATH`, \
and each hunk with `@@`. Copy its context lines and removed lines exactly.\n";

#[derive(Clone)]
pub(super) struct Prompt {
    tests: String,
    failure: String,
    /// The most suspect first.
    excerpts: Vec<Excerpt>,
    /// The model's last reply, and what was wrong with it.
    pub earlier: Option<(String, String)>,
}

/// A function, or the part of a long one around its best suspect.
#[derive(Clone)]
struct Excerpt {
    path: PathBuf,
    lines: Range<usize>,
    suspect: usize,
    text: String,
}

impl Prompt {
    /// It is `None` if there is no function to show.
    pub fn new(project: &PreparedProject) -> Option<Self> {
        let PreparedProject { program, baseline, suspects, .. } = project;
        let mut excerpts = Vec::<Excerpt>::new();
        for (at, _) in suspects.ranked().into_iter().take(MOST_SUSPECTS) {
            let place = program.location(at);
            let shows = |it: &Excerpt| it.path == place.path && it.lines.contains(&place.line);
            if excerpts.len() < MOST_EXCERPTS && !excerpts.iter().any(shows) {
                excerpts.extend(Excerpt::around(program, at));
            }
        }
        let tests = clip(&first_few(baseline.names(&baseline.targets())), NAMES_BYTES);
        let failure = Some(baseline.failure_text()).filter(|it| !it.trim().is_empty());
        let failure = clip(failure.as_deref().unwrap_or(baseline.output_tail()), FAILURE_BYTES);
        (!excerpts.is_empty()).then_some(Self { tests, failure, excerpts, earlier: None })
    }

    /// What it holds, for the user.
    pub fn summary(&self) -> String {
        let places = Vec::from_iter(self.excerpts.iter().map(|Excerpt { path, lines, .. }| {
            format!("{}:{}-{}", path.display(), lines.start, lines.end - 1)
        }));
        let (bytes, places) = (self.text(0).len(), places.join(", "));
        format!("{bytes} bytes, with the failing tests' names and output, and {places}")
    }

    /// Its text, with the limit on each part halved so many times.
    pub fn text(&self, halvings: u32) -> String {
        let failure = clip(&self.failure, FAILURE_BYTES >> halvings);
        let mut text = format!(
            "These tests fail: {}\n\n```\n{}\n```\n\nThe fault is likely in this code, most suspect first.\n\n",
            self.tests,
            failure.trim_end()
        );
        let shown = &self.excerpts[..self.excerpts.len().div_ceil(1 << halvings)];
        for Excerpt { path, lines, suspect, text: code } in shown {
            let (path, first) = (path.display(), lines.start);
            text += &format!(
                "{path}, from line {first}; line {suspect} is suspect:\n```\n{code}```\n\n"
            );
        }
        if let Some((reply, fault)) = &self.earlier {
            let reply = clip(reply, EARLIER_BYTES >> halvings);
            text += &format!("Your last reply {fault}, so give another. It was:\n\n{reply}\n\n");
        }
        text + TASK
    }
}

impl Excerpt {
    fn around(program: &Program, at: StatementId) -> Option<Self> {
        let (place, function) = (program.location(at), program.function(at)?.lines);
        let file = program.files().iter().find(|file| file.path == place.path)?;
        let source = String::from_utf8_lossy(&file.bytes);
        let source = Vec::from_iter(source.lines());
        let within = |reach: usize| {
            let lines = function.start.max(place.line.saturating_sub(reach))
                ..function.end.min(place.line + reach + 1);
            let text = source.get(lines.start.checked_sub(1)?..lines.end - 1)?.join("\n") + "\n";
            let path = place.path.into();
            (text.len() <= EXCERPT_BYTES).then_some(Self { path, lines, suspect: place.line, text })
        };
        [function.len(), 40, 20, 10, 3, 0].into_iter().find_map(within)
    }
}

/// The start and the end of `text`, in about so many bytes.
pub(super) fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{} […] {}", &text[..head], &text[tail..])
}
