//! Says how a state breaks an oracle, with the nodes by their names.

use morphcheck::words::listed;
use morphcheck_formula::{Comparison, Evidence, Halt};
use morphcheck_value::Value;

use crate::oracle::Claim;
use crate::search::Way;
use crate::state::State;
use crate::watch::Watch;
use crate::words::waiting;
use crate::world::World;

/// `x.seen` as `n3.seen`. It leaves alone a field of that name, and text in quotes.
fn renamed(formula: &str, variable: &str, node: &str) -> String {
    let (mut text, mut quote) = (String::new(), None);
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    for piece in formula.split_inclusive(|letter| !is_in_name(letter)) {
        let name = piece.trim_end_matches(|letter| !is_in_name(letter));
        let is_variable = name == variable && quote.is_none() && !text.ends_with('.');
        text += if is_variable { node } else { name };
        text += &piece[name.len()..];
        if let Some(mark) = piece.chars().last().filter(|it| "'\"".contains(*it)) {
            quote = if quote == Some(mark) { None } else { quote.or(Some(mark)) };
        }
    }
    text
}

/// Where the sides are a few plain values, a sentence says more than a count of those that differ.
fn sentence(evidence: &Evidence) -> Option<String> {
    let [(left, first), (right, second)] = match &evidence.sides[..] {
        [(text, Value::Bool(truth))] => return Some(format!("{text} is {truth}")),
        sides => sides.first_chunk()?,
    };
    let is_plain = |value: &Value| value.as_array().is_none() && !value.has_nan();
    let is_order = first.as_int().and(second.as_int()).is_some();
    let is_set = matches!(first, Value::Set(_));
    let verb = match evidence.comparison? {
        Comparison::In => "is not in",
        Comparison::NotIn => "is in",
        _ if !(is_plain(first) && is_plain(second)) => return None,
        Comparison::Equal | Comparison::Same if second.is_written_as(right) => "is not",
        Comparison::Equal | Comparison::Same => "differs from",
        Comparison::NotEqual => "equals",
        Comparison::Subset => "is not a subset of",
        Comparison::AtMost if is_set => "is not a subset of",
        Comparison::AtLeast if is_set => "is not a superset of",
        Comparison::Less if is_order => "is not less than",
        Comparison::AtMost if is_order => "is more than",
        Comparison::Greater if is_order => "is not more than",
        Comparison::AtLeast if is_order => "is less than",
        _ => return None,
    };
    Some(format!("{left} {verb} {right}"))
}

/// A variable that holds a node's state gives way to the node's name.
fn with_names(mut evidence: Evidence, nodes: &[(&str, &Value)]) -> Evidence {
    let mut places = Vec::new();
    for (variable, value) in std::mem::take(&mut evidence.variables) {
        // A number that equals a node's state may be any number.
        let holders = nodes.iter().filter(|it| *it.1 == value && value.as_int().is_none());
        let texts = Vec::from_iter(evidence.sides.iter_mut().map(|it| &mut it.0).chain(&mut evidence.last_of));
        let is_free = texts.iter().any(|it| renamed(it, &variable, "") != **it)
            && !texts.iter().any(|it| it.contains(&format!(" for {variable} ")));
        match Vec::from_iter(holders.map(|it| it.0))[..] {
            [] if texts.iter().any(|it| **it == variable) => {}
            [] => evidence.variables.push((variable, value)),
            [node] if is_free => {
                texts.into_iter().for_each(|text| *text = renamed(text, &variable, node));
            }
            ref holders => places.push(format!("{variable} is {}", listed(holders, "or"))),
        }
    }
    evidence.summary = sentence(&evidence).unwrap_or(evidence.summary);
    // The last turn says no more than any other.
    if let Some(whole) = evidence.last_of.take() {
        let summary = format!("{whole} is {}", whole.starts_with("all"));
        evidence = Evidence { summary, variables: evidence.variables, ..Evidence::default() };
    }
    if !places.is_empty() {
        evidence.summary += &format!(", where {}", places.join(" and "));
    }
    evidence
}

impl Watch {
    /// `state` is where the way ends.
    pub fn evidence(&self, world: &World, state: &State, oracle: usize, way: &Way) -> Result<Evidence, Halt> {
        let said = |summary: String| Evidence { summary, ..Evidence::default() };
        Ok(match &world.oracles[oracle].claim {
            Claim::Watched(monitor) if monitor.needs_answer => {
                let open = world.automata[oracle].waiting(state.words[world.monitor_word(oracle)]);
                let requests = open.filter(|&it| way.request.is_none_or(|own| own == it));
                let waiters = Vec::from_iter(requests.map(|it| waiting(world, oracle, it)));
                said(format!("no answer has come: {}", waiters.join("; ")))
            }
            Claim::Watched(_) => said("the last step completes the pattern".into()),
            _ => {
                let named = |&node: &usize| (&*world.nodes.names[node], &world.nodes.locals[state.words[node]].value);
                let nodes = Vec::from_iter(self.nodes_of(oracle).iter().map(named));
                with_names(self.violation(world, state, oracle)?.unwrap_or_default(), &nodes)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_variable_is_renamed() {
        assert_eq!(
            renamed("max(x.x, xs[x['x']], \"it's x\") + x", "x", "n1"),
            "max(n1.x, xs[n1['x']], \"it's x\") + n1"
        );
    }
}
