//! Each bound of a network and each sort of oracle, both ways.

use crate::project::{Project, Run, text};

/// `a` sends 1 and 2 to `b`, which notes and answers them. `a` also sets a timer.
const NODES: &str = "
import random
def a(state, event):
    body = event['body']
    if body['type'] == 'init':
        out = [{'dest': 'b1', 'body': {'type': 'put', 'msg_id': n}} for n in range(1, body['params'].get('count', 2) + 1)]
        timer = [{'dest': 'a1', 'body': {'type': 'late'}, 'after': body['params']['after']}] if 'after' in body['params'] else []
        return {'acks': 0, 'late': False}, out + timer
    if body['type'] == 'late':
        return {**state, 'late': state['acks'] == 0}, []
    return {**state, 'acks': min(state['acks'] + 1, 3)}, []
def b(state, event):
    body = event['body']
    if body['type'] == 'init':
        return state or {'got': []}, []
    state['got'] = (state['got'] + [body['msg_id']])[:3]
    return state, [{'dest': event['src'], 'body': {'type': 'ok', 'in_reply_to': body['msg_id']}}]
def replayed(events):
    state = None
    for event in events:
        state, out = b(state, event)
    return state, out
def endless(state, event):
    return (state or 0) + 1, [{'dest': event['dest'], 'body': {'type': 'tick'}, 'after': n} for n in [1]]
";

fn project(bounds: &str, relations: &str) -> Project {
    let nodes = if bounds.contains("nodes") { "" } else { "nodes = { a = 1, b = 1 }" };
    let subjects = "subject = { a = 'n.py:a', b = 'n.py:b', r = 'n.py:replayed', e = 'n.py:endless' }";
    let suite = format!("{subjects}\n[network]\n{nodes}\n{bounds}\n[relations]\n{relations}");
    Project::new().file("n.py", NODES).file("test.morph.toml", suite)
}

fn check(bounds: &str, relation: &str) -> Run {
    project(bounds, &format!("r = {relation}")).check(&[])
}

fn steps(run: &Run, kind: &str) -> usize {
    run.failure(kind)["inputs"]["trace"].as_array().unwrap().len()
}

fn states(run: &Run) -> u64 {
    run.suite()["network"]["states"].as_u64().unwrap()
}

const ANSWERED: &str = r#"{ request = "'msg_id' in sent.body" }"#;

#[test]
fn each_bound_decides_a_verdict_and_the_trace_is_a_shortest() {
    let durable = "nodes = { a = 1, b = { durable = ['got'] } }\ncrashes = 1\nparams.count = 0\nstart.a1 = { acks = 0 }
        messages = [{ src = 'outside', dest = 'b1', body = { type = 'put', msg_id = 1 } }]";
    let kept = r#"{ at-rest = "b1.got == [1]" }"#;
    for (within, beyond, relation, length) in [
        ("ordered = true", "", "'b1.got[:1] != [2]'", 1),
        ("", "drops = 1", ANSWERED, 3),
        ("drops = 1", "drops = 2", "{ at-rest = 'a1.acks > 0' }", 2),
        ("", "duplicates = 1", "'len(b1.got) <= 2'", 3),
        ("", "duplicates = 'unlimited'", "'b1.got != [1, 1, 1]'", 3),
        (durable, &durable.replace("{ durable = ['got'] }", "1"), kept, 3),
        ("capacity = 2", "capacity = 1", r#"{ never = "lost.reason == 'full'" }"#, 0),
        ("delay = [1, 2]\nparams.after = 5", "delay = [1, 3]\nparams.after = 5", "'not a1.late'", 3),
        ("delay = [1, 2]\nparams.after = 5", "params.after = 5", "'not a1.late'", 1),
        ("depth = 3", "depth = 4", "'a1.acks < 2'", 4),
    ] {
        check(within, relation).holds(1);
        let run = check(beyond, relation).exits(1);
        assert_eq!(steps(&run, "violation"), length, "{run}");
    }
}

#[test]
fn equal_states_merge_and_each_question_is_asked_once() {
    // Each put is on its way, answered or acknowledged; `got` has two orders once both have come.
    let run = check("", "'a1.acks <= 2'").says("all 13 states").says("1 × a, 1 × b, any delay").holds(1);
    assert_eq!(run.suite()["network"]["questions"], 2 + 4 + 4);
    assert_eq!(run.suite()["calls"], 20, "and once more, to see that the nodes are deterministic");
}

#[test]
fn a_pattern_looks_back_and_can_be_called_off() {
    let twice = r#"["received.body.type == 'put'", "received == seen[0]"]"#;
    check("", &format!("{{ never = {twice} }}")).holds(1);
    check("duplicates = 1", &format!("{{ never = {twice} }}")).says("completes the pattern").exits(1);
    check("duplicates = 1", &format!("{{ never = {twice}, unless = 'sent.dest == seen[0].src' }}")).holds(1);
}

#[test]
fn a_failure_to_send_and_a_deadlock_are_told() {
    let answers =
        r#"{ request = "received.body.type == 'put'", answer = "sent.body.in_reply_to == seen[0].body.msg_id" }"#;
    let project = project(
        "",
        &format!("sends = {answers}\ndone = {{ at-rest = 'a1.acks == 2' }}")
            .replace("\"sent.", "\"sent.src == 'b1' and sent."),
    );
    project.check(&[]).holds(1);
    project.edit("n.py", "body['msg_id']}}]", "body['msg_id']}}][:len(state['got']) % 2]");
    let run = project.check(&["--only", "sends"]).says("no answer has come").exits(1);
    assert_eq!(steps(&run, "violation"), 3);
    project.check(&["--only", "done"]).says("deadlock").exits(1);
}

#[test]
fn a_request_in_flight_at_the_depth_limit_is_undecided() {
    check("depth = 2", ANSWERED).says("reaches the depth limit while a1 is waiting").exits(3);
    check("depth = 4\nduplicates = 1", "{ at-rest = 'a1.acks >= 2' }").says("raise `depth`").exits(3);
    let endless = "nodes = { a = 1, b = 1, e = 1 }\ndelay = 1\ndepth = 9";
    check(endless, ANSWERED).says("raise `depth`").exits(3);
    check(endless, "'a1.acks <= 2'").says("at the depth limit could go on").holds(1);
    // Every run is at rest by then, and only a fault would lead on.
    let resting = "nodes = { a = 1, b = 1 }\nparams.count = 0\ncrashes = 1\ndepth = 0";
    check(resting, "{ at-rest = 'a1.acks == 0' }").says("at the depth limit could go on").holds(1);
}

#[test]
fn a_pattern_that_never_begins_is_vacuous() {
    check("", r#"{ request = "sent.body.type == 'putt'" }"#).says("its first event never happened").exits(3);
}

#[test]
fn a_prefix_comes_before_the_depth() {
    let prefix = "depth = 1\nprefix = [{ deliver = { body.msg_id = 2 } }, { deliver = { dest = 'a1' } }]";
    assert_eq!(steps(&check(prefix, "'b1.got != [2, 1]'").exits(1), "violation"), 3);
    let wrong = prefix.replace("= 2", "= 7");
    check(&wrong, "'a1.acks < 9'").refuses(&[
        "can't be taken here",
        "b1 receives put(msg_id=1) from a1",
        "test.morph.toml:5",
    ]);
}

#[test]
fn a_replayed_node_has_the_same_states() {
    for form in ["views", "histories"] {
        let project = project(&format!("nodes = {{ a = 1, b = {{ replay = '{form}' }} }}"), "r = 'len(b1.got) <= 2'");
        project.edit("test.morph.toml", "b = 'n.py:b'", "b = 'n.py:replayed'");
        assert_eq!(states(&project.check(&[]).holds(1)), 13);
    }
}

#[test]
fn a_failure_is_drawn_saved_and_replayed() {
    let project = project("delay = [0, 2]\ndrops = 1", &format!("r = {ANSWERED}"));
    let run = project.check(&["--html", "page.html"]).says("is lost").exits(1);
    assert!(project.read("page.html").contains("class=\"message lost\""));
    project.replay(run.failure("violation")).says("no answer has come").exits(1);
    project.edit("test.morph.toml", "drops = 1", "drops = 1\ndepth = 1");
    project.check(&[]).says("found in the saved failure").exits(1);
    project.edit("test.morph.toml", "drops = 1", "");
    project.replay(run.failure("violation")).says("can't be taken").exits(0);
}

#[test]
fn a_node_that_is_not_deterministic_is_noticed() {
    let project = project("", "r = 'a1.acks < 2'");
    project.edit("n.py", "'late': False", "'late': random.random()");
    let run = project.check(&[]).says("a1 answers differently").exits(1);
    run.failure("flaky");
    assert_eq!(run.relation("r")["verdict"], "inconclusive");
}

#[test]
fn a_node_that_fails_gets_a_trace() {
    for (old, new, kind, words) in [
        ("state['acks'] + 1", "1 // (1 - state['acks'])", "exception", "ZeroDivisionError"),
        ("state['acks'] + 1", "1 if not state['acks'] else __import__('os').abort()", "crash", "SIGABRT"),
        ("3)}, []", "3)}, [{'dest': 'b2', 'body': 0}] * state['acks']", "exception", "which is no node"),
    ] {
        let project = project("", "r = 'a1.acks < 9'");
        project.edit("n.py", old, new);
        let run = project.check(&[]).exits(1);
        assert!(steps(&run, kind) == 4 && text(&run.failure(kind)["message"]).contains(words), "{run}");
    }
}

#[test]
fn endless_states_are_inconclusive_at_the_limit_of_memory_or_time() {
    let project = project("nodes = { e = 40 }", "r = 'e1 > 0'");
    project.check(&["--budget", "0.3s"]).says("the budget ran out").exits(3);
    project.edit("test.morph.toml", "subject =", "memory = '16MiB'\nsubject =");
    project.check(&[]).says("reached the suite's `memory`").exits(3);
}

#[test]
fn mutate_rates_the_oracles() {
    let project = project("", &format!("answered = {ANSWERED}\nfew = 'a1.acks <= 2'"));
    let run = project.finish(project.reporting(&["mutate"]).spawn().unwrap()).exits(0);
    let mutants = run.suite()["mutants"].as_array().unwrap();
    let killed_by = |name: &str| mutants.iter().any(|it| it["killed_by"] == serde_json::json!([name]));
    assert!(killed_by("answered") && killed_by("few"), "{run}");
    assert!(mutants.iter().any(|it| it["status"] == "survived" && it["line"] == 16), "{run}");
}

#[test]
fn a_bad_network_is_refused_at_its_place() {
    for (bounds, relation, words) in [
        ("nodes = { c = 1 }", "'True'", "subject `c`"),
        ("drop = 1", "'True'", "did you mean `drops`"),
        ("duplicates = 'unlimited'\nordered = true", "'True'", "`ordered` has no meaning"),
        ("start.b2 = {}", "'True'", "node `b2`"),
        ("messages = [{ src = 'x', dest = 'b1' }]", "'True'", "with no `body`"),
        ("messages = [{ src = 'a1', dest = 'a1', body = 0, aftr = 1 }]", "'True'", "aftr"),
        ("prefix = [{ crash = 'a1', wait = 1 }]", "'True'", "`wait` has no meaning"),
        ("", "'a1.ack < 9'", "where a1 = "),
        ("", "{ never = 'sent == received' }", "just one of"),
        ("", "{ never = 'sent == seen[0]' }", "nothing is `seen`"),
        ("", "{ never = 'sent.body.term > 1' }", "where sent = "),
    ] {
        check(bounds, relation).refuses(&[words, "test.morph.toml:"]);
    }
}

#[test]
fn timers_that_only_come_round_hide_no_deadlock_and_make_none() {
    let beating = |beat: u32, bounds: &str, relation: &str| {
        let project = project(&format!("nodes = {{ a = 1, b = 1, e = 1 }}\ndelay = [1, 2]\n{bounds}"), relation);
        project.edit("n.py", "(state or 0) + 1", "0");
        project.edit("n.py", "for n in [1]", &format!("for n in [{beat}]"));
        project.check(&[])
    };
    beating(3, "", &format!("r = {ANSWERED}")).holds(1);
    beating(3, "drops = 1", &format!("r = {ANSWERED}")).says("no answer has come").exits(1);
    // A timer of no ticks stops the clock, but the messages are still on their way.
    beating(0, "", &format!("r = {ANSWERED}")).says("never comes due").exits(3);
}

#[test]
fn a_python_node_that_acts_on_the_order_of_its_keys_is_not_merged() {
    let nodes = "
def a(state, event):
    return 0, [{'dest': 'b1', 'body': name} for name in 'xy' if state is None]
def b(state, event):
    return {} if state is None else {**state, event['body']: 0}, []
";
    let project = project("", "r = 'len(b1) < 3'").file("n.py", format!("{NODES}{nodes}"));
    assert_eq!(states(&project.check(&[]).holds(1)), 5);
}

#[test]
fn a_saved_step_takes_its_own_message_among_those_that_contain_it() {
    let messages = "start = { a1 = 0, b1 = { got = [] } }
        messages = [{ src = 'x', dest = 'b1', body = { type = 'put', msg_id = 1, spare = true } },
                    { src = 'x', dest = 'b1', body = { type = 'put', msg_id = 1 } }]";
    let project = project(messages, r#"r = { never = "received.body == {'type': 'put', 'msg_id': 1}" }"#);
    let run = project.check(&[]).exits(1);
    project.replay(run.failure("violation")).exits(1);
}

#[test]
fn a_node_whose_states_are_random_is_noticed_without_a_budget() {
    let project = project("nodes = { e = 1 }", "r = 'e1 >= 0'");
    project.edit("n.py", "(state or 0) + 1", "random.random()");
    project.check(&[]).says("e1 answers differently").exits(1);
}
