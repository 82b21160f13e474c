//! Shows a problem of a suite that nobody wrote in the argument that it was made from.

use morphcheck_formula::{Content, Entry, Problem, Setting, Span};
use morphcheck_report::diagnostic;

/// The keys that lead to the innermost setting with this span in it, and that setting.
fn locate<'a>(setting: &'a Setting, span: &Span) -> Option<(Vec<&'a str>, &'a Setting)> {
    let has = |own: &Span| own.start <= span.start && span.end <= own.end;
    let in_entry = |Entry { key, key_span, value }: &'a Entry| {
        let (keys, found) = locate(value, span).or_else(|| has(key_span).then(|| (Vec::new(), value)))?;
        Some(([vec![key.as_str()], keys].concat(), found))
    };
    let inner = match &setting.content {
        Content::Table(entries) => entries.iter().find_map(in_entry),
        Content::List(items) => items.iter().find_map(|item| locate(item, span)),
        _ => None,
    };
    inner.or_else(|| has(&setting.span).then(|| (Vec::new(), setting)))
}

fn argument(keys: &[&str], is_python: bool) -> String {
    match (keys, is_python) {
        (["inputs", name, ..], true) => format!("the input `{name}` of check()"),
        ([key, ..], true) => format!("the `{}` argument of check()", key.replace('-', "_")),
        ([key @ ("use" | "inputs"), ..], false) => format!("--{key}"),
        _ => "the target".into(),
    }
}

/// `text` is the suite's. It was made from a call of `morphcheck.check`, or else from the command line.
pub fn render(problem: &Problem, text: &str, is_python: bool) -> String {
    let root = Setting::parse(text).ok();
    let place = root.as_ref().zip(problem.span.as_ref().filter(|span| span.end > 0));
    let Some(((keys, setting), span)) = place.and_then(|(root, span)| locate(root, span).zip(Some(span))) else {
        return diagnostic::render(problem, None);
    };
    // Only a formula is worth quoting, since the problem lies in a part of it.
    let (quoted, span) = match &setting.content {
        Content::Text { text, start: Some(start) } if span.start >= *start => {
            (text.as_str(), Some(span.start - start..span.end - start))
        }
        Content::Text { text, .. } if keys.first() == Some(&"relations") && !keys.contains(&"python") => {
            (text.as_str(), Some(0..text.len()))
        }
        _ => ("", None),
    };
    let argument = argument(&keys, is_python);
    diagnostic::render(&Problem { span, ..problem.clone() }, Some((&*argument, quoted)).filter(|_| !keys.is_empty()))
}
