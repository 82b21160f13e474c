//! `repeats`: how many runs a case gets, and how many of them must fail.

use morphcheck::words::{brief, counted};
use morphcheck_formula::{Problem, Repeats, Setting};

use crate::relation::parse_runs;
use crate::suite::{FALSE_ALARM, Suite};

/// For a subject that runs by the clock, where every run must hold and the suite gives no number.
const TIMED_RUNS: u32 = 3;

pub fn false_alarm(root: &Setting) -> Result<f64, Problem> {
    let parse = |it: &Setting| {
        Some(it.float()?).filter(|it| *it > 0.0 && *it < 1.0).ok_or_else(|| it.expected("a chance between 0 and 1"))
    };
    Ok(root.optional("false-alarm", parse)?.unwrap_or(FALSE_ALARM))
}

/// Gives each relation its test. A relation's chance of a false alarm is shared among its cases.
pub fn settle(suite: &mut Suite, root: &Setting) -> Result<(), Problem> {
    let (default, allowed) = (parse_runs(root)?, suite.false_alarm);
    for index in 0..suite.relations.len() {
        let cases = suite.group_of(index).plan.count.max(1);
        let is_timed = suite.is_timed(index);
        let relation = &mut suite.relations[index];
        let test = |runs| Repeats::test(runs, allowed / cases as f64);
        let least = || (1..=Repeats::MOST_RUNS).find(|&runs| test(runs).is_some()).unwrap_or(Repeats::MOST_RUNS);
        let unasked = || is_timed.then(|| (if relation.every_run { TIMED_RUNS } else { least() }, root.span.clone()));
        let stated = relation.runs.clone().or(default.clone()).or_else(unasked);
        let Some((runs, span)) = stated.filter(|it| it.0 > 1 && !relation.formula.watches_memory) else { continue };
        let too_few = || {
            let (name, share) = (&relation.name, brief(100.0 * allowed));
            let over = if cases == u64::MAX { "endless cases".into() } else { counted(cases, "case") };
            let least = least();
            Problem::new(format!(
                "{runs} runs can never fail `{name}`, if false alarms over {over} are to stay under {share}%"
            ))
            .at(&span)
            .help(format!("write repeats = {least} or more, or run fewer cases, or allow a higher `false-alarm`"))
        };
        let repeats = if relation.every_run { Repeats { runs, needed: 1 } } else { test(runs).ok_or_else(too_few)? };
        relation.formula.repeats = Some(repeats);
    }
    Ok(())
}

/// One line for each test that the suite uses.
pub fn notes(suite: &Suite) -> Vec<String> {
    let mut tests: Vec<(String, Vec<&str>)> = Vec::new();
    for (index, relation) in suite.relations.iter().enumerate() {
        let Some(repeats @ Repeats { runs, needed }) = relation.formula.repeats else { continue };
        let share = brief(100.0 * repeats.false_alarm() * suite.group_of(index).plan.count as f64);
        let words = match needed {
            1 => format!("a case fails if any of its {runs} runs does"),
            _ => format!(
                "a case fails if {needed} of its {runs} runs fail in one way; the chance of a false alarm is at most {share}% for a relation"
            ),
        };
        match tests.iter_mut().find(|test| test.0 == words) {
            Some(test) => test.1.push(&relation.name),
            None => tests.push((words, vec![&relation.name])),
        }
    }
    tests.into_iter().map(|(words, names)| format!("{}: {words}", names.join(", "))).collect()
}
