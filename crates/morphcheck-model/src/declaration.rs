//! The `dataset` and `predictions` inputs, as a suite declares them.

use morphcheck_formula::{Key, Problem, Setting, Takes};

use crate::dataset::{Form, Role};
use crate::generated::{Cells, Datasets, Declared};

const MOST_ROWS: u64 = 2000;
const MOST_COLUMNS: u64 = 200;
const TARGETS: [&str; 2] = ["classes", "numbers"];
const PREDICTED: [&str; 4] = ["classes", "scores", "probabilities", "numbers"];

const ROWS: Key = Key::new("rows", Takes::Range(&Takes::Count(2, MOST_ROWS)), "How many samples. Default: 12 to 24");
const CLASSES: Key = Key::new("classes", Takes::Range(&Takes::Count(2, 20)), "How many classes. Default: 2 to 3");
const VALUES: Key =
    Key::new("values", Takes::Pair(&Takes::Number), "The range of features and of numbers. Default: 0.1 to 4");

pub const DATASET: &[Key] = &[
    Key::new("target", Takes::Choice(|_| TARGETS.into()), "What is to be learnt. Default: whichever the subject takes"),
    ROWS,
    Key::new("features", Takes::Range(&Takes::Count(1, MOST_COLUMNS)), "How many columns. Default: 2 to 4"),
    CLASSES,
    VALUES,
];

pub const PREDICTIONS: &[Key] = &[
    Key::new("of", Takes::Choice(|_| PREDICTED.into()), "What is predicted. Default: whichever the subject takes"),
    ROWS,
    CLASSES,
    VALUES,
];

fn counts(table: &Setting, key: &str, least: u64, most: u64, usual: (usize, usize)) -> Result<(usize, usize), Problem> {
    Ok(table.optional(key, |it| it.range(|end| end.count(least, most).map(|it| it as usize)))?.unwrap_or(usual))
}

fn classes(name: &str, count: usize) -> Declared {
    Declared::new(name, Role::Classes, Cells::Levels((0..count).map(|it| it as f64).collect()), None)
}

/// `way` is told one of `all`, a number of classes, the range of numbers, and how many ways came before.
fn ways(
    table: &Setting,
    key: &str,
    all: &[&'static str],
    way: impl Fn(&str, usize, Cells, usize) -> Option<Vec<Declared>>,
) -> Result<Datasets, Problem> {
    let stated = table.optional(key, |it| it.choice("target", &Vec::from_iter(all.iter().map(|&it| (it, it)))))?;
    let (fewest, most) = counts(table, CLASSES.name, 2, 20, (2, 3))?;
    let (low, high) = table.optional(VALUES.name, |it| it.range(Setting::float))?.unwrap_or((0.1, 4.0));
    if !(1e-100..1e100).contains(&(high - low)) {
        return Err(table.problem("`values` must be a range of some width"));
    }
    let sorts = stated.map_or(all.to_vec(), |it| vec![it]);
    let choices = (0..3).flat_map(|_| fewest..=most).flat_map(|count| sorts.iter().map(move |&sort| (sort, count)));
    let ways = Vec::from_iter(
        choices
            .enumerate()
            .filter_map(|(turn, (sort, count))| way(sort, count, Cells::Between(low, high), turn / sorts.len())),
    );
    if ways.is_empty() {
        return Err(table.problem("scores are for two classes").help("write of = \"probabilities\""));
    }
    let mut form = Form::default();
    form.is_stated = stated.is_some();
    Ok(Datasets { ways, rows: counts(table, ROWS.name, 2, MOST_ROWS, (12, 24))?, form })
}

pub fn datasets(table: &Setting) -> Result<Datasets, Problem> {
    let (fewest, most) = counts(table.within(DATASET)?, "features", 1, MOST_COLUMNS, (2, 4))?;
    ways(table, "target", &TARGETS, |sort, count, numbers, turn| {
        let features = |name, role| {
            Declared::new(name, role, numbers.clone(), Some([fewest, most, fewest.midpoint(most)][turn % 3]))
        };
        let target = if sort == "classes" {
            classes("y", count)
        } else {
            Declared::new("y", Role::Numbers, numbers.clone(), None)
        };
        Some(vec![features("X", Role::Features), target, features("Z", Role::Queries), Declared::weights("w")])
    })
}

pub fn predictions(table: &Setting) -> Result<Datasets, Problem> {
    ways(table.within(PREDICTIONS)?, "of", &PREDICTED, |sort, count, numbers, _| {
        let [truth, predicted] = match sort {
            "classes" => ["y", "p"].map(|name| classes(name, count)),
            "scores" if count > 2 => return None,
            "scores" => [classes("y", count), Declared::new("p", Role::Other, Cells::Between(0.01, 0.99), None)],
            "probabilities" => [classes("y", count), Declared::new("p", Role::Other, Cells::Shares, Some(count))],
            _ => ["y", "p"].map(|name| Declared::new(name, Role::Numbers, numbers.clone(), None)),
        };
        Some(vec![truth, predicted, Declared::weights("w")])
    })
}
