//! Where the parts of a figure go, in the coordinates of its SVG.

use minijinja::{Value as View, context};
use morphcheck::words::brief;
use morphcheck_formula::figure::{Figure, Mark, Series};

/// The frame of a chart, as `figure.html` draws it: its corner at the least x and y, and its size from there.
const CORNER: [f64; 2] = [64.0, 264.0];
const SIZE: [f64; 2] = [480.0, -252.0];
/// A longer series has no marker on each point.
const MOST_MARKERS: usize = 60;
/// Along a path, between two arrowheads.
const ARROW_SPACING: f64 = 110.0;
const MOST_ARROWS: f64 = 8.0;

pub fn view(figure: &Figure) -> View {
    let drawing = match figure {
        Figure::Plot { series, .. } => chart(series, &Scenery::default(), false),
        Figure::Paths { paths, outlines, marks, labels, highlights, .. } => {
            chart(paths, &Scenery { outlines, marks, labels, highlights }, true)
        }
        Figure::Sequence { messages, cycle, .. } => super::sequence::drawing(messages, *cycle),
        Figure::Table { .. } => context! {},
        Figure::Graph { nodes, edges, directed, .. } => super::graph::drawing(nodes, edges, *directed),
    };
    context! { drawing, ..View::from_serialize(figure) }
}

/// Kept as a middle and half a span, which can't overflow.
#[derive(Clone, Copy)]
struct Axis {
    middle: f64,
    reach: f64,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let middle = low / 2.0 + high / 2.0;
        let reach = Some(high / 2.0 - low / 2.0).filter(|&it| it > 0.0).unwrap_or((middle.abs() / 2.0).max(1.0));
        Self { middle, reach: (reach * 1.1).min(f64::MAX) }
    }

    fn place(self, axis: usize, value: f64) -> f64 {
        let place = CORNER[axis] + SIZE[axis] * (0.5 + (value / 2.0 - self.middle / 2.0) / self.reach);
        (place * 10.0).round() / 10.0
    }

    /// Round numbers, and whole ones where all the values are.
    fn ticks(self, axis: usize, is_whole: bool) -> Vec<View> {
        let unit = 10_f64.powf((self.reach / 3.0).log10().floor());
        let step =
            [1.0, 2.0, 5.0, 10.0].map(|it| it * unit).into_iter().find(|&it| it >= self.reach / 3.5).unwrap_or(unit);
        let step = if is_whole { step.max(1.0) } else { step };
        let values = (-4..=4).map(|count| ((self.middle / step).round() + f64::from(count)) * step + 0.0);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let label =
            |value: f64| if decimals < 7 && value.abs() < 1e7 { format!("{value:.decimals$}") } else { brief(value) };
        let inside = values.filter(|value| (value - self.middle).abs() <= self.reach);
        inside.map(|value| context! { at => self.place(axis, value), label => label(value) }).collect()
    }
}

/// What a map has beside its paths.
#[derive(Clone, Copy, Default)]
struct Scenery<'a> {
    outlines: &'a [Series],
    marks: &'a [Mark],
    labels: &'a [Mark],
    highlights: &'a [Series],
}

/// Evenly along a line.
fn arrowheads(line: &[[f64; 2]]) -> Vec<View> {
    let legs = || line.windows(2).map(|it| (it[0], [it[1][0] - it[0][0], it[1][1] - it[0][1]]));
    let length: f64 = legs().map(|(_, [dx, dy])| dx.hypot(dy)).sum();
    let spacing = length / (length / ARROW_SPACING).ceil().min(MOST_ARROWS);
    let (mut ahead, mut heads) = (spacing / 2.0, Vec::new());
    for ([x, y], [dx, dy]) in legs().filter(|_| length > ARROW_SPACING / 5.0) {
        while ahead < dx.hypot(dy) {
            let at =
                [x + dx * ahead / dx.hypot(dy), y + dy * ahead / dx.hypot(dy)].map(|it| (it * 10.0).round() / 10.0);
            heads.push(context! { at, degrees => dy.atan2(dx).to_degrees().round() });
            ahead += spacing;
        }
        ahead -= dx.hypot(dy);
    }
    heads
}

fn chart(lines: &[Series], scenery: &Scenery, is_map: bool) -> View {
    let Scenery { outlines, marks, highlights, .. } = *scenery;
    let points =
        || lines.iter().chain(outlines).flat_map(|it| it.points.iter().flatten()).chain(marks.iter().map(|it| &it.at));
    let mut axes = [0, 1].map(|axis| Axis::over(points().map(|point| point[axis])));
    if is_map {
        let reach = (axes[0].reach / SIZE[0]).max(axes[1].reach / -SIZE[1]);
        (axes[0].reach, axes[1].reach) = (reach * SIZE[0], reach * -SIZE[1]);
    }
    let place = |point: &[f64; 2]| [0, 1].map(|axis| axes[axis].place(axis, point[axis]));
    // Of an outline, only what follows its shape has a direction.
    let line = |alike: &[Series], undirected: usize| {
        let runs = || alike.iter().flat_map(|it| it.points.split(Option::is_none)).filter(|run| !run.is_empty());
        let all = || alike.iter().flat_map(|it| &it.points);
        let text = |point: &[f64; 2]| place(point).map(|it| it.to_string()).join(",");
        let path: String =
            runs().map(|run| format!("M{}", Vec::from_iter(run.iter().flatten().map(text)).join(" "))).collect();
        // A route is marked where it starts; a point with no neighbour would not show without a marker.
        let count = |run: &[_]| match run.len() {
            length if !is_map && all().count() <= MOST_MARKERS => length,
            length => usize::from(is_map || length == 1),
        };
        let marked = runs().flat_map(|run| run[..count(run)].iter().flatten());
        let markers = View::from_iter(marked.map(|it| context! { at => place(it), value => it }));
        let directed =
            runs().skip(undirected).take(if is_map { alike[0].points.split(Option::is_none).count() } else { 0 });
        let arrows =
            View::from_iter(directed.flat_map(|run| arrowheads(&Vec::from_iter(run.iter().flatten().map(place)))));
        context! { name => alike[0].name, path, markers, arrows, gaps => all().filter(|it| it.is_none()).count() }
    };
    context! {
        ticks => [0, 1].map(|axis| axes[axis].ticks(axis, !is_map && points().all(|point| point[axis].fract() == 0.0))),
        lines => View::from_iter(lines.chunk_by(|a, b| a.name == b.name).map(|it| line(it, 0))),
        outlines => View::from_iter(outlines.chunks(1).map(|it| line(it, 1))),
        highlights => View::from_iter(highlights.chunk_by(|_, _| true).map(|it| line(it, usize::MAX))),
        marks => labelled(scenery, place),
    }
}

/// Each label stands above its mark, or as far below as it must to be clear of the labels before it.
fn labelled(scenery: &Scenery, place: impl Fn(&[f64; 2]) -> [f64; 2]) -> View {
    let mut taken: Vec<([f64; 2], f64)> = Vec::new();
    let label = |(mark, is_point): (&Mark, bool)| {
        let (at @ [x, y], half) = (place(&mark.at), 3.6 * mark.label.chars().count() as f64);
        let is_clear =
            |dy: &f64| taken.iter().all(|(it, own)| (it[0] - x).abs() > half + own || (it[1] - y - dy).abs() > 12.0);
        let dy = [-9.0, 18.0, -22.0, 31.0].into_iter().find(is_clear).unwrap_or(-9.0);
        taken.push(([x, y + dy], half));
        context! { label => mark.label, at, dy, is_point }
    };
    scenery.marks.iter().map(|it| (it, true)).chain(scenery.labels.iter().map(|it| (it, false))).map(label).collect()
}
