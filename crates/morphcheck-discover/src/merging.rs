//! Makes one report of the two searches, and of what the function's documentation allows.

use morphcheck::results::Verdict;
use morphcheck_formula::Call;
use morphcheck_report::{Discovery, Finding, Level, SuiteReport};
use morphcheck_suite::catalog::Stated;
use morphcheck_suite::catalog::entries::{Entry, Role};

use crate::parameters::{self, Learnt, Searched};
use crate::plan::Plan;

/// `call` is that of the search on the data alone, if `report` is its own.
pub fn merge(
    plan: &Plan,
    report: &mut SuiteReport,
    findings: &mut Vec<(Finding, Call)>,
    learnt: &Learnt,
    searched: Searched,
    call: Option<&str>,
) {
    let catalog = plan.catalog;
    let known = Vec::from_iter(findings.iter().filter(|it| it.0.level != Level::Refusal).map(|it| it.0.clone()));
    let is_known = |new: &Finding| {
        let follows = new.failure.relations.first().and_then(|it| catalog.relation[it].discover.follows.as_ref());
        let is_alike = |it: &Finding| {
            it.failure.relations.iter().any(|it| new.failure.relations.first() == Some(it) || Some(it) == follows)
        };
        known.iter().any(|it| {
            (is_alike(it) && it.parameters.iter().all(|it| new.parameters.contains(it)))
                || (it.failure.relations.is_empty() && new.failure.relations.is_empty())
        })
    };
    findings.extend(searched.findings.into_iter().filter(|it| !is_known(&it.0)));
    let others = learnt.space.count() > 1;
    for relation in report.relations.iter_mut().filter(|it| it.verdict == Verdict::Held && others) {
        if !searched.relations.iter().any(|it| it.name == relation.name) {
            let only =
                if call == Some("f(x)") { "with the default options" } else { "in the plainest call" }.to_owned();
            relation.reason = Some(relation.reason.as_ref().map_or(only.clone(), |way| format!("{way}, {only}")));
        }
    }
    for new in searched.relations {
        match report.relations.iter_mut().find(|it| it.name == new.name) {
            Some(known) => {
                (known.checked, known.failed) = (known.checked + new.checked, known.failed + new.failed);
                if new.verdict == Verdict::Failed
                    || (known.verdict == Verdict::Inapplicable && known.failed == 0)
                    || (known.verdict == Verdict::Held && new.verdict != Verdict::Held)
                {
                    (known.verdict, known.reason) = (new.verdict, new.reason);
                }
            }
            None => report.relations.push(new),
        }
    }
    let parameters = parameters::listing(learnt, &searched.exercised);
    let own = || Discovery { takes: learnt.takes(&parameters), returns: learnt.returns(), ..Discovery::default() };
    let discovery = report.discovery.get_or_insert_with(own);
    discovery.cut_short.splice(..0, searched.cut_short.iter().map(|&it| it.into()));
    discovery.parameters = parameters;
    report.notes.extend(
        call.filter(|it| *it != "f(x)").map(|it| format!("the plainest call, for which a relation says f(x), is {it}")),
    );
    report.notes.extend(searched.notes);
    (report.cases, report.calls) = (report.cases + searched.cases, report.calls + searched.calls);
    // The default options alone may tell nothing, where the others do.
    let is_told = searched.stopped.is_none()
        && plan.required.is_empty()
        && report.relations.iter().all(|it| it.failed == 0 || it.verdict != Verdict::Inconclusive);
    report.stopped = report.stopped.take().filter(|_| !is_told).or(searched.stopped);
}

/// Takes out the findings that the function's documentation foretells.
pub fn excuse_documented(report: &mut SuiteReport, plan: &Plan) {
    let is_foretold =
        |(_, entry): &(&String, &Entry)| entry.discover.documented.iter().any(|it| plan.traits.contains(&it.as_str()));
    // What the user demands outweighs the documentation.
    let demanded =
        Vec::from_iter(plan.required.iter().flat_map(|it| plan.catalog.expand(it, &Stated::new())).flatten());
    let is_free = |(name, _): &(&String, &Entry)| demanded.iter().all(|it| it.name != *name);
    for (name, entry) in plan.catalog.relation.iter().filter(is_foretold).filter(is_free) {
        let count = report.findings.len();
        report.findings.retain(|it| it.failure.relations.first() != Some(name));
        for relation in report.relations.iter_mut().filter(|it| it.name == *name && report.findings.len() < count) {
            (relation.verdict, relation.reason) =
                (Verdict::Inapplicable, Some("it fails, as its documentation allows".into()));
            if entry.discover.role == Role::Baseline {
                report.stopped = Some(parameters::UNSEEDED.into());
            }
        }
    }
}

/// Adds to a survey's report that of the searches with arrays. What those left open counts only if `--as` asked for it.
pub fn add_further(report: &mut SuiteReport, mut further: SuiteReport, is_unasked: bool) {
    let earlier = further.discovery.as_ref().map(|it| crate::examine::cut_note(&it.cut_short));
    report.notes.extend(further.notes.into_iter().filter(|it| Some(it) != earlier.as_ref()));
    further.relations.retain(|own| report.relations.iter().all(|it| it.name != own.name));
    report.relations.extend(further.relations);
    report.findings.extend(further.findings);
    report.errors.extend(further.errors);
    report.stopped = report.stopped.take().or(further.stopped.filter(|_| !is_unasked));
    (report.cases, report.calls) = (report.cases + further.cases, report.calls + further.calls);
    if let (Some(own), Some(other)) = (&mut report.discovery, further.discovery) {
        own.cut_short = morphcheck::space::distinct(own.cut_short.drain(..).chain(other.cut_short));
        own.families.extend(other.families);
    }
}
