//! A failing call as a few lines of plain Python, which fail while the bug is there.

use morphcheck_formula::formula::call_text::{CallText, Reading, rewrite_calls};
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{Caller, Halt, Problem};
use morphcheck_value::Value;

use super::gap::Gap;
use super::inquiry::{Inquiry, Outcome};
use super::space::Space;
use super::spelling::variable;
use super::suspicion::Suspicion;
use crate::signature::{Arguments, Describer, texts};

/// `examples.py` seeds the same generators.
const SEEDED: &str = "import random
unseeded, f = f, lambda *args, **keywords: (random.seed(0), np.random.seed(0), unseeded(*args, **keywords))[-1]";
const COPYING: &str = "import copy
changing, f = f, lambda *args, **keywords: changing(*copy.deepcopy(args), **copy.deepcopy(keywords))";
const AFTER: &str = "import copy
def after(place, *args, **keywords):  # an argument, as f leaves it
    args, keywords = copy.deepcopy((args, keywords))
    f(*args, **keywords)
    return keywords[place] if place in keywords else args[place]";

/// What every reproduction for one function begins with.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    /// Lines that give it the name `f`.
    pub import: &'a str,
    pub describer: Describer,
    pub is_seeded: bool,
}

/// Python for a value. It adds the lines that this needs.
pub fn source(
    caller: &mut dyn Caller,
    describer: Describer,
    value: &Value,
    lines: &mut Vec<String>,
) -> Result<String, Halt> {
    let answer = match value.as_built() {
        Some(built) => describer.ask(
            caller,
            "built_source",
            [Value::text(&built.kind), Value::text(&built.form), built.content.clone()],
        )?,
        None if value.has_class() || value.has_object(&|it| !it.is_plain() || it.plain.as_array().is_none()) => {
            describer.ask(caller, "source", [value.clone()])?
        }
        None => return Ok(format!("{:+}", value.bare())),
    };
    let answer = answer.unwrap_or_default();
    let Some([text, imports]) = answer.as_sequence() else { return Ok(format!("{value:+}")) };
    lines.extend(texts(imports));
    Ok(text.as_text().unwrap_or_default().into())
}

/// An array as the kind of object that this parameter gets.
fn in_kind(space: &Space, parameter: usize, text: String, lines: &mut Vec<String>) -> String {
    let kinds = space.signature.parameters[parameter].kinds.iter().chain(space.like.iter().map(|it| &it.kind));
    match kinds.filter_map(|it| space.catalog.kind.get(it)?.python.as_ref()).next() {
        Some([making, import]) => {
            lines.push(import.clone());
            making.replace("{}", &text)
        }
        None => text,
    }
}

pub fn preamble(script: &Script, mut lines: Vec<String>) -> String {
    lines.splice(..0, script.is_seeded.then(|| SEEDED.into()));
    [script.import.to_owned()].into_iter().chain(morphcheck::space::distinct(lines)).collect::<Vec<_>>().join("\n")
}

/// Lines that make `f` a function of its data alone, from a whole call, and that call as a report words it.
pub fn one_argument(
    caller: &mut dyn Caller,
    whole: Option<(&Space, &Arguments)>,
    script: &Script,
) -> Result<(String, String), Halt> {
    let Some((space, arguments)) = whole else { return Ok((preamble(script, Vec::new()), "f(x)".into())) };
    let (mut lines, mut args, mut keywords) = (Vec::new(), Vec::new(), Vec::new());
    let count = space.signature.positional(|at| arguments[at].is_some()).unwrap_or(0);
    for (at, value) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))) {
        let text = if space.data.unwrap_or(0) == at {
            "x".into()
        } else {
            source(caller, script.describer, value, &mut lines)?
        };
        if at < count { args.push(text) } else { keywords.push((space.name(at).into(), text)) }
    }
    let call = CallText { args, keywords, spread: None, reading: Reading::Plain }.to_string();
    let wrapper = Some(format!("\ntarget, f = f, lambda x: target{}", &call[1..])).filter(|_| call != "f(x)");
    Ok((preamble(script, lines) + &wrapper.unwrap_or_default(), call))
}

fn assertion(left: &str, right: &str, gap: Option<Gap>) -> String {
    let Some(gap) = gap else { return format!("{right}\n{left}") };
    let check = match gap {
        // Half of the difference is more than rounding, and less than the bug.
        Gap::Numbers(size) if let Ok(allowed) = format!("{:.0e}", size / 2.0).parse::<f64>() => {
            format!("assert_allclose(one, another, rtol=0, atol={allowed:?})")
        }
        Gap::Shapes => "assert_equal(np.shape(one), np.shape(another))".into(),
        Gap::Undefined => "assert_equal(np.isfinite(one), np.isfinite(another))".into(),
        _ => "assert_equal(one, another)".into(),
    };
    format!("one = {left}\nanother = {right}\nnp.testing.{check}")
}

impl Inquiry<'_> {
    /// A formula's own functions as NumPy's, and its arrays as the objects that the function gets.
    fn python(&self, formula: &str, arguments: &Arguments, lines: &mut Vec<String>) -> Result<String, Problem> {
        let (space, tree) = (self.space, Tree::parse(formula)?);
        let is_numpys = |name: &str| space.catalog.python.iter().any(|it| it.numpy.iter().any(|it| it == name));
        let called = tree.names().into_iter().filter(|it| it.arguments.is_some() && is_numpys(it.text));
        let formula = tree.substitute(&Vec::from_iter(called.map(|it| (it.text, format!("np.{}", it.text)))))?;
        let needed = std::cell::RefCell::new(lines);
        rewrite_calls(&formula, &|mut call: CallText| {
            let lines = &mut **needed.borrow_mut();
            let named = call
                .keywords
                .iter_mut()
                .filter_map(|(name, text)| Some(((0..space.count()).find(|&at| space.name(at) == name)?, text)));
            for (at, text) in call.args.iter_mut().enumerate().chain(named) {
                if arguments[at].as_ref().is_some_and(|it| it.as_array().is_some()) {
                    *text = in_kind(space, at, std::mem::take(text), lines);
                }
            }
            let place = match std::mem::replace(&mut call.reading, Reading::Plain) {
                Reading::Argument(position) => position.to_string(),
                Reading::Keyword(name) => format!("{name:?}"),
                _ => return Ok(call.to_string()),
            };
            lines.push(AFTER.into());
            Ok(format!("after({place}, {}", &call.to_string()[2..]))
        })
    }

    pub fn reproduction(
        &mut self,
        suspicion: &Suspicion,
        arguments: &Arguments,
        script: &Script,
    ) -> Result<String, Halt> {
        let (claim, mut lines, mut body) = (self.claims[suspicion.claim].clone(), Vec::new(), Vec::new());
        let mut templates = match claim.view {
            _ if suspicion.call.has_failed => vec!["f(x)"],
            Some(view) => view.python.lines().chain(["f(same) == f(x)"]).collect(),
            None if claim.trial.script.is_empty() => vec![claim.holds],
            None => claim.trial.script.iter().map(String::as_str).collect(),
        };
        let has_own_script = !claim.trial.script.is_empty() && !claim.is_baseline();
        if suspicion.call.changes_an_argument && !has_own_script && suspicion.part().argument.is_none() {
            lines.push(COPYING.into());
        }
        let (peers, last) = (claim.peers(arguments), templates.pop().unwrap_or_default());
        // A list that is made for the call would hide what the call does to it.
        let mut arguments = arguments.clone();
        if claim.is_of_arguments() && self.space.as_lists[claim.x] {
            arguments[claim.x] = arguments[claim.x].as_ref().map(Value::to_lists);
        }
        let arguments = &arguments;
        let spelling = self.spelling(suspicion, arguments, &peers);
        let mut names = Vec::new();
        let mut python = |template: &str| {
            let formula = spelling.formula(template)?;
            names.extend(Tree::parse(&formula)?.names().iter().map(|it| it.text.to_owned()));
            self.python(&formula, arguments, &mut lines)
        };
        for template in templates {
            body.push(match template.split_once(" = ") {
                Some((target, value)) => format!("{target} = {}", python(value)?),
                None if template.starts_with("import ") => template.into(),
                None => python(template)?,
            });
        }
        let last = python(last)?;
        let gap = match suspicion.outcome {
            // An argument may be any object, and must come back exactly.
            Outcome::Broken(..) if claim.is_of_arguments() => Some(Gap::Other),
            Outcome::Broken(_, gap) => Some(gap),
            _ => None,
        };
        let value = &suspicion
            .call
            .parts
            .iter()
            .find(|it| it.0 == *suspicion.part())
            .map(|it| it.1.clone())
            .unwrap_or_default();
        let sides = Tree::parse(&last)?.sides().map(|it| {
            it.map(|side| if claim.trial.script.is_empty() { value.reading(side, false) } else { side.into() })
        });
        body.push(sides.map_or(last.clone(), |[left, right]| assertion(&left, &right, gap)));
        let mut assignments = Vec::new();
        for (at, value) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))) {
            if names.contains(&variable(self.space, at)) {
                let text = source(self.runner.caller(), script.describer, value, &mut lines)?;
                assignments.push(format!("{} = {text}\n", variable(self.space, at)));
            }
        }
        Ok(format!("import numpy as np\n{}\n\n{}{}\n", preamble(script, lines), assignments.concat(), body.join("\n")))
    }
}
