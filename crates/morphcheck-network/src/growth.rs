//! Why a network's states may have no end.

use std::collections::BTreeSet;

use morphcheck::words::listed;
use morphcheck_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::state::State;
use crate::table::canonical_bytes;
use crate::words::named;
use crate::world::World;

/// So many equal messages on their way are a pile, and a field with so many values is a counter.
const PILE: usize = 4;
const MANY_VALUES: usize = 20;
const MOST_EXAMINED: usize = 10_000;

/// The fields that have had many values in these records, each with its count.
fn counters<'a>(records: impl Iterator<Item = &'a Value>) -> impl Iterator<Item = (&'a str, usize)> {
    let mut values: FxHashMap<&str, FxHashSet<Vec<u8>>> = FxHashMap::default();
    for record in records.take(MOST_EXAMINED) {
        let fields = if let Value::Record(record) = record { &record.fields[..] } else { &[] };
        for (key, value) in fields.iter().filter_map(|(key, value)| Some((key.as_text()?, value))) {
            values.entry(key).or_default().insert(canonical_bytes(&[], value, false));
        }
    }
    values.into_iter().map(|(key, own)| (key, own.len())).filter(|it| it.1 >= MANY_VALUES)
}

/// `latest` are some of the last states that the search has met.
pub fn advice(world: &World, latest: impl Iterator<Item = State>) -> Option<String> {
    let largest_pile = |state: State| {
        let piles = state.flights.chunk_by(|a, b| a.envelope == b.envelope);
        piles.map(|it| (it.len(), it[0].envelope)).max()
    };
    if let Some((_, message)) = latest.filter_map(largest_pile).max().filter(|it| it.0 >= PILE)
        && world.network.capacity.is_none()
    {
        let remedy = match world.network.delay {
            _ if world.network.keeps_messages() => "`duplicates` a number, or no `when`",
            None => "the network a `delay` or a `capacity`",
            Some(_) => "the network a `capacity`",
        };
        return Some(format!("{} is sent faster than it has to arrive; give {remedy}", named(world, message)));
    }
    let in_states = counters(world.nodes.locals.iter().map(|it| &it.value));
    let in_messages = counters(world.nodes.envelopes.iter().filter_map(|it| it.value.field("body")));
    let mut fields = Vec::from_iter(in_states.chain(in_messages));
    let most = fields.iter().map(|it| it.1).max()?;
    fields.retain(|it| 4 * it.1 >= most);
    let names = listed(BTreeSet::from_iter(fields.iter().map(|it| format!("`{}`", it.0))), "and");
    Some(format!("the states differ most in {names}; if that grows without end, cap it or let it wrap round"))
}
