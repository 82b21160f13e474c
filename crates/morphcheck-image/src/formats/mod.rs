//! Image files. A file's type is told by its contents, and its values arrive as they were stored.

mod answer;
mod bmp;
mod colour;
mod dicom;
mod jpeg;
mod nifti;
mod npy;
mod placement;
mod png;
mod pnm;
mod tiff;
mod web;

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;
use std::sync::Arc;

use morphcheck_formula::features::spatial_axes;
use morphcheck_formula::{Extent, FileFormat};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Header};

use self::answer::{read_as_stored, read_picture};
use crate::conversion::rescaled;

/// A header that claims more values than this is refused before anything is allocated.
const MOST_VALUES: u128 = 1 << 29;

/// What a file's header says.
#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    pub extent: Extent,
    pub dtype: DType,
    /// Bits per pixel in the file.
    pub bits: u32,
    /// Dots per inch, where the file states them.
    pub resolution: Option<f64>,
    /// The axes along which a volume is cut into flat slices, each with its length.
    pub slices: Vec<(usize, usize)>,
    /// Why its slices, each of which can be read, make no volume.
    pub no_volume: Option<String>,
    pub format: &'static str,
}

impl Properties {
    fn new(extent: Extent, dtype: DType, bits: u32) -> Self {
        let slices = if extent.depth > 1 { vec![(0, extent.depth)] } else { Vec::new() };
        Self { extent, dtype, bits, resolution: None, slices, no_volume: None, format: "" }
    }

    /// Whether its axes may have this layout. Only some formats leave that open.
    pub fn allows(&self, layout: &str) -> bool {
        [npy::DECODER.name, nifti::DECODER.name].contains(&self.format)
            || self.extent.depth > 1
            || ["HW", "HWC"].contains(&layout)
    }

    fn of_shape(shape: &[usize], spatial_axes: usize, dtype: DType) -> Self {
        let extent = Extent::of_shape(shape, spatial_axes);
        let slices = shape[..spatial_axes.saturating_sub(2)].iter().copied().enumerate().collect();
        Self { slices, ..Self::new(extent, dtype, (8 * dtype.size()).saturating_mul(extent.channels) as u32) }
    }
}

trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

type Failure = Box<dyn std::error::Error>;

struct Decoder {
    name: &'static str,
    extensions: &'static [&'static str],
    is_own: fn(head: &[u8]) -> bool,
    inspect: fn(&mut dyn Source) -> Result<Properties, Failure>,
    decode: fn(bytes: &[u8]) -> Result<Array, Failure>,
}

const DECODERS: &[Decoder] = &[
    dicom::DECODER,
    png::DECODER,
    jpeg::DECODER,
    bmp::DECODER,
    tiff::DECODER,
    web::GIF,
    web::WEBP,
    pnm::DECODER,
    npy::DECODER,
    nifti::DECODER,
];

pub const WRITABLE: &[FileFormat] = &[
    FileFormat { name: "png", write: png::encode, read: read_picture },
    FileFormat { name: "bmp", write: bmp::encode, read: read_picture },
    FileFormat { name: "tiff", write: tiff::encode, read: read_picture },
    FileFormat { name: "tif", write: tiff::encode, read: read_picture },
    FileFormat { name: "gif", write: web::encode_gif, read: read_picture },
    FileFormat { name: "webp", write: web::encode_webp, read: read_picture },
    FileFormat { name: "pnm", write: pnm::encode, read: read_picture },
    FileFormat { name: "pgm", write: pnm::encode, read: read_picture },
    FileFormat { name: "ppm", write: pnm::encode, read: read_picture },
    FileFormat { name: "npy", write: npy::encode, read: read_as_stored },
    FileFormat { name: "dcm", write: dicom::encode, read: read_as_stored },
    FileFormat { name: "nii", write: nifti::encode, read: read_as_stored },
    FileFormat { name: "nii.gz", write: nifti::encode_zipped, read: read_as_stored },
];

pub fn names() -> String {
    DECODERS.iter().map(|decoder| decoder.name).collect::<Vec<_>>().join(", ")
}

/// Libraries keep the reason at the end of a chain of errors, and have many words for a file that ends early.
fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let text = chain.fold(String::new(), |text, error| match error.to_string().trim() {
        more if text.contains(more) => text,
        more if text.is_empty() => more.into(),
        more => format!("{text}: {more}"),
    });
    let ends = [
        "fill whole buffer",
        "end of file",
        "unexpectedeof",
        "exhausted data",
        "not enough bytes",
        "incomplete deflate",
    ];
    if ends.iter().any(|words| text.to_lowercase().contains(words)) { "it is cut short".into() } else { text }
}

impl Decoder {
    /// A decoder may panic on a damaged file; that is reported as an error and doesn't end the run.
    fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, String> {
        let result = morphcheck::panics::catch(work).unwrap_or_else(|_| Err("its decoder gave up".into()));
        result.map_err(|failure| format!("damaged or unsupported {}: {}", self.name, cause(&*failure)))
    }

    fn checked_properties(&self, source: &mut dyn Source) -> Result<Properties, String> {
        let properties = self.guarded(|| (self.inspect)(source))?;
        let Extent { width, height, depth, channels } = properties.extent;
        let sides = [width, height, depth, channels].map(|side| Some(side as u128));
        match morphcheck::space::product(sides) {
            Some(1..=MOST_VALUES) => Ok(Properties { format: self.name, ..properties }),
            // A command may well answer with an empty array.
            Some(0) if self.name == npy::DECODER.name => Ok(Properties { format: self.name, ..properties }),
            Some(0) => Err("it holds no pixels".into()),
            _ => Err(format!(
                "its header claims {width} x {height} x {} values, past the limit of 2^29",
                depth as u128 * channels as u128
            )),
        }
    }
}

/// `None` for a file that neither is nor is named like an image.
pub fn inspect(path: &Path) -> Result<Option<Properties>, String> {
    let mut source = BufReader::new(File::open(path).map_err(|error| error.to_string())?);
    let head = source.fill_buf().map_err(|error| error.to_string())?;
    let is_empty = head.is_empty();
    if let Some(decoder) = DECODERS.iter().find(|decoder| (decoder.is_own)(head)) {
        return decoder.checked_properties(&mut source).map(Some);
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match DECODERS.iter().find(|decoder| decoder.extensions.contains(&extension.as_str())) {
        Some(_) if is_empty => Err("it is empty".into()),
        Some(decoder) => {
            Err(format!("it is named like {}, but lacks the header of that or any image format", decoder.name))
        }
        None => Ok(None),
    }
}

/// The values before any rescaling.
fn stored(bytes: &[u8]) -> Result<(Array, Properties), String> {
    let decoder =
        DECODERS.iter().find(|decoder| (decoder.is_own)(bytes)).ok_or_else(|| format!("it is none of {}", names()))?;
    let properties = decoder.checked_properties(&mut Cursor::new(bytes))?;
    Ok((decoder.guarded(|| (decoder.decode)(bytes))?, properties))
}

/// As the usual readers do, this rescales a NIfTI file's values and leaves a DICOM file's.
pub fn decode(bytes: &[u8]) -> Result<Array, String> {
    let (image, properties) = stored(bytes)?;
    Ok(if properties.format == nifti::DECODER.name { rescaled(image) } else { image })
}

/// Changes the image's header, which it gets if it has none.
pub fn with_header(image: Array, change: impl FnOnce(&mut Header)) -> Array {
    let mut header = image.header.as_deref().cloned().unwrap_or_else(|| Header::plain(spatial_axes(&image)));
    change(&mut header);
    image.with_header(Some(Arc::new(header)))
}

/// The level that stands for white in an image of integers: the one that its file stated, unless a value exceeds it.
fn white(image: &Array) -> u64 {
    let most = image.dtype().int_range().map_or(1, |(_, high)| high as u64);
    let stated = image.header.as_ref().and_then(|header| header.meaning.levels.white);
    let holds =
        |white: u64| image.elements().blocks::<i128>().flatten().all(|level| (0..=white.into()).contains(&level));
    stated.filter(|&white| white < most && holds(white)).unwrap_or(most)
}

/// The same numbers, if they all are finite and there are just so many.
fn finite<const N: usize>(numbers: Vec<f64>) -> Option<[f64; N]> {
    numbers.try_into().ok().filter(|numbers: &[f64; N]| numbers.iter().all(|number| number.is_finite()))
}

fn flat(width: impl TryInto<usize>, height: impl TryInto<usize>, channels: usize) -> Extent {
    let (width, height) = (width.try_into().unwrap_or(usize::MAX), height.try_into().unwrap_or(usize::MAX));
    Extent { width, height, depth: 1, channels }
}

/// Rows and columns, with an axis for slices or for channels only where there are several.
fn picture(extent: Extent, dtype: DType, bytes: Vec<u8>) -> Result<Array, Failure> {
    let several = |count: usize| (count > 1).then_some(count);
    let axes = [several(extent.depth), Some(extent.height), Some(extent.width), several(extent.channels)];
    let shape = Vec::from_iter(axes.into_iter().flatten());
    if bytes.len() != shape.iter().product::<usize>() * dtype.size() {
        return Err("its pixels don't fill the size in its header".into());
    }
    let header =
        (extent.depth > 1 || extent.channels > 4).then(|| Header::plain(2 + usize::from(extent.depth > 1)).into());
    Ok(Array::from_bytes(dtype, shape, bytes).with_header(header))
}

/// Between the machine's byte order and big-endian, either way.
fn swapped_if(is_big_endian: bool, mut bytes: Vec<u8>, dtype: DType) -> Vec<u8> {
    if is_big_endian != cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
    }
    bytes
}

/// The extent of an image that a flat format with these dtypes and numbers of channels can hold.
fn writable(image: &Array, dtypes: &[DType], channels: &[usize]) -> Result<Extent, String> {
    let extent = Extent::of(image);
    match spatial_axes(image) {
        _ if !dtypes.contains(&image.dtype()) => Err(format!("can't hold {}", image.dtype())),
        _ if tiff::is_premultiplied(image) => Err("can't hold premultiplied alpha".into()),
        2 if !image.is_empty() && channels.contains(&extent.channels) => Ok(extent),
        2 if !image.is_empty() => Err(format!("can't hold {} channels", extent.channels)),
        _ => Err("hold flat images only".into()),
    }
}

fn reversed_axes(array: &Array) -> Array {
    let mut selection = Selection::whole(array);
    selection.axes.reverse();
    array.select(&selection)
}

/// From values whose first axis varies fastest.
fn from_fortran_order(dtype: DType, shape: &[usize], values: Vec<u8>) -> Array {
    reversed_axes(&Array::from_bytes(dtype, shape.iter().rev().copied().collect(), values))
}

/// Eight booleans to a byte, the first in the highest bit, and each row starting on a new byte.
fn packed_bits(flags: &[u8], width: usize) -> Vec<u8> {
    let pack = |eight: &[u8]| eight.iter().zip((0..8).rev()).map(|(flag, place)| flag << place).sum::<u8>();
    flags.chunks(width).flat_map(|row| row.chunks(8).map(pack)).collect()
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|at| a[(at + 1) % 3] * b[(at + 2) % 3] - a[(at + 2) % 3] * b[(at + 1) % 3])
}
