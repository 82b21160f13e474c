//! The module that a Rust file's switches call, and what it takes for a crate to accept it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Source;
use crate::switch::Fatal;

/// `debug_probe` is passed if the build has debug assertions, and `note` is made if the code runs outside a session.
pub fn module(name: &str, probe_total: usize, debug_probe: Option<usize>, note: &Path) -> String {
    let attached = debug_probe.map(|probe| format!("if cfg!(debug_assertions) {{ hit({probe}) }}"));
    include_str!("runtime.in")
        .replace("$MODULE", name)
        .replace("$PROBES", &probe_total.max(1).to_string())
        .replace("$ATTACHED", &attached.unwrap_or_default())
        .replace("$NOTE", &note.as_os_str().as_bytes().escape_ascii().to_string())
}

pub fn fatal(source: &Source, number: usize, when: Fatal) -> String {
    let condition = if when == Fatal::Always { "true" } else { r#"getenv(b"MORPHCHECK_BOARD\0".as_ptr()).is_null()"# };
    let module = format!(
        r#"#[allow(warnings, unused, unsafe_code, unsafe_op_in_unsafe_fn)]
mod morphcheck_{number} {{
    unsafe extern "C" {{ fn abort() -> !; fn getenv(name: *const u8) -> *const u8; }}
    unsafe extern "C" fn start() {{ if {condition} {{ abort() }} }}
    #[used] #[unsafe(link_section = ".init_array")] static START: unsafe extern "C" fn() = start;
}}"#
    );
    format!("{}\n{module}\n", relaxed(&source.text))
}

/// A Rust file that denies the lints which it forbade. The same code builds, and so does an `allow`.
pub fn relaxed(text: &str) -> String {
    let is_attribute = |line: &str| ["#![", "#[", "forbid("].iter().any(|it| line.trim_start().starts_with(it));
    let relax = |line: &str| if is_attribute(line) { line.replace("forbid(", "deny(") } else { line.into() };
    text.split_inclusive('\n').map(relax).collect()
}

/// The same for a Cargo.toml.
pub fn relaxed_manifest(text: &str) -> String {
    let mut table = "";
    let relax = |line| {
        table = Some(line).filter(|it: &&str| it.trim_start().starts_with('[')).unwrap_or(table);
        match table.contains("lints") || line.contains("lints") {
            true => line.replace("\"forbid\"", "\"deny\"").replace("'forbid'", "'deny'"),
            false => line.into(),
        }
    };
    text.split_inclusive('\n').map(relax).collect()
}
