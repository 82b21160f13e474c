//! `--on slurm`, against a real Slurm in namespaces of its own.

use std::process::{Command, Stdio};

use crate::campaigns::{CHECKED, MUTATED, assert_same, project, run};
use crate::environment::{or_skip, plain_python, repository};
use crate::project::{Project, Run};

const NAMESPACES: [&str; 7] = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"];

/// Runs a script in the project, in which `on_slurm` is our command with these arguments.
fn on_cluster(project: &Project, args: &str, script: &str) -> Option<Run> {
    let works =
        Command::new("unshare").args(NAMESPACES).args(["slurmd", "-V"]).output().is_ok_and(|it| it.status.success());
    or_skip(works.then_some(()), "Slurm, and the right to make namespaces")?;
    let home = tempfile::tempdir().unwrap();
    let script = format!(
        r#"set -m; on_slurm() {{ exec "$0" {args} --python "$PYTHON" --json report.json --on slurm "$@"; }}; {script}"#
    );
    let mut command = Command::new("unshare");
    command
        .args(NAMESPACES)
        .arg("bash")
        .arg(repository().join("crates/morphcheck-cli/tests/cli/cluster.sh"))
        .arg(home.path());
    command
        .args(["timeout", "200", "bash", "-c", &script, env!("CARGO_BIN_EXE_morphcheck")])
        .env("PYTHON", plain_python());
    Some(
        project.finish(
            command.current_dir(project.path("")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        ),
    )
}

/// Until a task has come to the call that waits.
const HELD: &str = "until grep -qx 300 calls 2>/dev/null; do sleep 0.1; done";

#[test]
fn sixteen_shards_of_check_merge_to_the_local_run_though_tasks_are_killed() {
    let suite = format!("    timeout = '60s'{CHECKED}");
    let script = format!(
        r#"on_slurm --sbatch=--time=5 --sbatch --comment=mine & {HELD}
        squeue --noheader --format=%k | sort -u > comment
        scancel --signal=KILL --full $(squeue --noheader --states=RUNNING --format=%i); rm hold; wait $!"#
    );
    let sharded = project(&suite).file("hold", "");
    let Some(ran) = on_cluster(&sharded, "check", &script) else { return };
    assert!(ran.stderr.contains("was lost, and goes on"), "{ran}");
    assert_eq!(sharded.read("comment"), "mine\n");
    assert_same(&ran, &project(&suite).check(&[]));
}

#[test]
fn sixteen_shards_of_mutate_merge_to_the_local_run() {
    let project = project(MUTATED);
    let Some(ran) = on_cluster(&project, "mutate --function norm", "on_slurm") else { return };
    assert_same(&ran, &run(&project, &["mutate", "--function", "norm"]));
    assert!(project.list(".morphcheck").iter().all(|it| !it.starts_with("slurm")));
}

#[test]
fn ctrl_c_cancels_the_jobs() {
    let script = format!(
        r#"SQUEUE_STATES=PD SCANCEL_STATE=PENDING SBATCH_WAIT=1 on_slurm --shards 2 & {HELD}; kill -INT $!; wait $!; code=$?
        until [ -z "$(squeue --noheader)" ]; do sleep 0.2; done; squeue --noheader --states=all --format=%T > states; exit $code"#
    );
    let project = project(&format!("    timeout = '600s'{CHECKED}")).file("hold", "");
    let Some(ran) = on_cluster(&project, "check", &script) else { return };
    assert!(ran.stderr.contains("cancelled job") && project.read("states").contains("CANCELLED"), "{ran}");
    ran.exits(130);
}

#[test]
fn what_sbatch_refuses_is_told() {
    let project = project(CHECKED);
    project.check(&["--on", "slurm", "--sbatch=--array=1-3"]).refuses(&["--array can't be used"]);
    let Some(ran) = on_cluster(&project, "check", "on_slurm --sbatch=--partition=none") else { return };
    ran.refuses(&["`sbatch` failed", "partition"]);
}

/// Two shards of eight cases, whose calls begin with these lines.
fn small(timeout: &str, lines: &str) -> Project {
    let suite =
        format!("timeout = '{timeout}'\nsubject.f = 's.py:f'\ninputs.n.int = [1, 16]\nrelations.r = 'f(n) == n'");
    let head = "import os, time\ncalls = []\nshard = os.environ['SLURM_ARRAY_TASK_ID']\n\
        task = os.environ['SLURM_ARRAY_JOB_ID'] + '_' + shard\n\
        def f(n):\n    calls.append(n)\n    print(n, file=open('calls', 'a'))";
    Project::new().suite(&suite).file("s.py", format!("{head}\n    {lines}\n    return n\n"))
}

const LIST_JOBS: &str = "squeue --noheader --states=all --format=%F | sort -u > jobs";

#[test]
fn a_job_that_was_accepted_without_an_answer_is_not_submitted_again() {
    let script = format!(
        r#"controller=$(cat "${{SLURM_CONF%/*}}/slurmctld.pid"); kill -STOP $controller
        (cat "$SLURM_CONF"; echo MessageTimeout=2) > impatient.conf
        SLURM_CONF=$PWD/impatient.conf on_slurm --shards 2 --sbatch=--job-name=mine 2> notes &
        until grep -q 'looking for its job' notes; do sleep 0.1; done
        kill -CONT $controller; wait $!; code=$?; {LIST_JOBS}; cat notes >&2; exit $code"#
    );
    let project = small("60s", "pass");
    let Some(ran) = on_cluster(&project, "check", &script) else { return };
    assert_eq!((project.read("jobs").lines().count(), project.read("calls").lines().count()), (1, 16), "{ran}");
    ran.holds(16);
}

#[test]
fn a_job_that_is_accepted_after_its_replacement_does_nothing() {
    // The first request is held up until the second has been made, and its tasks have run before that returns.
    let sbatch = r#"#!/bin/bash
        PATH=${PATH#*:}
        if [ ! -e late ]; then
            printf '%q ' sbatch --wait "$@" > late; cp .morphcheck/slurm-*/task-1.sh kept.sh
            echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1
        fi
        sed -i 's|[^ ]*task-1.sh|kept.sh|' late; bash late > /dev/null; exec sbatch "$@""#;
    let script =
        format!("chmod +x bin/sbatch; (PATH=$PWD/bin:$PATH on_slurm --shards 2); code=$?; {LIST_JOBS}; exit $code");
    let project = small("60s", "pass").file("bin/sbatch", sbatch);
    let Some(ran) = on_cluster(&project, "check", &script) else { return };
    assert_eq!((project.read("jobs").lines().count(), project.read("calls").lines().count()), (2, 16), "{ran}");
    ran.holds(16);
}

#[test]
fn a_shard_is_submitted_again_for_as_long_as_it_advances() {
    // Calls as slow as these are made one by one.
    let lines = "time.sleep(0.03)\n    if shard == '2' or len(calls) == 3: os.system(f'scancel {task}; sleep 600')";
    let Some(ran) = on_cluster(&small("600s", lines), "check", "on_slurm --shards 2") else { return };
    assert_eq!(ran.stderr.matches("shard 1 was lost, and goes on").count(), 3, "{ran}");
    assert!(ran.stderr.contains("shard 2 made no progress in 3 tries"), "{ran}");
    ran.exits(3).says("shard 2 of 2 is missing");
}

#[test]
fn a_suspended_task_is_neither_lost_nor_timed_out() {
    // Slurm sends SIGSTOP two seconds after SIGTSTP, so the timeout is less than that.
    let lines = "if n == 1 and not os.path.exists('go'): os.system(f'scontrol suspend {task}')\n    \
        while n == 1 and not os.path.exists('go'): time.sleep(0.01)";
    let script = r#"on_slurm --shards 2 &
        until task=$(squeue --noheader --states=SUSPENDED --format=%i) && [ "$task" ]; do sleep 0.2; done
        sleep 4; scontrol resume $task; touch go; wait $!"#;
    let Some(ran) = on_cluster(&small("1800ms", lines), "check", script) else { return };
    assert!(!ran.stderr.contains("was lost"), "{ran}");
    ran.holds(16);
}
