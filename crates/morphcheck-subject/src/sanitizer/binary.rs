//! Which sanitizers a program or a library was built with.

use std::path::Path;

use morphcheck_formula::Problem;
use object::{Object, ObjectSymbol, SymbolKind};

use super::{ALL, Sanitizer};

fn refusal(what: &str, sanitizer: &Sanitizer) -> Problem {
    Problem::new(format!("{what} was not built with -fsanitize={}", sanitizer.name)).help(
        "`sanitize` gives a `build` command $CFLAGS, $CXXFLAGS and $LDFLAGS; see that it uses them, and builds everything again. \
         Without the key, a sanitizer that you turn on yourself counts all the same",
    )
}

pub fn built_into(file: &Path) -> Vec<Sanitizer> {
    found_in(&std::fs::read(file).unwrap_or_default())
}

fn found_in(bytes: &[u8]) -> Vec<Sanitizer> {
    let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    // Code in which nothing can be undefined has no call, only the library.
    ALL.into_iter().filter(|it| has(it.mark) || (*it == ALL[1] && has("libubsan.so"))).collect()
}

/// The source files in the symbol table that lack the constructor which "address" and "thread" give each.
fn plain_sources(bytes: &[u8]) -> Option<Vec<String>> {
    let (mut plain, mut is_open) = (Vec::new(), false);
    for symbol in object::File::parse(bytes).ok()?.symbols() {
        let name = symbol.name().unwrap_or_default();
        if symbol.kind() == SymbolKind::File {
            plain.push(name.rsplit('/').next().unwrap_or(name).to_owned());
            is_open = true;
        } else if is_open && (name.starts_with("_sub_I_00099") || name.ends_with("san.module_ctor")) {
            plain.pop();
            is_open = false;
        }
    }
    Some(plain)
}

/// Refuses a file that lacks one of these, or that holds an old object of a source whose name `is_own`.
pub fn verify(file: &Path, wanted: &[Sanitizer], is_own: impl Fn(&str) -> bool) -> Result<(), Problem> {
    let bytes = std::fs::read(file).unwrap_or_default();
    let (found, name) = (found_in(&bytes), file.file_name().unwrap_or_default().to_string_lossy());
    if let Some(missing) = wanted.iter().find(|it| !found.contains(it)) {
        return Err(refusal(&name, missing));
    }
    let stale = || plain_sources(&bytes)?.into_iter().find(|it| is_own(it));
    match wanted.iter().find(|it| **it != ALL[1]).and_then(|it| Some((it, stale()?))) {
        Some((missing, source)) => Err(refusal(&format!("{source} in {name}"), missing)),
        None => Ok(()),
    }
}
