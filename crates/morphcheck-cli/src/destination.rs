//! What a report may take the place of: nothing but an earlier report of its kind.
//!
//! No list could hold every file that a subject imports, includes or reads, so a file is judged by what is in it.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Html,
    Junit,
    Elements,
    Mcap,
    Markdown,
}

/// The fields by which our JSON documents are known.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Outline {
    format: Option<u64>,
    suites: Option<Vec<SuiteOutline>>,
    spaces: Option<IgnoredAny>,
    schema_version: Option<IgnoredAny>,
    thresholds: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct SuiteOutline {
    #[serde(default)]
    name: String,
    shard: Option<IgnoredAny>,
}

fn outline(path: &Path) -> Outline {
    File::open(path).ok().and_then(|file| serde_json::from_reader(BufReader::new(file)).ok()).unwrap_or_default()
}

fn beginning(path: &Path) -> String {
    let mut bytes = Vec::new();
    _ = File::open(path).and_then(|file| file.take(1 << 14).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into()
}

impl Format {
    fn is_in(self, path: &Path) -> bool {
        match self {
            Self::Json => {
                let Outline { format, suites, spaces, .. } = outline(path);
                format.is_some() && (suites.is_some() || spaces.is_some())
            }
            Self::Elements => matches!(outline(path), Outline { schema_version: Some(_), thresholds: Some(_), .. }),
            // A bag of a real flight can't be made again.
            Self::Mcap => {
                let header = String::from_iter(beginning(path).chars().take(48));
                header.contains("MCAP") && header.contains("morphcheck")
            }
            Self::Markdown => beginning(path).starts_with(morphcheck_report::markdown::MARK),
            Self::Html => {
                let text = beginning(path);
                text.trim_start().starts_with("<!doctype html>") && text.contains(" morphcheck</title>")
            }
            Self::Junit => {
                let text = beginning(path);
                let root = text.strip_prefix("<?xml").and_then(|it| it.split_once("?>")).map_or(&*text, |it| it.1);
                root.trim_start().starts_with("<testsuite")
            }
        }
    }

    /// Whether writing to `path` would overwrite a file that is not a report of this format.
    pub fn would_destroy(self, path: &Path) -> bool {
        // The shell has opened it for us.
        if ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|it| path.starts_with(it)) {
            return false;
        }
        match fs::metadata(path).ok().filter(|it| it.is_file()) {
            None => false,
            // `mktemp` makes an empty file, but an empty `__init__.py` means something.
            Some(metadata) if metadata.len() == 0 => morphcheck_run::store::identity::is_source(&real_path(path)),
            Some(_) => !self.is_in(path),
        }
    }
}

/// In `merge --json shard-*.json`, the first of the files is taken for the report's name. `merged` names the suites in `read`.
pub fn was_meant_to_be_read(path: &Path, read: &[PathBuf], merged: &[&str]) -> bool {
    let Some(suites) = path.is_file().then(|| outline(path).suites).flatten() else { return false };
    let pattern = |it: &Path| it.to_string_lossy().replace(|letter: char| letter.is_ascii_digit(), "");
    let is_sibling = read.iter().any(|it| pattern(it) == pattern(path))
        || read.iter().all(|it| it.parent() == path.parent() && path < it);
    let is_foreign = !suites.is_empty() && suites.iter().all(|it| !merged.contains(&it.name.as_str()));
    is_sibling && (is_foreign || suites.iter().any(|it| it.shard.is_some()))
}

/// Without links, as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.into());
    let path = fs::read_link(&path).map_or(path.clone(), |target| path.with_file_name(target));
    let real = path.ancestors().find_map(|it| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?)));
    real.unwrap_or(path).components().collect()
}
