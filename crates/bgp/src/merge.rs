//! The rule that traces, pools and the archive share: one subprogram for each behaviour.

use crate::Column;

/// For each distinct column among `items`, the index of the first of its smallest subprograms.
///
/// The result is in order of fingerprint. Tree learners give a tie to the first column, so an
/// order that followed the tree would favour large or small subprograms.
pub(crate) fn smallest_of_each<T>(
    items: &[T],
    column_and_size: impl Fn(&T) -> (&Column, usize),
) -> Vec<usize> {
    // The index takes the place of the fingerprint's low bits, as plain integers sort fastest.
    let index_bits = items.len().next_power_of_two() as u64 - 1;
    let key = |(item, index)| column_and_size(item).0.fingerprint() & !index_bits | index;
    let mut keys: Vec<u64> = items.iter().zip(0..).map(key).collect();
    keys.sort_unstable();

    let mut kept: Vec<usize> = Vec::with_capacity(items.len());
    for alike in keys.chunk_by(|a, b| a & !index_bits == b & !index_bits) {
        let start = kept.len();
        kept.push((alike[0] & index_bits) as usize);
        for index in alike[1..].iter().map(|key| (key & index_bits) as usize) {
            let (column, size) = column_and_size(&items[index]);
            let twin =
                kept[start..].iter_mut().find(|at| column_and_size(&items[**at]).0 == column);
            match twin {
                Some(at) if size < column_and_size(&items[*at]).1 => *at = index,
                Some(_) => {}
                None => kept.push(index),
            }
        }
    }
    kept
}
