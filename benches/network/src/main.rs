//! Gray and Lamport's two-phase commit, written directly for Stateright. Given a number of resource managers, it searches
//! breadth first on one thread and prints the number of states.

use std::collections::BTreeSet;

use stateright::{Checker, Model, Property};

struct TwoPhaseCommit {
    resources: usize,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct State {
    resources: Vec<Resource>,
    manager: Manager,
    prepared: Vec<bool>,
    sent: BTreeSet<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Resource {
    Working,
    Prepared,
    Committed,
    Aborted,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Manager {
    Undecided,
    Committed,
    Aborted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Message {
    Prepared(usize),
    Commit,
    Abort,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Commit,
    Abort,
    ReceivePrepared(usize),
    Prepare(usize),
    GiveUp(usize),
    ReceiveCommit(usize),
    ReceiveAbort(usize),
}

impl Model for TwoPhaseCommit {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        vec![State {
            resources: vec![Resource::Working; self.resources],
            manager: Manager::Undecided,
            prepared: vec![false; self.resources],
            sent: BTreeSet::new(),
        }]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        let is_undecided = state.manager == Manager::Undecided;
        if is_undecided {
            actions.push(Action::Abort);
            if state.prepared.iter().all(|&it| it) {
                actions.push(Action::Commit);
            }
        }
        for at in 0..self.resources {
            if is_undecided && state.sent.contains(&Message::Prepared(at)) {
                actions.push(Action::ReceivePrepared(at));
            }
            if state.resources[at] == Resource::Working {
                actions.extend([Action::Prepare(at), Action::GiveUp(at)]);
            }
            if state.sent.contains(&Message::Commit) {
                actions.push(Action::ReceiveCommit(at));
            }
            if state.sent.contains(&Message::Abort) {
                actions.push(Action::ReceiveAbort(at));
            }
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut next = state.clone();
        match action {
            Action::Commit => {
                next.manager = Manager::Committed;
                next.sent.insert(Message::Commit);
            }
            Action::Abort => {
                next.manager = Manager::Aborted;
                next.sent.insert(Message::Abort);
            }
            Action::ReceivePrepared(at) => next.prepared[at] = true,
            Action::Prepare(at) => {
                next.resources[at] = Resource::Prepared;
                next.sent.insert(Message::Prepared(at));
            }
            Action::GiveUp(at) | Action::ReceiveAbort(at) => next.resources[at] = Resource::Aborted,
            Action::ReceiveCommit(at) => next.resources[at] = Resource::Committed,
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("consistent", |_, state: &State| {
            !(state.resources.contains(&Resource::Committed) && state.resources.contains(&Resource::Aborted))
        })]
    }
}

fn main() {
    let resources = std::env::args().nth(1).and_then(|it| it.parse().ok()).expect("give a number of resource managers");
    let checker = TwoPhaseCommit { resources }.checker().threads(1).spawn_bfs().join();
    checker.assert_properties();
    println!("{}", checker.unique_state_count());
}
