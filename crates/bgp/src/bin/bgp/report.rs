//! The report: one HTML page, with no script and nothing to fetch.

mod chart;
mod scale;

use std::time::Duration;

use bgp::symbolic::Expression;
use ndarray::Axis;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::index};

use crate::Result;
use crate::fit::{Data, Findings, Options};
use crate::terminal::{counted, r_squared};
use chart::Chart;
use scale::Scale;

/// The plots show at most this many rows, and this many steps of progress.
const MAX_POINTS: usize = 2000;

pub fn page(
    findings: &Findings,
    data: &Data,
    options: &Options,
    elapsed: Duration,
) -> Result<String> {
    let Findings { best, scored_on, .. } = findings;
    let code = |expression: &Expression| {
        data.names.print(expression).map(|line| format!("<code>{}</code>", escaped(&line)))
    };
    let target = escaped(&data.target_name);
    let file = escaped(&options.data.file_name().unwrap_or_default().to_string_lossy());
    let (formula, size, fit) =
        (code(&best.expression)?, best.expression.size(), r_squared(best.error));
    let (rows, inputs) =
        (counted(data.target().len(), "row"), counted(data.names.columns().len(), "input"));
    let (preset, seed, ending) =
        (escaped(&options.preset), options.seed, escaped(&findings.ending(elapsed)));
    let stand_ins: String = data
        .names
        .stand_ins()
        .map(|(column, symbol)| {
            format!("<li><code>{}</code> is the column “{}”</li>", escaped(symbol), escaped(column))
        })
        .collect();

    let mut front = String::new();
    for scored in &findings.front {
        let class = if scored == best { r#" class="chosen""# } else { "" };
        let (size, fit, formula) =
            (scored.expression.size(), r_squared(scored.error), code(&scored.expression)?);
        front += &format!("<tr{class}><td>{size}</td><td>{fit}</td><td>{formula}</td></tr>\n");
    }
    let mut archive = String::new();
    for (subprogram, weight) in &findings.archive {
        archive += &format!(
            "<tr><td>{}</td><td>{weight:.3}</td><td>{}</td></tr>\n",
            subprogram.size(),
            code(subprogram)?
        );
    }
    let archive = match archive.is_empty() {
        true => "<p>This search archived no subprograms.</p>".to_owned(),
        false => format!(
            "<p>The subprograms that helped to explain the target. Breeding draws on them in proportion to their weights.</p>\n\
             <table><tr><th>Size</th><th>Weight</th><th>Subprogram</th></tr>\n{archive}</table>"
        ),
    };
    let (style, fit_charts) =
        (include_str!("report/style.css"), fit_charts(&best.expression, data)?);
    let (front_chart, progress_chart) = (front_chart(findings), progress_chart(findings));
    Ok(format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>A formula for {target}</title>
<style>
{style}</style>
</head>
<body>
<h1>A formula for {target}</h1>
<p class="formula">{formula}</p>
<ul>{stand_ins}</ul>
<p>It has size <strong>{size}</strong>, and R² <strong>{fit}</strong> on {scored_on}.</p>
<p class="quiet">{file}: {rows}, {inputs}. Preset {preset}, seed {seed}. {ending}</p>
<div class="charts">
{fit_charts}{front_chart}{progress_chart}</div>
<h2>The front</h2>
<p>Each formula is more accurate than every smaller one. The chosen one is marked.</p>
<table><tr><th>Size</th><th>R²</th><th>Formula</th></tr>
{front}</table>
<h2>The archive</h2>
{archive}
</body>
</html>
"#
    ))
}

/// Predicted against actual, and the residuals.
fn fit_charts(expression: &Expression, data: &Data) -> Result<String> {
    let all = data.target().len();
    let rows = index::sample(&mut Xoshiro256PlusPlus::seed_from_u64(0), all, all.min(MAX_POINTS))
        .into_vec();
    let predicted = expression.predict(data.inputs().select(Axis(0), &rows).view())?;
    let pairs = rows.iter().zip(predicted).map(|(&row, predicted)| [data.target()[row], predicted]);
    let pairs: Vec<[f64; 2]> =
        pairs.filter(|[actual, predicted]| (actual - predicted).is_finite()).collect();
    let residuals: Vec<[f64; 2]> =
        pairs.iter().map(|&[actual, predicted]| [predicted, actual - predicted]).collect();

    let mut shown = if rows.len() < all {
        format!("{} random rows of {all}.", rows.len())
    } else {
        "Every row.".to_owned()
    };
    if pairs.len() < rows.len() {
        shown += &format!(" The formula is not finite on {}.", rows.len() - pairs.len());
    }
    let both = Scale::linear(pairs.iter().flatten().copied());
    let mut against = Chart::new(("actual", &both), ("predicted", &both));
    against.guide(both.ends().map(|end| [end, end]));
    against.dots(&pairs);

    let across = Scale::linear(residuals.iter().map(|point| point[0]));
    let up = Scale::linear(residuals.iter().flat_map(|point| [point[1], -point[1]]));
    let mut missed = Chart::new(("predicted", &across), ("actual − predicted", &up));
    missed.guide(across.ends().map(|end| [end, 0.0]));
    missed.dots(&residuals);
    Ok(against
        .figure("Predicted against actual", &format!("{shown} A perfect fit lies on the line."))
        + &missed.figure("Residuals", "A pattern here is something that the formula misses."))
}

fn front_chart(findings: &Findings) -> String {
    let front = findings.front.iter().filter(|scored| scored.error.is_finite());
    let points: Vec<[f64; 2]> =
        front.clone().map(|scored| [scored.expression.size() as f64, scored.error]).collect();
    let (across, up) = step_scales(&points);
    let mut chart = Chart::new(("size", &across), ("1 − R²", &up));
    chart.steps(&points);
    for (scored, &point) in front.zip(&points) {
        let tip = format!("size {}, R² {}", point[0], r_squared(scored.error));
        chart.marker(point, &tip, *scored == findings.best);
    }
    chart.figure("Accuracy against size", "The front. The larger mark is the chosen formula.")
}

fn progress_chart(findings: &Findings) -> String {
    let history = &findings.history;
    let thinned = history.iter().step_by(history.len().div_ceil(MAX_POINTS)).chain(history.last());
    let points: Vec<[f64; 2]> =
        thinned.map(|&(generation, error)| [generation as f64, error]).collect();
    let (across, up) = step_scales(&points);
    let mut chart = Chart::new(("generation", &across), (findings.error_name, &up));
    chart.steps(&points);
    chart.figure(
        "Progress",
        "The error of the best formula so far, on the rows that the search was using.",
    )
}

/// For errors against a count.
fn step_scales(points: &[[f64; 2]]) -> (Scale, Scale) {
    (
        Scale::counting(points.iter().map(|point| point[0])),
        Scale::logarithmic(points.iter().map(|point| point[1])),
    )
}

/// For use between tags, and not in an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ")
}
