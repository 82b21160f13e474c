//! Partitions, and faults that are limited to some messages or nodes.

use crate::project::{Project, Run};

/// A client writes to `r1`, which tells the other replicas: once, or with `retries` until they have answered.
const NODES: &str = "
def r(state, event):
    me, body = event['dest'], event['body']
    send = lambda dest, kind, **more: {'dest': dest, 'body': {'type': kind, **more}}
    if body['type'] == 'init':
        return {'writes': 0, 'owed': [], 'retries': body['params'].get('retries')}, []
    if body['type'] == 'copy':
        return {**state, 'writes': 1}, [send(event['src'], 'copied')]
    if body['type'] == 'copied':
        return {**state, 'owed': [it for it in state['owed'] if it != event['src']]}, []
    out = []
    if body['type'] == 'write':
        state, out = {**state, 'writes': state['writes'] + 1, 'owed': ['r2', 'r3']}, [send('c1', 'ok', in_reply_to=1)]
    timer = [{**send(me, 'retry'), 'after': 5}] if state['retries'] and state['owed'] else []
    return state, out + [send(it, 'copy') for it in state['owed']] + timer
";
const REPLICATED: &str = "{ eventually = 'all(x.writes > 0 for x in r)' }";
const ANSWERED: &str = "{ request = \"sent.src == 'c1'\" }";

fn project(bounds: &str, relation: &str) -> Project {
    let write = "messages = [{ src = 'c1', dest = 'r1', body = { type = 'write', msg_id = 1 } }]";
    let suite = format!("subject.r = 'n.py:r'\n[network]\nnodes.r = 3\n{write}\n{bounds}\n[relations]\nr = {relation}");
    Project::new().file("n.py", NODES).file("test.morph.toml", suite)
}

fn check(bounds: &str, relation: &str) -> Run {
    project(bounds, relation).check(&[])
}

#[test]
fn a_partition_loses_what_crosses_it_and_then_heals() {
    let project = project("partitions = 1\ndelay = [1, 2]", REPLICATED);
    let run = project.check(&["--html", "page.html"]).says("a partition cuts r1 off from r2 and r3").exits(1);
    let run = run.says("is lost in the partition").says("the partition heals");
    assert!(project.read("page.html").contains("class=\"across\""));
    project.replay(run.failure("violation")).exits(1);
    project.edit("test.morph.toml", "partitions = 1", "partitions = 'unlimited'\nparams.retries = true");
    project.check(&[]).holds(1);
    check("partitions = 1", ANSWERED).holds(1);
    check("partitions = 1", "{ never = \"lost.reason == 'partition'\" }").exits(1);
}

#[test]
fn each_limit_on_a_fault_decides_a_verdict() {
    let (once, second) = ("'r1.writes <= 1'", "{ eventually = 'r2.writes == 1' }");
    let limited = |key: &str, count: &str, when: &str| format!("{key} = {{ count = {count}, when = \"{when}\" }}");
    for (within, beyond, relation) in [
        (limited("drops", "2", "'c1' not in (message.src, message.dest)"), "drops = 1", ANSWERED),
        (limited("drops", "'unlimited'", "message.body.type == 'copied'"), "drops = 1", REPLICATED),
        (limited("duplicates", "1", "message.src != 'c1'"), "duplicates = 1", once),
        (limited("duplicates", "'unlimited'", "message.src != 'c1'"), "duplicates = 'unlimited'", once),
        (limited("partitions", "1", "message.dest != 'r2'"), "partitions = 1", second),
        ("partitions = { count = 1, nodes = ['r1', 'r3'] }".into(), "partitions = { count = 1, nodes = 'r' }", second),
        ("crashes = { count = 1, nodes = 'r3' }".into(), "crashes = { count = 1, nodes = ['r2', 'r3'] }", second),
    ] {
        check(&within, relation).holds(1);
        check(beyond, relation).exits(1);
    }
}

#[test]
fn a_fault_that_affects_no_message_lets_nothing_hold() {
    let run = check("drops = { count = 1, when = \"message.body.type == 'cpy'\" }", REPLICATED);
    run.says("`drops` is so limited that it affects no message").exits(3);
    check("partitions = { count = 1, nodes = ['r2', 'r3'] }", REPLICATED).says("`partitions` is so limited").exits(3);
}

#[test]
fn a_prefix_names_either_side_of_a_partition() {
    for side in ["['r2']", "['r3', 'r1']"] {
        let steps = format!("{{ partition = {side} }}, {{ deliver = {{}} }}, {{ cut = {{}} }}, {{ heal = true }}");
        check(&format!("partitions = 1\nprefix = [{steps}]"), REPLICATED).says("r2.writes is not more than 0").exits(1);
    }
}

#[test]
fn a_bad_limit_is_refused_at_its_place() {
    for (bounds, words) in [
        ("drops = { when = 'True' }", "`count`"),
        ("drops = { count = 1, nodes = 'r1' }", "`nodes`"),
        ("drops = { count = 1, when = 'sent.src == 1' }", "`sent`"),
        ("drops = { count = 1, when = 'message.body.msg_id == 1' }", "where message = "),
        ("crashes = { count = 1, nodes = ['r4'] }", "node `r4`"),
        ("partitions = { count = 1, nodes = ['r1'] }", "from 2 to 12 nodes"),
        ("prefix = [{ partition = ['r1'] }]", "can't be taken here"),
    ] {
        check(bounds, REPLICATED).refuses(&[words, "test.morph.toml:"]);
    }
}
