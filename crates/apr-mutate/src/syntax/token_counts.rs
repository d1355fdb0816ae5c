//! A file's tokens, and how often each run of two or three occurs.

use std::ops::Range;

use super::{Digest, Map, text};

/// Only so much of a file is counted.
const MAX_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct TokenCounts {
    starts: Vec<u32>,
    hashes: Vec<u64>,
    counts: Map<u64, u8>,
}

impl TokenCounts {
    pub fn new(source: &[u8]) -> Self {
        let (source, mut all, mut at) =
            (&source[..source.len().min(MAX_BYTES)], Self::default(), 0);
        for token in text::tokens(source) {
            at = source.len() - source[at..].trim_ascii_start().len();
            all.starts.push(at as u32);
            all.hashes.push(hash(token));
            at += token.len();
        }
        for run in [2, 3].into_iter().flat_map(|length| all.hashes.windows(length)) {
            let count = all.counts.entry(run_key(run)).or_default();
            *count = count.saturating_add(1);
        }
        all
    }

    /// The tokens of a span, and those of a text in its place. Both have two more on each side,
    /// and lack whatever else they start or end with alike.
    pub fn compare(&self, span: &Range<usize>, new: &[u8]) -> [Vec<u64>; 2] {
        let index = |at: usize| self.starts.partition_point(|&start| (start as usize) < at);
        let (from, to) = (index(span.start), index(span.end));
        let (first, last) = (from.saturating_sub(2), self.hashes.len().min(to + 2));
        let old = &self.hashes[first..last];
        let mut own = self.hashes[first..from].to_vec();
        own.extend(text::tokens(new).map(hash).chain(self.hashes[to..last].iter().copied()));
        let (head, tail) = text::shared_ends(old, &own);
        [old, &own].map(|it| it[head.saturating_sub(2)..it.len() - tail.saturating_sub(2)].to_vec())
    }

    /// How often the file has each run of so many of these tokens.
    pub fn counts(&self, tokens: &[u64], length: usize) -> impl Iterator<Item = usize> + Clone {
        tokens.windows(length).map(|run| self.counts.get(&run_key(run)).map_or(0, |&it| it.into()))
    }
}

fn hash(token: &[u8]) -> u64 {
    Digest::of(token).value()
}

fn run_key(run: &[u64]) -> u64 {
    run.iter().fold(0, |key: u64, token| key.rotate_left(21) ^ token)
}
