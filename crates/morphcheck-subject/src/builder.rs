//! Running build steps.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use morphcheck_formula::{Halt, Problem};

use crate::process::{Launch, Process};
use crate::{Subjects, View};

const TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Builder<'a> {
    /// For C and C++ sources: after morphcheck's own flags, and before the suite's.
    pub flags: &'a [&'a str],
    /// An earlier build with the same prototypes, which saves asking the compiler about them.
    pub like: Option<&'a Subjects>,
    /// Where `build` commands run, if they are confined.
    pub view: Option<Arc<View>>,
    /// All that the latest step printed, in English and without colours.
    pub printed: String,
}

/// Variables under which a tool's words can be read, and a sanitizer that it has inherited doesn't fail it.
pub(crate) fn plain_output() -> Vec<(&'static str, Option<OsString>)> {
    vec![("LC_ALL", Some("C.UTF-8".into())), ("LANGUAGE", None), ("LSAN_OPTIONS", Some("detect_leaks=0".into()))]
}

impl Builder<'_> {
    /// If the step fails, the problem holds the start and the end of what it printed.
    pub(crate) fn run(&mut self, launch: Launch, what: &str) -> Result<(), Halt> {
        let folder = launch.folder;
        let overrides = [plain_output(), launch.overrides.clone()].concat();
        let mut process = Process::run(Launch { merges_errors: true, overrides, ..launch }, &[], TIMEOUT)?;
        let printed = strip_ansi_escapes::strip(std::mem::take(&mut process.received));
        self.printed = String::from_utf8_lossy(&printed).into();
        if process.exit.is_some_and(|exit| exit.status.success()) {
            return Ok(());
        }
        crate::check_room(folder, &self.printed)?;
        process.print(&printed);
        Err(Problem::new(format!("{what} failed\n{}", process.take_prints().trim_end())).into())
    }
}
