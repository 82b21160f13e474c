//! The report as one page that works offline. It reads without its script, which adds zoom and pixel values.

mod failure;
mod figure;
mod graph;
mod mutation;
mod picture;
mod plane;
mod tiles;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::{AutoEscape, Environment, Value as View, context};
use morphcheck::results::Verdict;
use morphcheck::words::{brief, counted, grouped};
use sha2::{Digest, Sha256};

use crate::mutation::Rate;
use crate::text::inert;
use crate::{Command, Level, RelationReport, Report, Status, SuiteReport, terminal};
use picture::Gallery;

const TEMPLATES: [(&str, &str); 5] = [
    ("page", include_str!("templates/page.html")),
    ("failure", include_str!("templates/failure.html")),
    ("tiles", include_str!("templates/tiles.html")),
    ("figure", include_str!("templates/figure.html")),
    ("mutation", include_str!("templates/mutation.html")),
];

pub fn page(report: &Report) -> String {
    let mut gallery = Gallery::default();
    let suites: Vec<_> = report.suites.iter().map(|it| suite(it, &mut gallery)).collect();
    let has_mutants = report.suites.iter().any(|it| it.command == Command::Mutate);
    let has_values = has_mutants || report.suites.iter().any(|it| !it.failures.is_empty() || !it.findings.is_empty());
    let style = [
        include_str!("assets/page.css"),
        if has_values { include_str!("assets/values.css") } else { "" },
        if has_mutants { include_str!("assets/mutation.css") } else { "" },
    ];
    let script = [
        if gallery.pixels.is_empty() { "" } else { include_str!("assets/zoom.js") },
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
        status => report.status, headline => headline(report), version => env!("CARGO_PKG_VERSION"),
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
    environment.add_filter("percent", |rate: View| {
        let field = |name| rate.get_attr(name).ok().and_then(|it| it.as_usize()).unwrap_or(0);
        terminal::percent(Rate::new(field("count"), field("of")))
    });
    for (name, text) in TEMPLATES {
        environment.add_template(name, text).expect("the templates are fixed");
    }
    environment
}

fn headline(report: &Report) -> String {
    let suites = || report.suites.iter();
    let failures = |expected| suites().flat_map(|it| &it.failures).filter(|it| it.expected == expected).count() as u64;
    let held = suites().flat_map(|it| &it.relations).filter(|it| it.verdict == Verdict::Held).count() as u64;
    let mutants = suites().map(|it| it.mutants.len() as u64).sum();
    let missed = suites().flat_map(|it| &it.mutants).filter(|it| mutation::got_through(it)).count();
    let findings = |level: Level| {
        let count = suites().flat_map(|it| &it.findings).filter(|it| it.level == level).count();
        (count > 0).then(|| counted(count as u64, level.name()))
    };
    let found = Vec::from_iter([Level::Fault, Level::Suspect, Level::Difference].into_iter().filter_map(findings));
    match report.status {
        Status::Interrupted => "The run was interrupted".into(),
        Status::Error => "A suite could not run".into(),
        _ if failures(false) > 0 => format!("{} found", counted(failures(false), "failure")),
        _ if !found.is_empty() => format!("{} found", found.join(" and ")),
        _ if suites().any(|it| !it.unmet.is_empty()) => "An expected failure did not happen".into(),
        Status::Inconclusive => "The run left questions open".into(),
        _ if mutants > 0 && missed == 0 => format!("None of {} got through", counted(mutants, "mutant")),
        _ if mutants > 0 => format!("{} of {} got through", grouped(missed), counted(mutants, "mutant")),
        _ if failures(true) > 0 => format!("{}, as expected", counted(failures(true), "failure")),
        Status::Failed => "The run failed".into(),
        Status::Passed if held == 0 && suites().any(|it| it.command == Command::Mutate) => "Nothing to mutate".into(),
        Status::Passed if suites().any(|it| it.command == Command::Compare) => "No difference found".into(),
        Status::Passed => format!("{} held", counted(held, "relation")),
    }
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
    let mut cards = Vec::from_iter(failures.into_iter().map(|it| failure::view(it, gallery)));
    cards.extend(suite.findings.iter().map(|it| {
        context! { level => it.level, also_in => it.also_in, old_refused => it.old_refused, reproduction => failure::ends(&it.reproduction), ..failure::view(&it.failure, gallery) }
    }));
    let mut relations = Vec::from_iter(&suite.relations);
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
        mutation => (suite.command == Command::Mutate).then(|| mutation::view(suite, gallery)),
    }
}
