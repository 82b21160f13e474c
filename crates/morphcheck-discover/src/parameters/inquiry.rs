//! Puts claims to calls, through the loop, and keeps what came of each.

use std::collections::HashMap;
use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{
    Callee, Case, Fault, Formula, Halt, Input, Judgement, Problem, Ruling, Scope, Source, Values,
};
use morphcheck_run::batch;
use morphcheck_suite::Relation;
use morphcheck_value::Value;

use super::claims::{Claim, call_traits};
use super::gap::{Gap, Rounding};
use super::learning::Learnt;
use super::probe::{Answered, Part, Probed, is_blank, probe};
use super::space::{Draft, Space, UNSPECIFIED};
use super::spelling::{RANKS, REST, Spelling, variable};
use crate::runner::{Runner, is_accident};
use crate::signature::Arguments;

#[derive(Clone, Debug)]
pub enum Outcome {
    /// `is_blank` if the results show too little to confirm anything.
    Held {
        is_blank: bool,
    },
    /// In this part of the result.
    Broken(usize, Gap),
    Raised(Arc<Fault>),
    /// The formula means nothing for this function, or it refused a call.
    Unfit,
    Silent,
}

/// A claim, or another of its formulas, for one call.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub claim: usize,
    pub formula: Option<&'static str>,
    pub call: &'a Answered,
}

/// All that the text of a formula depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    claim: usize,
    formula: Option<&'static str>,
    written: Vec<(usize, bool)>,
    peers: Vec<usize>,
    part: Part,
}

pub struct Inquiry<'a> {
    pub runner: Runner<'a>,
    pub learnt: &'a Learnt,
    pub space: &'a Space,
    pub claims: Vec<Claim>,
    /// The valid drafts so far, and by claim what came of those that it was put to.
    pub drafts: Vec<Draft>,
    pub table: Vec<Vec<(usize, Outcome)>>,
    /// The claims whose failures there was no time to look into.
    pub open: Vec<usize>,
    /// The drafts that raised by accident, and may be suspects; and whether those are being looked into.
    pub accidents: Vec<Draft>,
    pub counts_accidents: bool,
    /// Some result differed from the plainest call's, and had more in it than zeros and NaN.
    pub shows_something: bool,
    /// The suite's relation, unless the formula can't be written for this function.
    compiled: HashMap<Key, Option<usize>>,
    is_for: HashMap<(&'static str, Vec<&'static str>), bool>,
}

impl Outcome {
    pub fn holds(&self) -> bool {
        matches!(self, Self::Held { .. })
    }

    pub fn confirms(&self) -> bool {
        matches!(self, Self::Held { is_blank: false })
    }

    pub fn fails(&self) -> bool {
        matches!(self, Self::Broken(..) | Self::Raised(_))
    }

    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Raised(fault) if fault.signal.is_some())
    }

    /// Of the outcomes for the parts of one result, the highest speaks for all.
    fn rank(&self) -> u8 {
        match self {
            Self::Broken(..) | Self::Raised(_) => 4,
            Self::Held { is_blank } => 3 - u8::from(*is_blank),
            Self::Silent => 1,
            Self::Unfit => 0,
        }
    }
}

fn outcome(ruling: &Ruling, claim: &Claim, rounding: Rounding, part: usize) -> Outcome {
    let held = || Outcome::Held {
        is_blank: ruling
            .exchanges
            .iter()
            .filter_map(|it| it.reply.result())
            .all(|it| is_blank(it) || it.is_uniform() || rounding.hides(it)),
    };
    let asks_of_errors = matches!(&ruling.judgement, Judgement::Violated(it) if it.sides.len() < 2)
        || matches!(ruling.judgement, Judgement::Held(_));
    match (&ruling.judgement, ruling.exchanges.iter().find_map(|it| it.reply.fault())) {
        (_, Some(fault))
            if fault.kind == FailureKind::Sanitizer || (fault.kind == FailureKind::Crash && fault.signal.is_some()) =>
        {
            Outcome::Raised(Arc::new(fault.clone()))
        }
        (_, Some(fault))
            if (claim.is_baseline() || (claim.trial.raising && matches!(ruling.judgement, Judgement::Faulted(..))))
                && is_accident(fault) =>
        {
            Outcome::Raised(Arc::new(fault.clone()))
        }
        (_, Some(_)) if !asks_of_errors => Outcome::Unfit,
        (Judgement::Held(_), _) => held(),
        (Judgement::Violated(evidence), _) => match &evidence.sides[..] {
            [(_, left), (_, right)] if evidence.comparison == Some(morphcheck_formula::Comparison::Identical) => {
                rounding.between(left, right).map_or_else(held, |gap| Outcome::Broken(part, gap))
            }
            _ => Outcome::Broken(part, Gap::Other),
        },
        (Judgement::Error(_), _) => Outcome::Unfit,
        _ => Outcome::Silent,
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(mut runner: Runner<'a>, learnt: &'a Learnt, claims: Vec<Claim>) -> Self {
        let (space, callee) = (&learnt.space, runner.plan.entrances.arrays.unwrap_or(0));
        let names =
            (0..space.count()).map(|at| variable(space, at)).chain([REST, RANKS[0], RANKS[1]].map(String::from));
        let names = Vec::from_iter(names);
        // The cases are made here, so these inputs only name their values.
        let inputs = names.iter().map(|name| (name.as_str(), Box::new(Values(vec![Value::None])) as Box<dyn Input>));
        runner.suite = runner.plan.suite(callee, inputs.collect());
        let (table, (drafts, compiled, is_for)) = (vec![Vec::new(); claims.len()], Default::default());
        Self {
            runner,
            learnt,
            space,
            claims,
            drafts,
            table,
            open: Vec::new(),
            accidents: Vec::new(),
            counts_accidents: false,
            shows_something: false,
            compiled,
            is_for,
        }
    }

    pub fn compile(&self, holds: &str, when: Option<String>) -> Result<Formula, Problem> {
        let suite = &self.runner.suite;
        let inputs = Vec::from_iter(suite.inputs.iter().map(|it| it.name.as_str()));
        let (callees, bindings): (&[Callee], _) = (&suite.callees, [("f".into(), Source::borrowed("f", &(0..0)))]);
        let scope = Scope { vocabulary: suite.vocabulary, inputs: &inputs, callees, bindings: &bindings };
        let source = |text: &str| Source::from_catalog(text, &(0..0));
        Formula::compile(&source(holds), &Vec::from_iter(when.as_deref().map(source)), Default::default(), scope)
    }

    /// Our own measure of rounding takes the place of the formula's, so an equation is compiled as an exact one.
    fn relation(&self, key: &Key) -> Result<Relation, Problem> {
        let (claim, mut written, mut is_array) =
            (&self.claims[key.claim], vec![None; self.space.count()], vec![false; self.space.count()]);
        key.written.iter().for_each(|&(at, own)| (written[at], is_array[at]) = (Some(variable(self.space, at)), own));
        let spelling = Spelling {
            space: self.space,
            claim,
            written,
            has_rest: true,
            is_array,
            peers: &key.peers,
            part: &key.part,
        };
        let holds = spelling.formula(key.formula.unwrap_or(claim.holds))?;
        let exact = Tree::parse(&holds)?
            .sides()
            .filter(|_| !holds.contains(".raised"))
            .map(|[left, right]| format!("identical({left}, {right})"));
        let when = claim.trial.when.as_ref().or(claim.entry.when.as_ref()).filter(|_| key.formula.is_none());
        let when = when.map(|it| spelling.formula(it)).transpose()?;
        Ok(Relation::new(claim.name, String::new(), self.compile(exact.as_ref().unwrap_or(&holds), when)?))
    }

    /// A value for each input. `is_written` tells which arguments the formula names.
    pub fn case(&self, arguments: &Arguments, is_written: impl Fn(usize) -> bool) -> Case {
        let rest = arguments.iter().enumerate().filter(|(at, _)| !is_written(*at)).filter_map(|(at, value)| {
            Some((
                self.space.name(at),
                value.as_ref().map(|it| if self.space.as_lists[at] { it.to_lists() } else { it.clone() })?,
            ))
        });
        let of_data = || (0..arguments.len()).filter(|&at| self.space.takes_planes[at] || self.space.data == Some(at));
        let ranks = || of_data().filter_map(|at| arguments[at].as_ref()?.as_array()).map(|it| it.shape().len());
        let more = [Value::record(rest), ranks().max().unwrap_or(0).into(), ranks().min().unwrap_or(0).into()];
        arguments.iter().map(|it| it.clone().unwrap_or_default()).chain(more).collect()
    }

    fn is_for(&mut self, formula: &'static Option<String>, traits: Vec<&'static str>) -> Result<bool, Problem> {
        let Some(text) = formula else { return Ok(true) };
        let key = (text.as_str(), traits);
        if let Some(&known) = self.is_for.get(&key) {
            return Ok(known);
        }
        let is_for = self.space.catalog.is_for(formula, &key.1)?;
        self.is_for.insert(key, is_for);
        Ok(is_for)
    }

    /// For each part of the result, the relation to judge; and the case. None if the claim is not for this call.
    fn prepared(&mut self, question: Question, traits: &[&'static str]) -> Result<Option<batch::Part>, Problem> {
        let (claim, space, call) = (self.claims[question.claim].clone(), self.space, question.call);
        let is_undefined = |(_, it): &(Part, Value)| it.has_nan() && is_blank(it);
        let has_nan = call.arguments.iter().flatten().any(Value::has_nan)
            || (call.parts.iter().all(is_undefined) && claim.trial.raising);
        let is_fit = (claim.trial.nan || !has_nan) && !traits.contains(&UNSPECIFIED);
        let is_fit = if call.has_failed { claim.is_baseline() } else { is_fit };
        let Some(arguments) = claim.arguments(space, &call.arguments).filter(|_| is_fit) else { return Ok(None) };
        if !self.is_for(&claim.trial.r#for, claim.traits(space, call, &arguments, traits))? {
            return Ok(None);
        }
        let (peers, count) = (claim.peers(&arguments), space.signature.positional(|at| arguments[at].is_some()));
        let is_written =
            |at: usize| at < count.unwrap_or(0) || at == claim.x || Some(at) == claim.own || peers.contains(&at);
        let written = (0..space.count())
            .filter(|&at| is_written(at))
            .filter_map(|at| Some((at, arguments[at].as_ref()?.as_array().is_some())));
        let (written, mut relations) = (Vec::from_iter(written), Vec::new());
        let is_of_arguments = claim.is_of_arguments();
        for (part, _) in call.parts.iter().take(if is_of_arguments { 1 } else { usize::MAX }) {
            // Leaving its result in an argument is what such a function is for.
            if is_of_arguments && part.argument == Some(claim.x) {
                return Ok(None);
            }
            let Question { claim, formula, .. } = question;
            let key = Key { claim, formula, written: written.clone(), peers: peers.clone(), part: part.clone() };
            if !self.compiled.contains_key(&key) {
                let (relation, all) = (self.relation(&key).ok(), &mut self.runner.suite.relations);
                let index = relation.is_some().then_some(all.len());
                all.extend(relation);
                relations.extend(index);
                self.compiled.insert(key, index);
            } else {
                relations.extend(self.compiled[&key]);
            }
        }
        Ok((!relations.is_empty()).then(|| batch::Part { case: self.case(&arguments, is_written), relations }))
    }

    pub fn rounding(&self, claim: usize, arguments: &Arguments) -> Rounding {
        match &self.claims[claim] {
            claim if claim.is_of_arguments() => Rounding::NONE,
            claim => Rounding::of(arguments, claim.x, claim.trial),
        }
    }

    /// For each question that is for its call, and that there was time for, what `digest` makes of each part's ruling.
    /// Questions about one call stand together, and share their calls.
    pub fn rulings<T: Send>(
        &mut self,
        questions: &[Question],
        digest: impl Fn(usize, usize, &Ruling) -> T + Sync,
    ) -> Result<Vec<Option<Vec<T>>>, Halt> {
        let (mut sets, mut asked, mut at) = (Vec::new(), Vec::new(), 0);
        for alike in questions.chunk_by(|one, other| std::ptr::eq(one.call, other.call)) {
            let (traits, mut parts, mut own) =
                (call_traits(self.space, &alike[0].call.arguments), Vec::new(), Vec::new());
            for &question in alike {
                if let Some(part) = self.prepared(question, &traits)? {
                    own.extend((0..part.relations.len()).map(|part| (at, part)));
                    parts.push(part);
                }
                at += 1;
            }
            if !parts.is_empty() {
                sets.push(parts);
                asked.push(own);
            }
        }
        let read = |set: usize, position: usize, ruling: &Ruling| {
            digest(asked[set][position].0, asked[set][position].1, ruling)
        };
        let mut all = Vec::from_iter(questions.iter().map(|_| None));
        for (own, digests) in asked.iter().zip(self.runner.judge_sets(&sets, read)?) {
            for (&(at, _), digest) in own.iter().zip(digests) {
                digest.into_iter().for_each(|it| all[at].get_or_insert_with(Vec::new).push(it));
            }
        }
        Ok(all)
    }

    pub fn outcomes(&mut self, questions: &[Question]) -> Result<Vec<Option<Outcome>>, Halt> {
        let claims = self.claims.clone();
        let roundings = Vec::from_iter(questions.iter().map(|it| self.rounding(it.claim, &it.call.arguments)));
        let read =
            |at: usize, part, ruling: &Ruling| outcome(ruling, &claims[questions[at].claim], roundings[at], part);
        let highest = |all: Option<Vec<Outcome>>| all?.into_iter().rev().max_by_key(Outcome::rank);
        Ok(self.rulings(questions, read)?.into_iter().map(highest).collect())
    }

    pub fn outcome(&mut self, claim: usize, formula: Option<&'static str>, call: &Answered) -> Result<Outcome, Halt> {
        Ok(self.outcomes(&[Question { claim, formula, call }])?.remove(0).unwrap_or(Outcome::Silent))
    }

    /// What a claim makes of each of some drafts.
    pub fn judge(&mut self, claim: usize, drafts: &[Draft]) -> Result<Vec<Option<(Answered, Outcome)>>, Halt> {
        let is_baseline = self.claims[claim].is_baseline();
        let kept = |it: Probed| if is_baseline && self.counts_accidents { it.attempted() } else { it.answered() };
        let calls = Vec::from_iter(probe(&mut self.runner, self.space, drafts)?.into_iter().map(kept));
        let questions = Vec::from_iter(calls.iter().flatten().map(|call| Question { claim, formula: None, call }));
        let mut outcomes = self.outcomes(&questions)?.into_iter();
        Ok(calls.into_iter().map(|call| Some((call?, outcomes.next()?.unwrap_or(Outcome::Silent)))).collect())
    }
}
