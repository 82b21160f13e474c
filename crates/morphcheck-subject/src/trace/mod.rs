//! Tracing a subject's calls: which source is instrumented, and where in it each probe stands.
//!
//! A host keeps the instrumented code beside the plain, so a call that isn't traced runs what the user wrote.

use std::path::{Path, PathBuf};

use morphcheck_formula::{Halt, Trace};
use morphcheck_value::Value;

use crate::session::Connection;
use crate::subject::Form;
use crate::{Package, Session, Subjects, confine};

const SOURCES: [&str; 5] = [
    include_str!("dates.py"),
    include_str!("instrument.py"),
    include_str!("constants.py"),
    include_str!("operands.py"),
    include_str!("tracer.py"),
];
/// A host's own numbers for its probes and sites stay below this bit.
const PROGRAM_SHIFT: u32 = 52;
/// Of a Python probe, the bits above these count the file.
const FILE_SHIFT: u32 = 32;
/// `instrument.py`'s probe for an expression that reads the date.
const DATE: u64 = 1 << 51;

/// A line from 1, and a byte in it from 0.
pub type Place = (usize, usize);

/// A call that passes it has begun to run the source from `start` to `end`.
#[derive(Clone, Debug)]
pub struct Probe {
    pub number: u64,
    pub file: PathBuf,
    pub start: Place,
    pub end: Place,
    /// C's probes span whole lines, and this tells one line's blocks apart. Those that only an exception reaches have none.
    pub branch: Option<usize>,
}

/// Tells a program's probes and sites from those of the others.
pub(crate) fn own(trace: &mut Trace, program: usize) {
    let numbers = trace.hits.iter_mut().map(|it| &mut it.0).chain(trace.comparisons.iter_mut().map(|it| &mut it.site));
    numbers.for_each(|number| *number |= (program as u64) << PROGRAM_SHIFT);
}

pub fn reads_the_date(trace: &Trace) -> bool {
    trace.hits.iter().any(|it| it.0 % (1 << PROGRAM_SHIFT) == DATE)
}

fn real(path: &Path) -> PathBuf {
    let path = confine::real_path(path);
    path.canonicalize().unwrap_or(path)
}

fn paths(paths: &[PathBuf]) -> Value {
    Value::list(paths.iter().map(|it| Value::text(&it.to_string_lossy())))
}

impl Subjects {
    /// Those of a Python host that are always instrumented: where its functions are defined, and their `sources`.
    fn python_files(&self, program: usize) -> Vec<PathBuf> {
        let callees = (0..self.subjects.len()).filter(|&callee| self.program(callee) == program);
        let defining = callees.clone().filter_map(|callee| self.python_file(callee));
        let named = |callee: usize| {
            self.subjects[callee].1.sources.iter().chain(self.also_traced[callee].get().into_iter().flatten())
        };
        let named = callees.flat_map(named).map(PathBuf::as_path);
        let files = defining.chain(named).filter(|it| it.extension().is_some_and(|it| it == "py"));
        morphcheck::space::distinct(morphcheck::space::distinct(files).into_iter().map(real))
    }

    /// These files get probes whatever their size. It must be said before the callee's host first traces.
    pub fn trace_also(&self, callee: usize, files: Vec<PathBuf>) {
        _ = self.also_traced[callee].set(files);
    }

    /// What a host needs in order to trace. None if there is nothing to instrument.
    fn tracing(&self, program: usize) -> Result<Option<Value>, Halt> {
        let folder = self.folder_of(program);
        if let (Form::Native(own), Some(built)) = (&self.subjects[program].1.form, &self.built[program]) {
            return own.tracing(built, folder);
        }
        let files = self.python_files(program);
        let top = |file: &PathBuf| {
            let Package { root, parts } = Package::of(file);
            parts.first().map(|it| root.join(it)).or(Some(root).filter(|_| file.starts_with(real(folder))))
        };
        let folders = morphcheck::space::distinct(files.iter().filter_map(top).chain([real(folder)]));
        let setup = [Value::list(SOURCES.map(Value::text)), paths(&files), paths(&folders)];
        Ok((!files.is_empty()).then(|| Value::tuple(setup)))
    }
}

impl Session<'_> {
    /// Returns what the program's host has said of its probes, which is None if it has none.
    pub(crate) fn start_tracing(&mut self, program: usize) -> Result<Value, Halt> {
        let (subjects, limits) = (self.subjects(), self.limits);
        loop {
            let Connection::Host(host) = self.connection(program)? else { return Ok(Value::None) };
            if let Some(said) = &host.tracing {
                return Ok(said.clone());
            }
            match subjects.tracing(program)? {
                None => host.tracing = Some(Value::None),
                // A host that is its own worker ends with it, and is then started again.
                Some(_) if host.has_worker() => host.end_worker()?,
                Some(setup) => host.start_tracing(&setup, &limits)?,
            }
        }
    }

    /// Whether the calls of this callee have traces.
    pub fn can_trace(&mut self, callee: usize) -> Result<bool, Halt> {
        Ok(!self.start_tracing(self.subjects().program(callee))?.is_none())
    }

    /// Those in the files that are always instrumented for this callee. Of C, those in all its files.
    pub fn probes(&mut self, callee: usize) -> Result<Vec<Probe>, Halt> {
        let (subjects, program) = (self.subjects(), self.subjects().program(callee));
        let (said, mut probes) = (self.start_tracing(program)?, Vec::new());
        if let Some(built) = &subjects.built[program] {
            probes = built.probes(subjects.folder_of(program))?;
        }
        for ((index, file), spans) in (0_u64..).zip(subjects.python_files(program)).zip(said.parts()) {
            let numbers = Vec::from_iter(spans.parts().filter_map(|it| it.count().ok()));
            for (probe, &[line, column, last, end]) in (0..).zip(numbers.as_chunks().0) {
                let number = index << FILE_SHIFT | probe;
                probes.push(Probe {
                    number,
                    file: file.clone(),
                    start: (line, column),
                    end: (last, end),
                    branch: None,
                });
            }
        }
        probes.iter_mut().for_each(|it| it.number |= (program as u64) << PROGRAM_SHIFT);
        Ok(probes)
    }
}
