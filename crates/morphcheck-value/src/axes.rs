//! Which of an array's axes is which, as a letter for each: N for a batch, C for channels, and D, H and W for space.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Array, Header, Value, World, shape_text};
use crate::problem::Problem;
use crate::stop::{Outcome, error};

pub const LETTERS: &str = "NCDHW";
/// The layout of three axes that the shape alone would wrongly make a picture with channels.
pub const UNTOLD: &str = "???";

/// A list with no array among its first items is taken to have none.
const FEW: usize = 16;

pub fn is_spatial(letter: char) -> bool {
    matches!(letter, 'D' | 'H' | 'W')
}

fn positions(letters: &str, test: impl Fn(char) -> bool) -> Vec<usize> {
    letters.char_indices().filter(|&(_, letter)| test(letter)).map(|(axis, _)| axis).collect()
}

/// What can be told from a shape alone.
fn usual(shape: &[usize]) -> Option<&'static str> {
    match shape {
        [] => Some(""),
        [_] => Some("W"),
        [_, _] => Some("HW"),
        [_, _, 1..=4] => Some("HWC"),
        _ => None,
    }
}

impl Array {
    /// The layout that its input stated, or that follows from such a one.
    pub fn stated_layout(&self) -> Option<&str> {
        let layout = self.header.as_ref()?.layout.as_str();
        (layout.len() == self.shape().len() && !layout.is_empty() && layout != UNTOLD).then_some(layout)
    }

    /// A letter for each axis, if they can be told.
    pub fn letters(&self) -> Option<Cow<'_, str>> {
        let Some(header) = &self.header else { return usual(self.shape()).map(Cow::Borrowed) };
        if header.layout.len() == self.shape().len() {
            return self.stated_layout().map(Cow::Borrowed);
        }
        let space = match header.spacing.len() {
            2 => "HW".into(),
            // NIfTI's slices lie along the third axis.
            3 if header.meaning.world == Some(World::Ras) => "HWD".into(),
            axes => "N".repeat(axes.saturating_sub(3)) + "DHW",
        };
        Some(format!("{space}{}", "C".repeat(self.shape().len().saturating_sub(space.len()))).into())
    }

    pub fn known_letters(&self) -> Outcome<Cow<'_, str>> {
        self.letters().ok_or_else(|| {
            let shape = shape_text(self.shape());
            let message = format!("can't tell which axes of an array of shape {shape} are its height and width");
            let help =
                "give the input a layout, such as layout = \"CHW\" or \"NHWC\"; or name the axes, as in flip(x, 2)";
            Problem::new(message).help(help).into()
        })
    }

    /// The axis with this letter.
    pub fn axis_of(&self, letter: char) -> Outcome<usize> {
        // A single row is flipped from end to end.
        if self.shape().len() == 1 && letter == 'H' {
            return Ok(0);
        }
        let letters = self.known_letters()?;
        match letters.find(letter).filter(|_| letters.len() > 1) {
            Some(axis) => Ok(axis),
            None if letters.len() < 2 => error("this needs an array with two axes or more"),
            None => error(format!("this needs the axis {letter}, and the array's layout is {letters}")),
        }
    }

    /// The axes of its rows and of its columns.
    pub fn plane(&self) -> Outcome<[usize; 2]> {
        Ok([self.axis_of('H')?, self.axis_of('W')?])
    }

    /// The axes that lie in space.
    pub fn space(&self) -> Outcome<Vec<usize>> {
        Ok(positions(&self.known_letters()?, is_spatial))
    }

    /// `layout` has a letter for each axis.
    pub fn with_layout(self, layout: &str) -> Self {
        let header = Header::laid_out(self.header.as_deref().cloned(), layout);
        self.with_header(Some(Arc::new(header)))
    }

    /// The header that it takes as the result of a call on `model`, if it needs another.
    fn inherited(&self, model: &Self) -> Option<Arc<Header>> {
        let (own, stated) = (self.header.as_deref(), model.stated_layout());
        if own.is_none() && self.shape() == model.shape() {
            return model.header.clone();
        }
        if self.shape().len() < 2 || (stated.is_none() && (own.is_some() || self.shape().len() < 3)) {
            return None;
        }
        let letters = model.letters()?;
        let told = of_result(&letters, model.shape(), self.shape(), stated.is_some());
        let layout = told.or_else(|| (stated.is_some() && self.shape().len() == 3).then(|| UNTOLD.into()))?;
        match model.header.as_deref() {
            _ if stated.is_some() => {}
            _ if usual(self.shape()) == Some(&layout) => return None,
            Some(header) if layout == letters => {
                let mut plain = Header::plain(header.spacing.len());
                plain.meaning.world = header.meaning.world;
                return Some(plain.into());
            }
            _ => {}
        }
        Some(Header::laid_out(own.cloned(), &layout).into())
    }
}

/// The layout of a result, from the lengths that it shares with the argument.
fn of_result(letters: &str, model: &[usize], shape: &[usize], is_stated: bool) -> Option<String> {
    let space = positions(letters, is_spatial);
    let is_kept = |axes: &[usize]| axes.iter().all(|&axis| model[axis] == shape[axis]);
    let reordered = |order: Vec<usize>| {
        let fits = order.iter().map(|&axis| model[axis]).eq(shape.iter().copied());
        fits.then(|| String::from_iter(order.iter().map(|&axis| &letters[axis..=axis])))
    };
    let without = |letter| positions(letters, |other| other != letter);
    let (&first, &last) = space.first().zip(space.last())?;
    if shape.len() == model.len() {
        let moved = |channels: usize| {
            let mut order = Vec::from_iter((0..model.len()).filter(|&axis| axis != channels));
            order.insert(if channels < first { last } else { first }, channels);
            reordered(order)
        };
        let is_alike = is_stated || is_kept(&positions(letters, |letter| !is_spatial(letter)));
        return match is_kept(&space) {
            true => Some(letters.into()),
            false => letters.find('C').and_then(moved).or_else(|| is_alike.then(|| letters.into())),
        };
    }
    if let Some(fewer) = ['C', 'N', 'D'].into_iter().find_map(|letter| reordered(without(letter))) {
        return Some(fewer);
    }
    let sides = &model[first..=last];
    let is_at = |&start: &usize| shape.get(start..start + sides.len()) == Some(sides);
    let keeps_end = last + 1 == model.len() && first > 0;
    let start = Some(first).filter(|_| !keeps_end).into_iter().chain((0..shape.len()).rev()).find(is_at)?;
    Some(["N".repeat(start), letters[first..=last].into(), "C".repeat(shape.len() - start - sides.len())].concat())
}

impl Value {
    /// Gives each array in it, in tensors and the like too, the header that `change` has for it.
    pub fn change_headers(&mut self, change: &impl Fn(&Array) -> Option<Arc<Header>>) {
        match self {
            Self::Array(array) => {
                if let Some(header) = change(array) {
                    Arc::make_mut(array).header = Some(header);
                }
            }
            Self::Object(object) if object.is_plain() && object.plain.as_array().is_some() => {
                Arc::make_mut(object).plain.change_headers(change);
            }
            Self::List(items) | Self::Tuple(items) if items.iter().take(FEW).any(|item| item.as_array().is_some()) => {
                Arc::make_mut(items).iter_mut().for_each(|item| item.change_headers(change));
            }
            Self::Record(record) if record.fields.iter().any(|(_, field)| field.as_array().is_some()) => {
                Arc::make_mut(record).fields.iter_mut().for_each(|(_, field)| field.change_headers(change));
            }
            _ => {}
        }
    }

    /// As the result of a call on `model`: an array of the same shape lies where that does, and one of another shape
    /// has its layout, as far as their lengths tell.
    pub fn inherit(&mut self, model: &Array) {
        self.change_headers(&|array| array.inherited(model));
    }
}

#[cfg(test)]
mod tests {
    use super::of_result;

    #[test]
    fn a_results_layout_follows_from_the_lengths_that_it_kept() {
        let cases = [
            ("NCHW", &[2, 3, 5, 7][..], &[2, 9, 5, 7][..], Some("NCHW")),
            ("NCHW", &[2, 3, 5, 7], &[2, 9, 3, 4], Some("NCHW")),
            ("NCHW", &[2, 3, 5, 7], &[2, 5, 7, 3], Some("NHWC")),
            ("NHWC", &[2, 5, 7, 3], &[2, 3, 5, 7], Some("NCHW")),
            ("NCHW", &[2, 3, 5, 7], &[2, 5, 7], Some("NHW")),
            ("NHWC", &[3, 3, 3, 3], &[3, 3, 3], Some("NHW")),
            ("CHW", &[3, 3, 3], &[3, 3, 3, 3], Some("NNHW")),
            ("HW", &[5, 7], &[5, 7, 9], Some("HWC")),
            ("HW", &[5, 7], &[2, 5, 7], Some("NHW")),
            ("NCHW", &[2, 3, 5, 7], &[2, 3, 35], None),
        ];
        for (letters, model, shape, expected) in cases {
            assert_eq!(of_result(letters, model, shape, true).as_deref(), expected, "{letters} to {shape:?}");
        }
    }
}
