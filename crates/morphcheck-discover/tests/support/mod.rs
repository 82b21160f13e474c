//! The plan that these tests start from.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use morphcheck_discover::{Entrances, Plan};
use morphcheck_formula::Vocabulary;
use morphcheck_formula::discovery::Narrowing;
use morphcheck_subject::Limits;
use morphcheck_suite::SuiteFile;
use morphcheck_suite::catalog::Catalog;

/// Its clock shows only the milliseconds that a test adds to `elapsed`.
pub fn plan(vocabulary: Vocabulary, narrowing: Narrowing, elapsed: &'static AtomicU64) -> Plan<'static> {
    let file = SuiteFile { name: "f".into(), folder: "/".into(), ..SuiteFile::default() };
    let start = Instant::now();
    Plan {
        catalog: Catalog::of(vocabulary).unwrap(),
        file: Box::leak(Box::new(file)),
        subjects: None,
        entrances: Entrances { arrays: Some(0), lists: None },
        annotation: "",
        is_in_module: false,
        is_untyped: false,
        traits: &[],
        narrowing,
        examples: &[],
        required: &[],
        rounds: 1,
        seed: 0,
        limits: Limits::default(),
        budget: Duration::from_secs(10),
        clock: Box::leak(Box::new(move || start + Duration::from_millis(elapsed.load(Relaxed)))),
        announce: &|_| {},
    }
}
