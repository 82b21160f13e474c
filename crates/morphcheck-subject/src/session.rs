//! One thread's workers for a suite's subjects.

use std::sync::Arc;
use std::time::{Duration, Instant};

use morphcheck_formula::{Answer, Call, Caller, Halt, Reply};
use morphcheck_value::{Layout, Object, Value};

use crate::enclosure::Enclosure;
use crate::host::Host;
use crate::leak::{Trial, Use};
use crate::site::Site;
use crate::subject::{Form, Subject};
use crate::subjects::PythonHost;
use crate::watch::{Patch, Watch};
use crate::worker::Worker;
use crate::{Limits, Subjects, View, check_room, interrupt, python, sanitizer, system_error, trace};

pub(crate) enum Connection {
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
    pub watch: Option<Watch>,
    /// Without a watch, where confined subjects run. It is made when a program needs it.
    enclosure: Option<Enclosure>,
    /// What leaks have cost since the workers were fresh.
    leaked: u64,
    /// By callee, as `Trial` keeps them.
    leak_rates: Vec<Vec<f64>>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(subjects: &'a Subjects, watch: Option<Watch>) -> Self {
        let connections = subjects.subjects.iter().map(|_| None).collect();
        let leak_rates = vec![Vec::new(); subjects.subjects.len()];
        Self {
            subjects,
            connections,
            limits: subjects.limits,
            slowest: Duration::ZERO,
            watch,
            enclosure: None,
            leaked: 0,
            leak_rates,
        }
    }

    pub fn subjects(&self) -> &'a Subjects {
        self.subjects
    }

    /// Starts every subject now, to learn whether it loads.
    pub fn load(&mut self) -> Result<(), Halt> {
        let is_first = self.watch.as_ref().is_some_and(|watch| watch.view.is_none());
        for callee in 0..self.connections.len() {
            self.connection(self.subjects.program(callee))?;
        }
        if let Some(watch) = self.watch.as_mut().filter(|_| is_first) {
            watch.written_on_load = watch.written();
            watch.view.iter_mut().for_each(View::settle);
        }
        Ok(())
    }

    /// Makes sure that the next calls go to workers that have made none. Confined ones find no file that a call wrote.
    pub fn refresh(&mut self) -> Result<(), Halt> {
        self.leaked = 0;
        for connection in &mut self.connections {
            match connection {
                Some(Connection::Host(host)) => host.end_worker()?,
                _ => *connection = None,
            }
        }
        if let Some(watch) = self.watch.as_mut().filter(|watch| !watch.written().is_empty()) {
            self.connections.fill_with(|| None);
            watch.view = None;
        }
        self.discard_writes();
        Ok(())
    }

    /// Leaves an enclosure in which calls have written. The programs in it go too, so they must load again.
    fn discard_writes(&mut self) {
        if self.enclosure.as_ref().is_some_and(Enclosure::is_written) {
            self.connections.fill_with(|| None);
            self.enclosure = None;
        }
    }

    pub(crate) fn site(&self) -> Site<'_> {
        Site::of(self.watch.as_ref(), self.enclosure.as_ref())
    }

    fn python_host(&mut self, own: &PythonHost) -> Result<&mut Host, Halt> {
        match self.connection(own.callees[0])? {
            Connection::Host(host) => Ok(host),
            _ => unreachable!("Python functions have a host"),
        }
    }

    /// Puts the watch's patch into each Python worker that has not begun. Returns why it doesn't compile, if it does
    /// in none: an older Python may not read a file that only another host imports.
    pub fn apply_patch(&mut self) -> Result<Option<String>, Halt> {
        let Some(patch) = self.watch.as_ref().and_then(|watch| watch.patch.as_ref()) else { return Ok(None) };
        let has_begun = |own: &&PythonHost| match &self.connections[own.callees[0]] {
            Some(Connection::Host(host)) => host.has_worker(),
            _ => false,
        };
        let waiting = Vec::from_iter(self.subjects.python_hosts.iter().filter(|own| !has_begun(own)));
        if waiting.is_empty() {
            return Ok(None);
        }
        let (patch, limits, mut causes) = (patch.clone(), self.limits, Vec::new());
        for own in waiting {
            self.watch.iter().for_each(Watch::begin_batch);
            causes.push(patch.apply(self.python_host(own)?, own.callees.len(), &limits)?);
        }
        Ok(causes.into_iter().reduce(Option::and).flatten())
    }

    /// Whether a patch compiles to what `original` does, or why it compiles in no host.
    pub fn compare_patch(&mut self, patch: &Patch, original: &[u8]) -> Result<Result<bool, String>, Halt> {
        let (limits, mut answer) = (self.limits, Ok(false));
        for own in &self.subjects.python_hosts {
            answer = patch.compare(original, self.python_host(own)?, own.callees.len(), &limits)?;
            if answer.is_ok() {
                break;
            }
        }
        Ok(answer)
    }

    pub(crate) fn connection(&mut self, program: usize) -> Result<&mut Connection, Halt> {
        self.watch.iter_mut().try_for_each(Watch::open_view).map_err(system_error)?;
        let connection = match self.connections[program].take() {
            Some(alive) if alive.is_alive() => alive,
            Some(dead) => {
                drop(dead);
                // Its calls may have deleted what it needs to start.
                self.discard_writes();
                self.connect(program)?
            }
            None => self.connect(program)?,
        };
        Ok(self.connections[program].insert(connection))
    }

    fn connect(&mut self, program: usize) -> Result<Connection, Halt> {
        if let (Some(confinement), None, None) = (&self.subjects.confinement, &self.watch, &self.enclosure) {
            self.enclosure = Some(Enclosure::open(confinement).map_err(system_error)?);
        }
        let was_written = self.enclosure.as_ref().is_some_and(Enclosure::is_written);
        let connection = self.subjects.connect(program, self.site())?;
        // What loading writes is there for every worker, so it is no reason for another import.
        if let Some(enclosure) = self.enclosure.as_mut().filter(|_| !was_written) {
            enclosure.view.settle();
        }
        Ok(connection)
    }

    /// Makes a call for as long as memory grows with it.
    fn repeat(&mut self, program: usize, (position, call): (usize, &Call)) -> Result<Reply, Halt> {
        // A worker's memory is seen only from outside, in whole pages.
        let is_native = self.subjects.built[program].is_some();
        let calls = match self.connection(program)? {
            // The C library keeps seven freed blocks of each size and counts them as in use, so a leak takes those unseen.
            Connection::Host(_) if is_native => 8,
            Connection::Host(_) => 1,
            Connection::Worker(_) => 256,
            Connection::PerCall => {
                return Ok(Answer::Inapplicable("ends after each call, so it can't leak".into()).into());
            }
        };
        let (plain, mut last) = (Call { repeated: false, ..call.clone() }, None);
        let mut known = self.leak_rates[call.callee].clone();
        let make = |mut left: u64| {
            while left > 0 {
                let batch = (0..left.min(calls)).map(|at| (position, if at + 1 == left { call } else { &plain }));
                let mut replies = self.send(program, &Vec::from_iter(batch))?;
                left -= replies.len() as u64;
                self.subjects.count_calls(replies.len());
                let failed = replies.iter().position(|it| it.result().is_none());
                last = failed.map(|at| replies.remove(at)).or(replies.pop());
                if last.as_ref().and_then(Reply::result).is_none() {
                    return Ok(None);
                }
            }
            let told = last.as_ref().and_then(|it| it.args_after.as_ref()?.first()?.as_int()).map(|bytes| bytes as u64);
            Ok(match &self.connections[program] {
                Some(Connection::Worker(worker)) => Some(Use { allocated: worker.resident_bytes(), mapped: 0 }),
                Some(Connection::Host(host)) => {
                    told.map(|allocated| Use { allocated, mapped: host.mapped_bytes().unwrap_or(0) })
                }
                _ => None,
            })
        };
        let found = Trial { calls, known: &mut known }.run_both(make)?;
        let Some((fault, bytes)) = found else {
            return Ok(Reply { args_after: None, ..last.expect("at least one call was made") });
        };
        self.leak_rates[call.callee] = known;
        self.leaked += bytes;
        if Trial::is_too_much(self.leaked) {
            self.refresh()?;
        }
        Ok(fault.into())
    }

    /// Replies to some of the first of `calls`, which all go to `program`.
    pub(crate) fn send(&mut self, program: usize, calls: &[(usize, &Call)]) -> Result<Vec<Reply>, Halt> {
        let (subjects, limits) = (self.subjects, self.limits);
        if subjects.position_in_python(program).is_some() {
            self.apply_patch()?;
        }
        if calls[0].1.traced {
            self.start_tracing(program)?;
        }
        self.connection(program)?;
        let (connection, watch) = (self.connections[program].as_mut().expect("it was just made"), self.watch.as_ref());
        watch.into_iter().for_each(Watch::begin_batch);
        let (site, began) = (Site::of(watch, self.enclosure.as_ref()), Instant::now());
        let folder = subjects.folder_of(program);
        let mut replies = match (connection, &subjects.subjects[program].1.form, &subjects.built[program]) {
            (Connection::Host(host), _, Some(built)) => {
                host.call(calls, &limits, &|fault, notes| built.annotate(fault, notes, &subjects.places))?
            }
            (Connection::Host(host), ..) => host.call(calls, &limits, &|fault, notes| {
                python::annotate(fault, &site.with_real_paths(notes), folder).into()
            })?,
            // Only a built-in host and the Rust library start the count of steps again for each call.
            (Connection::Worker(worker), ..) if watch.is_some() && !worker.restarts_steps => {
                worker.call(&calls[..1], &limits)?
            }
            (Connection::Worker(worker), ..) => worker.call(calls, &limits)?,
            (_, Form::Command(command), _) => {
                let scratch = site.shared.map_or_else(|| subjects.scratch(), Ok)?;
                vec![command.call(calls[0].1, folder, scratch, site.surroundings(), &limits)?]
            }
            (Connection::PerCall, ..) => unreachable!("only a command is started for each call"),
        };
        // Nobody asks at which line a mutant went wrong.
        let places = Some(&subjects.places).filter(|_| watch.is_none());
        for reply in replies.iter_mut().filter(|it| !it.printed.is_empty()) {
            let is_about_alignment = subjects.built[program].is_some() && matches!(reply.answer, Answer::Misused(_));
            if !is_about_alignment {
                sanitizer::examine(reply, places, &limits);
            }
        }
        replies.iter_mut().filter_map(|it| it.trace.as_mut()).for_each(|it| trace::own(Arc::make_mut(it), program));
        watch.into_iter().for_each(|watch| watch.end_batch(&mut replies));
        self.enclosure.iter().for_each(|enclosure| enclosure.restore_paths(&mut replies));
        replies.iter().filter_map(Reply::fault).try_for_each(interrupt::check_behind)?;
        let errors = Vec::from_iter(replies.iter().filter_map(error_text));
        if !errors.is_empty() {
            check_room(&subjects.folder, &errors.concat())?;
        }
        if !replies.iter().any(is_slow) {
            self.slowest = self.slowest.max(began.elapsed());
        }
        Ok(replies)
    }
}

fn error_text(reply: &Reply) -> Option<&str> {
    match &reply.answer {
        Answer::Failed(fault) => Some(&fault.message),
        Answer::Misused(reason) => Some(reason),
        _ => None,
    }
}

pub(crate) fn is_slow(reply: &Reply) -> bool {
    reply.fault().is_some_and(|fault| fault.kind.is_slow())
}

impl Caller for Session<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        if let Some(search) = calls.first().and_then(|call| call.search.as_ref()) {
            return Ok(vec![self.search(search)?]);
        }
        let subjects = self.subjects;
        let subject = |call: &Call| &subjects.subjects[call.callee].1;
        let calls = Vec::from_iter(calls.iter().map(|call| routed(call, subjects)));
        let outgoing = Vec::from_iter(calls.iter().map(|call| outgoing(call, subject(call))));
        let mut replies = Vec::from_iter(calls.iter().map(|call| refusal(call, subject(call)).map(Reply::from)));
        while let Some(first) = replies.iter().position(Option::is_none) {
            let program = subjects.program(calls[first].callee);
            let places: Vec<_> = (first..calls.len())
                .filter(|&at| replies[at].is_none() && subjects.program(calls[at].callee) == program)
                .take_while(|&at| calls[at].driver.is_some() == calls[first].driver.is_some())
                .take_while(|&at| calls[at].traced == calls[first].traced)
                .take_while(|&at| at == first || !(calls[at].repeated || calls[first].repeated))
                .collect();
            let position = |at: usize| subjects.position_in_python(calls[at].callee).unwrap_or(0);
            let batch = Vec::from_iter(places.iter().map(|&at| (position(at), &*outgoing[at])));
            let answered = match &*calls[first] {
                Call { driver: Some(_), .. } => self.drive(program, &batch)?,
                Call { repeated: true, .. } => vec![self.repeat(program, batch[0])?],
                _ => self.send(program, &batch)?,
            };
            subjects.count_calls(
                batch[..answered.len()].iter().filter(|it| it.1.operation.is_none() && !it.1.repeated).count(),
            );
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

/// An operation on objects goes to a Python host, whatever subject the formula has named.
fn routed(call: &Arc<Call>, subjects: &Subjects) -> Arc<Call> {
    match subjects.python_hosts.first() {
        Some(host) if call.operation.is_some() && subjects.position_in_python(call.callee).is_none() => {
            Arc::new(Call { callee: host.callees[0], ..Call::clone(call) })
        }
        _ => call.clone(),
    }
}

fn outgoing(call: &Arc<Call>, subject: &Subject) -> Arc<Call> {
    let is_foreign = subject.python().is_none() && call.values().any(|value| value.has_object(&|_| true));
    match (is_foreign, subject.takes_lists && call.operation.is_none()) {
        (false, false) => call.clone(),
        (false, true) => Arc::new(call.with_each_value(Value::to_lists)),
        (true, false) => Arc::new(call.with_each_value(Value::bare)),
        (true, true) => Arc::new(call.with_each_value(|value| value.bare().to_lists())),
    }
}

/// Why this subject can't be sent this call, if it can't.
fn refusal(call: &Call, subject: &Subject) -> Option<Answer> {
    let is_python = subject.python().is_some();
    // Only Python can be given an object that is more than its plain value.
    let name = std::cell::OnceCell::new();
    let is_more = |object: &Object| !object.is_plain() && name.set(object.name().to_owned()).is_ok();
    if !is_python && (call.operation.is_some() || call.values().any(|it| it.has_object(&is_more))) {
        let name = name.into_inner().unwrap_or_default();
        return Some(Answer::Misused(format!(
            "is not Python, so it can't be given a {name}; convert it with a helper"
        )));
    }
    let takes_views = is_python && !subject.takes_lists;
    if !takes_views && call.values().any(|value| value.has_array(&|array| array.layout != Layout::Plain)) {
        return Some(Answer::Inapplicable("takes no NumPy arrays, so it can't be given a view".into()));
    }
    let reason = match (&subject.form, call.driver) {
        (_, Some(driver)) if call.repeated => format!("can't be watched for leaks through `{}`", driver.name()),
        (Form::Native(program), Some(driver)) if program.driver != call.driver => {
            format!("needs args = \"{}\" for `{}`", driver.native.name, driver.name())
        }
        (Form::Outside(program), driver) if driver != Some(program.driver) => {
            format!("can only be used as in {}", program.driver.signature)
        }
        (Form::Native(program), None) => format!("can only be used as in {}", program.driver?.signature),
        _ => return None,
    };
    Some(Answer::Misused(reason))
}

/// Makes arrays of a list-taker's lists, and gives a result the geometry and layout of the first argument.
fn received(mut reply: Reply, call: &Call, takes_lists: bool) -> Reply {
    for (after, before) in reply.args_after.iter_mut().flatten().zip(call.values()) {
        if let (Value::Array(after), Value::Array(before)) = (after, before) {
            Arc::make_mut(after).share_with(before);
        }
    }
    let (Answer::Returned(result), None) = (&mut reply.answer, call.operation) else { return reply };
    let first = call.args.first().and_then(Value::as_array);
    if takes_lists
        && first.is_some()
        && matches!(result.plain(), Value::List(_))
        && let Ok(array) = result.array()
    {
        *result = Value::Array(array);
    }
    if let Some(model) = call.values().filter_map(Value::as_array).find(|it| it.stated_layout().is_some()).or(first) {
        result.inherit(model);
    }
    reply
}
