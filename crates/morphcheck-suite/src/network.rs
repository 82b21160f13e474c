//! A suite with a `[network]`, whose relations are oracles over one exploration.

use std::sync::Arc;

use morphcheck_formula::{Callee, Entry, Formula, Problem, Scope, Setting, SharedSearch, Vocabulary};
use morphcheck_network::{Network, Oracle, Rating};
use morphcheck_subject::Subject;

use crate::keys;
use crate::relation::{Only, Relation, chosen, parse_only};

/// The catalog's parameters are idle too.
const IDLE_KEYS: [&str; 7] = ["use", "inputs", "cases", "repeats", "false-alarm", "tolerance", "simulator"];

/// `only` are the names that a flag chooses. The count is of the relations before that choice.
pub(crate) fn parse(
    root: &Setting,
    callees: &[Callee],
    subjects: &[Subject],
    vocabulary: Vocabulary,
    only: Only,
    memory: Option<u64>,
) -> Result<(Arc<Rating>, Vec<Relation>, usize), Problem> {
    let is_idle = |key: &str| IDLE_KEYS.contains(&key) || keys::SUITE.iter().all(|it| it.name != key);
    if let Some(idle) = root.entries()?.iter().find(|it| is_idle(&it.key)) {
        let problem = Problem::new(format!("`{}` has no meaning in a suite with a [network]", idle.key));
        return Err(problem.at(&idle.key_span).help("its table sets the bounds, and everything within them is tried"));
    }
    let table = root.require("network")?;
    let network = Network::parse(table, callees, subjects, vocabulary)?;
    let oracle = |entry: &'_ Entry| {
        let own = &entry.value;
        let kind = if own.entries().is_ok() { own.kind("oracle", keys::ORACLES)? } else { "" };
        Oracle::parse(&entry.key, kind, own, &network, vocabulary)
    };
    let entries = root.optional("relations", Setting::entries)?.unwrap_or_default();
    let mut all = entries.iter().map(|entry| Ok((entry, oracle(entry)?))).collect::<Result<Vec<_>, Problem>>()?;
    chosen(parse_only(root)?, &mut all, |it| &it.0.key)?;
    let count = all.len();
    chosen(only, &mut all, |it| &it.0.key)?;
    if all.is_empty() {
        let help = "add a [relations] table, with an invariant such as \"sum(c.holds for c in client) <= 1\"";
        return Err(table.problem("a network needs a relation").help(help));
    }
    let ((entries, oracles), nodes): ((Vec<_>, _), _) = (all.into_iter().unzip(), network.callees());
    let rating = Arc::new(Rating::new(network, oracles, memory));
    let scope = Scope { vocabulary, inputs: &[], callees, bindings: &[] };
    let relation = |(at, entry): (usize, &Entry)| {
        let formula = Formula::of_search(SharedSearch(rating.clone()), at, nodes.clone(), &entry.value.span, scope)?;
        Relation::new(&entry.key, rating.oracles[at].text.clone(), formula).with_keys(&entry.value)
    };
    let relations = entries.into_iter().enumerate().map(relation).collect::<Result<_, Problem>>()?;
    Ok((rating, relations, count))
}
