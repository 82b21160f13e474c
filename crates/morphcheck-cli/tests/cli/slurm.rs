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
