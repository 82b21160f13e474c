//! Cases for triage from a guided search of the original: its rare branches, and both sides of each comparison.

use std::ops::ControlFlow;

use morphcheck::random::Stream;
use morphcheck_formula::{Case, Halt};
use morphcheck_run::Deadline;
use morphcheck_run::guided::{Effort, Search, search_group};
use morphcheck_subject::{Making, Subjects};

use crate::build::MutantBuild;

const EFFORT: Effort = Effort { most: 6000, patience: 600 };

pub struct Guide<'a> {
    build: &'a MutantBuild<'a>,
    /// As the user wrote them: the mutants' switches would be most of what a trace holds.
    subjects: Subjects,
}

impl<'a> Guide<'a> {
    /// None where a `build` command would have to run in the user's folder.
    pub fn new(build: &'a MutantBuild) -> Result<Option<Self>, Halt> {
        let is_built = build.suite.subjects.iter().any(|it| it.making() == Making::Built);
        (!is_built).then(|| Ok(Self { build, subjects: build.suite.prepare()? })).transpose()
    }

    /// The corpus of a search over the inputs of these relations, which are of one group; and how many cases it tried.
    pub fn cases(&self, relations: &[usize]) -> Result<(Vec<Case>, u64), Halt> {
        let suite = self.build.suite;
        let relations = Vec::from_iter(relations.iter().copied().filter(|&it| !suite.relations[it].formula.is_driven));
        let mut session = self.subjects.watched_session(0, Vec::new(), self.build.confinement.clone())?;
        let callees = relations.iter().flat_map(|&it| &suite.relations[it].formula.callees);
        if !callees.map(|&it| session.can_trace(it)).collect::<Result<Vec<_>, _>>()?.contains(&true) {
            return Ok(Default::default());
        }
        let stream = Stream::new(suite.seed()).named("guided triage");
        let mut search = Search::new(&suite.group_of(relations[0]).cases, stream, EFFORT, Vec::new());
        search_group(suite, &relations, &mut search, &mut session, Deadline::NEVER, |_, _, _, _| {
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((search.corpus(), search.done))
    }
}
