//! The time for which a run is suspended is no call's time. `slurm.rs` suspends a whole job.

use std::process::{Command, Stdio};

use crate::environment::plain_python;
use crate::mutate_harness::on_digits;
use crate::project::{Project, Run};

/// The first time, it stops morphcheck for longer than the timeout, and is still at work when that goes on.
const PAUSE: &str = "
    [ ! -e paused ] || exit 0
    touch paused
    until [ -s id ]; do sleep 0.01; done
    kill -${1:-STOP} $(cat id); sleep 1.2; kill -CONT $(cat id); sleep 0.05";

fn project(subject: &str) -> Project {
    let suite = format!("timeout = '1s'\nsubject.f = {subject}\ninputs.n.values = [7]\nrelations.same = 'f(n) == n'");
    Project::new().source("pause.sh", PAUSE).suite(&suite)
}

/// In a session of its own, as a batch job is.
fn run(project: &Project, args: &[&str]) -> Run {
    let (mut command, inner) = (Command::new("setsid"), project.reporting(args));
    command.arg(inner.get_program()).args(inner.get_args()).current_dir(project.path(""));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    project.write("id", child.id().to_string());
    project.finish(child)
}

fn in_python(body: &str) -> Project {
    project("'s.py:f'").file("s.py", format!("import os, time\ndef f(n):\n    {body}\n    return n\n"))
}

#[test]
fn a_python_call_outlasts_the_signal_that_a_scheduler_sends_first() {
    run(&in_python("os.system('sh pause.sh TSTP')"), &["check"]).holds(1);
}

#[test]
fn a_call_of_c_outlasts_it() {
    let source = "#include <stdlib.h>\nint f(int n) { return n + system(\"sh pause.sh\"); }";
    run(&project("'s.c:f'").file("s.c", source), &["check"]).holds(1);
}

#[test]
fn a_command_outlasts_it() {
    run(&project("{ command = ['sh', '-c', 'sh pause.sh; cat'] }"), &["check"]).holds(1);
}

#[test]
fn a_workers_call_outlasts_it() {
    let source = "
        import json, os, sys
        print(input(), flush=True)
        for request in map(json.loads, sys.stdin):
            os.system('sh pause.sh')
            print(json.dumps({'id': request['id'], 'result': request['args'][0]}), flush=True)";
    let project = project(&format!("{{ worker = [{:?}, '-S', 'w.py'] }}", plain_python()));
    run(&project.source("w.py", source), &["check"]).holds(1);
}

#[test]
fn a_hang_is_still_a_timeout() {
    run(&in_python("os.system('sh pause.sh'); time.sleep(600)"), &["check"]).exits(1).failure("timeout");
}

#[test]
fn a_mutant_is_not_killed_by_it() {
    let source = "
        import os
        def pauses():
            return False
        def f(n):
            if pauses():
                os.system('sh pause.sh')
            return n";
    let project = on_digits("timeout = '1s'\nsubject.f = 'f.py:f'", "same = 'f(n) == n'");
    let project = project.source("f.py", source).source("pause.sh", PAUSE);
    let args = ["mutate", "--no-triage", "--function", "pauses", "--operator", "CRP"];
    run(&project, &args).finds("untriaged", &["return True"]);
}
