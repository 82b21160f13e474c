//! What a function of a graph returns: a number, a map from nodes, an array by node, or a graph.

use morphcheck_formula::Tolerance;
use morphcheck_formula::formula::agree;
use morphcheck_formula::stop::Outcome;
use morphcheck_plain::alignment::{by_parts, closest, gathered, inverse};
use morphcheck_value::{Array, Operator, Value};

use crate::graph::Graph;

/// A `defaultdict` or a view of a graph's nodes is no more than its items here.
fn bare(value: &Value) -> Value {
    match value {
        _ if let Some(graph) = Graph::adopt(value) => graph.into(),
        Value::Object(object) if !object.plain.is_none() => bare(&object.plain),
        _ => value.bare().map_parts(|part| Ok(bare(part))).unwrap_or_default(),
    }
}

/// Without `everywhere`, only keys and the members of sets and graphs are taken for nodes.
fn renamed(value: &Value, names: &[(Value, Value)], everywhere: bool) -> Value {
    let name = |own: &Value| names.iter().find(|it| it.0 == *own).map(|it| it.1.clone());
    match value {
        _ if let Some(graph) = Graph::adopt(value) => {
            let new = Vec::from_iter(graph.nodes.iter().map(|it| renamed(&it.name, names, true)));
            graph.renamed(new).into()
        }
        _ if let Some(name) = name(value).filter(|_| everywhere) => name,
        Value::Record(record) => {
            let field = |(key, own): &(Value, Value)| (renamed(key, names, true), renamed(own, names, everywhere));
            Value::Record(record.with_fields(record.fields.iter().map(field).collect()).into())
        }
        _ => {
            let everywhere = everywhere || matches!(value, Value::Set(_));
            value.map_parts(|part| Ok(renamed(part, names, everywhere))).unwrap_or_default()
        }
    }
}

fn sorted(value: &Value) -> Value {
    let Some(items) = value.as_sequence() else { return value.clone() };
    let mut items = Vec::from_iter(items.iter().map(sorted));
    items.sort_by(Value::order);
    Value::list(items)
}

/// A list's items in the order of another's. Floats that go by their places are left there.
fn in_order_of(value: &Value, like: &Value) -> Option<Value> {
    let (items, others) = value.as_sequence().zip(like.as_sequence()).filter(|(a, b)| a.len() == b.len())?;
    if items.iter().any(|it| matches!(it, Value::Float(_))) {
        return None;
    }
    let ranked = |items: &[Value]| {
        let (keys, mut order) = (Vec::from_iter(items.iter().map(sorted)), Vec::from_iter(0..items.len()));
        order.sort_by(|&a, &b| keys[a].order(&keys[b]));
        order
    };
    let mut placed = others.to_vec();
    for (own, other) in ranked(items).into_iter().zip(ranked(others)) {
        // An undirected edge or a cycle may be written from either end.
        if sorted(&items[own]) != sorted(&others[other]) {
            placed[other] = items[own].clone();
        }
    }
    Some(Value::list(placed))
}

/// An undirected edge as a key, written as the other map has it.
fn with_keys_of(value: &Value, like: &Value) -> Value {
    let (Value::Record(own), Value::Record(other)) = (value, like) else { return value.clone() };
    let field = |(key, part): &(Value, Value)| match key.as_sequence().map(|it| Value::tuple(it.iter().rev().cloned()))
    {
        Some(turned) if other.get(key).is_none() && other.get(&turned).is_some() => (turned, part.clone()),
        _ => (key.clone(), part.clone()),
    };
    Value::Record(own.with_fields(own.fields.iter().map(field).collect()).into())
}

pub fn aligned(result: &Value, rearranged: &Graph, like: &Value, graph: &Graph) -> Value {
    let count = graph.nodes.len();
    let is_known = rearranged.form.origins.len() == count && rearranged.form.origins.iter().all(|&it| it < count);
    let origins = if is_known { rearranged.form.origins.clone() } else { Vec::from_iter(0..count) };
    let names =
        Vec::from_iter(rearranged.names().into_iter().zip(origins.iter().map(|&at| graph.nodes[at].name.clone())));
    // An array may go by the order of the nodes, or by their numbers.
    let number = |at: usize| names.iter().find(|it| it.1 == Value::from(at))?.0.count().ok().filter(|&it| it < count);
    let orders = [Some(inverse(&origins)), (0..count).map(number).collect()];
    let readings = |own: &Value, other: &Value| {
        let moved = orders.iter().flatten().flat_map(|order| gathered(own, count, order));
        moved.chain(in_order_of(own, other)).collect()
    };
    let (own, like) = (bare(result), bare(like));
    let reading = |everywhere| {
        let own = renamed(&own, &names, everywhere);
        by_parts(&if graph.form.directed { own } else { with_keys_of(&own, &like) }, &like, &readings)
    };
    closest([reading(false), reading(true), own.clone()], &like)
}

pub fn names_a_node(result: &Value, graph: &Graph) -> bool {
    let own = bare(result);
    graph.position(&own).is_some() || own.as_built().is_some() || own.parts().any(|part| names_a_node(part, graph))
}

pub fn times(result: &Value, factor: f64) -> Value {
    match bare(result) {
        Value::Float(number) => Value::Float(number * factor),
        Value::Array(array) if array.dtype().is_float() => {
            let scaled = Vec::from_iter(array.floats().into_iter().map(|it| it * factor));
            Array::from_floats(array.dtype(), array.shape().into(), &scaled).map_or(Value::None, Value::from)
        }
        own if let Some(mut graph) = Graph::adopt(&own) => {
            graph.edges.iter_mut().for_each(|it| it.attributes = times(&it.attributes, factor));
            graph.into()
        }
        own => own.map_parts(|part| Ok(times(part, factor))).unwrap_or_default(),
    }
}

pub fn power(results: &[Value], factors: &[f64]) -> Option<i128> {
    let tolerance = Tolerance { abs: Some(0.0), rel: 1e-9, ..Tolerance::default() };
    let fits = |&power: &i32| {
        let unscaled = Vec::from_iter(results.iter().zip(factors).map(|(it, factor)| times(it, factor.powi(-power))));
        let are_alike =
            |pair: &[Value]| agree([&pair[0], &pair[1]], &Default::default(), &tolerance, |_| Ok::<_, ()>(None));
        unscaled.windows(2).all(|pair| are_alike(pair) == Ok(true))
    };
    [0, 1, -1, 2, -2].into_iter().find(fits).map(i128::from)
}

pub fn united(one: &Value, other: &Value) -> Outcome<Value> {
    Ok(match (bare(one), bare(other)) {
        (Value::Record(one), Value::Record(other)) => Value::dict([&one.fields[..], &other.fields].concat()),
        (Value::Set(one), Value::Set(other)) => Value::set([one, other].concat()),
        (Value::List(one), Value::List(other)) => Value::list([one, other].concat()),
        (Value::Array(one), Value::Array(other)) if one.shape().len() == 1 => {
            Array::concatenate(&[one, other], 0)?.into()
        }
        (one, other) if one.as_float().and(other.as_float()).is_some() => Operator::Add.apply(&one, &other)?,
        (one, _) => return one.expected("numbers, maps, sets, lists or graphs"),
    })
}
