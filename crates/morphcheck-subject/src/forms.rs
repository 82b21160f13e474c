//! The forms of subject, and the keys of each.

use morphcheck_formula::keys::names;
use morphcheck_formula::{Key, Problem, Setting, Takes, Vocabulary};
use morphcheck_value::ARRAY_KINDS;

use crate::native::keys::{ALIGN, ARGS, CHANNELS, CMAKE, CMAKE_FLAGS, FLAGS, FREE, RETURNS, ROW_ALIGN, SETUP};
use crate::sanitizer::KEY as SANITIZE;
use crate::{Subject, command};

const ARRAY_FORMS: [(&str, bool); 2] = [("arrays", false), ("lists", true)];

const WORDS: Takes = Takes::List(&Takes::Text);
const TEXTS: Takes = Takes::OneOrMore(&Takes::Text);
const SOURCES: Key =
    Key::new("sources", TEXTS, "Globs of the files that mutate may change; C and C++ ones are linked in");
const BUILD: Key = Key::new("build", TEXTS, "A shell line, or a list of words, to run first");
const REVISION: Key = Key::new("revision", Takes::Text, "The subject as it was at this git revision, such as \"v1.2\"");
const LISTS: Key =
    Key::new("arrays", Takes::Choice(|_| names(ARRAY_FORMS)), "With \"lists\", arrays go as nested lists");
pub const ARRAYS: Key =
    Key::new("arrays", Takes::Choice(|_| names(python_array_forms())), "What arrays go as, if not as NumPy's");
const C: Key = Key::required("c", Subject::TARGET, "A function in a C source, as \"file.c:function\"");
const CPP: Key = Key::required("cpp", Subject::TARGET, "A function in a C++ source, as \"file.cpp:function\"");
const LIBRARY: Key =
    Key::required("library", Subject::TARGET, "A function in a shared or static library, as \"lib.so:function\"");
const FORMS: &[&[Key]] = &[
    &[
        Key::required("python", Subject::TARGET, "\"file.py:function\" or \"module:function\""),
        Key::new("interpreter", Takes::Text, "This subject's own Python, such as \"old/bin/python\""),
        SOURCES,
    ],
    &[C, ARGS, RETURNS, ALIGN, ROW_ALIGN, CHANNELS, SETUP, FREE, FLAGS, CMAKE, CMAKE_FLAGS, SANITIZE, BUILD, SOURCES],
    &[CPP, ARGS, RETURNS, ALIGN, ROW_ALIGN, CHANNELS, SETUP, FREE, FLAGS, CMAKE, CMAKE_FLAGS, SANITIZE, BUILD, SOURCES],
    &[LIBRARY, ARGS, RETURNS, ALIGN, ROW_ALIGN, CHANNELS, FLAGS, SANITIZE, BUILD, SOURCES],
    &[
        Key::required("command", WORDS, "A program and its arguments, with {input}, {output}, {1} or {name}"),
        Key::new("format", command::FORMAT, "The format of the files that it is given"),
        Key::new("output-format", command::FORMAT, "The format of its result, if that differs"),
        LISTS,
        SANITIZE,
        BUILD,
        SOURCES,
    ],
    &[
        Key::required("worker", WORDS, "A program and its arguments; it stays alive and answers in lines of JSON"),
        Key::new("function", Takes::Text, "The name that the worker is asked for. Default: the subject's"),
        LISTS,
        SANITIZE,
        BUILD,
        SOURCES,
    ],
];

/// Ours, and then those that the domains add.
pub fn forms(vocabulary: Vocabulary) -> Vec<Vec<Key>> {
    let outside = vocabulary.drivers().flat_map(|it| it.outside).map(|it| [it.keys, &[BUILD, SOURCES]].concat());
    let python = Vec::from_iter(FORMS[0].iter().copied().chain(Subject::class_keys(vocabulary)));
    let own = [python].into_iter().chain(FORMS[1..].iter().map(|it| it.to_vec()));
    own.chain(outside).map(|keys| [&keys[..], &[REVISION]].concat()).collect()
}

/// Each with the kind of object that it stands for.
fn python_array_forms() -> Vec<(&'static str, Option<&'static str>)> {
    let kinds = ARRAY_KINDS.map(|(kind, _)| (kind, Some(kind)));
    ARRAY_FORMS.map(|(name, _)| (name, None)).into_iter().chain(kinds).collect()
}

pub fn array_kind(table: &Setting) -> Result<Option<&'static str>, Problem> {
    Ok(table.optional("arrays", |it| it.choice("form of array", &python_array_forms()))?.flatten())
}

pub fn takes_lists(table: &Setting) -> Result<bool, Problem> {
    if table.get("python").is_some() && array_kind(table)?.is_some() {
        return Ok(false);
    }
    Ok(table.optional("arrays", |it| it.choice("form of array", &ARRAY_FORMS))?.unwrap_or(false))
}
