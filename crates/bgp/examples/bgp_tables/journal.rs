//! A file of finished runs, so that a long experiment can be stopped and taken up again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Write, read_to_string};
use std::path::Path;

use crate::Result;

/// Each line is `config,benchmark,run,error`.
#[derive(Default)]
pub struct Journal {
    file: Option<File>,
    errors: HashMap<String, f64>,
}

impl Journal {
    /// With no path, nothing is remembered.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let in_file = |problem: String| format!("{}: {problem}", path.display());
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.map_err(|error| in_file(error.to_string()))?;
        let entry = |line: &str| {
            let (key, error) = line.strip_suffix('\n')?.rsplit_once(',')?;
            Some((key.to_owned(), error.parse().ok()?)).filter(|_| key.split(',').count() == 3)
        };
        let errors = read_to_string(&file)?
            .split_inclusive('\n')
            .map(|line| entry(line).ok_or_else(|| in_file(format!("{line:?} is not a run"))))
            .collect::<std::result::Result<_, _>>()?;
        Ok(Self { file: Some(file), errors })
    }

    /// The run's error as noted, or else as `run` finds it.
    pub fn recall_or(
        &self,
        config: &str,
        benchmark: &str,
        number: u32,
        run: impl FnOnce() -> Result<f64>,
    ) -> Result<f64> {
        let key = format!("{config},{benchmark},{number}");
        if let Some(&error) = self.errors.get(&key) {
            return Ok(error);
        }
        let error = run()?;
        if let Some(mut file) = self.file.as_ref() {
            // A single write keeps the lines of different threads apart.
            file.write_all(format!("{key},{error}\n").as_bytes())?;
        }
        Ok(error)
    }
}
