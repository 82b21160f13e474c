//! The search beside a brute-force one, on small random networks.

mod brute_force;
mod protocol;

use std::collections::BTreeMap;
use std::sync::Arc;

use morphcheck::random::Stream;
use morphcheck_formula::{Callee, Entry, Setting, Vocabulary};

use crate::{Ending, Network, Oracle, Plan, Script, Trouble, Unjudged, explore};
use brute_force::Runs;
use protocol::Protocol;

const NETWORKS: u64 = 1500;
/// The seed of a network in which absorbing one message makes an earlier one futile.
const ABSORBS_IN_TURN: u64 = 2698;
const RELATIONS: &str = r#"
[relations]
at-rest.at-rest = "n1 <= n2"
eventually.eventually = "n1 <= n2"
request = { request = "sent.body == 0", answer = "received.body == 1 and received.dest == seen[0].src" }
"#;

fn parse(protocol: &Protocol) -> (Arc<Network>, Arc<[Oracle]>) {
    let (suite, vocabulary) = (Setting::parse(&(protocol.table() + RELATIONS)).unwrap(), Vocabulary(&[]));
    let callees = [Callee { name: "n".into(), is_helper: false, is_relation: false }];
    let network = Network::parse(suite.get("network").unwrap(), &callees, &[], vocabulary).unwrap();
    let oracle = |it: &Entry| Oracle::parse(&it.key, &it.key, &it.value, &network, vocabulary).unwrap();
    let oracles = suite.get("relations").unwrap().entries().unwrap().iter().map(oracle).collect();
    (Arc::new(network), oracles)
}

#[test]
fn fair_cycles_are_those_that_brute_force_finds() {
    let mut counts: BTreeMap<(&str, usize), u64> = BTreeMap::new();
    for seed in (0..NETWORKS).chain([ABSORBS_IN_TURN]) {
        let protocol = Protocol::random(&mut Stream::new(23).at(seed));
        let Some(runs) = Runs::of(&protocol) else { continue };
        let (network, oracles) = parse(&protocol);
        let run = |plan| explore(&network, &oracles, &plan, &mut protocol.clone(), &|_| {}).unwrap();
        let found = run(Plan::default());
        assert!(matches!(found.ending, Ending::Complete | Ending::Settled), "{:?}", found.ending);
        for (oracle, is_broken) in runs.verdicts().into_iter().enumerate() {
            let breaks = |trouble: &Trouble| matches!(trouble, Trouble::Broke { oracle: own, .. } if *own == oracle);
            let trace = found.counterexamples.iter().find(|it| breaks(&it.trouble)).map(|it| &it.trace);
            let context =
                format!("seed {seed}, oracle {oracle}: {}\n{:#?}", protocol.table(), trace.map(|it| &it.lines));
            let is_open = trace.is_none() && matches!(found.unjudged[oracle], Some(Unjudged::Open(_)));
            // With unlimited duplicates, a cycle that brute force finds may be one that the search only doubts.
            assert!(trace.is_some() == is_broken || (is_open && protocol.keeps_messages()), "{context}");
            assert!(!is_open || protocol.delay.is_none() || protocol.capacity.is_some(), "{context}");
            if let Some(trace) = trace {
                let again =
                    run(Plan { only: Script::read(trace.value().as_sequence().unwrap()).ok(), ..Plan::default() });
                assert!(again.counterexamples.iter().any(|it| breaks(&it.trouble)), "not replayed: {context}");
            }
            let outcome = match trace {
                Some(trace) if trace.length().contains("cycle") => "livelock",
                Some(_) => "deadlock",
                None if is_open => "open",
                None => "held",
            };
            *counts.entry((outcome, oracle)).or_default() += 1;
        }
    }
    for oracle in 0..3 {
        let count = |outcome| counts.get(&(outcome, oracle)).copied().unwrap_or(0);
        assert!(["livelock", "deadlock", "held"].iter().all(|it| count(it) >= 30), "{counts:?}");
        assert!(count("open") * 5 < count("held"), "{counts:?}");
    }
}
