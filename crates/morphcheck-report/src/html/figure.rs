//! Where the parts of a figure go, in the coordinates of its SVG.

use itertools::Itertools;
use minijinja::{Value as View, context};
use morphcheck::words::brief;
use morphcheck_formula::figure::{Figure, Mark, Message, Series};

/// The frame of a chart, as `figure.html` draws it: its corner at the least x and y, and its size from there.
const CORNER: [f64; 2] = [64.0, 264.0];
const SIZE: [f64; 2] = [480.0, -252.0];
/// A longer series has no marker on each point.
const MOST_MARKERS: usize = 60;
const MOST_MESSAGES: usize = 500;

pub fn view(figure: &Figure) -> View {
    let drawing = match figure {
        Figure::Plot { series, .. } => chart(series, &[], &[], false),
        Figure::Paths { paths, outlines, marks, .. } => chart(paths, outlines, marks, true),
        Figure::Sequence { messages, .. } => sequence(messages),
        Figure::Table { .. } => context! {},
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

fn chart(lines: &[Series], outlines: &[Series], marks: &[Mark], is_map: bool) -> View {
    let points =
        || lines.iter().chain(outlines).flat_map(|it| it.points.iter().flatten()).chain(marks.iter().map(|it| &it.at));
    let mut axes = [0, 1].map(|axis| Axis::over(points().map(|point| point[axis])));
    if is_map {
        let reach = (axes[0].reach / SIZE[0]).max(axes[1].reach / -SIZE[1]);
        (axes[0].reach, axes[1].reach) = (reach * SIZE[0], reach * -SIZE[1]);
    }
    let place = |point: &[f64; 2]| [0, 1].map(|axis| axes[axis].place(axis, point[axis]));
    let line = |alike: &[Series]| {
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
        context! { name => alike[0].name, path, markers, gaps => all().filter(|it| it.is_none()).count() }
    };
    context! {
        ticks => [0, 1].map(|axis| axes[axis].ticks(axis, !is_map && points().all(|point| point[axis].fract() == 0.0))),
        lines => View::from_iter(lines.chunk_by(|a, b| a.name == b.name).map(line)),
        outlines => View::from_iter(outlines.chunks(1).map(line)),
        marks => labelled(marks, place),
    }
}

/// Each label stands above its mark, or as far below as it must to be clear of the labels before it.
fn labelled(marks: &[Mark], place: impl Fn(&[f64; 2]) -> [f64; 2]) -> View {
    let mut taken: Vec<([f64; 2], f64)> = Vec::new();
    let label = |mark: &Mark| {
        let (at @ [x, y], half) = (place(&mark.at), 3.6 * mark.label.chars().count() as f64);
        let is_clear =
            |dy: &f64| taken.iter().all(|(it, own)| (it[0] - x).abs() > half + own || (it[1] - y - dy).abs() > 12.0);
        let dy = [-9.0, 18.0, -22.0, 31.0].into_iter().find(is_clear).unwrap_or(-9.0);
        taken.push(([x, y + dy], half));
        context! { label => mark.label, at, dy }
    };
    marks.iter().map(label).collect()
}

fn sequence(messages: &[Message]) -> View {
    // The end of a trace is where it fails.
    let (earlier, shown) = messages.split_at(messages.len().saturating_sub(MOST_MESSAGES));
    let actors = Vec::from_iter(shown.iter().flat_map(|it| [it.from.as_str(), &it.to]).unique());
    let letters = shown.iter().map(|it| it.label.chars().count()).max().unwrap_or(0);
    let lane = (7 * letters + 70).clamp(140, 320);
    let place = |name: &str| 70 + lane * actors.iter().position(|it| *it == name).unwrap_or(0);
    let arrow = |(row, it): (usize, &Message)| {
        let y = 64 + 34 * row;
        let sent_y = it.sent.map_or(y, |number| (34 + 34 * number.saturating_sub(earlier.len())).min(y));
        let (start, end) = (place(&it.from), place(&it.to));
        let degrees = ((y - sent_y) as f64).atan2(end as f64 - start as f64).to_degrees().round();
        context! { start, end, y, sent_y, degrees, ..View::from_serialize(it) }
    };
    let has_loop_last = shown.iter().any(|it| it.from == it.to && actors.last() == Some(&it.to.as_str()));
    context! {
        actors => View::from_iter(actors.iter().map(|name| context! { name, x => place(name) })),
        arrows => View::from_iter(shown.iter().enumerate().map(arrow)),
        earlier => earlier.len(),
        width => 140 + lane * (actors.len().saturating_sub(1) + usize::from(has_loop_last)),
        height => 56 + 34 * shown.len(),
    }
}
