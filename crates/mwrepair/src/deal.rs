//! Sharing out ranked work among the workers.

use std::collections::VecDeque;

/// Fills the hand at `seat` up to `batch`. It deals round the table, so that every hand gets some of
/// what comes first. Returns whether that hand got any.
pub(crate) fn deal<'h, T: 'h>(
    hands: impl IntoIterator<Item = &'h mut VecDeque<T>>,
    seat: usize,
    batch: usize,
    mut draw: impl FnMut() -> Option<T>,
) -> bool {
    let mut hands = Vec::from_iter(hands);
    let (held, seats) = (hands[seat].len(), hands.len());
    for next in (0..seats).cycle().skip(seat).take(batch.saturating_sub(held) * seats) {
        if hands[next].len() < batch {
            let Some(drawn) = draw() else { break };
            hands[next].push_back(drawn);
        }
    }
    hands[seat].len() > held
}
