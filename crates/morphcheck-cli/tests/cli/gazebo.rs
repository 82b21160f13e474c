//! The Gazebo back end. The tests that need the real thing take minutes, and run only under `scripts/test-gazebo`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use crate::environment::{asked_for, plain_python, repository};
use crate::project::{Project, Run, signal, text, wait_until};
use crate::{drone_mavros, drone_ros};

const BLIND: &str = r#"
    import json, math, os
    def step(state, event):
        if event["time"] >= 1:
            open("flying", "w").close()
        with open(os.environ.get("EVENTS", os.devnull), "a") as file:
            seen = [min(it, 999) for it in event["ranges"]]
            print(json.dumps([event["id"], event["time"], event["position"], seen]), file=file)
        offset = [there - here for there, here in zip(event["goal"], event["position"])]
        factor = event["params"]["speed"] / math.hypot(*offset)
        return state, {"velocity": [factor * part for part in offset], "avoiding": False}
"#;
const INTO_A_POST: &str = "route = [[0, 0], [8, 0]]\nobstacles = [{ cylinder = 1, at = [4, 0] }]";
const ENDLESS: &str = "route = [[0, 0], [5000, 0]]";

fn is_asked_for() -> bool {
    asked_for("MORPHCHECK_TEST_GAZEBO", "test-gazebo").is_some()
}

fn blind(top: &str, mission: &str) -> Project {
    let suite = format!("{top}\nsubject.f = 'blind.py:step'\n[inputs.m.mission]\n{mission}");
    let project = Project::new().source("blind.py", BLIND).suite(&suite);
    fs::create_dir(project.path("tmp")).unwrap();
    project
}

fn in_gazebo(mission: &str) -> Project {
    blind("simulator = 'gazebo'\nuse = ['no-collision']", mission)
}

fn check_with(project: &Project, args: &[&str], name: &str, file: &str) -> Run {
    project.finish(project.reporting(&[&["check"], args].concat()).env(name, project.path(file)).spawn().unwrap())
}

#[test]
fn a_missing_installation_is_named_with_the_manuals_cure() {
    let project = in_gazebo(INTO_A_POST);
    let manual = fs::read_to_string(repository().join("docs/gazebo.md")).unwrap().replace("\\\n    ", "");
    let documented = manual.lines().find(|line| line.starts_with("micromamba create")).unwrap();
    let mut command = project.reporting(&["check"]);
    command.env_remove("MORPHCHECK_GAZEBO").env("HOME", "/nowhere");
    let cure = documented.replace('~', "/nowhere");
    project.finish(command.spawn().unwrap()).refuses(&["Gazebo is not installed", "MORPHCHECK_GAZEBO", &cure]);
}

#[test]
fn a_broken_installation_shows_what_it_said() {
    let project = in_gazebo(INTO_A_POST).file("gz/bin/python", "#!/bin/sh\necho 'No module named gz' >&2; exit 1");
    fs::set_permissions(project.path("gz/bin/python"), fs::Permissions::from_mode(0o755)).unwrap();
    let phrases = ["exited with status 1", "No module named gz", "micromamba create"];
    check_with(&project, &[], "MORPHCHECK_GAZEBO", "gz").refuses(&phrases);
}

#[test]
fn a_mission_that_gazebo_cannot_model_is_refused() {
    in_gazebo(&format!("{INTO_A_POST}\nrate = 30")).check(&[]).refuses(&["Gazebo can't fly this mission", "`rate`"]);
}

#[test]
fn r1_and_r2_hold_for_the_papers_controller() {
    if !is_asked_for() {
        return;
    }
    let project = Project::new().example("drone").suite(
        r#"
        simulator = "gazebo"
        use = ["avoids-both-ways", "separate-paths", "no-collision", "arrival"]
        subject.f = "potential_field.py:step"
        [inputs.m.mission]
        route = [[0, 0], [100, 0]]
        obstacles = [{ box = [8, 3], at = [30, 1], degrees = 30, top = 4 }, { cylinder = 4, at = [70, -1] }]
        "#,
    );
    let run = project.check(&["test.morph.toml"]).exits(0);
    for (name, cases) in [("avoids-both-ways", 1), ("separate-paths", 2), ("no-collision", 1), ("arrival", 1)] {
        assert!(run.relation(name)["verdict"] == "held" && run.relation(name)["checked"] == cases, "{run}");
    }
}

#[test]
fn a_blind_controllers_collision_is_caught() {
    if is_asked_for() {
        in_gazebo(INTO_A_POST).check(&[]).exits(1).says("no-collision").failure("violation");
    }
}

#[test]
fn a_controller_in_c_flies_there_too() {
    if !is_asked_for() {
        return;
    }
    let source = fs::read(repository().join("benches/drone/potential_field.c")).unwrap();
    let project = Project::new().file("field.c", source).suite(
        r#"
        simulator = "gazebo"
        subject.f = { c = "field.c:step", args = "controller" }
        inputs.m.mission = { route = [[0, 0], [12, 0]], influence = 3, obstacles = [{ cylinder = 1, at = [6, 1] }] }
        relations.around = "fly(f, m).arrived and fly(f, m).manoeuvres >= 1"
        # Only a real multicopter loses height as it leans.
        relations.leans = "1.5 < min(fly(f, m).path[:, 2]) < 1.9999"
        "#,
    );
    project.check(&[]).holds(1);
}

#[test]
fn a_drone_that_zigzags_keeps_its_height() {
    if is_asked_for() {
        let relation = "relations.level = 'all(abs(point[2] - 2) < 0.06 for point in fly(f, m).path)'";
        let project = blind(relation, &format!("{ENDLESS}\nlimit = 30"));
        project.edit("blind.py", "[factor * part for part in offset]", r#"[(-1) ** int(event["time"]), 0, 0]"#);
        project.check(&["--simulator", "gazebo"]).holds(1);
    }
}

#[test]
fn a_worker_flies_there_too() {
    if !is_asked_for() {
        return;
    }
    let worker = r#"
        import json, sys
        for request in map(json.loads, sys.stdin):
            result = [None, {"velocity": [1, 0, 0], "avoiding": False}]
            reply = {"morphcheck": 1} if "morphcheck" in request else {"id": request["id"], "result": result}
            print(json.dumps(reply), flush=True)
    "#;
    let project = in_gazebo(INTO_A_POST).source("worker.py", worker);
    project.edit("test.morph.toml", "'blind.py:step'", &format!("{{ worker = [{:?}, 'worker.py'] }}", plain_python()));
    project.check(&[]).exits(1).failure("violation");
}

#[test]
fn a_failure_from_the_embedded_simulator_is_replayed() {
    if !is_asked_for() {
        return;
    }
    let project = blind("use = ['no-collision']", INTO_A_POST);
    let found = project.check(&[]).exits(1);
    let replay = |simulator: &str, events: &str| {
        let args = ["replay", text(&found.failure("violation")["saved"]), "--simulator", simulator];
        project.finish(project.reporting(&args).env("EVENTS", events).spawn().unwrap()).exits(1).failure("violation");
        project.read(events)
    };
    let first = replay("gazebo", "first");
    assert!(first != replay("embedded", "other"), "it was flown in the embedded simulator");
    assert!(first == replay("gazebo", "second"), "a flight in Gazebo doesn't repeat");
}

/// A drone's id, the time, its position and its scan.
type Event = (u32, f64, [f64; 3], Vec<f64>);

fn events(project: &Project, simulator: &str) -> Vec<Event> {
    check_with(project, &["--simulator", simulator], "EVENTS", simulator).holds(1);
    project.read(simulator).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Every shape, a mover, a beam overhead, and a second drone that is gone within three seconds.
fn scans_agree(settings: &str) {
    let mission = "
drones = [{ route = [[0, 0], [1.6, 1.2]], speed = 0.4 }, { route = [[-3, 1], [-3, 2.5]] }]
obstacles = [
  { cylinder = 3, at = [8, 2] }, { box = [2, 5], at = [1, -7], degrees = 25, top = 3 },
  { wall = [[-12, -9], [-14, 8]] }, { box = [6, 2], at = [2, 6], base = 4, top = 9 },
  { box = [2, 2], at = [9, -9], velocity = [0, 1] }, { cylinder = 9, at = [0, 60] },
]";
    let project = blind("relations.arrives = 'fly(f, m).arrived'", &format!("{settings}{mission}"));
    let (real, ours) = (events(&project, "gazebo"), events(&project, "embedded"));
    let (mut hits, mut close, mut scans) = (0, 0, 0);
    for (id, time, position, scan) in &real {
        let Some((.., place, expected)) = ours.iter().find(|it| (it.0, it.1) == (*id, *time)) else { continue };
        assert!(position.iter().zip(place).all(|(a, b)| (a - b).abs() < 0.1), "{position:?} for {place:?}");
        // The second drone may leave a step or two apart.
        let present = |events: &[Event]| events.iter().filter(|it| (it.1 - time).abs() < 0.15).count();
        if present(&real) != present(&ours) {
            continue;
        }
        assert_eq!(scan.len(), expected.len());
        let seen = Vec::from_iter(scan.iter().zip(expected).filter(|(a, b)| a.min(**b) < 999.0));
        let agreeing = seen.iter().filter(|(a, b)| (*a - *b).abs() <= 0.1 + 0.01 * *b).count();
        assert!(agreeing * 100 >= seen.len() * 88, "drone {id} at {time} s: {agreeing} of {}", seen.len());
        (hits, close, scans) = (hits + seen.len(), close + agreeing, scans + 1);
    }
    println!("{close} of {hits} rays agree, in {scans} scans");
    assert!(scans > 40 && hits > 100 * scans && close * 100 >= hits * 94, "{close} of {hits}, in {scans} scans");
    // Nothing else comes within 5 m of the first drone at its own height.
    let sees_other = |event: &Event| event.3.iter().any(|&range| range < 4.5);
    let own = Vec::from_iter(real.iter().filter(|it| it.0 == 0));
    assert!(sees_other(own[0]) && !sees_other(own[own.len() - 1]));
}

#[test]
fn a_planar_scan_agrees_with_the_embedded_one() {
    if is_asked_for() {
        scans_agree("rate = 10");
    }
}

#[test]
fn a_scan_from_a_mounted_lidar_agrees() {
    if is_asked_for() {
        scans_agree("lidar = { fov = 270, mount = 30, offset = [0.1, 0.05, 0.1] }");
    }
}

#[test]
fn a_ros_node_flies_there_and_turns() {
    let (true, Some(project)) = (is_asked_for(), drone_mavros::with_mavros()) else { return };
    let holds = "simulator = 'gazebo'\nrelations.r = 'fly(f, m).arrived and max(abs(fly(f, m).drones[0].turns)) > 0.2'";
    for words in ["'avoid.py'", "'with_mavros.py', '{height}', '{waypoints}'"] {
        project.write(
            "test.morph.toml",
            drone_ros::suite(&format!("ros = ['/usr/bin/python3', {words}]"), drone_ros::POST, holds),
        );
        project.check(&["test.morph.toml"]).holds(1);
    }
}

#[test]
fn gazebos_that_start_together_on_a_fresh_machine_share_no_folder() {
    if is_asked_for() {
        let project =
            blind("simulator = 'gazebo'\ninputs.k.int = [1, 4]\nrelations.r = 'fly(f, m).time > k / 2'", INTO_A_POST);
        let mut command = project.reporting(&["check", "-j4"]);
        project
            .finish(command.env("TMPDIR", project.path("tmp")).env_remove("XDG_RUNTIME_DIR").spawn().unwrap())
            .holds(4);
        nothing_is_left(&project);
    }
}

#[test]
fn a_scan_of_seven_rings_agrees() {
    if is_asked_for() {
        scans_agree("lidar = '3d'");
    }
}

#[test]
fn a_scan_of_uneven_rings_agrees_at_another_rate() {
    if is_asked_for() {
        scans_agree("rate = 20\nlidar = { rays = 180, range = 20, elevations = [20, -15, 0, 5] }");
    }
}

/// The processes of one run, which all inherit its temporary folder, with their command lines.
fn processes(project: &Project) -> Vec<(String, String)> {
    let mark = format!("TMPDIR={}\0", project.path("tmp").display());
    let read =
        |id: &str, file: &str| fs::read(format!("/proc/{id}/{file}")).map(|it| String::from_utf8_lossy(&it).into());
    let ids = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let own = ids.filter(|id| read(id, "environ").is_ok_and(|it: String| it.contains(&mark)));
    own.map(|id| (id.clone(), read(&id, "cmdline").unwrap_or_default())).collect()
}

/// The run, and the id of its Gazebo.
fn start_flying(project: &Project) -> (Child, String) {
    let child = project.reporting(&["check", "-j1"]).env("TMPDIR", project.path("tmp")).spawn().unwrap();
    wait_until("the drone flies", || project.path("flying").exists());
    let is_gazebo = |(_, words): &(_, String)| words.contains("TestFixture") && !words.starts_with("supervisor");
    (child, processes(project).into_iter().find(is_gazebo).unwrap().0)
}

fn nothing_is_left(project: &Project) {
    wait_until("every process is gone", || processes(project).is_empty());
    assert_eq!(project.list("tmp"), [""; 0]);
}

#[test]
fn a_flight_has_its_own_network_and_ctrl_c_leaves_nothing() {
    if !is_asked_for() {
        return;
    }
    let project = in_gazebo(ENDLESS);
    let (child, gazebo) = start_flying(&project);
    let network = |id: &str| fs::read_link(format!("/proc/{id}/ns/net")).unwrap();
    let is_apart = network(&gazebo) != network("self");
    signal(child.id(), "INT");
    project.finish(child).exits(130);
    nothing_is_left(&project);
    let is_allowed = Command::new("unshare").args(["-rn", "true"]).status().is_ok_and(|it| it.success());
    assert!(is_apart || !is_allowed);
}

#[test]
fn a_run_that_is_killed_outright_leaves_nothing() {
    if is_asked_for() {
        let project = in_gazebo(ENDLESS);
        let (child, _) = start_flying(&project);
        signal(child.id(), "KILL");
        project.finish(child);
        nothing_is_left(&project);
    }
}

#[test]
fn a_gazebo_that_crashes_or_hangs_ends_the_run() {
    if !is_asked_for() {
        return;
    }
    for (name, complaint) in [("KILL", "was killed by SIGKILL"), ("STOP", "did not answer within 30 s")] {
        let project = in_gazebo(ENDLESS);
        let (child, gazebo) = start_flying(&project);
        signal(gazebo, name);
        project.finish(child).refuses(&[complaint]);
        nothing_is_left(&project);
    }
}

#[test]
fn a_controller_that_hangs_is_a_timeout_and_leaves_nothing() {
    if is_asked_for() {
        let project = blind("simulator = 'gazebo'\ntimeout = '2s'\nuse = ['no-collision']", ENDLESS);
        project.edit("blind.py", ".close()", ".close(); __import__('time').sleep(600)");
        let (child, _) = start_flying(&project);
        project.finish(child).exits(1).failure("timeout");
        nothing_is_left(&project);
    }
}
