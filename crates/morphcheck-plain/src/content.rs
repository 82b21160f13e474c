//! What generated arrays show, as shares from 0 to 1 of the range of values.

use std::ops::Range;

use morphcheck::random::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Every pixel uniform and independent.
    Noise,
    /// Every pixel black or white, independently, at a density drawn for the image.
    Random,
    /// The Boolean model: discs of random radius around random points.
    Boolean,
    Blobs,
    Labels,
    Step,
    Ramp,
    Impulse,
    Constant,
    /// Only the ends of the range and their neighbours.
    Extremes,
}

pub const NAMED: [(&str, Content); 10] = [
    ("noise", Content::Noise),
    ("random", Content::Random),
    ("boolean", Content::Boolean),
    ("blobs", Content::Blobs),
    ("labels", Content::Labels),
    ("step", Content::Step),
    ("ramp", Content::Ramp),
    ("impulse", Content::Impulse),
    ("constant", Content::Constant),
    ("extremes", Content::Extremes),
];

/// Depth, row and column.
type Point = [f64; 3];

fn squared_distance(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum()
}

/// Gives the shares at some positions, which are asked for once and in order. A large image is never held as floats.
pub type Shares<'a> = Box<dyn FnMut(Range<usize>) -> Vec<f64> + 'a>;

fn drawn<'a>(rng: &'a mut Rng, share: impl Fn(&mut Rng) -> f64 + 'a) -> Shares<'a> {
    Box::new(move |positions| {
        // A copy stays in a register.
        let mut own = Rng::with_seed(rng.get_seed());
        let shares = positions.map(|_| share(&mut own)).collect();
        rng.seed(own.get_seed());
        shares
    })
}

fn by_point<'a>([_, height, width]: [usize; 3], share: impl Fn(Point) -> f64 + 'a) -> Shares<'a> {
    Box::new(move |positions| {
        let mut shares = Vec::with_capacity(positions.len());
        for row in positions.start / width.max(1)..positions.end.div_ceil(width.max(1)) {
            let columns = positions.start.saturating_sub(row * width)..width.min(positions.end - row * width);
            let [slice, row] = [row / height, row % height].map(|index| index as f64);
            shares.extend(columns.map(|column| share([slice, row, f64::from(column as u32)])));
        }
        shares
    })
}

impl Content {
    /// Noise shows most faults, so it has the largest share.
    pub fn weight(self) -> u128 {
        match self {
            Self::Noise => 14,
            Self::Constant => 1,
            _ => 2,
        }
    }

    /// One channel of an image of this depth, height and width.
    pub fn paint(self, size: [usize; 3], rng: &mut Rng) -> Shares<'_> {
        let count: usize = size.iter().product();
        let longest = size.into_iter().max().unwrap_or(1) as f64;
        let somewhere = |rng: &mut Rng| size.map(|length| rng.usize(..length) as f64);
        let level = |rng: &mut Rng| [0.0, 1.0, rng.f64(), rng.f64()][rng.usize(..4)];
        // Each has a centre, a radius and a level.
        let discs = |rng: &mut Rng| -> Vec<_> {
            (0..rng.usize(1..=8))
                .map(|_| (somewhere(rng), 0.5 + rng.f64() * longest / 4.0, 0.1 + 0.9 * rng.f64()))
                .collect()
        };
        match self {
            Self::Noise => drawn(rng, Rng::f64),
            Self::Constant => {
                let level = level(rng);
                Box::new(move |positions| vec![level; positions.len()])
            }
            Self::Random => {
                let density = 0.05 + 0.9 * rng.f64();
                drawn(rng, move |rng| f64::from(rng.f64() < density))
            }
            Self::Extremes => drawn(rng, |rng| [0.0, 0.0, 1.0, 1.0, 0.005, 0.995][rng.usize(..6)]),
            Self::Impulse => {
                let ground = if rng.u8(..4) == 0 { level(rng) } else { 0.0 };
                let spots = Vec::from_iter((0..rng.u8(1..=3)).map(|_| (level(rng).max(0.05), rng.usize(..count))));
                let share = move |at| spots.iter().rfind(|spot| spot.1 == at).map_or(ground, |spot| spot.0);
                Box::new(move |positions| positions.map(&share).collect())
            }
            Self::Boolean | Self::Labels => {
                let discs = discs(rng);
                by_point(size, move |point| {
                    let cover =
                        discs.iter().find(|&&(centre, radius, _)| squared_distance(point, centre) <= radius * radius);
                    cover.map_or(0.0, |&(_, _, level)| if self == Self::Labels { level } else { 1.0 })
                })
            }
            Self::Blobs => {
                let discs = discs(rng);
                let bump = |point, &(centre, radius, level): &(Point, f64, f64)| {
                    level / (1.0 + squared_distance(point, centre) / (radius * radius)).powi(2)
                };
                by_point(size, move |point| discs.iter().map(|disc| bump(point, disc)).sum::<f64>().min(1.0))
            }
            Self::Step | Self::Ramp => {
                // Half of them run along an axis or a diagonal.
                let is_straight = rng.bool();
                let mut direction =
                    size.map(|_| if is_straight { f64::from(rng.i8(-1..=1)) } else { 2.0 * rng.f64() - 1.0 });
                if direction[1..] == [0.0; 2] {
                    direction[2] = 1.0;
                }
                let (centre, dark, light) = (somewhere(rng), 0.45 * level(rng), 1.0 - 0.45 * level(rng));
                let along =
                    move |point: Point| (0..3).map(|axis| (point[axis] - centre[axis]) * direction[axis]).sum::<f64>();
                let share = move |point| {
                    if self == Self::Step {
                        f64::from(along(point) >= 0.0)
                    } else {
                        (0.5 + along(point) / longest).clamp(0.0, 1.0)
                    }
                };
                by_point(size, move |point| dark + (light - dark) * share(point))
            }
        }
    }
}
