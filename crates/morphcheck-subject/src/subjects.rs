//! A suite's subjects, built and ready to be started.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use morphcheck_formula::driver::{Simulator, Surroundings};
use morphcheck_formula::{Halt, Problem, Span};
use tempfile::TempDir;

use crate::builder::Builder;
use crate::loaded::{LoadLog, Loaded};
use crate::process::{Launch, system_error};
use crate::session::Connection;
use crate::site::Site;
use crate::stack::Places;
use crate::subject::{Form, Subject};
use crate::watch::Watch;
use crate::worker::Worker;
use crate::{Confinement, Limits, Session, enclosure, linux, native, python, sanitizer};

pub struct Subjects {
    /// By callee, each with its name.
    pub(crate) subjects: Vec<(String, Subject)>,
    pub(crate) built: Vec<Option<native::Built>>,
    pub(crate) python_hosts: Vec<PythonHost>,
    /// By callee: its host among those, and its position there.
    python_positions: Vec<Option<(usize, usize)>>,
    interpreter: PathBuf,
    pub(crate) folder: PathBuf,
    scratch: OnceLock<TempDir>,
    log: LoadLog,
    pub(crate) places: Places,
    /// By callee: its shared libraries are noted as it first starts, since it may end before they are wanted.
    libraries_noted: Vec<Once>,
    /// By callee: further files that get probes.
    pub(crate) also_traced: Vec<OnceLock<Vec<PathBuf>>>,
    pub limits: Limits,
    pub(crate) simulator: Option<Simulator>,
    /// If even plain sessions are confined.
    pub(crate) confinement: Option<Confinement>,
    calls: AtomicU64,
}

/// The Python functions that have one home.
pub(crate) struct PythonHost {
    pub callees: Vec<usize>,
    signatures: OnceLock<Vec<python::Signature>>,
}

/// The hosts, and where each callee is among them.
fn python_hosts(subjects: &[(String, Subject)], folder: &Path) -> (Vec<PythonHost>, Vec<Option<(usize, usize)>>) {
    let (mut homes, mut hosts, mut python_positions) = (Vec::new(), Vec::new(), vec![None; subjects.len()]);
    for (callee, (_, subject)) in subjects.iter().enumerate() {
        let Some(home) = subject.python().map(|it| it.home(subject.folder(folder))) else { continue };
        let host = homes.iter().position(|other| *other == home).unwrap_or(homes.len());
        if host == homes.len() {
            homes.push(home);
            hosts.push(PythonHost { callees: Vec::new(), signatures: OnceLock::new() });
        }
        python_positions[callee] = Some((host, hosts[host].callees.len()));
        hosts[host].callees.push(callee);
    }
    (hosts, python_positions)
}

fn located(halt: Halt, span: &Span) -> Halt {
    match halt {
        Halt::Broken(problem) => problem.at(span).into(),
        other => other,
    }
}

fn find_program(program: &str, folder: &Path) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").filter(|_| !program.contains('/')).unwrap_or_default();
    std::env::split_paths(&path).map(|place| folder.join(place).join(program)).find(|it| it.is_file())
}

/// For what the user's own build has made.
fn verify_sanitizers(subject: &Subject, folder: &Path) -> Result<(), Problem> {
    let file = match &subject.form {
        Form::Native(program) => program.library().map(PathBuf::from),
        Form::Worker(program) => program.words.first().and_then(|it| find_program(it, folder)),
        form => form.program().and_then(|it| find_program(it, folder)),
    };
    let is_own = |name: &str| {
        let is_near = ["", "src"].iter().any(|it| folder.join(it).join(name).is_file());
        native::kind_of(name.as_ref()).is_some() && (is_near || subject.sources.iter().any(|it| it.ends_with(name)))
    };
    file.map_or(Ok(()), |it| sanitizer::verify(&it, &subject.sanitize, is_own))
}

impl Subjects {
    /// Builds what needs building. `folder` is absolute.
    pub fn prepare(
        subjects: Vec<(String, Subject)>,
        folder: &Path,
        interpreter: PathBuf,
        limits: Limits,
        simulator: Option<Simulator>,
        builder: &mut Builder,
    ) -> Result<Self, Halt> {
        let (python_hosts, python_positions) = python_hosts(&subjects, folder);
        let mut ready = Self {
            confinement: enclosure::confinement(&subjects, folder)?,
            libraries_noted: subjects.iter().map(|_| Once::new()).collect(),
            also_traced: subjects.iter().map(|_| OnceLock::new()).collect(),
            subjects,
            built: Vec::new(),
            python_hosts,
            python_positions,
            interpreter,
            folder: folder.into(),
            scratch: OnceLock::new(),
            log: LoadLog::create().map_err(system_error)?,
            places: Places::default(),
            limits,
            simulator,
            calls: AtomicU64::default(),
        };
        let built = (0..ready.subjects.len())
            .map(|callee| ready.build(callee, builder).map_err(|halt| located(halt, &ready.subjects[callee].1.span)));
        ready.built = built.collect::<Result<_, _>>()?;
        Ok(ready)
    }

    /// How many calls its sessions have made.
    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed)
    }

    pub(crate) fn count_calls(&self, count: usize) {
        self.calls.fetch_add(count as u64, Relaxed);
    }

    fn build(&self, callee: usize, builder: &mut Builder) -> Result<Option<native::Built>, Halt> {
        let (subject, folder) = (&self.subjects[callee].1, self.folder_of(callee));
        let is_built = (0..callee).any(|it| self.subjects[it].1.build == subject.build && self.folder_of(it) == folder);
        if let Some(words) = subject.build.as_ref().filter(|_| !is_built) {
            let view = builder.view.clone().filter(|_| subject.earlier.is_none());
            let surroundings =
                Surroundings { probe_memory: None, entrance: view.as_ref().map_or(&[], |it| it.entrance()) };
            let overrides = sanitizer::build_variables(&subject.sanitize);
            builder.run(Launch { surroundings, overrides, ..Launch::new(words, folder) }, "the `build` command")?;
        }
        // Not for mutants: one may have lost the only code that a sanitizer checks.
        if builder.view.is_none() && !subject.sanitize.is_empty() {
            verify_sanitizers(subject, folder)?;
        }
        match &subject.form {
            Form::Native(program) => {
                let known = builder.like.and_then(|earlier| earlier.built[callee].as_ref());
                program.build(folder, &self.scratch()?.join(callee.to_string()), builder, known).map(Some)
            }
            form if let Some(program) = form.program().filter(|program| find_program(program, folder).is_none()) => {
                let help = "a bare name is looked for on the PATH; a path is relative to the suite file";
                Err(Problem::new(format!("there is no program `{program}`")).help(help).into())
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn folder_of(&self, callee: usize) -> &Path {
        self.subjects[callee].1.folder(&self.folder)
    }

    pub(crate) fn scratch(&self) -> Result<&Path, Halt> {
        if self.scratch.get().is_none() {
            _ = self.scratch.set(tempfile::Builder::new().prefix("morphcheck-").tempdir().map_err(system_error)?);
        }
        Ok(self.scratch.get().expect("it was just set").path())
    }

    /// The shared objects that C and C++ sources were compiled to.
    pub fn compiled(&self) -> impl Iterator<Item = &Path> {
        self.built.iter().flatten().filter_map(native::Built::object)
    }

    /// What all sessions have loaded so far. Shared libraries are seen at the start, and whenever this is asked.
    pub fn loaded(&self) -> Loaded {
        let programs =
            self.subjects.iter().filter_map(|(_, it)| find_program(it.form.program()?, it.folder(&self.folder)));
        self.log.add_code(programs.chain(linux::code_below()));
        self.log.so_far()
    }

    fn python_signature(&self, callee: usize) -> Option<&python::Signature> {
        let (host, position) = self.python_positions[callee]?;
        self.python_hosts[host].signatures.get()?.get(position)
    }

    /// What the subject calls its argument at this position, if that is known.
    pub fn parameter(&self, callee: usize, position: usize) -> Option<&str> {
        match &self.built[callee] {
            Some(built) => built.parameter(position),
            None => self.python_signature(callee)?.parameters.get(position).map(String::as_str),
        }
    }

    /// What a formula gives a C or C++ function.
    pub fn native_parameters(&self, callee: usize) -> Option<Vec<native::Given>> {
        self.built[callee].as_ref().map(native::Built::given)
    }

    /// What was assumed of C and C++ functions, and could be wrong.
    pub fn assumptions(&self) -> Vec<String> {
        let all = self.subjects.iter().zip(&self.built).filter_map(|((name, _), built)| Some((name, built.as_ref()?)));
        all.flat_map(|(name, built)| built.assumptions().into_iter().map(move |it| format!("{name} {it}"))).collect()
    }

    /// The file that defines a Python function, once a session has loaded it.
    pub fn python_file(&self, callee: usize) -> Option<&Path> {
        self.python_signature(callee)?.file.as_deref()
    }

    /// A function's name in its source, its file and its line, as far as they are known; or a program's command line.
    pub fn definition(&self, callee: usize) -> (String, Option<&Path>, Option<u64>) {
        let subject = &self.subjects[callee].1;
        let is_given = subject.python_place().is_some_and(|it| it.0 == crate::caller::MODULE);
        match self.python_signature(callee).map(|it| (it, it.name.rsplit_once("<locals>."))) {
            Some((signature, None)) => (signature.name.clone(), signature.file.as_deref(), signature.line),
            Some((signature, Some((_, name)))) if is_given => (name.into(), signature.file.as_deref(), signature.line),
            // A decorator's inner function is not the one that the suite names.
            _ => {
                let (name, file) = subject.declared_as();
                (name, file, None)
            }
        }
    }

    /// The annotation of a Python function's first parameter, likewise; or the one that a C++ container would have.
    pub fn annotation(&self, callee: usize) -> &str {
        let native = self.built[callee].as_ref().map_or("", native::Built::annotation);
        self.python_signature(callee).map_or(native, |signature| &signature.annotation)
    }

    pub(crate) fn position_in_python(&self, callee: usize) -> Option<usize> {
        self.python_positions[callee].map(|(_, position)| position)
    }

    /// The callee that stands for all those that one process serves.
    pub(crate) fn program(&self, callee: usize) -> usize {
        self.python_positions[callee].map_or(callee, |(host, _)| self.python_hosts[host].callees[0])
    }

    pub(crate) fn connect(&self, callee: usize, site: Site) -> Result<Connection, Halt> {
        let Self { interpreter, log, limits, .. } = self;
        let ((name, subject), folder) = (&self.subjects[callee], self.folder_of(callee));
        let surroundings = site.surroundings();
        let connection = match (&subject.form, &self.built[callee]) {
            (_, Some(built)) => built.start(folder, surroundings, limits).map(Connection::Host),
            (Form::Worker(program), _) => {
                Worker::start(program, name, folder, surroundings, limits).map(Connection::Worker)
            }
            _ if let Some((host, _)) = self.python_positions[callee] => {
                let own = &self.python_hosts[host];
                let subjects = own.callees.iter().map(|&callee| &self.subjects[callee].1);
                let functions = Vec::from_iter(subjects.filter_map(|it| Some((it.python()?, &it.span))));
                let others = self.subjects.iter().enumerate().filter(|(callee, _)| !own.callees.contains(callee));
                // Another revision's modules have the names of this one's.
                let others = others.filter(|(_, (_, other))| other.revision() == subject.revision());
                let mut neighbours = Vec::from_iter(others.filter_map(|(_, (_, subject))| subject.python()));
                neighbours.dedup_by(|a, b| a.place == b.place);
                let (host, signatures) =
                    python::start(interpreter, folder, &functions, &neighbours, site, log, limits)?;
                _ = own.signatures.set(signatures);
                Ok(Connection::Host(host))
            }
            _ => Ok(Connection::PerCall),
        };
        match &connection {
            Err(Halt::Broken(problem)) => crate::check_room(&self.folder, &problem.message)?,
            Err(_) | Ok(Connection::PerCall) => {}
            Ok(_) => self.libraries_noted[callee].call_once(|| self.log.add_code(linux::code_below())),
        }
        connection.map_err(|halt| located(halt, &subject.span))
    }

    pub fn session(&self) -> Session<'_> {
        Session::new(self, None)
    }

    /// A session for `mutate`, with room for so many probes.
    pub fn watched_session(
        &self,
        probes: usize,
        sources: Vec<(PathBuf, Vec<u8>)>,
        confinement: Confinement,
    ) -> Result<Session<'_>, Halt> {
        Ok(Session::new(self, Some(Watch::new(probes, sources, confinement).map_err(system_error)?)))
    }
}
