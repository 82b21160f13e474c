//! The `element` input: structuring elements with odd sides, so that the origin is the centre, and never empty.

use morphcheck::condition::Measure;
use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck::space::locate;
use morphcheck_formula::features::size;
use morphcheck_formula::keys::DTYPE;
use morphcheck_formula::{Draw, Input, Key, Made, Outline, Problem, Setting, Sizes, Takes};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Value};

const LONGEST_SIDE: u64 = 63;

pub const KEYS: &[Key] = &[
    Key::new("size", Takes::Range(&Takes::Count(1, LONGEST_SIDE)), "The range of their sides. Default: 1 to 5"),
    Key::new("dtype", DTYPE, "The type of the cells. Default: bool"),
    Key::new("origin", Takes::Flag, "The centre is always set"),
    Key::new("symmetric", Takes::Flag, "Only those that are symmetric about the centre"),
];

pub struct Elements {
    /// Height and width, fewest cells first.
    shapes: Vec<[usize; 2]>,
    dtype: DType,
    has_origin: bool,
    is_symmetric: bool,
}

impl Elements {
    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        setting.within(KEYS)?;
        let (low, high) =
            setting.optional("size", |size| size.range(|side| side.count(1, LONGEST_SIDE)))?.unwrap_or((1, 5));
        let sides = || (low as usize..=high as usize).filter(|side| side % 2 == 1);
        let mut shapes: Vec<_> = sides().flat_map(|height| sides().map(move |width| [height, width])).collect();
        shapes.sort_by_key(|[height, width]| height * width);
        if shapes.is_empty() {
            return Err(setting.problem("an element's sides are odd, so that it has a centre"));
        }
        let flag = |key| setting.optional(key, Setting::flag).map(Option::unwrap_or_default);
        Ok(Self {
            shapes,
            dtype: setting.optional("dtype", Setting::dtype)?.unwrap_or(DType::Bool),
            has_origin: flag("origin")?,
            is_symmetric: flag("symmetric")?,
        })
    }

    /// The cells that can be chosen freely; the others follow from them.
    fn free_cells(&self, [height, width]: [usize; 2]) -> impl Iterator<Item = usize> {
        let centre = height * width / 2;
        (0..if self.is_symmetric { centre + 1 } else { height * width })
            .filter(move |&cell| cell != centre || !self.has_origin)
    }

    fn count(&self, shape: [usize; 2]) -> Option<u128> {
        Some(1_u128.checked_shl(self.free_cells(shape).count() as u32)? - u128::from(!self.has_origin))
    }

    fn build(&self, shape: [usize; 2], mut is_set: impl FnMut(usize) -> bool) -> Value {
        let (mut cells, last) = (vec![false; shape[0] * shape[1]], shape[0] * shape[1] - 1);
        for cell in self.free_cells(shape).filter(|&cell| is_set(cell)) {
            cells[cell] = true;
            cells[last - cell] |= self.is_symmetric;
        }
        cells[last / 2] |= self.has_origin || !cells.contains(&true);
        Array::from_bools(shape.into(), cells).cast(self.dtype).expect("0 and 1 fit every dtype").into()
    }

    fn cells(value: &Value) -> Option<([usize; 2], Vec<bool>)> {
        let array = value.as_array()?;
        Some((array.shape().try_into().ok()?, array.floats().into_iter().map(|cell| cell != 0.0).collect()))
    }
}

impl Input for Elements {
    fn size(&self, _: Sizes) -> Option<u128> {
        self.shapes.iter().try_fold(0_u128, |total, &shape| total.checked_add(self.count(shape)?))
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        let counts = self.shapes.iter().map(|&shape| (shape, self.count(shape).unwrap_or(u128::MAX)));
        let (shape, index) = locate(index, counts).expect("the index is below the size");
        let mut bits = index + u128::from(!self.has_origin);
        Ok(self.build(shape, |_| morphcheck::space::take_digit(&mut bits, 2) == 1))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let reach = ((self.shapes.len() as f64 * draw.scale.sqrt()).ceil() as usize)
            .clamp(self.shapes.len().min(4), self.shapes.len());
        let shape @ [height, width] = self.shapes[draw.rng.usize(..reach)];
        let (style, density) = (draw.rng.u8(..10), 0.1 + 0.8 * draw.rng.f64());
        Ok(self.build(shape, |cell| {
            let (down, across) =
                ((cell / width) as f64 - (height / 2) as f64, (cell % width) as f64 - (width / 2) as f64);
            match style {
                0 => true,
                1 => down == 0.0 || across == 0.0,
                2 => (2.0 * down / height as f64).hypot(2.0 * across / width as f64) <= 1.0,
                _ => draw.rng.f64() < density,
            }
        }))
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        Self::cells(value).is_some_and(|(shape, cells)| {
            self.shapes.contains(&shape) && self.build(shape, |cell| cells[cell]) == *value
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(array), Some((shape, cells))) = (value.as_array(), Self::cells(value)) else { return no_edits() };
        if stage == Stage::Values {
            return edits(0..cells.len(), move |gone| {
                cells[gone].then(|| self.build(shape, |cell| cells[cell] && cell != gone))
            });
        }
        let crops = (0..2).filter(move |&axis| shape[axis] > 1).flat_map(|axis| [1, 0, 2].map(|start| (axis, start)));
        edits(crops, move |(axis, start)| {
            Some(array.select(&Selection::whole(array).crop(axis, start..start + shape[axis] - 2)).into())
        })
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        let ([height, width], cells) = Self::cells(value).filter(|_| self.admits(value, &[]))?;
        let phrases = [
            ("no symmetry about its centre", !cells.iter().eq(cells.iter().rev())),
            ("its centre unset", !cells[cells.len() / 2]),
        ];
        let derived = phrases.into_iter().filter(|it| it.1).map(|it| (it.0, Measure::Present)).collect();
        Some(Outline { noun: "an element", measures: vec![("width", size(width)), ("height", size(height))], derived })
    }
}
