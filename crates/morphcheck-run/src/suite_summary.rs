//! What a report needs to know of its suite. A shard carries it, so that `merge` needs no suite.

use morphcheck::results::FailureKind;
use morphcheck::runner::FEWEST_CASES;
use morphcheck_formula::Callee;
use morphcheck_suite::{Group, Relation, Suite, repeats};
use serde::{Deserialize, Serialize};

use crate::scope::Cover;
use crate::store::files::shown;
use crate::store::saved;

#[derive(Clone, Serialize, Deserialize)]
pub struct SuiteSummary {
    pub name: String,
    pub seed: u64,
    pub is_whole: bool,
    pub expect: Option<FailureKind>,
    pub callees: Vec<Callee>,
    pub relations: Vec<RelationSummary>,
    pub groups: Vec<GroupSummary>,
    /// Those that hold whatever the run finds.
    pub notes: Vec<String>,
    /// Where its failures are saved.
    pub folder: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RelationSummary {
    pub name: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    pub expect: Option<FailureKind>,
    pub group: usize,
    pub inputs: Vec<usize>,
    pub callees: Vec<usize>,
    pub watches_memory: bool,
    #[serde(rename = "is_dear")]
    pub is_slow: bool,
    /// It lets some of its runs fail.
    pub is_statistical: bool,
    /// It is the catalog's, where a family may be stronger.
    pub has_family: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub may_fail: Option<Allowance>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_fraction: bool,
}

/// A claim about a rate.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Allowance {
    pub share: f64,
    /// The most chance that a sample gives the wrong verdict. None where every case is to run.
    pub false_alarm: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GroupSummary {
    pub inputs: Vec<String>,
    pub count: u64,
    pub promised: u64,
    pub grows: bool,
    /// As far as the run came.
    pub cover: Option<Cover>,
}

impl SuiteSummary {
    pub fn of(suite: &Suite) -> Self {
        let relation = |(index, it): (usize, &Relation)| RelationSummary {
            name: it.name.clone(),
            text: it.text.clone(),
            when: it.when.clone(),
            expect: it.expect,
            group: it.group,
            inputs: it.formula.inputs.clone(),
            callees: it.formula.callees.clone(),
            watches_memory: it.formula.watches_memory,
            is_slow: suite.is_slow(index),
            is_statistical: it.formula.repeats.is_some_and(|it| it.needed > 1) || it.may_fail.is_some(),
            has_family: it.entry.is_some(),
            may_fail: it.may_fail.map(|share| Allowance {
                share,
                false_alarm: (!suite.group_of(index).plan.exhaustive).then_some(suite.false_alarm),
            }),
            has_fraction: it.has_fraction,
        };
        let group = |it: &Group| GroupSummary {
            inputs: it.cases.members().map(|(_, input)| input.name.clone()).collect(),
            count: it.plan.count,
            promised: it.plan.promised.max(FEWEST_CASES.min(it.plan.count)),
            grows: it.grows(),
            cover: None,
        };
        let simulator =
            suite.options.simulator.filter(|it| it.is_slow && suite.relations.iter().any(|own| own.formula.is_driven));
        let flown = simulator.map(|it| {
            format!("flown in {0}, where failures are not shrunk; to replay one there, add --simulator {0}", it.name)
        });
        let callees = suite.callees.iter();
        Self {
            name: suite.file.name.clone(),
            seed: suite.seed(),
            is_whole: suite.is_whole,
            expect: suite.expect,
            callees: callees.cloned().collect(),
            relations: suite.relations.iter().enumerate().map(relation).collect(),
            groups: suite.groups.iter().map(group).collect(),
            notes: repeats::notes(suite).into_iter().chain(flown).collect(),
            folder: shown(&saved::folder(&suite.file)),
        }
    }

    /// Whether every number in it stands for something. A stored one may have been edited.
    pub fn is_sound(&self) -> bool {
        let are_known = |callees: &[usize]| callees.iter().all(|&at| at < self.callees.len());
        self.relations.iter().all(|it| it.group < self.groups.len() && are_known(&it.callees))
    }
}
