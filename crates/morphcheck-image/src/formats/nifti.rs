//! NIfTI-1 and NIfTI-2 in one file, gzipped or not, with axes, scaling and affine as nibabel gives them.
//!
//! The header is read here because the `nifti` crate has no NIfTI-2, and the two differ only in their fields' places.

use std::io::{Read, Write};

use flate2::read::MultiGzDecoder;
use morphcheck_formula::features::spatial_axes;
use morphcheck_value::{Array, DType, Header, Levels, Meaning, World};

use super::{Decoder, Failure, Properties, Source, cross, dot, from_fortran_order, reversed_axes, swapped_if};

const GZIP: &[u8] = b"\x1f\x8b";
const LONGEST_HEADER: u64 = 540;
const CODES: [(f64, DType); 10] = {
    use DType::*;
    [
        (2., U8),
        (4., I16),
        (8., I32),
        (16., F32),
        (64., F64),
        (256., I8),
        (512., U16),
        (768., U32),
        (1024., I64),
        (1280., U64),
    ]
};

/// A field's offset and type in NIfTI-1, and in NIfTI-2.
type Field = [(usize, DType); 2];
const DIM: Field = [(40, DType::I16), (16, DType::I64)];
const DATATYPE: Field = [(70, DType::I16), (12, DType::I16)];
const PIXDIM: Field = [(76, DType::F32), (104, DType::F64)];
const VOX_OFFSET: Field = [(108, DType::F32), (168, DType::I64)];
const SLOPE_AND_INTERCEPT: Field = [(112, DType::F32), (176, DType::F64)];
const FORM_CODES: Field = [(252, DType::I16), (344, DType::I32)];
const QUATERNION_AND_OFFSET: Field = [(256, DType::F32), (352, DType::F64)];
const UNITS: Field = [(123, DType::U8), (500, DType::I32)];
const SROWS: Field = [(280, DType::F32), (400, DType::F64)];

/// Fields that stay true after a flip, turn or crop. They go back into the file that a command is given.
const KEPT: [(&str, Field); 5] = [
    ("intent_code", [(68, DType::I16), (504, DType::I32)]),
    ("intent_p1", [(56, DType::F32), (80, DType::F64)]),
    ("intent_p2", [(60, DType::F32), (88, DType::F64)]),
    ("intent_p3", [(64, DType::F32), (96, DType::F64)]),
    ("toffset", [(136, DType::F32), (216, DType::F64)]),
];
/// The codes of units of length, and those units in millimetres.
const LENGTHS: [(u8, f64); 3] = [(1, 1000.0), (2, 1.0), (3, 0.001)];

pub const DECODER: Decoder = Decoder {
    name: "NIfTI",
    extensions: &["nii", "gz"],
    is_own: |head| Head::read(&mut unzipped(head, head.starts_with(GZIP))).is_ok(),
    inspect: |source: &mut dyn Source| {
        let is_zipped = source.fill_buf()?.starts_with(GZIP);
        let head = Head::read(&mut unzipped(source, is_zipped))?;
        let (shape, stored) = (head.shape()?, head.dtype()?);
        let properties = Properties::of_shape(&shape, shape.len().min(3), stored);
        Ok(Properties {
            dtype: head.scaling().map_or(stored, |_| DType::F64),
            slices: shape.iter().copied().enumerate().skip(2).collect(),
            ..properties
        })
    },
    decode,
};

fn unzipped<'a>(source: impl Read + 'a, is_zipped: bool) -> Box<dyn Read + 'a> {
    if is_zipped { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) }
}

struct Head {
    bytes: Vec<u8>,
    /// From 0.
    version: usize,
    is_big_endian: bool,
}

impl Head {
    fn read(source: &mut dyn Read) -> Result<Self, Failure> {
        let mut bytes = Vec::new();
        // What was read before an error is enough if it holds the header.
        _ = source.take(LONGEST_HEADER).read_to_end(&mut bytes);
        let version = match (bytes.get(344..348), bytes.get(4..8)) {
            (Some(b"n+1\0"), _) => 0,
            (_, Some(b"n+2\0")) if bytes.len() as u64 == LONGEST_HEADER => 1,
            _ => return Err("it has no header".into()),
        };
        Ok(Self { is_big_endian: bytes[0] == 0, bytes, version })
    }

    fn numbers(&self, field: Field, count: usize) -> Vec<f64> {
        let (offset, dtype) = field[self.version];
        let bytes = self.bytes[offset..][..count * dtype.size()].to_vec();
        Array::from_bytes(dtype, vec![count], swapped_if(self.is_big_endian, bytes, dtype)).floats()
    }

    fn shape(&self) -> Result<Vec<usize>, Failure> {
        let dim = self.numbers(DIM, 8);
        let lengths =
            dim.get(1..=dim[0] as usize).filter(|lengths| lengths.len() >= 2).ok_or("it must have from 2 to 7 axes")?;
        Ok(lengths.iter().map(|&length| length as usize).collect())
    }

    fn dtype(&self) -> Result<DType, Failure> {
        let code = self.numbers(DATATYPE, 1)[0];
        let refusal = || format!("its data type {code} is not a plain number: colours and complex numbers aren't read");
        Ok(CODES.iter().find(|(other, _)| *other == code).ok_or_else(refusal)?.1)
    }

    fn scaling(&self) -> Option<(f64, f64)> {
        let [slope, intercept] = self.numbers(SLOPE_AND_INTERCEPT, 2).try_into().ok()?;
        Some((slope, if intercept.is_finite() { intercept } else { 0.0 }))
            .filter(|&scaling| slope.is_finite() && slope != 0.0 && scaling != (1.0, 0.0))
    }

    fn header(&self, axes: usize) -> Header {
        let step = |&step: &f64| if step.is_normal() { step.abs() } else { 1.0 };
        let mut spacing = Vec::from_iter(self.numbers(PIXDIM, 8)[1..=axes].iter().map(step));
        let steps = spacing.split_off(axes.min(3));
        let (units, codes) = (self.numbers(UNITS, 1)[0] as u8, self.numbers(FORM_CODES, 2));
        let kept = KEPT.map(|(name, field)| (name, self.numbers(field, 1)[0]));
        let others = [("time_code", (units & 0x38).into()), ("form_code", codes[usize::from(codes[1] > 0.0)])];
        let stated = kept.into_iter().chain(others).filter(|(_, number)| number.is_normal());
        let meaning = Meaning {
            world: Some(World::Ras),
            unit: LENGTHS.iter().find(|(code, _)| *code == units & 7).map(|&(_, unit)| unit),
            levels: Levels { rescale: self.scaling().map(Into::into), ..Levels::default() },
            tags: stated.map(|(name, number)| (name.into(), number.to_string())).collect(),
        };
        Header { spacing, affine: self.affine(), steps, meaning, ..Header::default() }
    }

    /// The sform if there is one, else the qform, else the Analyze convention: centred, with the first axis mirrored.
    fn affine(&self) -> Option<[[f64; 4]; 4]> {
        let (codes, mut pixdim) = (self.numbers(FORM_CODES, 2), self.numbers(PIXDIM, 4));
        pixdim[1..].iter_mut().for_each(|step| *step = if step.is_normal() { step.abs() } else { 1.0 });
        let rows = if codes[1] > 0.0 {
            self.numbers(SROWS, 12).as_chunks::<4>().0.try_into().ok()?
        } else if codes[0] > 0.0 {
            let [b, c, d, offset @ ..]: [f64; 6] = self.numbers(QUATERNION_AND_OFFSET, 6).try_into().ok()?;
            // For a half turn the rest is only the rounding of three floats, which a root would magnify.
            let rest = 1.0 - b * b - c * c - d * d;
            let a = if rest > 3.0 * f64::from(f32::EPSILON) { rest.sqrt() } else { 0.0 };
            let rotation = [
                [a * a + b * b - c * c - d * d, 2.0 * (b * c - a * d), 2.0 * (b * d + a * c)],
                [2.0 * (b * c + a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d - a * b)],
                [2.0 * (b * d - a * c), 2.0 * (c * d + a * b), a * a + d * d - b * b - c * c],
            ];
            let handed = if pixdim[0] < 0.0 { -pixdim[3] } else { pixdim[3] };
            let scaled = |row: [f64; 3], offset| [row[0] * pixdim[1], row[1] * pixdim[2], row[2] * handed, offset];
            [0, 1, 2].map(|axis| scaled(rotation[axis], offset[axis]))
        } else {
            let shape = self.shape().ok()?;
            let row = |axis: usize| {
                let step = shape.get(axis).map_or(1.0, |_| pixdim[axis + 1]) * if axis == 0 { -1.0 } else { 1.0 };
                let mut row = [0.0; 4];
                (row[axis], row[3]) = (step, shape.get(axis).map_or(0.0, |&length| (1.0 - length as f64) / 2.0 * step));
                row
            };
            [0, 1, 2].map(row)
        };
        let is_finite = rows.as_flattened().iter().all(|number| number.is_finite());
        is_finite.then_some([rows[0], rows[1], rows[2], [0.0, 0.0, 0.0, 1.0]])
    }
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let open = || unzipped(bytes, bytes.starts_with(GZIP));
    let head = Head::read(&mut open())?;
    let (shape, dtype, mut source) = (head.shape()?, head.dtype()?, open());
    let (size, mut values) = (shape.iter().product::<usize>() * dtype.size(), Vec::new());
    let offset = head.numbers(VOX_OFFSET, 1)[0].clamp([352.0, 544.0][head.version], 1e9);
    std::io::copy(&mut source.by_ref().take(offset as u64), &mut std::io::sink())?;
    if source.by_ref().take(size as u64).read_to_end(&mut values)? < size {
        return Err("it is cut short".into());
    }
    // Only reading past the end makes gzip compare its checksum. Padding after that is harmless.
    if let Err(error) = source.read(&mut [0])
        && error.to_string().contains("checksum")
    {
        return Err(error.into());
    }
    let volume = from_fortran_order(dtype, &shape, swapped_if(head.is_big_endian, values, dtype));
    Ok(volume.with_header(Some(head.header(shape.len()).into())))
}

/// One slice through time. In a file, time must stay the fourth axis.
pub fn is_flat_series(image: &Array) -> bool {
    image.header.as_ref().is_some_and(|header| header.spacing.len() == 2 && !header.steps.is_empty())
}

/// The handedness and the quaternion of an affine that only turns, mirrors and scales by `spacing`.
fn quaternion(affine: &[[f64; 4]; 4], spacing: &[f64]) -> Option<(f64, [f64; 3])> {
    let [x, y, mut z] = [0, 1, 2].map(|column| [0, 1, 2].map(|row| affine[row][column] / spacing[column]));
    let handedness = dot(cross(x, y), z).signum();
    z = z.map(|part| part * handedness);
    let products = [dot(x, y), dot(y, z), dot(z, x), dot(x, x) - 1.0, dot(y, y) - 1.0, dot(z, z) - 1.0];
    // Each row is the quaternion times four of one of its parts; the largest part gives the best.
    let rows = [
        [1.0 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]],
        [y[2] - z[1], 1.0 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]],
        [z[0] - x[2], x[1] + y[0], 1.0 - x[0] + y[1] - z[2], y[2] + z[1]],
        [x[1] - y[0], z[0] + x[2], y[2] + z[1], 1.0 - x[0] - y[1] + z[2]],
    ];
    let best = (0..4).max_by(|&a, &b| rows[a][a].total_cmp(&rows[b][b]))?;
    let [a, b, c, d] = rows[best].map(|part| part / (2.0 * rows[best][best].sqrt()));
    products.iter().all(|product| product.abs() < 1e-4).then(|| (handedness, [b, c, d].map(|part| part * a.signum())))
}

/// NIfTI-1, with the affine as its sform, and as its qform too if that can hold it.
pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let &(code, dtype) =
        CODES.iter().find(|(_, dtype)| *dtype == image.dtype()).ok_or(format!("can't hold {}", image.dtype()))?;
    if !(2..=7).contains(&image.shape().len()) || image.shape().iter().any(|length| !(1..1 << 15).contains(length)) {
        return Err("hold from 2 to 7 axes of up to 32,767".into());
    }
    let padded = |first: f64, rest: &[f64]| {
        Vec::from_iter([first].iter().chain(rest).copied().chain(std::iter::repeat(1.0)).take(8))
    };
    let header = image.header.as_deref().cloned().unwrap_or_else(|| Header::plain(spatial_axes(image)));
    let unit = header.meaning.unit.map(|unit| LENGTHS.into_iter().find(|it| it.1 == unit).unwrap_or(LENGTHS[1]));
    let Header { mut spacing, affine, steps, meaning, .. } = header.in_terms(Some(World::Ras), unit.map(|it| it.1));
    if meaning.levels.is_tabulated {
        return Err("can't hold values that are rescaled by a table, or frame by frame".into());
    }
    let affine = affine.or(Header::upright(spacing.clone()).affine).unwrap_or_default();
    let mut shape = Vec::from_iter(image.shape().iter().map(|&length| length as f64));
    if is_flat_series(image) {
        shape.insert(2, 1.0);
    }
    if spacing.len() == 2 {
        let normal = [0, 1, 2].map(|row| affine[row][2]);
        spacing.push(dot(normal, normal).sqrt());
    }
    let pixdim = padded(1.0, &[spacing, steps].concat());
    let turn = quaternion(&affine, &pixdim[1..]);
    let (handedness, [b, c, d]) = turn.unwrap_or((1.0, [0.0; 3]));
    let tag = |name: &str| meaning.tags.get(name).and_then(|number| number.parse::<f64>().ok());
    let form = tag("form_code").unwrap_or(if header.meaning.world == Some(World::Lps) { 1.0 } else { 2.0 });
    let mut fields = vec![
        ((0, DType::I32), vec![348.0]),
        (DIM[0], padded(shape.len() as f64, &shape)),
        (DATATYPE[0], vec![code, 8.0 * dtype.size() as f64]),
        (PIXDIM[0], padded(handedness, &pixdim[1..])),
        (VOX_OFFSET[0], vec![352.0]),
        (SLOPE_AND_INTERCEPT[0], meaning.levels.rescale.unwrap_or([1.0, 0.0]).into()),
        (UNITS[0], vec![unit.map_or(0.0, |it| it.0.into()) + tag("time_code").unwrap_or(0.0)]),
        (FORM_CODES[0], vec![turn.map_or(0.0, |_| form), form]),
        (QUATERNION_AND_OFFSET[0], vec![b, c, d, affine[0][3], affine[1][3], affine[2][3]]),
        (SROWS[0], affine[..3].concat()),
    ];
    fields.extend(KEPT.map(|(name, field)| (field[0], vec![tag(name).unwrap_or(0.0)])));
    let mut file = vec![0; 352];
    for ((offset, dtype), numbers) in fields {
        let field = Array::from_floats(dtype, vec![numbers.len()], &numbers).map_err(|_| "can't hold this header")?;
        file[offset..][..field.bytes().len()].copy_from_slice(field.bytes());
    }
    file[344..348].copy_from_slice(b"n+1\0");
    file.extend_from_slice(reversed_axes(image).bytes());
    Ok(file)
}

pub fn encode_zipped(image: &Array) -> Result<Vec<u8>, String> {
    let mut zipper = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipper.write_all(&encode(image)?).and_then(|()| zipper.finish()).map_err(|error| error.to_string())
}
