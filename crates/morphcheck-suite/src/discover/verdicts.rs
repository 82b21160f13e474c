//! What holds and in which form, and which families a function looks like.

use morphcheck::results::Verdict;
use morphcheck::words::{brief, counted};
use morphcheck_formula::call::Halt;
use morphcheck_report::RelationReport;

use super::law::{Role, members};
use super::outcome::Outcome;
use super::study::{Purpose, Sample, Study};
use crate::catalog::Stated;

/// Most of the catalog fails on the first inputs, so they come in batches that grow.
const BATCHES: [usize; 3] = [1, 3, 8];

/// Runs the general laws and the families, each for as long as it may hold.
pub fn run_catalog(study: &mut Study, suspected: &[&str]) -> Result<(), Halt> {
    let mut open = study.find(|law| matches!(law.role, Role::General | Role::Member(_)));
    let mut leads = study.profile.leads();
    if leads.iter().any(|kind| !study.spoilt.contains(kind)) {
        leads.retain(|kind| !study.spoilt.contains(kind));
    }
    for batch in BATCHES.into_iter().map(Some).chain([None]) {
        let samples = match batch {
            Some(count) => leads.iter().flat_map(|&kind| study.typical(kind, count)).collect(),
            None => {
                let is_fair = |it: &&Sample| it.purpose == Purpose::Special && study.profile.is_main(it.kind);
                study.samples.iter().filter(is_fair).step_by(3).take(32).cloned().collect()
            }
        };
        study.run(&open, samples)?;
        let is_out =
            |law: usize| study.seen(law).any(|(it, outcome)| it.purpose == Purpose::Typical && outcome.gap().is_some());
        let ruled_out = |&law: &usize| is_out(law) && !suspected.contains(&study.laws[law].name);
        let lost = Vec::from_iter(open.iter().filter(|law| ruled_out(law)).map(|&law| study.laws[law].role));
        // Of the forms of one law that still hold, the plainest is enough for the last batch.
        let has_plainer = |law: usize| {
            let is_plainer = |&other: &usize| {
                other < law && study.laws[other].name == study.laws[law].name && study.laws[other].role == Role::General
            };
            batch == BATCHES.last().copied()
                && ["border", "local"].contains(&study.laws[law].name)
                && study.laws[law].role == Role::General
                && open.iter().any(|other| is_plainer(other) && !is_out(*other))
        };
        let goes_on = |&law: &usize| match study.laws[law].role {
            Role::General => !is_out(law) && !has_plainer(law),
            family => !is_out(law) && !lost.contains(&family),
        };
        open = open.iter().copied().filter(goes_on).collect();
    }
    Ok(())
}

/// How one form of a law fared.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub held: u64,
    pub broken: u64,
    /// Those of the broken that were on an input which tells, where a tie is least likely.
    broken_plainly: u64,
    held_plainly: u64,
    excused: u64,
    silent: u64,
    /// Those of the silent in which it answered for the input, and refused what the law made of that.
    refused: u64,
    /// The largest errors that needed more than the default tolerance: in integers, and in floats.
    pub levels: f64,
    pub error: f64,
    margin: (f64, f64),
}

impl Record {
    pub fn of(study: &Study, law: usize) -> Self {
        let (mut record, first) = (Self::default(), study.profile.leads()[0]);
        let plain = study.plain();
        let is_answered =
            |sample: &Sample| !study.seen(plain).any(|(other, it)| std::ptr::eq(other, sample) && !it.holds());
        let is_numeric = !study.profile.form().is_image() && study.laws[law].role != Role::Pure;
        for (sample, outcome) in study.seen(law) {
            record.refused += u64::from(is_numeric && matches!(outcome, Outcome::Raised(_)) && is_answered(sample));
            let is_plain = sample.kind == first && matches!(sample.purpose, Purpose::Typical | Purpose::Sweep);
            record.held += u64::from(outcome.holds());
            record.held_plainly += u64::from(outcome.holds() && is_plain);
            match *outcome {
                Outcome::Held { margin, .. } if margin.error > record.margin.0 => {
                    record.margin = (margin.error, margin.tolerance)
                }
                Outcome::Held { .. } => {}
                Outcome::Rounded { error, is_whole: true } => record.levels = record.levels.max(error),
                Outcome::Rounded { error, .. } => record.error = record.error.max(error),
                Outcome::Broken(_) => {
                    record.broken += 1;
                    record.broken_plainly += u64::from(is_plain);
                }
                Outcome::Excused => record.excused += 1,
                Outcome::Raised(_) | Outcome::Silent => record.silent += 1,
            }
        }
        record
    }

    pub fn always_holds(self) -> bool {
        self.held > self.refused && self.broken + self.excused == 0
    }

    fn mostly_holds(self) -> bool {
        self.broken == 0 && self.held > self.refused
            || (self.broken_plainly == 0 && self.held_plainly >= 8 && self.broken * 8 <= self.held)
    }

    /// With room for the inputs that weren't tried.
    pub fn float_tolerance(self) -> Option<f64> {
        format!("{:.0e}", 4.0 * self.error).parse().ok().filter(|_| self.error > 0.0)
    }
}

/// For each name, the plainest form that holds, or else the one that came nearest.
pub fn best_forms(study: &Study, is_wanted: impl Fn(Role) -> bool) -> Vec<(usize, Record)> {
    let mut best: Vec<(usize, Record)> = Vec::new();
    for law in study.find(|law| is_wanted(law.role)) {
        let (record, rank) = (Record::of(study, law), |it: Record| (it.always_holds(), it.mostly_holds()));
        match best.iter_mut().find(|(other, _)| study.laws[*other].name == study.laws[law].name) {
            None => best.push((law, record)),
            // The views of `layout` must all hold, and a law that the user named is judged as named.
            Some(other) if study.laws[law].role == Role::Pure && rank(record) < rank(other.1) => *other = (law, record),
            Some(other)
                if study.laws[law].role == Role::Required
                    && record.held > 0
                    && record.broken == 0
                    && !other.1.always_holds() =>
            {
                *other = (law, record)
            }
            Some(other)
                if !matches!(study.laws[law].role, Role::Pure | Role::Required) && rank(record) > rank(other.1) =>
            {
                *other = (law, record)
            }
            Some(_) => {}
        }
    }
    best
}

/// Each with whether all of its relations hold. `suspected` ones may fail.
pub fn families(study: &Study, suspected: &[&str]) -> Vec<(&'static str, bool)> {
    let mut found: Vec<(&str, bool)> = Vec::new();
    for role in study.laws.iter().map(|law| law.role) {
        let Role::Member(family) = role else { continue };
        let laws = study.find(|law| law.role == role);
        let records = Vec::from_iter(laws.iter().map(|&law| (study.laws[law].name, Record::of(study, law))));
        let is_raising = |&law: &usize| {
            study.seen(law).filter(|(_, it)| matches!(it, Outcome::Raised(_))).count() * 2 > study.seen(law).count()
        };
        let fits = records.iter().all(|(name, it)| it.broken == 0 || it.mostly_holds() || suspected.contains(name))
            && records.iter().filter(|(_, it)| it.held > 0 && it.broken == 0).count() * 3 >= laws.len().min(9)
            && records.iter().filter(|(_, it)| it.held + it.broken == 0).count() * 3 <= laws.len()
            && !laws.iter().any(is_raising);
        if fits && found.iter().all(|(other, _)| *other != family) {
            found.push((family, records.iter().all(|(_, it)| it.broken == 0)));
        }
    }
    let names = |family: &str| Vec::from_iter(members(family, &Stated::default()).into_iter().map(|it| it.name));
    let all = found.clone();
    let is_within =
        |family: &str, other: &str| other != family && names(family).iter().all(|it| names(other).contains(it));
    // An erosion or an opening smooths too, but that says less.
    found.retain(|(family, _)| {
        !all.iter().any(|(other, _)| is_within(family, other) || (*family == "smoothing" && other != family))
    });
    found
}

fn way(variant: &str, record: Record, is_pure: bool) -> Option<String> {
    let words = [
        (!variant.is_empty()).then(|| variant.to_owned()),
        (record.levels > 0.0).then(|| format!("to within {}", counted(record.levels as u64, "grey level"))),
        record.float_tolerance().map(|it| format!("to within {}", brief(it))),
        (record.broken > 0).then(|| "on typical inputs, but not on some special ones".into()),
        (record.excused > 0 && is_pure).then(|| "but for ties, rescaling or undefined results".into()),
    ];
    Some(Vec::from_iter(words.into_iter().flatten()).join(", ")).filter(|words| !words.is_empty())
}

/// `blamed` are the relations that findings name.
pub fn relations(study: &Study, families: &[(&str, bool)], blamed: &[&str]) -> Vec<RelationReport> {
    let is_shown = |role| match role {
        Role::Member(family) => families.iter().any(|(other, _)| *other == family),
        _ => true,
    };
    let report = |(law, record): (usize, Record)| {
        let (role, name) = (study.laws[law].role, study.laws[law].name);
        let (verdict, reason) = match record.held + record.broken {
            _ if blamed.contains(&name) => (Verdict::Failed, None),
            0 if study.table[law].is_empty() => {
                (Verdict::Inconclusive, Some("the budget ended before it was tried".into()))
            }
            0 => (Verdict::Inapplicable, Some("it can't be put to this function".into())),
            _ if record.mostly_holds() => (Verdict::Held, way(&study.laws[law].variant, record, role == Role::Pure)),
            _ if record.broken == 0 => {
                (Verdict::Inapplicable, Some("the function refuses most of the inputs that it needs".into()))
            }
            all => (
                Verdict::Inapplicable,
                Some(format!("does not apply: it fails on {} of {}", record.broken, counted(all, "input"))),
            ),
        };
        let margin = match (record.float_tolerance(), record.levels) {
            (Some(tolerance), _) => Some((record.error, tolerance)),
            (_, levels) if levels > 0.0 => Some((levels, levels)),
            _ => Some(record.margin).filter(|(error, _)| *error > 0.0),
        };
        let margin = margin.filter(|_| verdict == Verdict::Held);
        // A gain is news only beside its family.
        let is_idle = name.ends_with("-gain") || ["sobel-ramp", "sobel-peak"].contains(&name);
        let is_in_family = families.iter().any(|(family, _)| {
            crate::catalog::CATALOG
                .expand(family, &Stated::default())
                .is_ok_and(|all| all.iter().any(|it| it.name == name))
        });
        (!is_idle || (verdict == Verdict::Held && is_in_family)).then(|| RelationReport {
            name: name.into(),
            formula: crate::relations::one_line(&study.laws[law].holds),
            verdict,
            exhaustive: false,
            checked: record.held + record.broken,
            failed: record.broken,
            skipped: record.silent + record.excused,
            coverage: String::new(),
            states: None,
            largest_error: margin.map(|it| it.0),
            tolerance: margin.map(|it| it.1),
            reason,
        })
    };
    best_forms(study, is_shown).into_iter().filter_map(report).collect()
}
