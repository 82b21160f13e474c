//! Draws a ray and its surface: along the ray, where a crack shows, and from the side.

use morphcheck_formula::figure::{Figure, Mark, Scene, Series};
use morphcheck_value::Value;

type Vector = [f64; 3];

fn cross(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn unit(a: Vector) -> Vector {
    a.map(|it| it / dot(a, a).sqrt())
}

fn vectors(ray: &Value, field: &str) -> Option<Vec<Vector>> {
    let Value::Record(record) = ray else { return None };
    let numbers =
        record.field(field)?.array().ok().filter(|it| it.shape().last() == Some(&3) && !it.is_empty())?.floats();
    numbers.iter().all(|it| it.is_finite()).then(|| numbers.as_chunks().0.into())
}

fn drawn(ray: &Value) -> Option<[Figure; 2]> {
    let (corners, origin, ahead) =
        (vectors(ray, "triangles")?, vectors(ray, "origin")?[0], unit(vectors(ray, "direction")?[0]));
    let across =
        [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]].map(|up| cross(ahead, up)).into_iter().find(|&it| dot(it, it) > 0.1)?;
    let (right, up) = (unit(across), cross(unit(across), ahead));
    let seen =
        |point: &Vector, axes: [Vector; 2]| axes.map(|axis| dot([0, 1, 2].map(|at| point[at] - origin[at]), axis));
    let outlines = |axes: [Vector; 2]| {
        let outline = |(at, triangle): (usize, &[Vector])| {
            Series::new(format!("triangle {}", at + 1), triangle.iter().chain(&triangle[..1]).map(|it| seen(it, axes)))
        };
        Vec::from_iter(corners.chunks(3).enumerate().map(outline))
    };
    let reach = corners.iter().map(|it| seen(it, [ahead, up])[0].abs()).fold(0.0, f64::max);
    let figure = |title: &str, x_label: &str, paths, axes, label: &str| Figure::Paths {
        title: title.into(),
        x_label: x_label.into(),
        y_label: "above the ray".into(),
        paths,
        outlines: outlines(axes),
        marks: vec![Mark { label: label.into(), at: [0.0; 2] }],
        labels: Vec::new(),
        highlights: Vec::new(),
    };
    let ray = Series::new("ray", [[0.0; 2], [1.1 * reach, 0.0]]);
    Some([
        figure("Seen along the ray", "right of the ray", Vec::new(), [right, up], "ray"),
        figure("Seen from the side", "along the ray", vec![ray], [ahead, up], "origin"),
    ])
}

pub fn figures(scene: &Scene) -> Vec<Figure> {
    scene.inputs.iter().filter_map(|(_, value)| drawn(value)).flatten().collect()
}
