//! The keys of a suite and of its relations. Those of subjects and inputs stand beside their parsers.

use morphcheck::results::FailureKind;
use morphcheck_formula::keys::{self, names};
use morphcheck_formula::{Key, Repeats, Takes, Tolerance, Vocabulary};
use morphcheck_subject::Subject;

use crate::catalog::Catalog;
use crate::options::{MOST_CASES, MOST_JOBS};

pub fn failure_kinds() -> Vec<(&'static str, FailureKind)> {
    [("fail", FailureKind::Violation)].into_iter().chain(FailureKind::ALL.map(|kind| (kind.name(), kind))).collect()
}

const TIME: Takes = Takes::Matching("^\\s*[0-9].*[a-zA-Z]\\s*$");

const WHEN: Key = Key::new("when", Takes::Text, "A formula; where it is false, the case is skipped and counted");
const TOLERANCE: Key = Key::new(
    "tolerance",
    Takes::Shared("tolerance", &Takes::Table(Tolerance::KEYS)),
    "How far apart numbers may be and still count as equal",
);
const EXPECT: Key = Key::new(
    "expect",
    Takes::Choice(|_| names(failure_kinds())),
    "A known failure: it is shown and exits 0, and exits 1 once it stops. \"fail\" is a violation",
);
const REPEATS: Key = Key::new(
    "repeats",
    Takes::Count(1, Repeats::MOST_RUNS as u64),
    "How often each case runs, for a noisy subject. It fails if significantly many runs fail in one way",
);
const EVERY_RUN: Key = Key::new("every-run", Takes::Flag, "With `repeats`, one run that fails is enough");
const MAY_FAIL: Key =
    Key::new("may-fail", Takes::Below(1.0), "A claim about a rate: at most this share of the cases may break it");
const SHRINK: Key = Key::new("shrink", Takes::Flag, "With false, a failing case is kept as it is");
const PYTHON: Key =
    Key::required("python", Subject::TARGET, "A Python function that asserts the relation, as \"file.py:function\"");

pub const FORMULA: &[Key] = &[
    Key::required("holds", Takes::Text, "The formula that must be true"),
    WHEN,
    TOLERANCE,
    EXPECT,
    REPEATS,
    EVERY_RUN,
    MAY_FAIL,
    SHRINK,
];

pub const SCRIPT: &[Key] = &[
    PYTHON,
    Key::new("args", Takes::List(&Takes::Text), "The subjects and inputs that it is given. Default: its parameters"),
    WHEN,
    EXPECT,
    REPEATS,
    EVERY_RUN,
    MAY_FAIL,
    SHRINK,
];

/// Those, and the ones that the domains add.
pub fn script(vocabulary: Vocabulary) -> Vec<Key> {
    SCRIPT.iter().copied().chain(Subject::class_keys(vocabulary)).collect()
}

pub const LEAK: &[Key] = &[
    Key::required("leak", Takes::Text, "A formula whose calls are repeated, and must not make memory keep growing"),
    WHEN,
    EXPECT,
];

const UNLESS: Key = Key::new("unless", Takes::Text, "An event that calls off what has begun");
/// The relations of a network, from the invariant on.
pub const ORACLES: &[&[Key]] = &[
    &[FORMULA[0], WHEN, TOLERANCE, EXPECT],
    &[
        Key::required(
            "at-rest",
            Takes::Text,
            "What must be true where nothing more happens, and somewhere on each fair cycle",
        ),
        WHEN,
        TOLERANCE,
        EXPECT,
    ],
    &[
        Key::required("never", Takes::OneOrMore(&Takes::Text), "Events that must not come in this order"),
        UNLESS,
        EXPECT,
    ],
    &[
        Key::required("request", Takes::Text, "An event that every fair run must answer"),
        Key::new("answer", Takes::Text, "The event that answers it. Default: its sender receives an `in_reply_to`"),
        UNLESS,
        EXPECT,
    ],
    &[
        Key::required("eventually", Takes::Text, "What must come true on every fair run, and stay so"),
        WHEN,
        TOLERANCE,
        EXPECT,
    ],
];

fn relation(vocabulary: Vocabulary) -> Vec<Vec<Key>> {
    [FORMULA, &script(vocabulary), LEAK].iter().chain(&ORACLES[1..]).map(|it| it.to_vec()).collect()
}

/// Of an item of `use`, beside its name and the keys that the catalog adds.
pub const USE: &[Key] = &[TOLERANCE, EXPECT, WHEN, REPEATS, EVERY_RUN, MAY_FAIL, SHRINK];
/// Of an item whose relation has a keyword.
pub const KEYWORD: Key = Key::new("keyword", Takes::Text, "What the subject calls the relation's keyword");
pub const WITH: Key = Key::new("with", Takes::Text, "A formula for a dict of the subject's further keywords");
const USES: &str = "Relations and families from `morphcheck catalog`";

pub const FORMAT: u64 = 1;

/// The catalog adds its parameters, and says what `use` takes.
pub const SUITE: &[Key] = &[
    Key::new("format", Takes::Count(1, FORMAT), "The version of the suite format. Default: 1"),
    Key::new("use", Takes::Anything, USES),
    Key::new("only", Takes::OneOrMore(&Takes::Text), "The names of the relations to run, in this order. Default: all"),
    Key::new("subject", Takes::Named(&Subject::TAKES), "The programs under test, by the names that formulas call"),
    Key::new("helpers", Takes::Named(&Subject::TAKES), "Programs that formulas may call, and that are not under test"),
    Key::new("inputs", Takes::Named(&Takes::Input), "The variables, and what each ranges over; a list is a union"),
    Key::new(
        "relations",
        Takes::Named(&Takes::Either(&[Takes::Text, Takes::KindsOf(relation)])),
        "What must be true, by name: formulas, or Python functions",
    ),
    Key::new(
        "network",
        Takes::Table(morphcheck_network::KEYS),
        "Nodes that exchange messages, and the bounds of the search",
    ),
    Key::new("timeout", TIME, "The time that each call may take. Default: \"10s\""),
    Key::new(
        "memory",
        Takes::Either(&[Takes::Matching("^([0-9]|unlimited$)"), Takes::Count(1 << 20, u64::MAX)]),
        "What a worker may take beyond what loading took, or \"unlimited\". Default: \"2GiB\"",
    ),
    TOLERANCE,
    EXPECT,
    Key::new("seed", Takes::Count(0, u64::MAX), "Where the random cases start from. Default: 0"),
    Key::new(
        "cases",
        Takes::Either(&[Takes::Count(1, MOST_CASES), Takes::Choice(|_| vec!["all"]), Takes::Matching("^[0-9_,]+$")]),
        "Cases for each relation, or \"all\". Default: 1000",
    ),
    Key::new("budget", TIME, "Start no case after this long, such as \"30s\""),
    Key::new("jobs", Takes::Count(1, MOST_JOBS), "Workers that run at once. Default: one for each core"),
    Key::new("fail-fast", Takes::Flag, "Stop at the first unexpected failure"),
    Key::new(
        "guided",
        Takes::Flag,
        "Also search for inputs that reach the subjects' rare branches. Default: briefly, for C and C++ under a budget",
    ),
    Key::new("python", Takes::Text, "The interpreter for Python subjects"),
    Key::new(
        "simulator",
        Takes::Choice(|vocabulary| names(vocabulary.simulators())),
        "Where missions are flown. Default: \"embedded\"",
    ),
    REPEATS,
    SHRINK,
    Key::new(
        "false-alarm",
        Takes::Below(1.0),
        "With `repeats` or `may-fail`, the most chance that noise decides a relation. Default: 0.01",
    ),
];

pub fn parameters(catalog: &'static Catalog) -> impl Iterator<Item = Key> {
    catalog.parameter.iter().map(|(name, parameter)| {
        let takes = match (parameter.range, &parameter.choices) {
            (Some((least, most)), _) => Takes::Count(least, most),
            (_, Some(choices)) => Takes::Names(choices),
            _ => Takes::Number,
        };
        Key::new(name, takes, &parameter.about)
    })
}

/// The JSON Schema of suite files.
pub fn schema(catalog: &'static Catalog) -> serde_json::Value {
    let lasting = |takes: Takes| -> &'static Takes { Box::leak(Box::new(takes)) };
    let name = Takes::Shared("catalog-name", lasting(Takes::Described(Vec::from_iter(catalog.names()).leak())));
    let mut keys = [&[Key::required("name", name, "A relation or a family from `morphcheck catalog`")], USE].concat();
    keys.extend([KEYWORD, WITH]);
    keys.extend(catalog.bindable().map(|(name, about)| Key::new(name, Takes::Text, about)).chain(parameters(catalog)));
    let item = Takes::Shared("use", lasting(Takes::Either(vec![name, Takes::Table(keys.leak())].leak())));
    let mut suite = Vec::from_iter(SUITE.iter().copied().chain(parameters(catalog)));
    suite[1] = Key::new("use", Takes::Either(vec![item, Takes::List(lasting(item))].leak()), USES);
    keys::schema("morphcheck suite", &suite, catalog.vocabulary)
}
