//! Sequences of operations against a model.

use std::collections::HashMap;

use morphcheck::{Model, Outcome, Report, Space, bools, check, compare, ints, just};

use crate::runs::steady;
use crate::samples::samples;
use crate::spaces::yields;
use Operation::{Clear, Get, Len, Put, Remove};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Put(u8, u8),
    Remove(u8),
    Get(u8),
    Len,
    Clear,
}

/// The three that the bug needs come first, where an uneven `or` would draw them least.
fn operations() -> impl Space<Case = Operation> {
    let keys = ints::<u8>(..);
    let puts = (keys, ints(..)).map(|(key, value)| Put(key, value));
    puts.or(keys.map(Remove)).or(keys.map(Get)).or(just(Len)).or(just(Clear))
}

fn on_map(map: &mut HashMap<u8, u8>, operation: &Operation) -> Option<u8> {
    match *operation {
        Put(key, value) => _ = map.insert(key, value),
        Remove(key) => _ = map.remove(&key),
        Get(key) => return map.get(&key).copied(),
        Len => return Some(map.len() as u8),
        Clear => map.clear(),
    }
    None
}

/// A store that remembers the last entry written. The bug is that it still does after that is removed.
fn cache(seed: u64, has_bug: bool) -> Report<Vec<Operation>> {
    let on_cache = move |(store, last): &mut (_, Option<(u8, u8)>), operation: &Operation| {
        match (*operation, *last) {
            (Get(key), Some((known, value))) if key == known => return Some(value),
            (Put(key, value), _) => *last = Some((key, value)),
            (Remove(_), _) if has_bug => {}
            (Remove(_) | Clear, _) => *last = None,
            _ => {}
        }
        on_map(store, operation)
    };
    let model = Model::new(HashMap::new(), on_map);
    let check = check(model.sequences(operations(), 1..=20)).seed(seed);
    check.relation("agrees", move |steps| model.agrees(steps, (HashMap::new(), None), on_cache)).run()
}

#[test]
fn a_three_step_cache_bug_is_found_and_shrunk_on_twenty_seeds_of_twenty() {
    for seed in 0..20 {
        let report = cache(seed, true);
        let case = report.failures().first().and_then(|failure| failure.case());
        assert_eq!(case, Some(&vec![Put(0, 0), Remove(0), Get(0)]), "seed {seed}: {report}");
    }
    assert!(cache(0, false).passed());
}

#[test]
fn a_failure_names_the_step_with_both_answers() {
    let expected = "  FAILED  agrees    subject == model
          case = [Put(0, 0), Remove(0), Get(0)]
          subject = Some(0)
          model = None
          step 3 of 3 diverged: Get(0)
          the model is then {}
";
    assert!(steady(&cache(0, true)).starts_with(expected), "{}", cache(0, true));
}

/// The depth of a stack, where `true` pushes and `false` pops.
fn depth() -> Model<u8, bool, ()> {
    Model::new(0, |depth, &push| *depth = if push { *depth + 1 } else { *depth - 1 })
        .precondition(|&depth, &push| push || depth > 0)
}

#[test]
fn no_sequence_breaks_a_precondition() {
    yields(
        depth().sequences(bools(), 2..=3),
        [&[true, false][..], &[true; 2], &[true; 3], &[true, true, false], &[true, false, true]].map(Vec::from),
    );
    yields(
        depth().precondition(|&depth, &push| !push || depth == 0).sequences(bools(), 3..=3),
        [vec![true, false, true]],
    );
    let long = samples(depth().sequences(bools(), 200..=200), 50);
    assert!(long.len() == 50 && long.iter().all(|steps| steps.len() == 200));
}

#[test]
fn shrinking_keeps_the_preconditions_and_reaches_the_shortest_sequence() {
    for seed in 0..5 {
        let pops_from_four = |steps: &Vec<bool>| depth().each_step(steps, |&push, (), &after| push || after != 3);
        let report = check(depth().sequences(bools(), ..=60)).cases(200).seed(seed).relation("r", pops_from_four).run();
        assert_eq!(report.failures()[0].case().unwrap(), &[true, true, true, true, false]);

        // No step can be dropped from 9 + 8 + 5, and yet one step is enough.
        let sum = Model::new(0, |sum, step: &u32| *sum += step);
        let check = check(sum.sequences(ints(0..30), ..=9)).cases(200).seed(seed);
        let report = check.relation("r", move |steps| sum.each_step(steps, |_, (), &sum| compare!(sum, !=, 22))).run();
        assert_eq!(report.failures()[0].case().unwrap(), &[22]);
    }
}

#[test]
fn a_panic_keeps_its_site_and_names_its_step() {
    let overflows = |steps: &Vec<bool>| depth().each_step(steps, |_, (), &depth| assert!(depth < 2));
    let report = check(depth().sequences(bools(), 5..=5)).relation("r", overflows).run();
    assert!(steady(&report).contains(&format!("step 2 of 5 panicked at {}:", file!())), "{report}");
}

#[test]
fn sequences_in_which_nothing_is_judged_do_not_pass() {
    let passes = |steps: Vec<bool>, judge: fn() -> Outcome| {
        check(just(steps)).relation("r", move |steps| depth().each_step(steps, |_, (), _| judge())).run().passed()
    };
    assert!(passes(vec![true, false], || true.into()));
    assert!(!passes(vec![], || true.into()) && !passes(vec![true], Outcome::skip));
    assert!(!passes(vec![true, false, false], || true.into()));
    let stuck = depth().precondition(|_, _| false).sequences(bools(), 1..=40);
    assert!(!check(stuck).cases(40).relation("r", |_| true).run().passed());
}
