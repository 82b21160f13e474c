//! Where the parts of a sequence chart go: in lanes as wide as its labels, and again in a phone's width.

use itertools::Itertools;
use minijinja::{Value as View, context};
use morphcheck_formula::figure::Message;

use crate::text::shortened;

const MOST_MESSAGES: usize = 500;
/// Of a message's label. Its tooltip has the rest.
const MOST_LETTERS: usize = 48;
const MOST_NARROW_LETTERS: usize = 44;
const NARROW_WIDTH: usize = 320;
const NARROW_MARGIN: usize = 36;
const LETTER_WIDTH: usize = 7;

pub fn drawing(messages: &[Message], cycle: Option<usize>) -> View {
    View::from_iter([false, true].map(|is_narrow| layout(messages, cycle, is_narrow)))
}

fn layout(messages: &[Message], cycle: Option<usize>, is_narrow: bool) -> View {
    // The end of a trace is where it fails.
    let (earlier, shown) = messages.split_at(messages.len().saturating_sub(MOST_MESSAGES));
    let (across, between): (Vec<_>, Vec<_>) = shown.iter().partition(|it| it.from.is_empty());
    let actors = Vec::from_iter(between.iter().flat_map(|it| [it.from.as_str(), &it.to]).unique());
    let room = |messages: &[&Message]| 7 * messages.iter().map(|it| it.label.chars().count()).max().unwrap_or(0) + 70;
    let (margin, lane, pitch) = match is_narrow {
        true => (NARROW_MARGIN, (NARROW_WIDTH - 2 * NARROW_MARGIN) / actors.len().saturating_sub(1).max(1), 44),
        false => (70, room(&between).clamp(140, 320), 34),
    };
    // The cycle has a row of its own for its heading.
    let cycle = cycle.filter(|it| (1..=messages.len()).contains(it)).map(|it| (it - 1).saturating_sub(earlier.len()));
    let level = |row: usize| 64 + pitch * (row + usize::from(cycle.is_some_and(|first| row >= first)));
    let place = |name: &str| margin + lane * actors.iter().position(|it| *it == name).unwrap_or(0);
    let arrow = |(row, it): (usize, &Message)| {
        let y = level(row);
        let sent_y = it
            .sent
            .map_or(y, |number| number.checked_sub(earlier.len() + 1).map_or(34, |it| level(it.min(row)) + 4).min(y));
        let (start, end) = (place(&it.from), place(&it.to));
        let degrees = ((y - sent_y) as f64).atan2(end as f64 - start as f64).to_degrees().round();
        let short = match it.from.is_empty() {
            _ if is_narrow => shortened(&it.label, MOST_NARROW_LETTERS - if it.lost { " (lost)".len() } else { 0 }),
            true => it.label.clone(),
            false => shortened(&it.label, MOST_LETTERS),
        };
        // As near to the arrow's tip as the edges let it be.
        let half = (LETTER_WIDTH * (short.chars().count() + 7 * usize::from(it.lost)) / 2).min(NARROW_WIDTH / 2);
        let middle = if it.from.is_empty() { NARROW_WIDTH / 2 } else { (start + 3 * end) / 4 };
        let label_x = middle.clamp(half, NARROW_WIDTH - half);
        context! { start, end, y, sent_y, degrees, short, label_x, ..View::from_serialize(it) }
    };
    let last_loops =
        Vec::from_iter(between.iter().copied().filter(|it| it.from == it.to && actors.last() == Some(&&*it.to)));
    let most = if is_narrow { (lane.min(2 * margin) / LETTER_WIDTH).max(2) } else { usize::MAX };
    let width = (margin + lane * actors.len().saturating_sub(1) + room(&last_loops)).max(room(&across));
    context! {
        is_narrow,
        actors => View::from_iter(actors.iter().map(|name| context! { name => shortened(name, most), x => place(name) })),
        arrows => View::from_iter(shown.iter().enumerate().map(arrow)),
        earlier => earlier.len(),
        cycle_y => cycle.map(|first| level(first) - pitch - 14),
        width => if is_narrow { NARROW_WIDTH } else { width },
        height => level(shown.len()) - 8,
    }
}
