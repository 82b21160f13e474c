//! A finding as a few lines of plain Python, which fail while the bug is there.

use morphcheck_formula::discovery::Compared;
use morphcheck_formula::formula::syntax::{Tree, operand};
use morphcheck_formula::{Comparison, Evidence, Judgement, Problem, Ruling};
use morphcheck_run::describe;
use morphcheck_suite::catalog::Instance;
use morphcheck_suite::catalog::entries::Python;
use morphcheck_value::DType;

use crate::examination::Examination;

/// Lines that give the function the name `f`.
#[derive(Default)]
pub struct Import {
    pub lines: String,
    /// Others, where those would hide a change to the argument.
    pub passing_changes: Option<String>,
}

/// Puts the sides of a formula into NumPy.
struct Translation<'a> {
    instance: &'a Instance,
    meanings: Vec<&'static Python>,
    /// NumPy's narrow integers wrap around, and a formula's don't.
    may_calculate: bool,
    defined: Vec<String>,
    lines: Vec<String>,
}

impl Translation<'_> {
    /// None if the formula uses something that has no short form in NumPy.
    fn python(&mut self, formula: &str) -> Option<String> {
        let tree = Tree::parse(formula).ok().filter(|tree| self.may_calculate || !tree.has_arithmetic())?;
        self.defined.extend(tree.names().iter().filter(|name| name.is_assigned).map(|name| name.text.into()));
        let mut in_numpy = Vec::new();
        for name in tree.names() {
            if self.defined.iter().any(|it| it == name.text) {
                continue;
            }
            let is_numpys = |it: &&Python| {
                let of_one = it.numpy_of_one.iter().filter(|_| name.arguments == Some(1));
                it.numpy.iter().chain(of_one).any(|it| it == name.text)
            };
            let assigned = self.instance.when.iter().find_map(|when| Tree::parse(when).ok()?.value_of(name.text));
            let definition = match (assigned, self.meanings.iter().rev().find_map(|it| it.define.get(name.text))) {
                (Some(value), _) => self.python(value)?,
                (_, Some(definition)) => definition.clone(),
                _ if self.meanings.iter().any(is_numpys) => {
                    in_numpy.push((name.text, format!("np.{}", name.text)));
                    continue;
                }
                _ => return None,
            };
            self.lines.push(format!("{} = {definition}", name.text));
            self.defined.push(name.text.into());
        }
        tree.substitute(&in_numpy).ok()
    }

    fn assertion(mut self, evidence: &Evidence) -> Option<String> {
        let [(left, _), (right, _)] = &evidence.sides[..] else { return None };
        let (left, right) = (operand(&self.python(left)?).ok()?, operand(&self.python(right)?).ok()?);
        self.lines.push(match evidence.comparison? {
            Comparison::Equal | Comparison::Same => assert_same(&left, &right, evidence),
            order @ (Comparison::Less | Comparison::AtMost | Comparison::Greater | Comparison::AtLeast) => {
                format!("assert np.all({left} {} {right})", order.operator()?)
            }
            _ => return None,
        });
        Some(self.lines.join("\n"))
    }
}

/// Whether two objects were compared as they are, with their labels, and not by their arrays.
fn compares_objects(evidence: &Evidence) -> bool {
    evidence.sides.len() == 2 && evidence.sides.iter().all(|(_, side)| side.has_object(&|object| !object.is_plain()))
}

fn assert_same(left: &str, right: &str, evidence: &Evidence) -> String {
    let are_numbers = evidence.sides.iter().all(|(_, side)| side.as_array().is_some() || side.as_float().is_some());
    let largest = evidence.distance.map(|it| it.largest).filter(|it| it.is_finite());
    // Half of the difference is more than rounding, and less than the bug.
    match largest.and_then(|it| format!("{:.0e}", it / 2.0).parse::<f64>().ok()) {
        Some(allowed) if are_numbers && !compares_objects(evidence) => {
            format!("np.testing.assert_allclose({left}, {right}, rtol=0, atol={allowed:?})")
        }
        _ => format!("np.testing.assert_equal({left}, {right})"),
    }
}

/// Where a formula can't be put into NumPy: the calls that it made, and the results that were wrong together.
fn replayed(name: &str, ruling: &Ruling, evidence: &Evidence) -> String {
    let (mut calls, mut are_numbers) = (Vec::new(), true);
    for exchange in ruling.exchanges.iter().rev().take(4).rev() {
        let Ok(result) = describe::result(&exchange.reply) else { continue };
        let call = format!("    ({:+}, {:+}),\n", exchange.call.args[0].plain(), result.plain());
        are_numbers &= result.numbers().is_ok();
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    let is_same = match are_numbers {
        true => "np.shape(y := f(given)) == np.shape(wrong) and np.allclose(y, wrong, equal_nan=True)",
        false => "f(given) == wrong",
    };
    let claim = format!("# These results break {name}: {}", evidence.summary.replace('\n', " "));
    format!("{claim}\ncalls = [\n{}]\nassert not all({is_same} for given, wrong in calls)", calls.concat())
}

/// Lines that make `f` take an array, and give what the relation speaks of.
fn wrappers(ruling: &Ruling, part: Option<&str>, takes_lists: bool) -> Vec<String> {
    let result = ruling.exchanges.iter().find_map(|it| it.reply.result());
    let mut lines = Vec::new();
    if let (Judgement::Violated(evidence), Some(result)) = (&ruling.judgement, result)
        && let reading = result.reading("y", compares_objects(evidence))
        && reading != "y"
    {
        lines.push(format!("contents = lambda y: {reading}\nsubject, f = f, lambda a: contents(subject(a))"));
    }
    let mut call =
        format!("function({}){}", if takes_lists { "np.asarray(a).tolist()" } else { "a" }, part.unwrap_or(""));
    if takes_lists && (part.is_some() || result.is_some_and(|it| it.as_array().is_some())) {
        call = format!("np.array({call})");
    }
    lines.extend((takes_lists || part.is_some()).then(|| format!("function, f = f, lambda a: {call}")));
    lines
}

/// `x` is Python's source for a value of this guess, on which the candidate got this ruling.
pub fn reproduction(
    exam: &Examination,
    candidate: usize,
    guess: usize,
    x: &str,
    ruling: &Ruling,
    import: &Import,
) -> Result<String, Problem> {
    let (own, profile, catalog) = (&exam.candidates[candidate], &exam.profile, exam.runner.plan.catalog);
    let fitting = |all: &'static [Python]| {
        let fitting = all.iter().map(|it| Ok(catalog.is_for(&it.r#for, &profile.traits)?.then_some(it)));
        fitting.filter_map(Result::transpose).collect::<Result<Vec<_>, Problem>>()
    };
    let ending = match (&ruling.judgement, own.view(), fitting(&own.rules().reproduce)?.first()) {
        (Judgement::Violated(it), Some(view), _) => format!("{}\n{}", view.python, assert_same("f(same)", "f(x)", it)),
        (_, Some(view), _) => format!("f(x.copy())\n{}\nf(same)", view.python),
        (Judgement::Violated(_), _, Some(own)) => own.code.clone(),
        (Judgement::Violated(evidence), ..) => {
            let (dtype, defined) = (profile.guesses[guess].dtype, ["x", "f", "len"].map(String::from).into());
            let (meanings, may_calculate) = (fitting(&catalog.python)?, dtype.is_float() || dtype == DType::I64);
            let translation =
                Translation { instance: &own.instance, meanings, may_calculate, defined, lines: Vec::new() };
            translation.assertion(evidence).unwrap_or_else(|| replayed(own.name(), ruling, evidence))
        }
        _ => "f(x)".into(),
    };
    let import =
        import.passing_changes.as_ref().filter(|_| own.compared == Compared::Arguments).unwrap_or(&import.lines);
    let wrappers = wrappers(ruling, profile.part.as_deref().filter(|_| !own.is_essential()), profile.takes_lists);
    let lines = Vec::from_iter(wrappers.into_iter().chain([format!("x = {x}"), ending]));
    Ok(format!("import numpy as np\n{import}\n\n{}\n", lines.join("\n")))
}
