//! Working out a file's delimiter, header and columns from its first lines.
//!
//! A general sniffer looks for rows of even width, which decimal commas give under two delimiters.
//! Here the better reading is the one that finds more numbers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::kind::{Kind, is_missing};
use super::number::{Notation, is_number, is_quantity};
use super::records::{Record, Records};
use super::{Format, SAMPLE_LINES};
use crate::terminal::{counted, say};

/// Of two that find as many numbers, the earlier is taken.
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];

#[derive(Clone)]
pub struct Column {
    /// No two are the same.
    pub name: String,
    /// Whether the header gave it a name.
    pub is_named: bool,
    /// Whether any of its first cells is meant as a number.
    pub has_numbers: bool,
    pub kind: Kind,
    pub unit: Option<String>,
}

pub struct Layout {
    pub delimiter: u8,
    /// The header's last line, which may give units. It is 0 if there is no header.
    pub header_line: usize,
    pub columns: Vec<Column>,
    /// A row may leave out only the cells after the last column of numbers.
    pub least_width: usize,
    pub notation: Notation,
}

impl Layout {
    pub fn of(sample: &[u8], format: &Format, expected: &[&str]) -> Result<Self, String> {
        let reading = Reading::best(sample, format.delimiter, expected);
        let Reading { delimiter, rows, width, .. } = &reading;
        if rows.is_empty() {
            return Err("it is empty".to_owned());
        }
        let header = match format.header {
            Some(0) => None,
            Some(line) => Some(rows.iter().position(|row| row.line == line).ok_or(format!("line {line} names no columns"))?),
            None => Some(reading.header.ok_or(
                "no line above the numbers names the columns. Add one, or pass --header LINE, or --header 0 for none",
            )?),
        };
        let (mut header_line, names) = match header {
            Some(index) => (rows[index].line, reading.names(&rows[index])),
            None => (0, (1..=*width).map(|number| format!("x{number}")).collect()),
        };
        if let Some(above @ 1..) = header {
            say(format!(
                "note: the header is line {header_line}; skipped {} above it",
                counted(above, "line")
            ));
        }

        let mut data: Vec<&Record> =
            rows.iter().filter(|row| row.line > header_line && !row.is_comment()).collect();
        let units =
            data.first().copied().filter(|row| header.is_some() && reading.gives_units(row));
        if let Some(units) = units {
            header_line = data.remove(0).line;
            say(format!("note: line {} gives the units", units.line));
        }
        if data.is_empty() {
            return Err("it has no rows below its header".to_owned());
        }
        let without_totals = &data[..data.len() - usize::from(data[data.len() - 1].is_total())];
        let cells =
            |index| Vec::from_iter(without_totals.iter().map(|row| row.text(index).into_owned()));
        let mut columns: Vec<Column> = names
            .into_iter()
            .enumerate()
            .map(|(index, name)| Column {
                kind: Kind::of(&name, &cells(index), format.dates),
                unit: units.and_then(|row| unit(&row.text(index))),
                is_named: !name.is_empty(),
                name: if name.is_empty() { format!("column {}", index + 1) } else { name },
                has_numbers: data.iter().any(|row| is_quantity(&row.text(index))),
            })
            .collect();
        number_repeats(&mut columns);
        let least_width =
            columns.iter().rposition(|column| column.has_numbers).map_or(0, |last| last + 1);
        let cells = data.iter().flat_map(|row| (0..row.len()).map(|index| row.cell(index)));
        let notation =
            format.decimal.map_or_else(|| Notation::of(cells, *delimiter), Notation::stated);
        Ok(Self {
            delimiter: *delimiter,
            header_line,
            columns,
            least_width: least_width.min(*width),
            notation,
        })
    }
}

/// The unit in a cell such as `[m/s]`, unless it says that there is none.
fn unit(cell: &str) -> Option<String> {
    let inside = |open, close| cell.strip_prefix(open)?.strip_suffix(close);
    let unit = inside('[', ']').or(inside('(', ')')).unwrap_or(cell).trim();
    (!["", "-", "–", "1"].contains(&unit)).then(|| unit.to_owned())
}

/// Calls a second `x` by the name `x (2)`.
fn number_repeats(columns: &mut [Column]) {
    let given: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    let mut last_numbers = HashMap::new();
    for (index, Column { name, .. }) in columns.iter_mut().enumerate() {
        let number = last_numbers.entry(name.clone()).or_insert(0);
        *number += 1;
        if *number > 1 {
            while given.contains(&format!("{name} ({number})")) {
                *number += 1;
            }
            let renamed = format!("{name} ({number})");
            say(format!(
                "note: column {} repeats the name {name:?}, so it is called {renamed:?}",
                index + 1
            ));
            *name = renamed;
        }
    }
}

/// The sample, as one delimiter cuts it.
struct Reading {
    delimiter: u8,
    /// Those that are not blank.
    rows: Vec<Record>,
    /// The commonest number of cells in a row that has a number.
    width: usize,
    /// How many cells are numbers, in rows of that width.
    numbers: usize,
    /// The columns that mostly hold numbers.
    numeric: Vec<usize>,
    header: Option<usize>,
}

impl Reading {
    fn best(sample: &[u8], stated: Option<u8>, expected: &[&str]) -> Self {
        let read = |delimiter| Self::new(sample, delimiter, expected);
        if let Some(delimiter) = stated {
            return read(delimiter);
        }
        let merit = |reading: &Self| (reading.header_fits(), reading.numbers, reading.width > 1);
        let better = |best: Self, next: Self| if merit(&next) > merit(&best) { next } else { best };
        let present = DELIMITERS.into_iter().filter(|delimiter| sample.contains(delimiter));
        match present.map(read).reduce(better) {
            Some(best) if best.header_fits() => best,
            // It may be one column, with decimal commas or with spaces in its name.
            Some(best) => Some(read(b';')).filter(Self::header_fits).unwrap_or(best),
            None => read(b','),
        }
    }

    fn new(sample: &[u8], delimiter: u8, expected: &[&str]) -> Self {
        let (mut records, mut record, mut rows) =
            (Records::new(sample, delimiter), Record::default(), Vec::new());
        // The sample may end inside a quote. A true fault is met again when the rows are read.
        while rows.len() < SAMPLE_LINES && records.read(&mut record).unwrap_or(false) {
            if !record.is_blank() {
                rows.push(std::mem::take(&mut record));
            }
        }
        // For each width of row: how many such rows have a number, and how many in each column.
        let mut tallies: BTreeMap<usize, (usize, Vec<usize>)> = BTreeMap::new();
        for row in rows.iter().filter(|row| !row.is_comment()) {
            let (count, columns) =
                tallies.entry(row.len()).or_insert_with(|| (0, vec![0; row.len()]));
            let numbers =
                columns.iter_mut().enumerate().filter(|(index, _)| is_number(row.cell(*index)));
            *count += usize::from(numbers.fold(false, |_, (_, tally)| {
                *tally += 1;
                true
            }));
        }
        let (width, (count, columns)) =
            tallies.into_iter().max_by_key(|(_, (count, _))| *count).unwrap_or_default();
        let numeric = (0..width).filter(|&index| 2 * columns[index] > count).collect();
        let mut reading =
            Self { delimiter, rows, width, numbers: columns.iter().sum(), numeric, header: None };
        reading.header = reading.find_header(expected);
        reading
    }

    /// Of the lines above the first whole row of numbers, the one that is most like a header.
    fn find_header(&self, expected: &[&str]) -> Option<usize> {
        let is_data = |row: &Record| {
            !self.numeric.is_empty()
                && !row.is_comment()
                && self.numeric.iter().all(|&index| is_number(row.cell(index)))
        };
        let expected: HashSet<&str> = expected.iter().copied().collect();
        let merit = |&(index, row): &(usize, &Record)| {
            let names = self.names(row);
            let known = names.iter().filter(|name| expected.contains(name.as_str())).count();
            let named = self
                .numeric
                .iter()
                .filter(|&&at| names.get(at).is_some_and(|name| !name.is_empty()))
                .count();
            // A comma in a title is followed by a space, and a row of units often repeats itself.
            let is_word =
                |cell: &&[u8]| cell.first().is_some_and(|byte| !b" -0123456789".contains(byte));
            let words: HashSet<&[u8]> =
                self.numeric.iter().map(|&at| row.raw_cell(at)).filter(is_word).collect();
            // A title is set off by a blank line, whereas units come straight after the names.
            let blanks_above = row.line - index;
            (
                known,
                named,
                names.len() == self.width,
                !row.is_comment(),
                words.len(),
                blanks_above,
                Reverse(index),
            )
        };
        let above = self.rows.iter().take_while(|row| !is_data(row)).enumerate();
        match self.numeric.is_empty() {
            true => above.min_by_key(|(_, row)| (row.is_comment(), Reverse(row.len()))),
            false => above.max_by_key(merit),
        }
        .map(|(index, _)| index)
    }

    /// Whether `row` has a unit, a dash or a blank over each column of numbers, and no value in any
    /// column. A first row of data with a fault in it must not pass.
    fn gives_units(&self, row: &Record) -> bool {
        let is_unit = |unit: &str| {
            let is_scale = ["1/", "10^", "10**"].iter().any(|start| unit.starts_with(start));
            let has_value = unit.starts_with(|it: char| it.is_numeric() || it == '#')
                || is_quantity(unit)
                || unit.rsplit(' ').next().is_some_and(|last| is_number(last.as_bytes()));
            !is_missing(unit) && unit.parse::<f64>().is_err() && (is_scale || !has_value)
        };
        let below = self.rows.iter().filter(|other| other.line > row.line);
        let is_value = |at: usize| match unit(&row.text(at)) {
            Some(unit) => {
                !is_unit(&unit) || below.clone().any(|other| other.cell(at) == row.cell(at))
            }
            None => false,
        };
        self.numeric.iter().any(|&at| ![&b""[..], b"1"].contains(&row.cell(at)))
            && !(0..row.len()).any(is_value)
    }

    fn header_fits(&self) -> bool {
        let last_numeric = self.numeric.last();
        self.header
            .zip(last_numeric)
            .is_some_and(|(header, &last)| self.names(&self.rows[header]).len() > last)
    }

    /// NumPy and gnuplot write the header as a comment.
    fn names(&self, row: &Record) -> Vec<String> {
        let unquoted = |cell: &str| {
            cell.strip_prefix('"')
                .and_then(|cell| cell.strip_suffix('"'))
                .unwrap_or(cell)
                .to_owned()
        };
        let mut names: Vec<String> =
            (0..row.len()).map(|index| unquoted(row.text(index).trim())).collect();
        match names[0].strip_prefix('#').map(str::trim_start) {
            Some("") if self.delimiter == b' ' => drop(names.remove(0)),
            Some(name) if !name.is_empty() && row.is_comment() => names[0] = name.to_owned(),
            _ => {}
        }
        names
    }
}
