//! The command line.

use std::num::NonZero;
use std::path::PathBuf;

use bgp::regression::Settings;

use crate::Result;

pub const USAGE: &str = "\
usage: bgp_tables [--csv] [--runs N] [--config NAME]... [--threads N] [--journal FILE]

  --csv           print config,benchmark,mean_error instead of Markdown tables
  --runs N        runs on each benchmark (30)
  --config NAME   only this configuration, such as GP or BP2A-REPT (all 31)
  --threads N     runs at a time (one for each core)
  --journal FILE  note each run there, and do not repeat those already noted";

pub struct Options {
    pub csv: bool,
    pub runs: u32,
    pub configs: Vec<(String, Settings)>,
    /// 0 is one for each core.
    pub threads: usize,
    pub journal: Option<PathBuf>,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let configs = Settings::paper_presets().collect();
        let mut options = Self { csv: false, runs: 30, configs, threads: 0, journal: None };
        let mut wanted = Vec::new();
        while let Some(flag) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{flag} needs a value"));
            let count = |text: String| {
                let count = text.parse().map(NonZero::<u16>::get);
                count.map_err(|_| format!("{flag} needs a count from 1 to 65535, not {text:?}"))
            };
            match flag.as_str() {
                "--csv" => options.csv = true,
                "--runs" => options.runs = count(value()?)?.into(),
                "--threads" => options.threads = count(value()?)?.into(),
                "--journal" => options.journal = Some(value()?.into()),
                "--config" => wanted.push(value()?),
                _ => return Err(format!("unknown argument {flag:?}\n{USAGE}").into()),
            }
        }
        wanted.iter().try_for_each(|name| Settings::preset(name).map(drop))?;
        if !wanted.is_empty() {
            let is_wanted =
                |config: &str| wanted.iter().any(|name| name.eq_ignore_ascii_case(config));
            options.configs.retain(|(config, _)| is_wanted(config));
        }
        Ok(options)
    }
}
