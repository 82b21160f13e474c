//! Subjects in any language that stay alive and speak JSON lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use morphcheck::awake;
use morphcheck_formula::driver::Surroundings;
use morphcheck_formula::{Answer, Call, Halt, Problem, Reply, Setting};
use morphcheck_value::json;
use serde_json::{Map, Value as Json, json};

use crate::Limits;
use crate::process::{Launch, MOST_REPLY_BYTES, Process};
use crate::reply::{find_object, find_reply};
use crate::sanitizer::{Needs, has_report};

const PROTOCOL: u64 = 1;

#[derive(Clone, Debug)]
pub struct Program {
    pub words: Vec<String>,
    /// The name that requests carry, if it isn't the subject's.
    pub function: Option<String>,
    needs: Arc<Needs>,
}

impl Program {
    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        let words = crate::command::words(setting.require("worker")?)?;
        Ok(Self {
            words,
            function: setting.optional("function", Setting::text)?.map(String::from),
            needs: Arc::default(),
        })
    }
}

pub struct Worker {
    process: Process,
    function: String,
    next_id: u64,
    /// How much of what was received is known to hold no end of line.
    searched: usize,
    is_broken: bool,
    /// Whether it starts the probes' count of steps again for each call.
    pub restarts_steps: bool,
    /// How to start another, if this one holds replies back and so may die with some unsent.
    restart: Option<Restart>,
}

struct Restart {
    program: Program,
    folder: PathBuf,
    entrance: Vec<OsString>,
    probe_memory: Option<PathBuf>,
}

impl Worker {
    pub fn start(
        program: &Program,
        name: &str,
        folder: &Path,
        surroundings: Surroundings,
        limits: &Limits,
    ) -> Result<Self, Halt> {
        let (before, launch) = (program.needs.state(), Launch { surroundings, ..Launch::new(&program.words, folder) });
        let process = Process::start(program.needs.launch(launch, limits))?;
        let function = program.function.as_deref().unwrap_or(name).into();
        let mut worker =
            Self { process, function, next_id: 1, searched: 0, is_broken: false, restarts_steps: false, restart: None };
        let greeting = json!({ "morphcheck": PROTOCOL });
        worker.process.send(format!("{greeting}\n").as_bytes());
        let failure = match worker
            .receive(|line| find_object(line, |it| it.contains_key("morphcheck")), limits.startup())?
        {
            Some(reply) if reply["morphcheck"] == PROTOCOL => {
                let is_buffered = reply.get("buffered") == Some(&Json::Bool(true));
                worker.restart = is_buffered.then(|| Restart {
                    program: program.clone(),
                    folder: folder.into(),
                    entrance: surroundings.entrance.into(),
                    probe_memory: surroundings.probe_memory.map(PathBuf::from),
                });
                worker.restarts_steps = reply.get("restarts-steps") == Some(&Json::Bool(true));
                return Ok(worker);
            }
            Some(reply) => {
                format!("speaks version {} of the protocol, and this morphcheck speaks {PROTOCOL}", reply["morphcheck"])
            }
            None => {
                worker.process.exit.map_or("stayed silent".into(), |exit| exit.describe())
                    + " before it answered the greeting"
            }
        };
        let printed = worker.process.take_prints();
        if program.needs.learn(&printed, before) {
            return Self::start(program, name, folder, surroundings, limits);
        }
        let problem = Problem::new(format!("the worker {failure}\n{printed}"));
        Err(problem.help(format!("a worker reads the line {greeting}, writes the same, and flushes its output")).into())
    }

    pub fn resident_bytes(&self) -> u64 {
        self.process.resident_bytes()
    }

    pub fn is_alive(&self) -> bool {
        !self.is_broken
    }

    /// What `find` makes of the next line that it wants; whatever else comes is the subject's printing.
    fn receive<T>(&mut self, find: impl Fn(&[u8]) -> Option<(usize, T)>, timeout: Duration) -> Result<Option<T>, Halt> {
        let began = awake::now();
        loop {
            while let Some(end) = self.process.received[self.searched..].iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = self.process.received.drain(..=self.searched + end).collect();
                self.searched = 0;
                let found = find(&line);
                self.process.print(&line[..found.as_ref().map_or(line.len(), |&(start, _)| start)]);
                if let Some((_, found)) = found {
                    return Ok(Some(found));
                }
            }
            self.searched = self.process.received.len();
            if self.process.exit.is_some() || awake::since(began) >= timeout || self.searched > MOST_REPLY_BYTES {
                let rest = std::mem::take(&mut self.process.received);
                self.process.print(&rest);
                self.is_broken = true;
                return Ok(None);
            }
            self.process.step()?;
        }
    }

    /// Replies to the calls up to the first that ends the worker.
    pub fn call(&mut self, calls: &[(usize, &Call)], limits: &Limits) -> Result<Vec<Reply>, Halt> {
        self.process.take_prints();
        let ids = self.next_id..self.next_id + calls.len() as u64;
        self.next_id = ids.end;
        let request = |(id, (_, call)): (u64, &(usize, &Call))| {
            let keywords: Map<_, _> =
                call.keywords.iter().map(|(name, value)| (name.to_string(), json::encode(value))).collect();
            format!("{}\n", json!({ "id": id, "function": self.function, "args": call.args, "kwargs": keywords }))
        };
        let requests: String = ids.clone().zip(calls).map(request).collect();
        self.process.send(requests.as_bytes());
        let mut replies = Vec::new();
        for id in ids {
            let line = self.receive(|line| find_reply(line, id), limits.timeout)?;
            if line.is_none()
                && self.process.exit.is_some()
                && let Some(traced) = self.trace_death(&calls[replies.len()..], limits)?
            {
                replies.extend(traced);
                break;
            }
            let printed = if calls.len() == 1 || line.is_none() { self.process.take_prints() } else { String::new() };
            let reply: Reply = match (line, self.process.exit) {
                (Some(answer), _) => answer.into(),
                (None, Some(exit)) => exit.fault(&printed, limits).into(),
                (None, None) if self.searched > MOST_REPLY_BYTES => {
                    Answer::Misused("wrote a line of more than the limit of 256 MiB".into()).into()
                }
                (None, None) => limits.timed_out().into(),
            };
            replies.push(Reply { printed, ..reply });
            if self.is_broken {
                return Ok(replies);
            }
        }
        // A report from a process that the worker started doesn't end it. One at a time, the calls show whose it is.
        if calls.len() > 1 && has_report(&self.process.take_prints()) {
            replies.clear();
            for call in calls.chunks(1) {
                replies.extend((!self.is_broken).then(|| self.call(call, limits)).transpose()?.into_iter().flatten());
            }
        }
        Ok(replies)
    }

    /// Replies up to the call that ends a new worker when they go one at a time. `None` leaves the first to blame.
    fn trace_death(&self, unanswered: &[(usize, &Call)], limits: &Limits) -> Result<Option<Vec<Reply>>, Halt> {
        let Some(Restart { program, folder, entrance, probe_memory }) =
            self.restart.as_ref().filter(|_| unanswered.len() > 1)
        else {
            return Ok(None);
        };
        let mut worker = Self::start(
            program,
            &self.function,
            folder,
            Surroundings { probe_memory: probe_memory.as_deref(), entrance },
            limits,
        )?;
        let mut replies = Vec::new();
        for call in unanswered.chunks(1) {
            replies.extend(worker.call(call, limits)?);
            if worker.is_broken {
                return Ok(Some(replies));
            }
        }
        Ok(None)
    }
}
