//! Joins shards. Nothing here runs a subject.

use morphcheck::words::runs;
use morphcheck_check::{RunResult, Saving};
use morphcheck_formula::Problem;
use morphcheck_mutate::MutationResult;
use morphcheck_report::{Shard, Status, SuiteReport};
use morphcheck_run::store::identity;
use morphcheck_run::store::sealed::unseal;
use morphcheck_run::store::shard::Part;
use morphcheck_suite::Share;

/// Joins the shards of one suite, each with the name of its file. There is at least one.
pub fn join(reports: Vec<(String, SuiteReport)>) -> Result<SuiteReport, Problem> {
    let mut shards: Vec<(String, Shard, SuiteReport)> = Vec::new();
    for (file, mut report) in reports {
        let (name, shard) = (report.name.clone(), report.shard.take());
        let shard = shard.filter(|it| Share::new(it.number, it.of).is_some());
        let shard = shard.ok_or_else(|| {
            Problem::new(format!("{file} holds no shard of {name}, so it can't be joined with others of that name"))
        })?;
        let number = shard.number;
        if let Some((other, first, _)) = shards.first() {
            let cause = (first.of != shard.of).then(|| format!("the number of shards, {} and {}", first.of, shard.of));
            let changes = || shards.iter().find_map(|it| identity::changes(&it.1.identity, &shard.identity));
            if let Some(cause) = cause.or_else(changes) {
                let own = format!("shard {number} of {name}, in {file},");
                return Err(Problem::new(format!("{own} is from another run than {other}: they differ in {cause}")));
            }
        }
        if let Some((other, ..)) = shards.iter().find(|it| it.1.number == number) {
            return Err(Problem::new(format!("shard {number} of {name} is repeated: it is in {other} and in {file}")));
        }
        shards.push((file, shard, report));
    }
    shards.sort_by_key(|it| it.1.number);
    let (file, first, model) = shards.first().cloned().ok_or(Problem::new("there are no shards"))?;
    let seconds = shards.iter().map(|it| it.2.seconds).fold(0.0, f64::max);
    let unreadable = |file: &str| {
        Problem::new(format!("the shard in {file} can't be read"))
            .help("it was changed after it was written, or a newer morphcheck wrote it")
    };
    let (mut present, mut checks, mut mutations, mut wholes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut errors = Vec::new();
    let is_any_sound = shards.iter().any(|it| it.2.status != Status::Error);
    for (file, shard, mut report) in shards {
        report.notes.pop();
        match unseal(&shard.state).map_err(|_| unreadable(&file))? {
            Part::Whole if report.status == Status::Interrupted => continue,
            // It could not begin, as on a broken node. What the others found still counts.
            Part::Whole if report.status == Status::Error && is_any_sound => {
                errors.extend(report.errors);
                continue;
            }
            Part::Whole => wholes.push(report),
            Part::Check(result) => checks.push(result),
            Part::Mutate(result) => mutations.push((result, report)),
            Part::Idle => {}
        }
        present.push(shard.number);
    }
    let missing = Vec::from_iter((1..=first.of).filter(|it| present.binary_search(it).is_err()));
    let mut report = match wholes.into_iter().rev().max_by_key(|it| it.status) {
        Some(whole) => whole,
        None if !checks.is_empty() => {
            let result = RunResult::join(checks, missing.is_empty()).ok_or_else(|| unreadable(&file))?;
            // A shard that is still to run must begin with the saved failures that the others began with.
            let is_final = missing.is_empty() && !result.is_interrupted;
            result.report(Share::WHOLE, if is_final { Saving::IfAtHome } else { Saving::Later })
        }
        None if !mutations.is_empty() => MutationResult::join(mutations).ok_or_else(|| unreadable(&file))?,
        None => SuiteReport { seed: model.seed, ..SuiteReport::default() },
    };
    if !missing.is_empty() {
        let (noun, verb) = if missing.len() == 1 { ("shard", "is") } else { ("shards", "are") };
        report.stopped = Some(format!("{noun} {} of {} {verb} missing", runs(missing), first.of));
        report.status = report.status.max(Status::Inconclusive);
    }
    if !errors.is_empty() {
        errors.dedup();
        report.errors.extend(errors);
        report.status = report.status.max(Status::Error);
    }
    Ok(SuiteReport { name: model.name, command: model.command, seconds, ..report })
}
