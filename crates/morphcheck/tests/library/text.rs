//! Characters and strings.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use morphcheck::{Space, alphabet, any, chars, strings};

use crate::samples::samples;
use crate::shrinking::reaches;
use crate::spaces::yields;

#[test]
fn a_range_or_an_alphabet_has_each_character_once() {
    for (first, last) in [('\0', '\u{200}'), ('\u{d7f0}', '\u{e010}'), ('5', 'c'), ('b', 'a'), (char::MAX, char::MAX)] {
        yields(chars(first..=last), first..=last);
        yields(chars(first..last), first..last);
    }
    yields(chars((Excluded(char::MAX), Unbounded)), []);
    yields(alphabet("xyx\u{e9}"), ['x', 'y', '\u{e9}']);
    yields(alphabet("\u{e9}").strings(1..=2), ["\u{e9}".into(), "\u{e9}\u{e9}".into()]);
}

#[test]
fn samples_have_every_width_and_the_awkward_characters() {
    let drawn = samples(strings(2..=9), 500);
    assert_eq!(BTreeSet::from_iter(drawn.iter().map(|text| text.chars().count())), (2..=9).collect());
    let all = drawn.concat();
    assert_eq!(BTreeSet::from_iter(all.chars().map(char::len_utf8)), (1..=4).collect());
    assert!(['\0', '\n', '"', '\u{301}', '\u{df}', '\u{feff}'].iter().all(|&letter| all.contains(letter)));
}

#[test]
fn strings_shrink_to_few_and_plain_characters() {
    reaches(any::<String>(), |text| text.len() > 2 && text.is_ascii(), "aaa".into());
    reaches(any::<String>(), |text| !text.is_ascii(), "\u{80}".into());
    reaches(any::<String>(), |text| text.trim() != text, " ".into());
    reaches(any::<String>(), |text| text.to_uppercase().chars().count() > text.chars().count(), "\u{df}".into());
    reaches(alphabet("xyz").strings(..30), |text| text.contains("zy"), "zy".into());
}
