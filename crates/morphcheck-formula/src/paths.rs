//! The files that a glob in a suite names.

use std::path::{Path, PathBuf};

use crate::{Problem, Setting};

/// What desktops leave among a user's files.
const SYSTEM_FILES: [&str; 3] = ["thumbs.db", "desktop.ini", "__macosx"];

/// In the order of their names, and never none. Letter case is ignored after the first wildcard, hidden files are left
/// out, and a folder stands for all that is in it.
pub fn matching(pattern: &Setting, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let text = pattern.text()?;
    if folder.join(text).is_file() {
        return Ok(vec![folder.join(text)]);
    }
    // A folder that is there is meant as it is spelt, even with brackets in its name.
    let is_in_folder = |at: usize| text[at..].find('/').is_some_and(|end| folder.join(&text[..at + end]).is_dir());
    let wildcard = text.match_indices(['*', '?', '[', '{']).map(|(at, _)| at).find(|&at| !is_in_folder(at));
    let (base, rest) = match wildcard.filter(|_| !folder.join(text).is_dir()) {
        Some(wildcard) => text.split_at(text[..wildcard].rfind('/').map_or(0, |slash| slash + 1)),
        None => (text, "**"),
    };
    let glob = globset::GlobBuilder::new(rest).literal_separator(true).case_insensitive(true).build();
    let glob = glob.map_err(|error| pattern.problem(format!("not a valid glob: {}", error.kind())))?.compile_matcher();
    let root = folder.join(base);
    let nothing = |help: String| pattern.problem(format!("no file matches `{text}`")).help(help);
    if !root.is_dir() {
        return Err(nothing(format!("there is no {}", root.display())));
    }
    let depth = if rest.contains("**") { usize::MAX } else { rest.matches('/').count() + 1 };
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0
            || !(name.starts_with('.') || name.ends_with(".failures") || SYSTEM_FILES.contains(&name.as_str()))
    };
    let is_match = |path: &Path| glob.is_match(path.strip_prefix(&root).unwrap_or(path));
    let may_be_meant = |error: &walkdir::Error| {
        error.loop_ancestor().is_none() && error.path().is_none_or(|path| path.is_dir() || is_match(path))
    };
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(&root).max_depth(depth).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_match(entry.path()) => files.push(entry.into_path()),
            // What can't be read may have been meant, so it is not passed over in silence.
            Err(error) if may_be_meant(&error) => return Err(pattern.problem(error.to_string())),
            _ => {}
        }
    }
    if files.is_empty() { Err(nothing(format!("looked in {}", root.display()))) } else { Ok(files) }
}
