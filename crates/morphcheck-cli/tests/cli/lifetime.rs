//! No process outlives a run, however it ends.

use std::fs;
use std::process::Child;

use crate::project::{Project, signal, wait_until};

/// From case 50 on, it leaves a grandchild in a session of its own, writes down every process id, and does `then`.
fn leaving_a_daemon(then: &str) -> Project {
    let source = "
        import os, subprocess, time
        def f(n):
            if n == 50:
                script = 'sleep 600 >/dev/null & echo $!'
                daemon = subprocess.check_output(['sh', '-c', script], start_new_session=True, text=True)
                with open('ids.new', 'w') as file:
                    print(os.getpid(), os.getppid(), daemon, file=file)
                os.rename('ids.new', 'ids')
                THEN
            return n
    ";
    Project::new().source("subject.py", &source.replace("THEN", then)).suite(
        r#"
        timeout = "600s"
        subject.f = "subject.py:f"
        inputs.n = { int = [0, 99] }
        relations.same = "f(n) == n"
        "#,
    )
}

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn start_until_stuck(project: &Project) -> Child {
    let child = project.start_check(&["-j1"]);
    wait_until("the subject is stuck", || project.path("ids").exists());
    assert!(project.read("ids").split_whitespace().all(is_running));
    child
}

fn wait_until_all_are_gone(project: &Project) {
    wait_until("every process is gone", || !project.read("ids").split_whitespace().any(is_running));
}

#[test]
fn a_finished_run_leaves_no_process() {
    let project = leaving_a_daemon("pass");
    project.check(&[]).holds(100);
    assert!(!project.read("ids").split_whitespace().any(is_running));
}

#[test]
fn a_run_that_is_killed_outright_leaves_no_process() {
    let project = leaving_a_daemon("time.sleep(600)");
    let mut child = start_until_stuck(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until_all_are_gone(&project);
}

#[test]
fn a_killed_run_leaves_nothing_of_a_command() {
    let script = "setsid sleep 600 & echo $$ $! > ids.new; mv ids.new ids; wait";
    let project = leaving_a_daemon("pass").file("stuck.sh", script);
    project.edit("test.morph.toml", r#""subject.py:f""#, r#"{ command = ["sh", "stuck.sh"] }"#);
    let mut child = start_until_stuck(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until_all_are_gone(&project);
}

#[test]
fn ctrl_c_reports_the_cases_so_far_and_calls_nothing_held() {
    let project = leaving_a_daemon("time.sleep(600)");
    let child = start_until_stuck(&project);
    signal(child.id(), "INT");
    let run = project.finish(child).exits(130).says("interrupted");
    assert_eq!(run.relation("same")["verdict"], "inconclusive");
    assert!((1..=50).contains(&run.relation("same")["checked"].as_u64().unwrap()), "{run}");
    wait_until_all_are_gone(&project);
}

#[test]
fn ctrl_c_reports_and_saves_a_failure_that_was_already_found() {
    let project = leaving_a_daemon("time.sleep(600)");
    project.edit("subject.py", "return n", "return n or -1");
    let child = start_until_stuck(&project);
    signal(child.id(), "INT");
    let run = project.finish(child).exits(130);
    assert_eq!(run.failure("violation")["inputs"]["n"], 0);
    project.replay(run.failure("violation")).exits(1);
}
