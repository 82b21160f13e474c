//! The lines with which a reproduction imports its Python function.

use std::path::{Path, PathBuf};

use morphcheck_formula::text::quoted;
use morphcheck_subject::{Package, is_identifier};
use morphcheck_suite::file::absolute_folder;

/// The way from one absolute folder to an absolute path.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(one, other)| one == other).count();
    let up = folder.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// They give it the name `f`, when they run in the current folder. `place` is a module, or a file in `folder`.
pub fn python_import(place: &str, name: &str, interpreter: Option<&Path>, folder: &Path) -> String {
    let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
    let here = absolute_folder(Path::new(".")).unwrap_or_default();
    let (file, path) = (folder.join(place), relative(&folder.join(place), &here));
    let Package { root, mut parts } = Package::of(&file);
    let mut folders = vec![relative(&root, &here)];
    if !parts.is_empty() && !file.with_file_name("__init__.py").is_file() {
        folders.insert(0, relative(&root.join(parts.join("/")), &here));
    }
    parts.extend(
        Some(path.file_stem().unwrap_or_default().to_string_lossy().into())
            .filter(|it| it != "__init__" || parts.is_empty()),
    );
    let module = parts.join(".");
    let from = |module: &str| match (first, rest) {
        ("f", "") => format!("from {module} import f"),
        (_, "") => format!("from {module} import {first} as f"),
        _ => format!("from {module} import {first}\nf = {name}"),
    };
    let folders = Vec::from_iter(folders.iter().map(|it| quoted(&it.to_string_lossy())));
    let search = match &folders[..] {
        [only] if *only == quoted("") => String::new(),
        [only] => format!("import sys; sys.path.insert(0, {only})\n"),
        _ => format!("import sys; sys.path[:0] = [{}]\n", folders.join(", ")),
    };
    let lines = match &parts[..] {
        _ if !place.ends_with(".py") => from(place),
        _ if parts.iter().all(|it| is_identifier(it)) => search + &from(&module),
        [_, _, ..] if parts.iter().all(|it| !it.contains('.')) => {
            format!("{search}import importlib\nf = importlib.import_module({}).{name}", quoted(&module))
        }
        _ => {
            let path = quoted(&path.to_string_lossy());
            format!("{search}import runpy\nf = runpy.run_path({path})[\"{first}\"]{rest}")
        }
    };
    match interpreter.map(|it| it.strip_prefix(&here).unwrap_or(it)) {
        Some(own) => format!("# Run this with {}\n{lines}", quoted(&own.to_string_lossy())),
        None => lines,
    }
}
