//! Strings that match a regular expression.

use morphcheck::pattern;

use crate::samples::samples;
use crate::shrinking::reaches;
use crate::spaces::yields;

#[test]
fn a_pattern_has_just_the_strings_that_match() {
    yields(
        pattern("^(?i:a)(bc|[0-1]{2})?$"),
        ["a", "abc", "a00", "a01", "a10", "a11"].into_iter().flat_map(|text| [text.into(), text.replace('a', "A")]),
    );
    yields(pattern("x+"), (1..=17).map(|count| "x".repeat(count)));
    yields(pattern(""), [String::new()]);
    yields(pattern("[a&&b]"), []);
    let drawn = samples(pattern(r"\p{Greek}[^\n]\s"), 300);
    assert!(drawn.iter().all(|text| {
        matches!(Vec::from_iter(text.chars())[..], [a, b, c] if !a.is_ascii() && b != '\n' && c.is_whitespace())
    }));
}

#[test]
fn a_failure_shrinks_within_the_pattern() {
    reaches(pattern(r"[a-z]+@[a-z]{2,}\.(com|org)"), |text| text.ends_with("org"), "a@aa.org".into());
}

#[test]
fn what_cannot_be_generated_is_refused() {
    for (text, words) in
        [("(a", "unclosed group"), ("a^b", "anchor"), (r"a\b", "word boundary"), (r"(?-u:\xff)", "UTF-8")]
    {
        let refusal = std::panic::catch_unwind(|| drop(pattern(text))).unwrap_err();
        assert!(refusal.downcast_ref::<String>().unwrap().contains(words), "{text}");
    }
}
