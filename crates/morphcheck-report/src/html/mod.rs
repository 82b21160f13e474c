//! The report as one page that works offline. It reads without its script, which adds zoom and pixel values.

mod failure;
mod figure;
mod graph;
mod mutation;
mod picture;
mod plane;
mod sequence;
mod tiles;

use std::cmp::Reverse;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use minijinja::{AutoEscape, Environment, Value as View, context};
use morphcheck::results::Verdict;
use morphcheck::words::{brief, counted, grouped};
use morphcheck_mutant::Operator;
use sha2::{Digest, Sha256};

use crate::mutation::Rate;
use crate::text::inert;
use crate::{Command, Failure, Level, RelationReport, Report, Status, SuiteReport, terminal};
use picture::Gallery;

const TEMPLATES: [(&str, &str); 6] = [
    ("when", include_str!("templates/when.html")),
    ("page", include_str!("templates/page.html")),
    ("failure", include_str!("templates/failure.html")),
    ("tiles", include_str!("templates/tiles.html")),
    ("figure", include_str!("templates/figure.html")),
    ("mutation", include_str!("templates/mutation.html")),
];

pub fn page(report: &Report) -> String {
    let mut gallery = Gallery::default();
    let suites: Vec<_> =
        report.suites.iter().sorted_by_key(|it| gravity(it)).map(|it| suite(it, &mut gallery)).collect();
    let has_mutants = report.suites.iter().any(|it| it.command == Command::Mutate);
    let has_values = has_mutants || report.suites.iter().any(|it| !it.failures.is_empty() || !it.findings.is_empty());
    let style = [
        include_str!("assets/page.css"),
        if has_values { include_str!("assets/values.css") } else { "" },
        if has_mutants { include_str!("assets/mutation.css") } else { "" },
    ];
    let script = [
        if gallery.pixels.is_empty() { "" } else { include_str!("assets/zoom.js") },
        if has_values { include_str!("assets/copy.js") } else { "" },
        if has_values || suites.len() > 1 { include_str!("assets/links.js") } else { "" },
    ];
    // A browser hashes the text after it has normalised the line ends.
    let [style, script] = [style.concat(), script.concat()].map(|text| text.replace('\r', ""));
    let hash = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src {}; script-src {}; base-uri 'none'; form-action 'none'",
        hash(&style),
        hash(&script)
    );
    let view = context! {
        status => report.status, headline => report.headline(), version => env!("CARGO_PKG_VERSION"),
        pixels => gallery.pixels, suites, has_mutants, policy, style, script,
    };
    environment().get_template("page").and_then(|page| page.render(view)).expect("the templates take any report")
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    // All of the users' text passes through here.
    environment.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => minijinja::escape_formatter(out, state, &inert(text).into()),
        None => minijinja::escape_formatter(out, state, value),
    });
    environment.add_filter("grouped", |number: u64| grouped(number));
    environment.add_filter("counted", |number: u64, noun: &str| counted(number, noun));
    environment.add_filter("brief", brief);
    environment.add_filter("operator", |name: &str| {
        Operator::ALL.iter().find(|it| it.name() == name).map_or("", |it| it.about())
    });
    environment.add_filter("percent", |rate: View| {
        let field = |name| rate.get_attr(name).ok().and_then(|it| it.as_usize()).unwrap_or(0);
        terminal::percent(Rate::new(field("count"), field("of")))
    });
    for (name, text) in TEMPLATES {
        environment.add_template(name, text).expect("the templates are fixed");
    }
    environment
}

/// The least for the suite that a reader should see first.
fn gravity(suite: &SuiteReport) -> (bool, Reverse<Status>, bool) {
    let is_bug =
        suite.failures.iter().any(|it| !it.expected) || suite.findings.iter().any(|it| it.level != Level::Refusal);
    (!is_bug, Reverse(suite.status), suite.failures.is_empty() && suite.findings.is_empty())
}

fn relation(relation: &RelationReport) -> View {
    let story = match relation.verdict {
        Verdict::Failed if relation.states.is_some() => "a trace breaks it".into(),
        Verdict::Failed if relation.reason.is_none() => {
            format!("{} of {} failed", grouped(relation.failed), counted(relation.checked, "case"))
        }
        _ => terminal::story(relation, false),
    };
    context! { story, ..View::from_serialize(relation) }
}

fn suite(suite: &SuiteReport, gallery: &mut Gallery) -> View {
    let mut failures = Vec::from_iter(&suite.failures);
    failures.sort_by_key(|it| it.expected);
    let mut card = |failure: &Failure| {
        let own = suite.relations.iter().find(|it| Some(&it.name) == failure.relations.first());
        context! { only_when => own.and_then(|it| it.when.as_ref()), ..failure::view(failure, gallery) }
    };
    let mut cards = Vec::from_iter(failures.into_iter().map(&mut card));
    for it in suite.findings.iter().sorted_by_key(|it| it.level) {
        let reproduction = failure::ends(&it.reproduction);
        let is_whole = reproduction == it.reproduction;
        cards.push(context! { level => it.level, also_in => it.also_in, old_refused => it.old_refused, reproduction, is_whole, ..card(&it.failure) });
    }
    // `discover` tries many relations on the chance that they hold, and those that don't are no failures.
    let is_guess = |it: &&RelationReport| suite.command == Command::Discover && it.verdict == Verdict::Inapplicable;
    let (guesses, mut relations): (Vec<_>, Vec<_>) = suite.relations.iter().partition(is_guess);
    relations.sort_by_key(|it| (it.verdict != Verdict::Failed, it.verdict == Verdict::Held));
    let open = relations.iter().filter(|it| matches!(it.verdict, Verdict::Vacuous | Verdict::Inconclusive));
    let SuiteReport { name, status, seed, cases, calls, exhaustive, stopped, unmet, notes, errors, network, .. } =
        suite;
    context! {
        name, status, seed, cases, calls, exhaustive, stopped, unmet, notes, errors, network,
        seconds => format!("{:.1}", suite.seconds),
        scope => Vec::from_iter(suite.scope.iter().map(|it| it.lines().join("\n"))),
        failures => cards,
        discovery => suite.discovery,
        compared => suite.compared.as_ref().map(|it| {
            let unreached = Vec::from_iter(it.unreached.iter().map(|it| format!("{}  {}", it.place(), it.text))).join("\n");
            context! { old => it.old, new => it.new, outcome => suite.outcome(), remarks => it.remarks(), unreached }
        }),
        open => View::from_iter(open.map(|it| relation(it))),
        relations => View::from_iter(relations.iter().map(|it| relation(it))),
        guesses => View::from_iter(guesses.into_iter().map(relation)),
        tally => (suite.command == Command::Check).then(|| terminal::tally(&suite.relations)),
        mutation => (suite.command == Command::Mutate).then(|| mutation::view(suite, gallery)),
    }
}
