//! Ranking lines for someone who will write the patch, each with its reasons.

mod experiments;
mod leads;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use apr_mutate::StatementId;
use serde::Serialize;

use crate::engine::{Engine, FailingTests};
use crate::error::Error;
use crate::event::{Event, Listener};
use crate::project::PreparedProject;
use crate::settings::Settings;
pub use leads::Leads;

const SUSPECTS_TRIED: usize = 100;
const LONGEST_TEXT: usize = 200;
/// The share of a lead's gain that goes to the other statements of its function.
const SPILL: f64 = 0.25;

/// A line at which the fault may be. It displays as `path:line: reasons`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suspect {
    /// Relative to the project.
    #[serde(serialize_with = "crate::listing::path_as_text")]
    pub path: PathBuf,
    /// Where its statement starts, counting from one.
    pub line: usize,
    /// As a share of the best suspect's. It is no probability.
    pub score: f64,
    /// What Ochiai's formula alone gives it.
    pub coverage: f64,
    /// What speaks for it, the strongest first. They quote no source.
    pub reasons: Vec<String>,
    /// Its `suspicion` before any edit was tried, and the signs that have fitted weights in that.
    pub signs: BTreeMap<&'static str, f64>,
    /// Its statement.
    #[serde(skip)]
    pub statement: StatementId,
    /// That statement's first line, without what its strings hold. `None` outside functions,
    /// where settings and secrets are kept.
    #[serde(skip)]
    pub text: Option<String>,
}

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path.display(), self.line, self.reasons.join("; "))
    }
}

/// The `most` lines at which the fault most likely is, best first. A test must fail.
///
/// It ranks by coverage, by the failure and by the history, and then tries small edits at the best
/// suspects. If the time runs out during those, it ranks by what it knows.
pub fn locate(settings: &Settings, most: usize, tell: Listener) -> Result<Vec<Suspect>, Error> {
    let mut engine = Engine::open_with(settings, FailingTests::Required, Instant::now(), tell)?;
    let (project, mut leads) = (engine.project(), Leads::default());
    tell(Event::Stage("trying small edits"));
    let operators = project.clues.inform(settings.operators.list());
    match leads.gather(engine.evaluators(), SUSPECTS_TRIED, &operators) {
        Err(error) if !error.is_stop() => Err(error),
        _ => Ok(leads.suspects(&project, most)),
    }
}

impl Leads {
    /// The `most` best suspects by their suspicion and by these leads, one for each line.
    pub fn suspects(&self, project: &PreparedProject, most: usize) -> Vec<Suspect> {
        let (program, mut ranked) = (&project.program, project.suspects.ranked());
        let suspicion = HashMap::<_, _>::from_iter(ranked.iter().copied());
        let mut near: HashMap<StatementId, f64> = HashMap::new();
        for (at, lead) in self.iter() {
            for other in program.function_body(at) {
                near.entry(other).and_modify(|it| *it = it.max(lead.gain())).or_insert(lead.gain());
            }
        }
        for (at, score) in &mut ranked {
            let own = self.get(*at).map_or(0.0, |lead| lead.gain());
            *score *= 1.0 + own + SPILL * near.get(at).copied().unwrap_or(0.0);
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let greatest = ranked.first().map_or(1.0, |best| best.1.max(f64::MIN_POSITIVE));
        let (coverage, mut lines) =
            (HashMap::<_, _>::from_iter(project.by_coverage()), HashSet::new());
        let places = ranked.into_iter().map(|(at, score)| (at, score, program.location(at)));
        let suspects =
            places.filter(|(.., it)| lines.insert((it.path, it.line))).map(|(at, score, place)| {
                Suspect {
                    path: place.path.into(),
                    line: place.line,
                    score: score / greatest,
                    coverage: coverage.get(&at).copied().unwrap_or(0.0),
                    reasons: self.reasons(project, at),
                    signs: project
                        .suspects
                        .signs
                        .get(&at)
                        .into_iter()
                        .flatten()
                        .copied()
                        .chain([("suspicion", suspicion[&at])])
                        .collect(),
                    statement: at,
                    text: program
                        .function(at)
                        .map(|_| program.headline(at).chars().take(LONGEST_TEXT).collect()),
                }
            });
        suspects.take(most).collect()
    }

    fn reasons(&self, project: &PreparedProject, at: StatementId) -> Vec<String> {
        let PreparedProject { program, baseline, clues, history, .. } = project;
        let lead = self.get(at).map(|lead| lead.describe(baseline.targets().len()));
        let traced = clues.traced(at).map(|weight| {
            if weight >= 1.0 { "the failure arose here" } else { "it is in the stack trace" }.into()
        });
        let quoted = clues
            .is_quoted(program, at)
            .then(|| "one of its strings is where the failure shows a difference".into());
        let named =
            clues.is_named(program, at).then(|| "its function is named like a failing test".into());
        [lead, traced, quoted, history.last_change(at), named, Some(who_runs(project, at))]
            .into_iter()
            .flatten()
            .collect()
    }
}

fn who_runs(
    PreparedProject { program, baseline, profile, .. }: &PreparedProject,
    at: StatementId,
) -> String {
    if program.statement_at(at.index()).is_none() {
        return "it defines something that the failing tests may use".into();
    } else if profile.coverage.at_startup(at) {
        return "it runs at start-up".into();
    } else if !profile.coverage.is_reached(at) {
        return "it has no coverage".into();
    }
    let Some(tests) = profile.tests_reaching([at]) else { return "the tests run it".into() };
    let [failing, passing] = [baseline.targets(), baseline.passing()].map(|all| {
        format!(
            "{} of {}",
            all.iter().filter(|test| tests.binary_search(test).is_ok()).count(),
            all.len()
        )
    });
    format!("{failing} failing and {passing} passing tests run it")
}
