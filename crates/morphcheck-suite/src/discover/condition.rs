//! Says which inputs a finding shows on.

use morphcheck::explain::Split;
use morphcheck::words::grouped;
use morphcheck_value::DType;

use super::kind::{Form, Size};
use super::profile::{Profile, is_uniform, listed, numbers};
use super::study::{Purpose, Sample};

/// How likely it may be that all the failures meet a clause by chance.
const MOST_CHANCE: f64 = 0.002;
const MOST_LISTED: usize = 12;
const PERIODS: [usize; 8] = [2, 3, 4, 5, 8, 16, 32, 64];

type Clause<'a> = (String, Box<dyn Fn(&Sample) -> bool + 'a>);

fn clauses<'a>(failed: &[&Sample], held: &[&Sample], profile: &'a Profile) -> Vec<Clause<'a>> {
    let (form, kind) = (profile.form(), |it: &Sample| &profile.taken[it.kind].kind);
    let mut dtypes: Vec<DType> = failed.iter().map(|it| kind(it).dtype).collect();
    dtypes.sort();
    dtypes.dedup();
    let (own_form, [rows, columns]) = (kind(failed[0]).form, form.sides());
    let side = if form.is_image() { format!("{rows} or {columns}") } else { columns.into() };
    let short = failed.iter().map(|it| form.shortest_side(it.size)).max().unwrap_or(0) + 1;
    let most_held =
        held.iter().filter(|it| it.purpose != Purpose::Large).map(|it| it.x().weight() - 1).max().unwrap_or(0);
    let mut all: Vec<Clause> = vec![
        ("every value is 0".into(), Box::new(|it| numbers(it.x()).iter().all(|&it| it == 0.0))),
        ("all values are equal".into(), Box::new(|it| is_uniform(it.x()) || it.x().weight() <= 2)),
        (format!("the dtype is {}", listed(&dtypes, "or")), Box::new(move |it| dtypes.contains(&kind(it).dtype))),
        (
            format!("it is given {}", own_form.plural()),
            Box::new(move |it| own_form == form || kind(it).form == own_form),
        ),
        (format!("the {side} is under {short}"), Box::new(move |it| form.shortest_side(it.size) < short)),
        (
            format!("there are more than {} values", grouped(most_held)),
            Box::new(move |it| it.x().weight() - 1 > most_held),
        ),
        ("a value is negative".into(), Box::new(|it| numbers(it.x()).iter().any(|&it| it < 0.0))),
        ("a value is 0".into(), Box::new(|it| numbers(it.x()).contains(&0.0))),
    ];
    if form.is_image() {
        all.push(("it is not square".into(), Box::new(|it| it.size[0] != it.size[1])));
    }
    for period in PERIODS {
        let is_off = move |it: &Sample, axis: usize| !it.size[axis].is_multiple_of(period);
        all.push((format!("{columns} % {period} != 0"), Box::new(move |it| is_off(it, 1))));
        if form.is_image() {
            all.push((format!("{rows} % {period} != 0"), Box::new(move |it| is_off(it, 0))));
            all.push((
                format!("the {side} is no multiple of {period}"),
                Box::new(move |it| is_off(it, 0) || is_off(it, 1)),
            ));
        }
    }
    all
}

/// Up to two clauses that all of `failed` meet and much of `held` doesn't, and how they split the two.
pub fn scope(failed: &[&Sample], held: &[&Sample], profile: &Profile) -> (Vec<String>, Split) {
    let mut candidates = clauses(failed, held, profile);
    candidates.retain(|(_, test)| failed.iter().all(|it| test(it)));
    let (mut words, mut inside) = (Vec::new(), held.to_vec());
    for _ in 0..2 {
        let left = |(_, test): &&Clause| inside.iter().filter(|it| test(it)).count();
        let Some(best) = candidates.iter().min_by_key(left) else { break };
        let share = (left(&best) + failed.len()) as f64 / (inside.len() + failed.len()) as f64;
        let is_exact = left(&best) == 0 && inside.len() >= 20;
        if !is_exact && (share.powi(failed.len() as i32) > MOST_CHANCE || left(&best) * 2 > inside.len()) {
            break;
        }
        words.push(best.0.clone());
        inside.retain(|it| best.1(it));
    }
    let [failed, held, inside] = [failed.len(), held.len(), inside.len()].map(|count| count as u64);
    (words, Split { inside: inside + failed, inside_failed: failed, outside: held - inside, outside_failed: 0 })
}

/// The period with which `bad` and `good` lengths alternate.
fn period(bad: &[usize], good: &[usize]) -> Option<usize> {
    let parts = |&period: &usize| bad.iter().all(|one| good.iter().all(|other| one % period != other % period));
    PERIODS.into_iter().filter(|&period| bad.len() > 2 && bad.len() + good.len() >= 3 * period).find(parts)
}

/// The lengths on one axis among the swept sizes whose other side is `round`.
fn lengths(sizes: &[Size], axis: usize, round: usize) -> Vec<usize> {
    let mut lengths = Vec::from_iter(sizes.iter().filter(|it| it[1 - axis] == round).map(|it| it[axis]));
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}

fn round_side(bad: &[Size], good: &[Size]) -> usize {
    let all = || bad.iter().chain(good).map(|size| size[0]);
    all().max_by_key(|&side| all().filter(|&other| other == side).count()).unwrap_or(1)
}

pub fn is_periodic(bad: &[Size], good: &[Size]) -> bool {
    let round = round_side(bad, good);
    (0..2).any(|axis| period(&lengths(bad, axis, round), &lengths(good, axis, round)).is_some())
}

/// For the sizes of a sweep.
pub fn sizes(bad: &[Size], good: &[Size], form: Form) -> String {
    if form.is_image() && good.iter().all(|size| size[0] == size[1]) {
        return "it is not square".into();
    }
    let round = round_side(bad, good);
    let words = |axis: usize| {
        let (bad, good) = (lengths(bad, axis, round), lengths(good, axis, round));
        let (&first, &last) = bad.first().zip(bad.last())?;
        Some(match period(&bad, &good) {
            Some(period) if good.iter().all(|it| it % period == 0) => format!("% {period} != 0"),
            Some(period) => {
                let remainders = (0..period).filter(|&rest| bad.iter().any(|it| it % period == rest));
                format!("% {period} is {}", listed(remainders, "or"))
            }
            None if bad.len() > 3 && good.iter().all(|&it| it < first) => format!("is {first} or more"),
            None if bad.len() > 3 && good.iter().all(|&it| it > last) => format!("is {last} or less"),
            None if bad.len() > MOST_LISTED => {
                format!("is {}, among others", listed(&bad[..MOST_LISTED], "or"))
            }
            None => format!("is {}", listed(&bad, "or")),
        })
    };
    let [rows, columns] = form.sides();
    match (words(0).filter(|_| form.is_image()), words(1)) {
        (Some(one), Some(other)) if one == other => format!("{columns} or {rows} {one}"),
        (Some(one), Some(other)) => format!("{columns} {other}, or {rows} {one}"),
        (Some(one), None) => format!("{rows} {one}"),
        (None, Some(other)) => format!("{columns} {other}"),
        (None, None) => format!("it is {}", listed(bad.iter().take(4).map(|it| format!("{}x{}", it[0], it[1])), "or")),
    }
}
