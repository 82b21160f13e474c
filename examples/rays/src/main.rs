//! Four answers to one question: does this ray hit any of these triangles, from either side?

mod libraries;
mod textbook;
mod watertight;

type Vector = [f32; 3];
type Triangle = [Vector; 3];
type Test = fn(Triangle, Vector, Vector) -> bool;

const TESTS: [(&str, Test); 4] = [
    ("parry", libraries::parry),
    ("bvh", libraries::bvh),
    ("textbook", textbook::hits),
    ("watertight", watertight::hits),
];

fn main() {
    let mut worker = morphcheck::Worker::new();
    for (name, hits) in TESTS {
        worker = worker.function(name, move |triangles: Vec<Triangle>, origin: Vector, direction: Vector| {
            triangles.into_iter().any(|triangle| hits(triangle, origin, direction))
        });
    }
    worker.serve()
}

#[cfg(test)]
mod tests {
    use morphcheck::{Space, check, equal, ints, permutations, values};

    use super::TESTS;

    #[test]
    fn each_is_right_away_from_edges_on_any_axis_and_in_any_vertex_order() {
        let space = (
            permutations(3..=3),
            permutations(3..=3),
            ints(-2..6_i8).array(),
            values([-2.0, 2.0]),
            values([-3.0, 3.0]),
        );
        let mut check = check(space).all();
        for (name, hits) in TESTS {
            check = check.relation(name, move |(order, axes, [x, y], z, dz)| {
                let turn = |vector: [f32; 3]| [0, 1, 2].map(|at| vector[axes[at]]);
                let triangle = [0, 1, 2].map(|at| turn([[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]][order[at]]));
                let origin = turn([f32::from(*x) + 0.25, f32::from(*y) + 0.25, *z]);
                equal!(hits(triangle, origin, turn([0.0, 0.0, *dz])), *x >= 0 && *y >= 0 && x + y < 4 && z * dz < 0.0)
            });
        }
        check.assert();
    }
}
