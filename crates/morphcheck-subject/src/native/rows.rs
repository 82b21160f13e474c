//! An array as it lies in memory: its rows, and the poison between and behind them.

use morphcheck_formula::Extent;
use morphcheck_value::{Array, DType};

use super::size::Measure;

pub struct Rows {
    pub array: Array,
    pub extent: Extent,
    /// Elements from one row to the next.
    pub stride: usize,
    /// The elements in what the pointer points to: more than one if that is a pixel.
    pub per_pointee: usize,
    /// It is read back as a string.
    pub is_text: bool,
    /// Its last element is a NUL that is no part of the value.
    pub is_terminated: bool,
}

/// It differs from byte to byte and from row to row, so that no symmetry can hide a read of it.
pub fn poison(dtype: DType, row: usize, column: usize) -> u8 {
    match dtype {
        DType::Bool => 1,
        // All ones is a NaN.
        dtype if dtype.is_float() => 0xff,
        _ => 0x21 + ((row * 29 + column * 11) % 64) as u8,
    }
}

impl Rows {
    fn row_bytes(&self) -> (usize, usize) {
        let size = self.array.dtype().size();
        (self.extent.width * self.extent.channels * size, self.stride * size)
    }

    pub fn bytes(&self) -> usize {
        self.extent.height * self.extent.depth * self.row_bytes().1
    }

    pub fn measure(&self, measure: Measure) -> usize {
        match measure {
            Measure::Width => self.extent.width - usize::from(self.is_terminated),
            Measure::Height => self.extent.height,
            Measure::Depth => self.extent.depth,
            Measure::Channels => self.extent.channels,
            Measure::Length => self.array.len() / self.per_pointee - usize::from(self.is_terminated),
            Measure::LengthBytes => self.array.bytes().len() - usize::from(self.is_terminated),
            Measure::Stride => self.stride / self.per_pointee,
            Measure::StrideBytes => self.row_bytes().1,
        }
    }

    pub fn store(&self, memory: &mut [u8]) {
        let (used, stride) = self.row_bytes();
        for (index, row) in memory.chunks_exact_mut(stride.max(1)).enumerate() {
            row[..used].copy_from_slice(&self.array.bytes()[index * used..][..used]);
            for (column, byte) in row[used..].iter_mut().enumerate() {
                *byte = poison(self.array.dtype(), index, column);
            }
        }
    }

    pub fn load(&self, memory: &[u8]) -> Array {
        let (used, stride) = self.row_bytes();
        let rows: Vec<_> = memory.chunks_exact(stride.max(1)).map(|row| &row[..used]).collect();
        self.array.with_bytes(self.array.shape().to_vec(), rows.concat())
    }
}
