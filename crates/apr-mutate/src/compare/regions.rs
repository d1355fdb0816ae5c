//! Where two sequences differ.

use std::fmt::Write;
use std::ops::Range;

use crate::syntax::{Digest, Set, text};

/// Past about this many steps, all that differs counts as one region.
const MOST_STEPS: usize = 100_000_000;

/// The positions of some old items, and of the new ones that take their place.
pub(crate) type Region = (Range<usize>, Range<usize>);

/// The regions in which two lists of hashes differ, in order.
pub(crate) fn regions(old: &[u64], new: &[u64]) -> Vec<Region> {
    let (start, shared) = text::shared_ends(old, new);
    let (old, new) = (&old[start..old.len() - shared], &new[start..new.len() - shared]);
    if old.is_empty() && new.is_empty() {
        return Vec::new();
    }
    let [in_old, in_new] = [old, new].map(Set::<&u64>::from_iter);
    let steps = in_old.symmetric_difference(&in_new).count() * (old.len() + new.len());
    if in_old.is_disjoint(&in_new) || steps > MOST_STEPS {
        return vec![(start..start + old.len(), start..start + new.len())];
    }
    // `diffy` compares only lines.
    let [old, new] = [old, new].map(|items| {
        items.iter().fold(String::new(), |mut lines, item| {
            let _ = writeln!(lines, "{item:x}");
            lines
        })
    });
    let patch = diffy::DiffOptions::new().set_context_len(0).create_patch(&old, &new);
    let range = |it: diffy::HunkRange| {
        let first = start + it.start() - usize::from(!it.is_empty());
        first..first + it.len()
    };
    patch.hunks().iter().map(|hunk| (range(hunk.old_range()), range(hunk.new_range()))).collect()
}

/// A text as lines, some of which are marked. A marked line never equals an unmarked one.
pub(super) struct Lines<'a> {
    text: &'a [u8],
    /// Where each starts, and where the last ends.
    starts: Vec<usize>,
    pub is_marked: Vec<bool>,
}

impl<'a> Lines<'a> {
    /// Marks the lines that hold a part of any of the spans.
    pub fn new(text: &'a [u8], spans: impl IntoIterator<Item = Range<usize>>) -> Self {
        let next = |&at: &usize| (at < text.len()).then(|| text::next_line(text, at));
        let starts = Vec::from_iter(std::iter::successors(Some(0), next));
        let mut is_marked = vec![false; starts.len() - 1];
        for span in spans {
            let first = starts.partition_point(|&start| start <= span.start) - 1;
            is_marked[first..starts.partition_point(|&start| start < span.end)].fill(true);
        }
        Self { text, starts, is_marked }
    }

    pub fn span(&self, lines: &Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }

    pub fn text(&self, lines: &Range<usize>) -> &'a [u8] {
        &self.text[self.span(lines)]
    }

    pub fn regions(&self, new: &Self) -> Vec<Region> {
        let [old, new] = [self, new].map(|it| {
            let hash = |line: usize| {
                let text = it.text(&(line..line + 1)).trim_ascii_end();
                Digest::of(text).number(it.is_marked[line].into()).value()
            };
            Vec::from_iter((0..it.is_marked.len()).map(hash))
        });
        regions(&old, &new)
    }
}
