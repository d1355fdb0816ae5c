//! One subprogram's outputs.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

/// What a [`Column`]'s values mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Ordered numbers.
    Numeric,
    /// False and true, held as 0 and 1.
    Boolean,
    /// Codes with no order.
    Categorical,
}

/// A subprogram's output on each row (fitness case): one column of a [`Trace`](crate::Trace).
///
/// Each constructor takes plain values or `Option`s, where `None` means *not executed*.
///
/// A clone shares the values, and the row order that the tree learners work out on first use. Keep
/// the columns of subtrees that a child inherits, and they are never hashed or sorted again.
///
/// Columns are equal when their kinds and cells are. NaN equals NaN, and 0 equals −0.
///
/// ```
/// use bgp::Column;
///
/// let else_branch = Column::numeric([Some(2.5), None, Some(4.0)]);
/// assert_eq!(else_branch.get(1), None);
/// assert!(else_branch.is_informative());
/// assert!(!Column::boolean([true, true, true]).is_informative());
/// ```
#[derive(Clone)]
pub struct Column(Arc<Cells>);

struct Cells {
    fingerprint: u64,
    kind: Kind,
    values: Box<[f64]>,
    /// Rising. It tells these rows from those where the subprogram gave NaN.
    not_executed: Box<[usize]>,
    order: OnceLock<Box<[u32]>>,
}

impl Column {
    /// A column of numbers, which may be NaN or infinite.
    pub fn numeric(cells: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Self {
        Self::new(Kind::Numeric, cells.into_iter().map(Into::into))
    }

    /// A column of truth values.
    pub fn boolean(cells: impl IntoIterator<Item = impl Into<Option<bool>>>) -> Self {
        Self::new(Kind::Boolean, cells.into_iter().map(|cell| cell.into().map(f64::from)))
    }

    /// A column of category codes.
    pub fn categorical(cells: impl IntoIterator<Item = impl Into<Option<u32>>>) -> Self {
        Self::new(Kind::Categorical, cells.into_iter().map(|cell| cell.into().map(f64::from)))
    }

    fn new(kind: Kind, cells: impl Iterator<Item = Option<f64>>) -> Self {
        let mut not_executed = Vec::new();
        let values = cells.enumerate().map(|(row, cell)| {
            cell.unwrap_or_else(|| {
                not_executed.push(row);
                f64::NAN
            })
        });
        let values: Box<[f64]> = values.collect();
        Self(Arc::new(Cells {
            fingerprint: fingerprint(&values),
            kind,
            values,
            not_executed: not_executed.into(),
            order: OnceLock::new(),
        }))
    }

    /// What the values mean.
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.values.len()
    }

    /// Every cell as a number, with NaN where the subprogram was not executed.
    pub fn values(&self) -> &[f64] {
        &self.0.values
    }

    /// The cell in `row`, unless the subprogram was not executed there or there is no such row.
    pub fn get(&self, row: usize) -> Option<f64> {
        let value = *self.0.values.get(row)?;
        self.0.not_executed.binary_search(&row).is_err().then_some(value)
    }

    /// Whether the cells differ, and none is NaN or infinite. The built-in models ignore all other
    /// columns, so that overflow is never mistaken for a useful behaviour.
    pub fn is_informative(&self) -> bool {
        let values = self.values();
        let finite = values.iter().filter(|value| value.is_finite()).count();
        finite + self.0.not_executed.len() == values.len()
            && values.iter().any(|&value| !same(value, values[0]))
    }

    /// A hash of the values that is the same in every run.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }

    /// The rows by rising value, those not executed first; nothing unless the column is
    /// informative. The caller has checked the length against a target's, so rows fit in `u32`.
    pub(crate) fn order(&self) -> &[u32] {
        self.0.order.get_or_init(|| {
            if self.is_informative() { sorted_rows(self.values()) } else { Box::default() }
        })
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&*self.0, &*other.0);
        Arc::ptr_eq(&self.0, &other.0)
            || ours.fingerprint == theirs.fingerprint
                && ours.kind == theirs.kind
                && ours.not_executed == theirs.not_executed
                && ours.values.len() == theirs.values.len()
                && ours.values.iter().zip(&theirs.values).all(|(&a, &b)| same(a, b))
    }
}

impl Eq for Column {}

impl Hash for Column {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint());
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ", self.kind())?;
        f.debug_list().entries((0..self.rows()).map(|row| self.get(row))).finish()
    }
}

/// Equality of cells, under which NaN equals NaN.
pub(crate) fn same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

/// An integer that sorts as the cell does: NaN first, and the two zeros together.
fn sort_key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    let flip = ((bits as i64 >> 63) as u64) | (1 << 63);
    if value.is_nan() { 0 } else { bits ^ flip }
}

fn fingerprint(values: &[f64]) -> u64 {
    let mix = |hash: u64| hash.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    mix(values.iter().fold(1, |hash, &value| mix(hash ^ sort_key(value))))
}

fn sorted_rows(values: &[f64]) -> Box<[u32]> {
    const FEW: usize = 32;
    if values.len() > FEW || values.iter().any(|value| value.is_nan()) {
        let mut keyed: Vec<_> = values.iter().map(|&value| sort_key(value)).zip(0..).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        return keyed.into_iter().map(|(_, row)| row).collect();
    }
    // Counting the smaller values is quadratic, but has no branch to mispredict.
    let mut order = vec![0; values.len()];
    let mut ties = [0_u8; FEW];
    for (value, row) in values.iter().zip(0..) {
        let smaller = values.iter().filter(|&other| other < value).count();
        order[smaller + usize::from(ties[smaller])] = row;
        ties[smaller] += 1;
    }
    order.into()
}
