//! The suite's relations as tests, for cargo-mutants. A plain loop costs it less than a testing library would.

extern crate strsim;

use strsim::{damerau_levenshtein as damerau, osa_distance as osa, sorensen_dice as dice, *};

/// As many as morphcheck tries by default.
const CASES: usize = 1000;

fn for_all(holds: fn(&str, &str) -> bool) {
    let mut state = 1u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((state >> 33) % bound) as usize
    };
    let mut text = || (0..below(9)).map(|_| ['a', 'b', 'c'][below(3)]).collect::<String>();
    for _ in 0..CASES {
        let (a, b) = (text(), text());
        assert!(holds(&a, &b), "{:?} {:?}", a, b);
    }
}

fn is_share(share: f64, distance: usize, a: &str, b: &str) -> bool {
    (share - (1.0 - distance as f64 / a.len().max(b.len()).max(1) as f64)).abs() < 1e-9
}

macro_rules! relations {
    ($($name:ident: $holds:expr;)*) => {$(
        #[test]
        fn $name() {
            for_all($holds)
        }
    )*};
}

relations! {
    hamming_doubles: |a, b| {
        let (ab, ba) = ([a, b].concat(), [b, a].concat());
        hamming(&ab.repeat(2), &ba.repeat(2)).unwrap() == 2 * hamming(&ab, &ba).unwrap()
    };
    hamming_bounds: |a, b| {
        let (ab, ba) = ([a, b].concat(), [b, a].concat());
        levenshtein(&ab, &ba) <= hamming(&ab, &ba).unwrap()
    };
    levenshtein_symmetry: |a, b| levenshtein(a, b) == levenshtein(b, a);
    levenshtein_appending: |a, b| levenshtein(a, &[a, b].concat()) == b.len();
    osa_symmetry: |a, b| osa(a, b) == osa(b, a);
    osa_swap: |a, b| osa(&[a, "xy", b].concat(), &[a, "yx", b].concat()) == 1;
    damerau_symmetry: |a, b| damerau(a, b) == damerau(b, a);
    damerau_prefix: |a, b| damerau(&["x", a].concat(), &["x", b].concat()) == damerau(a, b);
    more_edits_cost_less: |a, b| (damerau(a, b)..=levenshtein(a, b)).contains(&osa(a, b));
    levenshtein_share: |a, b| is_share(normalized_levenshtein(a, b), levenshtein(a, b), a, b);
    damerau_share: |a, b| is_share(normalized_damerau_levenshtein(a, b), damerau(a, b), a, b);
    jaro_identity: |a, _| (jaro(a, a) - 1.0).abs() < 1e-9;
    winkler_raises: |a, b| {
        let (plain, raised) = (jaro(a, b), jaro_winkler(a, b));
        0.0 <= plain && plain <= raised && raised <= 1.0
    };
    dice_symmetry: |a, b| (dice(a, b) - dice(b, a)).abs() < 1e-9;
    dice_spaces: |a, b| (dice(&[a, " ", b].concat(), &[a, b].concat()) - 1.0).abs() < 1e-9;
}
