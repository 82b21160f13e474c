//! What formulas can do with images.

use morphcheck_formula::features::Extent;
use morphcheck_formula::functions::Function as F;
use morphcheck_formula::stop::Outcome;
use morphcheck_formula::value::Value;

pub const FUNCTIONS: &[F] = &[
    F::new("width(x)", "an image's number of columns", |a| Ok(extent(&a[0])?.width.into())),
    F::new("height(x)", "an image's number of rows", |a| Ok(extent(&a[0])?.height.into())),
    F::new("depth(x)", "a volume's number of slices; 1 for a flat image", |a| Ok(extent(&a[0])?.depth.into())),
    F::new("channels(x)", "an image's values per pixel", |a| Ok(extent(&a[0])?.channels.into())),
];

fn extent(value: &Value) -> Outcome<Extent> {
    value.array().map(|array| Extent::of(&array))
}
