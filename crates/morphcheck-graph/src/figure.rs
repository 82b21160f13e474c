//! A graph as a failure shows it, with what differs from its counterpart marked.

use morphcheck::words::{brief, counted};
use morphcheck_formula::figure::{Figure, Link, Scene, Vertex};
use morphcheck_formula::formula::agree;
use morphcheck_value::Value;

use crate::graph::{Edge, Graph};

const MOST_NODES: usize = 24;
const MOST_EDGES: usize = 80;
const EDGES_IN_A_LINE: usize = 6;

fn short(value: &Value) -> String {
    match value.plain() {
        Value::Float(number) if number.to_string().len() > 7 => brief(*number),
        Value::Text(text) => text.to_string(),
        other => format!("{other:#}"),
    }
}

/// A lone weight needs no name.
fn label(attributes: &Value) -> String {
    let Value::Record(record) = attributes else { return String::new() };
    let field = |(name, own): &(Value, Value)| match name.as_text() {
        Some(crate::graph::WEIGHT) if record.fields.len() == 1 => short(own),
        _ => format!("{}={}", short(name), short(own)),
    };
    Vec::from_iter(record.fields.iter().map(field)).join(", ")
}

fn differ(one: &Value, other: Option<&Value>) -> bool {
    other.is_none_or(|other| {
        agree([one, other], &Default::default(), &Default::default(), |_| Ok::<_, ()>(None)) != Ok(true)
    })
}

fn is_new(graph: &Graph, edge: &Edge, other: Option<&Graph>) -> bool {
    let key = graph.key(edge);
    other.is_some_and(|other| {
        differ(&edge.attributes, other.edges.iter().find(|it| other.key(it) == key).map(|it| &it.attributes))
    })
}

/// Nodes and edges stand in the order in which they are added. A star marks an edge that the other side lacks.
pub fn written(value: &Value, other: Option<&Value>) -> Option<String> {
    let (graph, other) = (Graph::adopt(value)?, other.and_then(Graph::adopt));
    let edge = |edge: &Edge| {
        let ([from, to], label) = (edge.ends.map(|end| short(&graph.nodes[end].name)), label(&edge.attributes));
        let label = if label.is_empty() { label } else { format!(" ({label})") };
        let mark = if is_new(&graph, edge, other.as_ref()) { "*" } else { "" };
        format!("{from} {} {to}{label}{mark}", if graph.form.directed { "->" } else { "--" })
    };
    let node = |at: usize| match (short(&graph.nodes[at].name), label(&graph.nodes[at].attributes)) {
        (name, label) if label.is_empty() => name,
        (name, label) => format!("{name} ({label})"),
    };
    let more = |count: usize, most: usize, noun| {
        (count > most).then(|| format!("and {}", counted((count - most) as u64, noun)))
    };
    let nodes =
        (0..graph.nodes.len().min(MOST_NODES)).map(node).chain(more(graph.nodes.len(), MOST_NODES, "further node"));
    let edges = Vec::from_iter(graph.edges.iter().take(MOST_EDGES).map(edge).chain(more(
        graph.edges.len(),
        MOST_EDGES,
        "further edge",
    )));
    let edges = Vec::from_iter(edges.chunks(EDGES_IN_A_LINE).map(|it| it.join(", "))).join(",\n      ");
    let or_none = |list: String| if list.is_empty() { "none".into() } else { list };
    Some(format!("nodes {}\nedges {}", or_none(Vec::from_iter(nodes).join(", ")), or_none(edges)))
}

fn drawing(
    title: &str,
    graph: &Graph,
    other: Option<&Graph>,
    note: impl Fn(usize) -> (String, bool),
) -> Option<Figure> {
    let vertex = |at: usize| {
        let (label, marked) = note(at);
        Vertex { name: short(&graph.nodes[at].name), label, marked }
    };
    let link = |it: &Edge| Link { ends: it.ends, label: label(&it.attributes), marked: is_new(graph, it, other) };
    (graph.nodes.len() <= MOST_NODES && graph.edges.len() <= MOST_EDGES).then(|| Figure::Graph {
        title: title.into(),
        directed: graph.form.directed,
        nodes: (0..graph.nodes.len()).map(vertex).collect(),
        edges: graph.edges.iter().map(link).collect(),
    })
}

/// What a result has for a node, if it is a map from nodes to single values, or has one for each in order.
fn at_node(result: &Value, graph: &Graph, node: usize) -> Option<Value> {
    let own = match result.plain() {
        Value::Record(record) => record.get(&graph.nodes[node].name).cloned(),
        Value::Array(array) if array.shape() == [graph.nodes.len()] => Some(array.item(node)),
        _ => None,
    };
    own.filter(|it| it.parts().next().is_none())
}

pub fn figures(scene: &Scene) -> Vec<Figure> {
    let adopted = |(name, value): &'_ (String, Value)| Some((name.clone(), Graph::adopt(value)?));
    let is_side = |name: &String| scene.sides.iter().any(|it| it.0 == *name);
    let inputs = Vec::from_iter(scene.inputs.iter().filter(|it| !is_side(&it.0)).filter_map(adopted));
    let (sides, mut figures) = (Vec::from_iter(scene.sides.iter().filter_map(adopted)), Vec::new());
    let own_note = |graph: &Graph, node: usize| (label(&graph.nodes[node].attributes), false);
    for (name, graph) in &inputs {
        let note =
            |node: usize| match &Vec::from_iter(scene.sides.iter().filter_map(|it| at_node(&it.1, graph, node)))[..] {
                [left, right] if differ(left, Some(right)) => (format!("{} ≠ {}", short(left), short(right)), true),
                [left, _] => (short(left), false),
                _ => own_note(graph, node),
            };
        figures.extend(drawing(name, graph, None, note));
    }
    if let Some((name, graph)) = scene.follow_up.and_then(adopted) {
        // Under other names, every edge would be new.
        let model = inputs.first().map(|it| &it.1).filter(|_| graph.form.origins.is_empty());
        let model =
            model.filter(|it| graph.edges.iter().any(|edge| !is_new(&graph, edge, Some(it))) || it.edges.is_empty());
        figures.extend(drawing(&name, &graph, model, |node| own_note(&graph, node)));
    }
    for (at, (name, graph)) in sides.iter().enumerate() {
        let other = sides.get(1 - at.min(1)).map(|it| &it.1);
        let is_new = |node: usize| other.is_some_and(|it| it.position(&graph.nodes[node].name).is_none());
        figures.extend(drawing(name, graph, other, |node| (own_note(graph, node).0, is_new(node))));
    }
    figures
}
