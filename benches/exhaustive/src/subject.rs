//! Dilation of a 4×4 image by a cross, which must commute with rotation.

use std::array::from_fn;

pub type Image = [bool; 16];

/// Never inlined, so that every contender calls the same code and the compiler can't prove the relation.
#[inline(never)]
pub fn dilate(x: &Image) -> Image {
    let mut result = *x;
    for row in 0..4 {
        for column in 0..4 {
            let at = 4 * row + column;
            result[at] |= row > 0 && x[at - 4];
            result[at] |= row < 3 && x[at + 4];
            result[at] |= column > 0 && x[at - 1];
            result[at] |= column < 3 && x[at + 1];
        }
    }
    result
}

#[inline]
pub fn rotate(x: &Image) -> Image {
    from_fn(|at| x[4 * (at % 4) + 3 - at / 4])
}

#[inline]
pub fn holds(x: &Image) -> bool {
    dilate(&rotate(x)) == rotate(&dilate(x))
}
