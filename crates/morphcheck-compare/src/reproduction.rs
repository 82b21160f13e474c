//! A difference as plain Python that asserts what the old version does, and so fails on the new one.

use std::path::Path;

use morphcheck::results::FailureKind;
use morphcheck_discover::{Parameter, Signature, python_import, relative, source};
use morphcheck_formula::text::quoted;
use morphcheck_formula::{Call, Fault, Halt};
use morphcheck_value::{Value, shape_text};

use crate::difference::{Aspect, Difference, Seat};
use crate::investigate::Found;
use crate::observation::{class_of, is_literal, items_of, public_parts, raised_by};
use crate::pair::Pair;
use crate::request::{NEW, OLD};

const LONGEST_LITERAL: usize = 40;
/// The names that a reproduction has uses of its own for.
const TAKEN: [&str; 14] =
    ["f", "np", "result", "error", "type", "list", "len", "str", "repr", "int", "float", "sorted", "islice", "random"];

/// The lines that give the new version the name `f`.
pub fn import(pair: &Pair, folder: &Path) -> String {
    let (version, here) = (&pair.versions[NEW], std::env::current_dir().unwrap_or_default());
    match version.subject.python_place() {
        Some((place, name)) => {
            python_import(place, &format!("{name}{}", version.suffix), version.subject.interpreter(), folder)
        }
        None => {
            let lines = pair.sessions[NEW].subjects().standalone(
                version.callee,
                &relative(version.subject.folder(folder), &here),
                true,
            );
            lines.unwrap_or("# f is the new version".into())
        }
    }
}

fn must_raise(statement: &str, name: &str) -> String {
    let name = quoted(name);
    format!(
        "try:\n    {statement}\nexcept Exception as error:\n    assert type(error).__name__ == {name}, repr(error)\nelse:\n    raise AssertionError(\"it raised nothing\")"
    )
}

struct Writer<'a, 'p, 's> {
    pair: &'a mut Pair<'p, 's>,
    imports: Vec<String>,
}

impl Writer<'_, '_, '_> {
    fn source(&mut self, value: &Value) -> Result<String, Halt> {
        // The script must run with the old version, whose classes may lack fields that the new ones have.
        let side = if self.pair.rules.is_one_function { OLD } else { NEW };
        match self.pair.versions[side].describer {
            Some(describer) => source(&mut self.pair.sessions[side], describer, value, &mut self.imports),
            None => Ok(format!("{:+}", value.bare())),
        }
    }

    /// `text` gives each value's Python.
    fn call(
        &mut self,
        call: &Call,
        mut text: impl FnMut(&mut Self, &Value) -> Result<String, Halt>,
    ) -> Result<String, Halt> {
        let names = call.args.iter().map(|_| String::new()).chain(call.keywords.iter().map(|it| format!("{}=", it.0)));
        let arguments = names.zip(call.values()).map(|(name, value)| Ok(name + &text(self, value)?));
        Ok(format!("f({})", arguments.collect::<Result<Vec<_>, Halt>>()?.join(", ")))
    }

    /// Ways to assert that `part` is as it was, the plainest first.
    fn is_as_it_was(&mut self, part: &str, old: &Value, largest: Option<f64>) -> Result<Vec<String>, Halt> {
        if let Some(name) = raised_by(old) {
            return Ok(vec![must_raise(part, name)]);
        }
        if class_of(old).is_some() || (!is_literal(old) && old.as_object().is_none()) {
            let inner = match old.as_sequence() {
                Some(items) => return Ok(vec![format!("assert len({part}) == {}", items.len())]),
                None => public_parts(old).find(|it| is_literal(it.1)).or(items_of(old)),
            };
            return inner.map_or(Ok(vec![format!("assert {part} is not None")]), |(own, value)| {
                self.is_as_it_was(&own.replace("{}", part), value, None)
            });
        }
        let (expected, has_array) = (self.source(old)?, old.has_array(&|_| true) || old.as_array().is_some());
        let exact = match old {
            Value::None | Value::Bool(_) => format!("assert {part} is {expected}"),
            _ if has_array || old.has_nan() => format!("np.testing.assert_equal({part}, {expected})"),
            _ => format!("assert {part} == {expected}"),
        };
        let is_inexact = old.numbers().is_ok_and(|it| it.dtype().is_inexact());
        let close = largest.filter(|it| is_inexact && it.is_finite()).map(|it| match old {
            Value::Float(_) => format!("assert abs({part} - {expected}) < {:.1e}", it / 2.0),
            _ => format!("np.testing.assert_allclose({part}, {expected}, rtol=0, atol={:.1e})", it / 2.0),
        });
        let reading = old.as_object().map(|it| &it.reading).filter(|it| !it.is_empty());
        let read = reading
            .map(|it| format!("np.testing.assert_equal({}, {})", it.replace("{}", part), it.replace("{}", &expected)));
        let mut all = Vec::from_iter(close.into_iter().chain([exact]).chain(read));
        if let Some(describer) = self.pair.versions[OLD].describer
            && let Ok(text) = describer.ask(&mut self.pair.sessions[OLD], "representation", [old.clone()])?
        {
            all.insert(
                if expected.contains("pickle.") { 0 } else { all.len() },
                format!("assert repr({part}) == {text}"),
            );
        }
        Ok(all)
    }

    /// What follows the call. `whole` names the result or the argument in which the difference lies.
    fn assertions(
        &mut self,
        whole: &str,
        old: &Value,
        Difference { aspect, seat, place, parts, largest, .. }: &Difference,
    ) -> Result<Vec<String>, Halt> {
        let part = place.replace("{}", whole);
        let own = match (aspect, &parts[OLD]) {
            (Aspect::Type, old) if items_of(old).is_some() => Some(format!("assert hasattr({part}, \"__next__\")")),
            (Aspect::Type, Value::None) => None,
            (Aspect::Type, old) => {
                Some(format!("assert type({part}).__name__ == {}", quoted(&crate::difference::type_name(old))))
            }
            (Aspect::Dtype, old) => old.as_array().map(|it| format!("assert {part}.dtype == \"{}\"", it.dtype())),
            (Aspect::Shape, old) => {
                old.numbers().ok().map(|it| format!("assert np.shape({part}) == {}", shape_text(it.shape())))
            }
            _ => None,
        };
        let (whole, old) = items_of(old).map_or((whole.into(), old), |(own, items)| (own.replace("{}", whole), items));
        let is_short = is_literal(old)
            && !seat.is_alias()
            && old.weight() <= LONGEST_LITERAL
            && own.is_none()
            && !old.numbers().is_ok_and(|it| it.dtype().is_inexact());
        let entire = if is_short { self.is_as_it_was(&whole, old, None)? } else { Vec::new() };
        Ok([
            Vec::from_iter(own),
            entire.into_iter().take(1).collect(),
            self.is_as_it_was(&part, &parts[OLD], *largest)?,
        ]
        .concat())
    }

    /// Whether this runs to its end with the old version, and not with the new. None if Python can't be asked.
    fn tells_apart(&mut self, script: &str) -> Result<Option<bool>, Halt> {
        let mut passes = [false; 2];
        for side in [OLD, NEW] {
            let Some(describer) = self.pair.versions[side].describer else { return Ok(None) };
            self.pair.sessions[side].refresh()?;
            passes[side] =
                describer.ask(&mut self.pair.sessions[side], "passes", [Value::text(script)])? == Ok(Value::Bool(true));
        }
        Ok(Some(passes == [true, false]))
    }
}

fn where_old_failed(call: &str, fault: &Fault, new: Option<&Value>) -> Vec<String> {
    let read = format!("list(islice({call}, 500))");
    match (&fault.raised, fault.kind) {
        (Some(name), FailureKind::Exception) if new.and_then(items_of).is_some() => vec![must_raise(&read, name)],
        (Some(name), FailureKind::Exception) => vec![must_raise(call, name), must_raise(&read, name)],
        _ => vec![format!(
            "{call}\nraise AssertionError({})",
            quoted(&format!("the old version {}", morphcheck_discover::what_it_did(fault)))
        )],
    }
}

/// The call as a report words it, and the script.
pub fn reproduction(pair: &mut Pair, found: &Found, is_seeded: bool, folder: &Path) -> Result<(String, String), Halt> {
    let (witness, import) = (&found.witness, import(pair, folder));
    let (mut writer, mut lines) = (Writer { pair, imports: Vec::new() }, Vec::new());
    for trial in &found.earlier {
        let call = writer.call(&trial.calls[NEW], Writer::source)?;
        lines.push(format!("with contextlib.suppress(Exception):\n    {call}"));
    }
    let variable = |name: &String| {
        if TAKEN.contains(&name.as_str()) || !morphcheck_subject::is_identifier(name) {
            format!("{}_", name.replace(|it: char| !it.is_alphanumeric(), "_"))
        } else {
            name.clone()
        }
    };
    let variables = Vec::from_iter(witness.trial.names.iter().map(variable));
    for (name, value) in variables.iter().zip(witness.trial.calls[OLD].values()) {
        lines.push(format!("{name} = {}", writer.source(value)?));
    }
    // The new version may take them in another order.
    let mut unused = Vec::from_iter(variables.iter().zip(witness.trial.calls[OLD].values()));
    let call =
        writer.call(&witness.trial.calls[NEW], |writer, value| match unused.iter().position(|it| it.1 == value) {
            Some(at) => Ok(unused.remove(at).0.clone()),
            None => writer.source(value),
        })?;
    if is_seeded {
        let seed = witness.trial.seed as u32;
        lines.push(
            format!("random.seed({seed})")
                + &if writer.pair.versions[NEW].has_numpy {
                    format!("\nnp.random.seed({seed})")
                } else {
                    String::new()
                },
        );
    }
    let endings = match (&witness.outcomes[OLD], witness.difference.seat.argument()) {
        (crate::observation::Outcome::Returned { result, after, .. }, argument) => {
            let (whole, old) = argument.map_or(("result", result), |at| (&variables[at], &after[at]));
            // An iterator does its work, and its harm, only as it is read.
            let made =
                items_of(result).filter(|_| argument.is_some()).map_or(call.clone(), |it| it.0.replace("{}", &call));
            writer
                .assertions(whole, old, &witness.difference)?
                .into_iter()
                .map(|it| format!("result = {made}\n{it}"))
                .collect()
        }
        _ if witness.difference.seat == Seat::Base => {
            let base = &witness.difference.parts[OLD];
            vec![format!(
                "try:\n    {call}\nexcept Exception as error:\n    assert {base} in [it.__name__ for it in type(error).__mro__]"
            )]
        }
        (old, _) => old.fault().map_or(Vec::new(), |it| where_old_failed(&call, it, witness.outcomes[NEW].result())),
    };
    let needs = [
        ("np.", "import numpy as np"),
        ("islice(", "from itertools import islice"),
        ("contextlib.", "import contextlib"),
        ("random.seed", "import random"),
    ];
    let imports = morphcheck::space::distinct(writer.imports.clone());
    let script = |import: &str, ending: &str| {
        let body = [&lines[..], &[ending.into()]].concat().join("\n");
        let is_used = |line: &&String| {
            let name = line.strip_prefix("import ").and_then(|it| it.rsplit(' ').next());
            name.is_none_or(|name| body.contains(&format!("{name}.")))
        };
        let own = needs.iter().filter(|it| body.contains(it.0) || import.contains(it.0)).map(|it| it.1);
        let head =
            morphcheck::space::distinct(own.chain([import]).chain(imports.iter().filter(is_used).map(String::as_str)));
        format!("{}\n\n{body}\n", head.join("\n"))
    };
    let mut chosen = endings.first();
    for ending in endings.iter().filter(|_| endings.len() > 1 && !witness.outcomes.iter().any(|it| it.is_slow())) {
        if writer.tells_apart(&script("", ending))? != Some(false) {
            chosen = Some(ending);
            break;
        }
    }
    Ok((call.clone(), script(&import, chosen.unwrap_or(&call))))
}

/// For a signature that old calls no longer fit: it asserts what those count on.
pub fn of_signature(import: &str, old: &Signature, new: &Signature) -> String {
    let names = |is_wanted: &dyn Fn(&Parameter) -> bool| {
        format!("{:+}", Value::list(old.parameters.iter().filter(|it| is_wanted(it)).map(|it| Value::text(&it.name))))
    };
    let position = old
        .parameters
        .iter()
        .zip(&new.parameters)
        .any(|(old, new)| old.has_position && (old.name != new.name || !new.has_position));
    let check = match position {
        true => format!(
            "positional = [it.name for it in parameters.values() if it.kind < it.VAR_POSITIONAL]\nold = {}\nassert positional[: len(old)] == old",
            names(&|it| it.has_position && (it.is_required || !it.is_positional))
        ),
        false => format!(
            "required = [it.name for it in parameters.values() if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]\nassert set(required) <= set({})\nassert set({}) <= set(parameters)",
            names(&|it| it.is_required),
            names(&|it| it.is_required || !it.is_positional)
        ),
    };
    format!("import inspect\n{import}\n\nparameters = inspect.signature(f).parameters\n{check}\n")
}
