//! Flights in the embedded simulator: what they measure, and each relation both ways.

use crate::project::{Project, Run, text};

/// Flies straight at its waypoint, unless `change` says otherwise.
fn controller(change: &str) -> String {
    format!(
        "import math
def step(state, event):
    offset = [there - here for there, here in zip(event['goal'], event['position'])]
    velocity = [event['params']['speed'] * part / max(math.hypot(*offset), 1e-9) for part in offset]
    output = {{'velocity': velocity, 'avoiding': False}}
    {change}
    return state, output
"
    )
}

fn project(change: &str, mission: &str, rest: &str) -> Project {
    let suite = format!("subject.f = 'c.py:step'\ninputs.m.mission = {mission}\n{rest}");
    Project::new().file("c.py", controller(change)).file("test.morph.toml", suite)
}

fn check(change: &str, mission: &str, rest: &str) -> Run {
    project(change, mission, rest).check(&[])
}

/// For controllers that never look. Most of a flight's time goes into the rays.
const FEW_RAYS: &str = "lidar = { rays = 8 },";
const CLEAR: &str = "{ route = [[0, 0], [30, 0]] }";
const STRAIGHT_IN_C: &str = r#"
    #include <math.h>
    #include "morphcheck_drone.h"
    void step(void *state, const morphcheck_event *event, morphcheck_output *output) {
        long *steps = state;
        double left = hypot(event->goal[0] - event->position[0], event->goal[1] - event->position[1]);
        for (int axis = 0; axis < 2; axis++) output->velocity[axis] = (event->goal[axis] - event->position[axis]) / left;
        output->avoiding = ++*steps == 7 && event->ranges[90] < 5 && event->params[0].value == 3;
    }"#;

#[test]
fn a_flight_measures_what_was_flown() {
    let relations = r#"[relations]
        distance = "29.4 < fly(f, m).distance < 29.7 and fly(f, m).direct == 30"
        time = "29.8 < fly(f, m).time < 30.1"
        clearance = "abs(fly(f, m).clearance - 2.65) < 0.01"
        counts = "[fly(f, m).manoeuvres, fly(f, m).collisions, fly(f, m).claimed, fly(f, m).reached] == [2, 0, 1, 1]"
        shape = "abs(frechet(fly(f, m).path, [[0, 3, 2], [30, 3, 2]]) - 3) < 0.2""#;
    let mission = "{ route = [[0, 0], [30, 0]], obstacles = [{ cylinder = 2, at = [15, 4] }] }";
    check("output['avoiding'] = 5 < event['time'] < 6 or event['time'] > 20", mission, relations).holds(1);
}

#[test]
fn a_c_controller_gets_the_same_flight_as_a_python_one() {
    let mission = "{ route = [[0, 0], [30, 0]], params = { k = 3 }, obstacles = [{ box = [4, 2], at = [0, 4] }] }";
    let rest = "subject.g = { c = 'c.c:step', args = 'controller' }
        relations.same = 'fly(f, m).path == fly(g, m).path and fly(g, m).manoeuvres == 1'";
    project("pass", mission, rest).source("c.c", STRAIGHT_IN_C).check(&[]).holds(1);
}

#[test]
fn a_crash_in_c_names_its_line() {
    let source = STRAIGHT_IN_C.replace("ranges[90]", "ranges[1L << 40]");
    let suite =
        format!("use = 'arrival'\nsubject.f = {{ c = 'c.c:step', args = 'controller' }}\ninputs.m.mission = {CLEAR}");
    let run = Project::new().source("c.c", &source).file("test.morph.toml", suite).check(&[]);
    run.says("step at c.c:7").exits(1).failure("crash");
}

#[test]
fn a_straight_flier_keeps_the_whole_family_where_nothing_is_in_the_way() {
    let run = check(
        "pass",
        &format!("{{ {FEW_RAYS} obstacles = 0, movers = 0, drones = 1, leg = 20 }}"),
        "use = 'avoidance'\ncases = 4",
    );
    for relation in run.suite()["relations"].as_array().unwrap() {
        // Two blind drones meet at their target.
        assert_eq!(relation["verdict"] == "failed", relation["name"] == "shared-target", "{run}");
    }
}

#[test]
fn each_relation_catches_its_fault() {
    let blocked = "{ route = [[0, 0], [30, 0]], obstacles = [{ cylinder = 2, at = [15, 0] }] }";
    let pair = "{ drones = [{ route = [[0, 0], [30, 0]] }, { route = [[0, 20], [30, 20]] }, { route = [[0, 40], [30, 40]] }] }";
    let drift = |when: &str| format!("velocity[1] += 0.5 * ({when})");
    let faults = [
        ("no-collision", blocked, "pass".into()),
        ("arrival", CLEAR, "velocity[0] *= event['position'][0] < 20".into()),
        ("no-false-waypoint", CLEAR, "output['reached'] = abs(offset[0]) < 2".into()),
        ("no-livelock", CLEAR, "velocity[0] = math.sin(event['time'])".into()),
        ("bounded-detour", CLEAR, "velocity[:] = velocity if event['time'] > 40 else [0, 1, 0]".into()),
        ("avoids-both-ways", blocked, "output['avoiding'] = offset[0] > 0".into()),
        ("separate-paths", CLEAR, "output['avoiding'] = min(event['ranges']) < 26".into()),
        ("clear-course", CLEAR, "velocity[0] *= 0.8 if offset[0] < 0 else 1".into()),
        ("rotate-scene", CLEAR, drift("event['time'] < 10")),
        ("mirror-scene", CLEAR, drift("event['time'] < 10")),
        ("translate-scene", CLEAR, drift("event['time'] < 10 and event['position'][0] < -99")),
        (
            "reorder-scene",
            pair,
            format!("output['broadcast'] = event['id']; {}", drift("event['time'] < 10 and event['inbox'][:1] == [2]")),
        ),
        ("far-obstacle", CLEAR, drift("min(event['ranges']) < 30 and event['time'] < 20")),
        ("reverse-route", CLEAR, "velocity[0] = abs(velocity[0])".into()),
        ("speed-scaling", CLEAR, "velocity[:] = [part / event['params']['speed'] for part in velocity]".into()),
    ];
    for (relation, mission, change) in faults {
        let lidar = if change.contains("ranges") { "" } else { FEW_RAYS };
        let mission = mission.replacen('{', &format!("{{ shrink = false, {lidar}"), 1);
        let run = check(&change, &mission, &format!("use = '{relation}'")).exits(1);
        assert_eq!(run.failure("violation")["relations"][0], relation);
    }
}

#[test]
fn a_flight_too_short_to_stall_says_nothing_of_livelock() {
    let still =
        |keys: &str| check("velocity[0] = 0", &CLEAR.replace(" }", &format!(", {keys} }}")), "use = 'no-livelock'");
    still("limit = 5").exits(3).says("before its patience could run out");
    still("limit = 5, patience = 2").exits(1).failure("violation");
}

#[test]
fn a_tie_is_no_alarm() {
    let swerve = "state = state or (1 if event['position'][1] > 0 else -1); velocity[1] += state * (event['time'] < 8)";
    let run = check(swerve, CLEAR, "use = 'mirror-scene'").says("it is a tie");
    assert!(run.failures().is_empty(), "{run}");
}

#[test]
fn a_collision_shrinks_to_one_obstacle_on_a_short_leg_and_replays() {
    let project = project(
        "pass",
        &format!("{{ {FEW_RAYS} obstacles = [0, 4], drones = 1, movers = 0 }}"),
        "use = 'no-collision'\ncases = 5",
    );
    let run = project.check(&["--html", "page.html"]).exits(1);
    let failure = run.failure("violation");
    let (mission, page) = (&failure["inputs"]["m"], project.read("page.html"));
    assert_eq!(mission["obstacles"].as_array().unwrap().len(), 1, "{run}");
    let route = mission["drones"][0]["route"].as_array().unwrap();
    assert!(route.len() == 2 && route[1][0].as_f64().unwrap() < 40.0, "{run}");
    assert!(["From above", "Clearance", "collided"].iter().all(|words| page.contains(words)));
    project.replay(failure).exits(1);
}

#[test]
fn a_failure_says_what_was_hit_where_and_when() {
    for (change, mission, story) in [
        (
            "pass",
            "drones = [{ route = [[0, 0], [10, 0]] }, { route = [[10, 0], [0, 0]] }]",
            "drone 0 hit drone 1 after 5.1 s",
        ),
        (
            "pass",
            "route = [[0, 0], [9, 0]], obstacles = [{ box = [1, 1], at = [9, 0], velocity = [-1, 0] }]",
            "the moving box from [9, 0]",
        ),
        (
            "output['velocity'] = [0, 0, -1]",
            "route = [[0, 0], [9, 0], [9, 9]]",
            "hit the ground after 2.3 s, at [0, 0, 0.1], 9.2 m from waypoint 1",
        ),
        ("output['velocity'] = [0, 0, 0]", "route = [[0, 0], [9, 0]], patience = 5", "came no nearer for 5 s"),
        ("output['reached'] = True", "route = [[0, 0], [9, 0]]", "claimed a waypoint that it had not come to"),
    ] {
        check(change, &format!("{{ {mission}, shrink = false }}"), "use = 'arrival'").says(story).exits(1);
    }
}

#[test]
fn a_drone_turns_when_told_and_its_size_counts() {
    let turning = "output['yaw_rate'] = 0.5; output['avoiding'] = abs(event['yaw'] - 1) < 0.01";
    check(turning, CLEAR, "relations.r = 'abs(fly(f, m).drones[0].turns[4] - 1) < 1e-9 and fly(f, m).manoeuvres == 1'")
        .holds(1);
    let gap =
        |body: &str| format!("{{ route = [[0, 0], [9, 0]], obstacles = [{{ cylinder = 1, at = [5, 1.2] }}], {body} }}");
    check("pass", &gap("body = { width = 1.3 }"), "use = 'no-collision'").holds(1);
    check("pass", &gap("body = { width = 1.5 }"), "use = 'no-collision'").says("body = {").exits(1);
}

#[test]
fn a_grid_is_flown_exhaustively() {
    let grid = "{ grid = { along = [10], across = [0, 5] }, leg = 20, shapes = 'box' }";
    let run = check("pass", grid, "relations.r = '(fly(f, m).collisions == 1) == is_blocked(m)'").holds(4);
    assert_eq!(run.suite()["exhaustive"], true);
}

#[test]
fn noise_follows_its_seed() {
    let mission = "{ route = [[0, 0], [30, 0]], gusts = 0.3, seed = 1 }";
    let rest = "inputs.n.mission = { route = [[0, 0], [30, 0]], gusts = 0.3, seed = 2 }
        relations.r = 'fly(f, m).distance != fly(f, n).distance and fly(f, m).path == fly(f, reorder_scene(m)).path'";
    check("pass", mission, rest).holds(1);
}

#[test]
fn a_bad_output_is_named_with_its_step() {
    for (change, words) in [
        ("del output['avoiding']", "no `avoiding`"),
        ("velocity.pop()", "not three numbers"),
        ("velocity[0] = math.nan", "not finite"),
        ("return output", "not a pair"),
    ] {
        let run = check(change, CLEAR, "use = 'arrival'").says("in the step of drone 0 at 0 s").exits(1);
        assert!(text(&run.failure("exception")["message"]).contains(words), "{run}");
    }
}

#[test]
fn a_bad_mission_is_refused_at_its_place() {
    for (mission, words) in [
        ("{ route = [[0, 0]] }", "start"),
        ("{ speed = 0 }", "0.01 to 20"),
        ("{ obstacles = [{ cylinder = 1, at = [1, 2] }] }", "need a route"),
        ("{ lidar = '2d' }", "lidar"),
        ("{ rate = 1000, limit = 1e6 }", "1,000,000 steps"),
    ] {
        check("pass", mission, "use = 'arrival'").refuses(&[words, "test.morph.toml:2"]);
    }
}

#[test]
fn mutants_of_a_python_controller_are_killed() {
    let project = project("pass", "{ route = [[0, 0], [12, 5]] }", "use = 'arrival'");
    let run = project.finish(project.reporting(&["mutate", "--no-triage"]).spawn().unwrap()).exits(0);
    let mutants = run.suite()["mutants"].as_array().unwrap();
    let has = |line: u64, status: &str| mutants.iter().any(|it| it["line"] == line && it["status"] == status);
    assert!(has(3, "killed") && has(5, "untriaged"), "{run}");
}

#[test]
fn each_step_gets_an_event_of_its_own_and_its_state_as_it_was() {
    let change = "assert [*event][-3:] == ['ranges', 'angles', 'elevations'] and event['params']['influence'][1] == 10
    assert event['angles'][16] == math.pi / 2 and event['elevations'] == [0.0] * 64 and len(event['ranges']) == 64
    assert event['ranges'][16] < 30 and event['ranges'][40:] == [math.inf] * 24
    for key in ('angles', 'elevations', 'ranges'): event[key].clear()
    event['params']['influence'].clear()
    plain = [None, True, -2**31, 'é', b'\\xff', (0.0, -0.0, -0.0, 1.5, 1.5, 1), {1: math.nan}, [[]]]
    states = [plain, [2**31, plain], {frozenset([1])}]
    step = round(10 * event['time'])
    assert repr(state) == repr(states[(step - 1) % 3] if step else None)
    state = states[step % 3]";
    let mission = "{ route = [[0, 0], [3, 0]], lidar = { rays = 64 }, obstacles = [{ box = [20, 1], at = [0, 5] }] }";
    check(change, mission, "use = 'arrival'").holds(1);
}
