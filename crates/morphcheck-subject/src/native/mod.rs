//! C and C++ subjects, as source or as a shared library.
//!
//! A generated shim makes the call, so the compiler checks it against the real prototype. The host that loads the shim
//! is this same program in another process.

mod buffer;
mod crash;
mod frame;
mod instrumented;
mod serve;
mod shim;
mod signature;
mod standalone;
mod stepping;
mod trace;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use morphcheck_formula::driver::{Driver, Surroundings};
use morphcheck_formula::{Fault, Halt, Problem, Setting, Vocabulary};
use morphcheck_value::{DType, Value};
pub use serve::{ROLE, serve};
pub use signature::{ARGS, RETURNS, ROW_ALIGN};
use signature::{Measure, Parameter, Signature};

use crate::host::Host;
use crate::process::{Launch, system_error};
use crate::subject::{existing_file, split_target};
use crate::{Builder, Limits, linux};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    C,
    Cpp,
    Library,
}

#[derive(Clone, Debug)]
pub struct Program {
    language: Language,
    file: PathBuf,
    function: String,
    signature: Signature,
    /// Compiled and linked in beside `file`.
    sources: Vec<PathBuf>,
    flags: Vec<String>,
    /// It is a step function of this.
    pub driver: Option<&'static Driver>,
}

/// What the host needs to know.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Setup {
    shim: PathBuf,
    /// The library and the symbol, if the shim doesn't hold the function itself.
    library: Option<(PathBuf, String)>,
    signature: Signature,
    driver: Option<String>,
}

pub struct Built {
    setup: Setup,
    /// Source lines by object file and address.
    places: Mutex<HashMap<String, String>>,
    /// The shim again, for tracing. It is built when that is first wanted.
    instrumented: OnceLock<Result<Option<PathBuf>, Halt>>,
}

/// A parameter that a formula's argument goes to.
#[derive(Clone, Debug)]
pub struct Given {
    /// Empty if the suite gives it none.
    pub name: String,
    /// None for a pointer to any.
    pub dtype: Option<DType>,
    /// The axes that the function is told of; none for a number.
    pub rank: usize,
}

impl Program {
    pub fn parse(
        kind: &str,
        setting: &Setting,
        folder: &Path,
        sources: Vec<PathBuf>,
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let language = match kind {
            "c" => Language::C,
            "cpp" => Language::Cpp,
            _ => Language::Library,
        };
        let target = setting.require(kind)?;
        let (place, function) =
            split_target(target, if language == Language::Library { "libedges.so:sobel" } else { "sobel.c:sobel" })?;
        let file = match language {
            _ if setting.get("build").is_some() => folder.join(place),
            // A bare name that isn't here is left to the system's search.
            Language::Library if !place.contains('/') && !folder.join(place).exists() => place.into(),
            _ => existing_file(place, folder, &target.span)?,
        };
        let is_unit = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default();
            ["c", "cc", "cpp", "cxx"].iter().any(|it| extension.eq_ignore_ascii_case(it))
        };
        let is_other =
            |path: &PathBuf| language != Language::Library && path.canonicalize().ok() != file.canonicalize().ok();
        let sources = sources.into_iter().filter(is_unit).filter(is_other).collect();
        let flags = setting.optional("flags", Setting::texts)?.unwrap_or_default();
        let (args, forms) =
            (setting.require("args")?, Vec::from_iter(vocabulary.drivers().map(|it| (it.native.name, it))));
        let driver = args.as_text().map(|_| args.choice("kind of step function", &forms)).transpose();
        let driver = driver
            .map_err(|problem| problem.help("write a list, such as [\"input\", \"output\"], or \"controller\""))?;
        let signature = if driver.is_some() { Signature::of_step() } else { Signature::parse(setting)? };
        Ok(Self { language, file, function: function.into(), signature, sources, flags, driver })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn flags(&self) -> &[String] {
        &self.flags
    }

    /// The source file and the function, unless it is a library.
    pub fn origin(&self) -> Option<(&Path, &str)> {
        (self.language != Language::Library).then_some((&self.file, &self.function))
    }

    pub fn is_untyped(&self) -> bool {
        let is_typed = |it: &_| matches!(it, signature::Parameter::Array(buffer) if buffer.is_dtype_stated);
        self.language == Language::Library && !self.signature.parameters.iter().any(is_typed)
    }

    pub fn is_cpp(&self) -> bool {
        self.language == Language::Cpp
    }

    pub fn relocate(&mut self, moved: &dyn Fn(&Path) -> PathBuf) {
        for path in self.sources.iter_mut().chain([&mut self.file]).filter(|path| path.is_absolute()) {
            *path = moved(path);
        }
    }

    fn compiler_program(&self) -> Vec<OsString> {
        let (variable, default) = if self.is_cpp() { ("CXX", "c++") } else { ("CC", "cc") };
        let compiler = std::env::var(variable).ok().filter(|name| !name.trim().is_empty()).unwrap_or(default.into());
        compiler.split_whitespace().map(Into::into).collect()
    }

    /// The compiler's words for `code`, written to `path`, with the user's file in front of it.
    fn compiler(&self, code: &str, path: &Path, folder: &Path) -> Result<Vec<OsString>, Halt> {
        let path = path.with_extension(if self.is_cpp() { "cpp" } else { "c" });
        // Not `-include`, which would put the file in front of the other sources too.
        let file = self.file.strip_prefix(folder).unwrap_or(&self.file);
        let include = if self.language == Language::Library {
            String::new()
        } else {
            format!("#line 1 \"the call built from args\"\n{}\n", include(file))
        };
        fs::write(&path, include + code).map_err(system_error)?;
        let mut words = self.compiler_program();
        words.extend(include_path(file).map(OsString::from));
        if let Some((form, beside)) = self.driver.map(|it| &it.native).zip(path.parent()) {
            fs::write(beside.join(form.header_name), form.header).map_err(system_error)?;
            words.extend(["-I".into(), beside.into()]);
        }
        words.push(path.into());
        Ok(words)
    }

    /// The compiler's words that ask which types the prototype takes.
    fn prober(&self, stem: &Path, folder: &Path) -> Result<Vec<OsString>, Halt> {
        let mut path = stem.as_os_str().to_owned();
        path.push("-probes");
        let mut words = self.compiler(&shim::probes(self), path.as_ref(), folder)?;
        words.extend(self.flags.iter().filter(|flag| *flag != "-w" && !flag.contains("error")).map(OsString::from));
        words.push("-fsyntax-only".into());
        Ok(words)
    }

    /// The compiler's words that make the shim, as `stem` with `.so`. The suite's own flags override `flags`.
    fn linker(&self, stem: &Path, folder: &Path, flags: &[&str]) -> Result<Vec<OsString>, Halt> {
        let mut words = self.compiler(&shim::shim(self), stem, folder)?;
        words.extend(self.sources.iter().map(|source| relative(source, folder).into()));
        // -Bsymbolic: a function called `index` or `step` is the user's, not the C library's.
        // -gdwarf-4: with version 5, addr2line may name the shim in place of the user's file.
        let own = ["-shared", "-fPIC", "-O2", "-g", "-gdwarf-4", "-Wl,--no-undefined", "-Wl,-Bsymbolic"];
        words.extend(own.iter().chain(flags).map(OsString::from));
        words.extend(self.flags.iter().map(OsString::from));
        words.extend(["-lm".into(), "-o".into(), stem.with_extension("so").into()]);
        Ok(words)
    }

    /// `known` is an earlier build with the same prototype.
    pub fn build(
        &self,
        folder: &Path,
        stem: &Path,
        builder: &mut Builder,
        known: Option<&Built>,
    ) -> Result<Built, Halt> {
        let (shim, words) = (stem.with_extension("so"), self.linker(stem, folder, builder.flags)?);
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let is_probed = self.language != Language::Library && known.is_none() && self.driver.is_none();
        let probing = is_probed.then(|| self.prober(stem, folder)).transpose()?;
        // Both at once, since each parses the whole source.
        let diagnostics = std::thread::scope(|scope| {
            let asking = probing.map(|words| scope.spawn(|| shim::diagnostics(words, folder)));
            builder.run(Launch::new(words, folder), &format!("compiling {name}"))?;
            asking.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).transpose()
        })?;

        let mut signature = known.map_or(&self.signature, |known| &known.setup.signature).clone();
        if let Some(diagnostics) = diagnostics {
            shim::learn_dtypes(&mut signature, &diagnostics, &self.function)?;
        }
        let library = (self.language == Language::Library).then(|| (self.file.clone(), self.function.clone()));
        let driver = self.driver.map(|it| it.name().into());
        let setup = Setup { shim, library, signature, driver };
        Ok(Built { setup, places: Mutex::default(), instrumented: OnceLock::new() })
    }
}

/// A file as a compiler that runs in `folder` is given it. The `./` keeps a name from passing for a flag.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    Path::new(".").join(file.strip_prefix(folder).unwrap_or(file))
}

fn has_quote(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().contains(&b'"')
}

/// The preprocessor has no escape for a quote, but takes one between angle brackets.
fn include(file: &Path) -> String {
    if has_quote(file) { format!("#include <{}>", file.display()) } else { format!("#include \"{}\"", file.display()) }
}

/// The compiler's words with which [`include`] finds a file of the current folder.
fn include_path(file: &Path) -> [&'static str; 2] {
    [if has_quote(file) { "-idirafter" } else { "-iquote" }, "."]
}

impl Built {
    pub fn object(&self) -> Option<&Path> {
        self.setup.library.is_none().then_some(&self.setup.shim)
    }

    pub fn start(&self, folder: &Path, surroundings: Surroundings, limits: &Limits) -> Result<Host, Halt> {
        let setup = serde_json::to_string(&self.setup)
            .map_err(|error| Problem::new(format!("cannot describe the subject: {error}")))?;
        // A host for mutants forks all the time, and each fork would split or clear its allocator's huge pages.
        let environment = if surroundings.probe_memory.is_some() { &[("MIMALLOC_ALLOW_THP", "0")][..] } else { &[] };
        let launch = Launch { surroundings, environment, ..Launch::new([linux::own_program(), ROLE.into()], folder) };
        let (host, said) = Host::start(launch, &[Value::text(&setup)], limits)?;
        said.as_text().map_or(Ok(host), |cause| Err(Problem::new(format!("cannot load the library: {cause}")).into()))
    }

    pub fn parameter(&self, position: usize) -> Option<&str> {
        self.setup.signature.given().nth(position).map(|(_, name)| name).filter(|name| !name.is_empty())
    }

    pub fn given(&self) -> Vec<Given> {
        let signature = &self.setup.signature;
        let given = |(at, name): (usize, &str)| {
            let measures = [Measure::Width, Measure::Height, Measure::Depth, Measure::Channels];
            let rank = |at| measures.iter().filter(|&&it| signature.passes_measure(at, &[it])).count().max(1);
            let (dtype, rank) = match &signature.parameters[at] {
                Parameter::Array(it) if it.is_like_first => {
                    (it.dtypes.first().copied(), rank(signature.first_input()?))
                }
                Parameter::Array(it) => (it.dtypes.first().copied(), rank(at)),
                Parameter::Scalar { dtype, .. } => (Some(*dtype), 0),
                _ => return None,
            };
            Some(Given { name: name.into(), dtype, rank })
        };
        signature.given().filter_map(given).collect()
    }

    pub fn annotate(&self, fault: Fault, notes: &str, folder: &Path) -> Fault {
        crash::annotate(fault, notes, &self.setup.signature, folder, &self.places)
    }
}
