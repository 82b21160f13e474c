//! From the mutants' verdicts to the scores and the papers' tables.

use std::collections::{BTreeMap, BTreeSet};

use morphcheck_formula::Problem;
use morphcheck_mutant::matrix::{Matrix, MutantStatus};
use morphcheck_report::mutation::{
    Gain, InputPower, Mutant, Mutation, OperatorYield, Rate, RelationPower, Side, Tables,
};

use morphcheck_suite::Suite;
use morphcheck_suite::catalog::{Catalog, Stated};

pub fn scores(mutants: &[Mutant]) -> Mutation {
    let count = |test: &dyn Fn(MutantStatus) -> bool| mutants.iter().filter(|mutant| test(mutant.status)).count();
    let (detected, scored) = (count(&MutantStatus::is_detected), count(&MutantStatus::is_scored));
    Mutation {
        counts: MutantStatus::ALL.into_iter().map(|status| (status, count(&|other| other == status))).collect(),
        score: Rate::new(detected, scored),
        without_indistinct: Rate::new(detected, count(&MutantStatus::may_differ)),
        by_violation: Some(Rate::new(count(&|status| status == MutantStatus::Killed), scored)),
        required: None,
        searched: None,
        tables: None,
    }
}

/// The positions in `relations` of a list with commas. A family stands for those of its members that are there.
pub fn named_set(list: &str, suite: &Suite, relations: &[usize]) -> Result<Vec<usize>, Problem> {
    let names = Vec::from_iter(relations.iter().map(|&it| suite.relations[it].name.as_str()));
    let mut set = BTreeSet::new();
    // A bound relation's own name may hold a comma.
    for wanted in if names.contains(&list) { vec![list] } else { list.split(',').map(str::trim).collect() } {
        let members = Catalog::of(suite.vocabulary)?.expand(wanted, &Stated::new());
        let members = members.ok().filter(|_| !names.contains(&wanted)).unwrap_or_default();
        let is_meant = |&at: &usize| {
            let entry = suite.relations[relations[at]].entry.unwrap_or(names[at]);
            names[at] == wanted || members.iter().any(|it| it.name == entry)
        };
        let found: Vec<_> = (0..names.len()).filter(is_meant).collect();
        if found.is_empty() {
            return Err(Problem::unknown("relation to compare", wanted, names.iter().copied()));
        }
        set.extend(found);
    }
    Ok(set.into_iter().collect())
}

/// `compared` are two named sets of positions in `names`, and `inputs` the names of the cases, if each was tried.
pub fn tables(
    mutants: &[Mutant],
    names: &[&str],
    compared: &[(String, Vec<usize>)],
    inputs: Option<Vec<String>>,
) -> Tables {
    let those =
        |test: &dyn Fn(&Mutant) -> bool| BTreeSet::from_iter((0..mutants.len()).filter(|&at| test(&mutants[at])));
    let counted = those(&|mutant| mutant.status.may_differ());
    let (rate, all) = (|count| Rate::new(count, counted.len()), 0..names.len());
    let column = |name: &&str| those(&|mutant| mutant.killed_by.iter().chain(&mutant.crashed_by).any(|it| it == name));
    let matrix = Matrix(names.iter().map(column).collect());
    let named = |relations: &[usize]| relations.iter().map(|&at| names[at].to_owned()).collect();

    let relation = |at: usize| RelationPower {
        name: names[at].into(),
        detected: rate(matrix.0[at].len()),
        violated: those(&|mutant| mutant.killed_by.iter().any(|it| it == names[at])).len(),
        alone: matrix.missed(&[at], &Vec::from_iter(all.clone().filter(|&other| other != at))).len(),
        beyond: all.clone().map(|other| matrix.0[at].difference(&matrix.0[other]).count()).collect(),
        subsumes: named(&matrix.subsumed_by(at)),
    };
    let operator = |name: &String| {
        let own = those(&|mutant| mutant.status.may_differ() && mutant.change.operator == *name);
        OperatorYield {
            name: name.clone(),
            share: rate(own.len()),
            detected: Rate::new(own.iter().filter(|&&at| mutants[at].status.is_detected()).count(), own.len()),
            by_relation: matrix.0.iter().map(|detected| detected.intersection(&own).count()).collect(),
        }
    };
    let side = |(name, own): &(String, Vec<usize>), (_, other): &(String, Vec<usize>)| Side {
        name: name.clone(),
        relations: named(own),
        detected: rate(matrix.detected_by(own).len()),
        only: matrix.missed(own, other),
    };
    let mut revealed: BTreeMap<&str, Matrix> = BTreeMap::new();
    for (at, (relation, cases)) in
        mutants.iter().enumerate().flat_map(|(at, it)| it.inputs.iter().flatten().map(move |own| (at, own)))
    {
        for input in cases.violated.iter().chain(&cases.crashed) {
            let own = revealed.entry(input).or_insert_with(|| Matrix(vec![BTreeSet::new(); names.len()]));
            names.iter().position(|name| name == relation).into_iter().for_each(|column| _ = own.0[column].insert(at));
        }
    }
    let input = |name: String| InputPower {
        detected: rate(revealed.get(&*name).map_or(0, |own| own.detected_by(&Vec::from_iter(all.clone())).len())),
        by_relation: all.clone().map(|at| revealed.get(&*name).map_or(0, |own| own.0[at].len())).collect(),
        name,
    };
    let operators = BTreeSet::from_iter(counted.iter().map(|&at| &mutants[at].change.operator));
    let (smallest, is_smallest) = matrix.smallest_set();
    Tables {
        relations: all.clone().map(relation).collect(),
        operators: operators.into_iter().map(operator).collect(),
        smallest_set: smallest.into_iter().map(|(at, adds)| Gain { name: names[at].into(), adds }).collect(),
        is_smallest,
        comparison: compared.as_array().map(|[first, second]| [side(first, second), side(second, first)]),
        inputs: inputs.map(|inputs| inputs.into_iter().map(input).collect()),
    }
}
