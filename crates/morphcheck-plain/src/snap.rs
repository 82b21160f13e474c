//! The one function that `pure` needs of its own. Written with `where`, it would hold six copies of an image as floats.

use morphcheck_formula::functions::Function;
use morphcheck_formula::stop::Outcome;
use morphcheck_value::arithmetic::Pair;
use morphcheck_value::kernels::zip;
use morphcheck_value::{Array, Complex, DType, Value};

pub const FUNCTIONS: &[Function] = &[Function::new(
    "snap(xs, ys, slack, limits)",
    "xs, with the number of ys in place of each that is within slack of it once it is clipped to the limits",
    snap,
)];

fn snap(args: &[Value]) -> Outcome<Value> {
    let (pair, slack) = (Pair::new(&args[0].numbers()?, &args[1].numbers()?)?, args[2].float()?);
    let [low, high] = args[3].array()?.elements().range();
    let clipped = |x: f64| {
        if x < low {
            low
        } else if x > high {
            high
        } else {
            x
        }
    };
    let real = |x: f64, y: f64| if (y - clipped(x)).abs() <= slack { y } else { x };
    let complex = |x: Complex, y: Complex| if (y - x).norm() <= slack { y } else { x };
    let snapped = match pair.sides.iter().any(|side| side.dtype().is_complex()) {
        true => Array::from_blocks(DType::C128, pair.shape.clone(), |at| Ok(zip(&pair.block(at), complex))),
        false => Array::from_blocks(DType::F64, pair.shape.clone(), |at| Ok(zip(&pair.block(at), real))),
    };
    Ok(snapped?.constant().into())
}
