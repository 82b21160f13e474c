//! The `white` input: one all-white image for each kind that another input has. Relations that need a picture of their
//! own, such as an impulse, paint it on one of these, and so learn the subject's dtype, channels, range and least size.

use morphcheck::random::Stream;
use morphcheck::shrink::{Edits, Stage};
use morphcheck_formula::features::spatial_axes;
use morphcheck_formula::{Context, Draw, Extent, Input, Made, Outline, Parsed, Problem, Setting, Sizes, Values};
use morphcheck_value::{Array, DType, Value};

const SAMPLES: u64 = 96;
/// Large images take long to make, so sampling ends once so many of them in a row have been of known kinds.
const LARGE_SAMPLES: u64 = 20;

/// The greatest finite level, or 0 if that is less.
fn brightest(image: &Array) -> f64 {
    match image.elements().range()[1] {
        f64::INFINITY => image.floats().into_iter().filter(|level| level.is_finite()).fold(0.0, f64::max),
        greatest => greatest.max(0.0),
    }
}

pub fn parse(setting: &Setting, context: &Context) -> Parsed {
    let name = setting.text()?;
    let others = || context.declared.iter().filter(|(_, _, declared)| declared.get("white").is_none());
    let unknown = || Problem::unknown("input", name, others().map(|&(_, name, _)| name)).at(&setting.span);
    let declared = others().find(|&&(_, other, _)| other == name).ok_or_else(unknown)?.2;
    // Without the other inputs in sight, one that is a list of `white` can't lead back here.
    let sized: Vec<_> =
        context.declared.iter().copied().filter(|(_, _, it)| it.get("int").or(it.get("values")).is_some()).collect();
    let model = Context { declared: &sized, ..*context }.parse(declared)?;
    let sizes = vec![Value::Int(1); context.declared.iter().map(|&(index, ..)| index + 1).max().unwrap_or(0)];
    let mut kinds: Vec<(Array, f64)> = Vec::new();
    let mut large = 0;
    for index in 0..SAMPLES {
        let scale = if index % 2 == 0 { 0.001 } else { 1.0 };
        let rng = Stream::new(0).at(index);
        let sample = model.sample(&mut Draw { rng, scale, ..Draw::probe(0, &sizes) })?;
        let Some(image) = sample.array().ok().filter(|image| image.shape().len() >= 2 && !image.is_empty()) else {
            continue;
        };
        let brightest = brightest(&image);
        large = if sample.is_large() { large + 1 } else { 0 };
        let kind = |image: &Array| (image.dtype(), spatial_axes(image), Extent::stated(image).channels);
        match kinds.iter_mut().find(|(other, _)| kind(other) == kind(&image)) {
            Some((smallest, level)) => {
                *level = brightest.max(*level);
                if image.len() < smallest.len() {
                    *smallest = Array::clone(&image);
                }
            }
            None => {
                kinds.push((Array::clone(&image), brightest));
                large = 0;
            }
        }
        if large == LARGE_SAMPLES {
            break;
        }
    }
    kinds.sort_by_key(|(image, _)| (image.dtype(), image.len()));
    let whites = kinds.into_iter().filter_map(|(image, brightest)| {
        // A file's brightest pixel is an accident; a declared range is meant.
        let level = match image.dtype() {
            DType::U8 if model.listed() > 0 => 255.0,
            _ if brightest == 0.0 => 1.0,
            _ => brightest,
        };
        let pixel = Array::from_floats(image.dtype(), vec![], &[level]).ok()?;
        Some(pixel.broadcast(image.shape()).derived_from(&image).into())
    });
    let whites = Values::distinct(whites);
    if whites.0.is_empty() {
        return Err(setting.problem(format!("this needs images, and `{name}` has none")));
    }
    Ok(Box::new(Whites(whites)))
}

/// Unlike plain `Values`, these are described as images, and are not options to combine pairwise.
struct Whites(Values);

impl Input for Whites {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.0.size(sizes)
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        self.0.nth(index, sizes)
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.0.sample(draw)
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.0.admits(value, sizes)
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        self.0.edits(value, stage)
    }

    /// Leaves out the size, since the picture that gets painted has another.
    fn outline(&self, value: &Value) -> Option<Outline> {
        let mut outline = crate::outline::outline(value)?;
        outline.measures.retain(|(name, _)| ["dtype", "channels"].contains(name));
        Some(Outline { derived: Vec::new(), ..outline })
    }
}
