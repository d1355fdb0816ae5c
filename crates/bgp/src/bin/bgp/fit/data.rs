//! Choosing the columns to fit, and reading them.

use bgp::symbolic::Names;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::Options;
use crate::Result;
use crate::table::{Purpose, Table};
use crate::terminal::{listed, say};

pub struct Data {
    pub names: Names,
    pub target_name: String,
    /// The target is the last column.
    values: Array2<f64>,
}

impl Data {
    pub fn read(options: &Options) -> Result<Self> {
        let mentioned = options.target.iter().chain(&options.inputs).chain(&options.ignore);
        let mentioned: Vec<&str> = mentioned.map(|name| name.trim()).collect();
        let table = Table::open(&options.data, &options.format, &mentioned)?;
        let (inputs, target) = choose(&table, options)?;
        let name = |&index: &usize| table.columns()[index].name.clone();
        let (names, target_name) = (Names::new(inputs.iter().map(name)), name(&target));
        let sources: Vec<_> = inputs.into_iter().chain([target]).map(Some).collect();
        Ok(Self { names, target_name, values: table.read(&sources, Purpose::Fit)? })
    }

    pub fn inputs(&self) -> ArrayView2<'_, f64> {
        self.values.view().split_at(Axis(1), self.values.ncols() - 1).0
    }

    pub fn target(&self) -> ArrayView1<'_, f64> {
        self.values.column(self.values.ncols() - 1)
    }
}

/// The inputs' columns, and the target's.
fn choose(table: &Table, options: &Options) -> Result<(Vec<usize>, usize)> {
    let find_all = |names: &[String]| {
        names.iter().map(|name| table.find(name.trim(), &[])).collect::<Result<Vec<_>>>()
    };
    let (asked, ignored) = (find_all(&options.inputs)?, find_all(&options.ignore)?);
    let columns = table.columns();
    let is_free = |index: &usize| !asked.contains(index) && !ignored.contains(index);
    let target = match find_all(options.target.as_slice())?.pop() {
        Some(target) if is_free(&target) => target,
        Some(_) => return Err("the target cannot also be given to --input or --ignore".into()),
        None => (0..columns.len())
            .filter(is_free)
            .rfind(|&index| columns[index].has_numbers)
            .ok_or_else(|| {
                format!(
                    "none of these columns has numbers to predict: {}",
                    listed(columns.iter().map(|column| &column.name))
                )
            })?,
    };
    if !asked.is_empty() {
        return Ok(((0..columns.len()).filter(|index| asked.contains(index)).collect(), target));
    }

    let others = (0..columns.len()).filter(|index| is_free(index) && *index != target);
    let (mut inputs, mut texts): (Vec<_>, Vec<_>) =
        others.partition(|&index| columns[index].has_numbers);
    texts.retain(|&index| columns[index].is_named);
    if !texts.is_empty() {
        let names = listed(texts.iter().map(|&index| &columns[index].name));
        say(format!("note: left out, for having no number in the first rows: {names}"));
    }
    // That is how pandas and R write the rows' numbers.
    if inputs.first() == Some(&0) && !columns[0].is_named {
        inputs.remove(0);
        say("note: left out the first column, which has no name");
    }
    if inputs.is_empty() {
        return Err(format!(
            "there is no column of numbers to predict {:?} from",
            columns[target].name
        )
        .into());
    }
    Ok((inputs, target))
}
