//! The `image` input.

use std::ops::RangeInclusive;
use std::sync::Arc;

use morphcheck::shrink::{Edits, Stage, no_edits};
use morphcheck::space::locate;
use morphcheck_formula::inputs::{LAYOUT, sample_length, stated_layout};
use morphcheck_formula::keys::{DTYPE, names};
use morphcheck_formula::{
    Context, Count, Draw, Extent, Input, Key, Length, Made, Outline, Problem, Setting, Sizes, Takes,
};
use morphcheck_value::axes::is_spatial;
use morphcheck_value::selection::{Axis, Selection};
use morphcheck_value::{Array, DType, Header, Value};

use morphcheck_plain::Arrays;
use morphcheck_plain::content::{Content, NAMED};

/// Most images are at most this much larger than the least that is allowed.
const USUAL_SPAN: usize = 63;
const DEFAULT_SIDE: Length = Length::Between(1, 300);
const DEFAULT_VOLUME_SIDE: Length = Length::Between(1, 24);
/// The first cases are all the shapes within this many steps of the least.
const SMALL_SIDES: usize = 5;

pub const KEYS: &[Key] = &[
    Key::new("dtype", Takes::OneOrMore(&DTYPE), "The types of the pixels. Default: uint8"),
    Key::new("width", Length::TAKES, "A number, a range, or another input's name. Default: 1 to 300"),
    Key::new("height", Length::TAKES, "A number, a range, or another input's name. Default: 1 to 300"),
    Key::new("depth", Length::TAKES, "A number, a range, or another input's name; it makes a volume"),
    Key::new("channels", Takes::OneOrMore(&Takes::Count(1, 4)), "The values for each pixel. Default: 1"),
    Key::new("spacing", Takes::Range(&Takes::Below(1e6)), "The range that each axis's spacing is drawn from"),
    Key::new("content", Takes::OneOrMore(&Takes::Choice(|_| names(NAMED))), "What they show. Default: all of these"),
    Arrays::VALUES,
    Arrays::INT,
    Arrays::FLOAT,
    LAYOUT,
];

pub struct Images {
    /// Depth, if it is a volume, then height and width.
    sides: Vec<Length>,
    /// Whether the height and the width were stated. One that wasn't is swept over the usual span only.
    is_stated: [bool; 2],
    /// One for each dtype and number of channels.
    kinds: Vec<Arrays>,
    /// The order of the axes, if it is not slices, rows, columns and channels.
    layout: Option<String>,
    /// Empty for all.
    contents: Vec<Content>,
    /// The range that each axis's spacing is drawn from.
    spacing: Option<(f64, f64)>,
}

impl Images {
    pub fn parse(setting: &Setting, table: &Setting, context: &Context) -> Result<Self, Problem> {
        setting.within(KEYS)?;
        let side = |side: &Setting| match Length::parse(side, context)? {
            Length::Between(0, _) => Err(side.problem("an image's sides start at 1")),
            length => Ok(length),
        };
        let depth = setting.optional("depth", side)?;
        let default = if depth.is_some() { DEFAULT_VOLUME_SIDE } else { DEFAULT_SIDE };
        let flat =
            [setting.optional("height", side)?.unwrap_or(default), setting.optional("width", side)?.unwrap_or(default)];
        let sides: Vec<_> = depth.into_iter().chain(flat).collect();
        let each = |key| setting.optional(key, Setting::one_or_more).map(Option::unwrap_or_default);
        let mut dtypes = each("dtype")?.iter().map(Setting::dtype).collect::<Result<Vec<_>, _>>()?;
        let mut channels = each("channels")?.iter().map(|count| count.count(1, 4)).collect::<Result<Vec<_>, _>>()?;
        if dtypes.is_empty() {
            dtypes.push(if setting.get("float").is_some() { DType::F64 } else { DType::U8 });
        }
        if channels.is_empty() {
            channels.push(1);
        }
        let layout = stated_layout(table)?.or(stated_layout(setting)?);
        let has_colours = channels.iter().any(|&count| count > 1);
        let needed = String::from(&"DHW"[3 - sides.len()..]) + if has_colours { "C" } else { "" };
        if let Some(layout) = layout
            && (!needed.chars().all(|letter| layout.contains(letter)) || layout.contains('D') != depth.is_some())
        {
            return Err(table.problem(format!("the layout {layout} doesn't fit images whose axes are {needed}")));
        }
        let mut kinds = Vec::new();
        for (dtype, count) in
            dtypes.iter().flat_map(|&dtype| channels.iter().map(move |&count| (dtype, count as usize)))
        {
            let length = |letter| match letter {
                'N' => Length::Between(1, 1),
                'C' => Length::Between(count, count),
                _ => sides[side_of(letter, sides.len())],
            };
            let shape = match layout {
                Some(layout) => layout.chars().map(length).collect(),
                None => sides.iter().copied().chain((count > 1).then(|| length('C'))).collect(),
            };
            let arrays = Arrays::new(shape, Some(dtype), setting)?;
            // No filter is written for pixels near 2^63, so wide integers get 16 bits unless more is asked for.
            let is_narrowed = dtype.size() > 2 && setting.get("int").or(setting.get("values")).is_none();
            kinds.push(if is_narrowed { arrays.narrowed(-(1 << 15), (1 << 16) - 1) } else { arrays });
        }
        let contents = each("content")?.iter().map(|name| name.choice("content", &NAMED)).collect::<Result<_, _>>()?;
        let positive = |end: &Setting| match end.float() {
            Ok(step @ 1e-6..1e6) => Ok(step),
            _ => Err(end.expected("a spacing above zero")),
        };
        let is_stated = ["height", "width"].map(|key| setting.get(key).is_some());
        let spacing = setting.optional("spacing", |range| range.range(positive))?;
        Ok(Self { sides, is_stated, kinds, layout: layout.map(String::from), contents, spacing })
    }

    /// The small shapes in turn; then a sweep of every width and height on the even indices, among random shapes.
    fn shape(&self, draw: &mut Draw) -> Vec<usize> {
        let ranges: Vec<_> = self.sides.iter().map(|side| side.range(draw.sizes)).collect();
        let mut shape = random_shape(&ranges, draw);
        let (height, width) = (ranges.len() - 2, ranges.len() - 1);
        let least = |axis: usize, steps: usize| (ranges[axis].start() + steps).min(*ranges[axis].end());
        match draw.index.map(|index| index as usize) {
            Some(index) if index < SMALL_SIDES * SMALL_SIDES => {
                let (ring, along) = (index.isqrt(), index - index.isqrt().pow(2));
                let steps = if along % 2 == 0 { (along / 2, ring) } else { (ring, along / 2) };
                (shape[height], shape[width]) = (least(height, steps.0), least(width, steps.1));
            }
            Some(index) if index % 2 == 0 => {
                let turn = (index - SMALL_SIDES * SMALL_SIDES) / 2;
                let (axis, steps) = (width - turn % 2, SMALL_SIDES + turn / 2);
                if ranges[axis].contains(&(ranges[axis].start() + steps)) && self.is_stated[axis - height]
                    || steps <= USUAL_SPAN
                {
                    shape[axis] = least(axis, steps);
                }
            }
            _ => {}
        }
        shape
    }

    fn paint(&self, kind: &Arrays, shape: Vec<usize>, draw: &mut Draw) -> Value {
        let all = NAMED.map(|(_, content)| content);
        let choices = if self.contents.is_empty() { &all[..] } else { &self.contents };
        let weighted = || choices.iter().map(|&content| (content, content.weight()));
        let pick = draw.rng.u128(..weighted().map(|(_, weight)| weight).sum::<u128>());
        // A size that comes only once, and a probe, get the content that shows most.
        let is_first_pass = draw.index.is_some_and(|index| index < 25 || (index < 260 && index % 2 == 0));
        let wants_noise =
            (is_first_pass || (draw.is_probe && draw.rng.u8(..4) > 0)) && choices.contains(&Content::Noise);
        let content = locate(pick, weighted()).filter(|_| !wants_noise).map_or(Content::Noise, |(content, _)| content);
        let size = [shape[..shape.len() - 2].iter().product(), shape[shape.len() - 2], shape[shape.len() - 1]];
        let axis = self.layout.as_ref().map_or(Some(shape.len()), |layout| layout.find('C'));
        let channels = axis.and_then(|axis| kind.lengths().get(axis)).map(|count| count.most());
        let mut plane = || kind.from_shares(shape.clone(), content.paint(size, &mut draw.rng));
        let image = match channels {
            None => plane(),
            Some(count) => interleaved(&Vec::from_iter((0..count).map(|_| plane()))),
        };
        // Any header format holds these exactly.
        let step = |(low, high): (f64, f64), share: f64| {
            (((low + (high - low) * share) * 64.0).round() / 64.0).clamp(low, high)
        };
        let spacing = self.spacing.map(|range| self.sides.iter().map(|_| step(range, draw.rng.f64())).collect());
        let Some(layout) = &self.layout else { return self.labelled(image, spacing) };
        let mut selection = Selection::whole(&image);
        let axis = |letter| match letter {
            'N' => Axis { source: None, length: 1, step: 1 },
            'C' => selection.axes[self.sides.len()],
            _ => selection.axes[side_of(letter, self.sides.len())],
        };
        selection.axes = layout.chars().map(axis).collect();
        let arranged = |steps: Vec<f64>| {
            let step = |letter| if is_spatial(letter) { steps[side_of(letter, steps.len())] } else { 1.0 };
            layout.trim_end_matches(['N', 'C']).chars().map(step).collect()
        };
        self.labelled(image.select(&selection), spacing.map(arranged))
    }

    /// A volume has to say that it is one, or a thin one would pass for a colour image.
    fn labelled(&self, array: Array, spacing: Option<Vec<f64>>) -> Value {
        let plain = (self.sides.len() == 3).then(|| Header::plain(3));
        let image = array.with_header(spacing.map(Header::upright).or(plain).map(Arc::new));
        if let Some(layout) = &self.layout { image.with_layout(layout) } else { image }.into()
    }
}

/// Planes as the channels of one image.
fn interleaved(planes: &[Array]) -> Array {
    let (first, size) = (&planes[0], planes[0].dtype().size());
    let mut bytes = vec![0; first.bytes().len() * planes.len()];
    for (channel, plane) in planes.iter().enumerate() {
        for (byte, offset) in (0..size).map(|byte| (byte, channel * size + byte)) {
            let places = bytes.iter_mut().skip(offset).step_by(size * planes.len());
            places.zip(plane.bytes().iter().skip(byte).step_by(size)).for_each(|(place, byte)| *place = *byte);
        }
    }
    first.with_bytes([first.shape(), &[planes.len()]].concat(), bytes)
}

/// Where D, H or W stands among the sides.
fn side_of(letter: char, sides: usize) -> usize {
    sides - 1 - "WHD".find(letter).unwrap_or(0)
}

fn random_shape(ranges: &[RangeInclusive<usize>], draw: &mut Draw) -> Vec<usize> {
    let is_large = draw.scale == 1.0 && draw.rng.u8(..40) == 0;
    let usual = |range: &RangeInclusive<usize>| *range.start()..=(range.start() + USUAL_SPAN).min(*range.end());
    let mut shape: Vec<_> =
        ranges.iter().map(|range| sample_length(if is_large { range.clone() } else { usual(range) }, draw)).collect();
    let (height, width) = (ranges.len() - 2, ranges.len() - 1);
    let block = 4 << draw.rng.u8(..5);
    let axis = if draw.rng.bool() { height } else { width };
    match draw.rng.u8(..20) {
        0 => shape[axis] = 0,
        1 | 2 => shape[height] = shape[width],
        // Unrolled and vectorised loops go wrong around multiples of their width.
        3..=5 if draw.scale == 1.0 => shape[axis] = shape[axis].next_multiple_of(block) + draw.rng.usize(..3) - 1,
        6 => shape.iter_mut().for_each(|side| *side = side.next_multiple_of(block.min(8))),
        _ => {}
    }
    shape.iter().zip(ranges).map(|(&side, range)| side.clamp(*range.start(), *range.end()).max(1)).collect()
}

impl Input for Images {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        let total = self.kinds.iter().try_fold(0_u128, |total, kind| total.checked_add(kind.size(sizes)?));
        total.filter(|_| self.contents.is_empty() && self.spacing.is_none())
    }

    fn count(&self, sizes: Sizes) -> Count {
        let is_plain = self.contents.is_empty() && self.spacing.is_none();
        if is_plain { Count::sum(self.kinds.iter().map(|kind| kind.count(sizes))) } else { Count::Endless }
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        self.kinds[0].growth().filter(|_| self.kinds.len() == 1 && self.contents.is_empty() && self.spacing.is_none())
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        self.kinds[0].within(bound, sizes)
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let kinds = self.kinds.iter().map(|kind| (kind, kind.size(sizes).unwrap_or(u128::MAX)));
        let (kind, index) = locate(index, kinds).expect("the index is below the size");
        kind.nth(index, sizes)
            .map(|value| value.as_array().map_or(value.clone(), |array| self.labelled(Array::clone(array), None)))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let kind = &self.kinds[draw.rng.usize(..self.kinds.len())];
        Ok(self.paint(kind, self.shape(draw), draw))
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.kinds.iter().any(|kind| kind.admits(value, sizes))
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        self.kinds.iter().find(|kind| kind.is_kind_of(value)).map_or_else(no_edits, |kind| kind.edits(value, stage))
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let Some(array) = value.as_array().filter(|array| array.shape().len() >= self.sides.len()) else {
            return self.sample(draw);
        };
        let own = self.kinds.iter().find(|kind| kind.is_kind_of(value)).filter(|_| draw.rng.bool());
        let kind = own.unwrap_or(&self.kinds[draw.rng.usize(..self.kinds.len())]);
        let fresh = self.shape(draw);
        let side = |((&old, fresh), length): ((&usize, usize), &Length)| {
            let range = length.range(draw.sizes);
            [old, old, fresh, draw.rng.usize(old / 2..=2 * old + 8)][draw.rng.usize(..4)]
                .clamp(*range.start(), *range.end())
                .max(1)
        };
        let Extent { depth, height, width, .. } = Extent::stated(array);
        let shape =
            [depth, height, width][3 - self.sides.len()..].iter().zip(fresh).zip(&self.sides).map(side).collect();
        Ok(self.paint(kind, shape, draw))
    }

    fn depends(&self) -> Vec<usize> {
        self.kinds[0].depends()
    }

    fn without(&self, value: &Value, sizer: usize, gone: &std::ops::Range<usize>) -> Option<Value> {
        self.kinds[0].without(value, sizer, gone)
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        crate::outline::outline(value)
    }
}
