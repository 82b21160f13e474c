//! An image in the words that coverage and conditions use.

use morphcheck::condition::Measure;
use morphcheck_formula::features::{label, size, spatial_axes};
use morphcheck_formula::{Extent, Outline};
use morphcheck_value::Value;

pub fn outline(value: &Value) -> Option<Outline> {
    let array = value.as_array().filter(|array| array.shape().len() >= 2)?;
    // Where nothing says which axes lie in space, its shape is all that is known.
    if array.stated_layout().is_none() && array.header.is_none() && spatial_axes(array) > 2 {
        return None;
    }
    let extent = Extent::stated(array);
    let mut measures = vec![("width", size(extent.width)), ("height", size(extent.height))];
    let is_volume = array.stated_layout().map_or(spatial_axes(array) > 2, |layout| layout.contains('D'));
    measures.extend(is_volume.then(|| ("depth", size(extent.depth))));
    measures.extend([("channels", size(extent.channels)), ("dtype", label(array.dtype().name()))]);
    let proportions = match extent.width.cmp(&extent.height) {
        std::cmp::Ordering::Less => &["width != height", "width < height"][..],
        std::cmp::Ordering::Equal => &["width == height"],
        std::cmp::Ordering::Greater => &["width != height", "width > height"],
    };
    let mut derived: Vec<_> = proportions.iter().map(|&phrase| (phrase, Measure::Present)).collect();
    derived.push(("width * height", size(extent.width * extent.height)));
    derived.push(("min(width, height)", size(extent.width.min(extent.height))));
    Some(Outline { noun: "an image", measures, derived })
}
