//! Our own files: writing them so that no reader sees half of one, reading them, and naming them for people.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use morphcheck_formula::Problem;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

const MOST_STORED_MIB: u64 = 4096;

/// The text of a report, a saved failure or a journal.
pub fn read_stored(path: &Path) -> Result<String, Problem> {
    morphcheck_formula::text::read(path, MOST_STORED_MIB)
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device, a pipe or a link is written through, not replaced.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    replace(path, bytes)
}

/// For a name that morphcheck chose: a link that stands there is not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    // A full disk may show only now, and the name must not come to stand for less than the whole.
    file.as_file().sync_data()?;
    file.persist(path).map(|_| ()).map_err(|error| error.error)
}

/// `.morphcheck` in this folder, which ignores itself in git.
pub fn own_folder(parent: &Path) -> io::Result<PathBuf> {
    let folder = parent.join(".morphcheck");
    if !folder.join(".gitignore").exists() {
        replace(&folder.join(".gitignore"), b"*\n")?;
    }
    Ok(folder)
}

/// Indented, but with each list of scalars on one line, so that an image stays readable in a diff.
pub fn json_text(value: &impl serde::Serialize) -> String {
    // It works on text, since a large array would take twenty times that room as a tree.
    fn write(json: &RawValue, indent: usize, out: &mut String) {
        let text = json.get();
        let fields = || serde_json::from_str::<IndexMap<String, &RawValue>>(text).ok().filter(|it| !it.is_empty());
        let has_object = |items: &Vec<&RawValue>| items.iter().any(|item| item.get().starts_with('{'));
        let items = || text.contains('{').then(|| serde_json::from_str(text).ok())?.filter(has_object);
        let (brackets, parts): (_, Vec<_>) = match (fields(), items()) {
            (Some(fields), _) => {
                ("{}", fields.into_iter().map(|(key, value)| (format!("{}: ", json!(key)), value)).collect())
            }
            (_, Some(items)) => ("[]", items.into_iter().map(|item| (String::new(), item)).collect()),
            _ => return out.push_str(text),
        };
        for (position, (key, part)) in parts.into_iter().enumerate() {
            *out += &format!("{}\n{}{key}", if position == 0 { &brackets[..1] } else { "," }, "  ".repeat(indent + 1));
            write(part, indent + 1, out);
        }
        *out += &format!("\n{}{}", "  ".repeat(indent), &brackets[1..]);
    }
    let mut text = String::new();
    write(&to_raw_value(value).expect("our formats have only text for keys"), 0, &mut text);
    text + "\n"
}

/// The same for all names of one regular file.
pub fn file_id(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()))
}

/// Whether it is in, or is, a folder of installed Python packages.
pub fn is_installed(path: &Path) -> bool {
    path.iter().any(|it| it == "site-packages" || it == "dist-packages")
}

/// As `shown`, but the file of an installed package goes by its path within that.
pub fn shown_source(path: &Path) -> String {
    let folder = path.ancestors().take_while(|it| is_installed(it)).last();
    shown(folder.and_then(|it| path.strip_prefix(it).ok()).unwrap_or(path))
}

/// Relative to the current folder, if it lies in it.
pub fn shown(path: &Path) -> String {
    let current = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(current).unwrap_or(path).display().to_string()
}
