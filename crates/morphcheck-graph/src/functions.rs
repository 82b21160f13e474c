//! What formulas do to graphs.

use morphcheck_formula::Problem;
use morphcheck_formula::functions::{Function as F, permutation};
use morphcheck_formula::stop::{Outcome, error, skip};
use morphcheck_value::{Operator, Value};

use crate::graph::{Edge, Graph, no_attributes};
use crate::results;
use crate::shapes::pairs;

const VIEWS: [&str; 4] = ["sparse", "dense", "csc", "coo"];
/// New names are unlike any count, so that a node is told from a number in a result.
const FIRST_NAME: usize = 70_001;
const NAME_STEP: usize = 13;

pub const METHODS: &[F] = &[
    F::method("len", |a| Ok(Graph::of(&a[0])?.nodes.len().into())),
    F::method("reverse", |a| {
        let mut graph = Graph::of(&a[0])?;
        graph.edges.iter_mut().for_each(|it| it.ends.reverse());
        Ok(graph.into())
    })
    .of_objects(),
    F::method("shuffle", |a| {
        let graph = Graph::of(&a[0])?;
        let order = permutation(graph.nodes.len(), a[1].count()?);
        let mut shuffled = graph.take(&order);
        shuffled.form.origins = order;
        Ok(shuffled.into())
    })
    .of_objects(),
    F::method("relabel", |a| Ok(with_names(Graph::of(&a[0])?, |_, at| (FIRST_NAME + NAME_STEP * at).into())))
        .of_objects(),
    F::method("view", |a| {
        let (mut graph, name) = (Graph::of(&a[0])?, a[1].str()?);
        graph.form.view =
            VIEWS.into_iter().find(|it| *it == name).ok_or_else(|| Problem::unknown("view", name, VIEWS))?.into();
        Ok(graph.into())
    })
    .of_objects(),
];

pub const FUNCTIONS: &[F] = &[
    F::new("renumber(g)", "a graph whose nodes have changed names among themselves", |a| {
        Ok(with_names(Graph::of(&a[0])?, |names, at| names[at].clone()))
    })
    .of_objects(),
    F::new("shuffle_edges(g, seed=0)", "a graph whose edges are added in another order", |a| {
        let mut graph = Graph::of(&a[0])?;
        graph.edges =
            permutation(graph.edges.len(), a[1].count()?).into_iter().map(|at| graph.edges[at].clone()).collect();
        Ok(graph.into())
    })
    .of_objects(),
    F::new("scale_weights(g, factor)", "a graph with each number on its edges multiplied", |a| {
        let mut graph = Graph::of(&a[0])?;
        let scaled = |own: &Value| {
            if matches!(own, Value::Int(_) | Value::Float(_)) {
                Operator::Multiply.apply(own, &a[1])
            } else {
                Ok(own.clone())
            }
        };
        for edge in &mut graph.edges {
            edge.attributes = edge.attributes.map_parts(scaled)?;
        }
        Ok(graph.into())
    })
    .of_objects(),
    F::new("subgraph(g, nodes)", "those nodes of a graph, with the edges among them", |a| {
        let graph = Graph::of(&a[0])?;
        let nodes = a[1].items()?.iter().map(|it| node(&graph, it)).collect::<Outcome<Vec<_>>>()?;
        Ok(graph.take(&morphcheck::space::distinct(nodes)).into())
    })
    .of_objects(),
    F::new("disjoint_union(g, h)", "two graphs side by side; all nodes are numbered anew if any have one name", union)
        .of_objects(),
    F::new(
        "add_edge(g, u=None, v=None, weight=None)",
        "a graph with one more edge, like its last; by default one that joins two components, if it can",
        add_edge,
    )
    .of_objects(),
    F::new("non_edges(g)", "the pairs of distinct nodes that no edge joins", |a| {
        let graph = Graph::of(&a[0])?;
        Ok(Value::list(
            absent(&graph).into_iter().map(|ends| Value::tuple(ends.map(|end| graph.nodes[end].name.clone()))),
        ))
    })
    .of_objects(),
    F::new("is_connected(g)", "whether a graph has one component, whatever the directions", |a| {
        Ok(Value::Bool(Graph::of(&a[0])?.is_connected()))
    })
    .of_objects(),
    F::new(
        "aligned(y, h, like, g)",
        "the result for h in the terms of g, of which h is a rearrangement; lists take the order of g's result, like",
        |a| Ok(results::aligned(&a[0], &Graph::of(&a[1])?, &a[2], &Graph::of(&a[3])?)),
    )
    .of_objects(),
    F::new("names_a_node(y, h)", "whether a result has a node of h, other than as a key", |a| {
        Ok(Value::Bool(results::names_a_node(&a[0], &Graph::of(&a[1])?)))
    })
    .of_objects(),
    F::new("times(y, factor)", "a result with each float in it multiplied", |a| {
        Ok(results::times(&a[0], a[1].float()?))
    })
    .of_objects(),
    F::new(
        "power_of(ys, factors)",
        "the power of the factors that results are proportional to, from -2 to 2; or None",
        |a| Ok(results::power(&a[0].items()?, &a[1].array()?.floats()).map_or(Value::None, Value::Int)),
    )
    .of_objects(),
    F::new(
        "united(a, b)",
        "the sum of two numbers; or two maps, sets, lists or graphs together",
        |a| match Graph::adopt(&a[0]) {
            Some(_) => union(a),
            None => results::united(&a[0].bare(), &a[1].bare()),
        },
    )
    .of_objects(),
];

fn node(graph: &Graph, name: &Value) -> Outcome<usize> {
    graph.position(name).map_or_else(|| error(format!("the graph has no node {name:#}")), Ok)
}

/// `name` is told the old names and a position, which each node gets another of.
fn with_names(graph: Graph, name: fn(&[Value], usize) -> Value) -> Value {
    let (names, count) = (graph.names(), graph.nodes.len());
    let mut renamed = graph.renamed(permutation(count, 1).into_iter().map(|at| name(&names, at)));
    renamed.form.origins = Vec::from_iter(0..count);
    renamed.into()
}

fn absent(graph: &Graph) -> Vec<[usize; 2]> {
    pairs(graph.nodes.len(), graph.form.directed, false).into_iter().filter(|&it| !graph.has_edge(it)).collect()
}

fn union(a: &[Value]) -> Outcome<Value> {
    let (mut whole, other) = (Graph::of(&a[0])?, Graph::of(&a[1])?);
    if whole.form.directed != other.form.directed {
        return error("only one of the two graphs is directed");
    }
    let (count, do_clash) = (whole.nodes.len(), other.nodes.iter().any(|it| whole.position(&it.name).is_some()));
    whole.edges.extend(other.edges.into_iter().map(|it| Edge { ends: it.ends.map(|end| count + end), ..it }));
    whole.nodes.extend(other.nodes);
    whole.form.origins.clear();
    Ok(if do_clash { whole.renamed((0..).map(Value::Int)) } else { whole }.into())
}

fn add_edge(a: &[Value]) -> Outcome<Value> {
    let mut graph = Graph::of(&a[0])?;
    let ends = if a[1].is_none() && a[2].is_none() {
        let (absent, components) = (absent(&graph), graph.components());
        let joining = absent.iter().find(|it| components[it[0]] != components[it[1]]);
        let Some(&ends) = joining.or(absent.get(graph.edges.len() % absent.len().max(1))) else {
            return skip("the graph was complete");
        };
        ends
    } else {
        [node(&graph, &a[1])?, node(&graph, &a[2])?]
    };
    let attributes = match a[3].is_none() {
        true => graph.edges.last().map_or_else(no_attributes, |it| it.attributes.clone()),
        false => Value::record([(crate::graph::WEIGHT, a[3].clone())]),
    };
    let is_directed = graph.form.directed;
    graph.edges.retain(|it| it.ends != ends && (is_directed || it.ends != [ends[1], ends[0]]));
    graph.edges.push(Edge { ends, attributes });
    Ok(graph.into())
}

pub fn attribute(value: &Value, name: &str) -> Outcome<Value> {
    let graph = Graph::of(value)?;
    Ok(match name {
        "nodes" => Value::list(graph.names()),
        "edges" => Value::list(graph.edges.iter().map(|it| graph.key(it))),
        "weights" => Value::list(graph.edges.iter().map(|it| it.weight().cloned().unwrap_or(Value::Int(1)))),
        "directed" => Value::Bool(graph.form.directed),
        "weighted" => Value::Bool(graph.edges.iter().any(|it| it.attributes.parts().any(|it| it.as_float().is_some()))),
        "origins" => Value::list(graph.form.origins.iter().map(|&it| it.into())),
        _ => {
            return Err(Problem::unknown(
                "attribute",
                name,
                ["nodes", "edges", "weights", "directed", "weighted", "origins"],
            )
            .into());
        }
    })
}
