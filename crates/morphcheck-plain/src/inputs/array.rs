//! The `array` input.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use morphcheck::shrink::{Edits, Stage, no_edits, within};
use morphcheck::space::{locate, take_digit};

use super::complexes::Complexes;
use crate::content::Shares;
use morphcheck_formula::inputs::reduce::{FEW_ELEMENTS, array_size_edits, array_value_edits, simpler};
use morphcheck_formula::inputs::{LAYOUT, MOST_ITEMS, stated_layout};
use morphcheck_formula::{
    Context, Count, Draw, Floats, Input, Ints, Key, LaidOut, Length, Made, Parsed, Problem, Setting, Sizes, Takes,
    Values,
};
use morphcheck_value::axes::UNTOLD;
use morphcheck_value::elements::blocks;
use morphcheck_value::{Array, DType, Value, checked_len};

/// Past this many shapes the arrays are not counted.
const MOST_SHAPES: usize = 100_000;

enum Elements {
    Listed(Values),
    Ints(Ints),
    Floats(Floats),
    Complexes(Complexes),
}

pub struct Arrays {
    shape: Vec<Length>,
    dtype: DType,
    elements: Elements,
    /// Real numbers stay in general position, as they shrink too: equal rows would be ties that nobody asked for.
    keeps_distinct: bool,
    layers: OnceLock<Vec<Layer>>,
}

/// The shapes that one more step of a bound brings, each with its number of arrays; and the number of all so far.
#[derive(Clone)]
struct Layer {
    shapes: Vec<(Vec<usize>, u128)>,
    total: u128,
}

impl Arrays {
    pub const INT: Key = Key::new("int", Takes::Range(&Takes::Int), "The elements are whole numbers in this range");
    pub const FLOAT: Key = Key::new("float", Takes::Range(&Takes::Number), "The elements are floats in this range");
    const RANGES: &[Key] = &[Self::INT, Self::FLOAT];
    pub const VALUES: Key = Key::new(
        "values",
        Takes::Either(&[Takes::List(&Takes::Either(&[Takes::Number, Takes::Flag])), Takes::Table(Self::RANGES)]),
        "The values that an element may have",
    );
    pub const KEYS: &[Key] = &[
        Key::new("shape", Takes::OneOrMore(&Length::TAKES), "For each axis a number, a range, or another input's name"),
        Key::new("max-shape", Takes::OneOrMore(&Takes::Count(1, 1 << 30)), "Every shape up to this one"),
        Key::new("dtype", Takes::Choice(|_| DType::ALL.map(DType::name).into()), "The type of the elements"),
        Self::VALUES,
        Self::INT,
        Self::FLOAT,
        LAYOUT,
    ];

    pub fn parse(setting: &Setting, table: &Setting, context: &Context) -> Parsed {
        setting.within(Self::KEYS)?;
        let up_to = |axis: &Setting| Ok(Length::Between(1, axis.count(1, 1 << 30)? as usize));
        let shape: Vec<_> = match (setting.get("shape"), setting.get("max-shape")) {
            (Some(shape), None) => shape.one_or_more()?.iter().map(|axis| Length::parse(axis, context)).collect(),
            (None, Some(most)) => most.one_or_more()?.iter().map(up_to).collect(),
            _ => Err(setting.problem("an array needs either `shape` or `max-shape`")),
        }?;
        let stated = stated_layout(table)?.or(stated_layout(setting)?);
        if let Some(layout) = stated.filter(|layout| layout.len() != shape.len()) {
            let message = format!("the layout {layout} needs {} axes, found {}", layout.len(), shape.len());
            return Err(table.problem(message));
        }
        // Only a last axis that is always short, after a first that isn't, is taken for channels.
        let is_untold = match shape[..] {
            [first, _, Length::Between(least, most)] => least <= 4 && (least < most || first.most() <= 4),
            _ => shape.len() == 3,
        };
        let dtype = setting.optional("dtype", |it| DType::named(it.text()?).map_err(|problem| problem.at(&it.span)))?;
        let mut arrays = Self::new(shape, dtype.map(DType::real), setting)?;
        if let Some(dtype) = dtype.filter(|dtype| dtype.is_complex()) {
            let is_whole = matches!(arrays.elements, Elements::Ints(_));
            let part: Box<dyn Input> = match arrays.elements {
                Elements::Listed(values) => Box::new(values),
                Elements::Ints(ints) => Box::new(ints),
                Elements::Floats(floats) => Box::new(floats),
                Elements::Complexes(complexes) => complexes.part,
            };
            (arrays.dtype, arrays.elements) = (dtype, Elements::Complexes(Complexes { part, is_whole }));
        }
        let inner = Box::new(Self { keeps_distinct: matches!(arrays.elements, Elements::Floats(_)), ..arrays });
        Ok(match stated.or(is_untold.then_some(UNTOLD)) {
            Some(layout) => Box::new(LaidOut { inner, layout: layout.into(), span: setting.span.clone() }),
            None => inner,
        })
    }

    /// `setting` may narrow the elements with `values`, `int` or `float`.
    pub fn new(shape: Vec<Length>, dtype: Option<DType>, setting: &Setting) -> Result<Self, Problem> {
        let largest = Vec::from_iter(shape.iter().map(|axis| axis.most()));
        if !checked_len(&largest).is_ok_and(|length| length <= MOST_ITEMS) {
            return Err(setting.problem("these arrays could have more than 2^26 elements"));
        }
        let (dtype, elements) = elements(setting, dtype)?;
        Ok(Self { shape, dtype, elements, keeps_distinct: false, layers: OnceLock::new() })
    }

    /// Whether a value has our dtype, our axes, and our length on each axis that has only one.
    pub fn is_kind_of(&self, value: &Value) -> bool {
        let fits = |(axis, &length): (&Length, &usize)| !matches!(*axis, Length::Between(low, high) if low == high && low != length);
        value.as_array().is_some_and(|array| {
            array.dtype() == self.dtype
                && array.shape().len() == self.shape.len()
                && self.shape.iter().zip(array.shape()).all(fits)
        })
    }

    pub fn lengths(&self) -> &[Length] {
        &self.shape
    }

    /// An array whose elements stand these shares, from 0 to 1, of the way through their range.
    pub fn from_shares(&self, shape: Vec<usize>, mut shares: Shares) -> Array {
        let array = match &self.elements {
            Elements::Listed(Values(values)) => {
                Array::from_scalars(self.dtype, vec![values.len()], values).map(|all| {
                    let (size, mut bytes) = (self.dtype.size(), Vec::new());
                    for share in blocks(shape.iter().product()).flat_map(shares) {
                        let at = ((share * values.len() as f64) as usize).min(values.len() - 1);
                        bytes.extend_from_slice(&all.bytes()[at * size..][..size]);
                    }
                    Array::from_bytes(self.dtype, shape, bytes)
                })
            }
            &Elements::Floats(floats) => Array::from_blocks(self.dtype, shape, |positions| {
                let mut numbers = shares(positions);
                numbers.iter_mut().for_each(|share| *share = floats.at(*share));
                Ok(numbers)
            }),
            Elements::Complexes(_) => unreachable!("no image is complex"),
            &Elements::Ints(Ints { low, high }) => {
                // Floats hold whole numbers exactly only this far.
                let (low, high) = (low.max(high.min(-(1 << 52))), high.min(low.max(1 << 52)));
                let (count, last) = ((high - low + 1) as f64, (high - low) as i64);
                let mut steps =
                    |positions| shares(positions).into_iter().map(move |it| ((it * count) as i64).min(last));
                match i64::try_from(low).and_then(|low| i64::try_from(high).map(|_| low)) {
                    Ok(low) => Array::from_blocks(self.dtype, shape, |at| Ok(steps(at).map(|it| low + it).collect())),
                    Err(_) => Array::from_blocks(self.dtype, shape, |at| {
                        Ok(steps(at).map(|it| low + i128::from(it)).collect())
                    }),
                }
            }
        };
        array.expect("the elements were checked against the dtype")
    }

    /// Narrows integers that were left to their dtype's whole range.
    pub fn narrowed(mut self, low: i128, high: i128) -> Self {
        if let Elements::Ints(ints) = &mut self.elements {
            *ints = Ints { low: ints.low.max(low), high: ints.high.min(high) };
        }
        self
    }

    fn element(&self) -> &dyn Input {
        match &self.elements {
            Elements::Listed(values) => values,
            Elements::Ints(ints) => ints,
            Elements::Floats(floats) => floats,
            Elements::Complexes(complexes) => complexes,
        }
    }

    /// The shapes whose longest free side is this; with the least side, also those that have no free side.
    fn layer(&self, side: usize, sizes: Sizes) -> Vec<Vec<usize>> {
        let ranges = Vec::from_iter(self.shape.iter().map(|axis| axis.range(sizes)));
        let is_new = |shape: &Vec<usize>| {
            side == 0 || shape.iter().zip(&ranges).any(|(&length, it)| length == side && length > *it.start())
        };
        let mut shapes = vec![Vec::new()];
        for range in ranges.iter().map(|it| *it.start()..=side.clamp(*it.start(), *it.end())) {
            let longer = shapes.iter().flat_map(|shape| range.clone().map(move |side| [shape, &[side][..]].concat()));
            shapes = longer.take(MOST_SHAPES).collect();
        }
        shapes.retain(is_new);
        shapes.sort_by_key(|shape| shape.iter().product::<usize>());
        shapes
    }

    fn longest_free_side(&self) -> usize {
        self.shape.iter().filter_map(|axis| axis.growth("")).map(|(_, most)| most).max().unwrap_or(0)
    }

    /// The first layers, for as long as their arrays can be numbered.
    fn layers(&self, sizes: Sizes) -> Cow<'_, [Layer]> {
        let list = || {
            let (radix, mut total, mut layers, mut shapes) = (self.element().size(sizes), 0_u128, Vec::new(), 0);
            for side in 0..=self.longest_free_side() {
                let counted = |shape: Vec<usize>| {
                    let count = radix?.checked_pow(shape.iter().product::<usize>() as u32)?;
                    total = total.checked_add(count)?;
                    Some((shape, count))
                };
                let Some(own) = self.layer(side, sizes).into_iter().map(counted).collect::<Option<Vec<_>>>() else {
                    break;
                };
                shapes += own.len() + 1;
                if shapes >= MOST_SHAPES {
                    break;
                }
                layers.push(Layer { shapes: own, total });
            }
            layers
        };
        if self.depends().is_empty() { Cow::Borrowed(self.layers.get_or_init(list)) } else { Cow::Owned(list()) }
    }

    fn build(&self, shape: Vec<usize>, element: impl FnMut() -> Made) -> Made {
        let items: Vec<_> = std::iter::repeat_with(element).take(shape.iter().product()).collect::<Result<_, _>>()?;
        Ok(Array::from_scalars(self.dtype, shape, &items).expect("the elements were checked against the dtype").into())
    }

    fn fill(&self, shape: Vec<usize>, draw: &mut Draw) -> Made {
        if let Elements::Floats(floats) = &self.elements {
            return self.build(shape, || Ok(Value::Float(floats.at(draw.rng.f64()))));
        }
        if matches!(self.elements, Elements::Complexes(_)) && self.element().size(&[]).is_none() {
            let full = &mut Draw { rng: draw.rng.fork(), scale: 1.0, ..*draw };
            return self.build(shape, || self.element().sample(full));
        }
        let few = [self.element().sample(draw)?, self.element().sample(draw)?];
        let (style, count) = (draw.rng.u8(..16), self.element().size(&[]).unwrap_or(1));
        self.build(shape, || match style {
            0 => Ok(few[draw.rng.usize(..2)].clone()),
            1 if draw.rng.u8(..8) > 0 => Ok(few[0].clone()),
            2..=4 => self.element().sample(draw),
            _ => self.element().nth(draw.rng.u128(..count), &[]),
        })
    }
}

fn elements(setting: &Setting, stated: Option<DType>) -> Result<(DType, Elements), Problem> {
    let nested = setting.get("values").filter(|values| values.entries().is_ok());
    let table = nested.map_or(Ok(setting), |nested| nested.within(Arrays::RANGES))?;
    let given: Vec<_> = ["values", "int", "float"].into_iter().filter_map(|key| Some((key, table.get(key)?))).collect();
    let (key, given) = match given[..] {
        [only] => only,
        [] => {
            let dtype = stated.unwrap_or(DType::F64);
            let ints = dtype.int_range().map(|(low, high)| Elements::Ints(Ints { low, high }));
            return Ok((dtype, ints.unwrap_or(Elements::Floats(Floats { low: 0.0, high: 1.0 }))));
        }
        [_, (_, second), ..] => return Err(second.problem("give only one of `values`, `int` and `float`")),
    };
    let numbers = given.to_value().array().ok().filter(|numbers| numbers.shape().len() <= 1);
    let numbers = numbers.ok_or_else(|| given.expected("a list of numbers"))?;
    let dtype = stated.unwrap_or(if key == "float" { DType::F64 } else { numbers.dtype() });
    let cast = numbers.cast(dtype).ok().filter(|_| key != "float" || dtype.is_float());
    let cast = cast.ok_or_else(|| given.problem(format!("these values don't fit {dtype}")))?;
    let elements = match key {
        "int" => Elements::Ints(Ints::parse(given)?),
        "float" => Elements::Floats(
            Floats::parse(given).map(|it| Floats { low: dtype.round(it.low), high: dtype.round(it.high) })?,
        ),
        _ => Elements::Listed(Values::parse(given).map(|_| Values::distinct(cast.items()))?),
    };
    Ok((dtype, elements))
}

impl Input for Arrays {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.within(usize::MAX, sizes)
    }

    fn count(&self, sizes: Sizes) -> Count {
        let (elements, mut lengths) = (self.element().count(sizes), vec![1]);
        let ranges = Vec::from_iter(self.shape.iter().map(|axis| axis.range(sizes)));
        // Where the largest are vastly many, only those near them add to the digits that are kept.
        let is_vast = !matches!(elements.to_the(ranges.iter().map(|it| it.end()).product()), Count::Exact(_));
        let kept = if is_vast { [64, 8, 1][(ranges.len() / 3).min(2)] } else { usize::MAX };
        for range in ranges {
            let sides = range.rev().take(kept);
            lengths = lengths.iter().flat_map(|length| sides.clone().map(move |side| length * side)).collect();
        }
        Count::sum(lengths.into_iter().map(|length| elements.to_the(length)))
    }

    fn most_items(&self) -> usize {
        self.shape.iter().map(|axis| axis.most()).product()
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        Some((if self.shape.len() == 1 { "length" } else { "sides" }, self.longest_free_side()))
            .filter(|(_, most)| *most > 0)
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        self.layers(sizes).get(bound.min(self.longest_free_side())).map(|layer| layer.total)
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let layers = self.layers(sizes);
        let shapes = layers.iter().flat_map(|layer| &layer.shapes).map(|(shape, count)| (shape, *count));
        let (shape, mut index) = locate(index, shapes).expect("the index is below the size");
        let radix = self.element().size(sizes).unwrap_or(1);
        self.build(shape.clone(), || self.element().nth(take_digit(&mut index, radix), sizes))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.fill(self.shape.iter().map(|axis| axis.sample(draw)).collect(), draw)
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        let Some(array) = value.as_array().filter(|_| self.is_kind_of(value)) else {
            return false;
        };
        let is_element = |item: Value| match (&self.elements, item.as_float()) {
            (Elements::Ints(ints), Some(number)) if number.fract() == 0.0 => {
                ints.admits(&Value::Int(item.as_int().unwrap_or(number as i128)), sizes)
            }
            _ => self.element().admits(&item, sizes),
        };
        self.shape.iter().zip(array.shape()).all(|(axis, length)| axis.range(sizes).contains(length))
            && match (&self.elements, array.elements().extremes()) {
                (Elements::Floats(_), Some(ends)) => !array.has_nan() && ends.into_iter().all(is_element),
                (Elements::Ints(_), Some(ends)) if !self.dtype.is_inexact() => ends.into_iter().all(is_element),
                _ => array.items().all(is_element),
            }
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let Some(array) = value.as_array().filter(|_| self.is_kind_of(value)) else {
            return no_edits();
        };
        let least = |axis: &Length| if let Length::Between(low, _) = *axis { low } else { usize::MAX };
        match (stage, &self.elements) {
            (Stage::Size, _) => array_size_edits(array, self.shape.iter().map(least).collect()),
            (Stage::Values, Elements::Ints(ints)) => array_value_edits(array, |item| {
                let whole = item.as_int().unwrap_or_else(|| item.as_float().unwrap_or(0.0) as i128);
                simpler(ints, &Value::Int(whole))
            }),
            // So many are edited only by the stretch, which would make them equal.
            (Stage::Values, _) if self.keeps_distinct && array.len() > FEW_ELEMENTS => no_edits(),
            (Stage::Values, _) => {
                let sizes = |array: &Array| {
                    Value::set(array.floats().into_iter().map(|it| Value::Float(it.abs())).collect()).weight()
                };
                let is_wanted = move |new: &Value| {
                    !self.keeps_distinct || new.as_array().is_some_and(|new| sizes(new) >= sizes(array))
                };
                let edits = array_value_edits(array, |item| simpler(self.element(), item));
                within(edits, move |new| Some(new).filter(is_wanted))
            }
        }
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let Some(array) = value.as_array() else { return self.sample(draw) };
        let axes = self.shape.iter().zip(array.shape());
        self.fill(axes.map(|(axis, &length)| if draw.rng.bool() { length } else { axis.sample(draw) }).collect(), draw)
    }

    fn depends(&self) -> Vec<usize> {
        self.shape.iter().filter_map(|axis| axis.sizer()).collect()
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let mut array = Array::clone(value.as_array()?);
        for (axis, _) in self.shape.iter().enumerate().filter(|(_, length)| length.sizer() == Some(sizer)) {
            array =
                array.gather(axis, (0..*array.shape().get(axis)?).filter(|position| !gone.contains(position))).ok()?;
        }
        Some(array.into())
    }
}
