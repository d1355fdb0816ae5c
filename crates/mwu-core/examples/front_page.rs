//! A news site learns which three of its stories to put on the front page. Clicks arrive late and
//! out of order, and the site never waits for them.

use mwu_core::{Draw, Error, Policy, Slate};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Each story, with the click rate that the site does not know.
const STORIES: [(&str, f64); 8] = [
    ("Council meets again", 0.02),
    ("Otter steals kayak", 0.30),
    ("Bus timetable changes", 0.06),
    ("Comet visible tonight", 0.22),
    ("Quarterly drainage report", 0.01),
    ("Bakery wins bread prize", 0.15),
    ("Roadworks overrun", 0.08),
    ("Library extends hours", 0.05),
];
const PLACES: usize = 3;
const VISITS: u64 = 20_000;

/// A story's outcome is known once this many others await theirs.
const BACKLOG: usize = 150;

fn main() -> Result<(), Error> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut editor = Slate::new(STORIES.len(), PLACES, VISITS)?;
    let mut awaiting: Vec<Draw> = Vec::new();
    let mut clicks = 0.0;

    for _ in 0..VISITS {
        editor.ask(&mut rng, PLACES, &mut awaiting);
        while awaiting.len() > BACKLOG {
            let shown = awaiting.swap_remove(rng.random_range(0..awaiting.len()));
            let click = f64::from(rng.random_bool(STORIES[shown.arm()].1));
            editor.tell_one(shown, click)?;
            clicks += click;
        }
    }

    println!("{:<28}{:>12}{:>12}", "Story", "On the page", "Click rate");
    let on_page = editor.marginals().to_vec();
    for (((title, _), tally), share) in STORIES.iter().zip(editor.tallies()).zip(on_page) {
        let rate = tally.mean().unwrap_or(0.0);
        println!("{title:<28}{:>11.0}%{:>11.1}%", 100.0 * share, 100.0 * rate);
    }
    let mean_rate = STORIES.iter().map(|(_, rate)| rate).sum::<f64>() / STORIES.len() as f64;
    let by_chance = mean_rate * (PLACES as f64 * VISITS as f64);
    println!("\n{clicks} clicks, against {by_chance:.0} for stories picked at random");
    Ok(())
}
