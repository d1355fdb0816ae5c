//! What MWRepair takes from a trial, its own or another process's.

use std::collections::{BTreeSet, HashSet};

use apr_exec::{Question, TestId};
use apr_mutate::{Edit, Patch, StatementId};

use super::agenda::Work;
use super::partials::Partial;
use super::pool::{Effect, Member};
use super::{Mwu, Purpose};
use crate::{Error, Evaluation, Lesson, Readiness, Trial, Turn};

impl Mwu<'_> {
    pub(super) fn learn_from(
        &mut self,
        turn: &mut Turn,
        trial: &Trial,
        found: &Evaluation,
    ) -> Result<(), Error> {
        let Some((purpose, work)) = self.in_hand.remove(&turn.lane) else { return Ok(()) };
        let is_safe = found.safe == Some(true);
        let purpose = match (purpose, trial.patch.edits()) {
            (Purpose::Sweep(handful), edits) => {
                if let Some(sweep) = &mut self.sweep {
                    sweep.learn(handful, found.moved_target || found.cut_short);
                }
                if let [only] = edits {
                    Purpose::Single(only.clone())
                } else {
                    Purpose::Probe(None)
                }
            }
            (Purpose::Climb(_), [only]) => Purpose::Single(only.clone()),
            (purpose, _) => purpose,
        };
        if found.cut_short && !matches!(purpose, Purpose::SecondLook | Purpose::Safety(_)) {
            self.agenda.retry_later(turn.lane, trial.patch.clone());
        }
        match purpose {
            Purpose::Single(edit) if turn.executor.readiness(&edit) == Readiness::Ready => {
                let safe = found.safe.or(self.known_safe.contains(&edit.id()).then_some(true));
                match (self.member(edit, found, work == Work::Slow), safe) {
                    (Some(member), Some(true)) => self.admit(turn, member)?,
                    (Some(member), None) if self.pool.wants(&member) => {
                        self.agenda.ask_later(turn.lane, member)
                    }
                    _ => {}
                }
            }
            Purpose::Safety(member) if is_safe => self.admit(turn, member)?,
            // Lines 9 to 15 of Figure 6.
            Purpose::Probe(Some(draw)) => {
                self.sizer.tell(draw, trial.patch.len() * usize::from(is_safe))?
            }
            _ => {}
        }
        if trial.patch.len() > 1 && is_safe && !found.fixes {
            self.offer_partial(turn, trial.patch.clone(), (&found.fixed, &found.opened))?;
        }
        self.spent += found.cost.max(1);
        self.agenda.charge(turn.lane, work, found.cost.max(1));
        Ok(())
    }

    pub(super) fn recall_from(&mut self, turn: &mut Turn, lessons: &[Lesson]) -> Result<(), Error> {
        self.agenda.set_lanes(turn.lanes);
        let ids = |is_chosen: fn(&&Lesson) -> bool| {
            HashSet::<_>::from_iter(lessons.iter().filter(is_chosen).map(|it| it.id))
        };
        let (retried, asked) = (ids(|it| it.patient), ids(|it| it.question == Question::Safety));
        let slow = HashSet::<_>::from_iter(self.space.slow_suspects.iter().map(|(at, _)| *at));
        for (lesson, lane) in lessons.iter().zip((0..turn.lanes).cycle()) {
            let Some(found) = &lesson.found else { continue };
            let is_safe = found.safe == Some(true);
            if lesson.question == Question::Both {
                self.sizer.overhear(lesson.size, is_safe)?;
            }
            let rumoured = self.rumoured.remove(&lesson.id);
            let Some(patch) = &lesson.patch else { continue };
            if found.cut_short && lesson.is_own && !retried.contains(&lesson.id) {
                self.agenda.retry_later(lane, patch.clone());
            }
            let [edit] = patch.edits() else {
                if is_safe && !found.fixes {
                    self.offer_partial(turn, patch.clone(), (&found.fixed, &found.opened))?;
                }
                continue;
            };
            let is_slow = edit.statements().any(|at| slow.contains(&at));
            let Some(member) = rumoured.or_else(|| self.member(edit.clone(), found, is_slow))
            else {
                continue;
            };
            if is_safe {
                self.admit(turn, member)?;
            } else if found.safe.is_some() || !self.pool.wants(&member) {
            } else if lesson.is_own && !asked.contains(&lesson.id) {
                self.agenda.ask_later(lane, member);
            } else if member.effect != Effect::None {
                self.rumoured.insert(lesson.id, member);
            }
        }
        Ok(())
    }

    /// An edit as the pool would hold it, unless it is of no use there.
    fn member(&self, edit: Edit, found: &Evaluation, is_slow: bool) -> Option<Member> {
        let effect = match found {
            _ if !found.fixed.is_empty() => Effect::FixesOne,
            Evaluation { moved_target: true, .. } => Effect::MovesOne,
            _ => Effect::None,
        };
        // One slow edit slows every probe that holds it, so it has to show some promise.
        let is_worth_it = !is_slow || effect != Effect::None;
        let is_of_use = self.combines && is_worth_it && !found.fixes && !found.cut_short;
        let (score, fixed, opened) = (self.score(&edit), found.fixed.clone(), found.opened.clone());
        is_of_use.then_some(Member { edit, score, effect, fixed, is_slow, opened })
    }

    /// Adds a safe edit to the pool, and puts up for it the edits of the code that it opens.
    fn admit(&mut self, turn: &mut Turn, member: Member) -> Result<(), Error> {
        self.offer_partial(turn, member.edit.clone().into(), (&member.fixed, &member.opened))?;
        let inherited = self.suspicion_of(&member.edit);
        for &statement in &member.opened {
            self.suspicion.entry(statement).or_insert(inherited);
            self.agenda.open(statement);
        }
        self.pool.admit(member, &mut turn.rng);
        Ok(())
    }

    fn offer_partial(
        &mut self,
        turn: &mut Turn,
        patch: Patch,
        (fixed, opened): (&BTreeSet<TestId>, &[StatementId]),
    ) -> Result<(), Error> {
        let is_switchable = |edit| turn.executor.readiness(edit).is_switchable();
        let is_of_use = !fixed.is_empty() && patch.edits().iter().all(is_switchable);
        let likelihood = patch.edits().iter().map(|edit| self.score(edit)).product();
        if let Some(partials) = self.partials.as_mut().filter(|_| is_of_use) {
            partials.offer(
                Partial { patch, fixed: fixed.clone(), opened: opened.to_vec(), likelihood },
                &mut turn.rng,
            )?;
        }
        Ok(())
    }
}
