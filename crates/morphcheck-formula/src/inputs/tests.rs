use std::collections::BTreeSet;
use std::ops::ControlFlow;

use morphcheck::random::Stream;
use morphcheck::shrink::shrink;
use morphcheck::space::Space;

use super::*;

fn try_cases(toml: &str) -> Result<Cases, Problem> {
    let root = Setting::parse(toml)?;
    let declared: Vec<_> =
        root.entries()?.iter().enumerate().map(|(index, entry)| (index, &*entry.key, &entry.value)).collect();
    let context = Context { vocabulary: Vocabulary(&[]), folder: Path::new("."), declared: &declared };
    let inputs =
        declared.iter().map(|&(_, name, setting)| Ok(NamedInput { name: name.into(), input: context.parse(setting)? }));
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
];

#[test]
fn each_finite_space_yields_every_member_exactly_once() {
    for &(toml, size) in FINITE {
        let cases = try_cases(toml).unwrap();
        assert_eq!(cases.size(), Some(size), "{toml}");
        let all: Vec<_> = (0..size).map(|index| cases.nth(index).unwrap()).collect();
        assert!(all.iter().all(|case| cases.admits(case)), "{toml}");
        assert_eq!(all.iter().map(text).collect::<BTreeSet<_>>().len() as u128, size, "{toml}");
    }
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
        ("n = { float = [1, 2] }\nx = { permutation = 'n' }", "can't be a size"),
    ] {
        let problem = try_cases(toml).err().unwrap().to_string();
        assert!(problem.contains(message), "{problem}");
    }
}
