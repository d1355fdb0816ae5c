//! Cutting text into rows and cells, with the line on which each row starts.

use std::borrow::Cow;
use std::io::{self, BufRead, Chain};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

const MAX_ROW_BYTES: usize = 16 << 20;

/// One row. Its buffers are used again for the next.
#[derive(Default)]
pub struct Record {
    /// From 1, as an editor shows it.
    pub line: usize,
    bytes: Vec<u8>,
    /// Where each cell ends in `bytes`.
    ends: Vec<usize>,
}

impl Record {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// With any space around it. A cell past the end of the row is empty.
    pub fn raw_cell(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub fn cell(&self, index: usize) -> &[u8] {
        self.raw_cell(index).trim_ascii()
    }

    pub fn text(&self, index: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.cell(index))
    }

    pub fn is_blank(&self) -> bool {
        (0..self.len()).all(|index| self.cell(index).is_empty())
    }

    /// `#N/A` and `#12` in the first column are cells.
    pub fn is_comment(&self) -> bool {
        matches!(self.cell(0), [b'#'] | [b'#', b' ' | b'#', ..])
            && !self.cell(0).starts_with(b"###")
            || self.len() == 1 && self.cell(0).starts_with(b"#") && self.cell(0).contains(&b' ')
    }

    pub fn is_total(&self) -> bool {
        ["total", "totals", "grand total", "sum"]
            .iter()
            .any(|word| self.cell(0).eq_ignore_ascii_case(word.as_bytes()))
    }
}

pub struct Records<R> {
    /// With a last line end added, a row that meets the end of the text is inside a quote.
    source: Chain<R, &'static [u8]>,
    parser: Reader,
    /// Spaces line columns up, so a run of them is one delimiter.
    merges_delimiters: bool,
    line: usize,
}

impl<R: BufRead> Records<R> {
    pub fn new(source: R, delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            source: source.chain(&b"\n"[..]),
            parser,
            merges_delimiters: delimiter == b' ',
            line: 0,
        }
    }

    /// Fills `record` with the next row, if there is one.
    pub fn read(&mut self, record: &mut Record) -> io::Result<bool> {
        // The parser would pass over these too, but the row's line would then be unknown.
        while let Some(&byte @ (b'\r' | b'\n')) = self.source.fill_buf()?.first() {
            self.parser.set_line(self.parser.line() + u64::from(byte == b'\n'));
            self.source.consume(1);
        }
        // Lines that end in a lone carriage return are counted by their rows.
        self.line = (self.parser.line() as usize).max(self.line + 1);
        let fault = |cause| Err(io::Error::other(format!("the row on line {} {cause}", self.line)));

        let Record { line, bytes, ends } = record;
        let (mut length, mut cells) = (0, 0);
        loop {
            let input = self.source.fill_buf()?;
            let is_at_end = input.is_empty();
            let (result, read, written, ended) =
                self.parser.read_record(input, &mut bytes[length..], &mut ends[cells..]);
            self.source.consume(read);
            (length, cells) = (length + written, cells + ended);
            match result {
                _ if length + cells > MAX_ROW_BYTES => {
                    return fault("is longer than 16 MiB; is a quote left open?");
                }
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => bytes.resize(2 * length + 64, 0),
                ReadRecordResult::OutputEndsFull => ends.resize(2 * cells + 8, 0),
                ReadRecordResult::Record if is_at_end => {
                    return fault("opens a quote that is never closed");
                }
                ReadRecordResult::Record => break,
                ReadRecordResult::End => return Ok(false),
            }
        }
        *line = self.line;
        ends.truncate(cells);
        if self.merges_delimiters {
            ends.dedup();
            ends.retain(|&end| end > 0);
        }
        Ok(true)
    }
}
