//! The commands that use a saved model.

use std::fs;
use std::path::PathBuf;

use bgp::symbolic::{Equation, Language, ModelFile, Scored};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::Result;
use crate::table::{Format, Purpose, Table};
use crate::terminal::{self, counted, r_squared, say};

const LANGUAGES: [(&str, Language); 5] = [
    ("python", Language::Python),
    ("sympy", Language::SymPy),
    ("latex", Language::Latex),
    ("rust", Language::Rust),
    ("c", Language::C),
];

#[derive(clap::Args)]
struct Choice {
    /// A file that `bgp fit --model` wrote
    model: PathBuf,
    /// Take the largest formula of the front that has at most this size [default: the chosen one]
    #[arg(long, value_name = "NODES")]
    size: Option<usize>,
}

impl Choice {
    fn load(&self) -> Result<Equation> {
        let refusal =
            |cause: String| format!("cannot read the model {}: {cause}", self.model.display());
        let json = fs::read(&self.model).map_err(|error| refusal(error.to_string()))?;
        let model = ModelFile::from_json(&json).map_err(|error| refusal(error.to_string()))?;
        let Some(size) = self.size else { return Ok(model.equation().clone()) };
        model.within(size).ok_or_else(|| {
            let sizes = model.front().iter().map(|scored| scored.expression.size());
            let smallest = sizes.fold(model.equation().expression().size(), usize::min);
            format!("no formula has a size of at most {size}; the smallest has {smallest}").into()
        })
    }
}

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    choice: Choice,
    /// What to write it in
    #[arg(long = "as", ignore_case = true, value_parser = languages())]
    language: Language,
}

fn languages() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(LANGUAGES.map(|(name, _)| name)).map(|given| {
        LANGUAGES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&given))
            .expect("it is a possible value")
            .1
    })
}

impl Export {
    pub fn run(&self) -> Result<()> {
        let source = self.choice.load()?.export(self.language);
        terminal::print(|output| output.write_all(source.as_bytes()))
    }
}

#[derive(clap::Args)]
pub struct Predict {
    #[command(flatten)]
    choice: Choice,
    /// A table with a header, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Predict {
    pub fn run(&self) -> Result<()> {
        let equation = self.choice.load()?;
        let (expression, names) = (equation.expression(), equation.names().columns());
        let known: Vec<&str> =
            names.iter().map(String::as_str).chain([equation.target()]).collect();
        let table = Table::open(&self.data, &self.format, &known)?;

        // A variable that the formula does not read, and the target, may be missing.
        let mut sources = vec![None; known.len()];
        for variable in expression.variables() {
            sources[variable] = Some(table.find(known[variable], &known)?);
        }
        sources[names.len()] = table.find(equation.target(), &known).ok();
        let values = table.read(&sources, Purpose::Predict)?;
        let (inputs, target) = values.view().split_at(Axis(1), names.len());

        let mut outputs = expression.predict(inputs)?;
        let mut whole_rows = Vec::new();
        for (index, row) in inputs.rows().into_iter().enumerate() {
            if row.iter().any(|cell| cell.is_nan()) {
                outputs[index] = f64::NAN;
            } else {
                whole_rows.push(index);
            }
        }
        terminal::print(|output| {
            outputs.iter().try_for_each(|value| writeln!(output, "{value:?}"))
        })?;
        match whole_rows.iter().filter(|&&row| !outputs[row].is_finite()).count() {
            0 => {}
            count => {
                say(format!("warning: the formula is not finite on {}", counted(count, "row")))
            }
        }
        if sources[names.len()].is_some() {
            say_fit(&equation, inputs, target.column(0), whole_rows)?;
        }
        Ok(())
    }
}

fn say_fit(
    equation: &Equation,
    inputs: ArrayView2<f64>,
    target: ArrayView1<f64>,
    mut rows: Vec<usize>,
) -> Result<()> {
    rows.retain(|&row| target[row].is_finite());
    if rows.len() > 1 {
        let (inputs, target) = (inputs.select(Axis(0), &rows), target.select(Axis(0), &rows));
        let scored = Scored::measure(equation.expression().clone(), inputs.view(), target.view())?;
        say(format!(
            "R² {} against {:?}, on {} rows",
            r_squared(scored.error),
            equation.target(),
            rows.len()
        ));
    }
    Ok(())
}
