//! Prints the share of the best possible density that each policy reaches in its first 1,000
//! draws, on several curves of success against size.

mod simulation;

use mwu_core::{Density, Error, Standard, geometric_sizes};
use simulation::{Curve, MAX_SIZE, Trial};

const CURVES: [(&str, Curve); 12] = [
    ("exp(−x/2)", Curve::Exponential(2.0)),
    ("exp(−x/5)", Curve::Exponential(5.0)),
    ("exp(−x/11)", Curve::Exponential(11.0)),
    ("exp(−x/48)", Curve::Exponential(48.0)),
    ("exp(−x/200)", Curve::Exponential(200.0)),
    ("exp(−x/1000)", Curve::Exponential(1000.0)),
    ("0.3 exp(−x/48)", Curve::Unreliable(48.0)),
    ("exp(−(x/48)²)", Curve::Gaussian(48.0)),
    ("1 / (1 + (x/20)²)", Curve::HeavyTail(20.0)),
    ("0.95 up to x = 40, then 0", Curve::Cliff(40.0)),
    ("exp(−x/11), then exp(−x/100)", Curve::Jump(11.0, 100.0)),
    ("exp(−x/100), then exp(−x/11)", Curve::Jump(100.0, 11.0)),
];

fn main() -> Result<(), Error> {
    let sizes = geometric_sizes(2, MAX_SIZE);
    let density = Density::new(&sizes)?;
    let standard = Standard::new(sizes.len(), Standard::DEFAULT_RATE)?;

    println!("| Chance of success | Density | Density, 32 in flight | Standard | Uniform |");
    println!("|---|--:|--:|--:|--:|");
    for (name, curve) in CURVES {
        let prompt = Trial { sizes: &sizes, curve, in_flight: 1, seeds: 100 };
        let delayed = Trial { in_flight: 32, ..prompt };
        let shares = [
            prompt.share_of_best(&density, |_| 1.0)?,
            delayed.share_of_best(&density, |_| 1.0)?,
            // Standard knows nothing of sizes, so its reward has to carry them.
            prompt.share_of_best(&standard, |size| size as f64 / MAX_SIZE as f64)?,
            // Never rewarded, it stays uniform.
            prompt.share_of_best(&standard, |_| 0.0)?,
        ];
        let cells = shares.map(|share| format!("{:.0}%", 100.0 * share));
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}
