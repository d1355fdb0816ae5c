//! RSRepair (Qi et al., ICSE 2014): random single edits, each dropped at its first failing test.

use std::collections::VecDeque;

use apr_mutate::Edit;

use super::deck::Deck;
use super::{Step, Strategy, Trial, Turn};
use crate::Space;

pub(super) struct RsRepair {
    deck: Deck,
    hands: Vec<VecDeque<Edit>>,
}

impl RsRepair {
    pub fn new(space: Space) -> Self {
        Self { deck: Deck::new(space), hands: Vec::new() }
    }
}

impl Strategy for RsRepair {
    fn name(&self) -> &str {
        "rsrepair"
    }

    fn next(&mut self, turn: &mut Turn) -> Option<Step> {
        self.hands.resize_with(turn.lanes, VecDeque::new);
        let (hand, tried) = (&mut self.hands[turn.lane], turn.tried);
        let is_new = |edit: &Edit| tried.is_new(&edit.clone().into());
        let build = self.deck.deal(turn, (hand, 1), std::iter::empty(), is_new);
        build.or_else(|| Some(Step::Try(Trial::new(hand.pop_front()?))))
    }
}
