//! The traits that a docstring gives: to every call, or only where a parameter is given, on or off.

use morphcheck_suite::catalog::Catalog;
use morphcheck_suite::catalog::arguments::{documented, words};
use morphcheck_value::Value;

use super::factors::ARRAY;
use crate::signature::{Parameter, Signature};

/// What is said of one parameter.
pub struct Said {
    /// Of a call that gives it, or has it on.
    pub given: Vec<&'static str>,
    /// Of a call that has it off, if it is a flag.
    pub off: Vec<&'static str>,
    /// Of a claim about it.
    pub of_keyword: Vec<&'static str>,
}

fn is_flag(parameter: &Parameter) -> bool {
    (matches!(parameter.default, Some(Value::Bool(_))) && !parameter.is(ARRAY)) || parameter.kinds == ["bool"]
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(". ")
}

/// As in "if `inplace` is true, ...".
fn depends_on(sentence: &str, parameter: &Parameter) -> bool {
    let has = |word: &str| words(sentence).any(|it| it == word);
    is_flag(parameter) && has(&parameter.name.to_lowercase()) && ["if", "when", "true", "false"].into_iter().any(has)
}

/// Whether it speaks of this value of a flag, other than as the default.
fn speaks_of(sentence: &str, value: &str) -> bool {
    let words = Vec::from_iter(words(sentence));
    let is_default = |at: usize| words[at.saturating_sub(2)..at].iter().any(|it| it.starts_with("default"));
    (0..words.len()).any(|at| words[at] == value && !is_default(at))
}

/// Those of every call of a function, whose data is this parameter.
pub fn function_traits(catalog: &'static Catalog, signature: &Signature, data: usize) -> Vec<&'static str> {
    let own = signature.parameters.get(data).map_or("", |it| &it.text);
    let all = sentences(&signature.text).chain(sentences(own));
    let general = all.filter(|it| !signature.parameters.iter().any(|own| depends_on(it, own)));
    general.flat_map(|it| documented(&catalog.documented, it)).collect()
}

impl Said {
    pub fn of(catalog: &'static Catalog, signature: &Signature, parameter: &Parameter) -> Self {
        let (phrases, mut off) = (&catalog.documented, Vec::new());
        let by_name = documented(phrases, &parameter.name.to_lowercase());
        let (mut given, mut was_off) = (by_name.clone(), false);
        let others = signature.parameters.iter().filter(|it| it.name != parameter.name).map(|it| &it.text);
        let elsewhere = others.chain([&signature.text]).flat_map(|it| sentences(it));
        for sentence in sentences(&parameter.text).chain(elsewhere.filter(|it| depends_on(it, parameter))) {
            let has_other_case = words(sentence).any(|it| it == "otherwise" || it == "else");
            let [is_on, is_off] = match ["true", "false"].map(|it| is_flag(parameter) && speaks_of(sentence, it)) {
                [false, false] if has_other_case && is_flag(parameter) => [was_off, !was_off],
                [false, false] => [true, false],
                cases => cases.map(|it| it || has_other_case),
            };
            let traits = documented(phrases, sentence);
            given.extend(traits.iter().filter(|_| is_on));
            off.extend(traits.iter().filter(|_| is_off));
            was_off = is_off;
        }
        // Its name may settle which way round it works.
        let when_off = documented(phrases, &format!("{}=false", parameter.name));
        off.retain(|it| !by_name.contains(it));
        for name in when_off.into_iter().filter(|it| !by_name.contains(it)) {
            given.retain(|it| *it != name);
            off.push(name);
        }
        Self { given, off, of_keyword: documented(&catalog.of_parameter, &parameter.text) }
    }
}
