//! Connected components, and labels up to renaming.

use std::collections::HashMap;

use morphcheck_formula::stop::{Outcome, error};
use morphcheck_value::Array;
use morphcheck_value::selection::{strides, unravel};

/// Numbers the components of the non-zero elements from 1, in scan order. Neighbours differ by one step on at most
/// `connectivity` axes.
pub fn components(image: &Array, connectivity: usize) -> Outcome<Array> {
    let (shape, axes) = (image.shape(), image.shape().len());
    if axes > 4 {
        return error("components takes up to four axes");
    }
    let steps = (0..3_usize.pow(axes as u32)).map(|step| unravel(step, &vec![3; axes]));
    let steps: Vec<_> = steps.filter(|step| step.iter().filter(|&&along| along != 1).count() <= connectivity).collect();
    let (levels, strides) = (image.floats(), strides(shape));
    let (mut labels, mut count) = (vec![0; levels.len()], 0);
    for seed in 0..levels.len() {
        if levels[seed] == 0.0 || labels[seed] != 0 {
            continue;
        }
        count += 1;
        labels[seed] = count;
        let mut frontier = vec![seed];
        while let Some(position) = frontier.pop() {
            let moved = |axis: usize, along: usize| {
                let at = (position / strides[axis] % shape[axis] + along).checked_sub(1)?;
                (at < shape[axis]).then(|| at * strides[axis])
            };
            let after = |step: &Vec<usize>| (0..axes).map(|axis| moved(axis, step[axis])).sum::<Option<usize>>();
            for neighbour in steps.iter().filter_map(after) {
                if levels[neighbour] != 0.0 && labels[neighbour] == 0 {
                    labels[neighbour] = count;
                    frontier.push(neighbour);
                }
            }
        }
    }
    Array::from_wide_ints(shape.to_vec(), &labels).map(Array::constant)
}

pub fn relabel(labels: &Array) -> Outcome<Array> {
    let mut names = HashMap::from([(0.0_f64.to_bits(), 0)]);
    let mut rename = |label: f64| {
        let next = names.len() as i128;
        *names.entry((label + 0.0).to_bits()).or_insert(next)
    };
    Array::from_wide_ints(labels.shape().to_vec(), &Vec::from_iter(labels.floats().into_iter().map(&mut rename)))
        .map(Array::constant)
}
