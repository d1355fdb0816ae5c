//! Adds an operator and a strategy from outside, and repairs the C sample with them:
//! `cargo run --example extend`.

use std::collections::VecDeque;
use std::io::Write;
use std::path::Path;

use mwrepair::apr_mutate::{Change, Edit, Operator, Program, StatementId};
use mwrepair::{Operators, Readiness, Session, Settings, Step, Strategy, Trial, Turn};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

/// Makes a comparison strict.
struct Tighten;

impl Operator for Tighten {
    fn name(&self) -> &str {
        "tighten"
    }

    fn propose(&self, program: &Program, site: StatementId) -> Vec<Edit> {
        let pairs = program.text(site).windows(2).enumerate();
        pairs
            .filter(|(_, pair)| matches!(pair, [b'<' | b'>', b'=']))
            .map(|(at, pair)| Change::Rewrite(site, at..at + 2, pair[..1].into()))
            // A pair inside an inner statement is refused here, and offered at that statement.
            .filter_map(|change| Edit::new(program, "tighten", 1.0, [change]).ok())
            .collect()
    }
}

/// Uses up one operator at every suspect before it goes on to the next, from the last to the first.
#[derive(Default)]
struct OperatorByOperator {
    used: usize,
    /// Each lane builds, and so keeps, its own edits.
    hands: Vec<VecDeque<Edit>>,
}

impl Strategy for OperatorByOperator {
    fn name(&self) -> &str {
        "operator-by-operator"
    }

    fn next(&mut self, turn: &mut Turn) -> Option<Step> {
        let space = turn.space;
        self.hands.resize_with(turn.lanes, VecDeque::new);
        let hand = &mut self.hands[turn.lane];
        loop {
            let Some(edit) = hand.front() else {
                let operator = space.operators.iter().rev().nth(self.used)?;
                let edits = space
                    .suspects
                    .iter()
                    .flat_map(|&(site, _)| operator.propose(space.program, site));
                hand.extend(edits.filter(|edit| space.allows(edit)));
                self.used += 1;
                continue;
            };
            if turn.executor.readiness(edit) == Readiness::Unprepared {
                return Some(Step::Prepare(hand.clone().into()));
            }
            let patch = hand.pop_front()?.into();
            if turn.tried.is_new(&patch) {
                return Some(Step::Try(Trial::new(patch)));
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut settings =
        Settings::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("ranges-c"), "./run_tests");
    settings.project.build = Some("cc -Isrc -o run_tests tests/test_ranges.c src/ranges.c".into());
    settings.operators = Operators::Paper; // these alone cannot repair it

    let mut session = Session::open(&settings, &|_event| {})?;
    session.add_operator(Tighten);
    let report =
        session.repair_with(OperatorByOperator::default(), Xoshiro256PlusPlus::seed_from_u64(0))?;
    let patch = report.patch.ok_or("no repair found")?;
    Ok(std::io::stdout().write_all(&patch.diff)?)
}
