//! Reading a number, with a decimal point or a decimal comma.

/// An error message quotes at most this many characters of a cell.
const MAX_QUOTED: usize = 40;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl Mark {
    fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// Why a cell gives no number.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Gap,
    Text,
    NotFinite,
    Ambiguous,
    Missing,
    NoTruth,
    NoDate,
    AmbiguousDate,
    NewCategory,
}

impl Fault {
    pub fn describe(self, cell: &str) -> String {
        let cell: String = cell.chars().take(MAX_QUOTED).collect();
        match self {
            Self::Gap => "the cell is empty".to_owned(),
            Self::Text => format!("{cell:?} is not a number"),
            Self::NotFinite => format!("{cell:?} is not a finite number"),
            Self::Missing => format!("{cell:?} stands for a missing value"),
            Self::NoTruth => format!("{cell:?} is neither true nor false"),
            Self::NoDate => format!("{cell:?} is not a date"),
            Self::AmbiguousDate => {
                format!(
                    "{cell:?} can be read in two ways; pass --dates day-first or --dates month-first"
                )
            }
            Self::NewCategory => format!("{cell:?} is none of the categories that were fitted"),
            Self::Ambiguous => {
                format!("{cell:?} can be read in two ways; pass --decimal point or --decimal comma")
            }
        }
    }
}

/// How a file writes its numbers. It matters only to cells such as `1,234` and `1.234`: most
/// cells can be read in just one way.
#[derive(Clone, Copy)]
pub struct Notation {
    mark: Mark,
    /// Whether the other mark is known to stand between thousands.
    groups_thousands: bool,
}

impl Notation {
    pub fn stated(mark: Mark) -> Self {
        Self { mark, groups_thousands: true }
    }

    /// Goes by those `cells` that can be read in just one way.
    pub fn of<'a>(cells: impl Iterator<Item = &'a [u8]>, delimiter: u8) -> Self {
        let marked = cells.filter(|cell| cell.contains(&b'.') || cell.contains(&b','));
        let marked: Vec<&str> = marked.filter_map(|cell| str::from_utf8(cell).ok()).collect();
        if !marked.iter().any(|cell| cell.contains(',')) {
            return Self { mark: Mark::Point, groups_thousands: false };
        }
        let witnesses = |mark: Mark| -> Vec<&str> {
            let tells =
                |cell: &&str| value(cell, mark).is_some() && value(cell, mark.other()).is_none();
            marked.iter().copied().filter(tells).collect()
        };
        let (points, commas) = (witnesses(Mark::Point), witnesses(Mark::Comma));
        // Spreadsheets turn to semicolons where the comma is the decimal mark.
        let is_comma = commas.len() > points.len() || points.is_empty() && delimiter == b';';
        let (mark, witnesses) =
            if is_comma { (Mark::Comma, commas) } else { (Mark::Point, points) };
        Self {
            mark,
            groups_thousands: witnesses.iter().any(|cell| cell.contains(mark.other().character())),
        }
    }

    pub fn read(self, cell: &[u8]) -> Result<f64, Fault> {
        let plain = if self.mark == Mark::Point { fast_float2::parse(cell).ok() } else { None };
        let written = || self.read_written(str::from_utf8(cell).map_err(|_| Fault::Text)?);
        let number: f64 = plain.map_or_else(written, Ok)?;
        if number.is_finite() { Ok(number) } else { Err(Fault::NotFinite) }
    }

    fn read_written(self, cell: &str) -> Result<f64, Fault> {
        let other = self.mark.other();
        match value(cell, self.mark) {
            Some(_)
                if !self.groups_thousands
                    && cell.contains(other.character())
                    && value(cell, other).is_some() =>
            {
                Err(Fault::Ambiguous)
            }
            Some(number) => Ok(number),
            None if cell.is_empty() => Err(Fault::Gap),
            None => value(cell, other).ok_or(Fault::Text),
        }
    }
}

/// Whether `cell` is a finite number in any notation.
pub fn is_number(cell: &[u8]) -> bool {
    Notation::stated(Mark::Point).read(cell).is_ok()
}

/// Whether `cell` is meant as a number, even if it is dressed as in `$5`, `(3.2)` or `12 m/s2`.
pub fn is_quantity(cell: &str) -> bool {
    let bare = cell.trim_start_matches(['$', '€', '£', '¥', '(', '<', '>', '~', '\'', ' ']);
    let is_numeric = |character: char| character.is_ascii_digit() || "+-−.,".contains(character);
    let (digits, unit) =
        bare.split_at(bare.find(|character| !is_numeric(character)).unwrap_or(bare.len()));
    // More digits make it a date, a time or a code.
    let later_digits = unit.bytes().filter(u8::is_ascii_digit).count();
    is_number(cell.as_bytes())
        || later_digits <= 1 && is_number(digits.trim_end_matches('-').as_bytes())
}

/// The value of `cell` if `mark` is the decimal mark. Thousands must be grouped in threes.
fn value(cell: &str, mark: Mark) -> Option<f64> {
    let cell = cell.trim();
    let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
    let (whole, fraction) = unsigned.split_once(mark.character()).unwrap_or((unsigned, ""));
    let separators = [mark.other().character(), ' ', '\u{a0}', '\u{202f}', '\'', '’'];

    let mut plain = String::with_capacity(cell.len());
    plain.push_str(if cell.starts_with(['-', '−']) { "-" } else { "+" });
    match whole.split_once(separators) {
        None => plain.push_str(whole),
        Some((first, rest)) => {
            let has_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let leads =
                (1..=3).contains(&first.len()) && has_digits(first) && !first.starts_with('0');
            if !leads || !rest.split(separators).all(|group| group.len() == 3 && has_digits(group))
            {
                return None;
            }
            plain.extend(whole.split(separators));
        }
    }
    if whole.len() < unsigned.len() {
        plain.extend([".", fraction]);
    }
    plain.parse().ok()
}
