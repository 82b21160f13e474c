//! The default spaces of the standard types.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::num::NonZero;
use std::time::Duration;

use morphcheck::any;

use crate::samples::samples;
use crate::shrinking::reaches;
use crate::spaces::yields;

#[test]
fn a_small_type_has_each_of_its_values_once() {
    yields(any::<i8>(), i8::MIN..=i8::MAX);
    yields(any::<NonZero<u8>>(), (0..=255).filter_map(NonZero::new));
    yields(any::<Option<Box<bool>>>(), [None, Some(false.into()), Some(true.into())]);
    yields(any::<Result<(), (bool,)>>(), [Ok(()), Err((false,)), Err((true,))]);
    yields(any::<([bool; 1], ())>(), [([false], ()), ([true], ())]);
}

#[test]
fn large_types_shrink_to_their_smallest_failure() {
    reaches(any::<Vec<Option<u32>>>(), |items| items.iter().flatten().any(|&n| n > 7), vec![Some(8)]);
    reaches(any::<BTreeSet<u16>>(), |set| set.len() > 2, BTreeSet::from([0, 1, 2]));
    reaches(any::<HashSet<String>>(), |set| !set.is_empty(), HashSet::from([String::new()]));
    reaches(any::<BTreeMap<u8, i64>>(), |map| map.values().any(|&n| n < 0), BTreeMap::from([(0, -1)]));
    reaches(any::<HashMap<char, bool>>(), |map| map.values().any(|&it| it), HashMap::from([('a', true)]));
    reaches(any::<u128>(), |&n| n > u64::MAX.into(), 1 << 64);
    reaches(any::<i128>(), |&n| n < -9, -10);
    reaches(any::<Duration>(), |time| time.as_secs() > 59, Duration::from_secs(60));
}

#[test]
fn the_widest_integers_reach_their_ends() {
    let signed = samples(any::<i128>(), 400);
    assert!(signed.contains(&i128::MIN) && signed.contains(&i128::MAX));
    assert!(samples(any::<u128>(), 400).contains(&u128::MAX));
}
