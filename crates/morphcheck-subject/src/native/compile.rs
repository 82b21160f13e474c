//! The compiler's words for a native subject.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Halt, Problem};

use super::flags::for_compiling;
use super::{Language, Program};
use crate::process::{Launch, system_error};
use crate::{Builder, sanitizer};

pub struct Compilation<'a> {
    pub program: &'a Program,
    pub folder: &'a Path,
    /// The start of the path of each file that is written.
    stem: &'a Path,
    pub is_clang: bool,
    /// From the suite's `sanitize` or from any flag.
    pub is_sanitized: bool,
}

/// A file as a compiler that runs in `folder` is given it. The `./` keeps a name from passing for a flag.
pub fn relative(file: &Path, folder: &Path) -> PathBuf {
    Path::new(".").join(file.strip_prefix(folder).unwrap_or(file))
}

fn has_quote(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().contains(&b'"')
}

/// The preprocessor has no escape for a quote, but takes one between angle brackets.
pub fn include(file: &Path) -> String {
    if has_quote(file) { format!("#include <{}>", file.display()) } else { format!("#include \"{}\"", file.display()) }
}

/// The compiler's words with which [`include`] finds a file of the current folder.
pub fn include_path(file: &Path) -> [&'static str; 2] {
    [if has_quote(file) { "-idirafter" } else { "-iquote" }, "."]
}

/// The words of `$CXX` or `$CC`, if it is set.
pub fn named_compiler(is_cpp: bool) -> Option<Vec<OsString>> {
    let named = std::env::var(if is_cpp { "CXX" } else { "CC" }).ok().filter(|name| !name.trim().is_empty())?;
    Some(named.split_whitespace().map(Into::into).collect())
}

/// That, or else the one that a project has chosen, or else the system's.
pub fn compiler(is_cpp: bool, chosen: Option<&str>) -> Vec<OsString> {
    named_compiler(is_cpp).unwrap_or_else(|| vec![chosen.unwrap_or(if is_cpp { "c++" } else { "cc" }).into()])
}

/// Not `-Wl,`, which would split a path at its commas.
fn run_path(folder: PathBuf) -> [OsString; 4] {
    ["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()]
}

impl<'a> Compilation<'a> {
    pub fn new(program: &'a Program, folder: &'a Path, stem: &'a Path, is_clang: Option<bool>) -> Result<Self, Halt> {
        let mut own = Self { program, folder, stem, is_clang: false, is_sanitized: !program.sanitize.is_empty() };
        own.is_sanitized |= [own.compiler(), own.project_flags(), own.suite_flags()]
            .concat()
            .iter()
            .any(|it| it.as_encoded_bytes().starts_with(b"-fsanitize="));
        own.is_clang = is_clang.map_or_else(|| own.answer("--version").map(|it| it.contains("clang")), Ok)?;
        Ok(own)
    }

    fn answer(&self, question: &str) -> Result<String, Halt> {
        let mut builder = Builder::default();
        self.run(&mut builder, [self.compiler(), vec![question.into()]].concat())?;
        Ok(builder.printed.trim().into())
    }

    pub fn path(&self, ending: &str) -> PathBuf {
        format!("{}-{ending}", self.stem.display()).into()
    }

    pub fn compiler(&self) -> Vec<OsString> {
        let is_cpp = self.program.is_cpp();
        self.program.cmake.as_ref().map_or_else(|| compiler(is_cpp, None), |it| it.compiler(is_cpp))
    }

    fn project_flags(&self) -> Vec<OsString> {
        self.program.cmake.iter().flat_map(|it| it.own.words()).collect()
    }

    fn suite_flags(&self) -> Vec<OsString> {
        self.program.flags.iter().map(Into::into).collect()
    }

    pub fn run(&self, builder: &mut Builder, words: Vec<OsString>) -> Result<(), Halt> {
        let name = self.program.file.file_name().unwrap_or_default().to_string_lossy();
        builder.run(Launch::new(words, self.folder), &format!("compiling {name}"))
    }

    /// The words up to the flags, for `code` with the user's file in front of it.
    fn start(&self, code: &str, name: &str) -> Result<Vec<OsString>, Halt> {
        let program = self.program;
        let path = self.path(&format!("{name}.{}", if program.is_cpp() { "cpp" } else { "c" }));
        // Not `-include`, which would put the file in front of the other sources too.
        let file = program.file.strip_prefix(self.folder).unwrap_or(&program.file);
        let include = match program.language {
            Language::Library => String::new(),
            _ => format!("#line 1 \"the call built from args\"\n{}\n", include(file)),
        };
        fs::write(&path, include + code).map_err(system_error)?;
        let mut words = self.compiler();
        words.extend(include_path(file).map(OsString::from));
        if let Some((form, beside)) = program.driver.map(|it| &it.native).zip(path.parent()) {
            fs::write(beside.join(form.header_name), form.header).map_err(system_error)?;
            words.extend(["-I".into(), beside.into()]);
        }
        words.push(path.into());
        Ok(words)
    }

    pub fn without_linking(&self, code: &str, name: &str) -> Result<Vec<OsString>, Halt> {
        Ok([self.start(code, name)?, vec!["-O2".into()], self.project_flags(), for_compiling(&self.program.flags)]
            .concat())
    }

    /// What goes after a project's flags, for all the code of one build.
    fn overrides(&self, flags: &[&str]) -> Vec<OsString> {
        // -gdwarf-4: with version 5, addr2line may name the shim in place of the user's file.
        // -fno-builtin: the compiler must not answer for a `sqrt` of the user's.
        let named = format!("-fno-builtin-{}", self.program.bare_name());
        let own = ["-fPIC", "-g", "-gdwarf-4", &named]
            .map(String::from)
            .into_iter()
            .chain(sanitizer::flags(&self.program.sanitize));
        // Optimising more would drop some of the very accesses that are looked for.
        let careful = ["-O1", "-fno-omit-frame-pointer"].into_iter().filter(|_| self.is_sanitized);
        own.map(OsString::from).chain(careful.chain(flags.iter().copied()).map(OsString::from)).collect()
    }

    /// A host can only load a sanitizer's runtime as a shared library.
    fn runtime_flags(&self) -> Result<Vec<OsString>, Halt> {
        let mut words = Vec::from_iter(self.is_sanitized.then(|| "-Wl,--no-as-needed".into()));
        if self.is_sanitized && self.is_clang {
            let name = format!("-print-file-name=libclang_rt.asan-{}.so", std::env::consts::ARCH);
            let found = PathBuf::from(self.answer(&name)?);
            let folder = found.parent().filter(|_| found.is_absolute()).map(PathBuf::from);
            let folder = folder.map_or_else(|| self.answer("-print-runtime-dir").map(PathBuf::from), Ok)?;
            if !folder.is_dir() {
                let problem = Problem::new("this clang has no sanitizers");
                return Err(problem
                    .help("install its runtime libraries: on Debian and Ubuntu, libclang-rt-dev")
                    .into());
            }
            words.push("-shared-libsan".into());
            words.extend(run_path(folder));
        }
        Ok(words)
    }

    /// So that a library which the flags name is found again when the shim is loaded.
    fn search_paths(&self) -> Vec<OsString> {
        let flags = &self.program.flags;
        let folder = |(at, flag): (usize, &String)| match flag.strip_prefix("-L") {
            Some("") => flags.get(at + 1).map(PathBuf::from),
            Some(folder) => Some(folder.into()),
            None => {
                Path::new(flag).parent().filter(|_| !flag.starts_with('-') && flag.contains(".so")).map(PathBuf::from)
            }
        };
        flags.iter().enumerate().filter_map(folder).flat_map(|it| run_path(self.folder.join(it))).collect()
    }

    /// Builds `code` and all that it needs into a shared object. The suite's flags override `flags`, and `last` overrides those.
    pub fn link(
        &self,
        code: &str,
        name: &str,
        builder: &mut Builder,
        last: &[OsString],
        objects: &[OsString],
    ) -> Result<PathBuf, Halt> {
        let (program, output) = (self.program, self.path(&format!("{name}.so")));
        let overrides = self.overrides(builder.flags);
        let mut words = self.start(code, name)?;
        words.extend(program.sources.iter().map(|source| relative(source, self.folder).into()));
        words.extend(program.is_archive().then(|| relative(&program.file, self.folder).into()));
        // -Bsymbolic: a function called `index` or `step` is the user's, not the C library's.
        words.extend(["-shared", "-O2", "-Wl,--no-undefined", "-Wl,-Bsymbolic"].map(OsString::from));
        words.extend([self.project_flags(), overrides.clone(), self.runtime_flags()?].concat());
        if let Some(target) = &program.cmake {
            let flags = [&overrides, &for_compiling(&program.flags), last].concat();
            words.extend(target.compile(&flags, &self.path(name), program.is_cpp(), builder)?);
        }
        words.extend([&self.suite_flags(), &self.search_paths(), last, objects].concat());
        words.extend(["-lm".into(), "-o".into(), output.clone().into()]);
        self.run(builder, words).map(|()| output)
    }
}

/// The sanitizers' runtimes that a shared object needs, AddressSanitizer's first.
pub fn runtimes(object: &Path, folder: &Path) -> Result<Vec<PathBuf>, Halt> {
    let mut builder = Builder::default();
    // If it can't be loaded, the host says why.
    if let Err(Halt::Interrupted) = builder.run(Launch::new(["ldd".as_ref(), object.as_os_str()], folder), "ldd") {
        return Err(Halt::Interrupted);
    }
    let listed = builder.printed.lines().filter_map(|line| line.split_once(" => ")?.1.rsplit_once(" (0x"));
    let mut found = Vec::from_iter(listed.map(|it| PathBuf::from(it.0)).filter(|it| sanitizer::is_runtime(it)));
    for runtime in found.iter().filter(|it| it.to_string_lossy().contains("libclang_rt.tsan")) {
        let trial = Launch { overrides: vec![("LD_PRELOAD", Some(runtime.into()))], ..Launch::new(["true"], folder) };
        builder.run(trial, "").map_err(|_| {
            Problem::new("this clang's ThreadSanitizer doesn't start as a shared library")
                .help("use gcc, or write the subject as a command or a worker")
        })?;
    }
    found.sort_by_key(|it| it.to_string_lossy().contains("ubsan"));
    Ok(found)
}
