//! The `fit` command.

mod checkpoint;
mod data;
mod options;
mod paper;
mod practical;

use std::time::{Duration, Instant};

use bgp::regression::StopReason;
use bgp::symbolic::{Equation, Expression, ModelFile, Scored};

use crate::files::Outputs;
use crate::terminal::{self, Progress, counted, r_squared, say};
use crate::{Result, report};
use checkpoint::CheckpointFile;
pub use data::Data;
pub use options::Options;
use options::Preset;

/// A formula of the front is cut to this many characters on the terminal.
const MAX_SHOWN: usize = 100;

/// What a search of any preset found.
pub struct Findings {
    pub best: Scored,
    pub front: Vec<Scored>,
    /// Subprograms with their weights, heaviest first.
    pub archive: Vec<(Expression, f64)>,
    /// Generations, each with the best error by then. It is never empty.
    pub history: Vec<(usize, f64)>,
    /// What `history` measures.
    pub error_name: &'static str,
    /// The rows that `best` and `front` were scored on.
    pub scored_on: &'static str,
    pub stop_reason: StopReason,
}

impl Findings {
    pub fn ending(&self, elapsed: Duration) -> String {
        let generation = self.history.last().map_or(0, |&(generation, _)| generation);
        format!(
            "Stopped at generation {generation}, after {:.2} s: {}.",
            elapsed.as_secs_f64(),
            self.stop_reason
        )
    }
}

pub fn run(options: &Options, started: Instant) -> Result<()> {
    let preset = options.preset()?;
    let mut outputs = Outputs::beside(&options.data);
    let model_file = outputs.claim(options.model.as_deref(), "the model")?;
    let report_file = outputs.claim(options.report.as_deref(), "the report")?;
    let checkpoint_file =
        outputs.claim(options.checkpoint.as_deref(), "the checkpoint")?.map(CheckpointFile::new);

    let data = Data::read(options)?;
    say(format!(
        "Fitting {:?} to {}, from {}",
        data.target_name,
        counted(data.target().len(), "row"),
        terminal::listed(data.names.columns())
    ));
    for (column, symbol) in data.names.stand_ins() {
        say(format!("note: formulas call the column {column:?} {symbol}"));
    }

    let progress = Progress::start(started, options.time_limit);
    let (findings, checkpoint_saved) = match preset {
        Preset::Practical(settings) => {
            practical::search(settings, &data, options, &progress, checkpoint_file)?
        }
        Preset::Paper(settings) => (paper::search(*settings, &data, options, &progress)?, Ok(())),
    };
    drop(progress);
    let equation =
        Equation::new(findings.best.expression.clone(), data.names.clone(), &data.target_name)?;
    say(summary(&findings, &data, started.elapsed())?);

    // Each is tried whatever became of the others, so that a full disk does not lose the formula.
    let printed = terminal::print(|output| writeln!(output, "{equation}"));
    let model_saved = model_file.map_or(Ok(()), |file| {
        file.write(&ModelFile::new(equation, findings.front.clone())?.to_json())
    });
    let report_saved = report_file.map_or(Ok(()), |file| {
        file.write(&report::page(&findings, &data, options, started.elapsed())?)
    });
    printed.and(model_saved).and(report_saved).and(checkpoint_saved)
}

fn summary(findings: &Findings, data: &Data, elapsed: Duration) -> Result<String> {
    let mut lines = vec!["\n  size         R²  formula".to_owned()];
    for scored in &findings.front {
        let mut formula = data.names.print(&scored.expression)?;
        if let Some((cut, _)) = formula.char_indices().nth(MAX_SHOWN) {
            formula.replace_range(cut.., " …");
        }
        let mark = if *scored == findings.best { '>' } else { ' ' };
        lines.push(format!(
            "{mark}{:5} {:>10}  {formula}",
            scored.expression.size(),
            r_squared(scored.error)
        ));
    }
    let Findings { best, scored_on, .. } = findings;
    lines.push(format!("\n{}", findings.ending(elapsed)));
    lines.push(format!(
        "The chosen formula has size {}, and R² {} on {scored_on}.",
        best.expression.size(),
        r_squared(best.error)
    ));
    Ok(lines.join("\n"))
}
