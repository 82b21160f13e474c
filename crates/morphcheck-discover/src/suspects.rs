//! Suspects: relations that hold except for one cause. The domains know the causes, and the catalog names them.

use std::collections::BTreeSet;

use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Cause, Purpose, Study, When};
use morphcheck_report::Level;
use morphcheck_suite::catalog::entries::Role;

use crate::examination::Examination;
use crate::finding::{Shows, Unconfirmed};
use crate::verdicts::Record;

/// One for each cause.
pub fn find(exam: &mut Examination) -> Result<Vec<Unconfirmed>, Halt> {
    // Where some variant of a relation always holds, the others have nothing to explain.
    let mut open = exam.find(|it| !it.causes().is_empty());
    let always_holds = |&candidate: &usize| {
        let seen = exam.seen(candidate);
        seen.iter().all(|(_, it)| !it.clearly_fails()) && seen.iter().any(|(_, it)| it.holds())
    };
    let sound = Vec::from_iter(open.iter().filter(|it| always_holds(it)).map(|&it| exam.candidates[it].name()));
    let names = Vec::from_iter(open.iter().flat_map(|&it| exam.candidates[it].causes()));
    open.retain(|&it| !sound.contains(&exam.candidates[it].name()));
    let mut found: Vec<Unconfirmed> = Vec::new();
    for (_, &name) in names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name)) {
        let Some(cause) = exam.runner.suite.vocabulary.cause(name) else { continue };
        open.retain(|&it| !found.iter().any(|other| other.relations.contains(&exam.candidates[it].name())));
        let candidates = Vec::from_iter(open.iter().copied().filter(|&it| exam.candidates[it].causes().contains(name)));
        found.extend(of_cause(exam, cause, &candidates)?);
    }
    Ok(found)
}

/// One for each cause of the optional relations, once those have been tried.
pub fn among_optional(exam: &mut Examination, known: &[Unconfirmed]) -> Result<Vec<Unconfirmed>, Halt> {
    let mut open = exam.find(|it| it.role == Role::Optional && !it.rules().causes.is_empty());
    let alarms = || known.iter().filter(|it| it.level < Level::Refusal);
    open.retain(|&it| !alarms().any(|other| other.relations.contains(&exam.candidates[it].name())));
    let is_sound = |&&candidate: &&usize| Record::of(exam, candidate).always_holds();
    let sound = Vec::from_iter(open.iter().filter(is_sound).map(|&it| exam.candidates[it].name()));
    let names = BTreeSet::from_iter(open.iter().flat_map(|&it| &exam.candidates[it].rules().causes));
    // Where one variant always holds, the others have nothing to explain. It may itself fail in a further dtype.
    open.retain(|&it| !sound.contains(&exam.candidates[it].name()) || exam.broken(it).next().is_none());
    let mut found = Vec::new();
    for name in names {
        let Some(cause) = exam.runner.suite.vocabulary.cause(name) else { continue };
        let candidates = open.iter().copied().filter(|&it| exam.candidates[it].rules().causes.contains(name));
        found.extend(of_cause(exam, cause, &Vec::from_iter(candidates))?);
    }
    // What goes wrong with a single row is one bug, whichever relation shows it.
    let is_line = |it: &Unconfirmed| it.sample.size.contains(&1);
    found.retain(|own| !(is_line(own) && alarms().any(is_line)));
    Ok(found)
}

fn of_cause(exam: &mut Examination, cause: &Cause, candidates: &[usize]) -> Result<Option<Unconfirmed>, Halt> {
    let (guesses, mut found) = ((cause.guesses)(&exam.profile), None::<Unconfirmed>);
    for (&candidate, &guess) in candidates.iter().flat_map(|it| guesses.iter().map(move |guess| (it, guess))) {
        let name = exam.candidates[candidate].name();
        if found.as_ref().is_some_and(|it| it.relations.contains(&name)) || exam.runner.is_late() {
            continue;
        }
        // A second large input costs as much as the first, and the table says enough.
        let fails_at_large =
            exam.seen(candidate).iter().any(|(it, own)| it.purpose == Purpose::Large && own.clearly_fails());
        if let Some(first) = found.as_mut().filter(|it| matches!(it.when, When::Large) && fails_at_large) {
            first.add_relation(name);
            continue;
        }
        let Some(suspect) = (cause.find)(exam, candidate, guess)? else { continue };
        let Some(first) = &mut found else {
            let shows = Shows::Cause(suspect.is_cause_of);
            let first =
                found.insert(Unconfirmed::new(exam, candidate, Level::Suspect, shows, suspect.sample, suspect.when));
            first.relations.extend(suspect.also);
            first.split = Some(suspect.split);
            continue;
        };
        first.add_relation(name);
        // One relation may fail on some widths and another on the same heights: report them once.
        if let (When::Sides(own), When::Sides(other)) = (&mut first.when, suspect.when)
            && let ([(side, test)], [(other_side, other_test)]) = (&own[..], &other[..])
            && side != other_side
            && test == other_test
        {
            own.extend(other);
        }
    }
    Ok(found)
}
