//! The `fit` command.

mod checkpoint;
mod columns;
mod data;
mod options;
mod paper;
mod practical;
mod template;
pub mod verdict;

use std::time::{Duration, Instant};

use bgp::regression::StopReason;
use bgp::symbolic::{Answer, Binary, Diagnosis, Expression, ModelFile, Scored};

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
    /// The paper's presets give none.
    pub diagnosis: Option<Diagnosis>,
    /// The names of a template's constants.
    pub parameters: Vec<String>,
    pub front: Vec<Scored>,
    /// Subprograms with their weights, heaviest first.
    pub archive: Vec<(Expression, f64)>,
    /// Generations, each with the best error by then.
    pub history: Vec<(usize, f64)>,
    /// What `history` measures.
    pub error_name: &'static str,
    /// The rows that `best` and `front` were scored on.
    pub scored_on: &'static str,
    /// A template needs no search, and so has none.
    pub stop_reason: Option<StopReason>,
}

impl Findings {
    pub fn ending(&self, elapsed: Duration) -> String {
        let generation = self.history.last().map_or(0, |&(generation, _)| generation);
        let seconds = elapsed.as_secs_f64();
        match &self.stop_reason {
            Some(reason) => {
                format!("Stopped at generation {generation}, after {seconds:.2} s: {reason}.")
            }
            None => format!("Fitted the template in {seconds:.2} s."),
        }
    }

    /// Writes the formulas over the epoch times as the table has them.
    fn restore_origins(&mut self, data: &mut Data) -> Result<()> {
        let scored = self.front.iter_mut().chain([&mut self.best]).map(|it| &mut it.expression);
        for expression in scored.chain(self.archive.iter_mut().map(|(it, _)| it)) {
            *expression = data.shifted(expression, Binary::Sub)?;
        }
        data.restore_origins();
        Ok(())
    }
}

pub fn run(options: &Options, started: Instant) -> Result<()> {
    let preset = options.preset()?;
    let mut outputs = Outputs::beside(&options.data);
    let model_file = outputs.claim(options.model.as_deref(), "the model")?;
    let report_file = outputs.claim(options.report.as_deref(), "the report")?;
    let checkpoint_file =
        match (outputs.claim(options.checkpoint.as_deref(), "the checkpoint")?, &preset) {
            (Some(output), Preset::Practical(settings)) => {
                Some(CheckpointFile::open(output, settings)?)
            }
            _ => None,
        };

    let mut data =
        Data::read(options, checkpoint_file.as_ref().is_some_and(|it| it.has_only_numbers))?;
    say(format!(
        "Fitting {:?} to {}, from {}",
        data.target_name,
        counted(data.target().len(), "row"),
        terminal::listed(data.names.columns())
    ));
    for (symbol, meaning) in data.legend() {
        say(format!("note: in formulas, {symbol} is {meaning}"));
    }
    if let Some(unit) = &data.target_unit {
        say(format!("note: {:?} is in {unit:?}", data.target_name));
    }

    let progress = Progress::start(started, options.time_limit);
    let (mut findings, checkpoint_saved) = match preset {
        _ if let Some(formula) = &options.template => {
            (template::fit(formula, &data, options, &progress)?, Ok(()))
        }
        Preset::Practical(settings) => {
            practical::search(settings, &data, options, &progress, checkpoint_file)?
        }
        Preset::Paper(settings) => (paper::search(*settings, &data, options, &progress)?, Ok(())),
    };
    drop(progress);
    findings.restore_origins(&mut data)?;
    let equation = data.equation(findings.best.expression.clone())?;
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
    if let Some(diagnosis) = &findings.diagnosis {
        lines.push(format!("Answer:    {}", verdict::answer(diagnosis)));
        lines.push(format!("Noise:     {}", verdict::noise(diagnosis, data)));
        if !diagnosis.outliers.is_empty() {
            lines.push(format!("Outliers:  {}", verdict::outliers(diagnosis, data)));
        }
        // The standard errors of an exact formula are only rounding.
        if diagnosis.answer != Answer::Exact || !findings.parameters.is_empty() {
            let labels = ["Constants:"].into_iter().chain(std::iter::repeat(""));
            let constants = labels.zip(verdict::constants(diagnosis, findings));
            lines.extend(
                constants.map(|(label, (value, error))| format!("{label:10} {value} {error}")),
            );
        }
    }
    Ok(lines.join("\n"))
}
