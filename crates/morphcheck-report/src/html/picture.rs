//! A plane as a PNG, with its exact values for the script, within a bound on the page's size.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use minijinja::{Value as View, context};
use morphcheck::words::brief;
use morphcheck_value::DType;
use sha2::{Digest, Sha256};

use super::plane::{Axes, Plane, extreme, size};

/// Past this many bytes of pictures they get coarser, and past twice as many only tiny ones are drawn.
const ALLOWANCE: usize = 8 << 20;
/// The longest side, of a picture and of the exact part of one that is too large to hold whole.
const FINE: (usize, usize) = (512, 96);
const COARSE: (usize, usize) = (128, 24);
/// A plane of up to this many bytes keeps all its values.
const MOST_EXACT: usize = 2 << 20;
/// Up to this many pixels on a side, each has its value written on it.
const MOST_LABELLED: usize = 8;
/// A difference under this share of the largest is taken for rounding.
const FAINT: f64 = 1e-6;
const MOST_RINGS: usize = 8;

#[derive(Clone, Copy)]
pub enum Scale {
    /// From black to white.
    Levels(f64, f64),
    /// Orange above zero and blue below, at their brightest this far from it.
    Signed(f64),
}

impl Scale {
    /// The colours are those of the keys in `values.css`.
    fn colour(self, pixel: &[f64]) -> [u8; 3] {
        match (extreme(pixel), self) {
            (value, _) if value.is_nan() => [255, 0, 200],
            (f64::INFINITY, _) => [255, 230, 0],
            (f64::NEG_INFINITY, _) => [0, 220, 160],
            (value, Self::Signed(most)) if value.abs() <= most * FAINT => [24; 3],
            (value, Self::Signed(most)) => {
                let full = if value > 0.0 { [255.0, 150.0, 50.0] } else { [90.0, 170.0, 255.0] };
                full.map(|part| (part * (0.45 + 0.55 * value.abs() / most)) as u8)
            }
            // Halved, since the range of float64 overflows.
            (_, Self::Levels(low, high)) => [0, 1, 2].map(|channel: usize| {
                let value = pixel[channel.min(pixel.len() - 1)];
                ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) * 255.0).round() as u8
            }),
        }
    }

    /// Whether a pixel must be pointed out.
    pub fn notes(self, pixel: &[f64]) -> bool {
        size(extreme(pixel)) > if let Self::Signed(most) = self { most * FAINT } else { f64::MAX }
    }
}

#[derive(Default)]
pub struct Gallery {
    /// Compressed values, each once however often it is drawn.
    pub pixels: Vec<String>,
    known: HashMap<[u8; 32], usize>,
    spent: usize,
}

type Window = [Range<usize>; 2];

impl Gallery {
    /// `noted` are the pixels to point out, and `focus` the one to keep exact. None once the page is full.
    pub fn draw(&mut self, plane: &Plane, scale: Scale, noted: &[usize], focus: usize) -> Option<View> {
        let Axes { rows, columns, channels, .. } = plane.axes;
        let (side, is_tight) = (rows.max(columns), self.spent > ALLOWANCE);
        if self.spent > 2 * ALLOWANCE && side > MOST_LABELLED {
            return None;
        }
        let (most, exact) = if is_tight { COARSE } else { FINE };
        let step = side.div_ceil(most);
        let is_whole = !is_tight && step == 1 && plane.array.bytes().len() <= MOST_EXACT;
        let window = [(focus / columns, rows), (focus % columns, columns)].map(|(centre, length)| {
            let start = centre.saturating_sub(exact / 2).min(length.saturating_sub(exact));
            if is_whole { 0..length } else { start..length.min(start + exact) }
        });
        let image = png(plane, scale, &[0..rows, 0..columns], step);
        let detail = (step > 1).then(|| png(plane, scale, &window, 1));
        self.spent += image.len() + detail.as_ref().map_or(0, String::len);
        let (dtype, pixels) = self.keep(plane, &window);
        let is_labelled = side <= MOST_LABELLED;
        let place = |at: &usize| [at / columns, at % columns];
        let marks = match noted.len() {
            count if is_labelled || count <= MOST_RINGS => noted,
            // So many need no pointing out.
            count if count > rows * columns / 4 => &[],
            _ => &[focus],
        };
        Some(context! {
            rows, columns, channels, step, image, detail, pixels, side,
            dtype => dtype.name(),
            window => [window[0].start, window[1].start, window[0].len(), window[1].len()],
            is_partial => window[0].len() < rows || window[1].len() < columns,
            focus => place(&focus),
            marks => Vec::from_iter(marks.iter().map(place)),
            labels => if is_labelled { labels(plane, scale) } else { Vec::new() },
        })
    }

    fn keep(&mut self, plane: &Plane, [rows, columns]: &Window) -> (DType, usize) {
        // Not every browser has an array of float16.
        let widened = (plane.array.dtype() == DType::F16).then(|| plane.array.cast(DType::F32).ok()).flatten();
        let array = widened.as_ref().unwrap_or(&plane.array);
        let size = plane.axes.channels * array.dtype().size();
        let row =
            |row: usize| &array.bytes()[(row * plane.axes.columns + columns.start) * size..][..columns.len() * size];
        let bytes = Vec::from_iter(rows.clone().map(row)).concat();
        let at = *self.known.entry(Sha256::digest(&bytes).into()).or_insert_with(|| {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            let packed = encoder.write_all(&bytes).and_then(|()| encoder.finish()).expect("it is written to memory");
            let text = BASE64_STANDARD.encode(packed);
            self.spent += text.len();
            self.pixels.push(text);
            self.pixels.len() - 1
        });
        (array.dtype(), at)
    }
}

fn labels(plane: &Plane, scale: Scale) -> Vec<View> {
    // Short forms must not make unequal values look alike.
    let is_close = |a: &f64| plane.values.iter().any(|b| a != b && !a.is_nan() && brief(*a) == brief(*b));
    let label = |(at, pixel): (usize, &[f64])| {
        let lines = Vec::from_iter(pixel.iter().map(|value| {
            if is_close(value) || (brief(*value).parse() != Ok(*value) && !brief(*value).contains(['.', 'e'])) {
                format!("{value:?}")
            } else {
                brief(*value)
            }
        }));
        let longest = lines.iter().map(String::len).max().unwrap_or(1);
        let size = (135 / longest).min(80 / lines.len()).min(14 + 5 * plane.axes.rows.max(plane.axes.columns)).min(40);
        let [red, green, blue] = scale.colour(pixel).map(u32::from);
        let is_light = 3 * red + 6 * green + blue > 1200;
        context! { row => at / plane.axes.columns, column => at % plane.axes.columns, lines, size, is_light }
    };
    plane.pixels().enumerate().map(label).collect()
}

/// Where `step` pixels become one, a pixel that must be pointed out is the one that stays.
fn png(plane: &Plane, scale: Scale, [rows, columns]: &Window, step: usize) -> String {
    let mut colours = Vec::new();
    for top in rows.clone().step_by(step) {
        for left in columns.clone().step_by(step) {
            let at = |row: usize, column: usize| plane.pixel(row * plane.axes.columns + column);
            let mut block = (top..rows.end.min(top + step))
                .flat_map(|row| (left..columns.end.min(left + step)).map(move |column| at(row, column)));
            colours.push(scale.colour(block.find(|pixel| scale.notes(pixel)).unwrap_or(at(top, left))));
        }
    }
    let is_gray = colours.iter().all(|[red, green, blue]| red == green && green == blue);
    let samples = if is_gray { colours.iter().map(|colour| colour[0]).collect() } else { colours.into_flattened() };
    let mut bytes = Vec::new();
    let mut encoder =
        png::Encoder::new(&mut bytes, columns.len().div_ceil(step) as u32, rows.len().div_ceil(step) as u32);
    encoder.set_color(if is_gray { png::ColorType::Grayscale } else { png::ColorType::Rgb });
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header().and_then(|mut it| it.write_image_data(&samples)).expect("a plane is never empty");
    BASE64_STANDARD.encode(bytes)
}
