//! The strings that match a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::chars::Chars;
use super::{BoxedSpace, Labelled, Space, just, one_of};

/// How many repeats `*`, `+` and `{n,}` add to their least.
const MORE_REPEATS: usize = 16;

/// The strings that match a pattern as a whole, in the syntax of the `regex` crate. It needs the feature `pattern`.
///
/// `*`, `+` and `{n,}` add up to 16 repeats. A string that matches in two ways occurs twice.
///
/// ```
/// use morphcheck::{Space, pattern};
///
/// assert!(pattern("v[0-1](-rc)?").iter().eq(["v0", "v0-rc", "v1", "v1-rc"]));
/// ```
///
/// # Panics
///
/// If the pattern is invalid, or has a word boundary, or an anchor that isn't at one of its ends.
#[track_caller]
pub fn pattern(pattern: &str) -> impl Space<Case = String> + use<> {
    let parsed = regex_syntax::parse(pattern).map_err(|error| error.to_string());
    match parsed.and_then(|parsed| matches(unanchored(&parsed))) {
        Ok(space) => Labelled::described(space, format!("strings that match {pattern}")).repeating(),
        Err(reason) => panic!("the pattern `{pattern}` can't be used: {reason}"),
    }
}

fn unanchored(whole: &Hir) -> &[Hir] {
    let mut parts = if let HirKind::Concat(parts) = whole.kind() { parts } else { std::slice::from_ref(whole) };
    if parts.first().is_some_and(|part| *part.kind() == HirKind::Look(Look::Start)) {
        parts = &parts[1..];
    }
    if parts.last().is_some_and(|part| *part.kind() == HirKind::Look(Look::End)) {
        parts = &parts[..parts.len() - 1];
    }
    parts
}

/// The parts one after another.
fn matches(parts: &[Hir]) -> Result<BoxedSpace<String>, String> {
    let part = match parts {
        [] => return Ok(just(String::new()).boxed()),
        [part] => part,
        _ => {
            let (start, end) = parts.split_at(parts.len() / 2);
            return Ok((matches(start)?, matches(end)?).map(|(start, end)| start + &end).boxed());
        }
    };
    let one = |part| matches(std::slice::from_ref(part));
    Ok(match part.kind() {
        HirKind::Empty => matches(&[])?,
        HirKind::Literal(text) => just(String::from_utf8_lossy(&text.0).into_owned()).boxed(),
        HirKind::Class(class) => {
            // The parser has refused bytes that aren't ASCII.
            let ranges = match class {
                Class::Unicode(class) => Vec::from_iter(class.iter().map(|it| it.start()..=it.end())),
                Class::Bytes(class) => Vec::from_iter(class.iter().map(|it| it.start().into()..=it.end().into())),
            };
            Chars::new(&ranges).map(String::from).boxed()
        }
        HirKind::Look(_) => return Err("it has a word boundary, or an anchor that isn't at one of its ends".into()),
        HirKind::Repetition(repeat) => {
            let least = repeat.min as usize;
            let most = repeat.max.map_or(least + MORE_REPEATS, |most| most as usize);
            one(&repeat.sub)?.vecs(least..=most).map(|parts| parts.concat()).boxed()
        }
        HirKind::Capture(group) => one(&group.sub)?,
        HirKind::Concat(parts) => matches(parts)?,
        HirKind::Alternation(parts) => one_of(parts.iter().map(one).collect::<Result<Vec<_>, _>>()?).boxed(),
    })
}
