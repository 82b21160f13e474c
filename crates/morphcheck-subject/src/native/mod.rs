//! C and C++ subjects, as source or as a library.
//!
//! The compiler is asked for the function's prototype, and a generated shim makes the call. The host that loads the shim
//! is this same program in another process.

mod blocks;
mod buffer;
mod built;
mod cmake;
mod compile;
mod crash;
mod declared;
mod dwarf;
mod flags;
mod frame;
mod function;
mod inference;
mod instrumented;
pub mod keys;
mod names;
mod packing;
mod probing;
mod returns;
mod rows;
mod runtime;
mod sample;
mod serve;
mod shapes;
mod shim;
mod signature;
mod size;
mod standalone;
mod stepping;
mod trace;
mod types;

use std::path::{Path, PathBuf};

pub use built::Built;
use built::Setup;
pub use cmake::{Cache as CMakeCache, Folders};
use morphcheck_formula::driver::Driver;
use morphcheck_formula::{Problem, Setting, Vocabulary};
pub use sample::Given;
pub use serve::{ROLE, serve};

use crate::sanitizer::{self, Sanitizer};
use crate::target::{existing_file, split_native};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    C,
    Cpp,
    Library,
}

#[derive(Clone, Debug)]
pub struct Program {
    language: Language,
    /// Not absolute if it is left to the compiler or the system to find.
    file: PathBuf,
    /// In C++, perhaps with a template's arguments and an overload's parameters.
    function: String,
    /// Its `args` are read once the prototype is known.
    table: Setting,
    /// Compiled and linked in beside `file`.
    sources: Vec<PathBuf>,
    flags: Vec<String>,
    sanitize: Vec<Sanitizer>,
    cmake: Option<cmake::Target>,
    setup: Option<String>,
    free: Option<String>,
    /// Those of the suite's images, where it says that they are RGBA.
    pub implied_channels: Option<usize>,
    /// Its return value is part of its result also beside the outputs of stated `args`.
    pub is_return_wanted: bool,
    /// It is a step function of this.
    pub driver: Option<&'static Driver>,
}

fn has_extension(path: &Path, among: &[&str]) -> bool {
    among.iter().any(|it| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(it)))
}

fn is_unit(path: &Path) -> bool {
    has_extension(path, &["c", "cc", "cpp", "cxx"])
}

/// The key under which a file of this name would be a subject, if it is C, C++ or a library.
pub fn kind_of(path: &Path) -> Option<&'static str> {
    let kinds: [(_, &[_]); 3] =
        [("c", &["c", "h"]), ("cpp", &["cc", "cpp", "cxx", "hh", "hpp", "hxx"]), ("library", &["so", "a"])];
    kinds.into_iter().find(|it| has_extension(path, it.1)).map(|it| it.0)
}

/// A header that the compiler would find in one of the project's own include folders.
fn included(file: &Path, flags: &[String], cmake: Option<&cmake::Target>, folder: &Path) -> Option<PathBuf> {
    let named = flags.iter().filter_map(|it| it.strip_prefix("-I")).filter(|it| !it.starts_with('/'));
    let folders = named.map(|it| folder.join(it)).chain(cmake.into_iter().flat_map(cmake::Target::include_folders));
    folders.map(|it| it.join(file)).find(|it| it.is_file())
}

impl Program {
    /// `target` is the value of the key `kind` of `table`.
    pub fn parse(
        kind: &str,
        [table, target]: [&Setting; 2],
        folders: Folders,
        sources: Vec<PathBuf>,
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let (language, example) = match kind {
            "c" => (Language::C, "sobel.c:sobel"),
            "cpp" => (Language::Cpp, "sobel.cpp:sobel"),
            _ => (Language::Library, "libedges.so:sobel"),
        };
        let parts = split_native(target.text()?).filter(|it| language == Language::Cpp || !it.1.contains(['<', '(']));
        let (place, function) =
            parts.ok_or_else(|| target.expected(&format!("a place and a function, as in \"{example}\"")))?;
        let (folder, is_header) = (folders.own, has_extension(place.as_ref(), &["h", "hh", "hpp", "hxx"]));
        let is_elsewhere =
            if language == Language::Library { !place.contains('/') && !place.ends_with(".a") } else { is_header };
        let file = match language {
            _ if table.get("build").is_some() && !is_header => folder.join(place),
            // It is left to the system's search, or the compiler's.
            _ if is_elsewhere && !folder.join(place).exists() => place.into(),
            _ => existing_file(place, folder, &target.span)?,
        };
        let options = table.optional("cmake-flags", flags::words)?.unwrap_or_default();
        let cmake = table
            .optional("cmake", |it| cmake::Target::find(it, &options, &file, language == Language::Cpp, folders))?;
        let language = if cmake.as_ref().is_some_and(|it| it.is_own_cpp) { Language::Cpp } else { language };
        let flags = table.optional("flags", flags::parse)?.unwrap_or_default();
        let file =
            included(&file, &flags, cmake.as_ref(), folder).filter(|_| language != Language::Library).unwrap_or(file);
        let is_other = |path: &PathBuf| {
            let real = path.canonicalize().ok();
            let is_in_target = cmake.iter().flat_map(|it| &it.units).any(|it| Some(&it.file) == real.as_ref());
            language != Language::Library && real != file.canonicalize().ok() && !is_in_target
        };
        let sources = sources.into_iter().filter(|it| is_unit(it)).filter(is_other).collect();
        let forms = Vec::from_iter(vocabulary.drivers().map(|it| (it.native.name, it)));
        let driver =
            table.get("args").filter(|it| it.as_text().is_some()).map(|it| it.choice("kind of step function", &forms));
        let driver = driver
            .transpose()
            .map_err(|it| it.help("write a list, such as [\"input\", \"output\"], or \"controller\""))?;
        if language == Language::Library && driver.is_none() {
            let help = "list them, as in args = [\"input\", \"output\", \"width\", \"height\"]; or name its header, as in \
                        { c = \"edges.h:sobel\", flags = \"libedges.so\" }";
            table
                .get("args")
                .ok_or_else(|| target.problem("a library doesn't say what its function takes").help(help))?;
            let signature = declared::Known { function, ..Default::default() }.signature(table)?;
            returns::returns(table, function, None, &signature, false)?;
        }
        let text = |key| table.optional(key, |it| it.text().map(String::from));
        Ok(Self {
            language,
            file,
            function: function.into(),
            table: table.clone(),
            sources,
            flags,
            sanitize: sanitizer::parse(table)?,
            cmake,
            setup: text("setup")?,
            free: text("free")?,
            implied_channels: None,
            is_return_wanted: false,
            driver,
        })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn library(&self) -> Option<&Path> {
        (self.language == Language::Library).then_some(&self.file)
    }

    pub fn flags(&self) -> &[String] {
        &self.flags
    }

    pub fn cmake(&self) -> Option<&cmake::Target> {
        self.cmake.as_ref()
    }

    /// What a call of the function begins with.
    fn callee(&self) -> &str {
        self.function.split('(').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.callee().split('<').next().unwrap_or_default()
    }

    /// Without its namespace.
    fn bare_name(&self) -> &str {
        self.name().rsplit("::").next().unwrap_or_default()
    }

    /// The source file and the function, unless it is a library's.
    pub fn origin(&self) -> Option<(&Path, &str)> {
        (self.language != Language::Library && self.file.is_absolute()).then_some((&self.file, self.name()))
    }

    pub fn is_compiled(&self) -> bool {
        self.origin().is_some() || !self.sources.is_empty() || self.cmake.is_some()
    }

    pub fn is_untyped(&self) -> bool {
        let args = self.table.get("args").and_then(|it| it.list().ok()).unwrap_or_default();
        self.language == Language::Library && args.iter().all(|it| it.get("dtype").is_none())
    }

    pub fn is_cpp(&self) -> bool {
        self.language == Language::Cpp
    }

    fn is_archive(&self) -> bool {
        self.language == Language::Library && has_extension(&self.file, &["a"])
    }

    pub fn relocate(&mut self, moved: &dyn Fn(&Path) -> PathBuf) {
        for path in self.sources.iter_mut().chain([&mut self.file]).filter(|path| path.is_absolute()) {
            *path = moved(path);
        }
        self.flags.iter_mut().for_each(|flag| flags::relocate(flag, moved));
        self.cmake.iter_mut().for_each(|it| it.relocate(moved));
    }
}
