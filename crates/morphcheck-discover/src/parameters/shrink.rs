//! Makes a call's arrays smaller and plainer, and keeps the lengths that they share.

use morphcheck::shrink::{Edits, Shrink, Stage, edits};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Value};

use crate::signature::Arguments;

/// Larger arrays are not simplified element by element.
const MOST_EDITED: usize = 24;

fn array(value: &Option<Value>) -> Option<&Array> {
    value.as_ref()?.as_whole_array().map(AsRef::as_ref)
}

/// With another array in the place of each that `change` has one for. None if nothing changes.
fn changed(arguments: &Arguments, change: impl Fn(usize, &Array) -> Option<Array>) -> Option<Arguments> {
    let one = |(at, value): (usize, &Option<Value>)| {
        let Some(new) = array(value).and_then(|it| change(at, it)) else { return value.clone() };
        Some(value.as_ref()?.as_object().map_or(new.clone().into(), |object| object.holding(new.into()).into()))
    };
    Some(arguments.iter().enumerate().map(one).collect()).filter(|new| new != arguments)
}

/// With each long axis cut to its middle.
pub fn cut_down(arguments: &Arguments, side: usize) -> Option<Arguments> {
    changed(arguments, |_, array| {
        // One axis alone may be as long as two together.
        let side = if array.shape().len() == 1 { 3 * side } else { side };
        let long = array.shape().iter().enumerate().filter(|(_, length)| **length > side);
        let middle =
            |own: Selection, (axis, length): (usize, &usize)| own.crop(axis, (length - side) / 2..(length + side) / 2);
        Some(array.select(&long.fold(Selection::whole(array), middle)))
    })
}

/// Which axes lose the same positions.
#[derive(Clone, Copy)]
enum Tie {
    /// All of that length.
    Length,
    /// The same axis of the arrays of that shape.
    Shape,
    Alone,
}

pub struct Smaller {
    /// No axis gets shorter than this.
    pub least: usize,
    /// Elements may become zero, and so equal to each other.
    pub may_tie: bool,
}

impl Smaller {
    fn crops<'a>(&self, arguments: &'a Arguments) -> Edits<'a, Arguments> {
        let mut all = Vec::new();
        for (at, own) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, array(it)?))) {
            for (axis, &length) in own.shape().iter().enumerate().filter(|(_, length)| **length > self.least) {
                let half = length.div_ceil(2).max(self.least);
                for kept in [0..half, length - half..length, 0..length - 1, 1..length] {
                    all.extend(
                        [Tie::Shape, Tie::Length, Tie::Alone].map(|tie| (at, own.shape(), axis, kept.clone(), tie)),
                    );
                }
            }
        }
        edits(all, move |(at, shape, axis, kept, tie)| {
            changed(arguments, |other, array| {
                let is_tied = |&own: &usize| match tie {
                    Tie::Length => array.shape()[own] == shape[axis],
                    Tie::Shape => array.shape() == shape && own == axis,
                    Tie::Alone => other == at && own == axis,
                };
                let tied = (0..array.shape().len()).filter(is_tied);
                Some(array.select(&tied.fold(Selection::whole(array), |own, axis| own.crop(axis, kept.clone()))))
            })
        })
    }

    fn plainer<'a>(&self, arguments: &'a Arguments) -> Edits<'a, Arguments> {
        let mut all = Vec::new();
        for (at, own) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, array(it)?))) {
            all.extend(
                [1.0, 10.0, 100.0].map(|digits| (at, None, digits)).into_iter().skip(usize::from(!self.may_tie)),
            );
            let positions = (0..own.len()).filter(|_| self.may_tie && own.len() <= MOST_EDITED);
            all.extend(positions.map(|position| (at, Some(position), 0.0)));
        }
        edits(all, move |(at, position, digits): (usize, Option<usize>, f64)| {
            changed(arguments, |other, array| {
                let plain = |(own, number): (usize, f64)| match position {
                    Some(position) => number * f64::from(own != position) + 0.0,
                    None => (number * digits).round() / digits + 0.0,
                };
                let part = |part: Array| Vec::from_iter(part.floats().into_iter().enumerate().map(plain));
                let (real, shape) = (part(array.real().ok().filter(|_| other == at)?), array.shape().to_vec());
                if !array.dtype().is_complex() {
                    return Array::from_floats(array.dtype(), shape, &real).ok();
                }
                let numbers = real
                    .into_iter()
                    .zip(part(array.imag().ok()?))
                    .map(|(re, im)| morphcheck_value::Complex::new(re, im));
                Array::from_complexes(array.dtype(), shape, &Vec::from_iter(numbers)).ok()
            })
        })
    }
}

impl Shrink<Arguments> for Smaller {
    fn edits<'a>(&'a self, arguments: &'a Arguments, stage: Stage) -> Edits<'a, Arguments> {
        if stage == Stage::Size { self.crops(arguments) } else { self.plainer(arguments) }
    }
}
