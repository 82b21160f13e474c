//! A second build of a C or C++ subject, for tracing: how it is compiled, its constants, and the lines of its probes.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use morphcheck_formula::Halt;
use morphcheck_value::Value;
use regex::bytes::Regex;

use super::blocks::{self, Block};
use super::compile::Compilation;
use super::shim::Shim;
use super::{Built, Program};
use crate::process::{Launch, output_of, system_error};
use crate::{Builder, Probe};

const WRAPPED: [&str; 5] = ["memcmp", "strcmp", "strncmp", "strcasecmp", "strncasecmp"];
const MOST_CONSTANTS: usize = 2000;

/// Comments, includes and names are matched only so that nothing within them is.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let skipped = r"//.*|(?s:/\*.*?\*/)|#\s*include.*|[A-Za-z_]\w*";
    let wanted = r#""((?:[^"\\\n]|\\.)*)"|'(.)'|0[xX]([[:xdigit:]]+)|(\.?\d[\d.]*(?:[eE][+-]?\d+)?)"#;
    Regex::new(&format!("(?-u){skipped}|{wanted}")).expect("the pattern is fixed")
});

fn constants(source: &[u8]) -> impl Iterator<Item = Value> {
    TOKEN.captures_iter(source).filter_map(|found| {
        let group = |at: usize| found.get(at).map(|it| it.as_bytes());
        let digits = |at: usize| str::from_utf8(group(at)?).ok();
        match (group(1), group(2), digits(3), digits(4)) {
            (Some(text), ..) => Some(Value::Bytes(text.into())),
            (_, Some(letter), ..) => Some(Value::Int(letter[0].into())),
            (_, _, Some(hexadecimal), _) => u64::from_str_radix(hexadecimal, 16).ok().map(|it| Value::Int(it.into())),
            (.., number) => {
                number?.parse().map(|it: u64| Value::Int(it.into())).or(number?.parse().map(Value::Float)).ok()
            }
        }
    })
}

impl Program {
    /// None if it doesn't compile so. Without optimising, each line keeps its own code, and each comparison its
    /// operands. Some code links only when it is optimised, as that with a plain `inline`.
    fn build_instrumented(&self, built: &Built, folder: &Path) -> Result<Option<PathBuf>, Halt> {
        let stem = built.setup.shim.with_extension("");
        let compilation = Compilation::new(self, folder, &stem, Some(built.is_clang))?;
        let (source, object) = (compilation.path("trace.c"), compilation.path("trace.o"));
        std::fs::write(&source, include_str!("trace.c")).map_err(system_error)?;
        let mut words = compilation.compiler();
        words.extend(["-x", "c", "-c", "-fPIC", "-O1", "-fvisibility=hidden", "-o"].map(OsString::from));
        words.extend([object.clone().into(), source.into()]);
        Builder::default().run(Launch::new(words, folder), "compiling morphcheck's tracer")?;
        let pruning = if built.is_clang { ",no-prune" } else { "" };
        let code =
            Shim { program: self, signature: &built.setup.signature, prototype: built.prototype.as_ref() }.text();
        let linked =
            Vec::from_iter(WRAPPED.map(|it| format!("-Wl,--wrap={it}").into()).into_iter().chain([object.into()]));
        for level in ["-O0", "-O1"] {
            let mut flags = vec![level.into(), format!("-fsanitize-coverage=trace-pc,trace-cmp{pruning}").into()];
            // A report has to come from the ordinary build, or it couldn't be confirmed there.
            flags.extend(["-w", "-g", "-fno-lto", "-fno-sanitize=all"].map(OsString::from));
            flags.extend(WRAPPED.map(|it| format!("-fno-builtin-{it}").into()));
            match compilation.link(&code, "traced", &mut Builder::default(), &flags, &linked) {
                Err(Halt::Broken(_)) => {}
                ending => return ending.map(Some),
            }
        }
        Ok(None)
    }

    /// What its host needs in order to trace, if it has source.
    pub fn tracing(&self, built: &Built, folder: &Path) -> Result<Option<Value>, Halt> {
        if !self.is_compiled() || self.driver.is_some() {
            return Ok(None);
        }
        let Some(shim) = built.instrumented.get_or_init(|| self.build_instrumented(built, folder)).clone()? else {
            return Ok(None);
        };
        let files = [self.file.clone()]
            .into_iter()
            .chain(self.sources.clone())
            .chain(self.cmake.iter().flat_map(|it| it.own_sources()));
        let sources = Vec::from_iter(files.flat_map(std::fs::read));
        let found = sources.iter().flat_map(|it| constants(it)).take(MOST_CONSTANTS);
        Ok(Some(Value::tuple([Value::text(&shim.to_string_lossy()), Value::tuple(found)])))
    }
}

impl Built {
    /// One for each block of the instrumented build and each line that has code in it.
    pub fn probes(&self, folder: &Path) -> Result<Vec<Probe>, Halt> {
        let Some(Ok(Some(shim))) = self.instrumented.get() else { return Ok(Vec::new()) };
        let words = ["objdump", "--disassemble", "--line-numbers", "--no-show-raw-insn"].map(OsStr::new);
        let listing = output_of(&[&words[..], &[shim.as_os_str()]].concat(), folder)?;
        let listing = String::from_utf8_lossy(&listing);
        let mut real = BTreeMap::new();
        let probe = |Block { line: (file, line), address, branch }| {
            let file = real.entry(file).or_insert_with(|| folder.join(file).canonicalize().ok()).clone()?;
            Some(Probe { number: address, file, start: (line, 0), end: (line, usize::MAX), branch })
        };
        Ok(blocks::read(&listing).into_iter().filter_map(probe).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_read_and_comments_and_names_are_not() {
        let source =
            b"#include \"a.h\"\nint f32(int k) { /* 7 */ return k == 0x1Fu || k < 2.5e3f || g(\"hi\", 'a', 12); } // 9";
        let found = Vec::from_iter(constants(source).map(|it| it.to_string()));
        assert_eq!(found, ["31", "2500.0", "b\"hi\"", "97", "12"]);
    }
}
