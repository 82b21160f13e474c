//! A suite with a `[network]`, whose relations are oracles over one exploration.

pub mod check;
mod failure;

use std::sync::Arc;

use morphcheck_formula::call::Callee;
use morphcheck_formula::formula::{Formula, Scope};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::search::SharedSearch;
use morphcheck_formula::setting::{Entry, Setting};
use morphcheck_network::{Network, Oracle, Rating};
use morphcheck_subject::Subject;

use crate::noise::Noise;
use crate::relations::{Relation, chosen, parse_expect};
use crate::{VOCABULARY, keys};

const IDLE_KEYS: [&str; 10] =
    ["use", "inputs", "cases", "repeats", "false-alarm", "tolerance", "simulator", "radius", "border", "gain"];

/// `only` are the names that a flag chooses. The count is of the relations before that choice.
pub(crate) fn parse(
    root: &Setting,
    callees: &[Callee],
    subjects: &[Subject],
    only: &[String],
    memory: Option<u64>,
) -> Result<(Arc<Rating>, Vec<Relation>, usize), Problem> {
    if let Some(idle) = root.entries()?.iter().find(|it| IDLE_KEYS.contains(&it.key.as_str())) {
        let problem = Problem::new(format!("`{}` has no meaning in a suite with a [network]", idle.key));
        return Err(problem.at(&idle.key_span).help("its table sets the bounds, and everything within them is tried"));
    }
    let table = root.require("network")?;
    let network = Network::parse(table, callees, subjects)?;
    let oracle = |entry: &'_ Entry| {
        let own = &entry.value;
        let kind = if own.entries().is_ok() { own.kind("oracle", keys::ORACLES)? } else { "" };
        Oracle::parse(kind, own.get(kind).unwrap_or(own), own, &network, VOCABULARY)
    };
    let entries = root.optional("relations", Setting::entries)?.unwrap_or_default();
    let mut all = entries.iter().map(|entry| Ok((entry, oracle(entry)?))).collect::<Result<Vec<_>, Problem>>()?;
    if let Some(names) = root.optional("only", Setting::one_or_more)? {
        let names = names.iter().map(|it| Ok((it.text()?, Some(&it.span)))).collect::<Result<Vec<_>, Problem>>()?;
        chosen(&names, &mut all, |it| &it.0.key)?;
    }
    let count = all.len();
    if !only.is_empty() {
        chosen(&Vec::from_iter(only.iter().map(|it| (it.as_str(), None))), &mut all, |it| &it.0.key)?;
    }
    if !(1..=Oracle::MOST).contains(&all.len()) {
        let help = "add a [relations] table, with an invariant such as \"sum(c.holds for c in client) <= 1\"";
        return Err(table.problem(format!("a network needs from 1 to {} relations", Oracle::MOST)).help(help));
    }
    let ((entries, oracles), nodes): ((Vec<_>, _), _) = (all.into_iter().unzip(), network.callees());
    let rating = Arc::new(Rating::new(network, oracles, memory));
    let scope = Scope { vocabulary: VOCABULARY, inputs: &[], callees, bindings: &[] };
    let relation = |(at, entry): (usize, &Entry)| {
        Ok(Relation {
            name: entry.key.clone(),
            text: rating.oracles[at].text.clone(),
            formula: Formula::of_search(SharedSearch(rating.clone()), at, nodes.clone(), &entry.value.span, scope)?,
            expect: parse_expect(&entry.value)?,
            is_from_catalog: false,
            noise: Noise::parse(&entry.value, false)?,
        })
    };
    let relations = entries.into_iter().enumerate().map(relation).collect::<Result<_, Problem>>()?;
    Ok((rating, relations, count))
}
