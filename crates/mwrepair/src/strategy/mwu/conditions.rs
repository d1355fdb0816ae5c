//! When to learn conditions, and where.

use apr_mutate::StatementId;

/// They are first learnt after this much work, and again each time that the work has doubled.
const FIRST_DUE: u64 = 30_000;
const SITES: usize = 16;

pub(super) struct Rounds<'a> {
    /// The suspects at which none has been learnt yet.
    unlearnt: &'a [(StatementId, f64)],
    due: u64,
}

impl<'a> Rounds<'a> {
    pub fn new(suspects: &'a [(StatementId, f64)]) -> Self {
        Self { unlearnt: suspects, due: FIRST_DUE }
    }

    /// The next sites that `is_own`, if the work `spent` has made them due. The first round is also
    /// due when the single edits `have_run_out`.
    pub fn take_due(
        &mut self,
        spent: u64,
        have_run_out: bool,
        is_own: impl Fn(StatementId) -> bool,
    ) -> Option<Vec<StatementId>> {
        if spent < self.due && !(have_run_out && self.due == FIRST_DUE) {
            return None;
        }
        self.due = self.due.saturating_mul(2);
        let rest = std::iter::from_fn(|| self.unlearnt.split_off_first()).map(|&(site, _)| site);
        Some(Vec::from_iter(rest.filter(|site| is_own(*site)).take(SITES)))
            .filter(|it| !it.is_empty())
    }
}
