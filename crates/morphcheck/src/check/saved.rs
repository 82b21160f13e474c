//! Failures on disk: a file for each, so that tests and branches never write to the same one.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, process, thread};

use super::shown::Shown;
use crate::random::stable_hash;

const HEADING: &str = "morphcheck saved case, format ";
const FORMAT: &str = "1";

/// One saved failure.
pub struct Saved {
    pub choices: Vec<i128>,
    /// Of the case's text. It tells whether the choices still make that case.
    pub digest: u64,
    /// For people.
    pub case: String,
}

pub fn digest(text: &str) -> u64 {
    stable_hash(Shown::read(text).canonical().as_bytes())
}

impl Saved {
    fn text(&self, relation: &str) -> String {
        let choices = String::from_iter(self.choices.iter().map(|word| format!(" {word}")));
        let (relation, Self { digest, case, .. }) = (relation.escape_debug(), self);
        format!("{HEADING}{FORMAT}\nrelation: {relation}\nchoices:{choices}\ndigest: {digest:016x}\ncase: {case}\n")
    }

    /// The error says why the file is not replayed.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = fs::read_to_string(path).map_err(|error| format!("it can't be read: {error}"))?;
        let format = text.lines().next().and_then(|line| line.strip_prefix(HEADING));
        if let Some(format) = format.filter(|&format| format != FORMAT) {
            return Err(format!("it has format {format}, and this version reads format {FORMAT}"));
        }
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let fields = |_| {
            let choices = field("choices:")?.split_whitespace().map(|word| word.parse().ok()).collect::<Option<_>>()?;
            let digest = u64::from_str_radix(field("digest:")?, 16).ok()?;
            Some(Self { choices, digest, case: field("case:")?.into() })
        };
        format.and_then(fields).ok_or("it is damaged".into())
    }
}

/// Where one test keeps its failures.
pub struct Store {
    pub folder: PathBuf,
    /// Empty in a folder that the user has named.
    test: String,
}

impl Store {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder, test: String::new() }
    }

    /// `tests/cache.failures` for `tests/cache.rs`; `None` if that file isn't here, as for a moved binary.
    pub fn beside(source: &str) -> Option<Self> {
        // The compiler's path starts at the workspace, and a test runs in its package.
        let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).or_else(|| env::current_dir().ok())?;
        let source = package.ancestors().map(|folder| folder.join(source)).find(|path| path.is_file())?;
        // The test harness names each thread after its test.
        Some(Self { folder: source.with_extension("failures"), test: thread::current().name().unwrap_or("").into() })
    }

    /// The hash tells apart the names that are spelt alike here.
    fn prefix(&self, relation: &str) -> String {
        let spelt = |name: &str| {
            String::from_iter(name.chars().take(48).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }))
        };
        let hash = stable_hash(format!("{}\n{relation}", self.test).as_bytes()) as u32;
        let test = spelt(self.test.rsplit("::").next().unwrap_or(""));
        format!("{test}{}{}.{hash:08x}.", if test.is_empty() { "" } else { "." }, spelt(relation))
    }

    /// The files of a relation, in order.
    pub fn files(&self, relation: &str) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let (prefix, mut files) = (self.prefix(relation), Vec::new());
        for entry in entries {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.starts_with(&prefix) && name.ends_with(".txt") {
                files.push(self.folder.join(name));
            }
        }
        files.sort();
        Ok(files)
    }

    /// The file is renamed into place, so that no reader sees half of it. It replaces a stale file of the same case.
    pub fn write(&self, relation: &str, saved: &Saved) -> io::Result<PathBuf> {
        static WRITTEN: AtomicU64 = AtomicU64::new(0);
        let path = self.folder.join(format!("{}{:016x}.txt", self.prefix(relation), saved.digest));
        let draft = path.with_extension(format!("{}-{}", process::id(), WRITTEN.fetch_add(1, Ordering::Relaxed)));
        fs::create_dir_all(&self.folder)?;
        let written = fs::write(&draft, saved.text(relation)).and_then(|()| fs::rename(&draft, &path));
        written.inspect_err(|_| _ = fs::remove_file(&draft)).map(|()| path)
    }
}
