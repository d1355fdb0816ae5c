#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod adviser;
mod check;
mod disarming;
mod engine;
mod error;
mod evaluate;
mod event;
mod executor;
mod files;
mod findings;
mod journal;
mod landscape;
mod lanes;
mod listing;
mod locate;
#[cfg(feature = "model")]
pub mod model;
pub mod pool;
mod project;
mod sampler;
mod settings;
mod slurm;
mod trial;

pub use adviser::Adviser;
pub use check::{Checked, Depth, Line, Outcome, Trust};
pub use engine::{Comparison, Engine, FailingTests, compare_paths};
pub use error::Error;
pub use evaluate::{Evaluator, Team};
pub use event::{End, Event, Listener, Progress};
pub use executor::{Executor, Readiness, random_subset};
pub use files::{Inputs, OutFolder, Repair, other_language};
pub use findings::{Behaviour, Confirmed, Effect, Findings, Partial};
pub use journal::{News, TrialJournal};
pub use landscape::{Landscape, Point, Sampling};
pub use lanes::Lanes;
pub use listing::first_few;
pub use locate::{Leads, Suspect, locate};
pub use project::{HintedFiles, History, PreparedProject, SetAside, Suspects};
pub use sampler::EditSampler;
pub use settings::{Operators, Settings};
pub use slurm::{Tasks, run_on_slurm};
pub use trial::{Origin, Trial, TrialResult, Tried};

pub use apr_exec::{self, Confirmation, Question, Verdict};
pub use {apr_mutate, rand};
