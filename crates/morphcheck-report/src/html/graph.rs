//! Where the nodes and edges of a graph go, in the coordinates of its SVG, whose origin is the middle.

use std::f64::consts::TAU;

use minijinja::{Value as View, context};
use morphcheck_formula::figure::{Link, Vertex};

type Point = [f64; 2];

const NODE_RADIUS: f64 = 14.0;
/// Around the circle of nodes, for loops and labels.
const MARGIN: f64 = 78.0;

/// The point so far from one, in a direction.
fn beyond(from: Point, angle: f64, distance: f64) -> Point {
    [from[0] + distance * angle.cos(), from[1] + distance * angle.sin()].map(|it| (it * 10.0).round() / 10.0)
}

fn heading(from: Point, to: Point) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

pub fn drawing(nodes: &[Vertex], edges: &[Link], directed: bool) -> View {
    let longest = nodes.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let size = NODE_RADIUS.max(3.7 * longest.min(8) as f64 + 4.0);
    let radius =
        if nodes.len() < 2 { 0.0 } else { (48.0 + 9.0 * nodes.len() as f64).max(size * nodes.len() as f64 / 2.0) };
    let angle = |node: usize| TAU * (node as f64 / nodes.len() as f64 - if nodes.len() == 2 { 0.5 } else { 0.25 });
    let place = |node: usize| beyond([0.0; 2], angle(node), radius);
    let edge = |link: &Link| {
        let [from, to] = link.ends.map(place);
        let (controls, label_at) = if link.ends[0] == link.ends[1] {
            let outwards = angle(link.ends[0]);
            ([-0.6, 0.6].map(|turn| beyond(from, outwards + turn, size + 38.0)), beyond(from, outwards, size + 36.0))
        } else {
            // Two edges that go opposite ways bend apart.
            let has_twin = directed && edges.iter().any(|it| it.ends == [link.ends[1], link.ends[0]]);
            let (way, length) = (heading(from, to), (to[0] - from[0]).hypot(to[1] - from[1]));
            let aside = |share: f64, bend: f64| {
                beyond(beyond(from, way, share * length), way + TAU / 4.0, if has_twin { bend } else { 0.0 })
            };
            // Not in the middle, where diameters cross.
            ([aside(0.35, 16.0), aside(0.65, 16.0)], aside(0.4, 13.0))
        };
        let [start, end] =
            [(from, controls[0]), (to, controls[1])].map(|(at, next)| beyond(at, heading(at, next), size));
        let [start_text, one, other, end_text] =
            [start, controls[0], controls[1], end].map(|[x, y]| format!("{x} {y}"));
        let arrow = directed.then(|| context! { at => end, degrees => heading(controls[1], end).to_degrees().round() });
        let path = format!("M{start_text}C{one} {other} {end_text}");
        context! { path, arrow, label_at, ..View::from_serialize(link) }
    };
    let node = |(at, vertex): (usize, &Vertex)| {
        let has_loop = edges.iter().any(|it| it.ends == [at; 2]);
        let label_at = beyond(place(at), angle(at) + if has_loop { 1.2 } else { 0.0 }, size + 24.0);
        context! { at => place(at), label_at, ..View::from_serialize(vertex) }
    };
    // A stored report may have been edited.
    let sound = edges.iter().filter(|it| it.ends.iter().all(|&end| end < nodes.len()));
    context! {
        size,
        reach => radius + MARGIN,
        edges => View::from_iter(sound.map(edge)),
        nodes => View::from_iter(nodes.iter().enumerate().map(node)),
    }
}
