//! Where a function's cases come from, and the calls that each stands for.

use morphcheck::space::Space;
use morphcheck_discover::calls::Calls;
use morphcheck_discover::{Parameter, Signature};
use morphcheck_formula::{Call, Case, Cases, Halt};
use morphcheck_run::batch::{self, Part};
use morphcheck_run::describe;
use morphcheck_subject::Session;
use morphcheck_suite::Suite;
use morphcheck_value::{Layout, Value};

use crate::pair::{Trial, Version};
use crate::request::OLD;
use crate::signatures::Binding;

/// Of a suite's own cases.
const MOST_STARTS: u64 = 2000;

enum Making<'a> {
    /// A case is a call of the version on this side. The signature is the other's.
    Calls(Box<Calls>, usize, Signature, Binding),
    /// A case's calls are those that these relations make of this callee.
    Relations(&'a Suite, Vec<usize>, usize),
    /// A suite has no relations, so its inputs are the arguments.
    Arguments,
}

pub struct Inputs<'a> {
    pub cases: Cases,
    pub starts: Vec<Case>,
    making: Making<'a>,
}

impl<'a> Inputs<'a> {
    pub fn of_calls(calls: Calls, lead: usize, versions: &[Version; 2]) -> Self {
        // A call that was given may have keywords that no signature names.
        let mut other = versions[1 - lead].signature.clone();
        let unnamed = calls.signature.parameters.iter().skip(versions[lead].signature.parameters.len());
        let is_lacking =
            |it: &&Parameter| versions[1 - lead].signature.parameters.iter().all(|own| own.name != it.name);
        other.parameters.extend(unnamed.filter(is_lacking).filter(|_| versions[1 - lead].describer.is_some()).cloned());
        let binding = Binding::between(&calls.signature, &other);
        Self {
            cases: calls.cases(),
            starts: calls.starts(),
            making: Making::Calls(Box::new(calls), lead, other, binding),
        }
    }

    /// One for each set of inputs on which the suite calls this subject.
    pub fn of_suite(suite: &'a Suite, callee: usize) -> Result<Vec<Self>, Halt> {
        let mut all = Vec::new();
        for group in &suite.groups {
            let relations = Vec::from_iter(
                group.relations.iter().copied().filter(|&it| suite.relations[it].formula.callees.contains(&callee)),
            );
            if let Some(&first) = relations.first() {
                let starts =
                    (0..group.plan.count.min(MOST_STARTS)).map(|index| group.case(index)).collect::<Result<_, _>>()?;
                let cases = Cases::new(suite.inputs.clone(), &suite.relations[first].formula.inputs);
                all.push(Self { cases, starts, making: Making::Relations(suite, relations, callee) });
            }
        }
        if suite.relations.is_empty() && !suite.inputs.is_empty() {
            let cases = Cases::new(suite.inputs.clone(), &Vec::from_iter(0..suite.inputs.len()));
            let (stream, plan) = (
                morphcheck::random::Stream::new(suite.seed()),
                morphcheck::space::Plan::new(&cases, suite.options.limit()),
            );
            let start =
                |index| plan.map_or_else(|| cases.sample(stream, index), |plan| plan.case(&cases, stream, index));
            let starts =
                (0..plan.map_or(MOST_STARTS, |it| it.count.min(MOST_STARTS))).map(start).collect::<Result<_, _>>()?;
            all.push(Self { cases, starts, making: Making::Arguments });
        }
        Ok(all)
    }

    /// The parameters that have the same value in every call, and could have others.
    pub fn never_given(&self) -> Vec<&str> {
        let Making::Calls(calls, ..) = &self.making else { return Vec::new() };
        calls.never_given().collect()
    }

    /// By name where a Python function has all the names, and else in the suite's order.
    fn with_inputs(&self, case: &Case, version: &Version) -> (Call, Vec<String>) {
        let mut members = Vec::from_iter(self.cases.members());
        members.sort_by_key(|it| it.0);
        let has = |name: &str| version.signature.parameters.iter().any(|it| it.name == name);
        // An input that only gives others their sizes is no argument.
        let is_size = |at: usize| self.cases.members().any(|it| it.1.input.depends().contains(&at));
        members.retain(|(at, it)| has(&it.name) || !is_size(*at));
        let named = |name: &str| members.iter().find(|it| it.1.name == name).map(|it| case[it.0].clone());
        let arguments = Vec::from_iter(version.signature.parameters.iter().map(|it| named(&it.name)));
        match version.signature.call(0, &arguments).filter(|it| it.values().count() == members.len()) {
            Some(call) => (
                call,
                version
                    .signature
                    .parameters
                    .iter()
                    .map(|it| it.name.clone())
                    .filter(|it| named(it).is_some())
                    .collect(),
            ),
            None => (
                Call { args: members.iter().map(|it| case[it.0].clone()).collect(), ..Call::default() },
                members.iter().map(|it| it.1.name.clone()).collect(),
            ),
        }
    }

    /// The plainest first. `maker` evaluates a suite's relations.
    pub fn trials(
        &self,
        case: &Case,
        seed: u64,
        versions: &[Version; 2],
        maker: &mut Session,
    ) -> Result<Vec<Trial>, Halt> {
        match &self.making {
            Making::Calls(calls, lead, other, binding) => {
                let own = calls.unpack(&case[0]);
                let trial = || {
                    let moved = binding.apply(&own, other)?;
                    let mut both = [calls.signature.call(0, &own)?, other.call(0, &moved)?];
                    let (signature, given) = if *lead == OLD { (&calls.signature, &own) } else { (other, &moved) };
                    both.rotate_left(*lead);
                    let names =
                        signature.parameters.iter().zip(given).filter(|it| it.1.is_some()).map(|it| it.0.name.clone());
                    Some(Trial { calls: both, names: names.collect(), seed })
                };
                Ok(Vec::from_iter(trial()))
            }
            Making::Arguments => {
                let [(old, names), (new, _)] = versions.each_ref().map(|it| self.with_inputs(case, it));
                Ok(vec![Trial { calls: [old, new], names, seed }])
            }
            Making::Relations(suite, relations, callee) => {
                let rulings = batch::judge(suite, maker, &[Part { case: case.clone(), relations: relations.clone() }])?;
                let is_plain = |call: &Call| {
                    !call.repeated
                        && call.operation.is_none()
                        && !call.values().any(|it| it.has_array(&|it| it.layout != Layout::Plain))
                };
                let made = rulings
                    .iter()
                    .flat_map(|it| &it.exchanges)
                    .filter(|it| it.call.callee == *callee && is_plain(&it.call));
                let mut calls = morphcheck::space::distinct(made.map(|it| Call {
                    copy: 0,
                    inspected: false,
                    ..Call::clone(&it.call)
                }));
                calls.sort_by_key(|call| {
                    (!call.values().all(|it| case.contains(it)), call.values().map(Value::weight).sum::<usize>())
                });
                let trial = |call: Call| {
                    let names = describe::arguments(Some(maker.subjects()), &call)
                        .into_iter()
                        .map(|it| it.name.replace("argument", "x").replace(' ', ""));
                    Trial { names: names.collect(), calls: [call.clone(), call], seed }
                };
                Ok(calls.into_iter().map(trial).collect())
            }
        }
    }
}
