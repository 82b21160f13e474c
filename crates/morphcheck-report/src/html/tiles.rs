//! Values side by side: images as pictures, the rest as text, and two sides with their difference.

use std::cmp::Ordering;

use minijinja::{Value as View, context};
use morphcheck::words::{brief, counted, grouped};
use morphcheck_value::{Array, DType, Value, shape_text};

use super::picture::{Gallery, Scale};
use super::plane::{Axes, Plane, best_slice, extreme, range, richest_slice};
use crate::Exhibit;

const MOST_LETTERS: usize = 3000;
/// Of a tuple or a record whose images are drawn one by one.
const MOST_PARTS: usize = 4;

/// The slice and the pixel at which two sides differ most. Other images of that shape are shown there too.
struct Spot {
    axes: Axes,
    slice: usize,
    focus: usize,
}

pub struct Canvas<'a> {
    gallery: &'a mut Gallery,
    among_volumes: bool,
    spot: Option<Spot>,
    /// A NaN on both sides is a difference.
    pub blames_nan: bool,
}

impl<'a> Canvas<'a> {
    pub fn new(gallery: &'a mut Gallery, inputs: &[Exhibit]) -> Self {
        let is_volume = |array: &Array| array.header.as_ref().is_some_and(|header| header.spacing.len() > 2);
        let among_volumes = inputs.iter().any(|it| it.value.has_array(&is_volume));
        Self { gallery, among_volumes, spot: None, blames_nan: false }
    }

    fn image<'v>(&self, value: &'v Value) -> Option<(&'v Array, Axes)> {
        let array = value.as_whole_array().filter(|it| !it.dtype().is_complex())?;
        Some((&**array, Axes::of(array, self.among_volumes)?))
    }

    /// Of a short tuple or record with an image in it.
    fn parts(&self, Exhibit { name, value, .. }: &Exhibit) -> Option<Vec<Exhibit>> {
        let key = |at: usize| if let Value::Record(it) = value { it.fields[at].0.to_string() } else { at.to_string() };
        let parts = value.parts().enumerate().map(|(at, part)| Exhibit::new(&format!("{name}[{}]", key(at)), part));
        (value.parts().count() <= MOST_PARTS && value.parts().any(|part| self.image(part).is_some()))
            .then(|| parts.collect())
    }

    pub fn tiles(&mut self, role: &str, exhibit: &Exhibit) -> Vec<View> {
        let Exhibit { name, value, left_out } = exhibit;
        if let Some((array, axes)) = self.image(value) {
            let spot = self.spot.as_ref().filter(|spot| spot.axes == axes);
            let slice = spot.map_or_else(|| richest_slice(array, axes), |spot| spot.slice);
            let plane = Plane::cut(array, axes, slice);
            let (low, high) = range(plane.values.iter());
            let view = self.picture(array, &plane, slice, Scale::Levels(low, high), &[]);
            return vec![context! { role, name, ..view }];
        }
        if let Some(parts) = self.parts(exhibit) {
            return parts.iter().flat_map(|part| self.tiles(role, part)).collect();
        }
        vec![match left_out.as_ref().filter(|_| value.is_none()) {
            Some(about) => {
                let remark = "Too large for the JSON report that this page was made from. Run with --html to see it.";
                context! { role, name, text => cut(about), remark }
            }
            None => context! { role, name, text => text(value), about => value.as_array().map(|it| about(it)) },
        }]
    }

    /// Both on one scale, and then the first minus the second, where it isn't less or greater as is `allowed`.
    pub fn sides(&mut self, roles: [&str; 2], [left, right]: [&Exhibit; 2], allowed: Ordering) -> Vec<View> {
        if let (Some(lefts), Some(rights)) = (self.parts(left), self.parts(right))
            && lefts.len() == rights.len()
            && allowed.is_eq()
            && keys(&left.value) == keys(&right.value)
            && lefts.iter().zip(&rights).any(|(left, right)| left.value != right.value)
        {
            let unequal = lefts.iter().zip(&rights).filter(|(left, right)| left.value != right.value);
            return unequal.flat_map(|(left, right)| self.sides(roles, [left, right], allowed)).collect();
        }
        let name = roles.map(|role| role.split(' ').next().unwrap_or(role)).join(" − ");
        let sides = [left, right];
        let images = sides.map(|side| self.image(&side.value));
        let Some((shaped, axes)) = images[0].or(images[1]) else {
            let mut tiles = [self.tiles(roles[0], left), self.tiles(roles[1], right)].concat();
            tiles.extend(gap(&left.value, &right.value).map(|text| context! { role => "difference", name, text }));
            return tiles;
        };
        let operand = |side: usize, slice: usize| match images[side] {
            Some((array, _)) => (array.shape() == shaped.shape()).then(|| Plane::cut(array, axes, slice).array),
            None => sides[side].value.as_float().and(sides[side].value.array().ok()).map(|it| (*it).clone()),
        };
        let subtract =
            |slice| Some(Plane::difference(axes, &operand(0, slice)?, &operand(1, slice)?, allowed, self.blames_nan));
        let slice = best_slice(axes, |slice| subtract(slice).map_or(0.0, |it| it.peak().1));
        let difference = subtract(slice).map(|plane| {
            let most = plane.values.iter().filter(|it| it.is_finite()).fold(0.0, |most: f64, it| most.max(it.abs()));
            self.spot = Some(Spot { axes, slice, focus: plane.peak().0 });
            (plane, Scale::Signed(most))
        });
        let differing = difference.as_ref().map(|(plane, scale)| noted(plane, *scale)).unwrap_or_default();
        let planes = images.map(|image| {
            let (array, axes) = image?;
            let slice = if difference.is_some() { slice } else { richest_slice(array, axes) };
            Some((array, Plane::cut(array, axes, slice), slice))
        });
        let (low, high) = range(planes.iter().flatten().flat_map(|(_, plane, _)| &plane.values));
        let mut tiles = Vec::new();
        for ((role, side), plane) in roles.into_iter().zip(sides).zip(&planes) {
            match plane {
                Some((array, plane, slice)) => {
                    let view = self.picture(array, plane, *slice, Scale::Levels(low, high), &differing);
                    let is_shared = planes.iter().all(Option::is_some);
                    tiles.push(context! { role, name => side.name, is_shared, ..view });
                }
                None => tiles.extend(self.tiles(role, side)),
            }
        }
        let view = match difference {
            Some((plane, scale)) => {
                let at = plane.peak().0;
                let most = brief(extreme(plane.pixel(at)));
                let place = index(shaped, axes, slice, Some(at));
                let about = match differing.len() as u64 {
                    0 => "no pixel differs".into(),
                    1 => format!("{most} at {place}"),
                    count => format!("{}; largest {most} at {place}", counted(count, "pixel")),
                };
                context! { about, ..self.picture(shaped, &plane, slice, scale, &differing) }
            }
            None if images.iter().all(Option::is_some) => context! { text => "the shapes differ" },
            None => return tiles,
        };
        let name = match allowed {
            Ordering::Less => name + ", if > 0",
            Ordering::Greater => name + ", if < 0",
            Ordering::Equal => name,
        };
        tiles.push(context! { role => "difference", name, ..view });
        tiles
    }

    fn picture(&mut self, array: &Array, plane: &Plane, slice: usize, scale: Scale, differing: &[usize]) -> View {
        let axes = plane.axes;
        let marks = if differing.is_empty() { &noted(plane, scale) } else { differing };
        let spot = self.spot.as_ref().filter(|spot| spot.axes == axes).map(|spot| spot.focus);
        let centre = axes.rows / 2 * axes.columns + axes.columns / 2;
        let focus =
            spot.filter(|at| marks.is_empty() || marks.contains(at)).or(marks.first().copied()).unwrap_or(centre);
        let Some(picture) = self.gallery.draw(plane, scale, marks, focus) else {
            return context! { text => about(array), remark => "Not drawn, to keep this page small." };
        };
        let special = |class: &str, name: &str, test: fn(&f64) -> bool| {
            let count = plane.values.iter().filter(|value| test(value)).count();
            (count > 0).then(|| context! { class, text => format!("{} {name}", grouped(count)) })
        };
        let specials = [
            special("nan", "NaN", |it| it.is_nan()),
            special("plus-inf", "+inf", |it| *it == f64::INFINITY),
            special("minus-inf", "−inf", |it| *it == f64::NEG_INFINITY),
        ];
        let (ramp, ends) = match scale {
            Scale::Levels(..) if array.dtype() == DType::Bool => ("levels", ["False".into(), "True".into()]),
            Scale::Levels(low, high) if brief(low) == brief(high) => {
                ("levels", [low, high].map(|it| format!("{it:?}")))
            }
            Scale::Levels(low, high) => ("levels", [low, high].map(brief)),
            Scale::Signed(0.0) => ("", Default::default()),
            Scale::Signed(most) => ("signed", [-most, most].map(brief)),
        };
        context! {
            picture, ramp, ends, about => about(array),
            slice => (axes.leading > 0).then(|| index(array, axes, slice, None)),
            specials => View::from_iter(specials.into_iter().flatten()),
        }
    }
}

fn keys(value: &Value) -> Vec<&Value> {
    if let Value::Record(record) = value { record.fields.iter().map(|(key, _)| key).collect() } else { Vec::new() }
}

fn noted(plane: &Plane, scale: Scale) -> Vec<usize> {
    plane.pixels().enumerate().filter(|(_, pixel)| scale.notes(pixel)).map(|(at, _)| at).collect()
}

/// As NumPy would write the index of a slice, or of a pixel in it.
fn index(array: &Array, axes: Axes, mut slice: usize, pixel: Option<usize>) -> String {
    let mut parts = match pixel {
        Some(at) => vec![(at / axes.columns).to_string(), (at % axes.columns).to_string()],
        None => vec![":".into(); 2],
    };
    if axes.is_depth_last {
        return format!("[{}, {slice}]", parts.join(", "));
    }
    for length in array.shape()[..axes.leading].iter().rev() {
        parts.insert(0, (slice % length).to_string());
        slice /= length;
    }
    format!("[{}]", parts.join(", "))
}

fn about(array: &Array) -> String {
    let view = array.layout.name().map(|name| format!(", {name}")).unwrap_or_default();
    format!("{} {}{view}", array.dtype(), shape_text(array.shape()))
}

fn gap(left: &Value, right: &Value) -> Option<String> {
    match (left, right) {
        (Value::Bool(_), _) | (_, Value::Bool(_)) => None,
        (Value::Text(left), Value::Text(right)) if left != right => {
            let at = left.chars().zip(right.chars()).take_while(|(a, b)| a == b).count();
            let [left, right] = [left, right].map(|text| text.chars().skip(at).take(40).collect::<String>());
            Some(format!("from letter {}:\n{left:?}\n{right:?}", grouped(at)))
        }
        (Value::Int(left), Value::Int(right)) => left.checked_sub(*right).map(|it| it.to_string()),
        _ => Some(Value::Float(left.as_float()? - right.as_float()?).to_string()),
    }
}

fn text(value: &Value) -> String {
    let is_small = value.weight() <= MOST_LETTERS && !value.has_array(&Array::is_empty);
    cut(&if is_small { value.to_string() } else { format!("{value:#}") })
}

fn cut(text: &str) -> String {
    text.char_indices().nth(MOST_LETTERS).map_or(text.into(), |(end, _)| format!("{} …", &text[..end]))
}
