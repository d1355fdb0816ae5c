//! `mwrepair landscape`.

use crate::*;

#[test]
fn safe_edits_combine_far_better_than_untested_ones() {
    let project = Project::text();
    let flags = ["--singles=300", "--trials=30", "--max-edits=4"];
    let Outcome { status, patch: csv, messages } = project.run("landscape", &flags);
    assert_eq!(status, Some(0), "{messages}");
    assert_eq!(fs::read_to_string(project.out().join("landscape.csv")).unwrap(), csv);
    let row = |start: &str| {
        let row = csv.lines().find_map(|line| line.strip_prefix(start)).expect(start);
        let numbers = Vec::from_iter(row.split(',').map(|cell| cell.parse::<f64>().unwrap()));
        let [trials, successes, share, low, high] = numbers[..] else { panic!("{row}") };
        assert!((share - successes / trials).abs() < 1e-4 && low <= share && share <= high);
        (trials, low, high)
    };
    assert!(row("single,1,").0 > 200.0 && csv.contains("\nsafe,1,30,30,"), "{csv}");
    assert!(row("safe,4,").1 > row("untested,4,").2, "{csv}");
    assert_eq!(row("repair,4,").0, 30.0);
    let svg = fs::read_to_string(project.out().join("landscape.svg")).unwrap();
    assert!(
        svg.starts_with("<svg") && svg.matches("<polyline").count() == 3 && !svg.contains("NaN")
    );

    project.write("landscape.csv", "mine");
    project.run("landscape", &["--out=."]).assert_refused("not from an earlier run");
}
