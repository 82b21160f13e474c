//! CMake's build folders, which name their sources and themselves by absolute paths, made to work in a copy.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use morphcheck_subject::CMakeCache;

/// What CMake writes among the user's own files, outside `CMakeFiles`.
const GENERATED: [&str; 5] = [CMakeCache::FILE, "Makefile", ".ninja", ".cmake", "compile_commands.json"];
/// The build tools' records of what is current, and what they would reuse. The rest is linked from these.
const STALE: [&str; 6] = [".o", ".obj", ".gch", ".pch", ".ninja_deps", ".ninja_log"];

pub fn is_build_folder(folder: &Path) -> bool {
    folder.join(CMakeCache::FILE).is_file()
}

/// Where the project's top `CMakeLists.txt` is.
pub fn source_folder(build_folder: &Path) -> Option<PathBuf> {
    CMakeCache::read(build_folder).source_folder().map(PathBuf::from)
}

/// Each path that is one of the first of `moves`, or lies in one, gets the second instead. The longest wins.
fn with_moves(text: &[u8], moves: &[(String, String)]) -> Vec<u8> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-+".contains(byte) || !byte.is_ascii();
    let (mut moved, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let is_here = |(old, _): &&(String, String)| {
            text[at..].starts_with(old.as_bytes())
                && !text.get(at + old.len()).is_some_and(is_in_name)
                // A flag such as `-I` may stand before it, but no other folder.
                && (text[..at].ends_with(b"/") || text[..at].iter().rfind(|it| !is_in_name(it)) != Some(&b'/'))
        };
        let found = (text[at] == b'/').then(|| moves.iter().filter(is_here).max_by_key(|it| it.0.len())).flatten();
        moved.extend(found.map_or(&text[at..=at], |(_, new)| new.as_bytes()));
        at += found.map_or(1, |(old, _)| old.len());
    }
    moved
}

/// Points the copy of a build folder at the copy of `root`. `moved` says where a file of the user's now is.
pub fn relocate(copy: &Path, root: &Path, moved: impl Fn(&Path) -> PathBuf) -> io::Result<()> {
    let cache = CMakeCache::read(copy);
    let [own, sources] = [cache.own_folder(), cache.source_folder()].map(|it| it.map(PathBuf::from));
    let is_in_source = own == sources;
    // The cache may know a folder by a name with a link in it.
    let others = sources.into_iter().chain([root.into()]).map(|it| (moved(&it), it));
    let mut moves = Vec::new();
    for (new, old) in others.chain(own.map(|it| (copy.into(), it))) {
        // As it is, and as Make and Ninja write a space.
        let spelled = |path: &Path, space| path.to_string_lossy().replace(' ', space);
        moves.extend([" ", "\\ ", "$ "].map(|space| (spelled(&old, space), spelled(&new, space))));
    }
    for entry in ignore::WalkBuilder::new(copy).standard_filters(false).build().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let is_internal = path.strip_prefix(copy).is_ok_and(|below| below.iter().any(|it| it == "CMakeFiles"));
        if !entry.file_type().is_some_and(|it| it.is_file()) {
            continue;
        }
        if STALE.iter().any(|it| name.ends_with(it)) && (is_internal || name.starts_with(".ninja")) {
            fs::remove_file(path)?;
        } else if !is_in_source || is_internal || GENERATED.iter().any(|it| name.ends_with(it)) {
            rewrite(path, &moves)?;
        }
    }
    Ok(())
}

/// The file keeps its time, so that CMake runs again only if it would have in the user's folder.
fn rewrite(path: &Path, moves: &[(String, String)]) -> io::Result<()> {
    let (old, metadata) = (fs::read(path)?, fs::metadata(path)?);
    let Some(new) = (!old.contains(&0)).then(|| with_moves(&old, moves)).filter(|new| *new != old) else {
        return Ok(());
    };
    fs::remove_file(path)?;
    fs::write(path, new)?;
    fs::File::open(path)?.set_modified(metadata.modified()?)?;
    fs::set_permissions(path, metadata.permissions())
}
