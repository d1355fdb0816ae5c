//! Means and ranks, as CSV or Markdown.

use std::io::{Result, Write};

use bgp::regression::Benchmark;

/// One configuration's results.
pub struct Row<'a> {
    pub config: &'a str,
    /// By benchmark, then by run.
    pub errors: Vec<Vec<f64>>,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Row<'_> {
    fn means(&self) -> Vec<f64> {
        self.errors.iter().map(|runs| mean(runs)).collect()
    }

    /// Of the mean over all benchmarks. It is NaN after a single run.
    fn standard_error(&self) -> f64 {
        let variance_of_mean = |runs: &Vec<f64>| {
            let (centre, count) = (mean(runs), runs.len() as f64);
            runs.iter().map(|error| (error - centre).powi(2)).sum::<f64>() / (count * (count - 1.0))
        };
        self.errors.iter().map(variance_of_mean).sum::<f64>().sqrt() / self.errors.len() as f64
    }

    /// Table 1 ranks the six `BP` configurations together, and Table 3 each method's four λ.
    fn group(&self) -> &str {
        if self.config.starts_with("BP") {
            "BP"
        } else {
            self.config.trim_end_matches(char::is_numeric)
        }
    }

    /// The rank within the group, averaged over the benchmarks. Ties share their ranks.
    fn rank(&self, rows: &[Row<'_>]) -> f64 {
        let group: Vec<_> =
            rows.iter().filter(|row| row.group() == self.group()).map(Row::means).collect();
        let rank = |(benchmark, own): (usize, f64)| {
            let better = group.iter().filter(|means| means[benchmark] < own).count();
            let equal = group.iter().filter(|means| means[benchmark] == own).count();
            better as f64 + (equal + 1) as f64 / 2.0
        };
        mean(&self.means().into_iter().enumerate().map(rank).collect::<Vec<_>>())
    }
}

pub fn write_csv(rows: &[Row<'_>], out: &mut dyn Write) -> Result<()> {
    writeln!(out, "config,benchmark,mean_error")?;
    for row in rows {
        for (benchmark, mean) in Benchmark::ALL.iter().zip(row.means()) {
            writeln!(out, "{},{},{mean:.4}", row.config, benchmark.name())?;
        }
    }
    Ok(())
}

pub fn write_markdown(rows: &[Row<'_>], out: &mut dyn Write) -> Result<()> {
    writeln!(
        out,
        "| Configuration | Runs | Mean error | Standard error | Rank |\n|---|--:|--:|--:|--:|"
    )?;
    for row in rows {
        let (runs, mean) = (row.errors[0].len(), mean(&row.means()));
        let (spread, rank) = (row.standard_error(), row.rank(rows));
        writeln!(out, "| {} | {runs} | {mean:.3} | {spread:.3} | {rank:.2} |", row.config)?;
    }
    let names = Benchmark::ALL.map(|benchmark| benchmark.name()).join(" | ");
    writeln!(out, "\n| Configuration | {names} |\n|---|{}", "--:|".repeat(Benchmark::ALL.len()))?;
    for row in rows {
        let cells: Vec<_> = row.means().iter().map(|mean| format!("{mean:.3}")).collect();
        writeln!(out, "| {} | {} |", row.config, cells.join(" | "))?;
    }
    Ok(())
}
