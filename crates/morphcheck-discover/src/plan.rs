//! What is to be done with one function, and the suites that are built in memory for it.

use std::path::Path;
use std::time::Duration;

use morphcheck::random::Rng;
use morphcheck_formula::discovery::{Bounds, Guess, Narrowing};
use morphcheck_formula::{Callee, Context, Draw, Input, Made, NamedInput, Parsed, Problem, Setting};
use morphcheck_run::Clock;
use morphcheck_subject::{Limits, Subjects};
use morphcheck_suite::catalog::Catalog;
use morphcheck_suite::{Suite, SuiteFile};

/// The function as a callee that gets arrays, and as one that gets nested lists.
#[derive(Clone, Copy)]
pub struct Entrances {
    pub arrays: Option<usize>,
    pub lists: Option<usize>,
}

impl Entrances {
    pub fn callee(self, as_lists: bool) -> Option<usize> {
        if as_lists { self.lists } else { self.arrays }
    }
}

#[derive(Clone)]
pub struct Plan<'a> {
    pub catalog: &'static Catalog,
    pub file: &'a SuiteFile,
    /// Those that the workers serve, if they are processes.
    pub subjects: Option<&'a Subjects>,
    pub entrances: Entrances,
    /// Of its first parameter.
    pub annotation: &'a str,
    pub is_in_module: bool,
    pub is_untyped: bool,
    /// Those that its documentation gives it.
    pub traits: &'a [&'static str],
    pub narrowing: Narrowing,
    /// Guesses with the user's own values, which then are the only ones.
    pub examples: &'a [Guess],
    /// Families and relations that must hold.
    pub required: &'a [String],
    /// How often each special content comes.
    pub rounds: usize,
    pub seed: u64,
    pub limits: Limits,
    pub budget: Duration,
    pub clock: Clock,
    pub announce: &'a dyn Fn(&'static str),
}

pub fn parse_input(catalog: &Catalog, declaration: serde_json::Value, folder: &Path) -> Parsed {
    let context = Context { vocabulary: catalog.vocabulary, folder, declared: &[], python: None };
    context.parse(&Setting::from(declaration)).map_err(|problem| Problem { span: None, ..problem })
}

pub fn sample(input: &dyn Input, rng: Rng) -> Made {
    input.sample(&mut Draw { rng, is_probe: false, ..Draw::probe(0, &[]) })
}

impl Plan<'_> {
    /// Whether the user has left it to us what the data is.
    pub fn is_open(&self) -> bool {
        self.narrowing.form.is_none() && self.examples.is_empty()
    }

    /// With no relations yet. The function is its subject `f`, and its argument the first of the inputs.
    pub fn suite(&self, callee: usize, inputs: Vec<(&str, Box<dyn Input>)>) -> Suite {
        let name = |at| if at == callee { "f" } else { "" }.into();
        let named = |at| Callee { name: name(at), is_helper: at != callee, is_relation: false };
        let input =
            |(name, input): (&str, _)| NamedInput { name: name.into(), input, filter: None, bounds: String::new() };
        let (callees, inputs) = ((0..=callee).map(named).collect(), inputs.into_iter().map(input).collect());
        Suite { limits: self.limits, ..Suite::new(self.file.clone(), self.catalog.vocabulary, callees, inputs) }
    }

    pub fn input(&self, guess: &Guess, bounds: &Bounds) -> Parsed {
        parse_input(self.catalog, (guess.form.declare)(guess, bounds), &self.file.folder)
    }

    /// `least` is the shortest side that the function takes.
    pub fn value(&self, guess: &Guess, size: &[usize], least: usize, content: &'static str, mut rng: Rng) -> Made {
        let bounds = Bounds { sides: size.iter().map(|&side| (side, side)).collect(), least, content: Some(content) };
        (guess.form.make)(guess, &bounds, &mut rng).map_or_else(|| sample(&*self.input(guess, &bounds)?, rng), Ok)
    }
}
