//! A suite's subjects, made ready, and one thread's workers for them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use morphcheck_formula::call::{Answer, Call, Caller, Halt, Reply};
use morphcheck_formula::problem::{Problem, Span};
use morphcheck_formula::value::{Layout, Value};
use tempfile::TempDir;

use crate::host::Host;
use crate::process::{Launch, Process, system_error};
use crate::subject::{Form, Subject};
use crate::worker::Worker;
use crate::{Limits, native, python};

const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Subjects {
    /// By callee, each with its name.
    subjects: Vec<(String, Subject)>,
    built: Vec<Option<native::Built>>,
    /// The callees that are Python functions, which share one host.
    in_python: Vec<usize>,
    python_parameters: OnceLock<Vec<Vec<String>>>,
    interpreter: PathBuf,
    folder: PathBuf,
    scratch: OnceLock<TempDir>,
    pub limits: Limits,
}

/// Runs a build step. If it fails, the problem holds what it printed.
pub(crate) fn build(launch: Launch, what: &str) -> Result<(), Halt> {
    let (succeeded, printed) = attempt(launch)?;
    if succeeded { Ok(()) } else { Err(Problem::new(format!("{what} failed\n{}", printed.trim_end())).into()) }
}

fn attempt(launch: Launch) -> Result<(bool, String), Halt> {
    let mut process = Process::run(launch, &[], BUILD_TIMEOUT)?;
    let stdout = std::mem::take(&mut process.received);
    process.print(&stdout);
    Ok((process.exit.is_some_and(|exit| exit.status.success()), process.take_prints()))
}

fn located(halt: Halt, span: &Span) -> Halt {
    match halt {
        Halt::Broken(problem) => problem.at(span).into(),
        other => other,
    }
}

fn is_installed(program: &str, folder: &Path) -> bool {
    let path = std::env::var_os("PATH").filter(|_| !program.contains('/')).unwrap_or_default();
    std::env::split_paths(&path).any(|place| folder.join(place).join(program).is_file())
}

impl Subjects {
    /// Builds what needs building. `folder` is absolute.
    pub fn prepare(
        subjects: Vec<(String, Subject)>,
        folder: &Path,
        interpreter: PathBuf,
        limits: Limits,
    ) -> Result<Self, Halt> {
        let in_python =
            (0..subjects.len()).filter(|&callee| matches!(subjects[callee].1.form, Form::Python(_))).collect();
        let (python_parameters, scratch) = Default::default();
        let mut ready = Self {
            subjects,
            built: Vec::new(),
            in_python,
            python_parameters,
            interpreter,
            folder: folder.into(),
            scratch,
            limits,
        };
        let built = (0..ready.subjects.len())
            .map(|callee| ready.build(callee).map_err(|halt| located(halt, &ready.subjects[callee].1.span)));
        ready.built = built.collect::<Result<_, _>>()?;
        Ok(ready)
    }

    fn build(&self, callee: usize) -> Result<Option<native::Built>, Halt> {
        let subject = &self.subjects[callee].1;
        let is_built = self.subjects[..callee].iter().any(|(_, earlier)| earlier.build == subject.build);
        if let Some(words) = subject.build.as_ref().filter(|_| !is_built) {
            build(Launch::new(words, &self.folder), "the `build` command")?;
        }
        match &subject.form {
            Form::Native(program) => program.build(&self.folder, &self.scratch()?.join(callee.to_string())).map(Some),
            Form::Command(command)
                if let Some(program) = command.program().filter(|program| !is_installed(program, &self.folder)) =>
            {
                let help = "a bare name is looked for on the PATH; a path is relative to the suite file";
                Err(Problem::new(format!("there is no program `{program}`")).help(help).into())
            }
            _ => Ok(None),
        }
    }

    fn scratch(&self) -> Result<&Path, Halt> {
        if self.scratch.get().is_none() {
            _ = self.scratch.set(tempfile::Builder::new().prefix("morphcheck-").tempdir().map_err(system_error)?);
        }
        Ok(self.scratch.get().expect("it was just set").path())
    }

    /// What the subject calls its argument at this position, if that is known.
    pub fn parameter(&self, callee: usize, position: usize) -> Option<&str> {
        match &self.built[callee] {
            Some(built) => built.parameter(position),
            None => {
                self.python_parameters.get()?.get(self.position_in_python(callee)?)?.get(position).map(String::as_str)
            }
        }
    }

    fn position_in_python(&self, callee: usize) -> Option<usize> {
        self.in_python.iter().position(|&other| other == callee)
    }

    /// The callee that stands for all those that one process serves.
    fn program(&self, callee: usize) -> usize {
        self.position_in_python(callee).map_or(callee, |_| self.in_python[0])
    }

    fn connect(&self, callee: usize) -> Result<Connection, Halt> {
        let (name, subject) = &self.subjects[callee];
        let connection = match (&subject.form, &self.built[callee]) {
            (_, Some(built)) => built.start(&self.folder, &self.limits).map(Connection::Host),
            (Form::Worker(program), _) => {
                Worker::start(program, name, &self.folder, &self.limits).map(Connection::Worker)
            }
            (Form::Python(_), _) => {
                let functions = self.subjects.iter().filter_map(|(_, subject)| match &subject.form {
                    Form::Python(function) => Some((function, &subject.span)),
                    _ => None,
                });
                let (host, parameters) =
                    python::start(&self.interpreter, &self.folder, &Vec::from_iter(functions), &self.limits)?;
                _ = self.python_parameters.set(parameters);
                Ok(Connection::Host(host))
            }
            _ => Ok(Connection::PerCall),
        };
        connection.map_err(|halt| located(halt, &subject.span))
    }

    pub fn session(&self) -> Session<'_> {
        Session {
            subjects: self,
            connections: self.subjects.iter().map(|_| None).collect(),
            limits: self.limits,
            slowest: Duration::ZERO,
        }
    }
}

enum Connection {
    Host(Host),
    Worker(Worker),
    PerCall,
}

impl Connection {
    fn is_alive(&self) -> bool {
        match self {
            Self::Host(host) => host.is_alive(),
            Self::Worker(worker) => worker.is_alive(),
            Self::PerCall => true,
        }
    }
}

/// Starts its workers when they are first needed, and again when they die.
pub struct Session<'a> {
    subjects: &'a Subjects,
    connections: Vec<Option<Connection>>,
    pub limits: Limits,
    /// The longest that a batch without a slow failure has taken, which no call of it can have exceeded.
    pub slowest: Duration,
}

impl Session<'_> {
    /// Starts every subject now, to learn whether it loads.
    pub fn load(&mut self) -> Result<(), Halt> {
        (0..self.connections.len()).try_for_each(|callee| self.connection(self.subjects.program(callee)).map(|_| ()))
    }

    /// Makes sure that the next calls go to workers that have made none.
    pub fn refresh(&mut self) -> Result<(), Halt> {
        for connection in &mut self.connections {
            match connection {
                Some(Connection::Host(host)) => host.end_worker()?,
                _ => *connection = None,
            }
        }
        Ok(())
    }

    fn connection(&mut self, program: usize) -> Result<&mut Connection, Halt> {
        let connection = match self.connections[program].take().filter(Connection::is_alive) {
            Some(alive) => alive,
            None => self.subjects.connect(program)?,
        };
        Ok(self.connections[program].insert(connection))
    }

    /// Replies to some of the first of `calls`, which all go to `program`.
    fn send(&mut self, program: usize, calls: &[(usize, &Call)]) -> Result<Vec<Reply>, Halt> {
        let (subjects, limits) = (self.subjects, self.limits);
        let connection = self.connection(program)?;
        let began = Instant::now();
        let replies = match (connection, &subjects.subjects[program].1.form, &subjects.built[program]) {
            (Connection::Host(host), _, Some(built)) => {
                host.call(calls, &limits, &|fault, notes| built.annotate(fault, notes, &subjects.folder))?
            }
            (Connection::Host(host), ..) => {
                host.call(calls, &limits, &|fault, notes| python::annotate(fault, notes, &subjects.folder))?
            }
            (Connection::Worker(worker), ..) => worker.call(calls, &limits)?,
            (_, Form::Command(command), _) => {
                vec![command.call(calls[0].1, &subjects.folder, subjects.scratch()?, &limits)?]
            }
            (Connection::PerCall, ..) => unreachable!("only a command is started for each call"),
        };
        if !replies.iter().any(is_slow) {
            self.slowest = self.slowest.max(began.elapsed());
        }
        Ok(replies)
    }
}

fn is_slow(reply: &Reply) -> bool {
    reply.fault().is_some_and(|fault| fault.kind.is_slow())
}

impl Caller for Session<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let subjects = self.subjects;
        let subject = |call: &Call| &subjects.subjects[call.callee].1;
        let outgoing: Vec<_> = calls
            .iter()
            .map(|call| if subject(call).takes_lists { Arc::new(with_lists(call)) } else { call.clone() })
            .collect();
        let mut replies: Vec<_> = calls.iter().map(|call| refuse_views(call, subject(call))).collect();
        while let Some(first) = replies.iter().position(Option::is_none) {
            let program = subjects.program(calls[first].callee);
            let places: Vec<_> = (first..calls.len())
                .filter(|&at| replies[at].is_none() && subjects.program(calls[at].callee) == program)
                .collect();
            let batch: Vec<_> = places
                .iter()
                .map(|&at| (subjects.position_in_python(calls[at].callee).unwrap_or(0), &*outgoing[at]))
                .collect();
            let answered = self.send(program, &batch)?;
            let was_slow = answered.iter().any(is_slow);
            for (at, reply) in places.into_iter().zip(answered) {
                replies[at] = Some(received(reply, &calls[at], subject(&calls[at]).takes_lists));
            }
            if was_slow {
                break;
            }
        }
        Ok(replies.into_iter().map_while(|reply| reply).collect())
    }
}

fn with_lists(call: &Call) -> Call {
    let keywords = call.keywords.iter().map(|(name, value)| (name.clone(), value.to_lists())).collect();
    Call { args: call.args.iter().map(Value::to_lists).collect(), keywords, ..*call }
}

fn refuse_views(call: &Call, subject: &Subject) -> Option<Reply> {
    let takes_views = matches!(subject.form, Form::Python(_)) && !subject.takes_lists;
    let has_view = || call.values().any(|value| value.has_array(&|array| array.layout != Layout::Plain));
    (!takes_views && has_view())
        .then(|| Answer::Inapplicable("takes no NumPy arrays, so it can't be given a view".into()).into())
}

/// Makes arrays of a list-taker's lists, and gives a result that is shaped like the first argument its header.
fn received(mut reply: Reply, call: &Call, takes_lists: bool) -> Reply {
    let Answer::Returned(result) = &mut reply.answer else { return reply };
    let first = call.args.first().and_then(Value::as_array);
    if takes_lists
        && first.is_some()
        && matches!(result, Value::List(_))
        && let Ok(array) = result.array()
    {
        *result = Value::Array(array);
    }
    if let (Value::Array(array), Some(first)) = (result, first)
        && first.header.is_some()
        && array.header.is_none()
        && array.shape() == first.shape()
    {
        Arc::make_mut(array).header = first.header.clone();
    }
    reply
}
