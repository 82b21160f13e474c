//! Runs that never finish: which cycles are failures, which are not, and which the bounds leave open.

use crate::project::{Project, Run, text};

/// `a` offers a parcel to each `b` until it has been thanked. An `e` beats, and follows the least id that it has heard.
const NODES: &str = "
def message(dest, kind, **more):
    return {'dest': dest, 'body': {'type': kind}, **more}
def a(state, event):
    kind, owed = event['body']['type'], ['b1', 'b2'] if state is None else state['owed']
    if kind == 'thanks':
        return {'owed': [it for it in owed if it != event['src']]}, []
    offers = [message(it, 'parcel') for it in owed]
    return {'owed': owed}, offers and offers + [message('a1', 'retry', after=5)]
def b(state, event):
    if state is None:
        return {'has': False}, []
    return {'has': True}, [message(event['src'], 'thanks')]
def e(state, event):
    me, kind = event['dest'], event['body']['type']
    if kind == 'beat':
        return {**state, 'least': min(state['least'], event['src'])}, []
    beats = [message(it, 'beat') for it in ['e1', 'e2'] if it != me]
    return {'least': me, 'leader': state['least'] if state else me}, beats + [message(me, 'round', after=4)]
";
const PARCELS: &str = "nodes = { a = 1, b = 2 }\ndelay = [1, 2]\ndrops = 1";
const DELIVERED: &str = r#"
rests = { at-rest = "a1.owed == []" }
arrives = { eventually = "all(x.has for x in b)" }
thanked = { request = "sent.body.type == 'parcel'", answer = "received.src == seen[0].dest" }
"#;
const WRONG_PEER: (&str, &str) = ("message(it, 'parcel')", "message('b1' if state else it, 'parcel')");
const ELECTION: &str = "nodes = { e = 2 }\ndelay = [1, 2]";

fn project(network: &str, relations: &str) -> Project {
    let suite = format!(
        "subject = {{ a = 'n.py:a', b = 'n.py:b', e = 'n.py:e' }}\n[network]\n{network}\n[relations]\n{relations}"
    );
    Project::new().file("n.py", NODES).file("test.morph.toml", suite)
}

/// One node, `a1`, with these statements for its step. `kind` is the type of its event.
fn alone(step: &str, bounds: &str, relation: &str) -> Run {
    let project = project(&format!("nodes = {{ a = 1 }}\n{bounds}"), &format!("r = {relation}"));
    let head = "def a(state, event):\n    kind = event['body']['type']";
    let helpers = "def send(*kinds): return [message('a1', it) for it in kinds]\ndef timer(kind, after): return [message('a1', kind, after=after)]";
    project.file("n.py", format!("{NODES}{helpers}\n{head}{}", step.replace('\n', "\n    "))).check(&[])
}

fn verdicts(run: &Run) -> [&str; 3] {
    ["rests", "arrives", "thanked"].map(|it| text(&run.relation(it)["verdict"]))
}

#[test]
fn a_retry_to_the_wrong_peer_is_printed_drawn_saved_and_replayed() {
    let project = project(PARCELS, DELIVERED);
    project.check(&[]).holds(1);
    project.edit("n.py", WRONG_PEER.0, WRONG_PEER.1);
    let run = project.check(&["--html", "page.html"]).exits(1);
    let failure = run.failure("violation");
    insta::assert_snapshot!(format!(
        "{}\n{}\n{:#}",
        text(&failure["written"]["trace"]),
        text(&failure["message"]),
        failure["narrative"]
    ));
    assert_eq!(failure["inputs"]["trace"][3]["cycle"].as_array().unwrap().len(), 3, "{run}");
    assert!(project.read("page.html").contains("class=\"cycle\""));
    project.replay(failure).says("livelock").exits(1);
    project.edit("test.morph.toml", "drops = 1", "drops = 1\ndepth = 2");
    assert_eq!(verdicts(&project.check(&[]).says("found in the saved failure").exits(1)), ["failed"; 3]);
    // The same steps, while a counter keeps the states from repeating.
    project.edit("n.py", "return {'has': True}", "return {'has': True, 'count': state.get('count', 0) + 1}");
    project.replay(failure).says("no longer repeat").exits(3);
    project.write("n.py", NODES);
    project.replay(failure).says("can't be taken").exits(0);
}

#[test]
fn a_receiver_that_thanks_only_once_keeps_the_sender_waiting() {
    let project = project(PARCELS, DELIVERED);
    project.edit("n.py", "[message(event['src'], 'thanks')]", "[message(event['src'], 'thanks')][state['has']:]");
    let run = project
        .check(&[])
        .says("a1's parcel to b2 is waiting for a step in which received.src == seen[0].dest")
        .exits(1);
    assert_eq!(verdicts(&run), ["failed", "held", "failed"]);
}

#[test]
fn nodes_that_never_rest_agree_or_have_a_split_brain() {
    let relations = "rests = { at-rest = 'e1.leader == e2.leader' }\nstays = { eventually = 'e1.leader == e2.leader' }";
    let project = project(&format!("{ELECTION}\ndrops = 'unlimited'\npartitions = 1"), relations);
    project.check(&[]).holds(1);
    project.edit("n.py", "min(state['least'], event['src'])", "state['least']");
    let run = project.check(&[]).says("livelock").says("e1.leader differs from e2.leader").exits(1);
    assert_eq!(run.failure("violation")["relations"], serde_json::json!(["rests", "stays"]));
}

#[test]
fn what_comes_true_again_and_again_is_not_eventually_true() {
    project(ELECTION, "r = { at-rest = \"e2.least == 'e1'\" }").check(&[]).holds(1);
    project(ELECTION, "r = { eventually = \"e2.least == 'e1'\" }").check(&[]).says("e2.least is not 'e1'").exits(1);
    project(ELECTION, "r = { eventually = 'False', when = \"e2.leader == 'e2'\" }")
        .check(&[])
        .says("checked nothing")
        .exits(3);
}

#[test]
fn a_list_that_has_emptied_is_checked_and_one_that_was_never_filled_is_not() {
    project(PARCELS, "r = { eventually = \"'b1' not in a1.owed\" }").check(&[]).holds(1);
    project(PARCELS, "r = { eventually = \"'b1' not in a1.owed[2:]\" }").check(&[]).says("checked nothing").exits(3);
    project(PARCELS, "r = 'a1.owed[2:] == []'").check(&[]).holds(1);
}

#[test]
fn a_cycle_that_keeps_a_message_or_a_timer_waiting_is_no_failure() {
    for (waiting, bounds) in [("send('end')", ""), ("timer('end', 9)", ""), ("timer('end', 9)", "delay = [0, 1]")] {
        let step = format!(
            "
if kind == 'init': return None, send('ping') + {waiting}
return ({{'done': True}}, []) if kind == 'end' else (state, send('pong' if kind == 'ping' else 'ping'))"
        );
        // The formula makes no sense before the end, and is not asked there.
        alone(&step, bounds, "{ eventually = 'a1.done' }").holds(1);
    }
}

#[test]
fn a_request_that_is_answered_and_made_again_in_one_step_is_answered() {
    let relation = "{ request = \"sent.body.type == 'ping'\", answer = 'received == seen[0]' }";
    alone("\nreturn 0, send('ping')", "", relation).holds(1);
    alone("\nreturn 0, send('ping')", "", &relation.replace("received ==", "received !=")).exits(1);
}

#[test]
fn a_timer_that_is_always_set_again_depends_on_the_ticks() {
    let step = |ticks: u32| {
        format!("\nif kind == 'end': return 1, []\nreturn state or 0, timer('beat', 3) + timer('end', {ticks})")
    };
    alone(&step(2), "delay = 1", "{ eventually = 'a1 == 1' }").holds(1);
    alone(&step(4), "delay = 1", "{ eventually = 'a1 == 1' }").says("livelock").exits(1);
    alone(&step(4), "", "{ eventually = 'a1 == 1' }").says("a1's timer end, which may always be set again").exits(3);
}

#[test]
fn a_full_queue_sustains_no_failure() {
    // The noise may fill the queue just before each `end` is sent, but not for ever.
    let unlucky = "
if kind == 'init': return 0, timer('a', 1) + timer('b', 1)
if kind in 'ab': return state, timer(kind, 1) + send('noise' if kind == 'a' else 'end')
return int(state or kind == 'end'), []";
    alone(unlucky, "capacity = 1", "{ eventually = 'a1 == 1' }").holds(1);
    let starved = unlucky.replace("send('noise' if kind == 'a' else 'end')", "send('noise', 'end')");
    alone(&starved, "capacity = 1", "{ eventually = 'a1 == 1' }").says("raise `capacity`").exits(3);
    let once = "\nreturn (0, send('noise', 'end')) if kind == 'init' else (int(state or kind == 'end'), [])";
    alone(once, "capacity = 1", "{ eventually = 'a1 == 1' }").says("a full queue lost a message").exits(1);
    alone(&starved, "capacity = 2", "{ eventually = 'a1 == 1' }").holds(1);
}

#[test]
fn unlimited_duplicates_end_and_rescue_nothing() {
    let flips = "\nreturn (0, send('flip')) if kind == 'init' else (1 - state, [])";
    let early = "
if kind == 'init': return 0, send('go') + timer('ready', 1)
return state + (kind == ['ready', 'go', ''][state]), []";
    let run = alone(flips, "duplicates = 'unlimited'", "{ at-rest = 'a1 == 1' }").says("a copy of flip").exits(1);
    assert!(text(&run.failure("violation")["message"]).starts_with("deadlock"), "{run}");
    alone(early, "duplicates = 'unlimited'", "{ eventually = 'a1 == 2' }").says("1. a1 receives go").exits(1);
}

#[test]
fn a_livelock_is_found_among_endless_states_and_their_cause_is_named() {
    let project = project("nodes = { a = 1, b = 2 }\ndrops = 1", DELIVERED);
    project.edit("test.morph.toml", "subject =", "memory = '16MiB'\nsubject =");
    project.check(&["--budget", "2s"]).says("is sent faster than it has to arrive").exits(3);
    project.edit("n.py", WRONG_PEER.0, WRONG_PEER.1);
    assert_eq!(verdicts(&project.check(&[]).says("livelock").exits(1)), ["failed"; 3]);
}

#[test]
fn a_counter_that_keeps_states_from_repeating_is_named() {
    let project = project(ELECTION, "r = { eventually = 'e1.leader == e2.leader' }");
    project.edit("n.py", "{'least': me,", "{'least': me, 'epoch': state['epoch'] + 1 if state else 0,");
    project.edit("test.morph.toml", "subject =", "memory = '16MiB'\nsubject =");
    project.check(&[]).says("differ most in `epoch`;").exits(3);
}

#[test]
fn mutate_rates_these_relations_and_tells_a_survivor_in_words() {
    let project = project(PARCELS, DELIVERED);
    let run = project.finish(project.reporting(&["mutate"]).spawn().unwrap()).exits(0);
    let mutants = run.suite()["mutants"].as_array().unwrap();
    let mutant = |after: &str| mutants.iter().find(|it| text(&it["after"]).contains(after)).unwrap();
    assert_eq!(
        mutant("if it == event['src']")["killed_by"],
        serde_json::json!(["rests", "arrives", "thanked"]),
        "{run}"
    );
    assert_eq!(
        mutant("after=6")["difference"]["narrative"].as_array().unwrap()[..3],
        [
            "when a1 starts",
            "  the original sets the timer retry for 5 ticks",
            "  the mutant sets the timer retry for 6 ticks"
        ]
    );
    assert!(!run.to_string().contains("instead_of"), "{run}");
}

#[test]
fn with_unlimited_duplicates_each_of_two_equal_messages_arrives() {
    let counts =
        |sent: usize| format!("\nreturn (0, send(*['add'] * {sent})) if kind == 'init' else (min(state + 1, 9), [])");
    let unlimited = "duplicates = 'unlimited'";
    alone(&counts(2), unlimited, "{ eventually = 'a1 >= 2' }").holds(1);
    alone(&counts(2), &format!("{unlimited}\ndrops = 1"), "{ eventually = 'a1 >= 1' }").holds(1);
    alone(&counts(2), unlimited, "{ eventually = 'a1 >= 3' }").says("2. a1 receives add").exits(1);
    alone(&counts(9), unlimited, "{ eventually = 'a1 == 9' }").says("give `duplicates` a number").exits(3);
}

#[test]
fn with_unlimited_duplicates_only_what_has_yet_to_arrive_is_in_flight() {
    let relation = "{ eventually = 'len(in_flight) == 0' }";
    alone("\nreturn 0, send('once') if kind == 'init' else []", "duplicates = 'unlimited'", relation).holds(1);
    let nags = "\nreturn 0, [] if kind == 'nag' else send('nag') + timer('again', 1)";
    alone(nags, "duplicates = 'unlimited'", relation).says("livelock").exits(1);
}

#[test]
fn a_saved_trace_without_a_cycle_may_end_where_a_message_goes_round() {
    let project = project("nodes = { a = 1, b = 2 }\nduplicates = 'unlimited'", "r = { at-rest = 'a1.owed == []' }");
    project.edit("n.py", "[message(event['src'], 'thanks')]", "[]");
    let run = project.check(&[]).says("livelock").exits(1);
    let path = text(&run.failure("violation")["saved"]);
    let mut saved: serde_json::Value = serde_json::from_str(&project.read(path)).unwrap();
    saved["inputs"]["trace"].as_array_mut().unwrap().pop();
    project.write(path, saved.to_string());
    project.replay(run.failure("violation")).says("livelock").exits(1);
    saved["inputs"]["trace"] = serde_json::json!([{ "cycle": [] }]);
    project.write(path, saved.to_string());
    project.replay(run.failure("violation")).refuses(&[path, "is no step"]);
}

#[test]
fn a_formula_without_a_value_where_a_run_ends_does_not_hold() {
    let step = "\nreturn ([], send('put')) if kind == 'init' else ([3], [])";
    alone(step, "", "{ eventually = 'max(a1) == 3' }").holds(1);
    alone(step, "drops = 1", "{ eventually = 'max(a1) == 3' }").says("neither true nor false").exits(3);
    alone(step, "drops = 1", "{ eventually = 'a1 == 3' }").says("1. put from a1 to a1 is lost").exits(3);
    alone(step, "drops = 1", "{ eventually = 'all(a1 == 3)' }").holds(1);
    alone(step, "drops = 1", "{ at-rest = 'a1[0] == 3' }").refuses(&["1. put from a1 to a1 is lost"]);
}

#[test]
fn a_view_that_hides_a_count_of_tries_makes_no_livelock() {
    let tries = |most: &str, more: &str| {
        let node = format!(
            "def a(events):\n    goes_on = len(events) < {most}\n    return goes_on, [{{'dest': 'a1', 'body': 0, {more}}}] * goes_on"
        );
        let project = project("nodes.a = { replay = 'views' }", "r = { eventually = 'not a1' }");
        project.file("n.py", format!("{NODES}{node}")).check(&[])
    };
    for (more, end) in [("", "livelock"), ("'after': 1", "deadlock")] {
        tries("5", more).says("a1's view leaves out something").exits(3);
        tries("1e9", more).says(end).exits(1);
    }
}

#[test]
fn where_one_id_goes_to_two_nodes_each_has_to_reply() {
    let replies = |condition: &str| {
        let nodes = format!(
            "def a(state, event): return 0, [{{'dest': it, 'body': {{'msg_id': 1}}}} for it in ['b1', 'b2'] if state is None]
def b(state, event): return 0, [{{'dest': 'a1', 'body': {{'in_reply_to': 1}}}}] * (state == 0 and {condition})"
        );
        let project = project("nodes = { a = 1, b = 2 }", "r = { request = \"'msg_id' in sent.body\" }");
        project.file("n.py", format!("{NODES}{nodes}")).check(&[])
    };
    replies("True").holds(1);
    replies("event['dest'] == 'b1'").says("a1 is waiting for a reply to {\"msg_id\": 1}, which it sent to b2").exits(1);
}

#[test]
fn a_false_formula_is_told_with_the_names_of_its_nodes() {
    for (formula, words) in [
        ("any(x.leader == 'e2' for x in e)", "any(x.leader == 'e2' for x in e) is false"),
        ("all('e2' in [x.leader] for x in [e2])", "'e2' is not in [e2.leader]"),
        ("all(v == 'e2' for x in [e2] for v in [x.leader])", "v is not 'e2', where x is e2"),
        ("{e1.leader} <= {'e2'}", "{e1.leader} is not a subset of {'e2'}"),
    ] {
        project(ELECTION, &format!("r = {{ at-rest = \"{formula}\" }}")).check(&[]).says(words).exits(1);
    }
}

#[test]
fn with_unlimited_duplicates_retries_that_change_nothing_add_no_states() {
    let states = |relation: &str| {
        let project = project("nodes = { a = 1, b = 2 }\nduplicates = 'unlimited'", &format!("r = {relation}"));
        project.check(&[]).holds(1).suite()["network"]["states"].clone()
    };
    assert_eq!(states("{ eventually = 'a1.owed == []' }"), states("'len(a1.owed) <= 2'"));
}
