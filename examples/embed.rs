//! Repairs the C sample through the library: `cargo run --example embed`.

use std::io::Write;
use std::path::Path;

use mwrepair::{Event, Settings, repair};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut settings =
        Settings::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("ranges-c"), "./run_tests");
    settings.project.build = Some("cc -Isrc -o run_tests tests/test_ranges.c src/ranges.c".into());
    let report = repair(&settings, Xoshiro256PlusPlus::seed_from_u64(0), &|event| {
        if let Event::Stage(stage) = event {
            eprintln!("{stage}");
        }
    })?;
    let patch = report.patch.ok_or("no repair found")?;
    eprintln!("{} candidates", report.tally.candidates);
    Ok(std::io::stdout().write_all(&patch.diff)?)
}
