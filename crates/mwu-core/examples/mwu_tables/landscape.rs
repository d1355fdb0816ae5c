//! A real program's landscape as the values of arms, one for each number of edits.

use std::collections::BTreeMap;
use std::error::Error;

const MOST_EDITS: usize = 1 << 16;

/// Names the series that it takes: repair density or, if no repair was seen, safe density. The values
/// are interpolated between the rows, and divided by their maximum.
pub fn read(path: &str) -> Result<(&'static str, Vec<f64>), Box<dyn Error>> {
    let text = std::fs::read_to_string(path)?.to_lowercase();
    let cells = |line| {
        Vec::from_iter(
            str::split(line, [',', ';', '\t']).map(|it| it.trim_matches(['"', ' ', '\u{feff}'])),
        )
    };
    let mut rows = text.split(['\r', '\n']).map(cells).skip_while(|row| !row.contains(&"series"));
    let header = rows.next().ok_or("no row names a column `series`")?;
    let column =
        |name| header.iter().position(|it| *it == name).ok_or(format!("it has no column `{name}`"));
    let (series, columns) =
        (column("series")?, [column("edits")?, column("trials")?, column("successes")?]);

    let (mut repair, mut safe) = (BTreeMap::new(), BTreeMap::new());
    for row in rows.filter(|row| matches!(row.get(series), Some(&("repair" | "safe")))) {
        let [Some(edits @ 1..=MOST_EDITS), Some(trials @ 1..), Some(successes)] =
            columns.map(|at| count(row.get(at)?))
        else {
            return Err(format!("the counts in `{}` are not valid", row.join(",")).into());
        };
        let share = successes as f64 / trials as f64;
        if row[series] == "repair" {
            repair.insert(edits, share)
        } else {
            safe.insert(edits, share * edits as f64)
        };
    }
    let peak = |points: &BTreeMap<usize, f64>| points.values().copied().fold(0.0, f64::max);
    let found =
        [("repair", repair), ("safe", safe)].into_iter().find(|(_, points)| peak(points) > 0.0);
    let (name, points) = found.ok_or("no row of the series `safe` or `repair` has a success")?;
    let value = |edits: usize| {
        let (&right, high) = points.range(edits..).next()?;
        let (&left, low) = points.range(..edits).next_back().unwrap_or((&0, &0.0));
        Some((low + (high - low) * (edits - left) as f64 / (right - left) as f64) / peak(&points))
    };
    Ok((name, (1..).map_while(value).map(|value| value.min(1.0)).collect()))
}

/// A spreadsheet may have saved 40 as `40.0`.
fn count(cell: &str) -> Option<usize> {
    cell.strip_suffix(".0").unwrap_or(cell).parse().ok()
}
