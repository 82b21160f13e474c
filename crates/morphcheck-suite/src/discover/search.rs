//! The stages of the search in one function, and each one's share of the time.

use std::time::{Duration, Instant};

use morphcheck_formula::call::Halt;
use morphcheck_report::{Finding, Level};

use super::law::Role;
use super::lead::{Claim, Conclusion, Lead, conclude};
use super::outcome::Outcome;
use super::script::Import;
use super::study::{Purpose, Study};
use super::{faults, suspects, verdicts};

/// What the sweep of sizes and the large inputs try of the pure laws. The others depend on neither.
const SWEPT: [&str; 2] = ["deterministic", "finite"];
const AT_LARGE: [&str; 3] = ["deterministic", "finite", "dtype-widening"];
const LARGE_ROUNDS: usize = 4;

pub struct Search<'a, 'b, 'c> {
    pub study: &'c mut Study<'a, 'b>,
    pub seed: u64,
    pub budget: Duration,
    /// How often each special content comes.
    pub rounds: usize,
    /// The relations that must hold.
    pub named: &'c [&'static str],
    pub import: &'c Import,
    pub announce: &'c dyn Fn(&'static str),
}

#[derive(Default)]
pub struct Results {
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The relations that hold but for a cause.
    pub suspected: Vec<&'static str>,
    pub is_random: bool,
    pub notes: Vec<String>,
}

impl Search<'_, '_, '_> {
    /// The stage ends at this share of the budget. Time that one leaves goes to the next.
    fn begin(&mut self, stage: &'static str, end: f64) {
        (self.announce)(stage);
        self.study.lab.begin(stage, self.seed, end);
    }

    fn laws(&self, pure: &[&str]) -> Vec<usize> {
        self.study.find(|law| {
            matches!(law.role, Role::Watched | Role::Required) || (law.role == Role::Pure && pure.contains(&law.name))
        })
    }

    /// Each round takes about four times as long as the last, and begins only if that fits.
    fn try_large(&mut self, notes: &mut Vec<String>) -> Result<(), Halt> {
        let mut laws = self.laws(&AT_LARGE);
        let study = &mut *self.study;
        // Only a law that holds on small inputs can show that large ones differ.
        laws.retain(|&law| {
            let mut typical = study
                .seen(law)
                .filter(|(it, _)| it.purpose == Purpose::Typical && study.profile.leads().contains(&it.kind));
            study.laws[law].role == Role::Pure
                || study
                    .profile
                    .leads()
                    .iter()
                    .any(|&kind| typical.clone().all(|(it, outcome)| it.kind != kind || outcome.gap().is_none()))
                    && typical.any(|(_, it)| it.holds())
        });
        // Of the forms of a law that hold, the plainest is enough.
        laws.dedup_by_key(|law| (study.laws[*law].name, study.laws[*law].role));
        let mut longest = Duration::ZERO;
        for round in 0..LARGE_ROUNDS {
            let (began, samples) = (Instant::now(), study.large(round));
            let Some(size) = samples.first().map(|it| it.size) else { continue };
            let left = study.lab.deadline().saturating_duration_since(began);
            if longest * if round == 3 { 1 } else { 3 } > left || left.is_zero() {
                let size =
                    if size[0] == 1 { format!("length {}", size[1]) } else { format!("{}x{}", size[0], size[1]) };
                notes.push(format!("inputs of {size} and more were not tried; a larger --budget allows them"));
                break;
            }
            study.lab.limit_calls_to(left);
            study.run(&laws, samples)?;
            longest = began.elapsed();
        }
        study.lab.limit_calls_to(self.budget / 5);
        Ok(())
    }

    /// Varying answers break every relation, so they are the only finding.
    fn only_random(&mut self, lead: &Lead) -> Result<Option<Results>, Halt> {
        self.begin("shrinking", 1.0);
        Ok(match conclude(self.study, lead, self.import)? {
            Conclusion::Found(finding) => {
                Some(Results { findings: vec![*finding], is_random: true, ..Results::default() })
            }
            _ => None,
        })
    }

    pub fn run(mut self) -> Result<Results, Halt> {
        let mut results = Results::default();
        self.study.lab.limit_calls_to(self.budget / 5);
        self.begin("trying contents and dtypes", 0.35);
        let (laws, samples) = (
            self.study.find(|law| !matches!(law.role, Role::General | Role::Member(_))),
            self.study.survey(self.rounds),
        );
        self.study.run(&laws, samples)?;
        let plain = self.study.plain();
        // Reading past the end of a tiny input is one bug, and leaves the function fit to be searched for others.
        let is_random =
            self.study.seen(plain).any(|(sample, it)| sample.purpose != Purpose::Tiny && it.gap().is_some());
        if let Some(lead) = faults::random(self.study)?.filter(|_| is_random)
            && let Some(results) = self.only_random(&lead)?
        {
            return Ok(results);
        }
        self.begin("sweeping sizes", 0.5);
        let (laws, samples) = (self.laws(&SWEPT), self.study.sweep());
        self.study.run(&laws, samples)?;
        self.begin("trying large inputs", 0.65);
        self.try_large(&mut results.notes)?;

        self.begin("looking for causes", 0.8);
        let mut leads = Vec::from_iter(faults::random(self.study)?);
        leads.extend(faults::of_purity(self.study)?);
        let suspects = suspects::suspects(self.study)?;
        results.suspected = suspects.iter().flat_map(|it| it.relations.clone()).collect();
        leads.extend(suspects);
        faults::add_required(self.study, &mut leads, self.named)?;
        leads.sort_by_key(|lead| lead.level);

        self.begin("trying the catalog", if leads.is_empty() { 0.97 } else { 0.87 });
        verdicts::run_catalog(self.study, &results.suspected)?;

        self.begin("shrinking", 0.97);
        let end = self.study.lab.deadline();
        for (done, lead) in leads.iter().enumerate() {
            self.study.lab.share(end, leads.len() - done);
            match conclude(self.study, lead, self.import)? {
                Conclusion::Found(finding) => results.findings.push(*finding),
                Conclusion::Dropped => self.forget(lead),
                Conclusion::Random(_) if leads.iter().any(|it| matches!(it.claim, Claim::Wavers)) => {}
                Conclusion::Random(sample) => {
                    let (relations, when) = (vec!["deterministic"], "it is given this input, among few others".into());
                    let lead = Lead {
                        level: Level::Fault,
                        law: plain,
                        relations,
                        claim: Claim::Wavers,
                        sample,
                        when,
                        split: None,
                    };
                    if let Some(results) = self.only_random(&lead)? {
                        return Ok(results);
                    }
                }
            }
        }
        Ok(results)
    }

    /// What a fresh worker didn't repeat says nothing either way.
    fn forget(&mut self, lead: &Lead) {
        if self.study.laws[lead.law].role == Role::Pure {
            let broken = self.study.table[lead.law].iter_mut().filter(|(_, it)| it.gap().is_some());
            broken.for_each(|(_, outcome)| *outcome = Outcome::Excused);
        }
    }
}
