//! Agents, alone and as a population.

use std::sync::mpsc;
use std::thread;

use mwu_core::{Agent, Distributed, Draw, Error, Habits, MAX_ARMS, Policy};
use rand::RngExt;

use crate::support::*;

const HABITS: Habits = Habits { exploration: 0.2, adopt_failure: 0.1, adopt_success: 0.7 };

#[test]
fn an_agent_explores_and_adopts_at_its_rates() {
    const TRIES: usize = 50_000;
    let mut rng = rng(0);
    let agent = Agent::new(4, 4, HABITS).unwrap();
    assert_frequencies((0..TRIES).filter_map(|_| agent.explore(&mut rng)), TRIES, &[0.05; 4]);
    for (reward, chance) in [(0.0, 0.1), (0.5, 0.4), (1.0, 0.7)] {
        let held = (0..TRIES).map(|_| {
            let mut agent = agent;
            agent.learn(1, reward, &mut rng).unwrap();
            agent.arm()
        });
        assert_frequencies(held, TRIES, &[1.0 - chance, chance]);
    }
}

#[test]
fn agents_on_threads_learn_through_channels() {
    const AGENTS: usize = 8;
    const STEPS: usize = 300;
    let (senders, inboxes): (Vec<_>, Vec<_>) =
        (0..AGENTS * AGENTS).map(|_| mpsc::channel()).unzip();
    let mut inboxes = inboxes.into_iter();
    let on_the_best: usize = thread::scope(|scope| {
        let spawn = |me: usize| {
            let from_peers: Vec<_> = inboxes.by_ref().take(AGENTS).collect();
            let to_peers: Vec<_> = senders.iter().skip(me).step_by(AGENTS).cloned().collect();
            scope.spawn(move || {
                let mut rng = rng(me as u64);
                let mut agent = Agent::new(me, 20, Habits::default()).unwrap();
                let step = |_: &usize| {
                    to_peers.iter().for_each(|peer| peer.send(agent.arm()).unwrap());
                    let heard: Vec<_> =
                        from_peers.iter().map(|peer| peer.recv().unwrap()).collect();
                    let arm = agent.explore(&mut rng).unwrap_or(heard[rng.random_range(0..AGENTS)]);
                    agent.learn(arm, if arm == 17 { 1.0 } else { 0.02 }, &mut rng).unwrap();
                    agent.arm() == 17
                };
                (0..STEPS).filter(step).count()
            })
        };
        let agents: Vec<_> = (0..AGENTS).map(spawn).collect();
        agents.into_iter().map(|agent| agent.join().unwrap()).sum()
    });
    assert!(on_the_best > AGENTS * STEPS / 2, "{on_the_best}");
}

#[test]
fn a_population_starts_evenly_spread_and_takes_turns() {
    let mut policy = Distributed::new(3, 7, HABITS, &mut rng(0)).unwrap();
    assert!(policy.agents().eq((0..7).map(|index| Agent::new(index, 3, HABITS).unwrap())));
    assert_eq!((policy.round_size(), policy.consensus()), (Some(7), 3.0 / 7.0));
    let draws = play(&mut policy, &mut rng(0), 700);
    assert!(draws.iter().zip(0..).all(|(draw, turn)| draw.agent() == turn % 7));

    let holding = |arm| policy.agents().filter(|agent| agent.arm() == arm).count() as f64;
    let shares = [0, 1, 2].map(|arm| 0.8 * holding(arm) / 7.0 + 0.2 / 3.0);
    assert_close(&policy.probabilities(), &shares, 1e-12);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let fresh = Distributed::new(3, 7, Habits::default(), &mut rng(0)).unwrap();
    let mut policy = fresh.clone();
    let batch = [0, 7].map(|agent| (Draw::new(2, 0.5).with_agent(agent), 1.0));
    assert_eq!(policy.tell(&batch), Err(Error::UnknownAgent { agent: 7, agents: 7 }));
    assert_eq!(policy, fresh);

    let mut agent = Agent::new(0, 3, Habits::default()).unwrap();
    assert_eq!(agent.learn(3, 1.0, &mut rng(0)), Err(Error::UnknownArm { arm: 3, arms: 3 }));
    assert!(matches!(agent.learn(1, 2.0, &mut rng(0)), Err(Error::InvalidReward { .. })));
    assert_eq!(agent.arm(), 0);

    for agents in [0, MAX_ARMS + 1] {
        let refused = Distributed::new(3, agents, HABITS, &mut rng(0));
        assert!(matches!(refused, Err(Error::InvalidSetting { .. })));
    }
    for habits in [
        Habits { exploration: f64::NAN, ..HABITS },
        Habits { adopt_failure: 0.8, ..HABITS },
        Habits { adopt_failure: -0.1, ..HABITS },
        Habits { adopt_success: 1.1, ..HABITS },
    ] {
        assert!(matches!(Agent::new(0, 3, habits), Err(Error::InvalidSetting { .. })));
    }
}
