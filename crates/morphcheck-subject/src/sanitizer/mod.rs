//! Sanitizers: turning them on, and the options under which a program runs that may have one.

mod binary;
mod report;

use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use binary::{built_into, verify};
use morphcheck_formula::keys::names;
use morphcheck_formula::{Key, Problem, Setting, Takes};
pub use report::{examine, has_report, report_start};

use crate::Limits;
use crate::process::Launch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sanitizer {
    name: &'static str,
    /// A part of the name of a function that code with it calls.
    mark: &'static str,
}

const ALL: [Sanitizer; 3] = [
    Sanitizer { name: "address", mark: "__asan_init" },
    Sanitizer { name: "undefined", mark: "__ubsan_handle_" },
    Sanitizer { name: "thread", mark: "__tsan_init" },
];

pub const KEY: Key = Key::new(
    "sanitize",
    Takes::OneOrMore(&Takes::Choice(|_| names(ALL.map(|it| (it.name, it))))),
    "The sanitizers to build it with",
);

/// These come before the user's own. Addresses are looked up here and only once, since a failure that shrinks is
/// reported hundreds of times.
const DEFAULTS: &str = "symbolize=0:print_stacktrace=1:print_legend=0:allocator_may_return_null=1:quarantine_size_mb=16:\
    detect_stack_use_after_return=1";
/// These come after, since a report that isn't seen, or that comes after its call, would let a fault by.
const REQUIRED: &str = "halt_on_error=1:print_summary=1:report_error_type=1:log_path=stderr:color=never:stack_trace_format=\"    #%n %o %m\"";
const NO_ROOM: [&str; 3] =
    ["Sanitizer failed to allocate", "ReserveShadowMemoryRange", "can not mmap the shadow memory"];
const NO_TRACING: &str = "LeakSanitizer has encountered a fatal error";
const VARIABLES: [&str; 4] = ["ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "MSAN_OPTIONS"];

pub fn parse(table: &Setting) -> Result<Vec<Sanitizer>, Problem> {
    let Some(list) = table.get(KEY.name) else { return Ok(Vec::new()) };
    let chosen = list.one_or_more()?.iter().map(|it| it.choice("sanitizer", &ALL.map(|it| (it.name, it))));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
    match chosen.contains(&ALL[0]) && chosen.contains(&ALL[2]) {
        true => Err(list.problem("\"address\" and \"thread\" can't be in one build").help("declare the subject twice")),
        false => Ok(chosen),
    }
}

pub fn flags(sanitizers: &[Sanitizer]) -> Vec<String> {
    let mut flags = Vec::from_iter(sanitizers.iter().map(|it| format!("-fsanitize={}", it.name)));
    if sanitizers.contains(&ALL[1]) {
        // Clang's "undefined" has this, and gcc's doesn't.
        flags.push("-fsanitize=float-cast-overflow".into());
    }
    flags
}

/// For a `build` command, which may take its flags from the environment.
pub fn build_variables(sanitizers: &[Sanitizer]) -> Vec<(&'static str, Option<OsString>)> {
    let variable = |name| {
        let own = std::env::var(name).unwrap_or_default();
        (name, Some(format!("{own} -g {}", flags(sanitizers).join(" ")).trim().into()))
    };
    ["CFLAGS", "CXXFLAGS", "LDFLAGS"].into_iter().filter(|_| !sanitizers.is_empty()).map(variable).collect()
}

pub fn is_runtime(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_str().unwrap_or_default();
    ["libasan.", "libubsan.", "libtsan.", "liblsan.", "libclang_rt."].iter().any(|it| name.starts_with(it))
}

/// The variables for a program, with `more` options in front of the user's.
pub fn variables(more: &str) -> impl Iterator<Item = (&'static str, OsString)> {
    VARIABLES.into_iter().map(move |name| {
        let own = std::env::var(name).unwrap_or_default();
        (name, format!("{DEFAULTS}:{more}:{own}:{REQUIRED}").into())
    })
}

/// Whether a sanitizer has said something that must not be lost among the rest: a report, or that it can't run.
pub fn has_spoken(printed: &str) -> bool {
    has_report(printed) || NO_ROOM.iter().chain([&NO_TRACING]).any(|it| printed.contains(it))
}

/// What a whole program's sanitizer has been found to need. That shows only when it starts, since a script may start it.
#[derive(Debug, Default)]
pub struct Needs {
    /// It reserves terabytes, so its own count of resident memory takes the place of our limit.
    address_space: AtomicBool,
    /// The system doesn't let it trace itself.
    no_leak_check: AtomicBool,
}

impl Needs {
    pub fn launch<'a>(&self, launch: Launch<'a>, limits: &Limits) -> Launch<'a> {
        let mut options = Vec::from_iter(self.no_leak_check.load(Relaxed).then(|| "detect_leaks=0".to_owned()));
        let is_unlimited = self.address_space.load(Relaxed);
        options.extend(limits.memory.filter(|_| is_unlimited).map(|it| format!("hard_rss_limit_mb={}", it >> 20)));
        let overrides = variables(&options.join(":")).map(|(name, value)| (name, Some(value))).collect();
        Launch { memory: limits.memory.filter(|_| !is_unlimited), overrides, ..launch }
    }

    pub fn state(&self) -> [bool; 2] {
        [&self.address_space, &self.no_leak_check].map(|it| it.load(Relaxed))
    }

    /// Whether a program that printed this, when started in the state `before`, is worth starting again.
    pub fn learn(&self, printed: &str, before: [bool; 2]) -> bool {
        self.address_space.fetch_or(NO_ROOM.iter().any(|it| printed.contains(it)), Relaxed);
        self.no_leak_check.fetch_or(printed.contains(NO_TRACING), Relaxed);
        self.state() != before
    }
}
