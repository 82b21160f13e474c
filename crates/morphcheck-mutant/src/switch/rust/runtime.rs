//! The module that a Rust file's switches call, and what it takes for a crate to accept it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Source;

/// `debug_probe` is passed if the build has debug assertions, and `note` is made if the code runs outside a session.
pub fn module(name: &str, probe_total: usize, debug_probe: Option<usize>, note: &Path) -> String {
    let attached = debug_probe.map(|probe| format!("if cfg!(debug_assertions) {{ hit({probe}) }}"));
    include_str!("runtime.in")
        .replace("$MODULE", name)
        .replace("$PROBES", &probe_total.max(1).to_string())
        .replace("$ATTACHED", &attached.unwrap_or_default())
        .replace("$NOTE", &note.as_os_str().as_bytes().escape_ascii().to_string())
}

pub fn fatal(source: &Source, number: usize) -> String {
    let start =
        "#[used] #[unsafe(link_section = \".init_array\")] static START: unsafe extern \"C\" fn() -> ! = abort;";
    let module = format!("mod morphcheck_{number} {{ unsafe extern \"C\" {{ fn abort() -> !; }} {start} }}");
    relaxed(&format!("{}\n#[allow(warnings, unsafe_code)] {module}\n", source.text))
}

/// A Rust file or a Cargo.toml that denies the lints which it forbade. The same code builds, but for an `allow`.
pub fn relaxed(text: &str) -> String {
    let relax = |line: &str| {
        let is_lint = line.split_once('=').is_some_and(|(key, _)| {
            key.trim().chars().all(|letter| letter.is_ascii_lowercase() || "_-.".contains(letter))
        });
        match line.trim_start() {
            start if ["#![", "#[", "forbid("].iter().any(|it| start.starts_with(it)) => {
                line.replace("forbid(", "deny(")
            }
            _ if is_lint && !line.contains(';') => line.replace("\"forbid\"", "\"deny\"").replace("'forbid'", "'deny'"),
            _ => line.into(),
        }
    };
    text.split_inclusive('\n').map(relax).collect()
}
