//! The functions and the files that a subject's declaration names.

use std::path::{Path, PathBuf};

use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Problem, Setting, Span};

/// The place, and all that follows it. That may hold a C++ namespace, and the place a colon of its own.
fn split_place(text: &str) -> Option<(&str, &str)> {
    let is_lone_colon = |&(at, _): &(usize, &str)| !text[..at].ends_with(':') && !text[at + 1..].starts_with(':');
    let (at, _) = text.rmatch_indices(':').find(is_lone_colon)?;
    (at > 0).then(|| (&text[..at], &text[at + 1..]))
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_.:".contains(letter))
}

/// Splits "place:name".
pub fn split_target<'a>(setting: &'a Setting, example: &str) -> Result<(&'a str, &'a str), Problem> {
    let parts = split_place(setting.text()?).filter(|(_, name)| is_name(name));
    parts.ok_or_else(|| setting.expected(&format!("a place and a function, as in \"{example}\"")))
}

/// The same, where the name may go on as in C++, with `<double>` or `(int)`.
pub fn split_native(text: &str) -> Option<(&str, &str)> {
    split_place(text).filter(|(_, function)| {
        let (name, types) = function.split_at(function.find(['<', '(']).unwrap_or(function.len()));
        is_name(name) && types.chars().all(|letter| letter.is_alphanumeric() || "_:<>(),*& []".contains(letter))
    })
}

pub fn existing_file(name: &str, folder: &Path, span: &Span) -> Result<PathBuf, Problem> {
    let path: PathBuf = folder.join(name).components().collect();
    if path.is_file() {
        return Ok(path);
    }
    let entries = path.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    let neighbours: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let near = nearest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours.iter().map(String::as_str));
    let help = near
        .map_or(format!("relative paths start from {}", folder.display()), |near| format!("did you mean `{near}`?"));
    Err(Problem::new(format!("there is no file {name}")).at(span).help(help))
}

/// The path of a file, or else the name of a module.
pub fn python_place(name: &str, folder: &Path, span: &Span) -> Result<String, Problem> {
    match name.rsplit_once('.') {
        Some((_, "py")) => Ok(existing_file(name, folder, span)?.to_string_lossy().into()),
        Some((stem, "PY" | "Py" | "pY")) if folder.join(name).is_file() => {
            Err(Problem::new(format!("Python doesn't import {name}")).at(span).help(format!("rename it to {stem}.py")))
        }
        _ => Ok(name.into()),
    }
}

/// A bare name is left to the PATH. Links stay as they are, since a virtual environment's Python is one.
pub fn interpreter(setting: &Setting, folder: &Path) -> Result<PathBuf, Problem> {
    match setting.text()? {
        "" => Err(setting.expected("the path of a Python, as in \"old/bin/python\"")),
        name if name.contains('/') => existing_file(name, folder, &setting.span),
        name => Ok(name.into()),
    }
}

pub fn source_files(patterns: &Setting, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let mut files = Vec::new();
    for pattern in patterns.one_or_more()? {
        files.extend(morphcheck_formula::paths::matching(pattern, folder)?);
    }
    Ok(files)
}
