//! Faults and refusals: what breaks a law that must hold, and what the function won't take.

use morphcheck::results::FailureKind;
use morphcheck_formula::call::Halt;
use morphcheck_report::Level;

use super::condition::scope;
use super::excuses::stands;
use super::law::Role;
use super::lead::{Claim, Lead};
use super::outcome::Outcome;
use super::study::{Purpose, Sample, Study};

/// So many breaks of one law are looked into. They come in an order that covers the kinds.
const MOST_WEIGHED: usize = 80;
const MOST_REFUSALS: usize = 2;

/// Leaves in the table only those breaks of a law that were found to stand.
fn weigh(study: &mut Study, law: usize) -> Result<(), Halt> {
    let mut weighed = 0;
    for row in 0..study.table[law].len() {
        let (at, outcome) = &study.table[law][row];
        let (Some(gap), sample) = (outcome.gap(), study.samples[*at].clone()) else { continue };
        let is_large = sample.purpose == Purpose::Large;
        let is_known = is_large && study.table[law][..row].iter().any(|(_, it)| it.gap().is_some());
        weighed += 1;
        if is_known {
            study.table[law][row].1 = Outcome::Silent;
        } else if weighed > 3 && study.lab.is_late() || weighed > MOST_WEIGHED {
            // The inputs that held go too, or the rest would give a false rate.
            study.table[law].truncate(row);
            break;
        } else if !stands(study, law, &sample, gap)? {
            study.table[law][row].1 = Outcome::Excused;
        }
    }
    Ok(())
}

fn view_words(holds: &str) -> Option<String> {
    let words = [
        ("'fortran'", "in Fortran order"),
        ("'strided'", "a view with gaps"),
        ("'reversed'", "a view with negative strides"),
        ("'byte-swapped'", "big-endian"),
        ("'read-only'", "read-only"),
    ];
    words.iter().find(|(view, _)| holds.contains(view)).map(|(_, words)| format!("the array is {words}"))
}

/// None unless some sample `is_failure`.
fn lead(
    study: &Study,
    law: usize,
    level: Level,
    claim: Claim,
    is_failure: impl Fn(&Sample, &Outcome) -> bool,
) -> Option<Lead> {
    let failed =
        Vec::from_iter(study.seen(law).filter(|(sample, it)| is_failure(sample, it)).map(|(sample, _)| sample));
    let held = Vec::from_iter(study.seen(law).filter(|(_, it)| it.holds()).map(|(sample, _)| sample));
    // A typical input makes the plainest example, and shrinking makes it small.
    let sample =
        Sample::clone(failed.iter().min_by_key(|it| (it.purpose != Purpose::Typical, it.x().weight() / 4096))?);
    let (mut words, split) = scope(&failed, &held, &study.profile);
    words.splice(..0, view_words(&study.laws[law].holds));
    let when = match (words.is_empty(), sample.purpose) {
        (false, _) => words.join(" and "),
        _ if held.is_empty() => "it is given any input".into(),
        (_, Purpose::Typical) => "it is given ordinary inputs".into(),
        _ => "it is given certain inputs, such as this one".into(),
    };
    let relations = vec![study.laws[law].name];
    Some(Lead { level, law, relations, claim, sample, when, split: Some(split) })
}

fn broken(study: &mut Study, law: usize) -> Result<Option<Lead>, Halt> {
    weigh(study, law)?;
    Ok(lead(study, law, Level::Fault, Claim::Stands, |_, outcome| outcome.gap().is_some()))
}

pub fn random(study: &mut Study) -> Result<Option<Lead>, Halt> {
    let law = study.plain();
    Ok(broken(study, law)?.map(|lead| Lead { claim: Claim::Wavers, ..lead }))
}

/// A lead for each place at which the function fails under this law, the commonest first.
fn raising(study: &Study, law: usize, is_new: impl Fn(&Sample) -> bool) -> Vec<Lead> {
    let raised = || {
        study.seen(law).filter_map(|(sample, it)| match it {
            // A large input may rightly need more time or memory than it gets here.
            Outcome::Raised(fault) if is_new(sample) && !(fault.kind.is_slow() && sample.purpose == Purpose::Large) => {
                Some(fault)
            }
            _ => None,
        })
    };
    let mut places = Vec::from_iter(raised().map(|fault| (fault.kind, fault.site.clone())));
    places.sort();
    places.dedup();
    places.sort_by_key(|(kind, site)| {
        (*kind != FailureKind::Crash, std::cmp::Reverse(raised().filter(|it| it.site == *site).count()))
    });
    let one = |(kind, site): (FailureKind, String)| {
        let level = if kind == FailureKind::Crash { Level::Fault } else { Level::Refusal };
        let is_there = |sample: &Sample, it: &Outcome| {
            is_new(sample) && matches!(it, Outcome::Raised(fault) if (fault.kind, &fault.site) == (kind, &site))
        };
        lead(study, law, level, Claim::Raises(kind, site.clone()), is_there)
    };
    places.into_iter().filter_map(one).collect()
}

pub fn of_purity(study: &mut Study) -> Result<Vec<Lead>, Halt> {
    let plain = study.plain();
    let mut leads: Vec<Lead> = Vec::new();
    for law in study.find(|law| law.role == Role::Pure && law.name != "deterministic") {
        let name = study.laws[law].name;
        let mut found = Vec::from_iter(broken(study, law)?);
        if name == "dtype-widening" {
            study.spoilt = study.seen(law).filter(|(_, it)| it.gap().is_some()).map(|(it, _)| it.kind).collect();
        }
        if view_words(&study.laws[law].holds).is_some() {
            let is_taken =
                |sample: &Sample| study.seen(plain).any(|(other, it)| std::ptr::eq(other, sample) && it.holds());
            found.extend(raising(study, law, is_taken).into_iter().take(1));
        }
        for lead in found {
            if !leads.iter().any(|other| other.relations == lead.relations && other.level <= lead.level) {
                leads.retain(|other| other.relations != lead.relations);
                leads.push(lead);
            }
        }
    }
    let has = |leads: &[Lead], name| leads.iter().any(|it| it.relations == [name]);
    // Writing to the argument is why it can't be read-only, and wrapping around is why a root has no value.
    if has(&leads, "input-unchanged") {
        leads.retain(|it| it.relations != ["read-only"]);
    }
    if let Some(&finite) = study.find(|law| law.name == "finite").first()
        && study.seen(finite).all(|(sample, it)| it.gap().is_none() || study.spoilt.contains(&sample.kind))
    {
        leads.retain(|it| it.relations != ["finite"]);
    }
    let mut refusals = raising(study, plain, |_| true);
    // Damaged memory brings a process down at one place or another.
    refusals.dedup_by(|one, other| one.level == Level::Fault && other.level == Level::Fault);
    leads.extend(refusals.into_iter().take(MOST_REFUSALS).map(|lead| Lead { relations: Vec::new(), ..lead }));
    Ok(leads)
}

/// One lead for all the laws that the user named and the function breaks. A suspect that explains it is taken over.
pub fn add_required(study: &mut Study, leads: &mut Vec<Lead>, named: &[&str]) -> Result<(), Halt> {
    for lead in leads.iter_mut().filter(|lead| lead.level == Level::Refusal) {
        if lead.relations.iter().any(|name| named.contains(name)) {
            lead.level = Level::Fault;
        }
    }
    let mut found = Vec::new();
    for law in study.find(|law| law.role == Role::Required) {
        // Wrapping around has its own finding.
        let is_explained =
            study.seen(law).all(|(sample, it)| it.gap().is_none() || study.spoilt.contains(&sample.kind));
        if !is_explained {
            found.extend(broken(study, law)?);
        }
    }
    let names = Vec::from_iter(found.iter().map(|lead| study.laws[lead.law].name));
    let explaining =
        leads.iter_mut().find(|it| it.level == Level::Suspect && it.relations.iter().any(|name| names.contains(name)));
    let lead = match (
        explaining,
        found.into_iter().min_by_key(|it| (it.sample.purpose != Purpose::Typical, study.laws[it.law].holds.len())),
    ) {
        (Some(suspect), _) => suspect,
        (None, Some(plainest)) => leads.push_mut(plainest),
        (None, None) => return Ok(()),
    };
    lead.level = Level::Fault;
    names.into_iter().for_each(|name| lead.add_relation(name));
    Ok(())
}
