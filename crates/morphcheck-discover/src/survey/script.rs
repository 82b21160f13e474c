//! A survey's finding as plain Python, from the first of the relation's scripts that fails.

use std::cell::RefCell;

use morphcheck_formula::formula::call_text::{CallText, Reading, rewrite_calls};
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{Call, Halt, Judgement, Problem, Ruling};
use morphcheck_run::describe;
use morphcheck_suite::catalog::Catalog;
use morphcheck_value::Value;

use super::placing::Placing;
use super::trials::Trials;
use crate::parameters::{Script, is_literal, preamble, source};

const GIVEN: &str = "given(";
/// Where the two sides differ in something other than numbers.
const ROUNDING: f64 = 1e-9;

pub struct Writing<'a> {
    pub script: Script<'a>,
    pub placing: &'a Placing,
}

#[derive(Default)]
struct Lines {
    imports: Vec<String>,
    /// Each name, and Python for its value.
    variables: Vec<(String, String)>,
}

impl Lines {
    fn name(&mut self, stem: &str, text: String) -> String {
        if let Some((name, _)) = self.variables.iter().find(|it| it.1 == text) {
            return name.clone();
        }
        let names = (1..).map(|count| if count == 1 { stem.into() } else { format!("{stem}_{count}") });
        let is_free = |name: &String| name != "f" && self.variables.iter().all(|it| it.0 != *name);
        let name = names.into_iter().find(is_free).unwrap_or_default();
        self.variables.push((name.clone(), text));
        name
    }

    fn assignments(&self) -> String {
        self.variables.iter().map(|(name, text)| format!("{name} = {text}\n")).collect()
    }
}

/// The formula in the first `given(...)`, with what stands before and after.
fn split_given(template: &str) -> Option<[&str; 3]> {
    let (before, rest) = template.split_once(GIVEN)?;
    let mut depth = 1;
    let end = rest.find(|it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth == 0
    })?;
    Some([before, &rest[..end], &rest[end + 1..]])
}

/// Those that this Python calls, and those that they call.
fn helpers(catalog: &Catalog, python: &str) -> Vec<String> {
    let mut found = vec![python.to_owned()];
    let all = || catalog.python.iter().flat_map(|it| &it.helpers);
    while let Some((_, text)) =
        all().find(|(name, text)| !found.contains(text) && found.iter().any(|it| it.contains(&format!("{name}("))))
    {
        found.push(text.clone());
    }
    found.split_off(1)
}

impl Trials<'_> {
    fn call_text(&mut self, call: &Call, writing: &Writing, lines: &mut Lines) -> Result<String, Halt> {
        let (signature, arguments) = (&writing.placing.signature, writing.placing.arguments(call));
        let count = signature.positional(|at| arguments[at].is_some()).unwrap_or(0);
        let (mut args, mut keywords) = (Vec::new(), Vec::new());
        for (at, value) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))) {
            let name = &signature.parameters[at].name;
            let text = source(self.runner.caller(), writing.script.describer, value, &mut lines.imports)?;
            let text = if is_literal(value) { text } else { lines.name(name, text) };
            if at < count { args.push(text) } else { keywords.push((name.clone(), text)) }
        }
        Ok(CallText { args, keywords, spread: None, reading: Reading::Plain }.to_string())
    }

    fn ruling(&mut self, trial: usize, holds: &str, object: &Value) -> Result<Ruling, Halt> {
        let question = self.question(trial, holds)?;
        self.runner.judge(question, vec![object.clone()])
    }

    /// The calls, and the assertion about their results. None if a formula in it has no value here.
    fn filled(
        &mut self,
        (trial, object): (usize, &Value),
        template: &str,
        writing: &Writing,
        lines: &mut Lines,
    ) -> Result<Option<(String, String)>, Halt> {
        let mut template = template.to_owned();
        while let Some([before, formula, after]) = split_given(&template) {
            let judgement = self.ruling(trial, &format!("[{formula}] == []"), object)?.judgement;
            let Judgement::Violated(evidence) = judgement else { return Ok(None) };
            let value = evidence.sides.first().and_then(|it| it.1.parts().next()).cloned().unwrap_or_default();
            let value = if value.as_array().is_some() { value.to_lists() } else { value.bare() };
            template = format!("{before}{value:+}{after}");
        }
        let formulas = RefCell::new(Vec::<String>::new());
        let assertion = rewrite_calls(&template, &|call| {
            let (formulas, own) = (&mut *formulas.borrow_mut(), call.to_string());
            formulas.extend((!formulas.contains(&own)).then(|| own.clone()));
            Ok::<_, Problem>(format!("y{}", formulas.iter().position(|it| *it == own).unwrap_or(0) + 1))
        })?;
        let mut calls = Vec::new();
        // The last is the one on the object as it is, which gets the plain names.
        for (at, formula) in formulas.take().iter().enumerate().rev() {
            let ruling = self.ruling(trial, &format!("let(answer := {formula})"), object)?;
            let Some(last) = ruling.exchanges.last() else { return Ok(None) };
            calls.insert(0, format!("    y{} = {}\n", at + 1, self.call_text(&last.call, writing, lines)?));
        }
        Tree::parse(&assertion)?;
        Ok(Some((calls.concat(), assertion)))
    }

    pub fn reproduction(
        &mut self,
        trial: usize,
        object: &Value,
        ruling: &Ruling,
        writing: &Writing,
    ) -> Result<String, Halt> {
        let whole = |lines: Lines, body: &str| {
            format!("import numpy as np\n{}\n\n{body}", preamble(&writing.script, lines.imports))
        };
        if let Judgement::Violated(evidence) = &ruling.judgement {
            // Half of the difference is more than rounding, and less than the bug.
            let gap = evidence.distance.map(|it| it.largest / 2.0).filter(|it| it.is_normal());
            for template in &self.all[trial].instance.entry.scripts {
                let mut lines = Lines::default();
                let Some((calls, assertion)) = self.filled((trial, object), template, writing, &mut lines)? else {
                    continue;
                };
                let mut parts = helpers(self.runner.plan.catalog, &assertion);
                let allowed = parts.iter().chain([&assertion]).any(|it| it.contains("ALLOWED"));
                let allowed =
                    if allowed { format!("ALLOWED = {:.0e}\n", gap.unwrap_or(ROUNDING)) } else { String::new() };
                parts.push(format!(
                    "{allowed}{}try:\n{calls}except Exception as refusal:  # to refuse this input is a fix too\n    \
                     print(refusal)\nelse:\n    assert {assertion}, (y1, y2)\n",
                    lines.assignments()
                ));
                let body = parts.join("\n\n");
                let script = Script { import: "import numpy as np", ..writing.script };
                let alone = Value::text(&format!("{}\n{body}", preamble(&script, lines.imports.clone())));
                if script.describer.ask(self.runner.caller(), "fails", [alone])? == Ok(Value::Bool(true)) {
                    return Ok(whole(lines, &body));
                }
            }
        }
        let (mut lines, mut calls) = (Lines::default(), Vec::new());
        for exchange in describe::distinct(&ruling.exchanges) {
            calls.push(format!("print({})\n", self.call_text(&exchange.call, writing, &mut lines)?));
        }
        let body = lines.assignments() + &morphcheck::space::distinct(calls).concat();
        Ok(whole(lines, &body))
    }
}
