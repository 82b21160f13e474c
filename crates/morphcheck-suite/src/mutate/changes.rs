//! What git says has changed in a file.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;

use morphcheck_formula::call::Halt;
use morphcheck_formula::problem::Problem;
use morphcheck_subject::output_of;

use crate::storage::shown;

/// The lines, from 1, that differ from those at `revision`. All of a file that git doesn't track are new.
pub fn changed_lines(path: &Path, revision: &str) -> Result<Vec<Range<usize>>, Halt> {
    let git = |words: &[&str]| {
        // Without optional locks git leaves the index as it is.
        let words =
            ["git", "--literal-pathspecs", "--no-optional-locks"].iter().chain(words).chain(&["--"]).map(OsStr::new);
        match output_of(&Vec::from_iter(words.chain(path.file_name())), path.parent().unwrap_or(path)) {
            Err(Halt::Broken(problem)) => {
                let cause = problem.message.lines().next().unwrap_or_default();
                Err(Problem::new(format!("cannot compare {} with `{revision}`: {cause}", shown(path))).into())
            }
            other => other,
        }
    };
    let is_tracked = !git(&["ls-files"])?.is_empty();
    let options = ["--unified=0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv", "--text"];
    let diff = git(&[&["diff"], &options[..], &["--end-of-options", revision]].concat())?;
    let added = |line: &str| {
        let run = line.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
        let (first, count) = run.split_once(',').unwrap_or((run, "1"));
        let first: usize = first.parse().ok()?;
        Some(first..first + count.parse::<usize>().ok()?)
    };
    Ok(String::from_utf8_lossy(&diff).lines().filter_map(added).chain((!is_tracked).then_some(1..usize::MAX)).collect())
}
