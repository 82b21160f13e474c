//! From addresses in compiled code to the lines of its source.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::process::{Launch, Process};

/// Where the code of compilers and their libraries lies. A fault there is its caller's.
const NOT_THE_USERS: [&str; 9] = [
    "/c++/",
    "/usr/lib/gcc/",
    "/lib/clang/",
    "/bits/",
    "/libsanitizer/",
    "compiler-rt/",
    "/rustc/",
    "the call built from args",
    "/sysdeps/",
];

#[derive(Clone)]
pub struct Frame {
    pub function: String,
    /// "sobel.c:12", or nothing.
    pub place: String,
    pub is_the_users: bool,
}

/// The frames at each address of each object file, as far as they have been asked for.
#[derive(Default)]
pub struct Places(Mutex<HashMap<(String, String), Vec<Frame>>>);

/// Whether an object file is the system's or a sanitizer's, or morphcheck itself.
pub fn is_foreign(object: &str) -> bool {
    let name = object.rsplit('/').next().unwrap_or(object);
    let system = ["libc.so", "libm.so", "libstdc++", "libc++", "libgcc_s", "ld-linux", "linux-vdso"];
    system.iter().any(|it| name.starts_with(it))
        || crate::sanitizer::is_runtime(name.as_ref())
        || object == "/proc/self/exe"
}

pub fn is_the_users(path: &str) -> bool {
    !NOT_THE_USERS.iter().any(|it| path.contains(it))
}

impl Frame {
    /// From "sobel at /src/sobel.c:12".
    fn read(line: &str) -> Option<Self> {
        let line = line.trim_start_matches(" (inlined by) ").split(" (discriminator").next()?;
        let (function, path) = line.rsplit_once(" at ").unwrap_or((line.trim_end_matches(" ??:0"), ""));
        let has_line = path.rsplit_once(':').is_some_and(|it| it.1.parse().is_ok_and(|line: u32| line > 0));
        let place = path.rsplit('/').next().filter(|_| has_line).unwrap_or_default().into();
        let is_ours = ["??", "morphcheck_", "_start"].iter().any(|it| function.starts_with(it));
        (!is_ours).then(|| Self { function: function.into(), place, is_the_users: has_line && is_the_users(path) })
    }

    pub fn line(&self) -> String {
        if self.place.is_empty() {
            format!("  {}\n", self.function)
        } else {
            format!("  {} at {}\n", self.function, self.place)
        }
    }
}

impl Places {
    /// The function at an address, and then each that it was inlined into.
    pub fn frames(&self, object: &str, address: &str) -> Vec<Frame> {
        let look_up = || {
            let words =
                ["addr2line", "--functions", "--demangle", "--inlines", "--pretty-print", "-e", object, address];
            let launch = Launch { overrides: crate::builder::plain_output(), ..Launch::new(words, Path::new("/")) };
            let found =
                Process::run(launch, &[], Duration::from_secs(10)).map(|mut it| std::mem::take(&mut it.received));
            String::from_utf8_lossy(&found.unwrap_or_default()).lines().filter_map(Frame::read).collect()
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((object.into(), address.into())).or_insert_with(look_up).clone()
    }
}
