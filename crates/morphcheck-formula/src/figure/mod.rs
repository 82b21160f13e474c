//! Drawings of a failure, in terms that belong to no domain. A domain supplies them, and the report draws them.

mod plain;

pub use plain::plain_figures;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use morphcheck_value::Value;

/// The values of one failing case, each under its name.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub inputs: &'a [(String, Value)],
    /// Of the comparison that failed; none after a crash.
    pub sides: &'a [(String, Value)],
    /// Of the calls that returned, under their subjects' names. Driven calls go by their text in the formula.
    pub results: &'a [(String, Value)],
    /// Of the same calls.
    pub arguments: &'a [Vec<Value>],
    /// A built object that the formula made from an input, and gave to a subject.
    pub follow_up: Option<&'a (String, Value)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Figure {
    /// One quantity against another.
    Plot { title: String, x_label: String, y_label: String, series: Vec<Series> },
    /// Routes in a plane, with one scale for both axes, among closed outlines such as obstacles.
    Paths {
        title: String,
        x_label: String,
        y_label: String,
        paths: Vec<Series>,
        #[serde(default)]
        outlines: Vec<Series>,
        #[serde(default)]
        marks: Vec<Mark>,
        /// What the outlines are called, and where.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        labels: Vec<Mark>,
        /// Stretches of the paths that stand out. The legend has the name of the first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        highlights: Vec<Series>,
    },
    /// Messages in order of time. The actors stand in the order in which they first appear.
    Sequence {
        title: String,
        messages: Vec<Message>,
        /// The message with this number, from 1, and all after it repeat for ever.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cycle: Option<usize>,
    },
    Table {
        title: String,
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
        /// The cells that stand out, each as its row and column.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        marked: Vec<[usize; 2]>,
    },
    /// The nodes stand on a circle, in order.
    Graph { title: String, directed: bool, nodes: Vec<Vertex>, edges: Vec<Link> },
}

impl Figure {
    pub fn title(&self) -> &str {
        let (Self::Plot { title, .. }
        | Self::Paths { title, .. }
        | Self::Sequence { title, .. }
        | Self::Table { title, .. }
        | Self::Graph { title, .. }) = self;
        title
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Vertex {
    pub name: String,
    /// It stands beside the node.
    pub label: String,
    pub marked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// Positions among the nodes.
    pub ends: [usize; 2],
    pub label: String,
    pub marked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    /// Neighbours of one name are drawn alike, as runs of one thing.
    pub name: String,
    /// Each is x and y. A null, as for a value that isn't finite, breaks the line.
    pub points: Vec<Option<[f64; 2]>>,
}

impl Series {
    pub fn new(name: impl Into<String>, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let finite = |point: [f64; 2]| point.iter().all(|it| it.is_finite()).then_some(point);
        Self { name: name.into(), points: points.into_iter().map(finite).collect() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    pub label: String,
    pub at: [f64; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    /// Empty for an event that concerns all actors.
    pub from: String,
    /// The same as `from` for an event within one actor.
    pub to: String,
    pub label: String,
    /// It never arrived.
    #[serde(default)]
    pub lost: bool,
    /// It was sent at the end of the message with this number, from 1, or with 0 before them all. Without, it takes no time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<usize>,
}
