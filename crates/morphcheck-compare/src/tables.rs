//! The keys of a dict's entries that have changed. The line that reads the dict runs whatever the key, so reaching it
//! says little.

use std::ops::Range;

use morphcheck_mutant::definitions::{Kind, Role, Token};
use morphcheck_value::Value;

use crate::changes::{Changes, literal, texts};
use crate::sources::Item;

/// A key's text comes after the tokens for the pair, the string and its quote.
const KEY_TOKENS: usize = 4;

/// The tokens of each `key: value`, at any depth.
fn entries(tokens: &[Token]) -> Vec<Range<usize>> {
    let (mut open, mut found) = (Vec::<Option<usize>>::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate().filter(|it| it.1.role == Role::Other) {
        let ended = match token.text.as_str() {
            "{" => {
                open.push(None);
                None
            }
            "pair" => open.last_mut().and_then(|it| it.replace(at)),
            "}" => open.pop().flatten(),
            _ => None,
        };
        found.extend(ended.map(|start| start..at));
    }
    found
}

/// Of the entries in one definition that the other version lacks, or that name something which has changed.
pub fn changed_keys(changes: &Changes, side: usize, item: &Item) -> Vec<Value> {
    let own = entries(&item.tokens);
    let Some(other) = changes.counterpart(side, item).filter(|_| !own.is_empty()) else { return Vec::new() };
    let others = Vec::from_iter(entries(&other.tokens).into_iter().map(|it| texts(&other.tokens[it])));
    let has_changed = |it: &Item| match it.kind {
        Kind::Function => changes.reaches_a_change(side, it),
        _ => changes.is_changed_constant(side, it),
    };
    let names_a_change = |at: usize| {
        item.tokens[at].role == Role::Name && changes.scopes[side].resolve(item, at).iter().any(has_changed)
    };
    let is_changed = |entry: &Range<usize>| {
        !others.contains(&texts(&item.tokens[entry.clone()])) || entry.clone().any(names_a_change)
    };
    let key = |entry: Range<usize>| {
        item.tokens[entry].iter().take(KEY_TOKENS).take_while(|it| it.text != ":").find_map(literal)
    };
    own.into_iter().filter(is_changed).filter_map(key).collect()
}
