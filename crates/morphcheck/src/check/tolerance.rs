//! Compares floats within a tolerance.

use super::Outcome;

#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

impl Tolerance {
    #[inline]
    fn allows(self, left: f64, right: f64) -> bool {
        // A share of an infinity is infinite, and would allow anything.
        if left == right || !left.is_finite() || !right.is_finite() {
            return left == right;
        }
        let (gap, size) = ((left - right).abs(), left.abs().max(right.abs()));
        // Divided, since a gap and an allowance that have both overflowed would be equal.
        let share = if gap.is_finite() { gap / size } else { (left / size - right / size).abs() };
        gap <= self.absolute || share <= self.relative
    }

    /// `names` holds the formula, and then the text of each side.
    #[inline]
    pub fn one(self, names: [&'static str; 3], left: f64, right: f64) -> Outcome {
        if self.allows(left, right) {
            return true.into();
        }
        Outcome::unlike(names[0], [(names[1], &left), (names[2], &right)], Some((left - right).abs()))
    }

    pub fn all<T: Copy + Into<f64>>(self, names: [&'static str; 3], left: &[T], right: &[T]) -> Outcome {
        let apart = left.iter().zip(right).position(|(&left, &right)| !self.allows(left.into(), right.into()));
        let note = match apart {
            _ if left.len() != right.len() => format!("their lengths are {} and {}", left.len(), right.len()),
            Some(at) => format!("item {at} differs, by {:?}", (left[at].into() - right[at].into()).abs()),
            None => return true.into(),
        };
        let [left, right] = [left, right].map(|side| Vec::<f64>::from_iter(side.iter().map(|&item| item.into())));
        Outcome::unlike(names[0], [(names[1], &left), (names[2], &right)], None).noting(note)
    }
}

/// The [`Outcome`] of comparing two floats within a tolerance.
///
/// | written | it holds if they differ by at most |
/// |---|---|
/// | `close!(a, b, 1e-9)`, `close!(a, b, absolute = 1e-9)` | that much |
/// | `close!(a, b, relative = 1e-9)` | that share of the larger magnitude |
/// | `close!(a, b, relative = 1e-9, absolute = 1e-12)` | either |
///
/// Whatever the tolerance, a NaN is close to nothing, and an infinity only to itself.
#[macro_export]
macro_rules! close {
    ($left:expr, $right:expr, $($tolerance:tt)+) => {
        $crate::__close!(one, $left, $right, f64::from($left), f64::from($right), $($tolerance)+)
    };
}

/// [`close!`] for each item of two slices, arrays or vectors, which must be equally long.
#[macro_export]
macro_rules! all_close {
    ($left:expr, $right:expr, $($tolerance:tt)+) => {
        $crate::__close!(all, $left, $right, &$left[..], &$right[..], $($tolerance)+)
    };
}

/// The forms of a tolerance. Those with names come first, since `relative = 1` is an expression too.
#[doc(hidden)]
#[macro_export]
macro_rules! __close {
    (@ $method:ident, $left:expr, $right:expr, $a:expr, $b:expr, $relative:expr, $absolute:expr, $($words:expr),+) => {
        $crate::Tolerance { relative: f64::from($relative), absolute: f64::from($absolute) }.$method(
            [
                concat!(stringify!($left), " == ", stringify!($right), ", within ", $($words),+),
                stringify!($left),
                stringify!($right),
            ],
            $a,
            $b,
        )
    };
    ($method:ident, $left:expr, $right:expr, $a:expr, $b:expr, relative = $relative:expr $(,)?) => {
        $crate::__close!(@ $method, $left, $right, $a, $b, $relative, 0.0, "a relative ", stringify!($relative))
    };
    (
        $method:ident, $left:expr, $right:expr, $a:expr, $b:expr,
        relative = $relative:expr, absolute = $absolute:expr $(,)?
    ) => {
        $crate::__close!(
            @ $method, $left, $right, $a, $b, $relative, $absolute,
            stringify!($absolute), " or a relative ", stringify!($relative)
        )
    };
    (
        $method:ident, $left:expr, $right:expr, $a:expr, $b:expr,
        absolute = $absolute:expr, relative = $relative:expr $(,)?
    ) => {
        $crate::__close!($method, $left, $right, $a, $b, relative = $relative, absolute = $absolute)
    };
    ($method:ident, $left:expr, $right:expr, $a:expr, $b:expr, absolute = $absolute:expr $(,)?) => {
        $crate::__close!($method, $left, $right, $a, $b, $absolute)
    };
    ($method:ident, $left:expr, $right:expr, $a:expr, $b:expr, $absolute:expr $(,)?) => {
        $crate::__close!(@ $method, $left, $right, $a, $b, 0.0, $absolute, stringify!($absolute))
    };
}
