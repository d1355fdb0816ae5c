//! The suspicious parts of the source, line by line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::engine::Ground;

/// How many of the most suspicious statements are shown, and how many lines on each side of one.
const MOST_STATEMENTS: usize = 1000;
const CONTEXT: usize = 3;
const LONGEST_LINE: usize = 400;

/// Lines of one file.
#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub path: PathBuf,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub number: usize,
    pub text: String,
    /// Of the statements that start on it, as a share of the greatest.
    pub suspicion: Option<f64>,
}

impl Listing {
    /// The most suspicious file comes first.
    pub fn all(ground: &Ground) -> Vec<Self> {
        let mut ranked = ground.suspects.concat();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let greatest =
            ranked.first().map_or(1.0, |(_, suspicion)| suspicion.max(f64::MIN_POSITIVE));
        let mut files: BTreeMap<&Path, BTreeMap<usize, Option<f64>>> = BTreeMap::new();
        for (at, suspicion) in ranked.into_iter().take(MOST_STATEMENTS) {
            let place = ground.program.location(at);
            let lines = files.entry(place.path).or_default();
            lines.entry(place.line).or_default().get_or_insert(suspicion / greatest);
            for near in place.line.saturating_sub(CONTEXT)..=place.line + CONTEXT {
                lines.entry(near).or_default();
            }
        }
        let listing = |file: &apr_mutate::SourceFile| {
            let shown = files.get(&*file.path)?;
            let line = |(bytes, number): (&[u8], usize)| {
                let suspicion = *shown.get(&number)?;
                let text =
                    String::from_utf8_lossy(bytes).trim_end().chars().take(LONGEST_LINE).collect();
                Some(Line { number, text, suspicion })
            };
            let lines = file
                .bytes
                .split_inclusive(|byte| *byte == b'\n')
                .zip(1..)
                .filter_map(line)
                .collect();
            Some(Self { path: file.path.clone(), lines })
        };
        let mut listings = Vec::from_iter(ground.program.files().iter().filter_map(listing));
        listings.sort_by(|a, b| b.peak().total_cmp(&a.peak()));
        listings
    }

    pub fn peak(&self) -> f64 {
        self.lines.iter().filter_map(|line| line.suspicion).fold(0.0, f64::max)
    }
}
