//! A failure's card: the shrunk case and the original, each as one row of values.

use std::cmp::Ordering;

use minijinja::{Value as View, context};
use morphcheck::results::FailureKind;
use morphcheck_formula::Comparison;

use super::picture::Gallery;
use super::tiles::Canvas;
use crate::text::shell_word;
use crate::{CallMade, Exhibit, Failure, Original, Place};

/// In the row itself. The list of calls has the rest.
const MOST_FOLLOW_UPS: usize = 2;
const MOST_PRINTED: usize = 20_000;

pub fn view(failure: &Failure, gallery: &mut Gallery) -> View {
    let inputs = Vec::from_iter(failure.inputs.iter().map(|(name, value)| Exhibit::new(name, value)));
    let shown = Vec::from_iter(failure.shown.iter().map(|it| Exhibit::new(&it.name, &it.value)));
    let (others, sides) = shown.split_at(shown.len().saturating_sub(failure.sides));
    let shrunk = Original {
        message: failure.message.clone(),
        inputs,
        variables: others.into(),
        sides: sides.into(),
        calls: failure.calls.clone(),
        figures: failure.figures.clone(),
        written: failure.written.clone(),
    };
    let shrunk = shrunk.view(failure, gallery);
    let original = failure.original.as_ref().map(|it| context! { message => it.message, ..it.view(failure, gallery) });
    let Failure { kind, expected, relations, formula, message, when, origin, earlier_calls, .. } = failure;
    context! {
        kind, expected, relations, formula, message, when, origin, earlier_calls, shrunk, original,
        narrative => failure.further_narrative(),
        evidence => failure.evidence(),
        how_often => failure.how_often(),
        places => Vec::from_iter(failure.places.iter().map(Place::to_string)),
        traceback => ends(&failure.traceback),
        printed => ends(&failure.printed),
        saved => failure.saved.as_deref().map(shell_word),
    }
}

/// Of a long text, its start and its end.
pub(super) fn ends(text: &str) -> String {
    if text.len() <= MOST_PRINTED {
        return text.into();
    }
    let [head, tail] = [MOST_PRINTED / 2, text.len() - MOST_PRINTED / 2].map(|at| text.floor_char_boundary(at));
    format!("{}\n... {} bytes left out ...\n{}", &text[..head], tail - head, &text[tail..])
}

/// How the formula lets the left side lie. Under `<=`, the pixels that are less are not the ones to look at.
fn allowed(comparison: Option<Comparison>) -> Ordering {
    match comparison {
        Some(Comparison::Less | Comparison::AtMost) => Ordering::Less,
        Some(Comparison::Greater | Comparison::AtLeast) => Ordering::Greater,
        _ => Ordering::Equal,
    }
}

impl Original {
    /// Also draws the shrunk case, whose `variables` may be the arguments of a call that crashed.
    fn view(&self, failure: &Failure, gallery: &mut Gallery) -> View {
        let Failure { kind, comparison, .. } = *failure;
        let mut canvas = Canvas::new(gallery, &self.inputs);
        canvas.blames_nan = comparison.is_some_and(|it| !it.matches_nan());
        // First, since they decide which slice of a volume is shown.
        let is_drawn =
            |it: &Exhibit| it.value.as_object().is_some() && self.figures.iter().any(|own| own.title() == it.name);
        let sides = match &self.sides[..] {
            sides if sides.iter().all(is_drawn) => Vec::new(),
            [left, right] if kind == FailureKind::Flaky => {
                canvas.sides(["first call", "second call"], [left, right], allowed(comparison))
            }
            [old, new] if old.name.starts_with("old") && new.name.starts_with("new") => {
                canvas.sides(["old version", "new version"], [old, new], allowed(comparison))
            }
            [left, right] => canvas.sides(["left side", "right side"], [left, right], allowed(comparison)),
            sides => sides.iter().flat_map(|side| canvas.tiles("value", side)).collect(),
        };
        let mut show = |role: &str, it: &Exhibit| match self.written.get(&it.name) {
            _ if is_drawn(it) => Vec::new(),
            Some(text) => {
                vec![context! { role, name => it.name, text => text.trim_start_matches('\n'), is_prose => true }]
            }
            None => canvas.tiles(role, it),
        };
        let mut tiles = Vec::from_iter(self.inputs.iter().flat_map(|it| show("input", it)));
        let others =
            Vec::from_iter(self.variables.iter().filter(|it| self.inputs.iter().all(|input| input.name != it.name)));
        let role = if kind == FailureKind::Violation { "where" } else { "argument" };
        tiles.extend(others.iter().flat_map(|it| show(role, it)));
        let mut known = Vec::from_iter(self.inputs.iter().chain(others));
        // A domain that writes out its values as text shows the follow-up inputs in its figures instead.
        let most = known.len() + if self.written.is_empty() { MOST_FOLLOW_UPS } else { 0 };
        for call in &self.calls.last {
            for argument in &call.arguments {
                let is_same = |it: &&Exhibit| it.value == argument.value && it.left_out == argument.left_out;
                if known.len() < most && !known.iter().any(is_same) {
                    let name = format!("{}'s {}", call.subject, argument.name);
                    tiles.extend(canvas.tiles("follow-up", &Exhibit { name, ..argument.clone() }));
                    known.push(argument);
                }
            }
        }
        tiles.extend(sides);
        let call = |CallMade { subject, arguments, result, failure }: &CallMade| {
            let values = arguments.iter().map(|it| ("argument", it)).chain(result.iter().map(|it| ("returned", it)));
            let tiles = View::from_iter(values.flat_map(|(role, it)| canvas.tiles(role, it)));
            context! { subject, failure, tiles, names => Vec::from_iter(arguments.iter().map(|it| &it.name)) }
        };
        context! {
            tiles,
            calls => View::from_iter(self.calls.last.iter().map(call)),
            call_count => self.calls.count.max(self.calls.last.len()),
            figures => View::from_iter(self.figures.iter().map(super::figure::view)),
        }
    }
}
