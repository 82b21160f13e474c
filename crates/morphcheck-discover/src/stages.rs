//! The stages of the search in one function, each with the share of the budget by which it must end.

use morphcheck::words::counted;
use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Outcome, Purpose, Study, When};
use morphcheck_report::{Finding, Level};
use morphcheck_run::Deadline;
use morphcheck_suite::catalog::entries::Role;
use morphcheck_value::Value;

use crate::examination::{BASELINE, Examination};
use crate::finding::{Conclusion, Shows, Unconfirmed, conclude};
use crate::guided::GUIDED;
use crate::reproduction::Import;
use crate::{faults, suspects, verdicts};

#[derive(Default)]
pub struct Results {
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The relations that hold but for a cause.
    pub suspected: Vec<&'static str>,
    pub is_random: bool,
    /// How its results are all alike, if they are.
    pub sameness: Option<String>,
    pub notes: Vec<String>,
}

/// The candidates that get the samples of a later stage.
fn wanted(exam: &Examination, purpose: Purpose) -> Vec<usize> {
    exam.find(|it| match it.role {
        Role::Essential => it.rules().also_on.contains(&purpose),
        role => matches!(role, Role::Baseline | Role::Watched | Role::Required),
    })
}

/// Only a candidate that holds on small inputs can show that large ones differ, and its plainest variant is enough.
fn wanted_at_large(exam: &Examination) -> Vec<usize> {
    let holds_on_small = |candidate: usize| {
        let (favourites, mut typical) = (&exam.profile.favourites, exam.seen(candidate));
        typical.retain(|(it, _)| it.purpose == Purpose::Typical && favourites.contains(&it.guess));
        let never_fails =
            |guess: &usize| typical.iter().all(|(it, outcome)| it.guess != *guess || outcome.gap().is_none());
        favourites.iter().any(never_fails) && typical.iter().any(|(_, outcome)| outcome.holds())
    };
    let mut candidates = wanted(exam, Purpose::Large);
    candidates.retain(|&it| exam.candidates[it].is_essential() || holds_on_small(it));
    candidates.dedup_by_key(|it| (exam.candidates[*it].name(), exam.candidates[*it].role));
    candidates
}

/// Most relations hold for a function that gives nothing away, so it has not been tested.
fn sameness(exam: &mut Examination) -> Result<Option<String>, Halt> {
    if exam.profile.guesses.iter().any(|guess| guess.telling.is_some()) {
        return Ok(None);
    }
    let answered = exam.seen(BASELINE).into_iter().filter(|(_, outcome)| outcome.holds());
    let (mut first, mut count) = (None::<Value>, 0);
    // Arrays of one and the same number count as alike, whatever their sizes.
    let only_number = |value: &Value| {
        let mut numbers = value.as_array().map(|_| value.all_numbers())?;
        numbers.dedup_by_key(|it| it.to_bits());
        (numbers.len() == 1).then(|| Value::Float(numbers[0]))
    };
    for sample in Vec::from_iter(answered.map(|(sample, _)| sample.clone())) {
        let Some(result) = exam.result(&sample, sample.x().clone())? else { continue };
        let result = only_number(&result).unwrap_or(result);
        if first.get_or_insert_with(|| result.clone()).order(&result).is_ne() {
            return Ok(None);
        }
        count += 1;
    }
    let is_zero = first.and_then(|it| it.as_float()) == Some(0.0);
    let how = if is_zero { "were all zeros" } else { "never varied" };
    Ok((count > 1).then(|| format!("its results {how}, on {}", counted(count, "input"))))
}

/// Varying answers break every relation, so they are the only finding.
fn only_random(exam: &mut Examination, mut failure: Unconfirmed, import: &Import) -> Result<Option<Results>, Halt> {
    exam.runner.begin("shrinking", 1.0);
    let Conclusion::Found(finding) = conclude(exam, &mut failure, import)? else { return Ok(None) };
    Ok(Some(Results { findings: vec![*finding], is_random: true, ..Results::default() }))
}

pub fn search(exam: &mut Examination, import: &Import) -> Result<Results, Halt> {
    let (mut results, call_limit) = (Results::default(), exam.runner.plan.budget / 5);
    exam.runner.limit_calls_to(call_limit);
    exam.runner.begin("trying contents and dtypes", 0.35);
    let samples = exam.survey()?;
    exam.run(&exam.find(|it| !matches!(it.role, Role::Optional | Role::Member)), samples)?;
    // Reading past the end of a tiny input is one bug, and leaves the function fit to be searched for others.
    if exam.broken(BASELINE).any(|sample| sample.purpose != Purpose::Tiny)
        && let Some(failure) = faults::random(exam)?
        && let Some(results) = only_random(exam, failure, import)?
    {
        return Ok(results);
    }

    exam.runner.begin(GUIDED, 0.4);
    let samples = exam.rare()?;
    exam.run(&exam.find(|it| matches!(it.role, Role::Baseline | Role::Essential | Role::Required)), samples)?;

    exam.runner.begin("sweeping sizes", 0.5);
    results.sameness = sameness(exam)?;
    let samples = exam.sweep()?;
    exam.run(&wanted(exam, Purpose::Sweep), samples)?;

    exam.runner.begin("trying large inputs", 0.65);
    if let Some(size) = exam.run_large(&wanted_at_large(exam))? {
        results.notes.push(format!("inputs of size {} and more were not tried", crate::finding::size_text(&size)));
    }
    exam.runner.limit_calls_to(call_limit);

    exam.runner.begin("looking for causes", 0.8);
    let mut failures = Vec::from_iter(faults::random(exam)?);
    failures.extend(faults::of_essentials(exam)?);
    let suspects = suspects::find(exam)?;
    results.suspected = suspects.iter().flat_map(|it| it.relations.clone()).collect();
    failures.extend(suspects);
    faults::add_required(exam, &mut failures)?;

    exam.runner.begin("trying the catalog", if failures.is_empty() { 0.94 } else { 0.87 });
    verdicts::run_catalog(exam, &results.suspected)?;
    failures.extend(suspects::among_optional(exam, &failures)?);
    failures.sort_by_key(|failure| failure.level);

    exam.runner.begin("shrinking", 0.97);
    let (end, count) = (exam.runner.deadline, failures.len());
    let is_known_to_vary = failures.iter().any(|it| matches!(it.shows, Shows::Varies));
    for (done, failure) in failures.iter_mut().enumerate() {
        exam.runner.deadline = Deadline::after(end.clock, Some(end.left() / (count - done) as u32));
        exam.runner.limit_calls_to(call_limit);
        match conclude(exam, failure, import)? {
            Conclusion::Found(finding) => results.findings.push(*finding),
            Conclusion::Excused if exam.candidates[failure.candidate].is_essential() => {
                let broken = exam.table[failure.candidate].iter_mut().filter(|(_, it)| it.gap().is_some());
                broken.for_each(|(_, outcome)| *outcome = Outcome::Excused);
            }
            Conclusion::Random(sample) if !is_known_to_vary => {
                let when = When::Words("f is given this input, among few others".into());
                let failure = Unconfirmed::new(exam, BASELINE, Level::Fault, Shows::Varies, sample, when);
                if let Some(results) = only_random(exam, failure, import)? {
                    return Ok(results);
                }
            }
            Conclusion::Excused | Conclusion::Dropped | Conclusion::Random(_) => {}
        }
    }
    Ok(results)
}
