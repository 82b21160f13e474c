//! The `graph` input.

use std::ops::Range;

use morphcheck::condition::Measure;
use morphcheck::random::Rng;
use morphcheck::shrink::{Edits, Stage};
use morphcheck::space::{locate, take_digit};
use morphcheck_formula::discovery::Contents;
use morphcheck_formula::features::size;
use morphcheck_formula::inputs::reduce::simpler;
use morphcheck_formula::{Context, Draw, Input, Key, Length, Made, Outline, Problem, Setting, Sizes, Takes};
use morphcheck_value::Value;

use crate::edits::reductions;
use crate::graph::{Edge, Form, Graph, Node, WEIGHT};
use crate::shapes::{self, Pairs, pairs};

const USUAL_NODES: Length = Length::Between(1, 8);
const MOST_NODES: usize = 2000;
/// How often each content comes among samples.
const MIX: [&str; 8] = ["ordinary", "ordinary", "ordinary", "apart", "apart", "loops", "ties", "anything"];
/// The shapes of one size come in turn among the samples, if there are at most so many.
const MOST_IN_TURN: u128 = 64;
const MOST_DRAWS: usize = 8;

pub const KEYS: &[Key] = &[
    Key::new("nodes", Length::TAKES, "How many: a number, a range, or another input's name. Default: 1 to 8"),
    Key::new("directed", Takes::Flag, "Whether an edge has a direction. Default: false"),
    Key::new("weights", Takes::Input, "The input that each edge's `weight` is from. Default: none"),
    Key::new("loops", Takes::Flag, "With false, no edge joins a node to itself"),
    Key::new("acyclic", Takes::Flag, "It is directed, and each edge goes to a higher node"),
];

/// Each with its name.
pub type Attributes = Vec<(Value, Box<dyn Input>)>;

pub struct Graphs {
    pub nodes: Length,
    /// Those of the first nodes. The rest go by their numbers.
    pub names: Vec<Value>,
    pub of_nodes: Attributes,
    pub of_edges: Attributes,
    pub has_loops: bool,
    pub is_acyclic: bool,
    pub form: Form,
}

/// Distinct, as far as the input has that many, unless they are to have few `levels`.
fn draws(input: &dyn Input, count: usize, levels: usize, draw: &mut Draw) -> Result<Vec<Value>, Problem> {
    let mut values = Vec::<Value>::new();
    while values.len() < count {
        let mut value =
            if values.len() < levels { input.sample(draw)? } else { values[draw.rng.usize(..levels)].clone() };
        for _ in 0..if values.len() < levels.min(100) { MOST_DRAWS } else { 0 } {
            if values.contains(&value) {
                value = input.sample(draw)?;
            }
        }
        values.push(value);
    }
    Ok(values)
}

fn attributes(declared: &Attributes, count: usize, levels: usize, draw: &mut Draw) -> Result<Vec<Value>, Problem> {
    let columns =
        declared.iter().map(|(_, input)| draws(&**input, count, levels, draw)).collect::<Result<Vec<_>, _>>()?;
    let own = |at: usize| {
        Value::dict(declared.iter().zip(&columns).map(|(it, all)| (it.0.clone(), all[at].clone())).collect())
    };
    Ok((0..count).map(own).collect())
}

impl Graphs {
    pub fn parse(table: &Setting, context: &Context) -> Result<Self, Problem> {
        let flag = |key| table.optional(key, Setting::flag);
        let nodes = table.within(KEYS)?.optional("nodes", |it| Length::parse(it, context))?.unwrap_or(USUAL_NODES);
        let weights = table.optional("weights", |it| {
            let input = context.parse_part(it)?;
            let is_number = input.depends().is_empty() && input.sample(&mut Draw::probe(0, &[]))?.as_float().is_some();
            if is_number { Ok((Value::text(WEIGHT), input)) } else { Err(it.expected("an input of numbers")) }
        })?;
        let is_acyclic = flag("acyclic")?.unwrap_or(false);
        if is_acyclic && (flag("directed")? == Some(false) || flag("loops")? == Some(true)) {
            return Err(table.problem("an `acyclic` graph is directed, and has no loops"));
        }
        if nodes.most() > MOST_NODES {
            return Err(table.problem("a graph may have at most 2,000 nodes"));
        }
        Ok(Self {
            nodes,
            names: Vec::new(),
            of_nodes: Vec::new(),
            of_edges: Vec::from_iter(weights),
            has_loops: flag("loops")?.unwrap_or(!is_acyclic),
            is_acyclic,
            form: Form { directed: flag("directed")?.unwrap_or(is_acyclic), ..Form::default() },
        })
    }

    fn name(&self, node: usize) -> Value {
        self.names.get(node).cloned().unwrap_or(node.into())
    }

    fn pairs(&self, nodes: usize) -> Pairs {
        pairs(nodes, self.form.directed && !self.is_acyclic, self.has_loops)
    }

    fn graph(&self, of_nodes: Vec<Value>, pairs: Pairs, of_edges: Vec<Value>) -> Value {
        let node = |(at, attributes)| Node { name: self.name(at), attributes };
        let edges = pairs.into_iter().zip(of_edges).map(|(ends, attributes)| Edge { ends, attributes }).collect();
        Graph { nodes: of_nodes.into_iter().enumerate().map(node).collect(), edges, form: self.form.clone() }.into()
    }

    fn filled(&self, count: usize, pairs: Pairs, has_ties: bool, draw: &mut Draw) -> Made {
        let draw = &mut Draw { rng: draw.rng.fork(), index: None, scale: 1.0, ..*draw };
        let levels = if has_ties { draw.rng.usize(1..=2) } else { usize::MAX };
        let of_edges = attributes(&self.of_edges, pairs.len(), levels, draw)?;
        Ok(self.graph(attributes(&self.of_nodes, count, levels, draw)?, pairs, of_edges))
    }

    fn generate(&self, content: &str, count: usize, draw: &mut Draw) -> Made {
        let rng = &mut draw.rng;
        let [is_apart, has_loops, has_ties] =
            ["apart", "loops", "ties"].map(|it| content == it || (content == "anything" && rng.bool()));
        let mut pairs = shapes::random(count, self.form.directed && !self.is_acyclic, is_apart, rng);
        if has_loops && self.has_loops && count > 0 {
            let sure = rng.usize(..count);
            pairs.extend((0..count).filter(|&node| node == sure || rng.u8(..5) == 0).map(|node| [node; 2]));
            pairs.sort_unstable();
        }
        self.filled(count, pairs, has_ties, draw)
    }

    /// The shape with this number among those on few nodes, if there is one.
    fn in_turn(&self, number: u64, sizes: Sizes) -> Option<(usize, Pairs)> {
        let shapes = |count: usize| pairs(count, self.form.directed && !self.is_acyclic, false);
        let counts =
            self.nodes.range(sizes).take_while(|&it| it < 8).map(|count| (count, 1_u128 << shapes(count).len()));
        let (count, mut bits) = locate(number.into(), counts.take_while(|it| it.1 <= MOST_IN_TURN))?;
        Some((count, shapes(count).into_iter().filter(|_| take_digit(&mut bits, 2) == 1).collect()))
    }

    /// What each pair of nodes may be: no edge, or one with any of the weights.
    fn radix(&self) -> Option<u128> {
        let weights = self.of_edges.first().map_or(Some(1), |it| it.1.size(&[]));
        weights.filter(|_| self.of_nodes.is_empty() && self.of_edges.len() < 2)?.checked_add(1)
    }

    fn count_on(&self, nodes: usize) -> Option<u128> {
        self.radix().filter(|_| nodes < 20)?.checked_pow(self.pairs(nodes).len() as u32)
    }
}

pub fn outline(value: &Value) -> Option<Outline> {
    let graph = Graph::adopt(value)?;
    let weights = Vec::from_iter(graph.edges.iter().filter_map(|it| it.weight().cloned()));
    let is_alone = |node: usize| graph.edges.iter().all(|it| !it.ends.contains(&node));
    let flags = [
        ("a loop", graph.has_loop()),
        ("several components", !graph.nodes.is_empty() && !graph.is_connected()),
        ("an isolated node", (0..graph.nodes.len()).any(is_alone)),
        ("equal weights", Value::set(weights.clone()).parts().count() < weights.len()),
        ("a zero weight", weights.iter().any(|it| it.as_float() == Some(0.0))),
        ("a negative weight", weights.iter().any(|it| it.as_float() < Some(0.0))),
    ];
    let derived = flags.into_iter().filter(|it| it.1).map(|it| (it.0, Measure::Present)).collect();
    let measures = vec![("nodes", size(graph.nodes.len())), ("edges", size(graph.edges.len()))];
    Some(Outline { noun: "a graph", measures, derived })
}

impl Input for Graphs {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.within(usize::MAX, sizes)
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        self.nodes.growth("nodes")
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        let (low, high) = self.nodes.range(sizes).into_inner();
        (low..=high.min(bound).max(low)).try_fold(0_u128, |total, count| total.checked_add(self.count_on(count)?))
    }

    fn most_items(&self) -> usize {
        self.nodes.most() * self.nodes.most().min(24)
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let counts = self.nodes.range(sizes).map(|count| (count, self.count_on(count).unwrap_or(u128::MAX)));
        let (count, mut index) = locate(index, counts).expect("the index is below the size");
        let (mut pairs, mut of_edges) = (Pairs::new(), Vec::new());
        for pair in self.pairs(count) {
            let Some(digit) = take_digit(&mut index, self.radix().unwrap_or(1)).checked_sub(1) else { continue };
            let weight = self.of_edges.iter().map(|(name, input)| Ok((name.clone(), input.nth(digit, &[])?)));
            of_edges.push(Value::dict(weight.collect::<Result<_, Problem>>()?));
            pairs.push(pair);
        }
        Ok(self.graph(vec![crate::graph::no_attributes(); count], pairs, of_edges))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        match draw.index.filter(|it| it % 2 == 0).and_then(|it| self.in_turn(it / 2, draw.sizes)) {
            Some((count, pairs)) => self.filled(count, pairs, false, draw),
            None => self.generate(MIX[draw.rng.usize(..MIX.len())], self.nodes.sample(draw), draw),
        }
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        let fit = |declared: &Attributes, own: &Value| {
            own.parts().count() == declared.len()
                && declared.iter().zip(own.parts()).all(|((_, input), it)| input.admits(it, &[]))
        };
        let is_allowed = |edge: &Edge| {
            (self.has_loops || !edge.is_loop())
                && !(self.is_acyclic && edge.ends[0] > edge.ends[1])
                && fit(&self.of_edges, &edge.attributes)
        };
        value.as_built().and(Graph::adopt(value)).is_some_and(|graph| {
            self.nodes.range(sizes).contains(&graph.nodes.len())
                && graph.form.directed == self.form.directed
                && graph.nodes.iter().enumerate().all(|(at, it)| it.name == self.name(at))
                && graph.edges.iter().all(is_allowed)
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        reductions(value, stage, |at, weight| self.of_edges.get(at).map_or_else(Vec::new, |it| simpler(&*it.1, weight)))
    }

    fn depends(&self) -> Vec<usize> {
        Vec::from_iter(self.nodes.sizer())
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let (graph, is_sized) = (Graph::adopt(value)?, self.nodes.sizer() == Some(sizer));
        let kept = Vec::from_iter((0..graph.nodes.len()).filter(|node| !is_sized || !gone.contains(node)));
        Some(graph.take(&kept).renamed(graph.names()).into())
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        outline(value)
    }
}

impl Contents for Graphs {
    fn make(&self, content: &str, mut rng: Rng) -> Value {
        let (low, high) = self.nodes.range(&[]).into_inner();
        let count = if content == "few nodes" { rng.usize(..3) } else { rng.usize(3..=high.max(3)) };
        let draw = &mut Draw { rng, is_probe: false, is_even: true, ..Draw::probe(0, &[]) };
        self.generate(content, count.clamp(low, high), draw).unwrap_or_default()
    }
}
