//! Building the instrumented program, without whatever the compiler refuses.

use std::collections::HashSet;
use std::time::Instant;

use apr_exec::Baseline;
use apr_mutate::{Activation, Bare, Edit, Instrumented, Program};

use super::profile::Profile;
use super::{Bench, as_files};
use crate::{Error, Readiness};

impl Bench {
    /// Loads an image with as many of `switches` as will build. Code that does not build even
    /// with no switch joins `bare`. If nothing helps, there is no image, and every edit is built.
    pub(super) fn load(
        &mut self,
        program: &Program,
        baseline: &Baseline,
        profile: &Profile,
        mut switches: Vec<Edit>,
        bare: &mut Vec<Bare>,
    ) -> Result<(), Error> {
        self.image = None;
        loop {
            let image = Instrumented::new(program, self.worker.board_path(), &switches, bare)?;
            let refused = switches.extract_if(.., |edit| !image.has_switch(edit.id()));
            let left_over: HashSet<_> = image.left_over().iter().collect();
            let refused = refused.filter(|edit| !left_over.contains(&edit.id()));
            self.unswitchable.extend(refused.map(|edit| (edit.id(), Readiness::NeedsBuild)));
            let unedited = Activation::default();
            let mut watch = profile.watch(&image, &unedited, true);
            let started = Instant::now();
            let loaded = self.worker.load(
                baseline,
                &as_files(image.files()),
                image.board_len(),
                &mut watch,
            )?;
            self.builds.push(started.elapsed());
            let mut blame = image.blame(&loaded.output);
            blame.bare.retain(|code| !bare.contains(code));
            if !blame.switches.is_empty() {
                self.unswitchable
                    .extend(blame.switches.iter().map(|id| (*id, Readiness::Doubtful)));
                self.unswitchable.extend(blame.invalid.iter().map(|id| (*id, Readiness::Invalid)));
                switches.retain(|edit| !self.unswitchable.contains_key(&edit.id()));
            } else if loaded.works {
                self.image = Some(image);
                return Ok(());
            } else if let [only] = &switches[..] {
                self.unswitchable.insert(only.id(), Readiness::Doubtful);
                switches.clear();
            } else if !switches.is_empty() {
                // The linker names no line, so the culprit is found by halving.
                switches.truncate(switches.len() / 2);
            } else if !blame.bare.is_empty() {
                bare.append(&mut blame.bare);
            } else {
                return Ok(());
            }
        }
    }
}
