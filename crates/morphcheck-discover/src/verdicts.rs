//! What holds and in which variant, and which families a function looks like.

use std::collections::BTreeSet;

use morphcheck::results::Verdict;
use morphcheck::words::{brief, counted};
use morphcheck_formula::discovery::{Outcome, Purpose, Sample, Study};
use morphcheck_formula::{Halt, Margin, Problem};
use morphcheck_report::RelationReport;
use morphcheck_suite::catalog::Stated;
use morphcheck_suite::catalog::entries::Role;

use crate::candidates::Candidate;
use crate::examination::{BASELINE, Examination};

/// Most of the catalog fails on the first inputs, so they come in batches that grow.
const BATCHES: [usize; 3] = [1, 3, 8];

/// Runs the optional candidates and the families, each for as long as it may hold.
pub fn run_catalog(exam: &mut Examination, suspected: &[&str]) -> Result<(), Halt> {
    let mut open = exam.find(|it| matches!(it.role, Role::Optional | Role::Member));
    // What holds must hold for its first guess too, though the answers to that may vary little.
    let mut guesses = exam.sound_favourites();
    if !guesses.contains(&0) && !exam.spoilt.contains(&0) {
        guesses.push(0);
    }
    for count in BATCHES.map(|count| count * exam.typical_count()) {
        let samples = guesses.iter().map(|&guess| exam.typical(guess, count));
        let samples = samples.collect::<Result<Vec<_>, _>>()?.concat();
        exam.run(&open, samples)?;
        let out: Vec<_> = open.extract_if(.., |&mut it| exam.broken(it).next().is_some()).collect();
        let lost = out.iter().map(|&it| &exam.candidates[it]).filter(|it| !suspected.contains(&it.name()));
        let lost = Vec::from_iter(lost.filter_map(|it| it.family));
        open.retain(|&it| exam.candidates[it].family.is_none_or(|family| !lost.contains(&family)));
    }
    let is_special = |it: &&Sample| it.purpose == Purpose::Special && exam.profile.guesses[it.guess].is_main;
    let special = Vec::from_iter(exam.samples.iter().filter(is_special).step_by(3).take(32).cloned());
    let mut tiny = exam.seen(BASELINE);
    tiny.retain(|(it, outcome)| it.purpose == Purpose::Tiny && guesses.contains(&it.guess) && outcome.holds());
    let mut sizes = BTreeSet::new();
    let tiny = tiny.into_iter().map(|(it, _)| it).filter(|it| sizes.insert((it.guess, it.size.clone())));
    let tiny = Vec::from_iter(tiny.cloned());
    // Of the values of one variant, the strongest is enough, unless it fails.
    while !open.is_empty() {
        let are_alike = |exam: &Examination, one: usize, other: usize| {
            let (one, other) = (&exam.candidates[one], &exam.candidates[other]);
            one.name() == other.name() && !one.stated.is_empty() && !other.stated.is_empty()
        };
        let mut strongest = open.clone();
        strongest.dedup_by(|later, first| are_alike(exam, *later, *first));
        exam.run(&strongest, special.clone())?;
        let optional = strongest.iter().copied().filter(|&it| exam.candidates[it].role == Role::Optional);
        exam.run(&Vec::from_iter(optional), tiny.clone())?;
        open.retain(|it| !strongest.contains(it));
        strongest.retain(|&it| exam.broken(it).next().is_none());
        open.retain(|&it| !strongest.iter().any(|&sound| are_alike(exam, it, sound)));
    }
    Ok(())
}

/// A tolerance for this error, with room for the inputs that weren't tried.
fn with_room(error: f64) -> Option<f64> {
    format!("{:.0e}", 4.0 * error).parse().ok().filter(|_| error > 0.0)
}

/// How one candidate fared.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub held: u64,
    broken: u64,
    /// Those on an ordinary input of the first favourite, where a tie is least likely.
    held_plainly: u64,
    broken_plainly: u64,
    /// It held on an input that says something. Nearly anything holds on an image of zeros.
    is_tested: bool,
    pub excused: u64,
    undefined: u64,
    silent: u64,
    pub raised: u64,
    /// Those of the raised in which it answered for the input, and refused what the relation made of that.
    refused: u64,
    /// The largest errors that needed more than the default tolerance: in integers, and in floats.
    pub levels: f64,
    pub error: f64,
    /// The largest error in floats, as a share of the results' magnitude.
    relative: f64,
    margin: Margin,
}

impl Record {
    pub fn of(exam: &Examination, candidate: usize) -> Self {
        let mut record = Self::default();
        for (sample, outcome) in exam.seen(candidate) {
            let is_plain = sample.guess == exam.profile.favourites[0]
                && matches!(sample.purpose, Purpose::Typical | Purpose::Sweep);
            record.held += u64::from(outcome.holds());
            record.held_plainly += u64::from(outcome.holds() && is_plain);
            let is_ordinary = !matches!(sample.purpose, Purpose::Special | Purpose::Tiny);
            record.is_tested |= outcome.holds() && (is_ordinary || exam.candidates[candidate].is_essential());
            match *outcome {
                Outcome::Held { margin, .. } => record.margin.widen(margin),
                Outcome::Rounded { error, is_whole: true, .. } => record.levels = record.levels.max(error),
                Outcome::Rounded { error, relative, .. } => {
                    (record.error, record.relative) = (record.error.max(error), record.relative.max(relative));
                }
                Outcome::Broken(_) => {
                    record.broken += 1;
                    record.broken_plainly += u64::from(is_plain);
                }
                Outcome::Excused => record.excused += 1,
                Outcome::Undefined => record.undefined += 1,
                Outcome::Silent => record.silent += 1,
                Outcome::Raised(_) => {
                    let is_answered = exam.baseline_on(sample).is_none_or(Outcome::holds);
                    record.raised += 1;
                    record.refused += u64::from(is_answered && !exam.candidates[candidate].is_essential());
                }
            }
        }
        record
    }

    pub fn checked(self) -> u64 {
        self.held + self.broken
    }

    fn skipped(self) -> u64 {
        self.excused + self.undefined + self.silent + self.raised
    }

    /// No input broke it, with or without an excuse.
    fn holds(self) -> bool {
        self.is_upheld() && self.excused == 0
    }

    /// No input broke it without an excuse, and enough were answered.
    pub fn is_upheld(self) -> bool {
        self.is_tested && self.held > self.refused && self.broken == 0
    }

    pub fn always_holds(self) -> bool {
        self.holds() && self.undefined == 0
    }

    /// Nothing came of it but that its conditions weren't met.
    pub fn is_silent(self) -> bool {
        self.silent > 0 && self.silent == self.checked() + self.skipped()
    }

    pub fn is_broken(self) -> bool {
        self.broken > 0
    }

    fn mostly_holds(self) -> bool {
        (self.broken == 0 && self.held > self.refused)
            || (self.broken_plainly == 0 && self.held_plainly >= 8 && self.broken * 8 <= self.held)
    }

    /// The rounding of huge results gives none, since that much would let anything pass in ordinary ones.
    pub fn float_tolerance(self) -> Option<f64> {
        with_room(self.error).filter(|&tolerance| tolerance < 1.0)
    }

    /// In which way a candidate holds, unless as the catalog has it.
    fn way(self, candidate: &Candidate) -> Option<String> {
        let words = [
            Some(candidate.words()).filter(|words| !words.is_empty()),
            (self.levels > 0.0).then(|| format!("to within {}", counted(self.levels as u64, "grey level"))),
            match self.float_tolerance() {
                Some(tolerance) => Some(format!("to within {}", brief(tolerance))),
                None => with_room(self.relative).map(|it| format!("to within {} of the results' size", brief(it))),
            },
        ];
        words.into_iter().flatten().reduce(|all, more| format!("{all}, {more}"))
    }
}

/// For each name, the plainest variant that holds, or else the one that came nearest.
pub fn best_variants(exam: &Examination, is_wanted: impl Fn(&Candidate) -> bool) -> Vec<(usize, Record)> {
    let mut best = Vec::<(usize, Record)>::new();
    let rank = |it: Record| (it.always_holds(), it.holds(), !it.is_broken() && it.checked() > 0, it.mostly_holds());
    for candidate in exam.find(is_wanted) {
        let (own, record) = (&exam.candidates[candidate], Record::of(exam, candidate));
        let Some(other) = best.iter_mut().find(|(other, _)| exam.candidates[*other].name() == own.name()) else {
            best.push((candidate, record));
            continue;
        };
        let takes_its_place = match own.role {
            // All its variants must hold, so the worst speaks for them.
            Role::Essential => (!record.is_broken(), rank(record)) < (!other.1.is_broken(), rank(other.1)),
            // A relation that the user named is judged as named.
            Role::Required => !(record.is_silent() || (record.holds() && other.1.always_holds())),
            _ => rank(record) > rank(other.1),
        };
        if takes_its_place {
            *other = (candidate, record);
        }
    }
    best
}

/// A family that a function looks like.
pub struct Likeness {
    pub name: &'static str,
    /// Also those that lack a parameter.
    pub members: Vec<&'static str>,
    pub all_hold: bool,
}

/// `suspected` relations may fail.
pub fn families(exam: &Examination, suspected: &[&str]) -> Result<Vec<Likeness>, Problem> {
    let (catalog, mut found) = (exam.runner.plan.catalog, Vec::new());
    for name in catalog.family.keys().map(String::as_str) {
        let members = exam.find(|it| it.family == Some(name));
        let records = Vec::from_iter(members.iter().map(|&it| (exam.candidates[it].name(), Record::of(exam, it))));
        let count = |test: fn(&Record) -> bool| records.iter().filter(|(_, it)| test(it)).count();
        let fits = records.iter().all(|(name, it)| it.broken == 0 || it.mostly_holds() || suspected.contains(name))
            && 3 * count(|it| it.held > 0 && it.broken == 0) >= members.len().clamp(1, 9)
            && 3 * count(|it| it.checked() == 0) <= members.len()
            && count(|it| 2 * it.raised > it.checked() + it.skipped()) == 0;
        if fits {
            let members = catalog.expand(name, &Stated::new())?.iter().map(|it| it.name).collect();
            found.push(Likeness { name, members, all_hold: count(|it| it.broken > 0) == 0 });
        }
    }
    let says_less = |own: &Likeness, other: &Likeness| {
        own.name != other.name
            && (catalog.family[own.name].vague || own.members.iter().all(|it| other.members.contains(it)))
    };
    let idle =
        Vec::from_iter(found.iter().filter(|own| found.iter().any(|other| says_less(own, other))).map(|it| it.name));
    found.retain(|it| !idle.contains(&it.name));
    Ok(found)
}

/// `blamed` are the relations that findings name.
pub fn relations(exam: &Examination, families: &[Likeness], blamed: &[&str]) -> Vec<RelationReport> {
    let is_shown = |it: &Candidate| {
        it.role != Role::Question && it.family.is_none_or(|own| families.iter().any(|it| it.name == own))
    };
    let report = |(at, record): (usize, Record)| {
        let (candidate, relation) = (&exam.candidates[at], &exam.runner.suite.relations[at]);
        let inapplicable = |reason: &str| (Verdict::Inapplicable, Some(reason.into()));
        let (failed, all) = (record.broken + record.excused, record.checked() + record.excused);
        let fails = format!("it fails on {failed} of {}", counted(all, "input"));
        let is_explained = candidate.rules().follows.as_deref().is_some_and(|first| blamed.contains(&first));
        let must_hold = (candidate.is_essential() && !is_explained) || candidate.role == Role::Required;
        let (verdict, reason) = match all {
            _ if blamed.contains(&candidate.name()) => (Verdict::Failed, None),
            0 if exam.table[at].is_empty() => {
                (Verdict::Inconclusive, Some("the budget ended before it was tried".into()))
            }
            0 => inapplicable("it can't be put to this function"),
            _ if record.holds() => (Verdict::Held, record.way(candidate)),
            _ if record.is_broken() && must_hold => {
                (Verdict::Inconclusive, Some(format!("{fails}, but that was not confirmed")))
            }
            _ if record.is_broken() => inapplicable(&not_its_property(failed, all, "input")),
            _ if failed > 0 => inapplicable(&format!(
                "not a fault: it is untrue for {failed} of {}, by ties, rescaling or undefined results",
                counted(all, "input")
            )),
            _ if !record.is_tested => inapplicable("it can't be put to ordinary inputs of this function"),
            _ => inapplicable("the function refuses most of the inputs that it needs"),
        };
        let margin = match record.float_tolerance() {
            Some(tolerance) => Margin { error: record.error, tolerance },
            None if record.levels > 0.0 => Margin { error: record.levels, tolerance: record.levels },
            None => record.margin,
        };
        let margin = Some(margin).filter(|it| it.error > 0.0 && verdict == Verdict::Held);
        let is_in_family = verdict == Verdict::Held && families.iter().any(|it| it.members.contains(&candidate.name()));
        (is_in_family || !candidate.rules().only_in_family).then(|| RelationReport {
            checked: record.checked(),
            failed: record.broken,
            skipped: record.skipped(),
            largest_error: margin.map(|it| it.error),
            tolerance: margin.map(|it| it.tolerance),
            ..RelationReport::new(&relation.name, &relation.text, verdict, reason)
        })
    };
    best_variants(exam, is_shown).into_iter().filter_map(report).collect()
}

/// Why a relation that was only a guess is inapplicable.
pub fn not_its_property(failed: u64, all: u64, noun: &str) -> String {
    format!("not a property of this function, and not a fault: it is untrue for {failed} of {}", counted(all, noun))
}
