//! Reductions of a graph: fewer nodes and edges, and then simpler weights.

use std::rc::Rc;

use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck_formula::Floats;
use morphcheck_formula::inputs::reduce::{simpler, stretches, with_part};
use morphcheck_value::Value;

use crate::graph::{Edge, Graph};

const FEW_EDGES: usize = 60;
const MOST_SIMPLER: usize = 12;

/// The nodes that are left take the first names.
fn without_nodes(graph: &Graph, is_gone: impl Fn(usize) -> bool) -> Graph {
    graph.take(&Vec::from_iter((0..graph.nodes.len()).filter(|&node| !is_gone(node)))).renamed(graph.names())
}

/// With the edge's two ends made one, which shortens a path or a cycle that a removal would break.
fn contracted(graph: &Graph, edge: usize) -> Option<Graph> {
    let [kept, gone] = Some(graph.edges[edge].ends).filter(|it| it[0] != it[1])?;
    let mut joined = Graph { edges: Vec::new(), ..graph.clone() };
    for own in &graph.edges {
        let ends = own.ends.map(|end| if end == gone { kept } else { end });
        if (ends[0] != ends[1] || own.is_loop()) && !joined.has_edge(ends) {
            joined.edges.push(Edge { ends, ..own.clone() });
        }
    }
    Some(without_nodes(&joined, |node| node == gone))
}

/// `choices` is told an attribute's position and its value, and lists what that may become. Equal values change
/// together, and never to one that another edge has, so that shrinking neither breaks a tie nor makes one.
pub fn reductions<'a>(
    value: &Value,
    stage: Stage,
    choices: impl Fn(usize, &Value) -> Vec<Value> + 'a,
) -> Edits<'a, Value> {
    let Some(graph) = Graph::adopt(value).map(Rc::new) else { return no_edits() };
    let few = if graph.edges.len() <= FEW_EDGES { graph.edges.len() } else { 0 };
    if stage == Stage::Size {
        let (first, second) = (graph.clone(), graph.clone());
        let nodes = edits(stretches(graph.nodes.len()), move |gone| {
            Some(without_nodes(&first, |it| gone.contains(&it)).into())
        });
        let edges = edits(stretches(graph.edges.len()), move |gone| {
            let mut fewer = Graph::clone(&second);
            fewer.edges.drain(gone);
            Some(fewer.into())
        });
        return Box::new(
            nodes.chain(edges).chain(edits(0..few, move |edge| contracted(&graph, edge).map(Value::from))),
        );
    }
    let places = Vec::from_iter(
        (0..few).flat_map(|edge| (0..graph.edges[edge].attributes.parts().count()).map(move |at| (edge, at))),
    );
    Box::new(places.into_iter().flat_map(move |(edge, at)| {
        let all =
            Vec::from_iter(graph.edges.iter().map(|it| it.attributes.parts().nth(at).cloned().unwrap_or_default()));
        let mut new = if all[..edge].contains(&all[edge]) { Vec::new() } else { choices(at, &all[edge]) };
        new.retain(|it| !all.contains(it));
        let graph = graph.clone();
        edits(new.into_iter().take(MOST_SIMPLER), move |new| {
            let mut changed = Graph::clone(&graph);
            for (own, _) in changed.edges.iter_mut().zip(&all).filter(|(_, old)| **old == all[edge]) {
                own.attributes = with_part(&own.attributes, at, new.clone())?;
            }
            Some(changed.into())
        })
    }))
}

/// A weight that is positive stays so.
pub fn undeclared(value: &Value, stage: Stage) -> Edits<'_, Value> {
    reductions(value, stage, |_, weight| match weight {
        Value::Float(number) if *number > 0.0 => simpler(&Floats { low: number.min(1.0), high: f64::MAX }, weight),
        _ => Vec::new(),
    })
}
