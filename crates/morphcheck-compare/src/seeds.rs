//! The calls that a search starts from: what `discover` infers of each version, within the types that are meant.

use std::sync::Arc;

use morphcheck_discover::calls::{Calls, Inferred, Sort, infer, infer_data};
use morphcheck_discover::{Arguments, Entrances, Given, Plan};
use morphcheck_formula::{Call, Caller, Halt, Reply};
use morphcheck_run::Worker;
use morphcheck_subject::{Limits, Session};
use morphcheck_value::{Record, Value};

use crate::native::{fitted, of_native};
use crate::pair::Pair;
use crate::request::{NEW, OLD};
use crate::signatures::Binding;

/// `observer.py`'s words.
const INSTEAD: &str = "_morphcheck_instead";
const SUBCLASS: &str = "'s subclass";
/// Of a class's objects so many are kept, and the first few are what its methods are learnt with.
const MOST_OBJECTS: usize = 120;
const FEW_OBJECTS: usize = 6;
/// So many also come as they are after calls of their methods.
const MOST_USED: usize = 3;
const MOST_TEXTS: usize = 100;
const MOST_KEYS: usize = 8;

/// What the changed lines suggest.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub asks_for_a_class: bool,
    pub literals: &'a [Value],
    /// Those of the literals that are keys of changed entries.
    pub keys: &'a [Value],
}

/// Sends each call to a class, in place of the function.
struct Instead<'a, 's>(&'a mut Session<'s>, Option<&'a str>);

impl Caller for Instead<'_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let sent = |call: &Arc<Call>| {
            let keywords =
                call.keywords.iter().cloned().chain(self.1.map(|it| (INSTEAD.into(), Value::text(it)))).collect();
            Arc::new(Call { keywords, inspected: false, ..Call::clone(call) })
        };
        let sent = Vec::from_iter(calls.iter().map(sent));
        self.0.call(&sent)
    }
}

impl Worker for Instead<'_, '_> {
    fn refresh(&mut self) -> Result<(), Halt> {
        self.0.refresh()
    }

    fn set_limits(&mut self, limits: Limits) {
        self.0.limits = limits;
    }
}

fn for_callee<'a>(plan: &Plan<'a>, callee: usize) -> Plan<'a> {
    Plan { entrances: Entrances { arrays: Some(callee), lists: None }, ..plan.clone() }
}

/// Gives each argument a type that its parameter is meant to take. Where only a guess speaks for a type, the old
/// version's taking it does; and where there are examples, their types are the ones.
fn keep_to_meant_types(inferred: &Inferred, calls: &mut [Arguments]) {
    for (at, parameter) in inferred.signature.parameters.iter().enumerate() {
        let of = |calls: &[Arguments]| Vec::from_iter(calls.iter().filter_map(|it| it.get(at)?.clone()));
        let is_told = ["annotation", "docstring"].contains(&parameter.source.as_str());
        let mut meant = Some(of(&inferred.shown)).filter(|it| !it.is_empty()).unwrap_or_else(|| of(&inferred.valid));
        meant.extend(
            parameter.further.iter().chain(&parameter.default).chain(parameter.choices.iter().map(|it| &it.1)).cloned(),
        );
        let has_floats = meant.iter().any(|it| matches!(it, Value::Float(_)));
        let sorts = morphcheck::space::distinct(meant.iter().chain(has_floats.then_some(&Value::Int(0))).map(Sort::of));
        for value in calls.iter_mut().filter_map(|it| it.get_mut(at)).filter(|_| !is_told) {
            if value.as_ref().is_some_and(|it| !sorts.iter().any(|own| own.is_like(&Sort::of(it)))) {
                *value = meant.first().filter(|_| parameter.is_required).cloned();
            }
        }
    }
}

/// Recipes for objects of a class, from the calls that its constructor takes.
fn objects(pair: &mut Pair, side: usize, class: &str, plan: &Plan, given: Given) -> Result<Vec<Value>, Halt> {
    let version = &pair.versions[side];
    let Some(describer) = version.describer else { return Ok(Vec::new()) };
    let (given, mut worker) =
        (Given { recorded: given.recorded, ..Given::default() }, Instead(&mut pair.sessions[side], Some(class)));
    let inferred = infer(&for_callee(plan, version.callee), &mut worker, describer, "", given, version.has_numpy)?;
    let mut calls = [&inferred.shown[..], &inferred.valid].concat();
    keep_to_meant_types(&inferred, &mut calls);
    let recipe = |call: Call| {
        let keywords = call.keywords.iter().map(|(name, value)| (Value::text(name), value.clone()));
        let fields = call.args.iter().enumerate().map(|(at, it)| (at.into(), it.clone())).chain(keywords).collect();
        Value::Record(Arc::new(Record { class: Some(class.into()), is_tuple: false, fields }))
    };
    let recipes = calls.iter().filter_map(|it| inferred.signature.call(0, it)).map(recipe);
    let mut recipes = morphcheck::space::distinct(recipes);
    recipes.truncate(MOST_OBJECTS);
    let mut used = Vec::new();
    for recipe in recipes.iter().take(MOST_USED) {
        used.extend(
            describer.ask(&mut pair.sessions[side], "states", [recipe.clone()])?.iter().flat_map(Value::parts).cloned(),
        );
    }
    recipes.splice(recipes.len().min(1)..recipes.len().min(1), used);
    Ok(recipes)
}

fn with_one(arguments: &Arguments, at: usize, value: &Value) -> Arguments {
    let mut arguments = arguments.clone();
    arguments[at] = Some(value.clone());
    arguments
}

fn holds_text(value: &Value) -> bool {
    value.parts().any(|it| it.as_text().is_some() || holds_text(it))
}

fn of_subclass(recipe: &Value) -> Option<Value> {
    let Value::Record(record) = recipe else { return None };
    let class = Some(format!("{}{SUBCLASS}", record.class.as_ref()?).into());
    Some(Value::Record(Arc::new(Record { class, ..Record::clone(record) })))
}

fn of_python(
    pair: &mut Pair,
    lead: usize,
    plan: &Plan,
    given: Given,
    hints: Hints,
) -> Result<Result<Calls, String>, Halt> {
    let (versions, mut all) = (pair.versions, Vec::<(String, Vec<Value>)>::new());
    for (name, class) in &versions[lead].classes {
        let known = versions[lead].classes.iter().zip(&all).find(|it| it.0.1 == *class).map(|it| it.1.1.clone());
        all.push((name.clone(), known.map_or_else(|| objects(pair, lead, class, plan, given), Ok)?));
    }
    if all.first().is_some_and(|(name, objects)| name == "self" && objects.is_empty()) && given.examples.is_empty() {
        return Ok(Err("its class refused every call".into()));
    }
    all.retain(|it| !it.1.is_empty());
    let some = |objects: &[Value]| {
        let own = objects.iter().step_by(objects.len().div_ceil(FEW_OBJECTS)).cloned();
        own.chain(of_subclass(&objects[0]).filter(|_| hints.asks_for_a_class)).collect()
    };
    let few = Vec::from_iter(all.iter().map(|(name, it)| (name.clone(), some(it))));
    let native = pair.sessions[1 - lead].subjects().native_parameters(versions[1 - lead].callee);
    let takes_arrays = versions.iter().any(|it| it.has_numpy);
    let [old, new] = &mut *pair.sessions;
    let learn = |side: usize, session: &mut Session| {
        let (version, mut plan) = (&versions[side], for_callee(plan, versions[side].callee));
        plan.narrowing.dtypes.extend(native.iter().flatten().find(|it| it.rank > 0).and_then(|it| it.dtype));
        let name = version.subject.python_place().map(|(place, name)| format!("{place}:{name}")).unwrap_or_default();
        let given = Given { objects: &few, ..given };
        version
            .describer
            .map(|it| infer(&plan, &mut Instead(session, None), it, &name, given, takes_arrays))
            .transpose()
    };
    let (own, other) = if lead == OLD { (learn(OLD, old), learn(NEW, new)) } else { (learn(NEW, new), Ok(None)) };
    let Some(own) = own? else { return Ok(Err("it is no Python function".into())) };
    // What the user has given is meant for the old version, and may not fit the new one.
    let other = other.or_else(|halt| if halt == Halt::Interrupted { Err(halt) } else { Ok(None) })?;
    let mut starts = [&own.valid[..own.valid.len().min(1)], &own.shown, &own.valid, &own.combined].concat();
    if let Some(other) = other {
        let binding = Binding::between(&other.signature, &own.signature);
        starts.extend(
            [other.shown, other.valid, other.combined]
                .iter()
                .flatten()
                .filter_map(|it| binding.apply(it, &own.signature)),
        );
    }
    starts.iter_mut().for_each(|it| it.resize(own.signature.parameters.len(), None));
    starts.push(vec![None; own.signature.parameters.len()]);
    // A default shows what sort of items a sequence has.
    for (at, parameter) in own.signature.parameters.iter().enumerate() {
        if let Some(default @ (Value::List(_) | Value::Tuple(_))) = &parameter.default {
            starts.push(with_one(&starts[0], at, default));
        }
    }
    keep_to_meant_types(&own, &mut starts);
    let parameters = &own.signature.parameters;
    if own.valid.is_empty() && own.shown.is_empty() {
        // The search may yet find the text that it takes, as where a regular expression says which.
        let filled = |value: Value| {
            parameters.iter().map(|it| it.is_required.then(|| it.further.first().unwrap_or(&value).clone())).collect()
        };
        starts.splice(..0, [Value::text("1")].map(filled));
    }
    let texts = Vec::from_iter(hints.literals.iter().filter(|it| it.as_text().is_some()).take(MOST_TEXTS));
    for at in (0..parameters.len()).filter(|it| !parameters[*it].is_closed() && !own.closed.contains(it)) {
        let Some(model) = starts.iter().find(|it| it[at].as_ref().is_some_and(|it| it.as_text().is_some())).cloned()
        else {
            continue;
        };
        let (keys, others): (Vec<&Value>, _) = texts.iter().partition(|it| hints.keys.contains(it));
        starts.extend(others.into_iter().map(|text| with_one(&model, at, text)));
        // Made-up data is numbers, and an entry may bear only on text.
        let worded = starts.iter().find(|it| it[0].as_ref().is_some_and(holds_text)).cloned();
        let models = Vec::from_iter([model].into_iter().chain(worded));
        let keyed = keys.into_iter().take(MOST_KEYS).flat_map(|key| models.iter().map(move |it| with_one(it, at, key)));
        let early = starts.len().min(own.shown.len() + 1);
        starts.splice(early..early, keyed);
    }
    for (name, objects) in &all {
        let Some(at) = own.signature.parameters.iter().position(|it| it.name == *name) else { continue };
        let with = |(turn, object)| with_one(&starts[turn % (own.valid.len() + own.shown.len()).max(1)], at, object);
        starts.extend(Vec::from_iter(objects.iter().enumerate().map(with)));
    }
    starts.iter_mut().for_each(|it| own.set.iter().for_each(|(at, value)| it[*at] = Some(value.clone())));
    for value in starts.iter_mut().take(own.shown.len() + own.valid.len() + 1).flatten().flatten() {
        if let Some(describer) = versions[lead]
            .describer
            .filter(|_| value.has_object(&|it| !it.is_plain() && it.class.starts_with(['b', 'd', 'f'])))
        {
            *value = describer.ask(&mut pair.sessions[lead], "editable", [value.clone()])?.unwrap_or(value.clone());
        }
    }
    let mut fixed = Vec::from_iter(own.set.iter().map(|it| it.0));
    if let Some(native) = &native {
        let binding = Binding::between(&own.signature, &versions[1 - lead].signature);
        let back = Binding::between(&versions[1 - lead].signature, &own.signature);
        starts = starts.iter().filter_map(|it| fitted(it, &own.signature, &binding, native)).collect();
        starts.extend(
            of_native(native, hints.literals, plan.seed)
                .iter()
                .filter(|_| takes_arrays || starts.is_empty())
                .filter_map(|it| back.apply(it, &own.signature))
                .collect::<Vec<_>>(),
        );
        fixed.extend((0..binding.0.len()).filter(|&at| binding.0[at].is_some()));
    }
    starts.retain(|it| own.signature.call(0, it).is_some());
    if starts.is_empty() {
        return Ok(Err(own
            .complaint
            .map_or("it has a parameter for which no value is known".into(), |it| format!("it {it}"))));
    }
    let mut calls = Calls::new(own.signature, starts);
    calls.vocabulary = plan.catalog.vocabulary;
    calls.closed.extend(own.closed.iter().chain(own.set.iter().map(|it| &it.0)));
    calls.fixed = fixed;
    Ok(Ok(calls))
}

/// The version whose parameters the calls go by, and the calls; or why there are none.
pub fn calls(pair: &mut Pair, plan: &Plan, given: Given, hints: Hints) -> Result<Result<(usize, Calls), String>, Halt> {
    let versions = pair.versions;
    if let Some(lead) = [OLD, NEW].into_iter().find(|&side| versions[side].describer.is_some()) {
        return Ok(of_python(pair, lead, plan, given, hints)?.map(|calls| (lead, calls)));
    }
    let native = |side: usize| Some((side, pair.sessions[side].subjects().native_parameters(versions[side].callee)?));
    let (lead, starts) = match native(OLD).or(native(NEW)) {
        Some((side, native)) => (side, of_native(&native, hints.literals, plan.seed)),
        None => match infer_data(&for_callee(plan, versions[OLD].callee), &mut pair.sessions[OLD])? {
            Ok(values) => (OLD, values.into_iter().map(|it| vec![Some(it)]).collect()),
            Err(complaint) => return Ok(Err(complaint)),
        },
    };
    Ok(Ok((lead, Calls::new(versions[lead].signature.clone(), starts))))
}
