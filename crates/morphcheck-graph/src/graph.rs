//! A graph, and the built object that holds one.

use morphcheck_formula::stop::Outcome;
use morphcheck_value::{Object, Value};
use serde::{Deserialize, Serialize};

/// networkx's own graphs are of the kind "graph".
pub const KIND: &str = "network";
pub const WEIGHT: &str = "weight";
const NODES: &str = "its nodes";
const EDGES: &str = "its edges";

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: Value,
    /// A dict, as an edge's are.
    pub attributes: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// Positions among the nodes.
    pub ends: [usize; 2],
    pub attributes: Value,
}

impl Edge {
    pub fn weight(&self) -> Option<&Value> {
        self.attributes.field(WEIGHT)
    }

    pub fn is_loop(&self) -> bool {
        self.ends[0] == self.ends[1]
    }
}

/// `graphs.py` reads this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Form {
    pub directed: bool,
    /// Where an example has shown it.
    pub library: String,
    pub view: String,
    /// If it is another graph with its nodes renamed or reordered: the position of each in that.
    pub origins: Vec<usize>,
}

/// Nodes and edges stand in the order in which they are added. A matrix has its rows in that order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub form: Form,
}

pub fn no_attributes() -> Value {
    Value::dict(Vec::new())
}

impl From<Graph> for Value {
    fn from(graph: Graph) -> Self {
        let edges = Self::dict(graph.edges.iter().map(|it| (graph.key(it), it.attributes.clone())).collect());
        let nodes = Self::dict(graph.nodes.into_iter().map(|it| (it.name, it.attributes)).collect());
        let form = serde_json::to_string(&graph.form).expect("a form is plain data");
        let labels = Self::record([("directed", Self::Bool(graph.form.directed))]);
        Object {
            class: "graph".into(),
            ..Object::built(KIND, form, labels, Self::record([(NODES, nodes), (EDGES, edges)]))
        }
        .into()
    }
}

fn fields(value: &Value) -> Option<&[(Value, Value)]> {
    if let Value::Record(record) = value { Some(&record.fields) } else { None }
}

impl Graph {
    /// That of a built object, or of networkx.
    pub fn adopt(value: &Value) -> Option<Self> {
        let object = value.as_object()?;
        let is_simple = object.kind == "graph" && object.labels.field("multigraph") == Some(&Value::Bool(false));
        let form = match is_simple {
            true => Form {
                directed: object.labels.field("directed")?.flag().ok()?,
                library: "networkx".into(),
                ..Form::default()
            },
            false => serde_json::from_str(&value.as_built().filter(|it| it.kind == KIND)?.form).ok()?,
        };
        let node = |(name, attributes): &(Value, Value)| Node { name: name.bare(), attributes: attributes.bare() };
        let mut graph =
            Self { nodes: fields(object.content.field(NODES)?)?.iter().map(node).collect(), edges: Vec::new(), form };
        for (key, own) in fields(object.content.field(EDGES)?)? {
            let ends: Vec<_> = match is_simple {
                true => fields(own)?.iter().map(|(other, attributes)| (key, other, attributes)).collect(),
                false => vec![(key.parts().next()?, key.parts().nth(1)?, own)],
            };
            for (from, to, attributes) in ends {
                let ends = [graph.position(from)?, graph.position(to)?];
                // networkx lists an undirected edge at both its ends.
                if !is_simple || graph.form.directed || ends[0] <= ends[1] {
                    graph.edges.push(Edge { ends, attributes: attributes.bare() });
                }
            }
        }
        Some(graph)
    }

    pub fn of(value: &Value) -> Outcome<Self> {
        Self::adopt(value).map_or_else(|| value.expected("a graph"), Ok)
    }

    pub fn position(&self, name: &Value) -> Option<usize> {
        self.nodes.iter().position(|it| it.name.order(name).is_eq())
    }

    pub fn names(&self) -> Vec<Value> {
        self.nodes.iter().map(|it| it.name.clone()).collect()
    }

    /// The names of its ends; in order, unless it has a direction.
    pub fn key(&self, edge: &Edge) -> Value {
        let mut names = edge.ends.map(|end| self.nodes[end].name.clone());
        if !self.form.directed {
            names.sort_by(Value::order);
        }
        Value::tuple(names)
    }

    pub fn has_edge(&self, [from, to]: [usize; 2]) -> bool {
        self.edges.iter().any(|it| it.ends == [from, to] || (!self.form.directed && it.ends == [to, from]))
    }

    /// Those nodes in that order, with the edges among them.
    pub fn take(&self, nodes: &[usize]) -> Self {
        let moved = |end: usize| nodes.iter().position(|&it| it == end);
        let edge = |edge: &Edge| Some(Edge { ends: [moved(edge.ends[0])?, moved(edge.ends[1])?], ..edge.clone() });
        Self {
            nodes: nodes.iter().map(|&at| self.nodes[at].clone()).collect(),
            edges: self.edges.iter().filter_map(edge).collect(),
            form: Form { origins: Vec::new(), ..self.form.clone() },
        }
    }

    pub fn renamed(mut self, names: impl IntoIterator<Item = Value>) -> Self {
        self.nodes.iter_mut().zip(names).for_each(|(node, name)| node.name = name);
        self
    }

    /// For each node, the first of its component, whatever the directions.
    pub fn components(&self) -> Vec<usize> {
        let mut firsts = Vec::from_iter(0..self.nodes.len());
        for Edge { ends, .. } in &self.edges {
            let [one, other] = ends.map(|end| firsts[end]);
            firsts.iter_mut().filter(|it| **it == one.max(other)).for_each(|it| *it = one.min(other));
        }
        firsts
    }

    pub fn is_connected(&self) -> bool {
        !self.nodes.is_empty() && self.components().iter().all(|&first| first == 0)
    }

    pub fn has_loop(&self) -> bool {
        self.edges.iter().any(Edge::is_loop)
    }
}
