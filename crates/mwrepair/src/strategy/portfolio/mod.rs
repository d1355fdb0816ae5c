//! The default strategy: several [`sources`] of candidates, and a scheduler that shares the
//! work among them.
//!
//! ```
//! use mwrepair::portfolio::{Budget, Portfolio, Source};
//! use mwrepair::{Error, Report, SearchSettings, Session, rand::Rng};
//!
//! fn repair(mut session: Session, own: impl Source + 'static, mut rng: impl Rng) -> Result<Report, Error> {
//!     let (space, _) = session.parts();
//!     let mut portfolio = Portfolio::mwu(space, SearchSettings::default(), &mut rng)?;
//!     portfolio.add("own", Budget::Slow, own);
//!     portfolio.remove("crossover");
//!     session.repair_with(portfolio, rng)
//! }
//! ```

mod best_first;
mod evidence;
mod partial;
mod pool;
mod scheduler;
mod size_bandit;
mod source;
pub mod sources;
mod supply;

use apr_engine::Question;
use rand::Rng;

use super::turn::Space;
use crate::error::Error;
use crate::settings::{SearchSettings, SizePolicy};
pub use evidence::Evidence;
pub use scheduler::{Budget, Portfolio};
pub use source::Source;
use sources::*;
pub use supply::Inbox;

impl Portfolio {
    /// The default strategy, with the sources that `settings` ask for.
    pub fn mwu(space: Space, settings: SearchSettings, rng: &mut dyn Rng) -> Result<Self, Error> {
        let evidence = Evidence::new(space, settings.policy, rng)?;
        let mut all = Self::new("mwu", evidence);
        all.add("variants", Budget::Urgent, Variants::default());
        all.add("definitions", Budget::Urgent, Definitions::default());
        all.add("like_places", Budget::Urgent, LikePlaces::default());
        all.add("hints", Budget::Hints, Hints::new(space)?);
        all.add("history", Budget::History, History::new(space));
        all.add("likely_slow", Budget::Main, LikelySlow::new(space));
        all.add("singles", Budget::Main, Singles::new(space, Question::Progress));
        all.add("near_misses", Budget::NearMisses, NearMisses::default());
        all.add("climbing", Budget::Climbing, Climbing::default());
        all.add("slow", Budget::Slow, SlowEdits::new(space, Question::Progress));
        all.add("safety", Budget::Safety, Safety::new(space));
        all.add("crossover", Budget::Probes, Crossover::new()?);
        all.add("probes", Budget::Probes, Probes::default());
        if !settings.archive {
            all.remove("crossover");
            all.remove("climbing");
        }
        Ok(all)
    }

    /// AE (Weimer et al., ASE 2013): only single edits, best first.
    pub fn ae(space: Space, rng: &mut dyn Rng) -> Result<Self, Error> {
        let mut all = Self::new("ae", Evidence::new(space, SizePolicy::default(), rng)?);
        all.add("singles", Budget::Main, Singles::new(space, Question::Repair));
        all.add("slow", Budget::Slow, SlowEdits::new(space, Question::Repair));
        Ok(all)
    }
}
