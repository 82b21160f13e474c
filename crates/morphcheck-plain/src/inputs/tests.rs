use std::collections::BTreeSet;
use std::ops::ControlFlow;

use morphcheck::random::Stream;
use morphcheck::shrink::shrink;
use morphcheck::space::Space;

use morphcheck_formula::inputs::*;
use morphcheck_formula::{Problem, Setting, Vocabulary};
use morphcheck_value::Value;
use std::path::Path;

fn try_cases(toml: &str) -> Result<Cases, Problem> {
    let root = Setting::parse(toml)?;
    let declared: Vec<_> =
        root.entries()?.iter().enumerate().map(|(index, entry)| (index, &*entry.key, &entry.value)).collect();
    let context =
        Context { vocabulary: Vocabulary(&[crate::DOMAIN]), folder: Path::new("."), declared: &declared, python: None };
    let inputs = declared.iter().map(|&(_, name, setting)| {
        Ok(NamedInput { name: name.into(), input: context.parse(setting)?, filter: None, bounds: String::new() })
    });
    Ok(Cases::new(inputs.collect::<Result<_, Problem>>()?, &Vec::from_iter(0..declared.len())))
}

fn text(case: &Case) -> String {
    case.iter().map(Value::to_string).collect::<Vec<_>>().join(" ")
}

const FINITE: &[(&str, u128)] = &[
    ("x = { int = [-3, 7] }", 11),
    ("x = { int = [-7, 2] }\ny = { values = ['a', 2, 2] }", 20),
    ("x = [{ int = [1, 3] }, { values = [0.5] }]", 4),
    ("x = { text = { alphabet = 'aé', length = [0, 3] } }", 15),
    ("x = { list = { of = { record = { a = { int = [0, 1] }, b = { values = [true] } } }, max-length = 2 } }", 7),
    ("x = { permutation = 4 }", 24),
    ("x = { permutation = ['a', 'b', 'c'] }", 6),
    ("x = { array = { shape = [2, 3], values = [0, 255], dtype = 'uint8' } }", 64),
    ("x = { array = { max-shape = [2, 2], dtype = 'bool' } }", 26),
    ("x = { array = { shape = 2, int = [-1, 1], dtype = 'float32' } }", 9),
    ("n = { int = [1, 3] }\nx = { array = { shape = ['n', 1], int = [0, 1] } }\np = { permutation = 'n' }", 2 + 8 + 48),
    ("x = { set = { of = { int = [1, 5] }, size = [0, 3] } }", 1 + 5 + 10 + 10),
    ("x = { set = { of = { grid = { from = [0, 0], to = [1, 1] } } } }", 16),
    ("x = { grid = { from = [0, -1], to = [0.3, 1], step = [0.1, 1] } }", 12),
    ("n = { int = [0, 3] }\ni = { int = [0, 'n - 1'] }\nj = { int = ['i + 1', 'n'] }", 1 + 3 + 6),
    ("xs = { list = { of = { int = [0, 1] }, max-length = 2 } }\nx = { each = 'xs' }", 2 + 6),
    ("a = { int = [1, 4] }\nb = { computed = 'a * a' }\nk = { each = 'range(b)' }\nc = { computed = 'k + b' }", 30),
    (
        "x = { array = { shape = [[0, 2], [1, 3]], dtype = 'bool' } }\ny = { text = { alphabet = 'a', max-length = 4 } }",
        505,
    ),
];

#[test]
fn each_finite_space_yields_every_member_exactly_once() {
    for &(toml, size) in FINITE {
        let cases = try_cases(toml).unwrap();
        assert_eq!(cases.size(), Some(size), "{toml}");
        let all: Vec<_> = (0..size).map(|index| cases.nth(index).unwrap()).collect();
        assert_eq!(cases.count(), Some(size.into()), "{toml}");
        assert!(all.iter().all(|case| cases.admits(case)), "{toml}");
        assert_eq!(all.iter().map(|case| format!("{case:?}")).collect::<BTreeSet<_>>().len() as u128, size, "{toml}");
    }
}

/// A random declaration of a small space, nested up to `depth`.
fn declaration(rng: &mut morphcheck::random::Rng, depth: u8) -> String {
    let (low, more) = (rng.usize(..2), rng.usize(..3));
    match rng.u8(..if depth == 0 { 5 } else { 8 }) {
        0 => format!("{{ int = [{}, {more}] }}", -rng.i8(0..2)),
        1 => format!("{{ grid = {{ from = [0, {low}], to = [0.2, 1], step = [0.1, 1] }} }}"),
        2 => format!("{{ set = {{ of = {{ int = [0, 2] }}, size = [{low}, {}] }} }}", low + more),
        3 => format!("{{ permutation = {} }}", low + more),
        4 => format!("{{ array = {{ shape = [[{low}, 2], 1], dtype = 'bool' }} }}"),
        5 => format!("{{ list = {{ of = {}, length = [{low}, 2] }} }}", declaration(rng, depth - 1)),
        6 => format!("{{ record = {{ a = {}, b = {{ values = ['p', 'q'] }} }} }}", declaration(rng, depth - 1)),
        _ => format!("[{}, {{ values = ['other'] }}]", declaration(rng, 0)),
    }
}

#[test]
fn random_spaces_yield_every_member_exactly_once_in_either_order() {
    let random = (0..150).map(|seed| {
        let rng = &mut Stream::new(seed).at(0);
        format!("x = {}\ny = {}", declaration(rng, 1), declaration(rng, 1))
    });
    for toml in random.chain(FINITE.iter().map(|(toml, _)| (*toml).to_owned())) {
        let cases = try_cases(&toml).unwrap();
        let members =
            |size, nth: &dyn Fn(u128) -> Case| BTreeSet::from_iter((0..size).map(|at| format!("{:?}", nth(at))));
        let size = cases.size().unwrap();
        let all = members(size, &|index| cases.nth(index).unwrap());
        assert_eq!((all.len() as u128, cases.count()), (size, Some(size.into())), "{toml}");
        // Whatever can be sampled is among them.
        assert!(
            (0..50).all(|index| all.contains(&format!("{:?}", cases.sample(Stream::new(3), index).unwrap()))),
            "{toml}"
        );
        if let Some(growth) = Growth::new(&cases) {
            assert_eq!((growth.blocks.size(), growth.is_whole), (size, true), "{toml}");
            assert_eq!(members(size, &|index| growth.blocks.nth(&cases, index).unwrap()), all, "{toml}");
        }
    }
}

#[test]
fn a_bound_takes_in_exactly_the_cases_within_it() {
    let cases = try_cases(
        "n = { int = [1, 90] }\np = { permutation = 'n' }\nxs = { list = { of = { int = [0, 2] }, max-length = 500 } }",
    )
    .unwrap();
    let growth = Growth::new(&cases).unwrap();
    assert_eq!(growth.bounds[..4], [(0, 1), (1, 4), (2, 3 * 13), (3, 9 * 40)]);
    let size = |index| {
        growth.blocks.nth(&cases, index).map(|case| case[0].count().unwrap().max(case[2].weight() - 1)).unwrap()
    };
    assert!(!growth.is_whole && (0..39).all(|index| size(index) <= 2) && (39..360).all(|index| size(index) == 3));
}

#[test]
fn spaces_of_any_size_are_counted() {
    let count = |toml| try_cases(toml).unwrap().count().unwrap();
    assert_eq!(
        count("x = { array = { shape = [10, 20], dtype = 'bool' } }"),
        Count::Exact(num_bigint::BigUint::from(1_u8) << 200)
    );
    assert_eq!(
        count("x = { set = { of = { int = [1, 200] }, size = [0, 200] } }"),
        count("x = { array = { shape = 200, dtype = 'bool' } }")
    );
    assert_eq!(count("x = { permutation = 52 }").to_string(), "about 8.06e67");
    assert_eq!(
        count("x = { array = { max-shape = [4096, 4096], dtype = 'uint8' } }").to_string(),
        "about 1.19e40403562"
    );
    assert_eq!(count("x = { float = [0, 1] }"), Count::Endless);
}

#[test]
fn samples_probes_and_shrunk_cases_stay_in_their_space() {
    let endless = [
        "x = { float = [-1e308, 1e308] }",
        "x = { float = [0.1, 0.2] }\nk = { int = [-9223372036854775808, 9223372036854775807] }",
        "x = { array = { shape = [[2, 5], 3], float = [-0.1, 0.3], dtype = 'float32' } }",
        "n = { values = [2, 5] }\nx = { list = { of = { text = {} }, length = 'n' } }",
    ];
    for toml in FINITE.iter().map(|&(toml, _)| toml).chain(endless) {
        let cases = try_cases(toml).unwrap();
        for index in 0..100 {
            let case = cases.sample(Stream::new(1), index).unwrap();
            assert!(cases.admits(&case), "{toml}: {}", text(&case));
            assert!(cases.admits(&cases.probe(Stream::new(2), index, Some(&case)).unwrap()), "{toml}");
            let mut steps = 0;
            shrink(&cases, case, 5000, |smaller| {
                assert!(cases.admits(smaller), "{toml}: {}", text(smaller));
                steps += 1;
                ControlFlow::Continue(true)
            });
            assert!(steps < 200, "{toml}: shrinking goes round in circles");
        }
    }
}

/// Shrinks the first few failures, which must all reach one case.
fn smallest(toml: &str, fails: impl Fn(&Case) -> bool) -> String {
    let cases = try_cases(toml).unwrap();
    let failures = (64..5000).map(|index| cases.sample(Stream::new(0), index).unwrap()).filter(&fails).take(5);
    let shrunk: BTreeSet<_> =
        failures.map(|case| text(&shrink(&cases, case, 3000, |case| ControlFlow::Continue(fails(case))))).collect();
    Vec::from_iter(shrunk).join(" or ")
}

#[test]
fn shrinking_reaches_the_smallest_example() {
    assert_eq!(smallest("x = { int = [-1000000, 1000000] }", |case| case[0].int().unwrap().abs() > 777), "778");
    assert_eq!(smallest("x = { float = [-100, 100] }", |case| case[0].float().unwrap() > 2.5), "3.0");
    assert_eq!(smallest("x = { text = {} }", |case| !case[0].str().unwrap().is_ascii()), "\"é\"");
    let has_repeat = |case: &Case| Value::set(case[0].items().unwrap()).weight() < case[0].weight();
    assert_eq!(smallest("x = { list = { of = { int = [0, 9999] } } }", has_repeat), "[0, 0]");
    let is_bright = |case: &Case| case[0].array().unwrap().ints().iter().any(|&value| value >= 200);
    assert_eq!(smallest("x = { array = { max-shape = [30, 30], dtype = 'uint8' } }", is_bright), "[[200]]");
}

#[test]
fn inputs_that_share_a_size_shrink_together() {
    let toml = "n = { int = [1, 30] }\ny = { array = { shape = ['n'], values = [0, 1] } }\np = { permutation = 'n' }";
    let moves_a_label = |case: &Case| {
        let labels = case[1].items().unwrap();
        labels[case[2].items().unwrap()[0].count().unwrap()].order(&labels[0]).is_gt()
    };
    assert_eq!(smallest(toml, moves_a_label), "2 [0, 1] [1, 0]");
}

#[test]
fn wrong_declarations_are_refused() {
    for (toml, message) in [
        ("x = { int = [5, 1] }", "range is empty"),
        ("x = { itn = [1, 5] }", "did you mean `int`"),
        ("x = [1, 2]", "values = [1, 2, 3]"),
        ("x = { array = { shape = [2], values = [256], dtype = 'uint8' } }", "don't fit uint8"),
        ("x = { array = { shape = [100000, 100000] } }", "more than 2^26"),
        ("x.list = { of.record.a.text.length = 100000, length = 100000 }", "more than 2^26"),
        ("n = { float = [1, 2] }\nx = { permutation = 'n' }", "can't be a size"),
    ] {
        let problem = try_cases(toml).err().unwrap().to_string();
        assert!(problem.contains(message), "{problem}");
    }
}
