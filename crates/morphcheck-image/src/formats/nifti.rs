//! NIfTI-1 and NIfTI-2 in one file, gzipped or not, with axes, scaling and affine as nibabel gives them.
//!
//! The header is read here because the `nifti` crate has no NIfTI-2, and the two differ only in their fields' places.

use std::io::{Read, Write};

use flate2::read::MultiGzDecoder;
use morphcheck_formula::features::spatial_axes;
use morphcheck_value::index::attribute;
use morphcheck_value::{Array, DType, Header, Value};

use super::{Decoder, Failure, Properties, Source, from_fortran_order, reversed_axes, swapped_if};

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
const SROWS: Field = [(280, DType::F32), (400, DType::F64)];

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
        Array::from_bytes(
            dtype,
            vec![count],
            swapped_if(self.is_big_endian, self.bytes[offset..][..count * dtype.size()].to_vec(), dtype),
        )
        .floats()
    }

    fn shape(&self) -> Result<Vec<usize>, Failure> {
        let dim = self.numbers(DIM, 8);
        let lengths =
            dim.get(1..=dim[0] as usize).filter(|lengths| lengths.len() >= 2).ok_or("it must have from 2 to 7 axes")?;
        Ok(lengths.iter().map(|&length| length as usize).collect())
    }

    fn dtype(&self) -> Result<DType, Failure> {
        let code = self.numbers(DATATYPE, 1)[0];
        Ok(CODES
            .iter()
            .find(|(other, _)| *other == code)
            .ok_or(format!("its data type {code} is not a plain number"))?
            .1)
    }

    fn scaling(&self) -> Option<(f64, f64)> {
        let [slope, intercept] = self.numbers(SLOPE_AND_INTERCEPT, 2).try_into().ok()?;
        Some((slope, if intercept.is_finite() { intercept } else { 0.0 }))
            .filter(|&scaling| slope.is_finite() && slope != 0.0 && scaling != (1.0, 0.0))
    }

    /// The sform if there is one, else the qform, else the Analyze convention: centred, with the first axis mirrored.
    fn affine(&self) -> Option<[[f64; 4]; 4]> {
        let (codes, mut pixdim) = (self.numbers(FORM_CODES, 2), self.numbers(PIXDIM, 4));
        pixdim[1..].iter_mut().for_each(|step| *step = if step.is_normal() { step.abs() } else { 1.0 });
        let rows = if codes[1] > 0.0 {
            self.numbers(SROWS, 12)
        } else if codes[0] > 0.0 {
            let [b, c, d, offset @ ..]: [f64; 6] = self.numbers(QUATERNION_AND_OFFSET, 6).try_into().ok()?;
            // For a half turn the rest is only the rounding of three floats, which a root would magnify.
            let a = Some(1.0 - b * b - c * c - d * d)
                .filter(|&rest| rest > 3.0 * f64::from(f32::EPSILON))
                .map_or(0.0, f64::sqrt);
            let rotation = [
                [a * a + b * b - c * c - d * d, 2.0 * (b * c - a * d), 2.0 * (b * d + a * c)],
                [2.0 * (b * c + a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d - a * b)],
                [2.0 * (b * d - a * c), 2.0 * (c * d + a * b), a * a + d * d - b * b - c * c],
            ];
            let handed = if pixdim[0] < 0.0 { -pixdim[3] } else { pixdim[3] };
            rotation
                .iter()
                .zip(offset)
                .flat_map(|(row, offset)| [row[0] * pixdim[1], row[1] * pixdim[2], row[2] * handed, offset])
                .collect()
        } else {
            let shape = self.shape().ok()?;
            let row = |axis: usize| {
                let step = shape.get(axis).map_or(1.0, |_| pixdim[axis + 1]) * if axis == 0 { -1.0 } else { 1.0 };
                let mut row = [0.0; 4];
                (row[axis], row[3]) = (step, shape.get(axis).map_or(0.0, |&length| (1.0 - length as f64) / 2.0 * step));
                row
            };
            (0..3).flat_map(row).collect()
        };
        [&rows[..], &[0.0, 0.0, 0.0, 1.0]]
            .concat()
            .as_chunks::<4>()
            .0
            .try_into()
            .ok()
            .filter(|_| rows.iter().all(|number| number.is_finite()))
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
    let mut volume = from_fortran_order(dtype, &shape, swapped_if(head.is_big_endian, values, dtype));
    if let Some((slope, intercept)) = head.scaling() {
        let scaled: Vec<_> =
            volume.floats().into_iter().flat_map(|value| (value * slope + intercept).to_ne_bytes()).collect();
        volume = Array::from_bytes(DType::F64, shape.clone(), scaled);
    }
    let spacing = head.numbers(PIXDIM, 4)[1..=shape.len().min(3)]
        .iter()
        .map(|&step| if step.is_normal() { step.abs() } else { 1.0 })
        .collect();
    Ok(volume.with_header(Some(Header { spacing, affine: head.affine() }.into())))
}

/// NIfTI-1, with the affine as its sform.
pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let &(code, dtype) =
        CODES.iter().find(|(_, dtype)| *dtype == image.dtype()).ok_or(format!("can't hold {}", image.dtype()))?;
    if !(2..=7).contains(&image.shape().len()) || image.shape().iter().any(|length| !(1..1 << 15).contains(length)) {
        return Err("hold from 2 to 7 axes of up to 32,767".into());
    }
    let padded = |first: f64, rest: &[f64]| {
        Vec::from_iter([first].iter().chain(rest).copied().chain(std::iter::repeat(1.0)).take(8))
    };
    let spacing = image.header.as_ref().map_or(vec![1.0; spatial_axes(image)], |header| header.spacing.clone());
    let affine = attribute(&Value::from(image.clone()), "affine")
        .and_then(|affine| affine.array())
        .map(|affine| affine.floats())
        .unwrap_or_default();
    let fields = [
        ((0, DType::I32), vec![348.0]),
        (
            DIM[0],
            padded(image.shape().len() as f64, &Vec::from_iter(image.shape().iter().map(|&length| length as f64))),
        ),
        (DATATYPE[0], vec![code, 8.0 * dtype.size() as f64]),
        (PIXDIM[0], padded(1.0, &spacing)),
        (VOX_OFFSET[0], vec![352.0, 1.0, 0.0]),
        (FORM_CODES[0], vec![0.0, 2.0]),
        (SROWS[0], affine.into_iter().take(12).collect()),
    ];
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
