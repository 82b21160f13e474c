//! Python subjects: finding the interpreter, starting the host, and reading its tracebacks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Fault, Halt, Problem, Span};
use morphcheck_value::index::attribute;
use morphcheck_value::{ARRAY_KINDS, PYTHON_SOURCES, Value};

use crate::host::Host;
use crate::loaded::LoadLog;
use crate::mailbox::BODY;
use crate::package::Package;
use crate::process::{DESCRIPTORS, Launch};
use crate::site::Site;
use crate::watch::Watch;
use crate::{Limits, Revision};

const CALLERS_PYTHON: &str = "MORPHCHECK_PYTHON";
const WIRE: &str = include_str!("wire.py");
const HOST: &str = include_str!("host.py");
const LOADING: &str = include_str!("loading.py");
const MEASURING: &str = include_str!("measuring.py");
const COPIES: &str = include_str!("copies.py");
const REVISION: &str = include_str!("revision.py");
const RELATIONS: [&str; 3] = [include_str!("assertions.py"), include_str!("changing.py"), include_str!("relation.py")];
const DESCRIBING: [&str; 6] = [
    include_str!("describing/docstring.py"),
    include_str!("describing/hints.py"),
    include_str!("describing/about.py"),
    include_str!("describing/examples.py"),
    include_str!("describing/origins.py"),
    include_str!("describing/describer.py"),
];
const OBSERVING: [&str; 7] = [
    include_str!("trace/dates.py"),
    include_str!("trace/constants.py"),
    include_str!("describing/states.py"),
    include_str!("describing/observation.py"),
    include_str!("describing/usage.py"),
    include_str!("describing/observer.py"),
    include_str!("describing/comparer.py"),
];
const ENVIRONMENT: [(&str, &str); 5] = [
    // Sets of text must come out in the same order in every worker.
    ("PYTHONHASHSEED", "0"),
    ("PYTHONIOENCODING", "utf-8:backslashreplace"),
    ("PYTHON_COLORS", "0"),
    // Or each large temporary array is given back to the system and faulted in again.
    ("MALLOC_TRIM_THRESHOLD_", "134217728"),
    ("MALLOC_MMAP_THRESHOLD_", "33554432"),
];

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The absolute path of a file, or the name of a module.
    pub place: String,
    pub name: String,
    /// If it is a relation: what its parameters get, each with whether that is a subject or a helper.
    pub relation: Option<Vec<(String, bool)>>,
    /// The kind of object that its arrays are sent as.
    pub arrays: Option<&'static str>,
    /// By kind of built object, the library that it is stated to take.
    pub libraries: Vec<(&'static str, &'static str)>,
    /// The domains' Python.
    pub builders: Vec<&'static str>,
    /// Its own Python, if it has one.
    pub interpreter: Option<PathBuf>,
    pub revision: Option<Arc<Revision>>,
}

/// Functions share a host, and so their modules, only if they have the same home.
#[derive(PartialEq, Eq)]
pub struct Home<'a> {
    interpreter: Option<&'a Path>,
    revision: Option<&'a Path>,
    /// None in a fork of the calling program.
    folder: Option<PathBuf>,
}

impl Function {
    pub fn file(&self) -> Option<&Path> {
        self.place.ends_with(".py").then(|| Path::new(&self.place))
    }

    /// Whether its host is a fork of the calling program. A file gets none of that program's modules.
    fn is_forked(&self) -> bool {
        crate::caller::forks() && self.interpreter.is_none() && self.revision.is_none() && self.file().is_none()
    }

    /// `folder` is the suite's.
    pub fn home(&self, folder: &Path) -> Home<'_> {
        let module = folder.join(self.place.replace('.', "/"));
        let own = match self.file() {
            Some(file) => file.parent(),
            None if self.is_forked() => None,
            None if module.is_dir() => Some(&*module),
            None => module.parent().filter(|it| it.is_dir()).or(Some(folder)),
        };
        let revision = self.revision.as_ref().map(|it| &*it.tree);
        Home { interpreter: self.interpreter.as_deref(), revision, folder: own.and_then(|it| it.canonicalize().ok()) }
    }
}

/// What the host learns of a function.
pub struct Signature {
    pub parameters: Vec<String>,
    pub file: Option<PathBuf>,
    /// What it is called in that file, and the line where it begins.
    pub name: String,
    pub line: Option<u64>,
    /// That of its first parameter, or empty.
    pub annotation: String,
}

/// The Python package's interpreter if that started us; the active virtual environment, else `.venv` at or above `folder`, else `python3`.
pub fn find_interpreter(folder: &Path) -> PathBuf {
    if let Some(own) = std::env::var_os(CALLERS_PYTHON).filter(|path| !path.is_empty()) {
        return own.into();
    }
    let active = std::env::var_os("VIRTUAL_ENV").filter(|path| !path.is_empty()).map(PathBuf::from);
    let mut nearby =
        folder.ancestors().map(|folder| folder.join(".venv")).filter(|venv| venv.join("bin/python").exists());
    active.or_else(|| nearby.next()).map_or("python3".into(), |venv| venv.join("bin/python"))
}

/// The relative entries of `PYTHONPATH`, as they were meant: from the current folder, and not from the suite's.
fn relative_python_path() -> impl Iterator<Item = PathBuf> {
    let entries = Vec::from_iter(std::env::split_paths(&std::env::var_os("PYTHONPATH").unwrap_or_default()));
    entries.into_iter().filter(|it| it.is_relative()).filter_map(|it| std::path::absolute(it).ok())
}

/// The functions have one home. `interpreter` is for those without their own. `neighbours` have other homes.
pub fn start(
    interpreter: &Path,
    folder: &Path,
    functions: &[(&Function, &Span)],
    neighbours: &[&Function],
    site: Site,
    log: &LoadLog,
    limits: &Limits,
) -> Result<(Host, Vec<Signature>), Halt> {
    let first = functions[0].0;
    let interpreter = first.interpreter.as_deref().unwrap_or(interpreter);
    // The host's two sources are the first value in the mailbox. Until it has imported what it needs, the suite's folder
    // must stay off the path: a user's `signal.py` would shadow the standard one.
    let bootstrap = format!(
        "import os, sys; sys.path[:] = filter(None, sys.path); \
         sys.version_info >= (3, 8) or sys.exit('morphcheck needs Python 3.8 or later'); \
         text = os.pread(int(os.environ['{DESCRIPTORS}'].split()[2]), {}, {}); \
         exec(compile(text[:{split}], '<morphcheck>', 'exec')); exec(compile(text[{split}:], '<morphcheck>', 'exec'))",
        WIRE.len() + HOST.len(),
        BODY + 5,
        split = WIRE.len()
    );
    // -B: the user's folders get no bytecode.
    let words: [OsString; 5] = [interpreter.into(), "-u".into(), "-B".into(), "-c".into(), bootstrap.into()];
    let moved = |path: &Path| Value::text(&site.view.map_or(path.into(), |it| it.moved(path)).to_string_lossy());
    let package = |function: &Function| {
        function.file().map(Package::of).map_or(Value::None, |Package { root, parts }| {
            Value::tuple([moved(&root), Value::list(parts.iter().map(|it| Value::text(it)))])
        })
    };
    let place = |function: &Function| function.file().map_or_else(|| Value::text(&function.place), moved);
    let target = |(function, _): &(&Function, _)| {
        let parameter =
            |(name, is_program): &(String, bool)| Value::tuple([Value::text(name), Value::Bool(*is_program)]);
        let relation = function.relation.as_ref().map_or(Value::None, |own| {
            Value::tuple([Value::list(RELATIONS.map(Value::text)), Value::list(own.iter().map(parameter))])
        });
        let arrays = function.arrays.map_or(Value::None, Value::text);
        let libraries = Value::record(function.libraries.iter().map(|&(kind, library)| (kind, Value::text(library))));
        Value::tuple([place(function), package(function), Value::text(&function.name), relation, arrays, libraries])
    };
    let targets = functions.iter().map(target);
    let has_mark = |marks: &[char]| {
        functions.iter().any(|(function, _)| function.name.contains(marks) && !function.name.starts_with('='))
    };
    let (describes, observes) = (has_mark(&['?', '!']), has_mark(&['!']));
    let describing = DESCRIBING.iter().filter(|_| describes).chain(OBSERVING.iter().filter(|_| observes));
    let revision = |it: &Arc<Revision>| {
        let real = |path: &Path| Value::text(&path.to_string_lossy());
        Value::tuple([Value::text(REVISION), real(&it.checkout), moved(&it.tree), real(&it.tree)])
    };
    // Another revision's lines are not the caller's, and another interpreter may lack coverage.py.
    let is_callers = first.revision.is_none() && std::env::var_os(CALLERS_PYTHON).is_some_and(|it| it == interpreter);
    let measuring = std::env::var("MORPHCHECK_COVERAGE").ok().filter(|_| is_callers);
    let log = [log.descriptor()];
    let launch = Launch {
        environment: &ENVIRONMENT,
        is_forked: first.is_forked(),
        surroundings: site.surroundings(),
        private: if first.is_forked() { &[] } else { &log },
        ..Launch::new(words, folder)
    };
    let setup = [
        Value::text(&[WIRE, HOST].concat()),
        Value::list(targets),
        site.watch.map_or(Value::None, Watch::for_python),
        Value::Bool(first.interpreter.is_some()),
        Value::record([
            ("sources", Value::list(PYTHON_SOURCES.iter().chain(&first.builders).map(|it| Value::text(it)))),
            ("libraries", Value::list(ARRAY_KINDS.map(|(_, module)| Value::text(module)))),
            ("describing", Value::list(describing.map(|it| Value::text(it)))),
            ("revision", first.revision.as_ref().map_or(Value::None, revision)),
            ("path", Value::list(relative_python_path().map(|it| moved(&it)))),
            ("measuring", measuring.map_or(Value::None, |it| Value::tuple([MEASURING, &it].map(Value::text)))),
            ("copies", Value::text(if neighbours.is_empty() { "" } else { COPIES })),
            ("neighbours", Value::list(neighbours.iter().map(|it| Value::tuple([place(it), package(it)])))),
        ]),
        Value::text(LOADING),
    ];
    let choice = if first.interpreter.is_some() { "`interpreter`" } else { "--python" };
    let help = format!("the interpreter is {}; choose another with {choice}", interpreter.display());
    let (host, said) = Host::start(launch, &setup, limits).map_err(|halt| match halt {
        Halt::Broken(problem) => problem.at(functions[0].1).help(help).into(),
        other => other,
    })?;
    let field = |name| attribute(&said, name).unwrap_or_default();
    let texts = |list: &Value| list.parts().filter_map(Value::as_text).map(String::from).collect::<Vec<_>>();
    let Some((function, span)) = field("index").count().ok().and_then(|index| functions.get(index)) else {
        let signature = |(parameters, about): (_, &Value)| {
            let field = |name| attribute(about, name).unwrap_or_default();
            let text = |name| field(name).as_text().map(String::from);
            Signature {
                parameters: texts(parameters),
                file: text("file").map(|it| if site.watch.is_some() { it } else { site.with_real_paths(&it) }.into()),
                name: text("name").unwrap_or_default(),
                line: field("line").count().ok().map(|it| it as u64),
                annotation: text("annotation").unwrap_or_default(),
            }
        };
        return Ok((host, field("parameters").parts().zip(field("definitions").parts()).map(signature).collect()));
    };
    let place = Path::new(&function.place)
        .strip_prefix(folder)
        .map_or(function.place.clone(), |path| path.display().to_string());
    let problem = match (field("missing").as_text(), texts(&field("names"))) {
        (Some(name), names) if names.len() <= 30 => {
            Problem::unknown("function", name, names.iter().map(String::as_str))
        }
        (Some(name), names) => Problem {
            help: nearest(name, names.iter().map(String::as_str)).map(|near| format!("did you mean `{near}`?")),
            ..Problem::new(format!("{place} has no `{name}`"))
        },
        (None, _) => {
            Problem::new(format!("cannot load {place}: {}", field("error").as_text().unwrap_or_default().trim_end()))
        }
    };
    Err(problem.at(span).into())
}

/// `notes` is the stack that `faulthandler` wrote, innermost frame first.
pub fn annotate(mut fault: Fault, notes: &str, folder: &Path) -> Fault {
    let frames =
        notes.lines().filter(|line| line.starts_with("  File ")).take_while(|line| !line.contains("\"<morphcheck>\""));
    let frames: Vec<_> = frames.take(20).map(|line| line.replace(&format!("\"{}/", folder.display()), "\"")).collect();
    if let Some(innermost) = frames.first() {
        if fault.kind == FailureKind::Crash {
            fault.site += innermost;
        }
        fault.traceback = format!("Stack (most recent call first):\n{}\n", frames.join("\n"));
    }
    fault
}
