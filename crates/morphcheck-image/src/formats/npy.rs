//! NumPy's `.npy`, of any shape. Pickled objects are never loaded.

use morphcheck_value::{Array, DType, shape_text};
use npyz::{NpyFile, Order};

use super::{Decoder, Failure, Properties, from_fortran_order, swapped_if};

pub const DECODER: Decoder = Decoder {
    name: "NPY",
    extensions: &["npy"],
    is_own: |head| head.starts_with(b"\x93NUMPY"),
    inspect: |source| {
        // The library would allocate whatever length the file claims for its header.
        if source.fill_buf()?.get(6..12).is_some_and(|start| start[0] > 1 && start[4..] != [0, 0]) {
            return Err("its header is longer than 64 KiB".into());
        }
        let (shape, dtype, _) = layout(&NpyFile::new(source)?)?;
        let spatial = if let [_, _, 1..=4] = shape[..] { 2 } else { shape.len() };
        Ok(Properties::of_shape(&shape, spatial, dtype))
    },
    decode,
};

/// The shape, the dtype, and whether it is big-endian.
fn layout(file: &NpyFile<impl std::io::Read>) -> Result<(Vec<usize>, DType, bool), Failure> {
    let description = file.dtype().descr();
    let code = description.trim_matches('\'');
    let dtype = code.get(2..).and_then(|size| DType::sized(code.chars().nth(1)?, size.parse().ok()?));
    let shape: Vec<_> = file.shape().iter().map(|&length| length as usize).collect();
    morphcheck_value::checked_len(&shape).map_err(|_| format!("its shape {} is past the limit", shape_text(&shape)))?;
    Ok((shape, dtype.ok_or(format!("its dtype {description} is not a plain number"))?, code.starts_with('>')))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let file = NpyFile::new(bytes)?;
    let ((shape, dtype, is_big_endian), order) = (layout(&file)?, file.order());
    let body = file.into_inner().get(..shape.iter().product::<usize>() * dtype.size()).ok_or("it is cut short")?;
    let values = swapped_if(is_big_endian, body.to_vec(), dtype);
    Ok(match order {
        Order::Fortran => from_fortran_order(dtype, &shape, values),
        Order::C => Array::from_bytes(dtype, shape, values),
    })
}

pub fn encode(array: &Array) -> Result<Vec<u8>, String> {
    let (dtype, order) = (array.dtype(), if cfg!(target_endian = "big") { '>' } else { '<' });
    let (letter, size, shape) = (dtype.letter(), dtype.size(), shape_text(array.shape()));
    let fields = format!("{{'descr': '{order}{letter}{size}', 'fortran_order': False, 'shape': {shape}, }}");
    let header = format!("{fields:0$}\n", (fields.len() + 11).next_multiple_of(64) - 11);
    Ok([b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), array.bytes()].concat())
}
