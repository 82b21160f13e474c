//! `or`, `one_of`, weights, boxes and recursion.

use morphcheck::{Space, any, bools, ints, just, one_of, recursive};

use crate::samples::{in_proportion, samples};
use crate::shrinking::reaches;
use crate::spaces::yields;

#[test]
fn alternatives_are_even_however_they_are_joined() {
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|n| ints(n..=n));
    in_proportion(a.or(b).or(c).or(d).or(e), &[1; 5]);
    in_proportion(a.or(b.or(c.or(d.or(e)))), &[1; 5]);
    in_proportion(a.or(b).map(|n| n).or(one_of([c, d]).boxed().filter(|_| true).or(e)), &[1; 5]);
    in_proportion(a.or(ints(1..1)).or(ints::<u64>(..).map(|_| 1)), &[1, 1]);
}

#[test]
fn a_weight_makes_one_alternative_of_a_space() {
    let [a, b, c] = [0, 1, 2].map(|n| ints(n..=n));
    in_proportion(a.weight(3).or(b).or(c.weight(2)), &[3, 1, 2]);
    in_proportion(one_of([a.weight(1), b.weight(4)]), &[1, 4]);
    in_proportion(a.or(b).weight(1).or(c), &[1, 1, 2]);
    in_proportion(any::<Result<(), ()>>().map(|it| it.is_ok().into()).or(c), &[1, 1, 2]);
    in_proportion(bools().options().map(|it| it.is_some().into()), &[1, 3]);
}

#[test]
#[should_panic(expected = "at least 1")]
fn a_weight_of_zero_is_refused() {
    bools().weight(0);
}

#[test]
fn weights_and_boxes_keep_the_cases() {
    yields(one_of([ints(0..3).weight(9).boxed(), ints(3..3).boxed(), just(3).boxed()]), 0..4);
    yields(one_of((0..0).map(just)), []);
    yields(ints(0..2).options(), [None, Some(0), Some(1)]);
    yields(ints(0..9).filter_map(|n: i32| (n > 6).then(|| -n)), [-7, -8]);
    let unlike = |n: usize| if n.is_multiple_of(2) { just(10 * n).boxed() } else { ints(10 * n..10 * n + 2).boxed() };
    yields(ints(0..4).flat_map(unlike), [0, 10, 11, 20, 30, 31]);
}

#[test]
fn a_failure_shrinks_to_the_earliest_alternative_that_has_it() {
    let [a, b, c] = [0, 1, 2].map(|n| ints(1000 * n..1000 * n + 1000));
    reaches(a.or(b).or(c.weight(50)), |&n| n >= 1000, 1000);
    reaches(one_of([a.weight(1), b.weight(1), c.weight(50)]), |&n| n >= 1000, 1000);
}

#[test]
fn a_tree_shrinks_to_the_subtree_that_fails() {
    let leaves = ints(0..1000).map(|n| n.to_string());
    let sums = recursive(leaves, 5, |sum| (sum.clone(), sum).map(|(a, b)| format!("({a}+{b})")));
    reaches(sums.clone(), |sum| sum.contains("+("), "(0+(0+0))".into());
    reaches(sums, |sum| sum.contains('+'), "(0+0)".into());
}

#[test]
fn a_wide_and_deep_tree_stays_small() {
    let sizes = recursive(just(1), 12, |tree| tree.vecs(..=30).map(|sizes| 1 + sizes.iter().sum::<usize>()));
    assert!((64..500).contains(&samples(sizes, 100).into_iter().max().unwrap()));
}
