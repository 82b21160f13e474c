//! The words that a suite gives the compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Problem, Setting};

/// A list, or one text that is split as a shell would.
pub fn words(setting: &Setting) -> Result<Vec<String>, Problem> {
    match setting.as_text().filter(|it| it.contains(char::is_whitespace)) {
        Some(line) => shlex::split(line).ok_or_else(|| setting.problem("this has a quote that isn't closed")),
        None => setting.texts(),
    }
}

/// The compiler would take `-DA -DB` in one word for a macro, and say nothing.
pub fn parse(setting: &Setting) -> Result<Vec<String>, Problem> {
    let flags = words(setting)?;
    let is_several =
        |it: &&String| it.starts_with("-D") && it.split(" -").skip(1).any(|it| it.starts_with(char::is_alphabetic));
    match flags.iter().find(is_several) {
        Some(several) => {
            Err(setting.problem(format!("`{several}` is several flags")).help("give each an item of its own"))
        }
        None => Ok(flags),
    }
}

/// A flag that names one of the project's paths in full. What has no copy, as a build's own files, stays where it is.
pub fn relocate(flag: &mut String, moved: &dyn Fn(&Path) -> PathBuf) {
    let Some((option, _)) = flag.split_once('/') else { return };
    if ["", "-I", "-L", "-isystem", "-iquote", "-idirafter", "-include"].contains(&option) {
        let there = moved(flag[option.len()..].as_ref());
        if there.exists() {
            *flag = format!("{option}{}", there.display());
        }
    }
}

/// Those of the flags that a compiler takes when it compiles one file and doesn't link.
pub fn for_compiling(flags: &[String]) -> Vec<OsString> {
    let (mut kept, mut flags) = (Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let is_file = !flag.starts_with(['-', '@'])
            && (super::is_unit(flag.as_ref()) || flag.contains(".so") || flag.ends_with(".a") || flag.ends_with(".o"));
        if ["-Xlinker", "-L", "-l"].contains(&flag.as_str()) {
            flags.next();
        } else if ["-include", "-I", "-isystem", "-iquote", "-D"].contains(&flag.as_str()) {
            kept.extend([flag].into_iter().chain(flags.next()).map(OsString::from));
        } else if !is_file && flag != "-s" && !["-l", "-L", "-Wl,"].iter().any(|it| flag.starts_with(it)) {
            kept.push(flag.into());
        }
    }
    kept
}
