//! Which of a file's mutants are still behind switches, and which of its parts still have probes.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Mutation, Outline, Source};

/// What became of a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Switched,
    /// It needs a build of its own.
    Apart,
    /// With the compiler's words.
    Invalid(String),
}

pub struct Ledger<'a> {
    pub source: &'a Source,
    pub outline: &'a Outline,
    pub probes: Range<usize>,
    /// By the number that switches each on, which is never 0.
    pub mutants: BTreeMap<u64, (&'a Mutation, Standing)>,
    /// Whether something is bare that could have had switches.
    pub is_stripped: bool,
    /// Left as the user wrote them.
    bare: Vec<Range<usize>>,
}

pub fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl<'a> Ledger<'a> {
    pub fn new(
        source: &'a Source,
        outline: &'a Outline,
        first_probe: usize,
        mutants: impl IntoIterator<Item = (u64, &'a Mutation)>,
    ) -> Self {
        let mutants = mutants.into_iter().map(|(number, it)| (number, (it, Standing::Switched))).collect();
        let probes = first_probe..first_probe + outline.probe_count();
        Self { source, outline, probes, mutants, is_stripped: false, bare: Vec::new() }
    }

    pub fn switched(&self) -> impl Iterator<Item = (u64, &'a Mutation)> {
        self.mutants.iter().filter(|(_, it)| it.1 == Standing::Switched).map(|(&number, it)| (number, it.0))
    }

    pub fn is_watched(&self, range: &Range<usize>) -> bool {
        !self.bare.iter().any(|bare| holds(bare, range))
    }

    pub fn is_given_up(&self) -> bool {
        !self.is_watched(&(0..self.source.text.len()))
    }

    pub fn give_up(&mut self) {
        self.strip(0..self.source.text.len());
    }

    /// For what doesn't compile with switches in it.
    pub fn strip(&mut self, range: Range<usize>) {
        self.is_stripped = true;
        self.leave_bare(range);
    }

    pub fn leave_bare(&mut self, range: Range<usize>) {
        self.set_apart(|it| holds(&range, &it.range));
        self.bare.push(range);
    }

    /// Returns whether there were any.
    pub fn set_apart(&mut self, is_meant: impl Fn(&Mutation) -> bool) -> bool {
        let meant = self.mutants.values_mut().filter(|(it, standing)| *standing == Standing::Switched && is_meant(it));
        meant.map(|(_, standing)| *standing = Standing::Apart).count() > 0
    }

    /// The first complaint about a mutant counts.
    pub fn settle(&mut self, number: u64, standing: Standing) {
        if let Some((_, old @ Standing::Switched)) = self.mutants.get_mut(&number) {
            *old = standing;
        }
    }

    /// Each decision with the first of its two probes.
    pub fn decisions(&self) -> impl Iterator<Item = (usize, &'a Range<usize>)> {
        self.probes.clone().skip(self.outline.statements.len()).step_by(2).zip(&self.outline.decisions)
    }
}
