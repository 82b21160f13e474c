//! Whether a mutant compiles to what the original does, without a build wherever that can be known for less.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use morphcheck_formula::Halt;
use morphcheck_mutant::switch::rust::with_hang;

use crate::build::{MutantBuild, Route};
use crate::recording::Recording;
use crate::runner::{MutantRunner, Valid};

pub struct Equivalence<'a> {
    build: &'a MutantBuild<'a>,
    covered: BTreeSet<u32>,
    /// By the probe of a Rust function's body: whether the program lacks the function.
    is_absent: Mutex<HashMap<usize, bool>>,
}

impl<'a> Equivalence<'a> {
    pub fn new(build: &'a MutantBuild, baseline: &Recording) -> Self {
        Self { build, covered: baseline.covered(), is_absent: Mutex::default() }
    }

    pub fn holds(&self, runner: &mut MutantRunner, mutant: usize) -> Result<Valid<bool>, Halt> {
        let (file, mutation) = self.build.targets.get(mutant);
        let rust = file.outline.debug_probe().zip(file.outline.body_around(&mutation.range));
        let Some((debug_probe, body)) = rust.filter(|_| self.build.routes[mutant] == Route::Switch) else {
            return runner.is_same_code(mutant);
        };
        let range = &file.outline.statements[body].range;
        let is_passed = |probe: usize| self.covered.contains(&((file.first_probe + probe) as u32));
        if !is_passed(body) {
            let known = || self.is_absent.lock().unwrap_or_else(PoisonError::into_inner);
            let is_absent = known().get(&(file.first_probe + body)).copied();
            let is_absent = match is_absent {
                Some(is_absent) => is_absent,
                None => runner.compiles_alike(mutant, &with_hang(&file.source, range))? == Ok(true),
            };
            known().insert(file.first_probe + body, is_absent);
            if is_absent {
                return Ok(Ok(true));
            }
        }
        // A debug build is not optimised, so it keeps any change to the code that it compiles.
        let may_be_left_out = !mutation.statement.is_some_and(|it| it != body && is_passed(it))
            && file.source.text[range.clone()].contains("cfg");
        if is_passed(debug_probe) && !may_be_left_out { Ok(Ok(false)) } else { runner.is_same_code(mutant) }
    }
}
