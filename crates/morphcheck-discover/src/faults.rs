//! Faults and refusals: what breaks a relation that must hold, and what the function won't take.

use std::collections::BTreeMap;

use morphcheck::results::FailureKind;
use morphcheck_formula::discovery::{Outcome, Purpose, Sample, Study, When};
use morphcheck_formula::{Fault, Halt};
use morphcheck_report::Level;
use morphcheck_suite::catalog::entries::Role;

use crate::examination::{BASELINE, Examination};
use crate::finding::{Shows, Unconfirmed, is_excused, observation};

/// So many violations of one candidate are looked into. They come in an order that covers the guesses.
const MOST_WEIGHED: usize = 80;
const MOST_REFUSALS: usize = 2;
const MOST_SPARES: usize = 12;
/// Exceptions that nobody means a caller to get, unless a `raise` says so.
const SLIPS: [&str; 6] =
    ["IndexError", "KeyError", "ZeroDivisionError", "UnboundLocalError", "AttributeError", "TypeError"];

/// Leaves in the table only those violations of a candidate that nothing excuses.
fn weigh(exam: &mut Examination, candidate: usize) -> Result<(), Halt> {
    let mut weighed = 0;
    for row in 0..exam.table[candidate].len() {
        let (at, outcome) = &exam.table[candidate][row];
        let (Some(gap), sample) = (outcome.gap(), exam.samples[*at].clone()) else { continue };
        weighed += 1;
        if sample.purpose == Purpose::Large && exam.table[candidate][..row].iter().any(|(_, it)| it.gap().is_some()) {
            exam.table[candidate][row].1 = Outcome::Silent;
        } else if weighed > MOST_WEIGHED || (weighed > 3 && exam.runner.is_late()) {
            // The inputs that held go too, or the rest would give a false rate.
            exam.table[candidate].truncate(row);
            break;
        } else if is_excused(exam, candidate, &sample, gap)? {
            exam.table[candidate][row].1 = Outcome::Excused;
        }
    }
    Ok(())
}

/// None unless some sample `fails`.
fn failure(
    exam: &Examination,
    candidate: usize,
    level: Level,
    shows: Shows,
    fails: impl Fn(&Sample, &Outcome) -> bool,
) -> Option<Unconfirmed> {
    let seen = exam.seen(candidate);
    let failed = seen.iter().filter(|(sample, outcome)| fails(sample, outcome)).map(|(sample, _)| *sample);
    // A typical input makes the plainest example, and shrinking makes it small.
    let sample = failed.clone().min_by_key(|it| (it.purpose != Purpose::Typical, it.x().weight() / 4096))?;
    // The explainer takes 0 and 0.0 for two values.
    let is_one_value = sample.size.is_empty() && failed.clone().all(|it| it.x().order(sample.x()).is_eq());
    let telling = seen.iter().filter(|(sample, outcome)| outcome.holds() || fails(sample, outcome));
    let observations = telling.map(|(sample, outcome)| observation(exam, sample, !outcome.holds())).collect();
    let when = match sample.purpose {
        _ if !seen.iter().any(|(_, outcome)| outcome.holds()) => "f is given any input".into(),
        _ if is_one_value => format!("f is given {}", sample.x()),
        Purpose::Typical => "f is given ordinary inputs".into(),
        _ => "f is given certain inputs, such as this one".into(),
    };
    // A call that hangs is too slow to be tried on others.
    let count = if matches!(shows, Shows::Raises(..)) { 0 } else { MOST_SPARES };
    let spares = failed.filter(|it| it.purpose != Purpose::Large && !std::ptr::eq(*it, sample)).take(count);
    let failure = Unconfirmed::new(exam, candidate, level, shows, sample.clone(), When::Words(when));
    Some(Unconfirmed { observations, spares: spares.cloned().collect(), ..failure })
}

fn violation(exam: &mut Examination, candidate: usize, shows: Shows) -> Result<Option<Unconfirmed>, Halt> {
    weigh(exam, candidate)?;
    Ok(failure(exam, candidate, Level::Fault, shows, |_, outcome| outcome.gap().is_some()))
}

pub fn random(exam: &mut Examination) -> Result<Option<Unconfirmed>, Halt> {
    violation(exam, BASELINE, Shows::Varies)
}

/// One for each place at which the function fails under this candidate: crashes first, and then the commonest.
fn raising(exam: &Examination, candidate: usize, is_new: impl Fn(&Sample) -> bool) -> Vec<Unconfirmed> {
    let place = |sample: &Sample, outcome: &Outcome| match outcome {
        // A large input may rightly need more time or memory than it gets here.
        Outcome::Raised(fault) if is_new(sample) && !(fault.kind.is_slow() && sample.purpose == Purpose::Large) => {
            Some((fault.kind, fault.site.clone()))
        }
        _ => None,
    };
    let mut counts = BTreeMap::new();
    for place in exam.seen(candidate).into_iter().filter_map(|(sample, outcome)| place(sample, outcome)) {
        *counts.entry(place).or_insert(0) += 1;
    }
    let mut places = Vec::from_iter(counts);
    places.sort_by_key(|((kind, _), count)| (!kind.is_crash(), -count));
    let one = |(own, _): ((FailureKind, String), i32)| {
        let level = if own.0.is_crash() { Level::Fault } else { Level::Refusal };
        let shows = Shows::Raises(own.0, own.1.clone());
        failure(exam, candidate, level, shows, |sample, outcome| place(sample, outcome).as_ref() == Some(&own))
    };
    places.into_iter().filter_map(one).collect()
}

/// Whether the code ran into this exception, and didn't choose to raise it.
fn is_slip(fault: &Fault) -> bool {
    let last_frame = fault.traceback.rsplit("  File ").next().unwrap_or_default();
    let statement = last_frame.lines().nth(1).and_then(|line| line.strip_prefix("    "));
    match (fault.raised.as_deref(), statement) {
        (_, Some(statement)) if statement.contains("raise ") => false,
        // Compiled code shows no statement, and refuses with this type.
        (Some("ValueError"), statement) => statement.is_some(),
        (raised, _) => raised.is_some_and(|name| SLIPS.contains(&name)),
    }
}

/// A function that gives a value for each of its argument's can do so for a single row or item. If it trips there, and
/// takes a side of 2, that case was forgotten.
fn forgets_the_smallest(exam: &mut Examination, refusal: &Unconfirmed) -> Result<bool, Halt> {
    let (Shows::Raises(_, site), seen) = (&refusal.shows, exam.seen(BASELINE)) else { return Ok(false) };
    let trips_on_a_line = seen.iter().all(|(sample, outcome)| match outcome {
        Outcome::Raised(fault) if fault.site == *site => sample.size.contains(&1) && is_slip(fault),
        _ => true,
    });
    let is_answered = |side| seen.iter().any(|(sample, outcome)| sample.shortest_side() == side && outcome.holds());
    if !trips_on_a_line || !is_answered(2) {
        return Ok(false);
    }
    let sample = exam.sample(refusal.sample.guess, &exam.profile.usual.clone(), Purpose::Typical)?;
    let result = exam.result(&sample, sample.x().clone())?;
    Ok(result.is_some_and(|result| exam.profile.form().size_of(&result) == sample.size))
}

fn fails_only_where_spoilt(exam: &Examination, candidate: usize) -> bool {
    exam.broken(candidate).all(|sample| exam.spoilt.contains(&sample.guess))
}

/// The gravest failure of each essential relation, and the places where the function raises by itself.
pub fn of_essentials(exam: &mut Examination) -> Result<Vec<Unconfirmed>, Halt> {
    let mut all: Vec<Unconfirmed> = Vec::new();
    for candidate in exam.find(|it| it.role == Role::Essential) {
        let mut found = Vec::from_iter(violation(exam, candidate, Shows::Unexcused)?);
        if exam.candidates[candidate].rules().spoils {
            exam.spoilt.extend(Vec::from_iter(exam.broken(candidate).map(|sample| sample.guess)));
        }
        if exam.candidates[candidate].view().is_some() {
            let is_taken = |sample: &Sample| exam.baseline_on(sample).is_some_and(Outcome::holds);
            found.extend(raising(exam, candidate, is_taken).into_iter().take(1));
        }
        for failure in found {
            if !all.iter().any(|other| other.relations == failure.relations && other.level <= failure.level) {
                all.retain(|other| other.relations != failure.relations);
                all.push(failure);
            }
        }
    }
    let failing = Vec::from_iter(all.iter().map(|it| &exam.candidates[it.candidate]));
    all.retain(|own| {
        let follows = exam.candidates[own.candidate].rules().follows.as_deref();
        let first = failing.iter().find(|it| Some(it.name()) == follows);
        !first.is_some_and(|first| !first.rules().spoils || fails_only_where_spoilt(exam, own.candidate))
    });
    let mut refusals = raising(exam, BASELINE, |_| true);
    // Damaged memory brings a process down at one place or another.
    refusals.dedup_by(|one, other| one.level == Level::Fault && other.level == Level::Fault);
    for refusal in refusals.iter_mut().filter(|it| it.level == Level::Refusal) {
        if forgets_the_smallest(exam, refusal)? {
            refusal.level = Level::Suspect;
        }
    }
    refusals.sort_by_key(|it| it.level);
    // A single row and a single column may trip in two places.
    refusals.dedup_by(|one, other| one.level == Level::Suspect && other.level == Level::Suspect);
    all.extend(refusals.into_iter().take(MOST_REFUSALS).map(|it| Unconfirmed { relations: Vec::new(), ..it }));
    Ok(all)
}

/// One fault for all the relations that the user named and the function breaks. A suspect that explains it is taken over.
pub fn add_required(exam: &mut Examination, all: &mut Vec<Unconfirmed>) -> Result<(), Halt> {
    for name in exam.runner.plan.required {
        let members = exam.runner.plan.catalog.members(name)?;
        let is_named = |it: &&mut Unconfirmed| members.iter().any(|member| it.relations.contains(&member.name));
        all.iter_mut().filter(|it| it.level == Level::Refusal).filter(is_named).for_each(|it| it.level = Level::Fault);
    }
    let mut found = Vec::new();
    for candidate in exam.find(|it| it.role == Role::Required) {
        // Wrapping around has its own finding.
        if !fails_only_where_spoilt(exam, candidate) {
            found.extend(violation(exam, candidate, Shows::Unexcused)?);
        }
    }
    let names = Vec::from_iter(found.iter().map(|it| it.relations[0]));
    let explains =
        |it: &&mut Unconfirmed| it.level == Level::Suspect && it.relations.iter().any(|it| names.contains(it));
    let length = |it: &Unconfirmed| exam.candidates[it.candidate].instance.holds.len();
    let plainest = found.into_iter().min_by_key(|it| (it.sample.purpose != Purpose::Typical, length(it)));
    let failure = match (all.iter_mut().find(explains), plainest) {
        (Some(suspect), _) => suspect,
        (None, Some(plainest)) => all.push_mut(plainest),
        (None, None) => return Ok(()),
    };
    failure.level = Level::Fault;
    names.iter().for_each(|name| failure.add_relation(name));
    Ok(())
}
