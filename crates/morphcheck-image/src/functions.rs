//! What formulas can do with images.

use morphcheck_formula::functions::{Function as F, geometric, pad, shape_of};
use morphcheck_formula::stop::{Outcome, Stop, error};
use morphcheck_formula::{Extent, Problem};
use morphcheck_value::selection::{Axis, Selection};
use morphcheck_value::{Array, DType, Value, checked_len};

use crate::components::{components, relabel};
use crate::conversion::Conversion;

/// SciPy's names for what lies beyond the border, and NumPy's.
pub const BORDERS: [(&str, &str); 6] = [
    ("zero", "constant"),
    ("nearest", "edge"),
    ("edge", "edge"),
    ("reflect", "symmetric"),
    ("mirror", "reflect"),
    ("wrap", "wrap"),
];

pub const FUNCTIONS: &[F] = &[
    F::new("width(x)", "an image's number of columns", |a| Ok(extent(&a[0])?.width.into())),
    F::new("height(x)", "an image's number of rows", |a| Ok(extent(&a[0])?.height.into())),
    F::new("depth(x)", "a volume's number of slices; 1 for a flat image", |a| Ok(extent(&a[0])?.depth.into())),
    F::new("channels(x)", "an image's values per pixel", |a| Ok(extent(&a[0])?.channels.into())),
    F::new("sides(x)", "the lengths of an image's axes, without its channels or batch", |a| {
        let image = a[0].numbers()?;
        Ok(Value::tuple(image.space()?.into_iter().map(|axis| image.shape()[axis].into())))
    }),
    F::new("space(x)", "the numbers of those axes", |a| {
        Ok(Value::tuple(a[0].numbers()?.space()?.into_iter().map(Value::from)))
    }),
    F::new("flipdepth(x)", "a volume with its slices in reverse order", |a| {
        geometric(&a[0], &|x| Ok(x.select(&Selection::whole(x).flip(x.axis_of('D')?))))
    }),
    F::new("shift(x, down, across)", "an image moved, with what falls off coming back in", |a| {
        let rolled = |x: Array, (axis, by): (usize, &Value)| {
            let (length, by) = (x.shape()[axis] as i128, by.int()?);
            x.gather(axis, (0..length).map(|at| (at - by % length).rem_euclid(length) as usize))
        };
        geometric(&a[0], &|x| x.plane()?.into_iter().zip(&a[1..]).try_fold(x.clone(), rolled))
    }),
    F::new("interior(x, r)", "without a border of r pixels; r may be 0", |a| {
        let rim = a[1].count()?;
        geometric(&a[0], &|x| cropped(x, |length| rim.min(length)..length.saturating_sub(rim).max(rim.min(length))))
    }),
    F::new("patch(x, side)", "the middle of an image, at most this many pixels each way", |a| {
        let side = a[1].count()?;
        geometric(&a[0], &|x| cropped(x, |length| central(length, side)))
    }),
    F::new(
        "extend(x, r, border)",
        "with r more pixels all round: zero, nearest, reflect, mirror or wrap, as SciPy means them",
        |a| {
            let name = a[2].str()?;
            let unknown = || Problem::unknown("border", name, BORDERS.map(|(name, _)| name));
            let (_, mode) = BORDERS.into_iter().find(|(other, _)| *other == name).ok_or_else(unknown)?;
            geometric(&a[0], &|x| pad(x, &a[1], mode, &Value::Int(0)))
        },
    ),
    F::new("gray(x)", "a colour image's brightness", |a| {
        Conversion::Gray.apply(Array::clone(&*a[0].array()?)).map(Value::from)
    }),
    F::new("mask(x)", "x in two levels: its maximum where it is in the upper half of its range, else 0", mask),
    F::new("soften(x)", "8- or 16-bit unsigned x at half its contrast, clear of black and white; else x", soften),
    F::new("uniform(x)", "an image with x's first pixel everywhere", |a| {
        geometric(&a[0], &|x| {
            Ok(if x.is_empty() { x.clone() } else { cropped(x, |_| 0..1)?.broadcast(x.shape()).derived_from(x) })
        })
    }),
    F::new("match(x, y)", "x != 0 if y is a boolean mask, else x", |a| {
        let image = a[0].array()?;
        if a[1].array()?.dtype() != DType::Bool {
            return Ok(a[0].clone());
        }
        Ok(image.mask(|level| level != 0.0).derived_from(&image).into())
    }),
    F::new("impulse(shape)", "a boolean pattern with only its centre set; one number gives a square", |a| {
        let mut shape = shape_of(&a[0])?;
        shape.resize(shape.len().max(2), shape.first().copied().unwrap_or(1));
        let centre = shape.iter().fold(0, |position, length| position * length + length / 2);
        Ok(Array::from_bools(shape.clone(), (0..checked_len(&shape)?).map(|at| at == centre)).constant().into())
    }),
    F::new(
        "paint(white, pattern, margin=0)",
        "a pattern of levels 0 to 255 in a black margin, as an image like white",
        paint,
    ),
    F::new("middle(y, shape)", "the centre of a result's first channel, as a plain array of this shape", middle),
    F::new(
        "components(x, connectivity=1)",
        "the connected components, numbered from 1; with 2, corners join too",
        |a| components(&*a[0].array()?, a[1].count()?).map(Value::from),
    ),
    F::new("relabel(y)", "labels renumbered in order of appearance, with 0 kept", |a| {
        relabel(&*a[0].array()?).map(Value::from)
    }),
];

fn extent(value: &Value) -> Outcome<Extent> {
    let image = value.numbers()?;
    image.known_letters()?;
    Ok(Extent::stated(&image))
}

pub fn central(length: usize, kept: usize) -> std::ops::Range<usize> {
    let start = length.saturating_sub(kept) / 2;
    start..length.min(start + kept)
}

/// `kept` is asked for each spatial axis's length.
pub fn cropped(image: &Array, kept: impl Fn(usize) -> std::ops::Range<usize>) -> Outcome<Array> {
    let crop = |selection: Selection, axis: usize| selection.crop(axis, kept(image.shape()[axis]));
    Ok(image.select(&image.space()?.into_iter().fold(Selection::whole(image), crop)))
}

fn mask(args: &[Value]) -> Outcome<Value> {
    let image = args[0].array()?;
    let [low, high] = image.elements().range();
    let on = if high > 0.0 { high } else { 1.0 };
    let is_on = |level: f64| if low < high { level > image.dtype().round(low / 2.0 + high / 2.0) } else { level > 0.0 };
    with_levels(&image, |level| if is_on(level) { on } else { 0.0 })
}

fn with_levels(image: &Array, level: impl Fn(f64) -> f64) -> Outcome<Value> {
    let block = |positions| Ok(image.elements().block(positions).into_iter().map(&level).collect());
    Ok(Array::from_blocks::<f64>(image.dtype(), image.shape().to_vec(), block)?.derived_from(image).into())
}

fn soften(args: &[Value]) -> Outcome<Value> {
    let image = args[0].array()?;
    if ![DType::U8, DType::U16].contains(&image.dtype()) {
        return Ok(args[0].clone());
    }
    let lift = image.elements().magnitude() / 4.0;
    with_levels(&image, |level| (level / 2.0 + lift).round())
}

/// Integer levels are a whole multiple of the pattern's, so that its proportions are exact.
fn paint(args: &[Value]) -> Outcome<Value> {
    let (white, pattern, margin) = (args[0].array()?, args[1].array()?, args[2].count()?);
    if white.space()?.len() != 2 {
        return Err(Stop::Inapplicable("it paints flat images, and this suite's are not".into()));
    }
    if pattern.shape().len() != 2 {
        return error("a pattern has two axes");
    }
    let least = if white.dtype().is_float() { f64::MIN_POSITIVE } else { 1.0 };
    let top = white.elements().range()[1].max(least);
    let level = |value: f64| match value {
        _ if white.dtype().is_float() => Ok(value * top / 255.0),
        _ if top >= 255.0 => Ok(value * (top / 255.0).floor()),
        0.0 | 255.0 => Ok(top * value / 255.0),
        _ => Err(Stop::Inapplicable("it needs 256 grey levels, and this suite's images have fewer".into())),
    };
    let scale = if pattern.dtype() == DType::Bool { 255.0 } else { 1.0 };
    let levels = pattern.floats().into_iter().map(|value| level(value * scale)).collect::<Outcome<Vec<_>>>()?;
    let [rows, columns] = white.plane()?;
    let sides = [(0, rows), (1, columns)]
        .map(|(own, axis)| (pattern.shape()[own] + 2 * margin).max(white.shape()[axis]) - pattern.shape()[own]);
    let widths = Value::list(sides.map(|spare| Value::list([spare / 2, spare - spare / 2].map(Value::from))));
    let painted = Array::from_floats(white.dtype(), pattern.shape().to_vec(), &levels)?;
    let flat = pad(&painted, &widths, "constant", &Value::Int(0))?;
    let mut selection = Selection::whole(&flat);
    let mut axes = Vec::from_iter(white.shape().iter().map(|&length| Axis { source: None, length, step: 1 }));
    (axes[rows], axes[columns]) = (selection.axes[0], selection.axes[1]);
    selection.axes = axes;
    Ok(flat.select(&selection).with_header(white.header.clone()).into())
}

/// A result that is too small gives what there is, which then fails its comparison.
fn middle(args: &[Value]) -> Outcome<Value> {
    let (image, shape) = (args[0].array()?, shape_of(&args[1])?);
    let (Some(&height), Some(&width), 2..) = (shape.first(), shape.last(), image.shape().len()) else {
        return args[0].expected("an image");
    };
    let [rows, columns] = image.plane()?;
    if (0..image.shape().len()).any(|axis| image.shape()[axis] == 0 && axis != rows && axis != columns) {
        return args[0].expected("an image");
    }
    let whole = Selection::whole(&image);
    let mut selection =
        whole.crop(rows, central(image.shape()[rows], height)).crop(columns, central(image.shape()[columns], width));
    selection.axes = vec![selection.axes[rows], selection.axes[columns]];
    Ok(image.select(&selection).with_header(None).into())
}
