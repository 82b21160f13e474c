//! Other ways to store a colour, as RGB.

use morphcheck_value::Array;

use super::Failure;

/// How luma and chroma were made from red, green and blue.
#[derive(Clone, Copy, PartialEq)]
pub struct YCbCr {
    /// The shares of red, green and blue in the luma.
    pub weights: [f64; 3],
    /// For each channel, the codes of its zero and of its full level.
    pub codes: [f64; 6],
}

impl YCbCr {
    /// As in JPEG, and in DICOM's `YBR_FULL`.
    pub const FULL: Self = Self { weights: [0.299, 0.587, 0.114], codes: [0.0, 255.0, 128.0, 255.0, 128.0, 255.0] };

    pub fn to_rgb(self, pixels: &mut [u8]) {
        let [of_red, of_green, of_blue] = self.weights;
        for pixel in pixels.as_chunks_mut::<3>().0 {
            let level = |at: usize, full: f64| {
                (f64::from(pixel[at]) - self.codes[2 * at]) * full / (self.codes[2 * at + 1] - self.codes[2 * at])
            };
            let luma = level(0, 255.0);
            let blue = luma + level(1, 127.0) * (2.0 - 2.0 * of_blue);
            let red = luma + level(2, 127.0) * (2.0 - 2.0 * of_red);
            let green = (luma - of_red * red - of_blue * blue) / of_green;
            *pixel = [red, green, blue].map(|level| level.round() as u8);
        }
    }
}

/// Gives each pixel `channels` new levels, from its old ones and the level of white.
fn recoloured(image: &Array, channels: usize, level: impl Fn(&[f64], usize, f64) -> f64) -> Result<Array, Failure> {
    let white = image.dtype().int_range().map_or(1.0, |(_, high)| high as f64);
    let rounded = |level: f64| if image.dtype().is_float() { level } else { level.round().min(white) };
    let (&given, sides) = image.shape().split_last().ok_or("it has no channels")?;
    let mut levels = Vec::with_capacity(image.len() / given * channels);
    for pixel in image.floats().chunks_exact(given) {
        levels.extend((0..channels).map(|channel| rounded(level(pixel, channel, white))));
    }
    let made = Array::from_floats(image.dtype(), [sides, &[channels]].concat(), &levels);
    Ok(made.map_err(|_| "a colour is out of range")?.with_header(image.header.clone()))
}

/// From cyan, magenta, yellow and black, as Pillow does it. A fifth channel stays.
pub fn from_inks(image: &Array) -> Result<Array, Failure> {
    recoloured(image, image.shape().last().map_or(0, |inks| inks - 1), |pixel, channel, white| match channel {
        0..3 => (white - pixel[channel]) * (white - pixel[3]) / white,
        _ => pixel[channel + 1],
    })
}

/// From colours that were multiplied by the alpha in the last channel.
pub fn with_straight_alpha(image: &Array) -> Result<Array, Failure> {
    recoloured(image, image.shape().last().copied().unwrap_or(0), |pixel, channel, white| {
        match pixel[pixel.len() - 1] {
            alpha if channel + 1 < pixel.len() && alpha > 0.0 => pixel[channel] * white / alpha,
            _ => pixel[channel],
        }
    })
}
