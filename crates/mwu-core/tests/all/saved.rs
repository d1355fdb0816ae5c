//! Saving and loading.

use std::fmt::Debug;

use mwu_core::{
    Adaptive, AdvisedDraw, Agent, Distributed, Draw, Exp3Ix, Exp4, Habits, Hedge, Policy, Prior,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::support::*;

trait Savable: Policy + Clone + Debug + PartialEq + Serialize + DeserializeOwned {}
impl<P: Policy + Clone + Debug + PartialEq + Serialize + DeserializeOwned> Savable for P {}

fn through_text<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn through_bytes<T: Serialize + DeserializeOwned>(value: &T) -> T {
    postcard::from_bytes(&postcard::to_allocvec(value).unwrap()).unwrap()
}

#[test]
fn a_run_that_is_saved_and_loaded_equals_an_unbroken_one() {
    fn check(mut unbroken: impl Savable) {
        let mut broken = unbroken.clone();
        let (mut rng, mut broken_rng) = (rng(0), rng(0));
        for stretch in 0..60 {
            let late = unbroken.ask_one(&mut rng);
            let state = (broken.ask_one(&mut broken_rng), broken, broken_rng);
            let (broken_late, loaded, loaded_rng): (Draw, _, _) =
                if stretch % 2 == 0 { through_text(&state) } else { through_bytes(&state) };
            (broken, broken_rng) = (loaded, loaded_rng);
            assert_eq!(broken, unbroken);

            let draws = play(&mut unbroken, &mut rng, stretch);
            assert_eq!(play(&mut broken, &mut broken_rng, stretch), draws);
            unbroken.tell_one(late, 0.3).unwrap();
            broken.tell_one(broken_late, 0.3).unwrap();
        }
    }
    for_each_policy!(11, check);
    let agent = Agent::new(5, 9, Habits::default()).unwrap();
    assert_eq!((through_text(&agent), through_bytes(&agent)), (agent, agent));
}

#[test]
fn format_1_still_loads() {
    let stored: Everything = serde_json::from_str(include_str!("saved-format-1.json")).unwrap();
    let (standard, falling, fixed, slate, distributed, density) = stored;
    let loaded: [&dyn Policy; 6] = [&standard, &falling, &fixed, &slate, &distributed, &density];
    for (loaded, mut replayed) in loaded.into_iter().zip(policies(4)) {
        let history = [(3, 1.0), (1, 0.25), (3, 0.5), (0, 0.0), (2, 1.0)];
        replayed.tell(&history.map(|(arm, reward)| (Draw::new(arm, 0.25), reward))).unwrap();
        assert_close(&loaded.probabilities(), &replayed.probabilities(), 1e-12);
        assert_eq!(loaded.tallies(), replayed.tallies());
    }
}

/// The arms of the next 2,000 draws, folded into one number.
fn digest(policy: &mut dyn Policy) -> u64 {
    let draws = play(policy, &mut rng(0), 2000);
    draws.iter().fold(0, |digest, draw| digest.wrapping_mul(31).wrapping_add(draw.arm() as u64))
}

#[test]
fn format_1_goes_on_as_the_version_that_saved_it_did() {
    let stored: Everything = serde_json::from_str(include_str!("saved-format-1.json")).unwrap();
    let (mut a, mut b, mut c, mut d, mut e, mut f) = stored;
    let loaded: [&mut dyn Policy; 6] = [&mut a, &mut b, &mut c, &mut d, &mut e, &mut f];
    // What version 0.1.0 draws from the same file.
    let released = [
        15708734780015889333,
        4431190868972359373,
        841500938033355230,
        17243322184891585928,
        15674188092183258858,
        5029377766226531808,
    ];
    assert_eq!(loaded.map(digest), released);
}

const ADVICE: [[f64; 2]; 3] = [[1.0, 0.0], [0.0, 1.0], [0.5, 0.5]];

type Others = (Adaptive, Hedge, Hedge, Exp4, AdvisedDraw);

/// States that a plain run does not reach, and the types that are no `Policy`.
fn others() -> Others {
    let mut adaptive = Adaptive::new(3).unwrap();
    play(&mut adaptive, &mut rng(0), 50);
    adaptive.add_arm(Prior::new(0.25, 4.0).unwrap()).unwrap();
    adaptive.remove_arm(1).unwrap();
    adaptive.ask(&mut rng(1), 50, &mut Vec::new());

    let mut hedges = [Hedge::new(2), Hedge::with_rate(2, 0.5).and_then(|it| it.fixed_share(0.1))];
    hedges.iter_mut().for_each(|hedge| hedge.as_mut().unwrap().tell(&[0.25, 1.0]).unwrap());
    let [falling, fixed] = hedges.map(Result::unwrap);

    let mut exp4 = Exp4::new(3, 2).unwrap();
    let draw = exp4.ask(&mut rng(0), &ADVICE).unwrap();
    exp4.tell(&draw, 0.25).unwrap();
    (adaptive, falling, fixed, exp4, draw)
}

#[test]
fn the_other_types_are_saved_exactly_and_their_format_1_loads() {
    assert_eq!((through_text(&others()), through_bytes(&others())), (others(), others()));
    let stored: Others = serde_json::from_str(include_str!("saved-others-format-1.json")).unwrap();
    let shares = |(adaptive, falling, fixed, exp4, _): Others| {
        [adaptive.probabilities(), falling.probabilities(), fixed.probabilities(), exp4.trust()]
    };
    assert_close(&shares(stored).concat(), &shares(others()).concat(), 1e-9);
}

#[test]
fn a_damaged_state_of_another_type_is_refused_or_else_sound() {
    for copy in damaged(&serde_json::to_value(others()).unwrap()) {
        let Ok(loaded) = serde_json::from_value::<Others>(copy.clone()) else { continue };
        let (mut adaptive, mut falling, mut fixed, mut exp4, draw) = loaded;
        play(&mut adaptive, &mut rng(0), 20);
        adaptive.add_arm(Prior::default()).unwrap();
        // A damaged draw, or a policy of another size, is refused here.
        let _ = (falling.tell(&[1.0, 0.0]), fixed.tell(&[1.0, 0.0]), exp4.tell(&draw, 0.0));
        for shares in
            [adaptive.probabilities(), falling.probabilities(), fixed.probabilities(), exp4.trust()]
        {
            assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-6, "{copy}");
        }
    }
}

/// Copies of `value`, each with one part changed, dropped or repeated.
fn damaged(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => {
            let changed = items.iter().enumerate().flat_map(|(index, item)| {
                damaged(item).into_iter().map(move |item| {
                    let mut items = items.clone();
                    items[index] = item;
                    json!(items)
                })
            });
            let resized = [json!([]), json!(items.get(1..)), json!([&items[..], items].concat())];
            changed.chain(resized).collect()
        }
        Value::Object(fields) => Vec::from_iter(fields.iter().flat_map(|(name, field)| {
            damaged(field).into_iter().map(Some).chain([None]).map(|field| {
                let mut fields = fields.clone();
                match field {
                    Some(field) => fields.insert(name.clone(), field),
                    None => fields.remove(name),
                };
                json!(fields)
            })
        })),
        Value::String(_) => ["NaN", "inf", "-1", "0", "5e-324", "1e99", "1e308", "2", "text"]
            .map(Value::from)
            .to_vec(),
        _ => [0, 1, -1, 99, u32::MAX.into(), 1 << 59, -1 << 59, i64::MAX, i64::MIN]
            .map(Value::from)
            .into_iter()
            .chain([json!(u64::MAX), Value::Null])
            .collect(),
    }
}

#[test]
fn a_damaged_state_is_refused_or_else_sound() {
    fn check<P: Savable>(mut policy: P) {
        play(&mut policy, &mut rng(0), 40);
        let copies = damaged(&serde_json::to_value(&policy).unwrap());
        let mut refused = 0;
        for copy in &copies {
            let Ok(mut loaded) = serde_json::from_value::<P>(copy.clone()) else {
                refused += 1;
                continue;
            };
            assert!(!copy.to_string().contains("NaN") && !copy.to_string().contains("\"inf\""));
            play(&mut loaded, &mut rng(0), 100);
            let total: f64 = loaded.probabilities().iter().sum();
            assert!((total - 1.0).abs() < 1e-9, "{copy}");
            assert!(loaded.recommended().is_some() && loaded.leader() < loaded.arms());
        }
        assert!(refused > copies.len() / 2);
    }
    for_each_policy!(7, check);
}

#[test]
fn a_refusal_names_its_cause() {
    let refusal = |field: &str, value| {
        let mut saved = serde_json::to_value(Exp3Ix::new(2).unwrap()).unwrap();
        saved[field] = value;
        serde_json::from_value::<Exp3Ix>(saved).unwrap_err().to_string()
    };
    assert!(refusal("version", json!(2)).contains("saved in format 2"));
    assert!(refusal("rate", json!("NaN")).contains("damaged: the learning rate must be"));
    assert!(refusal("tallies", json!([])).contains("damaged: the tallies do not match"));

    let mut population = serde_json::to_value(everything(2).4).unwrap();
    population["coins"]["s"] = json!([0, 0, 0, 0]);
    assert!(serde_json::from_value::<Distributed>(population).is_err());

    let standard = serde_json::to_string(&everything(2).0).unwrap();
    assert!(serde_json::from_str::<Exp3Ix>(&standard).is_err());
}

#[test]
fn a_float_may_come_as_a_number() {
    let draw = serde_json::from_value::<Draw>(json!({"arm": 1, "probability": 0.25, "agent": 0}));
    assert_eq!(draw.unwrap(), Draw::new(1, 0.25));
}
