//! For `discover`: a function of a graph, from an example, an annotation or its documentation.

use morphcheck::shrink::{Edits, Stage};
use morphcheck_formula::discovery::{Content, Reading, Sketch, Slot};
use morphcheck_formula::{Draw, Floats, Input, Ints, Length, Made, Sizes, Values};
use morphcheck_value::{Array, Value};

use crate::generated::{Attributes, Graphs};
use crate::graph::{Edge, Form, Graph, Node, WEIGHT, no_attributes};

const MOST_NODES: usize = 8;
const GRAPH_NAMES: [&str; 2] = ["G", "graph"];
const NODE_NAMES: [&[&str]; 2] = [
    &["source", "s", "u", "start", "root", "node", "origin", "src", "n"],
    &["target", "t", "v", "end", "goal", "sink", "dst"],
];

fn is(value: &Value, test: impl Fn(&Graph) -> bool) -> bool {
    Graph::adopt(value).is_some_and(|it| test(&it))
}

const CONTENTS: &[Content] = &[
    Content { name: "ordinary", words: "f is given ordinary graphs", is_in: |_| true },
    Content { name: "apart", words: "the graph has several components", is_in: |it| is(it, |it| !it.is_connected()) },
    Content { name: "loops", words: "the graph has a loop", is_in: |it| is(it, Graph::has_loop) },
    Content { name: "ties", words: "weights are equal", is_in: |_| true },
    Content { name: "few nodes", words: "the graph has fewer than three nodes", is_in: |_| true },
];

/// Floats of a few bits, whose sums are exact in any order and seldom tie.
struct Weights(Floats);

impl Input for Weights {
    fn size(&self, _: Sizes) -> Option<u128> {
        None
    }

    fn nth(&self, _: u128, _: Sizes) -> Made {
        Ok(Value::Float(self.0.low))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let places = 2_f64.powi(14 - (self.0.high - self.0.low).log2().floor() as i32);
        Ok(Value::Float(((self.0.at(draw.rng.f64()) * places).round() / places).clamp(self.0.low, self.0.high)))
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.0.admits(value, sizes)
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        self.0.edits(value, stage)
    }
}

/// Numbers on edges vary in and around the example's range. Other attributes are among the example's.
fn like(all: &[&Value], are_weights: bool) -> Attributes {
    let Some(Value::Record(first)) = all.iter().max_by_key(|it| it.parts().count()) else { return Vec::new() };
    let input = |name: &Value| -> Box<dyn Input> {
        let values = Vec::from_iter(all.iter().filter_map(|it| it.field(name.as_text()?)).cloned());
        let numbers = Vec::from_iter(
            values.iter().filter(|it| it.flag().is_err()).filter_map(Value::as_float).filter(|it| it.is_finite()),
        );
        let (low, high) = numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        match are_weights && !values.is_empty() && numbers.len() == values.len() {
            true if values.iter().all(|it| it.as_int().is_some()) => {
                Box::new(Ints { low: (low as i128).min(1), high: (high as i128).max(low as i128 + 200) })
            }
            true => Box::new(Weights(Floats {
                low: low.min(low / 2.0),
                high: if high > 1.0 { 2.0 * high } else { high.max(low + 0.5).min(1.0).max(low + 0.01) },
            })),
            false if values.is_empty() => Box::new(Values(vec![Value::None])),
            false => Box::new(Values::distinct(values)),
        }
    };
    first.fields.iter().map(|(name, _)| (name.clone(), input(name))).collect()
}

/// A square matrix with nothing on its diagonal and nothing negative.
fn of_matrix(value: &Value) -> Option<Graph> {
    let array: &Array = value.as_array().filter(|it| !it.dtype().is_complex())?;
    let &[count, columns] = array.shape() else { return None };
    let numbers = array.floats();
    let is_fit = count == columns && count > 1 && (0..count).all(|at| numbers[at * (count + 1)] == 0.0);
    let is_fit = is_fit && numbers.iter().any(|it| *it > 0.0);
    (is_fit && numbers.iter().all(|it| it.is_finite() && *it >= 0.0)).then_some(())?;
    let directed = (0..count * count).any(|at| numbers[at] != numbers[at % count * count + at / count]);
    let is_weighted = numbers.iter().any(|it| ![0.0, 1.0].contains(it));
    let edge = |at: usize| Edge {
        ends: [at / count, at % count],
        attributes: if is_weighted { Value::record([(WEIGHT, array.item(at))]) } else { no_attributes() },
    };
    let library = match value.as_object().map(|it| it.name()) {
        Some(class) if class.ends_with("_matrix") => "sparse.csr_matrix",
        Some(_) => "sparse",
        None => "dense",
    };
    Some(Graph {
        nodes: (0..count).map(|at| Node { name: at.into(), attributes: no_attributes() }).collect(),
        edges: (0..count * count).filter(|&at| numbers[at] != 0.0).map(edge).collect(),
        form: Form { directed, library: library.into(), ..Form::default() },
    })
}

/// With the directions that it may have, the likelier first.
fn example(slot: &Slot, sketch: &Sketch) -> Option<(Graph, Vec<bool>)> {
    let is_of_graphs = sketch.traits.contains(&"of_graphs");
    let shown = slot.example.and_then(|it| Graph::adopt(it).or_else(|| of_matrix(it).filter(|_| is_of_graphs)));
    let annotated = [("networkx.DiGraph", true), ("networkx.Graph", false)].into_iter().find(|it| slot.is(it.0));
    let is_named = GRAPH_NAMES.contains(&slot.name)
        && slot.is_required
        && is_of_graphs
        && slot.classes.iter().all(|it| !it.starts_with("numpy."));
    let is_multiple = slot.is("networkx.MultiGraph") || (slot.example.is_some() && sketch.is_shown);
    let blank = Graph { form: Form { library: "networkx".into(), ..Form::default() }, ..Graph::default() };
    match (shown, annotated) {
        (Some(graph), _) if sketch.is_shown => Some((graph.clone(), vec![graph.form.directed])),
        (None, _) if is_multiple => None,
        (graph, Some((_, directed))) => Some((graph.unwrap_or(blank), vec![directed])),
        (graph, None) if graph.is_some() || is_named => {
            let graph = graph.unwrap_or(blank);
            Some((graph.clone(), vec![graph.form.directed, !graph.form.directed]))
        }
        _ => None,
    }
}

fn of_results(answers: &[[Value; 2]]) -> Vec<&'static str> {
    fn is_quantity(value: &Value) -> bool {
        match value.plain() {
            Value::Array(array) => array.dtype().is_float(),
            Value::Record(_) | Value::Tuple(_) => value.plain().parts().all(is_quantity),
            other => other.as_float().is_some(),
        }
    }
    let all = |test: fn(&Value) -> bool| answers.iter().all(|it| test(&it[1]));
    let traits = [
        ("yes_or_no", all(|it| it.flag().is_ok())),
        ("quantity", all(is_quantity)),
        (
            "enumerates",
            all(|it| it.as_text().is_none() && it.plain().parts().all(|it| matches!(it.plain(), Value::Set(_))))
                && !all(|it| it.plain().parts().next().is_none()),
        ),
        ("one_number", all(|it| it.as_float().is_some())),
    ];
    traits.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

/// The parameters that take a node, each with that node.
fn node_parameters(graph: &Graph, sketch: &Sketch) -> Vec<(usize, Value)> {
    let node = |(at, slot): (usize, &Slot)| {
        let by_name = NODE_NAMES.iter().position(|names| names.contains(&slot.name));
        match slot.example.map(Value::bare) {
            Some(own)
                if graph.position(&own).is_some()
                    && (by_name.is_some() || own.as_text().is_some() || slot.text.contains("node")) =>
            {
                Some((at, own))
            }
            None if slot.is_required => {
                Some((at, graph.nodes.get(by_name?).map_or(by_name?.into(), |it| it.name.clone())))
            }
            _ => None,
        }
    };
    sketch.slots.iter().enumerate().filter_map(node).collect()
}

/// Those that parameters name come first, and then the example's.
fn names(graph: &Graph, given: &[(usize, Value)]) -> Vec<Value> {
    let are_numbered = graph.nodes.iter().enumerate().all(|(at, it)| it.name == at.into());
    let has_texts = graph.nodes.iter().any(|it| it.name.as_text().is_some());
    let further = (0..3 * MOST_NODES).map(|at| if has_texts { Value::text(&format!("n{at}")) } else { at.into() });
    let own = given.iter().map(|it| it.1.clone()).chain(graph.names()).filter(|_| !are_numbered);
    morphcheck::space::distinct(own.take(MOST_NODES).chain(further))
}

fn reading(at: usize, graph: &Graph, directed: bool, sketch: &Sketch) -> Reading {
    let given = node_parameters(graph, sketch);
    let names = names(graph, &given);
    let least =
        given.iter().filter_map(|it| names.iter().position(|name| *name == it.1)).max().map_or(1, |last| last + 1);
    let mut of_edges = like(&Vec::from_iter(graph.edges.iter().map(|it| &it.attributes)), true);
    let has_weights = sketch.traits.contains(&"of_weights") && !sketch.is_shown;
    if of_edges.is_empty() && has_weights {
        of_edges.push((Value::text(WEIGHT), Box::new(Weights(Floats { low: 1.0, high: 9.0 }))));
    }
    let weighing = sketch
        .slots
        .iter()
        .position(|it| has_weights && [WEIGHT, "distance"].contains(&it.name) && it.example.is_none());
    let is_matrix = graph.form.library != "networkx";
    let may_hold_nodes = |slot: &Slot| match slot.example {
        Some(Value::None | Value::Bool(_) | Value::Float(_) | Value::Text(_)) => false,
        own => own.is_some() || slot.is_required,
    };
    let traits = [
        ("on_graphs", true),
        ("networkx", !is_matrix),
        ("directed", directed),
        ("weighted", !of_edges.is_empty()),
        ("given_nodes", !given.is_empty() || sketch.slots.iter().filter(|it| may_hold_nodes(it)).count() > 1),
    ];
    let library = graph.form.library.split('.').next().unwrap_or_default();
    let noun = if is_matrix { format!("graphs as {library} matrices") } else { format!("{library} graphs") };
    let words = [(!of_edges.is_empty(), "weighted "), (directed, "directed "), (true, &noun)];
    let takes = String::from_iter(words.iter().filter(|it| it.0).map(|it| it.1));
    let companions =
        given.into_iter().map(|(at, node)| (at, vec![node])).chain(weighing.map(|at| (at, vec![Value::text(WEIGHT)])));
    Reading {
        number: usize::from(directed),
        name: "g",
        input: Box::new(Graphs {
            nodes: Length::Between(least, least.max(MOST_NODES)),
            names,
            of_nodes: like(&Vec::from_iter(graph.nodes.iter().map(|it| &it.attributes)), false),
            of_edges,
            has_loops: true,
            is_acyclic: false,
            form: Form { directed, ..graph.form.clone() },
        }),
        contents: CONTENTS,
        samples: 240,
        parameters: vec![at],
        keywords: Vec::new(),
        companions: companions.collect(),
        is_of_arrays: false,
        takes,
        traits: traits.into_iter().filter(|it| it.1).map(|it| it.0).collect(),
        of_results,
        baseline: "same(aligned(call(f, g).result, g, f(g), g), f(g))",
    }
}

pub fn readings(sketch: &Sketch) -> Vec<Reading> {
    let found = sketch.slots.iter().enumerate().find_map(|(at, slot)| Some((at, example(slot, sketch)?)));
    let Some((at, (graph, directions))) = found else { return Vec::new() };
    directions.into_iter().map(|directed| reading(at, &graph, directed, sketch)).collect()
}
