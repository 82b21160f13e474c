//! The names of a function's parameters, from preprocessed source. Debugging information has none for a function that
//! is only declared, and neither defaults nor the 3 of `float v[3]`.

use std::sync::LazyLock;

use regex::Regex;

use super::types::Declaration;

const TYPE_WORDS: [&str; 16] = [
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "bool",
    "const",
    "volatile",
    "restrict",
    "__restrict",
    "__restrict__",
    "_Bool",
];

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?s)^([0-9A-Z_a-z:<>,*& ]*[*&> ])([A-Z_a-z][0-9A-Z_a-z]*) *((?:\[[^\]]*\] *)*)(?:__attribute__.*)?$";
    Regex::new(pattern).expect("the pattern is fixed")
});

#[derive(Debug, Default, PartialEq)]
struct Spelled {
    name: String,
    extents: Vec<usize>,
    has_default: bool,
}

/// The items of the list that `text` begins within, up to its closing bracket.
fn items(text: &str) -> Option<Vec<String>> {
    let (mut items, mut depth) = (vec![String::new()], 0_u32);
    let code = text.lines().filter(|line| !line.starts_with('#')).flat_map(|line| line.chars().chain([' ']));
    for letter in code {
        match letter {
            ')' if depth == 0 => return Some(items),
            ';' => return None,
            ',' if depth == 0 => {
                items.push(String::new());
                continue;
            }
            '(' | '[' | '<' | '{' => depth += 1,
            ')' | ']' | '>' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        items.last_mut()?.push(if letter == '\t' { ' ' } else { letter });
    }
    None
}

fn spelled(item: &str) -> Spelled {
    let (declarator, has_default) = item.split_once('=').map_or((item, false), |it| (it.0, true));
    let found = PARAMETER.captures(declarator.trim());
    let is_named = |it: &regex::Captures| {
        !TYPE_WORDS.contains(&&it[2]) && !["const", "struct", "enum", "const struct"].contains(&it[1].trim())
    };
    let Some(found) = found.filter(is_named) else { return Spelled { has_default, ..Spelled::default() } };
    let extent = |it: &str| it.trim_start_matches("static").trim_matches([']', ' ', '(', ')']).parse().ok();
    let extents = found[3].split('[').skip(1).map(extent).collect::<Option<_>>();
    Spelled { name: found[2].into(), extents: extents.unwrap_or_default(), has_default }
}

/// The parameter lists that follow this name, in order. A call's arguments come out without names.
fn lists(source: &str, function: &str) -> Vec<Vec<Spelled>> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let list = |(at, _): (usize, &str)| {
        let (before, after) = (&source[..at], &source[at + function.len()..]);
        let is_declared = before.trim_end().ends_with(|it| is_word(it) || "*&>:)".contains(it))
            && !before.ends_with(is_word)
            && !["return", "->", "else"].iter().any(|word| before.trim_end().ends_with(word));
        let inside = after.trim_start().strip_prefix('(').filter(|_| is_declared)?;
        Some(items(inside)?.iter().map(|it| spelled(it)).collect())
    };
    source.match_indices(function).filter_map(list).collect()
}

/// `function` has no namespace or template arguments.
pub fn fill_in(parameters: &mut [Declaration], source: &str, function: &str) {
    let mut lists = lists(source, function);
    lists.retain(|it| it.len() == parameters.len());
    // The last, since the system's headers come first, and may use the name too.
    let named = |list: &&Vec<Spelled>| list.iter().filter(|it| !it.name.is_empty()).count();
    let Some(best) = lists.iter().max_by_key(named) else { return };
    for (at, parameter) in parameters.iter_mut().enumerate() {
        parameter.name.clone_from(&best[at].name);
        parameter.extents.clone_from(&best[at].extents);
        // A default stands in the declaration, and not again in the definition.
        let is_same = |list: &&Vec<Spelled>| list[at].name.is_empty() || list[at].name == best[at].name;
        parameter.has_default = lists.iter().filter(is_same).any(|list| list[at].has_default);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_are_read_and_calls_are_not() {
        let source = "int f(const std::map<int, int> &m,\n# 7 \"a.h\"\n float v[3][2], unsigned int, size_t n = g(1, 2));\n\
                      int elf(int a); int h() { return f(a * b); }";
        let [list] = &lists(source, "f")[..] else { panic!("one declaration") };
        assert_eq!(Vec::from_iter(list.iter().map(|it| &it.name)), ["m", "v", "", "n"]);
        assert_eq!((&list[1].extents[..], list[2].has_default, list[3].has_default), (&[3, 2][..], false, true));
    }
}
