//! The report: one HTML page, with no script and nothing to fetch.

mod chart;
mod scale;

use std::time::Duration;

use bgp::symbolic::{Diagnosis, Expression, Noise};
use ndarray::Axis;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::index};

use crate::Result;
use crate::fit::{Data, Findings, Options, verdict};
use crate::terminal::{counted, r_squared, significant};
use chart::Chart;
use scale::Scale;

/// The plots show at most this many rows, and this many steps of progress.
const MAX_POINTS: usize = 2000;

/// The report lists at most this many outliers.
const MAX_OUTLIERS: usize = 200;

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
    let legend = data.legend().map(|(symbol, meaning)| {
        format!("<li><code>{}</code> is {}</li>", escaped(symbol), escaped(&meaning))
    });
    let unit = data
        .target_unit
        .iter()
        .map(|unit| format!("<li>The result is in {}</li>", escaped(&format!("{unit:?}"))));
    let legend: String = legend.chain(unit).collect();
    let (verdict, tables) = match &findings.diagnosis {
        Some(diagnosis) => (
            verdict_list(diagnosis, data),
            constants(diagnosis, findings) + &outliers(diagnosis, &best.expression, data)?,
        ),
        None => Default::default(),
    };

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
        true => archive,
        false => format!(
            "<h2>The archive</h2>\n<p>The subprograms that helped to explain the target. Breeding draws on them in proportion to their weights.</p>\n\
             <table><tr><th>Size</th><th>Weight</th><th>Subprogram</th></tr>\n{archive}</table>"
        ),
    };
    let (style, fit_charts) = (include_str!("report/style.css"), fit_charts(findings, data)?);
    let search_charts = match findings.stop_reason {
        Some(_) => front_chart(findings) + &progress_chart(findings),
        None => String::new(),
    };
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
<ul>{legend}</ul>
<p>It has size <strong>{size}</strong>, and R² <strong>{fit}</strong> on {scored_on}.</p>
{verdict}<p class="quiet">{file}: {rows}, {inputs}. Preset {preset}, seed {seed}. {ending}</p>
<div class="charts">
{fit_charts}{search_charts}</div>
{tables}<h2>The front</h2>
<p>Each formula is more accurate than every smaller one. The chosen one is marked.</p>
<table><tr><th>Size</th><th>R²</th><th>Formula</th></tr>
{front}</table>
{archive}
</body>
</html>
"#
    ))
}

fn verdict_list(diagnosis: &Diagnosis, data: &Data) -> String {
    let items = [
        ("Answer", verdict::answer(diagnosis)),
        ("Noise", verdict::noise(diagnosis, data)),
        ("Outliers", verdict::outliers(diagnosis, data)),
    ];
    let items = items.map(|(name, text)| format!("<dt>{name}</dt><dd>{}</dd>\n", escaped(&text)));
    format!("<dl>\n{}</dl>\n", items.concat())
}

fn constants(diagnosis: &Diagnosis, findings: &Findings) -> String {
    let row = |(value, error): (String, String)| {
        format!("<tr><td>{}</td><td>{error}</td></tr>\n", escaped(&value))
    };
    match verdict::constants(diagnosis, findings).map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!(
            "<h2>The constants</h2>\n<p>The standard errors hold if the formula's form is right.</p>\n\
             <table class=\"numbers\"><tr><th>Value</th><th>Standard error</th></tr>\n{rows}</table>\n"
        ),
    }
}

fn outliers(diagnosis: &Diagnosis, expression: &Expression, data: &Data) -> Result<String> {
    let shown = &diagnosis.outliers[..diagnosis.outliers.len().min(MAX_OUTLIERS)];
    let row = |(&row, [actual, predicted]): (&usize, [f64; 2])| {
        format!(
            "<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n",
            data.lines[row],
            significant(actual, 6),
            significant(predicted, 6)
        )
    };
    let rows: String = shown.iter().zip(pairs(expression, data, shown)?).map(row).collect();
    let which = if shown.len() < diagnosis.outliers.len() {
        format!(" These are the first {}.", shown.len())
    } else {
        String::new()
    };
    Ok(match rows.is_empty() {
        true => rows,
        false => format!(
            "<h2>The outliers</h2>\n<p>Their errors are too large to be noise like the others'.{which}</p>\n\
             <table class=\"numbers\"><tr><th>Line</th><th>Actual</th><th>Predicted</th></tr>\n{rows}</table>\n"
        ),
    })
}

/// The actual and the predicted value on each of `rows`.
fn pairs(expression: &Expression, data: &Data, rows: &[usize]) -> Result<Vec<[f64; 2]>> {
    let predicted = expression.predict(data.inputs().select(Axis(0), rows).view())?;
    Ok(rows
        .iter()
        .zip(predicted)
        .map(|(&row, predicted)| [data.target()[row], predicted])
        .collect())
}

/// Predicted against actual, and the residuals.
fn fit_charts(findings: &Findings, data: &Data) -> Result<String> {
    let (all, diagnosis) = (data.target().len(), findings.diagnosis.as_ref());
    let rows = index::sample(&mut Xoshiro256PlusPlus::seed_from_u64(0), all, all.min(MAX_POINTS))
        .into_vec();
    let is_outlier =
        |row: &usize| diagnosis.is_some_and(|it| it.outliers.binary_search(row).is_ok());
    let (outliers, others): (Vec<usize>, Vec<usize>) = rows.iter().copied().partition(is_outlier);
    let finite = |rows: &[usize]| -> Result<Vec<[f64; 2]>> {
        let mut pairs = pairs(&findings.best.expression, data, rows)?;
        pairs.retain(|[actual, predicted]| (actual - predicted).is_finite());
        Ok(pairs)
    };
    let (outliers, pairs) = (finite(&outliers)?, finite(&others)?);
    let is_proportional = diagnosis.is_some_and(|it| matches!(it.noise, Noise::Proportional(_)));
    let residual = |&[actual, predicted]: &[f64; 2]| {
        [predicted, if is_proportional { actual / predicted - 1.0 } else { actual - predicted }]
    };
    let residuals: Vec<[f64; 2]> =
        pairs.iter().map(residual).filter(|it| it[1].is_finite()).collect();

    let mut shown = if rows.len() < all {
        format!("{} random rows of {all}.", rows.len())
    } else {
        "Every row.".to_owned()
    };
    if pairs.len() < others.len() {
        shown += &format!(" The formula is not finite on {}.", others.len() - pairs.len());
    }
    let mut advice = "A pattern here is something that the formula misses.".to_owned();
    if !outliers.is_empty() {
        shown += " Outliers are rings.";
        advice += " Outliers are not shown.";
    }
    let both = Scale::linear(pairs.iter().chain(&outliers).flatten().copied());
    let mut against = Chart::new(("actual", &both), ("predicted", &both));
    against.guide(both.ends().map(|end| [end, end]));
    against.dots(&pairs);
    against.outliers(&outliers);

    let across = Scale::linear(residuals.iter().map(|point| point[0]));
    let up = Scale::linear(residuals.iter().flat_map(|point| [point[1], -point[1]]));
    let mut missed = Chart::new(
        ("predicted", &across),
        (if is_proportional { "actual / predicted − 1" } else { "actual − predicted" }, &up),
    );
    missed.guide(across.ends().map(|end| [end, 0.0]));
    missed.dots(&residuals);
    Ok(against
        .figure("Predicted against actual", &format!("{shown} A perfect fit lies on the line."))
        + &missed.figure("Residuals", &advice))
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
