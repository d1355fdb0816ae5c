use std::ops::ControlFlow;
use std::time::Duration;

use bgp::regression::{Runner, StopReason};

use crate::{brief, run};

fn ending(runner: Runner<'_>) -> (StopReason, usize) {
    let outcome = run(runner);
    (outcome.stop_reason, outcome.last.generation)
}

#[test]
fn each_limit_gives_its_reason() {
    let runner = || Runner::new(brief("M_A-DRAW50"));
    assert_eq!(ending(runner().with_time_limit(Duration::MAX)), (StopReason::Generations, 8));
    assert_eq!(ending(runner().with_target_error(1.0)), (StopReason::TargetError, 0));
    let hooked = runner().with_hook(|generation| match generation.record().generation {
        3 => ControlFlow::Break("three".to_owned()),
        _ => ControlFlow::Continue(()),
    });
    assert_eq!(ending(hooked), (StopReason::Hook("three".to_owned()), 3));
}

#[test]
fn a_run_that_is_out_of_time_still_evaluates_one_formula() {
    let outcome = run(Runner::new(brief("M_A-FULL50")).with_time_limit(Duration::ZERO));
    assert_eq!((outcome.stop_reason, outcome.last.evaluations), (StopReason::TimeLimit, 1));
    assert_eq!(outcome.best.to_string(), "x0 + x1");
}

#[test]
fn a_used_up_space_ends_the_run() {
    let mut settings = brief("BP2A-REPT");
    settings.operators.clear();
    assert_eq!(ending(Runner::new(settings)), (StopReason::Exhausted, 0));
}

#[test]
fn the_memory_limit_stops_a_run_with_the_best_so_far() {
    let mut settings = brief("GP");
    settings.max_size = 3;
    let first_population = 30 * 3 * 25 * 12;
    let runner = Runner::new(settings).with_memory_limit(first_population);
    assert_eq!(ending(runner), (StopReason::MemoryLimit, 0));
}
