//! Each function's verdict, once all have been examined: a changed line counts as reached if any of them reached it.

use std::collections::{BTreeSet, HashMap, HashSet};

use morphcheck::words::{counted, listed};
use morphcheck_report::{Command, Compared, Status, SuiteReport};

use crate::examine::{Examined, reached};
use crate::request::Plan;
use crate::spots::Spot;

const MOST_FILES: usize = 8;

pub fn interrupted() -> SuiteReport {
    let (command, status, stopped) =
        (Command::Compare, Status::Interrupted, Some("interrupted before the first call".into()));
    SuiteReport { name: "compare".into(), command, status, stopped, ..SuiteReport::default() }
}

/// For what belongs to no function.
fn of_the_rest(plan: &Plan, name: &str, status: Status, stopped: String) -> SuiteReport {
    let [old, new] = plan.labels.clone();
    let (command, compared) = (Command::Compare, Some(Compared { old, new, ..Compared::default() }));
    SuiteReport { name: name.into(), command, status, stopped: Some(stopped), compared, ..SuiteReport::default() }
}

/// Functions whose differences have one symptom and run the same changed lines show one change.
fn join_alike(all: &mut [Examined]) {
    let mut first = HashMap::new();
    for at in 0..all.len() {
        let skipped = all[at].report.findings.len() - all[at].causes.len();
        for (position, cause) in all[at].causes.clone().into_iter().enumerate().filter(|it| !it.1.1.is_empty()) {
            let (function, finding) = *first.entry(cause).or_insert((at, skipped + position));
            let name = all[at].report.name.clone();
            let others = &mut all[function].report.findings[finding].also_in;
            if function != at && !others.contains(&name) {
                others.push(name);
            }
        }
    }
}

/// That another function has reached a line says nothing for this one, if the other differs there.
fn doubt_the_callers(all: &mut [Examined]) {
    let causes = all.iter().flat_map(|it| it.causes.iter().flat_map(|own| &own.1).map(|key| (key, &it.report.name)));
    let differing = HashMap::<_, _>::from_iter(causes.rev().map(|(key, name)| (key.clone(), name.clone())));
    for Examined { spots, open, report, .. } in all.iter_mut().filter(|it| it.report.findings.is_empty()) {
        let missed = spots.iter().filter(|it| it.is_required && !it.is_reached).find_map(|it| differing.get(&it.key));
        let missed = missed.filter(|_| report.cases > 0);
        open.extend(
            missed.map(|name| format!("it may run the lines at which {name} differs, and no input of its own did")),
        );
    }
}

fn conclude(
    Examined { report, spots, open, complaint, is_public, is_untouched, .. }: &mut Examined,
    is_reached: &impl Fn(&Spot) -> bool,
) {
    let required = || spots.iter().filter(|it| it.is_required);
    let misses_new = required().any(|it| !it.is_echo && !is_reached(it));
    let mut unreached = Vec::from_iter(
        required().filter(|it| !(is_reached(it) || (it.is_echo && misses_new))).map(|it| it.line.clone()),
    );
    unreached.sort_by_key(|it| (it.old, it.file.clone(), it.line));
    unreached.dedup();
    let lines = required().filter(|it| !it.is_echo).map(|it| &it.line).chain(&unreached);
    let changed = BTreeSet::from_iter(lines.map(|it| (it.old, &it.file, it.line))).len() as u64;
    let mut reasons = open.clone();
    match complaint {
        // Its callers, or the functions that it calls, have been compared in its place.
        Some(_) if (!*is_public || *is_untouched) && unreached.is_empty() => report.cases = 0,
        Some(complaint) => reasons.insert(
            0,
            format!("no call was found that both versions answer: {complaint}\n--example or --calls can give one"),
        ),
        None => {}
    }
    if !unreached.is_empty() {
        reasons.push(match changed {
            1 => "no input reached its changed line".into(),
            _ => format!("no input reached {} of its {}", unreached.len(), counted(changed, "changed line")),
        });
    }
    let compared = report.compared.get_or_insert_default();
    (compared.changed_lines, compared.unreached) = (changed, unreached);
    if report.status < Status::Error {
        report.stopped = Some(morphcheck::space::distinct(reasons).join("\n")).filter(|it| !it.is_empty());
        report.status = match (report.findings.is_empty(), &report.stopped) {
            (false, _) => Status::Failed,
            (true, Some(_)) => Status::Inconclusive,
            (true, None) => Status::Passed,
        };
    }
}

/// The gravest first.
pub fn reports(plan: &Plan, mut all: Vec<Examined>) -> Vec<SuiteReport> {
    let names = Vec::from_iter(all.iter().map(|it| it.report.name.clone()));
    for Examined { report, file, .. } in &mut all {
        if names.iter().filter(|it| **it == report.name).count() > 1 {
            report.name = format!("{file}:{}", report.name);
        }
    }
    doubt_the_callers(&mut all);
    let reached = reached(&all);
    // An unreached line is told once: under the function that it stands in, or else the first that may run it.
    let mut told = HashSet::new();
    for own_only in [true, false] {
        for Examined { spots, .. } in &mut all {
            let nearest = spots.first().map(Spot::function);
            for spot in spots.iter_mut().filter(|it| {
                it.is_required && !reached.contains(&it.key) && (Some(it.function()) == nearest) == own_only
            }) {
                spot.is_required = told.insert(spot.key.clone());
            }
        }
    }
    all.iter_mut().for_each(|it| conclude(it, &|spot| reached.contains(&spot.key)));
    let rank = |it: &Examined| {
        (
            std::cmp::Reverse(it.report.status),
            it.report.findings.iter().all(|it| it.old_refused),
            !it.is_public,
            it.report.cases == 0,
        )
    };
    all.sort_by_key(rank);
    join_alike(&mut all);
    let mut reports = Vec::from_iter(all.into_iter().map(|it| it.report));
    reports.iter_mut().for_each(|it| it.findings.sort_by_key(|it| it.old_refused));
    if !plan.unwatched.is_empty() {
        let more = plan.unwatched.len().checked_sub(MOST_FILES).filter(|&it| it > 0).map(|it| format!("{it} more"));
        let files =
            listed(plan.unwatched.iter().take(MOST_FILES).map(|it| it.display().to_string()).chain(more), "and");
        let stopped = format!(
            "nothing was compared for the changes to {files}\nname a function that uses them; one in C or C++ needs a suite or a subject's table"
        );
        reports.push(of_the_rest(plan, "(other files)", Status::Inconclusive, stopped));
    }
    if reports.is_empty() {
        reports.push(of_the_rest(
            plan,
            "(all)",
            Status::Passed,
            "no function has changed, nor anything that one uses".into(),
        ));
    }
    reports
}
