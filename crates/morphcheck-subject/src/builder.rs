//! Running build steps.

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
    /// All that the latest step printed.
    pub printed: String,
}

impl Builder<'_> {
    /// If the step fails, the problem holds the start and the end of what it printed.
    pub(crate) fn run(&mut self, launch: Launch, what: &str) -> Result<(), Halt> {
        let folder = launch.folder;
        let mut process = Process::run(Launch { merges_errors: true, ..launch }, &[], TIMEOUT)?;
        let printed = std::mem::take(&mut process.received);
        self.printed = String::from_utf8_lossy(&printed).into();
        if process.exit.is_some_and(|exit| exit.status.success()) {
            return Ok(());
        }
        crate::check_room(folder, &self.printed)?;
        process.print(&printed);
        Err(Problem::new(format!("{what} failed\n{}", process.take_prints().trim_end())).into())
    }
}
